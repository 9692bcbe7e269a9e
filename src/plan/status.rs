//! The one place that decides what status says. A kind may then put it into its own words.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::gate::{hold, promotion, words};
use super::stored::ReadRecord;
use super::{Outcome, Stored};
use crate::api::ReleaseId;
use crate::api::conventions::EchoedRequests;
use crate::api::status::{
    CONTESTED, Cause, Condition, DRIFTED, HEALTHY, HELD, HistoryEntry, Plan, READY, RECONCILED, RECONCILING, SHARED,
    Status, Truth, UNHEALTHY, UPGRADE_PENDING,
};
use crate::api::upgrades::WaitsFor;
use crate::failure::{Failure, Reason};
use crate::message::{ValueFree, printable, some_of, value_free};
use crate::storage::Head;

/// A record of someone else's may have any text for its chart's version.
const LONGEST_VERSION: usize = 128;

/// This is added to a timeout, because a record's time is rounded down to the second.
const ROUNDING: Duration = Duration::from_secs(1);

/// This stands between what isn't ready and why.
const CAUSES: &str = ". Cause: ";

/// The part of status that the records and the pin give.
#[derive(Clone)]
pub struct Deployed {
    status: Status,
    /// When the deployed record was written.
    since: Timestamp,
    /// Until when the resource's other releases may take to roll out, if one of them is unready.
    others_due: Option<Timestamp>,
    /// The message of the condition Held, while there is a hold.
    held: Option<String>,
}

impl Deployed {
    pub fn of(stored: &Stored, history_limit: u32) -> Self {
        let deployed = stored.deployed().filter(|_| stored.last().is_some());
        let ours = stored.pin.entries.iter().rev().filter_map(|entry| {
            Some(HistoryEntry {
                revision: entry.revision,
                status: stored.heads.get(&entry.revision)?.status.word(),
                reason: entry.cause,
                generation: entry.generation,
                manifest_hash: entry.manifest_hash.clone(),
                chart_version: entry.chart_version.clone(),
                deployed_at: format!("{:.0}", entry.at),
                summary: entry.summary.clone(),
                failure: entry.failure.clone(),
                approved_by: entry.provenance.approved_by.clone(),
                chart_digest: entry.provenance.chart_digest.clone(),
                value_digests: entry.provenance.value_digests.clone(),
                unproven: entry.unproven,
                ready: None,
            })
        });
        let mut history: Vec<_> =
            stored.external().filter_map(|head| external_entry(stored, head)).chain(ours).collect();
        let entry = deployed.and_then(|head| history.iter().find(|entry| entry.revision == head.revision)).cloned();
        history.truncate(if history_limit == 0 { usize::MAX } else { history_limit as usize });
        history.shrink_to_fit();
        let status = Status {
            revision: deployed.map(|head| head.revision),
            manifest_hash: entry.as_ref().map(|entry| entry.manifest_hash.clone()).filter(|hash| !hash.is_empty()),
            chart_version: entry.map(|entry| entry.chart_version),
            history,
            ..Status::default()
        };
        Self {
            status,
            since: stored.deployed().map(|head| head.written).unwrap_or_default(),
            others_due: None,
            held: hold::message(&stored.pin),
        }
    }

    pub fn into_history(self) -> Vec<HistoryEntry> {
        self.status.history
    }
}

/// What can be said of a revision that someone else has made. Its manifest has a hash only if it repeats one of ours.
fn external_entry(stored: &Stored, head: &Head) -> Option<HistoryEntry> {
    let ReadRecord { record, digest } = stored.records.get(&head.revision)?;
    let repeated = stored.pin.entries.iter().rfind(|entry| entry.record_digest == *digest);
    let deployed_at = record.info.last_deployed.as_ref().and_then(|time| time.parse().ok()).unwrap_or(head.written);
    Some(HistoryEntry {
        revision: head.revision,
        status: head.status.word(),
        reason: Cause::External,
        generation: stored.last()?.generation,
        manifest_hash: repeated.map(|entry| entry.manifest_hash.clone()).unwrap_or_default(),
        chart_version: printable(&record.chart_field("version")).chars().take(LONGEST_VERSION).collect(),
        deployed_at: format!("{deployed_at:.0}"),
        summary: match repeated {
            Some(entry) => format!("made by someone else, with the manifest of revision {}", entry.revision),
            None => "made by someone else".into(),
        },
        failure: None,
        approved_by: None,
        chart_digest: None,
        value_digests: None,
        unproven: false,
        ready: None,
    })
}

/// Whether a resource's spec is newer than its status, and that status says that the deployed revision has never been
/// ready. Nothing but status remembers this.
pub fn was_never_ready(resource: &Value, stored: &Stored) -> bool {
    let status = Status::deserialize(&resource["status"]).unwrap_or_default();
    let is_rolling_out =
        |ready: &Condition| [Reason::Progressing, Reason::Timeout].iter().any(|reason| ready.reason == reason.name());
    resource["metadata"]["generation"] != status.observed_generation
        && status.revision == stored.deployed().map(|head| head.revision)
        && status.is_true(RECONCILED)
        && status.condition(READY).is_some_and(is_rolling_out)
}

/// Whether status says that the deployed revision is ready, or was once.
pub fn was_ever_ready(resource: &Value, stored: &Stored) -> bool {
    let status = Status::deserialize(&resource["status"]).unwrap_or_default();
    status.revision.is_none_or(|shown| stored.deployed().is_some_and(|head| head.revision == shown))
        && status.condition(READY).is_some_and(|ready| ready.status == Truth::True || ready.reason == UNHEALTHY)
}

/// Whether status says that the present spec isn't ready.
pub fn is_shown_unready(resource: &Value) -> bool {
    let status = Status::deserialize(&resource["status"]).unwrap_or_default();
    resource["metadata"]["generation"] == status.observed_generation
        && status.condition(READY).is_some_and(|ready| ready.status == Truth::False)
}

/// The message of a `Reconciled` that is true.
pub fn applied_message(revision: Option<u32>) -> String {
    revision.map_or("the spec is applied".into(), |revision| format!("revision {revision} is applied"))
}

/// What is known of a release's live objects. Each list has one line of words for each object or field.
#[derive(Clone, Default)]
pub struct ObjectReport {
    pub unready: Vec<String>,
    /// How many of the unready objects wait only for their controller to look at their latest generation.
    pub unobserved: usize,
    /// Why Pods aren't ready, or aren't made.
    pub causes: Vec<String>,
    /// Whether some causes have yet to be looked for, as after a restart.
    pub are_causes_unknown: bool,
    /// The Pods that hold up a StatefulSet until a person deletes them.
    pub stuck_pods: Vec<String>,
    pub drifted: Vec<String>,
    /// The same as `drifted`, for Events.
    pub drifted_value_free: Vec<ValueFree>,
    /// These lines name only objects, paths and managers.
    pub contested: Vec<String>,
    pub shared: Vec<String>,
}

/// Whether an upgrade is held back.
#[derive(Clone, Default)]
pub enum PendingPlan {
    /// That can't be told for now, so this part of status stays as it is.
    #[default]
    Unknown,
    Nothing,
    Waiting(Box<Plan>),
}

impl PendingPlan {
    /// Status has room for one plan, and one that needs a person comes first.
    fn urgency(&self) -> u8 {
        match self {
            Self::Nothing => 0,
            Self::Unknown => 1,
            Self::Waiting(plan) if plan.waits_for != WaitsFor::Approval => 2,
            Self::Waiting(_) => 3,
        }
    }
}

/// All that there is to say about one release, or about several together.
#[derive(Clone)]
pub struct Report {
    pub outcome: Outcome,
    /// Why a revision or its tests last failed, if this process has seen that and the spec hasn't been applied since.
    pub last_failure: Option<ValueFree>,
    /// None leaves that part of status as it is.
    pub deployed: Option<Deployed>,
    /// How long the workloads have to roll out.
    pub timeout: Duration,
    pub objects: ObjectReport,
    pub plan: PendingPlan,
    /// See [`Status::newer_version`]. It is empty if there is none, and None leaves status as it is.
    pub newer_version: Option<String>,
    /// Whether a request to reconcile has yet to be met.
    pub is_asking: bool,
    /// None unless the release's kind has a status of another controller's design.
    pub details: Option<Arc<Details>>,
}

#[derive(Clone, Default)]
pub struct Details {
    /// What the kind has noted of the release's records.
    pub described: Value,
    /// The requests that a pass has dealt with.
    pub requests: EchoedRequests,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            last_failure: None,
            deployed: None,
            timeout: Duration::ZERO,
            objects: ObjectReport::default(),
            plan: PendingPlan::Nothing,
            newer_version: None,
            is_asking: false,
            details: None,
        }
    }
}

impl Report {
    /// The summary of a resource, and one report for each of its releases. `own` is about the work apart from them.
    ///
    /// None until every release has something to say, unless it is already clear that something is wrong.
    pub fn of_resource(own: Self, releases: Vec<(&ReleaseId, Option<Self>)>) -> Option<(Self, Vec<Self>)> {
        let is_wrong = |report: &Self| matches!(report.outcome, Outcome::Failed(_) | Outcome::Waiting(_));
        let known = || releases.iter().filter_map(|(_, report)| report.as_ref());
        if known().count() < releases.len() && !known().chain([&own]).any(is_wrong) {
            return None;
        }
        let named = releases.iter().map(|(id, report)| {
            let mut report = report.clone().unwrap_or_else(|| Outcome::Applied.into());
            if releases.len() > 1 {
                report.outcome = report.outcome.map(|failure| failure.about(format_args!("the release {id}")));
                if let PendingPlan::Waiting(plan) = &mut report.plan {
                    plan.release = Some(id.to_string());
                }
            }
            report
        });
        let summary = Self::merge(named.chain([own]));
        let unknown = || Outcome::Waiting(Failure::new(Reason::Progressing, "waiting for its turn")).into();
        Some((summary, releases.into_iter().map(|(_, report)| report.unwrap_or_else(unknown)).collect()))
    }

    /// The report of a resource with several parts. It has the revision and history of the first release, the worst
    /// outcome, and the objects of all.
    fn merge(reports: impl IntoIterator<Item = Self>) -> Self {
        let severity = |outcome: &Outcome| match outcome {
            Outcome::Applied => 0,
            Outcome::Unconfirmed(_) => 1,
            Outcome::Waiting(_) => 2,
            Outcome::Failed(_) => 3,
        };
        let add = |mut all: Self, Self { outcome, last_failure, objects, deployed, timeout, plan, is_asking, .. }| {
            if PendingPlan::urgency(&plan) > all.plan.urgency() {
                all.plan = plan;
            }
            all.is_asking |= is_asking;
            if let Some((first, other)) = all.deployed.as_mut().zip(deployed).filter(|_| !objects.unready.is_empty()) {
                first.others_due = first.others_due.max(other.since.checked_add(timeout + ROUNDING).ok());
            }
            if severity(&outcome) > severity(&all.outcome) {
                all.outcome = outcome;
                all.last_failure = last_failure;
            }
            all.objects.unready.extend(objects.unready);
            all.objects.unobserved += objects.unobserved;
            all.objects.causes.extend(objects.causes);
            all.objects.are_causes_unknown |= objects.are_causes_unknown;
            all.objects.stuck_pods.extend(objects.stuck_pods);
            all.objects.drifted.extend(objects.drifted);
            all.objects.drifted_value_free.extend(objects.drifted_value_free);
            all.objects.contested.extend(objects.contested);
            all.objects.shared.extend(objects.shared);
            all
        };
        reports.into_iter().reduce(add).unwrap_or_else(|| Outcome::Applied.into())
    }

    /// What an Event says of the outcome. None if the spec is applied.
    pub fn value_free_cause(&self) -> Option<ValueFree> {
        let (Outcome::Unconfirmed(failure) | Outcome::Waiting(failure) | Outcome::Failed(failure)) = &self.outcome
        else {
            return None;
        };
        let follows_a_failure = matches!(
            failure.reason,
            Reason::RolledBack | Reason::Retrying | Reason::RetriesExceeded | Reason::TestFailed
        );
        Some(match self.last_failure.as_ref().filter(|_| follows_a_failure) {
            Some(cause) => value_free!("{}: {}", failure.reason.name(), cause),
            None => failure.value_free().clone(),
        })
    }

    /// How long the workloads still have to roll out.
    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let elapsed = now.duration_since(self.deployed.as_ref()?.since).try_into().unwrap_or_default();
        Some((self.timeout + ROUNDING).saturating_sub(elapsed).max(self.time_left_of_others(now)))
    }

    fn time_left_of_others(&self, now: Timestamp) -> Duration {
        let due = self.deployed.as_ref().and_then(|deployed| deployed.others_due);
        due.and_then(|due| due.duration_since(now).try_into().ok()).unwrap_or_default()
    }

    /// The status for this generation. It equals `previous` unless there is something new to say.
    pub fn status(&self, generation: i64, previous: &Status, now: Timestamp) -> Status {
        let mut status = self.deployed.as_ref().map_or(previous, |deployed| &deployed.status).clone();
        let mut conditions = self.progress(&status, previous, now);
        conditions.iter_mut().for_each(|condition| self.add_causes(condition, previous));
        conditions.iter_mut().for_each(|condition| self.add_stuck_pods(condition));
        status.last_handled_reconcile_at.clone_from(&previous.last_handled_reconcile_at);
        let of_this_spec = Some(previous).filter(|previous| previous.observed_generation == generation);
        status.plan = None;
        match (&self.plan, of_this_spec) {
            (PendingPlan::Waiting(plan), _) => {
                status.plan = Some(Plan::clone(plan));
                let reason = format!("{:?}", plan.waits_for);
                conditions.push(Condition::new(UPGRADE_PENDING, Truth::True, &reason, words::message(plan)));
            }
            (PendingPlan::Unknown, Some(previous)) => {
                status.plan.clone_from(&previous.plan);
                conditions.extend(previous.condition(UPGRADE_PENDING).cloned());
            }
            _ => {}
        }
        conditions.extend(match &self.deployed {
            Some(deployed) => deployed.held.as_ref().map(|held| Condition::new(HELD, Truth::True, "RolledBack", held)),
            None => previous.condition(HELD).cloned(),
        });
        // `Ready` is false already while a new spec waits, and so can't tell of the workloads.
        let waits = matches!(&self.outcome, Outcome::Waiting(failure) if failure.reason == Reason::UpgradePending);
        if waits && self.objects.unready.len() > self.objects.unobserved {
            conditions.push(Condition::new(
                HEALTHY,
                Truth::False,
                UNHEALTHY,
                some_of(self.objects.unready.iter().cloned(), "; "),
            ));
        }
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
            // Some kinds allow any character in a name.
            condition.message = printable(&condition.message);
        }
        (status.observed_generation, status.conditions) = (generation, conditions);
        status.stamp(previous, now);
        status.newer_version = match &self.newer_version {
            Some(known) => Some(known.clone()).filter(|version| !version.is_empty()),
            None => previous.newer_version.clone(),
        };
        promotion::note_ready_periods(&mut status, previous, self.objects.unready.is_empty(), now);
        status
    }

    /// Adds to a condition that is about unready workloads or a running hook why their Pods aren't ready.
    fn add_causes(&self, condition: &mut Condition, previous: &Status) {
        let is_about_pods = match &self.outcome {
            Outcome::Failed(_) => false,
            _ => [Reason::Progressing.name(), Reason::Timeout.name(), UNHEALTHY].contains(&&*condition.reason),
        };
        let opening = format!("{}{CAUSES}", condition.message);
        let earlier = previous.condition(&condition.kind).filter(|old| old.message.starts_with(&opening));
        match earlier.filter(|_| self.objects.are_causes_unknown) {
            _ if !is_about_pods => {}
            Some(old) => condition.message.clone_from(&old.message),
            None if self.objects.causes.is_empty() => {}
            None => condition.message = opening + &some_of(self.objects.causes.iter().cloned(), "; "),
        }
    }

    fn add_stuck_pods(&self, condition: &mut Condition) {
        let notices = some_of(self.objects.stuck_pods.iter().cloned(), "; ");
        // A message that is taken over from the previous status has them already.
        if condition.status != Truth::True && condition.kind == READY && !condition.message.ends_with(&notices) {
            condition.message += &format!(". {notices}");
        }
    }

    /// The conditions Reconciled and Ready, and Reconciling or Stalled if either is true.
    fn progress(&self, status: &Status, previous: &Status, now: Timestamp) -> Vec<Condition> {
        if let Outcome::Waiting(failure) | Outcome::Failed(failure) = &self.outcome {
            let handling = failure.reason.handling();
            let third = handling.condition.map(|kind| (kind, Truth::True));
            let all = [(RECONCILED, Truth::False), (READY, handling.ready)].into_iter().chain(third);
            return all.map(|(kind, truth)| Condition::new(kind, truth, handling.name, &failure.message)).collect();
        }
        let applied = Condition::new(RECONCILED, Truth::True, "Reconciled", applied_message(status.revision));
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
            Readiness::Unhealthy => Condition::new(READY, Truth::False, UNHEALTHY, unready),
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
        } else if !self.time_left_of_others(now).is_zero() {
            // Status has only the first release's revision, so it can't show whether another's has ever been ready.
            Readiness::Progressing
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
