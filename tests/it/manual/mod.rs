//! The manual: its links lead somewhere, and its generated pages are current.

mod links;
mod reference;

use std::path::{Path, PathBuf};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
