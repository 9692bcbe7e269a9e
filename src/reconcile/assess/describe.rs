//! A proposal's changes as people read them, in a plan or a diff.

use crate::api::upgrades::WaitsFor;
use std::sync::Arc;

use serde_json::Value;

use super::assessment::Assessment;
use super::check::{self, DryRun};
use super::findings::{chance_at_another_time, crd_changes};
use super::proposal::{Candidate, Outgoing, Proposal};
use crate::api::status::Plan;
use crate::api::upgrades::Effects;
use crate::blocking::off_thread;
use crate::chart::Chart;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::objects::apply::Objection;
use crate::objects::crds::CrdChange;
use crate::objects::{Object, Scope, definitions, roles};
use crate::plan::effects::{self, Bodies, Comparison};
use crate::plan::status::PendingPlan;
use crate::plan::{Content, Gate};
use crate::reconcile::Release;
use crate::reconcile::inputs::Crds;
use crate::reconcile::render::{Circumstances, Renderer};
use crate::storage::{Action, Record};

pub struct Description {
    /// That of the release which is uninstalled, if one is, and then that of the one which is installed or upgraded.
    pub comparisons: Vec<Comparison>,
    /// They have no bounds yet, and may show secrets as keys or names.
    pub effects: Effects,
}

impl Description {
    /// `release` is the one that was assessed.
    pub async fn of(release: &Release<'_>, proposal: &Proposal) -> Result<Self, Failure> {
        let wanted = release.wanted();
        let target = &wanted.desired.target_namespace;
        let mut comparison = match &proposal.revision {
            Some(revision) => compare(wanted, proposal, revision).await?,
            None => Comparison::default(),
        };
        for check::WidenedCrd { key, body, warning } in check::widened_crds(&wanted.scope, proposal).await? {
            comparison.add(key, None, body);
            comparison.shared_crds.push(warning);
        }
        let is_rollback = proposal.revision.as_ref().is_some_and(|revision| revision.action == Action::Rollback);
        if let Some(crds) = proposal.applied_crds().filter(|_| !is_rollback) {
            add_crds(wanted, proposal, crds, &mut comparison).await?;
        }
        let mut comparisons = Vec::from_iter(proposal.outgoing.as_ref().map(removal));
        comparisons.push(comparison);
        let mut effects = effects::of_changes(&proposal.changes, &comparisons, target);
        if let Some(render) = proposal.revision.as_ref().and_then(|revision| revision.render.as_ref()) {
            let unmatched = render.manifest.unmatched_patches.iter();
            effects.warnings.extend(unmatched.map(|patch| format!("{patch} matches no object")));
        }
        Ok(Self { comparisons, effects })
    }

    /// Tries the changed objects as `scope`, and notes those that would be created again. Returns the other dry runs.
    pub async fn try_objects(&mut self, scope: &Scope, proposal: &Proposal) -> Vec<DryRun> {
        let differing = self.comparisons.iter().flat_map(Comparison::differing);
        let crds = differing.filter(|(key, ..)| key.is_crd()).filter_map(|(.., new)| new);
        let changing: Vec<_> = crds.flat_map(definitions::kinds).collect();
        let mut dry_runs = check::dry_runs(scope, proposal, &changing).await;
        dry_runs.retain(|DryRun { key, outcome }| match outcome {
            Ok(Some(objection)) if objection.is_replaced => {
                self.note_recreation(key, objection);
                false
            }
            _ => true,
        });
        dry_runs
    }

    fn note_recreation(&mut self, key: &ObjectKey, objection: &Objection) {
        let effects = &mut self.effects;
        let name = key.to_string();
        effects.warnings.insert(0, objection.warning(key));
        if (effects::keeps_pods_running(key) || key.is_task()) && !effects.restarts.contains(&name) {
            effects.restarts.push(name.clone());
        }
        if !effects.recreates.contains(&name) {
            effects.recreates.push(name);
        }
    }
}

/// The plan that status is to show. This fails only in an outage. The effects of the `known` plan stand for as long as its
/// id does.
pub async fn pending_plan(
    release: &Release<'_>,
    assessment: &Assessment,
    known: &PendingPlan,
) -> Result<PendingPlan, Failure> {
    let decision = &assessment.decision;
    let (Gate::Closed { waits_for, until }, Some(id), Some(change), Some(proposal)) =
        (decision.gate, &decision.plan_id, decision.change, &assessment.waiting)
    else {
        return match &assessment.findings.failure {
            Some(failure) if failure.is_outage() => Err(failure.clone()),
            _ if decision.gate == Gate::Unknown => Ok(PendingPlan::Unknown),
            _ => Ok(PendingPlan::Nothing),
        };
    };
    let effects = match known {
        PendingPlan::Waiting(known) if known.id == *id => known.effects.clone(),
        _ => match effects_of_plan(release, proposal).await {
            Ok(effects) => effects,
            Err(failure) if failure.is_outage() => return Err(failure),
            Err(failure) => {
                let warning =
                    format!("its effects can't be worked out ({}); `evenkeel diff` says why", failure.reason.name());
                Effects { warnings: vec![warning], ..Effects::default() }
            }
        },
    };
    let promotion =
        assessment.findings.promotion.clone().filter(|_| waits_for == WaitsFor::Promotion).unwrap_or_default();
    let chart_version = proposal.inputs.as_ref().map_or("", |inputs| &inputs.chart.metadata.version);
    Ok(PendingPlan::Waiting(Box::new(Plan {
        id: id.clone(),
        waits_for,
        reason: change.cause(),
        chart_version: release.scrub(chart_version),
        release: None,
        missing: promotion.missing.iter().map(|words| release.scrub(words)).collect(),
        awaited: promotion.awaited.into_iter().collect(),
        not_before: until.map(|time| format!("{time:.0}")),
        effects,
    })))
}

async fn effects_of_plan(release: &Release<'_>, proposal: &Proposal) -> Result<Effects, Failure> {
    let scope = &release.wanted().scope;
    let mut description = Description::of(release, proposal).await?;
    for DryRun { key, outcome } in description.try_objects(scope, proposal).await {
        let warnings = &mut description.effects.warnings;
        match outcome {
            Ok(Some(objection)) => warnings.insert(0, objection.warning(&key)),
            Ok(None) => {}
            Err(failure) if failure.is_outage() => return Err(failure),
            Err(failure) => warnings.push(format!("{key} can't be tried ({})", failure.reason.name())),
        }
    }
    release.recall_earlier_secrets().await?;
    Ok(publishable(release, proposal.inputs.as_ref().map(|inputs| &*inputs.chart), description.effects))
}

fn by_key<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Bodies {
    objects.into_iter().map(|object| (object.key.clone(), object.body.clone())).collect()
}

fn removal(outgoing: &Outgoing) -> Comparison {
    let mut comparison = Comparison::default();
    comparison.remove_only(outgoing.changes.deletes.keys(), &by_key(&outgoing.objects));
    comparison
}

/// Compares a revision with what is deployed.
async fn compare(release: &Release<'_>, proposal: &Proposal, revision: &Candidate) -> Result<Comparison, Failure> {
    let stored = &proposal.stored;
    let crds = proposal.crd_outlines();
    let mut old = match stored.deployed().and_then(|head| stored.record(head.revision)) {
        Some(deployed) => bodies(release, documents(deployed).await?, crds).await?,
        None => Bodies::new(),
    };
    let new = bodies(release, documents(&revision.record).await?, crds).await?;
    // A failed revision may have changed objects that this one puts back.
    if let Some(attempt) = stored.applied_attempt().filter(|_| !revision.has_begun) {
        for Object { key, body } in release.objects_of(attempt, crds).await? {
            if old.contains_key(&key) && old.get(&key) == new.get(&key) {
                old.insert(key, body);
            }
        }
    }
    let mut other = None;
    let fresh = revision.render.as_ref().filter(|_| revision.content == Content::Fresh);
    if let Some((inputs, fresh)) = proposal.inputs.clone().zip(fresh) {
        let renderer = Renderer::new(release, stored, inputs).await?;
        let next = renderer.as_next(chance_at_another_time());
        let render = renderer.render(Circumstances { kept: fresh.snapshot.kept.clone(), ..next }).await?;
        other = Some(bodies(release, render.documents, crds).await?);
    }
    let mut comparison = Comparison::new(old, new, other.as_ref());
    comparison.remove_only(&proposal.changes.deletes, &by_key(revision.previous.all()));
    Ok(comparison)
}

async fn add_crds(
    release: &Release<'_>,
    proposal: &Proposal,
    crds: &Crds,
    comparison: &mut Comparison,
) -> Result<(), Failure> {
    let stored = &proposal.stored;
    let changes = match crd_changes(release, stored, crds).await {
        // For someone who may not read CRDs, `crds/` is compared with that of the deployed record, which has no subcharts.
        Err(failure) if failure.reason == Reason::Forbidden => {
            let deployed = stored.deployed().and_then(|head| stored.record(head.revision));
            let recorded = deployed.map(|record| roles::parse(record.crd_files())).unwrap_or_default();
            let mut old = bodies(release, recorded, &[]).await?;
            let new = bodies(release, crds.whole().await?, &[]).await?;
            new.into_iter().map(|(key, new)| CrdChange { old: old.remove(&key), key, new, warning: None }).collect()
        }
        other => other?,
    };
    for CrdChange { key, old, new, warning } in changes {
        comparison.shared_crds.extend(warning);
        comparison.add(key, old, new);
    }
    Ok(())
}

/// A record's objects and hooks.
pub async fn documents(record: &Arc<Record>) -> Result<Vec<Value>, Failure> {
    let record = record.clone();
    let documents = off_thread(move || record.objects_and_hooks()).await?;
    documents.map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))
}

/// Objects and hooks by their keys. One with only a `generateName` goes by that.
pub async fn bodies(release: &Release<'_>, mut documents: Vec<Value>, crds: &[Value]) -> Result<Bodies, Failure> {
    for document in &mut documents {
        if let Some(metadata) = document.get_mut("metadata").and_then(Value::as_object_mut)
            && let Some(prefix) = metadata.get("generateName").cloned()
        {
            metadata.entry("name").or_insert(prefix);
        }
        release.scrubber.lock().learn_object(document);
    }
    let objects = release.scope.place(documents, crds).await?;
    Ok(objects.into_iter().map(|object| (object.key, object.body)).collect())
}

/// The effects as they may leave the process.
pub fn publishable(release: &Release<'_>, chart: Option<&Chart>, all: Effects) -> Effects {
    // A word that the chart has is no secret, although a Secret may have the same word.
    let is_public = |step: &str| chart.is_some_and(|chart| chart.mentions(step));
    let step = |step: &str| Some(release.scrub(step)).filter(|scrubbed| scrubbed != step && !is_public(step));
    let path = |path: &str| {
        let steps = path.split('/').map(|own| {
            let plain = own.replace("~1", "/").replace("~0", "~");
            step(&plain).unwrap_or_else(|| own.to_owned())
        });
        crate::message::printable(&Vec::from_iter(steps).join("/"))
    };
    effects::bounded(all, |line| release.scrub(line), path)
}
