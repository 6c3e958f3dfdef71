//! Times contenders side by side, and compares them.

use std::time::Duration;

use criterion::{Criterion, SamplingMode};

use crate::contender::Contender;

/// In each sample. A peer that is a thousand times slower cannot make as many passes as lpak.
const SECONDS_FOR_A_PEER: f64 = 0.1;

pub const MISSED: &str = " is missed";

pub struct Track {
    criterion: Criterion,
    /// The last cell is our own target, which the tables leave out.
    pub rows: Vec<[String; 5]>,
    /// A label, and how many times faster lpak is.
    pub bars: Vec<(String, f64)>,
    pub is_charted: bool,
}

/// A contender's median seconds for one item.
#[derive(Clone, Copy)]
pub struct Time {
    pub name: &'static str,
    pub seconds: f64,
}

#[derive(Clone, Copy)]
pub enum Target {
    None,
    /// Times faster.
    AtLeast(f64),
    /// Times as long.
    Within(f64),
}

pub fn time_text(seconds: f64) -> String {
    let (scale, unit) = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")]
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 1.0)
        .unwrap_or((1e9, "ns"));
    format!("{} {unit}", three_digits(seconds * scale))
}

pub fn size_text(bytes: u64) -> String {
    format!("{:.2} MB", bytes as f64 / 1e6)
}

pub fn three_digits(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

pub fn verdict(target: String, is_met: bool) -> String {
    format!("{target}{}", if is_met { "" } else { MISSED })
}

impl Track {
    pub fn new() -> Track {
        let criterion = Criterion::default().sample_size(10).nresamples(2000);
        let criterion = criterion.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_secs(1));
        Track { criterion, rows: Vec::new(), bars: Vec::new(), is_charted: false }
    }

    /// Criterion samples the first contender. The others run in each of its samples, so a slow spell hits all alike.
    pub fn race<const N: usize>(&mut self, work: &str, items: usize, mut all: [Contender<'_>; N]) -> [Time; N] {
        assert!(all.iter().all(|other| other.digest == all[0].digest), "{work}: they deliver different bytes");
        let mut samples: [Vec<f64>; N] = [(); N].map(|()| Vec::new());
        let mut group = self.criterion.benchmark_group("lpak");
        group.sampling_mode(SamplingMode::Flat).bench_function(work, |bencher| {
            bencher.iter_custom(|passes| {
                let mut sample = |at: usize| {
                    let last_pass = samples[at].last().map_or(0.0, |seconds| seconds * items as f64);
                    let affordable = ((SECONDS_FOR_A_PEER / last_pass) as u64).clamp(1, passes);
                    let passes = if at == 0 { passes } else { affordable };
                    let time = (all[at].time)(passes);
                    samples[at].push(time.as_secs_f64() / passes as f64 / items as f64);
                    time
                };
                std::array::from_fn::<_, N, _>(&mut sample)[0]
            });
        });
        std::array::from_fn(|at| {
            // The earlier ones are the warm-up.
            let mut last = *samples[at].last_chunk::<10>().unwrap();
            last.sort_by(f64::total_cmp);
            Time { name: all[at].name, seconds: last[4].midpoint(last[5]) }
        })
    }

    pub fn compare_sizes(&mut self, work: &str, ours: u64, (peer, theirs): (&str, u64), target: String) {
        let ratio = format!("{:.3}x the size", ours as f64 / theirs as f64);
        self.rows.push([work.into(), size_text(ours), format!("{peer}: {}", size_text(theirs)), ratio, target]);
    }

    pub fn compare(&mut self, work: &str, ours: Time, theirs: Time, target: Target) {
        self.compare_all(work, ours, &[theirs], target);
    }

    /// The ratio is to the quickest of the peers.
    pub fn compare_all(&mut self, work: &str, ours: Time, peers: &[Time], target: Target) {
        let mut peers = peers.to_vec();
        peers.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let gain = peers[0].seconds / ours.seconds;
        let ratio = match gain >= 1.0 {
            true => format!("{}x faster", three_digits(gain)),
            false => format!("{}x as long", three_digits(1.0 / gain)),
        };
        let goal = match target {
            Target::None => String::new(),
            Target::AtLeast(least) => verdict(format!("{least}x"), gain >= least),
            Target::Within(most) => verdict(format!("within {most}x"), 1.0 / gain <= most),
        };
        if self.is_charted {
            self.bars.push((format!("{work}, against {}", peers[0].name), gain));
        }
        let against = Vec::from_iter(peers.iter().map(|peer| format!("{}: {}", peer.name, time_text(peer.seconds))));
        self.rows.push([work.into(), time_text(ours.seconds), against.join("; "), ratio, goal]);
    }
}
