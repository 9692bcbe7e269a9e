//! What a live object means, apart from where it is, who wrote it, and how it spells a list with repeats.

use super::*;

/// The name of whatever a third party adds to the chart's objects.
pub const THEIRS: &str = "theirs";

/// What the server or a controller fills in, and what only says whose the object is.
const INCIDENTAL: [&str; 26] = [
    "uid",
    "resourceVersion",
    "creationTimestamp",
    "generation",
    "managedFields",
    "namespace",
    "finalizers",
    "status",
    "clusterIP",
    "clusterIPs",
    "nodePort",
    "healthCheckNodePort",
    "job-name",
    "batch.kubernetes.io/job-name",
    "controller-uid",
    "batch.kubernetes.io/controller-uid",
    "app.kubernetes.io/managed-by",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "autoscaling.alpha.kubernetes.io/conditions",
    "kubectl.kubernetes.io/last-applied-configuration",
    "evenkeel.dev/release",
    "evenkeel.dev/hook-run",
    THEIRS,
];

pub fn meaning(t: &Scenario, object: &Value) -> Value {
    let mut object = serde_json::from_str(&object.to_string().replace(&t.namespace, SIDE)).unwrap();
    reduce(&mut object);
    object
}

fn reduce(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            reduce(field);
            let list = field.as_array().cloned().unwrap_or_default();
            match name.as_str() {
                "env" => *field = environment(&list),
                "ports" if !field[0]["containerPort"].is_null() => *field = ports(&list),
                "hostAliases" => *field = hosts(&list),
                "imagePullSecrets" | "secrets" => {
                    *field = list.iter().map(|item| (item["name"].to_string(), true)).collect()
                }
                _ => {}
            }
            let is_empty = *field == json!({}) || *field == json!([]);
            let may_be_empty = ["labels", "annotations", "data", "env", "imagePullSecrets"].contains(&name.as_str());
            !(INCIDENTAL.contains(&name.as_str()) || is_empty && may_be_empty)
        }),
        Value::Array(items) => {
            items.retain(|item| item["name"] != THEIRS);
            items.iter_mut().for_each(reduce);
        }
        _ => {}
    }
}

/// The variables as a kubelet works them out, in the order in which they get their last value.
fn environment(list: &[Value]) -> Value {
    let mut known: Vec<(&str, String)> = Vec::new();
    for variable in list {
        let name = variable["name"].as_str().unwrap();
        let earlier = known.iter().find(|(other, _)| *other == name).map(|(_, value)| value);
        let value = match &variable["valueFrom"] {
            Value::Null => known
                .iter()
                .fold(variable["value"].as_str().unwrap_or_default().into(), |text: String, (name, value)| {
                    text.replace(&format!("$({name})"), value)
                }),
            source if source["secretKeyRef"]["optional"] == true => format!("{source} or else {earlier:?}"),
            source => source.to_string(),
        };
        known.retain(|(other, _)| *other != name);
        known.push((name, value));
    }
    json!(known)
}

/// The port that each name stands for, and each port that is declared at all.
fn ports(list: &[Value]) -> Value {
    let number = |port: &Value| format!("{}/{}", port["containerPort"], port["protocol"]);
    let named = list.iter().filter_map(|port| Some((port["name"].as_str()?.to_owned(), number(port))));
    named.chain(list.iter().map(|port| (number(port), String::new()))).collect()
}

/// The address of each name, which is that of the first line that has it.
fn hosts(list: &[Value]) -> Value {
    let names = |alias: &Value| alias["hostnames"].as_array().cloned().unwrap_or_default();
    list.iter()
        .rev()
        .flat_map(|alias| names(alias).into_iter().map(|name| (name.to_string(), alias["ip"].clone())))
        .collect()
}

/// Where two values differ, each place with both sides.
pub fn differences(path: &str, ours: &Value, other: &Value) -> Vec<String> {
    match (ours, other) {
        _ if ours == other => Vec::new(),
        (Value::Object(a), Value::Object(b)) => {
            let names = a.keys().chain(b.keys().filter(|name| !a.contains_key(*name)));
            names.flat_map(|name| differences(&format!("{path}/{name}"), &ours[name], &other[name])).collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            (0..a.len()).flat_map(|index| differences(&format!("{path}/{index}"), &a[index], &b[index])).collect()
        }
        _ => vec![format!("{path} is {ours}, not {other}")],
    }
}
