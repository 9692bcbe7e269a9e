//! Every decision about a release, and every change to its pin. Nothing here does I/O or reads a clock.
//!
//! [`decide`] is the one state machine, and has three parts: [`change`] says whether something is due, [`gate`] whether it
//! has to wait, and [`recovery`] how unfinished or failed work goes on. [`Changes`] are all that a step will do.

pub mod backoff;
pub mod change;
pub mod changeset;
mod churn;
mod decide;
pub mod effects;
mod facts;
pub mod fights;
pub mod gate;
mod history;
pub mod hooks;
pub mod identity;
mod outcome;
pub mod pods;
pub mod probation;
pub mod recovery;
pub mod repair;
pub mod rollout;
pub mod status;
mod step;
mod stored;
mod takeover;
pub mod testing;
#[cfg(test)]
mod tests;
pub mod tries;
pub mod uninstall;
pub mod writes;

pub use changeset::Changes;
pub use decide::decide;
pub use facts::{Facts, Findings, LastWanted, Need, PinnedRender, Purpose, SpecDigests, Successor, Verified, Vouched};
pub use outcome::{Conclusion, Flow, LastOutcome, Outcome, Update};
pub use step::{Change, Content, Decision, Gate, Promotion, Step, Unready, Wait};
pub use stored::{State, Stored};
