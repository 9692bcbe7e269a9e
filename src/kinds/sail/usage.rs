//! Whether anything uses a revision or a tag.
//!
//! | Key of a tally | Counts |
//! |---|---|
//! | `namespace/NAME/NAMESPACE` | The namespace, whose labels name a revision or tag |
//! | `labelled/NAMESPACE` | The same, whichever it names |
//! | `pod/NAME/NAMESPACE` | The Pods there whose labels name it |
//! | `injected/REVISION` | The Pods whose sidecar came from the revision |
//! | `webhook/TAG/REVISION` | The tag's webhook, which sends Pods to the revision |

use crate::api::status::READY;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::conditions::IN_USE;
use super::mesh::{self, DEFAULT, REVISION, TAG};
use crate::api::status::{Condition, Status, Truth};
use crate::cluster::{Kind, Selection};
use crate::kinds::{Keys, StaleWorkload, Surroundings, Tallied, Tally};
use crate::manifest::{ObjectKey, is_being_deleted, items, split_api_version, text};

const REVISION_KEY: &str = "istio.io/rev";
/// A Pod that has ended, as by an eviction, never talks to an istiod again.
const NOT_ENDED: &str = "status.phase!=Succeeded,status.phase!=Failed";
const TAG_LABEL: &str = "istio.io/tag";
const INJECT_LABEL: &str = "sidecar.istio.io/inject";
/// No longer text can be the name of a revision that has a release.
const LONGEST_NAME: usize = 63;

pub fn mutating_webhooks() -> Selection {
    let kind = "MutatingWebhookConfiguration";
    Selection::new(Kind::new("admissionregistration.k8s.io/v1", kind, "mutatingwebhookconfigurations", false), "")
}

pub fn tallies() -> Vec<Tally> {
    let pods = Selection::new(Kind::pod(), "").metadata();
    vec![
        Tally { selection: Selection::new(Kind::namespace(), "").metadata(), keys: keys_of_namespace },
        Tally { selection: Selection { fields: NOT_ENDED.into(), ..pods }, keys: keys_of_pod },
        Tally { selection: mutating_webhooks().labelled(TAG_LABEL).metadata(), keys: keys_of_webhook },
    ]
}

fn as_name(value: &Value) -> Option<&str> {
    value.as_str().filter(|name| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains('/'))
}

fn named_by_namespace(namespace: &Value) -> Option<&str> {
    let labels = &namespace["metadata"]["labels"];
    if labels["istio-injection"] == "enabled" { Some(DEFAULT) } else { as_name(&labels[REVISION_KEY]) }
}

fn named_by_pod(pod: &Value) -> Option<&str> {
    let labels = &pod["metadata"]["labels"];
    match text(&labels[INJECT_LABEL]) {
        "false" => None,
        inject => as_name(&labels[REVISION_KEY]).or((inject == "true").then_some(DEFAULT)),
    }
}

fn injected_by(pod: &Value) -> Option<&str> {
    as_name(&pod["metadata"]["annotations"][REVISION_KEY])
}

fn keys_of_namespace(namespace: &Value) -> Vec<String> {
    let own = mesh::name(namespace);
    named_by_namespace(namespace)
        .map_or_else(Vec::new, |name| vec![format!("namespace/{name}/{own}"), format!("labelled/{own}")])
}

fn keys_of_pod(pod: &Value) -> Vec<String> {
    let named = named_by_pod(pod).map(|name| format!("pod/{name}/{}", text(&pod["metadata"]["namespace"])));
    named.into_iter().chain(injected_by(pod).map(|revision| format!("injected/{revision}"))).collect()
}

fn keys_of_webhook(webhook: &Value) -> Vec<String> {
    let labels = &webhook["metadata"]["labels"];
    let names = as_name(&labels[TAG_LABEL]).zip(as_name(&labels[REVISION_KEY]));
    Vec::from_iter(names.map(|(tag, revision)| format!("webhook/{tag}/{revision}")))
}

/// Whether a new Pod would be sent to the revision or tag `name`, whose revision is `revision`.
pub fn is_named(name: &str, revision: &Value, keys: &Keys) -> bool {
    let injects_everywhere = revision["spec"]["values"]["sidecarInjectorWebhook"]["enableNamespacesByDefault"] == true;
    name == DEFAULT && injects_everywhere
        || keys.after(&format!("namespace/{name}/")).next().is_some()
        || keys.after(&format!("pod/{name}/")).any(|namespace| !keys.has(&format!("labelled/{namespace}")))
}

/// Whether the tag has webhooks, and none of them leads to this revision.
pub fn leads_elsewhere(tag: &str, revision: &str, keys: &Keys) -> bool {
    keys.after(&format!("webhook/{tag}/")).next().is_some() && !keys.has(&format!("webhook/{tag}/{revision}"))
}

/// The revision that the tag's webhook sends Pods to.
pub fn led_to(tag: &str, keys: &Keys) -> Option<String> {
    keys.after(&format!("webhook/{tag}/")).next().map(String::from)
}

/// Whether a tag points at the revision, or is about to.
fn points_at(tag: &Value, revision: &str) -> bool {
    let reference = &tag["spec"]["targetRef"];
    tag["status"]["istioRevision"] == revision || reference["kind"] == REVISION && reference["name"] == revision
}

/// `objects` must have all tags.
pub fn is_revision_used(revision: &Value, objects: &[Value], keys: &Keys) -> bool {
    let name = mesh::name(revision);
    mesh::of_kind(objects, TAG).any(|tag| points_at(tag, name))
        || keys.after("webhook/").any(|rest| rest.split_once('/').is_some_and(|(_, target)| target == name))
        || keys.has(&format!("injected/{name}"))
        || is_named(name, revision, keys)
}

/// The condition `InUse`. `is_used` gives None if it can't tell. The messages name no Pod, so that status rests.
pub fn condition(stored: &Status, surroundings: &Surroundings, is_used: impl Fn(&Keys) -> Option<bool>) -> Condition {
    let unknown = |message: &str| Condition::new(IN_USE, Truth::Unknown, "UsageCheckFailed", message);
    match &surroundings.gathered.tallied {
        Tallied::Failed(message) => unknown(message),
        _ if !surroundings.gathered.is_complete() => unknown("the mesh's other resources can't be read"),
        Tallied::Pending => stored.condition(IN_USE).cloned().unwrap_or_else(|| {
            Condition::new(IN_USE, Truth::Unknown, "Progressing", "the Pods and namespaces are being listed")
        }),
        Tallied::Known(keys) => match is_used(keys) {
            Some(true) => {
                Condition::new(IN_USE, Truth::True, "ReferencedByWorkloads", "a namespace, a Pod or a tag refers to it")
            }
            Some(false) => Condition::new(IN_USE, Truth::False, "NotReferencedByAnything", "nothing refers to it"),
            None => unknown("its target is missing"),
        },
    }
}

/// What keeps a revision or a tag in use, one line for each tag, namespace and workload.
pub fn users(resource: &Value, objects: &[Value]) -> Vec<String> {
    let (name, is_revision) = (mesh::name(resource), resource["kind"] == REVISION);
    let mut lines = BTreeSet::new();
    if is_revision {
        let pointing = mesh::of_kind(objects, TAG).filter(|tag| points_at(tag, name)).map(mesh::name);
        let webhooks = mesh::of_kind(objects, "MutatingWebhookConfiguration").map(|found| &found["metadata"]["labels"]);
        let leading =
            webhooks.filter(|labels| labels[REVISION_KEY] == name).filter_map(|labels| labels[TAG_LABEL].as_str());
        lines.extend(pointing.chain(leading).map(|tag| format!("tag {tag}")));
        if is_named(name, resource, &Keys::default()) {
            lines.insert("every namespace, by sidecarInjectorWebhook.enableNamespacesByDefault".into());
        }
    }
    let labelled: BTreeMap<_, _> = mesh::of_kind(objects, "Namespace")
        .filter_map(|one| Some((mesh::name(one), named_by_namespace(one)?)))
        .collect();
    lines.extend(
        labelled.iter().filter(|(_, named)| **named == name).map(|(namespace, _)| format!("namespace {namespace}")),
    );
    let mut workloads = BTreeMap::<String, usize>::new();
    for pod in mesh::of_kind(objects, "Pod") {
        let asks = named_by_pod(pod) == Some(name) && !labelled.contains_key(text(&pod["metadata"]["namespace"]));
        if asks || is_revision && injected_by(pod) == Some(name) {
            *workloads.entry(workload(pod).title()).or_default() += 1;
        }
    }
    let counted = |(workload, count)| format!("{workload}: {count} {}", if count == 1 { "Pod" } else { "Pods" });
    lines.into_iter().chain(workloads.into_iter().map(counted)).collect()
}

/// The Pod's controller, or the Pod itself. A Deployment's name is that of its ReplicaSet less the template's hash.
fn workload(pod: &Value) -> ObjectKey {
    let metadata = &pod["metadata"];
    let controller = items(&metadata["ownerReferences"]).iter().find(|owner| owner["controller"] == true);
    let Some(owner) = controller else {
        return ObjectKey::new("", "Pod", text(&metadata["namespace"]), mesh::name(pod));
    };
    let (kind, name) = (text(&owner["kind"]), text(&owner["name"]));
    let hash = metadata["labels"]["pod-template-hash"].as_str().filter(|_| kind == "ReplicaSet");
    let deployment = hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-'));
    let (kind, name) = deployment.map_or((kind, name), |name| ("Deployment", name));
    ObjectKey::new(split_api_version(text(&owner["apiVersion"])).0, kind, text(&metadata["namespace"]), name)
}

/// The workloads with a sidecar from a revision that `is_old`, in the order of their namespaces.
pub fn with_old_sidecars(is_old: impl Fn(&str) -> bool, objects: &[Value]) -> Vec<StaleWorkload> {
    let namespaces = BTreeMap::from_iter(
        mesh::of_kind(objects, "Namespace").filter_map(|it| Some((mesh::name(it), named_by_namespace(it)?))),
    );
    let webhooks = mesh::of_kind(objects, "MutatingWebhookConfiguration").map(|found| &found["metadata"]["labels"]);
    let tags = BTreeMap::from_iter(
        webhooks.filter_map(|labels| labels[TAG_LABEL].as_str().zip(labels[REVISION_KEY].as_str())),
    );
    let is_ready =
        |name: &str| mesh::find(objects, REVISION, name).is_some_and(|it| mesh::has_condition(it, READY, Truth::True));
    let mut found = BTreeMap::new();
    for pod in mesh::of_kind(objects, "Pod").filter(|pod| !is_being_deleted(pod)) {
        let Some(revision) = injected_by(pod).filter(|revision| is_old(revision)) else { continue };
        let named = namespaces.get(text(&pod["metadata"]["namespace"])).copied().or(named_by_pod(pod));
        let obstacle = match named.map(|name| (name, tags.get(name).copied().unwrap_or(name))) {
            Some((name, next)) if is_old(next) && name == next => {
                Some(format!("its labels or its namespace's still name {name}"))
            }
            Some((tag, next)) if is_old(next) => Some(format!("its tag {tag} still leads to {next}")),
            Some((name, next)) if !is_ready(next) => {
                Some(format!("its labels name {name}, which leads to no ready revision"))
            }
            None => Some("no label asks for a sidecar any more".into()),
            _ => None,
        };
        let key = workload(pod);
        found.entry((key.namespace.clone(), key.clone())).or_insert(StaleWorkload {
            key,
            revision: revision.into(),
            obstacle,
        });
    }
    found.into_values().collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;

    #[test]
    fn the_condition_and_the_list_of_users_follow_the_same_rules() {
        let (none, blue, on) = (json!({}), json!({REVISION_KEY: "blue"}), json!({"istio-injection": "enabled"}));
        for (namespace, labels, annotations, used) in [
            (&none, &none, &none, ""),
            (&blue, &none, &none, "blue"),
            (&json!({"istio-injection": "enabled", REVISION_KEY: "blue"}), &none, &none, "default"),
            (&none, &blue, &none, "blue"),
            (&on, &blue, &none, "default"),
            (&on, &none, &blue, "blue default"),
            (&none, &json!({INJECT_LABEL: "true"}), &none, "default"),
            (&none, &json!({INJECT_LABEL: "true", REVISION_KEY: "blue"}), &none, "blue"),
            (&none, &json!({INJECT_LABEL: "false", REVISION_KEY: "blue"}), &none, ""),
            (&json!({REVISION_KEY: "blue-2"}), &none, &json!({REVISION_KEY: "blue/x"}), ""),
        ] {
            let objects = [
                json!({"kind": "Namespace", "metadata": {"name": "shop", "labels": namespace}}),
                json!({"kind": "Pod", "metadata": {"namespace": "shop", "labels": labels, "annotations": annotations}}),
            ];
            let keys = keys_of_namespace(&objects[0]).into_iter().chain(keys_of_pod(&objects[1]));
            let keys = Keys(vec![Arc::new(keys.map(|key| (key.into(), 1)).collect())]);
            for name in ["blue", "default"] {
                let revision = json!({"kind": REVISION, "metadata": {"name": name}});
                let found = (is_revision_used(&revision, &[], &keys), !users(&revision, &objects).is_empty());
                assert_eq!(found, (used.contains(name), used.contains(name)), "{name} with {objects:?}");
            }
        }
    }
}
