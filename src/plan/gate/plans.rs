//! A plan's id, and the seed and the clock that its revision is rendered with.

use jiff::{SignedDuration, Timestamp};

use crate::api::policy::Policy;
use crate::api::upgrades::GeneratedValues;
use crate::manifest::digest;
use crate::plan::{Decision, Purpose};
use crate::storage::{Inputs, Pin, Planned};
use crate::template::Chance;

const ID_LENGTH: usize = 12;

/// A plan that has changed anyway gets a new clock if its own is older than this. Certificates count from that clock.
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(1);

/// The id of the plan to make the changes with this digest.
///
/// An id stands for one occasion: it lasts while the pin keeps the plan, and the next plan has the next number, even with the
/// same changes. The pin's key keeps the id from being used to guess a value.
pub fn id(pin: &Pin, changes: &str) -> String {
    match &pin.planned {
        Some(kept) if kept.changes == changes => kept.id.clone(),
        _ => numbered(pin, Some(pin.plans + 1), changes),
    }
}

fn numbered(pin: &Pin, number: Option<u64>, changes: &str) -> String {
    digest(&(pin.key, number, changes)).chars().take(ID_LENGTH).collect()
}

/// Gives a decision its plan. One that binds is kept in the pin before anyone sees its id.
pub(in crate::plan) fn keep(decision: &mut Decision, plan: &Planned, purpose: Purpose) {
    if purpose == Purpose::Show {
        decision.plan_id = Some(numbered(&decision.pin, None, &plan.changes));
        return withdraw(decision);
    }
    let id = id(&decision.pin, &plan.changes);
    if decision.pin.planned.as_ref().is_none_or(|kept| kept.id != id) {
        decision.pin.planned = Some(Planned { id: id.clone(), ..plan.clone() });
        decision.pin.plans += 1;
        decision.is_pin_due = true;
    }
    decision.plan_id = Some(id);
}

/// Takes the plan out of the pin, after which no approval fits it.
pub(in crate::plan) fn withdraw(decision: &mut Decision) {
    decision.is_pin_due |= decision.pin.planned.take().is_some();
}

/// The seed and the clock of the next revision. `new` is used unless the policy keeps all that was generated.
pub fn with_kept_values(pin: &Pin, policy: &Policy, inputs: &Inputs, mut new: Chance) -> Chance {
    let has_drawn = !pin.entries.is_empty() && pin.inputs.redeploy == inputs.redeploy;
    if policy.generated_values == GeneratedValues::Keep && has_drawn {
        new.seed = pin.render.seed;
        new.memo.extend(pin.render.memo.clone());
    }
    new
}

/// Whether the next revision's Secrets keep their generated values.
pub fn keeps_secrets(pin: &Pin, policy: &Policy, inputs: &Inputs) -> bool {
    match policy.generated_values {
        GeneratedValues::KeepSecrets => true,
        GeneratedValues::Keep => pin.entries.is_empty() || pin.inputs.redeploy == inputs.redeploy,
        GeneratedValues::Regenerate => false,
    }
}

/// The seed and the clock that the kept plan was made with.
pub fn planned_chance(pin: &Pin) -> Option<Chance> {
    let planned = pin.planned.as_ref()?;
    Some(Chance { memo: planned.memo.clone(), ..Chance::new(planned.seed, planned.clock) })
}

/// The seed and the clock of a plan that is only shown. They follow from the pin, so that the plan rests without a write.
pub fn chance_for_show(pin: &Pin) -> Chance {
    let mut seed = [0; 32];
    let _ = hex::decode_to_slice(digest(&("plan", pin.key, pin.render.seed)), &mut seed);
    Chance::new(seed, pin.render.clock + SignedDuration::from_secs(1))
}

/// Whether a plan with these changes is to be made again with a new seed and clock.
pub fn is_stale(pin: &Pin, changes: &str, now: Timestamp) -> bool {
    pin.planned.as_ref().is_some_and(|kept| kept.changes != changes && now.duration_since(kept.clock) > FRESH_FOR)
}
