//! The child resources that a kind asks for. Kubernetes' garbage collector deletes them with their parent.

use serde_json::{Value, json};

use crate::api::Owner;
use crate::cluster::Kind;
use crate::cluster::subscriptions::Listener;
use crate::failure::{Failure, Reason, Retry};
use crate::fields::fingerprint;
use crate::manifest::{ObjectKey, items, split_api_version, text};
use crate::objects::health;
use crate::reconcile::{Context, SHARD_LABEL};

/// Applies each child, whether or not the others can be. Returns the live children in order, with null for each that
/// failed, and the failure that is to be tried again soonest.
pub async fn apply_all(
    context: &Context,
    listener: &Listener,
    parent: &Value,
    wanted: Vec<Value>,
) -> (Vec<Value>, Option<Failure>) {
    let (mut live, mut failures) = (Vec::new(), Vec::new());
    for child in wanted {
        let applied = apply(context, listener, parent, child).await;
        live.push(applied.map_err(|failure| failures.push(failure)).unwrap_or_default());
    }
    let soonest_first = [Retry::Soon, Retry::Later, Retry::Rarely, Retry::OnChange];
    (live, failures.into_iter().min_by_key(|failure| soonest_first.iter().position(|class| *class == failure.retry())))
}

/// Makes a child what `wanted` says, with no write if it is that already. Returns the live child.
async fn apply(context: &Context, listener: &Listener, parent: &Value, mut wanted: Value) -> Result<Value, Failure> {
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
        if fingerprint(&api.dry_run().apply(&path, &wanted).await.map_err(about)?) == fingerprint(&live) {
            return Ok(live);
        }
    }
    api.apply(&path, &wanted).await.map_err(about)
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
