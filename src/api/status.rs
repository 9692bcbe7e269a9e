//! The status that every kind shares. No revision is made or spared because of it, apart from a rollback that is asked
//! for late, and the promotion of another resource.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::upgrades::{Effects, WaitsFor};

pub const RECONCILED: &str = "Reconciled";
pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const DRIFTED: &str = "Drifted";
pub const CONTESTED: &str = "Contested";
pub const SHARED: &str = "Shared";
pub const UPGRADE_PENDING: &str = "UpgradePending";
pub const HELD: &str = "Held";
/// The workloads' health, where `Ready` doesn't follow them. It is left out while there has been nothing to say.
pub const HEALTHY: &str = "Healthy";
/// The reason for workloads that were ready, and are no longer.
pub const UNHEALTHY: &str = "Unhealthy";

/// What was deployed, and how it is doing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The generation that this status describes; -1 until the operator has seen the resource.
    #[serde(default = "unobserved")]
    pub observed_generation: i64,
    /// The deployed Helm revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    /// The canonical hash of the deployed manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest_hash: Option<String>,
    /// The deployed chart's version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_version: Option<String>,
    /// The newest version that the chart's source lists, if the spec doesn't allow it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub newer_version: Option<String>,
    /// Revisions and their causes, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
    /// The upgrade that is due and held back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// The text of the annotation evenkeel.dev/reconcile that was last acted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
    /// Reconciled and Ready; and, only while true, Reconciling, Stalled, Drifted, Contested, Shared, UpgradePending and
    /// Held. Healthy is false if workloads are unready while a new spec waits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

fn unobserved() -> i64 {
    -1
}

impl Status {
    /// Gives each condition the observed generation, and a new time if its status differs from the stored one.
    pub fn stamp(&mut self, stored: &Self, now: jiff::Timestamp) {
        for condition in &mut self.conditions {
            let unchanged = stored.condition(&condition.kind).filter(|old| old.status == condition.status);
            let since = unchanged.and_then(|old| old.last_transition_time.clone());
            condition.last_transition_time = since.or_else(|| Some(format!("{now:.0}")));
            condition.observed_generation = Some(self.observed_generation);
        }
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// Whether the release is unready only because its new spec waits for an approval, a window or a promotion.
    pub fn awaits_permission(&self) -> bool {
        self.condition(READY).is_some_and(|ready| ready.reason == UPGRADE_PENDING)
            && self.condition(HEALTHY).is_none_or(|healthy| healthy.status == Truth::True)
    }

    /// The entry of the deployed revision.
    pub fn deployed_entry(&self) -> Option<&HistoryEntry> {
        self.history.iter().find(|entry| Some(entry.revision) == self.revision)
    }

    /// Whether the release is ready, and its workloads are too.
    pub fn is_healthy(&self) -> bool {
        self.is_true(READY) && self.condition(HEALTHY).is_none_or(|healthy| healthy.status == Truth::True)
    }

    /// Since when a revision that was deployed at this time has been [healthy](Self::is_healthy). None if it isn't now.
    pub fn healthy_since(&self, deployed_at: &str) -> Option<jiff::Timestamp> {
        let transitions = [READY, HEALTHY].map(|kind| self.condition(kind)?.last_transition_time.as_deref());
        let times = transitions.into_iter().flatten().chain([deployed_at]).map(|time| time.parse().ok());
        times.collect::<Option<Vec<_>>>()?.into_iter().max().filter(|_| self.is_healthy())
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == Truth::True)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// It changes exactly when what would be applied changes. The annotation evenkeel.dev/approve takes it.
    pub id: String,
    /// What holds the upgrade back.
    pub waits_for: WaitsFor,
    /// Why the upgrade is due.
    pub reason: Cause,
    /// The version of the chart that would be deployed.
    pub chart_version: String,
    /// The release, if the resource has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// What each stage in upgrades.after has yet to prove.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// The uids of the resources that this one waits for, and that those wait for in turn. A cycle shows by them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaited: Vec<String>,
    /// When the next window opens or the soak ends, if the upgrade waits for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    pub not_before: Option<String>,
    #[serde(flatten)]
    pub effects: Effects,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    /// The Helm revision.
    pub revision: u32,
    /// Its status, in Helm's words.
    pub status: String,
    /// Why it was made.
    pub reason: Cause,
    /// The resource's generation at the time.
    pub generation: i64,
    /// The canonical hash of its manifest.
    pub manifest_hash: String,
    /// Its chart's version.
    pub chart_version: String,
    /// When it was made.
    #[schemars(extend("format" = "date-time"))]
    pub deployed_at: String,
    /// The objects that it added, changed and removed.
    pub summary: String,
    /// Why it failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Who approved its plan, as the annotation evenkeel.dev/approved-by said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    /// A digest of its chart's files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_digest: Option<String>,
    /// Digests of the values that it has from ConfigMaps, for a promotion to compare. Only the newest revision has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value_digests: Option<String>,
    /// Whether the next revision came before this one had shown that its workloads become ready.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unproven: bool,
    /// The time for which it was Ready without a break, if it was so until the spec moved on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready: Option<Period>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Period {
    /// Its start.
    #[schemars(extend("format" = "date-time"))]
    pub since: String,
    /// Its end.
    #[schemars(extend("format" = "date-time"))]
    pub until: String,
}

// The cause of a revision. A doc comment here would replace the field's description in the CRDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Cause {
    Installed,
    Adopted,
    SpecChanged,
    ValuesChanged,
    ChartChanged,
    CapabilitiesChanged,
    LookupChanged,
    Redeployed,
    RolledBack,
    Reverted,
    // Someone else made the revision, and the operator has not acted on it yet. No pin has this cause.
    External,
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    #[serde(rename = "type")]
    pub kind: String,
    /// True, False or Unknown.
    pub status: Truth,
    /// The cause, as one word.
    #[serde(default)]
    pub reason: String,
    /// The cause, for people.
    #[serde(default)]
    pub message: String,
    /// The generation that it describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// When its status last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    pub last_transition_time: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Truth {
    True,
    False,
    Unknown,
}

impl Condition {
    /// A condition that is yet to be given its generation and time.
    pub fn new(kind: &str, status: Truth, reason: &str, message: impl Into<String>) -> Self {
        let (kind, reason, message) = (kind.into(), reason.into(), message.into());
        Self { kind, status, reason, message, observed_generation: None, last_transition_time: None }
    }
}
