//! Events about a resource.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Api, Kind, notifications};
use crate::fields::MANAGER;
use crate::message::ValueFree;

/// The server's limit on an Event's message.
const LONGEST_MESSAGE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Severity {
    Normal,
    Warning,
}

pub struct Event {
    pub severity: Severity,
    pub reason: String,
    pub message: ValueFree,
    pub annotations: BTreeMap<String, String>,
    /// An address that is told of it too, with the body to post there.
    pub post: Option<(url::Url, Value)>,
}

impl Event {
    pub fn new(severity: Severity, reason: &str, message: ValueFree) -> Self {
        Self { severity, reason: reason.into(), message, annotations: BTreeMap::new(), post: None }
    }
}

/// Records an Event. An error is only logged, because no work should fail for want of an Event.
pub async fn emit(api: &Api, resource: &Value, severity: Severity, reason: &str, message: ValueFree) {
    record(api, resource, Event::new(severity, reason, message)).await;
}

/// As [`emit`].
pub async fn record(api: &Api, resource: &Value, Event { severity, reason, message, annotations, post }: Event) {
    post.into_iter().for_each(|(address, body)| notifications::post(address, body));
    let message = message.as_str();
    let metadata = &resource["metadata"];
    let (now, name) = (Timestamp::now(), crate::manifest::text(&metadata["name"]));
    let time = format!("{now:.0}");
    let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
    let event = json!({
        "metadata": {"name": format!("{stem}.{:x}", now.as_nanosecond()), "annotations": annotations},
        "involvedObject": {
            "apiVersion": resource["apiVersion"], "kind": resource["kind"],
            "namespace": metadata["namespace"], "name": name, "uid": metadata["uid"],
        },
        "type": severity, "reason": reason, "message": message[..message.floor_char_boundary(LONGEST_MESSAGE)],
        "source": {"component": MANAGER}, "reportingComponent": MANAGER,
        "firstTimestamp": time, "lastTimestamp": time, "count": 1,
    });
    let collection = Kind::event().collection(metadata["namespace"].as_str().unwrap_or("default"));
    if let Err(error) = api.create(&collection, &event).await {
        tracing::debug!(error = %error.value_free(), reason, "an Event was not recorded");
    }
}
