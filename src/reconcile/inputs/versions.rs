//! How the version that a release runs bears on the chart that it takes next.

use crate::api::policy::Policy;
use crate::chart::Chart;
use crate::failure::{Failure, Reason};
use crate::plan::{State, Stored};
use crate::reconcile::{ChartSource, Spec};
use crate::source::Wanted;
use crate::storage::Entry;
use crate::template::version::Version;

/// The chart of the last revision that was applied whole.
pub(super) struct Running {
    /// None if the revision's record is gone, or can't be believed.
    name: Option<String>,
    version: String,
}

impl Running {
    /// Someone else's revision counts where it may be taken as it is. Elsewhere it is about to be undone.
    pub fn of(stored: &Stored, policy: &Policy) -> Option<Self> {
        if stored.last().is_none() || stored.state() == State::Foreign && policy.follows_inputs() {
            let record = stored.record(stored.deployed()?.revision)?;
            return Some(Self { name: Some(record.chart_field("name")), version: record.chart_field("version") });
        }
        let entry = stored.last_success()?;
        let name = stored.intact(entry.revision).map(|record| record.chart_field("name"));
        Some(Self { name, version: entry.chart_version.clone() })
    }

    fn may_be_of(&self, chart: &str) -> bool {
        self.name.as_ref().is_none_or(|name| name == chart)
    }
}

/// Where to get the chart. A spec that [stays on its version](Spec::stays_on_version) asks for exactly the one that runs.
pub(super) fn source_for(spec: &Spec, running: Option<&Running>) -> ChartSource {
    let mut source = spec.chart.clone();
    if spec.stays_on_version
        && let ChartSource::Local(wanted) | ChartSource::LocalThenRemote { wanted, .. } = &mut source
        && let Some(running) = running.filter(|running| running.may_be_of(&wanted.name))
        && Version::parse(&running.version).is_ok()
    {
        wanted.version = Some(running.version.clone());
    }
    source
}

/// Fails if `chart` is older than the one that runs, although `wanted` still allows that one. A person who means to go back
/// says so with a version, a range or a digest that rules it out.
pub(super) fn check_is_no_step_back(wanted: &Wanted, chart: &Chart, running: &Running) -> Result<(), Failure> {
    let found = &chart.metadata.version;
    let (Ok(next), Ok(present)) = (Version::parse(found), Version::parse(&running.version)) else { return Ok(()) };
    let is_left_to_source = wanted.digest.is_none() && wanted.admits(&running.version);
    if next >= present || !is_left_to_source || !running.may_be_of(&chart.metadata.name) {
        return Ok(());
    }
    let message = format!(
        "the release stays on version {0}, which its source no longer offers; to go back to {found}, ask for a version or \
         a range without {0}",
        running.version
    );
    Err(Failure::new(Reason::VersionWithdrawn, message))
}

/// Fails if a source's controller has picked another build than the one that is asked for.
pub(super) fn check_build(wanted: &Wanted, chart: &Chart) -> Result<(), Failure> {
    let found = &chart.metadata.version;
    if !wanted.wants_other_build(found) {
        return Ok(());
    }
    let asked = wanted.version.as_deref().unwrap_or_default();
    Err(Failure::new(Reason::ChartNotFound, format!("the source offers the build {found}, and {asked:?} is asked for")))
}

/// Whether `chart` is a local one with the same version as the revision before `revision`, or as the last that succeeded.
pub fn is_edit(spec: &Spec, chart: &Chart, stored: &Stored, revision: u32) -> bool {
    if matches!(spec.chart, ChartSource::Remote { .. } | ChartSource::Artifact(_)) {
        return false;
    }
    let has_same_version = |entry: &Entry| {
        // An adapter may make a chart of its own, whose version is fixed and whose appVersion is that of the source's.
        let adapted = stored.record(entry.revision).filter(|_| spec.adapter.is_some());
        entry.chart_version == chart.metadata.version
            && adapted.is_none_or(|record| record.chart_field("appVersion") == chart.metadata.app_version)
    };
    let mut earlier = stored.pin.entries.iter().rev().filter(|entry| entry.revision < revision);
    earlier.clone().next().is_some_and(has_same_version)
        || earlier.find(|entry| entry.succeeded).is_some_and(has_same_version)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::File;

    #[test]
    fn only_a_spec_that_rules_the_running_version_out_takes_an_older_one() {
        let running = Running { name: Some("web".into()), version: "1.9.0+ab12".into() };
        let digest = format!("sha256:{}", "0".repeat(64));
        for (asked, digest, name, found, is_taken) in [
            ("1.x", None, "web", "1.0.0", false),
            ("", None, "web", "1.9.0-rc.1", false),
            ("1.x", None, "web", "1.9.0+cd34", true),
            ("1.x", None, "web", "1.10.0", true),
            ("<1.9", None, "web", "1.0.0", true),
            ("1.0.0", None, "web", "1.0.0", true),
            ("1.x", Some(digest), "web", "1.0.0", true),
            ("1.x", None, "shop", "1.0.0", true),
        ] {
            let metadata = format!("{{apiVersion: v2, name: {name}, version: {found}}}");
            let chart = Chart::from_files(vec![File { name: "Chart.yaml".into(), data: metadata.into() }]).unwrap();
            let wanted = Wanted { name: name.into(), version: Some(asked.into()), digest };
            assert_eq!(
                check_is_no_step_back(&wanted, &chart, &running).is_ok(),
                is_taken,
                "{asked} gives {name} {found}"
            );
        }
    }
}
