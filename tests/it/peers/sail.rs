//! Meshes under the real Sail operator and under Evenkeel, and takeovers in both directions.
//!
//! Evenkeel gets Sail's own charts and CRDs, from the corpus.

use super::*;
use crate::istio::corpus::{copy_charts, create_sails_crds};
use crate::istio::{apply, launch};
use crate::lifecycle::name_of;

const VERSION: &str = "v1.29.2";
const WORKLOADS: [&str; 2] = ["Deployment", "DaemonSet"];

/// The set-ups that Sail documents, and a value of each type that it respells. Each has the namespace of its name.
fn resources() -> Vec<(&'static str, &'static str, Value)> {
    let resources = json!({"requests": {"cpu": "0.5", "memory": "2048Mi"}, "limits": {"cpu": 2, "memory": "4.0Gi"}});
    let typed = json!({
        "pilot": {"resources": resources, "keepaliveMaxServerConnectionAge": "90m", "tolerations": [], "podLabels": {}},
        "global": {"proxy": {"resources": resources}, "imagePullSecrets": []},
        "meshConfig": {"connectTimeout": "1500ms", "defaultConfig": {"drainDuration": "120s"}, "trustDomainAliases": []},
    });
    let external = json!({
        "pilot": {"enabled": true, "env": {"EXTERNAL_ISTIOD": "true", "CLUSTER_ID": "far", "SHARED_MESH_CONFIG": "istio"}},
        "global": {"operatorManageWebhooks": true, "configValidation": false, "multiCluster": {"clusterName": "near"}},
    });
    let primary = json!({"global": {"meshID": "mesh", "multiCluster": {"clusterName": "one"}, "network": "one"}});
    vec![
        ("Istio", "default", json!({"profile": "ambient"})),
        ("Istio", "typed", json!({"values": typed})),
        ("Istio", "external", json!({"profile": "empty", "values": external})),
        ("Istio", "primary", json!({"values": primary, "updateStrategy": {"type": "RevisionBased"}})),
        ("Istio", "demo", json!({"profile": "demo"})),
        (
            "IstioCNI",
            "default",
            json!({"profile": "ambient", "values": {"cni": {"excludeNamespaces": [], "resources": resources}}}),
        ),
        ("ZTunnel", "default", json!({"values": {"ztunnel": {"resources": resources, "podLabels": {}}}})),
    ]
}

fn namespace_of(name: &str) -> String {
    if name == "default" { "istio-system".into() } else { name.into() }
}

/// A cluster with Sail's CRDs and every resource, and the namespace that Sail runs in.
fn cluster() -> (Scenario, Scenario) {
    let t = Scenario::without_crds();
    create_sails_crds(&t);
    copy_charts(&t, "sail-charts");
    for (kind, name, mut spec) in resources() {
        t.in_namespace(&namespace_of(name)).create_namespace();
        (spec["version"], spec["namespace"]) = (VERSION.into(), namespace_of(name).into());
        apply(&t, kind, name, spec);
    }
    let sails_home = t.in_namespace("sail-operator");
    sails_home.create_namespace();
    (t, sails_home)
}

/// Waits until each resource with a release has this finalizer, and is ready.
fn wait_driven(t: &Scenario, finalizer: &str) {
    resources().iter().for_each(|(kind, name, _)| t.object(kind, name).wait_ready());
    for kind in ["IstioRevision", "IstioCNI", "ZTunnel"] {
        for resource in t.list(kind, "").iter().map(|resource| t.object(kind, name_of(resource))) {
            resource.wait_field("/metadata/finalizers", json!([finalizer]));
            resource.wait_ready();
        }
    }
}

/// The objects of these kinds in the meshes' namespaces, as `part` shows each.
fn objects(t: &Scenario, kinds: &[&str], part: impl Fn(&Value) -> Value) -> Value {
    let mut all = serde_json::Map::new();
    for namespace in resources().iter().map(|(_, name, _)| namespace_of(name)) {
        for kind in kinds {
            let found = t.in_namespace(&namespace).list(kind, "app.kubernetes.io/managed-by=Helm");
            all.extend(found.iter().map(|object| (format!("{kind} {namespace} {}", name_of(object)), part(object))));
        }
    }
    all.into()
}

fn pod_templates(t: &Scenario) -> Value {
    let templates =
        objects(t, &WORKLOADS, |workload| json!([workload["metadata"]["uid"], workload["spec"]["template"]]));
    assert_eq!(templates.as_object().unwrap().len(), resources().len());
    templates
}

fn contents(t: &Scenario) -> Value {
    objects(t, &["Deployment", "DaemonSet", "ConfigMap", "ServiceAccount", "Role"], |object| {
        let mut content = content(object);
        content["labels"].as_object_mut().unwrap().remove("managed-by");
        // Each operator keeps the release `default-base` in its own namespace.
        content["annotations"].as_object_mut().unwrap().remove("meta.helm.sh/release-namespace");
        for text in content["data"].as_object_mut().into_iter().flat_map(|data| data.values_mut()) {
            if let Ok(parsed @ Value::Object(_)) = serde_yaml::from_str(text.as_str().unwrap()) {
                *text = parsed;
                // Sail adds this value, which only shows in the ConfigMap that lists the values.
                text.as_object_mut().unwrap().remove("defaultRevision");
            }
        }
        content
    })
}

#[test]
#[ignore = "needs sail-operator in EVENKEEL_PROGRAMS, and Sail's charts"]
fn meshes_come_out_as_under_sail_and_no_takeover_changes_a_pod_template() {
    let (t, sails_home) = cluster();
    let sail = Peer::sail(&sails_home);
    wait_driven(&t, "sailoperator.io/sail-operator");
    let (theirs, before) = (contents(&t), pod_templates(&t));
    sail.terminate();
    let operator = launch(&t).start();
    wait_driven(&t, "evenkeel.dev/uninstall");
    operator.settle();
    let mut found = differences("Sail first: ", &before, &pod_templates(&t));
    drop((operator, t, sails_home));

    let (t, sails_home) = cluster();
    let operator = launch(&t).start();
    wait_driven(&t, "evenkeel.dev/uninstall");
    operator.settle();
    found.extend(differences("each alone: ", &theirs, &contents(&t)));
    let before = pod_templates(&t);
    assert!(operator.terminate().success());
    run(t.command(env!("CARGO_BIN_EXE_evenkeel")).arg("eject")).success();
    let _sail = Peer::sail(&sails_home);
    wait_driven(&t, "sailoperator.io/sail-operator");
    let reader = t.in_namespace("istio-system").object("ServiceAccount", "istio-reader-service-account");
    reader.wait_field("/metadata/labels/managed-by", "sail-operator");
    eventually("Sail to have upgraded each release", || {
        let owners = objects(&t, &WORKLOADS, |workload| workload["metadata"]["ownerReferences"].clone());
        owners.as_object().unwrap().values().all(Value::is_array)
    });
    found.extend(differences("Evenkeel first: ", &pod_templates(&t), &before));
    assert!(found.is_empty(), "{}", found.join("\n"));
}
