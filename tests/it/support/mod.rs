//! The harness: a real control plane, the real operator and real Helm, behind blocking calls that panic on failure.
//!
//! ```ignore
//! use crate::support::*;
//!
//! #[test]
//! fn a_change_of_values_makes_one_revision() {
//!     let t = Scenario::new();
//!     t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
//!     let operator = t.start_operator();
//!     let web = t.release("web", json!({"chart": {"name": "web"}}));
//!     web.wait_revision(1);
//!
//!     web.patch(json!({"spec": {"values": {"colour": "red"}}}));
//!     web.wait_revision(2);
//!     assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "red");
//!     assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
//!
//!     operator.assert_still(|| web.poke());
//! }
//! ```
//!
//! | Type | Stands for |
//! |---|---|
//! | [`Scenario`] | One test: a namespace, a charts folder, `apply`, Helm's records, `helm` and `kubectl` |
//! | [`Object`] | Any object, by name: `get`, `patch`, `delete`, `poke`, the `wait_*` family, a `rival` |
//! | [`Operator`] | One `evenkeel run`: its writes by the audit log, its log and endpoints, signals, restarts |
//! | [`Proxy`] | The way from an operator to the API server: forced relists, failed requests, lost replies |
//!
//! **Which cluster.** [`Scenario::new`] shares one control plane with the other tests, and its operators watch only
//! the test's namespaces. Put the namespace's name (`$NS` in YAML) into whatever is cluster-scoped, CRD groups included,
//! and confine webhooks and policies to it. [`Scenario::private`] costs several seconds of processor time. It is for
//! IstioCNI, which is a singleton, and for outages and APIServices, which would disturb the others.
//!
//! **A second control plane.** With `EVENKEEL_TEST_REMOTE` set, as `.ci/remote` does, each ChartRelease and HelmRelease
//! gets a kubeconfig for another control plane, which then is the scenario's cluster. Resources, sources and pins are
//! still found by their kind or name. Put anything else that the operator reads, such as values, into [`Scenario::home`].
//!
//! **Waiting.** Several tests run at once on a busy machine, so never sleep and then expect something. Use the
//! `wait_*` methods or [`eventually`]; their deadline only matters when the test fails. To show that nothing happens,
//! use [`Operator::assert_still`], which waits until the operator is idle and has no timer of 5 s or less due. A test
//! that has to outrun one of the operator's own timers goes into [`repeat_if_too_slow`].
//!
//! **Pods.** No container runs: Pods turn ready or succeed at once, unless [`OUTCOME_ANNOTATION`] says otherwise.
//! The exception is [`Scenario::on_node`], whose cluster has a real kubelet. [`node`] says how such a test is run.
//!
//! **Failures.** A failing test prints its operators' logs. `RUST_LOG` is passed on to them.

pub mod bad_clusters;
mod cluster;
pub mod node;
mod object;
mod operator;
mod proxy;
mod remote_mode;
mod scenario;
pub mod server;
mod tools;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use evenkeel::sandbox::{Mark, OUTCOME_ANNOTATION, Program, Request, Rival};
pub use object::{Object, Refusal};
pub use operator::{Launch, Operator, processor_ticks};
pub use proxy::{Call, Proxy, Verdict};
pub use rustix::process::Signal;
pub use scenario::{ChartFolder, Scenario};
pub use serde_json::{Value, json};
pub use tools::{Output, evenkeel, read_documents, run};

/// How long anything may take before a test fails.
pub const DEADLINE: Duration = Duration::from_secs(90);

/// A template for tests that need any chart: a ConfigMap named after the release, with the value `colour`.
pub const SETTINGS: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  colour: {{ .Values.colour | default \"blue\" | quote }}
";

/// Runs a future on the runtime that also drives the harness's clients, stand-ins, rivals and proxies.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// Repeats `attempt` until it succeeds. Past the deadline, fails with what the last attempt saw.
#[track_caller]
pub fn retry<T>(what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(seen) if start.elapsed() > DEADLINE => panic!("waited in vain for {what}\n{seen}"),
            Err(_) => {
                std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(20), Duration::from_millis(400)))
            }
        }
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    retry(what, || if holds() { Ok(()) } else { Err(String::new()) });
}

#[track_caller]
pub fn consistently(what: &str, period: Duration, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while start.elapsed() < period {
        assert!(holds(), "after {:?} it was no longer so that {what}", start.elapsed());
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// The test itself missed a timer of the operator's, so what the operator then did is neither right nor wrong.
pub struct TooSlow;

/// Runs `trial` again whenever it finds that the machine was too slow for it. A failed assertion is never repeated.
#[track_caller]
pub fn repeat_if_too_slow(mut trial: impl FnMut() -> Result<(), TooSlow>) {
    assert!((0..10).any(|_| trial().is_ok()), "the machine was too slow for this test ten times in a row");
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
