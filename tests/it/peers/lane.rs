//! A namespace in which one controller at a time serves the HelmReleases, and what can be seen of a release there.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::*;
use crate::flux::helm_release::condition;
use crate::flux::{Receiver, archive};
use crate::support::server::{Server, reply};

const LEASE: &str = "helm-controller-leader-election";

/// A cluster with Flux's CRDs, the real source-controller, and a repository with the versions of one chart, `app`.
pub struct Cluster {
    pub t: Scenario,
    repository: Server,
    _sources: Peer,
}

impl Cluster {
    pub fn start(versions: &[&str], files: &[(&str, &str)]) -> Self {
        let t = Scenario::private();
        t.install_flux_crds();
        let entry = |version| json!({"apiVersion": "v2", "name": "app", "version": version, "urls": [format!("{version}.tgz")]});
        let index = json!({"apiVersion": "v1", "entries": {"app": Vec::from_iter(versions.iter().map(entry))}});
        let mut served = std::collections::HashMap::from([("/index.yaml".to_owned(), index.to_string().into_bytes())]);
        served.extend(versions.iter().map(|version| (format!("/{version}.tgz"), archive("app", version, files))));
        let repository = Server::start(None, move |request| match served.get(request.uri().path()) {
            Some(file) => reply(200, &[], file.clone()),
            None => reply(404, &[], ""),
        });
        Self { _sources: Peer::source_controller(&t), t, repository }
    }

    /// All names have one length, so that they are cut and sorted alike.
    pub fn lane(&self, name: char, first: Controller) -> Lane {
        let t = self.t.another_namespace(&format!("lane{name}"));
        t.apply(&format!(
            "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {{name: charts}},
              spec: {{interval: 1h, url: '{}'}}}}",
            self.repository.url
        ));
        let mut lane = Lane { t, receiver: Receiver::start(), flux: None, evenkeel: None };
        lane.start(first);
        lane
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Controller {
    Flux,
    Evenkeel,
}

pub struct Lane {
    pub t: Scenario,
    pub receiver: Receiver,
    flux: Option<Peer>,
    evenkeel: Option<Operator>,
}

impl Lane {
    /// Both programs get the same arguments.
    fn start(&mut self, controller: Controller) {
        let events = format!("--events-addr={}", self.receiver.server.url);
        let arguments = [
            "--watch-all-namespaces=false",
            "--enable-leader-election",
            "--leader-election-retry-period=1s",
            "--concurrent=32",
            "--requeue-dependency=1s",
            "--max-retry-delay=2s",
            &events,
        ];
        match controller {
            Controller::Flux => self.flux = Some(Peer::helm_controller(&self.t, &arguments)),
            Controller::Evenkeel => self.evenkeel = Some(self.t.operator().as_helm_controller(&arguments).start()),
        }
    }

    pub fn controller(&self) -> Controller {
        if self.flux.is_some() { Controller::Flux } else { Controller::Evenkeel }
    }

    /// Starts the other controller, ends the present one, and waits until the Lease has changed hands.
    pub fn switch(&mut self) {
        let lease = self.t.object("Lease", LEASE);
        let holder = lease.field("/spec/holderIdentity");
        if self.controller() == Controller::Flux {
            self.start(Controller::Evenkeel);
            self.flux.take().unwrap().terminate();
        } else {
            self.start(Controller::Flux);
            assert!(self.evenkeel.take().unwrap().terminate().success());
        }
        lease.wait_until("another holder", |lease| {
            ![holder.clone(), "".into()].contains(&lease["spec"]["holderIdentity"])
        });
    }

    /// Makes a value the same in every lane.
    pub fn neutral(&self, value: &Value) -> Value {
        serde_json::from_str(&value.to_string().replace(&self.t.namespace, "$NS")).unwrap()
    }

    /// The severities and reasons of what has been posted about a release since it was last asked.
    pub fn take_posted(&self, release: &str) -> BTreeSet<String> {
        let mut posted = self.receiver.posted.lock();
        let of_release = posted.extract_if(.., |event| event["involvedObject"]["name"] == release);
        of_release
            .map(|event| format!("{} {}", event["severity"].as_str().unwrap(), event["reason"].as_str().unwrap()))
            .collect()
    }

    /// A HelmRelease, or null. Flux shows `Ready` as unknown during each repeat of a failing render, so that is waited out.
    pub fn between_passes(&self, name: &str) -> Value {
        let start = Instant::now();
        loop {
            let resource = self.t.object("HelmRelease", name).find().unwrap_or_default();
            if condition(&resource, "Ready")["status"] != "Unknown" || start.elapsed() > Duration::from_secs(3) {
                return resource;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// The conditions of each HelmRelease, without their messages and times. None while one of them is at work.
    fn progress(&self) -> Option<Vec<Value>> {
        let of_one = |resource: Value| {
            let ready = condition(&resource, "Ready");
            let is_current =
                ready["observedGeneration"] == resource["metadata"]["generation"] && ready["status"] != "Unknown";
            let is_going = !resource["metadata"]["deletionTimestamp"].is_null() && ready["status"] == "True";
            // Flux repeats a render that fails for ever, and counts no try for it.
            let status = &resource["status"];
            let has_no_try = status["installFailures"].is_null() && status["upgradeFailures"].is_null();
            let is_retrying = has_no_try && status["failures"].as_u64() > Some(2);
            let is_done = resource["spec"]["suspend"] == true || is_retrying || is_current && !is_going;
            is_done.then(|| {
                if is_retrying { Value::Null } else { json!([reasons(&resource), resource["status"]["history"]]) }
            })
        };
        self.t.list("HelmRelease", "").into_iter().map(of_one).collect()
    }
}

/// The status and reason of each condition, by its type. `Healthy` is Evenkeel's addition, and is left out.
pub fn reasons(resource: &Value) -> Value {
    let conditions = resource["status"]["conditions"].as_array().into_iter().flatten();
    let short = |condition: &Value| {
        let [kind, status, reason] = ["type", "status", "reason"].map(|field| condition[field].as_str().unwrap());
        (kind.to_owned(), Value::from(format!("{status} {reason}")))
    };
    Value::Object(conditions.filter(|it| it["type"] != "Healthy").map(short).collect())
}

/// Waits until no HelmRelease is at work and none has changed for a while. One that never ends is left to the comparison.
pub fn settle(lanes: &[Lane]) {
    const CALM: Duration = Duration::from_secs(6);
    let (start, mut changed, mut last) = (Instant::now(), Instant::now(), None);
    while changed.elapsed() < CALM && start.elapsed() < DEADLINE {
        std::thread::sleep(Duration::from_secs(1));
        let now = Option::<Vec<_>>::from_iter(lanes.iter().map(Lane::progress));
        if now.is_none() || now != last {
            (changed, last) = (Instant::now(), now);
        }
    }
}

/// Applies a HelmRelease of the chart `app`.
pub fn release(t: &Scenario, name: &str, spec: &Value) -> Object {
    let chart = json!({"spec": {"chart": "app", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}});
    let mut spec = crate::lifecycle::with(json!({"interval": "1h", "chart": chart}), spec.clone());
    if !spec["chartRef"].is_null() {
        spec.as_object_mut().unwrap().remove("chart");
    }
    t.apply(&json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": name}, "spec": spec}).to_string())
}
