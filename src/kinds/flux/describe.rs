//! The fields of a HelmRelease's status that follow from its records and its pin.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::digests::{self, SpecDigests};
use super::status::{HelmReleaseStatus, Inventory, InventoryEntry, ReleaseAction, Snapshot, TestHooks, TestRun};
use super::{conditions, helm_chart};
use crate::api::conventions::values_digest;
use crate::api::duration::go_duration_text;
use crate::api::status::{Cause, Condition};
use crate::manifest::{ObjectKey, text};
use crate::objects::Object;
use crate::plan::{State, tries};
use crate::status_format::ReleaseView;
use crate::storage::{Action, Entry, Predecessor, Record, RecordStatus};

/// What a pass has found, until it is put into status.
#[derive(Deserialize, Serialize)]
pub struct Description {
    helm_chart: Option<String>,
    /// None while status is all that vouches for the release.
    release: Option<ReleaseDescription>,
}

/// A field that is None leaves that part of status as it is.
#[derive(Deserialize, Serialize)]
struct ReleaseDescription {
    conditions: Vec<Condition>,
    history: Vec<Snapshot>,
    storage_namespace: String,
    failures: Failures,
    attempt: Option<Attempt>,
    action: Option<ReleaseAction>,
    action_duration: Option<String>,
    spec_digests: Option<SpecDigests>,
    inventory: Option<Vec<InventoryEntry>>,
}

#[derive(Default, Deserialize, Serialize)]
struct Failures {
    all: u32,
    installs: u32,
    upgrades: u32,
}

/// The inputs that were last tried.
#[derive(Deserialize, Serialize)]
struct Attempt {
    generation: Option<i64>,
    chart_version: String,
    source_digest: Option<String>,
    values_digest: String,
}

impl Description {
    pub fn apply_to(self, status: &mut HelmReleaseStatus) {
        status.helm_chart = self.helm_chart;
        status.last_attempted_values_checksum = None;
        status.last_release_revision = None;
        if let Some(release) = self.release {
            release.apply_to(status);
        }
    }
}

impl ReleaseDescription {
    fn apply_to(self, status: &mut HelmReleaseStatus) {
        status.conditions = Some(self.conditions);
        let unless_zero = |count: u32| (count > 0).then_some(i64::from(count));
        status.failures = unless_zero(self.failures.all);
        status.install_failures = unless_zero(self.failures.installs);
        status.upgrade_failures = unless_zero(self.failures.upgrades);
        if let Some(attempt) = self.attempt {
            status.last_attempted_generation = attempt.generation;
            status.last_attempted_revision = Some(attempt.chart_version);
            status.last_attempted_revision_digest = attempt.source_digest;
            status.last_attempted_config_digest = Some(attempt.values_digest);
        }
        if self.action.is_some() {
            status.last_attempted_release_action = self.action;
        }
        if self.action_duration.is_some() {
            status.last_attempted_release_action_duration = self.action_duration;
        }
        if let Some(digests) = self.spec_digests {
            status.observed_post_renderers_digest = digests.post_renderers;
            status.observed_common_metadata_digest = digests.common_metadata;
        }
        let exists = !self.history.is_empty();
        status.storage_namespace = exists.then_some(self.storage_namespace);
        status.history = exists.then_some(self.history);
        if let Some(entries) = self.inventory {
            status.inventory.get_or_insert_with(Inventory::default).entries = entries;
        } else if !status.is_installed() {
            status.inventory = None;
        }
    }
}

pub fn describe(release: &ReleaseView) -> Description {
    let stored = release.stored;
    let helm_chart = helm_chart::key(release.resource).map(|key| format!("{}/{}", key.namespace, key.name));
    // Until a record of someone else's is accepted or replaced, status is all that vouches for it.
    let is_stalled = release.policy.conventions.input_rule.as_ref().is_some_and(|rule| rule.inherited.stall.is_some());
    let is_gone = matches!(stored.state(), State::Absent | State::Removed);
    let is_inherited_stall = is_stalled && is_gone && stored.pin.tries.last.is_none();
    // Status goes on naming a release that has been left in another cluster, until one is installed in this one.
    let is_elsewhere = matches!(stored.pin.predecessor, Some(Predecessor::Elsewhere(_)));
    if is_inherited_stall || is_elsewhere || matches!(stored.state(), State::Unpinned | State::Foreign | State::Locked)
    {
        return Description { helm_chart, release: None };
    }
    let old = HelmReleaseStatus::of(release.resource);
    let history = history(release, &old);
    let is_of_spec = stored.state() == State::Deployed
        && release.inputs.is_some_and(|inputs| inputs.spec == stored.pin.inputs.spec)
        && stored.last().is_some_and(|last| last.action != Action::Rollback);
    let with_action = history.first().filter(|newest| newest.action.is_some());
    let described = ReleaseDescription {
        conditions: conditions::of_release(release, history.first()),
        storage_namespace: release.storage_namespace.into(),
        failures: failures(release),
        attempt: attempt(release),
        action: with_action.and_then(|newest| last_action(release, newest)),
        action_duration: with_action.and_then(|newest| action_duration(release, newest, &old)),
        spec_digests: is_of_spec.then(|| digests::of_spec(&release.resource["spec"])),
        inventory: release.objects.map(|objects| objects.iter().map(inventory_entry).collect()),
        history,
    };
    Description { helm_chart, release: Some(described) }
}

fn inventory_entry(object: &Object) -> InventoryEntry {
    let key = &object.key;
    let name = if key.group == "rbac.authorization.k8s.io" { key.name.replace(':', "__") } else { key.name.clone() };
    InventoryEntry {
        id: format!("{}_{name}_{}_{}", key.namespace, key.group, key.kind),
        version: object.api_version().rsplit('/').next().unwrap_or_default().into(),
        unknown: Map::new(),
    }
}

/// The object that an entry of the inventory stands for.
pub fn inventory_key(id: &str) -> Option<ObjectKey> {
    let (namespace, rest) = id.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    Some(ObjectKey::new(group, kind, namespace, &name.replace("__", ":")))
}

/// A revision enters the history when it has ended. Only a first one is there before, so that status names the release.
fn history(release: &ReleaseView, old: &HelmReleaseStatus) -> Vec<Snapshot> {
    let stored = release.stored;
    if matches!(stored.state(), State::Absent | State::Removed) {
        return Vec::from_iter(uninstalled(release, old));
    }
    let records = Vec::from_iter(stored.recent_revisions().into_iter().filter_map(|revision| stored.record(revision)));
    let listed = records.iter().filter(|record| records.len() == 1 || !record.info.status.is_pending());
    listed.map(|record| snapshot(release, record, old)).collect()
}

/// The revision for which a remedy has uninstalled the release. Status goes on naming that release, so that one of another
/// name finds the claims and the passwords that it has left.
fn uninstalled(release: &ReleaseView, old: &HelmReleaseStatus) -> Option<Snapshot> {
    let pin = &release.stored.pin;
    let (namespace, name) = release.name.split_once('/')?;
    let Some(failed) = pin.tries.last.as_ref().filter(|failed| failed.is_uninstalled) else {
        // New inputs reset the counters, although their install may be refused.
        return old
            .newest()
            .filter(|shown| !old.is_installed() && shown.namespace == namespace && shown.name == name)
            .cloned();
    };
    let (chart_name, chart_version) = failed.chart.split_once('@')?;
    let time = format!("{:.0}", failed.at);
    Some(Snapshot {
        api_version: Some("v2".into()),
        name: name.into(),
        namespace: namespace.into(),
        version: failed.revision,
        status: RecordStatus::Uninstalled.word(),
        chart_name: chart_name.into(),
        chart_version: chart_version.into(),
        config_digest: pin.inputs.values.clone(),
        first_deployed: time.clone(),
        last_deployed: time,
        ..Snapshot::default()
    })
}

fn snapshot(release: &ReleaseView, record: &Record, status: &HelmReleaseStatus) -> Snapshot {
    let pin = &release.stored.pin;
    let metadata = record.chart_metadata();
    let chart_version = text(&metadata["version"]);
    let old = status.snapshot_of(record);
    let is_current = release.inputs.is_some_and(|inputs| chart_version == inputs.name_and_version().1);
    let mut of_version = status.history().iter().filter(|other| other.chart_version == chart_version);
    // Without digests in versions, a tag that is pushed again gives one version two digests.
    let is_new = old.is_none() && pin.entry(record.version).is_some_and(|entry| entry.copy_of.is_none());
    let oci_digest = (old.and_then(|old| old.oci_digest.as_deref()))
        .or(release.tracked_digest.filter(|_| is_current && is_new))
        .or_else(|| of_version.find_map(|other| other.oci_digest.as_deref()))
        .or(release.tracked_digest.filter(|_| is_current));
    let own = pin
        .entry(record.version)
        .filter(|entry| entry.cause != Cause::Adopted || entry.manifest_hash == pin.render.hash && old.is_none());
    let time = |time: &Option<String>| {
        time.as_deref().and_then(to_the_second).unwrap_or_else(|| Timestamp::UNIX_EPOCH.to_string())
    };
    Snapshot {
        api_version: Some("v2".into()),
        name: record.name.clone(),
        namespace: record.namespace.clone(),
        version: record.version,
        status: record.info.status.word(),
        action: own.map(action_word).or_else(|| old?.action.clone()),
        chart_name: text(&metadata["name"]).into(),
        chart_version: chart_version.into(),
        app_version: metadata["appVersion"].as_str().map(String::from),
        digest: digests::of_record(record, oci_digest.unwrap_or_default()),
        oci_digest: oci_digest.map(String::from),
        config_digest: values_digest(record.config.as_ref().unwrap_or(&Map::new())),
        first_deployed: time(&record.info.first_deployed),
        last_deployed: time(&record.info.last_deployed),
        test_hooks: test_hooks(release, record, old),
        unknown: old.map(|old| old.unknown.clone()).unwrap_or_default(),
    }
}

/// A rollback counts as an upgrade once the spec has followed it back, but is still called what it was.
fn action_word(entry: &Entry) -> String {
    if entry.cause == Cause::RolledBack { Action::Rollback } else { entry.action }.word().into()
}

fn to_the_second(time: &str) -> Option<String> {
    time.parse::<Timestamp>().ok().map(|time| format!("{time:.0}"))
}

/// Where neither the pin nor the record knows of a run, the tests stay as the `old` snapshot has them.
fn test_hooks(release: &ReleaseView, record: &Record, old: Option<&Snapshot>) -> Option<TestHooks> {
    let pin = &release.stored.pin;
    let tests = record.hooks.iter().filter(|hook| hook.runs_on("test"));
    let has_run = match pin.entries.last().filter(|last| last.revision == record.version) {
        Some(_) if pin.progress.tests.is_some() => true,
        Some(last) if last.cause != Cause::Adopted => return None,
        Some(_) => false,
        None => tests.clone().any(|hook| !text(&hook.last_run["phase"]).is_empty()),
    };
    if !has_run {
        return old?.test_hooks.clone();
    }
    let run = |run: &Value| TestRun {
        last_started: to_the_second(text(&run["started_at"])),
        last_completed: to_the_second(text(&run["completed_at"])),
        phase: run["phase"].as_str().filter(|phase| !phase.is_empty()).map(String::from),
        unknown: Map::new(),
    };
    Some(tests.map(|hook| (hook.name.clone(), run(&hook.last_run))).collect())
}

fn attempt(release: &ReleaseView) -> Option<Attempt> {
    let inputs = release.inputs?;
    Some(Attempt {
        generation: release.resource["metadata"]["generation"].as_i64(),
        chart_version: inputs.name_and_version().1.into(),
        source_digest: release.tracked_digest.map(String::from),
        values_digest: inputs.values.clone(),
    })
}

fn last_action(release: &ReleaseView, newest: &Snapshot) -> Option<ReleaseAction> {
    let last = release.stored.pin.entries.iter().rfind(|entry| entry.action != Action::Rollback)?;
    let is_newest = newest.version == last.revision;
    if !is_newest && last.cause == Cause::Adopted {
        return None;
    }
    let is_install = last.action == Action::Install || is_newest && newest.is_of_install();
    Some(if is_install { ReleaseAction::Install } else { ReleaseAction::Upgrade })
}

/// How long the last install or upgrade took, if status doesn't show its end yet.
fn action_duration(release: &ReleaseView, newest: &Snapshot, old: &HelmReleaseStatus) -> Option<String> {
    if old.newest().is_some_and(|shown| shown.version == newest.version && shown.status == newest.status) {
        return None;
    }
    let last = release.stored.pin.entries.iter().rfind(|entry| entry.action != Action::Rollback)?;
    let head = release.stored.heads.get(&last.revision)?;
    let has_ended = head.status == RecordStatus::Deployed || head.status == RecordStatus::Failed;
    let seconds = head.written.duration_since(last.at).as_secs().try_into().unwrap_or(0);
    has_ended.then(|| go_duration_text(Duration::from_secs(seconds)))
}

fn failures(release: &ReleaseView) -> Failures {
    let stored = release.stored;
    let is_retried = stored.last().is_some_and(|last| {
        tries::remediation_for(release.policy, last.action).interval.is_some() && last.succeeded && !last.unproven
    });
    let (tries, generation) = (&stored.pin.tries, release.resource["metadata"]["generation"].as_i64().unwrap_or(0));
    // Status names the present inputs as attempted, so helm-controller would take the counters for theirs.
    let is_of_others = release.inputs.is_some_and(|inputs| tries::subject(generation, inputs) != tries.of);
    if is_retried || is_of_others {
        return Failures::default();
    }
    Failures { all: tries.all, installs: tries.installs, upgrades: tries.upgrades }
}
