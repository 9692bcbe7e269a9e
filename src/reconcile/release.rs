//! One release during one pass, and the resource that drives it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::capabilities::UsedCapabilities;
use super::remote_chart::RemoteChart;
use super::{Context, Desired};
use crate::api::Owner;
use crate::blocking::off_thread;
use crate::cluster::Catalog;
use crate::cluster::events::{self, Severity};
use crate::failure::{Failure, Reason};
use crate::manifest::{digest, text};
use crate::memory::Arena;
use crate::message::Scrubber;
use crate::objects::{Object, Scope, Watches, hooks};
use crate::plan::{Facts, Stored};
use crate::storage::Record;

/// What a pass needs of the resource that drives its release.
pub trait Resource: Sync {
    /// The resource as it was when the pass began.
    fn object(&self) -> &Value;

    /// The field manager that last wrote the spec.
    fn spec_writer(&self) -> Option<&str>;

    /// Whether the resource has the finalizer of the operator that served its kind before this one.
    fn has_previous_finalizer(&self) -> bool;

    /// Whether the watch has shown another spec, a request for a hold, or the resource's deletion, since the pass began.
    fn has_changed(&self) -> bool;

    /// Whether the resource still has this uid, generation, shard and requests. A watch may lag, and nothing is installed or
    /// deleted on the word of an outdated resource.
    fn is_current(&self) -> BoxFuture<'_, Result<bool, Failure>>;

    fn add_finalizer(&self) -> BoxFuture<'_, Result<(), Failure>>;

    /// Adds the finalizer if the resource [is current](Self::is_current), and returns whether it is.
    fn add_finalizer_if_current(&self) -> BoxFuture<'_, Result<bool, Failure>>;
}

pub struct Release<'a> {
    pub context: &'a Context,
    pub desired: &'a Desired,
    pub scope: Scope,
    /// Learns every secret that the pass comes across.
    pub scrubber: Mutex<Scrubber>,
    /// Learns what the pass depends on of the cluster's capabilities.
    pub(super) used_capabilities: Mutex<UsedCapabilities>,
    /// Earlier revisions that had values from a Secret, and whose records the scrubber has not been shown.
    pub(super) unread_secrets: Mutex<BTreeSet<u32>>,
    /// None for a single look, which fetches its chart and waits for it.
    pub(super) remote_chart: Option<Arc<RemoteChart>>,
    /// The digest of the spec's `redeploy`.
    redeploy: String,
    /// The resource that Events are about. A single look records none.
    resource: Option<&'a Value>,
}

impl<'a> Release<'a> {
    /// The release for a single look, which watches nothing.
    pub fn new(context: &'a Context, desired: &'a Desired) -> Self {
        let cluster = &context.cluster;
        let scope = Scope {
            api: match context.settings.account(desired) {
                Some(account) => cluster.api.as_account(&desired.owner.namespace, account),
                None => cluster.api.clone(),
            },
            id: desired.id.clone(),
            target_namespace: desired.target_namespace.clone(),
            policy: desired.policy.clone(),
            discovery: cluster.discovery.clone(),
            pins: context.pins(),
            watches: None,
        };
        let mut scrubber = Scrubber::default();
        let (id, Owner { kind, namespace, name, .. }) = (&desired.id, &desired.owner);
        for name in [format!("release {id}"), format!("{kind} {namespace}/{name}"), desired.target_namespace.clone()] {
            scrubber.learn_name(name);
        }
        Self {
            context,
            desired,
            scope,
            scrubber: Mutex::new(scrubber),
            used_capabilities: Mutex::default(),
            unread_secrets: Mutex::default(),
            remote_chart: None,
            redeploy: desired.spec.as_ref().map(|spec| digest(&spec.redeploy)).unwrap_or_default(),
            resource: None,
        }
    }

    /// The facts for a decision, apart from what is remembered of earlier passes.
    pub(super) fn facts<'b>(&'b self, stored: &'b Stored) -> Facts<'b> {
        let desired = self.desired;
        Facts {
            requests: &desired.requests,
            generation: desired.generation,
            spec: desired.spec.as_ref().ok().map(|spec| (&*spec.digest, &*self.redeploy)),
            is_remote: desired.is_remote(),
            ..Facts::new(Timestamp::now(), stored, &desired.policy)
        }
    }

    /// The release for a pass, which is woken when anything that it reads changes.
    pub(super) fn watched(mut self, watches: Watches, remote_chart: Arc<RemoteChart>, resource: &'a Value) -> Self {
        (self.scope.watches, self.remote_chart, self.resource) = (Some(watches), Some(remote_chart), Some(resource));
        self
    }

    /// Text as it may leave the process. Messages stay as they are until then.
    pub fn scrub(&self, text: &str) -> String {
        self.scrubber.lock().scrub(text)
    }

    /// Learns the secrets of earlier revisions. Call it before live values are put into words, since someone may have put
    /// an old one back. It costs a request for each such revision.
    pub(super) async fn recall_earlier_secrets(&self) -> Result<(), Failure> {
        let next = || self.unread_secrets.lock().last().copied();
        while let Some(revision) = next() {
            if let Some((_, Some(record))) = Arena::nested().run(self.scope.records().read(revision)).await? {
                self.learn_secret_values(&record);
            }
            self.unread_secrets.lock().remove(&revision);
        }
        Ok(())
    }

    /// Takes each of a record's values for a secret, unless the spec has it too.
    pub(super) fn learn_secret_values(&self, record: &Record) {
        let (none, spec) = (Map::new(), self.desired.spec.as_ref());
        let all = record.config.clone().unwrap_or_default().into();
        self.scrubber.lock().learn_recorded_values(&all, spec.map_or(&none, |spec| &spec.values));
    }

    /// Learns the names, the secrets and the kinds of a manifest's documents.
    pub(super) fn take_note_of(&self, documents: &[Value], catalog: &Catalog) {
        let (mut scrubber, mut used) = (self.scrubber.lock(), self.used_capabilities.lock());
        for document in documents {
            scrubber.learn_object(document);
            used.note(catalog, &format!("{}/{}", text(&document["apiVersion"]), text(&document["kind"])));
        }
    }

    /// Writes one log line and one Event.
    pub(super) async fn emit(&self, severity: Severity, reason: &str, message: &str) {
        let message = self.scrub(message);
        tracing::info!(reason, "{message}");
        if let Some(resource) = self.resource {
            events::emit(&self.context.cluster.api, resource, severity, reason, &message).await;
        }
    }

    /// Reads another resource as the operator, and listens for its changes.
    pub(super) async fn read_resource(&self, owner: &Owner) -> Result<Option<Value>, Failure> {
        if let Some(kind) = self.context.cluster.catalog().await?.preferred(&owner.group, &owner.kind) {
            self.scope.listen(kind, &owner.namespace, &owner.name);
        }
        self.context.read_resource(owner).await
    }

    /// A record's objects, each with its namespace. `crds` are those from the chart's `crds/`.
    pub(super) async fn objects_of(&self, record: &Arc<Record>, crds: &[Value]) -> Result<Vec<Object>, Failure> {
        let mut crds = Cow::Borrowed(crds);
        for hook in record.hooks.iter().filter(|hook| hook.kind == "CustomResourceDefinition") {
            crds.to_mut().extend(hooks::documents(hook, "")?);
        }
        let record = record.clone();
        let documents = off_thread(move || record.objects())
            .await?
            .map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))?;
        self.take_note_of(&documents, &*self.scope.catalog().await?);
        self.scope.place(documents, &crds).await
    }
}
