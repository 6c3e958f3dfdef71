//! Random stacks of mixed sources against a plain map.

use std::collections::BTreeMap;

use fastrand::Rng;
use lpak_reader::{Mount, MountId, Vfs};
use lpak_testing::{Node, Scratch, Zip, quake_pak, random_name, random_tree};
use lpak_writer::Writer;

#[derive(Clone, PartialEq)]
enum Thing {
    File(Vec<u8>),
    Folder,
    Deleted,
}

type Model = BTreeMap<String, Thing>;

fn parent(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn overlay(model: &mut Model, layer: &Model) {
    for (name, thing) in layer {
        for (end, _) in name.match_indices('/') {
            model.insert(name[..end].into(), Thing::Folder);
        }
        if *thing != Thing::Folder {
            model.retain(|other, _| !other.starts_with(&format!("{name}/")));
        }
        model.insert(name.clone(), thing.clone());
    }
}

fn write_lpak(scratch: &Scratch, path: &str, layer: &Model, is_version_1: bool) {
    let mut writer = Writer::new(scratch.path(path));
    for (name, thing) in layer {
        match thing {
            Thing::File(bytes) => writer.add_bytes(name, bytes.clone()),
            Thing::Folder => writer.add_path(name, scratch.folder("empty")),
            Thing::Deleted => writer.add_deletion(name),
        }
        .unwrap();
    }
    writer.version_1(is_version_1);
    writer.write().unwrap();
}

/// A source of a random kind, and what it holds.
fn random_source(rng: &mut Rng, scratch: &Scratch, path: &str) -> (Mount, Model) {
    let tree = random_tree(rng);
    let thing =
        |node: &Node| if let Node::File { bytes, .. } = node { Thing::File(bytes.clone()) } else { Thing::Folder };
    let mut layer: Model = tree.iter().map(|(name, node)| (name.clone(), thing(node))).collect();
    let kind = rng.u8(..7);
    match kind {
        0..=2 => layer.values_mut().filter(|_| rng.u8(..4) == 0).for_each(|thing| *thing = Thing::Deleted),
        3 | 4 => layer.retain(|_, thing| *thing != Thing::Folder),
        _ => {}
    }
    let bytes_of = |thing: &Thing| if let Thing::File(bytes) = thing { bytes.clone() } else { Vec::new() };
    match kind {
        0..=3 => write_lpak(scratch, path, &layer, kind == 3),
        4 => {
            _ = scratch.write(
                path,
                quake_pak(&Vec::from_iter(layer.iter().map(|(name, thing)| (name.as_str(), bytes_of(thing))))),
            )
        }
        5 => scratch.write_tree(path, &tree),
        _ => {
            let mut zip = Zip { deflates: rng.bool(), is_zip64: rng.bool(), ..Zip::default() };
            layer.iter().for_each(|(name, thing)| {
                _ = zip.add(format!("{name}{}", if *thing == Thing::Folder { "/" } else { "" }), bytes_of(thing))
            });
            scratch.write(path, zip.finish());
        }
    }
    let is_in_memory = kind != 5 && rng.bool();
    (if is_in_memory { Mount::bytes(path, scratch.read(path)) } else { Mount::new(scratch.path(path)) }, layer)
}

fn randomly_placed(rng: &mut Rng, mut mount: Mount, mut layer: Model) -> (Mount, Model) {
    if let Some(from) =
        layer.keys().map(|name| parent(name).to_owned()).find(|folder| !folder.is_empty()).filter(|_| rng.u8(..4) == 0)
    {
        layer = layer
            .into_iter()
            .filter_map(|(name, thing)| Some((name.strip_prefix(&format!("{from}/"))?.into(), thing)))
            .collect();
        mount = mount.from(&from);
    }
    if rng.u8(..4) == 0 {
        let at = random_name(rng);
        layer = layer.into_iter().map(|(name, thing)| (format!("{at}/{name}"), thing)).collect();
        mount = mount.at(&at);
    }
    (mount, layer)
}

fn compare(vfs: &Vfs, model: &Model, name: &str, context: &str) {
    let context = format!("{context}: {name}");
    let expected =
        if name.is_empty() { Some(&Thing::Folder) } else { model.get(name).filter(|thing| **thing != Thing::Deleted) };
    assert_eq!(vfs.exists(name), expected.is_some(), "{context}");
    assert_eq!(
        vfs.metadata(name).ok().map(|found| found.is_dir()),
        expected.map(|thing| *thing == Thing::Folder),
        "{context}"
    );
    match expected {
        Some(Thing::File(bytes)) => assert!(
            *vfs.read(name).unwrap() == **bytes && vfs.metadata(name).unwrap().len() == bytes.len() as u64,
            "{context}"
        ),
        Some(_) => {
            let children = model.iter().filter(|(child, thing)| parent(child) == name && **thing != Thing::Deleted);
            let children = children.map(|(child, thing)| (child.rsplit('/').next().unwrap(), *thing == Thing::Folder));
            let listed = vfs.read_dir(name).unwrap();
            assert_eq!(
                Vec::from_iter(listed.iter().map(|entry| (entry.name(), entry.metadata().is_dir()))),
                Vec::from_iter(children),
                "{context}"
            );
        }
        None => assert!(vfs.read(name).is_err() && vfs.read_dir(name).is_err(), "{context}"),
    }
}

#[test]
fn every_read_stat_and_listing_agrees_with_a_plain_map() {
    for seed in 0..40 {
        let (mut rng, scratch, vfs) = (Rng::with_seed(seed), Scratch::default(), Vfs::new());
        let mut stack: Vec<(MountId, Model)> = Vec::new();
        for step in 0..14 {
            if !stack.is_empty() && rng.u8(..4) == 0 {
                assert!(vfs.unmount(stack.remove(rng.usize(..stack.len())).0));
            } else {
                let (mount, layer) = random_source(&mut rng, &scratch, &step.to_string());
                let (mount, layer) = randomly_placed(&mut rng, mount, layer);
                stack.push((vfs.mount(mount).unwrap(), layer));
            }
            let mut model = Model::new();
            stack.iter().for_each(|(_, layer)| overlay(&mut model, layer));
            let context = format!("seed {seed}, step {step}");
            let known = stack.iter().flat_map(|(_, layer)| layer.keys()).chain(model.keys()).cloned();
            known
                .chain([String::new()])
                .chain((0..20).map(|_| random_name(&mut rng)))
                .for_each(|name| compare(&vfs, &model, &name, &context));
            let files = model.iter().filter(|(_, thing)| matches!(thing, Thing::File(_)));
            assert_eq!(vfs.files("").unwrap(), Vec::from_iter(files.map(|(name, _)| name.clone())), "{context}");
        }
    }
}
