//! Manifests that Helm takes and plain server-side apply doesn't, and other things that charts count on.

mod dropped;
mod immutable;
mod repeats;
mod replacing;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;

fn with_container(container: Value) -> Value {
    let container = with(json!({"name": "main", "image": "one"}), container);
    with(workload("Deployment", "app", "one"), json!({"spec": {"template": {"spec": {"containers": [container]}}}}))
}

const MAIN: &str = "/spec/template/spec/containers/0";

fn with_pod(object: Value, pod: Value) -> Value {
    with(object, json!({"spec": {"template": {"spec": pod}}}))
}

/// Takes a label of ours off an object, and waits for the repair.
fn provoke_repair(object: &Object) {
    object.patch(json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": null}}}));
    object.wait_field("/metadata/labels/app.kubernetes.io~1managed-by", "Helm");
}

#[test]
fn what_helm_3_takes_works_where_its_meaning_is_plain() {
    let (t, operator) = start();
    let web = deploy(&t, &[workload("Deployment", "app", "one"), workload("StatefulSet", "db", "one")], json!({}));
    web.wait_revision(1);

    let app = with_container(json!({"env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]}));
    let aliases = json!([{"ip": "127.0.0.1", "hostnames": ["a"]}, {"ip": "127.0.0.1", "hostnames": ["b"]}]);
    let strategy = json!({"$patch": "replace", "type": "Recreate"});
    let app = with(app, json!({"spec": {"strategy": strategy, "template": {"spec": {"hostAliases": aliases}}}}));
    let db = with(workload("StatefulSet", "db", "one"), json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}));
    deploy(&t, &[app.clone(), db.clone()], json!({})).wait_revision(2);
    let spec = live(&t, &app).field("/spec");
    assert_eq!(spec["strategy"], json!({"type": "Recreate"}));
    assert_eq!(spec["template"]["spec"]["containers"][0]["env"], json!([{"name": "A", "value": "2"}]));
    assert_eq!(spec["template"]["spec"]["hostAliases"], json!([{"ip": "127.0.0.1", "hostnames": ["a", "b"]}]));
    assert_eq!(live(&t, &db).field("/spec/updateStrategy"), json!({"type": "OnDelete"}));
    operator.assert_still(|| web.poke());
}

#[test]
fn what_does_not_fit_its_schema_fails_before_any_write_and_names_the_field() {
    let (t, operator) = start();
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(1);
    let mark = operator.mark();
    for (object, field) in [
        (with_container(json!({"imagePolicy": "Always"})), "imagePolicy"),
        (with_container(json!({"env": [{"name": "PORT", "value": 80}]})), "PORT"),
        (hook("post-upgrade", with(job("after", "one"), json!({"spec": {"retries": 1}}))), "retries"),
    ] {
        deploy(&t, &[settings("green"), object], json!({}));
        assert_contains(&web.wait_reason("Stalled", "InvalidManifest"), field);
    }
    assert_eq!(changes(&operator.writes_since(mark)), [""; 0]);
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

#[test]
fn a_list_is_opened_and_an_object_marked_keep_outlives_its_place_in_the_chart() {
    let (t, _operator) = start();
    let map = |name| config_map(name, json!({}));
    let list = |items| json!({"apiVersion": "v1", "kind": "List", "items": items});
    let web = deploy(&t, &[list(json!([map("a"), map("b"), kept(map("c")), map("d")]))], json!({}));
    web.wait_revision(1);
    t.object("ConfigMap", "d").patch(kept(json!({})));
    deploy(&t, &[list(json!([map("a")]))], json!({})).wait_revision(2);
    assert_eq!(["a", "b", "c", "d"].map(|name| t.object("ConfigMap", name).exists()), [true, false, true, true]);

    let uid = t.object("ConfigMap", "c").uid();
    deploy(&t, &[map("c")], json!({})).wait_revision(3);
    assert_eq!(t.object("ConfigMap", "c").uid(), uid);
}

#[test]
fn a_missing_namespace_is_awaited_or_created_and_outlives_the_release() {
    let t = Scenario::new();
    let target = t.in_namespace(&format!("{}-target", t.namespace));
    any_chart(&t, &[]);
    let watched = format!("{},{}", t.namespace, target.namespace);
    let _operator = t.operator().flag("--watch-namespaces", &watched).start();
    let web = deploy(&t, &[settings("red")], json!({"targetNamespace": target.namespace}));
    assert_contains(&web.wait_reason("Reconciled", "NamespaceNotFound"), &target.namespace);

    web.patch(json!({"spec": {"createNamespace": true}}));
    web.wait_revision(1);
    assert!(target.object("ConfigMap", "settings").exists());
    assert_eq!(target.revisions("web"), ["1 deployed"]);
    remove(&web);
    assert_eq!(t.object("Namespace", &target.namespace).field("/status/phase"), "Active");
}

#[test]
fn a_record_over_the_limit_loses_the_charts_files_or_is_refused_before_any_write() {
    let t = Scenario::new();
    let mut noise = vec![0; 1200 << 10];
    ChaCha8Rng::seed_from_u64(1).fill_bytes(&mut noise);
    let template = "{{ if .Values.big }}{{ range $name := list \"a\" \"b\" }}\n---\n\
        {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $name }}}, data: {x: {{ $.Files.Get $name | quote }}}}\n\
        {{ end }}{{ end }}";
    let [a, b] = [&noise[..600 << 10], &noise[600 << 10..]].map(|half| BASE64_STANDARD.encode(half));
    any_chart(&t, &[("templates/big.yaml", template), ("a", &a), ("b", &b)]);
    let operator = t.start_operator();
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(1);

    let mark = operator.mark();
    deploy(&t, &[settings("green")], json!({"values": {"big": true}}));
    assert_contains(&web.wait_reason("Stalled", "LimitExceeded"), "MiB) packed, and the limit is 1 MiB");
    assert_eq!(changes(&operator.writes_since(mark)), [""; 0]);
    assert_contains(&t.helm4("get manifest web").success(), "colour: red");
}
