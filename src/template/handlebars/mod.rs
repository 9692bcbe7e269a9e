//! Handlebars templates. The `handlebars` crate parses and runs them; this adds the function library, Helm's built-in
//! objects, the render's limits and errors like those of Go templates.

mod body;
mod data;
mod helpers;
mod names;
mod render;
mod run;
mod unit;

pub use names::HANDLEBARS_SUFFIX;
pub use render::render;
pub use run::Templates;
pub use unit::{Unit, parse};
