//! Rendering one file.

use parking_lot::Mutex;

use super::run::{Run, Templates};
use super::{data, helpers};
use crate::memory::weigh;
use crate::template::budget::Held;
use crate::template::context::Context;
use crate::template::error::Result;
use crate::template::value::Map;

/// `earlier_output` is the length of what the render's other files have printed.
pub fn render<'a>(
    templates: &Templates<'a>,
    path: &str,
    dot: Map,
    context: &mut Context<'a>,
    earlier_output: usize,
) -> Result<Vec<u8>> {
    let unit = templates.find(path)?;
    let (data, _guard) = data::start(dot)?;
    let run = Run { templates, context: Mutex::new(context), earlier_output, held: Mutex::default() };
    let mut held = Held::default();
    held.add(weigh(&data))?;
    run.render(&helpers::registry(&run), unit, &data.into(), None).map(String::into_bytes)
}
