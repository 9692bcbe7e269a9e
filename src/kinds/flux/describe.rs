//! The fields of a HelmRelease's status that follow from its records and its pin. A field that is left out stays as it
//! is, and null removes it.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{conditions, digests, helm_chart};
use crate::api::conventions::values_digest;
use crate::api::status::Cause;
use crate::manifest::{items, text};
use crate::objects::Object;
use crate::plan::State;
use crate::plan::remediation::tries;
use crate::status_format::ReleaseView;
use crate::storage::{Action, Record, RecordStatus};

pub fn describe(release: &ReleaseView) -> Value {
    let (stored, resource) = (release.stored, release.resource);
    let chart = helm_chart::key(resource).map(|key| format!("{}/{}", key.namespace, key.name));
    let mut status = json!({"helmChart": chart, "lastAttemptedValuesChecksum": null, "lastReleaseRevision": null});
    // Until a record of someone else's is accepted or replaced, status is all that vouches for it.
    let is_inherited_stall = release.policy.conventions.input_rule.as_ref().is_some_and(|rule| {
        rule.inherited.exhausted.is_some() && stored.last().is_none() && stored.pin.tries.last.is_none()
    });
    if is_inherited_stall || matches!(stored.state(), State::Unpinned | State::Foreign | State::Locked) {
        return status;
    }
    let history = history(release);
    status["conditions"] = json!(conditions::of_release(release, history.first()));
    add_attempt(&mut status, release, history.first());
    add_counters(&mut status, release);
    let is_of_spec = release.inputs.is_some_and(|inputs| inputs.spec == stored.pin.inputs.spec);
    if stored.state() == State::Deployed
        && is_of_spec
        && stored.last().is_some_and(|last| last.action != Action::Rollback)
    {
        digests::of_spec(&resource["spec"]).into_iter().for_each(|(field, digest)| status[field] = digest);
    }
    match release.objects {
        Some(objects) => status["inventory"] = json!({"entries": Vec::from_iter(objects.iter().map(inventory_entry))}),
        None if history.is_empty() => status["inventory"] = Value::Null,
        None => {}
    }
    status["storageNamespace"] = json!((!history.is_empty()).then_some(release.storage_namespace));
    status["history"] = json!((!history.is_empty()).then_some(history));
    status
}

fn inventory_entry(object: &Object) -> Value {
    let key = &object.key;
    let name = if key.group == "rbac.authorization.k8s.io" { key.name.replace(':', "__") } else { key.name.clone() };
    let version = object.api_version().rsplit('/').next();
    json!({"id": format!("{}_{name}_{}_{}", key.namespace, key.group, key.kind), "v": version})
}

/// A revision enters the history when it has ended. Only a first one is there before, so that status names the release.
fn history(release: &ReleaseView) -> Vec<Value> {
    let stored = release.stored;
    let records = Vec::from_iter(stored.recent_revisions().into_iter().filter_map(|revision| stored.record(revision)));
    let is_listed = |record: &&&std::sync::Arc<Record>| records.len() == 1 || !record.info.status.is_pending();
    let is_gone = matches!(stored.state(), State::Absent | State::Removed);
    records.iter().filter(is_listed).filter(|_| !is_gone).map(|record| snapshot(release, record)).collect()
}

/// The snapshot that status has of a record, if it has one.
pub fn recorded<'a>(resource: &'a Value, record: &Record) -> Option<&'a Value> {
    let is_of_record = |snapshot: &&Value| {
        snapshot["version"] == record.version
            && snapshot["name"] == *record.name
            && snapshot["chartVersion"] == record.chart_field("version")
    };
    items(&resource["status"]["history"]).iter().find(is_of_record)
}

fn snapshot(release: &ReleaseView, record: &Record) -> Value {
    let (metadata, entry) = (record.chart_metadata(), release.stored.pin.entry(record.version));
    let old = recorded(release.resource, record).unwrap_or(&Value::Null);
    let of_version =
        items(&release.resource["status"]["history"]).iter().filter(|s| s["chartVersion"] == metadata["version"]);
    let is_current = release.inputs.is_some_and(|inputs| metadata["version"] == inputs.name_and_version().1);
    let oci_digest = of_version.filter_map(|snapshot| snapshot["ociDigest"].as_str()).next();
    let oci_digest = oci_digest.or(release.tracked_digest.filter(|_| is_current));
    let own = entry.filter(|entry| {
        entry.cause != Cause::Adopted || entry.manifest_hash == release.stored.pin.render.hash && old.is_null()
    });
    let action = own.map_or(old["action"].clone(), |entry| entry.action.word().into());
    let time = |time: &Option<String>| to_the_second(time.as_deref().unwrap_or_default());
    let mut snapshot = json!({
        "apiVersion": "v2", "name": record.name, "namespace": record.namespace, "version": record.version,
        "status": record.info.status, "action": action,
        "chartName": metadata["name"], "chartVersion": metadata["version"], "appVersion": metadata["appVersion"],
        "digest": digests::of_record(record, oci_digest.unwrap_or_default()), "ociDigest": oci_digest,
        "configDigest": values_digest(record.config.as_ref().unwrap_or(&Map::new())),
        "firstDeployed": time(&record.info.first_deployed).unwrap_or_else(|| Timestamp::UNIX_EPOCH.to_string()),
        "lastDeployed": time(&record.info.last_deployed).unwrap_or_else(|| Timestamp::UNIX_EPOCH.to_string()),
        "testHooks": test_hooks(release, record).unwrap_or(old["testHooks"].clone()),
    });
    snapshot.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    snapshot
}

fn to_the_second(time: &str) -> Option<String> {
    time.parse::<Timestamp>().ok().map(|time| format!("{time:.0}"))
}

/// None leaves them as status has them.
fn test_hooks(release: &ReleaseView, record: &Record) -> Option<Value> {
    let (pin, tests) = (&release.stored.pin, record.hooks.iter().filter(|hook| hook.runs_on("test")));
    let newest = pin.entries.last().filter(|last| last.revision == record.version);
    let has_run = match newest {
        Some(last) if pin.progress.tests.is_none() => return (last.cause != Cause::Adopted).then_some(Value::Null),
        Some(_) => true,
        None => tests.clone().any(|hook| !text(&hook.last_run["phase"]).is_empty()),
    };
    let run = |run: &Value| {
        let [started, completed] = ["started_at", "completed_at"].map(|field| to_the_second(text(&run[field])));
        let phase = run["phase"].as_str().filter(|phase| !phase.is_empty()).map(str::to_owned);
        let fields = [("lastStarted", started), ("lastCompleted", completed), ("phase", phase)];
        fields.into_iter().filter_map(|(name, field)| Some((name, field?))).collect::<Value>()
    };
    has_run.then(|| tests.map(|hook| (hook.name.clone(), run(&hook.last_run))).collect())
}

fn add_attempt(status: &mut Value, release: &ReleaseView, newest: Option<&Value>) {
    let (stored, old) = (release.stored, &release.resource["status"]);
    if let Some(inputs) = release.inputs {
        status["lastAttemptedGeneration"] = release.resource["metadata"]["generation"].clone();
        status["lastAttemptedRevision"] = inputs.name_and_version().1.into();
        status["lastAttemptedRevisionDigest"] = release.tracked_digest.into();
        status["lastAttemptedConfigDigest"] = inputs.values.as_str().into();
    }
    let Some(last) = stored.pin.entries.iter().rfind(|entry| entry.action != Action::Rollback) else { return };
    let Some(newest) = newest.filter(|newest| newest["action"].is_string()) else { return };
    if newest["version"] == last.revision || last.cause != Cause::Adopted {
        let is_install =
            last.action == Action::Install || newest["version"] == last.revision && newest["action"] == "install";
        status["lastAttemptedReleaseAction"] = if is_install { "install" } else { "upgrade" }.into();
    }
    let has_just_ended = ["version", "status"].iter().any(|field| old["history"][0][field] != newest[field]);
    let ended = stored
        .heads
        .get(&last.revision)
        .filter(|head| head.status == RecordStatus::Deployed || head.status == RecordStatus::Failed);
    if let Some(head) = ended.filter(|_| has_just_ended) {
        let seconds = head.written.duration_since(last.at).as_secs().try_into().unwrap_or(0);
        status["lastAttemptedReleaseActionDuration"] = digests::go_duration_text(seconds).into();
    }
}

fn add_counters(status: &mut Value, release: &ReleaseView) {
    let (stored, tries) = (release.stored, &release.stored.pin.tries);
    let is_retried = release.policy.conventions.input_rule.as_ref().zip(stored.last()).is_some_and(|(rule, last)| {
        let remediation = tries::remediation_for(last.action, rule);
        remediation.interval.is_some() && last.succeeded && !last.unproven
    });
    for (field, count) in
        [("failures", tries.all), ("installFailures", tries.installs), ("upgradeFailures", tries.upgrades)]
    {
        status[field] = json!((count > 0 && !is_retried).then_some(count));
    }
}
