//! How a command runs and ends.

use std::io::Write;
use std::process::ExitCode;

/// Why a command could not do its job, in words for the person who ran it.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Heavy work runs on other threads. Each async thread keeps a heap of its own, so more of them would only take memory.
const MOST_ASYNC_THREADS: usize = 4;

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
