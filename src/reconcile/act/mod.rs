//! Carrying out the plan's step.

mod apply;
mod hooks;
mod previous;
pub mod revise;
mod rollout;
pub mod uninstall;
mod writer;

pub use previous::Previous;
pub use rollout::{Rollout, fail, rest};
pub use writer::Writer;
