//! The Events that tell something which a Pod's own status doesn't.

use jiff::Timestamp;
use serde_json::Value;

use super::Problem;
use crate::manifest::{ObjectKey, split_api_version, text};

#[derive(Debug)]
pub struct Warning {
    /// A Deployment's ReplicaSet stands for that Deployment.
    pub about: ObjectKey,
    /// The uid tells a StatefulSet's Pod from an earlier one of its name. It may be empty.
    pub uid: String,
    /// When it last happened, as far as is known. After 25 Events about a Pod, a kubelet sends one in five minutes.
    pub time: Timestamp,
    pub news: News,
}

#[derive(Debug)]
pub enum News {
    /// A Pod isn't made, or doesn't get as far as its containers.
    Obstacle(Problem),
    /// A Pod was evicted. Some controllers delete it at once, and then only the Event is left.
    Eviction(Problem),
    /// The container's name is empty if the Event gives none.
    FailedCheck { container: String, check: Check },
}

/// What a kubelet asks of a container that runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Startup,
    Liveness,
    Readiness,
    PostStart,
}

impl Warning {
    pub fn of(event: &Value) -> Option<Self> {
        let involved = &event["involvedObject"];
        let mut about = referenced(involved, text(&event["metadata"]["namespace"]));
        // The hash that a Deployment adds to a ReplicaSet's name has no vowels.
        let is_hash = |end: &str| end.len() > 4 && end.chars().all(|c| "bcdfghjklmnpqrstvwxz2456789".contains(c));
        if about.kind == "ReplicaSet"
            && let Some((deployment, _)) = about.name.rsplit_once('-').filter(|(_, end)| is_hash(end))
        {
            about = ObjectKey::new("apps", "Deployment", &about.namespace, deployment);
        }
        let times =
            [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["metadata"]["creationTimestamp"]];
        let time = times.into_iter().find_map(|time| text(time).parse().ok()).unwrap_or_default();
        Some(Self { about, uid: text(&involved["uid"]).into(), time, news: News::of(event)? })
    }
}

impl News {
    fn of(event: &Value) -> Option<Self> {
        let reason = text(&event["reason"]);
        let message = text(&event["message"]);
        let obstacle = |summary: &str| Some(Self::Obstacle(Problem::new(summary).quoting(message)));
        let failed = |check| {
            // The path is like `spec.containers{app}`.
            let path = text(&event["involvedObject"]["fieldPath"]);
            let container = path.split(['{', '}']).nth(1).unwrap_or_default().into();
            Some(Self::FailedCheck { container, check })
        };
        match reason {
            "FailedCreate" => obstacle("its Pod is refused"),
            "DeadlineExceeded" => obstacle("it was stopped (DeadlineExceeded)"),
            "FailedMount" | "FailedAttachVolume" | "FailedMapVolume" => {
                obstacle(&format!("a volume of its Pod can't be mounted ({reason})"))
            }
            "FailedCreatePodSandBox"
            | "FailedCreatePodContainer"
            | "FailedPrepareDynamicResources"
            | "NetworkNotReady" => obstacle(&format!("its Pod can't be set up ({reason})")),
            "Evicted" => Some(Self::Eviction(stopped(reason, message))),
            "FailedPostStartHook" => failed(Check::PostStart),
            "Unhealthy" => match message.trim_start_matches("(combined from similar events): ").split(' ').next()? {
                "Startup" => failed(Check::Startup),
                "Liveness" => failed(Check::Liveness),
                "Readiness" => failed(Check::Readiness),
                _ => None,
            },
            _ => None,
        }
    }
}

pub fn referenced(reference: &Value, namespace: &str) -> ObjectKey {
    let group = split_api_version(text(&reference["apiVersion"])).0;
    ObjectKey::new(group, text(&reference["kind"]), namespace, text(&reference["name"]))
}

/// The problem of a Pod that its kubelet has evicted, refused or stopped.
pub fn stopped(reason: &str, message: &str) -> Problem {
    Problem::new(format!("its Pod was stopped ({reason})")).quoting(message)
}
