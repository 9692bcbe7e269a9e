//! `dependsOn`: whether the resources that come first are ready.

use std::collections::HashSet;

use serde_json::Value;

use super::assess::assess_alone;
use super::observe::{Remembered, observe};
use super::{Context, Release, ready_expression};
use crate::api::Owner;
use crate::api::status::{HELD, READY, UPGRADE_PENDING};
use crate::api::upgrades::WaitsFor;
use crate::failure::{Failure, Reason};
use crate::manifest::items;
use crate::memory::Arena;
use crate::plan::{Step, Unready, Wait};
use crate::status_format::{PlainStatus, StatusFormat};

/// The search for a cycle reads no more resources than this.
const MOST_VISITED: usize = 200;

/// The dependencies that are still waited for. Fails if the wait can never end. Only an upgrade waits for a hold.
pub async fn unready(release: &Release<'_>, is_upgrade: bool) -> Result<Unready, Failure> {
    let mut unready = Unready::default();
    for dependency in &release.desired.depends_on {
        let resource = release.read_resource(dependency).await?;
        if let Some(hold) = resource.as_ref().filter(|_| is_upgrade).and_then(|resource| hold_of(release, resource)) {
            unready.held.push(format!("{dependency}, which {hold}"));
            continue;
        }
        if let Some((_, expression)) = release.desired.ready_when.iter().find(|(owner, _)| owner == dependency)
            && let Some(resource) = &resource
        {
            let unmet = ready_expression::unmet(release, expression, resource).await?;
            if unmet.is_some() || !release.desired.policy.conventions.adds_ready_expressions {
                unready.each.extend(unmet);
                continue;
            }
        }
        let seems_ready =
            resource.as_ref().filter(|resource| is_ready(resource) && *dependency != release.desired.owner);
        match seems_ready {
            Some(resource) if !Arena::nested().run(is_changing(release.context, resource, is_upgrade)).await? => {
                continue;
            }
            Some(_) => unready.is_any_changing = true,
            None => {}
        }
        unready.each.push(match resource {
            Some(_) => format!("{dependency} to be ready"),
            None => format!("{dependency}, which doesn't exist"),
        });
    }
    if !(unready.each.is_empty() && unready.held.is_empty())
        && let Some(cycle) = cycle(release).await?
    {
        return Err(Failure::new(Reason::DependencyCycle, format!("dependsOn has a cycle: {cycle}")));
    }
    Ok(unready)
}

/// How a rollback keeps a dependency from running its spec, in words. None if none does.
///
/// A dependency that stays ready while its own upgrade waits passes the wait on.
fn hold_of(release: &Release<'_>, resource: &Value) -> Option<&'static str> {
    let format: &dyn StatusFormat = release.desired.status_format.as_deref().unwrap_or(&PlainStatus);
    let status = format.read(resource);
    let waits_itself =
        status.condition(UPGRADE_PENDING).is_some_and(|it| it.reason == format!("{:?}", WaitsFor::Dependency));
    if status.is_true(HELD) {
        Some("is held")
    } else if format.is_rolled_back(resource) {
        Some("has been rolled back")
    } else {
        (waits_itself && is_ready(resource)).then_some("waits for a held dependency")
    }
}

/// Whether a resource has a revision due, or has made one, that its status doesn't show yet. A change of its references or
/// its chart leaves no trace on the resource, so this makes the decision that the resource's own pass would make.
async fn is_changing(context: &Context, resource: &Value, is_upgrade: bool) -> Result<bool, Failure> {
    for (index, desired) in (context.releases_of)(resource).unwrap_or_default().iter().enumerate() {
        let mut release = Release::new(context, desired);
        if release.connect().await.is_err() {
            continue;
        }
        // Without a pin the release is another operator's, and its status is all that there is to go by.
        let stored = match observe(&release, Remembered::default()).await {
            Ok(observed) if observed.stored.last().is_some() => observed.stored,
            Err(failure) if failure.is_outage() => return Err(Failure::transient("a dependency can't be read")),
            _ => continue,
        };
        let is_due = match assess_alone(&release, &release.facts(&stored)).await.decision.step {
            Step::Fail(failure) => failure.reason != Reason::SourceUnavailable,
            Step::Revise(..) | Step::Resume | Step::BeginUninstall(_) | Step::Uninstall => true,
            Step::ChangeHold(_) | Step::Wait(Wait::Churn(..)) => true,
            Step::Wait(Wait::Hold) => is_upgrade,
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
