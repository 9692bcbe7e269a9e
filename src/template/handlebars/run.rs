//! A chart's Handlebars templates, and what the helpers share while one of them runs.

use foldhash::HashMap;
use handlebars::{Context as Data, Handlebars, RenderContext, RenderError, RenderErrorReason, Renderable};
use parking_lot::Mutex;
use serde_json::Value as Json;

use super::names::HANDLEBARS_SUFFIX;
use super::unit::Unit;
use crate::template::budget::Held;
use crate::template::context::Context;
use crate::template::error::{Error, Origin, Result};

/// The Handlebars templates of a chart and its subcharts, by path and, for partials, by short name too.
#[derive(Default)]
pub struct Templates<'a> {
    by_name: HashMap<&'a str, &'a Unit>,
    pub(super) origins: HashMap<u64, Origin<'a>>,
    held: Held,
}

impl<'a> Templates<'a> {
    pub fn add(&mut self, path: &'a str, text: &'a [u8], unit: &'a Unit) -> Result<()> {
        let file = path.rsplit('/').next().unwrap_or(path);
        let short_name = file.strip_prefix('_').and_then(|name| name.strip_suffix(HANDLEBARS_SUFFIX));
        self.by_name.extend([Some(path), short_name].into_iter().flatten().map(|name| (name, unit)));
        self.origins.insert(unit.id, Origin::file(path, text));
        self.held.add(unit.weight)
    }

    pub(super) fn find(&self, name: &str) -> Result<&'a Unit> {
        self.by_name.get(name).copied().ok_or_else(|| Error::new("no Handlebars template has that name"))
    }
}

/// What the helpers share while one file is rendered. The crate wants them thread-safe, hence the locks.
pub(super) struct Run<'r, 'a> {
    pub(super) templates: &'r Templates<'a>,
    pub(super) context: Mutex<&'r mut Context<'a>>,
    pub(super) earlier_output: usize,
    /// For each partial and expression that is under way, the data that the crate holds on its behalf.
    pub(super) held: Mutex<Vec<Held>>,
}

impl Run<'_, '_> {
    /// Renders a template to text, with `this` in place of the root as its data.
    pub(super) fn render(
        &self,
        registry: &Handlebars,
        unit: &Unit,
        root: &Data,
        this: Option<&Json>,
    ) -> Result<String> {
        let mut state = RenderContext::new(None);
        if let Some(block) = state.block_mut() {
            for (&name, partial) in &self.templates.by_name {
                block.set_local_partial(name.into(), &partial.template);
            }
            if let Some(this) = this {
                block.set_base_value(this.clone());
            }
        }
        unit.template.renders(registry, root, &mut state).map_err(|error| self.explain(&error))
    }

    /// Counts data against the render until the innermost expression ends.
    pub(super) fn hold(&self, bytes: usize) -> Result<()> {
        self.held.lock().last_mut().map_or(Ok(()), |held| held.add(bytes))
    }

    /// The crate's error as ours. Its own messages may quote values, so they are not passed on.
    pub(super) fn explain(&self, error: &RenderError) -> Error {
        let ours = match error.reason() {
            RenderErrorReason::NestedError(inner) => inner.downcast_ref::<Error>(),
            RenderErrorReason::IOError(inner) => inner.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        ours.cloned().unwrap_or_else(|| {
            Error::new(match error.reason() {
                RenderErrorReason::PartialNotFound(_) => "no such partial".into(),
                RenderErrorReason::HelperNotFound(_) => "no such block helper".into(),
                RenderErrorReason::DecoratorNotFound(_) => "no such decorator".into(),
                RenderErrorReason::InvalidJsonIndex(_) => "a list has no fields".into(),
                RenderErrorReason::InvalidJsonPath(_) => "not a valid path".into(),
                other => other.to_string(),
            })
        })
    }
}

impl From<Error> for RenderError {
    fn from(error: Error) -> Self {
        RenderErrorReason::NestedError(Box::new(error)).into()
    }
}
