//! How a pass ends: what it has to report, and when the next one is due.

use std::time::Duration;

use jiff::Timestamp;

use super::gate::words;
use super::{Findings, Stored, Wait};
use crate::api::status::Cause;
use crate::failure::{Culprit, Failure, Reason};
use crate::manifest::ObjectKey;
use crate::message::some_of;

/// How soon a release looks again at a dependency whose status is behind.
const DEPENDENCY_RECHECK: Duration = Duration::from_secs(15);

/// Where a release stands with respect to its spec.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Applied,
    /// The spec is applied, but whether its chart has changed can't be learnt.
    Unconfirmed(Failure),
    /// The spec isn't applied yet, and nothing has gone wrong.
    Waiting(Failure),
    Failed(Failure),
}

impl Outcome {
    pub fn map(self, change: impl FnOnce(Failure) -> Failure) -> Self {
        match self {
            Self::Applied => Self::Applied,
            Self::Unconfirmed(failure) => Self::Unconfirmed(change(failure)),
            Self::Waiting(failure) => Self::Waiting(change(failure)),
            Self::Failed(failure) => Self::Failed(change(failure)),
        }
    }
}

/// What follows a step.
#[derive(Debug, PartialEq)]
pub enum Flow {
    /// What is stored has changed, so the release is observed again.
    Again,
    End(Conclusion),
}

impl Flow {
    /// Ends a pass that has found its resource outdated. A watch may lag, and another pass is on its way.
    pub fn outdated() -> Self {
        Self::End(Update::Keep.into())
    }
}

#[derive(Debug, PartialEq)]
pub struct Conclusion {
    pub update: Update,
    /// When the next pass is due, if no watch or retry starts one earlier.
    pub requeue_after: Option<Duration>,
    /// Whether a change to one of the release's objects calls for a whole pass, and not only for a repair.
    pub awaits_objects: bool,
}

/// What a pass does to the outcome that status shows.
#[derive(Debug, PartialEq)]
pub enum Update {
    Set(Outcome),
    Keep,
    /// The last outcome stays, and this failure goes only to the log.
    Log(Failure),
    /// Status is no longer this worker's to write.
    Withdraw,
    /// The release has made way for the one that replaces it, whose outcome status is to show.
    GiveWay,
}

impl From<Update> for Conclusion {
    fn from(update: Update) -> Self {
        Self { update, requeue_after: None, awaits_objects: false }
    }
}

impl Conclusion {
    pub fn of(outcome: Outcome) -> Self {
        Update::Set(outcome).into()
    }

    /// Asks for the next pass after `span` at the latest.
    pub fn requeue_within(&mut self, span: Duration) {
        self.requeue_after = Some(self.requeue_after.map_or(span, |earlier| earlier.min(span)));
    }

    pub fn until(mut self, span: Duration) -> Self {
        self.requeue_within(span);
        self
    }

    /// Ends a pass that leaves nothing to write.
    pub fn at_rest(stored: &Stored) -> Self {
        let progress = &stored.pin.progress;
        let outcome = match &progress.given_up {
            Some(why) => {
                Outcome::Failed(Failure::new(Reason::RolledBack, format!("the upgrade was rolled back: {why}")))
            }
            None => Outcome::Applied,
        };
        Self { awaits_objects: progress.probation.is_some(), ..Self::of(outcome) }
    }

    /// Ends a pass that waits for a hook, or for an object to be deleted.
    pub fn in_progress(what: &str, at_most: Duration) -> Self {
        Self { awaits_objects: true, ..waiting(Reason::Progressing, what).until(at_most) }
    }

    pub fn suspended(is_applied: bool) -> Self {
        let unapplied = Failure::new(Reason::Suspended, "suspended, and the spec isn't what is deployed");
        Self::of(if is_applied { Outcome::Applied } else { Outcome::Waiting(unapplied) })
    }

    /// Ends a pass that waits. A probation goes on while the next change waits at the gate.
    pub fn of_wait(wait: Wait, stored: &Stored, findings: &Findings, now: Timestamp) -> Self {
        let is_at_gate =
            matches!(wait, Wait::Plan { .. } | Wait::Dependencies(_) | Wait::HeldDependencies(_) | Wait::Churn(..));
        let mut conclusion = Self::waiting_for(wait, stored, findings, now);
        conclusion.awaits_objects |= is_at_gate && stored.pin.progress.probation.is_some();
        conclusion
    }

    fn waiting_for(wait: Wait, stored: &Stored, findings: &Findings, now: Timestamp) -> Self {
        match wait {
            Wait::Lock(left) => {
                let (revision, status) =
                    stored.newest().map(|head| (head.revision, head.status.word())).unwrap_or_default();
                let what = format!("someone else's revision {revision}, which is {status}");
                waiting(Reason::OperationInProgress, &what).until(left)
            }
            Wait::Briefly(left) => Self::from(Update::Keep).until(left),
            Wait::Dependencies(unready) => Self {
                requeue_after: unready.is_any_changing.then_some(DEPENDENCY_RECHECK),
                ..waiting(Reason::DependencyNotReady, &[unready.each, unready.held].concat().join(", and "))
            },
            Wait::Chart(failure) => Self::of(Outcome::Waiting(failure)),
            Wait::NextTry(left, failure) => Self::of(Outcome::Failed(failure)).until(left),
            Wait::Retry => Update::Keep.into(),
            Wait::Churn(end, cause) => Self::of(Outcome::Failed(churn(cause, findings))).until(time_until(end, now)),
            Wait::Source(failure) => Self::of(Outcome::Unconfirmed(failure)),
            Wait::Hold | Wait::HeldDependencies(_) => Self::of(Outcome::Applied),
            Wait::Plan { id, waits_for, until, is_applied } => {
                let progress = &stored.pin.progress;
                let opening = until.map(|time| format!("{time:.0}"));
                let mut message = words::headline(&id, waits_for, opening.as_deref());
                if let Some(why) = progress.failure.as_ref().or(progress.given_up.as_ref()) {
                    message += &format!("; the last upgrade failed: {why}");
                }
                let outcome = match is_applied {
                    true => Outcome::Applied,
                    false => Outcome::Waiting(Failure::new(Reason::UpgradePending, message)),
                };
                let recheck = findings.promotion.as_ref().and_then(|promotion| promotion.recheck);
                Self { requeue_after: recheck.or(until).map(|time| time_until(time, now)), ..Self::of(outcome) }
            }
        }
    }
}

fn waiting(reason: Reason, what: &str) -> Conclusion {
    Conclusion::of(Outcome::Waiting(Failure::new(reason, format!("waiting for {what}"))))
}

fn time_until(time: Timestamp, now: Timestamp) -> Duration {
    time.duration_since(now).try_into().unwrap_or_default()
}

fn churn(cause: Cause, findings: &Findings) -> Failure {
    let lookups = findings.pinned.iter().flat_map(|pinned| pinned.changed_lookups.iter().cloned());
    let what = match cause {
        Cause::Reverted => "someone else keeps making revisions".into(),
        Cause::CapabilitiesChanged => "the cluster's capabilities keep changing".into(),
        _ => format!("what the chart looks up keeps changing: {}", some_of(lookups, ", ")),
    };
    Failure::new(Reason::ChurnDetected, format!("revisions are held back, as {what}"))
}

/// The outcome that status shows, with the generation of the resource that it is about.
#[derive(Default)]
pub struct LastOutcome {
    generation: i64,
    outcome: Option<Outcome>,
}

impl LastOutcome {
    /// Takes in the end of a pass. Returns the failure that is to be logged, if there is one.
    pub fn update(&mut self, generation: i64, update: Update) -> Option<Failure> {
        match update {
            Update::Set(outcome) => *self = Self { generation, outcome: Some(outcome) },
            Update::Withdraw | Update::GiveWay => self.outcome = None,
            Update::Log(failure) => return Some(failure),
            Update::Keep => {}
        }
        None
    }

    pub fn of(&self, generation: i64) -> Option<&Outcome> {
        self.outcome.as_ref().filter(|_| self.generation == generation)
    }

    pub fn has_failed(&self, generation: i64) -> bool {
        matches!(self.of(generation), Some(Outcome::Failed(_)))
    }

    /// The object whose immutable field stopped the last revision, if one did.
    pub fn immutable_object(&self) -> Option<&ObjectKey> {
        let Some(Outcome::Failed(failure)) = &self.outcome else { return None };
        match failure.culprit() {
            Some(Culprit::Object(key)) if failure.reason == Reason::ImmutableField => Some(key),
            _ => None,
        }
    }
}
