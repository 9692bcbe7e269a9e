//! What a CRD would lose by another copy, and what its instances make it keep.

mod compare;
mod instances;
mod pruning;

pub use compare::{comparable, has_webhook, losses, widened_versions};
pub use instances::keep_what_is_held;
