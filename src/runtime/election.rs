//! Leadership through one Lease, by compare-and-swap.
//!
//! No replica compares its clock with another's. A standby takes a Lease that it has seen unchanged for a whole
//! duration, and the leader's fence closes three quarters of a duration after it *sent* its last good renewal.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cluster::operators::SERVES;
use crate::cluster::{Api, ApiError, Fence, Kind};
use crate::manifest::text;

/// A standby looks this often at least, so that a Lease which was handed back is taken at once.
const STANDBY_LOOK: Duration = Duration::from_millis(500);

pub struct Election {
    api: Api,
    namespace: String,
    name: String,
    identity: String,
    duration: Duration,
    fence: Fence,
    serves: Option<String>,
    seen: Option<SeenLease>,
    failing: bool,
}

/// The Lease as last seen, and since when it has been so.
struct SeenLease {
    lease: Value,
    since: Instant,
}

/// Who holds the Lease, as one round has found.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    ThisReplica,
    /// Another replica does, or nobody.
    Other,
    Unknown,
}

impl Election {
    pub fn new(api: Api, namespace: &str, name: &str, identity: String, duration: Duration, fence: Fence) -> Self {
        Self {
            api,
            namespace: namespace.into(),
            name: name.into(),
            identity,
            duration,
            fence,
            serves: None,
            seen: None,
            failing: false,
        }
    }

    /// Has the Lease tell other operators which resources this one serves.
    pub fn serving(self, serves: String) -> Self {
        Self { serves: Some(serves), ..self }
    }

    /// Returns once this replica leads.
    pub async fn acquire(&mut self) {
        while self.round(true).await != Holder::ThisReplica {
            tokio::time::sleep(STANDBY_LOOK.min(self.duration / 4)).await;
        }
    }

    /// Returns once another replica has held the Lease. Until then an outage only closes the fence.
    pub async fn hold(&mut self) {
        let mut holder = Holder::ThisReplica;
        while holder != Holder::Other {
            let pause =
                if holder == Holder::ThisReplica { self.duration / 4 } else { STANDBY_LOOK.min(self.duration / 8) };
            tokio::time::sleep(pause).await;
            holder = self.round(false).await;
        }
        self.fence.close();
    }

    /// Hands the Lease back, if it is ours. The caller must have stopped all writes.
    pub async fn resign(&mut self) {
        self.fence.close();
        let handing_back = async {
            while let Some(mut lease) = self.api.get(&self.path()).await?.filter(|lease| self.holds(lease)) {
                lease["spec"]["holderIdentity"] = "".into();
                match self.api.replace(&self.path(), &lease).await {
                    // A conflict means that our last renewal reached the server after the Lease was read.
                    Err(error) if error.is_conflict() => {}
                    written => return written.map(drop),
                }
            }
            Ok::<_, ApiError>(())
        };
        if !matches!(tokio::time::timeout(Duration::from_secs(2), handing_back).await, Ok(Ok(()))) {
            tracing::warn!("the Lease could not be handed back, and will lapse");
        }
    }

    fn path(&self) -> String {
        Kind::lease().path(&self.namespace, &self.name)
    }

    fn holds(&self, lease: &Value) -> bool {
        lease["spec"]["holderIdentity"] == self.identity.as_str()
    }

    /// Renews the Lease, or takes it if it may.
    async fn round(&mut self, may_take: bool) -> Holder {
        let limit = (self.duration / 2).clamp(Duration::from_secs(1), Duration::from_secs(10));
        let outcome = tokio::time::timeout(limit, self.contend(may_take)).await.inspect_err(|_| self.api.reconnect());
        match outcome.unwrap_or_else(|_| Err(ApiError::Unanswered("timed out".into()))) {
            Ok(ours) => {
                self.failing = false;
                if ours { Holder::ThisReplica } else { Holder::Other }
            }
            Err(error) => {
                if !error.is_conflict() && !std::mem::replace(&mut self.failing, true) {
                    tracing::warn!(%error, "the Lease can't be read or written; trying again");
                }
                Holder::Unknown
            }
        }
    }

    async fn contend(&mut self, may_take: bool) -> Result<bool, ApiError> {
        // The remembered Lease is taken out, so that a write with an unknown outcome is followed by a read.
        let lease = match self.seen.take_if(|seen| seen.lease["spec"]["holderIdentity"] == self.identity.as_str()) {
            Some(seen) => seen.lease,
            None => self.api.get(&self.path()).await?.unwrap_or_default(),
        };
        let ours = self.holds(&lease);
        let may_write = ours || may_take && self.has_lapsed(&lease);
        if !may_write {
            return Ok(false);
        }
        let (sent, now) = (Instant::now(), format!("{:.6}", Timestamp::now()));
        let was = &lease["spec"];
        let mut claim = json!({
            "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
            "metadata": if lease.is_null() { json!({"name": self.name}) } else { lease["metadata"].clone() },
            "spec": {
                "holderIdentity": self.identity,
                "leaseDurationSeconds": self.duration.as_secs_f64().ceil() as u64,
                "acquireTime": was["acquireTime"].as_str().filter(|_| ours).unwrap_or(&now),
                "renewTime": now,
                "leaseTransitions": was["leaseTransitions"].as_u64().map_or(0, |count| count + u64::from(!ours)),
            },
        });
        if let Some(serves) = &self.serves {
            claim["metadata"]["annotations"][SERVES] = serves.as_str().into();
        }
        let written = match lease {
            Value::Null => self.api.create(&Kind::lease().collection(&self.namespace), &claim).await?,
            _ => self.api.replace(&self.path(), &claim).await?,
        };
        self.fence.open_until(sent + self.duration * 3 / 4);
        self.seen = Some(SeenLease { lease: written, since: sent });
        Ok(true)
    }

    fn has_lapsed(&mut self, lease: &Value) -> bool {
        // A deleted Lease counts as unchanged, because whoever held it may still be writing.
        let changed = |seen: &SeenLease| !lease.is_null() && seen.lease["spec"] != lease["spec"];
        if self.seen.as_ref().is_none_or(changed) {
            self.seen = Some(SeenLease { lease: lease.clone(), since: Instant::now() });
        }
        self.seen.as_ref().is_some_and(|SeenLease { lease: last, since }| {
            let duration = last["spec"]["leaseDurationSeconds"].as_u64().map_or(self.duration, Duration::from_secs);
            text(&last["spec"]["holderIdentity"]).is_empty() || since.elapsed() >= duration
        })
    }
}
