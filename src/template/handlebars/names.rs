//! The names of Handlebars files and helpers.

use crate::template::functions;

/// The suffix of a Handlebars template's name. All others are Go templates.
pub const HANDLEBARS_SUFFIX: &str = ".hbs";

/// The name of the helper that runs every body. No template can spell it.
pub const BODY: &str = "the body";

/// The crate's helpers that stay. They compare any two values without a type error.
const NATIVE: [&str; 12] = ["if", "unless", "each", "with", "raw", "not", "eq", "ne", "gt", "gte", "lt", "lte"];
/// The helpers that are neither the crate's nor plain functions of the library.
const SPECIAL: [&str; 4] = ["and", "or", "include", "tpl"];

/// Whether a template may call this.
pub fn is_helper(name: &str) -> bool {
    NATIVE.contains(&name) || SPECIAL.contains(&name) || functions::find(name).is_some()
}
