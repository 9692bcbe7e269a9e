//! One release during one pass, and the resource that drives it.

use super::stage_watches::StageWatches;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::capabilities::UsedCapabilities;
use super::outline::Outline;
use super::remote_chart::RemoteChart;
use super::{Context, Desired, ReplacementOrder};
use crate::addresses::Trust;
use crate::api::Owner;
use crate::api::actions::ApplyMethod;
use crate::api::values::{SecretKeyRef, ValuesKind};
use crate::blocking::off_thread;
use crate::cluster::events::{self, Event, Severity};
use crate::cluster::{Api, Catalog, Cluster, Kind};
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, data_of, digest, text};
use crate::memory::Arena;
use crate::message::{Scrubber, ValueFree};
use crate::objects::{Object, Scope, Watches, hooks};
use crate::plan::{Facts, SpecDigests, Stored, Successor, writes};
use crate::remote_cluster::{Applicant, RemoteCluster};
use crate::storage::{Action, Record};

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
    /// It is for reading and for repairs, which have the options of an upgrade. It may delete nothing.
    pub scope: Scope,
    /// The way to the objects that the resource refers to. They are in the operator's cluster.
    pub(super) home: Scope,
    /// The cluster of the release's kubeconfig, once the release is [connected](Self::connect).
    pub(super) remote_cluster: Option<Arc<RemoteCluster>>,
    /// The release that the resource asks for in the place of this one.
    pub(super) successor: Option<&'a Release<'a>>,
    /// The objects that `crds/` has made, where there is no cluster to ask for them.
    pub assumed_crds: Vec<Value>,
    /// Whether anyone at all may have made the resource up, so that its namespace earns it no trust.
    pub is_unauthenticated: bool,
    /// Learns every secret that the pass comes across.
    pub scrubber: Arc<Mutex<Scrubber>>,
    /// Learns what the pass depends on of the cluster's capabilities.
    pub(super) used_capabilities: Mutex<UsedCapabilities>,
    /// Earlier revisions that had values from a Secret, and whose records the scrubber has not been shown.
    pub(super) unread_secrets: Mutex<BTreeSet<u32>>,
    /// Learns the digest that has entered the version of the release's chart, if one has.
    pub(super) tracked_digest: Mutex<Option<String>>,
    /// Learns why a revision or its tests have failed. The pin keeps only a message that may quote values.
    pub(super) last_failure: Mutex<Option<ValueFree>>,
    /// Learns the objects whose readiness a revision waits for.
    pub(super) awaited: Mutex<Vec<ObjectKey>>,
    /// None for a command, which fetches its chart and waits for it.
    pub(super) remote_chart: Option<Arc<RemoteChart>>,
    /// None for a command, which watches nothing.
    pub(super) stages: Option<Arc<StageWatches>>,
    /// The outline of the newest manifest that the pass has read, if its kind lists the objects in status.
    newest_outline: Mutex<Option<Outline>>,
    /// The digest of the spec's `redeploy`.
    redeploy: String,
    /// See [`Facts::place`].
    pub(super) place: String,
    /// The resource that drives the release. Events are about it, and its status may vouch for a record.
    pub resource: Option<&'a Value>,
}

impl<'a> Release<'a> {
    /// The release for a command, which watches nothing.
    pub fn new(context: &'a Context, desired: &'a Desired) -> Self {
        let cluster = &context.cluster;
        let scope = Scope {
            api: identity(&cluster.api, desired, context.settings.account(desired)),
            id: desired.id.clone(),
            owner_kind: desired.owner.kind.clone(),
            target_namespace: desired.target_namespace.clone(),
            policy: desired.policy.clone(),
            action: desired.policy.actions.upgrade,
            deletable: Arc::default(),
            discovery: cluster.discovery.clone(),
            pins: context.pins(),
            other_operators: context.other_operators.clone(),
            watches: None,
        };
        let mut scrubber = Scrubber::default();
        learn_given(&mut scrubber, context, desired);
        Self {
            context,
            desired,
            home: match desired.policy.conventions.reads_as_operator {
                true => Scope { api: cluster.api.clone(), ..scope.clone() },
                false => scope.clone(),
            },
            remote_cluster: None,
            scope,
            successor: None,
            assumed_crds: Vec::new(),
            is_unauthenticated: false,
            scrubber: Arc::new(Mutex::new(scrubber)),
            used_capabilities: Mutex::default(),
            unread_secrets: Mutex::default(),
            tracked_digest: Mutex::default(),
            last_failure: Mutex::default(),
            awaited: Mutex::default(),
            remote_chart: None,
            stages: None,
            newest_outline: Mutex::default(),
            redeploy: desired.spec.as_ref().map(|spec| digest(&spec.redeploy)).unwrap_or_default(),
            place: format!("{}/{}/{}", desired.id.namespace, desired.id.name, desired.target_namespace),
            resource: None,
        }
    }

    /// The release for a command, in its own cluster, which may be another than the operator's.
    pub async fn connected(context: &'a Context, desired: &'a Desired) -> Result<Self, Failure> {
        let mut release = Self::new(context, desired);
        release.connect().await.map(|()| release)
    }

    /// Has `other` hide the same secrets as this release, and the other way round. It must have learnt none yet.
    pub fn share_scrubber_with(&self, other: &mut Release<'_>) {
        learn_given(&mut self.scrubber.lock(), other.context, other.desired);
        other.scrubber = self.scrubber.clone();
    }

    pub fn replaced_by(mut self, successor: &'a Release<'a>) -> Self {
        successor.share_scrubber_with(&mut self);
        Self { successor: Some(successor), ..self }
    }

    /// The release that the resource asks for, which is this one unless it has a successor.
    pub fn wanted(&self) -> &Self {
        self.successor.unwrap_or(self)
    }

    pub fn scope_for(&self, action: Action) -> Scope {
        self.scope.for_action(writes::policy_for(action, &self.desired.policy))
    }

    /// The facts for a decision, apart from what is remembered of earlier passes.
    pub fn facts<'b>(&'b self, stored: &'b Stored) -> Facts<'b> {
        let desired = self.desired;
        let wanted = self.wanted();
        let spec = desired
            .spec
            .as_ref()
            .ok()
            .filter(|_| self.successor.is_none())
            .map(|spec| SpecDigests { spec: &spec.digest, redeploy: &self.redeploy });
        let successor = self.successor.as_ref().map(|successor| match successor.desired.replacement_order {
            ReplacementOrder::UninstallFirst => Successor::Ready,
            ReplacementOrder::InstallFirst => Successor::Awaited,
        });
        Facts {
            requests: &desired.requests,
            generation: desired.generation,
            spec,
            written: wanted.desired.spec.as_ref().ok().map(|spec| spec.written.as_deref().unwrap_or(&spec.digest)),
            place: &wanted.place,
            successor,
            is_inherited: desired.policy.conventions.names_a_release(),
            is_remote: desired.is_remote(),
            ..Facts::new(Timestamp::now(), stored, &desired.policy)
        }
    }

    /// The release for a pass, which is woken when anything that it reads changes.
    pub(super) fn watched(mut self, watches: Watches, remote_chart: Arc<RemoteChart>, resource: &'a Value) -> Self {
        self.home.watches = Some(watches.clone());
        (self.scope.watches, self.remote_chart, self.resource) = (Some(watches), Some(remote_chart), Some(resource));
        self
    }

    /// The data of an object in the resource's own namespace.
    pub(super) async fn referenced(
        &self,
        kind: ValuesKind,
        name: &str,
    ) -> Result<Option<BTreeMap<String, Vec<u8>>>, Failure> {
        let kind = if kind == ValuesKind::Secret { Kind::secret() } else { Kind::config_map() };
        self.read_data(&kind, &self.desired.owner.namespace, name).await
    }

    /// The cluster's copy of a ConfigMap or a Secret wins over an encrypted one from a command's files.
    pub(super) async fn read_data(
        &self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<BTreeMap<String, Vec<u8>>>, Failure> {
        self.home.listen(kind, namespace, name);
        let key = kind.key(namespace, name);
        let given = self.context.given(&key);
        let is_settled = self.home.api.is_offline() || given.is_some() && !self.context.is_encrypted(&key);
        let live = if is_settled { None } else { self.home.api.get(&kind.path(namespace, name)).await? };
        live.as_ref().or(given).map(data_of).transpose().map_err(|why| Failure::new(Reason::ValuesInvalid, why))
    }

    /// The text of the release's kubeconfig. None for a release in the operator's own cluster.
    pub async fn kubeconfig(&self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(reference) = &self.desired.kube_config else { return Ok(None) };
        self.read_kubeconfig(&self.desired.owner.namespace, reference).await.map(Some)
    }

    async fn read_kubeconfig(&self, namespace: &str, reference: &SecretKeyRef) -> Result<Vec<u8>, Failure> {
        let name = &reference.name;
        let missing = || Failure::new(Reason::KubeConfigNotFound, format!("the Secret {name} doesn't exist"));
        let mut data = self.read_data(&Kind::secret(), namespace, name).await?.ok_or_else(missing)?;
        let keys = reference.key.as_deref().map_or(vec!["value", "value.yaml"], |key| vec![key]);
        let no_key = || Failure::new(Reason::KubeConfigInvalid, format!("the Secret {name} has no key {}", keys[0]));
        keys.iter().find_map(|key| data.remove(*key)).ok_or_else(no_key)
    }

    /// The cluster of a kubeconfig in a Secret. A resource that has no namespace keeps its Secrets in the operator's.
    pub(super) async fn open_cluster(&self, reference: &SecretKeyRef) -> Result<Arc<RemoteCluster>, Failure> {
        let context = self.context;
        let own = Some(&self.desired.owner.namespace).filter(|namespace| !namespace.is_empty());
        let namespace = own.unwrap_or(&context.settings.namespace);
        let kubeconfig = self.read_kubeconfig(namespace, reference).await?;
        let applicant = Applicant { namespace, trust: self.trust(), allowed: context.remote.allowed() };
        let opened =
            context.remote_clusters.open(kubeconfig, applicant, &context.fence, &context.metrics.api_writes).await;
        opened.map_err(|failure| about_kubeconfig(failure, reference))
    }

    /// Fails unless a cluster could be used when it was last asked. A pass waits only briefly for its first answer.
    pub(super) async fn check_cluster(&self, remote: &RemoteCluster, reference: &SecretKeyRef) -> Result<(), Failure> {
        let verdict = if self.home.watches.is_some() { remote.check_briefly().await } else { remote.check().await };
        verdict.map_err(|failure| about_kubeconfig(failure, reference))
    }

    /// The operator's own cluster, as the release's account.
    pub(super) fn home_as_account(&self) -> Cluster {
        let cluster = &self.context.cluster;
        Cluster {
            api: identity(&cluster.api, self.desired, self.context.settings.account(self.desired)),
            ..cluster.clone()
        }
    }

    /// Another cluster, as the user of its kubeconfig. Where the operator has read that, the user impersonates the release's account.
    pub(super) fn remote_as_account(&self, remote: &RemoteCluster) -> Cluster {
        let account = self.desired.account.as_deref().filter(|_| self.desired.policy.conventions.reads_as_operator);
        Cluster { api: identity(&remote.cluster.api, self.desired, account), ..remote.cluster.clone() }
    }

    /// Turns `scope` to the cluster of the release's kubeconfig, if it has one. That scope has no watches yet.
    pub(super) async fn connect(&mut self) -> Result<(), Failure> {
        let Some(reference) = &self.desired.kube_config else { return Ok(()) };
        let remote = self.open_cluster(reference).await?;
        self.remote_cluster = Some(remote.clone());
        let Cluster { api, discovery } = self.remote_as_account(&remote);
        (self.scope.api, self.scope.discovery, self.scope.watches) = (api, discovery, None);
        self.check_cluster(&remote, reference).await
    }

    /// How far the addresses that the resource names are trusted.
    pub(super) fn trust(&self) -> Trust {
        let settings = &self.context.settings;
        let is_trusted = !self.is_unauthenticated && settings.trusts(&self.desired.owner.namespace);
        let is_guarded = settings.guards_addresses && !is_trusted;
        if is_guarded { Trust::Untrusted } else { Trust::Trusted }
    }

    /// Keeps a release that belongs in another cluster from being looked for in this one.
    pub(super) fn check_connected(&self) -> Result<(), Failure> {
        let is_connected = self.desired.kube_config.is_none() || self.remote_cluster.is_some();
        if is_connected { Ok(()) } else { Err(Failure::internal("the release is in another cluster")) }
    }

    /// The release's cluster, under the identity of the operator or of the kubeconfig.
    pub(super) fn cluster(&self) -> &Cluster {
        self.remote_cluster.as_ref().map_or(&self.context.cluster, |remote| &remote.cluster)
    }

    /// Whether the resource's status shows that an earlier controller has made this very record for it.
    pub(super) fn is_remembered(&self, record: &Record) -> bool {
        self.desired
            .status_format
            .as_ref()
            .zip(self.resource)
            .is_some_and(|(format, resource)| format.remembers(resource, record))
    }

    /// Text as it may leave the process. Messages stay as they are until then.
    pub fn scrub(&self, text: &str) -> String {
        self.scrubber.lock().scrub(text)
    }

    /// As [`Self::scrub`]. A name or a path may have come from a Secret too.
    pub(super) fn scrub_names(&self, text: &ValueFree) -> ValueFree {
        ValueFree::vouched(self.scrub(text.as_str()))
    }

    /// Notes a failure of the newest revision or of its tests for the Events, and returns the message for the pin.
    pub(super) fn note_failure(&self, failure: &Failure) -> String {
        *self.last_failure.lock() = Some(self.scrub_names(failure.value_free()));
        self.scrub(&failure.message)
    }

    /// Learns the secrets of earlier revisions. Call it before live values are put into words, since someone may have put
    /// an old one back. It costs a request for each such revision.
    pub async fn recall_earlier_secrets(&self) -> Result<(), Failure> {
        let next = || self.unread_secrets.lock().last().copied();
        while let Some(revision) = next() {
            if let Some((_, Some(record))) = Arena::nested().run(self.scope.records().read(revision)).await? {
                self.learn_secret_values(&record);
            }
            self.unread_secrets.lock().remove(&revision);
        }
        Ok(())
    }

    /// Keeps the scrubber from holding the chart in memory, unless it will need the chart to judge the keys of a Secret.
    pub(super) fn drop_unneeded_chart(&self) {
        if self.unread_secrets.lock().is_empty() {
            self.scrubber.lock().drop_unneeded_chart();
        }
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
    pub(super) async fn emit(&self, severity: Severity, reason: &str, message: ValueFree) {
        let message = self.scrub_names(&message);
        tracing::info!(reason, "{message}");
        let Some(resource) = self.resource else { return };
        let event = Event::new(severity, reason, message);
        let reworded = match &self.desired.status_format {
            Some(format) => format.reword(resource, event),
            None => vec![event],
        };
        for event in reworded {
            events::record(&self.context.cluster.api, resource, event).await;
        }
    }

    /// Reads another resource as the operator, and listens for its changes.
    pub(super) async fn read_resource(&self, owner: &Owner) -> Result<Option<Value>, Failure> {
        if let Some(kind) = self.context.cluster.catalog().await?.preferred(&owner.group, &owner.kind) {
            self.home.listen(kind, &owner.namespace, &owner.name);
        }
        self.context.read_resource(owner).await
    }

    /// A record's objects, each with its namespace. `crds` are those from the chart's `crds/`.
    pub async fn objects_of(&self, record: &Arc<Record>, crds: &[Value]) -> Result<Vec<Object>, Failure> {
        let crds = with_hooks_crds(crds, record)?;
        let read = record.clone();
        let documents = off_thread(move || read.objects())
            .await?
            .map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))?;
        self.take_note_of(&documents, &*self.scope.catalog().await?);
        self.keep_outline(record, &documents);
        self.scope.place(documents, &crds).await
    }

    fn keep_outline(&self, record: &Record, documents: &[Value]) {
        // A command has no resource here, and writes no status.
        let is_shown_in_status = self.desired.status_format.is_some() && self.resource.is_some();
        let mut newest = self.newest_outline.lock();
        if is_shown_in_status && !newest.as_ref().is_some_and(|outline| outline.is_newer_than(record)) {
            *newest = Some(Outline::of(record, documents));
        }
    }

    /// As [`Self::objects_of`], but only the objects' keys and API versions count. The manifest isn't read again if it is the
    /// newest that the pass has read.
    pub(super) async fn outlines_of(&self, record: &Arc<Record>, crds: &[Value]) -> Result<Vec<Object>, Failure> {
        let known = self.newest_outline.lock().as_ref().and_then(|outline| outline.documents_if_of(record));
        match known {
            Some(documents) => self.scope.place(documents, &with_hooks_crds(crds, record)?).await,
            None => self.objects_of(record, crds).await,
        }
    }
}

fn with_hooks_crds<'a>(crds: &'a [Value], record: &Record) -> Result<Cow<'a, [Value]>, Failure> {
    let mut crds = Cow::Borrowed(crds);
    for hook in record.hooks.iter().filter(|hook| hook.kind == "CustomResourceDefinition") {
        crds.to_mut().extend(hooks::documents(hook, "")?);
    }
    Ok(crds)
}

fn about_kubeconfig(failure: Failure, reference: &SecretKeyRef) -> Failure {
    failure.about(format_args!("the kubeconfig in the Secret {}", reference.name))
}

/// The release's way to a cluster. What is deployed may have fields that its action has dropped, so repairs drop those too.
fn identity(api: &Api, desired: &Desired, account: Option<&str>) -> Api {
    let api = account.map_or(api.clone(), |account| api.as_account(&desired.owner.namespace, account));
    let policy = &desired.policy;
    let stands_in = policy.actions.upgrade.apply_method != ApplyMethod::Own;
    api.applying_as(policy.conventions.field_manager).dropping_unknown_fields(stands_in)
}

/// Learns the release's names, and the secrets that a command has substituted into its files.
fn learn_given(scrubber: &mut Scrubber, context: &Context, desired: &Desired) {
    context.given.iter().flat_map(|given| &given.secrets).for_each(|secret| scrubber.learn(secret));
    let Owner { kind, namespace, name, .. } = &desired.owner;
    scrubber.learn_name(format!("release {}", desired.id));
    scrubber.learn_name(format!("{kind} {namespace}/{name}"));
    scrubber.learn_name(desired.target_namespace.clone());
}
