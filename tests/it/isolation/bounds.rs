//! What a tenant writes is bounded before it is worked on. The unit tests of each limit have the full tables of cases.

use std::fs;
use std::process::Command;

use super::abuse::{MANY, aliases, checked_by, doubling_expression, matching_expression, patch_for};
use super::*;
use crate::flux::helm_release::{Flux, wait_for};

#[test]
fn expressions_patterns_and_paths_past_their_limits_stall_only_their_own_release() {
    let t = with_chart();
    t.chart("many", "1.0.0", &[("templates/all.yaml", MANY)]);
    let operator = t.start_operator();
    let calm = t.release("calm", web());

    let doubling = t.release("doubling", checked_by(&doubling_expression(), 2));
    assert_contains(&doubling.wait_reason("Stalled", "LimitExceeded"), "has a health check that takes more work");
    doubling.patch(json!({"spec": checked_by(&matching_expression(), 2)}));
    doubling.wait_revision(1);

    let patched = t.release("patched", web());
    patched.wait_revision(1);
    patched.patch(json!({"spec": {"postRenderers": patch_for(&r"\W".repeat(450_000))}}));
    assert_contains(&patched.wait_reason("Stalled", "LimitExceeded"), "patches[0]: target.name is longer");
    assert_repairs(&t, "patched");

    let keys = "{apiVersion: v1, kind: ConfigMap, metadata: {name: keys}, data: { {{ range until 500 }}k{{ . }}: v, {{ end }} } }";
    t.chart("keys", "1.0.0", &[("templates/keys.yaml", keys)]);
    let drift = json!({"ignore": [{"paths": vec!["/data/*"; 1000]}]});
    let starred = t.release("starred", json!({"chart": {"name": "keys"}, "drift": drift}));
    assert_contains(&starred.wait_reason("Stalled", "LimitExceeded"), "the rules about drift");

    calm.wait_revision(1);
    assert_repairs(&t, "calm");
    assert!(operator.peak_mebibytes() < 400.0, "{} MiB", operator.peak_mebibytes());
}

#[test]
fn a_helm_releases_pattern_or_ready_expression_past_its_limit_stalls_it() {
    let flux = Flux::start();
    let ignoring = flux.release("ignoring", json!({}));
    let ignore = json!([{"paths": ["/data"], "target": {"name": r"\W".repeat(450_000)}}]);
    ignoring.patch(json!({"spec": {"driftDetection": {"mode": "enabled", "ignore": ignore}}}));
    assert_contains(&wait_for(&ignoring, "Stalled", "LimitExceeded"), "driftDetection.ignore: target.name");

    let depends_on = json!([{"name": "ignoring", "readyExpr": doubling_expression()}]);
    let dependent = flux.release("dependent", json!({"dependsOn": depends_on}));
    assert_contains(&wait_for(&dependent, "Stalled", "LimitExceeded"), "readyExpr");
}

/// The slow check runs for many times the deadline of a test if the watch that both releases share has to evaluate it.
#[test]
fn a_slow_health_check_holds_up_no_other_releases_repair() {
    let t = with_chart();
    t.chart("many", "1.0.0", &[("templates/all.yaml", MANY)]);
    let _operator = t.start_operator();
    let digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let loops = format!("{}true{}", format!("{digits}.all(n, ").repeat(5), ")".repeat(5));
    // Evaluating the check for all of these objects takes longer than the test waits for the repair.
    let count = 200;
    let slow = t.release("slow", checked_by(&format!("!has(metadata.labels.slow) || {loops}"), count));
    [&slow, &t.release("calm", web())].iter().for_each(|release| drop(release.wait_revision(1)));

    for index in 0..count {
        t.object("ConfigMap", &format!("slow-{index}")).patch(json!({"metadata": {"labels": {"slow": "yes"}}}));
    }
    assert_repairs(&t, "calm");
}

#[test]
fn files_full_of_aliases_and_named_pipes_are_refused_and_the_shells_pipes_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let bash = |script: &str| {
        let mut command = Command::new("bash");
        command
            .args(["-c", script, env!("CARGO_BIN_EXE_evenkeel")])
            .current_dir(&folder)
            .env("KUBECONFIG", "/dev/null");
        run(&mut command)
    };
    fs::create_dir(folder.path().join("aliases")).unwrap();
    for index in 0..300 {
        fs::write(folder.path().join(format!("aliases/{index}.yaml")), aliases()).unwrap();
    }
    let cni = "{apiVersion: sailoperator.io/v1, kind: IstioCNI, metadata: {name: default}, spec: {namespace: cni}}";
    fs::write(folder.path().join("cni.yaml"), cni).unwrap();
    bash("mkdir piped linked && mkfifo piped/a.yaml && ln -s /dev/zero linked/a.yaml").success();

    for (arguments, message) in [
        ("render -f aliases", "aliases expand past the limit"),
        ("render -f piped/a.yaml", "not a regular file"),
        ("render -f linked", "a link that leads outside the root"),
        ("diff -f cni.yaml --against piped", "not a regular file"),
    ] {
        assert_contains(&bash(&format!("timeout 90 \"$0\" {arguments}")).failure(), message);
    }
    for script in
        ["cat cni.yaml | $0 render -f -", "cat cni.yaml | $0 render -f /dev/stdin", "$0 render -f <(cat cni.yaml)"]
    {
        assert_contains(&bash(script).success(), "kind: DaemonSet");
    }
}
