//! `render` and `diff` on a Flux repository, beside a script that runs kustomize and Helm.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use tempfile::TempDir;

use crate::support::server::Server;
use crate::support::{Output, Program, Value, json, run};
use crate::{oracle, registry};

const ROUNDS: usize = 3;
const OWN_RELEASES: usize = 68;
const OWN_ENTRY: &str = "cluster";

#[derive(clap::Args)]
pub struct RepositoryArgs {
    /// For the part `repository`: a Flux repository whose charts come from OCIRepositories with tags [default: our own]
    #[arg(long, requires = "entry")]
    repository: Option<PathBuf>,
    /// The entry folder of --repository
    #[arg(long)]
    entry: Option<String>,
    /// A chart that --repository uses, with its dependencies. Our own stands in for all others
    #[arg(long)]
    repository_chart: Option<PathBuf>,
}

/// A committed copy of a repository whose sources are on loopback.
struct Checkout {
    folder: TempDir,
    root: PathBuf,
    entry: String,
    allowed: String,
}

pub fn measure(args: &RepositoryArgs, stand_in: &Path) {
    let server = registry::start(args.repository_chart.as_deref(), stand_in);
    let files = args
        .repository
        .as_deref()
        .map_or_else(|| own_files(OWN_RELEASES), |folder| Vec::from_iter(registry::files_in(folder)));
    let checkout = Checkout::new(files, args.entry.as_deref().unwrap_or(OWN_ENTRY), &server);
    let (script, releases) = checkout.script();
    let failures = two_at_a_time(&script);
    let (mut scripts, mut renders, mut diffs, mut peak) = (Vec::new(), Vec::new(), Vec::new(), 0.0);
    for round in 0..ROUNDS {
        scripts.push(timed(|| two_at_a_time(&script)).0);
        let (seconds, (output, mebibytes)) = timed(|| checkout.evenkeel("render -o json", round));
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        let found =
            report["releases"].as_array().unwrap().iter().map(|release| release["resource"].as_str().unwrap().into());
        assert_eq!(BTreeSet::from_iter(found), releases);
        assert_eq!(report["errors"].as_array().unwrap().len(), failures, "{}", output.stderr);
        renders.push(seconds);
        checkout.change_one_line();
        let (seconds, (output, of_diff)) = timed(|| checkout.evenkeel("diff --base HEAD", round));
        assert!(output.code == Some(1) && output.stdout.starts_with("1 of "), "{output:#?}");
        diffs.push(seconds);
        peak = mebibytes.max(of_diff).max(peak);
        checkout.git("reset -q --hard");
    }
    let [script, render, diff] = [scripts, renders, diffs].map(median);
    println!(
        "repository: {} releases, of which {failures} fail in Helm too; the script takes {script:.1} s",
        releases.len()
    );
    println!("render, with an empty cache: {render:.1} s, {:.2} of the script's time", render / script);
    println!("diff of one line, with a warm cache: {diff:.2} s, {:.3} of the script's time", diff / script);
    println!("peak memory: {peak:.0} MiB");

    let [small, large] = [OWN_RELEASES, 10 * OWN_RELEASES].map(|releases| {
        let checkout = Checkout::new(own_files(releases), OWN_ENTRY, &server);
        let (seconds, (output, mebibytes)) = timed(|| checkout.evenkeel("render", 0));
        output.success();
        (seconds, mebibytes)
    });
    println!(
        "ten times the releases of our own repository: {:.1}x the time, and {:.0} MiB",
        large.0 / small.0,
        large.1
    );
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let (start, outcome) = (Instant::now(), work());
    (start.elapsed().as_secs_f64(), outcome)
}

fn median(mut all: Vec<f64>) -> f64 {
    all.sort_by(f64::total_cmp);
    all[all.len() / 2]
}

/// Returns how many of the commands have failed.
fn two_at_a_time(commands: &[Vec<String>]) -> usize {
    let (next, failures) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while let Some(words) = commands.get(next.fetch_add(1, Ordering::Relaxed)) {
            let has_failed = run(Command::new(&words[0]).args(&words[1..])).code != Some(0);
            failures.fetch_add(has_failed.into(), Ordering::Relaxed);
        }
    };
    std::thread::scope(|scope| drop([scope.spawn(work), scope.spawn(work)]));
    failures.into_inner()
}

/// Each release has a Kustomization and an OCIRepository of its own.
fn own_files(releases: usize) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for name in (0..releases).map(|index| format!("app-{index}")) {
        let object = |api_version, kind, spec| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "apps"}, "spec": spec});
        let own = json!({"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"});
        let kustomization = json!({"interval": "1h", "prune": true, "path": format!("apps/{name}"), "sourceRef": own});
        let source = json!({"interval": "1h", "url": "oci://charts/service", "ref": {"tag": "1.0.0"}});
        let release =
            json!({"interval": "1h", "chartRef": {"kind": "OCIRepository", "name": name}, "values": {"name": name}});
        let all = [
            (
                format!("{OWN_ENTRY}/{name}.yaml"),
                object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", kustomization),
            ),
            (format!("apps/{name}/source.yaml"), object("source.toolkit.fluxcd.io/v1", "OCIRepository", source)),
            (format!("apps/{name}/helmrelease.yaml"), object("helm.toolkit.fluxcd.io/v2", "HelmRelease", release)),
            (format!("apps/{name}/kustomization.yaml"), json!({"resources": ["source.yaml", "helmrelease.yaml"]})),
        ];
        files.extend(all.map(|(path, content)| (path, serde_yaml::to_string(&content).unwrap().into())));
    }
    files
}

impl Checkout {
    fn new(files: Vec<(String, Vec<u8>)>, entry: &str, server: &Server) -> Self {
        let (folder, allowed) = (TempDir::new().unwrap(), server.url.replace("http://", "oci://"));
        let checkout = Self { root: folder.path().join("files"), folder, entry: entry.into(), allowed };
        for (path, content) in files {
            let file = checkout.root.join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            let on_loopback =
                String::from_utf8(content).map(|text| text.replace("oci://", &format!("{}/", checkout.allowed)));
            fs::write(file, on_loopback.map_or_else(|error| error.into_bytes(), String::into_bytes)).unwrap();
        }
        checkout.git("init -q");
        checkout.git("add -Af");
        checkout.git("-c user.name=test -c user.email=test@example.com commit -qm files");
        checkout
    }

    fn git(&self, arguments: &str) {
        run(Command::new("git").args(arguments.split(' ')).current_dir(&self.root)).success();
    }

    /// The script's commands, and the titles of the HelmReleases. The script is given each release's values for free.
    fn script(&self) -> (Vec<Vec<String>>, BTreeSet<String>) {
        let applied = oracle::applied(&self.root, &self.entry, &[]).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let [kustomize, helm] =
            [Program::Kustomize, Program::Helm4].map(|program| program.path().unwrap().display().to_string());
        let (mut commands, mut releases) = (Vec::new(), BTreeSet::new());
        for (index, (title, object)) in applied.iter().enumerate() {
            let (metadata, spec) = (&object["metadata"], &object["spec"]);
            if oracle::is_kustomization(object) {
                let path = self.root.join(text(&spec["path"]));
                let words = format!("{kustomize} build --load-restrictor LoadRestrictionsNone {}", path.display());
                commands.extend(path.join("kustomization.yaml").exists().then_some(words));
            } else if object["kind"] == "HelmRelease" {
                let (name, namespace) = (text(&metadata["name"]), text(&metadata["namespace"]));
                let source =
                    &applied[&format!("OCIRepository {namespace}/{}", text(&spec["chartRef"]["name"]))]["spec"];
                let values = self.folder.path().join(format!("{index}.json"));
                fs::write(&values, spec["values"].to_string()).unwrap();
                let chart = format!("{} --version {} --plain-http", text(&source["url"]), text(&source["ref"]["tag"]));
                commands.push(format!(
                    "{helm} template {name} {chart} -n {namespace} --include-crds -f {}",
                    values.display()
                ));
                releases.insert(title.clone());
            }
        }
        (commands.iter().map(|line| line.split(' ').map(String::from).collect()).collect(), releases)
    }

    /// Adds a value to one HelmRelease, if possible to one of app-template, whose values have `controllers`.
    fn change_one_line(&self) {
        let files = registry::files_in(&self.root).into_iter().filter(|(path, _)| path.ends_with("/helmrelease.yaml"));
        let texts = files.map(|(path, content)| (path, String::from_utf8(content).unwrap()));
        let (path, text) = texts
            .filter(|(_, text)| text.contains("\n  values:\n"))
            .min_by_key(|(_, text)| !text.contains("controllers:"))
            .unwrap();
        fs::write(
            self.root.join(path),
            text.replacen("\n  values:\n", "\n  values:\n    global: {nameOverride: changed}\n", 1),
        )
        .unwrap();
    }

    /// Runs a command with the round's cache, and returns the peak memory of the largest process too.
    fn evenkeel(&self, arguments: &str, round: usize) -> (Output, f64) {
        let memory = self.folder.path().join("memory");
        let mut command = Command::new("time");
        command
            .args(["-q", "-f", "%M", "-o"])
            .arg(&memory)
            .arg(env!("CARGO_BIN_EXE_evenkeel"))
            .args(arguments.split(' '));
        command.args(["-f", &self.entry, "--allowed-repositories", &self.allowed]).current_dir(&self.root);
        command.arg("--kustomize").arg(Program::Kustomize.path().unwrap());
        let output = run(command.arg("--cache-dir").arg(self.folder.path().join(format!("cache-{round}"))));
        (output, fs::read_to_string(memory).unwrap().trim().parse::<f64>().unwrap() / 1024.0)
    }
}
