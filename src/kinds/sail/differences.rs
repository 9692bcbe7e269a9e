//! Which of the manual's differences from Sail a resource would meet.

use serde_json::Value;

use crate::manifest::{ObjectKey, items};

/// `objects` are those of one of its releases.
pub fn of(resource: &Value, objects: &[Value]) -> Vec<String> {
    let keys = Vec::from_iter(objects.iter().map(ObjectKey::of));
    let has_workload = keys.iter().any(|key| key.is("apps", "Deployment") || key.is("apps", "DaemonSet"));
    let has_webhooks = objects.iter().any(|object| !items(&object["webhooks"]).is_empty());
    let all = [
        (!objects.is_empty(), "its objects lose their owner references"),
        (has_workload, "Ready also waits for the rollout to finish"),
        (has_webhooks, "a webhook that someone has added to one of its configurations stays"),
        (resource["kind"] == "IstioRevision", "deleting it while it is active doesn't uninstall istiod"),
        (!resource["spec"]["targetRef"].is_null(), "it stays on a ready revision until its new target is ready"),
    ];
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.into()).collect()
}
