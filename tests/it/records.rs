//! A release made by the operator is a real Helm release, to Helm 3 and Helm 4 alike.

use crate::support::*;

const EXTRA: &str = "\
{{#if Values.extra}}
apiVersion: v1
kind: Secret
metadata:
  name: extra
stringData:
  word: {{ Values.extra }}
{{/if}}
";

/// A release `web` at revision 2, which added the Secret `extra` and changed the colour from blue to red.
fn upgraded_once(t: &Scenario) -> (Operator, Object) {
    t.chart(
        "web",
        "1.0.0",
        &[
            ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0, appVersion: 7.1.0}"),
            ("values.yaml", "colour: blue\nsize: 3\n"),
            ("templates/settings.yaml", SETTINGS),
            ("templates/extra.yaml.hbs", EXTRA),
            ("templates/NOTES.txt", "Painted {{ .Values.colour }}."),
        ],
    );
    let operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red", "extra": "sesame"}}}));
    web.wait_revision(2);
    (operator, web)
}

#[test]
fn both_helms_read_everything_about_a_release() {
    let t = Scenario::new();
    let _running = upgraded_once(&t);
    for helm in [Program::Helm3, Program::Helm4] {
        let text = |arguments| t.run(helm, arguments).success();
        let json = |arguments: &str| t.run(helm, &format!("{arguments} -o json")).json();

        let listed = &json("list")[0];
        let listed = ["name", "revision", "status", "chart", "app_version"].map(|key| listed[key].as_str().unwrap());
        assert_eq!(listed, ["web", "2", "deployed", "web-1.0.0", "7.1.0"], "{helm}");
        assert_eq!(json("status web")["info"]["status"], "deployed");
        let history = json("history web");
        assert_eq!(
            [&history[0]["status"], &history[1]["status"], &history[2]],
            [&json!("superseded"), &json!("deployed"), &Value::Null]
        );
        assert_eq!(json("get values web"), json!({"colour": "red", "extra": "sesame"}));
        assert_eq!(json("get values web --all"), json!({"colour": "red", "extra": "sesame", "size": 3}));
        assert_eq!(json("get metadata web")["appVersion"], "7.1.0");
        assert_contains(&text("get notes web"), "Painted red.");
        assert_contains(&text("get notes web --revision 1"), "Painted blue.");
        assert_contains(&text("get all web"), "# Source: web/templates/settings.yaml");
        let manifest = read_documents(&text("get manifest web"));
        assert_eq!(manifest.iter().map(|object| &object["kind"]).collect::<Vec<_>>(), ["Secret", "ConfigMap"]);
    }
}

fn helm_carries_on_where_the_operator_stopped(helm: Program) {
    let t = Scenario::new();
    let (operator, _) = upgraded_once(&t);
    operator.terminate();
    let (settings, extra) = (t.object("ConfigMap", "web"), t.object("Secret", "extra"));
    let uid = settings.uid();

    t.run(helm, "rollback web 1").success();
    assert_eq!(settings.field("/data/colour"), "blue");
    assert!(!extra.exists());

    let next = t.chart("web", "2.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t.run(helm, &format!("upgrade web {next} --set colour=green")).success();
    assert_eq!((settings.field("/data/colour"), settings.uid()), ("green".into(), uid));
    assert_eq!(t.revisions("web"), ["1 superseded", "2 superseded", "3 superseded", "4 deployed"]);

    t.run(helm, "uninstall web").success();
    settings.wait_gone();
    assert_eq!(t.revisions("web"), [""; 0]);
}

#[test]
fn helm_3_rolls_back_upgrades_and_uninstalls_a_release() {
    helm_carries_on_where_the_operator_stopped(Program::Helm3);
}

#[test]
fn helm_4_rolls_back_upgrades_and_uninstalls_a_release() {
    helm_carries_on_where_the_operator_stopped(Program::Helm4);
}

#[test]
fn objects_are_applied_as_evenkeel_and_carry_helms_ownership_marks() {
    let t = Scenario::new();
    let _running = upgraded_once(&t);
    let metadata = t.object("ConfigMap", "web").field("/metadata");
    assert_eq!(metadata["labels"]["app.kubernetes.io/managed-by"], "Helm");
    assert_eq!(metadata["annotations"]["meta.helm.sh/release-name"], "web");
    assert_eq!(metadata["annotations"]["meta.helm.sh/release-namespace"], t.namespace);
    let managers = metadata["managedFields"].as_array().unwrap().iter();
    assert_eq!(
        managers.map(|entry| json!([entry["manager"], entry["operation"]])).collect::<Vec<_>>(),
        [json!(["evenkeel", "Apply"])]
    );
    assert_eq!(t.records("web")[1]["apply_method"], "csa");
}

#[test]
fn the_operators_own_secret_is_written_before_the_record_and_the_record_before_any_object() {
    let t = Scenario::new();
    let (operator, _) = upgraded_once(&t);
    let writes = operator.writes_since(Mark::default());
    let first = |is_it: fn(&Request) -> bool| writes.iter().position(is_it).unwrap();
    let order = [
        first(|write| write.resource == "secrets" && !write.name.starts_with("sh.helm.release.")),
        first(|write| write.name == "sh.helm.release.v1.web.v1"),
        first(|write| write.resource == "configmaps"),
    ];
    assert!(order.is_sorted(), "{writes:#?}");
}

#[test]
fn an_install_lists_the_records_once_and_reads_no_secret() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.start_operator();
    // The first release starts the watches, and each of those wakes it once more.
    t.release("first", json!({"chart": {"name": "web"}})).wait_revision(1);
    operator.settle();

    let mark = operator.mark();
    t.release("second", json!({"chart": {"name": "web"}})).wait_revision(1);
    operator.settle();
    let mut reads = operator.requests_since(mark);
    reads.retain(|request| request.is_read() && request.resource == "secrets");
    assert_eq!(Vec::from_iter(reads.iter().map(|read| &read.verb)), ["list"], "{reads:#?}");
}

#[test]
fn a_release_without_records_still_belongs_to_the_resource_that_has_its_pin() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let target = format!("{}-target", t.namespace);
    let spec = |more: Value| {
        let mut spec =
            json!({"chart": {"name": "web"}, "releaseName": "web", "targetNamespace": target, "createNamespace": true});
        json_patch::merge(&mut spec, &more);
        spec
    };
    let operator = t.start_operator();
    let owner = t.release("owner", spec(json!({})));
    owner.wait_revision(1);
    owner.patch(json!({"spec": {"suspend": true}}));
    owner.wait_field("/status/observedGeneration", 2);
    t.kubectl(&format!("delete secret,configmap --all --namespace {target}")).success();
    operator.settle();

    let mark = operator.mark();
    let assert_refused = |name: &str, more: Value| {
        assert_contains(&t.release(name, spec(more)).wait_reason("Reconciled", "Conflict"), "belongs to");
    };
    assert_refused("installing", json!({}));
    assert_refused("failing", json!({"chart": {"name": "missing"}}));
    t.kubectl(&format!("delete namespace {target}")).success();
    assert_refused("making-the-namespace", json!({}));

    let mut stored = operator.writes_since(mark);
    stored.retain(|write| write.code < 300 && matches!(&*write.resource, "secrets" | "configmaps" | "namespaces"));
    assert!(stored.is_empty(), "{stored:#?}");
}

#[test]
fn an_object_that_the_chart_drops_is_pruned() {
    let t = Scenario::new();
    let (_operator, web) = upgraded_once(&t);
    assert!(t.object("Secret", "extra").exists());
    web.patch(json!({"spec": {"values": {"extra": null}}}));
    web.wait_revision(3);
    assert!(!t.object("Secret", "extra").exists());
    assert!(t.object("ConfigMap", "web").exists());
}

#[test]
fn deleting_the_resource_uninstalls_the_release_even_if_the_operator_was_down() {
    let t = Scenario::new();
    let (mut operator, web) = upgraded_once(&t);
    let bystander = t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: bystander}}");

    operator.kill();
    web.delete();
    assert!(web.exists(), "the finalizer holds it");
    operator.restart();
    web.wait_gone();

    assert!(!t.object("ConfigMap", "web").exists());
    assert_eq!(t.list("Secret", ""), [Value::Null; 0], "neither the chart's Secret, nor a record, nor a pin is left");
    assert!(bystander.exists());
}
