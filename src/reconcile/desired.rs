//! A release as a resource asks for it, in terms that are the same for every kind.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::api::policy::Policy;
use crate::api::requests::Requests;
use crate::api::values::ValuesRef;
use crate::api::{Owner, ReleaseId};
use crate::failure::Failure;
use crate::manifest::digest;
use crate::manifest::post_render::PostRender;
use crate::source::{Local, Wanted};

pub struct Desired {
    pub owner: Owner,
    pub generation: i64,
    pub id: ReleaseId,
    /// The namespace of the objects that name none, and the chart's `.Release.Namespace`.
    pub target_namespace: String,
    /// The ServiceAccount in the owner's namespace that the release acts as.
    pub account: Option<String>,
    pub policy: Arc<Policy>,
    pub requests: Requests,
    /// The resources that must be ready before each install or upgrade.
    pub depends_on: Vec<Owner>,
    /// What to render, or why the resource doesn't say. The release can be repaired and deleted either way.
    pub spec: Result<Spec, Failure>,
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
            policy: Arc::default(),
            requests: Requests::of(resource),
            depends_on: Vec::new(),
            spec,
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.spec, Ok(Spec { chart: ChartSource::Remote { .. }, .. }))
    }
}

pub struct Spec {
    pub chart: ChartSource,
    pub values_from: Vec<ValuesRef>,
    pub values: Map<String, Value>,
    /// A digest of the fields whose every change makes a revision, apart from `redeploy`. It is stored in the pin, so a
    /// kind must never change how it works this out.
    pub digest: String,
    /// Every change of this text makes a revision.
    pub redeploy: String,
    pub fit_to_cluster: Option<FitToCluster>,
    /// Set it with [`Self::with_post_render`].
    pub post_render: Arc<PostRender>,
}

/// Adds the values that follow from what the cluster serves. It is given the equal of `.Capabilities.APIVersions.Has`.
pub type FitToCluster = fn(&mut Map<String, Value>, &dyn Fn(&str) -> bool);

impl Spec {
    pub fn new(chart: ChartSource, values: Map<String, Value>, digest: String) -> Self {
        Self {
            chart,
            values_from: Vec::new(),
            values,
            digest,
            redeploy: String::new(),
            fit_to_cluster: None,
            post_render: Arc::default(),
        }
    }

    /// Adds what is done to the chart's output. The digest stays as it is if that is nothing.
    pub fn with_post_render(self, post_render: PostRender) -> Self {
        let digest = post_render.digest().map_or(self.digest.clone(), |added| digest(&(&self.digest, added)));
        Self { digest, post_render: Arc::new(post_render), ..self }
    }
}

pub enum ChartSource {
    /// A bundled chart, or one under `--charts-dir`.
    Local(Wanted),
    /// A Helm repository or an OCI registry. `secret` names the Secret with its credentials.
    Remote { wanted: Wanted, url: String, secret: Option<String>, interval: Duration },
    /// The one chart of a folder or an archive.
    Given(Arc<Local>),
}
