//! The stream that tells an open screen to fetch itself again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{RawQuery, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use serde_json::json;

use super::address::Target;
use super::app::App;

/// Changes that come within this time of each other are told at once.
const GAP: Duration = Duration::from_millis(400);
/// A release's objects, its Events and the user's rights aren't watched, so each screen is also fetched this often.
const LONGEST_GAP: Duration = Duration::from_secs(10);

/// With a release in the query, only a change of that one counts. The first event comes at once, as the screen may be out of date.
pub async fn stream(State(app): State<Arc<App>>, RawQuery(query): RawQuery) -> impl IntoResponse {
    let target: Option<Target> = serde_urlencoded::from_str(&query.unwrap_or_default()).ok();
    let (mut changes, mut diffs) = (app.fleet.changes(), app.diffs.changes());
    changes.mark_changed();
    diffs.mark_unchanged();
    let start = (app, target, changes, diffs, None);
    Sse::new(futures::stream::unfold(start, async |(app, target, mut changes, mut diffs, mut seen)| {
        let news = async {
            loop {
                tokio::select! {
                    _ = changes.changed() => {}
                    _ = diffs.changed() => break,
                }
                tokio::time::sleep(GAP).await;
                changes.mark_unchanged();
                let Some(target) = &target else { break };
                let now = app
                    .row(target)
                    .map(|row| json!([row.summary, row.summary.status]))
                    .map_err(|error| error.to_string());
                if seen.replace(now.clone()) != Some(now) {
                    break;
                }
            }
        };
        let _ = tokio::time::timeout(LONGEST_GAP, news).await;
        Some((Ok::<_, Infallible>(Event::default().data("changed")), (app, target, changes, diffs, seen)))
    }))
}
