//! A remote cluster can't take the operator's memory or its turns, whatever it answers or fails to answer.

use crate::support::bad_clusters::*;
use crate::support::server::{Request, Response, Server, reply};
use crate::support::*;

/// Asks for the release `name` in a cluster that serves discovery, and leaves every other request to `answer`.
fn release_in(t: &Scenario, name: &str, answer: fn(&Request) -> Option<Response>) -> Object {
    let server = Server::start(None, move |request| match request.uri().path() {
        "/readyz" | "/version" | "/api" | "/apis" => reply(200, &[], r#"{"kind": "APIGroupDiscoveryList"}"#),
        _ => answer(request),
    });
    store_kubeconfig_text(t, name, &kubeconfig_of(json!({"server": server.url}), json!({})));
    release_through(t, name, "web", name)
}

/// Answers a watch with a line that has no end, and the list of Helm's records with too many items.
fn endless_lines_and_lists(request: &Request) -> Option<Response> {
    let query = request.uri().query().unwrap_or_default();
    if query.contains("watch=true") {
        return reply(200, &[], "x".repeat(9 << 20));
    }
    let items = if query.contains("labelSelector") { "{},".repeat(100_000) } else { String::new() };
    reply(200, &[], format!(r#"{{"metadata": {{"resourceVersion": "1"}}, "items": [{items}{{}}]}}"#))
}

#[test]
fn every_answer_of_a_remote_cluster_has_a_limit() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.operator().flag("--memory-budget", "256Mi").start();
    let wordy = release_in(&t, "wordy", |_| reply(400, &[], json!({"message": "blah".repeat(100_000)}).to_string()));
    for (release, words) in [
        (release_with_huge_discovery(&t, "long", "web", 28_000_000), "limit of 8 MiB"),
        (release_with_huge_discovery(&t, "heavy", "web", 7_000_000), "limit of 64 MiB"),
        (release_in(&t, "endless", endless_lines_and_lists), "limit of 100000 objects"),
    ] {
        assert_contains(&release.wait_reason("Stalled", "LimitExceeded"), words);
    }
    assert_contains(&wordy.wait_reason("Reconciled", "Rejected"), "400 Bad Request");
    operator.wait_log("an event is too long to read");
    t.release("local", json!({"chart": {"name": "web"}})).wait_revision(1);
    assert!(operator.peak_mebibytes() < 384.0, "{} MiB", operator.peak_mebibytes());
}

#[test]
fn a_local_release_goes_ahead_of_forty_that_wait_for_a_frozen_cluster() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let _operator = t.start_operator();
    let local = t.release("local", json!({"chart": {"name": "web"}}));
    let cluster = FreezableCluster::with_releases(&t, "web", 40);
    let mut round = 0;
    repeat_if_too_slow(|| {
        round += 1;
        let colour = format!("shade {round}");
        cluster.freeze_and_change(&colour);
        local.patch(json!({"spec": {"values": {"colour": colour}}}));
        t.object("ConfigMap", "local").wait_field("/data/colour", colour);
        // The first of the frozen passes is still under way, so the local release has not waited for its end.
        let is_ahead = cluster.releases[0].condition("Ready")["status"] == "True";

        cluster.releases[39].wait_reason("Ready", "ApiUnavailable");
        cluster.thaw();
        cluster.releases.iter().for_each(|release| drop(release.wait_revision(1 + round)));
        if is_ahead { Ok(()) } else { Err(TooSlow) }
    });
}
