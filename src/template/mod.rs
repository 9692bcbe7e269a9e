//! Go templates, Handlebars and the function library.
//!
//! An [`Engine`] renders a set of [`Source`]s against [`Value`]s, inside [`confine`]. It knows nothing of charts: their
//! built-in objects are [`Object`]s that the caller supplies.

mod budget;
mod call;
mod chance;
mod context;
mod engine;
mod error;
mod format;
mod functions;
mod go;
mod handlebars;
mod literal;
#[cfg(test)]
mod tests;
mod unicode;
mod value;
pub mod version;

pub use self::handlebars::HANDLEBARS_SUFFIX;
pub use budget::{Held, reserve, while_wanted};
pub use call::Method;
pub use chance::{Call, Chance, Generated, MOST_CALLS};
pub use context::{Lookup, NoCluster};
pub use engine::{Cache, Engine, Source, confine};
pub use error::{Error, ErrorKind};
pub use functions::{compiling_weight, searching_weight, to_yaml, translate_pattern};
pub use value::{List, Map, MapType, Object, Str, Value};
