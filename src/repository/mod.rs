//! A repository of files: reading it from a folder or a commit, and building its folders with kustomize.
//!
//! The files are someone else's input. Nothing here reads outside a [`Tree`], whatever its paths and links say. Only the
//! commands use this module, because it runs programs.

mod contents;
mod documents;
mod entry;
mod error;
mod git;
mod ignore;
pub mod kustomize;
pub mod path;
pub mod placeholder;
mod program;
mod sops;
mod store;
mod tree;

pub use contents::{Contents, Document, Gap, Hides};
pub use documents::DocumentReader;
pub use entry::blocking;
pub use error::Error;
pub use git::{Commit, remote_urls};
pub use ignore::Ignore;
pub use tree::{Entry, Tree, digest_of, write_files};
