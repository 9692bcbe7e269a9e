//! The screen of the plans that wait.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::response::Response;
use futures::future::join_all;
use serde_json::{Value, json};

use super::address::Target;
use super::app::{App, FrameQuery, Screen};
use super::rights::Refusals;
use crate::api::status::Plan;
use crate::api::upgrades::{Change, Effects, ObjectChange};
use crate::plan::gate::words;
use crate::review::fleet::{PATIENCE, Reach, Row};

/// Further plans come onto the screen as these are dealt with.
const MOST_PLANS: usize = 50;

pub async fn show(State(app): State<Arc<App>>, Query(frame): Query<FrameQuery>) -> Response {
    let up = app.fleet.clusters.iter().filter(|cluster| cluster.reach() == Reach::Up);
    let mut rows = Vec::from_iter(up.clone().flat_map(|cluster| cluster.rows()));
    // A parent shows its child's plan, which is listed once.
    rows.retain(|row| row.summary.plan.is_some() && row.delegate.is_none());
    rows.sort_by_key(|row| !row.summary.needs_approval);
    let cards = join_all(Vec::from_iter(rows.iter().take(MOST_PLANS).map(|row| card(&app, row, "plans")))).await;
    let content = json!({
        "approvable": cards.iter().any(|card| card["needsApproval"] == true && card["refusal"].is_null()),
        "plans": cards, "more": rows.len().saturating_sub(MOST_PLANS), "allUp": up.count() == app.fleet.clusters.len(),
    });
    app.render(
        &frame,
        Screen { template: "plans", title: "Plans".into(), events: Some(app.links.to("/events", &())), content },
    )
}

/// The plan of a resource that has releases of its own. Null if it has none. `screen` is where an approval leads back to.
pub async fn card(app: &App, row: &Row, screen: &str) -> Value {
    let (summary, target) = (&row.summary, Target::of(&row.summary));
    let Some((plan, session)) = summary.plan.as_ref().zip(app.session(&target.cluster).ok()) else {
        return Value::Null;
    };
    let refusals = match summary.needs_approval {
        true => tokio::time::timeout(PATIENCE, app.rights.refusals(session, row)).await.unwrap_or_default(),
        false => Refusals::default(),
    };
    let Effects { restarts, hooks, changes, .. } = &plan.effects;
    let awaited = words::awaited(plan.waits_for, plan.not_before.as_deref());
    let changes =
        Vec::from_iter(changes.iter().map(|change| json!({"title": change.to_string(), "paths": change.paths})));
    json!({
        "element": target.element_id(), "id": plan.id, "target": target, "link": app.links.to_release(summary), "screen": screen,
        "choice": format!("{}&plan={}", serde_urlencoded::to_string(&target).unwrap_or_default(), plan.id),
        "release": plan.release, "reason": plan.reason, "from": summary.chart_version, "to": plan.chart_version, "awaited": awaited, "missing": plan.missing,
        "needsApproval": summary.needs_approval, "refusal": refusals.approve,
        "dangers": dangers(plan), "restarts": restarts, "hooks": hooks, "changes": changes,
        "diff": app.diffs.get(session, &row.kind, &target, &plan.id),
    })
}

fn dangers(plan: &Plan) -> Vec<Value> {
    let Effects { uninstalls, changes, recreates, leaves, regenerates, warnings, .. } = &plan.effects;
    let removed = changes.iter().filter(|change| change.change == Change::Removed);
    let title = |change: &ObjectChange| match &*change.namespace {
        "" => format!("{}/{}", change.kind, change.name),
        namespace => format!("{}/{} in {namespace}", change.kind, change.name),
    };
    let removed = Vec::from_iter(removed.map(title));
    let lists = [
        ("Uninstalls", uninstalls),
        ("Deletes", &removed),
        ("Deletes and creates again", recreates),
        ("Generates new values for", regenerates),
        ("Leaves behind", leaves),
    ];
    let lists =
        lists.into_iter().filter(|(_, items)| !items.is_empty()).map(|(title, items)| (title, items.join(", ")));
    lists
        .chain(warnings.iter().map(|warning| ("Warning", warning.clone())))
        .map(|(title, text)| json!({"title": title, "text": text}))
        .collect()
}
