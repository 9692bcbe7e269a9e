//! `IstioRevisionTag`: a second name for a revision, which can be moved to another.

use std::sync::Arc;

use serde_json::{Value, json};

use super::conditions::{self, IN_USE, NAME_ALREADY_EXISTS};
use super::mesh::{self, DEFAULT, REVISION};
use super::release::{self, Component, IstioChart, base};
use super::settings::Settings;
use super::types::{self, IstioRevisionTagStatus};
use super::{descriptor, lease, usage, values};
use crate::api::status::{HELD, RECONCILED, STALLED};
use crate::cluster::Selection;
use crate::failure::{Failure, Reason};
use crate::kinds::kind::invalid;
use crate::kinds::{Descriptor, DesiredState, Needs, ResourceKind, Section, Surroundings, Tallied};
use crate::manifest::{digest, text};
use crate::plan::Outcome;
use crate::reconcile::Spec;
use crate::status_format::{NewStatus, StatusFormat, StatusInput};

pub struct TagKind {
    descriptor: Descriptor,
    settings: Arc<Settings>,
}

impl TagKind {
    pub fn new(settings: Arc<Settings>) -> Self {
        let descriptor = Descriptor { can_move: true, ..descriptor::of(mesh::TAG, types::tag_crd, TagFormat) };
        Self { descriptor, settings }
    }
}

impl ResourceKind for TagKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn watches(&self, resource: &Value) -> Vec<Selection> {
        let mut all = [lease::watches(resource), mesh::watches_for_target(resource)].concat();
        all.push(mesh::all(REVISION).named(mesh::name(resource)));
        all.extend(base::watches().into_iter().filter(|_| mesh::name(resource) == DEFAULT));
        all
    }

    fn needs(&self, resource: &Value) -> Option<Needs> {
        let pins =
            [release_name(resource)].into_iter().chain((mesh::name(resource) == DEFAULT).then(|| base::NAME.into()));
        Some(Needs { tallies: usage::tallies(), pins: pins.collect(), ..Needs::default() })
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        let mut desired =
            DesiredState { other_operator: lease::running_sail(resource, surroundings), ..DesiredState::default() };
        if !surroundings.gathered.is_complete() {
            return Ok(DesiredState { is_partial: true, ..desired });
        }
        let (name, target) = (release_name(resource), usable_target(resource, surroundings.watched));
        // Without a target the tag stays as it is, and is still repaired.
        let installed_in = || {
            let stated = Some(text(&resource["status"]["istiodNamespace"])).filter(|namespace| !namespace.is_empty());
            let pinned = Vec::from_iter(release::pinned(resource, &name, surroundings).map(|id| &*id.namespace));
            stated.filter(|stated| pinned.is_empty() || pinned.contains(stated)).or(pinned.first().copied())
        };
        let Some(namespace) = target.as_ref().ok().map(|target| mesh::namespace(target)).or_else(installed_in) else {
            return Ok(DesiredState { fault: target.err(), ..desired });
        };
        let spec = |component| target.clone().map(|target| self.to_render(resource, target, component));
        let tags = release::desired(resource, namespace, &name, spec(Component::RevisionTags));
        desired.releases.push(release::replacing_others(tags, resource, surroundings));
        let has_base = mesh::check_name(resource, surroundings.watched).is_ok()
            || release::pinned(resource, base::NAME, surroundings).next().is_some();
        if mesh::name(resource) == DEFAULT && has_base {
            let home = base::namespace(installed_in().unwrap_or(namespace), surroundings);
            desired.releases.push(release::desired(resource, home, base::NAME, spec(Component::Base)));
        }
        Ok(desired)
    }

    fn explain(&self, resource: &Value, objects: &[Value]) -> Vec<Section> {
        vec![Section { title: "In use by".into(), lines: usage::users(resource, objects) }]
    }
}

struct TagFormat;

impl StatusFormat for TagFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let StatusInput { resource, summary, surroundings: around, releases, .. } = *input;
        let (mut release, stored, name) = (summary.clone(), conditions::stored(resource), mesh::name(resource));
        let lacks_target = summary.condition(STALLED).is_some_and(|it| it.reason == Reason::ReferenceNotFound.name());
        let reason = match mesh::check_name(resource, around.watched) {
            Err(_) => NAME_ALREADY_EXISTS,
            Ok(()) if lacks_target => "RefNotFound",
            Ok(()) => conditions::error_or_wait(summary),
        };
        conditions::reword(&mut release, reason, reason);
        let target = mesh::target(resource, around.watched).ok();
        let is_used = |keys: &_| {
            Some(usage::is_named(name, target.unwrap_or(&Value::Null), keys))
                .filter(|is_named| *is_named || target.is_some())
        };
        conditions::set(&mut release, usage::condition(&stored, around, is_used));
        release.stamp(&stored, around.now);

        let is_applied = releases.first().is_some_and(|report| report.outcome == Outcome::Applied);
        let has_arrived = |target: &&Value| match &around.gathered.tallied {
            Tallied::Known(keys) => !usage::leads_elsewhere(name, mesh::name(target), keys),
            _ => true,
        };
        let reached = usable_target(resource, around.watched).ok().filter(|_| is_applied).filter(has_arrived);
        // A held tag leads where its webhook does, whatever its spec says.
        let led_to = match &around.gathered.tallied {
            Tallied::Known(keys) if summary.is_true(HELD) => usage::led_to(name, keys),
            _ => None,
        };
        let before = |field| text(&resource["status"][field]);
        json!(IstioRevisionTagStatus {
            state: conditions::state(&release, &[RECONCILED, IN_USE]),
            release,
            istio_revision: led_to.unwrap_or_else(|| reached.map_or(before("istioRevision"), mesh::name).into()),
            istiod_namespace: reached.map_or(before("istiodNamespace"), mesh::namespace).into(),
        })
        .into()
    }
}

fn release_name(tag: &Value) -> String {
    format!("{}-revisiontags", mesh::name(tag))
}

/// The revision that the tag is to lead to.
fn usable_target<'a>(tag: &Value, objects: &'a [Value]) -> Result<&'a Value, Failure> {
    mesh::check_name(tag, objects)?;
    let target = mesh::installed_target(tag, objects)?;
    if target["spec"]["values"]["profile"] == "remote" {
        let name = mesh::name(target);
        return Err(invalid(format!("the {REVISION} {name} is remote, and a remote revision can't have a tag")));
    }
    Ok(target)
}

impl TagKind {
    fn to_render(&self, tag: &Value, target: &Value, component: Component) -> Spec {
        let mut merged = target["spec"]["values"].as_object().cloned().unwrap_or_default();
        values::as_sail_passes_them(&mut merged);
        merged.insert("revisionTags".into(), json!([mesh::name(tag)]));
        if component == Component::Base {
            merged.insert("defaultRevision".into(), mesh::name(target).into());
        }
        // The digest leaves the target out, so that another way to name the same revision makes no upgrade.
        IstioChart::new(component, &self.settings, tag, text(&target["spec"]["version"]))
            .into_spec(merged, digest(&mesh::name(tag)))
    }
}
