//! The one place that decides what status says. A kind may then put it into its own words.

use std::time::Duration;

use jiff::Timestamp;

use super::{Outcome, Stored};
use crate::api::status::{
    CONTESTED, Condition, DRIFTED, HistoryEntry, READY, RECONCILED, RECONCILING, SHARED, Status, Truth,
};
use crate::failure::Reason;
use crate::message::{printable, some_of};

/// The part of status that the records and the pin give.
#[derive(Clone)]
pub struct Deployed {
    status: Status,
    /// When the deployed record was written.
    since: Timestamp,
}

impl Deployed {
    pub fn of(stored: &Stored, history_limit: u32) -> Self {
        let deployed = stored.deployed();
        let entry = deployed.and_then(|head| stored.pin.entry(head.revision));
        let history = stored.pin.entries.iter().rev().filter_map(|entry| {
            Some(HistoryEntry {
                revision: entry.revision,
                status: stored.heads.get(&entry.revision)?.status.word(),
                reason: entry.cause,
                generation: entry.generation,
                manifest_hash: entry.manifest_hash.clone(),
                chart_version: entry.chart_version.clone(),
                deployed_at: format!("{:.0}", entry.at),
                summary: entry.summary.clone(),
            })
        });
        let status = Status {
            revision: deployed.filter(|_| stored.last().is_some()).map(|head| head.revision),
            manifest_hash: entry.map(|entry| entry.manifest_hash.clone()),
            chart_version: entry.map(|entry| entry.chart_version.clone()),
            history: history.take(if history_limit == 0 { usize::MAX } else { history_limit as usize }).collect(),
            ..Status::default()
        };
        Self { status, since: deployed.map(|head| head.written).unwrap_or_default() }
    }
}

/// What is known of a release's live objects. Each list has one line of words for each object or field.
#[derive(Clone, Default)]
pub struct ObjectReport {
    pub unready: Vec<String>,
    /// How many of the unready objects wait only for their controller to look at their latest generation.
    pub unobserved: usize,
    pub drifted: Vec<String>,
    pub contested: Vec<String>,
    pub shared: Vec<String>,
}

/// All that there is to say about one release, or about several together.
#[derive(Clone)]
pub struct Report {
    pub outcome: Outcome,
    /// None leaves that part of status as it is.
    pub deployed: Option<Deployed>,
    /// How long the workloads have to roll out.
    pub timeout: Duration,
    pub objects: ObjectReport,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, deployed: None, timeout: Duration::ZERO, objects: ObjectReport::default() }
    }
}

impl Report {
    /// The report of a resource with several parts. It has the revision and history of the first release, the worst
    /// outcome, and the objects of all.
    pub fn merge(reports: impl IntoIterator<Item = Self>) -> Self {
        let severity = |outcome: &Outcome| match outcome {
            Outcome::Applied => 0,
            Outcome::Unconfirmed(_) => 1,
            Outcome::Waiting(_) => 2,
            Outcome::Failed(_) => 3,
        };
        let add = |mut all: Self, Self { outcome, objects, .. }| {
            if severity(&outcome) > severity(&all.outcome) {
                all.outcome = outcome;
            }
            all.objects.unready.extend(objects.unready);
            all.objects.unobserved += objects.unobserved;
            all.objects.drifted.extend(objects.drifted);
            all.objects.contested.extend(objects.contested);
            all.objects.shared.extend(objects.shared);
            all
        };
        reports.into_iter().reduce(add).unwrap_or_else(|| Outcome::Applied.into())
    }

    /// How long the workloads still have to roll out. A second is added, as the record's time is rounded down.
    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let elapsed = now.duration_since(self.deployed.as_ref()?.since).try_into().unwrap_or_default();
        Some((self.timeout + Duration::from_secs(1)).saturating_sub(elapsed))
    }

    /// The status for this generation. It equals `previous` unless there is something new to say.
    pub fn status(&self, generation: i64, previous: &Status, now: Timestamp) -> Status {
        let mut status = self.deployed.as_ref().map_or(previous, |deployed| &deployed.status).clone();
        let mut conditions = self.progress(&status, previous, now);
        for (kind, reason, findings) in [
            (DRIFTED, "DriftDetected", &self.objects.drifted),
            (CONTESTED, "FieldContested", &self.objects.contested),
            (SHARED, "EntriesAdded", &self.objects.shared),
        ] {
            if !findings.is_empty() {
                conditions.push(Condition::new(kind, Truth::True, reason, some_of(findings.iter().cloned(), "; ")));
            }
        }
        for condition in &mut conditions {
            let unchanged = previous.condition(&condition.kind).filter(|old| old.status == condition.status);
            let since = unchanged.and_then(|old| old.last_transition_time.clone());
            condition.last_transition_time = since.or_else(|| Some(format!("{now:.0}")));
            condition.observed_generation = Some(generation);
            // Some kinds allow any character in a name.
            condition.message = printable(&condition.message);
        }
        (status.observed_generation, status.conditions) = (generation, conditions);
        status
    }

    /// The conditions Reconciled and Ready, and Reconciling or Stalled if either is true.
    fn progress(&self, status: &Status, previous: &Status, now: Timestamp) -> Vec<Condition> {
        if let Outcome::Waiting(failure) | Outcome::Failed(failure) = &self.outcome {
            let handling = failure.reason.handling();
            let third = handling.condition.map(|kind| (kind, Truth::True));
            let all = [(RECONCILED, Truth::False), (READY, handling.ready)].into_iter().chain(third);
            return all.map(|(kind, truth)| Condition::new(kind, truth, handling.name, &failure.message)).collect();
        }
        let what = status.revision.map_or("the spec".into(), |revision| format!("revision {revision}"));
        let applied = Condition::new(RECONCILED, Truth::True, "Reconciled", format!("{what} is applied"));
        let unready = some_of(self.objects.unready.iter().cloned(), "; ");
        let readiness = self.readiness(status, previous, now);
        let reconciling = match (&self.outcome, readiness) {
            (Outcome::Unconfirmed(failure), _) => Some((failure.reason, failure.message.clone())),
            (_, Readiness::Progressing) => Some((Reason::Progressing, unready.clone())),
            _ => None,
        };
        let ready = match readiness {
            Readiness::Ready => Condition::new(READY, Truth::True, "Ready", "all workloads have rolled out"),
            Readiness::Progressing => Condition::new(READY, Truth::False, Reason::Progressing.name(), unready),
            Readiness::TimedOut => Condition::new(READY, Truth::False, Reason::Timeout.name(), unready),
            Readiness::Unhealthy => Condition::new(READY, Truth::False, "Unhealthy", unready),
        };
        let reconciling =
            reconciling.map(|(reason, message)| Condition::new(RECONCILING, Truth::True, reason.name(), message));
        [applied, ready].into_iter().chain(reconciling).collect()
    }

    fn readiness(&self, status: &Status, previous: &Status, now: Timestamp) -> Readiness {
        // Only the previous status remembers whether this revision has ever been ready.
        let had_timed_out = previous.condition(READY).is_some_and(|ready| ready.reason == Reason::Timeout.name());
        let was_unhealthy = previous.is_true(RECONCILED) && !previous.is_true(RECONCILING) && !had_timed_out;
        if self.objects.unready.is_empty() {
            Readiness::Ready
        } else if previous.revision == status.revision && (previous.is_true(READY) || was_unhealthy) {
            Readiness::Unhealthy
        } else if self.time_left(now).is_some_and(|left| left.is_zero()) {
            Readiness::TimedOut
        } else {
            Readiness::Progressing
        }
    }
}

#[derive(Clone, Copy)]
enum Readiness {
    Ready,
    Progressing,
    TimedOut,
    /// The workloads of this revision were ready once.
    Unhealthy,
}
