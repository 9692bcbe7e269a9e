//! What applying the files would do to the cluster's objects outside any release.

use crate::cluster::Kind;
use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::{Map, Value};

use super::findings::{Findings, NotKnown};
use super::objects::{Difference, LAST_APPLIED};
use crate::cli::files::Files;
use crate::cli::output::Failure;
use crate::cluster::{ApiError, Catalog};
use crate::fields::drift::covers;
use crate::fields::{self, MANAGER};
use crate::kinds::gitops;
use crate::manifest::{ObjectKey, data_of, text};
use crate::objects::IN_FLIGHT;
use crate::repository::{Document, placeholder};

/// The fields of an object's metadata that only the server writes.
const SERVER_FIELDS: [&str; 5] = ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];

enum Outcome {
    Same,
    Differs {
        old: Option<Value>,
        new: Value,
    },
    /// The object is taken to be as the cluster has it.
    Encrypted,
    NotKnown(String),
    Refused(String),
}

/// The objects that would be added or changed, apart from the resources whose releases show it.
pub async fn differences(files: &Files, findings: &mut Findings) -> Result<Vec<Difference>, Failure> {
    let catalog = files.operator.context.cluster.catalog().await?;
    let documents = Vec::from_iter(files.all().filter(|(key, _)| !key.name.is_empty() && !findings.tells_of(key)));
    let outcomes = stream::iter(&documents).map(|(key, document)| compare(files, &catalog, key, document));
    let outcomes: Vec<_> = outcomes.buffered(IN_FLIGHT).collect().await;
    let mut differences = Vec::new();
    for ((key, _), outcome) in documents.into_iter().zip(outcomes) {
        match outcome? {
            Outcome::Same => {}
            Outcome::Differs { old, new } => {
                differences.push(Difference { key: key.clone(), old, new: Some(new), stays: false })
            }
            Outcome::Encrypted => {
                let why = "it is encrypted, so the cluster's copy is used".into();
                findings.not_known.push(NotKnown { subject: key.title(), why, touched: false });
            }
            Outcome::NotKnown(why) => findings.not_known.push(NotKnown { subject: key.title(), why, touched: true }),
            Outcome::Refused(why) => findings.errors.push(format!("{}: {}", key.title(), files.in_file(key, &why))),
        }
    }
    Ok(differences)
}

async fn compare(files: &Files, catalog: &Catalog, key: &ObjectKey, document: &Document) -> Result<Outcome, ApiError> {
    let (api, mut wanted) = (&files.operator.context.cluster.api, (*document.object).clone());
    let Some(kind) = catalog.kind(text(&wanted["apiVersion"]), &key.kind) else {
        return Ok(without_dry_run(files, key, wanted, None));
    };
    let path = kind.path_of(key);
    let live = match api.get(&path).await {
        Err(error) if error.lacks_right() => return Ok(Outcome::NotKnown("you may not read it".into())),
        read => read?,
    };
    if gitops::is_left_alone(&wanted, live.as_ref().unwrap_or(&Value::Null)) {
        return Ok(Outcome::Same);
    }
    if document.ciphertext.is_some() {
        return Ok(match live {
            Some(live) if has_same_outline(&wanted, &live) => Outcome::Encrypted,
            old => Outcome::Differs { old: old.map(tidy), new: wanted },
        });
    }
    let is_new = live.is_none() && !has_unknown_name(document);
    let is_like_live = live.as_ref().is_some_and(|live| covers(&tidy(wanted.clone()), live));
    if !document.unknown_variables.is_empty() && !is_new && !is_like_live {
        return Ok(Outcome::NotKnown("it has a variable whose value isn't known".into()));
    }
    live.iter().for_each(|live| gitops::keep_applier_labels(&mut wanted, live));
    let manager = live.as_ref().and_then(applying_manager).unwrap_or("kubectl");
    let applied = match api.strictly().try_apply_as(manager, &path, &wanted).await {
        Ok(applied) => applied,
        // A CRD or a namespace in the same files may yet make the object acceptable.
        Err(error)
            if error.lacks_right()
                || error.is_missing_namespace()
                || files.get(&Kind::crd().key("", &kind.crd_name())).is_some() =>
        {
            return Ok(without_dry_run(files, key, wanted, live));
        }
        Err(error) if error.code().is_some_and(|code| code < 500) || error.is_untypeable() => {
            // The server's words about a Secret may quote its data.
            let why = if key.is_secret() { error.value_free().to_string() } else { error.to_string() };
            return Ok(Outcome::Refused(files.refusals.get(key).cloned().unwrap_or(why)));
        }
        Err(error) => return Err(error),
    };
    let Some(live) = live else { return Ok(Outcome::Differs { old: None, new: wanted }) };
    let last_applied = last_applied(&live);
    let (old, new) = (tidy(live), tidy(applied));
    Ok(match last_applied {
        _ if old != new => Outcome::Differs { old: Some(old), new },
        // A client-side apply takes away what its last one had, and a dry run of a server-side one doesn't show that.
        Some(last) if !covers(&last, &wanted) => Outcome::Differs { old: Some(last), new: wanted },
        _ => Outcome::Same,
    })
}

/// Compares the fields that the files have. A field that they have lost doesn't show.
fn without_dry_run(files: &Files, key: &ObjectKey, wanted: Value, live: Option<Value>) -> Outcome {
    if let Some(refusal) = files.refusals.get(key).filter(|_| !files.resources.contains(key)) {
        return Outcome::Refused(refusal.clone());
    }
    let Some(live) = live else { return Outcome::Differs { old: None, new: wanted } };
    let mut stored = wanted.clone();
    let has_data = !key.is_secret() || data_of(&wanted) == data_of(&live);
    if let Some(fields) = stored.as_object_mut().filter(|_| key.is_secret()) {
        fields.remove("stringData");
    }
    let last_applied = last_applied(&live);
    if has_data && covers(&tidy(stored), &live) && last_applied.as_ref().is_none_or(|last| covers(last, &wanted)) {
        return Outcome::Same;
    }
    Outcome::Differs { old: Some(last_applied.unwrap_or_else(|| tidy(live))), new: wanted }
}

/// Whether an encrypted object has the metadata and the keys of a live one.
fn has_same_outline(wanted: &Value, live: &Value) -> bool {
    let keys = |object| data_of(object).map(|data| Vec::from_iter(data.into_keys()));
    covers(&tidy(wanted.clone())["metadata"], &live["metadata"]) && keys(wanted) == keys(live)
}

fn has_unknown_name(document: &Document) -> bool {
    !document.unknown_variables.is_empty() && placeholder::is_in(&document.key().title())
}

fn last_applied(live: &Value) -> Option<Value> {
    serde_json::from_str(live["metadata"]["annotations"][LAST_APPLIED].as_str()?)
        .ok()
        .filter(Value::is_object)
        .map(tidy)
}

/// The field manager that applies the most of an object. It is taken for the one that applies the files.
fn applying_manager(live: &Value) -> Option<&str> {
    let applies =
        |entry: &&Value| entry["operation"] == "Apply" && entry["subresource"].is_null() && entry["manager"] != MANAGER;
    fields::entries(live).iter().filter(applies).max_by_key(|entry| entry["fieldsV1"].to_string().len())?["manager"]
        .as_str()
}

/// An object without what the server and kubectl write by themselves.
fn tidy(mut object: Value) -> Value {
    let Some(fields) = object.as_object_mut() else { return object };
    fields.remove("status");
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        metadata.retain(|name, _| !SERVER_FIELDS.contains(&name.as_str()));
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove(LAST_APPLIED);
        }
        metadata.retain(|_, value| !value.as_object().is_some_and(Map::is_empty));
    }
    object
}

pub fn tidied(removal: Difference) -> Difference {
    Difference { old: removal.old.map(tidy), ..removal }
}

/// The live objects that a Kustomization has applied, and that the files no longer have.
pub async fn removals(files: &Files, findings: &mut Findings) -> Result<Vec<Difference>, Failure> {
    let cluster = &files.operator.context.cluster;
    let catalog = cluster.catalog().await?;
    let mut read = async |key: &ObjectKey| {
        let Some(kind) = catalog.kind_of(key) else { return Ok(None) };
        match cluster.api.get(&kind.path_of(key)).await {
            Err(error) if error.lacks_right() => {
                let why = "you may not read it, so what is deleted isn't known".into();
                findings.not_known.push(NotKnown { subject: key.title(), why, touched: true });
                Ok(None)
            }
            read => read,
        }
    };
    // Each applier as it will be, whether it is deleted, and what it has applied so far.
    let mut open = Vec::new();
    let unsure = BTreeSet::from_iter(
        files.all().filter(|(_, it)| has_unknown_name(it)).filter_map(|(_, it)| it.appliers.last()),
    );
    let is_whole = |key: &ObjectKey| !unsure.contains(key) && !files.hides(std::slice::from_ref(key), None);
    for (key, document) in files.all().filter(|(key, _)| gitops::is_applier(key) && is_whole(key)) {
        let inventory = read(key).await?.map(|live| gitops::inventory_of(&live));
        open.extend(inventory.map(|inventory| ((*document.object).clone(), false, inventory)));
    }
    let (mut removals, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some((applier, is_deleted, inventory)) = open.pop() {
        for key in inventory.into_iter().filter(|key| files.get(key).is_none() && seen.insert(key.clone())) {
            let Some(live) = read(&key).await? else { continue };
            let stays = !gitops::prunes(&applier, is_deleted, &live);
            if gitops::is_applier(&key) && !stays {
                open.push((live.clone(), true, gitops::inventory_of(&live)));
            }
            removals.push(Difference { key, old: Some(live), new: None, stays });
        }
    }
    removals.sort_by(|one, other| one.key.cmp(&other.key));
    Ok(removals)
}
