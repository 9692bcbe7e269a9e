//! `evenkeel render`.

use std::process::ExitCode;

use futures::{StreamExt, stream};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::capability_args::CapabilityArgs;
use super::files::{Checkout, FileArgs, Files, Reader};
use super::operator_args::OperatorArgs;
use super::output::{Failure, RELEASES_AT_ONCE, block_on, print, print_json, print_problems};
use super::progress::Progress;
use crate::manifest::ObjectKey;
use crate::message::printable;
use crate::reconcile::Desired;
use crate::review::{Rendering, render_offline};
use crate::yaml;

#[derive(clap::Args)]
#[command(after_help = "No cluster is asked: references come from the same files, and `lookup` finds nothing.\n\
    Secrets are printed as they are, as by `helm template`.\n\
    A release that fails is reported, the others are printed, and the exit code is 1.")]
pub struct Args {
    #[command(flatten)]
    files: FileArgs,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Output,
    #[command(flatten)]
    capabilities: CapabilityArgs,
    #[command(flatten)]
    operator: OperatorArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    Yaml,
    Json,
}

/// What `-o json` prints. The releases are kept as text, which takes a fraction of the memory.
#[derive(Default, Serialize)]
struct Report {
    releases: Vec<Box<RawValue>>,
    warnings: Vec<String>,
    errors: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let progress = Progress::start();
        let capabilities = args.capabilities.read()?;
        let checkout = Checkout::given(&args.files, &args.operator.with_all_kinds())?;
        let mut files = Reader::offline(&args.files, &checkout, &progress)?.read(checkout).await?;
        files.operator.context.assumed_capabilities = Some(capabilities);
        let mut report = Report::of(&files);
        let releases = report.releases_in(&files, args.output).await?;

        let render = async |desired| (desired, render_offline(&files.operator.context, desired).await);
        let mut renderings = stream::iter(&releases).map(render).buffered(RELEASES_AT_ONCE).enumerate();
        while let Some((index, (desired, rendering))) = renderings.next().await {
            if args.output == Output::Yaml {
                progress.clear();
            }
            report.add(desired, rendering, args.output)?;
            progress.say(format_args!("Releases rendered: {} of {}", index + 1, releases.len()));
        }
        progress.clear();
        if args.output == Output::Json {
            print_json(&report)?;
        }
        print_problems(&report.warnings, &report.errors);
        Ok(if report.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}

impl Report {
    /// A report of what is wrong with the files apart from their resources.
    fn of(files: &Files) -> Self {
        let mut report = Self { warnings: files.warnings.clone(), ..Self::default() };
        for gap in &files.gaps {
            if gap.is_error {
                report.errors.push(format!("{}: {}", gap.subject, gap.why));
            } else {
                report.warnings.push(format!("{} is not followed: {}", gap.subject, gap.why));
            }
        }
        for (key, refusal) in files.refusals.iter().filter(|(key, _)| !files.resources.contains(key)) {
            report.errors.push(format!("{}: {}", key.title(), files.in_file(key, refusal)));
        }
        if files.resources.is_empty() && report.errors.is_empty() {
            report.errors.push(files.none_found());
        }
        report
    }

    /// The releases of the resources that have no fault. The others are reported.
    async fn releases_in(&mut self, files: &Files, output: Output) -> Result<Vec<Desired>, Failure> {
        let mut releases = Vec::new();
        for planned in files.plan(&[]).await? {
            let key = ObjectKey::of(&planned.resource);
            match files.fault_of(&planned) {
                Some(fault) => {
                    let release = planned.releases.iter().flatten().next().map(|desired| desired.id.to_string());
                    self.fail(&key.title(), &release.unwrap_or_default(), &files.in_file(&key, &fault), output)?;
                }
                None => releases.extend(planned.releases.into_iter().flatten()),
            }
        }
        Ok(releases)
    }

    /// YAML is printed at once.
    fn add(&mut self, desired: &Desired, rendering: Result<Rendering, String>, output: Output) -> Result<(), Failure> {
        let (resource, release) = (desired.owner.to_string(), desired.id.to_string());
        let Rendering { crds, text, objects, warnings } = match rendering {
            Ok(rendering) => rendering,
            Err(error) => return self.fail(&resource, &release, &error, output),
        };
        self.warnings.extend(warnings.iter().map(|warning| format!("{resource}: {warning}")));
        if output == Output::Json {
            let objects = Vec::from_iter(crds.into_iter().chain(objects));
            let entry = json!({"resource": resource, "release": release, "objects": objects, "warnings": warnings, "errors": []});
            self.releases.push(to_raw_value(&entry)?);
            return Ok(());
        }
        let mut head = printable(&format!("# {resource}: the release {release}")) + "\n";
        for crd in &crds {
            head += &format!("---\n{}\n", yaml::write(crd)?.trim_end());
        }
        Ok(print(&(head + &text))?)
    }

    fn fail(&mut self, resource: &str, release: &str, error: &str, output: Output) -> Result<(), Failure> {
        self.errors.push(format!("{resource}: {error}"));
        if output == Output::Json {
            let entry =
                json!({"resource": resource, "release": release, "objects": [], "warnings": [], "errors": [error]});
            self.releases.push(to_raw_value(&entry)?);
        }
        Ok(())
    }
}
