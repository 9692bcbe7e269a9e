//! The references that follow an object when a patch renames it.

use serde_json::Value;

use super::allowance::Allowance;
use super::error::Error;
use super::merge_keys::pod_spec_path;
use super::target::identity;
use crate::manifest::object::{ObjectKey, text};

/// Calls `change` for each value at `path`. A list on the way, or at its end, stands for each of its items.
pub fn visit(value: &mut Value, path: &[&str], change: &mut impl FnMut(&mut Value)) {
    match (value, path.split_first()) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| visit(item, path, change)),
        (value, None) => change(value),
        (value, Some((name, rest))) => value.get_mut(name).into_iter().for_each(|inner| visit(inner, rest, change)),
    }
}

/// Where a Pod's spec names an object of this kind. `*` stands for both lists of containers.
fn in_pod(kind: &str) -> &'static [&'static str] {
    match kind {
        "ConfigMap" => &[
            "volumes configMap name",
            "volumes projected sources configMap name",
            "* env valueFrom configMapKeyRef name",
            "* envFrom configMapRef name",
        ],
        "Secret" => &[
            "volumes secret secretName",
            "volumes projected sources secret name",
            "* env valueFrom secretKeyRef name",
            "* envFrom secretRef name",
            "imagePullSecrets name",
        ],
        "ServiceAccount" => &["serviceAccountName"],
        "PersistentVolumeClaim" => &["volumes persistentVolumeClaim claimName"],
        "PriorityClass" => &["priorityClassName"],
        _ => &[],
    }
}

/// Where an object of the kind `holder` names one of `kind`, outside a Pod's spec. A path ends at a name, or at a mapping
/// with a name and perhaps a kind and a namespace.
fn elsewhere(holder: &str, kind: &str) -> &'static [&'static str] {
    match (holder, kind) {
        ("HorizontalPodAutoscaler", "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController") => {
            &["spec scaleTargetRef name"]
        }
        ("Role" | "ClusterRole", "ConfigMap" | "Secret") | ("ClusterRole", "PersistentVolume") => {
            &["rules resourceNames"]
        }
        ("RoleBinding" | "ClusterRoleBinding", "Role" | "ClusterRole") => &["roleRef"],
        ("RoleBinding" | "ClusterRoleBinding", "ServiceAccount") => &["subjects"],
        ("ServiceAccount", "Secret") => &["imagePullSecrets name"],
        ("Ingress", "Secret") => &[
            "spec tls secretName",
            "metadata annotations ingress.kubernetes.io/auth-secret",
            "metadata annotations nginx.ingress.kubernetes.io/auth-secret",
            "metadata annotations nginx.ingress.kubernetes.io/auth-tls-secret",
        ],
        ("Ingress", "Service") => &["spec rules http paths backend service name", "spec defaultBackend service name"],
        ("StatefulSet", "Service") => &["spec serviceName"],
        ("APIService", "Service") => &["spec service name"],
        ("MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration", "Service") => {
            &["webhooks clientConfig service"]
        }
        ("PersistentVolumeClaim", "PersistentVolume") => &["spec volumeName"],
        ("PersistentVolumeClaim" | "PersistentVolume", "StorageClass") => &["spec storageClassName"],
        ("StatefulSet", "StorageClass") => &["spec volumeClaimTemplates spec storageClassName"],
        _ => &[],
    }
}

/// Makes `holder` name `new` wherever it names `old`.
pub fn follow(holder: &mut Value, old: &ObjectKey, new: &ObjectKey, allowance: &mut Allowance) -> Result<(), Error> {
    let own = identity(holder);
    let is_near = own.namespace.is_empty() || new.namespace.is_empty() || own.namespace == new.namespace;
    let mut outcome = Ok(());
    let mut change = |reference: &mut Value| {
        if outcome.is_ok() && names(reference, old, is_near) {
            outcome = allowance.grow(new.namespace.len() + new.name.len()).map(|()| rename(reference, new));
        }
    };
    for path in elsewhere(&own.kind, &old.kind) {
        visit(holder, &Vec::from_iter(path.split(' ')), &mut change);
    }
    if let Some(pod) = pod_spec_path(&own.kind) {
        for path in in_pod(&old.kind) {
            for list in ["containers", "initContainers"] {
                let inner = path.split(' ').map(|name| if name == "*" { list } else { name });
                visit(holder, &Vec::from_iter(pod.iter().copied().chain(inner)), &mut change);
            }
        }
    }
    outcome
}

/// `is_near` says whether a reference that gives no namespace can mean the object.
fn names(reference: &Value, key: &ObjectKey, is_near: bool) -> bool {
    if !reference.is_object() {
        return is_near && *reference == *key.name;
    }
    reference.get("kind").is_none_or(|kind| text(kind) == key.kind)
        && reference["name"] == *key.name
        && reference["namespace"].as_str().map_or(is_near, |namespace| namespace == key.namespace)
}

fn rename(reference: &mut Value, new: &ObjectKey) {
    if !reference.is_object() {
        *reference = new.name.as_str().into();
        return;
    }
    if reference["namespace"].is_string() {
        reference["namespace"] = new.namespace.as_str().into();
    }
    reference["name"] = new.name.as_str().into();
}
