//! Mounting and reading everything, after the kernel has dropped its caches.

use std::io::Read;

use crate::contender::{Contender, Sink, timed};
use crate::data::{self, mounted};
use crate::race::{Target, Track};
use crate::reading::{buffer, read_all};

fn cold<'a>(label: &'static str, mut pass: impl FnMut(&mut [u8], &mut Sink) + 'a) -> Contender<'a> {
    let mut buffer = buffer();
    Contender::timing_itself(label, move |sink| {
        data::sh("sync; echo 3 > /proc/sys/vm/drop_caches");
        timed(|| pass(&mut buffer, sink))
    })
}

pub fn run(track: &mut Track) {
    if std::fs::File::options().write(true).open("/proc/sys/vm/drop_caches").is_err() {
        return track.rows.push(["Cold start", "not run", "dropping the caches needs root", "", ""].map(Into::into));
    }
    for (tree, target) in [(data::pingus(), 5.0), (data::supertux(), 2.0)] {
        let prefetched = cold("lpak", |buffer, sink| {
            let vfs = mounted(&tree.pack);
            vfs.prefetch("").unwrap();
            read_all(&vfs, &tree.names, buffer, sink);
        });
        let plain = cold("lpak", |buffer, sink| read_all(&mounted(&tree.pack), &tree.names, buffer, sink));
        let loose = cold("loose", |buffer, sink| {
            for name in &tree.names.all {
                let mut file = std::fs::File::open(tree.folder.join(name)).unwrap();
                let bytes = &mut buffer[..file.metadata().unwrap().len() as usize];
                file.read_exact(bytes).unwrap();
                sink.take(bytes);
            }
        });
        let disk = cold("one read of the pack", |buffer, _| {
            let mut pack = std::fs::File::open(&tree.pack).unwrap();
            while pack.read(&mut buffer[..1 << 20]).unwrap() > 0 {}
        });
        let disk = Contender { digest: loose.digest, ..disk };
        let work = format!("Cold start, {}", tree.label);
        let [prefetched, plain, loose, disk] = track.race(&work, 1, [prefetched, plain, loose, disk]);
        track.compare(&format!("{work}, with `prefetch`"), prefetched, loose, Target::AtLeast(target));
        track.compare(&format!("{work}, with `prefetch`"), prefetched, disk, Target::None);
        track.compare(&work, plain, loose, Target::None);
    }
}
