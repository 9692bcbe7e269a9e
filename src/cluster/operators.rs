//! The operators that run in other namespaces, and so have other pins. Each is known by its Lease.
//!
//! Anyone may create such a Lease in a namespace of their own. So one counts only along with a sign on the resource or the
//! object in question.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Mutex;

use super::{Api, ApiError, Kind, Selection};
use crate::manifest::{ObjectKey, text};

/// The name of an operator's Lease. That of a shard goes on with a dash.
pub const LEASE: &str = "evenkeel";
/// The annotation in which a Lease says which resources its operator serves.
pub const SERVES: &str = "evenkeel.dev/serves";
/// The Leases of one namespace are listed no more often than this.
pub const LOOK_GAP: Duration = Duration::from_secs(2);

/// How long an operator has for a restart or a failover, after its Lease has been handed back or has lapsed.
const GRACE: Duration = Duration::from_secs(10);
/// Clocks are compared only for a Lease that has lapsed by more than this.
const CLOCK_SKEW: Duration = Duration::from_mins(5);
/// No more Leases than this are remembered of one namespace.
const MOST_SHARDS: usize = 64;
/// A longer annotation [`SERVES`] counts as none. This has room for hundreds of namespaces.
const LONGEST_SERVES: usize = 16 << 10;

/// An operator whose Lease is being renewed.
#[derive(Clone)]
pub struct LiveOperator {
    pub lease: ObjectKey,
    /// The annotation [`SERVES`]. The Lease of an earlier version has none.
    pub serves: Option<String>,
}

pub struct OtherOperators {
    api: Api,
    own_namespace: String,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// When each namespace was last listed. The empty name stands for all.
    listed: HashMap<String, Instant>,
    leases: HashMap<ObjectKey, SeenLease>,
}

struct SeenLease {
    operator: LiveOperator,
    version: String,
    /// Until when the operator counts as live, unless the Lease changes.
    live_until: Instant,
}

impl OtherOperators {
    pub fn new(api: Api, own_namespace: String) -> Self {
        Self { api, own_namespace, seen: Mutex::default() }
    }

    /// The live operators in a namespace. With an empty one, those in all namespaces, or none without the right to list them.
    ///
    /// As in the election, an operator is live until its Lease has been seen unchanged for its whole duration.
    pub async fn live_in(&self, namespace: &str) -> Result<Vec<LiveOperator>, ApiError> {
        if self.api.is_offline() {
            return Ok(Vec::new());
        }
        let is_meant = |key: &ObjectKey| namespace.is_empty() || key.namespace == namespace;
        let mut seen = self.seen.lock().await;
        seen.listed.retain(|_, time| time.elapsed() < LOOK_GAP);
        if !seen.listed.contains_key(namespace) {
            let listed = match self.list(namespace).await {
                Err(error) if error.lacks_right() && namespace.is_empty() => return Ok(Vec::new()),
                listed => listed?,
            };
            let mut earlier: HashMap<_, _> = seen.leases.extract_if(|key, _| is_meant(key)).collect();
            for lease in listed {
                let key = lease.operator.lease.clone();
                let unchanged = earlier.remove(&key).filter(|old| old.version == lease.version);
                seen.leases.insert(key, unchanged.unwrap_or(lease));
            }
            seen.listed.insert(namespace.into(), Instant::now());
        }
        let as_of = seen.listed.get(namespace).copied().unwrap_or_else(Instant::now);
        let live = seen.leases.iter().filter(|(key, lease)| is_meant(key) && lease.live_until > as_of);
        Ok(live.map(|(_, lease)| lease.operator.clone()).collect())
    }

    async fn list(&self, namespace: &str) -> Result<Vec<SeenLease>, ApiError> {
        let fields = format!("metadata.namespace!=kube-node-lease,metadata.namespace!={}", self.own_namespace);
        let mut by_namespace: HashMap<String, Vec<SeenLease>> = HashMap::new();
        let note = |lease: Value| {
            let key = ObjectKey::of(&lease);
            if key.name.split('-').next() == Some(LEASE) {
                let shards = by_namespace.entry(key.namespace.clone()).or_default();
                if shards.len() < MOST_SHARDS {
                    shards.push(SeenLease::new(key, &lease));
                }
            }
        };
        self.api.visit(&Selection { fields, ..Selection::new(Kind::lease(), namespace) }, note).await?;
        Ok(by_namespace.into_values().flatten().collect())
    }
}

impl SeenLease {
    fn new(key: ObjectKey, lease: &Value) -> Self {
        let serves = lease["metadata"]["annotations"][SERVES].as_str();
        let serves = serves.filter(|serves| serves.len() <= LONGEST_SERVES).map(String::from);
        Self {
            operator: LiveOperator { lease: key, serves },
            version: text(&lease["metadata"]["resourceVersion"]).into(),
            live_until: Instant::now() + time_left(&lease["spec"], Timestamp::now()),
        }
    }
}

/// How long a Lease that is seen for the first time in this state shows a live operator.
fn time_left(lease: &Value, now: Timestamp) -> Duration {
    let seconds = lease["leaseDurationSeconds"].as_u64().unwrap_or_default();
    let duration = Duration::from_secs(seconds).min(Duration::from_hours(24));
    let renewed: Timestamp = text(&lease["renewTime"]).parse().unwrap_or_default();
    let age: Duration = now.duration_since(renewed).try_into().unwrap_or_default();
    if age > duration + CLOCK_SKEW {
        Duration::ZERO
    } else if text(&lease["holderIdentity"]).is_empty() {
        GRACE
    } else {
        duration + GRACE
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_annotation_of_a_lease_is_not_remembered() {
        for (length, is_kept) in [(LONGEST_SERVES, true), (LONGEST_SERVES + 1, false)] {
            let lease = json!({"metadata": {"annotations": {SERVES: " ".repeat(length)}}});
            assert_eq!(SeenLease::new(ObjectKey::of(&lease), &lease).operator.serves.is_some(), is_kept);
        }
    }

    #[test]
    fn an_operator_has_time_for_a_failover_or_a_restart_and_its_clock_may_be_slow() {
        let now: Timestamp = "2030-01-01T00:00:00Z".parse().unwrap();
        for (holder, age, expected) in [("one", 0, 25), ("one", 200, 25), ("", 2, 10), ("one", 400, 0), ("", 400, 0)] {
            let renewed = (now - Duration::from_secs(age)).to_string();
            let lease = json!({"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": renewed});
            assert_eq!(time_left(&lease, now).as_secs(), expected, "{lease}");
        }
    }
}
