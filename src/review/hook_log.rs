//! The last lines that a running or failed hook has logged.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::Value;

use super::caller::act_as_caller;
use super::past::scrub_as_release;
use super::{Error, Summary};
use crate::api::status::HistoryEntry;
use crate::cluster::{Api, Kind, Selection};
use crate::failure::Reason;
use crate::fields::ownership::{RELEASE_LABEL, RUN_ANNOTATION};
use crate::manifest::{ObjectKey, items, text};
use crate::objects::causes::workload_of;
use crate::objects::health::{self, Health};
use crate::reconcile::{Context, Desired, Release};
use crate::storage::RecordStatus;

const LINES: usize = 20;
const LONGEST: usize = 16 << 10;
/// The operator stamps a revision, and the API server stamps its hooks.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(2);

#[derive(Serialize)]
pub struct HookLog {
    pub hook: String,
    /// The lines, or else why they can't be shown.
    pub lines: Vec<String>,
    pub problem: Option<String>,
}

/// The hooks that may be why a release is as it is. Jobs and Pods of other hooks may be left from long ago.
#[derive(Clone, Copy)]
enum Suspects {
    Running,
    /// Those that haven't succeeded, and were made at this time or later.
    UnsuccessfulSince(Timestamp),
}

impl Suspects {
    fn of(summary: &Summary, history: &[HistoryEntry]) -> Option<Self> {
        let is_because = |reason: Reason| summary.is_current() && summary.headline.reason == reason.name();
        if is_because(Reason::Progressing) {
            Some(Self::Running)
        } else if is_because(Reason::HookFailed) {
            Some(Self::UnsuccessfulSince(Timestamp::MIN))
        } else if is_because(Reason::RetriesExceeded) || is_because(Reason::RolledBack) {
            let failed = history.iter().find(|entry| entry.status == RecordStatus::Failed.word());
            let began = failed.and_then(|entry| entry.deployed_at.parse::<Timestamp>().ok());
            Some(Self::UnsuccessfulSince(
                began.and_then(|time| time.checked_sub(CLOCK_SKEW).ok()).unwrap_or(Timestamp::MIN),
            ))
        } else {
            None
        }
    }

    fn include(self, task: &Value) -> bool {
        let is_hook = !task["metadata"]["annotations"][RUN_ANNOTATION].is_null();
        let health = health::assess(&ObjectKey::of(task), task);
        match self {
            Self::Running => is_hook && !health.has_ended(),
            Self::UnsuccessfulSince(time) => is_hook && health != Health::Succeeded && created(task) >= time,
        }
    }
}

impl HookLog {
    /// The log of the newest hook that may be why the release isn't ready. None if there is no such Job or Pod.
    pub(super) async fn read(
        context: &mut Context,
        summary: &Summary,
        history: &[HistoryEntry],
        release: Result<Desired, Error>,
    ) -> Option<Self> {
        let suspects = Suspects::of(summary, history)?;
        let read = async { Self::of_newest(context, release?, suspects).await };
        match (read.await, suspects) {
            (Ok(log), _) => log,
            // Most work that is under way involves no hook.
            (Err(_), Suspects::Running) => None,
            (Err(problem), Suspects::UnsuccessfulSince(_)) => Some(Self::unknown("the hook", problem)),
        }
    }

    async fn of_newest(context: &mut Context, mut release: Desired, suspects: Suspects) -> Result<Option<Self>, Error> {
        let api = &if release.kube_config.is_some() {
            act_as_caller(context, &mut release).await;
            Release::connected(context, &release).await?.scope.api
        } else {
            context.cluster.api.clone()
        };
        let label = format!("{RELEASE_LABEL}={}", release.id.label());
        let mut tasks = Vec::new();
        for kind in [Kind::new("batch/v1", "Job", "jobs", true), Kind::pod()] {
            tasks.extend(api.list(&Selection::new(kind, &release.target_namespace).labelled(&label)).await?);
        }
        tasks.retain(|task| suspects.include(task));
        let Some(task) = tasks.into_iter().max_by_key(created) else { return Ok(None) };
        let hook = ObjectKey::of(&task);
        let lines = match log_of(api, &hook, &task).await {
            Ok(log) => scrub_as_release(context, release, &log).await,
            Err(problem) => Err(problem.to_string()),
        };
        Ok(Some(match lines {
            Ok(lines) => Self { hook: hook.to_string(), lines, problem: None },
            Err(problem) => Self::unknown(hook, problem),
        }))
    }

    fn unknown(hook: impl ToString, problem: impl ToString) -> Self {
        Self { hook: hook.to_string(), lines: Vec::new(), problem: Some(problem.to_string()) }
    }
}

fn created(object: &Value) -> Timestamp {
    text(&object["metadata"]["creationTimestamp"]).parse().unwrap_or_default()
}

async fn log_of(api: &Api, hook: &ObjectKey, task: &Value) -> Result<String, Error> {
    let pods = match hook.kind.as_str() {
        "Pod" => vec![task.clone()],
        _ => {
            api.list(&Selection::new(Kind::pod(), &hook.namespace).labelled(format!("job-name={}", hook.name))).await?
        }
    };
    let has_failed = |pod: &&Value| pod["status"]["phase"] == "Failed";
    let of_hook = pods.iter().filter(|pod| workload_of(pod) == *hook);
    let pod = of_hook.max_by_key(|pod| (has_failed(pod), created(pod))).ok_or("it has no Pod")?;
    let mut statuses =
        ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|list| items(&pod["status"][list]));
    let has_crashed = |status: &&Value| {
        ["state", "lastState"]
            .iter()
            .any(|it| status[it]["terminated"]["exitCode"].as_i64().is_some_and(|code| code != 0))
    };
    let container = statuses.find(has_crashed).unwrap_or(&pod["spec"]["containers"][0]);
    let query = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("container", text(&container["name"]))
        .append_pair("tailLines", &LINES.to_string())
        .append_pair("limitBytes", &LONGEST.to_string())
        .finish();
    let log = api.text(&format!("{}/log?{query}", Kind::pod().path_of(&ObjectKey::of(pod)))).await?;
    // A line that the limit has cut may end in half a secret.
    Ok(if log.len() < LONGEST { log } else { log.rsplit_once('\n').map_or("", |(whole, _)| whole).into() })
}
