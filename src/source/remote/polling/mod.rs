//! Keeps the answers of remote sources current, outside any release's turn.
//!
//! Each source has one task, a `Poller`, which finds out which archive each wanted chart is. Each distinct wanted chart
//! has one task, a `Loader`, which downloads that archive and wakes the subscribers. So a slow download holds up
//! nothing else, and a further subscriber to the same chart costs no task and no request.

mod loader;
mod poller;
mod schedule;
mod subscription;

pub use subscription::{Subscription, Subscriptions};
