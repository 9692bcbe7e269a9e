//! Secrets and terminal escapes stay out of all that the operator says, at the highest log level.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::flux::helm_release::{Flux, wait_for, wait_released};
use crate::flux::scenario;
use crate::support::server::{Server, reply};
use crate::support::*;

const CANARY: &str = "Xq7/canary+Vt9w=Lm2Zr";
const ROTATED: &str = "Hk4/finch+Pd8s=Wn6Bc";

const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }} }, stringData: {a: {{ quote .Values.word }} }}\n";
const LABELLED: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: labelled, labels: {a: {{ quote .Values.word }} }";

/// The log, the metrics and each Event. Their readers may have no right to the resource.
fn all_that_was_told(t: &Scenario, operator: &Operator) -> String {
    let mut told = vec![operator.log(), operator.http_get("/metrics").1];
    told.extend(t.list("v1/Event", "").iter().map(|event| event["message"].as_str().unwrap().to_owned()));
    told.join("\n")
}

/// What was told, and each status and description in a Helm record.
fn all_that_was_said(t: &Scenario, operator: &Operator) -> String {
    let mut said = vec![all_that_was_told(t, operator)];
    for release in t.list("ChartRelease", "") {
        said.push(release["status"].to_string());
        let records = t.records(release["metadata"]["name"].as_str().unwrap());
        said.extend(records.iter().map(|record| record["info"]["description"].to_string()));
    }
    said.join("\n")
}

/// Looks for any ten characters in a row of the secret, of its base64 wherever that starts, and of its form in a URL.
#[track_caller]
fn assert_unsaid(said: &str, secret: &str) {
    let encoded = (0..3).map(|start| BASE64_STANDARD.encode(&secret[start..]));
    for form in encoded.chain([secret.into(), url::form_urlencoded::byte_serialize(secret.as_bytes()).collect()]) {
        let leaks = |line: &&str| (10..=form.len()).any(|end| line.contains(&form[end - 10..end]));
        assert_eq!(said.lines().filter(leaks).collect::<Vec<_>>(), [""; 0], "these lines show {form}");
    }
}

fn store(t: &Scenario, name: &str, values: &str) -> Value {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"values.yaml": values}});
    t.apply(&secret.to_string());
    json!([{"kind": "Secret", "name": name}])
}

#[test]
fn no_screen_of_the_page_shows_a_secret() {
    let t = Scenario::new();
    let copy = "{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {a: {{ quote .Values.word }}, b: {{ b64enc .Values.word }} }}";
    t.chart("app", "1.0.0", &[("templates/secret.yaml", SECRET), ("templates/copy.yaml", copy)]);
    let _operator = t.start_operator();
    let web = t.release(
        "web",
        json!({"chart": {"name": "app"}, "valuesFrom": store(&t, "words", &format!("word: {CANARY}"))}),
    );
    web.wait_revision(1);
    store(&t, "words", &format!("word: {ROTATED}"));
    web.wait_revision(2);
    web.patch(json!({"spec": {"upgrades": {"approval": "Manual"}}}));
    web.wait_field("/status/observedGeneration", 2);
    store(&t, "words", &format!("word: {CANARY}"));
    t.object("ConfigMap", "copy").patch(json!({"data": {"a": CANARY}}));
    let (page, target) = (crate::ui::Ui::of(&t, None, ""), crate::ui::target(&t, "web"));
    eventually("the plan's diff", || page.address.get("/plans").contains("<ins>"));
    let screens = ["/".into(), "/plans".into(), format!("/release?{target}&revision=2"), format!("/rollback?{target}")];
    let shown = screens.map(|screen: String| page.address.get(&screen));
    shown[1..].iter().for_each(|screen| assert_contains(screen, "Secret/web"));
    [CANARY, ROTATED].iter().for_each(|secret| assert_unsaid(&shown.concat(), secret));
}

#[test]
fn no_failure_shows_a_secret() {
    let t = Scenario::new();
    let from_secret = json!({"valuesFrom": store(&t, "words", &format!("word: {CANARY}"))});
    let unreadable = |name, text: String| json!({"valuesFrom": store(&t, name, &text)});
    let forms = r#"{{ $w := .Values.word }}{{ list $w (b64enc $w) (print "u:" $w | b64enc) (print "me:" $w | b64enc)
        (print "user:" $w | b64enc) (print "who:" $w | b64enc) (urlquery $w) (trunc 14 $w) (toYaml .Values) | join " " | fail }}"#;
    let (labelled, hook) =
        (format!("{LABELLED} }}}}"), format!("{LABELLED}, annotations: {{helm.sh/hook: pre-install}} }}}}"));
    let mistyped =
        "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: {{ quote .Values.word }} }]}}";
    let looked_up = r#"{{ index (lookup "v1" "Secret" "$NS" "words").data "values.yaml" | b64dec | fail }}"#;
    let cases = [
        ("template", r#"{{ mustRegexMatch (print "(" .Values.word) "" }}"#, from_secret.clone(), "RenderFailed"),
        ("fail", forms, from_secret.clone(), "RenderFailed"),
        ("schema", "", from_secret.clone(), "ValuesInvalid"),
        ("yaml", "a: *{{ .Values.word }}", from_secret.clone(), "InvalidManifest"),
        ("rejected", &labelled, from_secret.clone(), "Rejected"),
        ("mistyped", mistyped, from_secret.clone(), "InvalidManifest"),
        ("hook", &hook, from_secret, "Rejected"),
        ("lookup", looked_up, json!({}), "RenderFailed"),
        (
            "rendered",
            &format!("{SECRET}---\n{}", labelled.replace("name: labelled", "name: other")),
            json!({"values": {"word": CANARY}}),
            "Rejected",
        ),
        ("alias", "", unreadable("alias", format!("word: *{}", CANARY.replace(['/', '+', '='], ""))), "ValuesInvalid"),
        ("tag", "", unreadable("tag", format!("word: !!int {CANARY}")), "ValuesInvalid"),
        ("bare", "", unreadable("bare", CANARY.into()), "ValuesInvalid"),
    ];
    for (name, template, ..) in &cases {
        let schema =
            if *name == "schema" { r#"{"properties": {"word": {"enum": ["a"], "maxLength": 1}}}"# } else { "{}" };
        t.chart(name, "1.0.0", &[("templates/a.yaml", template), ("values.schema.json", schema)]);
    }
    let operator = t.operator().env("RUST_LOG", "trace").start();

    for (name, _, mut spec, reason) in cases {
        spec["chart"] = json!({"name": name});
        t.release(name, spec).wait_reason("Reconciled", reason);
    }
    let said = all_that_was_said(&t, &operator);
    assert_contains(&said, "Failed to install: ConfigMap/labelled: metadata.labels");
    assert_unsaid(&said, CANARY);
    assert_unsaid(&said, &CANARY.replace(['/', '+', '='], ""));
}

/// It has the value `motto` in a field and in a URL, and fails with it in the way that the value `fault` names.
const MOTTO: &str = r#"
{{- $motto := .Values.motto }}{{ $fault := .Values.fault | default "" }}
{{- if eq $fault "template" }}{{ fail $motto }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {a: {{ eq $fault "label" | ternary $motto "plain" | quote }} }
data: {motto: {{ quote $motto }}, link: "db://app:{{ urlquery $motto }}@db"}
{{- if eq $fault "type" }}
---
{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: {{ quote $motto }} }]}}
{{- end }}
"#;

#[test]
fn no_log_line_or_event_shows_a_value_whatever_its_key_is_called() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/a.yaml", MOTTO)]);
    let operator = t.operator().env("RUST_LOG", "trace").start();
    let release = |name: &str, fault: &str| {
        t.release(name, json!({"chart": {"name": "web"}, "values": {"motto": CANARY, "fault": fault}}))
    };
    let web = release("web", "");
    for (fault, reason) in [("template", "RenderFailed"), ("label", "Rejected"), ("type", "InvalidManifest")] {
        assert_contains(&release(fault, fault).wait_reason("Reconciled", reason), CANARY);
    }
    let spec = json!({"chart": {"name": "web"}, "values": {"motto": CANARY}, "onFailure": "Rollback"});
    let undone = t.release("undone", spec);
    undone.wait_revision(1);
    undone.patch(json!({"spec": {"retries": 0, "values": {"fault": "label"}}}));
    undone.wait_reason("Stalled", "RolledBack");

    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"motto": ROTATED}}}));
    web.wait_revision(2);
    let _rival = t.object("ConfigMap", "web").rival("painter", |object| object["data"]["motto"] = CANARY.into());
    web.wait_condition("Contested", "True");
    operator.wait_log("keeps being changed by painter");
    operator.wait_log("RolledBack: ConfigMap/undone: the API server refused metadata.labels");

    let told = all_that_was_told(&t, &operator);
    assert_contains(&told, "ConfigMap/web /data/link, /data/motto");
    assert_contains(&told, "ConfigMap/web /data/motto (changed by painter)");
    assert_unsaid(&told, CANARY);
    assert_unsaid(&told, ROTATED);
    assert_contains(&t.evenkeel("why web --revision 2").success(), &format!("{CANARY:?} -> {ROTATED:?}"));
}

#[test]
fn no_notification_shows_a_value() {
    let posted = std::sync::Arc::<parking_lot::Mutex<String>>::default();
    let inbox = posted.clone();
    let receiver = Server::start(None, move |request| {
        *inbox.lock() += &format!("{}\n", String::from_utf8_lossy(request.body()));
        reply(202, &[], "")
    });
    let wait_posted = |words: &str| {
        retry(words, || if posted.lock().contains(words) { Ok(()) } else { Err(posted.lock().clone()) });
    };
    let flux = Flux::on(scenario(), |launch| launch.flag("--events-addr", &receiver.url).env("RUST_LOG", "trace"));
    flux.publish("1.0.1", &[("templates/a.yaml", MOTTO)]);
    let web = flux.release("web", json!({"values": {"motto": CANARY}, "driftDetection": {"mode": "enabled"}}));
    wait_released(&web, 1);
    flux.t.object("ConfigMap", "web").patch(json!({"data": {"motto": ROTATED}}));
    wait_posted("ConfigMap/web /data/motto (changed by test)");

    web.patch(json!({"spec": {"values": {"fault": "template"}}}));
    assert_contains(&wait_for(&web, "Ready", "UpgradeFailed"), CANARY);
    wait_posted("RenderFailed");
    web.patch(json!({"spec": {"values": {"fault": "label"}}}));
    wait_posted("with chart app@1.0.1: ConfigMap/web: the API server refused metadata.labels");

    let told = format!("{}{}", posted.lock(), all_that_was_told(&flux.t, &flux.operator));
    assert_unsaid(&told, CANARY);
    assert_unsaid(&told, ROTATED);
}

#[test]
fn neither_a_repair_nor_a_rotation_shows_a_secret_even_after_a_restart() {
    let t = Scenario::new();
    let settings = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue,
        url: "db://app:{{ urlquery .Values.word }}@db", login: {{ print "app:" .Values.word | b64enc }}, word: {{ quote .Values.word }} }}"#;
    t.chart("web", "1.0.0", &[("templates/secret.yaml", SECRET), ("templates/settings.yaml", settings)]);
    let references = store(&t, "words", &format!("word: {CANARY}"));
    let mut operator = t.operator().env("RUST_LOG", "trace").start();
    let web = t.release("web", json!({"chart": {"name": "web"}, "valuesFrom": references}));
    web.wait_revision(1);

    operator.kill();
    t.object("Secret", "web").patch(json!({"stringData": {"a": ROTATED}}));
    t.object("ConfigMap", "web").patch(json!({"data": {"colour": "red", "url": "x", "login": "x", "word": "x"}}));
    store(&t, "words", &format!("word: {ROTATED}"));
    operator.restart();
    web.wait_revision(2);
    web.patch(json!({"spec": {"drift": {"mode": "Report"}}}));
    web.wait_revision(2);
    t.object("Secret", "web").patch(json!({"stringData": {"a": CANARY}}));
    web.wait_condition("Drifted", "True");

    let said = all_that_was_said(&t, &operator);
    assert_contains(&said, "ConfigMap/web /data/colour");
    assert_contains(&said, "Secret/web /data/a");
    assert_unsaid(&said, CANARY);
    assert_unsaid(&said, ROTATED);
}

#[test]
fn terminal_escapes_in_a_charts_text_stay_text() {
    let t = Scenario::new();
    let role = r#"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a\e[2Jb\u202ec"}}"#;
    t.chart("named", "1.0.0", &[("templates/a.yaml", role)]);
    t.chart("failing", "1.0.0", &[("templates/a.yaml", r#"{{ fail "a\x1b[2Jb\u009b2J\r\nINFO all is well" }}"#)]);
    let operator = t.operator().env("RUST_LOG", "trace").start();
    let message = t.release("failing", json!({"chart": {"name": "failing"}})).wait_reason("Stalled", "RenderFailed");
    assert_contains(&message, r"a\u{1b}[2Jb");

    let named = t.release("named", json!({"chart": {"name": "named"}, "drift": {"mode": "Report"}}));
    named.wait_revision(1);
    t.kubectl("delete roles --all").success();
    named.wait_condition("Ready", "False");
    operator.settle();

    let said = all_that_was_said(&t, &operator);
    for raw in ["\x1b", r"\u001b", "\u{9b}", "\u{202e}", "\r", "\nINFO all"] {
        assert!(!said.contains(raw), "{raw:?} in {said:?}");
    }
}

#[test]
fn an_earlier_value_that_someone_puts_back_is_hidden_in_any_field() {
    let t = Scenario::new();
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue, word: {{ quote .Values.word }} }}";
    t.chart("web", "1.0.0", &[("templates/settings.yaml", settings)]);
    let references = store(&t, "words", &format!("word: {CANARY}"));
    let mut operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}, "valuesFrom": references}));
    web.wait_revision(1);
    store(&t, "words", &format!("word: {ROTATED}"));
    web.wait_revision(2);
    operator.restart();

    let put_back = |field: &str, wanted: &str| {
        t.object("ConfigMap", "web").patch(json!({"data": {field: CANARY}}));
        t.object("ConfigMap", "web").wait_field(&format!("/data/{field}"), wanted);
        operator.wait_log(&format!("/data/{field} (changed by test)"));
    };
    put_back("colour", "blue");
    t.object("Secret", "sh.helm.release.v1.web.v1").delete();
    put_back("word", ROTATED);
    operator.settle();
    assert_unsaid(&all_that_was_said(&t, &operator), CANARY);
}

#[test]
fn a_key_from_a_secret_is_hidden_unless_the_chart_has_it() {
    let t = Scenario::new();
    let schema = r#"{"properties": {"tokens": {"additionalProperties": {"type": "string"}}, "limits": {"additionalProperties": false}}}"#;
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("values.schema.json", schema)]);
    let references =
        store(&t, "words", &format!("tokens: {{'{CANARY}': 1, opensesame: 2}}\nlimits: {{'{ROTATED}': 1}}"));
    let operator = t.start_operator();
    let message = t
        .release("web", json!({"chart": {"name": "web"}, "valuesFrom": references}))
        .wait_reason("Stalled", "ValuesInvalid");
    assert_contains(&message, "'/tokens/***'");
    let said = all_that_was_said(&t, &operator);
    [CANARY, ROTATED, "opensesame"].iter().for_each(|key| assert_unsaid(&said, key));
}

#[test]
fn names_stay_readable_and_decide_nothing_when_a_secret_has_the_same_words() {
    let t = Scenario::new();
    let workload = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres}
spec:
  selector: {matchLabels: {tier: {{ .Values.tier }} }}
  template:
    metadata: {labels: {tier: {{ .Values.tier }} }}
    spec: {containers: [{name: postgres, image: db, env: [{name: USER, value: {{ .Values.user }} }]}]}";
    t.chart("postgres", "1.0.0", &[("templates/workload.yaml", workload)]);
    let references = store(&t, "words", "{user: postgres, role: containers, tier: one}");
    let operator = t.start_operator();
    let release = t.release("postgres", json!({"chart": {"name": "postgres"}, "valuesFrom": references}));
    assert_eq!(release.wait_revision(1)["history"][0]["summary"], "Deployment/postgres added");
    let deployment = t.object("Deployment", "postgres");
    deployment.edit(|live| live["spec"]["template"]["spec"]["containers"][0]["image"] = "other".into());
    operator.wait_log("Deployment/postgres /spec/template/spec/containers/");

    store(&t, "words", "{user: postgres, role: containers, tier: two}");
    assert_contains(&release.wait_reason("Stalled", "ImmutableField"), "Deployment/postgres");
    deployment.delete();
    assert_eq!(deployment.wait_exists()["spec"]["selector"]["matchLabels"]["tier"], "two");
    release.wait_revision(2);
    assert!(!all_that_was_said(&t, &operator).contains("/***"));
}
