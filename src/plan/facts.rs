//! What [`decide`](super::decide) is given, and what it may ask for.

use std::time::Duration;

use jiff::Timestamp;

use super::step::{Change, Promotion, Unready};
use super::stored::Stored;
use crate::api::policy::Policy;
use crate::api::requests::Requests;
use crate::failure::Failure;
use crate::storage::{Inputs, Pin, Planned, Tries};

static NO_REQUESTS: Requests =
    Requests { approved: Vec::new(), approved_by: None, hold: None, reconcile: String::new() };

/// What is known at the start of a decision.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub now: Timestamp,
    pub pass_began: Timestamp,
    pub stored: &'a Stored,
    pub policy: &'a Policy,
    pub requests: &'a Requests,
    pub generation: i64,
    /// None if the spec is invalid, or is no longer about this release.
    pub spec: Option<SpecDigests<'a>>,
    /// The digest whose change ends a hold. None if the spec is invalid.
    pub written: Option<&'a str>,
    /// The storage namespace, name and target namespace of the release that the resource asks for.
    pub place: &'a str,
    /// Set if the resource now asks for another release in the place of this one.
    pub successor: Option<Successor>,
    /// Whether the kind's earlier operator has driven the release.
    pub is_inherited: bool,
    /// Whether the chart comes from a repository or a registry.
    pub is_remote: bool,
    /// Whether the deployed workloads have rolled out, and none of them keeps crashing.
    pub is_ready: bool,
    /// It is known only during a probation.
    pub uptime: Uptime,
    /// Whether status says that the deployed revision is ready, or was once.
    pub was_ever_ready: bool,
    /// Whether the spec has just changed, while status says that the deployed revision has never been ready.
    pub was_never_ready: bool,
    /// Why this pass could not read or repair the deployed objects, if it could not.
    pub repair_failure: Option<&'a Failure>,
    pub verified: Option<&'a Verified>,
    /// The [attempt](super::Decision::attempt) that has failed so recently that it may not be repeated yet.
    pub blocked_attempt: Option<u64>,
    /// The tries that the checks before a revision have refused. They write nothing, so the pin doesn't have them.
    pub refused: Option<&'a Tries>,
    /// How long the release has been waiting for its source to answer.
    pub chart_pending_for: Duration,
    /// Set for a release that has dependencies.
    pub last_wanted: Option<LastWanted>,
}

#[derive(Clone, Copy, Default)]
pub struct SpecDigests<'a> {
    /// As [`Inputs::spec`].
    pub spec: &'a str,
    /// As [`Inputs::redeploy`].
    pub redeploy: &'a str,
}

/// How the release that replaces another stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Successor {
    /// The old release may go as soon as the gate lets it.
    Ready,
    /// The old release stays until its successor has been applied.
    Awaited,
}

/// What the inputs of the last decision stood for, and for how long they have.
#[derive(Clone, Copy, Default)]
pub struct LastWanted {
    pub attempt: u64,
    pub age: Duration,
}

impl<'a> Facts<'a> {
    /// The facts for someone who remembers nothing of the release, and takes its workloads for ready.
    pub fn new(now: Timestamp, stored: &'a Stored, policy: &'a Policy) -> Self {
        Self {
            now,
            pass_began: now,
            stored,
            policy,
            requests: &NO_REQUESTS,
            generation: 0,
            spec: None,
            written: None,
            place: "",
            successor: None,
            is_inherited: false,
            is_remote: false,
            is_ready: true,
            uptime: Uptime::since(Timestamp::MIN),
            was_ever_ready: true,
            was_never_ready: false,
            repair_failure: None,
            verified: None,
            blocked_attempt: None,
            refused: None,
            chart_pending_for: Duration::ZERO,
            last_wanted: None,
        }
    }
}

/// Inputs that were found to render exactly the pinned manifest, although they may be newer than the pin's.
///
/// A later difference is then not blamed on a change of the chart or the values that had no effect.
#[derive(Clone)]
pub struct Verified {
    inputs: Inputs,
    /// The inputs and the hash of the pin that they were compared with.
    pinned_inputs: Inputs,
    pinned_hash: String,
}

impl Verified {
    /// None unless the findings show a pinned render with the pin's hash. The inputs of another spec never count, because
    /// that spec is due whatever it renders, and may still be waiting.
    pub fn from(pin: &Pin, findings: &Findings) -> Option<Self> {
        let inputs = findings.inputs.as_ref()?.as_ref().ok()?.clone();
        let is_same =
            inputs.spec == pin.inputs.spec && findings.pinned.as_ref()?.hash.as_ref() == Some(&pin.render.hash);
        is_same.then(|| Self { inputs, pinned_inputs: pin.inputs.clone(), pinned_hash: pin.render.hash.clone() })
    }

    /// The inputs, unless the pin has been replaced since.
    pub(super) fn inputs_for(&self, pin: &Pin) -> Option<&Inputs> {
        (self.pinned_inputs == pin.inputs && self.pinned_hash == pin.render.hash).then_some(&self.inputs)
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
    CrdChanges,
    Dependencies,
    /// What the stages in `upgrades.after` have proven.
    Promotion,
    /// Whether a change would replace Pods.
    Restarts(Change),
    /// All that a change would do.
    Changes(Change, Purpose),
}

/// What a change is rendered for, which decides its seed and its clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// The change is made at once.
    Apply,
    /// The change is made exactly as its plan shows it, so the pin keeps what repeats the render.
    Plan,
    /// The change is only shown, and is rendered again when its wait is over.
    Show,
}

/// The answers so far to each [`Need`].
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The digests of the chart and the values, or why they can't be had.
    pub inputs: Option<Result<Inputs, Failure>>,
    /// The manifest hash of the newest record, if that is deployed and readable. It is found along with `inputs`.
    pub deployed_hash: Option<String>,
    /// How far the resource's status vouches for that record. It is found along with `inputs`.
    pub vouched: Vouched,
    /// The digest of the chart's `crds/`. It is found along with `inputs`.
    pub crds_digest: String,
    /// Whether applying `crds/` would change anything in the cluster.
    pub do_crds_differ: Option<bool>,
    pub pinned: Option<PinnedRender>,
    /// Whether the pinned render has the pin's hash when it is also given the capabilities of that time.
    pub is_same_with_old_capabilities: Option<bool>,
    /// The hash of the render that a true upgrade would make.
    pub fresh_hash: Option<String>,
    /// Whether the newest record could have come from the present inputs.
    pub resembles: Option<bool>,
    pub dependencies: Option<Unready>,
    pub promotion: Option<Promotion>,
    pub would_replace_pods: Option<bool>,
    /// The digest of the changes, with the seed and the clock of their render. It has no id yet.
    pub changes: Option<Planned>,
    /// Why a need could not be met. Once this is set, a decision asks for nothing more.
    pub failure: Option<Failure>,
}

/// What a resource's status, which an earlier controller may have written, says of a record that the pin lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Vouched {
    #[default]
    No,
    /// That controller made this very record.
    Record,
    /// It also made the record with the spec's present patches.
    RecordAndPatches,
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

/// How the deployed objects have fared while this process has been watching them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uptime {
    /// Since when each object's own status has said that it is ready. None while one doesn't.
    pub ready_since: Option<Timestamp>,
    /// When a running container was last restarted.
    pub last_restart: Option<Timestamp>,
    /// Whether the workloads' Pods have been listed, or may not be.
    pub are_pods_known: bool,
}

impl Uptime {
    pub fn since(time: Timestamp) -> Self {
        Self { ready_since: Some(time), last_restart: None, are_pods_known: true }
    }
}
