//! `evenkeel get`.

use crate::session::Session;
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use futures::StreamExt;
use futures::future::{select_ok, try_join_all};
use futures::stream::FuturesUnordered;
use serde_json::json;

use super::place_args::FleetArgs;
use super::table::Table;
use crate::cli::output::{Failure, block_on, print, print_json, print_problems};
use crate::review::fleet::{Fleet, Reach};
use crate::review::{Headline, State, Summary};
use crate::yaml;

/// Clusters that answer within this time of each other are printed together, so that their columns line up.
const GRACE: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
#[command(after_help = "A cluster that can't be read is reported, the others are listed, and the exit code is 1.\n\
    `outdated` is known only where the operator itself reads the list of a chart's versions.")]
pub struct Args {
    #[command(flatten)]
    fleet: FleetArgs,
    /// Only the releases that are in one of these states
    #[arg(long = "state", value_name = "STATES", value_delimiter = ',', ignore_case = true)]
    states: Vec<State>,
    /// Go on, and print each release again when it changes
    #[arg(short, long)]
    watch: bool,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    Text,
    Wide,
    Json,
    Yaml,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let contexts = args.fleet.context_names()?;
        let has_contexts = !args.fleet.contexts.is_empty();
        let table = Table::new(has_contexts, args.fleet.place.all_namespaces, args.output == Output::Wide);
        if args.watch { watch(&args, &contexts, table).await } else { list(&args, &contexts, table).await }
    })
}

/// The releases of one cluster, and the namespace that was looked in.
async fn read(args: &Args, context: &str) -> Result<(Vec<Summary>, String), Failure> {
    let session = args.fleet.open(context).await.map_err(|failure| in_context(context, failure))?;
    let mut all = session.resources().summaries(&args.fleet.find_in(&session).await?).await;
    all.retain(|one| one.has_any_of(&args.states));
    all.iter_mut().for_each(|one| one.context = Some(context.to_owned()).filter(|context| !context.is_empty()));
    Ok((all, session.namespace))
}

fn in_context(context: &str, failure: Failure) -> Failure {
    if context.is_empty() { failure } else { format!("the context {context}: {failure}").into() }
}

async fn list(args: &Args, contexts: &[String], mut table: Table) -> Result<ExitCode, Failure> {
    let is_table = matches!(args.output, Output::Text | Output::Wide);
    let mut reading = FuturesUnordered::from_iter(
        contexts.iter().enumerate().map(async |(index, context)| (index, read(args, context).await)),
    );
    let (mut unprinted, mut errors, mut namespace, mut count) = (BTreeMap::new(), BTreeMap::new(), String::new(), 0);
    loop {
        let next = tokio::time::timeout(GRACE, reading.next()).await;
        if is_table && !matches!(next, Ok(Some(_))) {
            print(&table.lines(std::mem::take(&mut unprinted).values().flatten()))?;
        }
        match next {
            Ok(Some((index, Ok((found, looked_in))))) => {
                (count, namespace) = (count + found.len(), looked_in);
                unprinted.insert(index, found);
            }
            Ok(Some((_, Err(failure)))) if args.fleet.contexts.is_empty() => return Err(failure),
            Ok(Some((index, Err(failure)))) => drop(errors.insert(index, failure.to_string())),
            Ok(None) => break,
            Err(_) => {}
        }
    }
    let mut report = json!({"releases": Vec::from_iter(unprinted.values().flatten())});
    if !args.fleet.contexts.is_empty() {
        report["errors"] =
            errors.iter().map(|(index, error)| json!({"context": contexts[*index], "error": error})).collect();
    }
    match args.output {
        Output::Json => print_json(&report)?,
        Output::Yaml => print(&format!("{}\n", yaml::write(&report)?.trim_end()))?,
        Output::Text | Output::Wide => {}
    }
    if count == 0 && errors.is_empty() && (is_table || args.fleet.selector.is_some()) {
        eprintln!("{}", crate::message::printable(&none_found(args, &namespace)));
    }
    print_problems(&[], &Vec::from_iter(errors.values().cloned()));
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn none_found(args: &Args, namespace: &str) -> String {
    let mut words = "No releases found".to_owned();
    words.extend((!namespace.is_empty()).then(|| format!(" in the namespace {namespace}")));
    words.extend(args.fleet.selector.iter().map(|selector| format!(" with the labels {selector}")));
    let states = Vec::from_iter(args.states.iter().map(|state| format!("{state:?}").to_lowercase())).join(" or ");
    words.extend((!states.is_empty()).then(|| format!(" that are {states}")));
    words + "."
}

/// A release is printed once more when it leaves the states that are asked for, and when it is deleted.
async fn watch(args: &Args, contexts: &[String], mut table: Table) -> Result<ExitCode, Failure> {
    let mut sessions = try_join_all(contexts.iter().map(|context| args.fleet.open_to_follow(context))).await?;
    let mut named = None;
    // A fault in the arguments shows at once. Among several clusters, it can't be told from one that is down.
    if args.fleet.contexts.is_empty() || args.fleet.name.is_some() {
        let find = async |session| Ok::<_, Failure>((session, args.fleet.find_in(session).await?));
        let (session, found) = select_ok(sessions.iter().map(|session| Box::pin(find(session)))).await?.0;
        named = found.first().filter(|_| args.fleet.name.is_some()).map(|found| session.summary_of(found));
    }
    if let Some(named) = named.as_ref().filter(|named| !named.namespace.is_empty()) {
        sessions.iter_mut().for_each(|session| session.namespace.clone_from(&named.namespace));
    }
    let scopes = sessions.iter().map(Session::scope).collect();
    let (fleet, mut shown, mut reaches) = (Fleet::follow(scopes), BTreeMap::new(), BTreeMap::new());
    let mut changes = fleet.changes();
    loop {
        changes.changed().await?;
        tokio::time::sleep(GRACE).await;
        changes.mark_unchanged();
        let mut news = Vec::new();
        for cluster in &fleet.clusters {
            let reach = cluster.reach();
            tell_of_reach(cluster.context(), reaches.insert(cluster.context(), reach.clone()).as_ref(), &reach);
            if reach == Reach::Up {
                let rows = cluster.rows();
                let all = rows
                    .iter()
                    .map(|row| &row.summary)
                    .filter(|one| named.as_ref().is_none_or(|named| named.title() == one.title()));
                news.extend(changed(shown.entry(cluster.context()).or_default(), all, &args.states));
            }
        }
        news.iter_mut().for_each(|one| drop(one.context.take_if(|context| context.is_empty())));
        match args.output {
            Output::Json => news.iter().try_for_each(|one| print(&format!("{}\n", json!(one))))?,
            Output::Yaml => news.iter().try_for_each(|one| {
                print(&format!("---\n{}\n", yaml::write(&json!(one)).unwrap_or_default().trim_end()))
            })?,
            Output::Text | Output::Wide => print(&table.lines(&news))?,
        }
    }
}

fn tell_of_reach(context: &str, before: Option<&Reach>, now: &Reach) {
    let cluster = if context.is_empty() { "the cluster".into() } else { format!("the context {context}") };
    match (before, now) {
        (Some(Reach::Down(_)), Reach::Up) => eprintln!("Note: {cluster} is up again"),
        (Some(Reach::Down(_)), _) => {}
        (_, Reach::Down(why)) => print_problems(&[format!("{cluster} is down: {why}")], &[]),
        _ => {}
    }
}

/// The releases to print. `shown` has those that were last printed in one of `states`, by their titles.
fn changed<'a>(
    shown: &mut BTreeMap<String, Summary>,
    all: impl Iterator<Item = &'a Summary>,
    states: &[State],
) -> Vec<Summary> {
    let (mut before, mut news) = (std::mem::take(shown), Vec::new());
    for one in all {
        let is_news = before.remove(&one.title()).map_or(one.has_any_of(states), |old| json!(old) != json!(one));
        news.extend(is_news.then(|| one.clone()));
        shown.extend(one.has_any_of(states).then(|| (one.title(), one.clone())));
    }
    let headline = Headline { reason: "Deleted".into(), message: "the resource is gone, or no longer selected".into() };
    news.extend(before.into_values().map(|gone| Summary {
        ready: false,
        states: [].into(),
        headline: headline.clone(),
        ..gone
    }));
    news
}
