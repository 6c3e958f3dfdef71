//! One way of doing a piece of work: in this process, in a C program that stays running, or as a command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Contender<'a> {
    pub name: &'static str,
    /// Of the bytes that one pass delivers.
    pub digest: u64,
    /// Makes this many passes.
    pub time: Box<dyn FnMut(u64) -> Duration + 'a>,
}

/// Takes what a contender delivers, as `deliver` in `c/contender.h` does.
pub struct Sink(pub Option<u64>);

impl Sink {
    #[inline]
    pub fn take(&mut self, bytes: &[u8]) {
        let bytes = std::hint::black_box(bytes);
        if let Some(digest) = &mut self.0 {
            *digest = bytes.iter().fold(*digest, |digest, byte| digest.wrapping_mul(31).wrapping_add((*byte).into()));
        }
    }
}

/// Times `work`, but not the dropping of its result.
pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = work();
    start.elapsed()
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

impl<'a> Contender<'a> {
    pub fn of(name: &'static str, mut pass: impl FnMut(&mut Sink) + 'a) -> Contender<'a> {
        Contender::timing_itself(name, move |sink| timed(|| pass(sink)))
    }

    pub fn timing_itself(name: &'static str, mut pass: impl FnMut(&mut Sink) -> Duration + 'a) -> Contender<'a> {
        let mut check = Sink(Some(0));
        pass(&mut check);
        let time = move |passes: u64| (0..passes).map(|_| pass(&mut Sink(None))).sum();
        Contender { name, digest: check.0.unwrap(), time: Box::new(time) }
    }

    pub fn program(name: &'static str, command: &mut Command) -> Contender<'a> {
        let mut child = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(child.0.stdout.take().unwrap()).lines();
        let mut answer = move || lines.next().expect("the contender failed").unwrap().parse::<u64>().unwrap();
        let digest = answer();
        let time = move |passes: u64| {
            let child = &mut child;
            writeln!(child.0.stdin.as_mut().unwrap(), "{passes}").unwrap();
            Duration::from_nanos(answer())
        };
        Contender { name, digest, time: Box::new(time) }
    }

    /// As [`program`](Contender::program), but each pass is the first of a new process.
    pub fn first_pass(name: &'static str, mut command: Command) -> Contender<'a> {
        let answer = |command: &mut Command| {
            let ran = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().unwrap();
            String::from_utf8(ran.stdout).unwrap().trim().parse::<u64>().expect("the contender failed")
        };
        let digest = answer(&mut command);
        command.env("FIRST_PASS", "1");
        let time = move |passes: u64| (0..passes).map(|_| Duration::from_nanos(answer(&mut command))).sum();
        Contender { name, digest, time: Box::new(time) }
    }

    /// `before` runs untimed ahead of each pass.
    pub fn script(name: &'static str, before: &'a str, script: String) -> Contender<'a> {
        Contender::timing_itself(name, move |_| {
            crate::data::sh(before);
            timed(|| crate::data::sh(&script))
        })
    }
}
