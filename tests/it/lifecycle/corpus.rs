//! Public charts, each through its whole life.
//!
//! `EVENKEEL_CORPUS` names a folder with `<chart>/chart.tgz` and `<chart>/values/default.yaml`. `EVENKEEL_CORPUS_CHARTS`
//! picks some of them, with commas between. With `EVENKEEL_CORPUS_HELM` set to 3 or 4, that Helm installs each chart
//! and the operator adopts it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use super::{name_of, reasons, remove};
use crate::support::*;

/// A chart with one of these kinds changes what other charts see or may do, so it has the cluster to itself.
const FAR_REACHING: [&str; 4] =
    ["CustomResourceDefinition", "APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
const AT_A_TIME: usize = 6;

/// Charts that Helm can't install with those values either, and the field at fault.
const INVALID: [(&str, &str); 1] = [("camunda-platform", "volumeMounts")];

pub(super) struct Chart {
    /// The name of its folder and its release.
    pub(super) name: String,
    pub(super) archive: PathBuf,
    pub(super) values: PathBuf,
}

impl Chart {
    fn all(corpus: &Path) -> Vec<Self> {
        let picked = std::env::var("EVENKEEL_CORPUS_CHARTS").ok();
        let names = std::fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> =
            names.filter(|name| picked.as_ref().is_none_or(|list| list.split(',').any(|one| one == name))).collect();
        names.sort();
        let chart = |name: String| Self {
            archive: corpus.join(&name).join("chart.tgz"),
            values: corpus.join(&name).join("values/default.yaml"),
            name,
        };
        names.into_iter().map(chart).filter(|chart| chart.archive.exists()).collect()
    }

    /// Whatever the release's namespace, istiod's account is in `istio-system`, and its Pods need it.
    pub(super) fn namespace(&self) -> &str {
        if self.name == "istiod" { "istio-system" } else { &self.name }
    }

    pub(super) fn arguments(&self) -> String {
        format!("{} {} --values={}", self.name, self.archive.display(), self.values.display())
    }

    fn reaches_far(&self) -> bool {
        let text = evenkeel(format!("template --include-crds {}", self.arguments()).split(' ')).success();
        let mut kinds = text.lines().filter_map(|line| line.strip_prefix("kind: "));
        kinds.any(|kind| FAR_REACHING.contains(&kind.trim_matches(['"', ' ', '\r'])))
    }

    pub(super) fn spec(&self) -> Value {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(std::fs::File::open(&self.archive).unwrap()));
        let is_metadata = |path: &Path| path.ends_with("Chart.yaml") && path.components().count() == 2;
        let file = archive.entries().unwrap().map(Result::unwrap).find(|file| is_metadata(&file.path().unwrap()));
        let metadata: Value = serde_yaml::from_reader(file.unwrap()).unwrap();
        let values = read_documents(&std::fs::read_to_string(&self.values).unwrap())
            .pop()
            .filter(Value::is_object)
            .unwrap_or(json!({}));
        json!({
            "chart": {"name": metadata["name"], "version": metadata["version"]},
            "targetNamespace": self.namespace(), "createNamespace": true, "adoptionPolicy": "Release", "values": values,
        })
    }
}

/// As [`Object::wait_revision`], but gives up as soon as the release stalls.
fn wait_revision(release: &Object, revision: u64) {
    let stalled = || release.condition("Stalled");
    eventually(&format!("{release} to be applied"), || {
        assert!(stalled().is_null(), "{release} has stalled: {}", stalled()["message"]);
        release.field("/status/revision").as_u64() >= Some(revision)
    });
    release.wait_revision(revision);
}

fn live_through(t: &Scenario, operator: &Operator, charts: &[Chart], helm: Option<Program>) {
    for (chart, helm) in charts.iter().filter_map(|chart| Some((chart, helm?))) {
        t.in_namespace(chart.namespace())
            .run(helm, &format!("install --create-namespace {}", chart.arguments()))
            .success();
    }
    let releases: Vec<Object> = charts.iter().map(|chart| t.release(&chart.name, chart.spec())).collect();
    releases.iter().for_each(|release| wait_revision(release, 1));
    operator.assert_still(|| releases.iter().for_each(Object::poke));

    releases.iter().for_each(|release| release.patch(json!({"spec": {"redeploy": "once"}})));
    releases.iter().for_each(|release| wait_revision(release, 2));
    operator.assert_no_writes_since(operator.mark());
    for release in &releases {
        assert_eq!(reasons(release), ["Redeployed", if helm.is_some() { "Adopted" } else { "Installed" }], "{release}");
        let events = release.events();
        let odd = events.iter().find(|event| event["type"] == "Warning" || event["reason"] == "DriftRepaired");
        assert_eq!(odd.map(|event| &event["message"]), None, "{release}");
    }

    releases.iter().for_each(Object::delete);
    releases.iter().for_each(Object::wait_gone);
    for chart in charts {
        let home = t.in_namespace(chart.namespace());
        assert_eq!(home.revisions(&chart.name), [""; 0]);
        for kind in ["Deployment", "DaemonSet", "StatefulSet", "Service", "ConfigMap", "ClusterRole"] {
            let is_left = |object: &&Value| {
                let annotations = &object["metadata"]["annotations"];
                annotations["meta.helm.sh/release-name"] == *chart.name
                    && annotations["helm.sh/resource-policy"].is_null()
            };
            assert_eq!(home.list(kind, "").iter().find(is_left).map(name_of), None, "a {kind} of {}", chart.name);
        }
    }
}

fn is_refused_as_by_helm(t: &Scenario, chart: &Chart, field: &str) {
    let release = t.release(&chart.name, chart.spec());
    assert_contains(&release.wait_reason("Stalled", "InvalidManifest"), field);
    remove(&release);
    let install = format!("install --create-namespace {}", chart.arguments());
    assert_contains(&t.in_namespace(chart.namespace()).helm4(&install).failure(), field);
}

/// Takes away what would stand in the next charts' way: CRDs outlive their release.
pub(super) fn clear(t: &Scenario, own_crds: &[Value]) {
    for release in t.list("ChartRelease", "").iter().map(|failed| t.object("ChartRelease", name_of(failed))) {
        release.patch(json!({"spec": {"timeout": "5s"}}));
        remove(&release);
    }
    let crds = t.list("CustomResourceDefinition", "");
    let foreign = crds.iter().filter(|crd| own_crds.iter().all(|own| name_of(own) != name_of(crd)));
    let foreign: Vec<Object> = foreign.map(|crd| t.object("CustomResourceDefinition", name_of(crd))).collect();
    // The uninstall's own deletion of one may end at any moment.
    foreign.iter().for_each(|crd| drop(crd.send("DELETE", "", "application/json", None)));
    foreign.iter().for_each(Object::wait_gone);
}

pub(super) fn cluster_with_charts() -> (Scenario, Vec<Chart>) {
    let corpus = std::env::var_os("EVENKEEL_CORPUS").expect("EVENKEEL_CORPUS names the folder of public charts");
    let all = Chart::all(corpus.as_ref());
    assert!(!all.is_empty(), "there is no such chart");

    let t = Scenario::private();
    // Istio's charts put objects there, whatever the release's namespace.
    t.in_namespace("istio-system").create_namespace();
    for chart in &all {
        std::fs::copy(&chart.archive, t.charts_dir().join(format!("{}.tgz", chart.name))).unwrap();
    }
    (t, all)
}

#[test]
#[ignore = "needs the folder of public charts that EVENKEEL_CORPUS names"]
fn each_chart_of_the_corpus_is_installed_rests_is_upgraded_and_is_uninstalled() {
    let helm = std::env::var("EVENKEEL_CORPUS_HELM").ok();
    let helm = helm.map(|major| if major == "3" { Program::Helm3 } else { Program::Helm4 });
    let (t, mut all) = cluster_with_charts();
    let (operator, own_crds) = (t.start_operator(), t.list("CustomResourceDefinition", ""));
    for (name, field) in INVALID {
        all.extract_if(.., |chart| chart.name == name).for_each(|chart| is_refused_as_by_helm(&t, &chart, field));
    }
    let (alone, together): (Vec<_>, Vec<_>) = all.into_iter().partition(Chart::reaches_far);
    let mut failed = Vec::new();
    for charts in together.chunks(AT_A_TIME).chain(alone.chunks(1)) {
        let (names, began) = (Vec::from_iter(charts.iter().map(|chart| &chart.name)), std::time::Instant::now());
        let outcome = catch_unwind(AssertUnwindSafe(|| live_through(&t, &operator, charts, helm)));
        clear(&t, &own_crds);
        eprintln!("{names:?}: {} after {:.0?}", if outcome.is_ok() { "ok" } else { "FAILED" }, began.elapsed());
        failed.extend(outcome.is_err().then_some(names));
    }
    assert!(failed.is_empty(), "{failed:?}");
}
