//! `evenkeel why`: a release's story, from its resource's status and Events.

use std::process::ExitCode;

use serde_json::{Value, json};

use super::find::{Found, NameArgs, Session};
use super::hook_logs::{self, HookLog};
use super::summary::Summary;
use crate::api::status::{CONTESTED, DRIFTED, HELD, READY, RECONCILING, SHARED, STALLED};
use crate::cli::output::{Failure, Format, block_on, print_json, print_text};
use crate::failure::Reason;
use crate::manifest::text;
use crate::message::printable;
use crate::reconcile::review::{past_revision, pinned_history};
use crate::runtime;

const MOST_REPAIRS: usize = 10;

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
        let (mut session, found) = match args.revision {
            Some(_) => args.name.find_driver().await?,
            None => args.name.find().await?,
        };
        let summary = Summary::of(&session, &found.resource);
        match args.revision {
            Some(revision) => show_revision(&mut session, &found, &summary, revision, args.output).await?,
            None => show_story(&mut session, &found, &summary, args.output).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn show_revision(
    session: &mut Session,
    found: &Found,
    summary: &Summary,
    revision: u32,
    output: Format,
) -> Result<(), Failure> {
    let desired = session.first_release(&found.resource).await?;
    let past = past_revision(&mut session.operator.context, desired, revision).await?;
    let cause = summary.status.history.iter().find(|entry| entry.revision == revision).map(|entry| entry.reason);
    if output == Format::Json {
        let mut report = json!(past);
        report["reason"] = json!(cause);
        return Ok(print_json(&report)?);
    }
    let cause = cause.map(|cause| format!("{cause}, ")).unwrap_or_default();
    let base = past.previous.map(|previous| format!(", against revision {previous}")).unwrap_or_default();
    let mut story = format!("{}: revision {revision} ({cause}chart {}){base}\n\n", summary.title(), past.chart_version);
    for change in &past.changes {
        story += &format!("{} {}\n", change.object, change.change);
        story.extend(change.fields.iter().map(|field| format!("  {field}\n")));
    }
    Ok(print_text(&(story + if past.changes.is_empty() { "No object changed.\n" } else { "" }))?)
}

async fn show_story(session: &mut Session, found: &Found, summary: &Summary, output: Format) -> Result<(), Failure> {
    let sections = runtime::explain(&session.operator, &found.resource).await;
    let sections = sections.map(|all| Vec::from_iter(all.into_iter().map(|section| (section.title, section.lines))));
    let sections =
        sections.unwrap_or_else(|failure| vec![("Related objects".into(), vec![format!("unknown: {failure}")])]);
    let child = session.delegate_of(&found.resource).await?;
    let mut summary = child
        .as_ref()
        .map_or_else(|| summary.clone(), |child| summary.with_releases_of(&Summary::of(session, &child.resource)));
    let found = child.as_ref().unwrap_or(found);
    if summary.status.history.is_empty()
        && let Ok(desired) = session.first_release(&found.resource).await
    {
        summary.status.history = pinned_history(&mut session.operator.context, desired).await.unwrap_or_default();
    }
    let summary = &summary;
    let events = session.api.list(&found.events("DriftRepaired")).await;
    let repairs = events.map_or_else(|error| vec![format!("unknown: {error}")], repair_lines);
    let may_be_a_hook = [Reason::HookFailed, Reason::RetriesExceeded, Reason::RolledBack, Reason::Progressing]
        .iter()
        .any(|reason| reason.name() == summary.reason && summary.message.contains("the hook "));
    let log = match may_be_a_hook {
        true => hook_logs::read(session, &found.resource).await.unwrap_or_else(|problem| {
            Some(HookLog { hook: "the hook".into(), lines: Vec::new(), problem: Some(problem.to_string()) })
        }),
        false => None,
    };
    if output == Format::Json {
        let (mut report, status) = (json!(summary), &summary.status);
        (report["history"], report["conditions"]) = (json!(status.history), json!(status.conditions));
        (report["repairs"], report["hookLog"]) = (json!(repairs), json!(log));
        report["related"] = sections.into_iter().map(|(title, lines)| (title, json!(lines))).collect();
        return Ok(print_json(&report)?);
    }
    Ok(print_text(&tell(summary, repairs, log, sections))?)
}

fn tell(summary: &Summary, repairs: Vec<String>, log: Option<HookLog>, of_kind: Vec<(String, Vec<String>)>) -> String {
    let status = &summary.status;
    // Some CRDs drop the revision from status.
    let revision = match status.revision {
        Some(revision) => format!("revision {revision}, "),
        None if summary.ready => String::new(),
        None => "no revision deployed, ".into(),
    };
    let mut story = format!("{}: {revision}{}\n", summary.title(), if summary.ready { "ready" } else { "not ready" });
    let mut section = |title: &str, lines: Vec<String>| {
        story += &format!("\n{title}:{}\n", if lines.is_empty() { " none" } else { "" });
        story.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
    };
    let said =
        |kind: &str| status.condition(kind).map(|condition| format!("{}: {}", condition.reason, condition.message));

    let revisions = status.history.iter().map(|entry| {
        let (revision, cause) = (entry.revision, entry.reason.to_string());
        format!(
            "{revision:<3} {}  {:<10} {cause:<19} chart {}  {}",
            entry.deployed_at, entry.status, entry.chart_version, entry.summary
        )
    });
    let are_hidden = status.history.is_empty() && (status.revision.is_some() || summary.ready);
    let hidden = are_hidden
        .then(|| "unknown: status has no place for them, and the pin can't be read; try `helm history`".into());
    section("Revisions", revisions.chain(hidden).collect());
    section("Recent repairs", repairs);
    section("Contested fields", Vec::from_iter(said(CONTESTED)));
    section("Other differences", [DRIFTED, SHARED].into_iter().filter_map(said).collect());
    if let Some(held) = summary.message_of(HELD) {
        section("Held", vec![held.into()]);
    }
    if summary.pending {
        section("Pending upgrade", summary.plan_lines());
    }
    let unready = || said(READY).filter(|_| !status.is_true(READY));
    let awaited = match summary.is_current {
        true => said(STALLED).or_else(|| said(RECONCILING)).or_else(unready),
        false => Some(summary.message.replacen("the operator", "the operator, which", 1)),
    };
    let suspension = summary.suspended.then(|| "the suspension to end".to_owned());
    section("Waiting for", awaited.into_iter().chain(suspension).collect());
    if let Some(HookLog { hook, lines, problem }) = log {
        section(&format!("Log of {hook}"), problem.map_or(lines, |problem| vec![format!("unknown: {problem}")]));
    }
    of_kind.into_iter().for_each(|(title, lines)| section(&printable(&title), lines));
    story
}

/// Newest first. An Event's name ends in its time, to the nanosecond.
fn repair_lines(mut events: Vec<Value>) -> Vec<String> {
    events.sort_by(|a, b| text(&b["metadata"]["name"]).cmp(text(&a["metadata"]["name"])));
    events
        .iter()
        .take(MOST_REPAIRS)
        .map(|event| format!("{}  {}", text(&event["lastTimestamp"]), text(&event["message"])))
        .collect()
}
