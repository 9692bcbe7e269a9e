//! Carrying out what has been assessed, and nothing else.

mod adopted;
mod apply;
mod hooks;
mod lost_kubeconfig;
mod revise;
mod rollout;
mod shared;
mod spared;
mod step;
mod testing;
pub mod uninstall;
mod wait;
mod writer;

pub use step::Actor;
pub use writer::Writer;
