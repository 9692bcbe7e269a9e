//! Keeping the versions and fields of a CRD that its instances hold, when the chart's copy lacks them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::compare::{SCHEMA, has_webhook, versions};
use super::pruning::SchemaChange;
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::fields::{self, ownership};
use crate::manifest::{ObjectKey, items, text};
use crate::message::some_of;
use crate::objects::prune::may_pass;
use crate::objects::{Object, Scope, definitions};

/// Adds to `copy` what the instances of the CRD `live` would lose by it, and returns a warning if there is any such thing.
///
/// Instances are listed only if `copy` could take something from them. If they can't be listed, they are taken to hold
/// everything. One that is in `manifest` counts as it is there, as it is applied right after the CRD.
pub async fn keep_what_is_held(
    scope: &Scope,
    copy: &mut Value,
    live: &Value,
    manifest: &[Object],
) -> Result<Option<String>, Failure> {
    let key = ObjectKey::of(live);
    if !key.is_crd() || !definitions::is_established(live) {
        return Ok(None);
    }
    let mut amended = versions(copy).to_vec();
    let mut kept = BTreeSet::new();
    let mut are_all_listed = true;
    for old in versions(live) {
        let mut change = VersionChange::new(live, old, copy);
        if !change.may_lose() {
            continue;
        }
        if !show_instances(scope, &mut change, manifest).await? {
            are_all_listed = false;
            change.keep_everything();
        }
        kept.extend(change.amend(&mut amended));
    }
    let Some(versions) = copy.pointer_mut("/spec/versions").filter(|_| !kept.is_empty()) else { return Ok(None) };
    *versions = amended.into();
    let why = if are_all_listed { "its instances hold it" } else { "its instances can't be listed" };
    Ok(Some(format!("{key} keeps what the chart's copy lacks, as {why}: {}", some_of(kept, ", "))))
}

/// Has `change` keep each instance. Returns false if they can't be listed.
async fn show_instances(scope: &Scope, change: &mut VersionChange<'_>, manifest: &[Object]) -> Result<bool, Failure> {
    let live = change.crd;
    let Some(kind) = definitions::kinds(live).max_by_key(|kind| kind.version == change.name()) else {
        return Ok(false);
    };
    let selection = Selection::new(kind, "");
    let show = |instance: Value| {
        let key = ObjectKey::of(&instance);
        match manifest.iter().find(|object| object.key == key).filter(|_| is_written_only_by_release(scope, &instance))
        {
            Some(next) => {
                change.keep(&next.body);
                change.keep(&json!({"status": instance["status"]}));
            }
            None => change.keep(&instance),
        }
    };
    let Err(error) = scope.api.visit(&selection, show).await else { return Ok(true) };
    // A conversion webhook that is broken must not hold up the upgrade that mends it.
    if !has_webhook(live) && may_pass(&error, &selection.kind.group, &*scope.catalog().await?) {
        return Err(error.into());
    }
    Ok(false)
}

/// Whether all of an instance but its metadata and its status has come from the release's manifest.
fn is_written_only_by_release(scope: &Scope, instance: &Value) -> bool {
    let has_content = |entry: &&Value| {
        let mut fields = entry["fieldsV1"].as_object().into_iter().flatten();
        fields.any(|(name, _)| name != "f:metadata" && name != "f:status")
    };
    let entries = fields::entries(instance);
    ownership::is_labelled(instance, &scope.id)
        && !entries.is_empty()
        && entries.iter().filter(has_content).all(fields::installs_charts)
}

/// What a copy does to one version of a live CRD.
struct VersionChange<'a> {
    crd: &'a Value,
    old: &'a Value,
    /// Whether the copy lacks the version, or no longer serves it.
    is_dropped: bool,
    /// Whether an instance has been found that holds the version.
    is_held: bool,
    /// The schemas that the instances of this version come under, each with the index of its version in the copy.
    schemas: Vec<(usize, SchemaChange<'a>)>,
}

impl<'a> VersionChange<'a> {
    fn new(crd: &'a Value, old: &'a Value, copy: &'a Value) -> Self {
        let same = versions(copy).iter().find(|new| new["name"] == old["name"]);
        let is_dropped = same.is_none_or(|new| old["served"] == true && new["served"] != true);
        // Without a webhook to convert it, an instance is pruned by the schema of the version that it is next stored in.
        let follows = |new: &Value| {
            new["name"] == old["name"] || old["storage"] == true && new["storage"] == true && !has_webhook(copy)
        };
        let successors = versions(copy).iter().enumerate().filter(|(_, new)| follows(new));
        let schemas = successors
            .filter_map(|(index, new)| Some((index, SchemaChange::new(old.pointer(SCHEMA)?, new.pointer(SCHEMA)?))));
        Self { crd, old, is_dropped, is_held: false, schemas: schemas.collect() }
    }

    fn name(&self) -> &'a str {
        text(&self.old["name"])
    }

    /// Whether the server may have instances stored in this version. It doesn't say which.
    fn is_stored(&self) -> bool {
        items(&self.crd["status"]["storedVersions"]).contains(&self.old["name"])
    }

    fn may_lose(&self) -> bool {
        let is_in_use = self.old["served"] == true || self.is_stored();
        is_in_use && (self.is_dropped || self.schemas.iter().any(|(_, schema)| schema.may_prune()))
    }

    /// An instance holds a version that it may be stored in. It also holds one that someone has written it in, unless a
    /// webhook converts it, because the chart's next webhook may no longer know that version.
    fn keep(&mut self, instance: &Value) {
        let api_version = format!("{}/{}", text(&self.crd["spec"]["group"]), self.name());
        let is_written_in = fields::entries(instance).iter().any(|entry| entry["apiVersion"] == *api_version);
        self.is_held |= self.is_stored() || is_written_in && !has_webhook(self.crd);
        self.schemas.iter_mut().for_each(|(_, schema)| schema.keep(instance));
    }

    fn keep_everything(&mut self) {
        self.is_held = true;
        self.schemas.iter_mut().for_each(|(_, schema)| schema.keep_everything());
    }

    /// Puts what is to be kept into the copy's `versions`, and names each such thing.
    fn amend(&self, versions: &mut Vec<Value>) -> Vec<String> {
        let mut kept = Vec::new();
        for (index, change) in &self.schemas {
            let Some(version) = versions.get_mut(*index) else { continue };
            kept.extend(change.kept_fields().map(|field| format!("{} {field}", text(&version["name"]))));
            if let Some(schema) = version.pointer_mut(SCHEMA) {
                change.amend(schema);
            }
        }
        if self.is_dropped && self.is_held {
            kept.push(format!("the version {}", self.name()));
            match versions.iter_mut().find(|new| new["name"] == self.name()) {
                Some(unserved) => unserved["served"] = true.into(),
                None => {
                    let mut old = self.old.clone();
                    old["storage"] = false.into();
                    versions.push(old);
                }
            }
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(name: &str, is_storage: bool, fields: &[&str]) -> Value {
        let properties = Value::from_iter(fields.iter().map(|field| (*field, json!({"type": "string"}))));
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": properties}});
        json!({"name": name, "served": true, "storage": is_storage, "schema": schema})
    }

    fn crd(versions: &[Value], conversion: &str) -> Value {
        let spec = json!({"group": "example.com", "versions": versions, "conversion": {"strategy": conversion}});
        json!({"spec": spec, "status": {"storedVersions": ["v1"]}})
    }

    #[test]
    fn a_version_stays_while_an_instance_is_stored_or_written_in_it() {
        let (beta, stable) = (version("v1beta1", false, &["a"]), version("v1", true, &["a"]));
        let next = version("v2", true, &[]);
        let written_in = |version| json!({"a": "x", "metadata": {"managedFields": [{"apiVersion": format!("example.com/{version}")}]}});
        for (conversion, copy, instance, expected) in [
            ("None", &stable, written_in("v1"), ""),
            ("None", &stable, written_in("v1beta1"), "the version v1beta1"),
            ("Webhook", &stable, written_in("v1beta1"), ""),
            ("None", &next, written_in("v1"), "v2 .a, the version v1"),
            ("Webhook", &next, written_in("v1"), "the version v1"),
        ] {
            let live = crd(&[beta.clone(), stable.clone()], conversion);
            let copy = crd(std::slice::from_ref(copy), conversion);
            let (mut amended, mut kept) = (versions(&copy).to_vec(), Vec::new());
            for old in versions(&live) {
                let mut change = VersionChange::new(&live, old, &copy);
                change.keep(&instance);
                kept.extend(change.amend(&mut amended));
            }
            assert_eq!(kept.join(", "), expected, "{conversion} {instance}");
            assert_eq!(amended.len(), 1 + expected.matches("the version").count());
            assert_eq!(amended.iter().filter(|version| version["storage"] == true).count(), 1);
        }
    }
}
