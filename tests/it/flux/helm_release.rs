//! What the tests of HelmRelease share.

use super::*;

/// An operator that serves HelmReleases, and a source `app` whose artifact is [`APP`].
pub struct Flux {
    pub t: Scenario,
    pub sources: Sources,
    pub operator: Operator,
}

pub fn launch(t: &Scenario) -> Launch {
    t.operator().flag("--kinds", "helmrelease").flag("--flux-namespace", &t.namespace)
}

pub fn helm_release(t: &Scenario, name: &str, mut spec: Value) -> Object {
    spec["interval"] = "1s".into();
    if spec.get("chart").is_none() && spec.get("chartRef").is_none() {
        spec["chartRef"] = json!({"kind": "HelmChart", "name": "app"});
    }
    let resource = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": name}, "spec": spec});
    t.apply(&resource.to_string())
}

pub fn publish(t: &Scenario, sources: &Sources, name: &str, version: &str, files: &[(&str, &str)]) {
    let spec = "{chart: app, interval: 1h, sourceRef: {kind: HelmRepository, name: any}}";
    let chart =
        format!("{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {{name: app}}, spec: {spec}}}");
    sources.publish(&t.apply(&chart), version, archive(name, version, files));
}

impl Flux {
    pub fn start() -> Self {
        Self::on(scenario(), |launch| launch)
    }

    pub fn on(t: Scenario, tune: impl FnOnce(Launch) -> Launch) -> Self {
        let sources = Sources::start();
        publish(&t, &sources, "app", "1.0.0", &APP);
        Self { operator: tune(launch(&t)).start(), t, sources }
    }

    pub fn release(&self, name: &str, spec: Value) -> Object {
        helm_release(&self.t, name, spec)
    }

    pub fn publish(&self, version: &str, files: &[(&str, &str)]) {
        publish(&self.t, &self.sources, "app", version, files);
    }

    /// Runs the real `flux`.
    pub fn cli(&self, arguments: &str) -> Output {
        self.t.run(Program::Flux, &format!("{arguments} --timeout=90s"))
    }
}

pub fn condition<'a>(resource: &'a Value, kind: &str) -> &'a Value {
    let mut all = resource["status"]["conditions"].as_array().into_iter().flatten();
    all.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// Waits for a condition's reason, and returns its message. `observedGeneration` stays behind after most failures.
#[track_caller]
pub fn wait_for(release: &Object, kind: &str, reason: &str) -> String {
    let found = release.wait_until(&format!("{kind} with the reason {reason}"), |resource| {
        let condition = condition(resource, kind);
        condition["reason"] == reason && condition["observedGeneration"] == resource["metadata"]["generation"]
    });
    condition(&found, kind)["message"].as_str().unwrap().into()
}

/// Waits until the present generation is ready at exactly that revision, and returns the status.
#[track_caller]
pub fn wait_released(release: &Object, revision: u64) -> Value {
    let found = release.wait_until(&format!("revision {revision}"), |resource| {
        resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
            && condition(resource, "Ready")["status"] == "True"
            && resource["status"]["history"][0]["version"].as_u64() >= Some(revision)
    });
    assert_eq!(found["status"]["history"][0]["version"], revision);
    assert!(condition(&found, "Reconciling").is_null() && condition(&found, "Stalled").is_null());
    found["status"].clone()
}

pub fn event_reasons(release: &Object) -> Vec<String> {
    release.events().iter().map(|event| event["reason"].as_str().unwrap().into()).collect()
}

/// Asserts that each snapshot fits its record, as helm-controller checks before it leaves a release alone. The digest is
/// worked out here a second time, for the few fields that [`APP`] has.
#[track_caller]
pub fn assert_snapshots_fit(t: &Scenario, release: &Object) {
    let resource = release.get();
    let (status, history) = (&resource["status"], resource["status"]["history"].as_array().unwrap());
    assert_eq!(resource["metadata"]["finalizers"], json!(["finalizers.fluxcd.io"]));
    let records =
        t.in_namespace(status["storageNamespace"].as_str().unwrap()).records(history[0]["name"].as_str().unwrap());
    assert_eq!(history[0]["version"], records.last().unwrap()["version"]);
    let fields = |value: &Value, names: &[&str]| {
        let present = names.iter().filter(|name| !value[**name].is_null() && value[**name] != 0);
        Vec::from_iter(present.map(|name| format!("{name:?}:{}", value[*name]))).join(",")
    };
    for snapshot in history {
        let record = records.iter().find(|record| record["version"] == snapshot["version"]).unwrap();
        let hooks = record["hooks"].as_array().into_iter().flatten().filter(|hook| hook["events"] != json!(["test"]));
        let hooks = Vec::from_iter(hooks.map(|hook| {
            let run = if hook["last_run"].is_null() { &json!({"phase": ""}) } else { &hook["last_run"] };
            let (head, run) = (
                fields(hook, &["name", "kind", "path", "manifest", "events"]),
                fields(run, &["started_at", "completed_at", "phase"]),
            );
            format!("{{{head},\"last_run\":{{{run}}}}}")
        }));
        let text = format!(
            "{{{},\"info\":{{{}}},\"chartMetadata\":{{{}}},\"config\":{},\"manifest\":{},\"hooks\":{},\"namespace\":{}}}\n",
            fields(record, &["name", "version"]),
            fields(&record["info"], &["first_deployed", "last_deployed", "description", "status"]),
            fields(&record["chart"]["metadata"], &["name", "version", "apiVersion"]),
            record["config"],
            record["manifest"],
            if hooks.is_empty() { "null".into() } else { format!("[{}]", hooks.join(",")) },
            record["namespace"],
        );
        assert_eq!(snapshot["digest"], format!("sha256:{}", hex::encode(Sha256::digest(&text))), "{text}");
        assert_eq!([&snapshot["status"], &snapshot["namespace"]], [&record["info"]["status"], &record["namespace"]]);
    }
}
