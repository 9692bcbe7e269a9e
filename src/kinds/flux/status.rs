//! The status of `helm.toolkit.fluxcd.io/v2`. A status that is read and written again is the same JSON, so each field
//! that the CRD lets be absent is an `Option`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::api::status::Condition;
use crate::storage::Record;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmReleaseStatus {
    /// The fields of another version of the CRD. They come first, so that a known field of the same name replaces one.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_post_renderers_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_common_metadata_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Vec<Condition>>,
    /// The namespace and the name of the HelmChart, with a slash between.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_chart: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_namespace: Option<String>,
    /// The newest revision comes first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<Snapshot>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inventory: Option<Inventory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failures: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub install_failures: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade_failures: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_generation: Option<i64>,
    /// The chart's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_revision_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_config_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_release_action: Option<ReleaseAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_release_action_duration: Option<String>,
    /// Only an early helm-controller wrote this field and the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_attempted_values_checksum: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_release_revision: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_force_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_handled_reset_at: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReleaseAction {
    Install,
    Upgrade,
}

/// What status says of one revision.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Snapshot {
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
    pub name: String,
    pub namespace: String,
    pub version: u32,
    /// The record's status, in Helm's words.
    pub status: String,
    pub chart_name: String,
    pub chart_version: String,
    pub digest: String,
    pub config_digest: String,
    pub first_deployed: String,
    pub last_deployed: String,
    /// The form of `digest`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oci_digest: Option<String>,
    /// None until the tests have run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_hooks: Option<TestHooks>,
}

/// The last run of each test, by the name of its hook.
pub type TestHooks = BTreeMap<String, TestRun>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestRun {
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_started: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_completed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Inventory {
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
    pub entries: Vec<InventoryEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InventoryEntry {
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
    /// The object's namespace, name, group and kind, with underscores between.
    pub id: String,
    #[serde(rename = "v")]
    pub version: String,
}

impl HelmReleaseStatus {
    /// The status that a resource has. A field that doesn't fit its type counts as an unknown one, so that it hides no
    /// other field.
    pub fn of(resource: &Value) -> Self {
        let Some(fields) = resource["status"].as_object() else { return Self::default() };
        if let Ok(status) = Self::deserialize(fields) {
            return status;
        }
        let fits = |(name, value): &(String, Value)| {
            Self::deserialize(&Map::from_iter([(name.clone(), value.clone())])).is_ok()
        };
        let (fitting, unfitting): (Map<_, _>, Map<_, _>) = fields.clone().into_iter().partition(fits);
        let mut status = Self::deserialize(&fitting).unwrap_or_default();
        status.unknown.extend(unfitting);
        status
    }

    pub fn conditions(&self) -> &[Condition] {
        self.conditions.as_deref().unwrap_or_default()
    }

    pub fn history(&self) -> &[Snapshot] {
        self.history.as_deref().unwrap_or_default()
    }

    pub fn newest(&self) -> Option<&Snapshot> {
        self.history().first()
    }

    pub fn is_installed(&self) -> bool {
        self.newest().is_some_and(|newest| newest.status != "uninstalled")
    }

    pub fn snapshot_of(&self, record: &Record) -> Option<&Snapshot> {
        self.history().iter().find(|snapshot| {
            snapshot.version == record.version
                && snapshot.name == record.name
                && snapshot.chart_version == record.chart_field("version")
        })
    }

    /// Whether the resource's present generation counts as observed.
    pub fn has_observed(&self, resource: &Value) -> bool {
        self.observed_generation == resource["metadata"]["generation"].as_i64()
    }
}

impl Snapshot {
    pub fn is_of_install(&self) -> bool {
        self.action.as_deref() == Some("install")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unknown_empty_and_unfitting_fields_are_written_back_as_they_were_read() {
        let snapshot = json!({
            "name": "web", "namespace": "shop", "version": 2, "status": "deployed", "chartName": "web",
            "chartVersion": "1.0.0", "digest": "a", "configDigest": "b", "firstDeployed": "c", "lastDeployed": "d",
            "appVersion": "", "later": [1], "testHooks": {"one": {}, "two": {"phase": "Failed", "later": true}},
        });
        let mut given = json!({
            "observedGeneration": -1, "failures": 0, "conditions": [], "history": [snapshot], "later": {"a": 1.5},
            "inventory": {"entries": [{"id": "a", "v": "v1", "later": 1}], "later": ""},
        });
        for action in ["upgrade", "sidegrade"] {
            given["lastAttemptedReleaseAction"] = action.into();
            let mut status = HelmReleaseStatus::of(&json!({"status": given}));
            assert_eq!(json!(status), given);
            assert_eq!(status.newest().map(|newest| newest.version), Some(2));
            status.last_attempted_release_action = Some(ReleaseAction::Install);
            assert_eq!(json!(status)["lastAttemptedReleaseAction"], "install");
        }
    }
}
