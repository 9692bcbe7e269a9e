//! Follows a repository of files as Flux would, from the objects of its entry folder.
//!
//! Start reading at [`follow`].

mod applier;
mod build;
mod expand;
mod follow;
mod generator;
mod known;
mod others;
mod reach;
mod request;
mod sources;
mod spec;
mod variables;

pub use applier::{inventory_of, is_applier, is_left_alone, keep_applier_labels, prunes};
pub use follow::follow;
pub use request::{GivenSource, Request, SourceName};
