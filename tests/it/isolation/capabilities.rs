//! A change of capabilities wakes only the releases that it concerns.

use super::*;

fn define(t: &Scenario, kind: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    t.apply(&format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.$NS.example.com}},
        spec: {{group: $NS.example.com, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}},
        versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}"
    ));
}

#[test]
fn a_new_kind_renders_only_the_releases_that_asked_about_it() {
    let t = Scenario::new();
    let showing = |expression: &str| format!("{SETTINGS}  answer: {{{{ {expression} | quote }}}}\n");
    let charts = [
        ("indifferent", showing(r#"list (.Capabilities.APIVersions.Has "apps/v1") .Capabilities.KubeVersion.Minor"#)),
        ("asking", showing(r#".Capabilities.APIVersions.Has "$NS.example.com/v1/Widget""#)),
        ("looking", showing(r#"lookup "$NS.example.com/v1" "Widget" "$NS" "" | len"#)),
        ("holding", "{apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: held}}".into()),
        ("listing", showing(r#"has "$NS.example.com/v1/Gadget" .Capabilities.APIVersions"#)),
    ];
    charts.iter().for_each(|(name, template)| drop(t.chart(name, "1.0.0", &[("templates/all.yaml", template)])));
    define(&t, "Thing");
    let operator = t.start_operator();
    let release = |name: &str| t.release(name, json!({"chart": {"name": name}}));
    let [indifferent, asking, looking] = ["indifferent", "asking", "looking"].map(release);
    [&indifferent, &asking, &looking].iter().for_each(|release| drop(release.wait_revision(1)));
    let holding = release("holding");
    holding.wait_reason("Stalled", "UnknownKind");

    let (mark, renders) = (operator.settle(), operator.renders());
    define(&t, "Unrelated");
    eventually("discovery", || {
        operator.requests_since(mark).iter().any(|request| request.uri.starts_with("/apis?") || request.uri == "/apis")
    });
    // Other tests define kinds all the time, so the operator may never be idle.
    consistently("nothing is rendered", Duration::from_secs(4), || operator.renders() == renders);

    define(&t, "Widget");
    assert_eq!(asking.wait_revision(2)["history"][0]["reason"], "CapabilitiesChanged");
    looking.wait_revision(2);
    holding.wait_revision(1);
    assert!(!operator.requests_since(mark).iter().any(|request| request.name.contains("indifferent")));

    let listing = release("listing");
    listing.wait_revision(1);
    define(&t, "Gadget");
    listing.wait_revision(2);
}
