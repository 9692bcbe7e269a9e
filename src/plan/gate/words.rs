//! A plan in words.

use crate::api::status::Plan;
use crate::api::upgrades::{Effects, WaitsFor};
use crate::message::some_of;

/// The start of every message about a plan.
pub fn headline(id: &str, waits_for: WaitsFor, not_before: Option<&str>) -> String {
    format!("plan {id} waits for {}", awaited(waits_for, not_before))
}

pub fn awaited(waits_for: WaitsFor, not_before: Option<&str>) -> String {
    match (waits_for, not_before) {
        (WaitsFor::Approval, _) => "approval".into(),
        (WaitsFor::Window, Some(time)) => format!("the window that opens at {time}"),
        (WaitsFor::Window, None) => "a window".into(),
        (WaitsFor::Hold, _) => "the hold to end".into(),
        (WaitsFor::Suspension, _) => "the suspension to end".into(),
        (WaitsFor::Promotion, _) => "promotion".into(),
        (WaitsFor::Dependency, _) => "a dependency".into(),
    }
}

pub fn message(plan: &Plan) -> String {
    let Effects { uninstalls, changes, recreates, leaves, restarts, regenerates, hooks, warnings } = &plan.effects;
    let release = plan.release.as_ref().map(|release| format!(" of the release {release}")).unwrap_or_default();
    let headline = headline(&plan.id, plan.waits_for, plan.not_before.as_deref());
    let mut message = format!("{headline} ({}, chart {}{release})", plan.reason, plan.chart_version);
    let changes = changes.iter().map(|change| match some_of(change.paths.iter().cloned(), " ") {
        paths if paths.is_empty() => change.to_string(),
        paths => format!("{change} ({paths})"),
    });
    let changes = Vec::from_iter(changes);
    let lists = [
        ("missing", &plan.missing),
        ("uninstalls", uninstalls),
        ("changes", &changes),
        ("recreates", recreates),
        ("leaves", leaves),
        ("restarts", restarts),
        ("regenerates", regenerates),
        ("hooks", hooks),
        ("warnings", warnings),
    ];
    for (title, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        message += &format!("; {title}: {}", some_of(list.iter().cloned(), ", "));
    }
    message
}
