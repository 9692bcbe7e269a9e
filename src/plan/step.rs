//! What [`decide`](super::decide) answers.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::api::status::Cause;
use crate::api::upgrades::WaitsFor;
use crate::failure::Failure;
use crate::storage::{Hold, Pin, UninstallCause};

#[derive(Clone)]
pub struct Decision {
    pub step: Step,
    /// False if the step works from stored records alone, because the chart at hand may not be applied or there is none.
    pub uses_chart: bool,
    /// The change that is due, whether the step makes it or it waits.
    pub change: Option<Change>,
    pub gate: Gate,
    /// The id of the plan that waits at the gate, if one does.
    pub plan_id: Option<String>,
    /// A number that stands for what the step tries to reach. The gaps between failed tries grow while it stays the same.
    /// None for a step that tries nothing.
    pub attempt: Option<u64>,
    /// The pin that the step starts from.
    pub pin: Pin,
    /// Whether that pin has to be written even if the step writes nothing.
    pub is_pin_due: bool,
}

/// Something that the resource's inputs call for, and that may have to wait at the gate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Revision(Cause, Content),
    /// Only `crds/` changes, which takes no revision.
    Crds,
    /// The release is uninstalled, and another is installed.
    Replacement(UninstallCause),
}

impl Change {
    pub fn cause(self) -> Cause {
        match self {
            Self::Revision(cause, _) => cause,
            Self::Crds => Cause::ChartChanged,
            Self::Replacement(_) => Cause::Installed,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gate {
    /// Whether a plan waits can't be told for now, so what was known before stands.
    Unknown,
    /// No plan waits.
    Idle,
    /// The change has been let through.
    Passed,
    /// The change waits. `until` is when its window opens, or its soak ends.
    Closed { waits_for: WaitsFor, until: Option<Timestamp> },
}

/// Where a revision's manifest comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// A true install or upgrade, with a new seed and the present time.
    Fresh,
    /// An install or upgrade with the old seed and clock, so that whatever the chart has generated stays as it is.
    Reseeded,
    /// The render under the pin's circumstances.
    Pinned,
    /// The stored manifest of this revision.
    CopyOf(u32),
    /// The stored manifest of this revision, with the present values in the record.
    Revalued(u32),
}

impl Content {
    /// The revision whose stored manifest is repeated.
    pub fn original(self) -> Option<u32> {
        match self {
            Self::CopyOf(revision) | Self::Revalued(revision) => Some(revision),
            Self::Fresh | Self::Reseeded | Self::Pinned => None,
        }
    }
}

/// What a pass does next.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The release is as its spec asks.
    Rest,
    /// Apply the chart's `crds/`, and make no revision.
    ApplyCrds,
    /// Make a revision.
    Revise(Cause, Content),
    /// Go on with the newest revision.
    Resume,
    /// Open the newest revision, which has failed, for another scheduled try.
    Reopen,
    /// Enter the newest record in the pin as it is, with the circumstances of this render, and make no revision.
    Accept(Content),
    /// A rollback has been asked for after the upgrade was applied, so its workloads have until this time.
    BeginProbation(Timestamp),
    /// The workloads have stayed up, or no longer have to.
    EndProbation,
    /// The workloads have not rolled out in time or have not stayed up, so the revision has failed.
    FailProbation,
    /// Run the deployed revision's test hooks.
    Test,
    /// Note that the release is to be uninstalled although its resource stays, and what that deletes.
    BeginUninstall(UninstallCause),
    /// Go on with that uninstall.
    Uninstall,
    /// Give the release's successor its first pin, and let it go ahead. A release that is gone loses its own pin.
    GiveWay {
        is_gone: bool,
    },
    /// Someone else's operation never finished, so its record is marked failed.
    BreakLock,
    /// The resource is suspended. A pending record of ours is marked failed, and nothing else is written.
    Suspend {
        is_applied: bool,
    },
    /// Put this hold into the pin, in place of any other.
    ChangeHold(Option<Hold>),
    /// A request for a hold can't be met, for this cause.
    RefuseHold(String),
    Wait(Wait),
    /// Nothing can be done, for this cause.
    Fail(Failure),
}

impl Step {
    /// The step without the messages that it carries, which may quote values.
    pub fn for_log(&self) -> String {
        match self {
            Self::Fail(failure) => format!("Fail({})", failure.value_free()),
            Self::Wait(Wait::Chart(failure) | Wait::NextTry(_, failure) | Wait::Source(failure)) => {
                format!("Wait({})", failure.value_free())
            }
            Self::ChangeHold(hold) => format!("ChangeHold({:?})", hold.as_ref().map(|hold| hold.to)),
            other => format!("{other:?}"),
        }
    }

    /// Whether a revision of ours that is under way may be left as it is, for a cause that can last.
    pub fn may_leave_pending(&self) -> bool {
        match self {
            Self::Resume | Self::ChangeHold(_) | Self::RefuseHold(_) | Self::Wait(Wait::Briefly(_)) => false,
            Self::Fail(failure) => !failure.is_outage(),
            _ => true,
        }
    }
}

/// Why nothing is written for now.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    /// Someone else's Helm operation has this long to finish.
    Lock(Duration),
    /// Something that needs no mention in status has this long to finish, such as a `helm test` or a download.
    Briefly(Duration),
    /// The spec isn't applied, and its source is slow to answer.
    Chart(Failure),
    Dependencies(Unready),
    /// The deployed revision stands, and its upgrade waits for nothing but these dependencies, which are held.
    HeldDependencies(Vec<String>),
    /// The same attempt has just failed.
    Retry,
    /// A counted try has failed, and the next comes after this long.
    NextTry(Duration, Failure),
    /// There were too many revisions that nobody asked for, so the next waits until this time.
    Churn(Timestamp, Cause),
    /// The spec is applied, but its source can't say whether the chart has changed.
    Source(Failure),
    /// A hold's revision is deployed.
    Hold,
    /// A plan waits for its approval, or for a window or a promotion that comes at `until`.
    Plan {
        id: String,
        waits_for: WaitsFor,
        until: Option<Timestamp>,
        is_applied: bool,
    },
}

/// The dependencies that aren't ready.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unready {
    /// Each of them, in words.
    pub each: Vec<String>,
    /// Those that don't run what their spec asks for because of a rollback, each in words. They aren't among `each`.
    pub held: Vec<String>,
    /// Whether one of them has a change that its status doesn't show yet, and may never show if the change is undone.
    pub is_any_changing: bool,
}

/// How far the stages in `upgrades.after` have proven a change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Promotion {
    /// What is missing, with a sentence for each stage that holds the change back.
    pub missing: Vec<String>,
    /// When the last soak ends, if nothing else is missing.
    pub until: Option<Timestamp>,
    /// When to look again, although no watch has had news.
    pub recheck: Option<Timestamp>,
    /// See [`Plan::awaited`](crate::api::status::Plan::awaited).
    pub awaited: BTreeSet<String>,
    /// See [`Planned::proven_by`](crate::storage::Planned::proven_by).
    pub proven_by: BTreeSet<String>,
}
