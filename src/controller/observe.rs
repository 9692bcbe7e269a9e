//! Reading what is stored about a release, and whether it is this resource's to drive.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::adapter::Adapter;
use super::site::Subject;
use crate::api::chart_release::AdoptionPolicy;
use crate::cluster::storage::{Head, LedgerSecret, OWNER_LABEL, Records};
use crate::cluster::{Failure, Kind, Object, RecordIndex, hooks, off_thread};
use crate::plan::{self, Newest, Standing, history};
use crate::release::{Action, Entry, Ledger, Owner, Record, RecordHook, RecordStatus, Secrecy};

/// How many failed attempts are read for what they may have applied.
const ATTEMPTS_READ: usize = 5;
/// How old the news may be that a release has no records. An install makes sure before it creates one.
const RECENT: Duration = Duration::from_secs(1);

pub struct Observed {
    pub secret: LedgerSecret,
    /// With no entries until the release is claimed.
    pub ledger: Ledger,
    pub heads: BTreeMap<u32, Head>,
    /// The newest record, and the others that the next step may need.
    pub records: BTreeMap<u32, Arc<Record>>,
    /// Those of `records` that are as the ledger says. Only they are ever applied.
    pub intact: Vec<u32>,
    pub standing: Standing,
    /// The owner of a ledger that outlived it.
    vacated: Option<Owner>,
    /// [`RECENT`] before this observation began.
    recently: Instant,
}

pub fn conflict(message: String) -> Failure {
    Failure::stalled("Conflict", message)
}

/// Fails with a conflict unless the release is, or may become, this resource's.
pub async fn observe(subject: &Subject<'_>) -> Result<Observed, Failure> {
    let records = Records(&subject.scope);
    let index = records.listen();
    let mut observed = Observed::ledger_only(subject).await;
    if let (Ok(indexed), Some(index)) = (&mut observed, index) {
        if indexed.read_from_index(subject, &index).await? {
            return observed;
        }
        indexed.forget_records();
    }
    // This error comes first: who may not read the records learns nothing of the release.
    let cached = records.cached_heads(observed.as_ref().ok().map(|observed| &observed.secret)).await?;
    let mut observed = observed?;
    // The cache is believed only where it says what the ledger says.
    let last = observed.last().map(|entry| entry.revision);
    let is_as_expected = match last {
        _ if cached.iter().map(|head| head.revision).max() != last => false,
        Some(last) => records.read(last + 1).await?.is_none(),
        None => true,
    };
    observed.read_records(subject, if is_as_expected { cached } else { records.heads().await? }).await?;
    observed.check_adoption(subject)?;
    Ok(observed)
}

impl Observed {
    pub async fn ledger_only(subject: &Subject<'_>) -> Result<Self, Failure> {
        let (site, desired, now) = (subject.site, subject.desired, Instant::now());
        let recently = now.checked_sub(RECENT).unwrap_or(now);
        let (secret, mut stored) = LedgerSecret::read(&site.api, &site.settings.namespace, &desired.id).await?;
        let vacated = stored.take_if(|ledger| ledger.owner != desired.owner).map(|ledger| ledger.owner);
        if let Some(owner) = &vacated {
            subject.scope.listen(&Kind::secret(), &site.settings.namespace, &secret.name);
            if still_drives(subject, owner).await? {
                return Err(conflict(format!("the release {} belongs to {owner}", desired.id)));
            }
        }
        let ledger = stored.unwrap_or_else(|| Ledger::new(desired.owner.clone(), site.settings.shard.clone()));
        let (heads, records) = Default::default();
        Ok(Self { secret, ledger, heads, records, intact: Vec::new(), standing: Standing::Absent, vacated, recently })
    }

    /// Returns whether the index was enough, which it is only for a release that is at rest or doesn't exist.
    async fn read_from_index(&mut self, subject: &Subject<'_>, index: &RecordIndex) -> Result<bool, Failure> {
        let id = &subject.scope.id;
        let Some(next) = self.last().map(|last| last.revision + 1) else {
            return Ok(index.had_none_since(self.recently, id));
        };
        if let Some(heads) = index.heads(id).filter(|heads| self.is_at_rest_with(heads))
            && Records(&subject.scope).read(next).await?.is_none()
        {
            self.read_records(subject, heads).await?;
        }
        Ok(self.standing == Standing::Deployed)
    }

    fn forget_records(&mut self) {
        (self.heads, self.records, self.intact) = Default::default();
    }

    /// Whether these are the heads that the last revision left behind when it succeeded.
    fn is_at_rest_with(&self, heads: &[Head]) -> bool {
        let (Some(last), Some((newest, older))) = (self.last(), heads.split_last()) else { return false };
        last.succeeded
            && (newest.revision, newest.status) == (last.revision, RecordStatus::Deployed)
            && older.iter().all(|head| matches!(head.status, RecordStatus::Superseded | RecordStatus::Failed))
            && self.ledger.entries.iter().all(|entry| heads.iter().any(|head| head.revision == entry.revision))
    }

    /// That there are no records was learnt from a cache. Once the ledger is stored, this makes sure that there were
    /// none when the resource asked for an install, or at some later time.
    pub async fn confirms_absence(&self, subject: &Subject<'_>, asked: Instant) -> Result<bool, Failure> {
        let records = Records(&subject.scope);
        Ok(records.listen().is_some_and(|index| index.had_none_since(asked.max(self.recently), &subject.scope.id))
            || records.cached_heads(Some(&self.secret)).await?.is_empty())
    }

    pub async fn read_records(&mut self, subject: &Subject<'_>, heads: Vec<Head>) -> Result<(), Failure> {
        self.heads = heads.into_iter().map(|head| (head.revision, head)).collect();
        let first = self.read_newest(subject).await?;
        let newest = self.newest().map(|head| Newest {
            revision: head.revision,
            status: head.status,
            digest: self.records.get(&head.revision).map(|record| record.digest()),
            idle: Timestamp::now().duration_since(head.written).try_into().unwrap_or_default(),
        });
        self.standing = plan::standing(&self.ledger, newest.as_ref(), subject.desired.policy.timeout);
        if self.standing != Standing::Deployed || self.ledger.progress.probation.is_some() {
            let good =
                self.ledger.entries.iter().rev().filter(|entry| entry.succeeded).take(2).chain(self.ledger.last_good());
            let wanted =
                good.chain(self.attempts()).map(|entry| entry.revision).chain(self.last().and_then(|e| e.copy_of));
            let wanted: BTreeSet<u32> = wanted.chain(self.deployed().map(|head| head.revision)).collect();
            for revision in wanted.difference(&first) {
                self.read_record(subject, *revision).await?;
            }
        }
        Ok(())
    }

    /// Reads the list's newest record and the ledger's by name, so that a stale list is never taken for someone else's
    /// work. If they show the list to be stale, reads every record that may exist. Returns the revisions asked for.
    async fn read_newest(&mut self, subject: &Subject<'_>) -> Result<BTreeSet<u32>, Failure> {
        let listed = self.heads.clone();
        let newest =
            BTreeSet::from_iter(listed.keys().last().copied().into_iter().chain(self.last().map(|e| e.revision)));
        for revision in &newest {
            self.read_record(subject, *revision).await?;
        }
        if self.heads == listed {
            return Ok(newest);
        }
        let all: BTreeSet<u32> = listed.into_keys().chain(self.ledger.entries.iter().map(|e| e.revision)).collect();
        for revision in all.difference(&newest) {
            self.read_record(subject, *revision).await?;
        }
        Ok(all)
    }

    pub async fn read_record(&mut self, subject: &Subject<'_>, revision: u32) -> Result<(), Failure> {
        let Some((head, record)) = Records(&subject.scope).read(revision).await? else {
            self.heads.remove(&revision);
            return Ok(());
        };
        self.heads.insert(revision, head);
        let Some(record) = record else { return Ok(()) };
        let entry = self.ledger.entry(revision).filter(|entry| entry.record_digest == record.digest());
        let secrecy = entry.or(self.last()).map_or(Secrecy::Nothing, |entry| entry.secrecy);
        if secrecy > Secrecy::Nothing || !subject.desired.values_from.is_empty() && entry.is_none() {
            let (all, public) = (record.config.clone().unwrap_or_default(), subject.desired.values.clone());
            subject.scrubber.lock().learn_values_except(&all.into(), &public.into());
        }
        record.config.iter().for_each(|config| subject.scrubber.lock().learn_credentials(config));
        self.intact.extend(entry.map(|entry| entry.revision));
        self.records.insert(revision, Arc::new(record));
        Ok(())
    }

    /// How long to wait for a `helm test --filter`. While it runs, our record lacks the hooks that it skips.
    pub fn test_under_way(&self, timeout: Duration) -> Option<Duration> {
        let head = self
            .newest()
            .filter(|head| self.standing == Standing::Foreign && self.ledger.entry(head.revision).is_some())?;
        let is_running =
            |hook: &RecordHook| hook.events.iter().any(|event| event == "test") && hook.last_run["phase"] == "Running";
        let idle = Timestamp::now().duration_since(head.written).try_into().unwrap_or_default();
        timeout
            .checked_sub(idle)
            .filter(|_| self.records.get(&head.revision).is_some_and(|record| record.hooks.iter().any(is_running)))
    }

    /// Whether the newest record carries this resource's label.
    pub fn is_labelled_ours(&self) -> bool {
        self.newest().is_some_and(|head| head.owner == Some(self.ledger.owner.label()))
    }

    pub fn check_adoption(&self, subject: &Subject<'_>) -> Result<(), Failure> {
        let (desired, id) = (subject.desired, &subject.desired.id);
        let Some(newest) = self.newest().filter(|_| self.last().is_none() && self.standing != Standing::Absent) else {
            return Ok(());
        };
        let chart = self.records.get(&newest.revision).map(|record| record.chart_field("name"));
        let refusal = match (&newest.owner, &desired.adapter) {
            _ if self.is_labelled_ours() => return Ok(()),
            (Some(label), _) if self.vacated.as_ref().is_none_or(|owner| owner.label() != *label) => format!(
                "the release {id} belongs to another resource; if that is gone, remove the label {OWNER_LABEL} from its records"
            ),
            _ if desired.policy.adoption == AdoptionPolicy::Never => {
                format!("the Helm release {id} exists already; adoptionPolicy: Release would take it over")
            }
            // Nobody chose this adoption, so a mere likeness of names mustn't replace an application.
            (_, Adapter::Custom(custom)) if chart.as_ref() != Some(&custom.chart_name) => {
                format!("the Helm release {id} exists already, and is of another chart")
            }
            _ => return Ok(()),
        };
        Err(conflict(refusal))
    }

    pub fn newest(&self) -> Option<&Head> {
        self.heads.values().next_back()
    }

    pub fn next_revision(&self) -> u32 {
        history::next_revision(&self.ledger, self.standing, self.newest().map(|head| head.revision))
    }

    pub fn next_action(&self) -> Action {
        history::next_action(&self.ledger, self.standing)
    }

    pub fn deployed(&self) -> Option<&Head> {
        self.heads.values().rfind(|head| head.status == RecordStatus::Deployed)
    }

    pub fn last(&self) -> Option<&Entry> {
        self.ledger.entries.last()
    }

    pub fn last_success(&self) -> Option<&Entry> {
        self.ledger.entries.iter().rfind(|entry| entry.succeeded)
    }

    /// The record of the last success, if it is intact.
    pub fn last_applied(&self) -> Option<&Arc<Record>> {
        self.trusted(self.last_success()?.revision)
    }

    /// The entries since the last success, newest first.
    pub fn attempts(&self) -> impl Iterator<Item = &Entry> {
        self.ledger.entries.iter().rev().take_while(|entry| !entry.succeeded).take(ATTEMPTS_READ)
    }

    pub fn trusted(&self, revision: u32) -> Option<&Arc<Record>> {
        self.records.get(&revision).filter(|_| self.intact.contains(&revision))
    }

    pub async fn save(&mut self) -> Result<(), Failure> {
        self.secret.write(&self.ledger).await
    }

    pub async fn set_status(
        &mut self,
        subject: &Subject<'_>,
        revision: u32,
        status: RecordStatus,
        description: Option<String>,
    ) -> Result<(), Failure> {
        if !self.records.contains_key(&revision) {
            self.read_record(subject, revision).await?;
        }
        let Some(head) = self.heads.get(&revision) else { return Ok(()) };
        let runs = self.last().filter(|last| last.revision == revision).map(|_| &self.ledger.progress.hooks);
        let record = self.records.get(&revision).map(|record| {
            let mut record = Record::clone(record);
            record.info.description = description.unwrap_or(record.info.description);
            record.note_runs(runs.map_or(&[], Vec::as_slice));
            record
        });
        let head = Records(&subject.scope).set_status(head, record, status).await?;
        self.heads.insert(revision, head);
        Ok(())
    }
}

async fn still_drives(subject: &Subject<'_>, owner: &Owner) -> Result<bool, Failure> {
    let site = subject.site;
    if let Some(kind) = subject.scope.catalog().await?.preferred(&owner.group, &owner.kind) {
        subject.scope.listen(kind, &owner.namespace, &owner.name);
    }
    let drives = |resource: Value| {
        let theirs =
            site.adapter_for(owner).and_then(|adapter| adapter.desired(&resource, &site.settings.namespace).ok());
        theirs.is_none_or(|theirs| theirs.id == subject.desired.id)
    };
    Ok(site.read_resource(owner).await?.is_some_and(drives))
}

/// A record's objects, placed in the cluster. `crds` are those from the chart's `crds/`.
pub async fn objects_of(subject: &Subject<'_>, record: &Arc<Record>, crds: &[Value]) -> Result<Vec<Object>, Failure> {
    let mut crds = Cow::Borrowed(crds);
    for hook in record.hooks.iter().filter(|hook| hook.kind == "CustomResourceDefinition") {
        crds.to_mut().extend(hooks::documents(hook, "")?);
    }
    let record = record.clone();
    let documents =
        off_thread(move || record.objects()).await?.map_err(|error| Failure::stalled("InvalidManifest", error))?;
    documents.iter().for_each(|document| subject.scrubber.lock().learn_object(document));
    Object::place(documents, &subject.scope.id.namespace, &*subject.scope.catalog().await?, &crds)
}
