//! From what a pass found to a status. Nothing here does I/O.

use std::time::Duration;

use jiff::Timestamp;

use super::explain::some_of;
use super::observe::Observed;
use super::scrub::printable;
use crate::api::status::{
    CONTESTED, Condition, DRIFTED, HistoryEntry, READY, RECONCILED, RECONCILING, SHARED, STALLED, Status, Truth,
};
use crate::cluster::{Failure, Retry};

const TIMEOUT: &str = "Timeout";

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Applied,
    /// This spec is applied, but whether its chart has changed can't be learnt.
    Unconfirmed(Failure),
    Waiting {
        reason: &'static str,
        message: String,
    },
    Failed(Failure),
    /// Suspended, with something to do.
    Suspended,
}

impl Verdict {
    pub fn map_messages(mut self, change: impl FnOnce(&str) -> String) -> Self {
        if let Self::Unconfirmed(Failure { message, .. })
        | Self::Failed(Failure { message, .. })
        | Self::Waiting { message, .. } = &mut self
        {
            *message = change(message);
        }
        self
    }
}

/// The part of status that the records and the ledger give.
#[derive(Clone)]
pub struct Deployment {
    status: Status,
    /// When the deployed record was written.
    since: Timestamp,
}

impl Deployment {
    pub fn of(observed: &Observed, history_limit: u32) -> Self {
        let deployed = observed.deployed();
        let entry = deployed.and_then(|head| observed.ledger.entry(head.revision));
        let history = observed.ledger.entries.iter().rev().filter_map(|entry| {
            Some(HistoryEntry {
                revision: entry.revision,
                status: observed.heads.get(&entry.revision)?.status.word(),
                reason: entry.reason,
                generation: entry.generation,
                manifest_hash: entry.manifest_hash.clone(),
                chart_version: entry.chart_version.clone(),
                deployed_at: format!("{:.0}", entry.at),
                summary: entry.summary.clone(),
            })
        });
        let status = Status {
            revision: deployed.filter(|_| observed.last().is_some()).map(|head| head.revision),
            manifest_hash: entry.map(|entry| entry.manifest_hash.clone()),
            chart_version: entry.map(|entry| entry.chart_version.clone()),
            history: history.take(if history_limit == 0 { usize::MAX } else { history_limit as usize }).collect(),
            ..Status::default()
        };
        Self { status, since: deployed.map(|head| head.written).unwrap_or_default() }
    }

    /// How long the workloads still have to roll out. The record's time is rounded down to the second.
    pub fn time_left(&self, timeout: Duration, now: Timestamp) -> Duration {
        (timeout + Duration::from_secs(1)).saturating_sub(now.duration_since(self.since).try_into().unwrap_or_default())
    }
}

pub struct Report<'a> {
    pub generation: i64,
    pub verdict: &'a Verdict,
    /// None leaves that part of status as it is.
    pub deployment: Option<&'a Deployment>,
    pub timeout: Duration,
    pub unready: Vec<String>,
    pub drifted: Vec<String>,
    pub contested: Vec<String>,
    pub shared: Vec<String>,
}

impl Report<'_> {
    /// Equal to `previous` unless there is something new to say.
    pub fn status(self, previous: &Status, now: Timestamp) -> Status {
        let mut status = self.deployment.map_or(previous, |deployment| &deployment.status).clone();
        let mut conditions = self.progress(&status, previous, now);
        for (kind, reason, findings) in [
            (DRIFTED, "DriftDetected", self.drifted),
            (CONTESTED, "FieldContested", self.contested),
            (SHARED, "EntriesAdded", self.shared),
        ] {
            if !findings.is_empty() {
                conditions.push(Condition::new(kind, Truth::True, reason, some_of(findings, "; ")));
            }
        }
        for condition in &mut conditions {
            let unchanged = previous.condition(&condition.kind).filter(|old| old.status == condition.status);
            let since = unchanged.and_then(|old| old.last_transition_time.clone());
            condition.last_transition_time = since.or_else(|| Some(format!("{now:.0}")));
            condition.observed_generation = Some(self.generation);
            // Some kinds allow any character in a name.
            condition.message = printable(&condition.message);
        }
        (status.observed_generation, status.conditions) = (self.generation, conditions);
        status
    }

    /// Reconciled and Ready, and Reconciling or Stalled.
    fn progress(&self, status: &Status, previous: &Status, now: Timestamp) -> Vec<Condition> {
        let unapplied = |ready, reason, message: &str, third: Option<&str>| {
            let both =
                [(RECONCILED, Truth::False), (READY, ready)].into_iter().chain(third.map(|kind| (kind, Truth::True)));
            both.map(|(kind, truth)| Condition::new(kind, truth, reason, message)).collect()
        };
        match self.verdict {
            Verdict::Suspended => {
                unapplied(Truth::False, "Suspended", "suspended, and the spec isn't what is deployed", None)
            }
            Verdict::Waiting { reason, message } => unapplied(Truth::False, reason, message, Some(RECONCILING)),
            Verdict::Failed(failure) => {
                let ready = if failure.is_outage() { Truth::Unknown } else { Truth::False };
                let stalled = matches!(failure.retry, Retry::Hopeless | Retry::OnChange);
                unapplied(ready, failure.reason, &failure.message, Some(if stalled { STALLED } else { RECONCILING }))
            }
            Verdict::Applied | Verdict::Unconfirmed(_) => {
                let revision = status.revision.unwrap_or_default();
                let applied =
                    Condition::new(RECONCILED, Truth::True, "Reconciled", format!("revision {revision} is applied"));
                let ready = self.ready(status, previous, now);
                let reconciling = match self.verdict {
                    Verdict::Unconfirmed(failure) => Some((failure.reason, &failure.message)),
                    _ => (ready.reason == "Progressing").then_some(("Progressing", &ready.message)),
                };
                let reconciling =
                    reconciling.map(|(reason, message)| Condition::new(RECONCILING, Truth::True, reason, message));
                [applied, ready].into_iter().chain(reconciling).collect()
            }
        }
    }

    fn ready(&self, status: &Status, previous: &Status, now: Timestamp) -> Condition {
        if self.unready.is_empty() {
            return Condition::new(READY, Truth::True, "Ready", "all workloads have rolled out");
        }
        let timed_out = previous.condition(READY).is_some_and(|ready| ready.reason == TIMEOUT);
        let was_unhealthy = previous.is_true(RECONCILED) && !previous.is_true(RECONCILING) && !timed_out;
        let reason = if previous.revision == status.revision && (previous.is_true(READY) || was_unhealthy) {
            "Unhealthy"
        } else if self.deployment.is_some_and(|deployment| deployment.time_left(self.timeout, now).is_zero()) {
            TIMEOUT
        } else {
            "Progressing"
        };
        Condition::new(READY, Truth::False, reason, some_of(self.unready.iter().cloned(), "; "))
    }
}
