//! A release as a resource asks for it, in terms that are the same for every kind.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::api::expression::Expression;
use crate::api::policy::Policy;
use crate::api::requests::Requests;
use crate::api::values::{SecretKeyRef, ValuesRef};
use crate::api::{Owner, ReleaseId};
use crate::chart::Chart;
use crate::failure::{Failure, Reason};
use crate::manifest::post_render::PostRender;
use crate::manifest::{ObjectKey, digest, items};
use crate::source::{Local, Wanted};
use crate::status_format::StatusFormat;
use crate::storage::Record;

#[derive(Clone)]
pub struct Desired {
    pub owner: Owner,
    pub generation: i64,
    pub id: ReleaseId,
    /// The namespace of the objects that name none, and the chart's `.Release.Namespace`.
    pub target_namespace: String,
    /// The ServiceAccount in the owner's namespace that the release acts as.
    pub account: Option<String>,
    /// The Secret with the kubeconfig of another cluster. Set it with [`Self::in_cluster`].
    pub kube_config: Option<SecretKeyRef>,
    pub policy: Arc<Policy>,
    pub requests: Requests,
    /// The resources that must be ready before each install or upgrade.
    pub depends_on: Vec<Owner>,
    /// For some of those, an expression over `self` and `dep` that says when it is ready.
    pub ready_when: Vec<(Owner, Expression)>,
    /// The format of a kind whose status shows Helm's records, and whose Events have their own words.
    pub status_format: Option<Arc<dyn StatusFormat>>,
    pub outlives_resource: Outlives,
    /// The releases that the resource had under another name or namespace. Their uninstall is a part of this one's install.
    pub replaces: Vec<Desired>,
    pub replacement_order: ReplacementOrder,
    /// Whether an operator has taken the resource up before, so that it may have a release already.
    pub has_finalizers: bool,
    /// Whether the release's pin may be under the name of another kubeconfig than the present one.
    pub can_change_cluster: bool,
    /// The resource's children as this pass has just read them. The chart's source may be one.
    pub live_children: Vec<Value>,
    /// What to render, or why the resource doesn't say. The release can be repaired and deleted either way.
    pub spec: Result<Spec, Failure>,
}

/// Whether a release and its pin stay untouched when the resource is deleted, for a resource of the same name to take
/// up again. Where they don't, the policy for deletion holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlives {
    Never,
    /// They stay if the release is held or its upgrades are restricted, because a new pin would end that.
    IfGuarded,
    Always,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ReplacementOrder {
    /// The old release goes once its successor has rendered and passed its checks.
    #[default]
    UninstallFirst,
    /// The old release goes once its successor is applied.
    InstallFirst,
}

impl Desired {
    /// A release with the default policy, whose records and objects are both in `namespace`.
    pub fn new(resource: &Value, namespace: &str, name: &str, spec: Result<Spec, Failure>) -> Self {
        Self {
            owner: Owner::of(resource),
            generation: resource["metadata"]["generation"].as_i64().unwrap_or_default(),
            id: ReleaseId::local(namespace, name),
            target_namespace: namespace.into(),
            account: None,
            kube_config: None,
            policy: Arc::default(),
            requests: Requests::of(resource),
            depends_on: Vec::new(),
            ready_when: Vec::new(),
            status_format: None,
            outlives_resource: Outlives::Never,
            replaces: Vec::new(),
            replacement_order: ReplacementOrder::default(),
            has_finalizers: !items(&resource["metadata"]["finalizers"]).is_empty(),
            can_change_cluster: false,
            live_children: Vec::new(),
            spec,
        }
    }

    /// Puts the release into the cluster of a kubeconfig. The name of that Secret is a part of the pin's name, and the
    /// pin follows when it changes.
    pub fn in_cluster(mut self, kube_config: Option<SecretKeyRef>) -> Self {
        let name = |secret: &SecretKeyRef| digest(&(&self.owner.namespace, &secret.name)).chars().take(16).collect();
        self.id.cluster = kube_config.as_ref().map(name);
        Self { kube_config, can_change_cluster: true, ..self }
    }

    /// The release that the same resource had at another place. It has nothing to render.
    pub fn predecessor(&self, storage_namespace: &str, name: &str, target_namespace: &str) -> Self {
        Self {
            id: ReleaseId { cluster: self.id.cluster.clone(), ..ReleaseId::local(storage_namespace, name) },
            target_namespace: target_namespace.into(),
            replaces: Vec::new(),
            spec: Err(Failure::new(Reason::InvalidSpec, "the release has been replaced")),
            ..self.clone()
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.spec, Ok(Spec { chart: ChartSource::Remote { .. } | ChartSource::Artifact(_), .. }))
    }
}

#[derive(Clone)]
pub struct Spec {
    pub chart: ChartSource,
    /// Whether the version in `chart` counts only for the install, after which the release stays on the one that it runs.
    pub stays_on_version: bool,
    pub values_from: Vec<ValuesRef>,
    pub values: Map<String, Value>,
    /// A digest of the fields whose every change makes a revision, apart from `redeploy`. It is stored in the pin, so a
    /// kind must never change how it works this out.
    pub digest: String,
    /// A digest of what people have written about the chart and the values, where `digest` is not that. A hold ends when it
    /// changes.
    pub written: Option<String>,
    /// Every change of this text makes a revision.
    pub redeploy: String,
    pub fit_to_cluster: Option<FitToCluster>,
    pub respell: Option<Respell>,
    pub adapter: Option<Arc<dyn ChartAdapter>>,
    pub borrowed_crds: Option<BorrowedCrds>,
    /// Set it with [`Self::with_post_render`].
    pub post_render: Arc<PostRender>,
}

/// Lets a kind change or replace the chart that its source gives, and add the values that follow from that chart.
pub trait ChartAdapter: Send + Sync {
    /// Blocks, and does no I/O. The same offer must always give a chart with the same digest.
    fn adapt(&self, offer: ChartOffer, values: &mut Map<String, Value>) -> Result<Arc<Chart>, Failure>;
}

pub struct ChartOffer {
    /// What the source has answered.
    pub chart: Result<Arc<Chart>, Failure>,
    /// The release's records that have been read, newest first. Anyone who may write Secrets there can forge them.
    pub records: Vec<Arc<Record>>,
    /// The digest of the chart that the pin vouches for. None until the release has been installed or adopted.
    pub pinned_chart: Option<String>,
}

/// CRDs from a file of another chart, which are installed as if they were under the release's own `crds/`. There are none
/// if the source lacks that chart, or the chart that file.
#[derive(Clone)]
pub struct BorrowedCrds {
    pub chart: ChartSource,
    pub file: &'static str,
    /// The names of the CRDs to leave out.
    pub except: Vec<String>,
}

/// Adds the values that follow from what the cluster serves. It is given the equal of `.Capabilities.APIVersions.Has`.
pub type FitToCluster = fn(&mut Map<String, Value>, &dyn Fn(&str) -> bool);

/// Spells the values as the kind's earlier operator gives them to a chart.
pub type Respell = fn(&mut Map<String, Value>);

impl Spec {
    pub fn new(chart: ChartSource, values: Map<String, Value>, digest: String) -> Self {
        Self {
            chart,
            stays_on_version: false,
            values_from: Vec::new(),
            values,
            digest,
            written: None,
            redeploy: String::new(),
            fit_to_cluster: None,
            respell: None,
            adapter: None,
            borrowed_crds: None,
            post_render: Arc::default(),
        }
    }

    /// Adds what is done to the chart's output. The digest stays as it is if that is nothing.
    pub fn with_post_render(self, post_render: PostRender) -> Self {
        let digest = post_render.digest().map_or(self.digest.clone(), |added| digest(&(&self.digest, added)));
        Self { digest, post_render: Arc::new(post_render), ..self }
    }
}

#[derive(Clone)]
pub enum ChartSource {
    /// A bundled chart, or one under `--charts-dir`.
    Local(Wanted),
    /// A Helm repository or an OCI registry. `secret` names the Secret with its credentials.
    Remote { wanted: Wanted, url: String, secret: Option<String>, interval: Duration },
    /// The artifact that a source object in the cluster offers.
    Artifact(ObjectKey),
    /// As `Local`, and then a repository that needs no credentials. A bundled chart gives way to a newer one there.
    LocalThenRemote { wanted: Wanted, url: String, interval: Duration },
    /// The one chart of a folder or an archive.
    Given(Arc<Local>),
}
