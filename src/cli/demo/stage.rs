//! What the demo plays on: a control plane, the operator as a child process, and the means to watch both.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use parking_lot::Mutex;
use serde_json::Value;

use crate::cli::output::Failure;
use crate::sandbox::{ControlPlane, Folder, Mark, Process, Program, Programs, Request, User};

const DEADLINE: Duration = Duration::from_secs(120);

/// How long the operator must have asked nothing of the API server to count as idle.
const QUIET: Duration = Duration::from_secs(2);

const OPERATOR_LOG: &str = "operator.log";
/// The operator's charts folder.
const CHARTS: &str = "charts";

pub(super) fn say(line: impl Display) -> Result<(), Failure> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

fn say_indented(text: &str) -> Result<(), Failure> {
    text.lines().try_for_each(|line| say(format!("   {}", line.trim_end())))
}

pub(super) struct Stage {
    operator: Mutex<Option<Process>>,
    page: Mutex<Option<Process>>,
    operator_user: User,
    plane: ControlPlane,
    programs: Programs,
    folder: Folder,
}

impl Stage {
    pub(super) async fn set_up(programs_folder: Option<&Path>) -> Result<Self, Failure> {
        let programs = Programs::new(programs_folder)?;
        let fetch = move || {
            let mut needed = ControlPlane::PROGRAMS.into_iter().chain([Program::Kubectl, Program::Helm4]);
            needed.try_for_each(|program| programs.get(program).map(drop)).map(|()| programs)
        };
        let programs = tokio::task::spawn_blocking(fetch).await??;

        say("\n   Starting etcd, kube-apiserver and kube-controller-manager ...")?;
        let start = Instant::now();
        let plane = ControlPlane::start(&programs).await?;
        let version = plane.client().apiserver_version().await?.git_version;
        say(format!("   Kubernetes {version} is up after {:.1} s.", start.elapsed().as_secs_f64()))?;
        say("   No container runs: its one Node is made up, and a stand-in reports each Pod as ready.")?;

        let operator_user = plane.new_user()?;
        let this = Self {
            operator: Mutex::default(),
            page: Mutex::default(),
            operator_user,
            plane,
            programs,
            folder: Folder::new()?,
        };
        this.start_operator().await?;
        Ok(this)
    }

    async fn start_operator(&self) -> Result<(), Failure> {
        let evenkeel = std::env::current_exe()?;
        let crds = self.output(self.plane.admin().command(&evenkeel).arg("crds")).await?;
        fs::write(self.path("crds.yaml"), crds)?;
        say("\n   $ evenkeel crds | kubectl apply --server-side -f -")?;
        say_indented(&self.run(Program::Kubectl, &["apply", "--server-side", "-f", "crds.yaml"]).await?)?;
        self.wait_for("the CRDs", async || Ok(self.resources().list(&Default::default()).await.ok())).await?;

        say("\n   $ evenkeel run &")?;
        let mut command = self.operator_user.command(evenkeel);
        fs::create_dir(self.path(CHARTS))?;
        command.args(["run", "--http-addr", "127.0.0.1:0", "--charts-dir"]).arg(self.path(CHARTS));
        *self.operator.lock() = Some(Process::spawn(&mut command, &self.path(OPERATOR_LOG))?);
        Ok(())
    }

    /// Starts `evenkeel ui`, and returns its address.
    async fn start_page(&self) -> Result<String, Failure> {
        let (mut command, log) = (self.plane.admin().command(std::env::current_exe()?), self.path("page.log"));
        command.args(["ui", "--charts-dir"]).arg(self.path(CHARTS)).arg("--cache-dir").arg(self.path("cache"));
        *self.page.lock() = Some(Process::spawn(&mut command, &log)?);
        let line = self
            .wait_for("the page", async || {
                Ok(fs::read_to_string(&log)?.split_once('\n').map(|(line, _)| line.to_owned()))
            })
            .await?;
        if line.starts_with("http://") { Ok(line) } else { Err(format!("the page doesn't start: {line}").into()) }
    }

    /// Writes a file of one of the operator's charts.
    pub(super) fn write_chart_file(&self, file: &str, text: &str) -> Result<(), Failure> {
        let path = self.path(CHARTS).join(file);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(path, text)?)
    }

    /// Applies some objects, and prints nothing.
    pub(super) async fn apply(&self, manifest: &str) -> Result<(), Failure> {
        fs::write(self.path("applied.yaml"), manifest)?;
        self.run(Program::Kubectl, &["apply", "-f", "applied.yaml"]).await.map(drop)
    }

    pub(super) async fn explain_access(&self) -> Result<(), Failure> {
        let address = self.start_page().await?;
        say("\nEverything keeps running until Ctrl-C. The page has a plan to approve, and a release in trouble:\n")?;
        say(format!("   {address}"))?;
        say("\nIn another shell:\n")?;
        say(format!("   export KUBECONFIG={}", quoted(&self.plane.admin().kubeconfig().to_string_lossy())))?;
        let bin = self.path("bin");
        fs::create_dir(&bin)?;
        for program in [Program::Kubectl, Program::Helm4] {
            symlink(std::path::absolute(self.programs.get(program)?)?, bin.join(program.file_name()))?;
        }
        symlink(std::env::current_exe()?, bin.join("evenkeel"))?;
        say(format!("   export EVENKEEL_CHARTS_DIR={}", quoted(&self.path(CHARTS).to_string_lossy())))?;
        say(format!("   export PATH={}:\"$PATH\"", quoted(&bin.to_string_lossy())))?;
        say("\nThe tutorial, docs/start/tutorial.md, goes on from there. To follow the operator's log:\n")?;
        say(format!("   tail -f {}", quoted(&self.path(OPERATOR_LOG).to_string_lossy())))
    }

    pub(super) fn client(&self) -> kube::Client {
        self.plane.client()
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// Writes a file where the commands run, and prints it.
    pub(super) fn show_file(&self, file: &str, text: &str) -> Result<(), Failure> {
        fs::write(self.path(file), text)?;
        say(format!("\n   $ cat {file}"))?;
        say_indented(text)
    }

    /// As [`Stage::run`], and prints the command and its output.
    pub(super) async fn show(&self, program: Program, arguments: &[&str]) -> Result<String, Failure> {
        self.show_command(program.file_name(), &self.programs.get(program)?, arguments).await
    }

    /// As [`Stage::show`], for one of Evenkeel's own commands.
    pub(super) async fn show_own(&self, arguments: &[&str]) -> Result<String, Failure> {
        self.show_command("evenkeel", &std::env::current_exe()?, arguments).await
    }

    async fn show_command(&self, name: &str, program: &Path, arguments: &[&str]) -> Result<String, Failure> {
        let words: Vec<_> = arguments.iter().map(|word| quoted(word)).collect();
        say(format!("\n   $ {name} {}", words.join(" ")))?;
        let output = self.output(self.plane.admin().command(program).args(arguments)).await?;
        say_indented(&output)?;
        Ok(output)
    }

    /// Runs kubectl or Helm as the administrator, and returns its output.
    pub(super) async fn run(&self, program: Program, arguments: &[&str]) -> Result<String, Failure> {
        self.output(self.plane.admin().command(self.programs.get(program)?).args(arguments)).await
    }

    async fn output(&self, command: &mut Command) -> Result<String, Failure> {
        let (name, log) = (command.get_program().display().to_string(), self.path("output"));
        fs::write(&log, "")?;
        let mut process = Process::spawn(command.current_dir(self.folder.path()), &log)?;
        let status = self.wait_for(&name, async || Ok(process.exit_status()?)).await?;
        let output = fs::read_to_string(log)?;
        if status.success() { Ok(output) } else { Err(format!("{name} failed ({status}):\n{output}").into()) }
    }

    fn resources(&self) -> Api<DynamicObject> {
        let kind = GroupVersionKind::gvk("sailoperator.io", "v1", "IstioCNI");
        Api::all_with(self.client(), &ApiResource::from_gvk_with_plural(&kind, "istiocnis"))
    }

    /// Applies a merge patch to the IstioCNI.
    pub(super) async fn patch(&self, patch: Value) -> Result<(), Failure> {
        self.resources().patch("default", &PatchParams::default(), &Patch::Merge(patch)).await?;
        Ok(())
    }

    pub(super) async fn status(&self) -> Result<Value, Failure> {
        Ok(self.resources().get("default").await?.data["status"].take())
    }

    /// Waits until the IstioCNI is healthy at its present generation, and returns its status.
    pub(super) async fn wait_until_ready(&self) -> Result<Value, Failure> {
        self.wait_for("the IstioCNI to be ready", async || {
            let resource = self.resources().get("default").await?;
            let status = &resource.data["status"];
            let is_current = status["observedGeneration"].as_i64() == resource.metadata.generation;
            Ok((is_current && status["state"] == "Healthy").then(|| status.clone()))
        })
        .await
    }

    /// How many passes over a resource the operator has finished, by its metrics.
    pub(super) async fn passes(&self) -> Result<u64, Failure> {
        let log = fs::read_to_string(self.path(OPERATOR_LOG))?;
        let address = word_after("listening addr=", &log).ok_or("the operator's log doesn't give its address")?;
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(DEADLINE).build()?;
        let metrics = client.get(format!("http://{address}/metrics")).send().await?.text().await?;
        Ok(word_after("\nevenkeel_reconciles_total ", &metrics).ok_or("the operator counts no passes")?.parse()?)
    }

    pub(super) async fn mark(&self) -> Result<Mark, Failure> {
        Ok(self.plane.audit().mark().await?)
    }

    /// The operator's requests from `mark` until it is idle, without those for its Lease.
    pub(super) async fn requests_until_idle(&self, mark: Mark) -> Result<Vec<Request>, Failure> {
        let (mut seen, mut since) = (0, Instant::now());
        self.wait_for("the operator to be idle", async || {
            let mut requests = self.plane.audit().requests_since(mark, self.operator_user.name()).await?;
            requests.retain(|request| request.resource != "leases");
            if requests.len() != seen {
                (seen, since) = (requests.len(), Instant::now());
            }
            Ok((since.elapsed() > QUIET).then_some(requests))
        })
        .await
    }

    /// Repeats `attempt` until it has a result. Fails if the operator ends, since a dead one would keep still too.
    pub(super) async fn wait_for<T>(
        &self,
        what: &str,
        mut attempt: impl AsyncFnMut() -> Result<Option<T>, Failure>,
    ) -> Result<T, Failure> {
        let start = Instant::now();
        let problem = loop {
            if let Some(status) = self.operator.lock().as_mut().map_or(Ok(None), Process::exit_status)? {
                break format!("the operator ended ({status})");
            }
            if let Some(result) = attempt().await? {
                return Ok(result);
            }
            if start.elapsed() > DEADLINE {
                break format!("waited {DEADLINE:?} for {what}");
            }
            tokio::time::sleep((start.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_millis(200))).await;
        };
        let log = fs::read_to_string(self.path(OPERATOR_LOG)).unwrap_or_default();
        Err(format!("{problem}. The operator's log:\n{log}").into())
    }
}

fn word_after<'a>(start: &str, text: &'a str) -> Option<&'a str> {
    text.split_once(start)?.1.split_whitespace().next()
}

/// The word as a shell would need it.
fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
