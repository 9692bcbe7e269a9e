//! The last lines of a hook or a test that is running or has failed.

use serde::Serialize;
use serde_json::Value;

use super::caller::act_as_caller;
use super::past::scrub_as_release;
use super::{Error, Summary};
use crate::api::status::{Cause, HistoryEntry};
use crate::cluster::{Kind, Selection};
use crate::failure::Reason;
use crate::fields::ownership::{RELEASE_LABEL, RUN_ANNOTATION};
use crate::manifest::{ObjectKey, text};
use crate::objects::{hook_output, hook_pods};
use crate::reconcile::{Context, Desired, Release};
use crate::storage::{HookOutput, RecordHook};

#[derive(Serialize)]
#[serde(transparent)]
pub struct HookLog(HookOutput);

impl HookLog {
    /// The output of the hook that the release waits for, or that has failed in its latest revision. None if there is no such
    /// Job or Pod.
    pub(super) async fn read(
        context: &mut Context,
        summary: &Summary,
        history: &[HistoryEntry],
        release: Result<Desired, Error>,
    ) -> Option<Self> {
        let is_because = |reason: Reason| summary.headline.reason == reason.name();
        match async { find(context, summary, history, release?).await }.await {
            Ok(output) => output.map(Self),
            Err(problem) if is_because(Reason::HookFailed) || is_because(Reason::TestFailed) => {
                Some(Self(HookOutput::unknown("the hook", problem)))
            }
            // Most troubles involve no hook.
            Err(_) => None,
        }
    }

    pub fn title(&self) -> String {
        let ending = self.0.ending().map(|ending| format!(" ({ending})")).unwrap_or_default();
        format!("Log of {}{ending}", self.0.hook)
    }

    /// The lines, or else why they can't be shown.
    pub fn lines(&self) -> Vec<String> {
        match &self.0.problem {
            Some(problem) => vec![format!("unknown: {problem}")],
            None => self.0.lines.clone(),
        }
    }
}

async fn find(
    context: &mut Context,
    summary: &Summary,
    history: &[HistoryEntry],
    mut desired: Desired,
) -> Result<Option<HookOutput>, Error> {
    act_as_caller(context, &mut desired).await;
    let release = Release::connected(context, &desired).await?;
    // Without the history, a release that isn't ready may have been rolled back.
    let is_rollback = history.first().map_or(!summary.ready, |entry| entry.reason == Cause::RolledBack);
    let is_progressing = summary.headline.reason == Reason::Progressing.name();
    let running = if is_progressing { running_task(&release).await? } else { None };
    let log = match running {
        Some(task) => hook_output::read(&release.scope.api, &task).await,
        None => match failed_hook(&release, is_rollback && !summary.held).await? {
            Some(hook) => output_of_failed(&release, &hook).await,
            None => return Ok(None),
        },
    };
    drop(release);
    Ok(Some(match scrub_as_release(context, desired, &log.lines.join("\n")).await {
        Ok(lines) => HookOutput { lines, ..log },
        Err(problem) => HookOutput { lines: Vec::new(), problem: Some(problem), ..log },
    }))
}

/// The newest Job or Pod of a hook that hasn't ended.
async fn running_task(release: &Release<'_>) -> Result<Option<Value>, Error> {
    let scope = &release.scope;
    let label = format!("{RELEASE_LABEL}={}", scope.id.label());
    let mut tasks = Vec::new();
    for kind in [Kind::job(), Kind::pod()] {
        tasks.extend(scope.api.list(&Selection::new(kind, &scope.target_namespace).labelled(&label)).await?);
    }
    let is_hook = |task: &Value| !task["metadata"]["annotations"][RUN_ANNOTATION].is_null();
    tasks.retain(|task| is_hook(task) && hook_pods::may_run(&ObjectKey::of(task), task));
    Ok(tasks.into_iter().max_by_key(|task| text(&task["metadata"]["creationTimestamp"]).to_owned()))
}

/// The Job or Pod that has failed last in the newest revision, or else in the one that a rollback has undone.
async fn failed_hook(release: &Release<'_>, is_rollback: bool) -> Result<Option<RecordHook>, Error> {
    let records = release.scope.records();
    let mut revisions: Vec<u32> = records.heads().await?.iter().map(|head| head.revision).collect();
    revisions.sort_unstable();
    for revision in revisions.into_iter().rev().take(if is_rollback { 2 } else { 1 }) {
        let Some((_, Some(record))) = records.read(revision).await? else { continue };
        let has_failed =
            |hook: &RecordHook| hook.last_run["phase"] == "Failed" && ["Job", "Pod"].contains(&hook.kind.as_str());
        let failed = record.hooks.into_iter().filter(has_failed);
        if let Some(hook) = failed.max_by_key(|hook| text(&hook.last_run["completed_at"]).to_owned()) {
            return Ok(Some(hook));
        }
    }
    Ok(None)
}

/// What the record has kept of a hook's output. If that lacks the lines, the caller may yet be able to read them from the Pod.
async fn output_of_failed(release: &Release<'_>, hook: &RecordHook) -> HookOutput {
    let kept =
        hook.output().unwrap_or_else(|| HookOutput::unknown(format!("{}/{}", hook.kind, hook.name), "it is gone"));
    let Some((_, name)) = kept.hook.rsplit_once('/').filter(|_| kept.problem.is_some()) else { return kept };
    let scope = &release.scope;
    let kind = if hook.kind == "Job" { Kind::job() } else { Kind::pod() };
    let named = Selection::new(kind, &scope.target_namespace).named(name);
    let Some(task) = scope.api.list(&named).await.unwrap_or_default().pop() else { return kept };
    let live = hook_output::read(&scope.api, &task).await;
    if live.problem.is_none() { live } else { kept }
}
