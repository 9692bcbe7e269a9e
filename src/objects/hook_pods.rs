//! Stopping a hook's Job or Pod, and knowing when its containers have ended.
//!
//! A deleted Job's Pods run on for their grace period. So a Job that may have such Pods is deleted in the foreground, which
//! keeps it until they are gone and needs no right to Pods. Pods are also listed, for a Job that someone else has deleted.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::{Completion, Scope, health};
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::fields::ownership::{self, RUN_ANNOTATION};
use crate::manifest::{ObjectKey, is_being_deleted, text};

/// No watch follows the Pods that are awaited, so they are looked for this often.
const POLL: Duration = Duration::from_secs(2);
/// Kubernetes' default for `terminationGracePeriodSeconds`.
const DEFAULT_GRACE: u64 = 30;

/// Whether the object is a Job or a Pod whose containers may run, now or later.
pub fn may_run(key: &ObjectKey, live: &Value) -> bool {
    // Before Kubernetes 1.31, a Job counts as failed while its Pods are still terminating.
    let has_pods = ["active", "terminating"].iter().any(|count| live["status"][count].as_u64() > Some(0));
    key.is_task() && (has_pods || !health::assess(key, live).has_ended())
}

/// Deletes a hook's object that was read as `live`, unless that is under way.
pub async fn delete(scope: &Scope, kind: &Kind, key: &ObjectKey, live: &Value) -> Result<(), Failure> {
    if is_being_deleted(live) {
        return Ok(());
    }
    let propagation = if key.kind == "Job" && may_run(key, live) { "Foreground" } else { "Background" };
    scope.deletion(key)?.send(kind, live, propagation).await.map_err(|error| Failure::from(error).about(key))
}

/// Deletes the Job or Pod that the release has made in `run`, if it still runs, and waits for its containers to end.
pub async fn stop(scope: &Scope, key: &ObjectKey, run: &str) -> Result<Completion, Failure> {
    if let Some(watch) = scope.hook_output() {
        watch.end(key);
    }
    let kind = if key.kind == "Job" { Kind::job() } else { Kind::pod() };
    let Some(live) = scope.read(&kind, key).await? else { return await_pods(scope, key, None).await };
    let is_of_run = text(&live["metadata"]["annotations"][RUN_ANNOTATION]).starts_with(run);
    if !is_of_run || !ownership::is_labelled(&live, &scope.id) || !may_run(key, &live) {
        return Ok(Completion::Done);
    }
    delete(scope, &kind, key, &live).await?;
    await_pods(scope, key, scope.read(&kind, key).await?.as_ref()).await
}

/// Waits until a deleted Job or Pod runs no container. `lingering` is the object itself, for as long as it exists. The wait
/// fails once the grace period and the timeout have both passed.
pub async fn await_pods(scope: &Scope, key: &ObjectKey, lingering: Option<&Value>) -> Result<Completion, Failure> {
    let pod = if key.kind == "Job" { running_pod(scope, key).await? } else { None };
    let Some(awaited) = lingering.or(pod.as_ref()) else { return Ok(Completion::Done) };
    let left = scope.time_left(&end_of_grace(awaited).to_string().into());
    if left.is_zero() {
        let holdout = ObjectKey::of(pod.as_ref().unwrap_or(awaited));
        let message = format!("{holdout} of an earlier hook has not ended, and no other hook may run beside it");
        return Err(Failure::new(Reason::Timeout, message));
    }
    let what = match key.kind.as_str() {
        "Job" => format!("the Pods of the earlier hook {key} to end"),
        _ => format!("the earlier hook {key} to end"),
    };
    Ok(Completion::Waiting { what, at_most: left.min(POLL) })
}

/// One of the Pods that any Job of this name has made, and that haven't ended.
async fn running_pod(scope: &Scope, job: &ObjectKey) -> Result<Option<Value>, Failure> {
    let pods = Selection::new(Kind::pod(), &job.namespace).labelled(format!("job-name={}", job.name));
    let running = Selection { fields: "status.phase!=Succeeded,status.phase!=Failed".into(), ..pods };
    let mut first = None;
    match scope.api.visit(&running.metadata(), |pod| first = first.take().or(Some(pod))).await {
        Ok(_) => Ok(first),
        Err(error) if error.lacks_right() => {
            tracing::info!(hook = %job, "the release's account may not list Pods, so only the Job itself is awaited");
            Ok(None)
        }
        // The name is no label's value, and so no Pod has it. The server gives its verdict when the Job is created.
        Err(error) if error.code() == Some(400) => Ok(None),
        Err(error) => Err(Failure::from(error).about(format_args!("the Pods of {job}"))),
    }
}

/// When the containers of a Job or a Pod should have been killed. A Pod's `deletionTimestamp` includes its grace period, and a
/// Job's doesn't. A Pod that nobody has deleted is given the time of a hook, from its creation.
fn end_of_grace(live: &Value) -> Timestamp {
    let stamp = if is_being_deleted(live) { "deletionTimestamp" } else { "creationTimestamp" };
    let since: Timestamp = text(&live["metadata"][stamp]).parse().unwrap_or_default();
    if live["kind"] != "Job" {
        return since;
    }
    let grace = live["spec"]["template"]["spec"]["terminationGracePeriodSeconds"].as_u64().unwrap_or(DEFAULT_GRACE);
    since.checked_add(Duration::from_secs(grace)).unwrap_or(since)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_may_run_until_it_has_ended_and_has_no_terminating_pod() {
        let failed = json!([{"type": "Failed", "status": "True"}]);
        for (status, expected) in [
            (json!({}), true),
            (json!({"conditions": failed, "terminating": 1}), true),
            (json!({"conditions": failed, "terminating": 0}), false),
        ] {
            let job = Kind::job().key("shop", "migrate");
            assert_eq!(may_run(&job, &json!({"status": status})), expected, "{status}");
        }
        assert!(!may_run(&Kind::secret().key("shop", "login"), &json!({})));
    }

    #[test]
    fn the_grace_period_is_counted_once() {
        let metadata = json!({"deletionTimestamp": "2030-01-01T10:00:00Z"});
        let spec = json!({"template": {"spec": {"terminationGracePeriodSeconds": 600}}});
        let end = |kind| end_of_grace(&json!({"kind": kind, "metadata": metadata, "spec": spec})).to_string();
        assert_eq!([end("Job"), end("Pod")], ["2030-01-01T10:10:00Z", "2030-01-01T10:00:00Z"]);
    }
}
