//! Seeded HelmReleases and chains of steps, under Flux alone, under Evenkeel alone, and with switches either way.
//!
//! All chains of a seed take their steps together. After each step, every lane must show what Flux's lane shows.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::lane::{self, Cluster, Controller, Lane};
use super::*;
use crate::flux::APP;
use crate::lifecycle::with;

const CHAINS: usize = 12;
const STEPS: usize = 6;

/// An object that values add and remove, and a render that values break.
const EXTRAS: &str = "\
{{- if .Values.broken }}{{ fail \"broken\" }}{{ end }}
{{- with .Values.extra }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-extra
  annotations: {{ toJson . }}
data: {version: {{ $.Chart.Version }}}
{{- end }}
";

/// Each field of the spec, by its path, with the values that are drawn for it. `$NAME` is the resource's name.
///
/// `upgrade.preserveValues` is left out, because it never rests under Flux, and so is `force`, which Evenkeel passes over.
/// `install.replace` is always set, because only Flux refuses a name whose history was kept.
fn fields() -> Vec<(&'static str, Value)> {
    let (switch, crds) = (json!([true, false]), json!(["Skip", "Create", "CreateReplace"]));
    let patch = json!({"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /data/size, value: large}"});
    let images = json!([{"name": "app", "newTag": "2"}, {"name": "hook", "newName": "example.com/hook"}]);
    let check = json!({"apiVersion": "v1", "kind": "ConfigMap", "current": "size(data) > 0"});
    let mut all = vec![
        ("chart.spec.version", json!(["1.0.0", "1.1.0"])),
        ("chart.spec.interval", json!(["2h"])),
        ("chart.spec.reconcileStrategy", json!(["ChartVersion", "Revision"])),
        ("chart.metadata.labels", json!([{"team": "a"}])),
        ("chartRef", json!([{"kind": "HelmChart", "name": "shared"}])),
        ("suspend", json!([true, false, false])),
        ("test.filters", json!([[{"name": "$NAME-test", "exclude": true}], [{"name": "another"}]])),
        ("install.strategy", json!([{"name": "RetryOnFailure", "retryInterval": "1h"}])),
        ("upgrade.strategy", json!([{"name": "RetryOnFailure", "retryInterval": "1h"}])),
        ("upgrade.chartNameChangeStrategy", json!(["Reinstall", "InPlaceUpdate"])),
        ("releaseName", json!(["$NAME-renamed"])),
        ("targetNamespace", json!(["$NS"])),
        ("storageNamespace", json!(["$NS"])),
        ("serviceAccountName", json!(["deployer"])),
        ("maxHistory", json!([0, 2])),
        ("dependsOn", json!([[{"name": "base"}], [{"name": "base", "readyExpr": "dep.metadata.name == 'base'"}]])),
        (
            "valuesFrom",
            json!([[{"kind": "ConfigMap", "name": "input"}], [{"kind": "Secret", "name": "none", "optional": true}]]),
        ),
        ("values.extra", json!([{"note": "a"}, {"helm.sh/resource-policy": "keep"}])),
        ("commonMetadata", json!([{"labels": {"team": "a"}}, {"annotations": {"team": "b"}}])),
        ("postRenderers", json!([[{"kustomize": {"patches": [patch]}}], [{"kustomize": {"images": images}}]])),
        ("postRenderStrategy", json!(["nohooks", "combined", "separate"])),
        ("healthCheckExprs", json!([[check]])),
        ("waitStrategy.name", json!(["poller", "legacy"])),
        ("driftDetection.mode", json!(["enabled", "warn", "disabled"])),
        ("driftDetection.ignore", json!([[{"paths": ["/data/colour"]}]])),
        ("install.crds", crds.clone()),
        ("install.remediation.retries", json!([0, 1])),
        ("upgrade.crds", crds),
        ("upgrade.remediation.retries", json!([0, 1])),
        ("upgrade.remediation.strategy", json!(["rollback", "uninstall"])),
        ("upgrade.serverSideApply", json!(["auto", "enabled", "disabled"])),
        ("rollback.serverSideApply", json!(["auto", "enabled", "disabled"])),
        ("uninstall.deletionPropagation", json!(["background", "foreground"])),
    ];
    let switches = "persistentClient install.createNamespace install.disableHooks install.disableOpenAPIValidation \
        install.disableSchemaValidation install.disableTakeOwnership install.disableWait install.disableWaitForJobs \
        install.serverSideApply install.remediation.ignoreTestFailures install.remediation.remediateLastFailure \
        upgrade.cleanupOnFail upgrade.disableHooks upgrade.disableSchemaValidation upgrade.disableTakeOwnership \
        upgrade.disableWait upgrade.disableWaitForJobs upgrade.remediation.ignoreTestFailures \
        upgrade.remediation.remediateLastFailure test.enable test.ignoreFailures rollback.cleanupOnFail rollback.disableHooks \
        rollback.disableWait rollback.disableWaitForJobs rollback.recreate install.skipCRDs uninstall.disableHooks uninstall.disableWait uninstall.keepHistory";
    all.extend(switches.split_whitespace().map(|path| (path, switch.clone())));
    let timeouts = ["install.timeout", "upgrade.timeout", "test.timeout", "rollback.timeout", "uninstall.timeout"];
    all.extend(timeouts.map(|path| (path, json!(["15s"]))));
    all
}

fn at(path: &str, value: Value) -> Value {
    path.rsplit('.').fold(value, |inner, name| json!({name: inner}))
}

/// The fields of `after` that `before` lacks or has otherwise.
fn changed(before: &Value, after: &Value) -> Value {
    let Some(fields) = after.as_object().filter(|_| before.is_object()) else { return after.clone() };
    let others = fields.iter().filter(|(name, value)| before[name] != **value);
    Value::Object(others.map(|(name, value)| (name.clone(), changed(&before[name], value))).collect())
}

#[derive(Debug)]
enum Step {
    /// The resource is applied with this spec.
    Apply(Value),
    /// This annotation of Flux's asks for something.
    Request(&'static str),
    Drift,
    Delete,
}

struct Chain {
    name: String,
    dice: ChaCha8Rng,
    /// None while the resource doesn't exist.
    spec: Option<Value>,
    steps: Vec<String>,
    /// Whether Flux has ever shown a failure, after which revisions are numbered differently.
    has_failed: bool,
    /// Whether Flux has a release whose install has succeeded.
    is_installed: bool,
    /// Whether Flux's tests had failed at the end of the last step.
    have_tests_failed: bool,
    /// What Flux has posted in the last step.
    posted: Vec<Value>,
}

impl Chain {
    fn draw_field(&mut self) -> Value {
        let (path, choices) = fields().choose(&mut self.dice).unwrap().clone();
        at(path, choices.as_array().unwrap().choose(&mut self.dice).unwrap().clone())
    }

    /// Values under which one thing fails, or nothing does.
    fn draw_values(&mut self, is_failing: bool) -> Value {
        let hooks =
            json!({"pre-install": "succeed", "post-install": "succeed", "post-upgrade": "succeed", "test": "succeed"});
        let good = json!({"colour": format!("shade-{}", self.dice.random_range(0..3)), "hooks": hooks, "outcome": "succeed", "broken": false});
        let faults = [
            json!({"hooks": {"post-install": "fail", "post-upgrade": "fail"}}),
            json!({"hooks": {"pre-install": "fail", "post-upgrade": "fail"}}),
            json!({"hooks": {"test": "fail"}}),
            json!({"outcome": "hold"}),
            json!({"broken": true}),
        ];
        json!({"values": if is_failing { with(good, faults.choose(&mut self.dice).unwrap().clone()) } else { good }})
    }

    fn draw_step(&mut self) -> Step {
        let change = match (self.spec.is_some(), self.dice.random_range(0..12)) {
            (false, luck) => {
                let spec =
                    json!({"timeout": "12s", "chart": {"spec": {"version": "1.0.0"}}, "install": {"replace": true}});
                let spec = with(spec, self.draw_values(luck < 3));
                let spec = (0..16).fold(spec, |spec, _| with(spec, self.draw_field()));
                // Under either controller, a release that moves to another cluster is another release.
                let remote = json!({"kubeConfig": {"secretRef": {"name": "remote"}}});
                if self.dice.random_ratio(1, 8) { with(spec, remote) } else { spec }
            }
            (_, 0..=2) => self.draw_values(false),
            (_, 3..=5) => self.draw_values(true),
            (_, 6..=8) => (0..3).fold(json!({}), |change, _| with(change, self.draw_field())),
            (_, 9) => return Step::Request(["requestedAt", "forceAt", "resetAt"].choose(&mut self.dice).unwrap()),
            (_, 10) => return Step::Drift,
            _ => {
                self.spec = None;
                return Step::Delete;
            }
        };
        let change = serde_json::from_str(&change.to_string().replace("$NAME", &self.name)).unwrap();
        Step::Apply(self.spec.insert(with(self.spec.clone().unwrap_or_default(), change)).clone())
    }

    fn take(&self, step: &Step, t: &Scenario) {
        let resource = t.object("HelmRelease", &self.name);
        let request = |name: &str| {
            let token = self.steps.len().to_string();
            let [asked, always] = [name, "requestedAt"].map(|name| format!("reconcile.fluxcd.io/{name}"));
            resource.patch(json!({"metadata": {"annotations": {asked: token, always: token}}}));
        };
        match step {
            Step::Apply(spec) => drop(lane::release(t, &self.name, spec)),
            Step::Request(name) => request(name),
            Step::Drift => {
                for settings in
                    t.list("ConfigMap", &self.selector()).iter().filter(|object| !object["data"]["colour"].is_null())
                {
                    t.object("ConfigMap", crate::lifecycle::name_of(settings))
                        .patch(json!({"data": {"colour": "drifted"}}));
                }
                request("requestedAt");
            }
            Step::Delete => resource.delete(),
        }
    }

    fn selector(&self) -> String {
        format!("helm.toolkit.fluxcd.io/name={}", self.name)
    }

    fn observe(&self, lane: &Lane) -> Value {
        let t = &lane.t;
        let objects = ["ConfigMap", "Deployment"].into_iter().flat_map(|kind| {
            let named =
                move |object: Value| (format!("{kind} {}", crate::lifecycle::name_of(&object)), content(&object));
            t.list(kind, &self.selector()).into_iter().map(named)
        });
        let names = [self.name.clone(), format!("{}-renamed", self.name), format!("{}-{}", t.namespace, self.name)];
        let records = names.map(|name| {
            let newest = t.records(&name).pop().map(|record| {
                let chart = &record["chart"]["metadata"]["version"];
                json!({"status": record["info"]["status"], "chart": chart, "values": record["config"], "method": record["apply_method"]})
            });
            (name.clone(), json!({"newest": newest, "revisions": t.revisions(&name)}))
        });
        let resource = lane.between_passes(&self.name);
        let status = &resource["status"];
        let mut posted = lane.take_posted(&self.name);
        // Only Evenkeel says that it has left an object in place.
        posted.remove("error NotPruned");
        // Evenkeel watches for drift, so it may repair what the same step's upgrade would have replaced.
        if posted.contains("info UpgradeSucceeded") {
            posted.retain(|event| !event.contains("Drift"));
        }
        lane.neutral(&json!({
            "objects": serde_json::Map::from_iter(objects), "records": serde_json::Map::from_iter(records),
            "conditions": lane::reasons(&resource), "posted": posted,
            "status": {
                "isObserved": status["observedGeneration"] == resource["metadata"]["generation"],
                "installFailures": status["installFailures"], "upgradeFailures": status["upgradeFailures"],
                "request": status["lastHandledReconcileAt"], "force": status["lastHandledForceAt"], "reset": status["lastHandledResetAt"],
            },
        }))
    }

    /// Flux posts an error again at each pass, and Evenkeel once. So one that the last step had counts in no lane.
    fn drop_repeated_events(&mut self, seen: &mut [Value]) {
        let earlier = std::mem::replace(&mut self.posted, seen[0]["posted"].as_array().unwrap().clone());
        for lane in seen {
            let is_repeated = |event: &Value| earlier.contains(event) && event.as_str().unwrap().starts_with("error");
            lane["posted"].as_array_mut().unwrap().retain(|event| !is_repeated(event));
        }
    }

    /// After failed tests Flux upgrades again, and Evenkeel only tests again, as "From Flux" says.
    fn drop_upgrade_before_tests(&mut self, seen: &mut [Value]) {
        let have_failed = seen[0]["conditions"]["TestSuccess"] == "False TestFailed";
        let had_failed = std::mem::replace(&mut self.have_tests_failed, have_failed);
        for lane in seen.iter_mut().filter(|_| had_failed) {
            lane["posted"].as_array_mut().unwrap().retain(|event| event != "info UpgradeSucceeded");
        }
    }

    /// Only Evenkeel looks for drift after a failed upgrade, as "From Flux" says.
    fn drop_drift_after_failure(seen: &mut [Value]) {
        let has_failed = seen[0]["conditions"]["Released"] == "False UpgradeFailed";
        for lane in seen.iter_mut().filter(|_| has_failed) {
            lane["posted"].as_array_mut().unwrap().retain(|event| !event.as_str().unwrap().contains("Drift"));
            lane["conditions"].as_object_mut().unwrap().remove("Drifted");
        }
    }

    /// Whether a difference is one of those that "From Flux" lists.
    fn is_stated(&self, difference: &str) -> bool {
        let is_numbering = self.has_failed && difference.contains("/revisions: ");
        is_numbering || difference.contains("/imagePullPolicy: ")
    }

    /// Notes what Flux has done in a step. Returns whether it has followed a failed install with an upgrade, where
    /// Evenkeel installs again, as "From Flux" says. The lanes can't be compared after that.
    fn note(&mut self, theirs: &Value) -> bool {
        let has_posted = |reason: &str| theirs["posted"].to_string().contains(reason);
        let has_parted = !self.is_installed && has_posted("Upgrade");
        self.has_failed |= has_posted("Failed");
        let has_failed_install = has_posted("InstallFailed") || has_posted("TestFailed") && !has_posted("Upgrade");
        self.is_installed |= has_posted("InstallSucceeded");
        self.is_installed &= !has_failed_install && self.spec.is_some();
        has_parted
    }
}

fn prepare(lane: &Lane) {
    let t = &lane.t;
    t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: input}, data: {values.yaml: 'extra: {from: input}'}}");
    t.apply(
        "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: shared},
          spec: {chart: app, version: 1.1.0, interval: 1h, sourceRef: {kind: HelmRepository, name: charts}}}",
    );
    crate::flux::store_kubeconfig(t, t, |_| {});
    t.kubectl("create serviceaccount deployer").success();
    t.kubectl(&format!(
        "create clusterrolebinding {0} --clusterrole=cluster-admin --serviceaccount={0}:deployer",
        t.namespace
    ))
    .success();
    crate::flux::helm_release::wait_released(&lane::release(t, "base", &json!({})), 1);
}

/// Prints each chain that shows a difference, and returns how many do.
fn run(seed: u64) -> usize {
    let cluster = Cluster::start(&["1.0.0", "1.1.0"], &[&APP[..], &[("templates/extras.yaml", EXTRAS)]].concat());
    let starts =
        [('a', Controller::Flux), ('b', Controller::Evenkeel), ('c', Controller::Flux), ('d', Controller::Evenkeel)];
    let mut lanes = starts.map(|(name, first)| cluster.lane(name, first));
    lanes.iter().for_each(prepare);
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    // The second switch meets what the first controller has stored.
    let switches = [dice.random_range(1..STEPS / 2), dice.random_range(STEPS / 2 + 1..STEPS)];
    let mut chains = Vec::from_iter((0..CHAINS).map(|index| Chain {
        name: format!("chain-{index}"),
        dice: ChaCha8Rng::seed_from_u64(dice.random()),
        spec: None,
        steps: Vec::new(),
        has_failed: false,
        is_installed: false,
        have_tests_failed: false,
        posted: Vec::new(),
    }));
    let (mut differing, mut compared) = (0, 0);
    for index in 0..STEPS {
        if switches.contains(&index) {
            lanes[2..].iter_mut().for_each(Lane::switch);
            lane::settle(&lanes);
            chains.iter_mut().for_each(|chain| chain.steps.push("the switch".into()));
        }
        for chain in &mut chains {
            let before = chain.spec.clone().unwrap_or_default();
            let step = chain.draw_step();
            chain.steps.push(match &step {
                Step::Apply(spec) => changed(&before, spec).to_string(),
                other => format!("{other:?}"),
            });
            lanes.iter().for_each(|lane| chain.take(&step, &lane.t));
        }
        lane::settle(&lanes);
        chains.retain_mut(|chain| {
            let mut seen = lanes.each_ref().map(|lane| chain.observe(lane));
            let has_parted = chain.note(&seen[0]);
            chain.drop_repeated_events(&mut seen);
            chain.drop_upgrade_before_tests(&mut seen);
            Chain::drop_drift_after_failure(&mut seen);
            let titles = ["Evenkeel alone", "Flux first", "Evenkeel first"];
            let of_lane = |(title, ours): (&str, &Value)| differences(&format!("{title}: "), &seen[0], ours);
            let mut found = Vec::from_iter(titles.into_iter().zip(&seen[1..]).flat_map(of_lane));
            found.retain(|difference| !has_parted && !chain.is_stated(difference));
            if !found.is_empty() {
                differing += 1;
                println!("seed {seed}, {}:\n  {}\n{}\n", chain.name, chain.steps.join("\n  "), found.join("\n"));
            }
            compared += usize::from(!has_parted);
            let goes_on = found.is_empty() && !has_parted;
            for lane in lanes.iter().filter(|_| !goes_on) {
                drop(lane.t.object("HelmRelease", &chain.name).try_patch(json!({"spec": {"suspend": true}})));
            }
            goes_on
        });
    }
    println!("seed {seed}: {compared} steps were compared, and {differing} of {CHAINS} chains differ");
    differing
}

#[test]
#[ignore = "needs helm-controller and source-controller in EVENKEEL_PROGRAMS"]
fn chains_of_steps_end_as_under_helm_controller_with_or_without_a_switch() {
    assert_eq!(seeds().map(run).sum::<usize>(), 0, "chains differ, as printed above");
}
