//! Many releases of one chart on a control plane of their own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, WatchEvent, WatchParams};

use crate::support::server::Server;
use crate::support::*;

/// The operator's default concurrency.
pub const AT_ONCE: usize = 8;

pub struct Fleet {
    pub t: Scenario,
    pub size: usize,
    /// The operator that is measured.
    pub program: PathBuf,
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

fn release(index: usize, spec: &Value) -> Value {
    json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "metadata": {"name": format!("r{index}")}, "spec": spec})
}

impl Fleet {
    /// Stores the resources. No operator runs yet.
    pub fn new(chart: &Path, size: usize, settings: usize) -> Self {
        Self::of_tenants(chart, size, settings, 0)
    }

    /// Spreads the releases over namespaces in which they act as a ServiceAccount. With no tenants they are in the
    /// operator's namespace, and act as the operator.
    pub fn of_tenants(chart: &Path, size: usize, settings: usize, tenants: usize) -> Self {
        Self::with_repository(Scenario::private(), chart, size, settings, tenants, Value::Null)
    }

    /// As [`Self::of_tenants`], with the chart in a Helm repository that is polled at this interval.
    pub fn of_repository(chart: &Path, size: usize, tenants: usize, interval: &str) -> (Self, Server) {
        let t = Scenario::private();
        let folder = t.scratch().join("repository");
        std::fs::create_dir(&folder).unwrap();
        match chart.is_dir() {
            true => t.helm4(&format!("package {} --destination {}", chart.display(), folder.display())).success(),
            false => run(Command::new("cp").arg(chart).arg(&folder)).success(),
        };
        t.helm4(&format!("repo index {}", folder.display())).success();
        let server = Server::start(None, move |request| server::file(&folder, request));
        (Self::with_repository(t, chart, size, 0, tenants, json!({"url": server.url, "interval": interval})), server)
    }

    fn with_repository(
        t: Scenario,
        chart: &Path,
        size: usize,
        settings: usize,
        tenants: usize,
        repository: Value,
    ) -> Self {
        run(Command::new("cp").arg("-r").arg(chart).arg(t.charts_dir())).success();
        let name = &read_documents(&t.helm4(&format!("show chart {}", chart.display())).success())[0]["name"];
        let mut spec = json!({"chart": {"name": name}, "values": {"replicaCount": 0, "settings": settings}});
        if !repository.is_null() {
            spec["chart"]["repository"] = repository;
        }

        let homes = Vec::from_iter((0..tenants).map(|index| t.another_namespace(&index.to_string())));
        for home in &homes {
            home.apply(&include_str!("../../examples/tenant.yaml").replace("shop", "$NS"));
            spec["serviceAccountName"] = "deployer".into();
        }
        block_on(stream::iter(0..size).for_each_concurrent(AT_ONCE, |index| {
            let (home, release) = (homes.get(index % tenants.max(1)).unwrap_or(&t), release(index, &spec));
            async move { drop(apply(home, &release).await) }
        }));
        Self { t, size, program: env!("CARGO_BIN_EXE_evenkeel").into() }
    }

    /// The time from the operator's start until every resource has a deployed revision.
    pub fn install(&self) -> (Operator, Duration) {
        let api = Api::<DynamicObject>::all_with(self.t.control_plane().client(), &kind_of(&release(0, &Value::Null)));
        let config = kube::runtime::watcher::Config::default();
        let mut changes = kube::runtime::WatchStreamExt::applied_objects(kube::runtime::watcher(api, config)).boxed();
        block_on(changes.by_ref().take(self.size).count());
        let (start, mut deployed) = (Instant::now(), HashSet::new());
        let operator = self.t.operator().program(&self.program).flag("--lease-duration", "15s").spawn();
        while deployed.len() < self.size {
            let next = block_on(async { tokio::time::timeout(DEADLINE, changes.next()).await }).unwrap().unwrap();
            deployed
                .extend(next.ok().filter(|one| one.data["status"]["revision"] == 1).and_then(|one| one.metadata.name));
        }
        (operator, start.elapsed())
    }

    pub fn wait_ready(&self, operator: &Operator) {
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
        let api = api_for(&self.t, &json!({"apiVersion": "v1", "kind": "Service"}));
        let edit = Patch::Merge(json!({"spec": {"selector": {"tampered": "yes"}}}));
        let mut times = block_on(async {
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
        });
        times.sort();
        times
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
