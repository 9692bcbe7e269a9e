//! Beginning a revision, with every check before the first write. Or accepting a record as it is.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::previous::Previous;
use super::{Rollout, Writer};
use crate::api::conventions::values_digest;
use crate::api::status::Cause;
use crate::blocking::off_thread;
use crate::chart::{Chart, Contents};
use crate::cluster::events::Severity;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::objects::apply::ApplyRequest;
use crate::objects::preflight::Preflight;
use crate::objects::{Object, Scope, hooks, namespace};
use crate::plan::writes::{self, Described, Revision};
use crate::plan::{Content, Flow, State, Stored, Update, rollout};
use crate::reconcile::inputs::Resolved;
use crate::reconcile::render::Render;
use crate::reconcile::{Release, Resource, explain};
use crate::storage::{Inputs, Planned, Record, SECRET_LIMIT};
use crate::yaml::Map;

/// This much room is left for what a record gains later: its description and its hooks' runs.
const RECORD_MARGIN: usize = 4096;

/// Checks a revision, and writes its pin and its record. `render` is None for a copy of a record, and `inputs` may be.
///
/// The inner error says how the pass goes on when the decision turns out to be outdated, and nothing is written.
pub async fn begin(
    writer: &mut Writer<'_>,
    resource: &dyn Resource,
    inputs: Option<&Resolved>,
    cause: Cause,
    content: Content,
    render: Option<Render>,
) -> Result<Result<Rollout, Flow>, Failure> {
    let (release, scope, now) = (writer.release, &writer.release.scope, Timestamp::now());
    let mut revision = prepare(release, writer.stored(), inputs, (cause, content, render), now).await?;
    let (record, crds) = (revision.record.clone(), Resolved::crds_of(inputs));
    let objects = release.objects_of(&record, crds).await?;
    let lacks_namespace = check_records(scope, writer.stored(), record.version).await?;
    let previous = Previous::read(release, writer.stored(), crds, record.version, &objects).await?;
    writer.stage(writes::with_unvouched(writer.stored(), previous.unvouched.iter().map(|object| object.key.clone())));
    let absent = check_objects(scope, writer.stored(), crds, &revision, &previous.requests(&objects), &[]).await?;

    // The checks may have found an API that discovery didn't know at the render. The render is then repeated, because
    // it would otherwise cause another revision at once.
    let (catalog, fresh) = (scope.catalog().await?, revision.render.as_ref().filter(|_| content == Content::Fresh));
    let was_missed =
        |version: &str| catalog.serves(version) && fresh.is_some_and(|(_, seen)| !seen.api_versions.contains(version));
    if objects.iter().map(Object::api_version).any(was_missed) {
        return Ok(Err(Flow::Again));
    }
    if !resource.add_finalizer_if_current().await? {
        return Ok(Err(Flow::End(Update::Keep.into())));
    }
    if lacks_namespace {
        namespace::create_target(scope).await?;
    }
    let summary = match explain::summary(&previous.deployed, &objects) {
        None => applied_attempt(release, writer.stored(), crds)
            .await?
            .and_then(|attempt| explain::summary(&attempt, &objects)),
        summary => summary,
    };
    revision.described.summary = release.scrub(summary.as_deref().unwrap_or(hooks_summary(writer.stored(), &record)));
    revision.objects = objects.iter().map(|object| object.key.clone()).collect();
    revision.absent.clone_from(&absent);
    writer.stage(rollout::admit_crds(writer.pin(), inputs.map(|inputs| &*inputs.crds_digest)));
    writer.write(writes::begin(writer.stored(), revision, &scope.policy, now)).await?;
    Ok(Ok(Rollout { objects, previous, absent }))
}

/// Makes the record of the next revision. Its summary and its objects are left for the caller to fill in.
pub async fn prepare(
    release: &Release<'_>,
    stored: &Stored,
    inputs: Option<&Resolved>,
    (cause, content, render): (Cause, Content, Option<Render>),
    now: Timestamp,
) -> Result<Revision, Failure> {
    let scope = &release.scope;
    let original = content.original().and_then(|original| stored.intact(original).zip(stored.pin.entry(original)));
    let (mut record, manifest_hash, secrecy, snapshot, defaults) = match (render, original) {
        (Some(Render { manifest, notes, config, snapshot, secrecy, defaults, .. }), None) => {
            let record = Record::new(&scope.id.name, &scope.target_namespace, &manifest, notes, config);
            (record, snapshot.hash.clone(), secrecy, Some(snapshot), Some(defaults))
        }
        (Some(Render { config, snapshot, secrecy, .. }), Some((record, entry))) => {
            let mut record = Record::clone(record);
            record.config = Some(config).filter(|config| !config.is_empty());
            (record, entry.manifest_hash.clone(), secrecy.max(entry.secrecy), Some(snapshot), None)
        }
        (None, Some((record, entry))) => {
            (Record::clone(record), entry.manifest_hash.clone(), entry.secrecy, None, None)
        }
        (None, None) => return Err(Failure::transient("the revision to repeat is gone")),
    };

    writes::number(stored, &mut record, cause, now);
    let chart = inputs.map(|inputs| inputs.chart.clone()).zip(defaults);
    let chart_version =
        chart.as_ref().map_or_else(|| record.chart_field("version"), |(chart, _)| chart.metadata.version.clone());
    let (record, encoded) = encode(record, chart).await?;
    let generation = release.desired.generation;
    Ok(Revision {
        cause,
        content,
        record: Arc::new(record),
        encoded,
        described: Described { generation, manifest_hash, chart_version, secrecy, summary: String::new() },
        objects: Default::default(),
        absent: Default::default(),
        render: inputs.map(|inputs| inputs.digests.clone()).zip(snapshot),
    })
}

/// Encodes a record. A rendered one, for which the chart and its defaults are given, first gets that chart. The chart's files
/// are left out if they don't fit, as Helm doesn't need them.
async fn encode(mut record: Record, chart: Option<(Arc<Chart>, Map)>) -> Result<(Record, String), Failure> {
    let (limit, is_copy) = (SECRET_LIMIT - RECORD_MARGIN, chart.is_none());
    let encode = move || -> std::io::Result<_> {
        let Some((chart, defaults)) = chart else { return record.encode().map(|encoded| (record, encoded)) };
        record.set_chart(&chart.to_record(&defaults, Contents::Whole))?;
        let mut encoded = record.encode()?;
        if encoded.len() > limit {
            record.set_chart(&chart.to_record(&defaults, Contents::WithoutFiles))?;
            encoded = record.encode()?;
        }
        Ok((record, encoded))
    };
    let (record, encoded) = off_thread(encode).await?.map_err(Failure::internal)?;
    if encoded.len() > limit && !is_copy {
        let (size, mebibytes) = (encoded.len(), encoded.len() as f64 / SECRET_LIMIT as f64);
        let message =
            format!("Helm's record would take {size} bytes ({mebibytes:.2} MiB) packed, and the limit is 1 MiB");
        return Err(Failure::new(Reason::LimitExceeded, message));
    }
    Ok((record, encoded))
}

/// The objects of a failed revision that got as far as applying them. A revision that equals the last success undoes these.
async fn applied_attempt(
    release: &Release<'_>,
    stored: &Stored,
    crds: &[Value],
) -> Result<Option<Vec<Object>>, Failure> {
    let Some(record) = stored.applied_attempt() else { return Ok(None) };
    release.objects_of(record, crds).await.map(Some)
}

/// The summary of a revision that changes no object of the manifest.
fn hooks_summary(stored: &Stored, record: &Record) -> &'static str {
    let is_same = |old: &Arc<Record>| {
        old.hooks.iter().map(|hook| &hook.manifest).eq(record.hooks.iter().map(|hook| &hook.manifest))
    };
    if stored.newest_record().is_none_or(is_same) { "no object changed" } else { "only hooks changed" }
}

/// Checks that the identity may write records, before the release gets a pin. Returns whether the records' namespace
/// is to be created, which it is only if it is the target namespace too.
pub(super) async fn check_records(scope: &Scope, stored: &Stored, revision: u32) -> Result<bool, Failure> {
    if stored.last().is_some() && !stored.heads.is_empty() {
        return Ok(false);
    }
    let may_create = scope.policy.create_namespace && scope.id.namespace == scope.target_namespace;
    match scope.records().try_create(revision).await {
        Err(error) if error.is_missing_namespace() && may_create => Ok(true),
        Err(error) if error.is_missing_namespace() => Err(namespace::missing(scope, &scope.id.namespace)),
        // The server checks rights before it finds that the name is taken.
        Err(error) if !error.is_conflict() => Err(error.into()),
        _ => Ok(false),
    }
}

/// Returns the objects that don't exist.
pub async fn check_objects(
    scope: &Scope,
    stored: &Stored,
    crds: &[Value],
    revision: &Revision,
    requests: &[ApplyRequest<'_>],
    tolerated: &[Reason],
) -> Result<BTreeSet<ObjectKey>, Failure> {
    let action = writes::action_for(stored, revision.cause).word();
    let mut hook_documents = Vec::new();
    for hook in revision.record.hooks.iter().filter(|hook| hook.events.iter().any(|event| event.ends_with(action))) {
        hook_documents.extend(hooks::documents(hook, "")?);
    }
    let hooks = scope.place(hook_documents, crds).await?;
    let objects = requests.iter().map(|request| request.object).chain(&hooks).map(|object| &object.body);
    let crds = objects.chain(crds).filter(|document| document["kind"] == "CustomResourceDefinition").collect();
    let (earlier, is_new) = (rollout::earlier_roles(stored, revision.record.version), stored.state() == State::Absent);
    Preflight { scope, inventory: &stored.pin.inventory, earlier, is_new, crds, hooks: &hooks, tolerated }
        .check(requests)
        .await
}

/// Keeps what repeats a pending plan's render. Returns false if the resource has changed, and nothing is written.
pub async fn keep_plan(writer: &mut Writer<'_>, resource: &dyn Resource, planned: Planned) -> Result<bool, Failure> {
    let Some(write) = writes::plan(writer.stored(), planned) else { return Ok(true) };
    // A first pin claims the release. So it needs the rights of a first revision, and a finalizer that removes it again.
    if writer.stored().last().is_none() {
        check_records(&writer.release.scope, writer.stored(), writer.stored().next_revision()).await?;
        if !resource.has_previous_finalizer() && !resource.add_finalizer_if_current().await? {
            return Ok(false);
        }
    }
    writer.write([write]).await.map(|()| true)
}

/// Enters the deployed record in the pin with the circumstances of `render`, and makes no revision.
pub async fn accept(
    writer: &mut Writer<'_>,
    resource: &dyn Resource,
    inputs: &Resolved,
    manifest_hash: String,
    render: Option<Render>,
) -> Result<Flow, Failure> {
    let (release, stored) = (writer.release, writer.stored());
    let (Some(record), Some(render)) = (stored.newest_record().cloned(), render) else { return Ok(Flow::Again) };
    let is_adoption = stored.state() != State::Deployed;
    let mut adopted = None;
    if is_adoption {
        let objects = release.objects_of(&record, &inputs.crds).await?;
        check_records(&release.scope, stored, record.version).await?;
        if !resource.add_finalizer_if_current().await? {
            return Ok(Flow::End(Update::Keep.into()));
        }
        let described = Described {
            generation: release.desired.generation,
            manifest_hash,
            chart_version: release.scrub(&record.chart_field("version")),
            secrecy: render.secrecy,
            summary: "taken as it was".into(),
        };
        adopted = Some((described, objects.into_iter().map(|object| object.key).collect()));
    }
    let mut digests = inputs.digests.clone();
    if is_adoption && release.desired.policy.conventions.input_rule.is_some() {
        // Where revisions follow inputs, the pin names the record's own, so that an upgrade follows if they differ.
        digests.chart = Inputs::named(&record.chart_field("name"), &record.chart_field("version"));
        digests.values = values_digest(&record.config.clone().unwrap_or_default());
    }
    let stands = digests == inputs.digests;
    writer.write(writes::accept(stored, (digests, render.snapshot), adopted, Timestamp::now())).await?;
    if is_adoption && stands {
        let message = format!("revision {} agrees with the spec, and stands", record.version);
        release.emit(Severity::Normal, "Adopted", &message).await;
    }
    Ok(Flow::Again)
}
