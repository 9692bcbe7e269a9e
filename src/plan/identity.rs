//! Which release a pin is about, and whether a resource may take over one that exists without a pin.
//!
//! A release is known by its records. The name of a kubeconfig's Secret only says where to look for them.

use super::gate::hold;
use super::{State, Stored};
use crate::api::policy::{AdoptionPolicy, Policy};
use crate::api::{Owner, ReleaseId};
use crate::failure::{Failure, Reason};
use crate::storage::{OWNER_LABEL, Pin, Predecessor, RecordStatus};

/// This stands for the cluster of a pin that has moved, and that doesn't say which cluster it was made in.
const UNKNOWN_CLUSTER: &str = "unknown";

/// The pin of the release that last ran, as it is before the records have been looked at.
pub fn as_last_run(mut pin: Pin) -> Pin {
    if let Some(Predecessor::Elsewhere(former)) = pin.predecessor.take_if(|it| matches!(it, Predecessor::Elsewhere(_)))
    {
        let hold = if pin.active_hold().is_some() { pin.hold.clone() } else { hold::ended(&former) };
        pin = carry_over(&pin, *former);
        pin.hold = hold;
    }
    if pin.moved_from.is_some() {
        pin.cluster.get_or_insert_with(|| UNKNOWN_CLUSTER.into());
    }
    pin
}

/// The pin that goes with the records which were found in `cluster`. If those aren't the pin's, it is the pin of a release
/// that has yet to be installed or adopted, so that nothing is overwritten or deleted on the old one's word.
pub fn located(stored: &Stored, cluster: Option<&str>) -> Pin {
    let mut pin = stored.pin.clone();
    let is_same_cluster = pin.cluster.as_deref() == cluster;
    let has_release = stored.newest().is_some_and(|head| head.status != RecordStatus::Uninstalled);
    let is_labelled = stored.heads.values().any(|head| head.owner == Some(pin.owner.label()));
    let is_ours = pin.entries.is_empty() || stored.has_own_record() || is_same_cluster && (is_labelled || !has_release);
    if !is_ours {
        let former = pin;
        pin = carry_over(&former, Pin::new(former.owner.clone(), String::new()));
        pin.target_namespace.clone_from(&former.target_namespace);
        pin.hold = former.active_hold().cloned();
        pin.predecessor = Some(Predecessor::Elsewhere(Box::new(former)));
    } else if !is_same_cluster && pin.predecessor.is_some() {
        pin.predecessor = Some(Predecessor::Replaced(String::new()));
    }
    pin.cluster = cluster.map(String::from);
    pin
}

/// The first pin of the release that takes the place of the one that `outgoing` is about.
pub fn for_successor(outgoing: &Pin, id: &ReleaseId, target_namespace: &str) -> Pin {
    let mut pin = carry_over(outgoing, Pin::new(outgoing.owner.clone(), String::new()));
    pin.moved_from = None;
    pin.cluster.clone_from(&outgoing.cluster);
    pin.render.kept.retired.clone_from(&outgoing.render.kept.retired);
    set_target(&mut pin, id, target_namespace);
    pin.predecessor = match &outgoing.predecessor {
        Some(Predecessor::Elsewhere(_)) => Some(Predecessor::Replaced(String::new())),
        other => other.clone(),
    };
    pin
}

/// Gives `to` what belongs to the resource, whichever release that has: its shard, its plans and its requests.
fn carry_over(from: &Pin, mut to: Pin) -> Pin {
    to.key = from.key;
    to.shard.clone_from(&from.shard);
    to.moved_from.clone_from(&from.moved_from);
    to.plans = from.plans;
    to.planned.clone_from(&from.planned);
    to.hold_requests.clone_from(&from.hold_requests);
    to.tries.reset.clone_from(&from.tries.reset);
    to.tries.forced.clone_from(&from.tries.forced);
    to.tries.waiting_force.clone_from(&from.tries.waiting_force);
    to
}

/// Notes the target namespace in a new pin. Fails with a conflict if the release has been made with another, as when its
/// resource was deleted by force and created again. Its objects would otherwise be made a second time, as drift.
pub fn with_target(mut pin: Pin, id: &ReleaseId, target_namespace: &str) -> Result<Pin, Failure> {
    let pinned = pin.target_namespace.as_ref().unwrap_or(&id.namespace);
    if !pin.entries.is_empty() && pinned != target_namespace {
        return Err(Failure::new(Reason::Conflict, elsewhere(id, pinned, target_namespace)));
    }
    set_target(&mut pin, id, target_namespace);
    Ok(pin)
}

fn set_target(pin: &mut Pin, id: &ReleaseId, target_namespace: &str) {
    pin.target_namespace = (target_namespace != id.namespace).then(|| target_namespace.into());
}

fn elsewhere(id: &ReleaseId, actual: &str, wanted: &str) -> String {
    format!("the Helm release {id} exists already, and its target namespace is {actual}, not {wanted}")
}

pub struct Adoption<'a> {
    pub id: &'a ReleaseId,
    pub target_namespace: &'a str,
    pub policy: &'a Policy,
    /// The resource that drove the release before, if its pin has outlived it.
    pub former_owner: Option<&'a Owner>,
}

impl Adoption<'_> {
    /// Fails with a conflict unless the release is, or may become, the resource's own.
    pub fn check(&self, stored: &Stored) -> Result<(), Failure> {
        let Self { id, target_namespace, policy, former_owner } = *self;
        let Some(newest) = stored.newest().filter(|_| stored.last().is_none() && stored.state() != State::Absent)
        else {
            return Ok(());
        };
        let record = stored.newest_record();
        let chart = record.map(|record| record.chart_field("name"));
        let other_target =
            record.map(|record| &record.namespace).filter(|own| !own.is_empty() && *own != target_namespace);
        let refusal = if stored.is_labelled_ours() {
            let Some(other) = other_target else { return Ok(()) };
            elsewhere(id, other, target_namespace)
        } else if newest.owner.is_some() && newest.owner != former_owner.map(Owner::label) {
            format!(
                "the release {id} belongs to another resource; if that is gone, remove the label {OWNER_LABEL} from its records"
            )
        } else if policy.adoption == AdoptionPolicy::Never {
            format!("the Helm release {id} exists already; adoptionPolicy: Release would take it over")
        } else if policy.adopts_only_chart.is_some() && policy.adopts_only_chart != chart {
            format!("the Helm release {id} exists already, and is of another chart")
        } else if let Some(other) = other_target {
            elsewhere(id, other, target_namespace)
        } else {
            return Ok(());
        };
        Err(Failure::new(Reason::Conflict, refusal))
    }
}
