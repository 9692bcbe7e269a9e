//! `upgrades.after`.

mod clusters;
mod stages;

use std::fs;

use crate::flux::APP;
use crate::support::*;

/// Gives a scenario the chart `app` in these versions.
fn publish(t: &Scenario, versions: &[&str]) {
    versions.iter().for_each(|version| drop(t.chart("app", version, &APP)));
}

fn release(t: &Scenario, name: &str, after: Value) -> Object {
    let spec = json!({"chart": {"name": "app", "version": "1.0.0"}, "values": {"colour": "blue"}, "upgrades": {"after": after}});
    let resource = t.release(name, spec);
    resource.wait_revision(1);
    resource
}

fn ship(resource: &Object, version: &str, values: Value) {
    resource.patch(json!({"spec": {"chart": {"version": version}, "values": values}}));
}

/// Waits until the plan of the present generation says that this is missing.
#[track_caller]
fn wait_missing(resource: &Object, words: &str) -> Value {
    resource.wait_until(&format!("a promotion that lacks {words:?}"), |resource| {
        let conditions = resource["status"]["conditions"].as_array().into_iter().flatten();
        conditions.filter(|it| it["observedGeneration"] == resource["metadata"]["generation"]).any(|it| {
            it["type"] == "UpgradePending"
                && it["reason"] == "Promotion"
                && it["message"].as_str().unwrap().contains(words)
        })
    })
}

/// Puts the administrator's kubeconfig for `cluster` into a Secret of this name.
fn connect(t: &Scenario, name: &str, cluster: &Scenario) {
    let value = fs::read_to_string(cluster.control_plane().admin().kubeconfig()).unwrap();
    t.apply(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"value": value}})
            .to_string(),
    );
}
