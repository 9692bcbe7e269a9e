//! Resources as files: what `diff` and `render` say of them, and applying them as a GitOps tool would.

use crate::flux::{Sources, archive};
use crate::lifecycle::{live, manifest_of, plain, with};
use crate::support::*;

const KINDS: &str = "chartrelease,helmrelease,istiocni,istio";

/// A Helm repository. The commands fetch a chart from its index, and the operator gets the same archive as an artifact.
pub struct Repository {
    sources: Sources,
    index: Value,
}

impl Repository {
    pub fn start() -> Self {
        Self { sources: Sources::start(), index: json!({"apiVersion": "v1", "entries": {}}) }
    }

    pub fn add(&mut self, name: &str, version: &str, files: &[(&str, &str)]) {
        let file = format!("{name}-{version}.tgz");
        let mut versions = self.index["entries"][name].as_array().cloned().unwrap_or_default();
        versions.push(json!({"name": name, "version": version, "urls": [file]}));
        self.index["entries"][name] = versions.into();
        let mut served = self.sources.files.lock();
        served.insert(format!("/{file}"), archive(name, version, files));
        served.insert("/index.yaml".into(), self.index.to_string().into());
    }

    /// The HelmRepository, and a HelmChart `app` that selects one of its charts.
    pub fn sources(&self, name: &str, version: &str) -> Vec<Value> {
        let source = |kind, name, spec| with(plain("source.toolkit.fluxcd.io/v1", kind, name), json!({"spec": spec}));
        let reference = json!({"kind": "HelmRepository", "name": "charts"});
        let chart = json!({"chart": name, "version": version, "interval": "1h", "sourceRef": reference});
        vec![
            source("HelmRepository", "charts", json!({"url": self.sources.server.url, "interval": "1h"})),
            source("HelmChart", "app", chart),
        ]
    }

    /// Applies the documents of `new` that `old` lacks, in order, and then deletes the objects that only `old` has.
    /// A HelmChart gets its artifact, as it would from source-controller.
    pub fn apply(&self, t: &Scenario, old: &[Value], new: &[Value]) -> Result<(), Refusal> {
        for document in new.iter().filter(|document| !old.contains(document)) {
            let object = t.try_apply(&document.to_string())?;
            if document["kind"] == "HelmChart" {
                let [name, version] = ["chart", "version"].map(|field| document["spec"][field].as_str().unwrap());
                let archive = self.sources.files.lock()[&format!("/{name}-{version}.tgz")].clone();
                self.sources.publish(&object, version, archive);
            }
        }
        for document in old {
            let is_it = |other: &Value| {
                other["kind"] == document["kind"] && other["metadata"]["name"] == document["metadata"]["name"]
            };
            if !new.iter().any(is_it) {
                live(t, document).delete();
            }
        }
        Ok(())
    }
}

/// The HelmRelease `web`, whose chart is the HelmChart `app`.
pub fn helm_release_file(spec: Value) -> Value {
    let spec = with(json!({"interval": "1h", "chartRef": {"kind": "HelmChart", "name": "app"}}), spec);
    with(plain("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web"), json!({"spec": spec}))
}

/// What `diff -o json` says of files in which at most one release has news.
#[derive(Debug)]
pub struct Diff {
    pub code: Option<i32>,
    /// The entry of the release that differs, is held or is refused. Null if there is none.
    pub release: Value,
}

impl Diff {
    #[track_caller]
    pub fn with_cluster(t: &Scenario, documents: &[Value]) -> Self {
        let flags = flags(t, documents);
        Self::read(t.evenkeel(&format!("diff -o json {flags} --namespace {}", t.namespace)))
    }

    #[track_caller]
    pub fn against(t: &Scenario, documents: &[Value], old: &[Value]) -> Self {
        Self::read(offline(t, &format!("diff -o json --against {}", write(t, "old.yaml", old)), documents))
    }

    #[track_caller]
    fn read(output: Output) -> Self {
        let Ok(report) = serde_json::from_str::<Value>(&output.stdout) else { panic!("{output:#?}") };
        let has_news = |release: &&Value| {
            release["differs"] == true || !release["waitsFor"].is_null() || release["errors"] != json!([])
        };
        let news = Vec::from_iter(report["releases"].as_array().unwrap().iter().filter(has_news));
        assert!(news.len() <= 1, "{} has several entries: {report:#}", output.command);
        Self { code: output.code, release: news.first().copied().cloned().unwrap_or_default() }
    }
}

/// Runs a command on these documents with no cluster.
pub fn offline(t: &Scenario, command: &str, documents: &[Value]) -> Output {
    evenkeel(format!("{command} {} -n {}", flags(t, documents), t.namespace).split_whitespace())
}

fn flags(t: &Scenario, documents: &[Value]) -> String {
    format!("-f {} --kinds {KINDS} --charts-dir {}", write(t, "new.yaml", documents), t.charts_dir().display())
}

fn write(t: &Scenario, name: &str, documents: &[Value]) -> String {
    let file = t.scratch().join(name);
    std::fs::write(&file, manifest_of(documents)).unwrap();
    file.display().to_string()
}
