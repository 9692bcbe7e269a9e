//! Running the hooks of one event, with their progress in the pin.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Writer, spared};
use crate::failure::{Failure, Reason, Retry};
use crate::manifest::ObjectKey;
use crate::message::ValueFree;
use crate::objects::hooks::{Hook, State};
use crate::objects::{Completion, Scope, hook_pods};
use crate::plan::hooks::{self, HookState};
use crate::plan::writes::Write;
use crate::reconcile::Release;
use crate::reconcile::assess::documents;
use crate::storage::{HookOutput, HookRun, Record};

/// `scope` is that of the action which the event belongs to.
pub async fn run(writer: &mut Writer<'_>, scope: &Scope, revision: u32, event: &str) -> Result<Completion, Failure> {
    let progress = &writer.stored().pin.progress;
    let Some(record) = writer.stored().intact(revision).filter(|_| !progress.events.contains(event)).cloned() else {
        return Ok(Completion::Done);
    };
    let mut due = Vec::new();
    for (index, hook) in hooks::of_event(&record, event, scope.action, &scope.policy) {
        due.push((index, Hook::new(scope, hook, format!("{}-{event}", progress.run)).await?));
    }
    let is_due = |index: usize| hooks::state(&writer.stored().pin, event, index) == HookState::Due;
    let tasks: BTreeSet<_> =
        due.iter().filter(|(index, _)| is_due(*index)).flat_map(|(_, hook)| hook.tasks()).collect();
    let has_failed =
        due.iter().any(|(index, _)| hooks::state(&writer.stored().pin, event, *index) == HookState::FailedUnrecorded);
    if tasks.is_empty() || has_failed {
        stop_without_waiting(writer, scope).await?;
    } else {
        if let waiting @ Completion::Waiting { .. } = stop_abandoned(writer, scope).await? {
            return Ok(waiting);
        }
        writer.write(hooks::before_start(&writer.stored().pin, &tasks).map(Write::from)).await?;
    }
    if due.is_empty() {
        return Ok(Completion::Done);
    }
    // A hook's own objects go as its delete policy says, apart from those that hold data.
    let keeps_claims = hooks::keeps_claims(&writer.stored().pin, event, &scope.policy);
    let keys = due.iter().flat_map(|(_, hook)| &hook.objects).map(|object| object.key.clone());
    let scope = &scope.deleting(keys.filter(|key| !(keeps_claims && key.is_volume())));
    let mut finished = Vec::new();
    for (index, hook) in due {
        let complaint = match hooks::state(&writer.stored().pin, event, index) {
            HookState::Succeeded => None,
            HookState::FailedUnrecorded => Some(format!("the hook {}/{} failed", hook.record.kind, hook.record.name)),
            HookState::Due => {
                let (started, mut complaint) = match hook.advance(scope).await? {
                    State::Running(waiting) => return Ok(waiting),
                    State::Ended { started, complaint } => (started, complaint),
                };
                let succeeded = complaint.is_none();
                let output = match complaint.as_mut().and_then(|complaint| complaint.output.take()) {
                    Some(output) => without_secrets(writer.release, &record, output).await,
                    None => None,
                };
                let run = HookRun {
                    event: event.into(),
                    hook: index,
                    started,
                    completed: Timestamp::now(),
                    succeeded,
                    output,
                };
                let pin = hooks::after_run(writer.pin(), run, &hook.tasks());
                // A failed run is written along with what its retry needs.
                if succeeded {
                    writer.write([pin.into()]).await?
                } else {
                    writer.stage(pin)
                }
                complaint.map(|complaint| complaint.message)
            }
        };
        if let Some(complaint) = complaint {
            clean_up_failure(writer, scope, event, &hook, &finished).await?;
            // The complaint may end in a container's last words.
            let named = ValueFree::vouched(format!("the hook {}/{} has failed", hook.record.kind, hook.record.name));
            return Err(Failure::new(Reason::HookFailed, complaint).told_as(named).about(event));
        }
        finished.push((index, hook));
    }
    for (_, hook) in finished.iter().rev() {
        hook.clean_up(scope, "hook-succeeded").await?;
    }
    writer.write([hooks::after_event(writer.pin(), event).into()]).await?;
    spared::announce_data(writer.release, kept_against_policy(scope, event, &finished)).await;
    Ok(Completion::Done)
}

/// Deletes the [abandoned](hooks::abandoned) Jobs and Pods that still run, and waits for their containers to end.
pub async fn stop_abandoned(writer: &mut Writer<'_>, scope: &Scope) -> Result<Completion, Failure> {
    let Some(abandoned) = hooks::abandoned(&writer.stored().pin) else { return Ok(Completion::Done) };
    let scope = &scope.deleting(abandoned.tasks.iter().cloned());
    // One that doesn't end must not keep the others from being deleted.
    let mut first_unfinished = Ok(Completion::Done);
    for key in &abandoned.tasks {
        let stopped = hook_pods::stop(scope, key, &abandoned.run).await;
        if first_unfinished == Ok(Completion::Done) {
            first_unfinished = stopped;
        }
    }
    if first_unfinished == Ok(Completion::Done) {
        writer.stage(hooks::after_stop(writer.pin()));
    }
    first_unfinished
}

/// As [`stop_abandoned`] for work that starts no Job or Pod, such as most rollbacks. What stays is noted for the next hook.
async fn stop_without_waiting(writer: &mut Writer<'_>, scope: &Scope) -> Result<(), Failure> {
    match stop_abandoned(writer, scope).await {
        Err(failure) if failure.retry() == Retry::Soon => Err(failure),
        _ => Ok(()),
    }
}

/// Hides the secrets of the record's objects and hooks, beside those that the pass knows. None if they can't be learnt.
async fn without_secrets(release: &Release<'_>, record: &Arc<Record>, output: HookOutput) -> Option<HookOutput> {
    release.recall_earlier_secrets().await.ok()?;
    for document in documents(record).await.ok()? {
        release.scrubber.lock().learn_object(&document);
    }
    Some(output.scrubbed(|line| release.scrub(line)))
}

/// The objects that their hook's delete policy would have deleted or replaced. An install has none to replace.
fn kept_against_policy(scope: &Scope, event: &str, finished: &[(usize, Hook<'_>)]) -> Vec<ObjectKey> {
    let would_go = |hook: &&Hook<'_>| {
        hook.record.has_policy("hook-succeeded")
            || hook.record.has_policy("before-hook-creation") && !event.ends_with("install")
    };
    let objects = finished.iter().map(|(_, hook)| hook).filter(would_go).flat_map(|hook| &hook.objects);
    objects.map(|object| object.key.clone()).filter(|key| !scope.deletable.contains(key)).collect()
}

/// Cleans up as Helm does, and readies a retry. The retry creates again what this deletes, but repeats no finished Job.
async fn clean_up_failure(
    writer: &mut Writer<'_>,
    scope: &Scope,
    event: &str,
    failed: &Hook<'_>,
    finished: &[(usize, Hook<'_>)],
) -> Result<(), Failure> {
    let deleted = finished.iter().filter(|(_, hook)| !hook.is_task() && hook.record.has_policy("hook-succeeded"));
    let repeated: Vec<usize> = deleted.map(|(index, _)| *index).collect();
    writer.write([hooks::after_failure(writer.pin(), event, &repeated).into()]).await?;
    failed.clean_up(scope, "hook-failed").await?;
    for (_, hook) in finished.iter().rev() {
        hook.clean_up(scope, "hook-succeeded").await?;
    }
    Ok(())
}
