//! Arguments and wiring.

#[cfg(feature = "sandbox")]
mod demo;
mod diff;
mod operator_args;
mod output;
mod run;
mod template;
mod why;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::output::Failure;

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
    /// Start a throwaway control plane on loopback and show the operator at work on it
    #[cfg(feature = "sandbox")]
    Demo(demo::Args),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Render a chart, as `helm template` does
    Template(template::Args),
    /// Show what applying a resource would change, and whether it makes a revision
    Diff(diff::Args),
    /// Show each revision's cause, recent repairs, contested fields and what a release waits for
    Why(why::Args),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(args) => run::run(args),
        Command::Crds => print_crds(),
        #[cfg(feature = "sandbox")]
        Command::Demo(args) => demo::run(args),
        Command::Template(args) => template::run(args),
        Command::Diff(args) => Ok(diff::run(args)),
        Command::Why(args) => why::run(args),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.unwrap_or_else(|failure| {
        eprintln!("Error: {failure}");
        ExitCode::FAILURE
    })
}

fn print_crds() -> Result<ExitCode, Failure> {
    std::io::stdout().write_all(crate::kinds::crds()?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> Result<ExitCode, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "evenkeel", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
