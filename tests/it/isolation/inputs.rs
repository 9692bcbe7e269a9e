//! An error in a release's input skips only what needs that input.

use super::*;

#[test]
fn a_record_does_not_stay_pending_when_a_reference_goes_while_a_hook_runs() {
    let t = Scenario::new();
    let hook = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: migrate, annotations: {{helm.sh/hook: pre-upgrade, {OUTCOME_ANNOTATION}: hold}}}},
        spec: {{restartPolicy: Never, containers: [{{name: main, image: migrate}}]}}}}"
    );
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/hook.yaml", &hook)]);
    let operator = t.start_operator();
    let reference = values_from(&t, "values", "colour: red");
    let release = t.release("web", json!({"chart": {"name": "web"}, "valuesFrom": [reference], "timeout": "1h"}));
    release.wait_revision(1);
    values_from(&t, "values", "colour: green");
    let pod = t.object("Pod", "migrate");
    pod.wait_exists();

    t.object("ConfigMap", "values").delete();
    release.wait_reason("Stalled", "ReferenceNotFound");
    assert_eq!(t.revisions("web"), ["1 deployed", "2 pending-upgrade"]);
    let settings = t.object("ConfigMap", "web");
    settings.delete();
    settings.wait_field("/data/colour", "red");
    release.patch(json!({"spec": {"timeout": "5s"}}));
    eventually("the record to fail", || t.revisions("web") == ["1 deployed", "2 failed"]);
    operator.assert_still(|| release.poke());

    pod.patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: null}}}));
    pod.wait_field("/status/phase", "Succeeded");
    values_from(&t, "values", "colour: green");
    release.wait_revision(2);
}
