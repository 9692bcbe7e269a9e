//! The seed and the clock that the next revision is rendered with, and the id of its plan.

use jiff::{SignedDuration, Timestamp};

use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::api::upgrades::GeneratedValues;
use crate::manifest::digest;
use crate::plan::Stored;
use crate::storage::{Inputs, Pin, Planned, RenderSnapshot};
use crate::template::Chance;

const ID_LENGTH: usize = 12;

/// A plan that has changed anyway gets a new clock if its own is older than this. Certificates count from that clock.
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(1);

/// The chance of the next revision. `new` is used for whatever the policy doesn't keep.
pub fn kept(pin: &Pin, policy: &Policy, inputs: &Inputs, mut new: Chance) -> Chance {
    let has_drawn = !pin.entries.is_empty() && pin.inputs.redeploy == inputs.redeploy;
    if policy.generated_values == GeneratedValues::Keep && has_drawn {
        new.seed = pin.render.seed;
        new.memo.extend(pin.render.memo.clone());
    }
    new
}

/// The chance that a pending plan was made with, if that binds the upgrade.
pub fn planned(pin: &Pin, policy: &Policy) -> Option<Chance> {
    let planned = pin.planned.as_ref().filter(|_| policy.upgrades.are_restricted())?;
    Some(Chance { seed: planned.seed, now: planned.clock, memo: planned.memo.clone() })
}

/// The chance of a plan that nobody has to approve. It follows from the pin, so that the plan rests without a write.
/// No revision is made with it.
pub fn for_show(pin: &Pin) -> Chance {
    let mut seed = [0; 32];
    let _ = hex::decode_to_slice(digest(&("plan", pin.key, pin.render.seed)), &mut seed);
    Chance { seed, now: pin.render.clock + SignedDuration::from_secs(1), memo: Default::default() }
}

/// Whether a plan with this id is to be made again with a new chance.
pub fn is_stale(pin: &Pin, id: &str, now: Timestamp) -> bool {
    pin.planned.as_ref().is_some_and(|planned| planned.id != id && now.duration_since(planned.clock) > FRESH_FOR)
}

/// What the pin must keep so that `render`, which was made with `chance`, can be repeated.
pub fn to_keep(id: &str, chance: &Chance, render: &RenderSnapshot) -> Planned {
    Planned { id: id.into(), seed: chance.seed, clock: chance.now, memo: render.memo.clone() }
}

/// The id of the plan to apply a manifest and `crds/`.
///
/// The id also stands for the revision that the plan starts from, so that an old approval never fits a later plan with the
/// same manifest. The pin's key keeps it from being used to guess a value.
pub fn plan_id(stored: &Stored, manifest_hash: &str, crds_digest: &str) -> String {
    let ours = stored.pin.entries.iter().rfind(|entry| entry.cause != Cause::Reverted).or(stored.last());
    let base = ours.map(|entry| entry.revision).or(stored.newest().map(|head| head.revision));
    let mut id = digest(&(stored.pin.key, base, &stored.pin.admitted_crds, manifest_hash, crds_digest));
    id.truncate(ID_LENGTH);
    id
}
