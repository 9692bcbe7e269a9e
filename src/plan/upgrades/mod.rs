//! Upgrades that wait: for an approval, for a window, or behind a hold.

pub mod chance;
pub mod effects;
pub mod hold;
pub mod windows;
pub mod words;
