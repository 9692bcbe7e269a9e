//! Keeping what a chart has generated for its Secrets, from one revision to the next.
//!
//! A random value is known by where it lands, and not by where it is drawn. [`recover`] finds the places in a new render's
//! Secrets that are random, reads what the deployed Secrets have there, and has the calls behind them return that. So it
//! needs neither the earlier chart nor the seed, which a release from Helm doesn't have. Nothing here does I/O: the caller
//! supplies the renders.

mod align;
mod calls;
mod counterparts;
mod kept;
mod places;
mod reach;
mod read_back;
mod recover;
mod sample;
mod secrets;
#[cfg(test)]
mod tests;

pub use kept::Kept;
pub use read_back::{ReadBack, ReadBackKeys, Rotation};
pub use recover::{Earlier, Pinned, is_within_limits, recover};
pub use sample::Sample;
pub use secrets::Secrets;
