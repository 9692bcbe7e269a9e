//! `evenkeel diff`.

mod admission;
mod findings;
mod live;
mod live_objects;
mod markdown;
mod objects;
mod offline;
mod summary;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use self::findings::Findings;
use super::capability_args::CapabilityArgs;
use super::cluster_args::ClusterArgs;
use super::files::{Checkout, FileArgs, Reader};
use super::operator_args::OperatorArgs;
use super::output::{Failure, Painter, REFUSED, block_on_comparison, print, print_json, print_problems};
use super::progress::Progress;
use crate::review::Deprecations;

pub(super) use summary::verdict;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if nothing at all would change, 1 if something would or may, and 2 on an error or a refusal.\n\
    It uses your own rights and stores nothing in the cluster. Give it the operator's --charts-dir and --watches-file."
)]
pub struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// Compare with the same paths in this Git commit, and use no cluster
    #[arg(long, value_name = "REF", conflicts_with = "against")]
    base: Option<String>,
    /// Compare with this file or folder, and use no cluster
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// The charts folder of the other side [default: the one that corresponds to --charts-dir, else that itself]
    #[arg(long, value_name = "DIR", requires = "against")]
    against_charts_dir: Option<PathBuf>,
    /// The form of the output. Text is coloured on a terminal, unless NO_COLOR is set
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    capabilities: CapabilityArgs,
    #[command(flatten)]
    operator: OperatorArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> ExitCode {
    block_on_comparison(async {
        let mut findings = compare(&args).await?;
        if let Some(version) = args.capabilities.kube_version()? {
            findings.warn_of_old_apis(&Deprecations::in_version(&version));
        }
        findings.differs = findings.has_changes();
        match args.output {
            Output::Json => print_json(&findings)?,
            Output::Text => print(&text::report(&findings, Painter::for_stdout()))?,
            Output::Markdown => print(&markdown::report(&findings))?,
        }
        let errors = findings.all_errors();
        print_problems(&[], &errors);
        Ok(if errors.is_empty() { u8::from(findings.differs) } else { REFUSED }.into())
    })
}

async fn compare(args: &Args) -> Result<Findings, Failure> {
    let progress = Progress::start();
    let capabilities = args.capabilities.read()?;
    let operator = args.operator.clone().with_all_kinds();
    let ours = Checkout::given(&args.files, &operator)?;
    let theirs = match (&args.base, &args.against) {
        (Some(revision), _) => ours.at_commit(&args.files, revision)?,
        (None, Some(other)) => ours.against(&args.files, other, args.against_charts_dir.as_deref())?,
        (None, None) => {
            let (api, namespace) = args.cluster.connect().await.map_err(|failure| {
                operator.own_fault_or(format!("{failure}; --base and --against need no cluster").into())
            })?;
            let mut files = Reader::new(&args.files, &ours, api, &namespace, &progress).read(ours).await?;
            let context = &mut files.operator.context;
            context.assumed_capabilities = args.capabilities.over(&*context.cluster.catalog().await?)?;
            return Box::pin(live::compare(files, &progress)).await;
        }
    };
    let reader = Reader::offline(&args.files, &ours, &progress)?;
    let (mut ours, mut theirs) = (reader.read(ours).await?, reader.read(theirs).await?);
    ours.operator.context.assumed_capabilities = Some(capabilities.clone());
    theirs.operator.context.assumed_capabilities = Some(capabilities);
    Box::pin(offline::compare(&theirs, ours, &progress)).await
}
