//! Every decision about a release, and every change to its pin. Nothing here does I/O or reads a clock.
//!
//! | Question | Answered by |
//! |---|---|
//! | What is done next, and is there to be an upgrade? | [`decide`] |
//! | What does that write, and in which order? | [`writes`], [`rollout`], [`hooks`], [`uninstall`] |
//! | When is failed work tried again? | [`retry`] |
//! | What does status say? | [`status`] |
//! | Which drift is repaired? | [`repair`], [`fights`] |
//! | May an existing release be taken over? | [`adoption`] |

pub mod adoption;
mod churn;
mod decide;
pub mod fights;
mod history;
pub mod hooks;
mod outcome;
pub mod repair;
pub mod retry;
pub mod rollout;
pub mod status;
mod step;
mod stored;
#[cfg(test)]
mod tests;
pub mod uninstall;
pub mod writes;

pub use decide::{attempt, decide};
pub use outcome::{Conclusion, Flow, LastOutcome, Outcome, Update};
pub use step::{Content, Facts, Findings, Need, PinnedRender, Step, Verified, Wait};
pub use stored::{State, Stored};
