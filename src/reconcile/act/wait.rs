//! Waiting for a revision's objects to be ready, as a part of the revision.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::Writer;
use crate::api::health::Rules;
use crate::failure::{Failure, Reason};
use crate::message::some_of;
use crate::objects::health::{self, Health};
use crate::objects::{Completion, IN_FLIGHT, Object, Scope, causes};
use crate::plan::rollout;

/// A watch tells when an object becomes ready. They are all read this often all the same, in case the watch is refused.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// A controller's first word on an object often ends the wait, and comes so soon that the pass stays for it. That spares
/// a write of the pin, one of status, and a second pass.
const FIRST_WORD: Duration = Duration::from_millis(500);

/// Fails as soon as one object has failed, or once the time is up.
pub async fn until_ready(writer: &mut Writer<'_>, scope: &Scope, objects: &[Object]) -> Result<Completion, Failure> {
    let now = Timestamp::now();
    if writer.stored().pin.progress.waiting_since.is_none() {
        let _ = tokio::time::timeout(FIRST_WORD, until_observed(scope, objects)).await;
    }
    let reads: Vec<_> = objects.iter().map(|object| health_of(scope, object)).collect();
    let all: Vec<Health> = stream::iter(reads).buffered(IN_FLIGHT).try_collect().await?;
    let complaints = |is_meant: fn(&Health) -> bool| {
        let meant = objects.iter().zip(&all).filter(|(_, health)| is_meant(health));
        some_of(meant.filter_map(|(object, health)| Some(format!("{} {}", object.key, health.complaint()?))), "; ")
    };
    let failed = complaints(|health| matches!(health, Health::Failed(_)));
    let unready = complaints(|_| true);
    let awaited = objects.iter().zip(&all).filter(|(_, health)| health.complaint().is_some());
    let awaited = Vec::from_iter(awaited.map(|(object, _)| object.key.clone()));
    if !failed.is_empty() {
        return Err(causes::explain(&scope.api, &awaited, Failure::new(Reason::Unhealthy, failed)).await);
    }
    if unready.is_empty() {
        writer.stage(rollout::after_wait(writer.pin()));
        return Ok(Completion::Done);
    }
    writer.write(rollout::begin_wait(writer.stored(), now)).await?;
    let left = rollout::wait_time_left(&writer.stored().pin, scope.timeout(), now);
    if left.is_zero() {
        let failure = Failure::new(Reason::Timeout, format!("not ready in time: {unready}"));
        return Err(causes::explain(&scope.api, &awaited, failure).await);
    }
    *writer.release.awaited.lock() = awaited;
    Ok(Completion::Waiting { what: format!("readiness: {unready}"), at_most: left.min(LONGEST_WAIT) })
}

async fn until_observed(scope: &Scope, objects: &[Object]) {
    let Some(tracked) = scope.tracked() else { return };
    for object in objects {
        tracked.until_observed(&object.key).await;
    }
}

async fn health_of(scope: &Scope, object: &Object) -> Result<Health, Failure> {
    let key = &object.key;
    let rules = scope.policy.health_checks.rules;
    let seen = || scope.tracked().and_then(|tracked| tracked.seen(key));
    let is_fine = |health: Health| health.complaint().is_none();
    if let Some(seen) = seen().filter(|seen| seen.fingerprint.is_some() && is_fine(seen.health)) {
        return Ok(seen.health);
    }
    let health = match (scope.read(&scope.kind_for(object).await?, key).await?, seen()) {
        (Some(_), Some(seen)) => seen.health,
        (Some(live), None) => health::assess_by(rules, key, &live),
        (None, Some(seen)) if key.is_task() && seen.health.has_ended() => seen.health,
        (None, _) if !object.body["spec"]["ttlSecondsAfterFinished"].is_null() => Health::Succeeded,
        (None, _) => Health::Waiting("is missing"),
    };
    let is_skipped =
        scope.action.skips_jobs && key.is("batch", "Job") && (!health.has_ended() || rules == Rules::Helm3);
    Ok(if is_skipped { Health::Ready } else { health })
}
