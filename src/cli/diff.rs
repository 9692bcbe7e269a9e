//! `evenkeel diff`.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::operator_args::OperatorArgs;
use super::output::{Failure, block_on, ignore_broken_pipe};
use crate::api::Owner;
use crate::kinds::Surroundings;
use crate::reconcile::{Desired, Preview, preview};
use crate::runtime::Operator;
use crate::{manifest, yaml};

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if no revision would be made, 1 if one would, and 2 on an error.\n\
    It reads with your own rights and writes nothing. Give it the operator's --charts-dir and --watches-file.")]
pub struct Args {
    /// A file of resources, or - for standard input. Other kinds in it are passed over
    #[arg(short = 'f', long = "filename", value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The namespace of resources that name none [default: the kubeconfig's]
    #[arg(short = 'n', value_name = "NAME")]
    resource_namespace: Option<String>,
    /// The form of the output. Text is coloured on a terminal, unless NO_COLOR is set
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    operator: OperatorArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Text,
    Json,
}

pub fn run(args: Args) -> ExitCode {
    block_on(compare(args)).unwrap_or_else(|failure| {
        eprintln!("Error: {failure}");
        ExitCode::from(2)
    })
}

fn read(file: &Path) -> Result<Vec<Value>, Failure> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(yaml::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(manifest::flatten(yaml::read_objects(yaml::decode(&bytes)?)?))
}

/// The releases that a resource from a file would ask for, once it is applied. There are none for a kind not served.
async fn releases_of(
    operator: &Operator,
    mut resource: Value,
    default_namespace: &str,
) -> Result<Vec<Desired>, Failure> {
    let Some(kind) = operator.kinds.of(&resource) else { return Ok(Vec::new()) };
    let (owner, catalog) = (Owner::of(&resource), operator.context.cluster.catalog().await?);
    if owner.name.is_empty() {
        return Err(format!("a {} has no metadata.name", owner.kind).into());
    }
    let is_namespaced = kind.served_as(&catalog).map_or(kind.is_namespaced(), |served| served.namespaced);
    if !is_namespaced || owner.namespace.is_empty() {
        resource["metadata"]["namespace"] = if is_namespaced { default_namespace } else { "" }.into();
    }
    let desired = kind.checked(&resource, &Surroundings::new(&operator.context.settings.namespace, &[]));
    Ok(desired.map_err(|failure| failure.about(&owner))?.releases)
}

async fn compare(args: Args) -> Result<ExitCode, Failure> {
    let mut resources = Vec::new();
    for file in &args.files {
        resources.extend(read(file).map_err(|error| format!("{}: {error}", file.display()))?);
    }
    let (mut operator, context_namespace) = args.operator.open(|_| {}).await?;
    let namespace = args.resource_namespace.unwrap_or(context_namespace);
    let mut previews = Vec::new();
    for resource in resources {
        for desired in releases_of(&operator, resource, &namespace).await? {
            previews.push(preview(&mut operator.context, desired).await?);
        }
    }
    if previews.is_empty() {
        let kinds: Vec<_> = operator.kinds.iter().map(|kind| kind.name()).collect();
        return Err(format!("found no {}; --kinds and --watches-file say which kinds count", kinds.join(" or ")).into());
    }
    let differs = previews.iter().any(|preview| preview.revision.is_some());
    let mut out = std::io::stdout().lock();
    let coloured = out.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let printed = match args.output {
        Output::Json => writeln!(out, "{:#}", json!({"differs": differs, "releases": previews})),
        Output::Text => previews.iter().try_for_each(|preview| print(&mut out, preview, coloured)),
    };
    ignore_broken_pipe(printed)?;
    Ok(u8::from(differs).into())
}

fn print(out: &mut impl Write, preview: &Preview, coloured: bool) -> std::io::Result<()> {
    let paint = |code: u8, text: &str| if coloured { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() };
    let verdict = match preview.revision.zip(preview.reason) {
        None if preview.suspended => "suspended, so no revision".into(),
        None => "no change, no revision".into(),
        Some((revision, reason)) if preview.changes.is_empty() => {
            format!("makes revision {revision} ({reason}), which changes no object")
        }
        Some((revision, reason)) => format!("makes revision {revision} ({reason})"),
    };
    writeln!(out, "{}", paint(1, &format!("{}: {verdict}", preview.resource)))?;
    if preview.regenerates {
        writeln!(out, "The chart draws its random values and times again. They aren't shown as changes.")?;
    }
    for change in &preview.changes {
        writeln!(out, "\n{}", paint(1, &format!("{}/{} {}", change.kind, change.name, change.change)))?;
        for line in change.diff.lines() {
            let colour = [('+', 32), ('-', 31), ('@', 36)].into_iter().find(|(mark, _)| line.starts_with(*mark));
            writeln!(out, "{}", colour.map_or_else(|| line.to_owned(), |(_, code)| paint(code, line)))?;
        }
    }
    Ok(())
}
