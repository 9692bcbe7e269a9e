//! One release's access to its cluster: its identity, its policy and its watches.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;

use super::Object;
use super::hook_output::OutputWatch;
use super::tracker::Tracked;
use crate::api::ReleaseId;
use crate::api::actions::{ActionPolicy, ApplyMethod, CrdPolicy};
use crate::api::policy::{DriftPolicy, Policy};
use crate::cluster::operators::OtherOperators;
use crate::cluster::subscriptions::Listener;
use crate::cluster::{Api, ApiError, Catalog, Discovery, Kind};
use crate::failure::{Failure, Reason};
use crate::fields::ownership::Managers;
use crate::manifest::{ObjectKey, text};
use crate::storage::{Pins, Records};

/// How many requests one release has under way at most.
pub const IN_FLIGHT: usize = 8;
/// The same for writes of CRDs, each of which holds copies of a schema that may take megabytes.
const CRDS_IN_FLIGHT: usize = 2;

/// How many writes of objects like this one are under way at once.
pub fn writes_in_flight(like: &ObjectKey) -> usize {
    if like.is_crd() { CRDS_IN_FLIGHT } else { IN_FLIGHT }
}

#[derive(Clone)]
pub struct Scope {
    /// Acts as the release's identity.
    pub api: Api,
    pub id: ReleaseId,
    /// The kind of the resource that drives the release.
    pub owner_kind: String,
    /// The namespace of the objects that name none.
    pub target_namespace: String,
    pub policy: Arc<Policy>,
    /// The options of the action that this scope is for.
    pub action: ActionPolicy,
    /// The only objects that may be deleted through this scope.
    pub deletable: Arc<BTreeSet<ObjectKey>>,
    pub discovery: Arc<Discovery>,
    pub pins: Pins,
    pub other_operators: Arc<OtherOperators>,
    /// None for a command, which reads the release once and watches nothing.
    pub watches: Option<Watches>,
}

/// The ways in which one release hears of changes.
#[derive(Clone)]
pub struct Watches {
    /// Follows the release's own objects.
    pub tracked: Arc<Tracked>,
    /// Listens for the objects that the release only reads.
    pub listener: Arc<Listener>,
    pub hook_output: Arc<OutputWatch>,
}

/// How far some work has come. A release that waits holds no turn: a watch or a timer starts its next pass.
#[must_use]
#[derive(Debug, PartialEq)]
pub enum Completion {
    Done,
    Waiting { what: String, at_most: Duration },
}

/// The deletion of one object, which its scope has allowed.
pub struct Deletion<'a> {
    api: &'a Api,
    key: &'a ObjectKey,
}

impl Deletion<'_> {
    /// Deletes the object that was read as `live`. Nothing else deletes an object of a release.
    pub async fn send(self, kind: &Kind, live: &Value, propagation: &str) -> Result<(), ApiError> {
        self.api.delete_with(&kind.path_of(self.key), live, propagation).await
    }
}

impl Scope {
    pub fn for_action(&self, action: ActionPolicy) -> Self {
        Self { action, ..self.clone() }
    }

    /// The same scope, for an action that stands in for Helm's server-side apply or else for its client-side one.
    pub fn applying(mut self, is_server_side: bool) -> Self {
        if self.action.apply_method != ApplyMethod::Own {
            self.api = self.api.dropping_unknown_fields(!is_server_side);
            if is_server_side && self.crd_policy() == CrdPolicy::Create {
                self.action.crds = Some(CrdPolicy::Update);
            }
        }
        self
    }

    pub fn managers(&self) -> Managers<'_> {
        Managers { own: self.api.apply_manager(), overridden: &self.policy.conventions.overridden_managers }
    }

    /// The same scope, through which exactly these objects may be deleted.
    pub fn deleting(&self, objects: impl IntoIterator<Item = ObjectKey>) -> Self {
        Self { deletable: Arc::new(BTreeSet::from_iter(objects)), ..self.clone() }
    }

    /// Fails unless the object is one of those that may be deleted.
    pub fn deletion<'a>(&'a self, key: &'a ObjectKey) -> Result<Deletion<'a>, Failure> {
        if !self.deletable.contains(key) {
            return Err(Failure::internal(format!("{key} is not among the objects that are to be deleted")));
        }
        Ok(Deletion { api: &self.api, key })
    }

    pub fn crd_policy(&self) -> CrdPolicy {
        self.action.crds.unwrap_or(self.policy.crds)
    }

    /// How long a hook or a wait of the present action may take.
    pub fn timeout(&self) -> Duration {
        self.action.timeout.unwrap_or(self.policy.timeout)
    }

    /// The rules for what a repair, or else a revision, leaves to others.
    pub fn drift(&self, is_repair: bool) -> Cow<'_, DriftPolicy> {
        let drift = &self.policy.drift;
        if self.policy.conventions.ignores_only_in_repairs && !is_repair {
            return Cow::Owned(DriftPolicy {
                self_closing_webhooks: drift.self_closing_webhooks,
                ..DriftPolicy::default()
            });
        }
        Cow::Borrowed(drift)
    }

    /// See [`Tracked::lock`].
    pub async fn lock(&self, key: &ObjectKey) -> Option<OwnedMutexGuard<()>> {
        Some(self.tracked()?.lock(key).await)
    }

    pub fn tracked(&self) -> Option<&Tracked> {
        self.watches.as_ref().map(|watches| &*watches.tracked)
    }

    pub fn listener(&self) -> Option<&Listener> {
        self.watches.as_ref().map(|watches| &*watches.listener)
    }

    pub fn hook_output(&self) -> Option<&OutputWatch> {
        self.watches.as_ref().map(|watches| &*watches.hook_output)
    }

    pub fn records(&self) -> Records<'_> {
        Records { api: &self.api, id: &self.id }
    }

    /// Gives documents their namespace. `crds` are the release's CRDs that aren't among them.
    pub async fn place(&self, documents: Vec<Value>, crds: &[Value]) -> Result<Vec<Object>, Failure> {
        Object::place(documents, &self.target_namespace, &*self.catalog().await?, crds)
    }

    /// Wakes the release when this object changes. Call it before reading the object.
    pub fn listen(&self, kind: &Kind, namespace: &str, name: &str) {
        if let Some(listener) = self.listener() {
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
            (Some(tracked), Some(live)) => {
                tracked.note_read(key, live);
                tracked.learn_surroundings(key, live).await?;
            }
            (Some(tracked), None) => tracked.note_absent(key, before),
            (None, _) => {}
        }
        if let Some(tracked) = self.tracked() {
            tracked.judge(key, live.as_ref()).await;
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

    /// The kind that an object is written in. Discovery is repeated for a while, as its CRD may be new.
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
        (self.timeout() + Duration::from_secs(1)).saturating_sub(elapsed)
    }

    /// Waits for an object that is being deleted. It may lack the label that our watches select, so it is polled.
    pub fn await_deletion(&self, key: &ObjectKey, live: &Value) -> Result<Completion, Failure> {
        let left = self.time_left(&live["metadata"]["deletionTimestamp"]);
        if left.is_zero() {
            return Err(Failure::new(Reason::Timeout, format!("{key} is still being deleted")));
        }
        Ok(Completion::Waiting { what: format!("{key} to be deleted"), at_most: left.min(Duration::from_secs(2)) })
    }
}

pub(super) fn unknown_kind(object: &Object, catalog: &Catalog) -> Failure {
    let (key, version) = (&object.key, object.api_version());
    if catalog.is_unsure(&key.group) {
        return Failure::transient(format!("{key}: discovery of {version} is failing"));
    }
    Failure::new(Reason::UnknownKind, format!("{key}: the cluster doesn't serve the kind {} in {version}", key.kind))
}
