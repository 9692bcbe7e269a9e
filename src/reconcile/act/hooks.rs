//! Running the hooks of one event, with their progress in the pin.

use jiff::Timestamp;

use super::Writer;
use crate::failure::{Failure, Reason};
use crate::objects::Completion;
use crate::objects::hooks::{Hook, State};
use crate::plan::hooks::{self, HookState};
use crate::plan::testing;
use crate::storage::HookRun;

pub async fn run(writer: &mut Writer<'_>, revision: u32, event: &str) -> Result<Completion, Failure> {
    let scope = &writer.release.scope;
    let Some(record) = writer.stored().intact(revision).cloned() else { return Ok(Completion::Done) };
    let mut due = hooks::due(&writer.stored().pin, &record, event);
    due.retain(|(_, hook)| {
        !scope.action().skips_hooks && (event != testing::EVENT || scope.policy.tests.runs(&hook.name))
    });
    if due.is_empty() {
        return Ok(Completion::Done);
    }
    let mut finished = Vec::new();
    for (index, hook) in due {
        let hook = Hook::new(scope, hook, format!("{}-{event}", writer.stored().pin.progress.run)).await?;
        let complaint = match hooks::state(&writer.stored().pin, event, index) {
            HookState::Succeeded => None,
            HookState::FailedUnrecorded => Some(format!("the hook {}/{} failed", hook.record.kind, hook.record.name)),
            HookState::Due => {
                let (started, complaint) = match hook.advance(scope).await? {
                    State::Running(waiting) => return Ok(waiting),
                    State::Ended { started, complaint } => (started, complaint),
                };
                let (completed, succeeded) = (Timestamp::now(), complaint.is_none());
                let pin = hooks::after_run(
                    writer.pin(),
                    HookRun { event: event.into(), hook: index, started, completed, succeeded },
                );
                // A failed run is written along with what its retry needs.
                if succeeded {
                    writer.write([pin.into()]).await?
                } else {
                    writer.stage(pin)
                }
                complaint
            }
        };
        if let Some(complaint) = complaint {
            clean_up_failure(writer, event, &hook, &finished).await?;
            return Err(Failure::new(Reason::HookFailed, format!("{event}: {complaint}")));
        }
        finished.push((index, hook));
    }
    for (_, hook) in finished.iter().rev() {
        hook.clean_up(scope, "hook-succeeded").await?;
    }
    writer.write([hooks::after_event(writer.pin(), event).into()]).await?;
    Ok(Completion::Done)
}

/// Cleans up as Helm does, and readies a retry. The retry creates again what this deletes, but repeats no finished Job.
async fn clean_up_failure(
    writer: &mut Writer<'_>,
    event: &str,
    failed: &Hook<'_>,
    finished: &[(usize, Hook<'_>)],
) -> Result<(), Failure> {
    let scope = &writer.release.scope;
    let deleted = finished.iter().filter(|(_, hook)| !hook.is_task() && hook.record.has_policy("hook-succeeded"));
    let repeated: Vec<usize> = deleted.map(|(index, _)| *index).collect();
    writer.write([hooks::after_failure(writer.pin(), event, &repeated).into()]).await?;
    failed.clean_up(scope, "hook-failed").await?;
    for (_, hook) in finished.iter().rev() {
        hook.clean_up(scope, "hook-succeeded").await?;
    }
    Ok(())
}
