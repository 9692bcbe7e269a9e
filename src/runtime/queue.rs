//! The latest state of one resource, and the work that is queued for it. Requests for the same work merge into one.

use crate::api::running::RUNNING;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::resource_text::ResourceText;
use crate::api::plan_annotation::PLAN;
use crate::api::requests::{HOLD, OPERATOR};
use crate::cluster::{json, watch};
use crate::fields::{self, hash_of};
use crate::reconcile::Trigger;

/// A pass waits this long after a change to something that it reads, so that a burst of changes costs one render.
const DEBOUNCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Repair drift and bring status up to date, which may need no request at all.
    Repair,
    /// A whole pass, because an input may have changed.
    Pass,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// Something has changed for this resource.
    Urgent,
    /// All resources are being verified.
    Background,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    notify: Notify,
}

#[derive(Default)]
struct State {
    /// None while a large resource has had to be forgotten.
    resource: Option<ResourceText>,
    /// Whether the worker is at work, and so needs the resource whatever its size.
    is_in_use: bool,
    /// A hash of what a pass should not go on without: the generation, a request for a hold, and the deletion.
    intent: u64,
    version: u64,
    /// See [`Queue::remote_cluster`].
    remote_cluster: Option<u64>,
    /// A hash of everything in the resource but what the operator writes: status, finalizers and the plan.
    stamp: Option<u64>,
    needs_repair: bool,
    pass_due: Option<Instant>,
    is_urgent: bool,
    /// Whether the work that was last taken was urgent.
    was_urgent: bool,
    /// What queued the work, for the debug log.
    cause: String,
}

impl Queue {
    /// Null if the resource has been forgotten, until it is [offered](Self::offer) again.
    pub fn resource(&self) -> Value {
        self.text().map(|text| json::read_object(text.as_bytes())).unwrap_or_default()
    }

    /// The memory that [`Self::resource`] takes. None if the resource has been forgotten.
    pub fn weight(&self) -> Option<usize> {
        self.text().map(|text| json::weight(text.as_bytes()))
    }

    fn text(&self) -> Option<Arc<str>> {
        self.state.lock().resource.as_ref().map(|text| text.json.clone())
    }

    /// Whether the resource has had another generation or a request for a hold, or has been deleted, since it was `earlier`.
    pub fn has_changed_since(&self, earlier: &Value) -> bool {
        self.state.lock().intent != intent_of(earlier)
    }

    /// A hash of the reference to a kubeconfig, which every kind that has one keeps in `spec.kubeConfig`. It only chooses
    /// the turns that the work waits for, and so has to be known before the kind has read the spec.
    pub fn remote_cluster(&self) -> Option<u64> {
        self.state.lock().remote_cluster
    }

    /// Whether no other state of the resource has been taken in since this one.
    pub fn is_latest(&self, resource: &Value) -> bool {
        self.state.lock().version == watch::version_of(resource)
    }

    /// Takes in a state of the resource, from the watch or from a request. An older state is believed only from a
    /// list, because the server may have been restored from a backup.
    pub fn offer(&self, mut resource: Value, from_list: bool) {
        let (version, metadata) = (watch::version_of(&resource), &resource["metadata"]);
        let stamp = Some(stamp_of(&resource));
        let is_unseen = resource["status"]["observedGeneration"] != metadata["generation"]
            || !metadata["deletionTimestamp"].is_null();
        fields::keep_only_spec_writers(&mut resource);
        let (text, mut state) = (ResourceText::of(&resource), self.state.lock());
        let is_known = version != 0 && version == state.version;
        if is_known && state.resource.is_some() || version != 0 && version < state.version && !from_list {
            return;
        }
        let (is_first, has_changed) = (state.stamp.is_none(), state.stamp != stamp);
        state.resource = Some(text).filter(|text| text.may_stay || state.is_in_use);
        (state.version, state.stamp, state.intent) = (version, stamp, intent_of(&resource));
        state.remote_cluster = resource["spec"].get("kubeConfig").filter(|named| named.is_object()).map(hash_of);
        drop(state);

        match (is_first, has_changed) {
            _ if is_known => {}
            (true, _) if from_list && !is_unseen => self.add(Work::Pass, Priority::Background, "the operator started"),
            (_, true) => self.add(Work::Pass, Priority::Urgent, "the resource changed"),
            (_, false) => self.add(Work::Repair, Priority::Background, "the resource's status changed"),
        }
    }

    pub fn add(&self, work: Work, priority: Priority, cause: &str) {
        self.add_at(work, Instant::now(), priority, cause);
    }

    pub fn trigger(&self, trigger: Trigger, cause: &str) {
        let debounced = Instant::now() + DEBOUNCE;
        match trigger {
            Trigger::ObjectChanged => self.add(Work::Repair, Priority::Urgent, cause),
            Trigger::ChartChanged => self.add(Work::Pass, Priority::Urgent, cause),
            Trigger::InputChanged => self.add_at(Work::Pass, debounced, Priority::Urgent, cause),
            Trigger::InputUnsure => self.add_at(Work::Pass, debounced, Priority::Background, cause),
        }
    }

    fn add_at(&self, work: Work, time: Instant, priority: Priority, cause: &str) {
        let mut state = self.state.lock();
        if state.pass_due.is_none() && (work == Work::Pass || !state.needs_repair) {
            state.cause = cause.into();
        }
        match work {
            Work::Repair => state.needs_repair = true,
            Work::Pass => state.pass_due = Some(state.pass_due.map_or(time, |earlier| earlier.min(time))),
        }
        state.is_urgent |= priority == Priority::Urgent;
        self.notify.notify_one();
    }

    /// Returns once there is work to take. A pass is queued at `next_pass` at the latest, and a repair at `next_repair`.
    pub async fn wait(&self, next_pass: Option<Instant>, next_repair: Option<Instant>) {
        let timer = async |time: Option<Instant>| match time {
            Some(time) => tokio::time::sleep_until(time).await,
            None => std::future::pending().await,
        };
        tokio::select! {
            biased;
            () = timer(next_pass) => self.add(Work::Pass, Priority::Urgent, "a timer ran out"),
            () = self.has_work() => {}
            () = timer(next_repair) => self.add(Work::Repair, Priority::Background, "a timer ran out"),
        }
    }

    async fn has_work(&self) {
        loop {
            let due = {
                let state = self.state.lock();
                if state.needs_repair { Some(Instant::now()) } else { state.pass_due }
            };
            match due {
                Some(due) if due <= Instant::now() => return,
                Some(due) => drop(tokio::time::timeout_at(due, self.notify.notified()).await),
                None => self.notify.notified().await,
            }
        }
    }

    pub fn needs_only_repair(&self) -> bool {
        self.state.lock().pass_due.is_none()
    }

    /// Returns once the queued work is urgent.
    pub async fn urgent(&self) {
        while !self.state.lock().is_urgent {
            self.notify.notified().await;
        }
    }

    /// Takes the work that is due, with its cause. A pass includes a repair.
    pub fn take(&self) -> (Work, String) {
        let mut state = self.state.lock();
        let is_pass = state.pass_due.take_if(|due| *due <= Instant::now()).is_some();
        (state.needs_repair, state.is_in_use, state.was_urgent) = (false, true, state.is_urgent);
        state.is_urgent &= state.pass_due.is_some();
        (if is_pass { Work::Pass } else { Work::Repair }, state.cause.clone())
    }

    /// Queues a pass in place of the repair that was last taken, with the same priority.
    pub fn escalate(&self) {
        let priority = if self.state.lock().was_urgent { Priority::Urgent } else { Priority::Background };
        self.add(Work::Pass, priority, "a repair wasn't enough");
    }

    /// Notes that the work which was last taken is over.
    pub fn done(&self) {
        let mut state = self.state.lock();
        state.is_in_use = false;
        state.resource.take_if(|text| !text.may_stay);
    }
}

fn stamp_of(resource: &Value) -> u64 {
    let metadata = &resource["metadata"];
    let annotations = metadata["annotations"].as_object().into_iter().flatten();
    hash_of((
        ["generation", "labels", "deletionTimestamp"].map(|name| &metadata[name]),
        Vec::from_iter(annotations.filter(|(name, _)| ![PLAN, OPERATOR, RUNNING].contains(&name.as_str()))),
        &resource["spec"],
        // A kind may tell a default from the same value once someone has written it.
        BTreeSet::from_iter(fields::spec_writers(resource)),
    ))
}

fn intent_of(resource: &Value) -> u64 {
    let metadata = &resource["metadata"];
    hash_of((&metadata["generation"], &metadata["annotations"][HOLD], metadata["deletionTimestamp"].is_null()))
}

/// The manager that last wrote the spec of a resource from a [`Queue`].
pub fn spec_writer(resource: &Value) -> Option<&str> {
    resource["metadata"]["managedFields"][0]["manager"].as_str()
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use serde_json::json;

    use super::*;

    fn resource(version: u64, generation: i64, observed: i64) -> Value {
        let metadata = json!({"resourceVersion": version.to_string(), "generation": generation});
        json!({"metadata": metadata, "status": {"observedGeneration": observed}})
    }

    /// The next work, and how many milliseconds it takes to come. None if none comes within an hour.
    async fn next(queue: &Queue, timers: [Option<u64>; 2]) -> Option<(Work, u128)> {
        let start = Instant::now();
        let [pass, repair] = timers.map(|timer| timer.map(|millis| start + Duration::from_millis(millis)));
        tokio::time::timeout(Duration::from_hours(1), queue.wait(pass, repair)).await.ok()?;
        Some((queue.take().0, start.elapsed().as_millis()))
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_changes_makes_one_pass_and_cannot_put_it_off() {
        let queue = Queue::default();
        for _ in 0..3 {
            queue.trigger(Trigger::InputChanged, "");
            tokio::time::advance(Duration::from_millis(50)).await;
        }
        assert_eq!(next(&queue, [None; 2]).await, Some((Work::Pass, 50)));
        assert_eq!(next(&queue, [None; 2]).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_repair_neither_waits_for_a_debounced_pass_nor_cancels_it() {
        let queue = Queue::default();
        queue.trigger(Trigger::InputChanged, "");
        queue.trigger(Trigger::ObjectChanged, "");
        assert_eq!(next(&queue, [None; 2]).await, Some((Work::Repair, 0)));
        assert_eq!(next(&queue, [None; 2]).await, Some((Work::Pass, 200)));
    }

    #[tokio::test(start_paused = true)]
    async fn the_earlier_timer_says_which_work_is_due() {
        let queue = Queue::default();
        assert_eq!(next(&queue, [Some(900), Some(300)]).await, Some((Work::Repair, 300)));
        assert_eq!(next(&queue, [Some(300), Some(300)]).await, Some((Work::Pass, 300)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_change_of_status_needs_no_pass_and_an_older_state_counts_only_from_a_list() {
        let queue = Queue::default();
        for (offered, from_list, expected, kept) in [
            (resource(5, 2, 1), false, Some(Work::Pass), 5),
            (resource(6, 2, 2), false, Some(Work::Repair), 6),
            (resource(6, 2, 2), true, None, 6),
            (resource(4, 1, 1), false, None, 6),
            (resource(4, 1, 1), true, Some(Work::Pass), 4),
        ] {
            queue.offer(offered, from_list);
            assert_eq!(next(&queue, [None; 2]).await.map(|(work, _)| work), expected);
            assert_eq!(watch::version_of(&queue.resource()), kept);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn after_a_start_only_a_resource_with_an_unseen_change_is_urgent() {
        for (observed, is_urgent) in [(2, false), (1, true)] {
            let queue = Queue::default();
            queue.offer(resource(5, 2, observed), true);
            assert_eq!(queue.urgent().now_or_never().is_some(), is_urgent);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_deletion_that_came_while_no_operator_ran_is_urgent() {
        let (queue, mut deleted) = (Queue::default(), resource(5, 2, 2));
        deleted["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z".into();
        queue.offer(deleted, true);
        assert!(queue.urgent().now_or_never().is_some());
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_label_or_annotation_needs_a_pass_and_a_new_finalizer_does_not() {
        for (field, expected) in [("labels", Work::Pass), ("annotations", Work::Pass), ("finalizers", Work::Repair)] {
            let (queue, mut changed) = (Queue::default(), resource(6, 2, 2));
            queue.offer(resource(5, 2, 2), false);
            queue.take();
            changed["metadata"][field] = json!({"new": "text"});
            queue.offer(changed, false);
            assert_eq!(next(&queue, [None; 2]).await, Some((expected, 0)), "{field}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_annotation_with_the_plan_needs_no_pass() {
        let queue = Queue::default();
        queue.offer(resource(5, 2, 2), false);
        queue.take();
        let mut annotated = resource(6, 2, 2);
        annotated["metadata"]["annotations"] = json!({PLAN: "{}"});
        queue.offer(annotated, false);
        assert_eq!(next(&queue, [None; 2]).await, Some((Work::Repair, 0)));
    }

    #[tokio::test(start_paused = true)]
    async fn urgency_ends_with_the_work_that_had_it() {
        let queue = Queue::default();
        queue.trigger(Trigger::InputChanged, "");
        queue.trigger(Trigger::ObjectChanged, "");
        next(&queue, [None; 2]).await;
        assert!(queue.urgent().now_or_never().is_some(), "the pass is still queued");
        next(&queue, [None; 2]).await;
        queue.trigger(Trigger::InputUnsure, "");
        assert!(queue.urgent().now_or_never().is_none());
    }
}
