//! Events about a resource.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Api, Kind};
use crate::fields::MANAGER;

/// The server's limit on an Event's message.
const LONGEST_MESSAGE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Severity {
    Normal,
    Warning,
}

/// Records an Event. An error is only logged, because no work should fail for want of an Event.
pub async fn emit(api: &Api, resource: &Value, severity: Severity, reason: &str, message: &str) {
    let metadata = &resource["metadata"];
    let (now, name) = (Timestamp::now(), crate::manifest::text(&metadata["name"]));
    let time = format!("{now:.0}");
    let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
    let event = json!({
        "metadata": {"name": format!("{stem}.{:x}", now.as_nanosecond())},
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
        tracing::debug!(%error, reason, "an Event was not recorded");
    }
}
