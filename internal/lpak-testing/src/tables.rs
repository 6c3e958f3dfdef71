//! The formats that are only a table of names and sizes. A name that is too long for its field is cut.

type Files<'a, Bytes> = &'a [(&'a str, Bytes)];

fn word(value: usize) -> Vec<u8> {
    u32::try_from(value).unwrap().to_le_bytes().into()
}

fn padded(name: &str, size: usize) -> Vec<u8> {
    name.bytes().chain(std::iter::repeat(0)).take(size).collect()
}

fn body(files: Files<'_, impl AsRef<[u8]>>) -> Vec<u8> {
    files.iter().flat_map(|(_, bytes)| bytes.as_ref()).copied().collect()
}

fn names_and_sizes(files: Files<'_, impl AsRef<[u8]>>, name_size: usize) -> Vec<u8> {
    files.iter().flat_map(|(name, bytes)| [padded(name, name_size), word(bytes.as_ref().len())].concat()).collect()
}

pub fn grp(files: Files<'_, impl AsRef<[u8]>>) -> Vec<u8> {
    [b"KenSilverman".into(), word(files.len()), names_and_sizes(files, 12), body(files)].concat()
}

pub fn mvl(files: Files<'_, impl AsRef<[u8]>>) -> Vec<u8> {
    [b"DMVL".into(), word(files.len()), names_and_sizes(files, 13), body(files)].concat()
}

pub fn hog(files: Files<'_, impl AsRef<[u8]>>) -> Vec<u8> {
    let mut hog = b"DHF".to_vec();
    for file in files.chunks(1) {
        hog.extend([names_and_sizes(file, 13), body(file)].concat());
    }
    hog
}

/// The first file has the time 1,000, and each next one is a second later.
pub fn hog2(files: Files<'_, impl AsRef<[u8]>>) -> Vec<u8> {
    let mut hog = [b"HOG2".into(), word(files.len()), word(68 + 48 * files.len()), vec![0xff; 56]].concat();
    for (position, (name, bytes)) in files.iter().enumerate() {
        hog.extend([padded(name, 36), word(0), word(bytes.as_ref().len()), word(1000 + position)].concat());
    }
    [hog, body(files)].concat()
}

pub fn wad(files: Files<'_, impl AsRef<[u8]>>) -> Vec<u8> {
    let (mut offset, mut table) = (12, Vec::new());
    for (name, bytes) in files {
        table.extend([word(offset), word(bytes.as_ref().len()), padded(name, 8)].concat());
        offset += bytes.as_ref().len();
    }
    [b"PWAD".into(), word(files.len()), word(offset), body(files), table].concat()
}
