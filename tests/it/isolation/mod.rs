//! One release, source or tenant can't hurt another. The tests of sources are in `sources::isolation`.

mod abuse;
mod bad_objects;
mod bounds;
mod capabilities;
mod inputs;
mod others;
mod renders;

use std::time::Duration;

use self::abuse::{ENDLESS, nested, tiny_mappings};
use crate::support::*;

/// A scenario with the chart `web`, and no operator yet.
fn with_chart() -> Scenario {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t
}

fn web() -> Value {
    json!({"chart": {"name": "web"}})
}

fn values_from(t: &Scenario, name: &str, text: &str) -> Value {
    let data = json!({"values.yaml": text});
    t.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}).to_string())
        .patch(json!({"data": data}));
    json!({"kind": "ConfigMap", "name": name})
}

/// Asserts that an edit of the release's ConfigMap is undone.
#[track_caller]
fn assert_repairs(t: &Scenario, release: &str) {
    let settings = t.object("ConfigMap", release);
    let colour = settings.field("/data/colour");
    settings.patch(json!({"data": {"colour": "mud"}}));
    settings.wait_field("/data/colour", colour);
}

#[track_caller]
fn assert_upgrades(release: &Object, revision: u64) {
    release.patch(json!({"spec": {"values": {"colour": format!("shade {revision}")}}}));
    release.wait_revision(revision);
}

#[test]
#[ignore = "it takes both cores and 2 GiB of memory for a minute"]
fn a_well_behaved_release_is_served_through_a_minute_of_abuse() {
    let outcome = abuse::run(1, Duration::from_secs(60));
    println!("{outcome}");
    assert!(!outcome.upgrades.is_empty() && !outcome.repairs.is_empty());
    assert!(outcome.peak_mebibytes < 2048.0, "{outcome}");
    // Only an optimised build is held to the promised delay.
    let is_prompt = outcome.upgrades.iter().chain(&outcome.repairs).all(|time| *time < Duration::from_secs(2));
    assert!(is_prompt || cfg!(debug_assertions), "{outcome}");
}
