//! Which revision a rollback goes to, and what that changes.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value};

use super::caller::act_as_caller;
use super::past::{self, PastChange};
use crate::api::requests::HoldRequest;
use crate::api::status::{Cause, HistoryEntry};
use crate::api::values::ValuesKind;
use crate::failure::{Failure, Reason};
use crate::plan::Stored;
use crate::plan::gate::hold;
use crate::reconcile::inputs::merged_values;
use crate::reconcile::inputs::value_digests::{self, at, is_same};
use crate::reconcile::observe::read_record;
use crate::reconcile::{Context, Desired, Release};
use crate::storage::{Action, Entry, Provenance, RecordStatus, Secrecy};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RollbackPreview {
    /// The revision to go back to. None leaves the choice to the operator, as the caller may not read Helm's records.
    pub to: Option<u32>,
    /// The newest revision, which `changes` start from.
    pub from: Option<u32>,
    pub chart_version: String,
    /// The newest revisions, which only rotated a Secret, and so aren't what is to be undone.
    pub passed_over: Vec<u32>,
    /// None if the caller may not read Helm's records.
    pub changes: Option<Vec<PastChange>>,
    /// The referenced Secrets, if an earlier value of one of them comes back, or may.
    pub restored_secrets: Vec<String>,
}

/// Why there is no preview.
pub enum NoRollback {
    /// The release has no earlier revision that would do.
    NoTarget(String),
    Failed(String),
}

impl RollbackPreview {
    /// `history` is what the resource's status has. It stands in for a pin that the caller may not read.
    pub async fn read(
        context: &mut Context,
        mut desired: Desired,
        history: &[HistoryEntry],
        to: Option<u32>,
    ) -> Result<Self, NoRollback> {
        act_as_caller(context, &mut desired).await;
        let references =
            desired.spec.iter().flat_map(|spec| &spec.values_from).filter(|it| it.kind == ValuesKind::Secret);
        let secrets = Vec::from_iter(BTreeSet::from_iter(references.map(|reference| reference.name.clone())));
        let release = match Release::connected(context, &desired).await {
            Ok(release) => release,
            Err(failure) if failure.is_outage() => return Err(NoRollback::Failed(failure.value_free().to_string())),
            Err(_) => return Ok(Self { to, restored_secrets: secrets, ..Self::default() }),
        };
        match Self::of(&release, history, to, &secrets).await {
            Err(failure) if failure.reason == Reason::Forbidden => {
                Ok(Self { to, restored_secrets: secrets, ..Self::default() })
            }
            Err(failure) => Err(NoRollback::Failed(release.scrub(&failure.message))),
            Ok(found) => found.map_err(NoRollback::NoTarget),
        }
    }

    async fn of(
        release: &Release<'_>,
        history: &[HistoryEntry],
        to: Option<u32>,
        secrets: &[String],
    ) -> Result<Result<Self, String>, Failure> {
        let mut stored = past::read_heads(release).await?;
        // The pin's entries say which values are secrets, so those that stand in for them are kept apart.
        let mut choice = stored.clone();
        if choice.pin.entries.is_empty() {
            choice.pin.entries = entries_without_pin(release, &mut stored, history).await?;
        }
        let from_secrets = match &release.desired.spec {
            Ok(spec) if !secrets.is_empty() => merged_values(release, spec).await.ok().map(|given| given.from_secrets),
            _ => Some(Vec::new()),
        };
        // Without the pin, and for revisions of an earlier operator, only the records show a rotation.
        let mut rotations = Vec::new();
        for index in (1..choice.pin.entries.len()).rev() {
            let [before, entry] = [index - 1, index].map(|index| &choice.pin.entries[index]);
            let (revisions, pointers) =
                ([before.revision, entry.revision], from_secrets.as_deref().unwrap_or_default());
            let is_rotation = entry.provenance.is_rotation
                || entry.cause == Cause::ValuesChanged
                    && is_rotation(release, &mut stored, revisions, pointers).await?;
            if !is_rotation {
                break;
            }
            rotations.push(entry.revision);
            choice.pin.entries[index].provenance.is_rotation = true;
        }
        let target = match hold::target(&choice, &HoldRequest { to, ..HoldRequest::default() }) {
            Ok(entry) => entry.revision,
            Err(why) => return Ok(Err(why)),
        };
        let goes_further = to.is_none() && rotations.last().is_some_and(|oldest| target + 1 < *oldest);
        let passed_over = if goes_further { rotations } else { Vec::new() };
        let present = stored.newest().map(|head| head.revision);
        let compared = past::compare(release, &mut stored, target, present).await?;
        let [old, new] = [Some(target), present].map(|revision| values_of(&stored, revision));
        let restores = from_secrets.is_none_or(|pointers| {
            pointers.iter().any(|it| at(&old, it).is_some() && !is_same(at(&old, it), at(&new, it)))
        });
        Ok(Ok(Self {
            to: Some(target),
            from: present,
            chart_version: compared.chart_version,
            passed_over,
            changes: Some(compared.changes),
            restored_secrets: if restores { secrets.to_vec() } else { Vec::new() },
        }))
    }
}

fn values_of(stored: &Stored, revision: Option<u32>) -> Map<String, Value> {
    revision.and_then(|revision| stored.record(revision)?.config.clone()).unwrap_or_default()
}

/// Whether two revisions have the same chart, and differ in no other values than those at `from_secrets`.
async fn is_rotation(
    release: &Release<'_>,
    stored: &mut Stored,
    revisions: [u32; 2],
    from_secrets: &[String],
) -> Result<bool, Failure> {
    for revision in revisions {
        read_record(release, stored, revision).await?;
    }
    let [one, other] = revisions.map(|revision| stored.record(revision).map(|record| record.chart_field("version")));
    let [old, new] = revisions.map(|revision| values_of(stored, Some(revision)));
    Ok(one.is_some() && one == other && value_digests::is_rotation(&old, &new, from_secrets))
}

/// What Helm's records and the status say in the place of the pin, oldest first.
async fn entries_without_pin(
    release: &Release<'_>,
    stored: &mut Stored,
    history: &[HistoryEntry],
) -> Result<Vec<Entry>, Failure> {
    let mut entries: Vec<Entry> = Vec::new();
    for head in Vec::from_iter(stored.heads.values().cloned()) {
        read_record(release, stored, head.revision).await?;
        let Some(record) = stored.record(head.revision) else { continue };
        let shown = history.iter().find(|entry| entry.revision == head.revision);
        let manifest_hash = crate::manifest::digest(&record.manifest);
        let original = entries.iter().find(|entry| entry.manifest_hash == manifest_hash).map(|entry| entry.revision);
        entries.push(Entry {
            revision: head.revision,
            cause: shown.map_or(Cause::ValuesChanged, |entry| entry.reason),
            action: Action::Upgrade,
            generation: 0,
            manifest_hash,
            record_digest: String::new(),
            chart_version: String::new(),
            at: head.written,
            summary: String::new(),
            secrecy: Secrecy::Nothing,
            copy_of: original.filter(|_| record.info.description.starts_with("Rollback to")),
            succeeded: matches!(head.status, RecordStatus::Deployed | RecordStatus::Superseded),
            unproven: shown.is_some_and(|entry| entry.unproven),
            failure: None,
            has_unvouched_hooks: false,
            spec: None,
            provenance: Provenance::default(),
        });
    }
    Ok(entries)
}
