//! Keeps the live objects as the stored manifest has them, with no render, no hook and no revision.

mod monitor;
mod object;

pub use monitor::Monitor;
pub use object::Checked;
