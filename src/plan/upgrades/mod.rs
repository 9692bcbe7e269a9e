//! Upgrades that wait: for an approval, for a window, or behind a hold.

pub mod chance;
pub mod effects;
pub mod hold;
pub mod windows;
pub mod words;

use crate::api::ReleaseId;
use crate::api::policy::Policy;
use crate::failure::{Failure, Reason};

/// A release that moves is uninstalled, which no plan can show. So it can't move while its upgrades have to wait.
pub fn check_move(old: &ReleaseId, policy: &Policy) -> Result<(), Failure> {
    if !policy.upgrades.are_restricted() {
        return Ok(());
    }
    let remedy = "remove `upgrades` from the policy to allow that";
    Err(Failure::new(
        Reason::InvalidSpec,
        format!("the release {old} would be uninstalled, which no plan can show; {remedy}"),
    ))
}
