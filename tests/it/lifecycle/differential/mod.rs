//! Seeded chains of chart versions, each taken through the operator, Helm 3 and Helm 4 in a namespace of their own.
//!
//! After each step our objects must mean what a fresh install's do, and keep what others added. Where either Helm has
//! upgraded in place we must have replaced nothing. Then the operator must rest. Between the steps our objects change
//! hands. `EVENKEEL_SEEDS`, such as `100..120`, chooses the chains of the long run.

mod hook_order;
mod meaning;
mod versions;

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use self::meaning::{THEIRS, differences, meaning};
use self::versions::{SIDE, Version, Versions};
use super::*;

/// What happens to our release between two versions.
#[derive(Clone, Copy, Debug)]
enum Interlude {
    Nothing,
    OthersAdd,
    Restore,
    LoseManagers,
    ShareFields,
    /// The release is removed, and this program installs the version that it had.
    Adopt(Program),
}

const INTERLUDES: [Interlude; 10] = [
    Interlude::Nothing,
    Interlude::OthersAdd,
    Interlude::OthersAdd,
    Interlude::Restore,
    Interlude::Restore,
    Interlude::LoseManagers,
    Interlude::ShareFields,
    Interlude::Adopt(Program::Helm3),
    Interlude::Adopt(Program::Helm4),
    Interlude::Adopt(Program::Kubectl),
];

fn placed(t: &Scenario, objects: &[Value]) -> Vec<Value> {
    serde_json::from_str(&json!(objects).to_string().replace(SIDE, &t.namespace)).unwrap()
}

fn is_hook(object: &Value) -> bool {
    !object["metadata"]["annotations"]["helm.sh/hook"].is_null()
}

fn is_crd(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition"
}

fn title(object: &Value) -> String {
    format!("{}/{}", object["kind"].as_str().unwrap(), name_of(object))
}

/// The chart `name`, whose objects belong in the namespace of `t`.
fn write_chart(t: &Scenario, name: &str, number: usize, version: &Version) -> ChartFolder {
    let [templates, crds] = [&version.templates, &version.crds].map(|objects| {
        String::from_iter(
            placed(t, objects).iter().map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap())),
        )
    });
    let files = [("templates/all.yaml", &*templates), ("crds/all.yaml", &*crds)];
    t.chart(name, &format!("1.0.{number}"), &files[..1 + usize::from(!crds.is_empty())])
}

/// Installs a version with Helm. Helm 4 falls back on a client-side apply, which takes repeats.
fn install_with(t: &Scenario, helm: Program, name: &str, version: &Version) {
    let install = format!("install web {} --take-ownership", write_chart(t, name, 0, version));
    let try_install = |flag: &str| {
        // Helm wants the kind to be served before it installs an instance.
        for definition in placed(t, &version.templates).into_iter().filter(is_crd) {
            t.apply(&owned_by(t, "web", definition).to_string()).wait_condition("Established", "True");
        }
        t.run(helm, &format!("{install} {flag}"))
    };
    let output = try_install("");
    if helm == Program::Helm4 && output.code != Some(0) {
        drop(t.run(helm, "uninstall web --no-hooks"));
        remove_all(t, version);
        try_install("--server-side=false").success();
    } else {
        output.success();
    }
}

/// Deletes a version's objects, and the instances of its CRD with it.
fn remove_all(t: &Scenario, version: &Version) {
    let objects = placed(t, &[&version.templates[..], &version.crds].concat());
    let handles =
        Vec::from_iter(objects.iter().filter(|object| object["kind"] != "Widget").map(|object| live(t, object)));
    handles
        .iter()
        .for_each(|object| drop(object.send("DELETE", "?propagationPolicy=Background", "application/json", None)));
    handles.iter().for_each(Object::wait_gone);
}

struct Chain {
    t: Scenario,
    /// An empty namespace, in which a dry run shows an object as a fresh install has it.
    fresh: Scenario,
    helms: [(Program, Scenario); 2],
    operator: Operator,
    deployed: Version,
    number: usize,
    /// How often each outcome came about, for the long run's report.
    tally: BTreeMap<String, usize>,
}

impl Chain {
    fn start(first: Version) -> Self {
        let t = Scenario::new();
        let operator = t.start_operator();
        let helms =
            [(Program::Helm3, "three"), (Program::Helm4, "four")].map(|(helm, name)| (helm, t.another_namespace(name)));
        helms.iter().for_each(|(helm, side)| install_with(side, *helm, &format!("{}-0", side.namespace), &first));
        let fresh = t.another_namespace("fresh");
        let mut chain =
            Self { t, fresh, helms, operator, deployed: Version::default(), number: 0, tally: BTreeMap::new() };
        chain.deploy(&first);
        assert_eq!(chain.unlike_fresh(&first), [""; 0]);
        chain.deployed = first;
        chain
    }

    fn count(&mut self, what: String) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// Has the operator apply a version, and come to rest.
    fn deploy(&mut self, version: &Version) {
        self.number += 1;
        write_chart(&self.t, "ours", self.number, version);
        let chart = json!({"name": "ours", "version": format!("1.0.{}", self.number)});
        let web = self.t.release(
            "web",
            json!({"chart": chart, "onImmutable": "Recreate", "volumeClaims": "Prune", "adoptionPolicy": "Objects"}),
        );
        let ended = web.wait_until("to be applied or refused", |web| {
            let conditions = web["status"]["conditions"].as_array().into_iter().flatten();
            let mut outcomes = conditions
                .filter(|it| it["type"] == "Reconciled" && it["observedGeneration"] == web["metadata"]["generation"]);
            outcomes.any(|it| !["Progressing", "ChartNotFound"].contains(&it["reason"].as_str().unwrap()))
        });
        assert_eq!(web.condition("Reconciled")["status"], "True", "{:#}", ended["status"]["conditions"]);
        let mark = self.operator.mark();
        web.poke();
        self.assert_rests_since(mark);
    }

    /// Status may still follow the workloads' readiness.
    fn assert_rests_since(&self, mark: Mark) {
        self.operator.settle();
        let writes = self.operator.writes_since(mark).into_iter();
        let writes = writes.filter(|write| !["chartreleases/status", "events"].contains(&&*write.resource));
        assert_eq!(Vec::from_iter(writes.map(|write| write.to_string())), [""; 0]);
        let web = self.t.object("ChartRelease", "web");
        assert_eq!([web.condition("Drifted"), web.condition("Contested")], [Value::Null, Value::Null]);
    }

    /// The deployed objects that stay in their namespace, as the chart has them and as they are.
    fn objects(&self) -> Vec<(Value, Object)> {
        let objects = placed(&self.t, &self.deployed.templates).into_iter();
        let objects = objects.filter(|object| !is_hook(object) && !is_crd(object));
        objects.map(|object| (object.clone(), live(&self.t, &object))).collect()
    }

    fn undergo(&mut self, interlude: Interlude) {
        let (t, mark) = (self.t.clone(), self.operator.mark());
        for (manifest, object) in self.objects() {
            match interlude {
                Interlude::OthersAdd => add_to(&object),
                Interlude::LoseManagers => object.patch(json!({"metadata": {"managedFields": [{}]}})),
                // The server refuses this of some manifests, such as those with repeats.
                Interlude::ShareFields => {
                    drop(object.send(
                        "PATCH",
                        "?fieldManager=kubectl",
                        "application/apply-patch+yaml",
                        Some(&manifest),
                    ));
                }
                _ => {}
            }
        }
        match interlude {
            Interlude::Restore => self.restore(),
            Interlude::Adopt(program) => {
                remove(&t.object("ChartRelease", "web"));
                remove_all(&t, &self.deployed);
                return match program {
                    Program::Kubectl => create_with_kubectl(&t, &self.deployed),
                    helm => install_with(&t, helm, &format!("adopted-{}", self.number), &self.deployed),
                };
            }
            _ => {}
        }
        self.assert_rests_since(mark);
    }

    fn restore(&self) {
        self.operator.signal(Signal::STOP);
        let mut items = Vec::new();
        for (_, object) in self.objects().into_iter().filter(|(manifest, _)| manifest["kind"] != "Job") {
            let mut saved = object.get();
            saved.as_object_mut().unwrap().remove("status");
            saved["metadata"]
                .as_object_mut()
                .unwrap()
                .retain(|name, _| ["name", "labels", "annotations"].contains(&&**name));
            items.push(saved);
            remove(&object);
        }
        create_as(&self.t, "backup", &json!({"apiVersion": "v1", "kind": "List", "items": items}));
        self.operator.signal(Signal::CONT);
    }

    /// Takes over what another program has installed, which must change no object.
    fn adopt_as_it_is(&mut self) {
        let content = |(_, object): &(Value, Object)| json!([object.field("/spec"), object.field("/data")]);
        let before = Vec::from_iter(self.objects().iter().map(content));
        self.deploy(&self.deployed.clone());
        assert_eq!(
            differences("", &json!(Vec::from_iter(self.objects().iter().map(content))), &json!(before)),
            [""; 0]
        );
    }

    fn as_fresh(&self, object: &Value) -> Value {
        let object = &placed(if is_crd(object) { &self.fresh } else { &self.t }, std::slice::from_ref(object))[0];
        // The server gives a Job that has no labels those of its Pods, and under Helm each object has one.
        let object = &with(object.clone(), json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}}));
        let created = live(&self.fresh, object).try_create(object).unwrap();
        meaning(&self.t, &serde_json::from_str(&created.to_string().replace(&self.fresh.namespace, SIDE)).unwrap())
    }

    fn unlike_fresh(&self, version: &Version) -> Vec<String> {
        let compare = |object: &Value| {
            let found = live(&self.t, &placed(&self.t, std::slice::from_ref(object))[0]).find().unwrap_or_default();
            differences(&title(object), &meaning(&self.t, &found), &self.as_fresh(object))
        };
        version.templates.iter().chain(&version.crds).flat_map(compare).collect()
    }

    /// Has each Helm make the upgrade, and returns those that succeed. One that fails starts again from the new version.
    fn upgrade_with_helms(&mut self, next: &Version) -> Vec<Program> {
        let mut succeeded = Vec::new();
        for (helm, side) in self.helms.clone() {
            let chart = write_chart(&side, &side.namespace, self.number, next);
            let is_done = side.run(helm, &format!("upgrade web {chart} --take-ownership")).code == Some(0);
            let unlike = |object: &&Value| {
                let found = live(&side, &placed(&side, std::slice::from_ref(object))[0]).find();
                found.is_none_or(|found| meaning(&side, &found) != self.as_fresh(object))
            };
            let outcome = match is_done {
                true if next.templates.iter().find(unlike).is_none() => "ends as a fresh install, and as we do",
                true => "succeeds, but ends unlike a fresh install",
                false => "fails",
            };
            self.count(format!("{helm} {outcome}"));
            succeeded.extend(is_done.then_some(helm));
            if !is_done {
                drop(side.run(helm, "uninstall web --no-hooks"));
                [&self.deployed, next].into_iter().for_each(|version| remove_all(&side, version));
                install_with(&side, helm, &format!("{}-{}", side.namespace, self.number), next);
            }
        }
        succeeded
    }

    fn upgrade(&mut self, next: Version) {
        let before =
            Vec::from_iter(self.objects().into_iter().map(|(manifest, object)| (manifest, object.get(), object)));
        self.deploy(&next);
        let mut faults = self.unlike_fresh(&next);
        let helms = self.upgrade_with_helms(&next);
        let wanted = placed(&self.t, &next.templates);
        for (manifest, was, object) in before {
            let (name, successor) = (title(&manifest), wanted.iter().find(|new| title(new) == title(&manifest)));
            let Some(successor) = successor else {
                eventually(&format!("{name} to be pruned"), || !object.exists());
                continue;
            };
            let is = live(&self.t, successor).find().unwrap_or_default();
            if is["metadata"]["uid"] != was["metadata"]["uid"] {
                self.count("objects replaced".into());
                let needless = helms.first().filter(|_| !is_hook(successor));
                faults.extend(needless.map(|helm| format!("{name} was replaced, and {helm} changed it in place")));
                continue;
            }
            let additions = |object: &Value| object.to_string().matches(&format!("\"{THEIRS}\"")).count();
            faults.extend((additions(&is) != additions(&was)).then(|| format!("{name} lost what others added")));
            let [from, to] = [&was, &is].map(|object| object["metadata"]["generation"].as_u64().unwrap_or_default());
            let has_pods = !is["spec"]["template"].is_null();
            faults.extend((has_pods && to > from + 1).then(|| format!("{name} went from generation {from} to {to}")));
        }
        let is_named = |object: &&Value| faults.iter().any(|fault| fault.starts_with(&title(object)));
        let [old, new] = [&self.deployed, &next].map(|it| json!(Vec::from_iter(it.templates.iter().filter(is_named))));
        assert!(faults.is_empty(), "{faults:#?}\nfrom {old}\nto {new}");
        self.count("upgrades".into());
        self.deployed = next;
    }
}

fn create_with_kubectl(t: &Scenario, version: &Version) {
    let objects = placed(t, &[&version.templates[..], &version.crds].concat());
    let (definitions, others): (Vec<_>, Vec<_>) =
        objects.into_iter().filter(|object| !is_hook(object)).partition(is_crd);
    create_as(t, "kubectl-create", &definitions[0]);
    live(t, &definitions[0]).wait_condition("Established", "True");
    create_as(t, "kubectl-create", &json!({"apiVersion": "v1", "kind": "List", "items": others}));
}

fn add_to(object: &Object) {
    object.edit(|live| {
        live["metadata"]["annotations"][THEIRS] = "stays".into();
        if live["kind"] == "ConfigMap" {
            live["data"][THEIRS] = "stays".into();
        } else if live["apiVersion"] == "apps/v1" {
            let containers = live["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
            let env = &mut containers.iter_mut().find(|container| container["name"] == "main").unwrap()["env"];
            let others = env.as_array().into_iter().flatten().filter(|variable| variable["name"] != THEIRS).cloned();
            *env = others.chain([json!({"name": THEIRS, "value": "stays"})]).collect();
        }
    });
}

fn follow(seed: u64, steps: usize) -> BTreeMap<String, usize> {
    let mut versions = Versions::new(seed);
    let mut chain = Chain::start(versions.next());
    for step in 1..=steps {
        let (interlude, is_gradual) = (versions.roll(&INTERLUDES), versions.roll(&[true, false]));
        eprintln!("seed {seed}, step {step}, after {interlude:?}");
        chain.undergo(interlude);
        // Without a manifest to go by, nobody can tell kubectl's fields from additions.
        if matches!(interlude, Interlude::Adopt(program) if is_gradual || program == Program::Kubectl) {
            chain.adopt_as_it_is();
        }
        chain.upgrade(versions.next());
    }
    remove(&chain.t.object("ChartRelease", "web"));
    chain.tally
}

#[test]
fn a_chain_of_versions_ends_each_step_where_a_fresh_install_would() {
    follow(1, 4);
}

#[test]
#[ignore = "takes a minute or so for each seed"]
fn many_chains_end_each_step_where_a_fresh_install_would() {
    let seeds = std::env::var("EVENKEEL_SEEDS").unwrap_or("100..110".into());
    let (first, end) = seeds.split_once("..").expect("EVENKEEL_SEEDS is a range such as 100..120");
    let (mut tally, mut failed) = (BTreeMap::<String, usize>::new(), Vec::new());
    let seeds = Vec::from_iter(first.parse().unwrap()..end.parse().unwrap());
    // A chain spends much of its time waiting, so three run at once.
    let outcomes: Vec<_> = std::thread::scope(|threads| {
        let follow_each =
            |seeds: &[u64]| Vec::from_iter(seeds.iter().map(|&seed| (seed, catch_unwind(|| follow(seed, 8)))));
        let shares = Vec::from_iter(
            seeds.chunks(seeds.len().div_ceil(3)).map(|share| threads.spawn(move || follow_each(share))),
        );
        shares.into_iter().flat_map(|share| share.join().unwrap()).collect()
    });
    for (seed, outcome) in outcomes {
        match outcome {
            Ok(counts) => counts.into_iter().for_each(|(what, count)| *tally.entry(what).or_default() += count),
            Err(_) => failed.push(seed),
        }
    }
    eprintln!("{tally:#?}");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
