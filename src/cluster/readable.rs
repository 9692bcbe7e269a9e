//! The collections that the server has lately let an identity read from.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// How long one read vouches for the right.
const VALID_FOR: Duration = Duration::from_secs(60);
/// With more entries than this, all are forgotten.
const MOST_ENTRIES: usize = 4096;

/// The keys are hashes of an identity and a collection's path.
#[derive(Default)]
pub(super) struct Readable(Mutex<HashMap<u64, Instant>>);

impl Readable {
    pub fn note(&self, key: u64) {
        let mut entries = self.0.lock();
        if entries.len() >= MOST_ENTRIES {
            entries.clear();
        }
        entries.insert(key, Instant::now());
    }

    pub fn has(&self, key: u64) -> bool {
        self.0.lock().get(&key).is_some_and(|read| read.elapsed() < VALID_FOR)
    }
}
