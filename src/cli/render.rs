//! `evenkeel render`.

use std::process::ExitCode;

use serde_json::json;

use super::capability_args::CapabilityArgs;
use super::files::{self, FileArgs};
use super::operator_args::OperatorArgs;
use super::output::{Failure, block_on, print, print_json};
use crate::api::Owner;
use crate::cluster::Api;
use crate::review::{Rendering, render_offline};
use crate::yaml;

#[derive(clap::Args)]
#[command(after_help = "No cluster is asked: references come from the same files, and `lookup` finds nothing.\n\
    Secrets are printed as they are, as by `helm template`.")]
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Yaml,
    Json,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let objects = files::read(&args.files.paths)?;
        let mut operator = args.operator.open(Api::offline()?, |_| {})?;
        operator.context.assumed_capabilities = Some(args.capabilities.read()?);
        let namespace = args.files.resource_namespace.as_deref().unwrap_or("default");
        let resources = files::sort_out(&mut operator, objects, namespace).await?;
        if resources.is_empty() {
            return Err(files::none_found(&operator));
        }
        let (mut all_text, mut releases) = (String::new(), Vec::new());
        for planned in files::plan_offline(&operator, resources, &[]).await? {
            let about = |problem: String| format!("{}: {problem}", Owner::of(&planned.resource));
            for desired in planned.releases.map_err(|failure| about(failure.message))? {
                let Rendering { crds, text, objects } =
                    render_offline(&operator.context, &desired).await.map_err(about)?;
                all_text += &crate::message::printable(&format!("# {}: the release {}", desired.owner, desired.id));
                all_text += "\n";
                for crd in &crds {
                    all_text += &format!("---\n{}\n", yaml::write(crd)?.trim_end());
                }
                all_text += &text;
                let (resource, release) = (desired.owner.to_string(), desired.id.to_string());
                releases.push(json!({"resource": resource, "release": release, "objects": ([crds, objects].concat())}));
            }
        }
        match args.output {
            Output::Yaml => print(&all_text)?,
            Output::Json => print_json(&json!({"releases": releases}))?,
        }
        Ok(ExitCode::SUCCESS)
    })
}
