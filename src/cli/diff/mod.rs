//! `evenkeel diff`.

mod admission;
mod report;

use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::capability_args::CapabilityArgs;
use super::cluster_args::ClusterArgs;
use super::files::{self, FileArgs};
use super::operator_args::OperatorArgs;
use super::output::{Failure, block_on, print, print_json};
use crate::api::Owner;
use crate::cluster::Api;
use crate::message::printable;
use crate::reconcile::Desired;
use crate::review::{Preview, Side, preview_live, preview_offline};
use crate::runtime::{Operator, Planned, if_applied};

const REFUSED: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if nothing would change, 1 if something would, and 2 on an error or a refusal.\n\
    It uses your own rights and stores nothing. Give it the operator's --charts-dir and --watches-file.")]
pub struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// Compare with the resources in this file or folder, and use no cluster
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// The charts folder of the other side [default: the one that corresponds to --charts-dir, else that itself]
    #[arg(long, value_name = "DIR", requires = "against")]
    against_charts_dir: Option<PathBuf>,
    /// The form of the output. Text is coloured on a terminal, unless NO_COLOR is set
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    operator: OperatorArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten, next_help_heading = "With --against")]
    capabilities: CapabilityArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> ExitCode {
    block_on(compare(args)).unwrap_or_else(|failure| {
        eprintln!("Error: {}", printable(&failure.to_string()));
        ExitCode::from(REFUSED)
    })
}

async fn compare(args: Args) -> Result<ExitCode, Failure> {
    let objects = files::read(&args.files.paths)?;
    let previews = match &args.against {
        Some(other) => Box::pin(with_checkout(&args, objects, other)).await?,
        None => with_cluster(&args, objects).await?,
    };
    let differs = previews.iter().any(|preview| preview.differs);
    let is_coloured = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    match args.output {
        Output::Json => print_json(&json!({"differs": differs, "releases": previews}))?,
        Output::Text => print(&report::text(&previews, is_coloured))?,
        Output::Markdown => print(&report::markdown(&previews))?,
    }
    let mut code = u8::from(differs);
    for (preview, error) in previews.iter().flat_map(|preview| preview.errors.iter().map(move |error| (preview, error)))
    {
        eprintln!("Error: {}", printable(&format!("{}: {error}", preview.resource)));
        code = REFUSED;
    }
    Ok(code.into())
}

fn refused(resource: &Value, error: String) -> Preview {
    Preview { resource: Owner::of(resource).to_string(), errors: vec![error], ..Preview::default() }
}

async fn with_cluster(args: &Args, objects: Vec<(PathBuf, Value)>) -> Result<Vec<Preview>, Failure> {
    let (api, context_namespace) =
        args.cluster.connect().await.map_err(|failure| args.operator.own_fault_or(failure))?;
    let mut operator = args.operator.open(api, |_| {})?;
    let namespace = args.files.resource_namespace.as_deref().unwrap_or(&context_namespace);
    let (resources, mut previews) = (files::sort_out(&mut operator, objects, namespace).await?, Vec::new());
    if resources.is_empty() {
        return Err(files::none_found(&operator));
    }
    let (mut admitted, mut warnings) = (Vec::new(), HashMap::new());
    for resource in &resources {
        match admission::admit(&operator, resource).await {
            Ok((stored, warning)) => {
                warnings.extend(warning.map(|warning| (Owner::of(&stored), warning)));
                admitted.push(stored);
            }
            Err(error) => previews.push(refused(resource, error)),
        }
    }
    for Planned { resource, releases } in if_applied(&operator, admitted, &[]).await? {
        for desired in
            releases.map_err(|failure| previews.push(refused(&resource, failure.message))).unwrap_or_default()
        {
            let mut preview = preview_live(&mut operator.context, &resource, desired).await;
            preview.warnings.extend(warnings.get(&Owner::of(&resource)).cloned());
            previews.push(preview);
        }
    }
    Ok(previews)
}

/// The folder that lies to `other` as the charts folder lies to the first of our own paths, if there is one.
fn corresponding_charts(args: &Args, other: &Path) -> Option<PathBuf> {
    let (own, charts) =
        (args.files.paths.first()?.canonicalize().ok()?, args.operator.charts_dir()?.canonicalize().ok()?);
    let (up, rest) =
        own.ancestors().enumerate().find_map(|(up, folder)| Some((up, charts.strip_prefix(folder).ok()?)))?;
    Some(other.canonicalize().ok()?.ancestors().nth(up)?.join(rest)).filter(|folder| folder.is_dir())
}

async fn with_checkout(args: &Args, objects: Vec<(PathBuf, Value)>, other: &Path) -> Result<Vec<Preview>, Failure> {
    let namespace = args.files.resource_namespace.as_deref().unwrap_or("default");
    let charts = args.against_charts_dir.clone().or_else(|| corresponding_charts(args, other));
    let other_args = args.operator.with_charts_dir(charts.or(args.operator.charts_dir().map(Path::to_owned)));
    let mut ours = args.operator.open(Api::offline()?, |_| {})?;
    let mut theirs = other_args.open(Api::offline()?, |_| {})?;
    ours.context.assumed_capabilities = Some(args.capabilities.read()?);
    theirs.context.assumed_capabilities = Some(args.capabilities.read()?);
    let resources = files::sort_out(&mut ours, objects, namespace).await?;
    let earlier = files::sort_out(&mut theirs, files::read(&[other.into()])?, namespace).await?;
    if resources.is_empty() && earlier.is_empty() {
        return Err(files::none_found(&ours));
    }
    let mut earlier = if_applied(&theirs, earlier, &[]).await?;
    let mut previews = Vec::new();
    for Planned { resource, releases } in files::plan_offline(&ours, resources, &earlier).await? {
        let old = earlier.extract_if(.., |old| Owner::of(&old.resource) == Owner::of(&resource)).next();
        let old = old.and_then(|old| old.releases.ok()).unwrap_or_default();
        let new = releases.map_err(|failure| failure.message);
        match new.and_then(|new| admission::check_identity(&ours, &resource, &old, &new).map(|()| new)) {
            Ok(new) => previews.extend(compare_releases(&theirs, old, &ours, &new).await),
            Err(error) => previews.push(refused(&resource, error)),
        }
    }
    for gone in earlier {
        previews.extend(compare_releases(&theirs, gone.releases.unwrap_or_default(), &ours, &[]).await);
    }
    Ok(previews)
}

/// Compares the releases of one resource. A resource's first release is its first on both sides, wherever it moves.
async fn compare_releases(theirs: &Operator, mut old: Vec<Desired>, ours: &Operator, new: &[Desired]) -> Vec<Preview> {
    let mut previews = Vec::new();
    for (index, desired) in new.iter().enumerate() {
        let earlier = old.extract_if(.., |old| index == 0 || old.id.name == desired.id.name).next();
        let before = earlier.as_ref().map(|desired| Side { context: &theirs.context, desired });
        previews.extend(Box::pin(preview_offline(before, Some(Side { context: &ours.context, desired }))).await);
    }
    for desired in &old {
        previews.extend(Box::pin(preview_offline(Some(Side { context: &theirs.context, desired }), None)).await);
    }
    previews
}
