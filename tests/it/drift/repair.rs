//! What counts as drift, and what a repair does and says.

use super::*;

const SERVICE: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}";

#[test]
fn a_repair_writes_one_object_and_says_what_changed_and_who_changed_it() {
    let t = Scenario::new();
    let (mut operator, web) = install(&t, &[SETTINGS, SERVICE], json!({}));
    let (settings, mark) = (t.object("ConfigMap", "web"), operator.settle());
    let woken = wakes(&operator, &settings);

    settings.patch(json!({"data": {"colour": "red", "theirs": "stays"}}));
    let words = "ConfigMap/web /data/colour (changed by test)";
    wait_told(&web, "DriftRepaired", words);
    operator.settle();
    assert_eq!(settings.field("/data"), json!({"colour": "blue", "theirs": "stays"}));
    assert_eq!(
        Vec::from_iter(operator.writes_since(mark).into_iter().map(|write| write.resource)),
        ["configmaps", "events"]
    );
    assert_eq!(operator.log().matches(words).count(), 1);
    assert!(wakes(&operator, &settings) > woken);

    upgrade(&web, json!({"colour": "green"}), 2);
    wait_told(&web, "Upgraded", "(SpecChanged by test): ConfigMap/web /data/colour");

    operator.kill();
    settings.patch(json!({"data": {"colour": null}}));
    t.object("Service", "web").delete();
    operator.restart();
    settings.wait_field("/data/colour", "green");
    wait_told(&web, "DriftRepaired", "Service/web was deleted");
    web.wait_revision(2);
}

#[test]
fn each_kind_of_edit_is_put_back_and_what_others_add_stays() {
    let t = Scenario::new();
    let blank = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {blank: '', other: x}}";
    let (mut operator, web) = install(&t, &[WORKLOAD, SERVICE, blank], json!({}));
    let [workload, service, settings] = ["Deployment", "Service", "ConfigMap"].map(|kind| t.object(kind, "web"));
    let pod = |rest: &str| format!("/spec/template/spec/{rest}");
    let main = |rest: &str| format!("{CONTAINER}/{rest}");
    let theirs = json!({"name": "THEIRS", "value": "stays"});
    workload.edit(|live| live.pointer_mut(&main("env")).unwrap().as_array_mut().unwrap().insert(0, theirs.clone()));
    let mut reordered = workload.field(&main("env"));
    reordered.as_array_mut().unwrap().swap(1, 2);

    for (object, pointer, value) in [
        // Atomic maps and lists are ours as a whole.
        (&service, "/spec/selector/extra".into(), json!("x")),
        (&workload, pod("nodeSelector/kubernetes.io~1arch"), json!("amd64")),
        (&workload, pod("tolerations/0/tolerationSeconds"), json!(5)),
        (&workload, main("args"), json!(["--extra"])),
        // Order and items in lists that merge.
        (&workload, main("env"), reordered),
        (&workload, main("env/2"), Value::Null),
        // A zero is a value too.
        (&workload, main("securityContext/allowPrivilegeEscalation"), Value::Null),
        (&workload, pod("hostNetwork"), json!(true)),
        (&settings, "/data/blank".into(), Value::Null),
        // What stands in place of our field, and can't stand beside it, goes.
        (&service, "/spec/ports/0/port".into(), json!(8080)),
        (&workload, main("ports/0/containerPort"), json!(8080)),
        (&workload, main("env/1"), json!({"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}})),
        (&workload, main("readinessProbe"), json!({"exec": {"command": ["true"]}})),
        // Our own marks.
        (&settings, "/metadata/labels".into(), Value::Null),
        (&settings, "/metadata/annotations".into(), Value::Null),
    ] {
        let essence = |live: &Value| json!([live["spec"], live["data"], live["metadata"]["labels"]]);
        let (before, repairs) = (essence(&object.get()), told(&web, "DriftRepaired").len());
        set(object, &pointer, value);
        object.wait_until(&format!("{pointer} to be put back"), |live| essence(live) == before);
        eventually(&format!("an Event for {pointer}"), || told(&web, "DriftRepaired").len() > repairs);
    }

    web.wait_revision(1);
    assert_eq!(restart_quietly(&mut operator), [""; 0]);
    assert_eq!(told(&web, "DriftRepaired").len(), 15);
}

#[test]
fn wiped_field_managers_hide_no_drift_and_keep_no_field_that_the_chart_drops() {
    let t = Scenario::new();
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {{ toJson .Values }} }";
    let (operator, web) = install(&t, &[template, WORKLOAD], json!({"values": {"a": "1", "helper": "on"}}));
    let [settings, workload] = ["ConfigMap", "Deployment"].map(|kind| t.object(kind, "web"));
    operator.assert_still(|| {
        settings.patch(json!({"metadata": {"managedFields": [{}]}, "data": {"theirs": "stays"}}));
        workload.patch(json!({"metadata": {"managedFields": [{}]}}));
    });

    settings.patch(json!({"data": {"a": "tampered"}}));
    settings.wait_field("/data/a", "1");

    upgrade(&web, json!({"helper": null}), 2);
    assert_eq!(settings.field("/data"), json!({"a": "1", "theirs": "stays"}));
    assert_eq!(workload.field("/spec/template/spec/containers/1"), Value::Null);
}

#[test]
fn an_apply_under_our_own_managers_name_is_drift_too() {
    let t = Scenario::new();
    let (operator, _) = install(&t, &[SETTINGS], json!({}));
    let settings = t.object("ConfigMap", "web");
    let mut body = settings.get();
    (body["data"]["colour"], body["metadata"]["managedFields"]) = ("red".into(), Value::Null);
    operator.settle();

    let applied = settings.send("PATCH", "?fieldManager=evenkeel", "application/apply-patch+yaml", Some(&body));
    assert_eq!(applied.unwrap()["data"]["colour"], "red");
    settings.wait_field("/data/colour", "blue");
}

#[test]
fn a_key_dropped_from_string_data_goes_and_a_tampered_one_comes_back_unshown() {
    let t = Scenario::new();
    let template = "{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {{ toJson .Values }} }";
    let (mut operator, web) = install(&t, &[template], json!({"values": {"a": "swordfish", "b": "two"}}));
    let secret = t.object("Secret", "web");

    upgrade(&web, json!({"b": null}), 2);
    assert_eq!(secret.field("/data"), json!({"a": "c3dvcmRmaXNo"}));
    secret.patch(json!({"data": {"a": "aHVudGVyMg=="}}));
    secret.wait_field("/data/a", "c3dvcmRmaXNo");
    wait_told(&web, "DriftRepaired", "Secret/web /data/a (changed by test)");

    assert_eq!(restart_quietly(&mut operator), [""; 0]);
    let said = format!("{}{:?}{}", operator.log(), web.events(), web.field("/status"));
    for secret in ["swordfish", "c3dvcmRmaXNo", "hunter2", "aHVudGVyMg"] {
        assert!(!said.contains(secret), "{said}");
    }
}

#[test]
fn a_finished_job_that_is_cleaned_up_does_not_run_again_but_one_cut_short_does() {
    let t = Scenario::new();
    let job = |name: &str, outcome: &str| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "none"}]});
        let template = json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: outcome}}, "spec": pod});
        let spec = json!({"ttlSecondsAfterFinished": 0, "template": template});
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}).to_string()
    };
    let web = declare(&t, &[&job("done", "succeed"), &job("running", "hold")], json!({}));
    let mut operator = t.start_operator();
    web.wait_field("/status/revision", 1);
    let [done, running] = ["done", "running"].map(|name| t.object("Job", name));
    done.wait_gone();

    let uid = running.uid();
    running.delete();
    running.wait_until("to be made again", |live| live["metadata"]["uid"] != uid);
    wait_told(&web, "DriftRepaired", "Job/running was deleted");
    restart_quietly(&mut operator);

    let writes = operator.writes_since(Mark::default());
    assert_eq!(writes.iter().filter(|write| write.name == "done").count(), 1, "{writes:#?}");
}

const WIDGETS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

#[test]
fn watches_follow_custom_kinds_and_other_namespaces_and_stop_with_the_last_object() {
    let t = Scenario::new();
    let elsewhere = t.another_namespace("other");
    t.apply(WIDGETS).wait_condition("Established", "True");
    let template = "{{ if .Values.widget }}
{apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: web, namespace: $NS-other}, spec: {size: 1, parts: [a]}}
{{ end }}";
    let web = declare(&t, &[SETTINGS, template], json!({}));
    let operator = t.operator().proxied().start();
    web.wait_revision(1);
    let (mark, watches) = (operator.settle(), operator.proxy().open_watches());

    upgrade(&web, json!({"widget": true}), 2);
    let widget = elsewhere.object(&format!("{}.example.com/v1/Widget", t.namespace), "web");
    widget.patch(json!({"spec": {"size": 2, "parts": ["a", "b"], "theirs": true}}));
    widget.wait_field("/spec", json!({"size": 1, "parts": ["a"], "theirs": true}));
    widget.delete();
    widget.wait_field("/spec", json!({"size": 1, "parts": ["a"]}));
    let requests = operator.requests_since(mark);
    let watch = requests.iter().find(|request| request.verb == "watch" && request.resource == "widgets").unwrap();
    assert_contains(&watch.uri, "labelSelector=evenkeel.dev");

    upgrade(&web, json!({"widget": false}), 3);
    eventually("the watch to stop", || operator.proxy().open_watches() == watches);
}

#[test]
fn an_object_that_gets_another_releases_marks_is_still_looked_after() {
    const LABEL: &str = "/metadata/labels/evenkeel.dev~1release";
    let t = Scenario::new();
    let (operator, web) = install(&t, &[SETTINGS], json!({}));
    t.release("other", json!({"chart": {"name": "web"}})).wait_revision(1);
    let settings = t.object("ConfigMap", "web");
    let ours = settings.field(LABEL);
    let theirs = t.object("ConfigMap", "other").field(LABEL);

    operator.settle();
    settings.patch(json!({"metadata": {"labels": {"evenkeel.dev/release": theirs}}}));
    settings.wait_field(LABEL, ours.clone());

    // The operator is frozen, so that the object is gone before its label can be put back.
    operator.settle();
    operator.signal(Signal::STOP);
    settings.patch(json!({"metadata": {"labels": {"evenkeel.dev/release": "of-no-release-here"}}}));
    settings.delete();
    operator.signal(Signal::CONT);
    settings.wait_field(LABEL, ours.clone());

    let marks =
        json!({"labels": {"evenkeel.dev/release": theirs}, "annotations": {"meta.helm.sh/release-name": "other"}});
    settings.patch(json!({"metadata": marks}));
    assert_contains(&web.wait_reason("Drifted", "DriftDetected"), "belongs to the release");
    settings.delete();
    settings.wait_field(LABEL, ours);
    web.wait_revision(1);
    operator.assert_still(|| web.poke());
}
