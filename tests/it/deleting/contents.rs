//! What goes with a Namespace or a CRD.

use super::*;

fn within(namespace: &str, object: Value) -> Value {
    with(object, json!({"metadata": {"namespace": namespace}}))
}

#[test]
fn a_dropped_namespace_stays_if_anything_needs_it() {
    let t = Scenario::new();
    let parts =
        ["resource", "target", "storage", "wanted", "kept", "loose", "empty"].map(|part| t.another_namespace(part));
    let [resource, target, storage, wanted, keeping, loose, empty] = &parts;
    any_chart(&t, &[]);
    let operator = t.operator().flag("--trusted-namespaces", "*").start();
    let namespaces = Vec::from_iter(parts.iter().chain([&t]).map(|part| plain("v1", "Namespace", &part.namespace)));
    let still = [within(&wanted.namespace, settings("red"))];
    let dropped = [
        within(&keeping.namespace, kept(settings("red"))),
        within(&empty.namespace, workload("Deployment", "app", "one")),
    ];
    let spec = json!({"adoptionPolicy": "Objects", "targetNamespace": target.namespace, "storageNamespace": storage.namespace});
    let web = deploy(resource, &[&namespaces[..], &still, &dropped].concat(), spec.clone());
    web.wait_revision(1);
    loose.apply(&claim("theirs").to_string());

    deploy(resource, &still, spec).wait_revision(2);
    let gone = namespaces.iter().filter(|namespace| !stays(&live(&t, namespace)));
    assert_eq!(Vec::from_iter(gone.map(|namespace| &namespace["metadata"]["name"])), [empty.namespace.as_str()]);
    assert_contains(&events(resource, "NotPruned"), "PersistentVolumeClaim/theirs would go with it");
    operator.assert_still(|| web.poke());
}

#[test]
fn an_uninstall_deletes_its_namespace_unless_another_release_is_in_it() {
    let t = Scenario::new();
    let [own, shared] = ["own", "shared"].map(|part| t.another_namespace(part));
    let chart = any_chart(&t, &[]);
    let _operator = t.start_operator();
    let namespaces = [&own, &shared, &t].map(|part| plain("v1", "Namespace", &part.namespace));
    let objects = [&namespaces[..], &[settings("red"), hook("pre-install", job("seed", "one"))]].concat();
    let web = deploy(&t, &objects, json!({"adoptionPolicy": "Objects", "targetNamespace": own.namespace}));
    web.wait_revision(1);
    shared.helm4(&format!("install other {chart}")).success();

    remove(&web);
    assert_eq!(namespaces.each_ref().map(|namespace| stays(&live(&t, namespace))), [false, true, true]);
    assert_contains(&events(&t, "Uninstalled"), "Secret/sh.helm.release.v1.other.v1 would go with it");
}

#[test]
fn a_crd_stays_while_it_has_an_instance_that_is_not_going_anyway() {
    let (t, _operator) = start();
    let kinds = ["Wanted", "Kept", "Loose", "Unused", "Lasting"];
    let (crds, instances) = (kinds.map(|kind| crd(&t, kind, &[])), kinds.map(|kind| instance(&t, kind, json!({}))));
    let [wanted, keeping, loose, unused, lasting] = instances;
    let web = deploy(&t, &[&crds[..], &[wanted.clone(), kept(keeping), unused]].concat(), json!({}));
    web.wait_revision(1);
    let theirs = [loose, lasting].map(|object| t.apply(&object.to_string()));

    deploy(&t, &[wanted, crds[4].clone()], json!({})).wait_revision(2);
    assert_eq!(crds.each_ref().map(|crd| stays(&live(&t, crd))), [true, true, true, false, true]);
    remove(&web);
    assert!(theirs.iter().all(stays));
    assert_contains(&events(&t, "Uninstalled"), "Lasting/one would go with it");
}

#[test]
fn deleting_the_crd_of_a_served_kind_leaves_plain_helm_releases() {
    let t = Scenario::new();
    let chart = t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let apps = t.apply(&crd(&t, "App", &["colour"]).to_string());
    let file = t.scratch().join("watches.yaml");
    std::fs::write(&file, format!("- {{group: {}.example.com, version: v1, kind: App, chart: {chart}}}", t.namespace))
        .unwrap();
    let finalizers = json!({"metadata": {"finalizers": ["uninstall-helm-release"]}});
    let [one, two] = ["one", "two"]
        .map(|name| t.apply(&with(named(name, instance(&t, "App", json!({}))), finalizers.clone()).to_string()));
    let _operator = t.operator().flag("--watches-file", file.to_str().unwrap()).start();
    one.wait_revision(1);
    two.wait_revision(1);
    assert_eq!(one.field("/metadata/finalizers"), json!(["evenkeel.dev/uninstall"]));
    remove(&two);
    assert_eq!(t.revisions("two"), [""; 0]);

    let (map, owner) = (t.object("ConfigMap", "one"), one.get());
    let reference = json!({"apiVersion": owner["apiVersion"], "kind": "App", "name": "one", "uid": one.uid()});
    map.patch(json!({"metadata": {"ownerReferences": [reference]}}));
    remove(&apps);
    assert_eq!(map.field("/metadata/ownerReferences"), Value::Null);
    assert_contains(&events(&t, "Orphaned"), "went with the CRD");
    let secrets = t.list("Secret", "!evenkeel.dev/owner");
    assert_eq!(Vec::from_iter(secrets.iter().map(|secret| &secret["metadata"]["name"])), ["sh.helm.release.v1.one.v1"]);
    t.helm4(&format!("upgrade one {chart} --set colour=red")).success();
}

#[test]
fn deleting_the_crd_of_chart_releases_uninstalls_nothing() {
    let t = Scenario::private();
    any_chart(&t, &[]);
    let _operator = t.start_operator();
    let objects = [workload("DaemonSet", "network", "one"), hook("pre-delete", settings("red"))];
    deploy(&t, &objects, json!({})).wait_revision(1);
    remove(&t.object("CustomResourceDefinition", "chartreleases.evenkeel.dev"));
    assert_eq!(objects.each_ref().map(|object| stays(&live(&t, object))), [true, false]);
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}
