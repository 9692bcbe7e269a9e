//! What is remembered of a release from one pass to the next.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::Value;
use tokio::time::Instant;

use crate::api::status::Plan;
use crate::plan::Verified;
use crate::plan::status::Deployed;
use crate::storage::Head;
use crate::yaml;

/// What one pass leaves for the next. No revision depends on it. Losing it costs requests, starts the count of
/// refusals again, and cuts the wait for another shard short.
#[derive(Default)]
pub struct Carryover {
    /// The records as the last pass left them, if it left the release deployed.
    pub(super) records: Option<Vec<Head>>,
    pub(super) have_records_changed: Arc<AtomicBool>,
    pub(super) verified: Option<Verified>,
    pub(super) deployed: Option<Deployed>,
    /// What the kind has noted of the release, if it has a status format. It is kept as JSON, which takes far less memory.
    described: Box<str>,
    /// The attempt that the present inputs stand for, and since when they have.
    pub(super) wanted: Option<(u64, Instant)>,
    /// When our pending record is to be marked failed, because its revision can't go on.
    pub(super) unlock_due: Option<Instant>,
    /// Until when the shard that had the release before may still be writing.
    pub(super) handover: Option<Instant>,
    /// What the last decision found to be held back, and the generation that it was about.
    pub(super) plan: Option<(i64, Option<Plan>)>,
    /// See [`crate::plan::Facts::refused_attempt`].
    pub(super) refused: Option<(u64, u32, String)>,
}

impl Carryover {
    /// A flag that the watch of Helm's records sets when they may have changed.
    pub fn records_flag(&self) -> Arc<AtomicBool> {
        self.have_records_changed.clone()
    }

    pub fn describe(&mut self, described: &Value) {
        self.described = described.to_string().into();
    }

    pub fn described(&self) -> Value {
        yaml::read_json(self.described.as_bytes()).unwrap_or_default()
    }

    pub fn deployed(&self) -> Option<&Deployed> {
        self.deployed.as_ref()
    }

    /// None if it isn't known whether this generation has a plan.
    pub fn plan(&self, generation: i64) -> Option<Option<Plan>> {
        self.plan.clone().filter(|(own, _)| *own == generation).map(|(_, plan)| plan)
    }

    pub fn is_in_handover(&self) -> bool {
        self.handover.is_some()
    }

    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        [self.unlock_due, self.handover].into_iter().flatten()
    }
}
