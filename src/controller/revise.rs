//! Beginning a revision: every check, then the ledger, then Helm's record. Or accepting a record as it is.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::before::Before;
use super::explain;
use super::inputs::Resolved;
use super::observe::{Observed, objects_of};
use super::pass::{Flow, Pass};
use super::render::Draft;
use super::rollout;
use super::site::Subject;
use crate::api::status::Reason;
use crate::chart::Contents;
use crate::cluster::apply::Job;
use crate::cluster::events::Severity;
use crate::cluster::preflight::{self, Preflight};
use crate::cluster::storage::{self, Records};
use crate::cluster::{Failure, Object, Retry, hooks, off_thread};
use crate::manifest::ObjectKey;
use crate::plan::{Content, Standing, history};
use crate::release::{Action, Claim, Entry, Pin, Progress, Record, RecordStatus, SECRET_LIMIT, Secrecy};

/// Room for what a record gains later: its description and its hooks' runs.
const RECORD_MARGIN: usize = 4096;

pub struct Order {
    pub reason: Reason,
    pub content: Content,
    /// None for a copy of a record.
    pub draft: Option<Draft>,
}

/// A revision that has passed its checks.
struct Candidate {
    record: Arc<Record>,
    encoded: String,
    entry: Entry,
    /// None keeps the ledger's pin and inputs.
    pin: Option<Pin>,
}

pub async fn revise(
    pass: &mut Pass<'_>,
    observed: &mut Observed,
    inputs: &Resolved,
    order: Order,
) -> Result<Flow, Failure> {
    let subject = pass.subject;
    let is_fresh = order.content == Content::Fresh;
    let mut candidate = candidate(subject, observed, inputs, order).await?;
    let objects = objects_of(subject, &candidate.record, &inputs.crds).await?;
    let lacks_namespace = check_records(subject, observed, candidate.entry.revision).await?;
    let before = Before::read(subject, observed, &inputs.crds, candidate.entry.revision).await?;
    list_unvouched(observed, &before.unvouched);
    check_objects(subject, observed, inputs, &candidate, &before.jobs(&objects)).await?;
    // The checks may have found an API that discovery didn't know at the render, which would soon cause a revision.
    let catalog = subject.scope.catalog().await?;
    let missed = |pin: &Pin, version: &str| catalog.serves(version) && !pin.api_versions.contains(version);
    if is_fresh && candidate.pin.iter().any(|pin| objects.iter().any(|object| missed(pin, object.api_version()))) {
        return Ok(Flow::Again);
    }
    if !pass.hold_finalizer_if_current().await? {
        return Ok(Flow::Unchanged);
    }
    if lacks_namespace {
        preflight::create_namespace(&subject.scope).await?;
    }
    let hooks_changed = observed.newest().and_then(|head| observed.records.get(&head.revision)).is_some_and(|old| {
        !old.hooks.iter().map(|hook| &hook.manifest).eq(candidate.record.hooks.iter().map(|hook| &hook.manifest))
    });
    let unchanged = if hooks_changed { "only hooks changed" } else { "no object changed" };
    candidate.entry.summary =
        subject.scrub(explain::summary(&before.deployed, &objects).as_deref().unwrap_or(unchanged));
    keep_helm_working(subject, observed).await?;
    begin(pass, observed, inputs, candidate, objects.iter().map(|object| object.key.clone()).collect()).await?;
    rollout::carry_on(pass, observed, inputs, &objects, &before).await
}

async fn candidate(
    subject: &Subject<'_>,
    observed: &Observed,
    inputs: &Resolved,
    order: Order,
) -> Result<Candidate, Failure> {
    let (ledger, now) = (&observed.ledger, Timestamp::now());
    let newest = observed.newest().map(|head| head.revision);
    let revision = observed.next_revision();
    let action = if order.reason == Reason::RolledBack { Action::Rollback } else { observed.next_action() };
    let copy_of = if let Content::CopyOf(original) = order.content { Some(original) } else { None };
    let original = copy_of.and_then(|original| observed.trusted(original).zip(ledger.entry(original)));
    let (mut record, manifest_hash, secrecy, fresh) = match (order.draft, original) {
        (Some(draft), _) => {
            let record = Record::new(&subject.scope.id, &draft.manifest, draft.notes, draft.config);
            (record, draft.pin.hash.clone(), draft.secrecy, Some((draft.pin, draft.defaults)))
        }
        (None, Some((record, entry))) => (Record::clone(record), entry.manifest_hash.clone(), entry.secrecy, None),
        (None, None) => return Err(Failure::passing("the revision to repeat is gone")),
    };
    record.renumber(revision, newest.and_then(|newest| observed.records.get(&newest)).map(Arc::as_ref), now);
    record.info.status = action.status_meanwhile();
    record.info.description = format!("Preparing {}: {}", action.word(), order.reason);
    let (pin, defaults) = fresh.unzip();
    let (record, encoded) = fit(record, defaults.map(|defaults| (inputs, defaults))).await?;
    let entry = Entry {
        revision,
        reason: order.reason,
        action,
        generation: subject.desired.generation,
        manifest_hash,
        record_digest: record.digest(),
        chart_version: if pin.is_some() {
            inputs.chart.metadata.version.clone()
        } else {
            record.chart_field("version")
        },
        at: now,
        summary: String::new(),
        secrecy,
        copy_of,
        succeeded: false,
        unproven: false,
    };
    Ok(Candidate { record: Arc::new(record), encoded, entry, pin })
}

/// Puts the chart into a rendered record, without its files if they don't fit: Helm doesn't need them.
async fn fit(mut record: Record, chart: Option<(&Resolved, crate::yaml::Map)>) -> Result<(Record, String), Failure> {
    let Some((inputs, defaults)) = chart else { return Ok((record.clone(), storage::encode(record).await?)) };
    let (chart, limit) = (inputs.chart.clone(), SECRET_LIMIT - RECORD_MARGIN);
    let encode = move || -> std::io::Result<_> {
        record.set_chart(&chart.to_record(&defaults, Contents::Whole))?;
        let mut encoded = record.encode()?;
        if encoded.len() > limit {
            record.set_chart(&chart.to_record(&defaults, Contents::WithoutFiles))?;
            encoded = record.encode()?;
        }
        Ok((record, encoded))
    };
    let (record, encoded) =
        off_thread(encode).await?.map_err(|error| Failure::new("InternalError", Retry::Hopeless, error))?;
    if encoded.len() > limit {
        let (size, mebibytes) = (encoded.len(), encoded.len() as f64 / SECRET_LIMIT as f64);
        let message =
            format!("Helm's record would take {size} bytes ({mebibytes:.2} MiB) packed, and the limit is 1 MiB");
        return Err(Failure::stalled("LimitExceeded", message));
    }
    Ok((record, encoded))
}

/// A release is claimed only by an identity that may write its records. Returns whether their namespace is to be made.
async fn check_records(subject: &Subject<'_>, observed: &Observed, revision: u32) -> Result<bool, Failure> {
    let scope = &subject.scope;
    if observed.last().is_some() && !observed.heads.is_empty() {
        return Ok(false);
    }
    match Records(scope).try_create(revision).await {
        Err(error) if error.is_missing_namespace() && scope.policy.create_namespace => Ok(true),
        Err(error) if error.is_missing_namespace() => Err(preflight::missing_namespace(scope, &scope.id.namespace)),
        // The server checks rights before it finds that the name is taken.
        Err(error) if !error.is_conflict() => Err(error.into()),
        _ => Ok(false),
    }
}

async fn check_objects(
    subject: &Subject<'_>,
    observed: &Observed,
    inputs: &Resolved,
    candidate: &Candidate,
    jobs: &[Job<'_>],
) -> Result<(), Failure> {
    let (scope, action) = (&subject.scope, candidate.entry.action.word());
    let mut hook_documents = Vec::new();
    for hook in candidate.record.hooks.iter().filter(|hook| hook.events.iter().any(|event| event.ends_with(action))) {
        hook_documents.extend(hooks::documents(hook, "")?);
    }
    let hooks = Object::place(hook_documents, &scope.id.namespace, &*scope.catalog().await?, &inputs.crds)?;
    let objects = jobs.iter().map(|job| job.object).chain(&hooks).map(|object| &object.body);
    let crds = objects.chain(&inputs.crds).filter(|document| document["kind"] == "CustomResourceDefinition").collect();
    Preflight { scope, inventory: &observed.ledger.inventory, crds, hooks: &hooks }.check(jobs).await
}

/// Rewrites the records that Helm 4 made with server-side apply, before we take its fields over.
async fn keep_helm_working(subject: &Subject<'_>, observed: &mut Observed) -> Result<(), Failure> {
    if !matches!(observed.standing, Standing::Unpinned | Standing::Foreign) {
        return Ok(());
    }
    let records = Records(&subject.scope);
    let theirs = observed.heads.keys().filter(|revision| !observed.intact.contains(revision));
    for revision in Vec::from_iter(theirs.copied()) {
        if let Some((head, Some(mut record))) = records.read(revision).await?
            && record.asks_for_server_side_apply()
        {
            record.ask_for_client_side_apply();
            observed.heads.insert(revision, records.set_status(&head, Some(record.clone()), head.status).await?);
            observed.records.entry(revision).and_modify(|read| *read = Arc::new(record));
        }
    }
    Ok(())
}

/// What an adopted record holds is taken on with it. What anyone else's holds is only alleged.
fn list_unvouched(observed: &mut Observed, objects: &[Object]) {
    let claim = if observed.standing == Standing::Unpinned { Claim::Held } else { Claim::Alleged };
    for object in objects {
        observed.ledger.inventory.entry(object.key.clone()).or_insert(claim);
    }
}

async fn begin(
    pass: &mut Pass<'_>,
    observed: &mut Observed,
    inputs: &Resolved,
    candidate: Candidate,
    wanted: BTreeSet<ObjectKey>,
) -> Result<(), Failure> {
    let (subject, Candidate { record, encoded, entry, pin }) = (pass.subject, candidate);
    let (records, revision, reason) = (Records(&subject.scope), entry.revision, entry.reason);
    // A crash may have come between the ledger's note of a failure and the record's.
    let has_failed = observed.standing == Standing::Unfinished && observed.ledger.progress.failure.is_some();
    let is_unmarked = |status: RecordStatus| status.is_pending() || has_failed && status != RecordStatus::Failed;
    if let Some(unfinished) = observed.newest().filter(|head| is_unmarked(head.status)).map(|head| head.revision) {
        let description = format!("Given up for revision {revision}");
        observed.set_status(subject, unfinished, RecordStatus::Failed, Some(description)).await?;
    }
    let statuses: Vec<_> = observed.heads.values().map(|head| (head.revision, head.status)).collect();
    let mut surplus = history::surplus(&statuses, subject.desired.policy.history_limit);
    // After a crash, the original is what this revision would be copied from again.
    surplus.retain(|old| Some(*old) != entry.copy_of);
    let retained: Vec<u32> = observed.heads.keys().copied().filter(|old| !surplus.contains(old)).collect();
    history::announce(&mut observed.ledger, entry, &wanted, &retained);
    if let Some(pin) = pin {
        (observed.ledger.pin, observed.ledger.inputs) = (pin, inputs.digests.clone());
        pass.memory.harmless_inputs = None;
    }
    observed.save().await?;
    if reason == Reason::Installed
        && observed.heads.is_empty()
        && !observed.confirms_absence(subject, pass.inbox.known_since()).await?
    {
        observed.secret.delete().await?;
        return Err(Failure::passing("the release's records have just appeared"));
    }
    let Some(head) = records.create(&record, &encoded, &subject.desired.owner).await? else {
        // Someone else's install came first. With a ledger, their release would be taken over unasked.
        if observed.standing == Standing::Absent {
            observed.secret.delete().await?;
        }
        return Err(Failure::passing(format!("revision {revision} has just appeared")));
    };
    subject.site.metrics.revisions.get_or_create(&[("reason", reason.to_string())]).inc();
    observed.heads.insert(revision, head);
    observed.records.insert(revision, record);
    observed.intact.push(revision);
    observed.standing = Standing::Unfinished;
    Ok(())
}

/// Enters the deployed record in the ledger with a new pin, and makes no revision.
pub async fn accept(
    pass: &mut Pass<'_>,
    observed: &mut Observed,
    inputs: &Resolved,
    manifest_hash: String,
    draft: Option<Draft>,
) -> Result<Flow, Failure> {
    let subject = pass.subject;
    let newest = observed.newest().and_then(|head| Some((head.clone(), observed.records.get(&head.revision)?.clone())));
    let (Some((head, record)), Some(draft)) = (newest, draft) else { return Ok(Flow::Again) };
    let is_new = observed.standing != Standing::Deployed;
    if is_new {
        let objects = objects_of(subject, &record, &inputs.crds).await?;
        check_records(subject, observed, head.revision).await?;
        if !pass.hold_finalizer_if_current().await? {
            return Ok(Flow::Unchanged);
        }
        keep_helm_working(subject, observed).await?;
        let entry = accepted_entry(subject, &record, manifest_hash, draft.secrecy);
        history::enter(&mut observed.ledger, entry, &Vec::from_iter(observed.heads.keys().copied()));
        observed.ledger.inventory.extend(objects.into_iter().map(|object| (object.key, Claim::Held)));
    }
    let ledger = &mut observed.ledger;
    if draft.pin != ledger.pin {
        ledger.progress.given_up = None;
    }
    if is_new {
        ledger.progress = Progress { given_up: ledger.progress.given_up.take(), ..Progress::default() };
    }
    (ledger.pin, ledger.inputs, pass.memory.harmless_inputs) = (draft.pin, inputs.digests.clone(), None);
    // The label first: were it to fail after the ledger, nothing would bring us back to it.
    if head.owner != Some(subject.desired.owner.label()) {
        Records(&subject.scope).set_owner(&head, Some(&subject.desired.owner)).await?;
    }
    observed.save().await?;
    if is_new {
        pass.tell(Severity::Normal, "Adopted", &format!("revision {} agrees with the spec, and stands", head.revision))
            .await;
    }
    Ok(Flow::Again)
}

fn accepted_entry(subject: &Subject<'_>, record: &Record, manifest_hash: String, secrecy: Secrecy) -> Entry {
    Entry {
        revision: record.version,
        reason: Reason::Adopted,
        action: Action::Upgrade,
        generation: subject.desired.generation,
        manifest_hash,
        record_digest: record.digest(),
        chart_version: subject.scrub(&record.chart_field("version")),
        at: record.info.last_deployed.as_ref().and_then(|time| time.parse().ok()).unwrap_or_else(Timestamp::now),
        summary: "taken as it was".into(),
        secrecy,
        copy_of: None,
        succeeded: true,
        unproven: false,
    }
}
