//! One cluster as its user sees it, and what that user may ask of the operator there. The commands and the page share this.
//!
//! Everything is done with the user's own rights. A request is a change of the resource, so a tenant can make it.

mod connection;
mod requests;
#[cfg(feature = "ui")]
mod rights;

pub use connection::Session;
pub use requests::{Request, Sent, check_reason};
