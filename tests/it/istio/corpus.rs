//! Istio's own charts, and what the real Sail operator left in a cluster.
//!
//! They are in the folder `sail` beside the one that `EVENKEEL_CORPUS` names: `istio-charts/` has 1.29.2 and 1.30.3,
//! `sail-charts/` and `sail-crds.tgz` are Sail 1.29.2's, and `left-behind/` has a list of objects for each set-up.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;

use flate2::read::GzDecoder;

use super::*;

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("EVENKEEL_CORPUS").expect("EVENKEEL_CORPUS names the corpus"))
        .join("../sail")
        .join(path)
}

pub fn copy_charts(t: &Scenario, folder: &str) {
    for entry in std::fs::read_dir(corpus(folder)).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), t.charts_dir().join(entry.file_name())).unwrap();
    }
}

fn with_istios_charts(t: Scenario) -> Scenario {
    copy_charts(&t, "istio-charts");
    t
}

pub fn create_sails_crds(t: &Scenario) {
    let folder = t.scratch().join("sail");
    tar::Archive::new(GzDecoder::new(File::open(corpus("sail-crds.tgz")).unwrap())).unpack(&folder).unwrap();
    t.kubectl(&format!("create -f {}/crds", folder.display())).success();
    t.kubectl("wait --for=condition=Established crds --all --timeout=90s").success();
}

fn istios_crds(t: &Scenario) -> usize {
    t.list("CustomResourceDefinition", "")
        .iter()
        .filter(|crd| crd["spec"]["group"].as_str().unwrap().ends_with(".istio.io"))
        .count()
}

fn webhook_configurations(t: &Scenario) -> Vec<Object> {
    let of_kind = |kind: &'static str| {
        t.list(kind, "").into_iter().map(move |found| t.object(kind, found["metadata"]["name"].as_str().unwrap()))
    };
    ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"].into_iter().flat_map(of_kind).collect()
}

/// Does what istiod, an autoscaler and OpenShift would, and asserts that neither that nor a restart causes a write.
fn assert_rests(t: &Scenario, operator: &mut Operator) {
    let (system, mark) = (t.in_namespace("istio-system"), operator.settle());
    webhook_configurations(t).iter().for_each(close_as_istiod);
    for account in system.list("ServiceAccount", "evenkeel.dev/release") {
        let account = system.object("ServiceAccount", account["metadata"]["name"].as_str().unwrap());
        account.patch(json!({"imagePullSecrets": [{"name": "injected"}]}));
    }
    operator.settle();
    assert_rests_through_a_restart(operator);
    let writes = Vec::from_iter(requests_of_account(t, mark).into_iter().filter(Request::is_write));
    assert_eq!((writes, operator.writes_since(mark)), (vec![], vec![]));
}

#[test]
#[ignore = "needs Istio's charts"]
fn an_ambient_mesh_installs_at_revision_1_within_its_rights_and_rests() {
    let t = with_istios_charts(Scenario::without_crds());
    let (system, mut operator) = (t.in_namespace("istio-system"), start_as_deployed(&t));
    t.apply(include_str!("../../../examples/istio-ambient.yaml"));
    let istio = t.object("Istio", "default");
    wait_state(&istio, "Healthy");
    wait_state(&t.object("IstioCNI", "default"), "Healthy");
    assert_eq!(["default-istiod", "istio-cni", "ztunnel"].map(|name| system.revisions(name)), [["1 deployed"]; 3]);
    assert_eq!(
        (t.in_namespace("evenkeel").revisions("default-base"), istios_crds(&t)),
        (vec!["1 deployed".into()], 15)
    );
    let istiod = system.object("Deployment", "istiod");
    assert_eq!(istiod.field(IMAGE), "registry.istio.io/release/pilot:1.30.3-distroless");
    assert_rests(&t, &mut operator);

    // Every optional object is within the rights too, and the upgrade undoes nothing of istiod's or the autoscaler's.
    istiod.patch_subresource("scale", json!({"spec": {"replicas": 3}}));
    let closed = webhook_configurations(&t);
    let global = json!({"networkPolicy": {"enabled": true}, "istiod": {"enableAnalysis": true}});
    let pilot = json!({"autoscaleMin": 2, "taint": {"enabled": true}});
    istio.patch(json!({"spec": {"values": {"global": global, "pilot": pilot, "experimental": {"stableValidationPolicy": true}}}}));
    t.object("IstioRevision", "default").wait_revision(2);
    assert_eq!(istiod.field("/spec/replicas"), 3);
    closed.iter().for_each(assert_closed);
    let values = json!({"global": {"remotePilotAddress": "192.0.2.1"}});
    let remote = apply(&t, "Istio", "far", json!({"version": "v1.29.2", "profile": "remote", "values": values}));
    wait_state(&remote, "RemoteIstiodNotReady");
    for resource in [remote, istio, t.object("ZTunnel", "default")] {
        resource.delete();
    }
    eventually("the revisions to go", || t.list("IstioRevision", "").is_empty() && t.list("ZTunnel", "").is_empty());
    assert_eq!((webhook_configurations(&t).len(), istios_crds(&t)), (0, 15));
    assert_account_was_refused_nothing(&t);
}

#[test]
#[ignore = "needs Istio's charts"]
fn a_sidecar_mesh_rests_and_a_canary_takes_it_from_1_29_2_to_1_30_3() {
    let t = with_istios_charts(Scenario::without_crds());
    let (system, mut operator) = (t.in_namespace("istio-system"), start_as_deployed(&t));
    let pod = injected_pod(&t, "web", "mesh-v1-29-2");
    t.apply(include_str!("../../../examples/istio-canary.yaml"));
    let (istio, tag) = (t.object("Istio", "mesh"), t.object("IstioRevisionTag", "default"));
    wait_state(&istio, "Healthy");
    tag.wait_revision(1);
    assert_eq!((system.revisions("mesh-v1-29-2-istiod"), istios_crds(&t)), (vec!["1 deployed".into()], 14));
    assert_rests(&t, &mut operator);

    let closed = webhook_configurations(&t);
    istio.patch(
        json!({"spec": {"version": "v1.30.3", "updateStrategy": {"inactiveRevisionDeletionGracePeriodSeconds": 0}}}),
    );
    tag.wait_field("/status/istioRevision", "mesh-v1-30-3");
    istio.wait_field("/status/revisions", json!({"total": 2, "ready": 2, "inUse": 2}));
    tag.wait_revision(2);
    assert_eq!(
        system.object("Service", "istiod-revision-tag-default").field("/spec/selector/istio.io~1rev"),
        "mesh-v1-30-3"
    );
    closed.iter().for_each(assert_closed);
    assert_eq!(istios_crds(&t), 15);
    operator.settle();
    let old = system.object("Deployment", "istiod-mesh-v1-29-2");
    assert!(old.exists());
    pod.delete();
    istio.wait_field("/status/revisions", json!({"total": 1, "ready": 1, "inUse": 1}));
    assert!(!old.exists());
    assert_account_was_refused_nothing(&t);
}

/// Creates the objects that Sail left, with their managed fields and status, under Sail's CRDs. Returns them.
fn plant(t: &Scenario, set_up: &str) -> Vec<(Object, Value)> {
    create_sails_crds(t);
    let list = GzDecoder::new(File::open(corpus(&format!("left-behind/{set_up}.json.gz"))).unwrap());
    let list: Value = serde_json::from_reader(std::io::BufReader::new(list)).unwrap();
    let (mut uids, mut planted) = (HashMap::<String, String>::new(), Vec::new());
    for object in list["items"].as_array().or(list.as_array()).unwrap() {
        let remap = |text: String| uids.iter().fold(text, |text, (old, new)| text.replace(old, new));
        let mut object: Value = serde_json::from_str(&remap(object.to_string())).unwrap();
        let (old_uid, metadata) = (object["metadata"]["uid"].clone(), object["metadata"].as_object_mut().unwrap());
        metadata.retain(|field, _| !["uid", "resourceVersion", "creationTimestamp"].contains(&field.as_str()));
        if object["kind"] == "Service" {
            object["spec"].as_object_mut().unwrap().retain(|field, _| !field.starts_with("clusterIP"));
        }
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or("default").to_owned();
        let kind = format!("{}/{}", text("/apiVersion"), text("/kind"));
        let handle = t.in_namespace(&text("/metadata/namespace")).object(&kind, &text("/metadata/name"));
        handle.create(&object);
        // A create adds its own manager to the fields, and an update of nothing else puts Sail's back.
        handle.patch(json!({"metadata": {"managedFields": object["metadata"]["managedFields"]}}));
        if kind.starts_with("sailoperator.io") {
            handle.patch_subresource("status", json!({"status": object["status"]}));
            uids.insert(old_uid.as_str().unwrap().into(), handle.uid().as_str().unwrap().into());
        }
        planted.push((handle, object));
    }
    planted
}

/// Takes a set-up over, and checks that nothing but Sail's marks changes.
fn take_over(t: &Scenario, set_up: &str) -> Operator {
    let planted = plant(t, set_up);
    webhook_configurations(t).iter().for_each(close_as_istiod);
    let is_of_chart = |object: &Value| object["metadata"]["labels"]["managed-by"] == "sail-operator";
    let of_charts = Vec::from_iter(planted.iter().filter(|(_, object)| is_of_chart(object)).map(|(handle, _)| handle));
    let content = |handle: &&Object| {
        let mut live = handle.get();
        let uid = live["metadata"]["uid"].clone();
        live.as_object_mut().unwrap().retain(|field, _| field != "metadata" && field != "status");
        (handle.to_string(), uid, live)
    };
    let before = Vec::from_iter(of_charts.iter().map(content));
    let is_sails = |object: &Value| object["apiVersion"] == "sailoperator.io/v1";
    let resources = Vec::from_iter(planted.iter().filter(|(_, object)| is_sails(object)));

    let written = resources.iter().filter(|(_, object)| object["kind"] != "IstioRevision");
    let written = written
        .map(|(handle, object)| manifest(object["kind"].as_str().unwrap(), &handle.name, object["spec"].clone()));
    let preview = diff(t, &Vec::from_iter(written));
    let changes =
        preview["releases"].as_array().unwrap().iter().flat_map(|release| release["changes"].as_array().unwrap());
    let diffs = Vec::from_iter(changes.map(|change| change["diff"].as_str().unwrap()));
    assert_eq!(diffs.len(), of_charts.len());
    diffs.iter().for_each(|diff| assert!(!diff.lines().any(|line| line.starts_with('+')), "{diff}"));

    let mut operator = launch(t).start();
    for (resource, object) in &resources {
        if object["kind"] != "Istio" {
            resource.wait_field("/metadata/finalizers", json!(["evenkeel.dev/uninstall"]));
        }
        resource.wait_ready();
    }
    operator.settle();
    for (handle, before) in of_charts.iter().zip(before) {
        assert_eq!(content(handle), before);
        assert_eq!(
            [handle.field("/metadata/ownerReferences"), handle.field("/metadata/labels/managed-by")],
            [Value::Null, Value::Null],
            "{handle}"
        );
    }
    resources.iter().for_each(|(resource, object)| assert_eq!(resource.field("/spec"), object["spec"]));
    let created = operator.writes_since(Mark::default()).into_iter().filter(|write| write.code == 201);
    let is_expected = |write: &Request| ["secrets", "events", "customresourcedefinitions"].contains(&&*write.resource);
    assert_eq!(Vec::from_iter(created.filter(|write| !is_expected(write))), []);
    assert_rests(t, &mut operator);
    operator
}

#[test]
#[ignore = "needs what Sail left behind"]
fn sails_ambient_mesh_is_taken_over_with_no_chart_at_hand_and_can_be_handed_back() {
    let t = Scenario::without_crds();
    let operator = take_over(&t, "ambient");
    wait_state(&t.object("Istio", "default"), "Healthy");

    // Sail upgrades each release with Helm 4 and client-side apply, from its own chart and the revision's values.
    operator.kill();
    let (system, file) = (t.in_namespace("istio-system"), t.scratch().join("values.json"));
    let istiod = system.object("Deployment", "istiod");
    let before = (istiod.uid(), istiod.field("/spec/template"));
    std::fs::write(&file, t.object("IstioRevision", "default").field("/spec/values").to_string()).unwrap();
    let chart = corpus("sail-charts/istiod-1.29.2.tgz");
    system
        .helm4(&format!("upgrade default-istiod {} --values {} --server-side=false", chart.display(), file.display()))
        .success();
    assert_eq!((istiod.uid(), istiod.field("/spec/template")), before);
    webhook_configurations(&t).iter().for_each(assert_closed);
}

#[test]
#[ignore = "needs what Sail left behind"]
fn sails_revision_based_mesh_is_taken_over_beside_istios_charts() {
    let t = with_istios_charts(Scenario::without_crds());
    let _operator = take_over(&t, "revision-based");
    assert_eq!(
        wait_state(&t.object("IstioRevisionTag", "default"), "NotReferencedByAnything")["istioRevision"],
        "mesh-v1-29-latest"
    );
    assert_eq!(t.in_namespace("sail-operator").revisions("default-base").pop().unwrap(), "5 deployed");
}
