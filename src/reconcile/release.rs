//! One release during one pass, and the resource that drives it.

use std::borrow::Cow;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;

use super::{Context, Desired};
use crate::api::Owner;
use crate::blocking::off_thread;
use crate::cluster::events::{self, Severity};
use crate::failure::{Failure, Reason};
use crate::message::Scrubber;
use crate::objects::{Object, Scope, Watches, hooks};
use crate::storage::Record;

/// What a pass needs of the resource that drives its release.
pub trait Resource: Sync {
    /// The resource as it was when the pass began.
    fn object(&self) -> &Value;

    /// The field manager that last wrote the spec.
    fn spec_writer(&self) -> Option<&str>;

    /// Whether the resource has the finalizer of the operator that served its kind before this one.
    fn has_previous_finalizer(&self) -> bool;

    /// Whether the resource still has this uid, generation and shard. A watch may lag, and nothing is installed or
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
        Self { context, desired, scope, scrubber: Mutex::default(), resource: None }
    }

    /// The release for a pass, which is woken when anything that it reads changes.
    pub(super) fn watched(mut self, watches: Watches, resource: &'a Value) -> Self {
        (self.scope.watches, self.resource) = (Some(watches), Some(resource));
        self
    }

    pub fn scrub(&self, text: &str) -> String {
        self.scrubber.lock().scrub(text)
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
            .map_err(|error| Failure::new(Reason::InvalidManifest, error))?;
        documents.iter().for_each(|document| self.scrubber.lock().learn_object(document));
        self.scope.place(documents, &crds).await
    }
}
