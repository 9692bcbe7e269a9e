//! Writing a body, also where it has repeats that an apply doesn't take.

use serde_json::{Value, json};

use crate::cluster::{Api, ApiError, Kind};
use crate::fields::repeats::NewRepeats;
use crate::fields::sets::{self, Field};
use crate::fields::{Path, repeats};
use crate::manifest::ObjectKey;

/// Applies a body of which no manifest keeps track, such as a hook's.
pub async fn write(api: &Api, kind: &Kind, key: &ObjectKey, body: &Value) -> Result<Value, ApiError> {
    if !repeats::any(body) {
        return api.apply(&kind.path_of(key), body).await;
    }
    let live = api.get(&kind.path_of(key)).await?;
    let body = repeats::needed(body, live.as_ref(), true, NewRepeats::Collapsed);
    send(api, kind, key, &body, live.as_ref(), &[]).await
}

/// Makes the write of a body a conflict if the object has changed since it was read as `live`.
///
/// Without the uid, an object that was deleted meanwhile would be created from a stale reading.
pub(super) fn only_if_unchanged(body: &mut Value, live: &Value) {
    for field in ["resourceVersion", "uid"] {
        body["metadata"][field] = live["metadata"][field].clone();
    }
}

/// A body whose write is a conflict if the object exists.
///
/// The server ignores the resource version of an apply that creates an object, and etcd gives no object the version 1.
pub fn only_if_absent(mut body: Value) -> Value {
    if !repeats::any(&body) {
        body["metadata"]["resourceVersion"] = "1".into();
    }
    body
}

/// Applies `body` to `live`, and removes the `leftovers`, whoever holds them.
///
/// An apply removes exactly the fields that it lacks and that our earlier apply alone holds. So where it is needed, one
/// patch of `managedFields` first gives the leftovers to that apply, and takes the repeats from it.
pub(super) async fn send(
    api: &Api,
    kind: &Kind,
    key: &ObjectKey,
    body: &Value,
    live: Option<&Value>,
    leftovers: &[Field],
) -> Result<Value, ApiError> {
    let transfer = |live| sets::transfer(live, leftovers, &repeats::held(body, live), api.apply_manager());
    let Some(patch) = live.and_then(transfer) else {
        return send_content(api, kind, key, body, live).await;
    };
    let live = api.merge(&kind.path_of(key), &patch).await?;
    let mut body = body.clone();
    if let Some(version) = body["metadata"].get_mut("resourceVersion") {
        *version = live["metadata"]["resourceVersion"].clone();
    }
    send_content(api, kind, key, &body, Some(&live)).await
}

/// One write changes the content, so a workload rolls out once.
///
/// Repeats take a create or a patch. That carries the whole change, and the apply after it only makes the fields ours.
/// An apply leaves the repeats out, so it doesn't undo an edit that someone has just made to them. The state that is
/// returned never has such an edit, because the caller remembers that state as the wanted one.
async fn send_content(
    api: &Api,
    kind: &Kind,
    key: &ObjectKey,
    body: &Value,
    live: Option<&Value>,
) -> Result<Value, ApiError> {
    let path = kind.path_of(key);
    let mut plain = repeats::without(body);
    let written = match live {
        None if repeats::any(body) => api.create(&kind.collection(&key.namespace), body).await?,
        Some(live) if !repeats::are_in_place(body, live) => {
            let mut outcome = api.dry_run().apply(&path, &repeats::for_dry_run(body)).await?;
            repeats::put_in(&mut outcome, body, live);
            let mut operations = replacing(live, &outcome);
            outcome["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
            operations.push(json!({"op": "replace", "path": "/metadata", "value": outcome["metadata"]}));
            api.patch(&path, &operations.into()).await?
        }
        Some(live) if repeats::any(body) => {
            only_if_unchanged(plain.to_mut(), live);
            return api.apply(&path, &plain).await;
        }
        _ => return api.apply(&path, &plain).await,
    };
    // A task may have ended and be gone by now.
    if key.is_task() {
        return Ok(written);
    }
    let metadata = &mut plain.to_mut()["metadata"];
    metadata["uid"] = written["metadata"]["uid"].clone();
    if let Some(version) = metadata.get_mut("resourceVersion") {
        *version = written["metadata"]["resourceVersion"].clone();
    }
    // A resource version would make this apply conflict with the controller's answer to the write before it.
    let applied = api.apply(&path, &plain).await?;
    Ok(if repeats::have_drifted_since(body, &written, &applied) { written } else { applied })
}

/// The operations of a JSON patch that give `live` the content of `new`, apart from metadata and status.
pub(super) fn replacing(live: &Value, new: &Value) -> Vec<Value> {
    let names = |object| Value::as_object(object).into_iter().flat_map(|object| object.keys());
    let changed = names(new).chain(names(live).filter(|name| new.get(name).is_none()));
    let operation = |name: &String| {
        let path = Path::default().field(name).to_string();
        new.get(name)
            .map_or(json!({"op": "remove", "path": path}), |is| json!({"op": "add", "path": path, "value": is}))
    };
    changed.filter(|name| *name != "metadata" && *name != "status" && live[name] != new[name]).map(operation).collect()
}
