//! What is shown, what is approved and what is done are the same thing.
//!
//! `diff`, `diff --against` and a plan each become a [`Shown`](effects::Shown), and the writes in the audit log become a
//! [`Done`](effects::Done). The scenarios compare them for known cases, and `property` does so for random ones.

mod approvals;
mod clusters;
mod effects;
mod files;
mod holds;
mod moves;
mod plans;
mod previews;
mod property;
mod remedies;
mod remote;
