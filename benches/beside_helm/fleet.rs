//! Many releases on a control plane of their own.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, WatchEvent, WatchParams};

use crate::controller::{Controller, wait_idle};
use crate::source_controller::{self, Artifact};
use crate::support::server::Server;
use crate::support::*;

/// The operator's default concurrency.
pub const AT_ONCE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    ChartRelease,
    HelmRelease,
}

pub struct Fleet {
    pub t: Scenario,
    /// The namespaces of the releases.
    homes: Vec<Scenario>,
    /// They are dealt out to the namespaces in turn.
    resources: Vec<Value>,
    pub size: usize,
    /// The controller that is measured.
    pub controller: Controller,
    /// The address on loopback that has the chart, which tenants may use only if the operator allows it.
    repository: Option<String>,
}

/// Applies an object in the scenario's namespace.
async fn apply(t: &Scenario, object: &Value) -> DynamicObject {
    let (api, name) = (api_for(t, object), object["metadata"]["name"].as_str().unwrap());
    api.patch(name, &PatchParams::apply("bench").force(), &Patch::Apply(object)).await.unwrap()
}

pub fn api_for(t: &Scenario, object: &Value) -> Api<DynamicObject> {
    Api::namespaced_with(t.control_plane().client(), &t.namespace, &kind_of(object))
}

fn kind_of(object: &Value) -> ApiResource {
    let types: kube::core::TypeMeta = serde_json::from_value(object.clone()).unwrap();
    ApiResource::from_gvk(&GroupVersionKind::try_from(types).unwrap())
}

fn chart_release(chart: Value, settings: usize) -> Value {
    let spec = json!({"chart": chart, "values": {"replicaCount": 0, "settings": settings}});
    json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "spec": spec})
}

fn helm_release(name: &Value, range: &str, interval: &str) -> Value {
    let source = json!({"kind": "HelmRepository", "name": "charts"});
    let chart = json!({"chart": name, "version": range, "interval": "1h", "sourceRef": source});
    let (values, drift) = (json!({"replicaCount": 0}), json!({"mode": "enabled"}));
    let spec = json!({"interval": interval, "chart": {"spec": chart}, "values": values, "driftDetection": drift});
    json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "spec": spec})
}

fn name_of(t: &Scenario, chart: &Path) -> Value {
    read_documents(&t.helm4(&format!("show chart {}", chart.display())).success())[0]["name"].clone()
}

fn copies_of(resource: &Value, count: usize) -> Vec<Value> {
    (0..count).map(|index| named(resource.clone(), &format!("r{index}"))).collect()
}

fn named(mut resource: Value, name: &str) -> Value {
    resource["metadata"]["name"] = name.into();
    resource
}

fn change_values(spec: &mut Value) {
    spec["values"]["podAnnotations"] = json!({"example.com/round": "2"});
}

fn has_deployed(resource: &Value, revision: u32) -> bool {
    let (status, newest) = (&resource["status"], &resource["status"]["history"][0]);
    status["revision"] == revision || newest["version"] == revision && newest["status"] == "deployed"
}

impl Fleet {
    /// Stores ChartReleases that are in the operator's namespace, and act as the operator. No operator runs yet.
    pub fn new(chart: &Path, size: usize, settings: usize) -> Self {
        let t = Scenario::private();
        run(Command::new("cp").arg("-r").arg(chart).arg(t.charts_dir())).success();
        let resource = chart_release(json!({"name": name_of(&t, chart)}), settings);
        Self::store(t.clone(), vec![t], copies_of(&resource, size))
    }

    /// Spreads the releases over namespaces in which they act as a ServiceAccount. They ask for a range of versions from a
    /// Helm repository, which is polled at this interval.
    pub fn of_repository(chart: &Path, size: usize, tenants: usize, interval: &str, kind: Kind) -> (Self, Server) {
        let t = Scenario::private();
        let folder = t.scratch().join("repository");
        std::fs::create_dir(&folder).unwrap();
        match chart.is_dir() {
            true => t.helm4(&format!("package {} --destination {}", chart.display(), folder.display())).success(),
            false => run(Command::new("cp").arg(chart).arg(&folder)).success(),
        };
        let archive = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
        t.helm4(&format!("repo index {}", folder.display())).success();
        let server = Server::start(None, move |request| server::file(&folder, request));

        let (name, range) = (name_of(&t, chart), ">=0.0.1");
        let mut resource = match kind {
            Kind::ChartRelease => {
                let repository = json!({"url": server.url, "interval": interval});
                chart_release(json!({"name": name, "version": range, "repository": repository}), 0)
            }
            Kind::HelmRelease => {
                let url = format!("{}/{}", server.url, archive.file_name().display());
                let artifact = Artifact::new(url, &archive.path());
                source_controller::start(&t, HashMap::from([(name.as_str().unwrap().into(), artifact)]), size);
                helm_release(&name, range, interval)
            }
        };
        resource["spec"]["serviceAccountName"] = "deployer".into();
        let homes = Vec::from_iter((0..tenants).map(|index| t.another_namespace(&index.to_string())));
        for home in &homes {
            home.apply(&include_str!("../../examples/tenant.yaml").replace("shop", "$NS"));
        }
        (Self { repository: Some(server.url.clone()), ..Self::store(t, homes, copies_of(&resource, size)) }, server)
    }

    /// One HelmRelease of each chart, with its default values, without hooks or waiting, in a namespace of its own.
    /// `folder` has each chart as `NAME/chart.tgz`.
    pub fn of_charts(folder: &Path, names: &[String]) -> (Self, Server) {
        let (t, served) = (Scenario::private(), folder.to_owned());
        let server = Server::start(None, move |request| server::file(&served, request));
        let (mut artifacts, mut homes, mut resources) = (HashMap::new(), Vec::new(), Vec::new());
        for name in names {
            let archive = format!("{name}/chart.tgz");
            artifacts.insert(name.clone(), Artifact::new(format!("{}/{archive}", server.url), &folder.join(&archive)));
            let home = t.another_namespace(name);
            let account = format!("{}:default", home.namespace);
            home.kubectl(&format!(
                "create clusterrolebinding {account} --clusterrole cluster-admin --serviceaccount {account}"
            ))
            .success();
            homes.push(home);
            let mut resource = named(helm_release(&json!(name), "*", "1h"), name);
            resource["spec"]["values"] = json!({});
            resource["spec"]["serviceAccountName"] = "default".into();
            resource["spec"]["install"] = json!({"disableHooks": true, "disableWait": true});
            resources.push(resource);
        }
        source_controller::start(&t, artifacts, names.len());
        (Self { repository: Some(server.url.clone()), ..Self::store(t, homes, resources) }, server)
    }

    fn store(t: Scenario, homes: Vec<Scenario>, resources: Vec<Value>) -> Self {
        let fleet =
            Self { t, homes, size: resources.len(), resources, controller: Controller::this_build(), repository: None };
        fleet.apply_all(|_| {});
        fleet
    }

    /// Applies each resource with an edit of its spec.
    fn apply_all(&self, edit: impl Fn(&mut Value)) {
        let apply_one = async |(resource, home): (&Value, &Scenario)| {
            let mut resource = resource.clone();
            edit(&mut resource["spec"]);
            apply(home, &resource).await;
        };
        block_on(
            stream::iter(self.resources.iter().zip(self.homes.iter().cycle())).for_each_concurrent(AT_ONCE, apply_one),
        );
    }

    /// Starts the controller, and waits for nothing.
    pub fn start(&self) -> Operator {
        let has_helm_releases = self.resources[0]["kind"] == "HelmRelease";
        self.controller.launch(&self.t, self.repository.as_deref(), has_helm_releases).spawn()
    }

    /// The time from the controller's start until every resource has a deployed revision.
    pub fn install(&self) -> (Operator, Duration) {
        self.time_until(1, || self.start())
    }

    /// The names of the resources whose first revision is deployed.
    pub fn installed(&self) -> Vec<String> {
        let all = self.homes.iter().flat_map(|home| home.list(self.resources[0]["kind"].as_str().unwrap(), ""));
        all.filter(|one| has_deployed(one, 1)).map(|one| one["metadata"]["name"].as_str().unwrap().into()).collect()
    }

    /// The time from the first change of a resource's values until every resource has deployed its change.
    pub fn upgrade(&self) -> Duration {
        self.time_until(2, || self.apply_all(change_values)).1
    }

    /// Gives the upgraded resources, or their repository, another interval, and counts the controller's requests in one such
    /// interval at rest.
    pub fn requests_in_interval(&self, controller: &Operator, interval: Duration) -> usize {
        self.apply_all(|spec| {
            change_values(spec);
            let field = if spec["interval"].is_null() { "/chart/repository/interval" } else { "/interval" };
            *spec.pointer_mut(field).unwrap() = format!("{}s", interval.as_secs()).into();
        });
        wait_idle(controller);
        self.rest(controller, interval).0
    }

    fn time_until<T>(&self, revision: u32, begin: impl FnOnce() -> T) -> (T, Duration) {
        let api = Api::<DynamicObject>::all_with(self.t.control_plane().client(), &kind_of(&self.resources[0]));
        let config = kube::runtime::watcher::Config::default();
        let mut changes = kube::runtime::WatchStreamExt::applied_objects(kube::runtime::watcher(api, config)).boxed();
        block_on(changes.by_ref().take(self.size).count());
        let has_deployed = |one: &DynamicObject| has_deployed(&one.data, revision);
        let start = Instant::now();
        std::thread::scope(|threads| {
            // The watch is read meanwhile, because the server ends one that falls behind.
            let watching = threads.spawn(|| {
                let mut deployed = HashSet::new();
                while deployed.len() < self.size {
                    let next = block_on(async { tokio::time::timeout(DEADLINE, changes.next()).await });
                    deployed.extend(next.unwrap().unwrap().ok().filter(has_deployed).and_then(|one| one.metadata.name));
                }
                start.elapsed()
            });
            (begin(), watching.join().unwrap())
        })
    }

    pub fn wait_ready(&self, operator: &Operator) {
        if matches!(self.controller, Controller::HelmController(_)) {
            wait_idle(operator);
            return;
        }
        while operator.metric("evenkeel_unready_releases") > 0.0 {
            std::thread::sleep(Duration::from_secs(1));
        }
        operator.settle();
    }

    /// Its requests, and its share of a core.
    pub fn rest(&self, operator: &Operator, span: Duration) -> (usize, f64) {
        let (mark, ticks) = (operator.mark(), operator.processor_ticks());
        std::thread::sleep(span);
        let share = (operator.processor_ticks() - ticks) as f64 / 100.0 / span.as_secs_f64();
        let requests = operator.requests_since(mark);
        (requests.iter().filter(|request| request.verb != "watch" && request.resource != "leases").count(), share)
    }

    /// Sorted times from sending an edit of a Service until a watch shows it undone.
    pub fn repairs(&self, count: usize) -> Vec<Duration> {
        let each = count.div_ceil(self.homes.len());
        let mut times = Vec::from_iter(self.homes.iter().flat_map(|home| Self::repairs_in(home, each)));
        times.sort();
        times
    }

    fn repairs_in(home: &Scenario, count: usize) -> Vec<Duration> {
        let api = api_for(home, &json!({"apiVersion": "v1", "kind": "Service"}));
        let edit = Patch::Merge(json!({"spec": {"selector": {"tampered": "yes"}}}));
        block_on(async {
            let services = api.list(&kube::api::ListParams::default().limit(count as u32)).await.unwrap();
            let version = services.metadata.resource_version.clone().unwrap();
            let mut changes = api.watch(&WatchParams::default(), &version).await.unwrap().boxed();
            let mut times = Vec::new();
            for name in services.items.iter().map(|service| service.metadata.name.as_ref().unwrap()) {
                let start = Instant::now();
                api.patch(name, &PatchParams::default(), &edit).await.unwrap();
                let is_undone = |event| matches!(event, WatchEvent::<DynamicObject>::Modified(service) if service.data["spec"]["selector"]["tampered"].is_null());
                while !is_undone(changes.try_next().await.unwrap().unwrap()) {}
                times.push(start.elapsed());
            }
            times
        })
    }

    /// The time from a new process's start until it has verified every release, and its writes.
    pub fn restart(&self, operator: &mut Operator) -> (Duration, usize) {
        operator.terminate();
        let (mark, start) = (operator.mark(), Instant::now());
        operator.restart();
        while operator.metric("evenkeel_reconciles_total") < self.size as f64
            || operator.metric("evenkeel_queue_depth") > 0.0
        {
            std::thread::sleep(Duration::from_millis(100));
        }
        let time = start.elapsed();
        operator.settle();
        (time, operator.writes_since(mark).len())
    }

    /// Secrets and ConfigMaps that have nothing to do with any release.
    pub fn add_clutter(&self, count: usize, bytes: usize) {
        let filler = "x".repeat(bytes);
        block_on(stream::iter(0..count).for_each_concurrent(AT_ONCE, |index| {
            let (kind, field) = [("Secret", "stringData"), ("ConfigMap", "data")][index % 2];
            let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": format!("other{index}")}, field: {"a": filler}});
            async move { drop(apply(&self.t, &object).await) }
        }));
    }
}
