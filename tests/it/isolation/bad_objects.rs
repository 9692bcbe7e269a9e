//! Whatever the API server accepts costs at most the object itself.

use super::*;

#[test]
fn values_work_to_the_documented_depth_on_every_path() {
    let t = with_chart();
    let mut operator = t.start_operator();
    let inline = t.release("inline", web());
    inline.wait_revision(1);
    inline.patch(json!({"spec": {"values": nested(500)}}));
    inline.wait_revision(2);
    let reference = values_from(&t, "deep", &nested(500).to_string());
    let referring = t.release("referring", json!({"chart": {"name": "web"}, "valuesFrom": [reference]}));
    referring.wait_revision(1);

    operator.assert_still(|| [&inline, &referring].iter().for_each(|release| release.poke()));
    let mark = operator.mark();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);
    assert_upgrades(&referring, 2);
    for release in [inline, referring] {
        release.delete();
        release.wait_gone();
        assert!(!t.object("ConfigMap", &release.name).exists());
    }
}

#[test]
fn a_resource_past_the_limits_is_named_repaired_and_deleted_and_deafens_no_watch() {
    let t = with_chart();
    let mut operator = t.start_operator();
    let calm = t.release("calm", web());
    let cases = [
        ("deep", nested(501), "500 levels"),
        ("deeper", nested(700), "spec.values"),
        ("heavy", json!({"a": vec![json!({"k": 1}); 120_000]}), "64 MiB"),
        // The JSON library takes this key for a message to itself.
        ("reserved", json!({"a": {"$serde_json::private::RawValue": 1}}), "spec.values"),
    ];
    for (name, values, limit) in &cases {
        let release = t.release(name, web());
        release.wait_revision(1);
        release.patch(json!({"spec": {"values": values}}));
        // Status is read by itself, because the test would take longer over the whole resource than the operator does.
        let stalled = || t.kubectl(&format!("get chartrelease {name} -o jsonpath={{.status.conditions}}")).success();
        eventually("the limit to be named", || stalled().contains("LimitExceeded") && stalled().contains(limit));
    }
    assert_upgrades(&calm, 2);

    operator.restart();
    assert_upgrades(&calm, 3);
    for (name, ..) in cases {
        assert_repairs(&t, name);
        t.kubectl(&format!("delete chartrelease {name} --timeout=90s")).success();
        assert!(!t.object("ConfigMap", name).exists());
    }
}

#[test]
fn an_own_object_that_someone_has_made_unreadable_is_never_written_back_cut_short() {
    let t = with_chart();
    t.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.$NS.example.com},
        spec: {group: $NS.example.com, scope: Namespaced, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true,
        storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}",
    )
    .wait_condition("Established", "True");
    let template =
        "{apiVersion: $NS.example.com/v1, kind: Thing, metadata: {name: {{ .Release.Name }} }, spec: {colour: blue}}";
    t.chart("thing", "1.0.0", &[("templates/thing.yaml", template)]);
    let operator = t.start_operator();
    let [spoilt, other] = ["spoilt", "other"].map(|name| {
        t.release(name, json!({"chart": {"name": "thing"}})).wait_revision(1);
        t.object(&format!("{}.example.com/v1/Thing", t.namespace), name)
    });

    spoilt.patch(json!({"spec": {"extra": nested(700)}}));
    operator.wait_log("Thing/spoilt: spec.extra can't be read");
    for thing in [&other, &spoilt] {
        thing.patch(json!({"spec": {"colour": "mud"}}));
        thing.wait_field("/spec/colour", "blue");
    }
    assert!(spoilt.field("/spec/extra") == nested(700));
}

#[test]
fn large_resources_are_listed_in_small_pages_and_served_although_they_do_not_all_stay_in_memory() {
    let t = with_chart();
    let filler = json!({"filler": "x".repeat(700_000)});
    let large: Vec<_> = (0..13).map(|index| t.release(&format!("large{index}"), web())).collect();
    large.iter().for_each(|release| release.patch(json!({"spec": {"values": filler}})));
    let operator = t.operator().flag("--memory-budget", "64Mi").start();
    for release in &large {
        t.object("ConfigMap", &release.name).wait_exists();
    }
    let mark = operator.settle();
    assert!(operator.requests_since(Mark::default()).iter().any(|request| request.uri.contains("limit=4")));
    large.iter().for_each(|release| assert_repairs(&t, &release.name));
    operator.settle();
    let read_again = |request: &&Request| request.verb == "get" && request.resource == "chartreleases";
    assert!(operator.requests_since(mark).iter().any(|request| read_again(&request)));
    assert_eq!(operator.metric("evenkeel_memory_reserved_bytes"), 0.0);
}

#[test]
fn connections_that_a_proxy_has_silently_dropped_are_replaced() {
    let t = with_chart();
    let operator = t.operator().proxied().start();
    let release = t.release("web", web());
    release.wait_revision(1);
    operator.settle();
    operator.proxy().forget_connections();
    assert_upgrades(&release, 2);
    assert_repairs(&t, "web");
}
