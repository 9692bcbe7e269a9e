//! What a kind tells the runtime. A kind does no I/O.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::observations::{self, Needs, Observations, Probe};
use super::{policy_annotation, schema};
use crate::api::policy::DeletionPolicy;
use crate::api::requests;
use crate::api::status::Status;
use crate::api::{LONGEST_RELEASE_NAME, Owner};
use crate::cluster::events::Event;
use crate::cluster::{Catalog, Kind, Selection, json};
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, split_api_version, text};
use crate::plan::status::Report;
use crate::plan::upgrades::check_move;
use crate::reconcile::Desired;
use crate::source::Local;

/// The finalizer of every kind that doesn't name another.
pub const FINALIZER: &str = "evenkeel.dev/uninstall";

pub trait ResourceKind: Send + Sync {
    fn api_version(&self) -> &str;

    fn name(&self) -> &str;

    /// The releases and child resources that a resource asks for.
    ///
    /// An error leaves all of them alone, and also holds up the resource's deletion. So a kind fails here only if it
    /// can't tell which releases are meant, and gives any other fault as that release's [`Desired::spec`].
    ///
    /// This is also asked with no watched objects, to learn whether another resource may take a release over. So the
    /// releases must follow from the resource alone, or the answer must then [say so](DesiredState::is_partial).
    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure>;

    /// The other objects that [`Self::desired`] depends on. A change to any of them starts a pass. A kind that the
    /// cluster doesn't serve has no objects, and any other failure to list them fails the pass.
    fn watches(&self, _resource: &Value) -> Vec<Selection> {
        Vec::new()
    }

    /// Whether an operator that may not list the watched objects in any namespace goes on as if there were none.
    fn can_do_without_watched(&self) -> bool {
        false
    }

    /// The resource's status. `resource` has the status that is stored now, and `summary` is the new one in the terms of
    /// ChartRelease. `releases` and the live `children` are in the order of [`DesiredState`], with null for a child that could
    /// not be applied. If the pass failed before it came to them, they are those of the last pass that did.
    fn status(
        &self,
        _resource: &Value,
        summary: &Status,
        _releases: &[Report],
        _children: &[Value],
        _: &Surroundings,
    ) -> Value {
        json!(summary)
    }

    /// What else [`Self::desired`] depends on. It is found out as the operator, and given as [`Observations`].
    fn needs(&self, _resource: &Value) -> Option<Needs> {
        None
    }

    /// The child that has a resource's releases. Commands about a plan or a revision turn to that child.
    fn delegate(&self, _resource: &Value) -> Option<Owner> {
        None
    }

    /// Whether a resource may come to name another release, which then replaces the old one.
    fn can_move(&self) -> bool {
        false
    }

    /// Further sections for `why`, each a title with its lines. `objects` are the watched and the tallied ones.
    fn explain(&self, _resource: &Value, _objects: &[Value]) -> Vec<(String, Vec<String>)> {
        Vec::new()
    }

    /// The kind's CRD, if the operator ships one. A CRD of someone else's may refuse or prune our status.
    fn crd(&self) -> Option<fn() -> serde_json::Result<Value>> {
        None
    }

    /// The kind's scope, for a cluster that doesn't have its CRD yet.
    fn is_namespaced(&self) -> bool {
        true
    }

    /// If there is one, only the resources that it selects are served.
    fn selector(&self) -> Option<&Selector> {
        None
    }

    /// Whether the spec holds the whole policy. Any other kind takes it from the annotation `evenkeel.dev/policy`.
    fn has_policy_in_spec(&self) -> bool {
        false
    }

    /// Whether the kind is suspended by `spec.suspend`, and not by that annotation.
    fn has_suspend_in_spec(&self) -> bool {
        self.has_policy_in_spec()
    }

    /// The finalizers of the operator that served this kind before. Nobody else would remove them any more.
    fn previous_finalizers(&self) -> &'static [&'static str] {
        &[]
    }

    /// A chart of the kind's own, which is watched for changes as `--charts-dir` is.
    fn chart(&self) -> Option<&Arc<Local>> {
        None
    }

    /// The finalizer that holds a deleted resource back until its releases are dealt with.
    fn finalizer(&self) -> &'static str {
        FINALIZER
    }

    /// The Lease of the kind's own controller. The kind is served only while the operator holds it.
    fn lease(&self) -> Option<ForeignLease> {
        None
    }

    /// Whether the webhook judges the kind's resources.
    fn is_reviewed(&self) -> bool {
        true
    }

    /// For a kind whose status shares nothing with ours, this takes the place of [`Self::status`].
    fn foreign_status(&self) -> Option<&dyn ForeignStatus> {
        None
    }

    /// What a resource's stored status says, in the terms of ChartRelease.
    fn read_status(&self, resource: &Value) -> Status {
        Status::deserialize(&resource["status"]).unwrap_or_default()
    }

    /// Metrics of the kind's own, in Prometheus' text format. [`Self::note_pass`] and [`Self::note_gone`] feed them.
    fn metrics(&self) -> String {
        String::new()
    }

    fn note_pass(&self, _owner: &Owner, _took: Duration, _has_failed: bool) {}

    fn note_gone(&self, _owner: &Owner) {}
}

pub trait ForeignStatus: Sync {
    /// The new status, with the Events that are due if it is written. `resource` has the status that is stored now.
    fn of(&self, resource: &Value, summary: &Report, releases: &[Report]) -> (Value, Vec<Event>);
}

pub struct ForeignLease {
    pub namespace: String,
    pub name: String,
    /// What tells this shard of that controller from the others. It is added to the name of the operator's own Lease.
    pub shard: String,
}

/// Objects without an owner reference, which are written as the operator before the releases.
#[derive(Default)]
pub struct Prerequisites {
    pub wanted: Vec<Value>,
    /// For a deleted resource, these are deleted after its releases.
    pub unwanted: Vec<ObjectKey>,
    /// An object that has one of these labels with another value is someone else's.
    pub labels: BTreeMap<String, String>,
}

/// What a kind may go by, besides the resource.
pub struct Surroundings<'a> {
    /// The operator's own namespace.
    pub home: &'a str,
    /// The objects that [`ResourceKind::watches`] selects. The webhook gives none.
    pub watched: &'a [Value],
    /// What was found out for [`ResourceKind::needs`].
    pub observed: &'a Observations,
    pub now: Timestamp,
}

impl<'a> Surroundings<'a> {
    pub fn new(home: &'a str, watched: &'a [Value]) -> Self {
        Self { home, watched, observed: &observations::NONE, now: Timestamp::now() }
    }
}

#[derive(Default)]
pub struct DesiredState {
    /// They are reconciled in this order, and one that fails or waits holds up no other. They are uninstalled in the
    /// reverse order, each only once the one after it is gone. Status gives the revisions of the first. A release that
    /// the resource stops naming is left running.
    pub releases: Vec<Desired>,
    pub prerequisites: Prerequisites,
    /// Whole objects, which are applied after the releases, as the operator, with an owner reference to the resource.
    /// Those of a namespaced resource are in its namespace. A child that the resource stops naming stays until the
    /// resource is deleted.
    pub children: Vec<Value>,
    /// If this is set, the resource is left alone.
    pub other_operator: Option<OtherOperator>,
    /// What is wrong with the resource apart from its releases. Unlike an error, it stops neither those nor a deletion.
    pub fault: Option<Failure>,
    /// Whether the resource may have releases that can't be told without its surroundings.
    pub is_partial: bool,
    /// Releases that the resource has moved away from. They are uninstalled once all of `releases` are applied.
    pub retired: Vec<Desired>,
    /// Whether each child's whole `spec` is the resource's, so that a field which someone else adds there is removed.
    pub owns_specs: bool,
    /// Live children to delete once the others are applied. The tallies are taken afresh first, and only what the kind
    /// names again is deleted.
    pub unwanted: Vec<Value>,
    /// Live objects of others or of the releases, each with annotations that it is to have.
    pub annotations: Vec<(Value, Value)>,
    /// A server to ask over and over whether it is ready.
    pub probe: Option<Probe>,
    /// When the answer will be another, although nothing else changes.
    pub changes_at: Option<Timestamp>,
}

/// An operator that is driving a resource now.
pub struct OtherOperator {
    /// What shows that it is, in words.
    pub evidence: String,
    /// How long that holds unless it is renewed.
    pub time_left: Duration,
}

impl From<Desired> for DesiredState {
    fn from(release: Desired) -> Self {
        Self { releases: vec![release], ..Self::default() }
    }
}

impl dyn ResourceKind {
    /// [`ResourceKind::desired`], with the checks that hold for every kind.
    pub fn checked(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        let mut desired = match json::omission_in(resource, "spec") {
            None => self.desired(resource, surroundings)?,
            Some(omission) => {
                self.without_omitted(resource, surroundings, Failure::new(Reason::LimitExceeded, omission))?
            }
        };
        policy_annotation::apply(resource, self.has_policy_in_spec(), &mut desired.releases);
        for (index, release) in desired.releases.iter_mut().enumerate() {
            // Status has the revisions of the first release, so a request to go back is about that one.
            release.requests.hold.take_if(|_| index > 0);
        }
        for release in
            desired.releases.iter_mut().chain(&mut desired.retired).filter(|_| requests::is_ejected(resource))
        {
            Arc::make_mut(&mut release.policy).deletion = DeletionPolicy::Orphan;
        }
        for (old, release) in desired.retired.first().into_iter().cycle().zip(&mut desired.releases) {
            check_move(&old.id, &release.policy).unwrap_or_else(|refusal| release.spec = Err(refusal));
        }
        let mut seen = HashSet::new();
        for Desired { id, kube_config, .. } in &desired.releases {
            // Each of the two would take the other's revision for a change, and upgrade it for ever.
            if !seen.insert(id) {
                return Err(invalid(format!("the release {id} is asked for twice")));
            }
            if id.name.len() > LONGEST_RELEASE_NAME {
                let name = text(&resource["metadata"]["name"]);
                let limit = format!("Helm allows {LONGEST_RELEASE_NAME} characters");
                return Err(invalid(format!("{name} is too long for a release's name: {limit}")));
            }
            if id.cluster.is_some() && kube_config.is_none() {
                return Err(invalid(format!("the release {id} is outside the operator's own cluster")));
            }
        }
        Ok(desired)
    }

    /// The releases of a resource whose spec couldn't be read whole. They can be repaired and deleted, but not rendered.
    fn without_omitted(
        &self,
        resource: &Value,
        surroundings: &Surroundings,
        failure: Failure,
    ) -> Result<DesiredState, Failure> {
        let mut resource = resource.clone();
        if let Some(spec) = resource["spec"].as_object_mut() {
            spec.retain(|_, part| !json::is_placeholder(part));
        }
        let mut desired = self.desired(&resource, surroundings).map_err(|_| failure.clone())?;
        desired.releases.iter_mut().for_each(|release| release.spec = Err(failure.clone()));
        let fault = desired.releases.is_empty().then_some(failure);
        Ok(DesiredState { children: Vec::new(), unwanted: Vec::new(), fault, ..desired })
    }

    /// Makes a resource from a file read as it would once the API server has stored it.
    pub fn drop_nulls(&self, resource: &mut Value) {
        self.crd().and_then(|crd| crd().ok()).iter().for_each(|crd| schema::drop_nulls(crd, resource));
    }

    /// Checks a resource against the CRD that the operator ships, if it ships one.
    pub fn check_schema(&self, resource: &Value) -> Result<(), String> {
        self.crd().map_or(Ok(()), |crd| schema::check(&crd().map_err(|error| error.to_string())?, resource))
    }

    pub fn is_kind_of(&self, owner: &Owner) -> bool {
        split_api_version(self.api_version()).0 == owner.group && self.name() == owner.kind
    }

    /// The kind as the cluster serves it, if it does.
    pub fn served_as<'a>(&self, catalog: &'a Catalog) -> Option<&'a Kind> {
        catalog.kind(self.api_version(), self.name())
    }

    pub fn selects(&self, resource: &Value) -> bool {
        let labels = || serde_json::from_value(resource["metadata"]["labels"].clone()).unwrap_or_default();
        self.selector().is_none_or(|selector| selector.matches(&labels()))
    }
}

/// A resource's spec as a type. A missing spec counts as an empty one.
pub(super) fn spec_of<T: DeserializeOwned>(resource: &Value) -> Result<T, Failure> {
    let spec = Some(&resource["spec"]).filter(|spec| !spec.is_null());
    T::deserialize(spec.unwrap_or(&json!({}))).map_err(invalid)
}

pub(super) fn invalid(problem: impl ToString) -> Failure {
    Failure::new(Reason::InvalidSpec, problem)
}
