//! What the releases of all Sail's kinds have in common.

pub mod base;
mod chart;
pub mod kept;

use std::sync::Arc;

use serde_json::Value;

pub use self::chart::{Component, IstioChart};
use crate::api::policy::{AdoptionPolicy, Policy};
use crate::api::{Owner, ReleaseId};
use crate::failure::{Failure, Reason};
use crate::kinds::Surroundings;
use crate::reconcile::{Desired, Spec};

pub fn policy() -> Policy {
    Policy {
        adoption: AdoptionPolicy::Release,
        ignore_annotation: Some("sailoperator.io/ignore"),
        requires_pods: true,
        never_narrows_crds: true,
        ..Policy::default()
    }
}

pub fn desired(resource: &Value, namespace: &str, name: &str, spec: Result<Spec, Failure>) -> Desired {
    Desired { policy: Arc::new(policy()), ..Desired::new(resource, namespace, name, spec) }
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

/// The resource's releases of this name that are in another namespace than the one that it now asks for.
pub fn left_behind(resource: &Value, now: &ReleaseId, surroundings: &Surroundings) -> Vec<Desired> {
    let moved = || Failure::new(Reason::InvalidSpec, "the release has moved to another namespace");
    let others = pinned(resource, &now.name, surroundings).filter(|id| *id != now);
    others.map(|id| desired(resource, &id.namespace, &id.name, Err(moved()))).collect()
}
