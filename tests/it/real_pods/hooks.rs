//! A hook runs alone, ends with its release, and leaves its last lines.

use std::collections::BTreeSet;

use crate::lifecycle::{annotated, any_chart, hook, job, name_of, plain, settings, with};
use crate::support::node::IMAGE;
use crate::support::*;

/// A Job that runs a script. The shell is process 1 and has no handler, so it ignores SIGTERM.
fn script(name: &str, script: &str, pod: Value) -> Value {
    let container = json!({"name": "main", "image": IMAGE, "command": ["sh", "-c", script]});
    let pod = with(json!({"containers": [container], "terminationGracePeriodSeconds": 1}), pod);
    with(job(name, IMAGE), json!({"spec": {"template": {"spec": pod}}}))
}

/// A hook of `release` that never ends by itself, and takes 6 seconds to be killed.
fn stubborn(release: &str, name: &str, events: &str) -> Value {
    let job = script(name, "sleep 600; true", json!({"terminationGracePeriodSeconds": 6}));
    hook(events, with(job, json!({"spec": {"template": {"metadata": {"labels": {"of": release}}}}})))
}

fn release(t: &Scenario, name: &str, objects: &[Value], spec: Value) -> Object {
    t.release(name, with(json!({"chart": {"name": "any"}, "values": {"objects": objects}}), spec))
}

/// Waits until `count` Pods of a release's hooks have been seen running, and fails if there are ever two that haven't ended.
#[track_caller]
fn wait_runs(t: &Scenario, release: &str, count: usize) {
    let mut seen = BTreeSet::new();
    eventually(&format!("run {count} of the hook of {release}"), || {
        let mut pods = t.list("Pod", &format!("of={release}"));
        pods.retain(|pod| pod["status"]["phase"] != "Failed");
        assert!(pods.len() <= 1, "two hooks of {release} run side by side: {pods:#?}");
        seen.extend(pods.iter().filter(|pod| pod["status"]["phase"] == "Running").map(|pod| name_of(pod).to_owned()));
        seen.len() >= count
    });
}

#[test]
#[ignore = "needs root, for a real node"]
fn a_hook_that_ignores_sigterm_runs_alone_and_ends_with_its_release() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let shop = t.another_namespace("shop");
    shop.apply(
        "
{apiVersion: v1, kind: ServiceAccount, metadata: {name: blind}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: blind}
rules: [{apiGroups: ['', batch], resources: [secrets, jobs], verbs: [get, list, create, patch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: blind}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: blind}
subjects: [{kind: ServiceAccount, name: blind, namespace: $NS}]
",
    );
    let operator = t.start_operator();

    // The account of this release may not list Pods, and its hook has another name in each revision.
    let renamed = || {
        let revise = |name| {
            release(&shop, "blind", &[stubborn("blind", name, "pre-install")], json!({"serviceAccountName": "blind"}))
        };
        revise("migrate-1");
        wait_runs(&shop, "blind", 1);
        let blind = revise("migrate-2");
        wait_runs(&shop, "blind", 2);
        blind.delete();
        blind.wait_gone();
        assert!(shop.list("Job", "").is_empty() && shop.list("Pod", "").is_empty());
    };
    let timed_out = || {
        let deleted = json!({"helm.sh/hook-delete-policy": "hook-failed"});
        let slow = annotated(stubborn("slow", "slow", "pre-install"), deleted);
        release(&t, "slow", &[slow], json!({"timeout": "10s", "retries": 1}));
        wait_runs(&t, "slow", 2);
    };
    let rolled_back = || {
        let undo = stubborn("undone", "undo", "pre-rollback");
        release(&t, "undone", &[undo, settings("red")], json!({})).wait_revision(1);
        let objects = [stubborn("undone", "migrate", "pre-upgrade"), settings("green")];
        release(&t, "undone", &objects, json!({"timeout": "10s", "onFailure": "Rollback"}));
        wait_runs(&t, "undone", 2);
    };
    std::thread::scope(|threads| {
        threads.spawn(renamed);
        threads.spawn(timed_out);
        threads.spawn(rolled_back);
    });
    assert_contains(&operator.log(), "may not list Pods");
}

#[test]
#[ignore = "needs root, for a real node"]
fn why_shows_the_exit_code_and_the_last_lines_of_a_hook_that_has_lost_its_pod() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let operator = t.start_operator();
    // The script spells its words in two parts, so that they are found only where the log has gone.
    let failing = |name: &str, pod| script(name, "echo last' 'words: hunter2''hunter2; exit 3", pod);
    let login = |name: &str| {
        let secret = with(plain("v1", "Secret", name), json!({"stringData": {"password": "hunter2hunter2"}}));
        annotated(hook("pre-install,pre-upgrade", secret), json!({"helm.sh/hook-weight": "-1"}))
    };
    let start =
        |name: &str, task: Value, spec| release(&t, name, &[login(name), task], with(json!({"retries": 0}), spec));
    let cleaned_up = |task| annotated(task, json!({"helm.sh/hook-delete-policy": "hook-failed"}));

    let restarted = hook("pre-install", failing("restarted", json!({"restartPolicy": "OnFailure"})));
    let restarted = start("restarted", restarted, json!({}));
    let check = with(plain("v1", "Pod", "tested"), json!({"spec": failing("", json!({}))["spec"]["template"]["spec"]}));
    let tested = start("tested", cleaned_up(hook("test", check)), json!({"test": {"enable": true}}));
    let deleted = start("deleted", cleaned_up(hook("pre-delete", failing("deleted", json!({})))), json!({}));
    release(&t, "undone", &[], json!({})).wait_revision(1);
    let migration = cleaned_up(hook("pre-upgrade", failing("undone", json!({}))));
    let undone = start("undone", migration, json!({"onFailure": "Rollback"}));
    deleted.wait_revision(1);
    deleted.delete();

    assert_contains(&restarted.wait_reason("Stalled", "RetriesExceeded"), "exit code 3");
    eventually("the Job to lose its Pod", || t.list("Pod", "job-name=restarted").is_empty());
    tested.wait_reason("Stalled", "TestFailed");
    undone.wait_reason("Stalled", "RolledBack");
    deleted.wait_reason("Reconciled", "HookFailed");
    for (name, resource) in [("restarted", restarted), ("tested", tested), ("undone", undone), ("deleted", deleted)] {
        let expected = format!("/{name} (the container main failed with exit code 3):\n  last words: ***\n");
        assert_contains(&t.evenkeel(&format!("why {name}")).success(), &expected);
        let runs = t.records(name).into_iter().flat_map(|record| record["hooks"].as_array().cloned()).flatten();
        let kept = Value::from_iter(runs.map(|hook| hook["last_run"].clone())).to_string();
        assert!(kept.contains("last words") && !kept.contains("hunter2"), "{kept}");
        let told = format!("{}{:?}{}", resource.field("/status"), resource.events(), operator.log());
        assert!(!told.contains("last words"), "{told}");
    }
    assert_contains(&t.helm4("history undone").success(), "failed");
    t.object("ChartRelease", "deleted").patch(json!({"spec": {"deletionPolicy": "Orphan"}}));
}
