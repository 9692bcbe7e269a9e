//! `evenkeel template`: prints what `helm template` prints.

use std::fmt::Write as _;
use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use bstr::ByteSlice;

use super::capability_args::CapabilityArgs;
use super::output::{Failure, print};
use crate::api::LONGEST_RELEASE_NAME;
use crate::chart::values::{self, Assignment};
use crate::chart::{self, Chart, File, Pattern, Release, Request};
use crate::manifest::{self, Manifest};
use crate::source;
use crate::template::{Chance, NoCluster};
use crate::yaml::{self, Map};

const EXAMPLES: &str = "\
No cluster is asked: `lookup` finds nothing, and .Capabilities holds Helm's defaults plus what the flags add.

Examples:
  evenkeel template web ./podinfo -n shop -f prod.yaml --set replicaCount=3
  evenkeel template web podinfo-6.14.1.tgz --show-only templates/deployment.yaml
  evenkeel template istio-cni cni -n istio-cni";

#[derive(clap::Args)]
#[command(allow_missing_positional = true, args_override_self = true, after_help = EXAMPLES)]
pub struct Args {
    /// The release's name
    #[arg(default_value = "release-name", value_parser = release_name)]
    name: String,
    /// A chart's folder, a .tgz archive, or the name of a bundled chart
    chart: String,
    /// The version of a bundled chart, exact or a range [default: the newest]
    #[arg(long, value_name = "VERSION")]
    version: Option<String>,
    /// The release's namespace
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// Set .Release.IsUpgrade instead of .Release.IsInstall
    #[arg(long)]
    is_upgrade: bool,
    #[command(flatten)]
    capabilities: CapabilityArgs,
    #[command(flatten)]
    values: ValueArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Values (each may be repeated; a flag lower in this list wins)")]
struct ValueArgs {
    /// Read values from a YAML file, or with `-` from standard input
    #[arg(short = 'f', long = "values", value_name = "FILE", value_delimiter = ',')]
    files: Vec<String>,
    /// Set values from JSON: 'a={"b":[1]},c=null', or one whole object
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// Set values: a.b=1,list[0].name=x,other={y,z}
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Like --set, but every value is text
    #[arg(long, value_name = "KEY=TEXT")]
    set_string: Vec<String>,
    /// Set a value to the text in a file
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// Set one value to everything after the `=`, commas and backslashes included
    #[arg(long, value_name = "KEY=TEXT")]
    set_literal: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct OutputArgs {
    /// Print only what these templates render, such as 'templates/*.yaml'; may be repeated
    #[arg(short, long, value_name = "PATH")]
    show_only: Vec<String>,
    /// Print the files under crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks, tests included
    #[arg(long)]
    no_hooks: bool,
    /// Leave out test hooks
    #[arg(long)]
    skip_tests: bool,
    /// If a template renders invalid YAML, print what it rendered
    #[arg(long)]
    debug: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let capabilities = args.capabilities.read()?;
    let values = args.values.read()?;
    let chart = load(&args.chart, args.version.as_deref())?;
    let namespace = if args.namespace.is_empty() { "default".into() } else { args.namespace };
    let release = Release { name: args.name, namespace, revision: 1, is_upgrade: args.is_upgrade };
    let chance = Chance::fresh();
    let request = Request {
        defaults: None,
        asked: &Default::default(),
        release: &release,
        values: &values,
        capabilities: &capabilities,
        chance: &chance,
        lookup: &NoCluster,
    };
    let rendered = chart.render(&request)?;
    let manifest = args.output.parse(rendered.files)?;
    print(&args.output.text(&rendered.crds, &manifest)?)?;
    // The process is about to end, and taking these apart piece by piece would only delay that.
    std::mem::forget((chart, manifest, rendered.defaults));
    Ok(ExitCode::SUCCESS)
}

fn release_name(name: &str) -> Result<String, String> {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    if name.len() <= LONGEST_RELEASE_NAME && name.split('.').all(is_label) {
        return Ok(name.to_owned());
    }
    Err(format!(
        "a release's name has at most {LONGEST_RELEASE_NAME} lower-case letters, digits, `-` and `.`, and starts and ends with a letter or digit"
    ))
}

/// As in Helm, a path that exists wins over a name, and has whatever version it has.
fn load(chart: &str, version: Option<&str>) -> Result<Arc<Chart>, Failure> {
    let path = Path::new(chart);
    let loaded = if path.is_dir() {
        Chart::from_folder(path)
    } else if chart.contains("://") {
        return Err(format!("{chart}: this command doesn't download charts; fetch it with `helm pull` first").into());
    } else if !path.exists() && !chart.contains(['/', '.']) {
        return Ok(source::bundled(chart, version)
            .map_err(|error| format!("there is no folder or file {chart}, and {error}"))?);
    } else {
        Chart::from_archive(&read_file(chart, chart::MAX_PACKED)?)
    };
    Ok(Arc::new(loaded.map_err(|error| format!("{chart}: {error}"))?))
}

/// The contents of a file, or of standard input for `-`.
fn read_file(path: &str, limit: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(limit as u64 + 1).read_to_end(&mut bytes);
    let length = if path == "-" {
        read(&mut io::stdin())
    } else {
        std::fs::File::open(path).and_then(|mut file| read(&mut file))
    };
    match length {
        Ok(length) if length > limit => Err(format!("{path} is larger than the limit of {} MiB", limit >> 20)),
        Ok(_) => Ok(bytes),
        Err(error) => Err(format!("cannot read {path}: {error}")),
    }
}

impl ValueArgs {
    /// The kind of flag decides which wins, whatever their order on the command line.
    fn read(&self) -> Result<Map, Failure> {
        let mut all = Map::new();
        for path in &self.files {
            let file = yaml::read_values(&read_file(path, yaml::MAX_BYTES)?);
            values::merge(&mut all, file.map_err(|error| format!("{path}: {error}"))?);
        }
        let text_of = |path: &str| {
            String::from_utf8(read_file(path, yaml::MAX_BYTES)?).map_err(|_| format!("{path} is not UTF-8 text"))
        };
        let flags = [
            ("--set-json", &self.set_json, Assignment::Json),
            ("--set", &self.set, Assignment::Typed),
            ("--set-string", &self.set_string, Assignment::Text),
            ("--set-file", &self.set_file, Assignment::File(&text_of)),
            ("--set-literal", &self.set_literal, Assignment::Literal),
        ];
        for (flag, lines, how) in flags {
            for line in lines {
                values::set(&mut all, line, how).map_err(|error| format!("{flag}: {error}"))?;
            }
        }
        Ok(all)
    }
}

impl OutputArgs {
    fn parse(&self, files: Vec<(String, String)>) -> Result<Manifest, Failure> {
        if !self.debug {
            return Manifest::from_files(files)
                .map_err(|error| format!("{error}\n\n--debug prints that output").into());
        }
        Manifest::from_files(files.clone()).or_else(|error| {
            if let manifest::Error::Yaml { path, .. } | manifest::Error::Shape { path, .. } = &error {
                files.iter().filter(|(name, _)| name == path).try_for_each(|(_, text)| print(text))?;
            }
            Err(error.into())
        })
    }

    fn text(&self, crds: &[File], manifest: &Manifest) -> Result<String, Failure> {
        let mut text = String::new();
        for crd in crds.iter().filter(|_| self.include_crds) {
            write!(text, "---\n# Source: {}\n{}\n", crd.name, crd.data.to_str_lossy())?;
        }
        for document in &manifest.documents {
            write!(text, "{document}")?;
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
        for hook in manifest.hooks.iter().filter(|_| !self.no_hooks) {
            if !(self.skip_tests && hook.events.iter().any(|event| event == "test")) {
                write!(text, "{}", hook.document)?;
            }
        }
        if self.show_only.is_empty() { Ok(text) } else { self.select(&text) }
    }

    /// Helm cuts its finished output again and goes by the `# Source` lines, which changes white space and drops all
    /// but the first document of a CRD file.
    fn select(&self, text: &str) -> Result<String, Failure> {
        fn source(document: &str) -> Option<&str> {
            document.split_once("# Source: ")?.1.split_once('/')?.1.split('\n').next()
        }
        let mut selected = String::new();
        for wanted in &self.show_only {
            let pattern =
                Pattern::parse(wanted).ok_or_else(|| format!("--show-only: {wanted} is a malformed pattern"))?;
            let before = selected.len();
            for (_, document) in manifest::split(text) {
                if source(document).is_some_and(|path| pattern.matches(path)) {
                    write!(selected, "---\n{document}\n")?;
                }
            }
            if selected.len() == before {
                return Err(format!("could not find template {wanted} in chart, or it renders nothing").into());
            }
        }
        Ok(selected)
    }
}
