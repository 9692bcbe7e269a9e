//! Carrying out the plan's step.

mod apply;
mod hooks;
mod previous;
pub mod remedy;
pub mod revise;
mod rollout;
pub mod testing;
pub mod uninstall;
mod wait;
mod writer;

pub use previous::Previous;
pub use rollout::{Rollout, fail, rest};
pub use writer::Writer;
