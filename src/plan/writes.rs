//! What each step writes to the pin and to Helm's records.
//!
//! Each function gives its writes in the order in which they must be made. A crash may come after any of them, and
//! [`decide`](super::decide) then finds the way on from what is stored.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Changes, Content, State, Stored, history, tries};
use crate::api::actions::{ActionPolicy, ApplyMethod};
use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::manifest::ObjectKey;
use crate::storage::{
    Action, Claim, Deletions, Entry, Head, Inputs, Pin, Predecessor, Progress, Provenance, Record, RecordStatus,
    RenderSnapshot, Secrecy, Tries,
};

pub enum Write {
    Pin(Box<Pin>),
    /// Creates the record of the revision that the pin announces. The text is the record as Helm stores it.
    CreateRecord(Arc<Record>, String),
    /// Gives a record another status, and perhaps another description.
    SetStatus(u32, RecordStatus, Option<String>),
    /// Puts the resource's label on a record, or takes it off.
    SetOwned(u32, bool),
    /// Rewrites a record that Helm 4 made with server-side apply. Helm's later use of it would otherwise conflict with
    /// the fields that we take over.
    UseClientSideApply(u32),
    DeleteRecord(u32),
}

impl From<Pin> for Write {
    fn from(pin: Pin) -> Self {
        Self::Pin(Box::new(pin))
    }
}

impl Stored {
    /// Makes a write in memory alone, for someone who asks what would follow it.
    pub fn apply(&mut self, write: Write, now: Timestamp) {
        match write {
            Write::Pin(pin) => self.pin = *pin,
            Write::CreateRecord(record, _) => {
                self.heads.insert(record.version, Head::of_unstored(&record, &self.pin.owner, now));
                self.records.insert(record.version, record.into());
            }
            Write::SetStatus(revision, status, _) => {
                if let Some(head) = self.heads.get_mut(&revision) {
                    head.status = status;
                    head.written = now;
                }
            }
            Write::SetOwned(revision, is_owned) => {
                if let Some(head) = self.heads.get_mut(&revision) {
                    head.owner = is_owned.then(|| self.pin.owner.label());
                }
            }
            Write::DeleteRecord(revision) => {
                self.heads.remove(&revision);
                self.records.remove(&revision);
            }
            Write::UseClientSideApply(_) => {}
        }
    }
}

/// What a manifest was rendered from, and how.
#[derive(Clone)]
pub struct Rendered {
    pub inputs: Inputs,
    pub snapshot: RenderSnapshot,
}

fn mark_failed(revision: u32, description: String) -> Write {
    Write::SetStatus(revision, RecordStatus::Failed, Some(description))
}

/// What the pin says of a manifest, besides its place in the history.
pub struct Described {
    pub generation: i64,
    pub manifest_hash: String,
    pub chart_version: String,
    pub secrecy: Secrecy,
    pub summary: String,
    pub provenance: Provenance,
}

impl Described {
    fn entry(self, record: &Record, cause: Cause, action: Action, at: Timestamp) -> Entry {
        let Self { generation, manifest_hash, chart_version, secrecy, summary, provenance } = self;
        Entry {
            revision: record.version,
            cause,
            action,
            generation,
            manifest_hash,
            record_digest: record.digest(),
            chart_version,
            at,
            summary,
            secrecy,
            copy_of: None,
            succeeded: false,
            unproven: false,
            failure: None,
            has_unvouched_hooks: false,
            spec: None,
            provenance,
        }
    }
}

pub fn action_for(stored: &Stored, cause: Cause) -> Action {
    if cause == Cause::RolledBack { Action::Rollback } else { stored.next_action() }
}

pub fn policy_for(action: Action, policy: &Policy) -> ActionPolicy {
    match action {
        Action::Install => policy.actions.install,
        Action::Upgrade => policy.actions.upgrade,
        Action::Rollback => policy.actions.rollback,
        Action::Delete => policy.actions.uninstall,
    }
}

/// Whether the next revision stands in for a server-side apply. `original` is the record that it repeats, if it repeats one.
pub fn is_server_side(stored: &Stored, action: Action, policy: &Policy, original: Option<&Record>) -> bool {
    match policy_for(action, policy).apply_method {
        ApplyMethod::Own | ApplyMethod::ClientSide => false,
        ApplyMethod::ServerSide => true,
        ApplyMethod::AsBefore => {
            original.or(stored.newest_record().map(Arc::as_ref)).is_some_and(Record::asks_for_server_side_apply)
        }
    }
}

/// Makes `record` the pending record of the next revision.
pub fn number(stored: &Stored, record: &mut Record, cause: Cause, now: Timestamp) {
    let action = action_for(stored, cause);
    record.renumber(stored.next_revision(), stored.newest_record().map(Arc::as_ref), now);
    record.info.status = RecordStatus::during(action);
    record.info.description = format!("Preparing {}: {cause}", action.word());
}

/// The objects that may exist because of the release, given those that records without a pin entry list.
pub fn with_unvouched(stored: &Stored, unvouched: &BTreeSet<ObjectKey>) -> Pin {
    // The objects of an adopted record are adopted with it. Any other record may be forged.
    let claim = if stored.state() == State::Unpinned { Claim::Held } else { Claim::Alleged };
    let mut pin = stored.pin.clone();
    for key in unvouched {
        pin.inventory.entry(key.clone()).or_insert(claim);
    }
    pin
}

/// A revision that has passed its checks.
pub struct Revision {
    pub cause: Cause,
    pub content: Content,
    /// A record that [`number`] has prepared.
    pub record: Arc<Record>,
    pub encoded: String,
    pub described: Described,
    pub objects: BTreeSet<ObjectKey>,
    /// Those of them that don't exist yet.
    pub absent: BTreeSet<ObjectKey>,
    /// None for a copy of a record, which keeps what the pin has.
    pub render: Option<Rendered>,
    /// The revision of someone else's that this one follows, if that is to be the way back.
    pub adopted: Option<Entry>,
}

/// Begins a revision. The pin is written before the record, so that a retry after a crash repeats the same render.
pub fn begin(stored: &Stored, revision: Revision, changes: &Changes, policy: &Policy, now: Timestamp) -> Vec<Write> {
    let Revision { cause, content, record, encoded, described, objects, absent, render, adopted } = revision;
    let mut writes = keep_helm_working(stored, policy);
    // A crash may have come between the pin's note of a failure and the record's.
    let has_failed = stored.state() == State::Unfinished && stored.pin.progress.failure.is_some();
    let is_unmarked = |status: RecordStatus| status.is_pending() || has_failed && status != RecordStatus::Failed;
    let given_up = stored.newest().filter(|head| is_unmarked(head.status)).map(|head| head.revision);
    writes.extend(given_up.map(|old| mark_failed(old, format!("Given up for revision {}", record.version))));

    let copy_of = content.original();
    let status_of = |old: u32, status| (old, if Some(old) == given_up { RecordStatus::Failed } else { status });
    let statuses: Vec<_> = stored.heads.values().map(|head| status_of(head.revision, head.status)).collect();
    let surplus = history::surplus(&statuses, policy.history_limit);
    // The original of a copy stays, because after a crash the revision would be copied from it again.
    let retained: Vec<u32> =
        stored.heads.keys().copied().filter(|old| !surplus.contains(old) || Some(*old) == copy_of).collect();
    let mut pin = stored.pin.clone();
    let entry = described.entry(&record, cause, action_for(stored, cause), now);
    let spec = match &render {
        Some(render) => policy.follows_inputs().then(|| render.inputs.spec.clone()),
        None => copy_of.and_then(|original| pin.entry(original)?.spec.clone()),
    };
    pin.entries.extend(adopted);
    history::announce(&mut pin, Entry { copy_of, spec, ..entry }, &objects, &retained);
    pin.inventory.extend(changes.spares.keys().map(|key| (key.clone(), Claim::Spared)));
    if policy_for(action_for(stored, cause), policy).cleans_up {
        pin.progress.created = absent;
    }
    pin.progress.deletions = Some(Deletions { pruned: changes.deletes.clone(), recreated: changes.recreates.clone() });
    if !policy.follows_inputs() {
        pin.tries = Default::default();
    }
    if let Some(Rendered { inputs, snapshot }) = render {
        pin.inputs = inputs;
        pin.render = snapshot;
    }
    if pin.predecessor.is_some() {
        pin.predecessor = Some(Predecessor::replaced_by(&changes.place, &pin.inputs));
    }
    writes.extend([pin.into(), Write::CreateRecord(record, encoded)]);
    writes
}

fn keep_helm_working(stored: &Stored, policy: &Policy) -> Vec<Write> {
    let is_takeover = matches!(stored.state(), State::Unpinned | State::Foreign)
        && policy.actions.upgrade.apply_method == ApplyMethod::Own;
    let others = stored.heads.keys().filter(|revision| is_takeover && stored.intact(**revision).is_none());
    others.copied().map(Write::UseClientSideApply).collect()
}

/// Ends the newest revision, which has been applied whole.
pub fn succeed(stored: &Stored, policy: &Policy, now: Timestamp) -> Vec<Write> {
    let mut pin = stored.pin.clone();
    let Some(entry) = pin.entries.last_mut() else { return Vec::new() };
    let deployed =
        || stored.heads.values().filter(|head| head.status == RecordStatus::Deployed).map(|head| head.revision);
    let older = deployed().filter(|old| *old != entry.revision);
    let mut writes: Vec<_> = older.map(|old| Write::SetStatus(old, RecordStatus::Superseded, None)).collect();
    if deployed().all(|revision| revision != entry.revision) {
        let description: String = match entry.action {
            Action::Install => "Install complete".into(),
            Action::Rollback => format!("Rollback to {}", entry.copy_of.unwrap_or_default()),
            _ => format!("Upgrade complete: {}", entry.cause),
        };
        let description = description + &entry.provenance.approval();
        writes.push(Write::SetStatus(entry.revision, RecordStatus::Deployed, Some(description)));
    }
    entry.succeeded = true;
    entry.failure = None;
    if entry.action == Action::Rollback && policy.follows_inputs() {
        pin.tries.last.iter_mut().for_each(|failed| failed.at = now);
    }
    let has_probation = tries::has_probation(policy, entry.action);
    pin.predecessor = None;
    pin.progress.probation = now.checked_add(policy.timeout).ok().filter(|_| has_probation);
    pin.progress.failure = None;
    writes.push(pin.into());
    writes
}

/// The pin and status keep this many bytes of each revision's failure.
const LONGEST_KEPT_FAILURE: usize = 1024;

/// The pin whose newest entry says why its revision has come to nothing.
pub fn with_failure(mut pin: Pin, message: &str) -> Pin {
    if let Some(last) = pin.entries.last_mut() {
        last.failure = Some(message[..message.floor_char_boundary(LONGEST_KEPT_FAILURE)].into());
    }
    pin
}

/// The objects for whose Pods the newest revision may be waiting. It is empty if that revision has succeeded, or has a failure
/// to show already.
pub fn awaited_by_unfinished(pin: &Pin) -> Vec<ObjectKey> {
    if pin.entries.last().is_none_or(|last| last.succeeded || last.failure.is_some()) {
        return Vec::new();
    }
    if pin.progress.waiting_since.is_some() {
        return pin.inventory.keys().cloned().collect();
    }
    let running = pin.started_hooks.iter().filter(|started| started.run == pin.progress.run);
    running.flat_map(|started| started.tasks.iter().cloned()).collect()
}

/// Marks the newest revision failed, and writes `tries` with it. A retry that fails as before writes nothing, unless it is
/// counted.
pub fn fail(stored: &Stored, tries: Tries, message: &str) -> Vec<Write> {
    let mut pin = stored.pin.clone();
    let Some(last) = pin.entries.last_mut() else { return Vec::new() };
    last.succeeded = false;
    let mark = mark_failed(
        last.revision,
        format!("Failed to {}{}: {message}", last.action.word(), last.provenance.approval()),
    );
    let is_marked = stored.heads.get(&last.revision).is_none_or(|head| head.status == RecordStatus::Failed);
    pin.tries = tries;
    pin.progress.probation = None;
    pin.progress.waiting_since = None;
    pin.progress.failure = Some(message.into());
    if pin != stored.pin {
        return vec![with_failure(pin, message).into(), mark];
    }
    Vec::from_iter((!is_marked).then_some(mark))
}

/// Marks our pending record failed, since it locks Helm's users out. The revision may still be resumed.
pub fn unlock(stored: &Stored, description: &str) -> Vec<Write> {
    Vec::from_iter(stored.own_pending().map(|head| mark_failed(head.revision, description.into())))
}

/// Marks someone else's unfinished record failed, and says so in words.
pub fn break_lock(stored: &Stored) -> Option<(Write, String)> {
    let head = stored.newest()?;
    let description = format!("revision {} was left {} past the timeout", head.revision, head.status.word());
    Some((mark_failed(head.revision, description.clone()), description))
}

pub fn begin_probation(stored: &Stored, deadline: Timestamp) -> Write {
    let mut pin = stored.pin.clone();
    pin.progress.probation = Some(deadline);
    pin.into()
}

/// `is_proven` is false if the probation ends only because the policy no longer asks for a rollback.
pub fn end_probation(stored: &Stored, is_proven: bool) -> Write {
    let mut pin = stored.pin.clone();
    pin.progress.probation = None;
    pin.progress.proven = is_proven;
    pin.into()
}

/// A record that stands as it is, with the render that the pin is to have for it.
pub struct Accepted {
    pub render: Rendered,
    /// None if the pin has the record already.
    pub adopted: Option<Adopted>,
}

pub struct Adopted {
    pub described: Described,
    pub objects: BTreeSet<ObjectKey>,
}

/// The entry for a deployed record of someone else's.
pub fn adopted_entry(described: Described, record: &Record, now: Timestamp) -> Entry {
    let at = record.info.last_deployed.as_ref().and_then(|time| time.parse().ok()).unwrap_or(now);
    Entry { succeeded: true, ..described.entry(record, Cause::Adopted, Action::Upgrade, at) }
}

/// Enters the newest record in the pin with a new render, and makes no revision.
pub fn accept(stored: &Stored, Accepted { render, adopted }: Accepted, policy: &Policy, now: Timestamp) -> Vec<Write> {
    let (Some(head), Some(record)) = (stored.newest(), stored.newest_record()) else { return Vec::new() };
    let mut writes = keep_helm_working(stored, policy);
    let mut pin = stored.pin.clone();
    if policy.follows_inputs() {
        // The failed revision is no longer asked for, and the rollback has made what is.
        pin.tries.last = None;
        if let Some(last) = pin.entries.last_mut().filter(|last| adopted.is_none() && last.action == Action::Rollback) {
            last.action = Action::Upgrade;
        }
    }
    if render.snapshot != pin.render {
        pin.progress.given_up = None;
    }
    if let Some(Adopted { described, objects }) = adopted {
        let spec = policy.follows_inputs().then(|| render.inputs.spec.clone());
        let entry = Entry { spec, ..adopted_entry(described, record, now) };
        history::enter(&mut pin, entry, &Vec::from_iter(stored.heads.keys().copied()));
        pin.inventory.extend(objects.into_iter().map(|key| (key, Claim::Held)));
        pin.progress = Progress { given_up: pin.progress.given_up.take(), ..Progress::default() };
    }
    pin.inputs = render.inputs;
    pin.render = render.snapshot;
    pin.planned = None;
    pin.predecessor = None;
    // The label is written first. If it failed after the pin was written, no later pass would come back to it.
    writes.extend((!stored.is_labelled_ours()).then_some(Write::SetOwned(head.revision, true)));
    writes.push(pin.into());
    writes
}

/// What a release at rest has to write, which is nearly always nothing. `installed_crds` is the digest of the `crds/`
/// that this pass has applied, if it has.
pub fn rest(stored: &Stored, inputs: &Inputs, installed_crds: Option<&str>) -> Option<Write> {
    // A chart with lookups keeps its inputs current. After a restart, a changed lookup would otherwise be blamed on
    // inputs that changed nothing, and a revision with that cause prunes. The spec differs here if its chart has moved.
    let is_outdated =
        !stored.pin.render.lookups.is_empty() && stored.pin.inputs != *inputs || stored.pin.inputs.spec != inputs.spec;
    if !is_outdated && installed_crds.is_none() {
        return None;
    }
    let mut pin = stored.pin.clone();
    pin.inputs = inputs.clone();
    if let Some(digest) = installed_crds {
        pin.crds = digest.into();
        pin.admitted_crds = digest.into();
        pin.planned = None;
    }
    Some(pin.into())
}

/// Hands the release to `shard`. None if that shard has it already.
pub fn move_to_shard(stored: &Stored, shard: &str) -> Option<Write> {
    (stored.pin.shard != shard).then(|| {
        let mut pin = stored.pin.clone();
        pin.shard = shard.into();
        pin.into()
    })
}
