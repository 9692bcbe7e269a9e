//! The screen that shows a rollback before it is asked for. It isn't live, so that what is confirmed is what was read.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::address::Target;
use super::app::{App, FrameQuery, Screen};
use crate::api::requests::LONGEST_REASON;

#[derive(Deserialize)]
pub struct Destination {
    to: Option<u32>,
}

pub async fn show(
    State(app): State<Arc<App>>,
    Query(frame): Query<FrameQuery>,
    Query(target): Query<Target>,
    Query(Destination { to }): Query<Destination>,
) -> Response {
    let screen = async {
        let (row, (mut session, found)) = (app.row(&target)?, app.open(&target).await?);
        let preview = session.preview_rollback(&found, to).await;
        let content = json!({
            "target": target, "preview": preview.as_ref().ok(), "problem": preview.as_ref().err().map(ToString::to_string),
            "refusal": app.rights.refusals(&session, &row).await.change, "longestReason": LONGEST_REASON,
            "action": app.links.to("/rollback", &target), "back": app.links.to("/release", &target),
        });
        Ok(Screen { template: "rollback", title: format!("Roll back {}", target.name), events: None, content })
    };
    app.render_about(&frame, &target, screen).await
}
