//! `storageNamespace`: Helm's records in one namespace, and the release's objects in another.

use crate::support::*;

const PLACED: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {colour: {{ .Values.colour | default \"blue\" }}, namespace: {{ .Release.Namespace }}, password: p{{ randAlphaNum 12 }} }
";

/// A scenario with the chart `web`, and the same in a namespace for records.
fn scenario() -> (Scenario, Scenario, ChartFolder) {
    let t = Scenario::new();
    let (store, chart) = (t.another_namespace("store"), t.chart("web", "1.0.0", &[("templates/placed.yaml", PLACED)]));
    (t, store, chart)
}

/// The spec of the release `web` with its records in `store`, and with the fields of `more`.
fn spec(store: &Scenario, more: Value) -> Value {
    let mut spec = json!({"chart": {"name": "web"}, "releaseName": "web", "storageNamespace": store.namespace});
    spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    spec
}

fn pin(t: &Scenario, store: &Scenario) -> Object {
    t.object("Secret", &format!("evenkeel.pin.{}.web", store.namespace))
}

fn move_records(from: &Scenario, to: &Scenario) {
    for mut secret in from.list("Secret", "owner=helm") {
        let (name, labels) = (secret["metadata"]["name"].take(), secret["metadata"]["labels"].take());
        (secret["apiVersion"], secret["kind"]) = ("v1".into(), "Secret".into());
        secret["metadata"] = json!({"name": name, "labels": labels});
        to.apply(&secret.to_string());
        from.object("Secret", name.as_str().unwrap()).delete();
    }
}

fn command(t: &Scenario, arguments: &str) -> Output {
    run(t.command(env!("CARGO_BIN_EXE_evenkeel")).args(arguments.split_whitespace()).args(["-n", &t.namespace]))
}

fn diff(t: &Scenario, spec: Value) -> Output {
    let file = t.scratch().join("web.json");
    let resource = json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "metadata": {"name": "web"}, "spec": spec});
    std::fs::write(&file, resource.to_string()).unwrap();
    command(t, &format!("diff -f {} --charts-dir {}", file.display(), t.charts_dir().display()))
}

#[test]
fn the_records_stay_apart_from_the_objects_from_install_to_uninstall() {
    let (t, store, _) = scenario();
    let mut operator = t.start_operator();
    let (web, settings) = (t.release("web", spec(&store, json!({}))), t.object("ConfigMap", "web"));
    web.wait_revision(1);
    assert_eq!((store.revisions("web"), t.revisions("web")), (vec!["1 deployed".to_owned()], vec![]));
    assert!(pin(&t, &store).exists() && !store.object("ConfigMap", "web").exists());
    assert_eq!(settings.field("/data/namespace"), t.namespace);
    assert_eq!(settings.field("/metadata/annotations/meta.helm.sh~1release-namespace"), t.namespace);

    assert_contains(&diff(&t, spec(&store, json!({}))).success(), "no change, no revision");
    let red = json!({"values": {"colour": "red"}});
    let preview = diff(&t, spec(&store, red.clone())).stdout;
    assert_contains(&preview, "makes revision 2 (SpecChanged)");
    assert_contains(&preview, "-  colour: blue\n+  colour: red\n");
    web.patch(json!({"spec": red}));
    web.wait_revision(2);
    assert_contains(&command(&t, "why web").success(), "revision 2, ready");
    for helm in [Program::Helm3, Program::Helm4] {
        let listed = &store.run(helm, "list -o json").json()[0];
        assert_eq!([&listed["namespace"], &listed["revision"], &listed["status"]], [&t.namespace, "2", "deployed"]);
        assert_eq!(store.run(helm, "get values web -o json").json(), red["values"]);
        assert_eq!(t.run(helm, "list -o json").json(), json!([]));
    }

    for other in [json!(t.namespace), Value::Null] {
        let refusal = web.try_patch(json!({"spec": {"storageNamespace": other}})).unwrap_err();
        assert_contains(&refusal.message, "storageNamespace is immutable");
    }
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    web.poke();
    operator.assert_no_writes_since(mark);

    settings.delete();
    settings.wait_field("/data/colour", "red");
    store.object("Secret", "sh.helm.release.v1.web.v2").delete();
    assert_eq!(web.wait_revision(3)["history"][0]["reason"], "Reverted");

    web.delete();
    web.wait_gone();
    assert!(!settings.exists() && !pin(&t, &store).exists() && store.revisions("web").is_empty());
}

#[test]
fn a_release_whose_records_are_apart_is_adopted_as_it_is_but_only_with_its_own_target() {
    let (t, store, chart) = scenario();
    t.helm4(&format!("install web {chart}")).success();
    move_records(&t, &store);
    let (settings, operator) = (t.object("ConfigMap", "web"), t.start_operator());
    let before = (settings.uid(), settings.field("/data"));

    let astray =
        t.release("astray", spec(&store, json!({"adoptionPolicy": "Release", "targetNamespace": store.namespace})));
    assert_contains(&astray.wait_reason("Stalled", "Conflict"), &format!("its target namespace is {},", t.namespace));
    astray.delete();
    astray.wait_gone();

    let web = t.release("web", spec(&store, json!({"adoptionPolicy": "Release"})));
    assert_eq!(web.wait_revision(1)["history"][0]["reason"], "Adopted");
    operator.assert_still(|| web.poke());
    assert_eq!((settings.uid(), settings.field("/data")), before);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    assert_eq!(store.revisions("web"), ["1 superseded", "2 deployed"]);
    assert_eq!((settings.uid(), settings.field("/data/colour")), (before.0, json!("red")));
}

#[test]
fn two_releases_that_differ_only_in_their_storage_namespace_do_not_share_objects() {
    let (t, store, _) = scenario();
    let (operator, settings) = (t.start_operator(), t.object("ConfigMap", "web"));
    let first = t.release("first", spec(&t, json!({})));
    first.wait_revision(1);
    let before = settings.get();

    let rival = spec(&store, json!({"adoptionPolicy": "Objects", "values": {"colour": "red"}}));
    let second = t.release("second", rival.clone());
    assert_contains(&second.wait_reason("Stalled", "Conflict"), &format!("belongs to the release {}/web", t.namespace));
    operator.assert_still(|| first.poke());
    second.delete();
    second.wait_gone();
    assert_eq!((settings.get(), store.revisions("web")), (before, vec![]));

    let second = t.release("second", rival);
    second.wait_reason("Stalled", "Conflict");
    first.delete();
    second.wait_revision(1);
    assert_eq!(settings.field("/data/colour"), "red");
}

#[test]
fn records_that_were_moved_are_taken_up_with_no_revision() {
    let (t, store, _) = scenario();
    let (operator, settings) = (t.start_operator(), t.object("ConfigMap", "web"));
    let web = t.release("web", json!({"chart": {"name": "web"}, "deletionPolicy": "Orphan"}));
    web.wait_revision(1);
    let before = (settings.uid(), settings.field("/data"));
    let refusal = web.try_patch(json!({"spec": {"storageNamespace": store.namespace}})).unwrap_err();
    assert_contains(&refusal.message, "storageNamespace is immutable");
    web.delete();
    web.wait_gone();

    move_records(&t, &store);
    t.release("web", spec(&store, json!({"adoptionPolicy": "Release"}))).wait_revision(1);
    operator.assert_still(|| web.poke());
    assert_eq!((settings.uid(), settings.field("/data")), before);
    // The object is watched by its label, which has changed with the storage namespace.
    settings.patch(json!({"data": {"colour": "black"}}));
    settings.wait_field("/data/colour", "blue");
    web.delete();
    settings.wait_gone();
}

#[test]
fn a_resource_that_is_created_again_with_another_target_leaves_the_release_alone() {
    let (t, store, _) = scenario();
    let mut operator = t.start_operator();
    let web = t.release("web", spec(&store, json!({})));
    web.wait_revision(1);
    for is_pin_lost in [false, true] {
        operator.kill();
        web.patch(json!({"metadata": {"finalizers": null}}));
        web.delete();
        if is_pin_lost {
            pin(&t, &store).delete();
        }
        t.release("web", spec(&store, json!({"targetNamespace": store.namespace})));
        operator.restart();
        assert_contains(&web.wait_reason("Stalled", "Conflict"), &format!("its target namespace is {},", t.namespace));
        assert!(!store.object("ConfigMap", "web").exists());
    }
    web.delete();
    web.wait_gone();
    t.release("web", spec(&store, json!({}))).wait_revision(1);
}

#[test]
fn create_namespace_makes_the_target_and_waits_for_the_storage_namespace() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/placed.yaml", PLACED)]);
    let [store, target] = ["store", "target"].map(|suffix| t.in_namespace(&format!("{}-{suffix}", t.namespace)));
    let _operator = t.start_operator();
    let web = t.release("web", spec(&store, json!({"targetNamespace": target.namespace, "createNamespace": true})));
    assert_contains(&web.wait_reason("Stalled", "NamespaceNotFound"), &store.namespace);
    assert!([&store, &target].iter().all(|absent| !t.object("Namespace", &absent.namespace).exists()));

    store.create_namespace();
    web.wait_revision(1);
    assert_eq!(target.object("ConfigMap", "web").field("/data/namespace"), target.namespace);
    assert_eq!(store.revisions("web"), ["1 deployed"]);
}
