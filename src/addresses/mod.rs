//! Which addresses a resource may have the operator connect to. Chart sources and kubeconfigs share these rules.

mod allowed;
mod reach;
mod refusal;

pub use allowed::{Allowed, Trust};
pub use reach::Reach;
pub use refusal::{Refusal, host_and_port, shown};
