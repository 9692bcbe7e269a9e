//! What is stored about a release: Helm's records, and the pin, which holds what the operator itself must remember.

mod gzip;
mod hook_output;
mod migration;
mod pin;
mod pin_secret;
mod record;
mod records;

pub use hook_output::HookOutput;
pub use pin::{
    Action, Claim, Deletions, Entry, FailedTry, Hold, HookRun, Inputs, Pin, Planned, Predecessor, Progress, Provenance,
    RenderRules, RenderSnapshot, Replacement, Secrecy, StartedHooks, TestResult, Tries, UninstallCause, Uninstalling,
};
pub use pin_secret::{PIN_TYPE, PinSecret, Pins};
pub use record::{Record, RecordHook, RecordStatus};
pub use records::{Head, OWNER_LABEL, Records, Search};

/// Kubernetes' limit on a Secret's data.
pub const SECRET_LIMIT: usize = 1 << 20;
