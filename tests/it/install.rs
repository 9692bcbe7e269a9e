//! What is under `deploy/`. Commands run in the package's folder, as the guide's do.

use std::collections::BTreeMap;
use std::process::Command;

use crate::support::*;

const ACCOUNT: &str = "system:serviceaccount:evenkeel:evenkeel";

fn objects(program: Program, arguments: &str) -> BTreeMap<String, Value> {
    let stream = run(Command::new(program.path().unwrap()).args(arguments.split_whitespace())).success();
    let name = |object: &Value| {
        format!("{} {} {}", object["kind"], object["metadata"]["namespace"], object["metadata"]["name"])
    };
    // Kustomize writes the CRDs' bounds as integers.
    read_documents(&stream.replace("0.0\n", "0\n")).into_iter().map(|object| (name(&object), object)).collect()
}

#[test]
fn the_chart_and_the_kustomizations_give_the_same_objects_for_this_version() {
    for (folder, values) in [
        ("", "rights=AnyChart"),
        ("istio", "rights=Istio"),
        ("istio-cni", "rights=IstioCNI"),
        ("namespaces", "watchNamespaces={apps}"),
    ] {
        let mut kustomized = objects(Program::Kubectl, &format!("kustomize deploy/{folder}"));
        // Helm deletes the bindings of another size, so the chart needs no empty ones.
        kustomized.retain(|_, object| object["kind"] != "Namespace" && object["subjects"] != json!([]));
        let chart = format!("template evenkeel deploy/chart --namespace evenkeel --include-crds --set {values}");
        let mut rendered = objects(Program::Helm4, &chart);
        // Helm creates only the CRDs that are missing, so the chart can have them all. kubectl would replace them.
        let is_of_mesh = |object: &Value| {
            ["Istio", "IstioRevision", "IstioRevisionTag", "ZTunnel"]
                .iter()
                .any(|kind| object["spec"]["names"]["kind"] == *kind)
        };
        rendered.retain(|_, object| folder == "istio" || !is_of_mesh(object));
        assert_eq!(Vec::from_iter(rendered.keys()), Vec::from_iter(kustomized.keys()), "{values}");
        for (name, object) in &rendered {
            assert_eq!(*object, kustomized[name], "{name} with {values}");
        }
        assert_contains(
            &json!(rendered).to_string(),
            concat!(r#""image":"evenkeel:"#, env!("CARGO_PKG_VERSION"), r#"""#),
        );
    }
}

/// Applies a folder, and checks that the Pods are let into the restricted namespace.
fn install(t: &Scenario, folder: &str) {
    let applied = run(t.command(Program::Kubectl.path().unwrap()).args(["apply", "-k", folder]));
    assert_eq!(applied.stderr, "", "no warnings");
    applied.success();
    t.object("Deployment", "evenkeel").wait_until("to have rolled out", |deployment| {
        let status = &deployment["status"];
        status["observedGeneration"] == deployment["metadata"]["generation"]
            && ["replicas", "updatedReplicas", "availableReplicas"].iter().all(|count| status[count] == 2)
    });
    t.object("PodDisruptionBudget", "evenkeel").wait_field("/status/disruptionsAllowed", 1);
}

/// Runs the operator as the Deployment would: with its account's token, and its flags but for the addresses.
fn start_as_deployed(t: &Scenario) -> Operator {
    let mut kubeconfig = t.kubectl("config view --raw --output json").json();
    kubeconfig["users"][0]["user"] = json!({"token": t.kubectl("create token evenkeel").success().trim()});
    let file = t.scratch().join("account.kubeconfig");
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    let arguments = t.object("Deployment", "evenkeel").field("/spec/template/spec/containers/0/args");
    let flags =
        arguments.as_array().unwrap().iter().skip(1).map(|flag| flag.as_str().unwrap().split_once('=').unwrap());
    let launch = t.operator().env("KUBECONFIG", file.to_str().unwrap());
    flags
        .fold(launch, |launch, (name, value)| {
            launch.flag(name, if name.ends_with("-addr") { "127.0.0.1:0" } else { value })
        })
        .start()
}

/// Runs `work` under the installed rights, and asserts that the operator's account was refused nothing.
fn within_its_rights(t: &Scenario, work: impl FnOnce()) {
    let audit = t.control_plane().audit();
    let (mark, operator) = (block_on(audit.mark()).unwrap(), start_as_deployed(t));
    t.object("ValidatingWebhookConfiguration", "evenkeel-evenkeel").wait_exists();
    work();
    assert_eq!(operator.terminate().code(), Some(0));
    // A process that stops gives a slow server only a moment to take the Lease back, and the next size needs it.
    t.object("Lease", "evenkeel").delete();
    let mut requests = block_on(audit.requests_since(mark, ACCOUNT)).unwrap();
    assert!(requests.iter().any(Request::is_write), "it ran as someone else");
    // The one refusal by design: with the rights for IstioCNI, it can't act as a ChartRelease's account.
    requests
        .retain(|request| request.code == 403 && !(request.namespace == "evenkeel" && request.uri.contains("other")));
    assert_eq!(requests, []);
}

fn may(t: &Scenario, what: &str) -> bool {
    t.kubectl(&format!("auth can-i --as {ACCOUNT} {what}")).stdout.trim() == "yes"
}

/// Takes a release through an upgrade, a repair and its deletion.
fn live_and_die(release: &Object, change: Value, settings: &Object) {
    release.wait_revision(1);
    release.patch(json!({"spec": change}));
    release.wait_condition("Reconciled", "True");
    assert_eq!(release.field("/status/revision"), 2);
    settings.delete();
    settings.wait_exists();
    release.delete();
    release.wait_gone();
    assert!(!settings.exists());
}

fn serves_istio_cni_alone(t: &Scenario) {
    install(t, "deploy/istio-cni");
    t.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: network-attachment-definitions.k8s.cni.cncf.io},
          spec: {group: k8s.cni.cncf.io, scope: Namespaced, names: {kind: NetworkAttachmentDefinition, plural: network-attachment-definitions},
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}",
    );
    within_its_rights(t, || {
        let cni = t.apply(include_str!("../../examples/istio-cni.yaml"));
        let every_object = json!({"profile": "openshift-ambient", "values": {
            "cni": {"resourceQuotas": {"enabled": true}, "repair": {"repairPods": false, "deletePods": true}},
            "global": {"networkPolicy": {"enabled": true}},
        }});
        live_and_die(&cni, every_object, &t.in_namespace("kube-system").object("ConfigMap", "istio-cni-config"));
        let other = t.release("other", json!({"chart": {"name": "web"}}));
        other.wait_reason("Reconciled", "Forbidden");
        other.delete();
        other.wait_gone();
    });
    for right in
        ["create deployments", "impersonate serviceaccounts", "escalate clusterroles", "patch clusterroles/admin"]
    {
        assert!(!may(t, right), "{right}");
    }
}

fn serves_one_namespace(t: &Scenario) {
    let apps = t.in_namespace("apps");
    apps.create_namespace();
    install(t, "deploy/namespaces");
    apps.apply(&include_str!("../../examples/tenant.yaml").replace("shop", "apps"));
    within_its_rights(t, || {
        let references = json!([{"kind": "Secret", "name": "later", "optional": true}]);
        let web = apps.release(
            "web",
            json!({"chart": {"name": "web"}, "serviceAccountName": "deployer", "valuesFrom": references}),
        );
        live_and_die(&web, json!({"values": {"colour": "red"}}), &apps.object("ConfigMap", "web"));
    });
    assert!(!may(t, "get secrets --namespace kube-system") && !may(t, "create clusterrolebindings"));
}

fn serves_any_chart(t: &Scenario) {
    install(t, "deploy");
    within_its_rights(t, || {
        let web =
            t.release("web", json!({"chart": {"name": "web"}, "targetNamespace": "new", "createNamespace": true}));
        live_and_die(&web, json!({"values": {"colour": "red"}}), &t.in_namespace("new").object("ConfigMap", "web"));
    });
}

/// The sizes follow one another, as each would otherwise take a cluster.
#[test]
fn each_size_installs_and_works_with_its_accounts_own_token() {
    let t = Scenario::without_crds().in_namespace("evenkeel");
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    serves_istio_cni_alone(&t);
    serves_one_namespace(&t);
    serves_any_chart(&t);
    run(t.command(Program::Kubectl.path().unwrap()).args(["apply", "-k", "deploy/namespaces"])).success();
    eventually("the smaller size to take cluster-admin back", || !may(&t, "create clusterrolebindings"));

    let unrestricted = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: evenkeel, containers: [{name: a, image: a}]}}";
    assert_contains(&t.try_apply(unrestricted).unwrap_err().message, r#"PodSecurity "restricted"#);
}
