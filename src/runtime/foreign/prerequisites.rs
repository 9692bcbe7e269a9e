//! Objects that a resource needs before its releases, and that may be in any namespace. They have no owner reference,
//! so labels say whose they are, and the operator itself deletes them.

use serde_json::Value;

use crate::cluster::events::{self, Severity};
use crate::cluster::subscriptions::Listener;
use crate::cluster::{ApiError, Kind};
use crate::failure::{Failure, Reason};
use crate::kinds::Prerequisites;
use crate::manifest::{ObjectKey, is_being_deleted, text};
use crate::reconcile::Resource;
use crate::runtime::resource::ServedResource;

pub async fn apply(resource: &ServedResource<'_>, listener: &Listener, all: &Prerequisites) -> Result<(), Failure> {
    delete(resource, all).await?;
    for wanted in &all.wanted {
        let (key, catalog) = (ObjectKey::of(wanted), resource.context.cluster.catalog().await?);
        let unknown = || Failure::new(Reason::UnknownKind, format!("{key}: the cluster doesn't serve its kind"));
        let kind = catalog.kind(text(&wanted["apiVersion"]), &key.kind).ok_or_else(unknown)?;
        listener.listen(kind, &key.namespace, &key.name);
        resource.add_finalizer().await?;
        let live = resource.context.cluster.api.get(&kind.path_of(&key)).await?;
        if live.as_ref().is_some_and(|live| is_anothers(live, all)) {
            return Err(Failure::new(Reason::Conflict, format!("{key} exists, and is another resource's")));
        }
        let written = write(resource, kind, wanted, live.as_ref()).await;
        if written.map_err(|error| Failure::from(error).about(&key))? {
            announce(resource, &key, if live.is_some() { "Configured" } else { "Created" }).await;
        }
    }
    Ok(())
}

/// Returns whether there was anything to write.
async fn write(
    resource: &ServedResource<'_>,
    kind: &Kind,
    wanted: &Value,
    live: Option<&Value>,
) -> Result<bool, ApiError> {
    let (api, path) = (&resource.context.cluster.api, kind.path_of(&ObjectKey::of(wanted)));
    let Some(live) = live else { return api.apply(&path, wanted).await.map(|_| true) };
    // An apply would leave a field that the earlier controller has set too, so the spec is replaced whole.
    let mut whole = live.clone();
    whole["spec"] = wanted["spec"].clone();
    // Where the two differ, the server's defaults may still make them equal.
    let has_other_spec = whole != *live && api.dry_run().replace(&path, &whole).await?["spec"] != live["spec"];
    if has_other_spec {
        api.replace(&path, &whole).await?;
    }
    let differs = |other: &Value| {
        ["labels", "annotations"].iter().any(|field| other["metadata"][field] != live["metadata"][field])
    };
    let has_other_marks = differs(wanted) && differs(&api.dry_run().apply(&path, wanted).await?);
    if has_other_marks {
        api.apply(&path, wanted).await?;
    }
    Ok(has_other_spec || has_other_marks)
}

pub async fn delete(resource: &ServedResource<'_>, all: &Prerequisites) -> Result<(), Failure> {
    let cluster = &resource.context.cluster;
    for key in &all.unwanted {
        let Some(path) = cluster.catalog().await?.kind_of(key).map(|kind| kind.path_of(key)) else { continue };
        let is_due = |live: &Value| !is_anothers(live, all) && !is_being_deleted(live);
        if let Some(live) = cluster.api.get(&path).await?.filter(is_due) {
            if !resource.is_current().await? {
                return Err(Failure::transient("the resource has changed"));
            }
            cluster.api.delete(&path, &live).await.map_err(|error| Failure::from(error).about(key))?;
            announce(resource, key, "Deleted").await;
        }
    }
    Ok(())
}

fn is_anothers(live: &Value, all: &Prerequisites) -> bool {
    all.labels.iter().any(|(name, own)| live["metadata"]["labels"].get(name).is_some_and(|label| label != own))
}

async fn announce(resource: &ServedResource<'_>, key: &ObjectKey, verb: &str) {
    let (reason, message) =
        (format!("{}{verb}", key.kind), format!("{verb} {}/{}/{}", key.kind, key.namespace, key.name));
    events::emit(&resource.context.cluster.api, &resource.object, Severity::Normal, &reason, &message).await;
}
