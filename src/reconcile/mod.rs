//! One release: observe it, assess what is due, act on that, and report.
//!
//! Start reading at [`pass`]. Nothing here decides anything that can be decided without I/O: that is in `plan`.

mod act;
pub mod assess;
mod capabilities;
mod carryover;
mod context;
mod dependencies;
mod desired;
mod download;
pub mod explain;
mod given;
mod holders;
pub mod inputs;
pub mod observe;
mod outline;
mod pass;
mod promotion;
mod ready_expression;
mod reconciler;
mod release;
mod remote_chart;
pub mod render;
mod repair;
mod source_request;
mod stage_watches;
mod watched;

pub use act::uninstall::{eject, orphan_records};
pub use context::{Context, KindDirectory, SHARD_LABEL, Settings};
pub use desired::{
    BorrowedCrds, ChartAdapter, ChartOffer, ChartSource, Desired, Outlives, ReplacementOrder, Respell, Spec,
};
pub use given::Given;
pub use reconciler::Reconciler;
pub use release::{Release, Resource};
pub use remote_chart::{RemoteChart, find_public_chart};
pub use watched::{ClusterWatches, Trigger};
