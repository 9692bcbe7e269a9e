//! Whether the API server and the webhook would take a resource from a file.

use serde_json::Value;

use crate::api::Owner;
use crate::cli::files::Files;
use crate::manifest::{ObjectKey, text};
use crate::message::printable;
use crate::reconcile::Desired;
use crate::runtime::Operator;

/// The resource as the server would store it, and a warning if the server couldn't be asked.
///
/// The cluster's CRD may be newer than our schema, so that counts only where the server refuses too, or can't be asked.
pub async fn admit(files: &Files, resource: &Value) -> Result<(Value, Option<String>), String> {
    let refusal = files.refusals.get(&ObjectKey::of(resource));
    match (ask_server(files, resource).await, refusal) {
        (Err(_) | Ok((_, Some(_))), Some(refusal)) => Err(refusal.clone()),
        (answer, _) => answer,
    }
}

async fn ask_server(files: &Files, resource: &Value) -> Result<(Value, Option<String>), String> {
    let operator = &files.operator;
    let (cluster, owner) = (&operator.context.cluster, Owner::of(resource));
    // The kind's own words for a fault come first, and this check needs no right.
    let releases = files.desired(resource)?.releases;
    let catalog = cluster.catalog().await.map_err(|failure| failure.message)?;
    let Some(kind) = catalog.kind(text(&resource["apiVersion"]), &owner.kind) else {
        return Ok((
            resource.clone(),
            Some("the cluster doesn't serve this kind yet, so the resource had no dry run".into()),
        ));
    };
    let path = kind.path(&owner.namespace, &owner.name);
    let (api, mut sent) = (cluster.api.dry_run().strictly(), resource.clone());
    for _ in 0..3 {
        let live = match cluster.api.get(&path).await {
            Err(error) if error.lacks_right() => None,
            read => read.map_err(|error| error.to_string())?,
        };
        let answer = match &live {
            Some(live) => {
                for field in ["resourceVersion", "finalizers"] {
                    sent["metadata"][field] = live["metadata"][field].clone();
                }
                api.replace(&path, &sent).await
            }
            None => api.create(&kind.collection(&owner.namespace), resource).await,
        };
        let namespace = crate::cluster::Kind::namespace().key("", &owner.namespace);
        let warning = match answer {
            Ok(stored) => return Ok((stored, None)),
            Err(error) if error.is_conflict() => continue,
            Err(error) if error.is_missing_namespace() && operator.context.given(&namespace).is_some() => {
                files.refusals.get(&ObjectKey::of(resource)).cloned()
            }
            Err(error) if error.lacks_right() => {
                Some("the resource had no dry run, for lack of the right to write it".into())
            }
            Err(error) => return Err(printable(&error.to_string())),
        };
        let Some(live) = live else { return Ok((resource.clone(), warning)) };
        let old = files.desired(&live).map(|desired| desired.releases).unwrap_or_default();
        check_identity(operator, resource, &old, &releases)?;
        // Status may name a release that the resource has moved away from.
        sent["status"] = live["status"].clone();
        return Ok((sent, warning));
    }
    Err("the resource keeps changing".into())
}

/// Fails if a resource would come to name another release, or another target namespace. In most kinds the fields that say
/// which are immutable.
pub fn check_identity(operator: &Operator, resource: &Value, old: &[Desired], new: &[Desired]) -> Result<(), String> {
    let can_move = operator.kinds.of(resource).is_some_and(|kind| kind.descriptor().can_move);
    let Some((old, new)) = old.first().zip(new.first()).filter(|_| !can_move) else { return Ok(()) };
    if old.id.label() != new.id.label() || old.target_namespace != new.target_namespace {
        return Err(format!(
            "a release's name and namespaces are immutable, and {} in {} would become {} in {}",
            old.id, old.target_namespace, new.id, new.target_namespace
        ));
    }
    if old.kube_config.is_some() != new.kube_config.is_some() {
        return Err("whether there is a kubeConfig is immutable".into());
    }
    Ok(())
}
