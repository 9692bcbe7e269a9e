//! Writes a resource's status, and the Events and gauges that follow from it.

use super::running_writer::RunningWriter;
use std::borrow::Cow;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::plan_writer::{Announcement, PlanWriter};
use super::resource::ServedResource;
use super::status_pace::{Change, Pace, Timing, hash_without_times};
use crate::api::requests::HANDLED_EVENT;
use crate::api::status::{CONTESTED, DRIFTED, HELD, READY, RECONCILED, STALLED, Status, UPGRADE_PENDING};
use crate::api::{Owner, plan_annotation};
use crate::cluster::Api;
use crate::cluster::events::{self, Event, Severity};
use crate::failure::{Failure, Reason};
use crate::kinds::Surroundings;
use crate::message::{ValueFree, printable, value_free};
use crate::metrics::{Sample, Share};
use crate::plan::Outcome;
use crate::plan::status::Report;
use crate::status_format::{NewStatus, StatusInput};

#[derive(Default)]
pub struct StatusWriter {
    pace: Pace,
    plan: PlanWriter,
    running: RunningWriter,
    gauges: Vec<Share>,
    sample: Sample,
    /// The last request to reconcile that has been met.
    acknowledged: Option<String>,
    /// Whether the log has said that the kind takes no status.
    has_complained: bool,
}

impl StatusWriter {
    /// Writes the status for `summary` if that is due, and returns when status should next be worked out. `releases` and
    /// `children` are for the kind to draw on. `request` is the request to reconcile that the last pass saw.
    pub async fn publish(
        &mut self,
        resource: &ServedResource<'_>,
        summary: &Report,
        releases: &[Report],
        children: &[Value],
        surroundings: &Surroundings<'_>,
        request: Option<&str>,
    ) -> Option<Instant> {
        let descriptor = resource.kind.descriptor();
        let is_foreign = descriptor.has_foreign_conditions;
        // The pass may have taken a while, so the status is compared with the resource's latest.
        let mut latest = resource.queue.resource();
        if resource.is_anothers(&latest) || is_foreign && latest["metadata"]["generation"] != resource.generation() {
            return None;
        }
        let format = &descriptor.status_format;
        let object = with_status(&resource.object, &latest["status"]);
        let now = Timestamp::now();
        let old = format.read(&object);
        let mut new = summary.status(resource.generation(), &old, now);
        let request = request.filter(|_| !summary.is_asking).map(str::to_owned);
        if let Some(token) = &request {
            new.last_handled_reconcile_at = Some(token.clone()).filter(|token| !token.is_empty());
        }
        let input = StatusInput { resource: &object, summary: &new, report: summary, releases, children, surroundings };
        let NewStatus { status, mut events } = format.write(&input);
        latest["status"] = status;

        let objects = &summary.objects;
        let change = Change {
            old: &old,
            new: &new,
            stored: &object["status"],
            wanted: &latest["status"],
            is_only_unobserved: !objects.unready.is_empty() && objects.unready.len() == objects.unobserved,
        };
        let mut timeout = None;
        let timing = if is_foreign {
            self.measure(resource, &format.read(&latest), objects.contested.len());
            self.pace.plain_timing(change.stored, change.wanted)
        } else {
            self.measure(resource, &new, objects.contested.len());
            events.extend(new_troubles(&change, summary));
            timeout = rollout_deadline(summary, &new, now);
            // The kind may have conditions of its own, whose presence the pace must not take for news.
            let paced = Status::deserialize(change.wanted).ok();
            self.pace.timing(&Change { new: paced.as_ref().unwrap_or(&new), ..change })
        };
        // A resource that keeps no conditions remembers only by the annotation that its plan has been announced.
        if old.conditions.is_empty() && new.plan.as_ref().is_some_and(|plan| PlanWriter::is_published(&object, plan)) {
            events.retain(|event| event.reason != UPGRADE_PENDING);
        }
        if let Some(plan) = new.plan.as_ref().filter(|_| !matches!(timing, Timing::At(_)))
            && !PlanWriter::is_published(&resource.queue.resource(), plan)
            && !keeps_plan(resource, change.wanted, timing == Timing::Now).await
            && self.plan.publish(resource, plan).await == Announcement::Waits
        {
            return self.plan.take_due();
        }
        let again = match timing {
            Timing::Never => None,
            Timing::At(time) => Some(time),
            Timing::Now => self.write_and_announce(resource, &change, events).await,
        };
        self.plan.remove_if_outdated(resource, new.plan.is_some()).await;
        if let Some(token) = request.filter(|_| again.is_none()) {
            self.acknowledge(resource, token).await;
        }
        let running_due = if is_foreign || again.is_some() { None } else { self.running.publish(resource, &new).await };
        again.into_iter().chain(running_due).chain(timeout).chain(self.plan.take_due()).min()
    }

    /// Takes a resource that the operator no longer drives out of the metrics.
    pub fn stop_measuring(&mut self) {
        (self.gauges, self.sample) = Default::default();
    }

    fn measure(&mut self, resource: &ServedResource<'_>, new: &Status, contested: usize) {
        let metrics = &resource.context.metrics;
        self.gauges = vec![
            Share::new(&metrics.contested_fields, contested as i64),
            Share::new(&metrics.stalled_releases, new.is_true(STALLED).into()),
            Share::new(&metrics.unready_releases, (!new.is_healthy()).into()),
            Share::new(&metrics.drifted_releases, new.is_true(DRIFTED).into()),
            Share::new(&metrics.waiting_releases, new.awaits_permission().into()),
            Share::new(&metrics.pending_upgrades, new.is_true(UPGRADE_PENDING).into()),
            Share::new(&metrics.held_releases, new.is_true(HELD).into()),
        ];
        metrics.releases.set(&mut self.sample, &Owner::of(&resource.object), new);
    }

    /// Writes a status, and then logs and records its Events. Returns when to try again if the write fails.
    async fn write_and_announce(
        &mut self,
        resource: &ServedResource<'_>,
        change: &Change<'_>,
        news: Vec<Event>,
    ) -> Option<Instant> {
        match self.write(resource, change).await {
            Ok(true) => {}
            Ok(false) => return None,
            Err(failure) => {
                tracing::warn!("{}", failure.value_free());
                return self.pace.note_failed(change.wanted, &failure);
            }
        }
        for event in news {
            if event.severity == Severity::Warning && !resource.kind.descriptor().has_foreign_conditions {
                tracing::warn!(reason = event.reason, "{}", event.message);
            } else {
                tracing::info!(reason = event.reason, "{}", event.message);
            }
            events::record(&resource.context.cluster.api, &resource.object, event).await;
        }
        None
    }

    /// Says in an Event that a request has been met, if the kind's CRD has dropped that from status.
    async fn acknowledge(&mut self, resource: &ServedResource<'_>, token: String) {
        let is_new = self.acknowledged.replace(token.clone()).is_some_and(|earlier| earlier != token);
        if is_new
            && !token.is_empty()
            && resource.queue.resource()["status"]["lastHandledReconcileAt"] != token.as_str()
        {
            let message = ValueFree::vouched(printable(&format!("handled the request {token}")));
            events::emit(&resource.context.cluster.api, &resource.object, Severity::Normal, HANDLED_EVENT, message)
                .await;
        }
    }

    /// Returns false if the resource is gone.
    async fn write(&mut self, resource: &ServedResource<'_>, change: &Change<'_>) -> Result<bool, Failure> {
        // An earlier operator's CRD may still be in place. After a start, nothing tells what that has pruned.
        let kind = resource.kind.descriptor();
        let is_inherited = !kind.previous_finalizers.is_empty() || kind.has_foreign_conditions;
        let may_be_pruned = !self.pace.has_written()
            && change.stored["conditions"].is_array()
            && change.stored["observedGeneration"] == change.wanted["observedGeneration"];
        let has_unknown_schema = kind.crd.is_none() && !kind.has_foreign_conditions;
        let needs_trial = has_unknown_schema || is_inherited && may_be_pruned;
        if needs_trial && !self.would_show(resource, change).await? {
            self.pace.note_written(change.wanted, change.stored);
            return Ok(true);
        }
        let Some(written) = patch(&resource.context.cluster.api, resource, change.wanted).await? else {
            return Ok(false);
        };
        self.pace.note_written(change.wanted, &written["status"]);
        resource.queue.offer(written, false);
        Ok(true)
    }

    /// Whether the write would change anything. Someone else's CRD may prune the status, refuse it or have no place for
    /// it, and only the server can tell.
    async fn would_show(&mut self, resource: &ServedResource<'_>, change: &Change<'_>) -> Result<bool, Failure> {
        let why = match patch(&resource.context.cluster.api.dry_run(), resource, change.wanted).await {
            Ok(Some(tried)) => return Ok(hash_without_times(&tried["status"]) != hash_without_times(change.stored)),
            Ok(None) => value_free!("its CRD has no status subresource"),
            Err(failure) if matches!(failure.reason, Reason::ObjectInvalid | Reason::Denied) => {
                failure.value_free().clone()
            }
            Err(failure) => return Err(failure),
        };
        if !std::mem::replace(&mut self.has_complained, true) {
            tracing::warn!("the resource takes no status: {why}");
        }
        Ok(false)
    }
}

/// Whether the plan will be in the resource's status. The CRD may be someone else's, and only the server can tell what
/// that prunes.
async fn keeps_plan(resource: &ServedResource<'_>, status: &Value, is_written: bool) -> bool {
    if !is_written || !plan_annotation::is_in_status(status) {
        return false;
    }
    let tried = patch(&resource.context.cluster.api.dry_run(), resource, status).await;
    match tried {
        Ok(tried) => tried.is_some_and(|tried| plan_annotation::is_in_status(&tried["status"])),
        // An outage says nothing about the CRD. If the plan is pruned after all, the write of status brings us back here.
        Err(failure) => failure.is_outage(),
    }
}

fn with_status<'a>(resource: &'a Value, status: &Value) -> Cow<'a, Value> {
    let mut resource = Cow::Borrowed(resource);
    if resource["status"] != *status {
        resource.to_mut()["status"] = status.clone();
    }
    resource
}

/// When a rollout that is under way runs out of time.
fn rollout_deadline(summary: &Report, status: &Status, now: Timestamp) -> Option<Instant> {
    let is_rolling_out = status.is_true(RECONCILED) && !status.is_true(READY);
    let left = summary.time_left(now).filter(|left| is_rolling_out && !left.is_zero())?;
    Some(Instant::now() + left)
}

/// Returns the resource as written. None if it is gone, or has no status subresource.
async fn patch(api: &Api, resource: &ServedResource<'_>, status: &Value) -> Result<Option<Value>, Failure> {
    let Some(path) = resource.path().await? else { return Ok(None) };
    let operations = json!([
        {"op": "test", "path": "/metadata/uid", "value": resource.object["metadata"]["uid"]},
        {"op": "add", "path": "/status", "value": status},
    ]);
    match api.patch(&format!("{path}/status"), &operations).await {
        Ok(written) => Ok(Some(written)),
        Err(error) if error.is_absent() => Ok(None),
        Err(error) => Err(Failure::from(error).about("writing status")),
    }
}

/// One Event for each trouble, and for each plan that waits for a person or a window, when it first reaches status.
/// A condition's message may quote values, so the words come from the report. A plan has only names and paths.
fn new_troubles(change: &Change<'_>, report: &Report) -> Vec<Event> {
    let if_new = |kind: &str| {
        let condition = change.new.condition(kind)?;
        change.old.condition(kind).is_none_or(|old| old.message != condition.message).then_some(condition)
    };
    let mut events = Vec::new();
    // What a promotion lacks changes with each step of its stages.
    let waits = |status: &Status| status.condition(UPGRADE_PENDING).is_some_and(|it| it.reason == "Promotion");
    let is_new_promotion = waits(change.new) && !waits(change.old);
    if let Some(plan) =
        if_new(UPGRADE_PENDING).filter(|plan| ["Approval", "Window"].contains(&&*plan.reason) || is_new_promotion)
    {
        events.push(Event::new(Severity::Normal, UPGRADE_PENDING, ValueFree::vouched(&plan.message)));
    }
    let mut warn = |kind: &str, message: ValueFree| {
        if let Some(condition) = if_new(kind) {
            let message = ValueFree::vouched(printable(message.as_str()));
            events.push(Event::new(Severity::Warning, &condition.reason, message));
        }
    };
    warn(DRIFTED, ValueFree::some_of(&report.objects.drifted_value_free, "; "));
    warn(CONTESTED, ValueFree::some_of(report.objects.contested.iter().map(ValueFree::vouched), "; "));
    if let Some(cause) = report.value_free_cause().filter(|_| matches!(report.outcome, Outcome::Failed(_))) {
        warn(RECONCILED, cause);
    }
    events
}
