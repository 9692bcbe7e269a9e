//! What the page's forms do. Each makes its request as the command does, and leads back to a screen that shows the outcome.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::address::Target;
use super::app::{App, Notice, in_time};
use super::rights::READ_ONLY;
use crate::review::Error;
use crate::session::{Request, check_reason};

/// The plan that was on the screen.
#[derive(Deserialize)]
struct ShownPlan {
    plan: String,
}

#[derive(Deserialize)]
pub struct RollbackForm {
    /// The revisions that the preview was between. They are missing if the user may not read Helm's records.
    from: Option<u32>,
    to: Option<u32>,
    reason: String,
    /// It is there if the user has agreed that an earlier value of a Secret comes back.
    secrets: Option<String>,
}

#[derive(Deserialize)]
pub struct SuspensionForm {
    suspend: bool,
    /// Whether the release was shown as suspended.
    #[serde(default)]
    ends_suspension: bool,
    #[serde(default)]
    reason: String,
}

/// The button of one plan gives `only`, and that wins over the ticked ones, which give `chosen`.
pub async fn approve(State(app): State<Arc<App>>, Form(fields): Form<Vec<(String, String)>>) -> Response {
    if app.rights.is_read_only {
        return (StatusCode::FORBIDDEN, READ_ONLY).into_response();
    }
    let all = |wanted: &str| Vec::from_iter(fields.iter().filter(|(name, _)| name == wanted).map(|(_, value)| value));
    let choices = Some(all("only")).filter(|only| !only.is_empty()).unwrap_or_else(|| all("chosen"));
    let mut notice = Notice { is_failure: choices.is_empty(), lines: Vec::new() };
    notice.lines.extend(choices.is_empty().then(|| "Tick the plans to approve first.".into()));
    for (index, choice) in choices.iter().enumerate() {
        match in_time(approve_one(&app, choice)).await {
            Ok(done) => notice.lines.push(done),
            Err(problem) => {
                notice.is_failure = true;
                notice.lines.push(format!("Not approved: {problem}."));
                notice
                    .lines
                    .extend((index + 1 < choices.len()).then(|| "The plans after it were not approved either.".into()));
                break;
            }
        }
    }
    let release = all("release").first().and_then(|target| serde_urlencoded::from_str::<Target>(target).ok());
    lead_to(
        &app,
        release.map_or_else(|| app.links.to("/plans", &()), |target| app.links.to("/release", &target)),
        notice,
    )
}

async fn approve_one(app: &App, choice: &str) -> Result<String, Error> {
    let (target, ShownPlan { plan }) =
        (serde_urlencoded::from_str::<Target>(choice)?, serde_urlencoded::from_str(choice)?);
    let (session, mut driver) = app.open(&target).await?;
    let summary = session.summary_of(&driver);
    if summary.plan_id.as_ref() != Some(&plan) {
        return Err(
            format!("the plan of {} has changed since you saw {plan}, so read it again", summary.full_title()).into()
        );
    }
    session.approve(&mut driver, &plan).await?;
    Ok(format!("Approved plan {plan} of {}.", summary.full_title()))
}

pub async fn roll_back(
    State(app): State<Arc<App>>,
    Query(target): Query<Target>,
    Form(form): Form<RollbackForm>,
) -> Response {
    let act = async {
        let reason = check_reason(&form.reason).map_err(|why| format!("for the reason, {why}"))?;
        let (mut session, found) = app.open(&target).await?;
        let preview = session.preview_rollback(&found, form.to).await?;
        if preview.from != form.from {
            return Err("there is a newer revision since the preview, so look at the rollback again".into());
        }
        if !preview.restored_secrets.is_empty() && form.secrets.is_none() {
            return Err("an earlier value of a Secret would come back, and you haven't agreed to that".into());
        }
        session.roll_back(&mut session.driver_of(&found).await?, preview.to, reason).await?;
        Ok("The rollback is asked for.")
    };
    conclude(&app, &target, act).await
}

pub async fn set_suspension(
    State(app): State<Arc<App>>,
    Query(target): Query<Target>,
    Form(form): Form<SuspensionForm>,
) -> Response {
    let act = async {
        let reason =
            Some(form.reason.as_str()).filter(|reason| !reason.trim().is_empty()).map(check_reason).transpose();
        let reason = reason.map_err(|why| format!("for the reason, {why}"))?;
        let (session, found) = app.open(&target).await?;
        // Someone else may have ended the suspension meanwhile, and the same request would then end a hold.
        if !form.suspend && form.ends_suspension != session.summary_of(&found).suspended {
            return Err("its suspension has changed since you looked".into());
        }
        let request = if form.suspend { Request::Suspend } else { Request::Resume };
        session.request(found, request, reason.as_deref()).await?;
        Ok(if form.suspend { "The suspension is asked for." } else { "The release is asked to resume." })
    };
    conclude(&app, &target, act).await
}

async fn conclude(app: &App, target: &Target, act: impl Future<Output = Result<&'static str, Error>>) -> Response {
    if app.rights.is_read_only {
        return (StatusCode::FORBIDDEN, READ_ONLY).into_response();
    }
    let outcome = in_time(act).await;
    let line = outcome.as_ref().map_or_else(|problem| format!("Not done: {problem}."), |done| (*done).into());
    lead_to(app, app.links.to("/release", target), Notice { is_failure: outcome.is_err(), lines: vec![line] })
}

fn lead_to(app: &App, address: String, notice: Notice) -> Response {
    Redirect::to(&format!("{address}&notice={}", app.keep(notice))).into_response()
}
