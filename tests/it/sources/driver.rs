//! Asks a real operator and real Helm for a chart, for tests that are about the source and not about the release.

use std::cell::Cell;
use std::path::Path;
use std::process::Command;

use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::support::*;

/// `me:canary`
pub const BASIC: &str = "Basic bWU6Y2FuYXJ5";
pub const LOGIN: [(&str, &str); 2] = [("username", "me"), ("password", "canary")];

/// A repository's URL, and the keys of its Secret.
pub struct Source {
    pub url: String,
    keys: Value,
}

pub fn repository(url: &str, keys: &[(&str, &str)]) -> Source {
    Source { url: url.into(), keys: keys.iter().copied().collect() }
}

/// An operator with an empty cache.
pub struct Driver {
    operator: Operator,
    scenario: Scenario,
    releases: Cell<usize>,
}

impl Driver {
    /// With no `allowed` addresses, all are.
    pub fn new(allowed: &[&str]) -> Self {
        let scenario = Scenario::new();
        let launch = scenario.operator();
        let launch =
            if allowed.is_empty() { launch } else { launch.flag("--allowed-repositories", &allowed.join(",")) };
        Self { operator: launch.start(), scenario, releases: Cell::new(0) }
    }

    /// An empty `version` stands for none.
    pub fn web(&self, source: &Source, version: &str) -> String {
        self.install(source, json!({"name": "web", "version": version}))
    }

    pub fn pinned(&self, source: &Source, version: &str, digest: &str) -> String {
        self.install(source, json!({"name": "web", "version": version, "digest": digest}))
    }

    /// What was installed, as `version description`, or the reason why nothing was. The release is then deleted.
    pub fn install(&self, source: &Source, mut chart: Value) -> String {
        let (t, name) = (&self.scenario, format!("web-{}", self.releases.replace(self.releases.get() + 1)));
        chart.as_object_mut().unwrap().retain(|_, value| value != "");
        chart["repository"] = json!({"url": source.url, "interval": "1h"});
        if source.keys != json!({}) {
            let secret =
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": source.keys});
            t.apply(&secret.to_string());
            chart["repository"]["secretRef"] = json!({"name": name});
        }
        let release = t.release(&name, json!({"chart": chart}));
        let outcome = retry("a chart, or the reason for none", || {
            let (condition, settings) = (release.condition("Reconciled"), t.object("ConfigMap", &name));
            match condition["reason"].as_str() {
                _ if condition["status"] == "True" => Ok(settings.field("/data/chart").as_str().unwrap().into()),
                Some(reason) if is_about_the_source(reason) => Ok(reason.to_owned()),
                _ => Err(condition.to_string()),
            }
        });
        let shown = format!("{} {}", release.get(), self.operator.log());
        assert!(!shown.contains("canary") && !shown.contains(&BASIC[6..]), "{shown}");
        release.delete();
        release.wait_gone();
        outcome
    }
}

fn is_about_the_source(reason: &str) -> bool {
    let sources = ["SourceInvalid", "SourceUnauthorized", "SourceUnavailable", "RepositoryNotAllowed"];
    sources.contains(&reason) || ["ChartNotFound", "ChartInvalid", "DigestMismatch", "LimitExceeded"].contains(&reason)
}

/// The chart `web`. The description tells copies of one version apart.
pub fn archive(version: &str, description: &str) -> Vec<u8> {
    let chart_yaml = format!("apiVersion: v2\nname: web\nversion: \"{version}\"\ndescription: {description}\n");
    let settings = format!("{SETTINGS}  chart: {version} {description}\n");
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, content) in [("web/Chart.yaml", chart_yaml), ("web/templates/settings.yaml", settings)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, name, content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    std::fs::write(path, content).unwrap();
}

/// Runs Helm in `folder`, which is also its home, and returns all that it prints.
pub fn helm(folder: &Path, arguments: &str) -> String {
    let (has_succeeded, printed) = try_helm(folder, arguments);
    assert!(has_succeeded, "helm {arguments}: {printed}");
    printed
}

pub fn try_helm(folder: &Path, arguments: &str) -> (bool, String) {
    let mut command = Command::new(Program::Helm4.path().unwrap());
    let output =
        command.args(arguments.split(' ')).current_dir(folder).env_clear().env("HOME", folder).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
