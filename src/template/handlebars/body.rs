//! The helper that runs every body of a file, a block or a partial: within the limits, and giving errors their place.

use handlebars::template::{Parameter, TemplateElement, TemplateMapping};
use handlebars::{
    Context as Data, Handlebars, Helper, HelperDef, HelperResult, Output, RenderContext, Renderable, Template,
};

use super::run::Run;
use super::unit;
use crate::memory::weigh;
use crate::template::budget::{self, Held};
use crate::template::error::Origin;

/// The body of a file or a partial has its unit's id as a parameter.
pub struct Body<'h, 'r, 'a>(pub &'h Run<'r, 'a>);

impl HelperDef for Body<'_, '_, '_> {
    fn call<'reg: 'rc, 'rc>(
        &self,
        helper: &Helper<'rc>,
        registry: &'reg Handlebars<'reg>,
        root: &'rc Data,
        state: &mut RenderContext<'reg, 'rc>,
        out: &mut dyn Output,
    ) -> HelperResult {
        let (Body(run), Some(body)) = (self, helper.template()) else {
            return Ok(());
        };
        budget::check().and_then(|()| budget::check_stack())?;
        let Some(id) = helper.param(0).and_then(|id| id.value().as_u64()) else {
            return self.elements(body, registry, root, state, out);
        };
        let origin = run.templates.origins.get(&id);
        // The crate gives each partial a copy of its data.
        let mut held = Held::default();
        held.add(state.block().and_then(|block| block.base_value()).map_or(0, weigh))?;
        run.context.lock().enter(origin.and_then(Origin::name).unwrap_or("tpl").into())?;
        // `out` may be a buffer of the crate's, which has no bound.
        let mut bounded = BoundedOutput { text: String::new(), earlier: run.earlier_output, held };
        self.elements(body, registry, root, state, &mut bounded).map_err(|error| {
            let explained = run.explain(&error);
            match (origin, error.line_no.zip(error.column_no)) {
                (Some(origin), Some(place)) => unit::locate(*origin, explained, place),
                _ => explained,
            }
        })?;
        run.context.lock().leave();
        run.hold(bounded.text.len())?;
        Ok(out.write(&bounded.text)?)
    }
}

impl Body<'_, '_, '_> {
    fn elements<'reg: 'rc, 'rc>(
        &self,
        body: &'rc Template,
        registry: &'reg Handlebars<'reg>,
        root: &'rc Data,
        state: &mut RenderContext<'reg, 'rc>,
        out: &mut dyn Output,
    ) -> HelperResult {
        for (index, element) in body.elements.iter().enumerate() {
            self.0.held.lock().push(Held::default());
            let held = self.hold_arguments(element, registry, root, state);
            held.and_then(|()| element.render(registry, root, state, out)).map_err(|mut error| {
                if let (None, Some(&TemplateMapping { 0: line, 1: column, .. })) =
                    (error.line_no, body.mapping.get(index))
                {
                    (error.line_no, error.column_no) = (Some(line), Some(column));
                }
                error
            })?;
            self.0.held.lock().pop();
        }
        Ok(())
    }

    /// The crate may copy what each path among the arguments names, and again to bind it, before any helper runs.
    fn hold_arguments<'reg: 'rc, 'rc>(
        &self,
        element: &'rc TemplateElement,
        registry: &'reg Handlebars<'reg>,
        root: &'rc Data,
        state: &mut RenderContext<'reg, 'rc>,
    ) -> HelperResult {
        use TemplateElement::*;
        let (name, params, hash) = match element {
            Expression(call) | HtmlExpression(call) | HelperBlock(call) => (&call.name, &call.params, &call.hash),
            DecoratorExpression(call) | DecoratorBlock(call) | PartialExpression(call) | PartialBlock(call) => {
                (&call.name, &call.params, &call.hash)
            }
            _ => return Ok(()),
        };
        let computed_name = Some(name).filter(|name| matches!(name, Parameter::Subexpression(_)));
        for argument in computed_name.into_iter().chain(params).chain(hash.values()) {
            match argument {
                Parameter::Subexpression(inner) => self.hold_arguments(inner.as_element(), registry, root, state)?,
                Parameter::Path(_) => self.0.hold(2 * weigh(argument.expand(registry, root, state)?.value()))?,
                _ => {}
            }
        }
        Ok(())
    }
}

struct BoundedOutput {
    text: String,
    earlier: usize,
    held: Held,
}

impl Output for BoundedOutput {
    fn write(&mut self, text: &str) -> std::io::Result<()> {
        budget::check_output(self.earlier + self.text.len() + text.len()).map_err(std::io::Error::other)?;
        self.held.add(text.len()).map_err(std::io::Error::other)?;
        self.text.push_str(text);
        Ok(())
    }
}
