//! The order of deletion: a release is uninstalled after those that depend on it, if they are being deleted too.
//!
//! A dependent's objects may have finalizers that only the dependency's controller removes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Mutex;

use super::resource::ServedResource;
use crate::api::Owner;
use crate::api::policy::DeletionPolicy;
use crate::cluster::subscriptions::Listener;
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::{has_finalizer, is_being_deleted, text};
use crate::plan::{Conclusion, Outcome, Update};
use crate::reconcile::Desired;

/// One command deletes its resources one after another, so a dependency gives its dependents this long to be deleted too.
const GRACE: Duration = Duration::from_secs(3);
/// The time of a deletion is rounded down to the second.
const ROUNDING: Duration = Duration::from_secs(1);
/// A list that has begun this recently serves another deletion as well.
const FRESH: Duration = Duration::from_millis(250);

/// The latest list of each kind's dependencies. Resources that are deleted together share one.
#[derive(Default)]
pub struct Dependents {
    graphs: parking_lot::Mutex<HashMap<Kind, Arc<Mutex<Graph>>>>,
}

#[derive(Default)]
struct Graph {
    /// When the list began.
    listed: Timestamp,
    /// Each resource that has dependencies, with those.
    depends_on: HashMap<Owner, Vec<Owner>>,
}

impl Dependents {
    /// How the pass of a deleted resource ends while it waits for a dependent. None if its `releases` may go.
    ///
    /// The wait ends after the resource's own timeout, because anyone may name it as a dependency.
    pub async fn wait(
        &self,
        resource: &ServedResource<'_>,
        releases: &[Desired],
        listener: &Listener,
    ) -> Result<Option<Conclusion>, Failure> {
        let descriptor = resource.kind.descriptor();
        let uninstalled = releases.iter().find(|release| release.policy.deletion == DeletionPolicy::Uninstall);
        let (Some(release), Ok(deleted)) =
            (uninstalled, text(&resource.object["metadata"]["deletionTimestamp"]).parse())
        else {
            return Ok(None);
        };
        let time_left = (release.policy.timeout + ROUNDING).saturating_sub(since(deleted));
        if !descriptor.has_dependencies || !resource.has_finalizer() || time_left.is_zero() {
            return Ok(None);
        }
        let cluster = &resource.context.cluster;
        let catalog = cluster.catalog().await?;
        let Some(kind) = resource.kind.served_as(&catalog) else { return Ok(None) };
        let mut may_follow = false;
        for dependent in self.of(resource, kind, deleted).await? {
            listener.listen(kind, &dependent.namespace, &dependent.name);
            let Some(live) = cluster.api.get(&kind.path(&dependent.namespace, &dependent.name)).await? else {
                continue;
            };
            if !has_finalizer(&live, descriptor.finalizer)
                || !resource.kind.dependencies_of(&live).contains(&release.owner)
            {
                continue;
            }
            if is_being_deleted(&live) {
                let message = format!("waiting for {dependent}, which depends on it, to be deleted first");
                let waiting = Outcome::Waiting(Failure::new(Reason::Progressing, message));
                return Ok(Some(Conclusion::of(waiting).until(time_left)));
            }
            may_follow = true;
        }
        let grace_left = GRACE.saturating_sub(since(deleted));
        Ok((may_follow && !grace_left.is_zero()).then(|| Conclusion::from(Update::Keep).until(grace_left)))
    }

    /// The resources that depended on `resource` when it was `deleted`, or later.
    async fn of(&self, resource: &ServedResource<'_>, kind: &Kind, deleted: Timestamp) -> Result<Vec<Owner>, Failure> {
        let shared = self.graphs.lock().entry(kind.clone()).or_default().clone();
        let mut graph = shared.lock().await;
        let is_older_than_deletion = since(graph.listed) + ROUNDING > since(deleted);
        if is_older_than_deletion && since(graph.listed) > FRESH {
            match Graph::list(resource, kind).await {
                Ok(listed) => *graph = listed,
                Err(failure) if failure.is_outage() => return Err(failure),
                // What someone else has stored must not hold this deletion up.
                Err(failure) => tracing::warn!("the dependents can't be listed: {}", failure.value_free()),
            }
        }
        Ok(graph.dependents_of(&Owner::of(&resource.object)))
    }
}

impl Graph {
    /// Lists the resources of every shard.
    async fn list(resource: &ServedResource<'_>, kind: &Kind) -> Result<Self, Failure> {
        let context = resource.context;
        let mut graph = Self { listed: Timestamp::now(), depends_on: HashMap::new() };
        let mut note = |other: Value| {
            let dependencies = resource.kind.dependencies_of(&other);
            if !dependencies.is_empty() {
                graph.depends_on.insert(Owner::of(&other), dependencies);
            }
        };
        let everywhere = [String::new()];
        let watched = &context.settings.watch_namespaces;
        for namespace in if watched.is_empty() { &everywhere[..] } else { &watched[..] } {
            context.cluster.api.visit(&Selection::new(kind.clone(), namespace), &mut note).await?;
        }
        Ok(graph)
    }

    /// The resources that depend on `owner`, apart from those in a cycle with it, which has no order.
    fn dependents_of(&self, owner: &Owner) -> Vec<Owner> {
        let mut needed = HashSet::from([owner]);
        let mut open = vec![owner];
        while let Some(next) = open.pop() {
            open.extend(self.depends_on.get(next).into_iter().flatten().filter(|found| needed.insert(*found)));
        }
        let direct = self.depends_on.iter().filter(|(other, all)| all.contains(owner) && !needed.contains(other));
        let mut dependents = Vec::from_iter(direct.map(|(other, _)| other.clone()));
        dependents.sort_by_key(Owner::to_string);
        dependents
    }
}

fn since(time: Timestamp) -> Duration {
    Timestamp::now().duration_since(time).try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_members_of_a_cycle_wait_only_for_dependents_outside_it() {
        let owner = |name: &str| Owner { group: "".into(), kind: "".into(), namespace: "".into(), name: name.into() };
        let edges = [("a", "b"), ("b", "c"), ("c", "a"), ("outside", "a"), ("last", "outside"), ("alone", "alone")];
        let depends_on = HashMap::from(edges.map(|(name, first)| (owner(name), vec![owner(first)])));
        let graph = Graph { depends_on, ..Graph::default() };
        for (name, expected) in [("a", Some("outside")), ("b", None), ("outside", Some("last")), ("alone", None)] {
            assert_eq!(graph.dependents_of(&owner(name)), Vec::from_iter(expected.map(owner)), "{name}");
        }
    }
}
