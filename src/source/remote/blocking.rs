//! The one way in which a remote source leaves the async threads.

use crate::blocking::off_thread;
use crate::source::Error;

/// Runs `work`, which parses, unpacks or reads from disk, on a thread for blocking work.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    let outcome = off_thread(work).await;
    outcome.unwrap_or_else(|_| Err(Error::Unavailable("reading the repository's answer was interrupted".into())))
}
