//! `evenkeel approve`.

use std::process::ExitCode;

use futures::future::try_join_all;
use serde_json::json;

use super::place_args::FleetArgs;
use super::plan_text;
use super::wait::{self, Outcome, Progress, WaitArgs};
use crate::api::status::{Status, UPGRADE_PENDING};
use crate::cli::output::{Failure, Format, block_on, confirm, print_json};
use crate::message::printable;
use crate::review::{Found, Summary};
use crate::session::Session;

#[derive(clap::Args)]
#[command(
    after_help = "With -l, -A or --contexts, it shows all plans that need approval, and asks once. It then approves exactly \
    those, one after another, and stops at the first that fails or has changed."
)]
#[command(group = clap::ArgGroup::new("which").required(true).multiple(true).args(["name", "selector", "all_namespaces", "contexts"]))]
pub struct Args {
    #[command(flatten)]
    fleet: FleetArgs,
    /// The id of the plan to approve [default: show the pending plan, and ask]
    #[arg(long, value_name = "ID", requires = "name", conflicts_with = "contexts")]
    plan: Option<String>,
    /// Approve the plans that are shown, without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    wait: WaitArgs,
}

/// A plan as it has been shown.
struct Shown<'a> {
    session: &'a Session,
    driver: Found,
    id: String,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let contexts = args.fleet.context_names()?;
        let sessions = try_join_all(contexts.iter().map(|context| args.fleet.open(context))).await?;
        match (&args.fleet.name, &sessions[..]) {
            (Some(_), [session]) if args.fleet.contexts.is_empty() => approve_one(&args, session).await,
            _ => approve_all(&args, &sessions).await,
        }
    })
}

async fn approve_one(args: &Args, session: &Session) -> Result<ExitCode, Failure> {
    let found = args.fleet.find_in(session).await?.pop().ok_or("found no resource")?;
    let driver = session.driver_of(&found).await?;
    let pending = session.summary_of(&driver).pending_plan_id()?.to_owned();
    let plan = Shown { session, driver, id: args.plan.clone().unwrap_or(pending) };
    if args.plan.is_none() {
        plan.show();
        if !args.yes && !confirm("Approve this plan?")? {
            return Err(printable(&format!("not approved; --plan {} approves it without asking", plan.id)).into());
        }
    }
    plan.approve(&args.wait).await?.report(args.wait.output)
}

async fn approve_all(args: &Args, sessions: &[Session]) -> Result<ExitCode, Failure> {
    let found = try_join_all(sessions.iter().map(|session| plans_in(args, session))).await?;
    if found.iter().all(|(count, _)| *count == 0) {
        let selector = args.fleet.selector.as_ref().map(|selector| format!(" that matches {selector:?}"));
        return Err(printable(&format!("found no release{}", selector.unwrap_or_default())).into());
    }
    let plans = Vec::from_iter(found.into_iter().flat_map(|(_, plans)| plans));
    plans.iter().for_each(Shown::show);
    if plans.is_empty() {
        eprintln!("No plan needs approval.");
    } else if !args.yes && !confirm(&format!("Approve these plans, {} in all?", plans.len()))? {
        return Err("not approved; --yes approves them without asking".into());
    }
    let (mut outcomes, mut left, mut ended) = (Vec::new(), plans.len(), Ok(()));
    for plan in plans {
        left -= 1;
        let title = plan.session.summary_of(&plan.driver).full_title();
        let outcome = plan.approve(&args.wait).await.map_err(|failure| format!("{title}: {failure}").into());
        ended = outcome.and_then(|outcome| outcomes.push_mut(outcome).tell(args.wait.output));
        if ended.is_err() {
            break;
        }
    }
    if args.wait.output == Format::Json {
        print_json(&json!({"releases": outcomes, "succeeded": ended.is_ok()}))?;
    }
    let rest = if left > 0 { format!("; the plans after it, {left} in all, are not approved") } else { String::new() };
    ended.map(|()| ExitCode::SUCCESS).map_err(|failure| printable(&format!("{failure}{rest}")).into())
}

/// How many resources the arguments name in one cluster, and those of their plans that need approval.
async fn plans_in<'a>(args: &Args, session: &'a Session) -> Result<(usize, Vec<Shown<'a>>), Failure> {
    let all = args.fleet.find_in(session).await?;
    let mut plans: Vec<Shown> = Vec::new();
    for found in &all {
        let driver = session.driver_of(found).await?;
        let summary = session.summary_of(&driver);
        if summary.needs_approval && plans.iter().all(|plan| plan.driver.path() != driver.path()) {
            plans.push(Shown { session, id: summary.pending_plan_id()?.into(), driver });
        }
    }
    Ok((all.len(), plans))
}

impl Shown<'_> {
    fn show(&self) {
        let summary = self.session.summary_of(&self.driver);
        eprintln!("{}:", printable(&summary.full_title()));
        plan_text::lines(&summary).iter().for_each(|line| eprintln!("  {}", printable(line)));
        eprintln!();
    }

    async fn approve(self, args: &WaitArgs) -> Result<Outcome, Failure> {
        let Self { session, mut driver, id } = self;
        session.approve(&mut driver, &id).await.map_err(|failure| printable(&failure.to_string()))?;
        let has_other_releases = session.releases_of(&driver.resource).await.len() > 1;
        let before = session.summary_of(&driver).status;
        let mut has_seen_other = false;
        let progress = async |_: &_, now: &Summary| {
            let waits_for_approval = now.status.condition(UPGRADE_PENDING).is_some_and(|it| it.reason == "Approval");
            let newest = |status: &Status| status.history.first().map(|it| it.revision).or(status.revision);
            let has_made_revision = newest(&now.status) != newest(&before);
            match now.plan_id.as_deref() {
                _ if !now.is_current() => Progress::NotYet,
                Some(same) if same == id && waits_for_approval => Progress::NotYet,
                Some(same) if same == id => Progress::Done,
                Some(_) if has_made_revision || has_other_releases => Progress::RollingOut,
                // The annotation with the next plan comes a moment before the status with the new revision.
                Some(_) if !std::mem::replace(&mut has_seen_other, true) => Progress::NotYet,
                Some(other) => Progress::Refused(format!("the plan has changed to {other}, and nothing was applied")),
                None => Progress::RollingOut,
            }
        };
        wait::for_outcome(session, &mut driver, args, progress).await
    }
}
