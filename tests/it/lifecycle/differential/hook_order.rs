//! Seeded chains of changes with many hooks, taken through the operator in one namespace and through real Helm in another.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;

const STEPS: u64 = 6;

struct Dice(ChaCha8Rng);

impl Dice {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.0.next_u32() as usize % options.len()].clone()
    }

    /// About two in three of the options, in their order.
    fn some<T>(&mut self, options: impl IntoIterator<Item = T>) -> Vec<T> {
        options.into_iter().filter(|_| self.pick(&[true, true, false])).collect()
    }

    fn texts(&mut self) -> Value {
        self.some(["a", "b", "c"]).into_iter().map(|key| (key, self.pick(&["eA==", "eQ=="]))).collect()
    }

    fn deployment(&mut self) -> Value {
        let from_name = json!({"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
        let sources = [json!({"value": "1"}), json!({"value": "2"}), from_name];
        let env = ["A", "B", "C"].map(|name| with(json!({"name": name}), self.pick(&sources)));
        let probe = self.pick(&[json!({"httpGet": {"port": 80}}), json!({"tcpSocket": {"port": 80}}), Value::Null]);
        let main = json!({
            "name": "main", "image": self.pick(&["app:1", "app:2"]), "env": self.some(env), "readinessProbe": probe,
            "ports": self.some([80, 443].map(|port| json!({"containerPort": port}))),
        });
        let containers = [vec![main], self.some([json!({"name": "sidecar", "image": "app:1"})])].concat();
        let volumes =
            [json!({"emptyDir": {}}), json!({"configMap": {"name": "a"}}), json!({"secret": {"secretName": "a"}})];
        let pod = json!({"containers": containers, "volumes": [with(json!({"name": "data"}), self.pick(&volumes))]});
        let spec = json!({
            "replicas": 0, "strategy": {"type": self.pick(&["Recreate", "RollingUpdate"])},
            "template": {"metadata": {"annotations": with(self.texts(), json!({"always": "there"}))}, "spec": pod},
        });
        with(workload("Deployment", "app", ""), json!({"spec": spec}))
    }

    fn service(&mut self) -> Value {
        let ports = [json!({"name": "web", "port": self.pick(&[80, 8080]), "targetPort": 80})];
        let spec = json!({"type": self.pick(&["ClusterIP", "NodePort"]), "ports": ports, "selector": {"app": "app"}});
        with(plain("v1", "Service", "door"), json!({"spec": spec}))
    }

    fn hook(&mut self, index: usize) -> Value {
        let events = ["pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete"];
        let events = [self.some(events), vec!["test"]].concat().join(",");
        // Without before-hook-creation, Helm stumbles over what an earlier step left.
        let policy = self.pick(&["before-hook-creation", "before-hook-creation,hook-succeeded"]);
        let annotations = json!({"helm.sh/hook-weight": self.pick(&["-1", "0", "2", "10", "x"]), "helm.sh/hook-delete-policy": policy});
        let object = plain("v1", ["Secret", "ConfigMap"][index % 2], &format!("hook-{index}"));
        annotated(hook(&events, with(object, json!({"data": self.texts()}))), annotations)
    }

    fn objects(&mut self) -> Vec<Value> {
        let mut objects = vec![self.deployment()];
        let mut optional = vec![self.service(), kept(config_map("kept", json!({"a": "b"})))];
        for (kind, name) in [("ConfigMap", "a"), ("ConfigMap", "b"), ("Secret", "a")] {
            let object = with(plain("v1", kind, name), json!({"data": self.texts()}));
            optional.push(annotated(object, with(self.texts(), json!({"always": "there"}))));
        }
        optional.extend((0..4).map(|index| self.hook(index)));
        objects.extend(self.some(optional));
        objects
    }
}

/// The live objects, without what the server draws and what only says who wrote them where.
fn snapshot(t: &Scenario) -> BTreeMap<String, Value> {
    const INCIDENTAL: [&str; 14] = [
        "uid",
        "resourceVersion",
        "creationTimestamp",
        "generation",
        "managedFields",
        "namespace",
        "status",
        "clusterIP",
        "clusterIPs",
        "nodePort",
        "meta.helm.sh/release-namespace",
        "deployment.kubernetes.io/revision",
        "evenkeel.dev/release",
        "evenkeel.dev/hook-run",
    ];
    fn strip(value: &mut Value) {
        match value {
            Value::Object(fields) => fields.retain(|name, field| {
                strip(field);
                !(INCIDENTAL.contains(&name.as_str()) || name == "labels" && *field == json!({}))
            }),
            Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    let mut objects = BTreeMap::new();
    for kind in ["ConfigMap", "Secret", "Service", "Deployment"] {
        for mut object in t.list(kind, "owner!=helm,app.kubernetes.io/managed-by!=evenkeel") {
            strip(&mut object);
            objects.insert(format!("{kind}/{}", name_of(&object)), object);
        }
    }
    objects
}

fn agrees_with(helm: Program, flags: &[&str], seed: u64) {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let (operator, theirs) = (t.start_operator(), t.another_namespace("helm"));
    let (person, audit) = (t.control_plane().new_user().unwrap(), t.control_plane().audit());
    let compare = |step: &str, arguments: &[&str], through_operator: &dyn Fn()| {
        let (mark, helms_mark) = (operator.mark(), block_on(audit.mark()).unwrap());
        run(person.command(helm.path().unwrap()).args(["--namespace", &theirs.namespace]).args(arguments)).success();
        through_operator();
        let hooks =
            |requests: Vec<Request>| Vec::from_iter(changes(&requests).into_iter().filter(|c| c.contains("hook-")));
        let helms = hooks(block_on(audit.requests_since(helms_mark, person.name())).unwrap());
        assert_eq!(hooks(operator.writes_since(mark)), helms, "seed {seed}, {step}");
        let (ours, helms) = (snapshot(&t), snapshot(&theirs));
        for name in ours.keys().chain(helms.keys()) {
            assert_eq!(json!(ours.get(name)).to_string(), json!(helms.get(name)).to_string(), "seed {seed}, {step}");
        }
        assert_eq!(t.revisions("web"), theirs.revisions("web"), "seed {seed}, {step}");
    };
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
    for revision in 1..=STEPS {
        let objects = dice.objects();
        let (chart, values) = (chart.to_string(), values_flag(&t, &objects));
        let arguments = [&["upgrade", "--install", "web", &chart, &values], flags].concat();
        let through_operator = || drop(deploy(&t, &objects, json!({})).wait_revision(revision));
        compare(&format!("revision {revision}"), &arguments, &through_operator);
    }
    compare("uninstall", &["uninstall", "web"], &|| remove(&t.object("ChartRelease", "web")));
}

/// Helm 4's own server-side apply can't change a Deployment's strategy.
const CLIENT_SIDE: &[&str] = &["--server-side=false"];

#[test]
fn a_chain_of_changes_gives_the_objects_and_the_hook_order_of_helm_3() {
    agrees_with(Program::Helm3, &[], 3);
}

#[test]
fn a_chain_of_changes_gives_the_objects_and_the_hook_order_of_helm_4() {
    agrees_with(Program::Helm4, CLIENT_SIDE, 4);
}

#[test]
#[ignore = "takes some minutes"]
fn many_more_chains_agree_with_both_helms() {
    for seed in 10..15 {
        agrees_with(Program::Helm3, &[], seed);
        agrees_with(Program::Helm4, CLIENT_SIDE, seed + 10);
    }
}
