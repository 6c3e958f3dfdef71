//! Mounting and reading everything, after the kernel has dropped its caches.

use std::io::Read;

use crate::contender::{Contender, Sink, timed};
use crate::data::{self, Tree, mounted};
use crate::race::{Target, Track};
use crate::reading::{buffer, read_all};

pub fn drop_caches() {
    data::sh("sync; echo 3 > /proc/sys/vm/drop_caches");
}

pub fn may_drop_caches(track: &mut Track) -> bool {
    let may = std::fs::File::options().write(true).open("/proc/sys/vm/drop_caches").is_ok();
    if !may {
        track.rows.push(["Cold start", "not run", "dropping the caches needs root", "", ""].map(Into::into));
    }
    may
}

pub fn cold<'a>(label: &'static str, mut pass: impl FnMut(&mut [u8], &mut Sink) + 'a) -> Contender<'a> {
    let mut buffer = buffer();
    Contender::timing_itself(label, move |sink| {
        drop_caches();
        timed(|| pass(&mut buffer, sink))
    })
}

pub fn read_loose(tree: &Tree, names: &[String], buffer: &mut [u8], sink: &mut Sink) {
    for name in names {
        let mut file = std::fs::File::open(tree.folder.join(name)).unwrap();
        let bytes = &mut buffer[..file.metadata().unwrap().len() as usize];
        file.read_exact(bytes).unwrap();
        sink.take(bytes);
    }
}

pub fn run(track: &mut Track) {
    if !may_drop_caches(track) {
        return;
    }
    for (tree, target) in [(data::pingus(), 5.0), (data::supertux(), 2.0)] {
        let prefetched = cold("lpak", |buffer, sink| {
            let vfs = mounted(&tree.pack);
            vfs.prefetch("").unwrap();
            read_all(&vfs, &tree.names, buffer, sink);
        });
        let plain = cold("lpak", |buffer, sink| read_all(&mounted(&tree.pack), &tree.names, buffer, sink));
        let loose = cold("loose", |buffer, sink| read_loose(&tree, &tree.names.all, buffer, sink));
        // These two deliver the bytes in another order.
        let sorted = mounted(&tree.pack).files("").unwrap();
        let by_folder = cold("loose, in folder order", |buffer, sink| read_loose(&tree, &sorted, buffer, sink));
        let disk = cold("one read of the pack", |buffer, _| {
            let mut pack = std::fs::File::open(&tree.pack).unwrap();
            while pack.read(&mut buffer[..1 << 20]).unwrap() > 0 {}
        });
        let [by_folder, disk] = [by_folder, disk].map(|other| Contender { digest: loose.digest, ..other });
        let work = format!("Cold start, {}", tree.label);
        let [prefetched, plain, loose, by_folder, disk] =
            track.race(&work, 1, [prefetched, plain, loose, by_folder, disk]);
        track.compare_all(
            &format!("{work}, with `prefetch`"),
            prefetched,
            &[loose, by_folder],
            Target::AtLeast(target),
        );
        track.compare(&format!("{work}, with `prefetch`"), prefetched, disk, Target::None);
        track.compare_all(&work, plain, &[loose, by_folder], Target::None);
    }
}
