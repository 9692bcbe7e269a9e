//! The counters of failed tries, and what a retry or a remedy does to the pin.

use std::time::Duration;

use jiff::Timestamp;

use crate::api::conventions::{InputRule, Remediation};
use crate::manifest::digest;
use crate::plan::history::run_id;
use crate::plan::writes::Write;
use crate::plan::{Facts, State, Step, Stored, rollout, testing};
use crate::storage::{Action, FailedTry, Inputs, Pin, Progress, RecordStatus, Removal, Tries};

const FIRST_GAP: Duration = Duration::from_millis(750);
const LONGEST_GAP: Duration = Duration::from_mins(15);

pub fn remediation_for(action: Action, rule: &InputRule) -> Remediation {
    if action == Action::Install { rule.install } else { rule.upgrade }
}

/// The pin's counters, or cleared ones if they are of another generation, chart or values, or a reset is asked for. An
/// uninstall that has lost its cause is called off, for as long as it has deleted nothing.
pub fn current(facts: &Facts, rule: &InputRule, inputs: &Inputs) -> Tries {
    let (stored, mut tries) = (facts.stored, facts.stored.pin.tries.clone());
    let (of, reset) = (digest(&(facts.generation, &inputs.chart, &inputs.values)), rule.reset.as_ref());
    if tries.of != of || reset.is_some_and(|reset| *reset != tries.reset) {
        let reset = reset.unwrap_or(&tries.reset).clone();
        tries = Tries { of, reset, installs: 0, upgrades: 0, all: 0, ..tries };
    }
    let is_whole =
        stored.newest().is_some_and(|head| matches!(head.status, RecordStatus::Deployed | RecordStatus::Failed));
    let has_cause = match tries.uninstalling {
        Some(Removal::OtherChart) => has_other_chart(stored, rule, inputs),
        _ => tries.all > 0 && stored.state() != State::Foreign,
    };
    tries.uninstalling.take_if(|_| is_whole && !has_cause);
    tries
}

/// Whether the resource has come to ask for a chart of another name. What someone else has installed by hand is no such wish.
pub fn has_other_chart(stored: &Stored, rule: &InputRule, inputs: &Inputs) -> bool {
    let name = |inputs: &Inputs| inputs.name_and_version().0.to_owned();
    let asked_before = stored.last().map(|_| name(&stored.pin.inputs)).or(rule.inherited.chart.clone());
    let installed = stored.newest_record().map(|record| record.chart_field("name"));
    rule.reinstalls_other_chart
        && [asked_before, installed].iter().all(|was| was.as_ref().is_some_and(|was| *was != name(inputs)))
}

/// The pin that `step` starts from. It has to be written at once only if it clears counters or calls an uninstall off,
/// because a request for that is not repeated.
pub fn before_step(facts: &Facts, rule: &InputRule, inputs: &Inputs, step: &Step) -> (Pin, bool) {
    let (mut pin, mut tries) = (facts.stored.pin.clone(), current(facts, rule, inputs));
    if let (Step::Revise(..), Some(force)) = (step, &rule.force) {
        tries.forced.clone_from(force);
    }
    let is_called_off = pin.tries.uninstalling.is_some() && tries.uninstalling.is_none();
    if is_called_off && pin.progress.uninstalling {
        pin.progress = Progress { run: run_id(&pin.progress.run), ..Progress::default() };
    }
    let is_urgent = is_called_off || tries.all < pin.tries.all;
    pin.tries = tries;
    (pin, is_urgent)
}

pub fn failures_of(action: Action, tries: &Tries) -> u32 {
    if action == Action::Install { tries.installs } else { tries.upgrades }
}

/// Counts a failure of the newest revision, or of its tests. That of a rollback uses no try.
pub fn count(mut pin: Pin, rule: &InputRule, message: &str, is_test: bool, now: Timestamp) -> Pin {
    let Some(entry) = pin.entries.last_mut() else { return pin };
    let (tries, action) = (&mut pin.tries, entry.action);
    tries.all += 1;
    if is_test {
        entry.unproven = !remediation_for(action, rule).ignores_tests;
    }
    if action != Action::Rollback && (!is_test || entry.unproven) {
        *(if action == Action::Install { &mut tries.installs } else { &mut tries.upgrades }) += 1;
        let (revision, chart, message) = (entry.revision, pin.inputs.chart.clone(), message.into());
        tries.last = Some(FailedTry { action, revision, chart, message, is_test, at: now, is_uninstalled: false });
    }
    pin
}

/// How long the next try has to wait.
pub fn time_left(tries: &Tries, failed: &FailedTry, remediation: Remediation, now: Timestamp) -> Duration {
    let Some(earlier) = failures_of(failed.action, tries).checked_sub(1) else { return Duration::ZERO };
    let gap = remediation.interval.unwrap_or((FIRST_GAP * (1 << earlier.min(16))).min(LONGEST_GAP));
    gap.saturating_sub(now.duration_since(failed.at).try_into().unwrap_or_default())
}

/// Opens the newest revision for another try: of its tests if it is deployed, else of all but its finished hooks.
pub fn retry(stored: &Stored) -> Vec<Write> {
    let mut pin = stored.pin.clone();
    let Some(last) = pin.entries.last_mut() else { return Vec::new() };
    let (progress, status) = (&mut pin.progress, RecordStatus::during(last.action));
    let reopened = (!last.succeeded).then(|| Write::SetStatus(last.revision, status, Some("Trying again".into())));
    last.unproven = false;
    progress.hooks.retain(|run| run.succeeded && run.event != testing::EVENT);
    (progress.failure, progress.tests) = (None, None);
    if last.succeeded {
        progress.run = run_id(&progress.run);
    } else {
        pin = rollout::before_apply(pin);
    }
    reopened.into_iter().chain([pin.into()]).collect()
}

/// Notes an uninstall before it begins, so that one which is cut short goes on.
pub fn begin_uninstall(stored: &Stored, why: Removal) -> Option<Write> {
    stored.pin.tries.uninstalling.is_none().then(|| {
        let mut pin = stored.pin.clone();
        pin.tries.uninstalling = Some(why);
        pin.into()
    })
}

/// The pin of a release that is gone. It keeps the counters.
pub fn after_uninstall(mut pin: Pin) -> Pin {
    let is_remedy = pin.tries.uninstalling.take() == Some(Removal::Remedy);
    pin.tries.last = pin.tries.last.filter(|_| is_remedy).map(|last| FailedTry { is_uninstalled: true, ..last });
    pin.entries.clear();
    pin.inventory.clear();
    pin.progress = Progress::default();
    pin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_between_tries_doubles_up_to_a_quarter_of_an_hour() {
        let (action, at, none) = (Action::Upgrade, Timestamp::UNIX_EPOCH, String::new);
        let failed = FailedTry {
            action,
            revision: 2,
            chart: none(),
            message: none(),
            is_test: false,
            at,
            is_uninstalled: false,
        };
        let gap = |upgrades| time_left(&Tries { upgrades, ..Tries::default() }, &failed, Remediation::default(), at);
        assert_eq!([1, 2, 3, 12, 99].map(|count| gap(count).as_millis()), [750, 1500, 3000, 900_000, 900_000]);
    }
}
