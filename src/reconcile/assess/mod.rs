//! What is due for a release, and all that it would do. Nothing here writes, apart from dry runs.
//!
//! [`assess`] is the only way to learn that. The operator, `diff`, `render` and `dependsOn` differ only in where they have
//! read what is stored.

mod assessment;
pub mod check;
mod describe;
mod findings;
mod previous;
mod proposal;
mod propose;

pub use assessment::{Assessment, Work, assess, assess_alone, assess_ungated};
pub use describe::{Description, bodies, documents, pending_plan, publishable};
pub use proposal::{Candidate, Outgoing, Proposal};
