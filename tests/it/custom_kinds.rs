//! `--watches-file`: any custom kind drives a chart.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const ECHO: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {values: {{ toJson .Values | quote }} }}";

fn open_schema() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// With no schema for status, the kind has no status subresource.
fn define(t: &Scenario, kind: &str, scope: &str, status: Option<Value>) {
    let plural = format!("{}s", kind.to_lowercase());
    let version = json!({
        "name": "v1", "served": true, "storage": true,
        "subresources": {"status": status.as_ref().map(|_| json!({}))},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": open_schema(), "status": status.unwrap_or_else(open_schema)}}},
    });
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.$NS.example.com")},
        "spec": {"group": "$NS.example.com", "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]},
    });
    t.apply(&crd.to_string().replace(r#"{"status":null}"#, "{}")).wait_condition("Established", "True");
}

fn create(t: &Scenario, kind: &str, metadata: Value, spec: Value) -> Object {
    t.apply(&json!({"apiVersion": "$NS.example.com/v1", "kind": kind, "metadata": metadata, "spec": spec}).to_string())
}

fn entry(kind: &str) -> String {
    format!("- group: $NS.example.com\n  version: v1\n  kind: {kind}\n  chart: charts/echo-1.0.0\n")
}

fn watching(t: &Scenario, watches: &str) -> Launch {
    t.chart("echo", "1.0.0", &[("templates/echo.yaml", ECHO)]);
    let file = t.scratch().join("watches.yaml");
    fs::write(&file, watches.replace("$NS", &t.namespace)).unwrap();
    t.operator().flag("--watches-file", file.to_str().unwrap())
}

#[test]
fn names_too_long_for_helm_give_short_release_names_that_differ() {
    let t = Scenario::new();
    define(&t, "Widget", "Namespaced", Some(open_schema()));
    let _operator = watching(&t, &entry("Widget")).start();
    for last in ['a', 'b'] {
        create(&t, "Widget", json!({"name": format!("{}{last}", "w".repeat(60))}), json!({})).wait_revision(1);
    }
    assert_eq!(t.helm4("list --short").success().lines().map(str::len).collect::<Vec<_>>(), [53, 53]);
}

#[test]
fn a_kind_that_appears_later_drives_its_chart_from_install_to_deletion() {
    let t = Scenario::new();
    let rest = r#"  watchDependentResources: false
  selector: {matchExpressions: [{key: team, operator: In, values: [ours]}]}
  overrideValues:
    image.repository: ${REGISTRY}/app
    image.tag: '{{ "$IMAGE" | splitList ":" | last }}'
    replicas: 2
    debug: '{{ default "false" "$UNSET" }}'
"#;
    let saved_on_windows = format!("\u{feff}# ours\n---\n{}{rest}", entry("Widget")).replace('\n', "\r\n");
    let mut operator = watching(&t, &saved_on_windows).env("REGISTRY", "mirror").env("IMAGE", "app:v7").start();
    operator.wait_log("watchDependentResources");
    define(&t, "Widget", "Namespaced", Some(open_schema()));

    let theirs = create(&t, "Widget", json!({"name": "theirs"}), json!({}));
    let spec = json!({"size": 1, "image": {"repository": "mine", "pullPolicy": "Always"}});
    let ours = create(&t, "Widget", json!({"name": "ours", "labels": {"team": "ours"}}), spec);
    ours.wait_revision(1);
    let image = json!({"repository": "mirror/app", "tag": "v7", "pullPolicy": "Always"});
    let (echo, values) =
        (t.object("ConfigMap", "ours"), json!({"size": 1, "image": image, "replicas": 2, "debug": "false"}));
    assert_eq!(echo.field("/data/values"), values.to_string());
    echo.patch(json!({"data": {"values": "tampered"}}));
    echo.wait_field("/data/values", values.to_string());

    ours.patch(json!({"spec": {"size": 2}}));
    assert_eq!(ours.wait_revision(2)["history"][0]["reason"], "SpecChanged");
    // The file is replaced in one step, or the operator might find it empty and make a revision of that.
    let staged = t.scratch().join("echo.yaml");
    fs::write(&staged, ECHO.replace("{values:", "{more: text, values:")).unwrap();
    fs::rename(staged, t.charts_dir().join("echo-1.0.0/templates/echo.yaml")).unwrap();
    assert_eq!(ours.wait_revision(3)["history"][0]["reason"], "ChartChanged");
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    ours.poke();
    operator.assert_no_writes_since(mark);
    assert_eq!([theirs.field("/status"), theirs.field("/metadata/finalizers")], [Value::Null, Value::Null]);

    ours.delete();
    ours.wait_gone();
    assert!(!echo.exists());
    assert_eq!(t.revisions("ours"), [""; 0]);

    theirs.patch(json!({"metadata": {"labels": {"team": "ours"}}}));
    theirs.wait_revision(1);
    theirs.patch(json!({"metadata": {"labels": {"team": "another"}}}));
    theirs.delete();
    theirs.wait_gone();
    assert!(t.object("ConfigMap", "theirs").exists());
    assert_eq!(t.revisions("theirs"), ["1 deployed"]);
}

#[test]
fn a_kind_that_keeps_little_or_nothing_of_the_status_is_served_and_still() {
    let t = Scenario::new();
    let fields =
        json!({"type": {"type": "string"}, "status": {"type": "string"}, "lastTransitionTime": {"type": "string"}});
    let conditions = json!({"type": "array", "items": {"type": "object", "properties": fields}});
    let history = json!({"type": "array", "items": {"type": "object"}});
    let kinds = [
        ("Pruning", Some(json!({"type": "object", "properties": {"conditions": conditions, "history": history}}))),
        ("Closed", Some(json!({"type": "object"}))),
        (
            "Demanding",
            Some(json!({"type": "object", "required": ["phase"], "properties": {"phase": {"type": "string"}}})),
        ),
        ("Bare", None),
    ];
    let watches: String = kinds.iter().map(|(kind, _)| entry(kind)).collect();
    let resources = kinds.map(|(kind, status)| {
        define(&t, kind, "Namespaced", status);
        create(&t, kind, json!({"name": kind.to_lowercase()}), json!({}))
    });
    let mut operator = watching(&t, &watches).start();
    for resource in &resources {
        eventually("the install", || t.revisions(&resource.name) == ["1 deployed"]);
    }
    resources[0].wait_ready();

    let mark = operator.settle();
    resources.iter().for_each(Object::poke);
    operator.assert_no_writes_since(mark);
    assert_eq!(operator.log().matches("takes no status").count(), 2, "once each for Demanding and Bare");
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    for resource in &resources {
        resource.patch(json!({"spec": {"size": 2}}));
        t.object("ConfigMap", &resource.name).wait_field("/data/values", r#"{"size":2}"#);
        resource.delete();
        resource.wait_gone();
    }
}

#[test]
fn a_plan_is_in_status_if_that_can_hold_it_and_else_in_an_annotation_however_little_room_there_is() {
    let t = Scenario::new();
    let conditions = json!({"type": "array", "items": open_schema()});
    let fields = json!({"conditions": conditions, "observedGeneration": {"type": "integer"}});
    define(&t, "Open", "Namespaced", Some(open_schema()));
    define(&t, "Pruning", "Namespaced", Some(json!({"type": "object", "properties": fields})));
    define(&t, "Bare", "Namespaced", None);
    let mut operator = watching(&t, &(entry("Open") + &entry("Pruning") + &entry("Bare"))).start();
    let declare = |kind: &str, name: &str, size: u32| {
        let annotations = json!({"evenkeel.dev/policy": "upgrades: {approval: Manual}"});
        create(&t, kind, json!({"name": name, "annotations": annotations}), json!({"size": size}))
    };
    let plan_of = |name: &str| {
        let plan = || Some(t.evenkeel(&format!("get {name} -o json")).json()["releases"][0]["plan"].take());
        retry("a plan", || plan().filter(Value::is_object).ok_or_else(String::new))
    };
    let annotation = |resource: &Object| resource.field("/metadata/annotations/evenkeel.dev~1plan");

    let all = [("Open", "open"), ("Pruning", "pruning"), ("Bare", "bare")].map(|(kind, name)| {
        declare(kind, name, 1);
        eventually("the install", || t.revisions(name) == ["1 deployed"]);
        let resource = declare(kind, name, 2);
        assert_eq!(plan_of(name)["changes"][0]["paths"], json!(["/data/values"]));
        assert_eq!(annotation(&resource).is_string(), kind != "Open", "{kind}");
        resource
    });
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    all.iter().for_each(Object::poke);
    operator.assert_no_writes_since(mark);

    // The server allows 256 KiB of annotations. This leaves room for the plan's id, but not for its changes.
    let crowded = declare("Pruning", "crowded", 1);
    crowded.wait_ready();
    let long_plan = ECHO.replace(
        "{values:",
        "{{ printf \"{\" }}{{ range until 8 }}{{ repeat 150 \"k\" }}{{ . }}: a{{ $.Values.size }}, {{ end }}values:",
    );
    crowded.patch(json!({"metadata": {"annotations": {"ballast": "b".repeat((256 << 10) - 700)}}}));
    let staged = t.scratch().join("echo.yaml");
    let names = "{{ if eq .Release.Name \"crowded\" }}LONG{{ else }}PLAIN{{ end }}";
    fs::write(&staged, names.replace("LONG", &long_plan).replace("PLAIN", ECHO)).unwrap();
    fs::rename(staged, t.charts_dir().join("echo-1.0.0/templates/echo.yaml")).unwrap();
    assert_contains(plan_of("crowded")["warnings"][0].as_str().unwrap(), "left out for lack of room");

    for resource in all.iter().chain([&crowded]) {
        operator.settle();
        let id = plan_of(&resource.name)["id"].take();
        t.evenkeel(&format!("approve {} --timeout 0s --plan {}", resource.name, id.as_str().unwrap())).success();
        eventually("the upgrade", || t.revisions(&resource.name) == ["1 superseded", "2 deployed"]);
        eventually("the annotation to go", || annotation(resource).is_null());
    }
}

#[test]
fn a_cluster_scoped_kind_installs_at_home_and_a_tenants_resource_has_no_more_rights_than_the_tenant() {
    let t = Scenario::new();
    let tenant = t.another_namespace("tenant");
    define(&t, "Global", "Cluster", Some(open_schema()));
    define(&t, "Local", "Namespaced", Some(open_schema()));
    let _operator = watching(&t, &(entry("Global") + &entry("Local"))).start();

    let global = create(&t, "Global", json!({"name": "one"}), json!({}));
    global.wait_revision(1);
    assert_eq!(t.revisions("one"), ["1 deployed"]);
    let namesake = create(&t, "Local", json!({"name": "one"}), json!({}));
    assert_contains(&namesake.wait_reason("Stalled", "Conflict"), "Global");
    let foreign = create(&t, "Local", json!({"name": "one", "namespace": tenant.namespace}), json!({}));
    assert_contains(&foreign.wait_reason("Reconciled", "Forbidden"), &format!("{}:default", tenant.namespace));

    global.delete();
    global.wait_gone();
    namesake.wait_revision(1);
}

#[test]
fn a_faulty_watches_file_stops_the_start_and_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("charts/echo-1.0.0")).unwrap();
    fs::write(folder.path().join("charts/echo-1.0.0/Chart.yaml"), "{apiVersion: v2, name: echo, version: 1.0.0}")
        .unwrap();
    let (file, good) = (folder.path().join("watches.yaml"), entry("Widget"));
    for (watches, complaint) in [
        (good.replace("  kind: Widget\n", ""), "kind"),
        (good.replace("echo-1.0.0", "absent"), "charts/absent"),
        (good.repeat(2), "served twice"),
        (format!("{good}  overrideValues: {{'a[x]': 1}}"), "a[x]"),
        (format!("{good}  overrideValues: {{tag: '{{{{ nothing }}}}'}}"), "nothing"),
        (format!("{good}  selector: {{matchExpressions: [{{key: a, operator: Near}}]}}"), "Widget"),
    ] {
        fs::write(&file, watches).unwrap();
        let message = evenkeel(["run", "--http-addr=127.0.0.1:0", "--watches-file", file.to_str().unwrap()]).failure();
        assert_contains(&message, "watches.yaml");
        assert_contains(&message, complaint);
    }
}

#[test]
#[ignore = "needs Datadog's and Jaeger's charts, in the folder of public charts that EVENKEEL_CORPUS names"]
fn the_examples_drive_the_charts_of_the_corpus() {
    let corpus =
        PathBuf::from(std::env::var_os("EVENKEEL_CORPUS").expect("EVENKEEL_CORPUS names the folder of public charts"));
    let (t, examples) = (Scenario::private(), Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/custom-kinds"));
    let example = |file: &str| fs::read_to_string(examples.join(file)).unwrap();
    for chart in ["datadog", "jaeger"] {
        fs::copy(corpus.join(chart).join("chart.tgz"), t.charts_dir().join(format!("{chart}.tgz"))).unwrap();
    }
    t.apply(&example("crds.yaml"));
    let mut operator = watching(&t, &example("watches.yaml")).env("CLUSTER_NAME", "staging").start();

    let [agent, jaeger] = ["datadog-agent.yaml", "jaeger.yaml"].map(|file| t.apply(&example(file)));
    agent.wait_revision(1);
    jaeger.wait_revision(1);
    assert_contains(&t.object("DaemonSet", "datadog").get().to_string(), r#""DD_CLUSTER_NAME","value":"staging""#);
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    jaeger.patch(json!({"spec": {"jaeger": {"replicas": 2}}}));
    jaeger.wait_revision(2);
    assert_eq!(t.object("Deployment", "traces-jaeger").field("/spec/replicas"), 2);
    for resource in [agent, jaeger] {
        resource.delete();
        resource.wait_gone();
    }
    assert_eq!(t.list("Deployment", ""), [Value::Null; 0]);
}

#[test]
fn a_resource_whose_spec_is_no_map_is_still_repaired_and_deleted() {
    let t = Scenario::new();
    define(&t, "Widget", "Namespaced", Some(open_schema()));
    let crd = t.object("CustomResourceDefinition", &format!("widgets.{}.example.com", t.namespace));
    crd.edit(|crd| {
        let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        *spec = json!({"x-kubernetes-preserve-unknown-fields": true});
    });
    let _operator = watching(&t, &entry("Widget")).start();
    let widget = create(&t, "Widget", json!({"name": "web"}), json!({"size": 1}));
    widget.wait_revision(1);
    eventually("the new schema to apply", || widget.try_patch(json!({"spec": "oops"})).is_ok());
    widget.wait_reason("Stalled", "InvalidSpec");

    let echo = t.object("ConfigMap", "web");
    echo.patch(json!({"data": {"values": "tampered"}}));
    echo.wait_field("/data/values", r#"{"size":1}"#);
    widget.delete();
    widget.wait_gone();
    assert!(!echo.exists());
}
