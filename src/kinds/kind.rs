//! What a kind tells the runtime. A kind does no I/O.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::core::SelectorExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::child::{Child, Order};
use super::descriptor::{Descriptor, PolicySource};
use super::needs::Needs;
use super::sail::istiod;
use super::{bounds, policy_annotation};
use crate::api::policy::DeletionPolicy;
use crate::api::{LONGEST_RELEASE_NAME, Owner, requests};
use crate::cluster::{Catalog, Kind, Selection, json};
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, items, split_api_version, text};
use crate::reconcile::{Desired, Given, Outlives};
use crate::surroundings::{Probe, Surroundings};

pub trait ResourceKind: Send + Sync {
    fn descriptor(&self) -> &Descriptor;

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

    /// What else [`Self::desired`] depends on. It is found out as the operator, and given in [`Surroundings::gathered`].
    fn needs(&self, _resource: &Value) -> Option<Needs> {
        None
    }

    /// The child that has a resource's releases. Commands about a plan or a revision turn to that child.
    fn delegate(&self, _resource: &Value) -> Option<Owner> {
        None
    }

    /// Further sections for `why`. `objects` are the watched and the tallied ones.
    fn explain(&self, _resource: &Value, _objects: &[Value]) -> Vec<Section> {
        Vec::new()
    }

    /// The workloads that `restart` is for. None if the kind has none of the sort. `objects` are as for [`Self::explain`].
    fn stale_workloads(&self, _resource: &Value, _objects: &[Value]) -> Option<Vec<StaleWorkload>> {
        None
    }

    /// What to do instead of a rollback, for a resource whose release has no revision to go back to.
    fn way_back(&self, _resource: &Value) -> Option<String> {
        None
    }
}

/// A workload, or a Pod without a controller, whose Pods have something of an old revision.
pub struct StaleWorkload {
    pub key: ObjectKey,
    pub revision: String,
    /// Why a restart would not bring it to a new revision.
    pub obstacle: Option<String>,
}

/// A part of what `why` shows.
pub struct Section {
    pub title: String,
    pub lines: Vec<String>,
}

#[derive(Default)]
pub struct DesiredState {
    /// They are reconciled in this order, and one that fails or waits holds up no other. They are uninstalled in the
    /// reverse order, each only once the one after it is gone. Status gives the revisions of the first. A release that
    /// the resource stops naming is left running.
    pub releases: Vec<Desired>,
    /// A child that the resource stops naming stays until it is named as unwanted, or the resource is deleted.
    pub children: Vec<Child>,
    /// The children to delete. Those that come before the releases go first of all. The others are live objects, and
    /// go last: the tallies are taken afresh, and only what the kind names again is deleted.
    pub unwanted: Vec<Child>,
    /// If this is set, the resource is left alone.
    pub other_operator: Option<OtherOperator>,
    /// What is wrong with the resource apart from its releases. Unlike an error, it stops neither those nor a deletion.
    pub fault: Option<Failure>,
    /// What a deleted resource waits for, before anything is done with its releases.
    pub deletion_waits_for: Option<Failure>,
    /// Whether the resource may have releases that can't be told without its surroundings.
    pub is_partial: bool,
    pub annotations: Vec<Annotations>,
    /// A server to ask over and over whether it is ready.
    pub probe: Option<Probe>,
    /// When the answer will be another, although nothing else changes.
    pub changes_at: Option<Timestamp>,
}

/// Annotations that a live object is to have. The object need not be the resource's.
#[derive(Hash)]
pub struct Annotations {
    pub object: Value,
    /// A map, in which null removes an annotation.
    pub wanted: Value,
}

/// An operator that is driving a resource now.
pub struct OtherOperator {
    /// What shows that it is, in words.
    pub evidence: String,
    /// How long that holds unless it is renewed.
    pub time_left: Duration,
}

impl DesiredState {
    pub fn children_in(&self, order: Order) -> Vec<Child> {
        self.children.iter().filter(|child| child.order == order).cloned().collect()
    }

    /// The children that the releases need, for a command that reads a cluster. A source's artifact is often out of reach from
    /// outside, and with these the chart is then fetched as the source declares it.
    pub fn as_given(&self) -> Given {
        let mut given = Given::default();
        for child in self.children_in(Order::BeforeReleases) {
            given.add(ObjectKey::of(&child.object), Arc::new(child.object), false);
        }
        given
    }

    pub fn unwanted_in(&self, order: Order) -> Vec<Child> {
        self.unwanted.iter().filter(|child| child.order == order).cloned().collect()
    }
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
        let has_policy_in_spec = self.descriptor().policy_source == PolicySource::Spec;
        for (index, release) in desired.releases.iter_mut().enumerate() {
            // Status has the revisions of the first release, so a request to go back is about that one.
            release.requests.hold.take_if(|_| index > 0);
            complete(resource, has_policy_in_spec, release);
            // Something else may have taken over the release of a resource that is no longer selected.
            if !self.selects(resource) {
                Arc::make_mut(&mut release.policy).deletion = DeletionPolicy::Orphan;
            }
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
        let children = desired.children_in(Order::BeforeReleases);
        let unwanted = desired.unwanted_in(Order::BeforeReleases);
        Ok(DesiredState { children, unwanted, fault, ..desired })
    }

    pub fn is_kind_of(&self, owner: &Owner) -> bool {
        let Descriptor { api_version, name, .. } = self.descriptor();
        split_api_version(api_version).0 == owner.group && *name == owner.kind
    }

    /// The kind as the cluster serves it, if it does.
    pub fn served_as<'a>(&self, catalog: &'a Catalog) -> Option<&'a Kind> {
        catalog.kind(&self.descriptor().api_version, &self.descriptor().name)
    }

    /// The resources that a resource depends on. Unlike [`Self::checked`], this is cheap enough for a whole list.
    pub fn dependencies_of(&self, resource: &Value) -> Vec<Owner> {
        let owner = Owner::of(resource);
        let named = |entry: &Value| {
            let namespace = entry["namespace"].as_str().filter(|given| !given.is_empty()).unwrap_or(&owner.namespace);
            Owner { namespace: namespace.into(), name: text(&entry["name"]).into(), ..owner.clone() }
        };
        let can_exist = |other: &Owner| other.namespace.len().max(other.name.len()) <= bounds::LONGEST_NAME;
        let entries = items(&resource["spec"]["dependsOn"]).iter().take(bounds::MOST_DEPENDENCIES);
        entries.filter(|_| self.descriptor().has_dependencies).map(named).filter(can_exist).collect()
    }

    pub fn selects(&self, resource: &Value) -> bool {
        let labels = || serde_json::from_value(resource["metadata"]["labels"].clone()).unwrap_or_default();
        self.descriptor().selector.as_ref().is_none_or(|selector| selector.matches(&labels()))
    }
}

/// Adds what holds for every kind to a release's policy, and to those of the releases that it replaces.
fn complete(resource: &Value, has_policy_in_spec: bool, release: &mut Desired) {
    policy_annotation::apply(resource, has_policy_in_spec, release);
    bounds::apply(release);
    istiod::allow_for(Arc::make_mut(&mut release.policy));
    // The annotation counts even if another of its fields is refused.
    if release.policy.suspend || is_suspended_by_annotation(resource) {
        Arc::make_mut(&mut release.policy).deletion = DeletionPolicy::Orphan;
    }
    if requests::is_ejected(resource) {
        Arc::make_mut(&mut release.policy).deletion = DeletionPolicy::Orphan;
        release.outlives_resource = Outlives::Never;
    }
    for replaced in &mut release.replaces {
        complete(resource, has_policy_in_spec, replaced);
    }
}

pub(super) fn is_suspended_by_annotation(resource: &Value) -> bool {
    policy_annotation::read(resource).is_ok_and(|policy| policy.get("suspend") == Some(&true.into()))
}

/// A resource's spec as a type. A missing spec counts as an empty one.
pub(super) fn spec_of<T: DeserializeOwned>(resource: &Value) -> Result<T, Failure> {
    let spec = Some(&resource["spec"]).filter(|spec| !spec.is_null());
    T::deserialize(spec.unwrap_or(&json!({}))).map_err(invalid)
}

pub(super) fn invalid(problem: impl ToString) -> Failure {
    Failure::new(Reason::InvalidSpec, problem)
}
