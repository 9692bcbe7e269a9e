//! Makes the plan's writes to the pin and to Helm's records.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::api::status::Cause;
use crate::failure::Failure;
use crate::plan::Stored;
use crate::plan::writes::Write;
use crate::reconcile::Release;
use crate::reconcile::observe::{Observed, read_record};
use crate::storage::{Pin, PinSecret, Record, RecordStatus};

pub struct Writer<'a> {
    pub release: &'a Release<'a>,
    secret: PinSecret,
    has_pin: bool,
    certainty: Certainty,
    /// The watch of Helm's records sets this when they may have changed since the observation. None without a watch.
    have_records_changed: Option<Arc<AtomicBool>>,
    stored: Stored,
}

/// Whether the observation is right about the pin. See [`Observed::is_pin_unread`].
#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Right,
    Unchecked,
    Wrong,
}

impl<'a> Writer<'a> {
    pub fn new(release: &'a Release<'a>, observed: &Observed) -> Self {
        Self {
            release,
            secret: observed.secret.clone(),
            has_pin: observed.is_pinned,
            certainty: if observed.is_pin_unread { Certainty::Unchecked } else { Certainty::Right },
            have_records_changed: None,
            stored: observed.stored.clone(),
        }
    }

    /// Lets a first install do without a second list of the records, unless the watch has set this flag.
    pub fn watching(self, have_records_changed: Arc<AtomicBool>) -> Self {
        Self { have_records_changed: Some(have_records_changed), ..self }
    }

    /// What was observed, with the writes and staged changes that have been made since.
    pub fn stored(&self) -> &Stored {
        &self.stored
    }

    /// Whether the resource has a pin in the cluster.
    pub fn has_pin(&self) -> bool {
        self.has_pin
    }

    /// Whether the observation is known to be right about the pin.
    pub fn is_certain(&self) -> bool {
        self.certainty == Certainty::Right
    }

    /// Reads a pin that has only been taken to be absent. Returns false if the release has to be observed again.
    pub async fn confirm_observation(&mut self) -> Result<bool, Failure> {
        if self.certainty == Certainty::Unchecked {
            self.certainty = match self.release.scope.pins.read(&self.release.desired.id).await {
                Ok((secret, _)) if secret.resource_version().is_none() => Certainty::Right,
                Err(failure) if failure.is_outage() => return Err(failure),
                // A whole observation reports any other failure, and listens for its end.
                _ => Certainty::Wrong,
            };
        }
        Ok(self.is_certain())
    }

    /// A copy of the pin, for the plan to make the next one from.
    pub fn pin(&self) -> Pin {
        self.stored.pin.clone()
    }

    /// Takes on a pin without writing it. It is for changes that a retry would only repeat, which can therefore wait
    /// for the next write.
    pub fn stage(&mut self, pin: Pin) {
        self.stored.pin = pin;
    }

    /// Makes the writes in order, and stops at the first that fails.
    pub async fn write(&mut self, writes: impl IntoIterator<Item = Write>) -> Result<(), Failure> {
        let (records, owner) = (self.release.scope.records(), &self.release.desired.owner);
        for write in Vec::from_iter(writes) {
            match write {
                Write::Pin(pin) => {
                    self.secret.write(&pin).await?;
                    self.stored.pin = *pin;
                    self.has_pin = true;
                    self.certainty = Certainty::Right;
                }
                Write::CreateRecord(record, encoded) => self.create_record(record, &encoded).await?,
                Write::SetStatus(revision, status, description) => {
                    self.set_status(revision, status, description).await?
                }
                Write::SetOwned(revision, is_owned) => {
                    if let Some(head) = self.stored.heads.get_mut(&revision) {
                        *head = records.set_owner(head, is_owned.then_some(owner)).await?;
                    }
                }
                Write::UseClientSideApply(revision) => self.use_client_side_apply(revision).await?,
                Write::DeleteRecord(revision) => {
                    if let Some(head) = self.stored.heads.get(&revision) {
                        records.delete(head).await?;
                        self.stored.heads.remove(&revision);
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes the pin under its present name, and then deletes the Secret that it was found in, if that was another.
    pub async fn settle_pin(&mut self) -> Result<(), Failure> {
        self.write([self.pin().into()]).await?;
        if self.stored.pin.moved_from.is_some() {
            self.release.scope.pins.delete_moved(&self.stored.pin).await?;
            self.stored.pin.moved_from = None;
            self.write([self.pin().into()]).await?;
        }
        Ok(())
    }

    pub async fn delete_pin(&mut self) -> Result<(), Failure> {
        self.release.scope.pins.delete_moved(&self.stored.pin).await?;
        self.secret.delete().await
    }

    async fn create_record(&mut self, record: Arc<Record>, encoded: &str) -> Result<(), Failure> {
        let (records, revision) = (self.release.scope.records(), record.version);
        let Some(cause) = self.stored.last().map(|entry| entry.cause) else { return Ok(()) };
        // Creating the record fails if its revision exists. Only a list shows other revisions, as from a restored backup.
        let is_first = cause == Cause::Installed && self.stored.heads.is_empty();
        let may_have_appeared = self.have_records_changed.as_ref().is_none_or(|flag| flag.load(Ordering::Relaxed));
        let has_lost_race = is_first && may_have_appeared && !records.heads().await?.is_empty();
        let created = match has_lost_race {
            true => None,
            false => records.create(&record, encoded, Some(&self.release.desired.owner), self.stored.newest()).await?,
        };
        let Some(head) = created else {
            // Someone else's install came first. With a pin, their release would be taken over unasked.
            if cause == Cause::Installed {
                self.secret.delete().await?;
            }
            return Err(Failure::transient("a record of the release has just appeared"));
        };
        self.release.context.metrics.revisions.get_or_create(&[("reason", cause.to_string())]).inc();
        self.stored.heads.insert(revision, head);
        self.stored.records.insert(revision, record.into());
        Ok(())
    }

    async fn set_status(
        &mut self,
        revision: u32,
        status: RecordStatus,
        description: Option<String>,
    ) -> Result<(), Failure> {
        let stored = &mut self.stored;
        if stored.record(revision).is_none() {
            read_record(self.release, stored, revision).await?;
        }
        let Some(head) = stored.heads.get(&revision) else { return Ok(()) };
        let runs = stored.last().filter(|last| last.revision == revision).map(|_| &stored.pin.progress.hooks);
        let record = stored.record(revision).map(|record| {
            let mut record = Record::clone(record);
            record.info.description = description.unwrap_or(record.info.description);
            record.info.status = status;
            record.note_runs(runs.map_or(&[], Vec::as_slice));
            record
        });
        let head = self.release.scope.records().set_status(head, record.clone(), status).await?;
        stored.heads.insert(revision, head);
        if let Some((read, record)) = stored.records.get_mut(&revision).zip(record) {
            read.record = Arc::new(record);
        }
        Ok(())
    }

    async fn use_client_side_apply(&mut self, revision: u32) -> Result<(), Failure> {
        let records = self.release.scope.records();
        if let Some((head, Some(mut record))) = records.read(revision).await?
            && record.asks_for_server_side_apply()
        {
            record.set_apply_method(false);
            self.stored.heads.insert(revision, records.set_status(&head, Some(record.clone()), head.status).await?);
            self.stored.records.entry(revision).and_modify(|read| *read = Arc::new(record).into());
        }
        Ok(())
    }
}
