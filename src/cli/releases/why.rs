//! `evenkeel why`.

use std::process::ExitCode;

use serde_json::json;

use super::place_args::NameArgs;
use super::plan_text;
use crate::api::status::{CONTESTED, DRIFTED, HELD, READY, RECONCILING, SHARED, STALLED, Status, Truth};
use crate::cli::output::{Failure, Format, block_on, print_json, print_text};
use crate::message::printable;
use crate::review::{ObjectHealth, RevisionChanges, Story, Summary};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    /// Show what this revision changed, field by field. That reads Helm's records
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
    /// Compare --revision with this one [default: the one that was deployed before it]
    #[arg(long, value_name = "N", requires = "revision")]
    against: Option<u32>,
    /// List the release's objects, each with its health
    #[arg(long, conflicts_with = "revision")]
    objects: bool,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        match args.revision {
            Some(revision) => show_revision(&args, revision).await?,
            None if args.objects => show_objects(&args).await?,
            None => show_story(&args).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn show_revision(args: &Args, revision: u32) -> Result<(), Failure> {
    let (mut session, found) = args.name.find_driver().await?;
    let summary = session.summary_of(&found);
    let release = session.first_release(&found.resource).await?;
    let changes =
        RevisionChanges::read(&mut session.operator.context, &summary, release, revision, args.against).await?;
    match args.output {
        Format::Json => Ok(print_json(&json!(changes))?),
        Format::Text => Ok(print_text(&revision_text(&summary, &changes))?),
    }
}

async fn show_objects(args: &Args) -> Result<(), Failure> {
    let (mut session, found) = args.name.find().await?;
    let objects = session.objects_of(&found).await?;
    let line = |one: &ObjectHealth| {
        format!("{} {}\n", one.object, if one.problem.is_empty() { "is ready" } else { &one.problem })
    };
    match args.output {
        Format::Json => Ok(print_json(&json!({"objects": objects}))?),
        Format::Text => Ok(print_text(&String::from_iter(objects.iter().map(line)))?),
    }
}

async fn show_story(args: &Args) -> Result<(), Failure> {
    let (mut session, found) = args.name.find().await?;
    let story = session.story_of(&found).await?;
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
    text += &plan_text::changes(&past.changes);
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
    section(
        "Other differences",
        &Vec::from_iter(
            [DRIFTED, SHARED].iter().filter(|kind| status.is_true(kind)).filter_map(|kind| quote(status, kind)),
        ),
    );
    if let Some(held) = summary.message_of(HELD) {
        section("Held", &[held.into()]);
    }
    if summary.pending {
        section("Pending upgrade", &plan_text::lines(summary));
    }
    if let Some(version) = &summary.newer_version {
        section("Outdated", &[format!("the source lists version {version}, which the spec doesn't allow")]);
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

fn revision_lines(Story { summary, history, unverified_approvals, .. }: &Story) -> Vec<String> {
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
        let caveat = if unverified_approvals.contains(&entry.revision) {
            " (unverified: deploy/approvals wasn't in force)"
        } else {
            ""
        };
        lines.extend(entry.approved_by.iter().map(|name| format!("    approved by {name}{caveat}")));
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
        let reason =
            Some(&summary.suspend_reason).filter(|reason| !reason.is_empty()).map(|reason| format!(": {reason}"));
        lines.push(format!("the suspension to end{}", reason.unwrap_or_default()));
    }
    lines
}
