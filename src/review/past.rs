//! What a stored revision changed, for `why`.

use serde::Serialize;
use serde_json::Value;

use super::caller::act_as_caller;
use crate::api::status::HistoryEntry;
use crate::failure::{Failure, Reason};
use crate::fields::drift;
use crate::plan::Stored;
use crate::plan::effects::{Bodies, Comparison};
use crate::plan::status::Deployed;
use crate::reconcile::assess::{bodies, documents};
use crate::reconcile::observe::read_record;
use crate::reconcile::{Context, Desired, Release, explain};
use crate::storage::{Pin, RecordStatus, Secrecy};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PastRevision {
    pub revision: u32,
    /// The revision that it is compared with. None for the first, and if no earlier record is left.
    pub previous: Option<u32>,
    pub chart_version: String,
    pub changes: Vec<PastChange>,
}

#[derive(Serialize)]
pub struct PastChange {
    pub object: String,
    pub change: &'static str,
    /// Each as `path: old -> new`.
    pub fields: Vec<String>,
}

/// The pin, if the caller may read it, and the list of records. Everything is read with the caller's own rights.
pub(super) async fn read_heads(release: &Release<'_>) -> Result<Stored, Failure> {
    let pin = release.scope.pins.read(&release.desired.id).await.ok().and_then(|(_, pin)| pin);
    let mut stored =
        Stored::without_records(pin.unwrap_or_else(|| Pin::new(release.desired.owner.clone(), String::new())));
    stored.heads = release.scope.records().heads().await?.into_iter().map(|head| (head.revision, head)).collect();
    Ok(stored)
}

/// Reads a record's objects and hooks, and learns its secrets.
pub(super) async fn read(release: &Release<'_>, stored: &mut Stored, revision: u32) -> Result<Bodies, Failure> {
    read_record(release, stored, revision).await?;
    let missing =
        || Failure::new(Reason::ReferenceNotFound, format!("Helm has no readable record of revision {revision}"));
    let record = stored.record(revision).ok_or_else(missing)?;
    // Test hooks change nothing in the release, and many charts name theirs at random.
    let documents = documents(&record.without_test_hooks().into()).await?;
    bodies(release, documents, &[]).await
}

/// The history that the pin gives, for a resource whose CRD has no place for it. It is empty unless the caller may read the pin.
pub async fn pinned_history(context: &mut Context, mut desired: Desired) -> Result<Vec<HistoryEntry>, Failure> {
    act_as_caller(context, &mut desired).await;
    let stored = read_heads(&Release::connected(context, &desired).await?).await?;
    Ok(Deployed::of(&stored, 0).into_history())
}

/// Compares a revision with `against`, or else with the last one before it that was deployed.
pub async fn past_revision(
    context: &mut Context,
    mut desired: Desired,
    revision: u32,
    against: Option<u32>,
) -> Result<PastRevision, String> {
    act_as_caller(context, &mut desired).await;
    let release = Release::connected(context, &desired).await.map_err(|failure| failure.message)?;
    let compared = async { compare(&release, &mut read_heads(&release).await?, revision, against).await };
    compared.await.map_err(|failure| release.scrub(&failure.message))
}

pub(super) async fn compare(
    release: &Release<'_>,
    stored: &mut Stored,
    revision: u32,
    against: Option<u32>,
) -> Result<PastRevision, Failure> {
    // An automatic rollback undoes the failed revision, and not the one that it goes back to.
    let is_rollback = stored.pin.entry(revision).is_some_and(|entry| entry.copy_of.is_some());
    let mut earlier = stored.heads.range(..revision).rev();
    let previous = earlier.find(|(_, head)| is_rollback || head.status != RecordStatus::Failed).map(|(old, _)| *old);
    let previous = against.or(previous);
    let new = read(release, stored, revision).await?;
    let old = match previous {
        Some(previous) => read(release, stored, previous).await?,
        None => Bodies::new(),
    };
    let both = || previous.into_iter().chain([revision]);
    // Without the pin, any chart that looks something up may have copied a Secret.
    let secrecy = |revision| match stored.pin.entry(revision) {
        Some(entry) => entry.secrecy,
        None if stored.record(revision).is_some_and(|record| record.may_look_up_secrets()) => Secrecy::Anything,
        None => Secrecy::Values,
    };
    let secrecy = both().map(secrecy).max().unwrap_or_default();
    let describe = |(key, old, new): (_, Option<&Value>, Option<&Value>)| {
        let differences = old.zip(new).map(|(old, new)| drift::changes(old, new)).unwrap_or_default();
        let field = |difference| explain::field(release, key, difference, secrecy);
        let fields = differences.iter().map(field).map(|field| release.scrub(&field)).collect();
        PastChange { object: release.scrub(&format!("{key}")), change: explain::verb(old, new), fields }
    };
    let changes = Comparison::new(old, new, None).differing().map(describe).collect();
    let chart_version = stored.record(revision).map(|record| release.scrub(&record.chart_field("version")));
    Ok(PastRevision { revision, previous, chart_version: chart_version.unwrap_or_default(), changes })
}

/// Hides the secrets of a release's newest record in some lines. Fails if the caller may not read that record.
pub async fn scrub_as_release(context: &mut Context, mut desired: Desired, lines: &str) -> Result<Vec<String>, String> {
    act_as_caller(context, &mut desired).await;
    let release = Release::connected(context, &desired).await.map_err(|failure| failure.message)?;
    let learn = async {
        let mut stored = read_heads(&release).await?;
        for revision in Vec::from_iter(stored.heads.keys().rev().take(2).copied()) {
            read(&release, &mut stored, revision).await?;
        }
        Ok::<_, Failure>(())
    };
    learn.await.map_err(|failure| release.scrub(&failure.message))?;
    Ok(lines.lines().map(|line| release.scrub(line)).collect())
}
