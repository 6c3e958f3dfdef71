//! Zips and PAKs, written byte by byte so that a test can write odd ones.

/// Set the fields, which apply to the entries added after that.
#[derive(Default)]
pub struct Zip {
    pub deflates: bool,
    pub is_zip64: bool,
    pub has_descriptors: bool,
    /// Bytes of extra field in each local header, as `zipalign` adds.
    pub padding: usize,
    /// The extra field in the directory.
    pub extra: Vec<u8>,
    /// Unix type and permission bits. 0 is a plain file.
    pub mode: u32,
    pub flags: u16,
    /// The DOS date in the upper half, and the time in the lower.
    pub dos_time: u32,
    pub method: Option<u16>,
    pub declared_size: Option<u64>,
    /// The bytes so far. A test may add its own, such as an APK's signing block.
    pub body: Vec<u8>,
    pub directory: Vec<u8>,
    pub count: u64,
}

fn fields(values: &[(u64, usize)]) -> Vec<u8> {
    values.iter().flat_map(|(value, size)| value.to_le_bytes().into_iter().take(*size)).collect()
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut out = vec![0; zlib_rs::compress_bound(bytes.len())];
    zlib_rs::compress_slice(&mut out, bytes, zlib_rs::DeflateConfig { window_bits: -15, ..Default::default() })
        .0
        .to_vec()
}

impl Zip {
    pub fn add(&mut self, name: impl AsRef<[u8]>, bytes: impl AsRef<[u8]>) -> &mut Zip {
        let (name, bytes) = (name.as_ref(), bytes.as_ref());
        let stored = if self.deflates { deflate(bytes) } else { bytes.to_vec() };
        let (crc, stored_size) = (crc32fast::hash(bytes).into(), stored.len() as u64);
        let (size, offset) = (self.declared_size.unwrap_or(bytes.len() as u64), self.body.len() as u64);
        let narrow = |value: u64| (if self.is_zip64 { u32::MAX.into() } else { value }, 4);
        let flags = u64::from(self.flags) | if self.has_descriptors { 8 } else { 0 };
        let common = fields(&[
            (20, 2),
            (flags, 2),
            (self.method.map_or(if self.deflates { 8 } else { 0 }, u64::from), 2),
            (self.dos_time.into(), 4),
        ]);
        let sizes = fields(&[(crc, 4), narrow(stored_size), narrow(size)]);

        let lengths = fields(&[(name.len() as u64, 2), (self.padding as u64, 2)]);
        let (early, late) = if self.has_descriptors {
            (vec![0; 12], [b"PK\x07\x08", &sizes[..]].concat())
        } else {
            (sizes.clone(), vec![])
        };
        let local =
            [b"PK\x03\x04", &common[..], &early, &lengths, name, &vec![0; self.padding], &stored, &late].concat();

        let extra =
            if self.is_zip64 { fields(&[(1, 2), (24, 2), (size, 8), (stored_size, 8), (offset, 8)]) } else { vec![] };
        let extra = [extra, self.extra.clone()].concat();
        let mode = u64::from(if self.mode == 0 { 0o100_644 } else { self.mode });
        let rest = fields(&[(name.len() as u64, 2), (extra.len() as u64, 2), (0, 6), (mode << 16, 4), narrow(offset)]);
        self.directory.extend([b"PK\x01\x02\x14\x03", &common[..], &sizes, &rest, name, &extra].concat());
        self.body.extend(local);
        self.count += 1;
        self
    }

    pub fn link(&mut self, name: &str, target: &str) -> &mut Zip {
        self.mode = 0o120_777;
        self.add(name, target).mode = 0;
        self
    }

    pub fn finish(&self) -> Vec<u8> {
        let (start, size, count) = (self.body.len() as u64, self.directory.len() as u64, self.count);
        let mut zip = [&self.body[..], &self.directory].concat();
        if self.is_zip64 {
            zip.extend(
                [
                    b"PK\x06\x06",
                    &fields(&[(44, 8), (45, 2), (45, 2), (0, 8), (count, 8), (count, 8), (size, 8), (start, 8)])[..],
                ]
                .concat(),
            );
            zip.extend([b"PK\x06\x07", &fields(&[(0, 4), (start + size, 8), (1, 4)])[..]].concat());
        }
        let [count, size, start] = [count, size, start].map(|value| if self.is_zip64 { u64::MAX } else { value });
        [&zip[..], b"PK\x05\x06", &fields(&[(0, 4), (count, 2), (count, 2), (size, 4), (start, 4), (0, 2)])].concat()
    }
}

pub fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    files.iter().fold(&mut Zip::default(), |zip, (name, bytes)| zip.add(name, bytes)).finish()
}

pub fn quake_pak(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let (mut body, mut table) = (Vec::new(), Vec::new());
    for (name, bytes) in files {
        table.extend(name.bytes().chain(std::iter::repeat(0)).take(56));
        table.extend(fields(&[(12 + body.len() as u64, 4), (bytes.as_ref().len() as u64, 4)]));
        body.extend(bytes.as_ref());
    }
    [b"PACK", &fields(&[(12 + body.len() as u64, 4), (table.len() as u64, 4)])[..], &body, &table].concat()
}
