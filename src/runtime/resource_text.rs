//! A resource as JSON text, which takes a tenth of the memory of its tree.
//!
//! Large resources share a part of the memory budget. One that finds no room there is read again for each piece of work.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use crate::memory;

const LARGE: usize = 8 << 10;

pub struct ResourceText {
    pub json: Arc<str>,
    /// Whether it may be kept while its worker is at rest.
    pub may_stay: bool,
}

/// The length of all large texts that may stay.
static LARGE_TEXTS: AtomicUsize = AtomicUsize::new(0);

impl ResourceText {
    pub fn of(resource: &Value) -> Self {
        let (json, room) =
            (Arc::<str>::from(serde_json::to_string(resource).unwrap_or_default()), memory::budget().limit() / 8);
        let take_room = |taken: usize| Some(taken + json.len()).filter(|taken| *taken <= room);
        Self { may_stay: json.len() < LARGE || LARGE_TEXTS.try_update(Relaxed, Relaxed, take_room).is_ok(), json }
    }
}

impl Drop for ResourceText {
    fn drop(&mut self) {
        if self.may_stay && self.json.len() >= LARGE {
            LARGE_TEXTS.fetch_sub(self.json.len(), Relaxed);
        }
    }
}
