//! `--kinds`: which of the built-in kinds one operator serves.

use std::collections::BTreeSet;

use crate::support::*;

const BUILT_IN: [&str; 2] = ["chartreleases", "istiocnis"];

/// The built-in kinds that an operator asks about, from its start until it is idle as the leader.
fn served(operator: &Operator) -> Vec<String> {
    operator.wait_leading();
    operator.settle();
    let asked = operator.requests_since(Mark::default()).into_iter().map(|request| request.resource);
    Vec::from_iter(BTreeSet::from_iter(asked.filter(|resource| BUILT_IN.contains(&resource.as_str()))))
}

#[test]
fn the_flag_or_its_variable_chooses_the_kinds_and_the_others_are_left_alone() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    let untouched = web.get();
    let operator = t.operator().env("EVENKEEL_KINDS", "istiocni").start();
    assert_eq!(served(&operator), ["istiocnis"]);
    assert_eq!(web.get(), untouched);
    operator.terminate();

    let operator =
        t.operator().env("EVENKEEL_KINDS", "istiocni").flag("--kinds", " ChartRelease, chartrelease,").start();
    web.wait_revision(1);
    assert_eq!(served(&operator), ["chartreleases"]);
    operator.terminate();

    let operator = t.start_operator();
    assert_eq!(served(&operator), BUILT_IN);
    assert_eq!(operator.writes_since(Mark::default()), []);
}

#[test]
fn with_an_empty_list_only_the_kinds_of_the_watches_file_are_served() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: shops.$NS.example.com},
          spec: {group: $NS.example.com, scope: Namespaced, names: {kind: Shop, plural: shops}, versions: [{name: v1,
          served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}",
    )
    .wait_condition("Established", "True");
    t.apply("{apiVersion: $NS.example.com/v1, kind: Shop, metadata: {name: custom}}");
    let file = t.scratch().join("watches.yaml");
    let watches = format!("[{{group: {}.example.com, version: v1, kind: Shop, chart: charts/web-1.0.0}}]", t.namespace);
    std::fs::write(&file, watches).unwrap();

    let operator = t.operator().env("EVENKEEL_KINDS", "").flag("--watches-file", file.to_str().unwrap()).start();
    t.object("ConfigMap", "custom").wait_exists();
    assert_eq!(served(&operator), [""; 0]);
}

#[test]
fn an_unknown_kind_or_none_at_all_is_refused_at_the_start() {
    for (flag, complaint) in [
        ("--kinds=chartrelease,widget", r#"--kinds has "widget", and takes only chartrelease, istiocni"#),
        ("--kinds=", "there is no kind to serve"),
        ("--kinds= , ", "there is no kind to serve"),
    ] {
        assert_contains(&evenkeel(["run", flag]).failure(), complaint);
    }
}
