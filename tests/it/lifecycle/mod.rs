//! A release from its first install to its removal. Most tests use one chart, which renders the objects in its values.

mod adoption;
mod applying;
mod corpus;
mod crds;
mod deletion;
mod differential;
mod failure;
mod generated;
mod history;
mod hooks;
mod mishaps;
mod people;
mod public_secrets;
mod public_upgrades;
mod readiness;
mod restore;
mod sail;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::*;

pub const OBJECTS: &str = "{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}\n";

/// A password that is drawn anew at each render, and one that is kept by `lookup`.
pub const PASSWORDS: &str = r#"
{{- $old := lookup "v1" "Secret" .Release.Namespace "passwords" }}
apiVersion: v1
kind: Secret
metadata: {name: passwords}
data:
  drawn: {{ randAlphaNum 16 | b64enc }}
  kept: {{ dig "data" "kept" (randAlphaNum 16 | b64enc) $old }}
"#;

pub const IMAGE: &str = "/spec/template/spec/containers/0/image";

/// The chart `any`, with `more` files.
pub fn any_chart(t: &Scenario, more: &[(&str, &str)]) -> ChartFolder {
    t.chart("any", "1.0.0", &[&[("templates/objects.yaml", OBJECTS)], more].concat())
}

/// A scenario with the chart `any` and an operator.
pub fn start() -> (Scenario, Operator) {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let operator = t.start_operator();
    (t, operator)
}

/// Asks for the release `web` of these objects. `spec` holds its other fields.
#[track_caller]
pub fn deploy(t: &Scenario, objects: &[Value], spec: Value) -> Object {
    t.release("web", with(json!({"chart": {"name": "any"}, "values": {"objects": objects}}), spec))
}

/// Helm's flag for the values that [`deploy`] would give.
pub fn values_flag(t: &Scenario, objects: &[Value]) -> String {
    let file = t.scratch().join("values.json");
    std::fs::write(&file, json!({"objects": objects}).to_string()).unwrap();
    format!("--values={}", file.display())
}

/// Merges maps, and replaces anything else.
pub fn with(mut base: Value, over: Value) -> Value {
    match (&mut base, over) {
        (Value::Object(fields), Value::Object(over)) => {
            for (name, value) in over {
                let old = fields.remove(&name).unwrap_or_default();
                fields.insert(name, with(old, value));
            }
            base
        }
        (_, over) => over,
    }
}

pub fn annotated(object: Value, annotations: Value) -> Value {
    with(object, json!({"metadata": {"annotations": annotations}}))
}

pub fn plain(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub fn config_map(name: &str, data: Value) -> Value {
    with(plain("v1", "ConfigMap", name), json!({"data": data}))
}

pub fn settings(colour: &str) -> Value {
    config_map("settings", json!({"colour": colour}))
}

/// A Deployment, DaemonSet or StatefulSet.
pub fn workload(kind: &str, name: &str, image: &str) -> Value {
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": image}]}});
    with(
        plain("apps/v1", kind, name),
        json!({"spec": {"selector": {"matchLabels": {"app": name}}, "template": template}}),
    )
}

pub fn job(name: &str, image: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]});
    with(plain("batch/v1", "Job", name), json!({"spec": {"backoffLimit": 0, "template": {"spec": pod}}}))
}

pub fn claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    with(plain("v1", "PersistentVolumeClaim", name), json!({"spec": spec}))
}

/// A workload or Job whose Pods `hold` or `fail`.
pub fn whose_pods(outcome: &str, object: Value) -> Value {
    with(object, json!({"spec": {"template": {"metadata": {"annotations": {OUTCOME_ANNOTATION: outcome}}}}}))
}

/// Changes the outcome of the Pods with a label, once there are some. None lets them go on.
#[track_caller]
pub fn set_outcome(t: &Scenario, selector: &str, outcome: Option<&str>) {
    eventually(&format!("a Pod with {selector}"), || !t.list("Pod", selector).is_empty());
    for pod in t.list("Pod", selector) {
        let patch = json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: outcome}}});
        // The Pod of an older template may have gone meanwhile.
        t.object("Pod", name_of(&pod)).try_patch(patch).ok();
    }
}

pub fn hook(events: &str, object: Value) -> Value {
    annotated(object, json!({"helm.sh/hook": events}))
}

pub fn kept(object: Value) -> Value {
    annotated(object, json!({"helm.sh/resource-policy": "keep"}))
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// The CRD of a kind in the scenario's own group, whose spec has these text fields.
pub fn crd(t: &Scenario, kind: &str, fields: &[&str]) -> Value {
    let (group, plural) = (format!("{}.example.com", t.namespace), format!("{}s", kind.to_lowercase()));
    let fields: serde_json::Map<_, _> = fields.iter().map(|&name| (name.into(), json!({"type": "string"}))).collect();
    let schema = json!({"type": "object", "properties": {
        "spec": {"type": "object", "properties": fields},
        "status": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }});
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": schema},
    });
    with(
        plain("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{plural}.{group}")),
        json!({"spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]}}),
    )
}

/// An instance `one` of a kind from [`crd`].
pub fn instance(t: &Scenario, kind: &str, spec: Value) -> Value {
    with(plain(&format!("{}.example.com/v1", t.namespace), kind, "one"), json!({"spec": spec}))
}

/// The live object that a manifest's object stands for.
#[track_caller]
pub fn live(t: &Scenario, object: &Value) -> Object {
    let kind = format!("{}/{}", object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    t.object(&kind, name_of(object))
}

/// Has admission refuse what [`banned`] marks in this namespace, until the binding that it returns is deleted.
pub fn ban(t: &Scenario) -> Object {
    let binding = t.apply(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    objectSelector: {matchLabels: {banned: 'true'}}
    resourceRules:
    - {apiGroups: ['', apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps, daemonsets]}
  validations: [{expression: 'false', message: not today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}
",
    );
    let (probe, options) = (banned(config_map("probe", json!({}))), "?fieldManager=test&dryRun=All");
    eventually("the policy to take effect", || {
        live(t, &probe).send("PATCH", options, "application/apply-patch+yaml", Some(&probe)).is_err()
    });
    binding
}

pub fn banned(object: Value) -> Value {
    with(object, json!({"metadata": {"labels": {"banned": "true"}}}))
}

/// The reasons in a resource's history, newest first.
pub fn reasons(resource: &Object) -> Vec<String> {
    let history = resource.field("/status/history");
    history.as_array().unwrap().iter().map(|entry| entry["reason"].as_str().unwrap().to_owned()).collect()
}

/// What some requests did to the objects of a release, such as `+settings` and `-settings`.
pub fn changes(requests: &[Request]) -> Vec<String> {
    let is_bookkeeping = |request: &Request| {
        request.resource == "events"
            || request.resource.starts_with("chartreleases")
            || ["sh.helm.release.", "evenkeel.pin.", "evenkeel.remote-pin."]
                .iter()
                .any(|prefix| request.name.starts_with(prefix))
    };
    let made = requests.iter().filter(|request| request.is_write() && request.code < 300 && !is_bookkeeping(request));
    made.map(|request| format!("{}{}", if request.verb == "delete" { '-' } else { '+' }, request.name)).collect()
}

/// Stores a record of the release `name` as Helm would. `record` adds to the least that Helm needs.
pub fn plant_record(t: &Scenario, name: &str, revision: u32, record: Value) {
    let least = json!({
        "name": name, "namespace": t.namespace, "version": revision, "info": {"status": "deployed"},
        "chart": {"metadata": {"name": "any", "version": "1.0.0"}},
    });
    let record = with(least, record);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    serde_json::to_writer(&mut packed, &record).unwrap();
    let data = BASE64_STANDARD.encode(BASE64_STANDARD.encode(packed.finish().unwrap()));
    let labels =
        json!({"owner": "helm", "name": name, "status": record["info"]["status"], "version": revision.to_string()});
    let secret = with(
        plain("v1", "Secret", &format!("sh.helm.release.v1.{name}.v{revision}")),
        json!({"type": "helm.sh/release.v1", "metadata": {"labels": labels}, "data": {"release": data}}),
    );
    t.apply(&secret.to_string());
}

pub fn manifest_of(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// An object with the marks by which Helm knows it for a release's.
fn owned_by(t: &Scenario, release: &str, object: Value) -> Value {
    let object = with(object, json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}}));
    annotated(object, json!({"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": t.namespace}))
}

/// Creates an object as a client without server-side apply does, under the field manager `manager`.
#[track_caller]
pub fn create_as(t: &Scenario, manager: &str, object: &Value) {
    let file = t.scratch().join("created.json");
    std::fs::write(&file, object.to_string()).unwrap();
    t.kubectl(&format!("create --validate=false --field-manager={manager} -f {}", file.display())).success();
}

#[track_caller]
pub fn remove(resource: &Object) {
    resource.delete();
    resource.wait_gone();
}
