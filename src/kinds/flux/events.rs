//! A HelmRelease's Events, as helm-controller records them and posts them to notification-controller.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;

use super::conditions::{self, RELEASED, REMEDIATED, TEST_SUCCESS};
use super::spec::HelmReleaseSpec;
use super::status::HelmReleaseStatus;
use crate::api::status::{Condition, DRIFTED, READY, Truth, UPGRADE_PENDING};
use crate::cluster::events::{Event, Severity};
use crate::kinds::kind::spec_of;
use crate::manifest::text;
use crate::message::{ValueFree, printable, value_free};
use crate::plan::status::Report;

const NOT_HONOURED: &str = "FieldNotHonoured";

/// The Events that tell what is new in `status`, compared with the `stored` one.
pub fn of_change(
    resource: &Value,
    stored: &HelmReleaseStatus,
    status: &HelmReleaseStatus,
    report: &Report,
    receiver: Option<&Url>,
) -> Vec<Event> {
    let (old, new) = (stored.conditions(), status.conditions());
    let is_same = |a: &Condition, b: &Condition| a.reason == b.reason && a.message == b.message;
    // A failure may end without any action, as when the spec goes back to what is deployed.
    let has_only_recovered = old.iter().any(|old| old.kind == RELEASED && old.status == Truth::False)
        && stored.newest().map(|newest| &newest.digest) == status.newest().map(|newest| &newest.digest);
    let is_told = |condition: &&Condition| match condition.kind.as_str() {
        RELEASED if condition.status == Truth::True && has_only_recovered => false,
        RELEASED | TEST_SUCCESS | REMEDIATED => condition.status != Truth::Unknown,
        DRIFTED => condition.status == Truth::True,
        READY => {
            condition.status == Truth::False
                && new.iter().all(|other| {
                    other.kind == READY
                        || !is_same(condition, other)
                        || other.status == Truth::True && other.kind != REMEDIATED
                })
        }
        _ => false,
    };
    let is_new = |condition: &&Condition| !old.iter().any(|old| old.kind == condition.kind && is_same(old, condition));
    let told = new.iter().filter(is_told).filter(is_new).map(|condition| {
        let is_good = condition.status == Truth::True && condition.kind != DRIFTED
            || ["DependencyNotReady", "SourceNotReady", UPGRADE_PENDING].contains(&condition.reason.as_str());
        let message = ValueFree::vouched(printable(words(condition, report).as_str()));
        Event::new(if is_good { Severity::Normal } else { Severity::Warning }, &condition.reason, message)
    });
    let generation =
        |all: &[Condition]| all.iter().find(|one| one.kind == READY).and_then(|ready| ready.observed_generation);
    let warning = passed_over(resource).filter(|_| generation(old) != generation(new));
    told.chain(warning).map(|event| addressed(resource, status, event, receiver)).collect()
}

/// What an Event says of a condition. The cause of a failure comes from the report, because status may quote values.
fn words(condition: &Condition, report: &Report) -> ValueFree {
    let cause = || report.value_free_cause().unwrap_or_else(|| value_free!("status has the details"));
    match condition.kind.as_str() {
        DRIFTED => {
            let contested = report.objects.contested.iter().map(ValueFree::vouched);
            ValueFree::some_of(report.objects.drifted_value_free.iter().cloned().chain(contested), "; ")
        }
        READY => cause(),
        _ if condition.status == Truth::True => ValueFree::vouched(&condition.message),
        _ => {
            let action = ValueFree::vouched(conditions::without_cause(&condition.message));
            value_free!("{}: {}", action, report.last_failure.clone().unwrap_or_else(cause))
        }
    }
}

fn passed_over(resource: &Value) -> Option<Event> {
    let fields = spec_of::<HelmReleaseSpec>(resource).ok()?.passed_over();
    let message = value_free!("these fields have no effect in Evenkeel: {}", ValueFree::vouched(fields.join(", ")));
    (!fields.is_empty()).then(|| Event::new(Severity::Warning, NOT_HONOURED, message))
}

/// The Events in Flux's words for an Event of a pass. There is none for an outcome that a condition tells of.
pub fn of_pass(resource: &Value, mut event: Event, receiver: Option<&Url>) -> Vec<Event> {
    let mut all = Vec::new();
    let reason = match event.reason.as_str() {
        "Installed" | "Upgraded" | "RolledBack" | "Tested" | "TestFailureIgnored" => return all,
        // Taking a release over changes no status and alerts nobody, but it is when the spec is first seen.
        "Adopted" => return vec![passed_over(resource).unwrap_or(event)],
        "Uninstalled" => "UninstallSucceeded",
        // An Alert for errors hears of drift only through the first of these two.
        "DriftRepaired" => {
            all.push(Event::new(Severity::Warning, "DriftDetected", event.message.clone()));
            "DriftCorrected"
        }
        "LockBroken" => "PendingRelease",
        other => other,
    };
    event.reason = reason.to_owned();
    all.push(event);
    let status = HelmReleaseStatus::of(resource);
    all.into_iter().map(|event| addressed(resource, &status, event, receiver)).collect()
}

fn addressed(resource: &Value, status: &HelmReleaseStatus, event: Event, receiver: Option<&Url>) -> Event {
    let metadata = &resource["metadata"];
    let of_release = match status.newest().filter(|_| event.severity == Severity::Normal) {
        Some(newest) => vec![
            ("revision", Some(newest.chart_version.as_str())),
            ("token", Some(newest.config_digest.as_str())),
            ("app-version", newest.app_version.as_deref()),
            ("oci-digest", newest.oci_digest.as_deref()),
        ],
        None => vec![
            ("revision", status.last_attempted_revision.as_deref()),
            ("token", status.last_attempted_config_digest.as_deref()),
        ],
    };
    let of_release = of_release.into_iter().map(|(name, value)| (format!("helm.toolkit.fluxcd.io/{name}"), value));
    let given = metadata["annotations"].as_object().into_iter().flatten();
    let given = given
        .filter(|(name, _)| name.starts_with("event.toolkit.fluxcd.io/"))
        .map(|(name, value)| (name.clone(), value.as_str()));
    let annotations: BTreeMap<String, String> =
        of_release.chain(given).filter_map(|(name, value)| Some((name, value?.to_owned()))).collect();
    let body = json!({
        "involvedObject": {
            "apiVersion": resource["apiVersion"], "kind": resource["kind"], "namespace": metadata["namespace"],
            "name": metadata["name"], "uid": metadata["uid"], "resourceVersion": text(&metadata["resourceVersion"]),
        },
        "severity": if event.severity == Severity::Warning { "error" } else { "info" },
        "timestamp": format!("{:.0}", Timestamp::now()),
        "reason": event.reason, "message": event.message.as_str(), "metadata": annotations,
        "reportingController": "helm-controller", "reportingInstance": std::env::var("HOSTNAME").unwrap_or_default(),
    });
    // A field without effect is no failure, and a source that is still being fetched is no news.
    let is_posted = ![NOT_HONOURED, "SourceNotReady"].contains(&event.reason.as_str());
    Event { annotations, post: receiver.filter(|_| is_posted).map(|address| (address.clone(), body)), ..event }
}
