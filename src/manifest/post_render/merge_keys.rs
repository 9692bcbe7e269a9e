//! The lists that a strategic merge patch merges, and by which keys. Any other list is replaced.
//!
//! kustomize goes by the schema of Kubernetes 1.21. So later kinds, versions and fields are replaced here too.

use serde_json::Value;

use crate::manifest::object::text;

const POD_TEMPLATE: [&str; 3] = ["spec", "template", "spec"];

/// Where a kind has its Pod's spec.
pub fn pod_spec_path(kind: &str) -> Option<&'static [&'static str]> {
    match kind {
        "Pod" => Some(&["spec"]),
        "PodTemplate" => Some(&["template", "spec"]),
        "CronJob" => Some(&["spec", "jobTemplate", "spec", "template", "spec"]),
        "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet" | "ReplicationController" | "Job" => {
            Some(&POD_TEMPLATE)
        }
        _ => None,
    }
}

/// An object's kind, if kustomize has a schema for it.
pub fn known_kind(object: &Value) -> Option<&str> {
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    let is_known = match api_version.split_once('/') {
        None => api_version == "v1",
        Some(("admissionregistration.k8s.io", _)) => kind.ends_with("WebhookConfiguration"),
        Some(("autoscaling", version)) => version != "v2",
        Some(("apps" | "batch" | "policy" | "extensions", _)) => true,
        Some((group, _)) => group.strip_suffix(".k8s.io").is_some_and(|name| {
            let groups = ["apiextensions", "apiregistration", "coordination", "networking", "node", "scheduling"];
            groups.contains(&name) || ["rbac.authorization", "storage"].contains(&name)
        }),
    };
    is_known.then_some(kind)
}

/// The keys of the list at `path`, which has only the names of fields. They are none for a set of texts.
pub fn merge_keys(kind: &str, path: &[String]) -> Option<&'static [&'static str]> {
    let path = Vec::from_iter(path.iter().map(String::as_str));
    let in_pod = pod_spec_path(kind).and_then(|pod| path.strip_prefix(pod));
    Some(match (kind, &path[..], in_pod.unwrap_or_default()) {
        (_, [.., "metadata", "finalizers"], _) => &[],
        (_, [.., "metadata", "ownerReferences"], _) => &["uid"],
        ("Service", ["spec", "ports"], _) => &["port", "protocol"],
        ("ServiceAccount", ["secrets"], _) => &["name"],
        ("MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration", ["webhooks"], _) => &["name"],
        (_, _, ["containers" | "initContainers" | "ephemeralContainers" | "volumes" | "imagePullSecrets"]) => &["name"],
        (_, _, ["hostAliases"]) => &["ip"],
        (_, _, ["topologySpreadConstraints"]) => &["topologyKey", "whenUnsatisfiable"],
        (_, _, ["containers" | "initContainers" | "ephemeralContainers", field]) => match *field {
            "env" => &["name"],
            "ports" => &["containerPort", "protocol"],
            "volumeMounts" => &["mountPath"],
            "volumeDevices" => &["devicePath"],
            _ => return None,
        },
        _ => return None,
    })
}
