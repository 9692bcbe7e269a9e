//! Whether a stage has proven a chart and some values, by what its resource says.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::api::running::Running;
use crate::api::status::{Cause, HEALTHY, HELD, HistoryEntry, Period, READY, Status, UNHEALTHY};
use crate::plan::{Decision, Facts, Findings, Stored};
use crate::storage::Inputs;
use crate::template::version::Version;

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

    /// Whether the release's last success was of this chart. `inputs` are the present ones.
    pub fn is_deployed(&self, stored: &Stored, inputs: &Inputs) -> bool {
        let is_of_pinned_render = stored.last().is_some_and(|last| last.succeeded && last.copy_of.is_none());
        let entry = stored.last_success();
        let record = entry.and_then(|entry| stored.record(entry.revision));
        let is_recorded = record.is_some_and(|record| record.chart_field("name") == self.name)
            && entry.is_some_and(|entry| self.is(&entry.chart_version, entry.provenance.chart_digest.as_deref()));
        // An adopted record may be of another chart than the pin's inputs, and an entry may lack the chart's digest.
        is_recorded && (!is_of_pinned_render || stored.pin.inputs.chart == inputs.chart)
    }

    fn is_newer_than(&self, version: &str) -> bool {
        Version::parse(self.version).ok().zip(Version::parse(version).ok()).is_some_and(|(own, other)| own > other)
    }
}

/// A source may end a version in its own generation, which says nothing of the chart, and differs from cluster to cluster.
fn without_generation(version: &str) -> &str {
    let is_generation = |text: &str| text.len() < 6 && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_commit = |text: &str| text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let Some((plain, build)) = version.split_once('+') else { return version };
    match build.split_once('.') {
        None if is_generation(build) => plain,
        Some((commit, last)) if is_commit(commit) && is_generation(last) => &version[..version.len() - last.len() - 1],
        _ => version,
    }
}

/// The digests of the stages that have proven these very changes before, as the pin says.
pub fn proven_before(facts: &Facts, findings: &Findings) -> BTreeSet<String> {
    let kept = facts.stored.pin.planned.as_ref().zip(findings.changes.as_ref());
    kept.filter(|(kept, now)| kept.changes == now.changes).map(|(kept, _)| kept.proven_by.clone()).unwrap_or_default()
}

/// Notes in the plan which stages have proven it, while it waits for something else.
pub(in crate::plan) fn remember(findings: &Findings, decision: &mut Decision) {
    if let Some((planned, found)) = decision.pin.planned.as_mut().zip(findings.promotion.as_ref()) {
        decision.is_pin_due |= planned.proven_by != found.proven_by;
        planned.proven_by.clone_from(&found.proven_by);
    }
}

impl StageState {
    /// `has_proven` says that the stage has proven the change before, so that it only has to not take that back.
    pub fn proof(&self, chart: &WantedChart, soak: Duration, has_proven: bool, now: Timestamp) -> Proof {
        let is_kept = has_proven && self.has_moved_on(chart) && !self.takes_back(chart);
        if is_kept || self.has_past_proof(chart, soak) { Proof::Given } else { self.current_proof(chart, soak, now) }
    }

    fn has_moved_on(&self, chart: &WantedChart) -> bool {
        self.running.as_ref().is_some_and(|running| !chart.is_run_by(running)) || self.other_values.is_some()
    }

    /// Whether the stage has gone back from the change, or has fallen ill while it runs it. An earlier proof then counts no more.
    pub fn takes_back(&self, chart: &WantedChart) -> bool {
        let (status, history) = (&self.status, &self.status.history);
        let is_ill =
            [READY, HEALTHY].iter().any(|kind| status.condition(kind).is_some_and(|it| it.reason == UNHEALTHY));
        let newest = history.iter().find(|entry| chart.is(&entry.chart_version, entry.chart_digest.as_deref()));
        self.is_rolled_back
            || status.is_true(HELD)
            || self.is_behind(chart)
            || newest.is_some_and(|entry| is_undone(entry, history))
            || is_ill && !self.has_moved_on(chart)
    }

    /// Under GitOps, people roll back by asking for the earlier version again.
    fn is_behind(&self, chart: &WantedChart) -> bool {
        self.running.as_ref().is_some_and(|running| chart.is_newer_than(&running.chart_version))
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
        !self.is_behind(chart) && history.iter().any(|entry| proves(entry) && !is_undone(entry, history))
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
        assert!(!proves(&[entry(3, "1", "SpecChanged", None), second(Some([2, 9])), first.clone()]));
        assert!(proves(&[back_to("2"), third, second(Some([2, 9])), first]));
    }

    #[test]
    fn only_a_source_s_generation_is_left_out_of_a_version() {
        let versions =
            ["1.2.3", "1.2.3+4", "1.2.3+0123456789ab.7", "1.2.3+012345678901", "1.2.3-rc.1", "1.2.3+build.41"];
        assert_eq!(
            versions.map(without_generation),
            ["1.2.3", "1.2.3", "1.2.3+0123456789ab", "1.2.3+012345678901", "1.2.3-rc.1", "1.2.3+build.41"]
        );
    }
}
