//! `dependsOn`: whether the resources that come first are ready.

use std::collections::HashSet;

use serde_json::Value;

use super::assess::assess_alone;
use super::observe::observe;
use super::{Context, Release};
use crate::api::Owner;
use crate::api::status::READY;
use crate::failure::{Failure, Reason};
use crate::manifest::items;
use crate::memory::Arena;
use crate::plan::{Step, Unready, Wait};

/// The search for a cycle reads no more resources than this.
const MOST_VISITED: usize = 200;

/// The dependencies that are still waited for. Fails if the wait can never end.
pub async fn unready(release: &Release<'_>) -> Result<Unready, Failure> {
    let mut unready = Unready::default();
    for dependency in &release.desired.depends_on {
        let resource = release.read_resource(dependency).await?;
        if let Some((_, expression)) = release.desired.ready_when.iter().find(|(owner, _)| owner == dependency)
            && let Some(resource) = &resource
        {
            let variable =
                |name: &str| if name == "dep" { Some(resource) } else { release.resource.filter(|_| name == "self") };
            let is_current = resource["metadata"]["generation"] == resource["status"]["observedGeneration"];
            match expression.evaluate(variable) {
                Ok(true) if is_current => {}
                Ok(_) => unready.each.push(format!("{dependency} to meet its readyExpr")),
                Err(error) => unready.each.push(format!("{dependency} to meet its readyExpr ({error})")),
            }
            continue;
        }
        let seems_ready =
            resource.as_ref().filter(|resource| is_ready(resource) && *dependency != release.desired.owner);
        match seems_ready {
            Some(resource) if !Arena::nested().run(is_changing(release.context, resource)).await? => continue,
            Some(_) => unready.is_any_changing = true,
            None => {}
        }
        unready.each.push(match resource {
            Some(_) => format!("{dependency} to be ready"),
            None => format!("{dependency}, which doesn't exist"),
        });
    }
    if !unready.each.is_empty()
        && let Some(cycle) = cycle(release).await?
    {
        return Err(Failure::new(Reason::DependencyCycle, format!("dependsOn has a cycle: {cycle}")));
    }
    Ok(unready)
}

/// Whether a resource has a revision due, or has made one, that its status doesn't show yet. A change of its references or
/// its chart leaves no trace on the resource, so this makes the decision that the resource's own pass would make.
async fn is_changing(context: &Context, resource: &Value) -> Result<bool, Failure> {
    for (index, desired) in (context.releases_of)(resource).unwrap_or_default().iter().enumerate() {
        let mut release = Release::new(context, desired);
        if release.connect().await.is_err() {
            continue;
        }
        // Without a pin the release is another operator's, and its status is all that there is to go by.
        let stored = match observe(&release, None).await {
            Ok(observed) if observed.stored.last().is_some() => observed.stored,
            Err(failure) if failure.is_outage() => return Err(Failure::transient("a dependency can't be read")),
            _ => continue,
        };
        let is_due = match assess_alone(&release, &release.facts(&stored)).await.decision.step {
            Step::Fail(failure) => failure.reason != Reason::SourceUnavailable,
            Step::Revise(..) | Step::Resume | Step::BeginUninstall(_) | Step::Uninstall => true,
            Step::ChangeHold(_) | Step::Wait(Wait::Churn(..)) => true,
            _ => false,
        };
        let shown = resource["status"]["revision"].as_u64().filter(|_| index == 0);
        if is_due || shown.is_some_and(|shown| stored.deployed().is_none_or(|head| shown != u64::from(head.revision))) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Only the conditions are read, because the rest of a status differs from kind to kind.
fn is_ready(resource: &Value) -> bool {
    let (status, metadata) = (&resource["status"], &resource["metadata"]);
    items(&status["conditions"]).iter().any(|condition| condition["type"] == READY && condition["status"] == "True")
        && metadata["generation"] == status["observedGeneration"]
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
