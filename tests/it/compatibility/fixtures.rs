//! Saves all that a cluster holds for one release as a YAML file, and plants it in another cluster.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Case, HOME, folder};
use crate::support::*;

/// The kinds of the charts' objects, of Helm's records and of the pins.
const KINDS: [(&str, &str); 8] = [
    ("v1", "Secret"),
    ("v1", "ConfigMap"),
    ("v1", "Service"),
    ("v1", "ServiceAccount"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "DaemonSet"),
    ("rbac.authorization.k8s.io/v1", "ClusterRole"),
    ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
];

/// The kinds that the operator serves.
const RESOURCE_KINDS: [&str; 7] =
    ["ChartRelease", "HelmRelease", "Istio", "IstioRevision", "IstioRevisionTag", "IstioCNI", "ZTunnel"];

fn file(case: &Case) -> PathBuf {
    folder("stored").join(case.name).with_extension("yaml")
}

/// Writes the resource, and then its pin, Helm's records and the chart's objects.
pub fn save(t: &Scenario, case: &Case) {
    let is_its = |object: &Value| object["metadata"]["name"].as_str().unwrap().contains(case.name);
    let mut objects = vec![case.resource(t).get()];
    for namespace in [HOME, case.namespace] {
        for (api_version, kind) in KINDS {
            for mut object in t.in_namespace(namespace).list(kind, "").into_iter().filter(is_its) {
                (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
                // An object without a namespace is listed for both.
                if !objects.contains(&object) {
                    objects.push(object);
                }
            }
        }
    }
    fs::write(file(case), Vec::from_iter(objects.into_iter().map(as_yaml)).join("---\n")).unwrap();
}

/// Leaves out what a server assigns anew, and puts each manager's set of fields on one line. The uid stays, because owner
/// references name it.
pub fn as_yaml(mut object: Value) -> String {
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|field, _| !["resourceVersion", "creationTimestamp"].contains(&field.as_str()));
    for manager in metadata["managedFields"].as_array_mut().unwrap() {
        manager["fieldsV1"] = manager["fieldsV1"].to_string().into();
    }
    let quoted = regex::Regex::new("(?m)fieldsV1: '(.*)'$").unwrap();
    quoted.replace_all(&serde_yaml::to_string(&object).unwrap(), "fieldsV1: $1").into_owned()
}

/// Creates the release's objects as they were stored, and returns them once their controllers have done with them.
pub fn plant(t: &Scenario, case: &Case) -> Vec<Object> {
    plant_file(t, &file(case))
}

/// As [`plant`], for any file. An owner must come before what it owns, whose reference then gets the owner's new uid.
pub fn plant_file(t: &Scenario, file: &Path) -> Vec<Object> {
    let mut new_uids = BTreeMap::<String, String>::new();
    let mut planted = Vec::new();
    for stored in read_documents(&fs::read_to_string(file).unwrap()) {
        let mut text = stored.to_string();
        for (old, new) in &new_uids {
            text = text.replace(old, new);
        }
        let object = plant_object(t, &serde_json::from_str(&text).unwrap());
        if let Some(old) = stored["metadata"]["uid"].as_str() {
            new_uids.insert(old.into(), object.uid().as_str().unwrap().into());
        }
        planted.push(object);
    }
    planted
}

fn plant_object(t: &Scenario, stored: &Value) -> Object {
    let (kind, metadata) = (stored["kind"].as_str().unwrap(), &stored["metadata"]);
    let t = t.in_namespace(metadata["namespace"].as_str().unwrap_or_default());
    let object =
        if RESOURCE_KINDS.contains(&kind) { plant_resource(&t, stored) } else { t.apply(&content(stored).to_string()) };
    if kind == "CustomResourceDefinition" {
        object.wait_condition("Established", "True");
    }
    if ["Deployment", "DaemonSet"].contains(&kind) {
        object.wait_until("to roll out", |live| {
            let status = &live["status"];
            status["observedGeneration"] == live["metadata"]["generation"]
                && (status["availableReplicas"] == 1 || status["numberAvailable"] == 1)
        });
    }
    // The server takes the field managers as given only from a write that changes nothing else.
    object.patch(json!({"metadata": {"managedFields": metadata["managedFields"]}}));
    assert_eq!(object.field("/metadata/managedFields"), metadata["managedFields"], "{object}");
    object
}

/// The server counts generations itself, so the spec is changed until the count is the one that status describes.
fn plant_resource(t: &Scenario, stored: &Value) -> Object {
    let generation = stored["metadata"]["generation"].as_u64().unwrap();
    for earlier in 1..generation {
        let mut draft = content(stored);
        // The kinds with a version have a schema for their values, which refuses an unknown one.
        if draft["spec"]["version"].is_string() {
            draft["spec"]["version"] = format!("v0.0.{earlier}").into();
        } else {
            draft["spec"]["values"] = json!({"generation": earlier});
        }
        t.apply(&draft.to_string());
    }
    let resource = t.apply(&content(stored).to_string());
    resource.patch_subresource("status", json!({"status": stored["status"]}));
    for part in ["/metadata/generation", "/metadata/finalizers", "/spec", "/status"] {
        assert_eq!(resource.get().pointer(part), stored.pointer(part), "{part} of {resource}");
    }
    resource
}

/// The part of an object that an apply can set.
fn content(stored: &Value) -> Value {
    let mut content = stored.clone();
    content.as_object_mut().unwrap().remove("status");
    content["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|field, _| !["managedFields", "generation", "uid"].contains(&field.as_str()));
    content
}
