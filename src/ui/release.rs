//! The screen of one release.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::response::Response;
use serde::Deserialize;
use serde_json::{Value, json};

use super::address::Target;
use super::app::{App, FrameQuery, Screen};
use super::badges::Badge;
use super::{neighbours, plans};
use crate::api::status::{CONTESTED, DRIFTED, HELD, HistoryEntry, SHARED};
use crate::review::{Error, Found, RevisionChanges, Story};
use crate::session::Session;

/// The two revisions to compare.
#[derive(Deserialize)]
pub struct Comparison {
    revision: Option<u32>,
    against: Option<u32>,
}

pub async fn show(
    State(app): State<Arc<App>>,
    Query(frame): Query<FrameQuery>,
    Query(target): Query<Target>,
    Query(comparison): Query<Comparison>,
) -> Response {
    app.render_about(&frame, &target, screen(&app, &target, comparison)).await
}

async fn screen(app: &App, target: &Target, comparison: Comparison) -> Result<Screen, Error> {
    let (row, (mut session, found)) = (app.row(target)?, app.open(target).await?);
    let mut story = Box::pin(session.story_of(&found)).await?;
    story.summary.context = Some(target.cluster.clone());
    let objects = Box::pin(session.objects_of(&found)).await;
    let (summary, status) = (&story.summary, &story.summary.status);
    let child = row.delegate.as_ref().map(|child| Target {
        kind: child.kind.clone(),
        name: child.name.clone(),
        ..target.clone()
    });
    let driver = child.and_then(|child| app.row(&child).ok()).unwrap_or_else(|| row.clone());
    let differences = [("Drifted", DRIFTED), ("Contested", CONTESTED), ("Shared", SHARED)]
        .into_iter()
        .filter(|(_, kind)| status.is_true(kind));
    let content = json!({
        "targetQuery": serde_urlencoded::to_string(target)?, "target": target, "summary": summary, "badges": Badge::all_of(summary, true), "held": summary.message_of(HELD),
        "refusal": app.rights.refusals(&session, &row).await.change,
        "rollbackLink": app.links.to("/rollback", target), "suspensionLink": app.links.to("/suspension", target),
        "plan": plans::card(app, &driver, "release").await,
        "timeline": Vec::from_iter(story.history.iter().map(|entry| revision(app, target, &story, entry))),
        "comparison": Box::pin(compare(&mut session, &found, comparison)).await,
        "objects": objects.as_ref().ok(), "objectsProblem": objects.as_ref().err().map(ToString::to_string),
        "repairs": story.repairs.lines(),
        "differences": Vec::from_iter(differences.map(|(title, kind)| json!({"title": title, "text": summary.message_of(kind)}))),
        "log": story.hook_log.as_ref().map(|log| json!({"title": log.title(), "text": log.lines().join("\n")})),
        "related": Vec::from_iter(story.related.iter().map(|section| json!({"title": section.title, "lines": section.lines}))),
        "neighbours": neighbours::of(app, summary),
    });
    Ok(Screen {
        template: "release",
        title: target.name.clone(),
        events: Some(app.links.to("/events", target)),
        content,
    })
}

fn revision(app: &App, target: &Target, story: &Story, entry: &HistoryEntry) -> Value {
    let (sign, tone) = match entry.status.as_str() {
        "deployed" => ("✓", "good"),
        "failed" => ("✕", "bad"),
        "superseded" => ("·", "plain"),
        _ => ("…", "plain"),
    };
    let number = entry.revision;
    json!({
        "entry": entry, "outcome": {"word": entry.status, "sign": sign, "tone": tone},
        "unverified": story.unverified_approvals.contains(&number),
        "changesLink": format!("{}&revision={number}#comparison", app.links.to("/release", target)),
        "rollbackLink": (entry.status == "superseded").then(|| format!("{}&to={number}", app.links.to("/rollback", target))),
    })
}

/// Null unless a revision is asked for.
async fn compare(session: &mut Session, found: &Found, Comparison { revision, against }: Comparison) -> Value {
    let Some(revision) = revision else { return Value::Null };
    let read = async {
        let driver = session.driver_of(found).await?;
        let (summary, release) = (session.summary_of(&driver), session.first_release(&driver.resource).await?);
        RevisionChanges::read(&mut session.operator.context, &summary, release, revision, against).await
    };
    read.await.map_or_else(
        |problem| json!({"revision": revision, "previous": against, "problem": problem.to_string()}),
        |it| json!(it),
    )
}
