//! The child resources that a kind asks for. Kubernetes' garbage collector deletes them with their parent.

use serde_json::{Value, json};

use super::resource::ServedResource;
use crate::api::Owner;
use crate::cluster::Kind;
use crate::cluster::events::{self, Severity};
use crate::cluster::subscriptions::Listener;
use crate::failure::{Failure, Reason, Retry};
use crate::fields::fingerprint;
use crate::manifest::{ObjectKey, items, split_api_version, text};
use crate::objects::health;
use crate::reconcile::{Context, Resource, SHARD_LABEL};

/// Applies each child, whether or not the others can be. Returns the live children in order, with null for each that
/// failed, and the failure that is to be tried again soonest.
pub async fn apply_all(
    parent: &ServedResource<'_>,
    listener: &Listener,
    wanted: Vec<Value>,
    owns_specs: bool,
) -> (Vec<Value>, Option<Failure>) {
    let (mut live, mut failures) = (Vec::new(), Vec::new());
    for child in wanted {
        let applied = apply(parent, listener, child, owns_specs).await;
        live.push(applied.map_err(|failure| failures.push(failure)).unwrap_or_default());
    }
    let soonest_first = [Retry::Soon, Retry::Later, Retry::Rarely, Retry::OnChange];
    (live, failures.into_iter().min_by_key(|failure| soonest_first.iter().position(|class| *class == failure.retry())))
}

/// Makes a child what `wanted` says, with no write if it is that already. Returns the live child.
async fn apply(
    resource: &ServedResource<'_>,
    listener: &Listener,
    mut wanted: Value,
    owns_spec: bool,
) -> Result<Value, Failure> {
    let (context, parent) = (resource.context, &resource.object);
    let (api, key, catalog) = (&context.cluster.api, ObjectKey::of(&wanted), context.cluster.catalog().await?);
    let unknown = || Failure::new(Reason::UnknownKind, format!("{key}: the cluster doesn't serve its kind"));
    let kind = catalog.kind(text(&wanted["apiVersion"]), &key.kind).ok_or_else(unknown)?;
    let owner = Owner::of(parent);
    let key = place(&key, kind, &owner)?;
    let (path, metadata) = (kind.path_of(&key), &parent["metadata"]);
    wanted["metadata"]["ownerReferences"] = json!([{
        "apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": metadata["name"], "uid": metadata["uid"],
        "controller": true,
    }]);
    if owns_spec {
        wanted["metadata"]["ownerReferences"][0]["blockOwnerDeletion"] = true.into();
    }
    if !context.settings.shard.is_empty() {
        wanted["metadata"]["labels"][SHARD_LABEL] = context.settings.shard.as_str().into();
    }
    listener.listen(kind, &key.namespace, &key.name);
    let about = |error| Failure::from(error).about(&key);
    if let Some(live) = api.get(&path).await.map_err(about)? {
        // A parent is known by its kind and name, so that one restored from a backup keeps its children.
        let is_parent = |reference: &Value| {
            let group = split_api_version(text(&reference["apiVersion"])).0;
            group == owner.group && reference["kind"] == parent["kind"] && reference["name"] == metadata["name"]
        };
        if !items(&live["metadata"]["ownerReferences"]).iter().any(is_parent) {
            return Err(Failure::new(Reason::Conflict, format!("{key} exists, and isn't this resource's")));
        }
        if owns_spec {
            let body = with_whole_spec(&live, wanted, is_parent);
            // The server may fill in or prune fields of the spec, so that it never equals what is wanted.
            if body == live
                || fingerprint(&api.dry_run().replace(&path, &body).await.map_err(about)?) == fingerprint(&live)
            {
                return Ok(live);
            }
            ensure_current(resource).await?;
            return api.replace(&path, &body).await.map_err(about);
        }
        if fingerprint(&api.dry_run().apply(&path, &wanted).await.map_err(about)?) == fingerprint(&live) {
            return Ok(live);
        }
    }
    if owns_spec {
        ensure_current(resource).await?;
    }
    api.apply(&path, &wanted).await.map_err(about)
}

/// A watch may lag, and a child that follows an outdated parent would undo the newer spec.
async fn ensure_current(parent: &ServedResource<'_>) -> Result<(), Failure> {
    if parent.is_current().await? { Ok(()) } else { Err(Failure::transient("the resource has changed meanwhile")) }
}

/// The live child with the wanted spec, labels, annotations and owner reference. Other people's metadata stays.
fn with_whole_spec(live: &Value, mut wanted: Value, is_parent: impl Fn(&Value) -> bool) -> Value {
    let mut body = live.clone();
    body["spec"] = wanted["spec"].take();
    for field in ["labels", "annotations"] {
        for (name, value) in wanted["metadata"][field].as_object().into_iter().flatten() {
            match value {
                Value::Null => {
                    drop(body["metadata"].get_mut(field).and_then(Value::as_object_mut).map(|map| map.remove(name)))
                }
                _ => body["metadata"][field][name] = value.clone(),
            }
        }
    }
    for reference in body["metadata"]["ownerReferences"].as_array_mut().into_iter().flatten() {
        if is_parent(reference) {
            *reference = wanted["metadata"]["ownerReferences"][0].clone();
        }
    }
    body
}

async fn path_of(context: &Context, live: &Value) -> Result<String, Failure> {
    let (key, catalog) = (ObjectKey::of(live), context.cluster.catalog().await?);
    let path = catalog.kind_of(&key).map(|kind| kind.path_of(&key));
    path.ok_or_else(|| Failure::transient(format!("discovery doesn't list the kind of {key}")))
}

/// Deletes children that were read as these. Returns false, and deletes none, if the parent has changed meanwhile.
pub async fn delete_all(parent: &ServedResource<'_>, children: &[Value]) -> Result<bool, Failure> {
    if !parent.is_current().await? {
        return Ok(false);
    }
    let api = &parent.context.cluster.api;
    for child in children {
        let key = ObjectKey::of(child);
        api.delete(&path_of(parent.context, child).await?, child).await.map_err(|e| Failure::from(e).about(&key))?;
        let message = format!("{key} is no longer wanted, and is deleted");
        tracing::info!("{message}");
        events::emit(api, &parent.object, Severity::Normal, "Pruned", &message).await;
    }
    Ok(true)
}

/// Gives live objects the annotations that they lack.
pub async fn annotate(context: &Context, wanted: &[(Value, Value)]) -> Result<(), Failure> {
    for (live, annotations) in wanted {
        let is_there = |(name, value): (&String, &Value)| live["metadata"]["annotations"][name] == *value;
        if !annotations.as_object().into_iter().flatten().all(is_there) {
            let patch = json!({"metadata": {"annotations": annotations}});
            match context.cluster.api.tersely().merge(&path_of(context, live).await?, &patch).await {
                Err(error) if !error.is_absent() => return Err(Failure::from(error).about(ObjectKey::of(live))),
                _ => {}
            }
        }
    }
    Ok(())
}

/// The child's key with its namespace, which is the parent's unless it names one.
///
/// An owner reference can't point into another namespace. The garbage collector would delete such a child each time
/// that it was created, and would never delete a cluster-scoped child of a namespaced parent.
fn place(key: &ObjectKey, kind: &Kind, parent: &Owner) -> Result<ObjectKey, Failure> {
    let placed = kind.key(if key.namespace.is_empty() { &parent.namespace } else { &key.namespace }, &key.name);
    let problem = if key.name.is_empty() {
        "has no name"
    } else if kind.namespaced && placed.namespace.is_empty() {
        "has no namespace"
    } else if !parent.namespace.is_empty() && placed.namespace != parent.namespace {
        "is outside the resource's namespace"
    } else {
        return Ok(placed);
    };
    Err(Failure::new(Reason::InvalidSpec, format!("the child {key} {problem}")))
}

/// What is wrong with a live child, if anything.
pub fn complaint(live: &Value) -> Option<String> {
    let key = ObjectKey::of(live);
    health::assess(&key, live).complaint().map(|complaint| format!("{key} {complaint}"))
}
