//! Many trials of one kind of fault at once, under one operator.
//!
//! One kill serves them all: the proxy lets each release come as far as its own point, and holds back its requests
//! from there until the process is dead.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::trial::{self, FAILING_GROUP, Fault, Operation, Outcome, Trial};
use super::version_of;
use crate::support::*;

/// Each trial that is cut off keeps one of the operator's turns.
pub const MOST_TRIALS: usize = 24;

const KINDS: [&str; 6] = ["ChartRelease", "Secret", "ConfigMap", "Deployment", "Pod", "ClusterRole"];

/// What the proxy goes by.
struct Script {
    trials: Vec<Trial>,
    /// None while the trials are prepared, and once the fault is over.
    fault: Option<Fault>,
    /// The cluster's version before the operations began.
    before: u64,
    is_deaf: bool,
    is_discovery_failing: bool,
    /// The watches that have had their stale list.
    misled: HashSet<String>,
}

impl Script {
    fn judge(&mut self, call: &Call) -> Verdict {
        let is_its = |trial: &&mut Trial| trial.is_named_in(&call.uri) || trial.is_named_in(&call.body);
        if let Some(trial) = self.trials.iter_mut().find(is_its) {
            trial.note_passwords(call);
            return self.fault.map_or(Verdict::Pass, |fault| trial.judge(fault, call, self.before));
        }
        if self.is_discovery_failing && call.uri == "/apis" {
            Verdict::FailDiscovery(FAILING_GROUP)
        } else if self.fault == Some(Fault::StaleView) && call.is_list() && self.misled.insert(call.uri.clone()) {
            Verdict::ListAt(self.before)
        } else {
            Verdict::Pass
        }
    }

    fn drops(&self, event: &str) -> bool {
        self.is_deaf && self.trials.iter().any(|trial| trial.is_struck && trial.is_named_in(event))
    }
}

struct Round {
    t: Scenario,
    operator: Operator,
    script: Arc<Mutex<Script>>,
}

/// Runs each operation with `fault` at its point, and checks that the operator is still afterwards.
pub fn run(fault: Fault, points: &[(Operation, usize)]) -> Vec<(Trial, Outcome)> {
    let mut round = Round::prepare(points);
    let before = version_of(&round.t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: start}}").get());
    let mut script = round.script.lock();
    (script.fault, script.before, script.is_deaf) = (Some(fault), before, fault == Fault::StaleView);
    drop(script);
    round.cast().iter().for_each(|(name, operation)| trial::begin(&round.t, name, *operation));
    match fault {
        Fault::Kill | Fault::Discovery => round.kill(fault == Fault::Discovery),
        Fault::StaleView => round.relist(),
        Fault::None | Fault::Error | Fault::LostReply => {}
    }
    round.wait_for_all("to end", Trial::is_over);
    round.script.lock().fault = None;
    round.finish()
}

impl Round {
    fn prepare(points: &[(Operation, usize)]) -> Self {
        let t = Scenario::new();
        t.chart("app", "1.0.0", &[("templates/all.yaml", include_str!("chart.yaml"))]);
        let launch = t.operator().proxied();
        let operator = launch.flag("--concurrency", &(2 * MOST_TRIALS).to_string()).start();
        let trials = points.iter().enumerate().map(|(number, point)| Trial::new(number, point.0, point.1)).collect();
        let script = Arc::new(Mutex::new(Script {
            trials,
            fault: None,
            before: 0,
            is_deaf: false,
            is_discovery_failing: false,
            misled: HashSet::new(),
        }));
        let (for_calls, for_events) = (script.clone(), script.clone());
        operator.proxy().intercept(move |call| for_calls.lock().judge(call));
        operator.proxy().drop_events(move |event| for_events.lock().drops(event));
        let this = Self { t, operator, script };
        for step in 0..trial::PREPARATIONS {
            this.cast().iter().for_each(|(name, operation)| trial::prepare(&this.t, name, *operation, step));
            this.wait_for_all("to be prepared", |trial, resource| trial::is_prepared(trial.operation, step, resource));
        }
        this.operator.settle();
        this
    }

    /// A copy, since the proxy needs the script while a request of the test's own is under way.
    fn cast(&self) -> Vec<(String, Operation)> {
        self.script.lock().trials.iter().map(|trial| (trial.name.clone(), trial.operation)).collect()
    }

    /// The deadline begins anew whenever one more trial has arrived.
    fn wait_for_all(&self, what: &str, has_arrived: impl Fn(&Trial, &Value) -> bool) {
        let mut left = usize::MAX;
        while left > 0 {
            left = retry(&format!("these trials {what}"), || {
                std::thread::sleep(std::time::Duration::from_millis(200));
                let (resources, script) = (self.t.list("ChartRelease", ""), self.script.lock());
                let late = script.trials.iter().filter_map(|trial| {
                    let resource = resources.iter().find(|resource| resource["metadata"]["name"] == *trial.name);
                    let resource = resource.unwrap_or(&Value::Null);
                    (!has_arrived(trial, resource)).then(|| format!("{trial:?}: {}", resource["status"]))
                });
                let late: Vec<String> = late.collect();
                if late.len() < left { Ok(late.len()) } else { Err(late.join("\n")) }
            });
        }
    }

    fn kill(&mut self, failing_discovery: bool) {
        self.wait_for_all("to be cut off", |trial, resource| trial.is_cut_off || trial.is_over(resource));
        self.operator.kill();
        self.t.object("Lease", "evenkeel").delete();
        let mut script = self.script.lock();
        (script.fault, script.is_discovery_failing) = (Some(Fault::None), failing_discovery);
        script.trials.iter_mut().for_each(|trial| trial.requests = 0);
        drop(script);
        self.operator.restart();
        if failing_discovery {
            // More requests than one pass makes before it finds that it can't go on.
            self.wait_for_all("to meet the failing group", |trial, resource| {
                trial.requests > 15 || trial.is_over(resource)
            });
            self.script.lock().is_discovery_failing = false;
        }
    }

    /// Each watch gets a list from before the operations, and then lives through them all again.
    fn relist(&self) {
        self.wait_for_all("to be struck", |trial, resource| trial.is_struck || trial.is_over(resource));
        self.operator.settle();
        let mut script = self.script.lock();
        script.is_deaf = false;
        script.misled.clear();
        drop(script);
        self.operator.proxy().expire_watches();
        eventually("a stale list", || self.script.lock().misled.iter().any(|uri| uri.contains("/chartreleases")));
    }

    fn finish(self) -> Vec<(Trial, Outcome)> {
        let Self { t, operator, script } = self;
        let trials = || script.lock().trials.iter().map(|trial| trial.name.clone()).collect::<Vec<_>>();
        let resources = trials().into_iter().map(|name| t.object("ChartRelease", &name));
        operator.assert_still(|| resources.filter(Object::exists).for_each(|resource| resource.poke()));
        let of_kind = |kind: &'static str| {
            let selector = if kind == "ClusterRole" { format!("scenario={}", t.namespace) } else { String::new() };
            t.list(kind, &selector).into_iter().map(move |object| (kind, object))
        };
        let objects: Vec<_> = KINDS.into_iter().flat_map(of_kind).collect();
        let writes = operator.writes_since(Mark::default());
        let trials = std::mem::take(&mut script.lock().trials);
        let outcomes: Vec<_> = trials.iter().map(|trial| trial.outcome(&t, &objects, &writes)).collect();
        trials.into_iter().zip(outcomes).collect()
    }
}
