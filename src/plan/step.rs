//! What [`decide`](super::decide) is given, and what it answers.

use std::time::Duration;

use jiff::Timestamp;

use super::{Stored, churn};
use crate::api::policy::Policy;
use crate::api::requests::Requests;
use crate::api::status::Cause;
use crate::api::upgrades::WaitsFor;
use crate::failure::Failure;
use crate::storage::{Hold, Inputs, Pin, Removal};

static NO_REQUESTS: Requests = Requests { approved: Vec::new(), hold: None, reconcile: String::new() };

/// What is known at the start of a decision.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub now: Timestamp,
    pub stored: &'a Stored,
    pub policy: &'a Policy,
    pub requests: &'a Requests,
    pub generation: i64,
    /// The digests of the spec and of `redeploy`, as [`Inputs`] has them. None if the spec is invalid.
    pub spec: Option<(&'a str, &'a str)>,
    /// The digest whose change ends a hold, for a kind where that is not the spec's.
    pub written: Option<&'a str>,
    /// Whether the deployed workloads have rolled out.
    pub is_ready: bool,
    /// Why this pass could not read or repair the deployed objects, if it could not.
    pub repair_failure: Option<&'a Failure>,
    pub verified: Option<&'a Verified>,
    /// The [attempt](super::attempt) that has failed so recently that it may not be repeated yet.
    pub blocked_attempt: Option<u64>,
    /// The attempt that the checks before a revision have last refused, with how often they have, and why.
    pub refused_attempt: Option<&'a (u64, u32, String)>,
    /// How long the release has been waiting for its source to answer.
    pub chart_pending_for: Duration,
    /// Whether the chart comes from a repository or a registry.
    pub is_remote: bool,
    /// Whether the spec has just changed, while status says that the deployed revision has never been ready.
    pub was_never_ready: bool,
    /// Set for a release that has dependencies: the [attempt](super::attempt) of the last decision, and its age.
    pub last_wanted: Option<(u64, Duration)>,
}

impl<'a> Facts<'a> {
    /// The facts for someone who remembers nothing of the release, and takes its workloads for ready.
    pub fn new(now: Timestamp, stored: &'a Stored, policy: &'a Policy) -> Self {
        Self {
            now,
            stored,
            policy,
            requests: &NO_REQUESTS,
            generation: 0,
            spec: None,
            written: None,
            is_ready: true,
            repair_failure: None,
            verified: None,
            blocked_attempt: None,
            refused_attempt: None,
            chart_pending_for: Duration::ZERO,
            is_remote: false,
            was_never_ready: false,
            last_wanted: None,
        }
    }

    /// The digest whose change ends a hold. None if the spec is invalid.
    pub(super) fn held_spec(&self) -> Option<&str> {
        self.spec.map(|(spec, _)| self.written.unwrap_or(spec))
    }

    /// The step while someone else is in the middle of a Helm operation.
    pub(super) fn when_locked(&self) -> Step {
        let left = self.stored.time_left(self.policy.timeout, self.now);
        if left.is_zero() { Step::BreakLock } else { Step::Wait(Wait::Lock(left)) }
    }

    /// The wait that the churn guard puts before a revision with this cause, if it puts one.
    pub(super) fn churn_delay(&self, cause: Cause) -> Option<Step> {
        let time = churn::delayed_until(&self.stored.pin.churn, self.now).filter(|_| churn::counts(cause))?;
        Some(Step::Wait(Wait::Churn(time, cause)))
    }
}

/// Inputs that were found to render exactly the pinned manifest, although they may be newer than the pin's.
///
/// A later difference is then not blamed on a change of the chart or the values that had no effect.
#[derive(Clone)]
pub struct Verified {
    inputs: Inputs,
    /// The inputs and the hash of the pin that they were compared with.
    pin: (Inputs, String),
}

impl Verified {
    /// None unless the findings show a pinned render with the pin's hash.
    pub fn from(pin: &Pin, findings: &Findings) -> Option<Self> {
        let inputs = findings.inputs.as_ref()?.as_ref().ok()?.clone();
        let is_same = findings.pinned.as_ref()?.hash.as_ref() == Some(&pin.render.hash);
        is_same.then(|| Self { inputs, pin: (pin.inputs.clone(), pin.render.hash.clone()) })
    }

    /// The inputs, unless the pin has been replaced since.
    pub(super) fn inputs_for(&self, pin: &Pin) -> Option<&Inputs> {
        (self.pin.0 == pin.inputs && self.pin.1 == pin.render.hash).then_some(&self.inputs)
    }
}

/// Something that a decision depends on and that is costly to find out, so it is fetched or rendered only on demand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Inputs,
    PinnedRender,
    RenderWithOldCapabilities,
    FreshRender,
    Resemblance,
    Dependencies,
    CrdChanges,
    PlanId(Upgrade),
}

/// The answers so far to each [`Need`].
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The digests of the chart and the values, or why they can't be had.
    pub inputs: Option<Result<Inputs, Failure>>,
    /// The manifest hash of the newest record, if that is deployed and readable. It is found along with `inputs`.
    pub deployed_hash: Option<String>,
    /// Whether the resource's status vouches for that record. It is found along with `inputs`.
    pub is_vouched_for: bool,
    /// The digest of the chart's `crds/`. It is found along with `inputs`.
    pub crds_digest: String,
    /// Whether applying `crds/` would change anything in the cluster.
    pub do_crds_differ: Option<bool>,
    /// The id of the plan for the upgrade that is due.
    pub plan_id: Option<String>,
    pub pinned: Option<PinnedRender>,
    /// Whether the pinned render has the pin's hash when it is also given the capabilities of that time.
    pub is_same_with_old_capabilities: Option<bool>,
    /// The hash of the render that a true upgrade would make.
    pub fresh_hash: Option<String>,
    /// Whether the newest record could have come from the present inputs.
    pub resembles: Option<bool>,
    /// The dependencies that aren't ready, each in words.
    pub unready_dependencies: Option<Vec<String>>,
    /// Whether one of them has a change that its status doesn't show yet, and may never show if the change is undone.
    pub is_a_dependency_changing: bool,
}

/// A render of the present inputs under the circumstances of the pinned one.
#[derive(Clone, Debug, Default)]
pub struct PinnedRender {
    /// None if the chart failed to render.
    pub hash: Option<String>,
    pub have_capabilities_changed: bool,
    /// The lookups whose answers differ from those in the pin.
    pub changed_lookups: Vec<String>,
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

/// A change to a running release, which may have to wait for a person.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Upgrade {
    pub cause: Cause,
    /// None if only `crds/` changes, which takes no revision.
    pub content: Option<Content>,
}

/// Whether an upgrade is due and held back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pending {
    /// That can't be told for now, so what was known before stands.
    Unknown,
    Nothing,
    Upgrade(Upgrade, WaitsFor),
}

/// What a pass does next.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The release is as its spec asks.
    Rest,
    /// Make a revision.
    Revise(Cause, Content),
    /// Go on with the newest revision.
    Resume,
    /// Enter the newest record in the pin as it is, with the circumstances of this render, and make no revision.
    Accept(Content),
    /// A rollback has been asked for after the upgrade was applied, so its workloads have until this time.
    BeginProbation(Timestamp),
    /// The workloads have rolled out, or no longer have to.
    EndProbation,
    /// The workloads have not rolled out in time, so the revision has failed.
    FailProbation,
    /// Run the deployed revision's test hooks.
    Test,
    /// Open the newest revision, which has failed, for another counted try.
    Retry,
    /// Uninstall the release, although its resource stays.
    Uninstall(Removal),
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
    /// A step for a stored revision, while the chart at hand is one that may not be applied, or there is none.
    WithoutChart(Box<Step>),
    Wait(Wait),
    /// Nothing can be decided, for this cause.
    Fail(Failure),
}

impl Step {
    pub(super) fn without_chart(self) -> Self {
        Self::WithoutChart(Box::new(self))
    }

    /// The step itself, with or without a chart.
    pub fn inner(&self) -> &Self {
        if let Self::WithoutChart(inner) = self { inner } else { self }
    }

    /// Whether a revision of ours that is under way may be left as it is, for a cause that can last.
    pub fn may_leave_pending(&self) -> bool {
        match self.inner() {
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
    Dependencies(Vec<String>),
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
    /// An upgrade waits for its approval, or for a window that opens at `until`.
    Upgrade {
        upgrade: Upgrade,
        waits_for: WaitsFor,
        until: Option<Timestamp>,
        is_applied: bool,
    },
}
