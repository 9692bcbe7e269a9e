//! Which hooks of an event run, in which order, and how their progress is kept in the pin.

use std::collections::BTreeSet;

use super::history::run_id;
use crate::api::actions::ActionPolicy;
use crate::api::policy::Policy;
use crate::manifest::ObjectKey;
use crate::storage::{Action, HookRun, Pin, Record, RecordHook, StartedHooks};

pub const TEST: &str = "test";

/// The hooks that `event` runs, in Helm's order, each with its index in the record.
pub fn of_event<'a>(
    record: &'a Record,
    event: &str,
    action: ActionPolicy,
    policy: &Policy,
) -> Vec<(usize, &'a RecordHook)> {
    let runs = |hook: &RecordHook| {
        !action.skips_hooks && hook.runs_on(event) && (event != TEST || policy.tests.runs(&hook.name))
    };
    let mut hooks: Vec<_> = record.hooks.iter().enumerate().filter(|(_, hook)| runs(hook)).collect();
    hooks.sort_by_key(|(_, hook)| (hook.weight, &hook.name));
    hooks
}

/// Whether the volumes and claims among the hooks of `event` stay, whatever their delete policy says. They don't once the
/// resource is deleted, which is when delete hooks run that no uninstall in the pin accounts for.
pub fn keeps_claims(pin: &Pin, event: &str, policy: &Policy) -> bool {
    let is_resource_deleted = event.ends_with(Action::Delete.word()) && pin.uninstalling.is_none();
    policy.keeps_claims() && !is_resource_deleted
}

#[derive(Debug, PartialEq)]
pub enum HookState {
    /// The hook has yet to start or to end, or is to be tried again.
    Due,
    Succeeded,
    /// The hook failed, and a crash came before the revision was marked failed. That is done before the hook runs
    /// again, because what follows may be a rollback and not a retry.
    FailedUnrecorded,
}

pub fn state(pin: &Pin, event: &str, hook: usize) -> HookState {
    let progress = &pin.progress;
    match progress.hooks.iter().find(|run| run.event == event && run.hook == hook).map(|run| run.succeeded) {
        Some(true) => HookState::Succeeded,
        Some(false) if progress.failure.is_none() && !progress.uninstalling => HookState::FailedUnrecorded,
        _ => HookState::Due,
    }
}

/// The Jobs and Pods that a try or a revision which is over may have left running. They are stopped before others start.
pub fn abandoned(pin: &Pin) -> Option<&StartedHooks> {
    pin.started_hooks.as_ref().filter(|started| started.run != pin.progress.run)
}

/// The pin of a release whose hooks are all given up, whatever their progress.
pub fn abandon(mut pin: Pin) -> Pin {
    if pin.started_hooks.as_ref().is_some_and(|started| started.run == pin.progress.run) {
        pin.progress.run = run_id(&pin.progress.run);
    }
    pin
}

/// The pin of a release none of whose hooks is running.
pub fn after_stop(mut pin: Pin) -> Pin {
    pin.started_hooks = None;
    pin
}

/// Notes the Jobs and Pods that the present run is about to create. None if they are noted already. Those that are
/// [`abandoned`] must have ended.
pub fn before_start(pin: &Pin, tasks: &BTreeSet<ObjectKey>) -> Option<Pin> {
    let noted = pin.started_hooks.as_ref().map(|started| started.tasks.clone()).unwrap_or_default();
    if tasks.is_subset(&noted) {
        return None;
    }
    let mut pin = pin.clone();
    pin.started_hooks = Some(StartedHooks { run: pin.progress.run.clone(), tasks: &noted | tasks });
    Some(pin)
}

/// `tasks` are the hook's Jobs and Pods. Those of a failed run stay noted, because one that has timed out still runs.
pub fn after_run(mut pin: Pin, run: HookRun, tasks: &BTreeSet<ObjectKey>) -> Pin {
    if let Some(started) = pin.started_hooks.as_mut().filter(|started| run.succeeded && started.run == pin.progress.run)
    {
        started.tasks.retain(|key| !tasks.contains(key));
    }
    pin.started_hooks.take_if(|started| started.tasks.is_empty());
    pin.progress.hooks.retain(|old| old.event != run.event || old.hook != run.hook);
    pin.progress.hooks.push(run);
    pin
}

/// Readies a retry of `event`, which runs the hooks with the indexes `repeated` again, and makes new objects for them.
pub fn after_failure(mut pin: Pin, event: &str, repeated: &[usize]) -> Pin {
    pin.progress.hooks.retain(|run| run.event != event || !repeated.contains(&run.hook));
    pin.progress.run = run_id(&pin.progress.run);
    pin
}

pub fn after_event(mut pin: Pin, event: &str) -> Pin {
    pin.progress.events.insert(event.into());
    pin
}
