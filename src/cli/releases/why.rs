//! `evenkeel why`.

use std::process::ExitCode;

use serde_json::json;

use super::plan_text;
use super::session::NameArgs;
use crate::api::status::{CONTESTED, DRIFTED, HELD, READY, RECONCILING, SHARED, STALLED, Status, Truth};
use crate::cli::output::{Failure, Format, block_on, print_json, print_text};
use crate::message::printable;
use crate::review::{RevisionChanges, Story, Summary};
use crate::runtime;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    /// Show what this revision changed, field by field. That reads Helm's records
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        match args.revision {
            Some(revision) => show_revision(&args, revision).await?,
            None => show_story(&args).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn show_revision(args: &Args, revision: u32) -> Result<(), Failure> {
    let (mut session, found) = args.name.find_driver().await?;
    let summary = session.summary_of(&found);
    let release = session.first_release(&found.resource).await?;
    let changes = RevisionChanges::read(&mut session.operator.context, &summary, release, revision).await?;
    match args.output {
        Format::Json => Ok(print_json(&json!(changes))?),
        Format::Text => Ok(print_text(&revision_text(&summary, &changes))?),
    }
}

async fn show_story(args: &Args) -> Result<(), Failure> {
    let (mut session, found) = args.name.find().await?;
    let related = runtime::explain(&session.operator, &found.resource).await;
    let child = session.resources().delegate_of(&found.resource).await?;
    let release = session.first_release(&child.as_ref().unwrap_or(&found).resource).await;
    let operator = &mut session.operator;
    let story = Story::read(&mut operator.context, &operator.kinds, &found, child.as_ref(), release, related).await;
    match args.output {
        Format::Json => Ok(print_json(&json!(story))?),
        Format::Text => Ok(print_text(&story_text(&story))?),
    }
}

fn revision_text(summary: &Summary, RevisionChanges { past, reason }: &RevisionChanges) -> String {
    let cause = reason.map(|cause| format!("{cause}, ")).unwrap_or_default();
    let base = past.previous.map(|previous| format!(", against revision {previous}")).unwrap_or_default();
    let mut text =
        format!("{}: revision {} ({cause}chart {}){base}\n\n", summary.title(), past.revision, past.chart_version);
    for change in &past.changes {
        text += &format!("{} {}\n", change.object, change.change);
        text.extend(change.fields.iter().map(|field| format!("  {field}\n")));
    }
    if past.changes.is_empty() {
        text += "No object changed.\n";
    }
    text
}

fn story_text(story: &Story) -> String {
    let summary = &story.summary;
    let status = &summary.status;
    // Some CRDs drop the revision from status.
    let revision = match summary.revision {
        Some(revision) => format!("revision {revision}, "),
        None if summary.ready => String::new(),
        None => "no revision deployed, ".into(),
    };
    let mut text = format!("{}: {revision}{}\n", summary.title(), if summary.ready { "ready" } else { "not ready" });
    let mut section = |title: &str, lines: &[String]| {
        text += &format!("\n{title}:{}\n", if lines.is_empty() { " none" } else { "" });
        text.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
    };
    section("Revisions", &revision_lines(story));
    section("Recent repairs", &story.repairs.lines());
    section("Contested fields", quote(status, CONTESTED).as_slice());
    section("Other differences", &Vec::from_iter([DRIFTED, SHARED].iter().filter_map(|kind| quote(status, kind))));
    if let Some(held) = summary.message_of(HELD) {
        section("Held", &[held.into()]);
    }
    if summary.pending {
        section("Pending upgrade", &plan_text::lines(summary));
    }
    section("Waiting for", &awaited(summary));
    if !story.unready_workloads.is_empty() {
        section("Unready workloads", &story.unready_workloads);
    }
    if let Some(log) = &story.hook_log {
        section(&printable(&log.title()), &log.lines());
    }
    for related in &story.related {
        section(&printable(&related.title), &related.lines);
    }
    text
}

fn quote(status: &Status, kind: &str) -> Option<String> {
    status.condition(kind).map(|condition| format!("{}: {}", condition.reason, condition.message))
}

fn revision_lines(Story { summary, history, .. }: &Story) -> Vec<String> {
    if history.is_empty() && (summary.revision.is_some() || summary.ready) {
        return vec!["unknown: status has no place for them, and the pin can't be read; try `helm history`".into()];
    }
    let mut lines = Vec::new();
    for entry in history {
        let cause = entry.reason.to_string();
        lines.push(format!(
            "{:<3} {}  {:<10} {cause:<19} chart {}  {}",
            entry.revision, entry.deployed_at, entry.status, entry.chart_version, entry.summary
        ));
        lines.extend(entry.failure.iter().map(|failure| format!("    {failure}")));
    }
    lines
}

fn awaited(summary: &Summary) -> Vec<String> {
    let status = &summary.status;
    let mut lines = Vec::new();
    if summary.is_current() {
        let unready = quote(status, READY).filter(|_| !status.is_true(READY));
        lines.extend(quote(status, STALLED).or_else(|| quote(status, RECONCILING)).or(unready));
        // Some kinds have the cause in the condition of the action that failed, and not in `Stalled`.
        for failed in status.conditions.iter().filter(|it| it.status == Truth::False && it.reason.ends_with("Failed")) {
            if !lines.iter().any(|line: &String| line.contains(&failed.message)) {
                lines.extend(quote(status, &failed.kind));
            }
        }
    } else if summary.is_ejected {
        lines.push(summary.headline.message.clone());
    } else {
        lines.push(format!("the operator, which hasn't seen generation {}", summary.generation));
    }
    if summary.suspended {
        lines.push("the suspension to end".into());
    }
    lines
}
