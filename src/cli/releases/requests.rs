//! `evenkeel rollback`, `suspend`, `resume` and `reconcile`.

use std::process::ExitCode;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::session::{NameArgs, Session};
use super::wait::{self, Progress, WaitArgs};
use crate::api::requests::{HANDLED_EVENT, HOLD, HoldRequest, LONGEST_REASON, RECONCILE, REFUSED_EVENT};
use crate::api::status::HELD;
use crate::cli::output::{Failure, block_on};
use crate::kinds::suspension_patch;
use crate::manifest::has_finalizer;
use crate::review::{Found, Summary};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    #[command(flatten)]
    wait: WaitArgs,
}

#[derive(clap::Args)]
#[command(after_help = "The hold lasts until the spec's chart or values change, or until `evenkeel resume`.")]
pub struct RollbackArgs {
    #[command(flatten)]
    args: Args,
    /// The revision to go back to [default: the last one that was ready]
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Why, for whoever reads the resource's status
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: String,
}

fn reason(text: &str) -> Result<String, String> {
    let is_sound = (1..=LONGEST_REASON).contains(&text.trim().chars().count());
    if is_sound { Ok(text.trim().into()) } else { Err(format!("give from 1 to {LONGEST_REASON} characters")) }
}

/// A text that no earlier request has had.
fn token() -> String {
    format!("{:.9}", Timestamp::now())
}

async fn is_handled(session: &Session, found: &Found, summary: &Summary, token: &str) -> bool {
    summary.status.last_handled_reconcile_at.as_deref() == Some(token)
        || wait::event_with(session, found, HANDLED_EVENT, token).await.is_some()
            // The Event may be newer than the status that was read before it.
            && session.api.get(&found.path()).await.is_ok_and(|now| now.is_some_and(|now| now["status"] == found.resource["status"]))
}

pub fn rollback(RollbackArgs { args, to, reason }: RollbackArgs) -> Result<ExitCode, Failure> {
    block_on(async {
        let (session, mut found) = args.name.find_driver().await?;
        let before = session.summary_of(&found);
        if !has_finalizer(&found.resource, session.finalizer_for(&found.resource)) {
            return Err(format!("{} has no revision to go back to", before.title()).into());
        }
        let request = HoldRequest { id: token(), to, reason, ..HoldRequest::default() };
        let patch = json!({"metadata": {"annotations": {HOLD: json!(request).to_string()}}});
        wait::change(&session, &mut found, |_| Ok(patch.clone())).await?;
        // Each hold's message has the number of a new revision.
        let progress = async |found: &Found, now: &Summary| match now.message_of(HELD) {
            Some(held) if Some(held) != before.message_of(HELD) => Progress::Taken,
            _ => wait::event_with(&session, found, REFUSED_EVENT, &request.id)
                .await
                .map_or(Progress::NotYet, Progress::Refused),
        };
        wait::for_outcome(&session, &mut found, &args.wait, progress).await
    })
}

pub fn suspend(args: Args) -> Result<ExitCode, Failure> {
    request(args, Request::Suspend)
}

pub fn resume(args: Args) -> Result<ExitCode, Failure> {
    request(args, Request::Resume)
}

pub fn reconcile(args: Args) -> Result<ExitCode, Failure> {
    request(args, Request::Reconcile)
}

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Suspend,
    Resume,
    Reconcile,
}

/// Sets or lifts the suspension, if that is requested, and waits for a pass that began after that.
fn request(args: Args, request: Request) -> Result<ExitCode, Failure> {
    block_on(async {
        let (session, mut found) = args.name.find().await?;
        let token = token();
        let sets_suspension = request != Request::Reconcile;
        let suspend = request == Request::Suspend;
        // A parent passes its policy on to its child, which has the hold and makes the pass.
        if let Some(child) = session.resources().delegate_of(&found.resource).await? {
            if sets_suspension {
                let kind = session.operator.kinds.of(&found.resource).map(|kind| &**kind);
                wait::change(&session, &mut found, |parent| suspension_patch(kind, parent, suspend)).await?;
            }
            found = child;
        }
        let summary = session.summary_of(&found);
        if request == Request::Reconcile && summary.suspended {
            return Err(format!("{} is suspended; `evenkeel resume` ends that", summary.title()).into());
        }
        let make = |resource: &Value| {
            let kind = session.operator.kinds.of(resource).map(|kind| &**kind);
            let mut patch = if sets_suspension { suspension_patch(kind, resource, suspend)? } else { json!({}) };
            let annotations = &mut patch["metadata"]["annotations"];
            annotations[RECONCILE] = token.as_str().into();
            if request == Request::Resume && (summary.held || !resource["metadata"]["annotations"][HOLD].is_null()) {
                let end = HoldRequest { id: token.clone(), resume: true, ..HoldRequest::default() };
                annotations[HOLD] = json!(end).to_string().into();
            }
            Ok(patch)
        };
        wait::change(&session, &mut found, make).await?;
        let progress = async |found: &Found, now: &Summary| match is_handled(&session, found, now, &token).await {
            false => Progress::NotYet,
            true if sets_suspension && suspend != now.suspended => {
                Progress::Refused("something has changed the suspension back, such as a GitOps tool".into())
            }
            true if suspend => Progress::Done,
            true => Progress::Taken,
        };
        wait::for_outcome(&session, &mut found, &args.wait, progress).await
    })
}
