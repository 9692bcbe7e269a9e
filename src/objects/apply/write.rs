//! Writing a body, also where it has repeats that an apply doesn't take.

use serde_json::{Value, json};

use crate::cluster::{Api, ApiError, Kind};
use crate::fields::{Path, repeats, sets};
use crate::manifest::ObjectKey;

/// Applies a body of which no manifest keeps track, such as a hook's.
pub async fn write(api: &Api, kind: &Kind, key: &ObjectKey, body: &Value) -> Result<Value, ApiError> {
    let path = kind.path_of(key);
    let mut live = if repeats::any(body) { api.get(&path).await? } else { None };
    let body = repeats::needed(body, live.as_ref(), true);
    if let Some(patch) = live.as_ref().and_then(|live| sets::transfer(live, &[], &repeats::held(&body, live))) {
        live = Some(api.merge(&path, &patch).await?);
    }
    send(api, kind, key, &body, live.as_ref()).await
}

/// A body whose write is a conflict if the object exists.
///
/// The server ignores the resource version of an apply that creates an object, and etcd gives no object the version 1.
pub(super) fn only_if_absent(mut body: Value) -> Value {
    if !repeats::any(&body) {
        body["metadata"]["resourceVersion"] = "1".into();
    }
    body
}

/// Applies `body` to `live`. One write changes the content, so a workload rolls out once.
///
/// Repeats take a create or a patch. That carries the whole change, and the apply after it only makes the fields ours.
/// An apply leaves the repeats out, so it doesn't undo an edit that someone has just made to them. The state that is
/// returned never has such an edit, because the caller remembers that state as the wanted one.
pub(super) async fn send(
    api: &Api,
    kind: &Kind,
    key: &ObjectKey,
    body: &Value,
    live: Option<&Value>,
) -> Result<Value, ApiError> {
    let (path, mut plain) = (kind.path_of(key), repeats::without(body));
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
            for field in ["resourceVersion", "uid"] {
                plain.to_mut()["metadata"][field] = live["metadata"][field].clone();
            }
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
