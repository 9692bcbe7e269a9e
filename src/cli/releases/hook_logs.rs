//! The last lines that a failed hook has logged.

use serde::Serialize;
use serde_json::Value;

use super::find::Session;
use crate::cli::output::Failure;
use crate::cluster::{Kind, Selection};
use crate::fields::ownership::{RELEASE_LABEL, RUN_ANNOTATION};
use crate::manifest::{ObjectKey, items, text};
use crate::objects::causes::workload_of;
use crate::objects::health::{self, Health};
use crate::reconcile::review::scrub_as_release;

const LINES: usize = 20;
const LONGEST: usize = 16 << 10;

#[derive(Serialize)]
pub struct HookLog {
    pub hook: String,
    /// The lines, or else why they can't be shown.
    pub lines: Vec<String>,
    pub problem: Option<String>,
}

fn created(object: &&Value) -> String {
    text(&object["metadata"]["creationTimestamp"]).into()
}

/// The log of the newest hook that has not succeeded. None if its Job or Pod is gone.
pub async fn read(session: &mut Session, resource: &Value) -> Result<Option<HookLog>, Failure> {
    let desired = session.first_release(resource).await?;
    let (namespace, mut tasks) = (&desired.target_namespace, Vec::new());
    for kind in [Kind::new("batch/v1", "Job", "jobs", true), Kind::pod()] {
        let ours = Selection::new(kind, namespace).labelled(format!("{RELEASE_LABEL}={}", desired.id.label()));
        tasks.extend(session.api.list(&ours).await?);
    }
    let is_troubled = |task: &&Value| {
        !task["metadata"]["annotations"][RUN_ANNOTATION].is_null()
            && health::assess(&ObjectKey::of(task), task) != Health::Succeeded
    };
    let Some(task) = tasks.iter().filter(is_troubled).max_by_key(created) else { return Ok(None) };
    let hook = ObjectKey::of(task);
    let log = match log_of(session, &hook, task).await {
        Ok(log) => scrub_as_release(&mut session.operator.context, desired, &log).await,
        Err(problem) => Err(problem.to_string()),
    };
    Ok(Some(HookLog { hook: hook.to_string(), problem: log.as_ref().err().cloned(), lines: log.unwrap_or_default() }))
}

async fn log_of(session: &Session, hook: &ObjectKey, task: &Value) -> Result<String, Failure> {
    let pods = match hook.kind.as_str() {
        "Pod" => vec![task.clone()],
        _ => {
            session
                .api
                .list(&Selection::new(Kind::pod(), &hook.namespace).labelled(format!("job-name={}", hook.name)))
                .await?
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
    let log = session.api.text(&format!("{}/log?{query}", Kind::pod().path_of(&ObjectKey::of(pod)))).await?;
    // A line that the limit has cut may end in half a secret.
    Ok(if log.len() < LONGEST { log } else { log.rsplit_once('\n').map_or("", |(whole, _)| whole).into() })
}
