//! Compresses Helm's records and the pin with gzip.
//!
//! Most of a record is its chart, and the chart is the same in every record of every release that uses it. Compressing
//! it for each write would be a large share of an install's processor time. So `pack` compresses the chart once, and the
//! text before and after it at each call, and joins the three pieces into one ordinary gzip member.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use bstr::ByteSlice;
use bytes::Bytes;
use flate2::read::GzDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::memory::{self, Charge};
use crate::yaml;

/// Unpacking stops here. The limit is twice what one render may put out, so no record of ours reaches it.
const UNPACKED_LIMIT: u64 = 256 << 20;
/// The header of a member that holds deflate data, and has no file name and no time (RFC 1952).
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty deflate block that is marked as the last one (RFC 1951). It ends the joined pieces.
const LAST_BLOCK: [u8; 2] = [3, 0];
/// How many compressed charts are remembered. The oldest makes room for a new one.
const CHARTS_KEPT: usize = 4;
/// How many bytes of a recurring part are searched for. A shorter part isn't worth remembering.
const SEARCHED: usize = 32;
/// How many idle encoders are kept for later calls.
const ENCODERS_KEPT: usize = 2;

/// Compresses `data` into one gzip member. `recurring` is a part of `data` that later calls are likely to have too, and
/// its compressed form is remembered for them. It may be empty.
pub fn pack(data: &[u8], recurring: &[u8]) -> io::Result<Vec<u8>> {
    let pieces = match around(data, recurring) {
        Some((before, after)) => [piece(before)?, kept_piece(recurring)?, piece(after)?].concat(),
        None => piece(data)?.into(),
    };
    let mut crc = Crc::new();
    crc.update(data);
    Ok([&HEADER[..], &pieces, &LAST_BLOCK, &crc.sum().to_le_bytes(), &crc.amount().to_le_bytes()].concat())
}

/// What comes before `part` in `data`, and what after. Only its start is searched for, because preparing a search takes
/// long for a long text.
fn around<'a>(data: &'a [u8], part: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (before, rest) = data.split_at(data.find(part.get(..SEARCHED)?)?);
    Some((before, rest.strip_prefix(part)?))
}

/// Returns None for data that isn't gzip. The result stays charged.
fn unpack(packed: &[u8]) -> Result<Option<Vec<u8>>, memory::Error> {
    let (mut decoder, mut data, mut charge) =
        (GzDecoder::new(packed).take(UNPACKED_LIMIT), Vec::new(), Charge::default());
    loop {
        let room = data.len().max(4 * packed.len()).max(1 << 10);
        charge.add(room)?;
        data.reserve_exact(room);
        match (&mut decoder).take(room as u64).read_to_end(&mut data) {
            Ok(length) if length == room => {}
            Ok(_) => break,
            Err(_) => return Ok(None),
        }
    }
    charge.keep();
    Ok(Some(data))
}

/// Reads JSON that may be compressed, and that has values or objects somewhere inside it. Returns None if it is damaged.
/// The result stays charged.
pub fn read_json<T: DeserializeOwned>(stored: &[u8]) -> Result<Option<T>, memory::Error> {
    let (read, charge) = memory::scope(|| {
        let unpacked = unpack(stored)?;
        let json = unpacked.as_deref().unwrap_or(stored);
        let charge = Charge::of(memory::measure_json(json).bytes)?;
        Ok::<_, memory::Error>((parse_json(json), charge))
    })?;
    charge.keep();
    Ok(read)
}

/// Parses stored JSON. It holds values and objects some levels down, so it may nest deeper than they may by themselves.
/// Returns None if it is damaged.
pub(super) fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    yaml::read_json_within(json, 2 * yaml::MAX_DEPTH).ok()
}

/// Compresses `data` into deflate blocks that end on a whole byte and refer to no earlier data. Such pieces can be joined
/// in any order.
fn piece(data: &[u8]) -> io::Result<Bytes> {
    // Encoders are used again, because setting up a new one's tables takes longer than compressing a small piece.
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

/// Returns the piece for `data`, from memory if the same data was compressed lately. A piece that is too large for a
/// Secret is not remembered, since no record can hold it.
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
                assert_eq!(
                    unpack(&pack(text.as_bytes(), chart.as_bytes()).unwrap()).unwrap().unwrap(),
                    text.as_bytes()
                );
            }
        }
    }
}
