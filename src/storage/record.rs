//! Helm's release record, in the form that Helm 3 and Helm 4 both read.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::*;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::HookOutput;
use super::gzip::{pack, parse_json, read_json};
use super::pin::{Action, HookRun};
use crate::manifest::{self, Manifest};
use crate::{memory, yaml};

/// Our own field in a hook's `last_run`. Helm ignores it, and drops it when it rewrites the record.
const OUTPUT: &str = "evenkeel_output";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecordStatus {
    Deployed,
    Superseded,
    Failed,
    Uninstalled,
    Uninstalling,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    #[serde(other)]
    Unknown,
}

impl RecordStatus {
    pub fn parse(word: &str) -> Self {
        serde_json::from_value(word.into()).unwrap_or(Self::Unknown)
    }

    /// The status of a record while `action` is under way.
    pub fn during(action: Action) -> Self {
        match action {
            Action::Install => Self::PendingInstall,
            Action::Upgrade => Self::PendingUpgrade,
            Action::Rollback => Self::PendingRollback,
            Action::Delete => Self::Uninstalling,
        }
    }

    pub fn word(self) -> String {
        manifest::text(&json!(self)).to_owned()
    }

    pub fn is_pending(self) -> bool {
        matches!(self, Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback)
    }
}

/// Clones share the chart and the manifest, which may have megabytes.
#[derive(Clone, Deserialize, Serialize)]
pub struct Record {
    pub name: String,
    /// The target namespace, wherever the record is stored.
    #[serde(default)]
    pub namespace: String,
    pub version: u32,
    pub info: Info,
    /// The chart is most of a record's bytes, and is only ever copied, so it stays unparsed.
    chart: Arc<RawValue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Map<String, Value>>,
    #[serde(default)]
    pub manifest: Arc<str>,
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<RecordHook>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    apply_method: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Info {
    pub status: RecordStatus,
    #[serde(default)]
    pub description: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub notes: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_deployed: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_deployed: Option<String>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RecordHook {
    pub name: String,
    pub kind: String,
    pub path: String,
    pub manifest: String,
    #[serde(deserialize_with = "null_as_empty")]
    pub events: Vec<String>,
    pub weight: i64,
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub delete_policies: Vec<String>,
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub output_log_policies: Vec<String>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub last_run: Value,
}

/// Go writes an empty list as null.
fn null_as_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

fn read_or_default<T: DeserializeOwned + Default>(json: &RawValue) -> T {
    parse_json(json.get().as_bytes()).unwrap_or_default()
}

impl RecordHook {
    pub fn runs_on(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// What the hook's last run has left, if the operator has seen that fail.
    pub fn output(&self) -> Option<HookOutput> {
        HookOutput::deserialize(&self.last_run[OUTPUT]).ok()
    }

    pub fn has_policy(&self, policy: &str) -> bool {
        match self.delete_policies.as_slice() {
            [] => policy == "before-hook-creation",
            given => given.iter().any(|given| given == policy),
        }
    }
}

impl Record {
    /// A record of some rendered content. [`Self::renumber`] gives it its place in a history.
    pub fn new(
        name: &str,
        target_namespace: &str,
        manifest: &Manifest,
        notes: String,
        config: Map<String, Value>,
    ) -> Self {
        let hooks = manifest.hooks.iter().map(|hook| RecordHook {
            name: hook.name.clone(),
            kind: hook.kind.clone(),
            path: hook.document.path.clone(),
            manifest: hook.document.body.clone(),
            events: hook.events.clone(),
            weight: hook.weight,
            delete_policies: hook.delete_policies.clone(),
            output_log_policies: hook.output_log_policies.clone(),
            last_run: Value::Null,
        });
        let (status, description, rest) = (RecordStatus::Unknown, String::new(), Map::new());
        Self {
            name: name.into(),
            namespace: target_namespace.into(),
            version: 0,
            info: Info { status, description, notes, first_deployed: None, last_deployed: None, rest },
            chart: RawValue::NULL.to_owned().into(),
            config: Some(config).filter(|config| !config.is_empty()),
            manifest: manifest.text().into(),
            hooks: hooks.collect(),
            apply_method: None,
        }
    }

    pub fn set_chart(&mut self, chart: &Value) -> serde_json::Result<()> {
        self.chart = serde_json::value::to_raw_value(chart)?.into();
        Ok(())
    }

    /// Makes this content a new revision that follows `previous`.
    pub fn renumber(&mut self, revision: u32, previous: Option<&Self>, now: Timestamp) {
        // Helm hides a revision that has a malformed time, so the earlier record's time is parsed before it is copied.
        let first = previous.and_then(|record| record.info.first_deployed.as_ref()?.parse::<Timestamp>().ok());
        self.version = revision;
        self.info.first_deployed = Some(first.unwrap_or(now).to_string());
        self.info.last_deployed = Some(now.to_string());
        self.info.rest.clear();
        self.hooks.iter_mut().for_each(|hook| hook.last_run = Value::Null);
    }

    /// Whether Helm 4's upgrade from this record, or rollback to it, applies on the server. It then has conflicts with the
    /// fields that we own.
    pub fn asks_for_server_side_apply(&self) -> bool {
        self.apply_method.as_deref() == Some("ssa")
    }

    pub fn set_apply_method(&mut self, is_server_side: bool) {
        self.apply_method = Some(if is_server_side { "ssa" } else { "csa" }.into());
    }

    pub fn note_runs(&mut self, runs: &[HookRun]) {
        for run in runs {
            if let Some(hook) = self.hooks.get_mut(run.hook) {
                let phase = if run.succeeded { "Succeeded" } else { "Failed" };
                hook.last_run = json!({"started_at": run.started, "completed_at": run.completed, "phase": phase});
                if let Some(output) = &run.output {
                    hook.last_run[OUTPUT] = json!(output);
                }
            }
        }
    }

    pub fn forget_outputs(&mut self) {
        for run in self.hooks.iter_mut().filter_map(|hook| hook.last_run.as_object_mut()) {
            run.remove(OUTPUT);
        }
    }

    /// The chart as Helm stores it. Null if it can't be read.
    pub fn chart(&self) -> Value {
        read_or_default(&self.chart)
    }

    /// One field of the chart, without the cost of building the others.
    fn chart_part<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        let parts: BTreeMap<String, &RawValue> = serde_json::from_str(self.chart.get()).unwrap_or_default();
        parts.get(name).map(|part| read_or_default(part)).unwrap_or_default()
    }

    /// Whether the chart's Chart.yaml has this annotation.
    pub fn chart_has_annotation(&self, name: &str) -> bool {
        self.chart_metadata()["annotations"][name].is_string()
    }

    /// A text field of the chart's Chart.yaml.
    pub fn chart_field(&self, field: &str) -> String {
        manifest::text(&self.chart_metadata()[field]).to_owned()
    }

    /// The chart's Chart.yaml. Null if the record has none.
    pub fn chart_metadata(&self) -> Value {
        self.chart_part("metadata")
    }

    /// The chart's default values.
    pub fn chart_values(&self) -> Map<String, Value> {
        self.chart_part("values")
    }

    /// The contents of the files under the chart's `crds/`.
    pub fn crd_files(&self) -> Vec<Vec<u8>> {
        let files: Vec<Value> = self.chart_part("files");
        let crds = files.iter().filter(|file| manifest::text(&file["name"]).starts_with("crds/"));
        crds.filter_map(|file| BASE64_STANDARD.decode(manifest::text(&file["data"])).ok()).collect()
    }

    /// Whether the chart's own templates may call `lookup` for a Secret. A record has none of its subcharts.
    pub fn may_look_up_secrets(&self) -> bool {
        let templates: Vec<Value> = self.chart_part("templates");
        let mut texts = templates.iter().filter_map(|file| BASE64_STANDARD.decode(manifest::text(&file["data"])).ok());
        texts.any(|text| ["lookup", "Secret"].iter().all(|word| bstr::ByteSlice::contains_str(&text[..], word)))
    }

    /// A digest of all that would be applied from this record. Helm's rewrites of a record leave it as it is.
    pub fn digest(&self) -> String {
        // `helm test` reorders the hooks, and spells out their default policy.
        let mut hooks = Vec::from_iter(self.hooks.iter().map(|hook| {
            let policies = ["before-hook-creation", "hook-succeeded", "hook-failed"].map(|name| hook.has_policy(name));
            (&hook.manifest, &hook.name, &hook.events, hook.weight, policies)
        }));
        hooks.sort_unstable();
        manifest::digest(&(&self.manifest, hooks))
    }

    /// The manifest's objects, without hooks.
    pub fn objects(&self) -> Result<Vec<Value>, yaml::Error> {
        Ok(manifest::flatten(yaml::read_objects(&self.manifest)?))
    }

    /// The manifest's objects, and those of its hooks.
    pub fn objects_and_hooks(&self) -> Result<Vec<Value>, yaml::Error> {
        let mut objects = self.objects()?;
        for hook in &self.hooks {
            objects.extend(manifest::flatten(yaml::read_objects(&hook.manifest)?));
        }
        Ok(objects)
    }

    /// A copy without the hooks that only `helm test` runs.
    pub fn without_test_hooks(&self) -> Self {
        let mut record = self.clone();
        record.hooks.retain(|hook| hook.events.iter().any(|event| event != "test"));
        record
    }

    /// The content of the Secret's key `release`.
    pub fn encode(&self) -> std::io::Result<String> {
        Ok(BASE64_STANDARD.encode(pack(&serde_json::to_vec(self)?, self.chart.get().as_bytes())?))
    }

    /// Returns None for a record that Helm couldn't read either.
    pub fn decode(stored: &[u8]) -> Result<Option<Self>, memory::Error> {
        read_json(&BASE64_STANDARD.decode(stored).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_with_deeply_nested_values_is_read_whole_and_in_parts() {
        let values = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
        let chart = json!({"metadata": {"version": "1.2.3"}, "values": values, "files": null});
        let mut record: Record =
            serde_json::from_str(r#"{"name": "web", "version": 1, "info": {"status": "deployed"}, "chart": null}"#)
                .unwrap();
        assert_eq!(record.chart_metadata(), Value::Null);
        record.set_chart(&chart).unwrap();
        assert!(record.chart() == chart);
        assert!(Value::Object(record.chart_values()) == values);
        assert_eq!(record.chart_field("version"), "1.2.3");
        assert!(record.crd_files().is_empty());
    }
}
