//! The gzip in which records and ledgers are stored.
//!
//! A record is mostly its chart, which is the same in each write of each of the chart's releases. Compressing it was a
//! third of the operator's work in an install. So a stream is joined from pieces, and the chart's piece is made once.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use bstr::ByteSlice;
use bytes::Bytes;
use flate2::read::GzDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

/// Twice what one render may put out: no honest record unpacks to more.
const UNPACKED_LIMIT: u64 = 256 << 20;
/// RFC 1952: deflate, with no name and no time.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// RFC 1951: a last block that holds nothing.
const LAST_BLOCK: [u8; 2] = [3, 0];
const CHARTS_KEPT: usize = 4;
const ENCODERS_KEPT: usize = 2;

/// One gzip member. `recurring` is a part of `data` that later calls are likely to have too; it may be empty.
pub fn pack(data: &[u8], recurring: &[u8]) -> io::Result<Vec<u8>> {
    let pieces = match data.split_once_str(recurring).filter(|_| !recurring.is_empty()) {
        Some((before, after)) => [piece(before)?, kept_piece(recurring)?, piece(after)?].concat(),
        None => piece(data)?.into(),
    };
    let mut crc = Crc::new();
    crc.update(data);
    Ok([&HEADER[..], &pieces, &LAST_BLOCK, &crc.sum().to_le_bytes(), &crc.amount().to_le_bytes()].concat())
}

pub fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut data = Vec::new();
    GzDecoder::new(packed).take(UNPACKED_LIMIT).read_to_end(&mut data)?;
    Ok(data)
}

/// Blocks that end on a whole byte and refer to nothing before them, so that any others may follow.
fn piece(data: &[u8]) -> io::Result<Bytes> {
    // A new encoder's tables cost more than compressing a ledger.
    static IDLE: Mutex<Vec<DeflateEncoder<Vec<u8>>>> = Mutex::new(Vec::new());
    let idle = IDLE.lock().pop();
    let mut encoder = idle.unwrap_or_else(|| DeflateEncoder::new(Vec::new(), Compression::default()));
    encoder.write_all(data)?;
    encoder.flush()?;
    let blocks = std::mem::take(encoder.get_mut());
    encoder.reset(Vec::new())?;
    let mut idle = IDLE.lock();
    idle.truncate(ENCODERS_KEPT - 1);
    idle.push(encoder);
    Ok(blocks.into())
}

fn kept_piece(data: &[u8]) -> io::Result<Bytes> {
    static KEPT: Mutex<VecDeque<([u8; 32], Bytes)>> = Mutex::new(VecDeque::new());
    let digest: [u8; 32] = Sha256::digest(data).into();
    if let Some((_, blocks)) = KEPT.lock().iter().find(|(known, _)| *known == digest) {
        return Ok(blocks.clone());
    }
    let blocks = piece(data)?;
    if blocks.len() <= super::SECRET_LIMIT {
        let mut kept = KEPT.lock();
        kept.truncate(CHARTS_KEPT - 1);
        kept.push_front((digest, blocks.clone()));
    }
    Ok(blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_unpack_as_one_text_wherever_they_are_used_again() {
        let numbers = |step: usize| String::from_iter((0..30_000).map(|index| (index * step).to_string()));
        for chart in [numbers(7), numbers(11), numbers(7), String::new()] {
            for (before, after) in [("", ""), ("0714212835", "0714212835"), ("head", &numbers(13))] {
                let text = format!("{before}{chart}{after}");
                assert_eq!(unpack(&pack(text.as_bytes(), chart.as_bytes()).unwrap()).unwrap(), text.as_bytes());
            }
        }
    }
}
