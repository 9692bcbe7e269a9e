//! The versions of a made-up chart. Each is valid, and differs from the last in about a quarter of its choices.

use std::collections::HashMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::*;

/// Stands for the namespace in what is cluster-scoped.
pub const SIDE: &str = "$SIDE";

#[derive(Clone, Default)]
pub struct Version {
    /// The objects under `templates/`, hooks included.
    pub templates: Vec<Value>,
    pub crds: Vec<Value>,
}

pub struct Versions {
    dice: ChaCha8Rng,
    /// Each choice's draw, with the version that last looked at it.
    draws: HashMap<String, (u64, u32)>,
    version: u32,
}

impl Versions {
    pub fn new(seed: u64) -> Self {
        Self { dice: ChaCha8Rng::seed_from_u64(seed), draws: HashMap::new(), version: 0 }
    }

    pub fn roll<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.dice.next_u32() as usize % options.len()].clone()
    }

    /// The number behind a choice, which is drawn anew in one version of `rarity`.
    fn draw(&mut self, choice: &str, rarity: u32) -> u64 {
        let (fresh, is_due) = (self.dice.next_u64(), self.dice.next_u32().is_multiple_of(rarity));
        let (draw, seen) = self.draws.entry(choice.into()).or_insert((fresh, self.version));
        if std::mem::replace(seen, self.version) != self.version && is_due {
            *draw = fresh;
        }
        *draw
    }

    /// One of a list of options. Null leaves the field out, and `"null"` writes a null.
    fn pick(&mut self, choice: &str, options: Value) -> Value {
        options[self.draw(choice, 3) as usize % options.as_array().unwrap().len()].clone()
    }

    /// As [`Self::pick`], for a field whose change fails Helm's whole upgrade.
    fn seldom(&mut self, choice: &str, options: Value) -> Value {
        options[self.draw(choice, 40) as usize % options.as_array().unwrap().len()].clone()
    }

    /// Some of the options, in any order. Null if there are none.
    fn some(&mut self, choice: &str, options: Value) -> Value {
        let places = options.as_array().unwrap().iter().enumerate();
        let mut placed: Vec<_> =
            places.map(|(index, item)| (self.draw(&format!("{choice}/{index}"), 5), item)).collect();
        placed.retain(|(place, _)| place % 2 == 0);
        placed.sort_by_key(|(place, _)| *place);
        if placed.is_empty() { Value::Null } else { placed.into_iter().map(|(_, item)| item.clone()).collect() }
    }

    fn texts(&mut self, choice: &str) -> Value {
        let entries =
            ["a", "b", "c"].map(|key| (key, self.pick(&format!("{choice}/{key}"), json!([null, "eA==", "eQ=="]))));
        if entries.iter().all(|(_, value)| value.is_null()) { Value::Null } else { entries.into_iter().collect() }
    }

    fn container(&mut self, of: &str, name: &str, volumes: &Value) -> Value {
        let at = |field: &str| format!("{of}/{name}/{field}");
        let field = json!({"fieldRef": {"fieldPath": "metadata.name"}});
        let optional = json!({"secretKeyRef": {"name": "a", "key": "a", "optional": true}});
        let c = self
            .pick(&at("C"), json!([{"value": "c"}, {"valueFrom": field}, {"valueFrom": optional}, {"value": "null"}]));
        let mut env =
            json!([{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}, with(json!({"name": "C"}), c)]);
        let web = self.pick(&at("web"), json!(["web", "http"]));
        let mut ports = json!([
            {"name": web, "containerPort": self.pick(&at("port"), json!([80, 80, 8080]))},
            {"name": "dns", "containerPort": 80, "protocol": "UDP"},
        ]);
        // Helm 4 can't apply a repeat, so most versions have none.
        if self.pick("repeats", json!([true, false])) == true {
            let more = [
                json!({"name": "A", "value": "2"}),
                json!({"name": "A", "value": "$(A)3"}),
                json!({"name": "C", "value": "d"}),
            ];
            env.as_array_mut().unwrap().extend(more);
            ports
                .as_array_mut()
                .unwrap()
                .extend([json!({"name": "stats", "containerPort": 80}), json!({"containerPort": 80})]);
        }
        let handlers =
            json!([null, {"httpGet": {"port": 80}}, {"tcpSocket": {"port": 80}}, {"exec": {"command": ["true"]}}]);
        let mounts = volumes.as_array().into_iter().flatten();
        let mounts = mounts.map(
            |volume| json!({"name": volume["name"], "mountPath": format!("/{}", volume["name"].as_str().unwrap())}),
        );
        json!({
            "name": name, "image": self.pick(&at("image"), json!(["app:1", "app:2", "app"])),
            "env": self.some(&at("env"), env), "ports": self.some(&at("ports"), ports),
            "args": self.some(&at("args"), json!(["-a", "-b", "-a"])),
            "volumeMounts": self.some(&at("mounts"), mounts.collect()),
            "readinessProbe": self.pick(&at("probe"), handlers.clone()),
            "lifecycle": self.pick(&at("stop"), json!([null, {"preStop": handlers[1]}, {"preStop": handlers[3]}])),
            "resources": self.pick(&at("resources"), json!([null, "null", {"limits": {"cpu": 1}}, {"requests": {"cpu": "500m"}}])),
            "securityContext": self.pick(&at("security"), json!([
                null, {"runAsUser": 1}, {"seccompProfile": {"type": "RuntimeDefault"}},
                {"seccompProfile": {"type": "Localhost", "localhostProfile": "a"}},
            ])),
        })
    }

    fn template(&mut self, of: &str, labels: &Value) -> Value {
        let at = |field: &str| format!("{of}/{field}");
        let sources = json!([
            {"emptyDir": {}}, {"emptyDir": "null"}, {"emptyDir": {"medium": "Memory"}}, {"configMap": {"name": "a"}},
            {"secret": {"secretName": "a"}}, {"persistentVolumeClaim": {"claimName": "data"}},
        ]);
        let volumes = ["data", "cache"].map(|name| with(json!({"name": name}), self.pick(&at(name), sources.clone())));
        let volumes = self.some(&at("volumes"), json!(volumes));
        let mut containers = vec![self.container(of, "main", &volumes)];
        if let Some(name) = self.pick(&at("second"), json!([null, "sidecar", "helper"])).as_str() {
            containers.insert(self.draw(&at("order"), 5) as usize % 2, self.container(of, name, &volumes));
        }
        let repeated = if self.pick("repeats", json!([true, false])) == true { "10.0.0.1" } else { "10.0.0.3" };
        let aliases = [("10.0.0.1", "a"), ("10.0.0.2", "b"), (repeated, "b")];
        let pod = json!({
            "containers": containers, "volumes": volumes,
            "hostAliases": self.some(&at("aliases"), aliases.iter().map(|(ip, name)| json!({"ip": ip, "hostnames": [name]})).collect()),
            "imagePullSecrets": self.some(&at("pull"), aliases.iter().map(|(ip, _)| json!({"name": ip})).collect()),
            "nodeSelector": self.pick(&at("nodes"), json!([{"disk": "a"}, {"zone": "a"}, {"disk": "a", "zone": "b"}])),
            "tolerations": self.some(&at("tolerations"), json!([{"key": "a", "operator": "Exists"}, {"key": "b", "value": "b"}])),
        });
        let account = json!([{}, {"serviceAccountName": "a"}, {"serviceAccountName": ""}, {"serviceAccount": "b"}, {"serviceAccount": "a"}]);
        let metadata = json!({"labels": labels, "annotations": self.texts(&at("annotations"))});
        json!({"metadata": metadata, "spec": with(pod, self.pick(&at("account"), account))})
    }

    fn workload(&mut self, kind: &str) -> Value {
        let at = |field: &str| format!("{kind}/{field}");
        let labels = json!({"app": kind, "tier": self.seldom(&at("tier"), json!([null, "a", "b"]))});
        let (field, other, tuned) = match kind {
            "Deployment" => ("strategy", "Recreate", json!({"maxSurge": 2})),
            "DaemonSet" => ("updateStrategy", "OnDelete", json!({"maxUnavailable": 2})),
            _ => ("updateStrategy", "OnDelete", json!({"partition": 1})),
        };
        let strategies =
            json!([null, {"type": other}, {"type": other, "rollingUpdate": "null"}, {"rollingUpdate": tuned}]);
        let mut spec = json!({
            "selector": {"matchLabels": labels}, "template": self.template(kind, &labels),
            field: self.pick(&at("strategy"), strategies), "minReadySeconds": self.pick(&at("ready"), json!([null, 0, 1])),
        });
        if kind != "DaemonSet" {
            spec["replicas"] = self.pick(&at("replicas"), json!([0, 0, 0, null, "null"]));
        }
        if kind == "StatefulSet" {
            spec["serviceName"] = self.seldom(&at("service"), json!([null, "a", "b"]));
        }
        with(plain("apps/v1", kind, &kind.to_lowercase()), json!({"spec": spec}))
    }

    fn tasks(&mut self) -> [Value; 2] {
        let pod = with(self.template("CronJob", &json!({"app": "cron"})), json!({"spec": {"restartPolicy": "Never"}}));
        let timed = json!({"schedule": "0 0 1 1 *", "suspend": true, "jobTemplate": {"spec": {"template": pod}}});
        let env = json!([null, [{"name": "A", "value": "1"}, {"name": "A", "value": "$(A)2"}], [{"name": "A", "value": "1"}]]);
        let main = json!({"name": "main", "image": "app:1", "env": self.seldom("Job/env", env)});
        let once = json!({"suspend": true, "backoffLimit": self.pick("Job/limit", json!([null, 1])), "template": {"spec": {"containers": [main]}}});
        [
            with(plain("batch/v1", "CronJob", "timed"), json!({"spec": timed})),
            with(job("once", ""), json!({"spec": once})),
        ]
    }

    fn service(&mut self) -> Value {
        let web = json!({
            "name": self.pick("Service/name", json!(["web", "http"])), "port": self.pick("Service/port", json!([80, 8080])),
            "targetPort": self.pick("Service/target", json!([null, "web", 81])),
        });
        let others = self.some(
            "Service/ports",
            json!([{"name": "dns", "port": 80, "protocol": "UDP"}, {"name": "tls", "port": 443}]),
        );
        let ports = Value::from_iter(others.as_array().into_iter().flatten().cloned().chain([web]));
        let types = json!([
            {}, {"type": "ClusterIP", "sessionAffinity": "ClientIP"}, {"type": "NodePort"},
            {"type": "NodePort", "externalTrafficPolicy": "Local"}, {"type": "LoadBalancer"},
            {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "loadBalancerSourceRanges": ["10.0.0.0/8"]},
            {"type": "ExternalName", "externalName": "example.com"},
        ]);
        let spec = with(
            json!({"ports": ports, "selector": self.texts("Service/selector").as_object().map(|texts| {
                Value::from_iter(texts.iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| (key.clone(), "a")))
            })}),
            self.pick("Service/type", types),
        );
        with(plain("v1", "Service", "door"), json!({"spec": spec}))
    }

    /// The objects that take no helper to make.
    fn small_objects(&mut self) -> Vec<Value> {
        const RBAC: &str = "rbac.authorization.k8s.io/v1";
        let rules =
            json!(["pods", "services"].map(|name| json!({"apiGroups": [""], "resources": [name], "verbs": ["get"]})));
        let subjects = json!([{"kind": "User", "name": "a"}, {"kind": "Group", "name": "b"}]);
        let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": self.seldom("role", json!(["a", "b"]))});
        let budget = self.pick(
            "budget",
            json!([{"minAvailable": 1}, {"maxUnavailable": "50%"}, {"minAvailable": "null", "maxUnavailable": 1}]),
        );
        let traffic = json!({"podSelector": {}, "egress": self.pick("egress", json!([null, [{}]])), "policyTypes": self.pick("types", json!([null, null, ["Egress"]]))});
        let backends = json!([
            {"service": {"name": "door", "port": {"number": 80}}}, {"service": {"name": "door", "port": {"name": "web"}}},
            {"resource": {"kind": "Bucket", "name": "a"}},
        ]);
        let metric = json!({"type": "Resource", "resource": {"name": "memory", "target": {"type": "Utilization", "averageUtilization": 60}}});
        let scaler = self.pick(
            "scaler",
            json!([
                {"apiVersion": "autoscaling/v1", "spec": {"targetCPUUtilizationPercentage": 50}},
                {"spec": {"metrics": [metric]}}, {"spec": {"minReplicas": 2, "metrics": [metric]}},
            ]),
        );
        let scaler = with(
            json!({"spec": {"maxReplicas": 3, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "other"}}}),
            scaler,
        );
        let [data, secret] = [("map", ["data", "binaryData"]), ("secret", ["data", "stringData"])]
            .map(|(choice, fields)| json!({self.pick(choice, json!(fields)).as_str().unwrap(): self.texts(choice)}));
        let references = json!([{"name": "a"}, {"name": "b"}]);
        let objects = [
            ("v1", "ConfigMap", data),
            (
                "v1",
                "Secret",
                with(secret, json!({"type": self.seldom("type", json!([null, "Opaque", "example.com/a"]))})),
            ),
            (
                "v1",
                "ServiceAccount",
                json!({"secrets": self.some("secrets", references.clone()), "imagePullSecrets": self.some("pull", references)}),
            ),
            (RBAC, "Role", json!({"rules": self.some("rules", rules)})),
            (RBAC, "RoleBinding", json!({"roleRef": role, "subjects": self.some("subjects", subjects)})),
            (
                "policy/v1",
                "PodDisruptionBudget",
                json!({"spec": with(budget, json!({"selector": {"matchLabels": {"app": "a"}}}))}),
            ),
            ("networking.k8s.io/v1", "NetworkPolicy", json!({"spec": traffic})),
            ("networking.k8s.io/v1", "Ingress", json!({"spec": {"defaultBackend": self.pick("backend", backends)}})),
            ("autoscaling/v2", "HorizontalPodAutoscaler", scaler),
        ];
        objects.into_iter().map(|(version, kind, content)| with(plain(version, kind, "a"), content)).collect()
    }

    /// A CRD whose two versions have different fields and no conversion, and an instance in either.
    fn widgets(&mut self) -> [Value; 2] {
        let (text, group) = (json!({"type": "string"}), format!("{SIDE}.example.com"));
        let part = json!({"type": "object", "required": ["name"], "properties": {"name": text, "size": {"type": "integer", "default": 1}}});
        let version = |name: &str, own: Value| {
            let shared = json!({
                "parts": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "items": part},
                "tags": {"type": "array", "x-kubernetes-list-type": "set", "items": text}, "colour": text,
                "fixed": {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is for good"}]},
                "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
            });
            let schema =
                json!({"type": "object", "properties": {"spec": {"type": "object", "properties": with(shared, own)}}});
            json!({"name": name, "served": true, "storage": name == "v1", "schema": {"openAPIV3Schema": schema}})
        };
        let files = json!({"files": {"type": "array", "items": text}});
        let names =
            json!({"kind": "Widget", "plural": "widgets", "categories": self.some("categories", json!(["a", "b"]))});
        let versions =
            [version("v1beta1", json!({"files": files["files"]})), version("v1", with(files, json!({"paths": text})))];
        let definition = json!({"spec": {"group": group, "scope": "Namespaced", "names": names, "versions": versions}});
        let (version, paths) =
            if self.pick("Widget/version", json!([1, 2])) == 1 { ("v1beta1", Value::Null) } else { ("v1", json!("a")) };
        let size = self.pick("size", json!([null, 2]));
        let spec = json!({
            "paths": paths, "files": self.some("files", json!(["a", "b"])), "tags": self.some("tags", json!(["a", "b"])),
            "parts": self.some("parts", json!([{"name": "a"}, {"name": "b", "size": size}])),
            "colour": self.pick("colour", json!([null, "null", "red"])), "fixed": self.seldom("fixed", json!(["a", "b"])),
            "free": self.pick("free", json!([null, {"a": {"b": 1}}, {"a": {"c": 1}}, {"a": "flat"}, {"d": [1]}])),
        });
        [
            with(plain("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("widgets.{group}")), definition),
            with(plain(&format!("{group}/{version}"), "Widget", "a"), json!({"spec": spec})),
        ]
    }

    pub fn next(&mut self) -> Version {
        self.version += 1;
        let mut optional = self.small_objects();
        optional.extend(["Deployment", "StatefulSet", "DaemonSet"].map(|kind| self.workload(kind)));
        optional.extend(self.tasks());
        let [definition, widget] = self.widgets();
        optional.extend([self.service(), claim("data"), widget]);
        let mut version = Version::default();
        for object in optional {
            let at = |field: &str| format!("{}/metadata/{field}", object["kind"]);
            let metadata = json!({"annotations": self.texts(&at("annotations")), "labels": self.pick(&at("labels"), json!([null, "null", {"a": "b"}]))});
            if !self.draw(&at("exists"), 4).is_multiple_of(8) {
                version.templates.push(with(object, json!({"metadata": metadata})));
            }
        }
        let wanderer = config_map("wanderer", self.texts("wanderer"));
        match self
            .pick("wanderer", json!(["templates", "pre-install,pre-upgrade", "post-install,post-upgrade"]))
            .as_str()
        {
            Some("templates") => version.templates.push(wanderer),
            events => version.templates.push(hook(events.unwrap(), wanderer)),
        }
        // Helm can't install a CRD from `templates/` together with an instance, so the first version has it in `crds/`.
        let is_template = self.draw("definition", 5).is_multiple_of(2) && self.version > 1;
        if is_template { &mut version.templates } else { &mut version.crds }.push(definition);
        version.templates.iter_mut().chain(&mut version.crds).for_each(resolve_nulls);
        version
    }
}

fn resolve_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            let is_given = !field.is_null();
            resolve_nulls(field);
            is_given
        }),
        Value::Array(items) => items.iter_mut().for_each(resolve_nulls),
        _ if value == "null" => *value = Value::Null,
        _ => {}
    }
}
