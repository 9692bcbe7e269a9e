//! The one way in which asking for memory fails.

/// The work alone needs more than one account may hold. Other work plays no part, so the same input fails again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the work needs more than the limit of {} MiB of memory, which is one task's share of the memory budget of {} MiB",
    limit >> 20,
    budget >> 20
)]
pub struct Error {
    pub(super) limit: usize,
    pub(super) budget: usize,
}
