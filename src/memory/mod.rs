//! One budget for all the memory that outside input can make the process take.
//!
//! Each piece of work, such as a pass, a download or a review, runs in an [`Arena`] with an account of its own. Async
//! code reserves memory in the current arena before it allocates. Blocking code runs inside [`Arena::enter`], where
//! the readers, the chart loader and the template engine [`Charge`] the account as they go.
//!
//! The account that holds the most never waits, so memory alone causes no deadlock. Callers keep that true with one
//! rule: work that holds memory must not wait without a deadline for a lock, a turn or a result that other work holds
//! back while it waits for memory.

mod account;
mod arena;
mod budget;
mod cgroup;
mod charge;
mod error;
mod holdings;
mod stack;
#[cfg(test)]
mod tests;
mod weight;

#[cfg(test)]
pub use account::Account;
pub use arena::{Arena, budget, set_budget};
#[cfg(test)]
pub use budget::Budget;
pub use cgroup::default_budget;
pub use charge::{Charge, scope};
pub use error::Error;
pub use stack::{StackError, with_stack};
pub use weight::{LIST_WEIGHT, MAPPING_WEIGHT, NODE_WEIGHT, measure_json, own_weight, weigh, weigh_map};
