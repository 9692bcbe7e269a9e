//! What the releases of all Sail's kinds have in common.

pub mod base;
mod chart;
pub mod kept;

use std::sync::Arc;

use serde_json::Value;

pub use self::chart::{Component, IstioChart};
use crate::api::policy::{AdoptionPolicy, Policy};
use crate::api::{Owner, ReleaseId};
use crate::failure::Failure;
use crate::kinds::Surroundings;
use crate::reconcile::{Desired, ReplacementOrder, Spec};

pub fn policy() -> Policy {
    Policy {
        adoption: AdoptionPolicy::Release,
        ignore_annotation: Some("sailoperator.io/ignore"),
        takeover_mark: Some(chart::SAILS_LABEL),
        gathers_repeats: true,
        requires_pods: true,
        never_narrows_crds: true,
        ..Policy::default()
    }
}

pub fn desired(resource: &Value, namespace: &str, name: &str, spec: Result<Spec, Failure>) -> Desired {
    Desired {
        policy: Arc::new(policy()),
        replacement_order: ReplacementOrder::InstallFirst,
        ..Desired::new(resource, namespace, name, spec)
    }
}

/// The releases of this name that the resource drives now, in whichever namespace.
pub fn pinned<'a>(
    resource: &Value,
    name: &'a str,
    surroundings: &Surroundings<'a>,
) -> impl Iterator<Item = &'a ReleaseId> + use<'a> {
    let own = Owner::of(resource);
    surroundings.gathered.pins.iter().filter(move |pin| pin.id.name == name && pin.owner == own).map(|pin| &pin.id)
}

/// The version of the chart that a release of this name runs for `owner`, in whichever namespace.
pub fn running_version<'a>(owner: &Owner, name: &str, surroundings: &Surroundings<'a>) -> Option<&'a str> {
    let mut own = surroundings.gathered.pins.iter().filter(|pin| pin.id.name == name && pin.owner == *owner);
    own.find_map(|pin| pin.chart_version.as_deref())
}

/// Has a release replace those of its name that the resource has in other namespaces.
pub fn replacing_others(mut release: Desired, resource: &Value, surroundings: &Surroundings) -> Desired {
    let others = pinned(resource, &release.id.name, surroundings).filter(|id| **id != release.id);
    release.replaces = others.map(|id| release.predecessor(&id.namespace, &id.name, &id.namespace)).collect();
    release
}
