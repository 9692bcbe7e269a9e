//! Bad input is one clear condition. Nothing that runs is touched, nothing loops, and a correction is picked up.

use crate::support::*;

/// Breaks a healthy release `web` with the spec patch `mistake`, and returns the message that it stalls with.
fn stalls(t: &Scenario, mistake: Value) -> String {
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.start_operator();
    let healthy = json!({"chart": {"name": "web", "version": "1.0.0"}});
    let web = t.release("web", healthy.clone());
    web.wait_revision(1);

    let mark = operator.settle();
    web.patch(json!({"spec": mistake}));
    let message = web.wait_condition("Stalled", "True")["message"].as_str().unwrap().to_owned();
    assert_eq!(web.condition("Reconciled")["status"], "False");
    assert_eq!(web.condition("Ready")["status"], "False");
    operator.assert_still(|| web.poke());

    let mut written: Vec<_> = operator.writes_since(mark).into_iter().map(|write| write.resource).collect();
    written.sort();
    assert_eq!(written, ["chartreleases/status", "events"]);
    assert_eq!(t.revisions("web"), ["1 deployed"]);

    web.edit(|resource| resource["spec"] = healthy.clone());
    web.wait_ready();
    assert_eq!(web.condition("Stalled"), Value::Null);
    message
}

/// As [`stalls`], for an upgrade to a chart with one more template.
fn stalls_on_template(file: &str, text: &str) -> String {
    let t = Scenario::new();
    t.chart("web", "2.0.0", &[("templates/settings.yaml", SETTINGS), (file, text)]);
    stalls(&t, json!({"chart": {"version": "2.0.0"}, "values": {"colour": "red"}}))
}

#[test]
fn an_unknown_chart_is_named() {
    assert_contains(&stalls(&Scenario::new(), json!({"chart": {"name": "wbe"}})), "wbe");
}

#[test]
fn an_unknown_version_is_named_with_those_at_hand() {
    let message = stalls(&Scenario::new(), json!({"chart": {"version": "9.9.9"}}));
    assert_contains(&message, "9.9.9");
    assert_contains(&message, "1.0.0");
}

#[test]
fn a_go_template_error_gives_its_place() {
    let message = stalls_on_template("templates/bad.yaml", "# fine\n{{ required \"a size is needed\" .Values.size }}");
    assert_contains(&message, "templates/bad.yaml:2");
    assert_contains(&message, "a size is needed");
}

#[test]
fn a_handlebars_error_gives_its_place() {
    assert_contains(
        &stalls_on_template("templates/bad.yaml.hbs", "# fine\n{{misspelt Values.size}}"),
        "templates/bad.yaml.hbs:2",
    );
}

#[test]
fn output_that_is_not_yaml_names_its_template() {
    assert_contains(&stalls_on_template("templates/bad.yaml", "kind: ConfigMap\n data: [\n"), "templates/bad.yaml");
}

#[test]
fn a_broken_archive_is_named_and_harms_no_other_chart() {
    let t = Scenario::new();
    let whole = t.chart("cut", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t.helm4(&format!("package {whole} --destination {}", t.charts_dir().display())).success();
    std::fs::remove_dir_all(&whole.path).unwrap();
    let archive = t.charts_dir().join("cut-1.0.0.tgz");
    let bytes = std::fs::read(&archive).unwrap();
    std::fs::write(&archive, &bytes[..bytes.len() / 2]).unwrap();

    assert_contains(&stalls(&t, json!({"chart": {"name": "cut"}})), "cut-1.0.0.tgz");
}

#[test]
fn a_missing_chart_is_installed_when_it_appears() {
    let t = Scenario::new();
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    web.wait_reason("Reconciled", "ChartNotFound");
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    web.wait_revision(1);
}

#[test]
fn a_missing_namespace_is_reported_and_the_work_resumes_when_it_appears() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let later = t.in_namespace(&format!("{}-later", t.namespace));
    let operator = t.operator().flag("--watch-namespaces", &format!("{},{}", t.namespace, later.namespace)).start();
    let web = t.release("web", json!({"chart": {"name": "web"}, "targetNamespace": later.namespace}));
    assert_contains(&web.wait_condition("Reconciled", "False")["message"].to_string(), &later.namespace);
    operator.assert_still(|| web.poke());

    later.create_namespace();
    web.wait_revision(1);
    assert_eq!(later.revisions("web"), ["1 deployed"]);
}

#[test]
fn the_api_server_refuses_what_the_schema_forbids() {
    let t = Scenario::new();
    let release = |spec: &str| {
        format!("{{apiVersion: evenkeel.dev/v1alpha1, kind: ChartRelease, metadata: {{name: web}}, spec: {spec}}}")
    };
    let web = t.apply(&release("{chart: {name: web}, releaseName: one, targetNamespace: $NS}"));
    for (patch, field) in [
        (json!({"chart": {"name": null}}), "name"),
        (json!({"historyLimit": -1}), "historyLimit"),
        (json!({"releaseName": "two"}), "releaseName"),
        (json!({"releaseName": null}), "releaseName"),
        (json!({"targetNamespace": "elsewhere"}), "targetNamespace"),
        (json!({"targetNamespace": null}), "targetNamespace"),
    ] {
        let refusal = web.try_patch(json!({"spec": patch})).unwrap_err();
        assert_eq!(refusal.code, 422);
        assert_contains(&refusal.message, field);
    }
}

#[test]
fn a_server_side_apply_may_empty_the_values() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let _operator = t.start_operator();
    let with = |values| t.release("web", json!({"chart": {"name": "web"}, "values": values}));
    with(json!({"colour": "red"})).wait_revision(1);
    with(json!({})).wait_revision(2);
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "blue");
}
