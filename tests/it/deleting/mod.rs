//! Nothing is deleted or damaged that is still wanted, or that can't come back.

mod contents;
mod finalizers;
mod roles;
mod shared_crds;

use crate::lifecycle::*;
use crate::support::*;

/// The messages of the namespace's Events with this reason, one to a line.
fn events(t: &Scenario, reason: &str) -> String {
    let matching = t.list("Event", "").into_iter().filter(|event| event["reason"] == reason);
    matching.map(|event| format!("{}\n", event["message"].as_str().unwrap())).collect()
}

/// Whether an object exists, and isn't being deleted.
#[track_caller]
fn stays(object: &Object) -> bool {
    object.find().is_some_and(|found| found["metadata"]["deletionTimestamp"].is_null())
}

/// Another version of the chart `any`, with `more` files.
fn version(t: &Scenario, version: &str, more: &[(&str, &str)]) -> ChartFolder {
    t.chart("any", version, &[&[("templates/objects.yaml", OBJECTS)], more].concat())
}

/// The fields of a spec that ask for a version of the chart.
fn at(version: &str) -> Value {
    json!({"chart": {"version": version}})
}

fn named(name: &str, object: Value) -> Value {
    with(object, json!({"metadata": {"name": name}}))
}
