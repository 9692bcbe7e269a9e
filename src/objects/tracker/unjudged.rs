//! The states of a release's objects that wait for the release's own health checks.
//!
//! All releases share the watches, so no check is evaluated there. A watch leaves the state here and wakes the release,
//! which evaluates the check in its own turn.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::manifest::ObjectKey;
use crate::memory;

/// The memory for the waiting states of all releases. A watch can't wait for room in the budget, so a state that doesn't
/// fit is dropped, and its release reads the object again.
static ROOM: Semaphore = Semaphore::const_new(32 << 20);

/// Holds the latest state of each object.
#[derive(Default)]
pub struct Unjudged(HashMap<ObjectKey, Waiting>);

struct Waiting {
    live: Arc<Value>,
    _room: SemaphorePermit<'static>,
}

impl Unjudged {
    /// Replaces the object's earlier state.
    pub fn keep(&mut self, key: &ObjectKey, live: &Value) {
        self.remove(key);
        let weight = u32::try_from(memory::weigh(live)).unwrap_or(u32::MAX);
        let Ok(room) = ROOM.try_acquire_many(weight) else { return };
        self.0.insert(key.clone(), Waiting { live: Arc::new(live.clone()), _room: room });
    }

    pub fn get(&self, key: &ObjectKey) -> Option<Arc<Value>> {
        self.0.get(key).map(|waiting| waiting.live.clone())
    }

    pub fn keys(&self) -> Vec<ObjectKey> {
        self.0.keys().cloned().collect()
    }

    pub fn remove(&mut self, key: &ObjectKey) {
        self.0.remove(key);
    }
}
