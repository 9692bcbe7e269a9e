//! Runs a worker for each resource: its queue, its turns, its finalizer and its status, under leader election.

mod annotations;
mod children;
mod controller;
mod dependents;
mod discovery;
mod election;
mod fair;
mod gatherer;
mod kind_leases;
mod operator;
mod plan_writer;
mod queue;
mod replica;
mod resource;
mod resource_text;
mod rivals;
mod running_writer;
mod served;
mod status_pace;
mod status_writer;
#[cfg(test)]
#[cfg(feature = "sandbox")]
mod tests;
mod turns;
mod watched;
mod worker;

pub use fair::FairSemaphore;
pub use gatherer::once::{Planned, desired_now, explain, if_applied, stale_workloads};
pub use operator::Operator;
pub use replica::run;
