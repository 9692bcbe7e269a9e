//! Leaves a resource alone while an operator in another namespace drives it.
//!
//! That operator has pins of its own, so each of the two would undo the other's revisions. Operators of one namespace
//! share their pins, and are kept apart by the election and by the handover between shards.

use std::sync::Arc;

use serde_json::Value;

use super::Operator;
use super::queue::{Priority, Queue, Work};
use super::resource::{ServedResource, named_operator};
use super::served::Subject;
use crate::api::Owner;
use crate::cluster::operators::{LOOK_GAP, OtherOperators};
use crate::cluster::watch::Task;
use crate::failure::Failure;
use crate::manifest::{items, text};
use crate::reconcile::{Context, Desired, Release};
use crate::storage::Pins;

/// What one worker knows of the other operators. Each question is answered with what shows a rival, in words.
#[derive(Default)]
pub struct Rivals {
    /// Queues a pass once the operator that drives the resource has stopped.
    waiting: Option<Task>,
    /// Whether the resource's releases have been found in the pins of no other live operator.
    has_searched: bool,
}

/// An operator that drives a resource.
struct Rival {
    namespace: String,
    subject: Subject,
    evidence: String,
}

impl Rivals {
    /// The live operator that the resource's annotation names. This costs no request unless it names another than ours.
    pub async fn named(&mut self, operator: &Operator, resource: &Value, queue: &Arc<Queue>) -> Option<String> {
        let rival = by_annotation(operator, resource).await;
        self.wait_for(&operator.context, rival, queue)
    }

    /// The live operator that drives a resource which names none. An earlier version wrote no annotation, and a resource
    /// without releases never has one. `watched` holds the resource's children.
    pub async fn unnamed(
        &mut self,
        operator: &Operator,
        resource: &ServedResource<'_>,
        releases: &[Desired],
        watched: &[Value],
        queue: &Arc<Queue>,
    ) -> Result<Option<String>, Failure> {
        let context = &operator.context;
        let uid = &resource.object["metadata"]["uid"];
        let is_child = |other: &&Value| items(&other["metadata"]["ownerReferences"]).iter().any(|it| it["uid"] == *uid);
        let children = Vec::from_iter(watched.iter().filter(is_child));
        let mut rival = None;
        if !self.has_searched {
            rival = by_pins(context, &resource.object, releases).await?;
        }
        for child in &children {
            if rival.is_none() {
                rival = by_annotation(operator, child).await;
            }
            if rival.is_none() && !self.has_searched {
                let releases = operator.kinds.releases_of(child, &context.settings.namespace).unwrap_or_default();
                rival = by_pins(context, child, &releases).await?;
            }
        }
        // Without a finalizer or a child, the resource is yet to be taken up by anyone.
        let is_taken_up = resource.has_finalizer() || !children.is_empty();
        self.has_searched |= rival.is_none() && is_taken_up;
        Ok(self.wait_for(context, rival, queue))
    }

    fn wait_for(&mut self, context: &Context, rival: Option<Rival>, queue: &Arc<Queue>) -> Option<String> {
        self.waiting = None;
        let Rival { namespace, subject, evidence } = rival?;
        let (operators, queue) = (context.other_operators.clone(), queue.clone());
        self.waiting = Some(Task::spawn(async move {
            tokio::time::sleep(LOOK_GAP).await;
            while evidence_in(&operators, &namespace, &subject).await.is_some() {
                tokio::time::sleep(LOOK_GAP).await;
            }
            queue.add(Work::Pass, Priority::Background, "another operator has stopped");
        }));
        Some(evidence)
    }
}

/// What shows that an operator in `namespace` serves the subject, in words. A Lease that can't be read may be renewed.
async fn evidence_in(operators: &OtherOperators, namespace: &str, subject: &Subject) -> Option<String> {
    match operators.live_in(namespace).await {
        Ok(live) => {
            let name = &live.iter().find(|operator| subject.is_served_by(operator))?.lease.name;
            Some(format!("another operator is renewing its Lease {namespace}/{name}"))
        }
        Err(error) => {
            Some(format!("the Lease of the operator in {namespace:?} can't be read ({})", error.value_free()))
        }
    }
}

async fn by_annotation(operator: &Operator, resource: &Value) -> Option<Rival> {
    let context = &operator.context;
    let namespace = named_operator(resource).filter(|namespace| *namespace != context.settings.namespace)?;
    let is_namespaced = !text(&resource["metadata"]["namespace"]).is_empty();
    let releases = if is_namespaced { None } else { operator.kinds.releases_of(resource, namespace) };
    let target = releases.iter().flatten().next().map(|release| release.target_namespace.as_str());
    let subject = Subject::of(resource, target);
    let evidence = evidence_in(&context.other_operators, namespace, &subject).await?;
    Some(Rival { namespace: namespace.into(), subject, evidence })
}

/// The live operator that has a pin of one of the releases, where ours has none.
async fn by_pins(context: &Context, resource: &Value, releases: &[Desired]) -> Result<Option<Rival>, Failure> {
    let Some(first) = releases.first().filter(|first| first.has_finalizers && named_operator(resource).is_none())
    else {
        return Ok(None);
    };
    let subject = Subject::of(resource, Some(&first.target_namespace));
    let mut live = context.other_operators.live_in("").await?;
    live.retain(|operator| subject.is_served_by(operator));
    // The operators of one namespace share their pins, so a tenant's many Leases cost one request.
    live.sort_by(|one, other| one.lease.namespace.cmp(&other.lease.namespace));
    live.dedup_by(|one, other| one.lease.namespace == other.lease.namespace);
    if live.is_empty() {
        return Ok(None);
    }
    let owner = Owner::of(resource);
    let all = Vec::from_iter(releases.iter().flat_map(|release| release.replaces.iter().chain([release])));
    for desired in all {
        if has_pin(&context.pins(), desired, &owner).await? {
            return Ok(None);
        }
        for operator in &live {
            let namespace = operator.lease.namespace.clone();
            let pins = Pins { namespace: namespace.clone(), ..context.pins() };
            if has_pin(&pins, desired, &owner).await? && has_labelled_record(context, desired).await? {
                let evidence = format!("another operator is renewing its Lease {namespace}/{}", operator.lease.name);
                return Ok(Some(Rival { namespace, subject, evidence }));
            }
        }
    }
    Ok(None)
}

/// A pin that may not be read, or that a later version has written, is taken to be there.
async fn has_pin(pins: &Pins, desired: &Desired, owner: &Owner) -> Result<bool, Failure> {
    match pins.read(&desired.id).await {
        Ok((_, pin)) => Ok(pin.is_some_and(|pin| pin.owner == *owner)),
        Err(failure) if failure.is_outage() => Err(failure),
        Err(_) => Ok(true),
    }
}

/// Whether some operator has made or adopted a record for this resource. A tenant can forge a pin and a Lease, but not that.
/// Records that this operator's flags give it no way to are taken to be so.
async fn has_labelled_record(context: &Context, desired: &Desired) -> Result<bool, Failure> {
    let heads = async { Release::connected(context, desired).await?.scope.records().heads().await };
    match heads.await {
        Ok(heads) => Ok(heads.iter().any(|head| head.owner == Some(desired.owner.label()))),
        Err(failure) if failure.is_outage() => Err(failure),
        Err(_) => Ok(true),
    }
}
