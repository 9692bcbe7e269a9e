//! What the commands show of resources and their releases, as data.
//!
//! Everything here is read with the caller's own rights, and nothing is written or printed.

mod caller;
mod computed;
mod error;
mod hook_log;
mod listing;
mod live;
mod offline;
mod past;
mod preview;
mod resources;
mod revision;
mod story;
mod summary;
mod workloads;

pub use error::Error;
pub use hook_log::HookLog;
pub use listing::{Change, Preview};
pub use live::preview_live;
pub use offline::{Rendering, Side, preview_offline, render_offline};
pub use resources::{Found, Resources};
pub use revision::RevisionChanges;
pub use story::Story;
pub use summary::Summary;
