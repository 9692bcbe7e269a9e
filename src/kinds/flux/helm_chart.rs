//! The HelmChart that stands for `spec.chart`, from which source-controller makes the artifact.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::spec::{ChartTemplate, HelmReleaseSpec};
use super::status::HelmReleaseStatus;
use crate::api::Owner;
use crate::api::duration::{go_duration, go_duration_text};
use crate::kinds::{Child, Order, Ownership};
use crate::manifest::{ObjectKey, is_being_deleted, text};

/// Applies have helm-controller's name, so that it removes what the spec drops once it has a release back.
pub const FIELD_MANAGER: &str = "helm-controller";
const GROUP: &str = "source.toolkit.fluxcd.io";
const COPIED: [&str; 6] =
    ["chart", "version", "reconcileStrategy", "valuesFiles", "ignoreMissingValuesFiles", "verify"];

pub fn origin_labels(owner: &Owner) -> BTreeMap<String, String> {
    let label = |name: &str, value: &String| (format!("{}/{name}", owner.group), value.clone());
    BTreeMap::from([label("name", &owner.name), label("namespace", &owner.namespace)])
}

/// The HelmChart of `spec.chart`, if the spec has that. It is in the namespace of its source.
pub fn key(resource: &Value) -> Option<ObjectKey> {
    let (source, owner) = (&resource["spec"].get("chart")?["spec"]["sourceRef"], Owner::of(resource));
    let namespace = source["namespace"].as_str().filter(|own| !own.is_empty()).unwrap_or(&owner.namespace);
    Some(ObjectKey::new(GROUP, "HelmChart", namespace, &format!("{}-{}", owner.namespace, owner.name)))
}

#[derive(Default)]
pub struct HelmCharts {
    pub wanted: Option<Child>,
    pub unwanted: Vec<Child>,
}

/// `is_allowed` is false if the source is in a namespace that the resource may not refer to.
pub fn children(resource: &Value, spec: &HelmReleaseSpec, status: &HelmReleaseStatus, is_allowed: bool) -> HelmCharts {
    let is_deleted = is_being_deleted(resource);
    let mut charts = HelmCharts::default();
    if spec.suspend || !is_allowed && !is_deleted {
        return charts;
    }
    let owner = Owner::of(resource);
    let labels = origin_labels(&owner);
    let child = |object| Child {
        object,
        order: Order::BeforeReleases,
        ownership: Ownership::Labels(labels.clone()),
        owns_spec: true,
        field_manager: Some(FIELD_MANAGER),
    };
    let wanted = key(resource).filter(|_| is_allowed);
    let name = format!("{}-{}", owner.namespace, owner.name);
    let recorded =
        status.helm_chart.as_ref().and_then(|chart| chart.split_once('/')).filter(|(_, recorded)| *recorded == name);
    let recorded = recorded.map(|(namespace, name)| ObjectKey::new(GROUP, "HelmChart", namespace, name));
    if let Some(old) = recorded.filter(|recorded| Some(recorded) != wanted.as_ref()) {
        charts.unwanted.push(child(named(&old)));
    }
    match wanted.zip(spec.chart.as_ref()) {
        Some((key, _)) if is_deleted => charts.unwanted.push(child(named(&key))),
        Some((key, template)) => charts.wanted = Some(child(object(&key, template, &spec.interval, &labels))),
        None => {}
    }
    charts
}

/// A HelmChart that has nothing but its name.
fn named(key: &ObjectKey) -> Value {
    let metadata = json!({"name": key.name, "namespace": key.namespace});
    json!({"apiVersion": format!("{GROUP}/v1"), "kind": key.kind, "metadata": metadata})
}

fn object(key: &ObjectKey, template: &ChartTemplate, interval: &str, origin: &BTreeMap<String, String>) -> Value {
    let copied = template.spec.iter().filter(|(field, _)| COPIED.contains(&field.as_str()));
    let mut spec: Value = copied.map(|(field, value)| (field.clone(), value.clone())).collect();
    let source = template.spec.get("sourceRef").unwrap_or(&Value::Null);
    spec["sourceRef"] = json!({"kind": source["kind"], "name": source["name"]});
    spec["interval"] = in_gos_spelling(template.spec.get("interval").map_or(interval, text)).into();
    // helm-controller leaves empty fields out, and spelling one would give its HelmChart a new generation.
    spec.as_object_mut().into_iter().for_each(|spec| spec.retain(|_, value| *value != false && *value != json!([])));
    let mut labels = template.metadata.labels.clone();
    labels.extend(origin.clone());
    let mut object = named(key);
    object["metadata"]["labels"] = json!(labels);
    if !template.metadata.annotations.is_empty() {
        object["metadata"]["annotations"] = json!(template.metadata.annotations);
    }
    object["spec"] = spec;
    object
}

/// Go writes `10m` as `10m0s`.
fn in_gos_spelling(text: &str) -> String {
    go_duration(text).map_or(text.into(), go_duration_text)
}
