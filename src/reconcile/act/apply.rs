//! Applying a revision's manifest, and replacing the objects whose immutable fields it changes.

use futures::{StreamExt, stream};

use super::Writer;
use crate::failure::Failure;
use crate::objects::apply::{Applied, ApplyRequest, Outdated, apply, create_successor};
use crate::objects::{Completion, Object, Scope, writes_in_flight};
use crate::plan::rollout;
use crate::reconcile::repair::{Checked, Monitor};
use crate::storage::{Entry, Replacement};

/// An applied object, or what it waits for.
enum Progress {
    Applied(Checked),
    Waiting(Completion),
}

/// Applies in Helm's order, with the objects of one kind together. A retry skips what it has applied already.
pub(super) async fn apply_all(
    writer: &mut Writer<'_>,
    scope: &Scope,
    monitor: &mut Monitor,
    entry: &Entry,
    requests: &[ApplyRequest<'_>],
) -> Result<Completion, Failure> {
    for of_one_kind in requests.chunk_by(|a, b| a.object.key.kind == b.object.key.kind) {
        let due: Vec<_> =
            of_one_kind.iter().filter(|request| !monitor.is_applied(entry, &request.object.key)).collect();
        let applying: Vec<_> = due.iter().map(|request| apply(scope, request)).collect();
        let in_flight = writes_in_flight(&of_one_kind[0].object.key);
        let results: Vec<_> = stream::iter(applying).buffered(in_flight).collect().await;
        let mut completion = Ok(Completion::Done);
        for (request, result) in due.iter().zip(results) {
            let step = match result {
                Ok(Applied::Live(live)) => Ok(Progress::Applied(Checked::as_wanted(request.object, &live))),
                // An object that counts as unchecked is compared at once, and its drift is then reported.
                Ok(Applied::Drifted(_)) => Ok(Progress::Applied(Checked::default())),
                // Nothing more is deleted for a revision that has failed already.
                Ok(Applied::Outdated(_)) if completion.is_err() => continue,
                Ok(Applied::Outdated(outdated)) => replace(writer, scope, request, &outdated).await,
                Err(failure) if is_awaited(writer, scope, request, &failure).await? => {
                    create_or_put_back(writer, scope, request, None).await
                }
                Err(failure) => Err(failure),
            };
            match step {
                Ok(Progress::Applied(checked)) => monitor.note_applied(entry, &request.object.key, checked),
                Ok(Progress::Waiting(waiting)) => completion = completion.and(Ok(waiting)),
                Err(failure) => completion = completion.and(Err(failure)),
            }
        }
        if completion != Ok(Completion::Done) {
            return completion;
        }
    }
    Ok(Completion::Done)
}

fn replacement(writer: &Writer<'_>, request: &ApplyRequest<'_>) -> Option<Replacement> {
    writer.stored().pin.progress.replacements.get(&request.object.key).copied()
}

/// The pin is written before each step, so that a repair doesn't put the old object in its successor's way, and a retry
/// doesn't delete one that was put back.
async fn note(writer: &mut Writer<'_>, request: &ApplyRequest<'_>, step: Replacement) -> Result<(), Failure> {
    writer.write(rollout::note_replacement(writer.stored(), &request.object.key, step)).await
}

/// Whether the server has refused an object whose predecessor an earlier pass deleted.
async fn is_awaited(
    writer: &Writer<'_>,
    scope: &Scope,
    request: &ApplyRequest<'_>,
    failure: &Failure,
) -> Result<bool, Failure> {
    if replacement(writer, request) != Some(Replacement::Begun) || failure.is_outage() {
        return Ok(false);
    }
    Ok(scope.read(&scope.kind_for(request.object).await?, &request.object.key).await?.is_none())
}

async fn replace(
    writer: &mut Writer<'_>,
    scope: &Scope,
    request: &ApplyRequest<'_>,
    old: &Outdated,
) -> Result<Progress, Failure> {
    if replacement(writer, request) == Some(Replacement::Undone) {
        return Err(old.stays(request));
    }
    if !scope.deletable.contains(&request.object.key) {
        note(writer, request, Replacement::Unplanned).await?;
        return Err(old.is_unplanned(request));
    }
    old.check(scope, request).await?;
    note(writer, request, Replacement::Begun).await?;
    match old.delete(scope, request).await? {
        Completion::Done => create_or_put_back(writer, scope, request, Some(old)).await,
        waiting => Ok(Progress::Waiting(waiting)),
    }
}

/// Creates the successor of a deleted object, or else brings that object back. `old` is what this pass has deleted.
async fn create_or_put_back(
    writer: &mut Writer<'_>,
    scope: &Scope,
    request: &ApplyRequest<'_>,
    old: Option<&Outdated>,
) -> Result<Progress, Failure> {
    let failure = match create_successor(scope, request).await {
        Ok(live) => return Ok(Progress::Applied(Checked::as_wanted(request.object, &live))),
        Err(failure) if failure.is_outage() => return Err(failure),
        Err(failure) => failure,
    };
    note(writer, request, Replacement::Undone).await?;
    let put_back = match old {
        Some(old) => old.put_back(scope).await,
        None => create_deployed(scope, request).await,
    };
    Err(failure.map_message(|message| match put_back {
        Ok(()) => message.into(),
        Err(also) => format!("{message}; and the old one can't be put back: {also}"),
    }))
}

/// Creates an object as the deployed revision has it. A task isn't run again.
async fn create_deployed(scope: &Scope, request: &ApplyRequest<'_>) -> Result<(), Failure> {
    let key = &request.object.key;
    let Some(&body) = request.earlier.first().filter(|_| !key.is_task()) else { return Ok(()) };
    let deployed = Object { key: key.clone(), body: body.clone() };
    create_successor(scope, &ApplyRequest::new(&deployed, request.siblings)).await.map(drop)
}
