//! Running the deployed revision's test hooks.

use super::{Writer, hooks, rollout};
use crate::cluster::events::Severity;
use crate::failure::{Failure, Retry};
use crate::message::value_free;
use crate::objects::Completion;
use crate::plan::hooks::TEST;
use crate::plan::writes::Write;
use crate::plan::{Conclusion, Flow, testing};
use crate::storage::{RecordStatus, TestResult};

pub async fn run(writer: &mut Writer<'_>) -> Result<Flow, Failure> {
    let release = writer.release;
    let policy = &release.scope.policy;
    let Some(revision) = writer.stored().last().map(|last| last.revision) else { return Ok(Flow::Again) };
    let scope = release.scope.for_action(policy.actions.test);
    let result = match hooks::run(writer, &scope, revision, TEST).await {
        Ok(Completion::Done) => TestResult::Passed,
        Ok(Completion::Waiting { what, at_most }) => return Ok(Flow::End(Conclusion::in_progress(&what, at_most))),
        Err(failure) if failure.retry() == Retry::Soon => return Err(failure),
        Err(failure) => TestResult::Failed(release.note_failure(&failure)),
    };
    let cause = release.last_failure.lock().clone().unwrap_or_default();
    // The record is given the runs first, because nothing comes back to it once the pin has the result.
    writer.write([Write::SetStatus(revision, RecordStatus::Deployed, None)]).await?;
    let pin = testing::after_run(&release.facts(writer.stored()), &result);
    if let Some(failure) = testing::failure(&pin, policy).filter(|_| testing::fail_revision(writer.stored(), policy)) {
        writer.stage(pin);
        return rollout::fail(writer, failure.told_as(cause)).await;
    }
    writer.write([pin.into()]).await?;
    match result {
        TestResult::Passed => {
            release.emit(Severity::Normal, "Tested", value_free!("revision {} passed its tests", revision)).await
        }
        TestResult::Failed(_) if policy.tests.ignore_failures => {
            release.emit(Severity::Warning, "TestFailureIgnored", cause).await
        }
        TestResult::Failed(_) => {}
    }
    Ok(Flow::Again)
}
