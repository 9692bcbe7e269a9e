//! `evenkeel approve`.

use std::process::ExitCode;

use serde_json::json;

use super::plan_text;
use super::session::NameArgs;
use super::wait::{self, Progress, WaitArgs};
use crate::api::plan_annotation::PLAN;
use crate::api::requests::{APPROVE, Requests};
use crate::api::status::{Status, UPGRADE_PENDING};
use crate::cli::output::{Failure, block_on};
use crate::message::printable;
use crate::review::Summary;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    /// The id of the plan to approve [default: show the pending plan, and ask]
    #[arg(long, value_name = "ID")]
    plan: Option<String>,
    #[command(flatten)]
    wait: WaitArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let (session, mut found) = args.name.find_driver().await?;
        let summary = session.summary_of(&found);
        let pending = summary.plan_id.clone().ok_or_else(|| why_no_plan(&summary))?;
        let id = args.plan.map_or_else(|| ask(&summary, &pending), Ok)?;
        if id != pending {
            let advice = "`evenkeel why` shows it";
            return Err(printable(&format!(
                "the pending plan of {} is {pending}, not {id}; {advice}",
                summary.title()
            ))
            .into());
        }
        // A resource with several releases shows their plans one after another, and an approved one may still be waiting.
        let others = session.releases_of(&found.resource).await.len().saturating_sub(1);
        wait::change(&session, &mut found, |resource| {
            let earlier = Requests::of(resource).approved.into_iter().filter(|earlier| *earlier != id).take(others);
            let ids = Vec::from_iter([id.clone()].into_iter().chain(earlier)).join(",");
            Ok(json!({"metadata": {"annotations": {APPROVE: ids}}}))
        })
        .await?;
        let before = summary.status;
        let mut has_seen_other = false;
        let progress = async |_: &_, now: &Summary| {
            let waits_for_approval = now.status.condition(UPGRADE_PENDING).is_some_and(|it| it.reason == "Approval");
            let newest = |status: &Status| status.history.first().map(|it| it.revision).or(status.revision);
            let has_made_revision = newest(&now.status) != newest(&before);
            match now.plan_id.as_deref() {
                _ if !now.is_current() => Progress::NotYet,
                Some(same) if same == id && waits_for_approval => Progress::NotYet,
                Some(same) if same == id => Progress::Done,
                Some(_) if has_made_revision || others > 0 => Progress::Taken,
                // The annotation with the next plan comes a moment before the status with the new revision.
                Some(_) if !std::mem::replace(&mut has_seen_other, true) => Progress::NotYet,
                Some(other) => Progress::Refused(format!("the plan has changed to {other}, and nothing was applied")),
                None => Progress::Taken,
            }
        };
        wait::for_outcome(&session, &mut found, &args.wait, progress).await
    })
}

fn why_no_plan(summary: &Summary) -> String {
    match summary.pending {
        true => format!("the plan of {} is neither in its status nor in its annotation {PLAN}", summary.title()),
        false => format!("{} has no pending plan", summary.title()),
    }
}

/// Shows the plan on standard error, so that standard output has only the outcome.
fn ask(summary: &Summary, id: &str) -> Result<String, Failure> {
    eprintln!("{}:", printable(&summary.title()));
    plan_text::lines(summary).iter().for_each(|line| eprintln!("  {}", printable(line)));
    eprint!("\nApprove this plan? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    match &*answer.trim().to_lowercase() {
        "y" | "yes" => Ok(id.into()),
        _ => Err(printable(&format!("not approved; --plan {id} approves it without asking")).into()),
    }
}
