//! Whether a live object has rolled out.

mod helm3;
mod kstatus;
mod own;
mod state;

use std::sync::Arc;

use serde_json::Value;

pub use self::own::assess;
pub use self::state::Health;
use crate::api::health::{HealthChecks, Rules, Verdict};
use crate::blocking::in_background;
use crate::fields::ownership::RUN_ANNOTATION;
use crate::manifest::ObjectKey;

/// As [`assess`], by any rules. A hook is ready when it has ended, whatever they are.
pub fn assess_by(rules: Rules, key: &ObjectKey, live: &Value) -> Health {
    let is_hook = !live["metadata"]["annotations"][RUN_ANNOTATION].is_null();
    match rules {
        Rules::Kstatus if !is_hook => kstatus::assess(key, live),
        Rules::Helm3 if !is_hook => helm3::assess(key, live),
        _ => assess(key, live),
    }
}

/// As [`assess_by`], unless the release has its own check for the object's kind. That is evaluated on another thread.
pub async fn assess_with(checks: &Arc<HealthChecks>, key: &ObjectKey, live: &Value) -> Health {
    if !checks.cover(key) {
        return assess_by(checks.rules, key, live);
    }
    if kstatus::is_of_another_generation(live) {
        return Health::Unobserved;
    }
    let evaluating = {
        let (checks, key, live) = (checks.clone(), key.clone(), live.clone());
        in_background(move || checks.verdict(&key, &live))
    };
    match evaluating.await.ok().flatten().unwrap_or(Verdict::Unknown) {
        Verdict::Current if key.is_task() => Health::Succeeded,
        Verdict::Current => Health::Ready,
        Verdict::InProgress => Health::Waiting("has not passed its health check"),
        Verdict::Failed => Health::Failed("has failed its health check"),
        Verdict::Unknown => Health::Waiting("has a health check that can't be evaluated"),
        Verdict::PastLimit => Health::PastLimit,
    }
}
