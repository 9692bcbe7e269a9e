//! No archive makes the loader panic, or yields a path that leads out of the chart.
//!
//! Checksums would stop nearly every mutation, so the input is also tried as a tar file to be gzipped, and as the
//! entries of one: names and contents in turn, with a NUL between them.
#![no_main]

use std::io::Write;

use evenkeel::fuzzing::{Chart, Contents, Map};
use flate2::{Compression, write::GzEncoder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    load(bytes);
    load(&gzip(&with_checksums(bytes)));
    load(&gzip(&tar(bytes)));
});

fn load(packed: &[u8]) {
    let Ok(chart) = Chart::from_archive(packed) else { return };
    let _ = chart.crds(&Map::new(), None);
    let record = chart.to_record(&Map::new(), Contents::Whole);
    for file in ["templates", "files"].iter().filter_map(|list| record[list].as_array()).flatten() {
        let name = file["name"].as_str().expect("a file has a name");
        assert!(name.split('/').all(|part| !matches!(part, "" | "." | "..")), "{name}");
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any bytes")
}

fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for block in bytes.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
    bytes
}

fn tar(bytes: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    let mut parts = bytes.split(|&byte| byte == 0);
    while let (Some(name), Some(data)) = (parts.next(), parts.next()) {
        let mut header = tar::Header::new_ustar();
        header.as_old_mut().name.iter_mut().zip(name).for_each(|(slot, byte)| *slot = *byte);
        header.set_size(data.len() as u64);
        header.set_cksum();
        builder.append(&header, data).expect("memory takes any bytes");
    }
    builder.into_inner().expect("memory takes any bytes")
}
