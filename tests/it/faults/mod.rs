//! Crashes, outages and failover. docs/concepts/resilience.md states the promises that these tests hold the operator to.

mod leadership;
mod outage;
mod round;
mod shards;
mod sweep;
mod trial;

use crate::support::*;

/// The release `web`, of a chart with one ConfigMap.
fn web(t: &Scenario) -> Object {
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t.release("web", json!({"chart": {"name": "web"}}))
}

fn paint(release: &Object, colour: &str) {
    release.patch(json!({"spec": {"values": {"colour": colour}}}));
}

fn version_of(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
}
