//! What the commands show of resources and their releases, as data.
//!
//! Everything here is read with the caller's own rights, and nothing is written or printed.

mod caller;
mod change;
mod computed;
mod deprecations;
mod error;
pub mod fleet;
mod fold;
mod hook_log;
mod listing;
mod live;
mod offline;
mod past;
mod preview;
mod resources;
mod revision;
mod rollback;
mod story;
mod summary;
mod verdict;
mod workloads;

pub use change::{Change, Hidden, Redactor};
pub use deprecations::Deprecations;
pub use error::Error;
pub use hook_log::HookLog;
pub use listing::Preview;
pub use live::{preview_live, preview_live_deletion};
pub use offline::{Rendering, Side, preview_offline, render_offline, untouched_fault};
pub use past::PastChange;
pub use resources::{Found, Resources};
pub use revision::RevisionChanges;
pub use rollback::{NoRollback, RollbackPreview};
pub use story::Story;
#[cfg(feature = "ui")]
pub use story::approvals_enforced_since;
pub use summary::{Headline, State, Summary};
pub use verdict::{CheckedRelease, Verdict};
pub use workloads::{ObjectHealth, objects};
