//! The latest state of one resource, and why its worker should wake.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::cluster::tracker::hash_of;
use crate::cluster::{fields, watch};
use crate::manifest::text;

/// Gathers a burst of changes to what a release reads into one render.
const DEBOUNCE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    /// Only our own objects or the status have changed. That may need no request at all.
    Glance,
    /// An input may have changed.
    Full,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// Something changed for this release.
    Urgent,
    /// All releases are being verified.
    Background,
}

pub struct Call {
    pub depth: Depth,
    pub cause: String,
}

#[derive(Default)]
pub struct Inbox {
    state: Mutex<State>,
    notify: Notify,
}

#[derive(Default)]
struct State {
    /// As text, which takes a tenth of a tree's memory.
    resource: Box<str>,
    version: u64,
    /// Changes with anything but status and finalizers.
    stamp: u64,
    /// When the stamp last changed.
    stamped: Option<Instant>,
    glance: bool,
    full: Option<Instant>,
    urgent: bool,
    cause: String,
}

impl Inbox {
    pub fn resource(&self) -> Value {
        serde_json::from_str(&self.state.lock().resource).unwrap_or_default()
    }

    /// Takes in a state of the resource, from the watch or from a request. An older one is believed only from a
    /// list, as the server may have been restored.
    pub fn offer(&self, mut resource: Value, from_list: bool) {
        let (version, metadata) = (watch::version_of(&resource), &resource["metadata"]);
        let stamp = hash_of((
            ["generation", "labels", "annotations", "deletionTimestamp"].map(|name| &metadata[name]),
            &resource["spec"],
        ));
        let is_news = resource["status"]["observedGeneration"] != metadata["generation"]
            || !metadata["deletionTimestamp"].is_null();
        keep_only_spec_writer(&mut resource);
        let mut state = self.state.lock();
        if version != 0 && (version == state.version || version < state.version && !from_list) {
            return;
        }
        let (first, changed) = (state.resource.is_empty(), state.stamp != stamp);
        (state.resource, state.version, state.stamp) = (resource.to_string().into(), version, stamp);
        if first || changed {
            state.stamped = Some(Instant::now());
        }
        drop(state);
        match (first, changed) {
            (true, _) if from_list && !is_news => self.wake(Depth::Full, Priority::Background, "the operator started"),
            (_, true) => self.wake(Depth::Full, Priority::Urgent, "the resource changed"),
            (_, false) => self.wake(Depth::Glance, Priority::Background, "the resource's status changed"),
        }
    }

    /// When the resource was first seen as it now is, apart from its status and finalizers.
    pub fn known_since(&self) -> Instant {
        self.state.lock().stamped.unwrap_or_else(Instant::now)
    }

    pub fn wake(&self, depth: Depth, priority: Priority, cause: &str) {
        self.wake_at(depth, Instant::now(), priority, cause);
    }

    pub fn wake_debounced(&self, priority: Priority, cause: &str) {
        self.wake_at(Depth::Full, Instant::now() + DEBOUNCE, priority, cause);
    }

    fn wake_at(&self, depth: Depth, time: Instant, priority: Priority, cause: &str) {
        let mut state = self.state.lock();
        if state.full.is_none() && (depth == Depth::Full || !state.glance) {
            state.cause = cause.into();
        }
        match depth {
            Depth::Glance => state.glance = true,
            Depth::Full => state.full = Some(state.full.map_or(time, |earlier| earlier.min(time))),
        }
        state.urgent |= priority == Priority::Urgent;
        self.notify.notify_one();
    }

    /// Returns once there is a call to take.
    pub async fn called(&self) {
        loop {
            let due = {
                let state = self.state.lock();
                if state.glance { Some(Instant::now()) } else { state.full }
            };
            match due {
                Some(due) if due <= Instant::now() => return,
                Some(due) => drop(tokio::time::timeout_at(due.into(), self.notify.notified()).await),
                None => self.notify.notified().await,
            }
        }
    }

    pub fn needs_only_a_glance(&self) -> bool {
        self.state.lock().full.is_none()
    }

    /// Returns once a call is urgent.
    pub async fn urgent(&self) {
        while !self.state.lock().urgent {
            self.notify.notified().await;
        }
    }

    pub fn take(&self) -> Call {
        let mut state = self.state.lock();
        let full = state.full.take_if(|due| *due <= Instant::now()).is_some();
        state.glance = false;
        state.urgent &= state.full.is_some();
        Call { depth: if full { Depth::Full } else { Depth::Glance }, cause: state.cause.clone() }
    }
}

fn keep_only_spec_writer(resource: &mut Value) {
    let writers = fields::entries(resource).iter().filter(|entry| !entry["fieldsV1"]["f:spec"].is_null());
    let writer = writers.max_by_key(|entry| text(&entry["time"])).map(|entry| entry["manager"].clone());
    if let Some(entries) = resource.pointer_mut("/metadata/managedFields") {
        *entries = json!([{"manager": writer}]);
    }
}

/// The manager that last wrote the spec of a resource from an [`Inbox`].
pub fn spec_writer(resource: &Value) -> Option<&str> {
    resource["metadata"]["managedFields"][0]["manager"].as_str()
}
