//! The decisions for a release under an [`InputRule`](crate::api::conventions::InputRule): revisions that follow
//! inputs, counted tries, and remedies.

mod rule;
pub mod tries;

pub use rule::step;
