//! Whether a resource may take over a release that exists without a pin.

use super::{State, Stored};
use crate::api::policy::{AdoptionPolicy, Policy};
use crate::api::{Owner, ReleaseId};
use crate::failure::{Failure, Reason};
use crate::storage::{OWNER_LABEL, Pin};

/// Notes the target namespace in a new pin. Fails with a conflict if the release has been made with another, as when its
/// resource was deleted by force and created again. Its objects would otherwise be made a second time, as drift.
pub fn with_target(mut pin: Pin, id: &ReleaseId, target_namespace: &str) -> Result<Pin, Failure> {
    let pinned = pin.target_namespace.as_ref().unwrap_or(&id.namespace);
    if !pin.entries.is_empty() && pinned != target_namespace {
        return Err(Failure::new(Reason::Conflict, elsewhere(id, pinned, target_namespace)));
    }
    pin.target_namespace = (target_namespace != id.namespace).then(|| target_namespace.into());
    Ok(pin)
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
