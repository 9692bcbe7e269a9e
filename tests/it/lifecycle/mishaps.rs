//! Two things going wrong at once, or one at an awkward moment.

use crate::support::*;

const KEPT_PASSWORD: &str = r#"{{ $old := lookup "v1" "Secret" .Release.Namespace "web" }}
apiVersion: v1
kind: Secret
metadata: {name: web}
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 12 | b64enc }}{{ end }}}
"#;

const WORKLOAD: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: {{ .Values.app | default "a" }}}}
  template:
    metadata:
      labels: {app: {{ .Values.app | default "a" }}}
      {{- if .Values.image }}
      annotations: {sandbox.evenkeel.dev/outcome: hold}
      {{- end }}
    spec: {containers: [{name: main, image: {{ .Values.image | default "good" }}}]}
"#;

fn installed(t: &Scenario, template: &str, mut spec: Value) -> (Operator, Object) {
    t.chart("web", "1.0.0", &[("templates/all.yaml", template)]);
    spec["chart"] = json!({"name": "web"});
    let (operator, web) = (t.start_operator(), t.release("web", spec));
    web.wait_revision(1);
    web.wait_ready();
    (operator, web)
}

#[test]
fn an_upgrade_keeps_the_password_of_a_deleted_secret_that_was_not_repaired() {
    let t = Scenario::new();
    let (_operator, web) = installed(&t, KEPT_PASSWORD, json!({"drift": {"mode": "Report"}}));
    let secret = t.object("Secret", "web");
    let password = secret.field("/data/password");
    secret.delete();
    web.wait_condition("Drifted", "True");
    web.patch(json!({"spec": {"redeploy": "again"}}));
    web.wait_revision(2);
    assert_eq!(secret.field("/data/password"), password);
}

#[test]
fn a_harmless_change_of_the_chart_is_not_blamed_for_a_lookup_after_a_restart() {
    let t = Scenario::new();
    let gate = t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: gate}}");
    let gated =
        format!("{{{{ if lookup \"v1\" \"ConfigMap\" .Release.Namespace \"gate\" }}}}\n{SETTINGS}{{{{ end }}}}");
    let chart = t.chart("web", "1.0.0", &[("templates/all.yaml", &gated)]);
    let (mut operator, web) = (t.start_operator(), t.release("web", json!({"chart": {"name": "web"}})));
    web.wait_revision(1);
    let mark = operator.settle();
    chart.write("README.md", "Nothing that renders.");
    eventually("the pin to note the chart", || !operator.writes_since(mark).is_empty());
    operator.kill();
    gate.delete();
    operator.restart();
    assert_eq!(web.wait_revision(2)["history"][0]["reason"], "LookupChanged");
    assert!(t.object("ConfigMap", "web").exists());
}

#[test]
fn deleting_an_object_lets_its_immutable_field_change() {
    let t = Scenario::new();
    let (_operator, web) = installed(&t, WORKLOAD, json!({}));
    web.patch(json!({"spec": {"values": {"app": "b"}}}));
    web.wait_reason("Stalled", "ImmutableField");
    t.object("Deployment", "web").delete();
    web.wait_revision(2);
    assert_eq!(t.object("Deployment", "web").field("/spec/selector/matchLabels/app"), "b");
}

#[test]
fn a_rollback_passes_over_a_revision_that_never_became_ready() {
    let t = Scenario::new();
    let (_operator, web) = installed(&t, WORKLOAD, json!({"onFailure": "Rollback"}));
    web.patch(json!({"spec": {"values": {"image": "bad"}}}));
    web.wait_field("/status/revision", 2);
    web.patch(json!({"spec": {"timeout": "1s", "values": {"image": "worse"}}}));
    web.wait_reason("Stalled", "RolledBack");
    assert_eq!(t.object("Deployment", "web").field("/spec/template/spec/containers/0/image"), "good");
}

#[test]
fn a_filtered_helm_test_that_takes_a_while_makes_no_revision() {
    let t = Scenario::new();
    let test = |name: &str| {
        let annotations = "{helm.sh/hook: test, sandbox.evenkeel.dev/outcome: hold}";
        let spec = "{restartPolicy: Never, containers: [{name: main, image: test}]}";
        format!("---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, annotations: {annotations}}}, spec: {spec} }}\n")
            .replace("}}", "} }")
    };
    let (operator, _web) = installed(&t, &format!("{SETTINGS}{}{}", test("slow"), test("skipped")), json!({}));
    operator.assert_still(|| {
        std::thread::scope(|threads| {
            threads.spawn(|| t.helm4("test web --filter name=slow --timeout 5m").success());
            let pod = t.object("Pod", "slow");
            pod.wait_exists();
            operator.settle();
            pod.patch_subresource("status", json!({"status": {"phase": "Succeeded"}}));
        });
    });
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

#[test]
fn an_object_that_cannot_be_read_holds_up_neither_repairs_nor_upgrades() {
    let t = Scenario::new();
    let template = format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: web}} }}\n---\n{SETTINGS}");
    t.chart("web", "1.0.0", &[("templates/all.yaml", &template)]);
    let (operator, web) = (t.operator().proxied().start(), t.release("web", json!({"chart": {"name": "web"}})));
    web.wait_revision(1);
    operator
        .proxy()
        .intercept(|call| if call.uri.contains("/serviceaccounts/web") { Verdict::Refuse(500) } else { Verdict::Pass });
    t.object("ServiceAccount", "web").poke();
    let settings = t.object("ConfigMap", "web");
    settings.patch(json!({"data": {"colour": "green"}}));
    settings.wait_field("/data/colour", "blue");
    web.patch(json!({"spec": {"valuesFrom": [{"kind": "Secret", "name": "later"}]}}));
    web.wait_reason("Stalled", "ReferenceNotFound");
}
