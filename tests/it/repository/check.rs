//! `evenkeel check`.

use super::*;
use crate::diff_and_why::read_only;
use crate::flux::APP;
use crate::flux::handover::as_if_from_helm_controller;
use crate::flux::helm_release::{Flux, wait_released};

#[test]
fn check_says_what_would_become_of_each_release_and_writes_nothing() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let check =
        |flags: &str| read_only(&t, &format!("check -n {} --cache-dir {} {flags}", t.namespace, t.scratch().display()));
    let endpoints =
        ("templates/endpoints.yaml", "{apiVersion: v1, kind: Endpoints, metadata: {name: '{{ .Release.Name }}'}}");
    t.helm4(&format!("install by-hand {}", t.chart("plain", "1.0.0", &[endpoints]))).success();
    flux.publish("1.1.0", &APP);
    let releases = ["still", "edited", "broken"]
        .map(|name| flux.release(name, json!({"upgrade": {"remediation": {"retries": 3}}})));
    releases.iter().for_each(|release| drop(wait_released(release, 1)));
    let title = |name| format!("HelmRelease {}/{name}", t.namespace);

    as_if_from_helm_controller(&mut flux, |_| {
        let text = check("").success();
        assert_contains(
            &text,
            &format!("{}: left as it is\n  Unlike helm-controller: a retry reuses its revision", title("still")),
        );
        assert_contains(&text, "Endpoints/by-hand uses v1, which is deprecated since Kubernetes 1.33");
        assert_contains(&text, "Releases: 4 left alone, 0 upgraded, 0 refused\n");
        assert_eq!(check("--kube-version 1.32 -o json").json()["totals"]["deprecatedApis"], 0);

        releases[1].patch(json!({"spec": {"values": {"colour": "red"}}}));
        assert_eq!(release_in(&json_with_code(1, check("-o json")), &title("edited"))["verdict"], "upgrade");
        releases[2].patch(json!({"spec": {"valuesFrom": [{"kind": "ConfigMap", "name": "lost"}]}}));
        let report = json_with_code(2, check("-o json"));
        assert_eq!(report["totals"], json!({"leave": 2, "upgrade": 1, "refuse": 1, "unknown": 0, "deprecatedApis": 1}));
        assert_contains(release_in(&report, &title("broken"))["errors"][0].as_str().unwrap(), "lost");
    });
    // The operator then does what was said.
    wait_released(&releases[1], 2);
    flux.operator.settle();
    assert_eq!(["still", "broken", "by-hand"].map(|name| t.records(name).len()), [1, 1, 1]);
}
