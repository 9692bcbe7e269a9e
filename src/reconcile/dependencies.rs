//! `dependsOn`: whether the resources that come first are ready.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::Release;
use crate::api::Owner;
use crate::api::status::{READY, Status};
use crate::failure::{Failure, Reason};

/// The search for a cycle reads no more resources than this.
const MOST_VISITED: usize = 200;

/// The dependencies that are still waited for, each in words. Fails if the wait can never end.
pub async fn unready(release: &Release<'_>) -> Result<Vec<String>, Failure> {
    let mut unready = Vec::new();
    for dependency in &release.desired.depends_on {
        match release.read_resource(dependency).await? {
            None => unready.push(format!("{dependency}, which doesn't exist")),
            Some(resource) if is_ready(&resource) && *dependency != release.desired.owner => {}
            Some(_) => unready.push(format!("{dependency} to be ready")),
        }
    }
    if !unready.is_empty()
        && let Some(cycle) = cycle(release).await?
    {
        return Err(Failure::new(Reason::DependencyCycle, format!("dependsOn has a cycle: {cycle}")));
    }
    Ok(unready)
}

fn is_ready(resource: &Value) -> bool {
    let (status, metadata) = (Status::deserialize(&resource["status"]).unwrap_or_default(), &resource["metadata"]);
    status.is_true(READY)
        && metadata["generation"] == status.observed_generation
        && metadata["deletionTimestamp"].is_null()
}

/// A chain of dependencies that leads from this resource back to itself, in words.
async fn cycle(release: &Release<'_>) -> Result<Option<String>, Failure> {
    let desired = release.desired;
    let link = |chain: &str, owner: &Owner| (format!("{chain} -> {}/{}", owner.namespace, owner.name), owner.clone());
    let start = format!("{}/{}", desired.owner.namespace, desired.owner.name);
    let mut open: Vec<_> = desired.depends_on.iter().map(|owner| link(&start, owner)).collect();
    let mut visited = HashSet::new();
    while let Some((chain, owner)) = open.pop() {
        if owner == desired.owner {
            return Ok(Some(chain));
        }
        if visited.len() < MOST_VISITED
            && visited.insert(owner.clone())
            && let Some(resource) = release.read_resource(&owner).await?
            && let Some(theirs) = (release.context.releases_of)(&resource)
        {
            open.extend(theirs.iter().flat_map(|one| &one.depends_on).map(|next| link(&chain, next)));
        }
    }
    Ok(None)
}
