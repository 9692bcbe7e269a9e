//! `postRenderers` and `commonMetadata`, with kustomize as the oracle.

mod differential;

use crate::support::*;

fn set_colour(colour: &str) -> Value {
    let patch = format!("- {{op: replace, path: /data/colour, value: {colour}}}");
    json!([{"kustomize": {"patches": [{"patch": patch, "target": {"kind": "ConfigMap"}}]}}])
}

#[test]
fn patches_and_common_metadata_reach_the_objects_and_the_record_and_then_rest() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let mut operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    web.wait_revision(1);
    web.patch(json!({"spec": {"commonMetadata": {}}}));
    web.wait_revision(1);

    web.patch(json!({"spec": {"postRenderers": set_colour("red"), "commonMetadata": {"labels": {"team": "shop"}}}}));
    assert_eq!(web.wait_revision(2)["history"][0]["reason"], "SpecChanged");
    let settings = t.object("ConfigMap", "web");
    assert_eq!([settings.field("/data/colour"), settings.field("/metadata/labels/team")], ["red", "shop"]);
    assert_contains(&t.helm4("get manifest web").success(), "colour: red");

    settings.patch(json!({"data": {"colour": "green"}}));
    settings.wait_field("/data/colour", "red");
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    let missing = json!({"patch": "- {op: remove, path: /data/size}", "target": {}});
    web.patch(json!({"spec": {"postRenderers": [{"kustomize": {"patches": [missing]}}]}}));
    let message = web.wait_reason("Stalled", "RenderFailed");
    assert_contains(&message, "postRenderers[0].kustomize.patches[0]: ConfigMap/web: remove /data/size");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
}

#[test]
fn common_metadata_leaves_a_block_of_text_its_last_line_end() {
    let t = Scenario::new();
    let document =
        |name| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  text: |\n    line\n");
    t.chart("web", "1.0.0", &[("templates/a.yaml", &["first", "last"].map(document).join("---\n"))]);
    let _operator = t.start_operator();
    t.release("web", json!({"chart": {"name": "web"}, "commonMetadata": {"labels": {"team": "shop"}}}))
        .wait_revision(1);
    assert_eq!(["first", "last"].map(|name| t.object("ConfigMap", name).field("/data/text")), ["line\n"; 2]);
}
