//! An operator that serves [`StackKind`] in the test's own process, and an administrator's requests to its cluster.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::stack::{self, STACK, StackKind};
use crate::cluster::{Api, Kind};
use crate::kinds::{Kinds, ResourceKind};
use crate::manifest::items;
use crate::reconcile::Settings;
use crate::runtime::{Operator, run};
use crate::sandbox::{ControlPlane, Mark, Programs, Request, User};
use crate::source::{Local, Remote};

pub const NAMESPACE: &str = "default";
/// How long anything may take before the test fails.
const DEADLINE: Duration = Duration::from_secs(90);

pub fn config_map(name: &str) -> String {
    format!("/api/v1/namespaces/{NAMESPACE}/configmaps/{name}")
}

pub struct Harness {
    plane: ControlPlane,
    /// The operator's user, and its connection.
    user: User,
    api: Api,
}

fn operator(api: Api, charts: Option<&Path>) -> Operator {
    let settings = Settings {
        namespace: NAMESPACE.into(),
        trusted_namespaces: vec![NAMESPACE.into()],
        guards_addresses: true,
        watch_namespaces: Vec::new(),
        shard: String::new(),
        lease_duration: Duration::from_hours(1),
        concurrency: 2,
    };
    let kinds = Kinds::from_iter([Arc::new(StackKind::new()) as Arc<dyn ResourceKind>]);
    Operator::new(settings, kinds, api, Local::open(charts.map(Into::into)).unwrap(), Remote::new(Vec::new()))
}

impl Harness {
    /// Runs the operator until `test` ends.
    pub fn run(test: impl AsyncFnOnce(&Self)) {
        let charts = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(charts.path().join("part/templates")).unwrap();
        std::fs::write(charts.path().join("part/Chart.yaml"), stack::CHART_YAML).unwrap();
        std::fs::write(charts.path().join("part/templates/all.yaml"), stack::TEMPLATE).unwrap();
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(16 << 20).build();
        runtime.unwrap().block_on(async {
            let plane = ControlPlane::start(&Programs::from_env().unwrap()).await.unwrap();
            let user = plane.new_user().unwrap();
            let t = Self { api: Api::new(user.config().await.unwrap()).unwrap(), plane, user };
            t.define("Stack").await;
            let account = format!("/api/v1/namespaces/{NAMESPACE}/serviceaccounts/default");
            t.wait_for(&account, "to exist", |account| !account.is_null()).await;
            run(Arc::new(operator(t.api.clone(), Some(charts.path()))), Box::pin(test(&t))).await;
        });
    }

    /// An operator that isn't running, and that may do no more than discovery.
    pub fn operator_without_rights(&self) -> Operator {
        operator(self.api.as_account(NAMESPACE, "nobody"), None)
    }

    /// Gives null for a 404.
    async fn request(&self, method: &str, url: &str, body: Option<Value>) -> Value {
        let request = http::Request::builder().method(method).uri(url);
        let request = match body {
            Some(body) => request.header("content-type", "application/apply-patch+yaml").body(body.to_string().into()),
            None => request.body(Vec::new()),
        };
        match self.plane.client().request(request.unwrap()).await {
            Err(kube::Error::Api(status)) if status.code == 404 && method == "GET" => Value::Null,
            answer => answer.unwrap(),
        }
    }

    pub async fn get(&self, path: &str) -> Value {
        self.request("GET", path, None).await
    }

    pub async fn delete(&self, path: &str) {
        self.request("DELETE", path, None).await;
    }

    /// Applies an object as the field manager `manager`. Its name is taken from its path.
    pub async fn apply(&self, manager: &str, path: &str, mut object: Value) {
        object["metadata"]["name"] = path.rsplit('/').next().into();
        self.request("PATCH", &format!("{path}?fieldManager={manager}&force=true"), Some(object)).await;
    }

    /// Gives the cluster a kind in the group `example.com`.
    pub async fn define(&self, kind: &str) {
        let (crd, plural) = (stack::crd(kind), format!("{}s", kind.to_lowercase()));
        self.apply("test", &Kind::crd().path("", &format!("{plural}.example.com")), crd).await;
        self.wait_for(&format!("/apis/example.com/v1/{plural}"), "to be served", |list| !list.is_null()).await;
    }

    pub async fn apply_config_map(&self, name: &str, metadata: Value, colour: &str) {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"colour": colour}});
        self.apply("test", &config_map(name), object).await;
    }

    pub async fn set_spec(&self, spec: Value) {
        self.apply("test", STACK, json!({"apiVersion": "example.com/v1", "kind": "Stack", "spec": spec})).await;
    }

    pub async fn mark(&self) -> Mark {
        self.plane.audit().mark().await.unwrap()
    }

    /// The operator's requests, by the audit log.
    pub async fn requests_since(&self, mark: Mark) -> Vec<Request> {
        self.plane.audit().requests_since(mark, self.user.name()).await.unwrap()
    }

    pub async fn writes_since(&self, mark: Mark) -> Vec<Request> {
        self.requests_since(mark).await.into_iter().filter(Request::is_write).collect()
    }

    pub async fn wait(&self, what: &str, mut holds: impl AsyncFnMut() -> bool) {
        let start = Instant::now();
        while !holds().await {
            assert!(start.elapsed() < DEADLINE, "waited in vain for {what}: {:#}", self.get(STACK).await["status"]);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Returns the object as it was when `holds` was true of it. An object that doesn't exist is null.
    pub async fn wait_for(&self, path: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut object = Value::Null;
        let read = async || {
            object = self.get(path).await;
            holds(&object)
        };
        self.wait(&format!("{path}: {what}"), read).await;
        object
    }

    pub async fn wait_colour(&self, name: &str, colour: &str) -> Value {
        self.wait_for(&config_map(name), colour, |object| object["data"]["colour"] == colour).await
    }

    /// Waits until a condition has that reason for the Stack's present generation, and returns the status.
    pub async fn wait_reason(&self, kind: &str, reason: &str) -> Value {
        let holds = |stack: &Value| {
            stack["status"]["observedGeneration"] == stack["metadata"]["generation"]
                && items(&stack["status"]["conditions"])
                    .iter()
                    .any(|one| one["type"] == kind && one["reason"] == reason)
        };
        self.wait_for(STACK, reason, holds).await["status"].take()
    }
}
