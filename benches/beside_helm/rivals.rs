//! The same installs by other means, on the fleet's control plane.

use std::path::Path;
use std::time::Instant;

use futures::{StreamExt, stream};
use kube::api::{DynamicObject, PostParams};

use crate::fleet::{AT_ONCE, Fleet, api_for};
use crate::support::*;

const BY_HELM: usize = 100;
const BARE: usize = 300;

/// They work in a namespace of their own.
pub struct Rivals<'a> {
    fleet: &'a Fleet,
    chart: &'a Path,
    t: Scenario,
}

impl<'a> Rivals<'a> {
    pub fn new(fleet: &'a Fleet, chart: &'a Path) -> Self {
        Self { fleet, chart, t: fleet.t.another_namespace("rivals") }
    }

    /// Releases a second by two `helm install` processes.
    pub fn helm_rate(&self, round: &str) -> f64 {
        let (Self { t, chart, .. }, start) = (self, Instant::now());
        let install = |first: usize| {
            for index in (first..BY_HELM).step_by(2) {
                t.helm4(&format!("install {round}{index} {} --set replicaCount=0", chart.display())).success();
            }
        };
        std::thread::scope(|threads| {
            threads.spawn(|| install(0));
            install(1);
        });
        BY_HELM as f64 / start.elapsed().as_secs_f64()
    }

    /// Releases a second with no rendering and no reads: the chart's objects, a record written twice, and four small
    /// writes in place of the finalizer, the pin, the status and the Event.
    pub fn bare_rate(&self) -> f64 {
        let Self { fleet, chart, t } = self;
        let flags = format!("--set replicaCount=0 --no-hooks -n {}", t.namespace);
        let manifest = &t.helm4(&format!("template placeholder {} {flags}", chart.display())).success();
        let record = &fleet.t.object("Secret", "sh.helm.release.v1.r0.v1").field("/data");
        let install = async |index: usize| {
            let create = async |object: Value| {
                let (api, object) = (api_for(t, &object), serde_json::from_value::<DynamicObject>(object).unwrap());
                (api.create(&PostParams::default(), &object).await.unwrap(), api)
            };
            let secret = |name: &str, data: &Value| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": format!("{name}{index}")}, "data": data});
            let (mut record, secrets) = create(secret("record", record)).await;
            let objects = read_documents(&manifest.replace("placeholder", &format!("b{index}")));
            for object in objects.into_iter().chain(["a", "b", "c", "d"].map(|name| secret(name, &json!({})))) {
                create(object).await;
            }
            record.metadata.labels = Some([("status".into(), "deployed".into())].into());
            secrets.replace(&format!("record{index}"), &PostParams::default(), &record).await.unwrap();
        };
        let start = Instant::now();
        block_on(stream::iter(0..BARE).for_each_concurrent(AT_ONCE, install));
        BARE as f64 / start.elapsed().as_secs_f64()
    }
}
