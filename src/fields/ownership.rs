//! The labels, annotations and managed fields that say which release a live object belongs to.

use serde_json::{Value, json};

use super::managers::{self, MANAGER};
use super::sets::unite;
use crate::api::ReleaseId;
use crate::manifest::text;

/// Our watches select by this label. Its value is [`ReleaseId::label`].
pub const RELEASE_LABEL: &str = "evenkeel.dev/release";
const NAME_ANNOTATION: &str = "meta.helm.sh/release-name";
const NAMESPACE_ANNOTATION: &str = "meta.helm.sh/release-namespace";
/// Says which run made a hook's object, so that a restart neither runs the hook again nor takes an old object for it.
pub const RUN_ANNOTATION: &str = "evenkeel.dev/hook-run";

/// The target namespace and the name of the release that Helm's annotations give as an object's owner.
pub fn annotated_release(live: &Value) -> Option<(&str, &str)> {
    let [namespace, name] =
        [NAMESPACE_ANNOTATION, NAME_ANNOTATION].map(|key| text(&live["metadata"]["annotations"][key]));
    (!namespace.is_empty() && !name.is_empty()).then_some((namespace, name))
}

/// Whether `managedFields` show that a person has pointed Helm's annotations at their release, which is how an object is
/// handed over. Otherwise Helm may have written them for a release that is still installed.
///
/// A program with Helm inside may have any name, but writes the annotations along with the object's content.
pub fn is_annotated_by_hand(live: &Value) -> bool {
    let is_a_person = |entry: &&Value| {
        let manager = text(&entry["manager"]);
        let has_only_metadata = entry["fieldsV1"].as_object().is_some_and(|set| set.len() == 1);
        manager.starts_with("kubectl") || has_only_metadata && !managers::installs_charts(entry)
    };
    [NAME_ANNOTATION, NAMESPACE_ANNOTATION].iter().any(|name| {
        let writers = Vec::from_iter(managers::entries(live).iter().filter(|entry| has_annotation(entry, name)));
        !writers.is_empty() && writers.iter().all(is_a_person)
    })
}

/// Whether an entry of `managedFields` holds this annotation.
fn has_annotation(entry: &Value, name: &str) -> bool {
    !entry["fieldsV1"]["f:metadata"]["f:annotations"][format!("f:{name}")].is_null()
}

pub fn is_labelled(live: &Value, id: &ReleaseId) -> bool {
    live["metadata"]["labels"][RELEASE_LABEL] == id.label().as_str()
}

/// Adds our label to an object's body, whose `metadata` must be a map.
pub fn label(body: &mut Value, id: &ReleaseId) {
    body["metadata"]["labels"][RELEASE_LABEL] = id.label().into();
}

/// Adds our label and Helm's marks of ownership to an object's body, whose `metadata` must be a map.
pub fn mark(body: &mut Value, id: &ReleaseId, target_namespace: &str) {
    label(body, id);
    mark_as_helm(body, id, target_namespace);
}

/// As [`mark`], but with Helm's marks alone.
pub fn mark_as_helm(body: &mut Value, id: &ReleaseId, target_namespace: &str) {
    let metadata = &mut body["metadata"];
    metadata["labels"]["app.kubernetes.io/managed-by"] = "Helm".into();
    metadata["annotations"][NAME_ANNOTATION] = id.name.as_str().into();
    metadata["annotations"][NAMESPACE_ANNOTATION] = target_namespace.into();
}

/// Whether an entry of `managedFields` is Helm's. On an object that is new to us, that includes an operator with Helm
/// inside, which wrote the ownership annotations under its own name.
fn is_helms(entry: &Value, live: &Value) -> bool {
    let manager = text(&entry["manager"]);
    let embeds_helm = has_annotation(entry, NAME_ANNOTATION)
        && manager != MANAGER
        && !manager.starts_with("kubectl")
        && live["metadata"]["labels"][RELEASE_LABEL].is_null();
    entry["subresource"].is_null() && (manager == "helm" || embeds_helm)
}

pub fn has_helm_fields(live: &Value) -> bool {
    managers::entries(live).iter().any(|entry| is_helms(entry, live))
}

/// Whether [`takeover`] would change the object.
pub fn needs_takeover(live: &Value, id: &ReleaseId) -> bool {
    !is_labelled(live, id) || has_helm_fields(live)
}

/// The field managers of one release.
#[derive(Clone, Copy)]
pub struct Managers<'a> {
    /// The name under which the release applies.
    pub own: &'a str,
    /// The managers whose fields it takes over, as it does Helm's.
    pub overridden: &'a [String],
}

impl Managers<'_> {
    fn overrides(&self, entry: &Value) -> bool {
        entry["subresource"].is_null() && self.overridden.iter().any(|name| entry["manager"] == **name)
    }

    pub fn override_any_of(&self, live: &Value) -> bool {
        managers::entries(live).iter().any(|entry| self.overrides(entry) && !managers::is_ours(entry))
    }

    /// Whether we have applied some of an object's fields under another name, so that an apply would no longer remove them.
    pub fn have_other_name_in(&self, live: &Value) -> bool {
        managers::entries(live).iter().any(|entry| managers::is_ours(entry) && entry["manager"] != self.own)
    }

    /// Whether an object has fields that [`takeover`] would give to the release.
    pub fn lack_fields_of(&self, live: &Value) -> bool {
        has_helm_fields(live) || self.override_any_of(live) || self.have_other_name_in(live)
    }
}

/// The merge patch that labels `live` and makes Helm's fields ours, so that a field which the chart drops goes.
pub fn takeover(live: &Value, id: &ReleaseId, names: Managers<'_>) -> Value {
    let mut patch = json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"]}});
    label(&mut patch, id);
    if names.lack_fields_of(live) {
        let is_taken = |entry: &&Value| is_helms(entry, live) || managers::is_ours(entry) || names.overrides(entry);
        let (taken, mut kept): (Vec<&Value>, Vec<&Value>) = managers::entries(live).iter().partition(is_taken);
        let mut set = json!({"f:metadata": {"f:labels": {format!("f:{RELEASE_LABEL}"): {}}}});
        taken.iter().for_each(|entry| unite(&mut set, &entry["fieldsV1"]));
        // The names of the fields are those of the version that they were written in.
        let version = taken.first().map(|first| &first["apiVersion"]);
        let version = version.filter(|version| taken.iter().all(|entry| entry["apiVersion"] == **version));
        let ours = json!({
            "manager": names.own, "operation": "Apply", "fieldsType": "FieldsV1", "fieldsV1": set,
            "apiVersion": version.unwrap_or(&live["apiVersion"]),
            "time": taken.iter().map(|entry| entry["time"].as_str()).max(),
        });
        kept.push(&ours);
        patch["metadata"]["managedFields"] = json!(kept);
    }
    patch
}

/// The merge patch that gives a custom resource the content of `body`, and says that its managers wrote it in that
/// version. `earlier` are the bodies that we applied before.
///
/// An apply reads the object by the schema of each manager's version. Without a conversion webhook, that fails once the
/// object has a field that one of those schemas lacks, or a field whose type has changed.
pub fn into_version(body: &Value, earlier: &[&Value], live: &Value) -> Value {
    fn remove_dropped(patch: &mut Value, earlier: &Value) {
        let (Value::Object(patch), Value::Object(earlier)) = (patch, earlier) else { return };
        earlier.iter().for_each(|(name, was)| remove_dropped(patch.entry(name).or_insert(Value::Null), was));
    }
    let (mut patch, mut entries) = (body.clone(), managers::entries(live).to_vec());
    earlier.iter().for_each(|earlier| remove_dropped(&mut patch, earlier));
    for entry in entries.iter_mut().filter(|entry| entry.is_object()) {
        entry["apiVersion"] = body["apiVersion"].clone();
    }
    patch["metadata"] = json!({"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries});
    patch
}
