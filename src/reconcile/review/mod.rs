//! What a revision would do, or has done, for people to read. Nothing here writes.

mod listing;
mod next;
mod offline;
mod past;
mod pending;
mod preview;

pub use listing::{Change, Preview};
pub use offline::{Rendering, compare_renderings, render_offline};
pub use past::{past_revision, pinned_history, scrub_as_release};
pub(super) use pending::pending_plan;
pub use preview::preview;
