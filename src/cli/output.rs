//! How a command runs and ends.

use std::process::ExitCode;

/// Why a command could not do its job, in words for the person who ran it.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Runs a command that talks to a cluster.
pub fn block_on(command: impl Future<Output = Result<ExitCode, Failure>>) -> Result<ExitCode, Failure> {
    crate::source::install_tls_provider();
    // Manifests and values are walked recursively, to the depth that the YAML limits allow.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(16 << 20).build()?;
    let outcome = runtime.block_on(command);
    // A render or a download that is under way can't be cancelled, and isn't waited for.
    runtime.shutdown_background();
    outcome
}

/// Passes over the error from writing to a reader that has stopped reading, as `head` does.
pub fn ignore_broken_pipe(written: std::io::Result<()>) -> std::io::Result<()> {
    written.or_else(|error| if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
