//! What is true of a kind, whichever resource is at hand.

use std::sync::Arc;

use kube::core::Selector;
use serde_json::Value;

use super::pass_metrics::PassMetrics;
use crate::source::Local;
use crate::status_format::{PlainStatus, StatusFormat};

/// The finalizer of every kind that doesn't name another.
pub const FINALIZER: &str = "evenkeel.dev/uninstall";

pub type MakeCrd = fn() -> serde_json::Result<Value>;

pub struct Descriptor {
    pub api_version: String,
    pub name: String,
    /// The kind's CRD, if the operator ships one. A CRD of someone else's may refuse or prune our status.
    pub crd: Option<MakeCrd>,
    /// The kind's scope, for a cluster that doesn't have its CRD yet.
    pub is_namespaced: bool,
    /// If there is a selector, only the resources that it selects are served.
    pub selector: Option<Selector>,
    pub policy_source: PolicySource,
    /// Whether the webhook judges the kind's resources.
    pub is_reviewed: bool,
    /// Whether a resource may come to name another release, which then replaces the old one.
    pub can_move: bool,
    /// Whether `spec.dependsOn` names other resources of the kind, each by `name` and an optional `namespace`.
    pub has_dependencies: bool,
    /// Whether an operator that may not list the watched objects in any namespace goes on as if there were none.
    pub can_do_without_watched: bool,
    /// A chart of the kind's own, which is watched for changes as `--charts-dir` is.
    pub chart: Option<Arc<Local>>,
    /// The finalizer that holds a deleted resource back until its releases are dealt with.
    pub finalizer: &'static str,
    /// The finalizers of the operator that served this kind before. Nobody else would remove them any more.
    pub previous_finalizers: &'static [&'static str],
    /// The kind's own controller, if it has one.
    pub controller: Option<Controller>,
    /// The Lease of the kind's own controller. The kind is served only while the operator holds it.
    pub lease: Option<ForeignLease>,
    /// The metrics of the kind's own controller, which the operator goes on serving.
    pub metrics: Option<PassMetrics>,
    pub status_format: Arc<dyn StatusFormat>,
    /// Whether the conditions in status are another controller's design, and fit that controller's CRD. The runtime
    /// can't tell news from noise in those, so it writes each change at once, and leaves the Events to the format.
    pub has_foreign_conditions: bool,
}

impl Descriptor {
    /// A namespaced kind with the shared status, whose CRD is someone else's.
    pub fn new(api_version: &str, name: &str) -> Self {
        Self {
            api_version: api_version.into(),
            name: name.into(),
            crd: None,
            is_namespaced: true,
            selector: None,
            policy_source: PolicySource::Annotation,
            is_reviewed: true,
            can_move: false,
            has_dependencies: false,
            can_do_without_watched: false,
            chart: None,
            finalizer: FINALIZER,
            previous_finalizers: &[],
            controller: None,
            lease: None,
            metrics: None,
            status_format: Arc::new(PlainStatus),
            has_foreign_conditions: false,
        }
    }
}

/// Where people write a resource's policy.
#[derive(Clone, Copy, PartialEq)]
pub enum PolicySource {
    Spec,
    /// The annotation `evenkeel.dev/policy`.
    Annotation,
    /// That annotation, but a suspension goes into `spec.suspend`.
    AnnotationAndSuspendField,
}

#[derive(Clone)]
pub struct ForeignLease {
    pub namespace: String,
    pub name: String,
    /// What tells this shard of that controller from the others. It is added to the name of the operator's own Lease.
    pub shard: String,
}

/// A program that the operator stands in for.
#[derive(Clone, Copy)]
pub struct Controller {
    pub name: &'static str,
    /// How a resource would fare differently under the operator, each in a sentence. It is given the resource and the objects
    /// of one of its releases.
    pub differences: fn(&Value, &[Value]) -> Vec<String>,
}
