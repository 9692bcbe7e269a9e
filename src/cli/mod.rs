//! Arguments and wiring.

mod capability_args;
mod check;
mod cluster_args;
#[cfg(feature = "sandbox")]
mod demo;
mod diff;
mod files;
mod helm_controller;
mod log;
mod operator_args;
mod output;
mod progress;
mod releases;
mod render;
mod run;
mod template;
#[cfg(feature = "ui")]
mod ui;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::output::Failure;
use self::releases::{approve, eject, get, requests, restart, rollback, why};

/// A Kubernetes operator that drives Helm releases and then keeps still.
#[derive(Parser)]
#[command(name = "evenkeel", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run the operator
    Run(run::Args),
    /// Run the operator in place of Flux's helm-controller, with that program's flags
    HelmController(helm_controller::Args),
    /// Start a throwaway control plane on loopback and show the operator at work on it
    #[cfg(feature = "sandbox")]
    Demo(demo::Args),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Render a chart, as `helm template` does
    Template(template::Args),
    /// Show what a change of some files would do, and whether it makes a revision
    Diff(diff::Args),
    /// Print the manifests of the resources in some files, with no cluster
    Render(render::Args),
    /// Say what the operator would do with each release in a cluster, whoever drives it now
    Check(check::Args),
    /// List the releases of every kind
    Get(get::Args),
    /// Show each revision's cause, recent repairs, the pending plan and what a release waits for
    Why(why::Args),
    /// Serve a web page of the releases and their plans, on this machine and with your own rights
    #[cfg(feature = "ui")]
    Ui(ui::Args),
    /// Approve pending plans, and wait for the upgrades
    Approve(approve::Args),
    /// Go back to an earlier revision, and hold the release there
    Rollback(rollback::Args),
    /// Stop a release's upgrades and repairs
    Suspend(requests::SuspensionArgs),
    /// End a release's suspension, or else its hold
    Resume(requests::SuspensionArgs),
    /// Have a release ask its source now
    Reconcile(requests::Args),
    /// Restart the workloads whose sidecars are of an old Istio revision
    Restart(restart::Args),
    /// Leave releases as plain Helm releases, and remove the operator's finalizers and webhook
    Eject(eject::Args),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse_from(command_first(std::env::args_os().collect())).command {
        Command::Run(args) => run::run(args),
        Command::HelmController(args) => helm_controller::run(args),
        Command::Crds => print_crds(),
        #[cfg(feature = "sandbox")]
        Command::Demo(args) => demo::run(args),
        Command::Template(args) => template::run(args),
        Command::Diff(args) => Ok(diff::run(args)),
        Command::Render(args) => render::run(args),
        Command::Check(args) => Ok(check::run(args)),
        Command::Get(args) => get::run(args),
        Command::Why(args) => why::run(args),
        #[cfg(feature = "ui")]
        Command::Ui(args) => ui::run(args),
        Command::Approve(args) => approve::run(args),
        Command::Rollback(args) => rollback::run(args),
        Command::Suspend(args) => requests::suspend(args),
        Command::Resume(args) => requests::resume(args),
        Command::Reconcile(args) => requests::reconcile(args),
        Command::Restart(args) => restart::run(args),
        Command::Eject(args) => eject::run(args),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.unwrap_or_else(|failure| {
        eprintln!("Error: {failure}");
        ExitCode::FAILURE
    })
}

/// kubectl's users also put its flags before the command. Those are moved behind it.
fn command_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let mut command = 1;
    while let Some(word) = words.get(command).and_then(|word| word.to_str()) {
        let flags = ["-n", "--namespace", "--context", "--kubeconfig"];
        command += match word {
            _ if flags.contains(&word) => 2,
            "-A" | "--all-namespaces" => 1,
            _ if flags.iter().any(|flag| word.starts_with(flag)) => 1,
            _ => break,
        };
    }
    words.get_mut(1..=command).into_iter().for_each(|leading| leading.rotate_right(1));
    words
}

fn print_crds() -> Result<ExitCode, Failure> {
    output::print(&crate::kinds::crds()?)?;
    Ok(ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "evenkeel", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
