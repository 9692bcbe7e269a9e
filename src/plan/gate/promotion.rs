//! Whether a stage has proven a chart and some values, by what its resource says.

use std::time::Duration;

use jiff::Timestamp;

use crate::api::running::Running;
use crate::api::status::{Cause, HEALTHY, HELD, HistoryEntry, Period, READY, Status};
use crate::manifest::digest;
use crate::plan::{Decision, Facts, Findings};
use crate::storage::Inputs;

/// Times in a status are rounded down to the second.
const ROUNDING: Duration = Duration::from_secs(1);

/// The chart that is to be promoted.
pub struct WantedChart<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub digest: Option<&'a str>,
}

/// A stage, as its resource has been read.
pub struct StageState {
    pub status: Status,
    pub generation: i64,
    pub is_rolled_back: bool,
    pub running: Option<Running>,
    /// Why the running revision doesn't prove the listed values. None if it has them all.
    pub other_values: Option<String>,
    /// Whether each listed value is in the resource's own spec, so that every revision of this generation had it.
    pub are_values_inline: bool,
    pub has_listed_values: bool,
}

#[derive(Debug, PartialEq)]
pub enum Proof {
    Given,
    /// It is given at this time, unless the stage has a break before that.
    Soaking(Timestamp),
    /// The words follow the stage's name.
    Missing(String),
}

impl WantedChart<'_> {
    fn is(&self, version: &str, digest: Option<&str>) -> bool {
        without_generation(self.version) == without_generation(version)
            && self.digest.zip(digest).is_none_or(|(own, other)| own == other)
    }

    fn is_run_by(&self, running: &Running) -> bool {
        running.chart_name.as_ref().is_none_or(|name| name == self.name)
            && self.is(&running.chart_version, running.chart_digest.as_deref())
    }

    /// Whether the release's last success was of this chart.
    pub fn is_deployed(&self, facts: &Facts) -> bool {
        let entry = facts.stored.last_success();
        let record = entry.and_then(|entry| facts.stored.record(entry.revision));
        record.is_some_and(|record| record.chart_field("name") == self.name)
            && entry.is_some_and(|entry| self.is(&entry.chart_version, entry.provenance.chart_digest.as_deref()))
    }
}

/// A source may end a version in its own generation, which says nothing of the chart, and differs from cluster to cluster.
fn without_generation(version: &str) -> &str {
    let is_generation = |last: &str| last.len() < 6 && last.bytes().all(|byte| byte.is_ascii_digit());
    let parts = version.rsplit_once(['+', '.']).filter(|(_, last)| version.contains('+') && is_generation(last));
    parts.map_or(version, |(rest, _)| rest)
}

/// False if the chart is known to give what is deployed. A chart may have changed long ago, and to no effect.
pub fn may_be_new_chart(facts: &Facts, inputs: &Inputs) -> bool {
    let pin = &facts.stored.pin;
    let is_of_pinned_render = facts.stored.last().is_some_and(|last| last.succeeded && last.copy_of.is_none());
    let was = facts.verified.and_then(|verified| verified.inputs_for(pin)).unwrap_or(&pin.inputs);
    !is_of_pinned_render || was.chart != inputs.chart
}

/// Whether the pin says that the stages have proven these very changes before.
pub fn was_promoted(facts: &Facts, findings: &Findings) -> bool {
    let kept = facts.stored.pin.planned.as_ref().zip(findings.changes.as_ref());
    kept.is_some_and(|(kept, now)| {
        kept.changes == now.changes && kept.promoted == Some(digest(&facts.policy.upgrades.after))
    })
}

/// Notes in the plan that it has been promoted, while it waits for something else.
pub(in crate::plan) fn remember(facts: &Facts, findings: &Findings, decision: &mut Decision) {
    let is_promoted = findings.promotion.as_ref().is_some_and(|found| found.is_needed && found.missing.is_empty());
    if let Some(planned) = decision.pin.planned.as_mut().filter(|_| is_promoted) {
        let promoted = Some(digest(&facts.policy.upgrades.after));
        decision.is_pin_due |= planned.promoted != promoted;
        planned.promoted = promoted;
    }
}

impl StageState {
    /// `was_promoted` says that the stage has proven the change before, so that it only has to not take that back.
    pub fn proof(&self, chart: &WantedChart, soak: Duration, was_promoted: bool, now: Timestamp) -> Proof {
        let current = self.current_proof(chart, soak, now);
        let has_moved_on =
            self.running.as_ref().is_some_and(|running| !chart.is_run_by(running)) || self.other_values.is_some();
        let has_gone_back = self.is_rolled_back || self.status.is_true(HELD);
        if was_promoted && has_moved_on && !has_gone_back || self.has_past_proof(chart, soak) {
            Proof::Given
        } else {
            current
        }
    }

    fn current_proof(&self, chart: &WantedChart, soak: Duration, now: Timestamp) -> Proof {
        let (status, version) = (&self.status, chart.version);
        let Some(running) = &self.running else {
            return Proof::Missing("has no revision that it is known to run".into());
        };
        let setback = if status.is_true(HELD) {
            ", and is held"
        } else if self.is_rolled_back {
            ", and has been rolled back"
        } else {
            ""
        };
        if !chart.is_run_by(running) {
            let other = match &running.chart_name {
                Some(name) if name != chart.name => format!("the chart {name}"),
                _ if running.chart_version == version => format!("other files as version {version}"),
                _ => format!("version {} and not {version}", running.chart_version),
            };
            return Proof::Missing(format!("runs {other}{setback}"));
        }
        if self.has_listed_values && !setback.is_empty() {
            return Proof::Missing(format!("doesn't run its spec's values{setback}"));
        }
        if let Some(why) = &self.other_values {
            return Proof::Missing(why.clone());
        }
        // A suspension leaves the conditions of an earlier generation in place.
        let ready = status.condition(READY);
        let is_observed = status.observed_generation == self.generation
            && ready.is_none_or(|ready| ready.observed_generation.is_none_or(|seen| seen == self.generation));
        let Some(since) = status.healthy_since(&running.deployed_at).filter(|_| is_observed) else {
            let unmet = ready.filter(|_| !status.is_true(READY)).or(status.condition(HEALTHY)).filter(|_| is_observed);
            return Proof::Missing(format!(
                "is not ready{}",
                unmet.map(|it| format!(" ({})", it.reason)).unwrap_or_default()
            ));
        };
        match since.checked_add(soak + ROUNDING) {
            _ if soak.is_zero() => Proof::Given,
            Ok(end) if end <= now => Proof::Given,
            end => Proof::Soaking(end.unwrap_or(Timestamp::MAX)),
        }
    }

    /// Whether a revision that was ready until the stage moved on has proven the change.
    fn has_past_proof(&self, chart: &WantedChart, soak: Duration) -> bool {
        let history = &self.status.history;
        let has_values = |entry: &HistoryEntry| {
            !self.has_listed_values
                || self.are_values_inline && self.other_values.is_none() && entry.generation == self.generation
        };
        let has_soaked = |entry: &HistoryEntry| {
            let times = entry.ready.as_ref().and_then(|ready| ready.since.parse().ok().zip(ready.until.parse().ok()));
            times.is_some_and(|(since, until): (Timestamp, Timestamp)| {
                since.checked_add(soak).is_ok_and(|end| end <= until)
            })
        };
        let proves = |entry: &HistoryEntry| {
            entry.status != "failed"
                && chart.is(&entry.chart_version, entry.chart_digest.as_deref())
                && has_values(entry)
                && has_soaked(entry)
        };
        history.iter().any(|entry| proves(entry) && !is_undone(entry, history))
    }
}

/// Whether a later rollback has gone back to before this revision.
fn is_undone(entry: &HistoryEntry, history: &[HistoryEntry]) -> bool {
    let mut rollbacks =
        history.iter().filter(|later| later.revision > entry.revision && later.reason == Cause::RolledBack);
    rollbacks.any(|rollback| {
        let mut between = history.iter().filter(|it| (entry.revision..rollback.revision).contains(&it.revision));
        !between.any(|original| original.manifest_hash == rollback.manifest_hash)
    })
}

/// Keeps in each entry the time for which its revision was ready, once that has ended for no fault of the revision.
pub(in crate::plan) fn note_ready_periods(
    status: &mut Status,
    previous: &Status,
    are_workloads_ready: bool,
    now: Timestamp,
) {
    let since = previous.deployed_entry().and_then(|entry| previous.healthy_since(&entry.deployed_at));
    let (is_ready, deployed, newest) =
        (status.is_true(READY), status.revision, status.history.first().map(|it| it.revision));
    for entry in &mut status.history {
        let revision = Some(entry.revision);
        entry.ready = match since.filter(|_| revision == previous.revision) {
            _ if revision == deployed && (is_ready || revision == newest && !are_workloads_ready) => None,
            Some(since) => Some(Period { since: format!("{since:.0}"), until: format!("{now:.0}") }),
            None => {
                previous.history.iter().find(|old| old.revision == entry.revision).and_then(|old| old.ready.clone())
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::{Value, json};

    use super::*;

    const HOUR: Duration = Duration::from_hours(1);

    fn at(hour: u8) -> String {
        format!("2030-01-01T{hour:02}:00:00Z")
    }

    fn entry(revision: u32, version: &str, reason: &str, ready: Option<[u8; 2]>) -> Value {
        json!({
            "revision": revision, "status": "superseded", "reason": reason, "generation": revision, "manifestHash": version,
            "chartVersion": version, "deployedAt": at(1), "summary": "",
            "ready": ready.map(|[since, until]| json!({"since": at(since), "until": at(until)})),
        })
    }

    /// What a stage with this history, which is ready since 10 o'clock, proves of version 2 at this hour.
    fn proof(history: &[Value], hour: u8) -> Proof {
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": at(10)});
        let status = json!({"observedGeneration": 9, "revision": history[0]["revision"], "history": history, "conditions": [ready]});
        let status = Status::deserialize(status).unwrap();
        let running = Running {
            chart_version: status.history[0].chart_version.clone(),
            deployed_at: at(1),
            ..Running::default()
        };
        let stage = StageState {
            status,
            generation: 9,
            is_rolled_back: false,
            running: Some(running),
            other_values: None,
            are_values_inline: true,
            has_listed_values: false,
        };
        stage.proof(&WantedChart { name: "web", version: "2", digest: None }, HOUR, false, at(hour).parse().unwrap())
    }

    #[test]
    fn a_soak_counts_from_the_last_break() {
        let history = [entry(2, "2", "SpecChanged", None)];
        assert_eq!(proof(&history, 11), Proof::Soaking("2030-01-01T11:00:01Z".parse().unwrap()));
        assert_eq!(proof(&history, 12), Proof::Given);
    }

    #[test]
    fn an_earlier_revision_proves_if_it_has_soaked_and_no_rollback_has_undone_it() {
        let (first, third) = (entry(1, "1", "Installed", Some([0, 2])), entry(3, "3", "SpecChanged", None));
        let second = |ready| entry(2, "2", "SpecChanged", ready);
        let back_to = |version| entry(4, version, "RolledBack", None);
        let proves = |history: &[Value]| proof(history, 10) == Proof::Given;
        assert!(proves(&[third.clone(), second(Some([2, 3])), first.clone()]));
        assert!(!proves(&[third.clone(), second(Some([2, 2])), first.clone()]));
        assert!(!proves(&[third.clone(), second(None), first.clone()]));
        assert!(!proves(&[back_to("1"), third.clone(), second(Some([2, 9])), first.clone()]));
        assert!(proves(&[back_to("2"), third, second(Some([2, 9])), first]));
    }

    #[test]
    fn only_a_source_s_generation_is_left_out_of_a_version() {
        let versions = ["1.2.3", "1.2.3+4", "1.2.3+0123456789ab.7", "1.2.3+012345678901", "1.2.3-rc.1"];
        assert_eq!(
            versions.map(without_generation),
            ["1.2.3", "1.2.3", "1.2.3+0123456789ab", "1.2.3+012345678901", "1.2.3-rc.1"]
        );
    }
}
