//! Rendered objects, their order and their canonical hash.

mod documents;
mod hash;
mod likeness;
mod object;
mod order;
pub mod pattern;
pub mod post_render;

pub use documents::{Error, Manifest, split};
pub use hash::{digest, manifest_hash};
pub use likeness::{resembles, settle};
pub use object::{
    ObjectKey, condition, data_of, decode_base64, flatten, has_finalizer, is_being_deleted, is_kept, items, lines_in,
    split_api_version, text,
};
pub use order::uninstall_order;
