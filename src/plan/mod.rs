//! Every decision about a release, and every change to its pin. Nothing here does I/O or reads a clock.
//!
//! | Question | Answered by |
//! |---|---|
//! | What is done next, and is there to be an upgrade? | [`decide`] |
//! | Which upgrade is held back, so that status has a plan? | [`pending`] |
//! | What does that write, and in which order? | [`writes`], [`rollout`], [`hooks`], [`uninstall`] |
//! | When is failed work tried again? | [`retry`] |
//! | What does status say? | [`status`] |
//! | When do the chart's tests run? | [`testing`] |
//! | And if revisions follow inputs, and tries are counted? | [`remediation`] |
//! | Which drift is repaired? | [`repair`], [`fights`] |
//! | May an existing release be taken over? | [`adoption`] |

pub mod adoption;
mod churn;
mod decide;
pub mod fights;
mod history;
pub mod hooks;
mod outcome;
pub mod remediation;
pub mod repair;
pub mod retry;
pub mod rollout;
pub mod status;
mod step;
mod stored;
pub mod testing;
#[cfg(test)]
mod tests;
pub mod uninstall;
pub mod upgrades;
pub mod writes;

pub use decide::{attempt, decide, pending};
pub use outcome::{Conclusion, Flow, LastOutcome, Outcome, Update};
pub use step::{Content, Facts, Findings, Need, Pending, PinnedRender, Step, Upgrade, Verified, Wait};
pub use stored::{State, Stored};
