//! `Istio`: keeps one IstioRevision as its spec asks, and deletes the older ones once nothing uses them.

mod active;
mod inactive;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::conditions::{self, DEPENDENCIES_HEALTHY, IN_USE};
use super::mesh::{self, REVISION, TAG};
use super::restore::Copies;
use super::settings::Settings;
use super::types::{self, IstioSpec, IstioStatus, RevisionCounts};
use super::values::{self, openshift};
use super::{descriptor, lease, usage, version};
use crate::api::status::{Condition, READY, RECONCILED, RECONCILING, Status, Truth};
use crate::api::{Owner, ReleaseId};
use crate::cluster::Selection;
use crate::failure::{Failure, Reason};
use crate::kinds::kind::{invalid, is_suspended_by_annotation, spec_of};
use crate::kinds::{
    Child, Descriptor, DesiredState, Needs, ResourceKind, Section, StaleWorkload, Surroundings, Tallied,
    policy_annotation,
};
use crate::manifest::{is_being_deleted, text};
use crate::status_format::{NewStatus, StatusFormat, StatusInput};

const GRACE_SECONDS: i64 = 30;

pub struct IstioKind {
    descriptor: Descriptor,
    settings: Arc<Settings>,
}

impl IstioKind {
    pub fn new(settings: Arc<Settings>) -> Self {
        let descriptor = descriptor::of(mesh::ISTIO, types::istio_crd, IstioFormat);
        Self { descriptor, settings }
    }
}

impl ResourceKind for IstioKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn watches(&self, _: &Value) -> Vec<Selection> {
        vec![lease::all(), mesh::all(REVISION), mesh::all(TAG), mesh::all(mesh::ZTUNNEL), openshift::api_server()]
    }

    fn needs(&self, resource: &Value) -> Option<Needs> {
        let mut needs = Needs { tallies: usage::tallies(), ..Needs::default() };
        if let Ok(spec) = checked_spec(resource) {
            needs.chart = Some(self.settings.source("istiod", &spec.version));
            if version::is_left_out(resource) {
                let istiod = mesh::istiod_release(&mesh::active_name(resource));
                needs.release = Some(ReleaseId::local(&spec.namespace, &istiod));
            }
        }
        Some(needs)
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        let is_claimed = mesh::of_kind(surroundings.watched, REVISION).any(lease::has_sails_finalizer);
        let other_operator = lease::running_sail_if(is_claimed, resource, surroundings);
        let mut desired = DesiredState { other_operator, ..DesiredState::default() };
        let planned = checked_spec(resource).and_then(|spec| {
            policy_annotation::check(resource)?;
            if surroundings.gathered.is_complete() {
                desired.children.push(child(active::revision(resource, &spec, &self.settings, surroundings)?));
                let copies = Copies::wanted(resource, surroundings.watched);
                let inactive = copies.iter().filter(|copy| mesh::name(copy) != mesh::active_name(resource));
                desired.children.extend(inactive.cloned().map(child));
                desired.annotations.extend(copies.as_annotation(resource));
                let pruning = prune(resource, &spec, surroundings);
                desired.unwanted = pruning.overdue;
                desired.changes_at = pruning.next_due;
            }
            Ok(())
        });
        // The active revision gets the suspension with the rest of the policy, unless a fault keeps it from being written.
        let is_written = |revision: &Value| planned.is_ok() && mesh::name(revision) == mesh::active_name(resource);
        let others = owned(resource, surroundings.watched).filter(|revision| !is_written(revision));
        desired.annotations.extend(others.filter_map(|revision| inactive::follow_suspension(resource, revision)));
        Ok(DesiredState { fault: planned.err(), ..desired })
    }

    fn delegate(&self, resource: &Value) -> Option<Owner> {
        Some(Owner { kind: REVISION.into(), name: mesh::active_name(resource), ..Owner::of(resource) })
    }

    fn explain(&self, resource: &Value, objects: &[Value]) -> Vec<Section> {
        let active = text(&resource["status"]["activeRevisionName"]);
        let describe = |revision: &Value| {
            let (name, state) = (mesh::name(revision), text(&revision["status"]["state"]));
            let role = if name == active { "active" } else { "inactive" };
            format!("{name}  {}  {role}  {state}", text(&revision["spec"]["version"]))
        };
        let inactive = owned(resource, objects).filter(|revision| mesh::name(revision) != active);
        let revisions = owned(resource, objects).map(describe).collect();
        let mut sections = vec![Section { title: "IstioRevisions".into(), lines: revisions }];
        for old in inactive {
            let title = format!("What keeps {} alive", mesh::name(old));
            sections.push(Section { title, lines: usage::users(old, objects) });
        }
        sections
    }

    fn stale_workloads(&self, resource: &Value, objects: &[Value]) -> Option<Vec<StaleWorkload>> {
        let active = text(&resource["status"]["activeRevisionName"]);
        let is_own = |name: &str| match mesh::find(objects, REVISION, name) {
            Some(revision) => mesh::is_owned_by(revision, resource),
            // The revision may have been deleted while Pods still had its sidecar.
            None => {
                name.strip_prefix(mesh::name(resource)).is_some_and(|rest| rest.is_empty() || rest.starts_with("-v"))
            }
        };
        Some(usage::with_old_sidecars(|name| !active.is_empty() && name != active && is_own(name), objects))
    }

    fn way_back(&self, resource: &Value) -> Option<String> {
        let name = mesh::name(resource);
        (resource["spec"]["updateStrategy"]["type"] == "RevisionBased").then(|| {
            format!(
                "each version has a control plane of its own. To go back, set spec.version to the earlier version, which \
                `evenkeel why istio/{name}` lists, and then run `evenkeel restart istio/{name}`. To move only a tag back, run \
                `evenkeel rollback istiorevisiontag/NAME`"
            )
        })
    }
}

struct IstioFormat;

impl StatusFormat for IstioFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let StatusInput { resource, summary, children, surroundings: around, .. } = *input;
        let (stored, name) = (conditions::stored(resource), mesh::active_name(resource));
        let active = mesh::find(children, REVISION, &name).filter(|_| summary.is_true(RECONCILED));
        let mut status = summary.clone();
        status.conditions = active.map_or_else(|| own_conditions(summary), conditions_of);
        if status.condition(DEPENDENCIES_HEALTHY).is_none() {
            status.conditions.extend(stored.condition(DEPENDENCIES_HEALTHY).cloned());
        }
        status.stamp(&stored, around.now);

        let others = owned(resource, around.watched).filter(|other| active.is_none() || mesh::name(other) != name);
        let revisions: Vec<_> = others.chain(active).collect();
        let count = |holds: &dyn Fn(&Value) -> bool| match around.gathered.is_complete() {
            true => revisions.iter().filter(|revision| holds(revision)).count() as i64,
            false => -1,
        };
        let with = |kind| count(&|revision| mesh::has_condition(revision, kind, Truth::True));
        json!(IstioStatus {
            observed_generation: status.observed_generation,
            state: conditions::state(&status, &[RECONCILED, READY, DEPENDENCIES_HEALTHY]),
            conditions: status.conditions,
            active_revision_name: active
                .map(mesh::name)
                .or(resource["status"]["activeRevisionName"].as_str())
                .map(String::from),
            revisions: Some(RevisionCounts { total: count(&|_| true), ready: with(READY), in_use: with(IN_USE) }),
        })
        .into()
    }
}

fn checked_spec(resource: &Value) -> Result<IstioSpec, Failure> {
    if resource["spec"]["profile"] == "external" {
        return Err(invalid(
            "Istio has no profile \"external\"; for a cluster whose istiod runs elsewhere, use remote",
        ));
    }
    let mut spec: IstioSpec = spec_of(resource)?;
    version::check(&spec.version)?;
    values::check_keys(&spec.values, &values::MESH_KEYS)?;
    values::as_sail_passes_them(&mut spec.values);
    Ok(spec)
}

fn owned<'a>(istio: &'a Value, objects: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    mesh::of_kind(objects, REVISION).filter(move |revision| mesh::is_owned_by(revision, istio))
}

fn child(revision: Value) -> Child {
    Child { owns_spec: true, ..Child::new(revision) }
}

#[derive(Default)]
struct Pruning {
    overdue: Vec<Child>,
    next_due: Option<Timestamp>,
}

/// The revisions to delete now, and when the next one is due.
///
/// A revision's `InUse` says since when it has been unused, but may be out of date, so the tallies must agree. Nothing
/// goes before the active revision is installed. An external istiod serves other clusters, whose Pods can't be seen.
fn prune(istio: &Value, spec: &IstioSpec, surroundings: &Surroundings) -> Pruning {
    let (objects, active) = (surroundings.watched, mesh::active_name(istio));
    let is_external =
        values::get(&spec.values, "pilot.env.EXTERNAL_ISTIOD").is_some_and(|it| it == "true" || it == true);
    let is_installed = |revision: &Value| {
        mesh::has_condition(revision, RECONCILED, Truth::True)
            && mesh::is_observed(revision)
            && !is_being_deleted(revision)
    };
    let is_suspended = is_suspended_by_annotation(istio);
    let may_prune = !is_external && !is_suspended && mesh::find(objects, REVISION, &active).is_some_and(is_installed);
    let keys = match &surroundings.gathered.tallied {
        Tallied::Known(keys) if may_prune => keys,
        _ => return Pruning::default(),
    };
    let grace = spec.update_strategy.inactive_revision_deletion_grace_period_seconds.unwrap_or(GRACE_SECONDS);
    let due = |revision: &Value| {
        let is_unused = mesh::has_condition(revision, IN_USE, Truth::False)
            && !usage::is_revision_used(revision, objects, keys)
            && !may_serve_ztunnel(istio, revision, objects);
        let since: Timestamp = text(&mesh::condition(revision, IN_USE)["lastTransitionTime"]).parse().ok()?;
        since.checked_add(SignedDuration::from_secs(grace)).ok().filter(|_| is_unused)
    };
    let inactive =
        owned(istio, objects).filter(|revision| mesh::name(revision) != active && !is_being_deleted(revision));
    let mut pruning = Pruning::default();
    // Deleting a suspended revision would leave its istiod running.
    for revision in inactive.filter(|revision| !is_suspended_by_annotation(revision)) {
        let Some(due) = due(revision) else { continue };
        if due <= surroundings.now {
            pruning.overdue.push(child(revision.clone()));
        } else if pruning.next_due.is_none_or(|next| due < next) {
            pruning.next_due = Some(due);
        }
    }
    pruning
}

/// A ZTunnel doesn't count for `InUse`, but its Pods need their revision until they have all moved to another.
fn may_serve_ztunnel(istio: &Value, revision: &Value, objects: &[Value]) -> bool {
    mesh::of_kind(objects, mesh::ZTUNNEL).any(|ztunnel| {
        let follows = ztunnel["spec"]["targetRef"] == json!({"kind": mesh::ISTIO, "name": mesh::name(istio)});
        ztunnel["status"]["istioRevision"] == mesh::name(revision)
            || follows && mesh::has_condition(ztunnel, RECONCILING, Truth::True)
    })
}

/// The conditions of an Istio whose own pass has failed, or waits for a chart.
fn own_conditions(summary: &Status) -> Vec<Condition> {
    let (reason, mut conditions) = (conditions::error_or_wait(summary), summary.conditions.clone());
    for condition in &mut conditions {
        match condition.kind.as_str() {
            RECONCILED => condition.reason = reason.into(),
            READY => (condition.status, condition.reason) = (Truth::Unknown, reason.into()),
            _ => {}
        }
    }
    conditions
}

/// The conditions that an Istio takes from its active revision. Those about an earlier spec of it don't count.
fn conditions_of(revision: &Value) -> Vec<Condition> {
    let name = mesh::name(revision);
    let (truth, reason, message) = if is_being_deleted(revision) {
        (Truth::False, "ActiveRevisionNotFound", format!("the {REVISION} {name} was deleted, and will be made again"))
    } else if mesh::is_observed(revision) {
        let mut conditions = conditions::stored(revision).conditions;
        conditions.retain(|condition| condition.kind != IN_USE);
        // Sail leaves the reason out of a condition that is true.
        conditions.iter_mut().filter(|it| it.reason.is_empty()).for_each(|it| it.reason = it.kind.clone());
        return conditions;
    } else {
        (Truth::Unknown, Reason::Progressing.name(), format!("waiting for the {REVISION} {name} to be applied"))
    };
    let all = [(RECONCILED, truth), (READY, truth), (RECONCILING, Truth::True)];
    all.map(|(kind, truth)| Condition::new(kind, truth, reason, &message)).into()
}
