//! One release: observe it, render what the plan asks for, carry out the plan's step, and report.
//!
//! Start reading at [`pass`]. Nothing here decides anything that can be decided without I/O: that is in `plan`.

mod act;
mod capabilities;
mod carryover;
mod context;
mod dependencies;
mod desired;
mod explain;
mod external;
mod findings;
pub mod inputs;
pub mod observe;
mod pass;
mod reconciler;
mod release;
mod remote_chart;
pub mod render;
mod repair;
pub mod review;
mod source_request;

pub use act::uninstall::eject;
pub use context::{Context, SHARD_LABEL, Settings};
pub use desired::{BorrowedCrds, ChartAdapter, ChartOffer, ChartSource, Desired, Spec};
pub use reconciler::{ClusterWatches, Reconciler, Trigger};
pub use release::{Release, Resource};
pub use remote_chart::{RemoteChart, find_public_chart};
