//! How the operator behaves towards one release. No change here makes a revision.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::actions::CrdPolicy;
use super::actions::{Actions, TestPolicy};
use super::conventions::Conventions;
use super::health::HealthChecks;
use super::upgrades::{GeneratedValues, Upgrades};
use crate::manifest::post_render::Matcher;

pub const DEFAULT_HISTORY_LIMIT: u32 = 10;
pub const DEFAULT_TIMEOUT_MINUTES: u64 = 5;
/// How often a failed hook is tried again, unless `retries` says otherwise.
pub const DEFAULT_HOOK_RETRIES: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub create_namespace: bool,
    pub suspend: bool,
    pub adoption: AdoptionPolicy,
    pub history_limit: u32,
    pub timeout: Duration,
    pub on_failure: OnFailure,
    pub on_immutable: OnImmutable,
    pub volume_claims: VolumeClaims,
    pub crds: CrdPolicy,
    pub deletion: DeletionPolicy,
    pub drift: DriftPolicy,
    pub actions: Actions,
    pub tests: TestPolicy,
    pub health_checks: Arc<HealthChecks>,
    pub conventions: Conventions,
    pub upgrades: Upgrades,
    pub generated_values: GeneratedValues,
    /// How often a revision is tried again after a refusal or a failed hook. None limits only the tries of a failed hook.
    pub retries: Option<u32>,
    /// An object that has this annotation, set to "true", isn't repaired.
    pub ignore_annotation: Option<&'static str>,
    /// If set, an existing release is adopted only if its chart has this name.
    pub adopts_only_chart: Option<String>,
    /// A text that is in each manifest of the kind's earlier operator. A revision that takes such a manifest's place waits for
    /// an approval if it would replace Pods.
    pub takeover_mark: Option<&'static str>,
    /// Whether a variable that a chart repeats is written as Helm's patch leaves it, because the earlier operator may return.
    pub gathers_repeats: bool,
    /// Whether the release is installed beside one of an older version, whose work it is to take over.
    pub succeeds_older_version: bool,
    /// Whether a workload that has no Pod to run counts as unready.
    pub requires_pods: bool,
    /// Whether even a CRD that only this release has written keeps the versions and fields that a later chart drops.
    pub never_narrows_crds: bool,
    /// The names of ConfigMaps that a controller puts into every namespace, and that keep none from being deleted.
    pub injected_config_maps: &'static [&'static str],
}

impl Policy {
    /// Whether a revision is made when the inputs change, and not when the render does.
    pub fn follows_inputs(&self) -> bool {
        self.conventions.input_rule.is_some()
    }

    /// Whether volumes and their claims are deleted only along with the resource.
    pub fn keeps_claims(&self) -> bool {
        self.volume_claims == VolumeClaims::Keep
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            create_namespace: false,
            suspend: false,
            adoption: AdoptionPolicy::default(),
            history_limit: DEFAULT_HISTORY_LIMIT,
            timeout: Duration::from_mins(DEFAULT_TIMEOUT_MINUTES),
            on_failure: OnFailure::default(),
            on_immutable: OnImmutable::default(),
            volume_claims: VolumeClaims::default(),
            crds: CrdPolicy::default(),
            deletion: DeletionPolicy::default(),
            drift: DriftPolicy::default(),
            actions: Actions::default(),
            tests: TestPolicy::default(),
            health_checks: Arc::default(),
            conventions: Conventions::default(),
            upgrades: Upgrades::default(),
            generated_values: GeneratedValues::default(),
            retries: None,
            ignore_annotation: None,
            adopts_only_chart: None,
            takeover_mark: None,
            gathers_repeats: false,
            succeeds_older_version: false,
            requires_pods: false,
            never_narrows_crds: false,
            injected_config_maps: &[],
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum AdoptionPolicy {
    #[default]
    Never,
    Release,
    Objects,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum OnFailure {
    #[default]
    Retry,
    Rollback,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum OnImmutable {
    #[default]
    Fail,
    Recreate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum VolumeClaims {
    #[default]
    Keep,
    Prune,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Uninstall,
    Orphan,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct DriftPolicy {
    /// Repair drift, only Report it, or don't look for it (Disabled).
    #[serde(default)]
    pub mode: DriftMode,
    /// Fields that are left to others, in upgrades too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<FieldRule>,
    /// Lists that others may add to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<FieldRule>,
    /// The ends of the names of validating webhooks whose own server sets their `failurePolicy`.
    #[serde(skip)]
    pub self_closing_webhooks: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum DriftMode {
    #[default]
    Repair,
    Report,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct FieldRule {
    /// The objects' kind. Default: any.
    pub kind: Option<String>,
    /// The object's name. Default: any.
    pub name: Option<String>,
    /// JSON pointers, such as /spec/replicas. A segment `*` stands for every item or key. Under `ignore`, no paths
    /// or the empty path mean the whole object.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(pattern("^(/.*)?$")))]
    pub paths: Vec<String>,
    /// A further condition on the objects, for kinds whose rules have one.
    #[serde(skip)]
    pub target: Option<Arc<Matcher>>,
}
