//! `evenkeel why`: a release's story, from its resource's status and Events.

use std::io::Write;
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::Value;

use super::operator_args::connect;
use super::output::{Failure, block_on};
use crate::api::status::{CONTESTED, DRIFTED, READY, RECONCILING, SHARED, STALLED, Status};
use crate::cluster::{Api, Catalog, Discovery, Kind, Selection};
use crate::kinds::Kinds;
use crate::manifest::text;

const MOST_REPAIRS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The resource's name, or KIND/NAME. A kind from a watches file must be named
    name: String,
    /// The resource's namespace [default: the kubeconfig's, else the only one that has it]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let (api, context_namespace) = connect().await?;
        let resource = find(&api, &args, &context_namespace).await?;
        let (metadata, events) = (&resource["metadata"], Kind::event());
        let fields = format!("involvedObject.uid={},reason=DriftRepaired", text(&metadata["uid"]));
        let repairs =
            Selection { fields, ..Selection::new(events, metadata["namespace"].as_str().unwrap_or("default")) };
        let story = tell(&resource, api.list(&repairs).await.map_err(|error| error.to_string()));
        // Control characters are replaced, so that whoever may write status or Events can't send the terminal commands.
        let printable =
            story.chars().map(|c| if c.is_control() && c != '\n' { char::REPLACEMENT_CHARACTER } else { c });
        std::io::stdout().write_all(String::from_iter(printable).as_bytes())?;
        Ok(ExitCode::SUCCESS)
    })
}

async fn find(api: &Api, args: &Args, context_namespace: &str) -> Result<Value, Failure> {
    let catalog = Discovery::new(api.clone()).catalog().await?;
    let (kinds, name): (Vec<&Kind>, _) = match args.name.split_once('/') {
        Some((word, name)) => (Vec::from_iter(called(&catalog, word)), name),
        None => (Kinds::all_built_in().iter().filter_map(|kind| kind.served_as(&catalog)).collect(), &*args.name),
    };
    let namespace = args.namespace.as_deref().unwrap_or(context_namespace);
    for kind in &kinds {
        match api.get(&kind.path(namespace, name)).await {
            Ok(Some(resource)) => return Ok(resource),
            Err(error) if kind.namespaced || !error.lacks_right() => return Err(error.into()),
            _ => {}
        }
    }
    if let Some(kind) = kinds.first().filter(|_| args.namespace.is_none()) {
        match api.list(&Selection::new((*kind).clone(), "").named(name)).await.as_deref() {
            Ok([only]) => return Ok(only.clone()),
            Ok([_, ..]) => return Err(format!("several namespaces have a {name}: choose one with -n").into()),
            _ => {}
        }
    }
    Err(format!("found no {} in the namespace {namespace}", args.name).into())
}

/// The kind that a word names, as `Kind` or `plural`, with or without `.group`.
fn called<'a>(catalog: &'a Catalog, word: &str) -> Option<&'a Kind> {
    let (name, group) = word.split_once('.').map_or((word, None), |(name, group)| (name, Some(group)));
    let served = catalog.api_versions();
    let mut kinds = served
        .iter()
        .filter_map(|entry| entry.rsplit_once('/'))
        .filter_map(|(version, kind)| catalog.kind(version, kind));
    kinds.find(|kind| {
        (kind.name.eq_ignore_ascii_case(name) || kind.plural == name) && group.is_none_or(|group| group == kind.group)
    })
}

fn tell(resource: &Value, repairs: Result<Vec<Value>, String>) -> String {
    let (status, metadata) = (Status::deserialize(&resource["status"]).unwrap_or_default(), &resource["metadata"]);
    let place = metadata["namespace"].as_str().map(|namespace| format!("{namespace}/")).unwrap_or_default();
    let revision = status.revision.map_or("no revision deployed".into(), |revision| format!("revision {revision}"));
    let is_current = metadata["generation"] == status.observed_generation;
    let readiness = if status.is_true(READY) && is_current { "ready" } else { "not ready" };
    let mut story =
        format!("{} {place}{}: {revision}, {readiness}\n", text(&resource["kind"]), text(&metadata["name"]));
    let mut section = |title: &str, lines: Vec<String>| {
        story += &format!("\n{title}:{}\n", if lines.is_empty() { " none" } else { "" });
        story.extend(lines.iter().map(|line| format!("  {line}\n")));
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
    section("Revisions", revisions.collect());
    section("Recent repairs", repairs.map_or_else(|error| vec![format!("unknown: {error}")], repair_lines));
    section("Contested fields", Vec::from_iter(said(CONTESTED)));
    section("Other differences", [DRIFTED, SHARED].into_iter().filter_map(said).collect());
    let unready = || said(READY).filter(|_| !status.is_true(READY));
    let awaited = match is_current {
        true => said(STALLED).or_else(|| said(RECONCILING)).or_else(unready),
        false => Some(format!("the operator, which hasn't seen generation {}", metadata["generation"])),
    };
    let releases = Kinds::all_built_in().releases_of(resource, "").unwrap_or_default();
    let suspension =
        releases.iter().any(|release| release.policy.suspend).then(|| "spec.suspend to be lifted".to_owned());
    section("Waiting for", awaited.into_iter().chain(suspension).collect());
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
