//! How a command runs and ends.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

/// Why a command could not do its job, in words for the person who ran it.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Heavy work runs on other threads. Each async thread keeps a heap of its own, so more of them would only take memory.
const MOST_ASYNC_THREADS: usize = 4;

/// How many releases a command fetches and renders side by side.
pub const RELEASES_AT_ONCE: usize = 8;

/// The exit code of `diff` and `check` for an error or a refusal.
pub const REFUSED: u8 = 2;

/// Runs a command whose exit code 1 means that something differs.
pub fn block_on_comparison(command: impl Future<Output = Result<ExitCode, Failure>>) -> ExitCode {
    block_on(command).unwrap_or_else(|failure| {
        print_problems(&[], &[failure.to_string()]);
        ExitCode::from(REFUSED)
    })
}

/// Runs a command that talks to a cluster.
pub fn block_on(command: impl Future<Output = Result<ExitCode, Failure>>) -> Result<ExitCode, Failure> {
    crate::source::install_tls_provider();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(crate::blocking::cores().min(MOST_ASYNC_THREADS));
    // Blocking work may wait for memory, and the work that will give that back must still get a thread.
    let runtime =
        builder.enable_all().thread_stack_size(crate::blocking::STACK).max_blocking_threads(1 << 16).build()?;

    let outcome = runtime.block_on(command);
    // Blocking work that is under way can't be cancelled, and isn't waited for.
    runtime.shutdown_background();
    outcome
}

/// Passes over the error from writing to a reader that has stopped reading, as `head` does.
fn ignore_broken_pipe(written: std::io::Result<()>) -> std::io::Result<()> {
    written.or_else(|error| if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Prints text that may come from a cluster or a chart. Control characters are replaced, so that whoever may write status
/// or Events can't send the terminal commands.
pub fn print_text(text: &str) -> std::io::Result<()> {
    let lines = text.split('\n').map(crate::message::printable);
    print(&Vec::from_iter(lines).join("\n"))
}

/// Prints to standard error, a line for each.
pub fn print_problems(warnings: &[String], errors: &[String]) {
    for (level, messages) in [("Warning", warnings), ("Error", errors)] {
        messages.iter().for_each(|message| eprintln!("{level}: {}", crate::message::printable(message)));
    }
}

/// Colours text if it goes to a terminal, unless `NO_COLOR` is set.
#[derive(Clone, Copy)]
pub struct Painter {
    is_coloured: bool,
}

#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

impl Painter {
    pub fn for_stdout() -> Self {
        Self {
            is_coloured: std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()),
        }
    }

    /// `line` may come from a cluster or a chart.
    pub fn paint(self, style: Style, line: &str) -> String {
        let line = crate::message::printable(line);
        if self.is_coloured { format!("\x1b[{}m{line}\x1b[0m", style as u8) } else { line }
    }
}

/// Asks on standard error, so that standard output has only the outcome. No answer means no.
pub fn confirm(question: &str) -> std::io::Result<bool> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer)? == 0 {
        eprintln!();
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

pub fn print_json(value: &impl serde::Serialize) -> std::io::Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

pub fn print(text: &str) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    ignore_broken_pipe(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}
