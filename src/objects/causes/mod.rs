//! Finds out from Pods, Events and Nodes why a workload or a hook isn't ready.
//!
//! All of them are read as the release's identity, so status shows nothing that the release may not see.

mod known;
mod pod;
mod problem;
#[cfg(test)]
mod tests;
mod warning;
mod watches;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;

use self::known::Known;
pub use self::pod::workload_of;
pub use self::problem::Problem;
pub use self::watches::{CauseWatches, Followed, Wake};
use crate::cluster::{Api, Kind, Selection};
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::message::{ValueFree, some_of, value_free};

pub fn makes_pods(key: &ObjectKey) -> bool {
    key.is_task()
        || key.is("", "ReplicationController")
        || ["Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"].iter().any(|kind| key.is("apps", kind))
}

fn namespaces_of(workloads: &[ObjectKey]) -> BTreeSet<&str> {
    workloads.iter().filter(|key| makes_pods(key)).map(|key| key.namespace.as_str()).collect()
}

fn selections(namespace: &str) -> [Selection; 2] {
    let warnings = Selection { fields: "type=Warning".into(), ..Selection::new(Kind::event(), namespace) };
    [Selection::new(Kind::pod(), namespace), warnings]
}

fn node_named(name: &str) -> Selection {
    Selection::new(Kind::new("v1", "Node", "nodes", false), "").named(name)
}

/// Reads the cause of each of some workloads once. One that has none is left out. A cause only adds to what is known
/// already, so what can't be read is named in its words and is no error.
pub async fn read_all(api: &Api, workloads: &[ObjectKey]) -> BTreeMap<ObjectKey, Problem> {
    let mut causes = BTreeMap::new();
    for namespace in namespaces_of(workloads) {
        let wanted = Vec::from_iter(workloads.iter().filter(|key| makes_pods(key) && key.namespace == namespace));
        let mut known = Known::default();
        for selection in selections(namespace) {
            list_into(&mut known, api, &selection).await;
        }
        for node in known.suspect_nodes(&wanted, Timestamp::now()) {
            list_into(&mut known, api, &node_named(&node)).await;
        }
        for (key, findings) in known.findings(&wanted, Timestamp::now()) {
            causes.extend(findings.problems.into_iter().next().map(|first| (key, first)));
        }
    }
    causes
}

async fn list_into(known: &mut Known, api: &Api, selection: &Selection) {
    let take_in = |object: Value| {
        if api.may_keep(0, &ObjectKey::of(&object), || known::kept_texts(&object)) {
            known.take_in(&object);
        }
    };
    if let Err(error) = api.visit(selection, take_in).await {
        known.note_unread(&selection.kind, &error);
    }
}

/// As [`read_all`], for one workload.
pub async fn read(api: &Api, workload: &ObjectKey) -> Option<Problem> {
    read_all(api, std::slice::from_ref(workload)).await.remove(workload)
}

/// Adds to a failure why these workloads aren't ready. That has to be read now, because a remedy takes their Pods away.
pub async fn explain(api: &Api, workloads: &[ObjectKey], failure: Failure) -> Failure {
    let causes = read_all(api, workloads).await;
    if causes.is_empty() {
        return failure;
    }
    let whole = some_of(causes.iter().map(|(key, problem)| format!("{key}: {problem}")), "; ");
    let names = causes.iter().map(|(key, problem)| value_free!("{}: {}", key, problem.value_free()));
    let told = value_free!("{}. Cause: {}", failure.value_free(), ValueFree::some_of(names, "; "));
    failure.map_message(|message| format!("{message}. Cause: {whole}")).told_as(told)
}
