//! Randomness and time that can be repeated.
//!
//! The derivation below is a stored format: a pin holds only the seed, and every later version of Evenkeel has to
//! turn that seed into the same passwords. With `mac(key, parts)` as HMAC-SHA-256 over the parts, each behind its
//! length as 8 big-endian bytes:
//!
//! - a *site* is `mac(seed, ["site", purpose, template, each include's name from the outermost on])`;
//! - a *draw* is `mac(site, ["draw", n])` for the site's n-th use in the render, from 0, as 8 big-endian bytes;
//! - its bytes are `mac(draw, ["bytes", 0])`, `mac(draw, ["bytes", 1])` and so on;
//! - its entry in the memo is named by the first 16 bytes of `mac(draw, ["memo", inputs...])`, in hex;
//! - a *call* is named by the first 8 bytes of its site under a seed of zeros, in hex, then `.` and `n` in decimal.

use std::collections::BTreeMap;
use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;

pub(super) type Key = [u8; 32];

/// All the randomness and time of one render. The same `Chance` gives the same output.
#[derive(Clone, PartialEq, Eq)]
pub struct Chance {
    /// Secret: every generated password follows from it.
    pub seed: [u8; 32],
    pub now: Timestamp,
    /// Keys, certificates and password hashes from an earlier render with this seed. They are slow to make, and their
    /// bytes depend on libraries that may change.
    pub memo: BTreeMap<String, String>,
    /// What some calls return whatever the seed is, by [`Call::name`].
    pub kept: BTreeMap<String, String>,
}

/// One call of a function whose result can be kept.
#[derive(Clone)]
pub struct Call {
    pub function: &'static str,
    /// The call's template, its includes and its place among the calls there. The seed doesn't enter it.
    pub name: String,
    /// The site that the call would have if its innermost template file were rendered by itself.
    pub origin: String,
    pub result: String,
}

impl Call {
    /// The part of the name that all calls of this function share, in this template and under these includes.
    pub fn site(&self) -> &str {
        self.name.split_once('.').map_or(&self.name, |(site, _)| site)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Call").field("function", &self.function).field("name", &self.name).finish_non_exhaustive()
    }
}

/// A render lists one call more than this at most, which shows that it has made too many.
pub const MOST_CALLS: usize = 4096;

/// What a render has generated.
#[derive(Debug, Default)]
pub struct Generated {
    /// The entries of the memo that the render used or made.
    pub memo: BTreeMap<String, String>,
    pub calls: Vec<Call>,
}

/// The first part of a call's name.
pub(super) fn site_name<'a>(function: &'a str, stack: impl Iterator<Item = &'a [u8]>) -> String {
    hex::encode(&mac(&[0; 32], [b"site", function.as_bytes()].into_iter().chain(stack))[..8])
}

impl Chance {
    pub fn new(seed: [u8; 32], now: Timestamp) -> Self {
        Chance { seed, now, memo: BTreeMap::new(), kept: BTreeMap::new() }
    }

    /// A new seed from the system's random source, and the present time.
    pub fn fresh() -> Self {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).expect("the system has a random source");
        Chance::new(seed, Timestamp::now())
    }

    pub(super) fn site<'a>(&self, purpose: &'a str, stack: impl Iterator<Item = &'a [u8]>) -> Key {
        mac(&self.seed, [b"site", purpose.as_bytes()].into_iter().chain(stack))
    }
}

impl fmt::Debug for Chance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Chance").field("now", &self.now).finish_non_exhaustive()
    }
}

/// An endless stream of random bytes that belongs to one call of one function.
pub struct Draw {
    key: Key,
    block: Key,
    position: u64,
}

impl Draw {
    pub(super) fn new(site: &Key, occurrence: u64) -> Self {
        Draw { key: mac(site, [b"draw".as_slice(), &occurrence.to_be_bytes()]), block: [0; 32], position: 0 }
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        for byte in bytes {
            let (block, offset) = (self.position / 32, self.position % 32);
            if offset == 0 {
                self.block = mac(&self.key, [b"bytes".as_slice(), &block.to_be_bytes()]);
            }
            *byte = self.block[offset as usize];
            self.position += 1;
        }
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    /// A uniform number below `bound`, or 0 if that is 0.
    pub fn below(&mut self, bound: u64) -> u64 {
        let bound = bound.max(1);
        let unbiased = u64::MAX - u64::MAX % bound;
        loop {
            let number = u64::from_be_bytes(self.bytes());
            if number < unbiased {
                return number % bound;
            }
        }
    }

    pub(super) fn memo_name(&self, inputs: &[&[u8]]) -> String {
        hex::encode(&mac(&self.key, [b"memo".as_slice()].into_iter().chain(inputs.iter().copied()))[..16])
    }
}

fn mac<'a>(key: &Key, parts: impl IntoIterator<Item = &'a [u8]>) -> Key {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    for part in parts {
        mac.update(&(part.len() as u64).to_be_bytes());
        mac.update(part);
    }
    mac.finalize().into_bytes().into()
}
