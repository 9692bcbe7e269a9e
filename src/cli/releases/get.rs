//! `evenkeel get`.

use std::process::ExitCode;

use serde_json::json;

use super::session::PlaceArgs;
use crate::cli::output::{Failure, block_on, print, print_json, print_text};
use crate::review::Summary;
use crate::yaml;

/// Without `-o wide`, a message is cut to this many characters.
const LONGEST_MESSAGE: usize = 72;

#[derive(clap::Args)]
pub struct Args {
    /// Only this resource, as NAME or KIND/NAME
    name: Option<String>,
    #[command(flatten)]
    place: PlaceArgs,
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
        let session = args.place.open().await?;
        let resources = session.resources();
        let found = match &args.name {
            Some(name) => vec![resources.find(name, args.place.namespace.is_none()).await?],
            None => resources.all().await?,
        };
        let mut all = Vec::new();
        for one in &found {
            all.push(resources.summary(&one.resource).await);
        }
        match args.output {
            Output::Json => print_json(&json!({"releases": all}))?,
            Output::Yaml => print(&format!("{}\n", yaml::write(&json!({"releases": all}))?.trim_end()))?,
            _ if all.is_empty() && session.namespace.is_empty() => eprintln!("No releases found."),
            _ if all.is_empty() => eprintln!("No releases found in the namespace {}.", session.namespace),
            output => print_text(&table(&all, session.namespace.is_empty(), output == Output::Wide))?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn table(all: &[Summary], has_namespaces: bool, is_wide: bool) -> String {
    let or_dash = |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("-".into());
    let row = |one: &Summary| {
        let states = [(one.suspended, "Suspended"), (one.held, "Held"), (one.pending, "Pending")];
        let states = Vec::from_iter(states.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word)).join(",");
        let mut why = crate::message::printable(&format!("{}: {}", one.headline.reason, one.headline.message));
        if !is_wide && let Some((end, _)) = why.char_indices().nth(LONGEST_MESSAGE) {
            why.replace_range(end.., "…");
        }
        [
            or_dash(Some(one.namespace.clone())),
            one.kind.clone(),
            one.name.clone(),
            if one.ready { "True" } else { "False" }.into(),
            or_dash(one.revision.map(|revision| revision.to_string())),
            or_dash(one.chart_version.clone()),
            or_dash(Some(states)),
            or_dash(one.plan_id.clone()),
            why,
        ]
    };
    let titles = ["NAMESPACE", "KIND", "NAME", "READY", "REVISION", "VERSION", "STATE", "PLAN", "WHY"];
    let rows: Vec<_> = [titles.map(String::from)].into_iter().chain(all.iter().map(row)).collect();
    let columns = (0..titles.len())
        .filter(|at| (titles[*at] != "NAMESPACE" || has_namespaces) && (titles[*at] != "PLAN" || is_wide));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let columns: Vec<_> = columns.map(|column| (column, width(column))).collect();
    let line =
        |row: &[String; 9]| String::from_iter(columns.iter().map(|(at, width)| format!("{:width$}   ", row[*at])));
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}
