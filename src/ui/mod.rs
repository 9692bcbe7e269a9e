//! The web page of `evenkeel ui`. It is served from the user's own machine, with the user's own rights.
//!
//! Each screen is rendered here from what `review` gives. A small script fetches it again when a watch has had news.

mod actions;
mod address;
mod app;
mod badges;
mod events;
mod fleet;
mod guard;
mod neighbours;
mod plan_diffs;
mod plans;
mod release;
mod rights;
mod rollback;
mod server;
mod side_by_side;
mod templates;

pub use server::Page;
