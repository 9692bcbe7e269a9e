//! The next revision beside the deployed one.

use std::sync::Arc;

use futures::{StreamExt, stream};
use serde_json::Value;

use crate::api::status::Cause;
use crate::api::upgrades::Effects;
use crate::blocking::off_thread;
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, text};
use crate::objects::apply::{ApplyRequest, Objection, try_apply};
use crate::objects::crds::CrdChange;
use crate::objects::{IN_FLIGHT, definitions, hooks, roles};
use crate::plan::upgrades::effects::{self, Bodies, Comparison};
use crate::plan::{self, Content, Stored};
use crate::reconcile::Release;
use crate::reconcile::findings::{Finder, chance_at_another_time};
use crate::storage::{Action, Claim, Record, RecordHook};

/// Compares `next`, which has this cause and content, with the deployed revision. With no `next` only `crds/` changes.
pub async fn compare(
    release: &Release<'_>,
    stored: &Stored,
    finder: &Finder<'_>,
    next: Option<(&Arc<Record>, Cause, Content)>,
) -> Result<Comparison, Failure> {
    let (scope, inputs) = (&release.scope, finder.inputs()?);
    let deployed = stored.deployed().and_then(|head| stored.record(head.revision));
    let mut comparison = Comparison::default();
    if let Some((record, cause, content)) = next {
        let old = match deployed {
            Some(deployed) => bodies(release, documents(deployed, |_| true).await?, &inputs.crds).await?,
            None => Bodies::new(),
        };
        let mut other = None;
        if content == Content::Fresh {
            let render = finder.renderer()?.render_next(chance_at_another_time()).await?;
            other = Some(bodies(release, render.documents, &inputs.crds).await?);
        }
        let new = bodies(release, documents(record, |_| true).await?, &inputs.crds).await?;
        comparison = Comparison::new(old, new, other.as_ref());
        comparison.staying.extend(roles::crds_of(scope, &inputs.chart).await?);
        if matches!(cause, Cause::LookupChanged | Cause::CapabilitiesChanged) {
            comparison.staying.extend(comparison.old.keys().cloned());
        } else {
            let spared = stored.pin.inventory.iter().filter(|(_, claim)| **claim == Claim::Spared).map(|(key, _)| key);
            let pruned: Vec<_> = spared.filter(|key| !comparison.new.contains_key(key)).cloned().collect();
            comparison.old.extend(pruned.into_iter().map(|key| (key, Value::Object(Default::default()))));
        }
        if cause == Cause::RolledBack {
            return Ok(comparison);
        }
    }
    let changes = match finder.crd_changes().await {
        Err(failure) if failure.reason == Reason::Forbidden => {
            recorded_crd_changes(release, deployed, &inputs.crds).await?
        }
        other => other?,
    };
    for CrdChange { key, old, new, warning } in changes {
        comparison.shared_crds.extend(warning);
        comparison.add(key, old, new);
    }
    Ok(comparison)
}

/// For someone who may not read CRDs, `crds/` is compared with that of the deployed record, which has no subcharts.
async fn recorded_crd_changes(
    release: &Release<'_>,
    deployed: Option<&Arc<Record>>,
    crds: &[Value],
) -> Result<Vec<CrdChange>, Failure> {
    let recorded = deployed.map(|record| roles::parse(record.crd_files())).unwrap_or_default();
    let (mut old, new) = (bodies(release, recorded, &[]).await?, bodies(release, crds.to_vec(), &[]).await?);
    let change = |(key, new)| CrdChange { old: old.remove(&key), key, new, warning: None };
    Ok(new.into_iter().map(change).collect())
}

pub async fn documents(record: &Arc<Record>, is_wanted: fn(&RecordHook) -> bool) -> Result<Vec<Value>, Failure> {
    let record = record.clone();
    let documents = off_thread(move || record.objects_and_hooks(is_wanted)).await?;
    documents.map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))
}

/// Objects and hooks by their keys. One with only a `generateName` goes by that.
pub async fn bodies(release: &Release<'_>, mut documents: Vec<Value>, crds: &[Value]) -> Result<Bodies, Failure> {
    for metadata in documents.iter_mut().filter_map(|document| document.get_mut("metadata")?.as_object_mut()) {
        if let Some(prefix) = metadata.get("generateName").cloned() {
            metadata.entry("name").or_insert(prefix);
        }
    }
    documents.iter().for_each(|document| release.scrubber.lock().learn_object(document));
    let objects = release.scope.place(documents, crds).await?;
    Ok(objects.into_iter().map(|object| (object.key, object.body)).collect())
}

/// The hooks that `action` runs, in order.
pub fn hooks_run(record: &Record, action: Action) -> Vec<String> {
    let events = ["pre", "post"].map(|when| format!("{when}-{}", action.word()));
    let due = events.iter().flat_map(|event| plan::hooks::in_order(record, event));
    let title = |(_, hook): (usize, &RecordHook)| match hook.name.as_str() {
        "" => {
            let documents = hooks::documents(hook, "").unwrap_or_default();
            format!("{}/{}", hook.kind, documents.first().map_or("", |first| text(&first["metadata"]["generateName"])))
        }
        name => format!("{}/{name}", hook.kind),
    };
    due.map(title).collect()
}

/// Tries each changed object in a dry run. An instance of a CRD that changes too can't be tried before that has.
pub async fn dry_runs(
    release: &Release<'_>,
    comparison: &Comparison,
    requests: &[ApplyRequest<'_>],
) -> Vec<(ObjectKey, Result<Option<Objection>, Failure>)> {
    let crds = comparison.differing().filter(|(key, ..)| key.is_crd()).filter_map(|(.., new)| new);
    let changing: Vec<_> = crds.flat_map(definitions::kinds).collect();
    let can_be_tried = |request: &&ApplyRequest<'_>| {
        !request.unchanged && !changing.iter().any(|kind| request.object.key.is(&kind.group, &kind.name))
    };
    let tried: Vec<_> = requests.iter().filter(can_be_tried).collect();
    let tries: Vec<_> = tried.iter().map(|request| try_apply(&release.scope, request)).collect();
    let outcomes: Vec<_> = stream::iter(tries).buffered(IN_FLIGHT).collect().await;
    tried.into_iter().map(|request| request.object.key.clone()).zip(outcomes).collect()
}

/// Adds what follows from the server's objection to an object.
pub fn note_objection(effects: &mut Effects, key: &ObjectKey, objection: &Objection) {
    effects.warnings.insert(0, objection.warning(key));
    let restarts = objection.is_replaced && (effects::keeps_pods_running(key) || key.is_task());
    if restarts && !effects.restarts.contains(&key.to_string()) {
        effects.restarts.push(key.to_string());
    }
}

/// The effects as they may leave the process.
pub fn publishable(release: &Release<'_>, chart: &crate::chart::Chart, all: Effects) -> Effects {
    // A word that the chart has is no secret, although a Secret may have the same word.
    let step = |step: &str| Some(release.scrub(step)).filter(|scrubbed| scrubbed != step && !chart.mentions(step));
    let path = |path: &str| {
        let steps = path.split('/').map(|own| {
            let plain = own.replace("~1", "/").replace("~0", "~");
            step(&plain).unwrap_or_else(|| own.to_owned())
        });
        crate::message::printable(&Vec::from_iter(steps).join("/"))
    };
    effects::bounded(all, |line| release.scrub(line), path)
}
