//! A real local control plane, for the demo, the tests and the benchmarks.

mod audit;
mod control_plane;
mod credentials;
mod post_render;
mod process;
mod programs;
mod rival;
mod stand_in;

use std::fmt::{Debug, Display};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::runtime::{WatchStreamExt, watcher};

pub use audit::{Audit, Mark, Request};
pub use control_plane::ControlPlane;
pub use credentials::User;
pub use post_render::post_render;
pub use process::{Folder, Process};
pub use programs::{PROGRAMS_VARIABLE, Program, Programs};
pub use rival::Rival;
pub use stand_in::OUTCOME_ANNOTATION;

/// Why the sandbox could not do something, in words for the person who ran it.
#[derive(thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// Keeps the lines of a quoted log readable when a test unwraps the error.
impl Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

trait Context<T> {
    /// Puts `what` went wrong before the error and its causes.
    fn context(self, what: impl Display) -> Result<T, Error>;
}

impl<T, E: std::error::Error + 'static> Context<T> for Result<T, E> {
    fn context(self, what: impl Display) -> Result<T, Error> {
        self.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            Error(causes.fold(what.to_string(), |message, cause| format!("{message}: {cause}")))
        })
    }
}

/// Each object of `api`, and then each new state of one, through outages of the API server.
fn changes<K>(api: kube::Api<K>) -> BoxStream<'static, K>
where
    K: kube::Resource + Clone + serde::de::DeserializeOwned + Debug + Send + 'static,
{
    let objects = watcher(api, watcher::Config::default()).applied_objects();
    let patiently = objects.filter_map(|object| async move {
        if object.is_err() {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        object.ok()
    });
    patiently.boxed()
}
