//! One budget for all the memory that outside input can make the process take.
//!
//! Each piece of work opens an [`Account`] on the [`Budget`], and holds a [`Reservation`] beside whatever it keeps in
//! memory. Async code reserves by itself. Blocking code runs inside [`Account::enter`], where the readers, the chart
//! loader and the template engine [`Charge`] the account as they go. Outside of `enter` they charge nothing.
//!
//! The account that holds the most never waits, so memory alone causes no deadlock. Callers keep that true with one
//! rule: work that holds a reservation must not wait for a lock, a turn or a result that other work holds back while
//! it waits for memory.

mod account;
mod budget;
mod cgroup;
mod charge;
mod error;
mod holdings;
mod stack;
#[cfg(test)]
mod tests;
mod weight;

pub use account::{Account, Reservation};
pub use budget::{Budget, Usage};
pub use cgroup::default_budget;
pub use charge::{Charge, scope};
pub use error::Error;
pub use stack::{StackError, with_stack};
pub use weight::{JsonSize, LIST_WEIGHT, MAPPING_WEIGHT, NODE_WEIGHT, measure_json, own_weight, weigh, weigh_map};
