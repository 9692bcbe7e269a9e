//! `evenkeel rollback`.

use std::process::ExitCode;

use serde_json::json;

use super::place_args::NameArgs;
use super::plan_text;
use super::wait::{self, Progress, WaitArgs};
use crate::api::requests::REFUSED_EVENT;
use crate::api::status::HELD;
use crate::cli::output::{Failure, Format, block_on, confirm, print_json, print_text};
use crate::message::printable;
use crate::review::{Found, RollbackPreview, Summary};
use crate::session::check_reason;

#[derive(clap::Args)]
#[command(after_help = "The hold lasts until the spec's chart or values change, or until `evenkeel resume`.")]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    /// The revision to go back to [default: the last one that was ready, passing over those that only rotated a Secret]
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Why, for whoever reads the resource's status
    #[arg(long, value_name = "TEXT", value_parser = check_reason, required_unless_present = "dry_run")]
    reason: Option<String>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// Go ahead without asking, although an earlier value of a referenced Secret comes back
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    wait: WaitArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let (mut session, found) = args.name.find().await?;
        let preview = session.preview_rollback(&found, args.to).await?;
        let mut driver = session.driver_of(&found).await?;
        let before = session.summary_of(&driver);
        match args.wait.output {
            Format::Text => print_text(&text(&before, &preview))?,
            Format::Json if args.dry_run => print_json(&preview)?,
            Format::Json => {}
        }
        if args.dry_run {
            return Ok(ExitCode::SUCCESS);
        }
        if let Some(warning) = secrets_warning(&preview).filter(|_| !args.yes)
            && !confirm("Go back all the same?")?
        {
            return Err(printable(&format!("not rolled back, as {warning}; --yes goes ahead")).into());
        }
        let id = session.roll_back(&mut driver, preview.to, args.reason.unwrap_or_default()).await?;
        // Each hold's message has the number of a new revision.
        let progress = async |found: &Found, now: &Summary| match now.message_of(HELD) {
            Some(held) if Some(held) != before.message_of(HELD) => Progress::Taken,
            _ => {
                wait::event_with(&session, found, REFUSED_EVENT, &id).await.map_or(Progress::NotYet, Progress::Refused)
            }
        };
        let outcome = wait::for_outcome(&session, &mut driver, &args.wait, progress).await?;
        if args.wait.output == Format::Json {
            let mut report = json!(outcome);
            report["rollback"] = json!(preview);
            print_json(&report)?;
        }
        outcome.tell(args.wait.output).map(|()| ExitCode::SUCCESS)
    })
}

fn secrets_warning(preview: &RollbackPreview) -> Option<String> {
    let verb = if preview.changes.is_some() { "comes" } else { "may come" };
    let names = preview.restored_secrets.join(" or ");
    (!names.is_empty()).then(|| format!("an earlier value of the Secret {names} {verb} back"))
}

fn text(summary: &Summary, preview: &RollbackPreview) -> String {
    let mut text = match preview.to.zip(preview.changes.as_ref()) {
        Some((to, changes)) => {
            let (title, version) = (summary.title(), &preview.chart_version);
            format!("{title} goes back to revision {to} (chart {version}):\n\n{}\n", plan_text::changes(changes))
        }
        None => "The changes can't be shown, as you may not read Helm's records.\n".into(),
    };
    text.extend(
        preview.passed_over.iter().map(|revision| {
            format!("Revision {revision} only rotated a Secret, so the one before it is undone too.\n")
        }),
    );
    text.extend(secrets_warning(preview).map(|warning| format!("Warning: {warning}.\n")));
    text
}
