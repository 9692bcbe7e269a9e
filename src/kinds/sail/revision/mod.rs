//! `IstioRevision`: one istiod.

mod deletion;
mod remote;
mod warnings;

use std::sync::Arc;

use serde_json::{Value, json};

use self::deletion::Deletion;
use super::conditions::{self, DEPENDENCIES_HEALTHY, NAME_ALREADY_EXISTS};
use super::mesh::{self, CNI, DEFAULT, REVISION, TAG, ZTUNNEL};
use super::release::{self, Component, IstioChart, base};
use super::settings::Settings;
use super::types::{self, IstioRevisionSpec, IstioRevisionStatus};
use super::{descriptor, lease, usage, values, version};
use crate::api::policy::{CrdPolicy, Policy};
use crate::api::status::{Condition, READY, RECONCILED, Truth};
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::kinds::kind::{invalid, spec_of};
use crate::kinds::{Descriptor, DesiredState, Needs, ResourceKind, Section, Surroundings};
use crate::manifest::{digest, is_being_deleted, text};
use crate::reconcile::{Desired, Spec};
use crate::status_format::{NewStatus, StatusFormat, StatusInput};

pub struct RevisionKind {
    descriptor: Descriptor,
    settings: Arc<Settings>,
}

impl RevisionKind {
    pub fn new(settings: Arc<Settings>) -> Self {
        let descriptor = descriptor::of(REVISION, types::revision_crd, RevisionFormat);
        Self { descriptor, settings }
    }
}

impl ResourceKind for RevisionKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn watches(&self, resource: &Value) -> Vec<Selection> {
        let mut all = lease::watches(resource);
        all.extend([
            mesh::all(REVISION),
            mesh::all(TAG),
            mesh::all(CNI).named(DEFAULT),
            mesh::all(ZTUNNEL).named(DEFAULT),
        ]);
        all.extend(base::watches().into_iter().filter(|_| mesh::name(resource) == DEFAULT));
        all.extend(remote::watches(resource));
        all.extend(deletion::watches(resource));
        all
    }

    fn needs(&self, resource: &Value) -> Option<Needs> {
        let mut pins = Vec::from_iter((mesh::name(resource) == DEFAULT).then(|| base::NAME.into()));
        if deletion::may_be_restored(resource) {
            pins.push(mesh::istiod_release(mesh::name(resource)));
        }
        Some(Needs { tallies: usage::tallies(), pins, ..Needs::default() })
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        let (name, namespace, watched) = (mesh::name(resource), mesh::namespace(resource), surroundings.watched);
        let own_name = mesh::check_name(resource, watched);
        let deletion = Deletion::of(resource, surroundings);
        let policy = Arc::new(Policy {
            crds: if is_newest(resource, watched) { CrdPolicy::Update } else { CrdPolicy::Create },
            deletion: deletion.policy(),
            succeeds_older_version: has_older_sibling(resource, watched),
            ..release::policy()
        });
        let release = |component, namespace, name: &str| {
            let spec = own_name.clone().and_then(|()| self.to_render(resource, component));
            Desired {
                policy: policy.clone(),
                outlives_resource: deletion.outlives(),
                ..Desired::new(resource, namespace, name, spec)
            }
        };
        let mut releases = vec![release(Component::Istiod, namespace, &mesh::istiod_release(name))];
        let has_base = own_name.is_ok() || release::pinned(resource, base::NAME, surroundings).next().is_some();
        let is_complete = surroundings.gathered.is_complete();
        if name == DEFAULT && has_base && is_complete {
            releases.push(release(Component::Base, base::namespace(namespace, surroundings), base::NAME));
        }
        Ok(DesiredState {
            releases,
            is_partial: name == DEFAULT && !is_complete,
            other_operator: lease::running_sail(resource, surroundings),
            deletion_waits_for: deletion.waits_until().map(|_| deletion::wait_for_istio(resource)),
            changes_at: deletion.waits_until(),
            probe: remote::probe(resource, watched).and_then(Result::ok),
            annotations: Vec::from_iter(remote::annotations(resource, surroundings)),
            ..DesiredState::default()
        })
    }

    fn explain(&self, resource: &Value, objects: &[Value]) -> Vec<Section> {
        vec![Section { title: "In use by".into(), lines: usage::users(resource, objects) }]
    }
}

struct RevisionFormat;

impl StatusFormat for RevisionFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let StatusInput { resource, summary, surroundings: around, .. } = *input;
        let (mut release, stored) = (summary.clone(), conditions::stored(resource));
        let has_name = mesh::check_name(resource, around.watched).is_ok();
        let unreconciled = if has_name { conditions::error_or_wait(summary) } else { NAME_ALREADY_EXISTS };
        let is_remote = remote::is_remote(resource);
        conditions::reword(&mut release, unreconciled, if is_remote { remote::NOT_READY } else { "IstiodNotReady" });
        if is_remote && summary.is_true(READY) {
            conditions::set(&mut release, remote::readiness(resource, &stored, around));
        }
        conditions::set(&mut release, dependencies(resource, around));
        let is_used = |keys: &_| Some(usage::is_revision_used(resource, around.watched, keys));
        conditions::set(&mut release, usage::condition(&stored, around, is_used));
        if !is_remote && summary.is_true(RECONCILED) {
            release.conditions.extend(warnings::missing_crds(around));
            release.conditions.extend(warnings::untrusted_ztunnel(resource, around));
        }
        release.stamp(&stored, around.now);
        if deletion::is_restored_without_istio(resource, around) {
            release.observed_generation = -1;
        }
        let state = conditions::state(&release, &[RECONCILED, READY, DEPENDENCIES_HEALTHY]);
        json!(IstioRevisionStatus { release, state }).into()
    }
}

impl RevisionKind {
    fn to_render(&self, resource: &Value, component: Component) -> Result<Spec, Failure> {
        let IstioRevisionSpec { version, namespace, values: mut given } = spec_of(resource)?;
        if !version::is_exact(&version) {
            return Err(invalid(format!("the version {version:?} is not an exact one such as v1.30.3")));
        }
        values::check_keys(&given, &values::MESH_KEYS)?;
        values::as_sail_passes_them(&mut given);
        let name = Some(mesh::name(resource)).filter(|name| *name != DEFAULT).unwrap_or_default();
        for (path, expected) in [("global.istioNamespace", namespace.as_str()), ("revision", name)] {
            if values::get(&given, path).map_or("", text) != expected {
                return Err(invalid(format!("spec.values.{path} must be {expected:?}")));
            }
        }
        let digest = digest(&(&version, &given));
        let written = resource["metadata"]["annotations"][mesh::WRITTEN].as_str().map(String::from);
        Ok(Spec { written, ..IstioChart::new(component, &self.settings, resource, &version).into_spec(given, digest) })
    }
}

/// Whether no other revision has a later version. Only such a revision updates Istio's CRDs.
fn is_newest(revision: &Value, objects: &[Value]) -> bool {
    let version = |revision: &Value| version::parse(text(&revision["spec"]["version"]));
    let is_in_use = |other: &&Value| mesh::name(other) != mesh::name(revision) && !is_being_deleted(other);
    mesh::of_kind(objects, REVISION).filter(is_in_use).all(|other| version(other) <= version(revision))
}

/// Whether the revision's Istio also has one of an earlier version.
fn has_older_sibling(revision: &Value, objects: &[Value]) -> bool {
    let version = |revision: &Value| version::parse(text(&revision["spec"]["version"]));
    let Some(istio) = mesh::owner(revision) else { return false };
    let mut siblings = mesh::of_kind(objects, REVISION).filter(|other| mesh::owner(other) == Some(istio));
    siblings.any(|other| version(other) < version(revision))
}

/// Whether the node agents that the revision's values call for are healthy. That never holds an install back.
fn dependencies(revision: &Value, surroundings: &Surroundings) -> Condition {
    let values = &revision["spec"]["values"];
    let Some(is_openshift) = warnings::is_openshift(values, surroundings) else {
        let message = "the mesh's other resources can't be read";
        return Condition::new(DEPENDENCIES_HEALTHY, Truth::Unknown, "DependencyCheckFailed", message);
    };
    let needs_cni = values["pilot"]["cni"]["enabled"].as_bool().unwrap_or(is_openshift);
    let needs_ztunnel = warnings::is_ambient(values);
    for (kind, _) in [(CNI, needs_cni), (ZTUNNEL, needs_ztunnel)].into_iter().filter(|(_, is_needed)| *is_needed) {
        let (reason, problem) = match mesh::find(surroundings.watched, kind, DEFAULT) {
            None => ("NotFound", "doesn't exist"),
            Some(found) if found["status"]["state"] != "Healthy" => ("NotHealthy", "isn't healthy"),
            Some(_) => continue,
        };
        let message = format!("the {kind} {DEFAULT} {problem}");
        return Condition::new(DEPENDENCIES_HEALTHY, Truth::False, &format!("{kind}{reason}"), message);
    }
    Condition::new(DEPENDENCIES_HEALTHY, Truth::True, DEPENDENCIES_HEALTHY, "all that it needs is healthy")
}
