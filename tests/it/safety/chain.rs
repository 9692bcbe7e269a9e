//! Seeded chains of upgrades, failures, rollbacks and renames, with nobody looking. No chain loses a volume claim, a field
//! of an instance or a generated password.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::flux::helm_release::{helm_release, launch, publish};
use crate::flux::{Sources, scenario};
use crate::istio;
use crate::lifecycle::{claim, crd, hook, instance, job, live, name_of, whose_pods, with};
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    ChartRelease,
    HelmRelease,
    Custom,
    Istio,
    IstioCni,
    ZTunnel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Upgrade,
    /// The new version's last hook fails, and the kind's remedy follows.
    FailingUpgrade,
    Rollback,
    Restart,
    /// The release gets another name, or its chart does.
    Rename,
}

/// The ways in which the chart's authors generate a password. Each chain stays with one.
const GENERATORS: [&str; 3] = ["randAlphaNum 16", "randAlphaNum 16 | lower", "randBytes 24 | sha256sum"];

struct Chain {
    t: Scenario,
    kind: Kind,
    dice: ChaCha8Rng,
    generator: &'static str,
    sources: Sources,
    /// The minor version of the newest chart.
    edition: u32,
    renames: u32,
    files: Vec<(String, String)>,
    /// The uid of each claim that has been seen.
    claims: BTreeMap<String, Value>,
    /// The password of each Secret that has been seen.
    passwords: BTreeMap<String, Value>,
}

impl Chain {
    fn below(&mut self, end: u32) -> u32 {
        self.dice.next_u32() % end
    }

    /// Writes a chart in which claims, Secrets and fields of the CRD come and go, and in which calls move.
    fn write_edition(&mut self, fails: bool) {
        self.edition += 1;
        let is_first = self.edition == 1;
        let mut objects = vec![claim(&format!("data-{}", self.below(3))).to_string()];
        for name in ["cache", "db"] {
            let other_call = ["", "other: {{ randAlphaNum 16 | quote }}, "][self.below(2) as usize];
            let keys = format!("{other_call}password: {{{{ {} | quote }}}}", self.generator);
            if self.below(4) > 0 {
                objects.push(format!(
                    "{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, stringData: {{{keys} }} }}"
                ));
            }
        }
        if fails {
            objects.push(hook("post-install,post-upgrade", whose_pods("fail", job("check", "one"))).to_string());
        }
        let fields =
            if is_first { &["colour", "size"][..] } else { [&["colour"][..], &["size"], &[]][self.below(3) as usize] };
        let things = crd(&self.t, "Thing", fields).to_string();
        let stamp = SETTINGS.replace("blue", &format!("edition-{}", self.edition));
        self.files = vec![
            (format!("templates/objects-{}.yaml", self.below(2)), objects.join("\n---\n")),
            (
                ["crds/things.yaml", "templates/things.yaml"][usize::from(!is_first && self.below(3) == 0)].into(),
                things,
            ),
            ("templates/settings.yaml".into(), stamp),
        ];
    }

    /// Publishes the newest chart, and asks for it.
    fn ask(&self) -> Object {
        let t = &self.t;
        let version = format!("1.{}.0", self.edition);
        let files = Vec::from_iter(self.files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        let policy = json!({"onFailure": "Rollback", "retries": 0});
        let annotated =
            |resource| crate::lifecycle::annotated(resource, json!({"evenkeel.dev/policy": policy.to_string()}));
        let of_mesh = |kind, chart| {
            t.chart(chart, &version, &files);
            let spec = json!({"version": format!("v{version}"), "namespace": t.namespace});
            t.apply(&annotated(istio::manifest(kind, "default", spec)).to_string())
        };
        match self.kind {
            Kind::ChartRelease => {
                t.chart("app", &version, &files);
                t.release("default", with(policy.clone(), json!({"chart": {"name": "app", "version": "1.x"}})))
            }
            Kind::HelmRelease => {
                publish(t, &self.sources, ["app", "other"][(self.renames as usize / 2) % 2], &version, &files);
                let strategy = ["rollback", "uninstall"][self.edition as usize % 2];
                let spec = json!({
                    "releaseName": format!("web-{}", self.renames.div_ceil(2)),
                    "install": {"remediation": {"remediateLastFailure": true}},
                    "upgrade": {"crds": "CreateReplace", "remediation": {"remediateLastFailure": true, "strategy": strategy}},
                });
                helm_release(t, "default", spec)
            }
            Kind::Custom => {
                // The kind names one folder, which a link leads to the newest version.
                let folder = t.chart("app", &version, &files).to_string();
                let link = t.scratch().join("next");
                std::os::unix::fs::symlink(folder, &link).unwrap();
                std::fs::rename(link, t.scratch().join("app")).unwrap();
                t.apply(
                    &annotated(with(instance(t, "Site", json!({})), json!({"metadata": {"name": "default"}})))
                        .to_string(),
                )
            }
            Kind::Istio => {
                istio::write_chart(t, "base", &version, &istio::chart_files("base", "1.0.0"));
                of_mesh("Istio", "istiod")
            }
            Kind::IstioCni => of_mesh("IstioCNI", "cni"),
            Kind::ZTunnel => of_mesh("ZTunnel", "ztunnel"),
        }
    }

    fn launch(&self) -> Launch {
        let t = &self.t;
        match self.kind {
            Kind::ChartRelease => t.operator(),
            Kind::HelmRelease => launch(t),
            Kind::Custom => {
                let watches = t.scratch().join("watches.yaml");
                let entry = format!("[{{group: {}.example.com, version: v1, kind: Site, chart: app}}]", t.namespace);
                std::fs::write(&watches, entry).unwrap();
                t.operator().flag("--watches-file", watches.to_str().unwrap())
            }
            Kind::Istio | Kind::IstioCni | Kind::ZTunnel => istio::launch(t),
        }
    }

    /// The resource as the commands name it.
    fn reference(&self) -> &'static str {
        if self.kind == Kind::Istio { "istiorevision/default" } else { "default" }
    }

    /// Waits until the newest chart has been applied, which for a failing one doesn't last.
    fn wait_tried(&self, operator: &Operator, mark: Mark) {
        let is_record = |write: &Request| write.verb == "create" && write.name.starts_with("sh.helm.release.");
        eventually("a revision", || operator.writes_since(mark).iter().any(is_record));
        operator.settle();
    }

    fn assert_nothing_is_lost(&mut self, story: &str) {
        let t = &self.t;
        let claims = t.list("PersistentVolumeClaim", "");
        for (name, uid) in &self.claims {
            let is_it =
                |claim: &Value| claim["metadata"]["uid"] == *uid && claim["metadata"]["deletionTimestamp"].is_null();
            assert!(claims.iter().any(is_it), "the claim {name} is lost after {story}");
        }
        self.claims.extend(claims.iter().map(|claim| (name_of(claim).to_owned(), claim["metadata"]["uid"].clone())));
        for name in ["cache", "db"] {
            if let Some(secret) = t.object("Secret", name).find() {
                let password = &secret["data"]["password"];
                let first = self.passwords.entry(name.into()).or_insert(password.clone());
                assert_eq!(first, password, "the password of {name} is lost after {story}");
            }
        }
        let thing = live(t, &instance(t, "Thing", json!({}))).find().unwrap_or_default();
        assert_eq!(
            thing["spec"],
            json!({"colour": "red", "size": "big"}),
            "the instance has lost something after {story}"
        );
    }
}

fn follow(kind: Kind, seed: u64, steps: &mut dyn FnMut(&mut ChaCha8Rng) -> Option<Step>) {
    let t = match kind {
        Kind::ChartRelease | Kind::Custom => Scenario::new(),
        Kind::HelmRelease => scenario(),
        Kind::Istio | Kind::IstioCni | Kind::ZTunnel => Scenario::private(),
    };
    if kind == Kind::Custom {
        t.apply(&crd(&t, "Site", &[]).to_string()).wait_condition("Established", "True");
    }
    let mut chain = Chain {
        t: t.clone(),
        kind,
        dice: ChaCha8Rng::seed_from_u64(seed),
        generator: GENERATORS[seed as usize % GENERATORS.len()],
        sources: Sources::start(),
        edition: 0,
        renames: 0,
        files: Vec::new(),
        claims: BTreeMap::new(),
        passwords: BTreeMap::new(),
    };
    chain.write_edition(false);
    let resource = chain.ask();
    let mut operator = chain.launch().start();
    live(&t, &crd(&t, "Thing", &[])).wait_condition("Established", "True");
    retry("the instance", || {
        t.try_apply(&instance(&t, "Thing", json!({"colour": "red", "size": "big"})).to_string())
            .map_err(|_| String::new())
    });
    operator.settle();
    let mut story = format!("the install of a {kind:?} with the seed {seed}");
    chain.assert_nothing_is_lost(&story);

    let mut can_roll_back = false;
    while let Some(mut step) = steps(&mut chain.dice) {
        if step == Step::Rename && kind != Kind::HelmRelease || step == Step::Rollback && !can_roll_back {
            step = Step::Upgrade;
        }
        story += &format!(", {step:?}");
        let mark = operator.mark();
        let was_deployed = resource.condition("Ready")["status"] == "True";
        match step {
            Step::Upgrade | Step::FailingUpgrade | Step::Rename => {
                chain.renames += u32::from(step == Step::Rename);
                chain.write_edition(step == Step::FailingUpgrade);
                chain.ask();
                chain.wait_tried(&operator, mark);
            }
            Step::Rollback => {
                t.evenkeel(&format!("rollback {} --reason=chance", chain.reference())).success();
                chain.assert_nothing_is_lost(&story);
                t.evenkeel(&format!("resume {}", chain.reference())).success();
                operator.settle();
            }
            Step::Restart => {
                operator.restart();
                operator.wait_leading();
                operator.settle();
            }
        }
        can_roll_back = step == Step::Upgrade && was_deployed;
        chain.assert_nothing_is_lost(&story);
        let is_good = matches!(step, Step::Upgrade | Step::Rename);
        let stamps = t.list("ConfigMap", "app.kubernetes.io/managed-by=Helm");
        let is_newest = |stamp: &Value| stamp["data"]["colour"] == format!("edition-{}", chain.edition);
        assert!(!is_good || stamps.iter().any(is_newest), "the upgrade was not made after {story}: {}", resource.get());
    }
}

fn follow_script(kind: Kind, seed: u64, script: &[Step]) {
    let mut steps = script.iter().copied();
    follow(kind, seed, &mut |_| steps.next());
}

#[test]
fn a_chart_release_loses_nothing() {
    follow_script(Kind::ChartRelease, 1, &[Step::Upgrade, Step::Rollback, Step::FailingUpgrade, Step::Upgrade]);
}

#[test]
fn a_helm_release_loses_nothing() {
    let script = [Step::Rename, Step::FailingUpgrade, Step::Upgrade, Step::Rename, Step::FailingUpgrade, Step::Upgrade];
    follow_script(Kind::HelmRelease, 2, &script);
}

#[test]
#[ignore = "takes a minute or two for each seed"]
fn no_kind_loses_anything_in_a_random_chain() {
    let seeds = std::env::var("EVENKEEL_SEEDS").unwrap_or("3..4".into());
    let (first, end) = seeds.split_once("..").expect("EVENKEEL_SEEDS is a range such as 100..120");
    let length = std::env::var("EVENKEEL_STEPS").map_or(8, |steps| steps.parse().expect("EVENKEEL_STEPS is a number"));
    let kinds = [Kind::ChartRelease, Kind::HelmRelease, Kind::Custom, Kind::Istio, Kind::IstioCni, Kind::ZTunnel];
    let all = [Step::Upgrade, Step::Upgrade, Step::FailingUpgrade, Step::Rollback, Step::Rename, Step::Restart];
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        std::thread::scope(|threads| {
            for (kind, index) in kinds.into_iter().zip(0..) {
                let mut left = 0..length;
                let mut step =
                    move |dice: &mut ChaCha8Rng| left.next().map(|_: u32| all[dice.next_u32() as usize % all.len()]);
                threads.spawn(move || follow(kind, seed * 10 + index, &mut step));
            }
        });
    }
}
