//! What a kind needs whose resources were designed for another controller: its Lease, and objects that it makes first.

mod leases;
pub mod prerequisites;

pub use leases::{HeldLeases, KindLeases};
