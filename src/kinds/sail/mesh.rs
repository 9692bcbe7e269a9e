//! How the resources of a mesh find each other among the watched objects.

use serde_json::Value;

use crate::api::status::{READY, RECONCILED, Truth};
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
pub use crate::manifest::condition;
use crate::manifest::{is_being_deleted, items, text};

pub const GROUP: &str = "sailoperator.io";
pub const API_VERSION: &str = "sailoperator.io/v1";
pub const ISTIO: &str = "Istio";
pub const REVISION: &str = "IstioRevision";
pub const TAG: &str = "IstioRevisionTag";
pub const CNI: &str = "IstioCNI";
pub const ZTUNNEL: &str = "ZTunnel";
/// On a revision, this annotation has a digest of what people have written in its Istio. An alias that moves doesn't change it.
pub const WRITTEN: &str = "evenkeel.dev/written";
/// The revision or tag of this name serves the label `istio-injection`, and has the release `default-base`.
pub const DEFAULT: &str = "default";

/// All resources of one of Sail's kinds.
pub fn all(kind: &str) -> Selection {
    Selection::new(Kind::new(API_VERSION, kind, &format!("{}s", kind.to_lowercase()), false), "")
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn namespace(resource: &Value) -> &str {
    text(&resource["spec"]["namespace"])
}

pub fn of_kind<'a>(objects: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(move |object| object["kind"] == kind)
}

pub fn find<'a>(objects: &'a [Value], kind: &str, wanted: &str) -> Option<&'a Value> {
    objects.iter().find(|object| object["kind"] == kind && name(object) == wanted)
}

/// Whether status describes the resource's present spec.
pub fn is_observed(resource: &Value) -> bool {
    resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
}

pub fn has_condition(resource: &Value, kind: &str, truth: Truth) -> bool {
    condition(resource, kind)["status"] == format!("{truth:?}")
}

/// A revision's owner reference to its Istio.
pub fn owner(revision: &Value) -> Option<&Value> {
    let is_istio = |owner: &&Value| owner["kind"] == ISTIO && text(&owner["apiVersion"]).starts_with(GROUP);
    items(&revision["metadata"]["ownerReferences"]).iter().find(is_istio)
}

pub fn is_owned_by(revision: &Value, istio: &Value) -> bool {
    owner(revision).is_some_and(|owner| owner["name"] == name(istio) && owner["uid"] == istio["metadata"]["uid"])
}

/// The name of the revision that an Istio's spec asks for.
pub fn active_name(istio: &Value) -> String {
    match text(&istio["spec"]["updateStrategy"]["type"]) {
        "RevisionBased" => {
            format!("{}-{}", name(istio), istio["spec"]["version"].as_str().unwrap_or("latest").replace('.', "-"))
        }
        _ => name(istio).into(),
    }
}

/// The name of the release that installs the istiod of the revision with this name.
pub fn istiod_release(revision: &str) -> String {
    format!("{revision}-istiod")
}

/// The objects that [`target`] and [`installed_target`] need.
pub fn watches_for_target(resource: &Value) -> Vec<Selection> {
    let reference = &resource["spec"]["targetRef"];
    let wanted = text(&reference["name"]);
    // Any other text would change the meaning of the selector, and can't be a resource's name.
    let is_name =
        !wanted.is_empty() && wanted.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
    match text(&reference["kind"]) {
        ISTIO if is_name => vec![all(ISTIO).named(wanted), all(REVISION)],
        REVISION => vec![all(REVISION)],
        _ => Vec::new(),
    }
}

/// The revision that a `targetRef` stands for. An Istio stands for the revision that its spec asks for, or while that
/// doesn't exist, for the one that was active before.
pub fn target<'a>(resource: &Value, objects: &'a [Value]) -> Result<&'a Value, Failure> {
    let reference = &resource["spec"]["targetRef"];
    let (kind, wanted) = (text(&reference["kind"]), text(&reference["name"]));
    if ![ISTIO, REVISION].contains(&kind) {
        return Err(Failure::new(
            Reason::InvalidSpec,
            format!("targetRef.kind is {kind:?}, not {ISTIO} or {REVISION}"),
        ));
    }
    let missing = |what: &str| Failure::new(Reason::ReferenceNotFound, format!("the {kind} {wanted} {what}"));
    let found = find(objects, kind, wanted).ok_or_else(|| missing("doesn't exist"))?;
    if kind == REVISION {
        return Ok(found);
    }
    let owned = |name: &str| find(objects, REVISION, name).filter(|revision| is_owned_by(revision, found));
    let before = || owned(text(&found["status"]["activeRevisionName"]));
    let active = owned(&active_name(found)).or_else(before);
    active.ok_or_else(|| missing("has no active revision"))
}

/// As [`target`], for a resource that is to follow it. The resource doesn't move to a revision that isn't installed, nor from
/// a ready one to one that isn't ready: a tag would then refuse every new Pod, and ztunnel would lose its istiod.
/// Nor does it take a revision's new values before that revision has applied them, because they may never be approved.
pub fn installed_target<'a>(resource: &Value, objects: &'a [Value]) -> Result<&'a Value, Failure> {
    let target = target(resource, objects)?;
    // Only a preview has a revision that isn't stored, and it shows what will follow once that is installed.
    if target["metadata"]["uid"].is_null() {
        return Ok(target);
    }
    let current = text(&resource["status"]["istioRevision"]);
    let wait_until = |state: &str| {
        Failure::new(Reason::DependencyNotReady, format!("waiting for the {REVISION} {} to be {state}", name(target)))
    };
    if !has_condition(target, RECONCILED, Truth::True) || !is_observed(target) {
        return Err(wait_until(if current == name(target) { "upgraded" } else { "installed" }));
    }
    let is_serving = |revision: &Value| has_condition(revision, READY, Truth::True) && !is_being_deleted(revision);
    if !is_serving(target) && find(objects, REVISION, current).is_some_and(is_serving) {
        return Err(wait_until("ready"));
    }
    Ok(target)
}

/// Fails if a revision and a tag share a name, and the name is the other's. It goes to the older one. Ages are in
/// whole seconds, so of two equally old ones it stays with the one that has installed something.
pub fn check_name(resource: &Value, objects: &[Value]) -> Result<(), Failure> {
    let other_kind = if resource["kind"] == TAG { REVISION } else { TAG };
    let rank = |object: &Value| {
        let metadata = &object["metadata"];
        let has_installed = items(&metadata["finalizers"]).iter().any(|name| text(name).starts_with("evenkeel.dev/"));
        let created = text(&metadata["creationTimestamp"]).to_owned();
        (created.is_empty(), created, !has_installed, text(&metadata["uid"]).to_owned())
    };
    match find(objects, other_kind, name(resource)) {
        Some(other) if rank(other) < rank(resource) => {
            Err(Failure::new(Reason::Conflict, format!("an {other_kind} with the name {} exists already", name(other))))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_follower_leaves_a_ready_revision_only_for_a_ready_one() {
        let revision = |name: &str, ready: &str| {
            let conditions = json!([{"type": RECONCILED, "status": "True"}, {"type": READY, "status": ready}]);
            let status = json!({"observedGeneration": 1, "conditions": conditions});
            json!({"kind": REVISION, "metadata": {"name": name, "uid": name, "generation": 1}, "status": status})
        };
        for (current, old, new, follows) in [
            ("old", "True", "False", false),
            ("old", "True", "Unknown", false),
            ("old", "True", "True", true),
            ("old", "False", "False", true),
            ("gone", "True", "False", true),
            ("new", "True", "False", true),
            ("", "True", "False", true),
        ] {
            let tag =
                json!({"spec": {"targetRef": {"kind": REVISION, "name": "new"}}, "status": {"istioRevision": current}});
            let objects = [revision("old", old), revision("new", new)];
            assert_eq!(installed_target(&tag, &objects).is_ok(), follows, "from {current:?}, with {old} and {new}");
        }
    }
}
