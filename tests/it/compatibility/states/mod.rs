//! The operator takes up what commit c78bbcd stored in the middle of things: no revision is made, and nothing is written.
//!
//! Each file here has one state. Its ignored test has the program of that commit reach the state, and saves it in
//! `stored/c78bbcd/`. Its other test plants what was saved, and goes by what users see, never by the format of the pin.
//!
//! ```sh
//! EVENKEEL_RELEASED=/path/to/evenkeel cargo test --test it compatibility::states -- --ignored
//! ```

mod helm_release;
mod hold;
mod mesh;
mod plan;
mod recording;
mod remote;
mod retries;

use std::path::PathBuf;

use self::recording::Recording;
use super::{fixtures, folder};
use crate::support::*;

const NOTHING: [&str; 0] = [];
/// The Secret with the way to a remote cluster. Each run has another cluster, so this Secret is never saved.
const KUBECONFIG_SECRET: &str = "edge";

fn file(name: &str) -> PathBuf {
    folder("stored/c78bbcd").join(name).with_extension("yaml")
}

/// Creates the namespace of a state, which has the state's name and is also its operator's own namespace.
fn home(cluster: &Scenario, name: &str) -> Scenario {
    let t = cluster.in_namespace(name);
    t.create_namespace();
    t
}

fn launch(t: &Scenario) -> Launch {
    t.operator().flag("--charts-dir", folder("charts").to_str().unwrap())
}

/// Plants the state `name` in its namespace, which is returned.
fn plant(cluster: &Scenario, name: &str) -> Scenario {
    let t = home(cluster, name);
    fixtures::plant_file(&t, &file(name));
    t
}

/// Waits until the present process has been over that many resources, and is idle.
#[track_caller]
fn wait_taken_up(operator: &Operator, resources: u32) {
    eventually("a pass over each resource", || operator.metric("evenkeel_reconciles_total") >= resources.into());
    operator.settle();
}

fn described(requests: &[Request]) -> Vec<String> {
    requests.iter().map(Request::to_string).collect()
}

#[track_caller]
fn assert_has_written_nothing(operator: &Operator) {
    assert_eq!(described(&operator.writes_since(Mark::default())), NOTHING);
}

/// Takes up one ChartRelease that shows a plan. The plan may get a new id once, which may be written to the pin, to the
/// resource and in an Event. Nothing else is written, and after a restart nothing at all.
#[track_caller]
fn take_up_with_plan(t: &Scenario) -> Operator {
    let mut operator = launch(t).start();
    wait_taken_up(&operator, 1);
    let mut writes = operator.writes_since(Mark::default());
    writes.retain(|write| !is_about_plan(write));
    assert_eq!(described(&writes), NOTHING);

    let mark = operator.mark();
    operator.restart();
    wait_taken_up(&operator, 1);
    assert_eq!(described(&operator.writes_since(mark)), NOTHING);
    operator
}

fn is_about_plan(write: &Request) -> bool {
    match write.resource.as_str() {
        "chartreleases" | "chartreleases/status" | "events" => true,
        "secrets" => write.name.starts_with("evenkeel.pin"),
        _ => false,
    }
}

/// The value `colour` that the release `web` has applied.
fn colour(t: &Scenario) -> Value {
    t.object("ConfigMap", "web").field("/data/colour")
}

/// Shows that the operator trusts the stored manifest of the release `web`, and knows the objects for the release's own.
#[track_caller]
fn assert_password_is_put_back(t: &Scenario) {
    let secret = t.object("Secret", "web");
    let password = secret.field("/data/password");
    secret.delete();
    secret.wait_field("/data/password", password);
}
