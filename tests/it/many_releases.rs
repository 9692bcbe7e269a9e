//! The commands for finding the release that needs someone, and for acting on many.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::flux::APP;
use crate::lifecycle::set_outcome;
use crate::support::*;

fn start() -> (Scenario, Operator) {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP);
    let operator = t.start_operator();
    (t, operator)
}

fn install(t: &Scenario, name: &str, more: Value) -> Object {
    let resource = t.release(name, crate::lifecycle::with(json!({"chart": {"name": "app", "version": "1.x"}}), more));
    resource.patch(json!({"metadata": {"labels": {"team": t.namespace.split('-').next(), "app": name}}}));
    resource.wait_revision(1);
    resource
}

fn paint(resource: &Object, values: Value) {
    resource.patch(json!({"spec": {"values": values}}));
}

fn wait_plan(resource: &Object) {
    resource.wait_until("a plan", |it| {
        it["status"]["plan"].is_object() && it["status"]["observedGeneration"] == it["metadata"]["generation"]
    });
}

#[test]
fn each_state_finds_its_release() {
    let (t, operator) = start();
    t.chart("old", "1.0.0", &APP);
    install(&t, "fine", json!({}));
    install(&t, "unhealthy", json!({}));
    set_outcome(&t, "app=unhealthy", Some("fail"));
    install(&t, "drifted", json!({"drift": {"mode": "Report"}}));
    t.object("ConfigMap", "drifted").patch(json!({"data": {"colour": "grey"}}));
    paint(&install(&t, "pending", json!({"upgrades": {"approval": "Manual"}})), json!({"colour": "red"}));
    let held = install(&t, "held", json!({}));
    paint(&held, json!({"colour": "red"}));
    held.wait_revision(2);
    t.evenkeel("rollback held --reason ugly").success();
    install(&t, "suspended", json!({}));
    t.evenkeel("suspend suspended --reason holidays").success();
    install(&t, "outdated", json!({"chart": {"name": "old"}}));
    t.chart("old", "2.0.0", &APP);

    let names = |flags: &str| {
        Vec::from_iter(
            t.evenkeel(&format!("get -o json {flags}")).json()["releases"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["name"].clone()),
        )
    };
    for state in ["unhealthy", "drifted", "pending", "held", "suspended", "outdated"] {
        // The upgrade that a hold has undone waits too.
        let expected = if state == "pending" { &["held", "pending"][..] } else { &[state] };
        eventually(state, || names(&format!("--state {state}")) == expected);
    }
    assert_eq!(names("--state held,drifted -l app!=held"), ["drifted"]);
    assert_eq!(operator.metric("evenkeel_drifted_releases"), 1.0);
    let table = t.evenkeel("get -o wide").success();
    for part in ["DriftDetected: ", "Suspended: holidays", "2.0.0"] {
        assert_contains(&table, part);
    }
    assert_contains(&t.evenkeel("get --state sad").failure(), "sad");
    assert_contains(&t.evenkeel("get -l team=nobody").stderr, "team=nobody");
    assert_contains(&t.evenkeel("get -l =(").failure(), "=(");
    assert_contains(&t.evenkeel("get --contexts sandbox,lost").failure(), "no context \"lost\"");
    assert_contains(&t.evenkeel("approve -l team=nobody --yes").failure(), "team=nobody");

    // A suspension ends before a hold does.
    t.evenkeel("suspend held").success();
    t.evenkeel("resume held --reason over").success();
    assert_eq!(t.evenkeel("get held -o json").json()["releases"][0]["states"], json!(["pending", "held"]));
    t.evenkeel("resume held").success();
    held.wait_revision(4);
}

#[test]
fn a_repository_s_newer_version_makes_a_release_outdated_without_another_request() {
    let t = Scenario::new();
    let repository = crate::sources::Repository::serving(&t, "1.0.0", None);
    let _operator = t.start_operator();
    let mut spec = repository.spec("1s");
    spec["chart"]["version"] = "1.x".into();
    let web = t.release("web", spec);
    web.wait_revision(1);
    repository.server.answered();
    repository.publish("2.0.0");
    web.wait_field("/status/newerVersion", "2.0.0");
    assert!(repository.server.answered().iter().all(|request| request.contains("index.yaml")));
    assert_eq!(t.records("web").len(), 1);
}

#[test]
fn a_watch_prints_each_change_although_another_context_has_no_credentials() {
    let (t, _operator) = start();
    let web = install(&t, "web", json!({}));
    let mut command = t.command(env!("CARGO_BIN_EXE_evenkeel"));
    let kubeconfig = t.kubeconfig_of(&[("expired", &t), ("home", &t)], None);
    let mut contents: Value = serde_json::from_slice(&std::fs::read(&kubeconfig).unwrap()).unwrap();
    contents["users"][0]["user"] =
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "false"}});
    std::fs::write(&kubeconfig, contents.to_string()).unwrap();
    command.env("KUBECONFIG", kubeconfig).args(["get", "web", "-w", "--contexts", "expired,home"]);
    let mut watch = command.stdout(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = std::sync::mpsc::channel();
    let output = BufReader::new(watch.stdout.take().unwrap());
    std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let sees = |words: &str| {
        std::iter::from_fn(|| lines.recv_timeout(std::time::Duration::from_secs(60)).ok())
            .any(|line| line.contains(words))
    };
    let mut seen = vec![sees("all workloads have rolled out")];
    web.patch(json!({"spec": {"suspend": true}}));
    seen.push(sees("Suspended"));
    web.delete();
    seen.push(sees("Deleted"));
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!(seen, [true; 3]);
}

#[test]
fn plans_are_approved_in_the_order_of_the_contexts_until_one_fails() {
    let first = Scenario::new();
    let second = first.another_namespace("second");
    first.chart("app", "1.0.0", &APP);
    let _operator = first.operator().flag("--trusted-namespaces", "*").start();
    let manual = json!({"upgrades": {"approval": "Manual"}});
    let all = [(&second, "a"), (&first, "b"), (&first, "c")].map(|(t, name)| install(t, name, manual.clone()));
    for (resource, outcome) in all.iter().zip(["succeed", "fail", "succeed"]) {
        paint(resource, json!({"colour": "red", "hooks": {"pre-upgrade": outcome}}));
        wait_plan(resource);
    }
    let kubeconfig = first.kubeconfig_of(&[("one", &first), ("two", &second)], None);
    let approve = |flags: &str| {
        let arguments = format!("approve --contexts two,o* -l team={} {flags}", first.namespace);
        run(Command::new(env!("CARGO_BIN_EXE_evenkeel"))
            .args(arguments.split_whitespace())
            .env("KUBECONFIG", &kubeconfig))
    };
    let refused = approve("").failure();
    assert_eq!((refused.matches("waits for approval").count(), refused.matches("[y/N]").count()), (3, 1), "{refused}");
    assert!(all.iter().all(|resource| resource.field("/metadata/annotations/evenkeel.dev~1approve").is_null()));

    let stopped = approve("--yes");
    assert_contains(&stopped.stdout, &format!("two: ChartRelease {}/a: revision 2, ready", second.namespace));
    assert_contains(&stopped.failure(), "the plans after it, 1 in all, are not approved");
    assert_eq!([first.records("b").len(), first.records("c").len()], [2, 1]);
}

#[test]
fn a_rollback_passes_over_a_rotation_and_asks_before_an_old_secret_comes_back() {
    let t = Scenario::new();
    let login = (
        "templates/login.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: '{{ .Values.password }}'}}",
    );
    t.chart("app", "1.0.0", &[APP[0], login]);
    let _operator = t.start_operator();
    let rotate = |password: &str| {
        t.apply(&format!("{{apiVersion: v1, kind: Secret, metadata: {{name: private}}, stringData: {{values.yaml: 'password: {password}'}}}}"))
    };
    rotate("canary-one");
    let web = install(
        &t,
        "web",
        json!({"values": {"colour": "good"}, "valuesFrom": [{"kind": "Secret", "name": "private"}]}),
    );
    paint(&web, json!({"colour": "bad"}));
    web.wait_revision(2);
    assert_eq!(t.evenkeel("rollback web --dry-run -o json").json()["restoredSecrets"], json!([]));
    rotate("canary-two");
    web.wait_revision(3);

    let shown = crate::diff_and_why::read_only(&t, &format!("rollback web --dry-run -n {}", t.namespace)).success();
    assert_contains(&shown, "goes back to revision 1");
    assert!(
        shown.contains("/data/colour")
            && shown.contains("Revision 3 only rotated a Secret")
            && !shown.contains("canary"),
        "{shown}"
    );
    assert_contains(
        &t.evenkeel("rollback web --reason bad").failure(),
        "an earlier value of the Secret private comes back; --yes",
    );
    assert_eq!(web.field("/metadata/annotations/evenkeel.dev~1hold"), Value::Null);
    assert_contains(&t.evenkeel("rollback web --reason bad --yes").success(), "/data/colour");
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "good");

    // The operator makes the same choice for a caller who can't read Helm's records.
    paint(&web, json!({"colour": "worse"}));
    web.wait_revision(5);
    rotate("canary-three");
    web.wait_revision(6);
    web.patch(json!({"metadata": {"annotations": {"evenkeel.dev/hold": r#"{"id": "2"}"#}}}));
    web.wait_revision(7);
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "good");
}
