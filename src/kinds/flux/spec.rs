//! The spec of `helm.toolkit.fluxcd.io/v2`. Flux's CRD has validated it, so these types only read it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::api::actions::TestPolicy;
use crate::api::health::HealthCheck;
use crate::api::values::{SecretKeyRef, ValuesKind};
use crate::kinds::source_ref::SourceRef;
use crate::manifest::post_render::{CommonMetadata, PostRenderer, Target};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmReleaseSpec {
    pub chart: Option<ChartTemplate>,
    pub chart_ref: Option<SourceRef>,
    pub interval: String,
    pub suspend: bool,
    pub release_name: String,
    pub target_namespace: String,
    pub storage_namespace: String,
    pub timeout: Option<String>,
    pub max_history: Option<i64>,
    pub persistent_client: Option<bool>,
    pub post_render_strategy: String,
    pub wait_strategy: Strategy,
    pub values: Option<Map<String, Value>>,
    pub values_from: Vec<ValuesFrom>,
    pub common_metadata: Option<CommonMetadata>,
    pub post_renderers: Vec<PostRenderer>,
    pub install: Action,
    pub upgrade: Action,
    pub rollback: Action,
    pub uninstall: Action,
    pub test: TestPolicy,
    pub depends_on: Vec<Dependency>,
    pub health_check_exprs: Vec<HealthCheck>,
    pub drift_detection: DriftDetection,
    pub service_account_name: String,
    pub kube_config: KubeConfig,
    /// Fields of a later Flux.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartTemplate {
    pub metadata: ChartMetadata,
    pub spec: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartMetadata {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ValuesFrom {
    pub kind: ValuesKind,
    pub name: String,
    pub values_key: Option<String>,
    pub target_path: Option<String>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub literal: bool,
}

/// The options of all four actions. The CRD says which of them each has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Action {
    pub timeout: Option<String>,
    pub disable_wait: bool,
    pub disable_wait_for_jobs: bool,
    pub disable_hooks: bool,
    pub disable_take_ownership: bool,
    pub disable_schema_validation: bool,
    #[serde(rename = "disableOpenAPIValidation")]
    pub disable_open_api_validation: bool,
    pub crds: String,
    /// A boolean for an install, else a word.
    pub server_side_apply: Value,
    pub force: bool,
    pub cleanup_on_fail: bool,
    pub create_namespace: bool,
    pub preserve_values: bool,
    pub keep_history: bool,
    pub deletion_propagation: String,
    pub chart_name_change_strategy: String,
    pub strategy: Strategy,
    pub remediation: Remediation,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    pub name: String,
    pub retry_interval: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Remediation {
    pub retries: i64,
    pub strategy: String,
    pub remediate_last_failure: Option<bool>,
    pub ignore_test_failures: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Dependency {
    pub name: String,
    pub namespace: String,
    pub ready_expr: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DriftDetection {
    pub mode: String,
    pub ignore: Vec<IgnoreRule>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct IgnoreRule {
    pub paths: Vec<String>,
    pub target: Target,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeConfig {
    pub secret_ref: Option<SecretKeyRef>,
    pub config_map_ref: Option<Value>,
}

/// These options have no effect in Flux either, or none under server-side apply.
const WITHOUT_EFFECT: [&str; 3] = ["skipCRDs", "recreate", "replace"];

impl HelmReleaseSpec {
    fn actions(&self) -> [(&'static str, &Action); 4] {
        [
            ("install", &self.install),
            ("upgrade", &self.upgrade),
            ("rollback", &self.rollback),
            ("uninstall", &self.uninstall),
        ]
    }

    /// A field that isn't honoured, and with which other objects could come out.
    pub fn unsupported(&self) -> Option<String> {
        let of_actions = self.actions().into_iter().flat_map(|(name, action)| {
            let unknown = action.unknown.keys().filter(|field| !WITHOUT_EFFECT.contains(&field.as_str()));
            unknown.map(move |field| format!("{name}.{field}"))
        });
        self.unknown.keys().cloned().chain(of_actions).next()
    }

    /// The fields that aren't honoured, although the objects come out the same.
    pub fn passed_over(&self) -> Vec<String> {
        let mut fields = Vec::new();
        for (name, action) in self.actions() {
            let given = [("force", action.force), ("disableOpenAPIValidation", action.disable_open_api_validation)];
            fields.extend(given.iter().filter(|(_, is_set)| *is_set).map(|(field, _)| format!("{name}.{field}")));
        }
        fields.extend((self.persistent_client == Some(false)).then(|| "persistentClient".into()));
        fields
    }
}
