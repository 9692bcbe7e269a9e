//! One release's way into the cluster.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::interests::Listener;
use super::tracker::Tracked;
use super::{Api, Catalog, Discovery, Failure, Kind, Object, Rehearsals};
use crate::api::policy::Policy;
use crate::manifest::{ObjectKey, text};
use crate::release::ReleaseId;

#[derive(Clone)]
pub struct Scope {
    /// Acts as the release's identity.
    pub api: Api,
    pub id: ReleaseId,
    pub policy: Arc<Policy>,
    pub discovery: Arc<Discovery>,
    pub rehearsals: Arc<Rehearsals>,
    /// None for a single look, which needn't hear of what changes afterwards.
    pub watching: Option<(Arc<Tracked>, Arc<Listener>)>,
}

/// How far some work has come. Waiting holds no worker: a watch or the time brings the release back.
#[must_use]
#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Waiting { what: String, at_most: Duration },
}

impl Scope {
    pub fn tracked(&self) -> Option<&Tracked> {
        self.watching.as_ref().map(|(tracked, _)| &**tracked)
    }

    /// Wakes the release when this object changes. Call it before reading the object.
    pub fn listen(&self, kind: &Kind, namespace: &str, name: &str) {
        if let Some((_, listener)) = &self.watching {
            listener.listen(kind, namespace, name);
        }
    }

    /// Reads one of the release's own objects, and follows it from now on.
    pub async fn read(&self, kind: &Kind, key: &ObjectKey) -> Result<Option<Value>, Failure> {
        let before = self.tracked().and_then(|tracked| {
            tracked.follow(kind, key);
            tracked.seen(key)
        });
        let live = self.api.get(&kind.path_of(key)).await.map_err(|error| Failure::from(error).about(key))?;
        match (self.tracked(), &live) {
            (Some(tracked), Some(live)) => tracked.note(key, live),
            (Some(tracked), None) => tracked.note_absent(key, before),
            (None, _) => {}
        }
        Ok(live)
    }

    /// Takes in the server's answer to a write.
    pub fn note(&self, key: &ObjectKey, live: &Value) {
        if let Some(tracked) = self.tracked() {
            tracked.note(key, live);
        }
    }

    pub async fn catalog(&self) -> Result<Arc<Catalog>, Failure> {
        Ok(self.discovery.catalog().await?)
    }

    /// The kind that an object is written in. Its CRD may have been applied a moment ago.
    pub async fn kind_for(&self, object: &Object) -> Result<Kind, Failure> {
        let mut catalog = self.catalog().await?;
        for pause in [0, 50, 100, 200, 400, 800] {
            if object.kind(&catalog).is_none() {
                tokio::time::sleep(Duration::from_millis(pause)).await;
                catalog = self.discovery.refresh().await?;
            }
        }
        object.kind(&catalog).cloned().ok_or_else(|| unknown_kind(object, &catalog))
    }

    /// What is left of the release's `timeout` since a time that the server stamped, to the second.
    pub fn time_left(&self, since: &Value) -> Duration {
        let since = text(since).parse().unwrap_or_else(|_| Timestamp::now());
        let elapsed = Timestamp::now().duration_since(since).try_into().unwrap_or_default();
        (self.policy.timeout + Duration::from_secs(1)).saturating_sub(elapsed)
    }

    /// Waits for an object that is being deleted. It may lack our label, so no watch is counted on.
    pub fn await_deletion(&self, key: &ObjectKey, live: &Value) -> Result<Outcome, Failure> {
        let left = self.time_left(&live["metadata"]["deletionTimestamp"]);
        if left.is_zero() {
            return Err(Failure::new("Timeout", super::Retry::Refused, format!("{key} is still being deleted")));
        }
        Ok(Outcome::Waiting { what: format!("{key} to be deleted"), at_most: left.min(Duration::from_secs(2)) })
    }
}

pub(super) fn unknown_kind(object: &Object, catalog: &Catalog) -> Failure {
    let (key, version) = (&object.key, object.api_version());
    if catalog.is_unsure(&key.group) {
        return Failure::passing(format!("{key}: discovery of {version} is failing"));
    }
    Failure::stalled("UnknownKind", format!("{key}: the cluster doesn't serve the kind {} in {version}", key.kind))
}
