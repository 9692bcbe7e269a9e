//! `evenkeel suspend`, `resume` and `reconcile`.

use std::process::ExitCode;

use super::place_args::NameArgs;
use super::wait::{self, Progress, WaitArgs};
use crate::api::requests::HANDLED_EVENT;
use crate::cli::output::{Failure, block_on};
use crate::review::{Found, Summary};
use crate::session::{Request, Sent, Session, check_reason};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    #[command(flatten)]
    wait: WaitArgs,
}

#[derive(clap::Args)]
pub struct SuspensionArgs {
    #[command(flatten)]
    args: Args,
    /// Why, for whoever looks at the resource or its Events
    #[arg(long, value_name = "TEXT", value_parser = check_reason)]
    reason: Option<String>,
}

pub fn suspend(SuspensionArgs { args, reason }: SuspensionArgs) -> Result<ExitCode, Failure> {
    block_on(request(args, Request::Suspend, reason))
}

pub fn resume(SuspensionArgs { args, reason }: SuspensionArgs) -> Result<ExitCode, Failure> {
    block_on(request(args, Request::Resume, reason))
}

pub fn reconcile(args: Args) -> Result<ExitCode, Failure> {
    block_on(request(args, Request::Reconcile, None))
}

/// Makes a request, and waits for a pass that began after that.
async fn request(args: Args, request: Request, reason: Option<String>) -> Result<ExitCode, Failure> {
    let (session, found) = args.name.find().await?;
    let Sent { mut found, token } = session.request(found, request, reason.as_deref()).await?;
    let suspend = request == Request::Suspend;
    let progress = async |found: &Found, now: &Summary| match is_handled(&session, found, now, &token).await {
        false => Progress::NotYet,
        true if request != Request::Reconcile && suspend != now.suspended => {
            Progress::Refused("something has changed the suspension back, such as a GitOps tool".into())
        }
        true if suspend => Progress::Done,
        true => Progress::Taken,
    };
    wait::for_outcome(&session, &mut found, &args.wait, progress).await?.report(args.wait.output)
}

async fn is_handled(session: &Session, found: &Found, summary: &Summary, token: &str) -> bool {
    summary.status.last_handled_reconcile_at.as_deref() == Some(token)
        || wait::event_with(session, found, HANDLED_EVENT, token).await.is_some()
            // The Event may be newer than the status that was read before it.
            && session.api.get(&found.path()).await.is_ok_and(|now| now.is_some_and(|now| now["status"] == found.resource["status"]))
}
