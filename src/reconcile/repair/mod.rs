//! Keeps the live objects as the stored manifest has them, with no render, no hook and no revision.

mod causes;
mod monitor;
mod object;
mod pods;
mod stuck_pods;

pub use causes::Causes;
pub use monitor::Monitor;
pub use object::Checked;
pub use pods::Pods;
