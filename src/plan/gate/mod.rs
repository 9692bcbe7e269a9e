//! Whether a change has to wait: for a hold or a suspension to end, for a promotion, an approval, a window or a dependency.

mod check;
pub mod hold;
pub mod plans;
pub mod promotion;
pub mod windows;
pub mod words;

pub use check::{approver, is_first_install};
pub(super) use check::{can_have_plan, check, is_binding};
