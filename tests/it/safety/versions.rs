//! What a source loses, by accident or for a moment, doesn't reach the releases.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::flux::helm_release::{Flux, wait_for, wait_released};
use crate::flux::{APP, archive};
use crate::lifecycle::*;
use crate::support::server::{Server, reply};
use crate::support::*;

const FILES: [(&str, &str); 1] = [("templates/settings.yaml", SETTINGS)];

/// A Helm repository with those versions of the chart `web` that are `listed` at the time.
fn repository(listed: Arc<Mutex<Vec<&'static str>>>) -> Server {
    Server::start(None, move |request| match request.uri().path().strip_suffix(".tgz") {
        Some(version) => reply(200, &[], archive("web", version.trim_start_matches('/'), &FILES)),
        None => {
            let entry = |version: &&str| json!({"name": "web", "version": version, "urls": [format!("{version}.tgz")]});
            let entries = Vec::from_iter(listed.lock().iter().map(entry));
            reply(200, &[], json!({"apiVersion": "v1", "entries": {"web": entries}}).to_string())
        }
    })
}

#[test]
fn a_range_does_not_move_back_and_no_build_stands_in_for_another() {
    let t = Scenario::new();
    let listed = Arc::new(Mutex::new(vec!["1.0.0+debug", "1.9.0"]));
    let server = repository(listed.clone());
    t.chart("web", "1.0.0+debug", &FILES);
    let newest = t.chart("web", "1.9.0", &FILES);
    let mut operator = t.start_operator();
    let chart = json!({"name": "web", "version": "1.x"});
    let remote = with(chart.clone(), json!({"repository": {"url": server.url, "interval": "1s"}}));
    let releases = [t.release("local", json!({"chart": chart})), t.release("remote", json!({"chart": remote}))];
    releases.iter().for_each(|release| assert_eq!(release.wait_revision(1)["chartVersion"], "1.9.0"));

    listed.lock().pop();
    std::fs::rename(&newest.path, t.scratch().join("withdrawn")).unwrap();
    for release in &releases {
        assert_contains(&release.wait_reason("Reconciling", "VersionWithdrawn"), "stays on version 1.9.0");
        release.wait_revision(1);
    }
    operator.restart();
    operator.wait_leading();
    for release in &releases {
        let map = t.object("ConfigMap", &release.name);
        map.delete();
        map.wait_exists();
        // A change that has nothing to do with the version doesn't bring the older chart in either.
        release.patch(json!({"spec": {"values": {"colour": "red"}}}));
        release.wait_reason("Reconciled", "VersionWithdrawn");
        release.patch(json!({"spec": {"chart": {"version": "1.0.0+fips"}}}));
        assert_contains(&release.wait_reason("Stalled", "ChartNotFound"), "1.0.0+debug");
        release.patch(json!({"spec": {"chart": {"version": "<1.9"}}}));
        assert_eq!(release.wait_revision(2)["chartVersion"], "1.0.0+debug");
    }
}

#[test]
fn a_helm_release_follows_its_source_back_only_once_the_spec_says_so() {
    let flux = Flux::start();
    let source = json!({"kind": "HelmRepository", "name": "any"});
    let ask = |version: &str, offered: &str| {
        let web =
            flux.release("web", json!({"chart": {"spec": {"chart": "app", "version": version, "sourceRef": source}}}));
        let chart = flux.t.object("HelmChart", &format!("{}-web", flux.t.namespace));
        chart.wait_field("/spec/version", version);
        flux.sources.publish(&chart, offered, archive("app", offered, &APP));
        web
    };
    let web = ask("1.x", "1.9.0");
    wait_released(&web, 1);
    ask("1.x", "1.0.0");
    assert_contains(&wait_for(&web, "Reconciling", "VersionWithdrawn"), "stays on version 1.9.0");
    assert_eq!(web.condition("Ready")["status"], "True");
    ask("1.0.0+fips", "1.0.0+debug");
    wait_for(&web, "Ready", "ChartNotFound");
    ask("1.0.x", "1.0.0");
    assert_eq!(wait_released(&web, 2)["history"][0]["chartVersion"], "1.0.0");
}

#[test]
fn a_template_that_goes_missing_under_the_same_version_deletes_nothing() {
    let t = Scenario::new();
    let app = workload("Deployment", "app", "one").to_string();
    let chart = t.chart("web", "1.0.0", &[FILES[0], ("templates/app.yaml", &app)]);
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    web.wait_revision(1);
    let deployment = t.object("Deployment", "app");
    let uid = deployment.uid();
    let lose_template = || std::fs::remove_file(chart.path.join("templates/app.yaml")).unwrap();

    lose_template();
    web.wait_revision(2);
    chart.write("templates/app.yaml", &app);
    web.wait_revision(3);
    lose_template();
    web.wait_revision(4);
    assert_eq!(deployment.uid(), uid);

    t.chart("web", "1.0.1", &[("templates/other.yaml", &settings("red").to_string())]);
    web.wait_revision(5);
    assert!(!deployment.exists());
}
