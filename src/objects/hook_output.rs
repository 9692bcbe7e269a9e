//! The exit code and the last lines of a hook's container. The lines may quote secrets.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use crate::cluster::watch::{self, Event, Start, Task};
use crate::cluster::{Api, Kind, Selection};
use crate::manifest::{ObjectKey, is_being_deleted, items, text};
use crate::storage::HookOutput;

const LINES: usize = 20;
const LONGEST: usize = 64 << 10;
/// A node that can't be reached must not hold up the report of a failure.
const PATIENCE: Duration = Duration::from_secs(5);
/// The kubelet answers with a success and these words when a container has just been removed.
const LOG_IS_GONE: &str = "unable to retrieve container logs for ";

/// The run of a container whose log says most about its Pod.
#[derive(Clone, Debug, PartialEq)]
struct Suspect {
    pod: ObjectKey,
    container: String,
    exit_code: Option<i64>,
    restarts: u64,
    /// Whether the container has been started again since that run.
    is_previous: bool,
    is_terminating: bool,
}

impl Suspect {
    /// The first container that has failed, or else the one that the Pod waits for.
    fn of(pod: &Value) -> Self {
        let lists = ["initContainerStatuses", "containerStatuses"];
        let statuses = || lists.into_iter().flat_map(|list| items(&pod["status"][list]));
        let exit_code = |state: &Value| state["terminated"]["exitCode"].as_i64();
        // A sidecar is an init container that is ready while it runs, and is killed when the others have ended.
        let is_sidecar = |status: &&Value| {
            let is_same = |declared: &&Value| declared["name"] == status["name"];
            items(&pod["spec"]["initContainers"]).iter().filter(is_same).any(|it| it["restartPolicy"] == "Always")
        };
        let unfinished = || statuses().filter(|status| exit_code(&status["state"]) != Some(0));
        let has_failed = |status: &&Value| exit_code(&status["state"]).or(exit_code(&status["lastState"])).is_some();
        let status = unfinished()
            .filter(has_failed)
            .min_by_key(is_sidecar)
            .or_else(|| unfinished().min_by_key(is_sidecar))
            .unwrap_or(&pod["spec"]["containers"][0]);

        let is_terminating = is_being_deleted(pod);
        let last = exit_code(&status["lastState"]);
        // In a Pod that is being deleted, the latest run was killed. It is the one before that has failed by itself.
        let present = exit_code(&status["state"]).filter(|_| !is_terminating || last.is_none());
        Self {
            pod: ObjectKey::of(pod),
            container: text(&status["name"]).into(),
            exit_code: present.or(last),
            restarts: status["restartCount"].as_u64().unwrap_or(0),
            is_previous: present.is_none() && last.is_some(),
            is_terminating,
        }
    }

    async fn output(&self, api: &Api, hook: &ObjectKey) -> HookOutput {
        let output = match self.log(api).await {
            Ok(lines) => HookOutput { hook: hook.to_string(), lines, ..HookOutput::default() },
            Err(problem) => HookOutput::unknown(hook, problem),
        };
        HookOutput { container: Some(self.container.clone()), exit_code: self.exit_code, ..output }
    }

    async fn log(&self, api: &Api) -> Result<Vec<String>, String> {
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("container", &self.container)
            .append_pair("previous", &self.is_previous.to_string())
            .append_pair("tailLines", &LINES.to_string())
            .append_pair("limitBytes", &LONGEST.to_string())
            .finish();
        let url = format!("{}/log?{query}", Kind::pod().path_of(&self.pod));
        let answer = tokio::time::timeout(PATIENCE, api.text(&url)).await.map_err(|_| "its node doesn't answer")?;
        let log = answer.map_err(|error| error.to_string())?;
        if log.starts_with(LOG_IS_GONE) {
            return Err("its container is gone".into());
        }
        // A line that the limit has cut may end in half a secret.
        let whole = if log.len() < LONGEST { &log } else { log.rsplit_once('\n').map_or("", |(whole, _)| whole) };
        Ok(whole.lines().take(LINES).map(String::from).collect())
    }
}

fn pods_of(job: &Value) -> Selection {
    let labels = job["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
    let mut labels: Vec<_> = labels.map(|(name, value)| format!("{name}={}", text(value))).collect();
    if labels.is_empty() {
        labels.push(format!("job-name={}", text(&job["metadata"]["name"])));
    }
    Selection::new(Kind::pod(), text(&job["metadata"]["namespace"])).labelled(labels.join(","))
}

/// Reads the output of a Pod, or of a Job's newest Pod that has failed. The result says so if it can't be read.
pub async fn read(api: &Api, task: &Value) -> HookOutput {
    let hook = ObjectKey::of(task);
    if hook.kind == "Pod" {
        return Suspect::of(task).output(api, &hook).await;
    }
    let pods = match api.list(&pods_of(task)).await {
        Ok(pods) => pods,
        Err(error) => return HookOutput::unknown(hook, error),
    };
    let rank = |pod: &&Value| {
        let phase = &pod["status"]["phase"];
        (phase == "Failed", phase != "Succeeded", text(&pod["metadata"]["creationTimestamp"]).to_owned())
    };
    match pods.iter().max_by_key(rank) {
        Some(pod) => Suspect::of(pod).output(api, &hook).await,
        None => HookOutput::unknown(hook, "it has no Pod"),
    }
}

/// Saves the output of a release's running hook, if that is a Job whose controller deletes the Pod when the Job fails.
#[derive(Default)]
pub struct OutputWatch(Mutex<Option<Followed>>);

struct Followed {
    job: ObjectKey,
    uid: Value,
    saved: Arc<Mutex<Option<HookOutput>>>,
    _task: Task,
}

impl OutputWatch {
    /// Watches the Pods of `task` for `at_most`, if it is such a Job and they aren't watched yet.
    pub fn follow(&self, api: &Api, task: &Value, at_most: Duration) {
        let spec = &task["spec"];
        let loses_pods = spec["template"]["spec"]["restartPolicy"] == "OnFailure"
            || task["kind"] == "Job" && !spec["activeDeadlineSeconds"].is_null();
        let (job, uid) = (ObjectKey::of(task), task["metadata"]["uid"].clone());
        let mut followed = self.0.lock();
        if !loses_pods || followed.as_ref().is_some_and(|followed| followed.uid == uid) {
            return;
        }
        let saved = Arc::new(Mutex::new(None));
        let saving = save(api.clone(), job.clone(), pods_of(task), saved.clone());
        let _task = Task::spawn(async move { tokio::time::timeout(at_most, saving).await.unwrap_or_default() });
        *followed = Some(Followed { job, uid, saved, _task });
    }

    /// Ends the watch of this Job, and returns what it has saved.
    pub fn end(&self, job: &ObjectKey) -> Option<HookOutput> {
        let followed = self.0.lock().take_if(|followed| followed.job == *job)?;
        followed.saved.lock().take()
    }
}

/// Reads the log whenever a container has failed, and when a Pod is deleted before any has.
async fn save(api: Api, hook: ObjectKey, pods: Selection, saved: Arc<Mutex<Option<HookOutput>>>) {
    // An account that may not list Pods is not made to ask again and again.
    if api.visit(&pods.clone().metadata(), drop).await.is_err_and(|error| error.code() == Some(403)) {
        return;
    }
    let (sender, mut suspects) = tokio::sync::watch::channel(None);
    let _watch = watch::spawn(&api, pods, Start::WithList, move |event| {
        let (Event::Listed(pod) | Event::Changed(pod)) = event else { return };
        let suspect = Some(Suspect::of(&pod)).filter(|it| it.exit_code.is_some() || it.is_terminating);
        if suspect.is_some() && *sender.borrow() != suspect {
            sender.send_replace(suspect);
        }
    });
    while suspects.changed().await.is_ok() {
        let Some(suspect) = suspects.borrow_and_update().clone() else { continue };
        let has_lines = saved.lock().as_ref().is_some_and(|output| output.problem.is_none());
        if has_lines && suspect.is_terminating {
            continue;
        }
        let output = suspect.output(&api, &hook).await;
        if output.problem.is_none() || !has_lines {
            *saved.lock() = Some(output);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_suspect_is_the_run_that_failed_by_itself() {
        let ended = |code: i64| json!({"terminated": {"exitCode": code}});
        let running = || json!({"running": {}});
        let waiting = || json!({"waiting": {}});
        let status = |name: &str, state: Value, last: Value| json!({"name": name, "state": state, "lastState": last});
        let none = || Value::Null;
        for (init, main, is_deleted, expected) in [
            (none(), none(), false, ("main", None, false)),
            (none(), status("main", ended(3), none()), false, ("main", Some(3), false)),
            (none(), status("main", running(), ended(3)), false, ("main", Some(3), true)),
            (none(), status("main", ended(4), ended(3)), false, ("main", Some(4), false)),
            (none(), status("main", ended(137), ended(3)), true, ("main", Some(3), true)),
            (status("init", running(), none()), status("main", waiting(), none()), false, ("init", None, false)),
            (status("init", ended(0), ended(1)), status("main", running(), none()), false, ("main", None, false)),
            (status("proxy", ended(143), none()), status("main", ended(3), none()), false, ("main", Some(3), false)),
        ] {
            let listed = |status: Value| Vec::from_iter(Some(status).filter(Value::is_object));
            let pod = json!({
                "metadata": {"deletionTimestamp": is_deleted.then_some("2030-01-01T10:00:00Z")},
                "spec": {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}], "containers": [{"name": "main"}]},
                "status": {"initContainerStatuses": listed(init), "containerStatuses": listed(main)},
            });
            let suspect = Suspect::of(&pod);
            assert_eq!((&*suspect.container, suspect.exit_code, suspect.is_previous), expected, "{pod}");
        }
    }
}
