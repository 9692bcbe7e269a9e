//! What is stored about a release, and the state that this puts it in. No chart is needed to know either.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::storage::{Action, Entry, Head, Pin, Record, RecordHook, RecordStatus};

/// How many failed attempts are read for the objects that they may have applied.
const ATTEMPTS_READ: usize = 5;
/// How many revisions of someone else's are read for status.
const EXTERNAL_READ: usize = 10;
/// This name stands among the finished hook events once the manifest itself is applied.
pub(super) const APPLIED: &str = "apply";

#[derive(Clone)]
pub struct Stored {
    /// It has no entries until the operator has made or adopted a revision.
    pub pin: Pin,
    /// The metadata of each of Helm's records.
    pub heads: BTreeMap<u32, Head>,
    /// The newest record, and those others that the next step may need.
    pub records: BTreeMap<u32, ReadRecord>,
}

#[derive(Clone)]
pub struct ReadRecord {
    pub record: Arc<Record>,
    pub digest: String,
}

impl From<Arc<Record>> for ReadRecord {
    fn from(record: Arc<Record>) -> Self {
        Self { digest: record.digest(), record }
    }
}

/// How Helm's records relate to the pin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// There is no release.
    Absent,
    /// There is a release, but no pin for it.
    Unpinned,
    /// Someone else is in the middle of a Helm operation.
    Locked,
    /// The newest revision is ours, and applied.
    Deployed,
    /// The newest revision is ours, and pending or failed.
    Unfinished,
    /// The pin announces a revision that has no record yet.
    Unwritten,
    /// The newest revision is someone else's, or was tampered with.
    Foreign,
    /// Someone else uninstalled the release.
    Removed,
}

impl Stored {
    pub fn without_records(pin: Pin) -> Self {
        Self { pin, heads: BTreeMap::new(), records: BTreeMap::new() }
    }

    pub fn state(&self) -> State {
        let last = self.last();
        let newest = self.newest();
        let is_ours = last
            .zip(newest)
            .is_some_and(|(last, newest)| last.revision == newest.revision && self.intact(newest.revision).is_some());
        if newest.is_some_and(|head| head.status == RecordStatus::Uninstalling || head.status.is_pending() && !is_ours)
        {
            return State::Locked;
        }
        let highest = newest.map_or(0, |head| head.revision);
        match (last, newest.filter(|head| head.status != RecordStatus::Uninstalled)) {
            (None, None) => State::Absent,
            (None, Some(_)) => State::Unpinned,
            (Some(last), _) if !last.succeeded && self.pin.progress.failure.is_none() && last.revision > highest => {
                State::Unwritten
            }
            (Some(_), None) => State::Removed,
            (Some(last), Some(head)) if is_ours && last.succeeded && head.status == RecordStatus::Deployed => {
                State::Deployed
            }
            _ if is_ours => State::Unfinished,
            _ => State::Foreign,
        }
    }

    pub fn newest(&self) -> Option<&Head> {
        self.heads.values().next_back()
    }

    /// The record that Helm takes for deployed.
    pub fn deployed(&self) -> Option<&Head> {
        self.heads.values().rfind(|head| head.status == RecordStatus::Deployed)
    }

    /// The pin's newest entry.
    pub fn last(&self) -> Option<&Entry> {
        self.pin.entries.last()
    }

    pub fn last_success(&self) -> Option<&Entry> {
        self.pin.entries.iter().rfind(|entry| entry.succeeded)
    }

    pub fn record(&self, revision: u32) -> Option<&Arc<Record>> {
        self.records.get(&revision).map(|read| &read.record)
    }

    pub fn newest_record(&self) -> Option<&Arc<Record>> {
        self.record(self.newest()?.revision)
    }

    /// A record that was read and has the digest that the pin gives for it. No other record is ever applied.
    pub fn intact(&self, revision: u32) -> Option<&Arc<Record>> {
        let (read, entry) = (self.records.get(&revision)?, self.pin.entry(revision)?);
        (read.digest == entry.record_digest).then_some(&read.record)
    }

    /// Whether one of the records is the very one that the pin's entry was made for. The same chart and values give the same
    /// digest in any cluster, so the time of the revision counts too.
    pub fn has_own_record(&self) -> bool {
        self.pin.entries.iter().any(|entry| {
            let Some(record) = self.intact(entry.revision) else { return false };
            let deployed = record.info.last_deployed.as_ref().and_then(|time| time.parse::<Timestamp>().ok());
            deployed.is_none_or(|deployed| deployed == entry.at)
        })
    }

    /// The record whose delete hooks an uninstall runs, if there is one.
    pub fn record_with_delete_hooks(&self) -> Option<&Arc<Record>> {
        let has_own_hooks =
            |revision: &&u32| self.pin.entry(**revision).is_some_and(|entry| !entry.has_unvouched_hooks);
        let newest_intact = self.records.keys().rev().filter(has_own_hooks).find_map(|revision| self.intact(*revision));
        newest_intact.filter(|_| self.state() != State::Removed)
    }

    /// Whether there is a release, and no uninstall has begun to delete its objects.
    pub fn is_whole(&self) -> bool {
        self.newest().is_some_and(|head| matches!(head.status, RecordStatus::Deployed | RecordStatus::Failed))
    }

    /// Whether the release has ever been installed whole, by anyone.
    pub fn was_installed(&self) -> bool {
        let is_first_install = |entry: &Entry| entry.action == Action::Install && !entry.succeeded;
        self.state() == State::Unpinned || !self.pin.entries.iter().all(is_first_install)
    }

    /// The record of the newest revision, if that is unfinished and no hook has stopped it before its objects were applied.
    pub fn applied_attempt(&self) -> Option<&Arc<Record>> {
        let progress = &self.pin.progress;
        let is_stopped_early = !progress.events.contains(APPLIED) && progress.hooks.iter().any(|run| !run.succeeded);
        self.intact(self.last().filter(|last| !last.succeeded && !is_stopped_early)?.revision)
    }

    /// The records after the pin's newest entry, which someone else has made. The newest comes first.
    pub fn external(&self) -> impl Iterator<Item = &Head> {
        let last = self.last().map_or(u32::MAX, |last| last.revision);
        self.heads.values().rev().take_while(move |head| head.revision > last).take(EXTERNAL_READ)
    }

    /// The revisions whose records the next step may need, besides the newest.
    pub fn relevant_revisions(&self) -> Vec<u32> {
        let may_go_back = self.pin.progress.probation.is_some() || self.last().is_some_and(|last| last.unproven);
        if self.state() == State::Deployed && !may_go_back {
            return Vec::new();
        }
        let newest_first = || self.pin.entries.iter().rev();
        let good = newest_first().filter(|entry| entry.succeeded).take(2).chain(self.pin.last_good());
        let attempts = newest_first().take_while(|entry| !entry.succeeded).take(ATTEMPTS_READ);
        let original = self.last().and_then(|entry| entry.copy_of);
        let deployed = self.deployed().map(|head| head.revision);
        good.chain(attempts)
            .map(|entry| entry.revision)
            .chain(original)
            .chain(deployed)
            .chain(self.external().map(|head| head.revision))
            .collect()
    }

    /// The newest revisions, back to the good one before the newest that has ended, or to the install.
    pub fn recent_revisions(&self) -> Vec<u32> {
        let (mut recent, mut ended) = (Vec::new(), 0);
        for head in self.heads.values().rev().take(ATTEMPTS_READ) {
            let entry = self.pin.entry(head.revision);
            let is_good = entry.map_or(head.status == RecordStatus::Superseded, |own| own.succeeded && !own.unproven);
            recent.push(head.revision);
            ended += usize::from(!head.status.is_pending());
            if is_good && ended > 1 || entry.is_some_and(|own| own.action == Action::Install) {
                break;
            }
        }
        recent
    }

    /// The number of the next revision. A revision that never got its record gives up its number.
    pub fn next_revision(&self) -> u32 {
        let last = self.last().map_or(0, |last| last.revision);
        let newest = self.newest().map_or(0, |head| head.revision);
        match self.state() {
            State::Unwritten => last,
            State::Removed => newest + 1,
            _ => newest.max(last) + 1,
        }
    }

    /// Whether our newest revision is an install that hasn't succeeded.
    pub fn is_installing(&self) -> bool {
        self.last().is_some_and(|last| last.action == Action::Install && !last.succeeded)
    }

    /// Until an install has succeeded, each try is an install, because its hooks have yet to run.
    pub fn next_action(&self) -> Action {
        match self.state() {
            State::Absent | State::Removed => Action::Install,
            State::Unwritten | State::Unfinished if self.is_installing() => Action::Install,
            _ => Action::Upgrade,
        }
    }

    /// Our own newest record, if it is pending. Helm refuses every operation on a release that has such a record.
    pub fn own_pending(&self) -> Option<&Head> {
        self.newest().filter(|head| head.status.is_pending() && self.state() == State::Unfinished)
    }

    /// How long [our pending record](Self::own_pending) may still lock Helm's users out while its revision can't go on.
    pub fn pending_time_left(&self, timeout: Duration, now: Timestamp) -> Option<Duration> {
        self.own_pending().map(|_| self.time_left(timeout, now))
    }

    /// How much of `timeout` is left since the newest record was last written.
    pub fn time_left(&self, timeout: Duration, now: Timestamp) -> Duration {
        let idle = self.newest().and_then(|head| now.duration_since(head.written).try_into().ok());
        timeout.saturating_sub(idle.unwrap_or_default())
    }

    /// How long to wait for a `helm test --filter`. While it runs, our record lacks the hooks that it skips, and so
    /// looks like someone else's.
    pub fn test_time_left(&self, timeout: Duration, now: Timestamp) -> Option<Duration> {
        let head =
            self.newest().filter(|head| self.state() == State::Foreign && self.pin.entry(head.revision).is_some())?;
        let is_running = |hook: &RecordHook| hook.runs_on("test") && hook.last_run["phase"] == "Running";
        let is_testing = self.record(head.revision)?.hooks.iter().any(is_running);
        Some(self.time_left(timeout, now)).filter(|left| is_testing && !left.is_zero())
    }

    /// Whether the newest record carries the label of the resource that the pin names.
    pub fn is_labelled_ours(&self) -> bool {
        self.newest().is_some_and(|head| head.owner == Some(self.pin.owner.label()))
    }
}
