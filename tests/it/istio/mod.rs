//! Istio, IstioRevision, IstioRevisionTag and ZTunnel. A mesh is cluster-wide, so each test takes a cluster and goes far.
//!
//! The charts here are small ones of our own, with the names that Istio's have; `corpus` uses Istio's. No istiod runs,
//! so the tests make its writes, and never create a Pod that a real injection webhook would be called for.

mod approvals;
mod canary;
pub mod corpus;
mod faults;
mod in_place;
pub mod restart;
mod restore;
mod sources;
mod surroundings;
mod tags;
mod takeover;
mod versions;

use crate::support::*;

const KINDS: &str = "istiocni,istio";
const IMAGE: &str = "/spec/template/spec/containers/0/image";
const CRD: &str = "widgets.networking.istio.io";
const CRD_FIELDS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties";
const NOTHING: [&str; 0] = [];

/// The files of one of the charts. Each version's CRD has one field, which is named after it.
pub fn chart_files(name: &str, version: &str) -> Vec<(&'static str, String)> {
    let schema = json!({"type": "object", "properties": {format!("since-{version}"): {"type": "string"}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": CRD},
        "spec": {
            "group": "networking.istio.io", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    });
    let defaults =
        "{global: {hub: example.com}, pilot: {replicaCount: 1}, istiodRemote: {}, meshConfig: {}, unset: null}";
    match name {
        "istiod" => vec![
            ("values.yaml", defaults.into()),
            ("templates/istiod.yaml", include_str!("charts/istiod.yaml").into()),
            ("templates/revision-tags.yaml", include_str!("charts/revision-tags.yaml").into()),
        ],
        "base" => vec![
            ("values.yaml", "defaultRevision: default".into()),
            ("templates/base.yaml", include_str!("charts/base.yaml").into()),
            ("templates/crds.yaml", r#"{{ .Files.Get "files/crd-all.gen.yaml" }}"#.into()),
            ("files/crd-all.gen.yaml", crd.to_string()),
        ],
        _ => vec![("templates/ztunnel.yaml", include_str!("charts/ztunnel.yaml").into())],
    }
}

pub fn write_chart(t: &Scenario, name: &str, version: &str, files: &[(&str, String)]) -> ChartFolder {
    t.chart(name, version, &Vec::from_iter(files.iter().map(|(file, text)| (*file, text.as_str()))))
}

/// Puts the three charts of one version into the charts folder. `istiod` is last, because it is what moves an alias.
fn publish(t: &Scenario, version: &str) -> [ChartFolder; 3] {
    ["base", "ztunnel", "istiod"].map(|name| write_chart(t, name, version, &chart_files(name, version)))
}

/// A cluster with these versions at hand, and its namespace `istio-system`.
pub fn cluster(versions: &[&str]) -> (Scenario, Scenario) {
    let t = Scenario::private();
    versions.iter().for_each(|version| drop(publish(&t, version)));
    let system = t.in_namespace("istio-system");
    system.create_namespace();
    (t, system)
}

pub fn launch(t: &Scenario) -> Launch {
    t.operator().flag("--kinds", KINDS)
}

pub fn manifest(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "sailoperator.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

#[track_caller]
pub fn apply(t: &Scenario, kind: &str, name: &str, spec: Value) -> Object {
    t.apply(&manifest(kind, name, spec).to_string())
}

fn target(kind: &str, name: &str) -> Value {
    json!({"targetRef": {"kind": kind, "name": name}})
}

/// A revision as a person would write it.
fn revision_by_hand(t: &Scenario, name: &str, namespace: &str, version: &str) -> Object {
    let values =
        json!({"revision": if name == "default" { "" } else { name }, "global": {"istioNamespace": namespace}});
    apply(t, "IstioRevision", name, json!({"version": version, "namespace": namespace, "values": values}))
}

/// Waits until status is about the present spec, and has this state.
#[track_caller]
fn wait_state(resource: &Object, state: &str) -> Value {
    let holds = |object: &Value| {
        object["status"]["state"] == state && object["status"]["observedGeneration"] == object["metadata"]["generation"]
    };
    resource.wait_until(&format!("the state {state}"), holds)["status"].take()
}

/// A Pod that looks as if the revision had given it a sidecar.
fn injected_pod(t: &Scenario, name: &str, revision: &str) -> Object {
    let metadata = json!({"name": name, "annotations": {"istio.io/rev": revision}});
    let spec = json!({"containers": [{"name": "app", "image": "example.com/app"}]});
    t.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).to_string())
}

fn label_namespace(t: &Scenario, labels: Value) {
    t.object("Namespace", &t.namespace).patch(json!({"metadata": {"labels": labels}}));
}

/// Gives each webhook a CA bundle and makes it fail closed, as istiod does once it answers.
fn close_as_istiod(configuration: &Object) {
    configuration.edit(|live| {
        for webhook in live["webhooks"].as_array_mut().unwrap() {
            (webhook["clientConfig"]["caBundle"], webhook["failurePolicy"]) = ("Y2E=".into(), "Fail".into());
        }
    });
}

#[track_caller]
fn assert_closed(configuration: &Object) {
    for webhook in configuration.field("/webhooks").as_array().unwrap() {
        assert_eq!(
            [&webhook["clientConfig"]["caBundle"], &webhook["failurePolicy"]],
            ["Y2E=", "Fail"],
            "{configuration}"
        );
    }
}

/// Asserts that the operator writes nothing when it is restarted.
#[track_caller]
fn assert_rests_through_a_restart(operator: &mut Operator) {
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);
}

/// Runs one of the binary's commands against the cluster.
fn command(t: &Scenario, arguments: &str) -> Output {
    run(t.command(env!("CARGO_BIN_EXE_evenkeel")).args(arguments.split_whitespace()))
}

/// What `evenkeel diff` says of these resources, as JSON.
fn diff(t: &Scenario, resources: &[Value]) -> Value {
    let file = t.scratch().join("resources.yaml");
    std::fs::write(&file, Vec::from_iter(resources.iter().map(Value::to_string)).join("\n---\n")).unwrap();
    let flags = format!("--kinds {KINDS} --namespace {} --charts-dir {}", t.namespace, t.charts_dir().display());
    let output = command(t, &format!("diff -o json -f {} {flags}", file.display()));
    assert_ne!(output.code, Some(2), "{}", output.stderr);
    serde_json::from_str(&output.stdout).unwrap()
}

/// Installs `deploy/istio`, and runs the operator with that account's token and kinds. It is given no repository.
fn start_as_deployed(t: &Scenario) -> Operator {
    run(t.command(Program::Kubectl.path().unwrap()).args(["apply", "--server-side", "-k", "deploy/istio"])).success();
    let home = t.in_namespace("evenkeel");
    let mut kubeconfig = t.kubectl("config view --raw --output json").json();
    kubeconfig["users"][0]["user"] = json!({"token": home.kubectl("create token evenkeel").success().trim()});
    let file = t.scratch().join("account.kubeconfig");
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    let arguments = home.object("Deployment", "evenkeel").field("/spec/template/spec/containers/0/args");
    let kinds = arguments.as_array().unwrap().iter().find_map(|flag| flag.as_str()?.strip_prefix("--kinds=")).unwrap();
    home.operator().env("KUBECONFIG", file.to_str().unwrap()).flag("--kinds", kinds).start()
}

/// What the account of `deploy/` has asked since `mark`.
fn requests_of_account(t: &Scenario, mark: Mark) -> Vec<Request> {
    block_on(t.control_plane().audit().requests_since(mark, "system:serviceaccount:evenkeel:evenkeel")).unwrap()
}

#[track_caller]
fn assert_account_was_refused_nothing(t: &Scenario) {
    let mut requests = requests_of_account(t, Mark::default());
    assert!(requests.iter().any(Request::is_write), "the operator ran as someone else");
    requests.retain(|request| request.code == 403);
    assert_eq!(requests, []);
}
