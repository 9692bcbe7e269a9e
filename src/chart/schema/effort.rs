//! Bounds on what references can make the validator do.
//!
//! A *link* is a subschema with a reference in it or below it. Only along links can a small schema send the validator
//! deep, or through the same rules again and again.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jsonschema::{Keyword, ValidationError};
use serde_json::Value;

use crate::chart::Error;
use crate::yaml;

/// A keyword of our own, added to every link, that passes any value and counts.
pub(super) const STEP: &str = "x-evenkeel-step";
pub(super) const MAX_STEPS: u32 = 100_000;
pub(super) const MAX_LINKS: usize = 5_000;
/// At each level of the values, the validator may pass through every link.
const MAX_RECURSION: usize = 100_000;
const STACK_PER_LINK: usize = 512;

thread_local! {
    static STEPS_LEFT: Cell<Option<u32>> = const { Cell::new(None) };
}

/// What the thread unwinds with when its steps run out, since the validator cannot be told to stop.
pub(super) struct Exhausted;

/// The validator remembers verdicts, but lists violations by walking every route to them. This bounds such a walk.
pub(super) fn counted<T>(walk: impl FnOnce() -> T) -> T {
    STEPS_LEFT.set(Some(MAX_STEPS));
    let outcome = catch_unwind(AssertUnwindSafe(walk));
    STEPS_LEFT.set(None);
    outcome.unwrap_or_else(|cause| resume_unwind(cause))
}

pub(super) struct Counter;

impl<'i> Keyword<'i> for Counter {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        self.is_valid(instance);
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        match STEPS_LEFT.get() {
            Some(0) => resume_unwind(Box::new(Exhausted)),
            left => STEPS_LEFT.set(left.map(|left| left - 1)),
        }
        true
    }
}

/// The most stack that checking `values` takes. Fails if that is too much.
pub(super) fn stack_weight(links: usize, values: &Value) -> Result<usize, Error> {
    let depth = yaml::depth(values);
    match MAX_RECURSION.checked_div(links) {
        Some(most) if depth > most => Err(Error::Limit(format!(
            "with this many references, the values may nest only to the limit of {most} levels"
        ))),
        _ => Ok(links * depth * STACK_PER_LINK),
    }
}
