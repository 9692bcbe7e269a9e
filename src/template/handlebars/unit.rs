//! Parsing. The crate offers no hook into its loops and partials, so each body in the tree is wrapped in a helper of
//! ours, which is where the limits are checked and errors get their place.

use std::sync::atomic::{AtomicU64, Ordering};

use handlebars::template::{ExpressionSpecBuilder, HelperTemplate, Parameter, TemplateElement, TemplateMapping};
use handlebars::{Template, TemplateErrorReason};

use super::names::{BODY, is_helper};
use crate::template::error::{Error, Origin, Result};
use crate::template::{budget, unicode};

/// The crate's parser and tree take up to about this much memory for each byte of source.
const COST_PER_BYTE: usize = 100;
/// The crate's parser can't be interrupted, and its time grows with the square of a line's length.
const MAX_LENGTH: usize = 1 << 20;
const MAX_NESTING: usize = 200;

pub struct Unit {
    pub(super) template: Template,
    /// Tells the wrapper which source its lines belong to.
    pub(super) id: u64,
    /// Roughly the memory that it takes.
    pub weight: usize,
}

pub fn parse(origin: Origin) -> Result<Unit> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let text = std::str::from_utf8(origin.text)
        .map_err(|error| origin.locate(Error::new("the template is not UTF-8"), error.valid_up_to()))?;
    if text.len() > MAX_LENGTH {
        return Err(origin.locate(Error::limit("a Handlebars template is longer than the limit of 1 MiB"), 0));
    }
    // The crate would search to the end for each such comment, and then take it for a short one.
    if let Some(start) = text.rfind("{{!--").filter(|&start| !text[start + "{{!--".len()..].contains("--}}")) {
        return Err(origin.locate(Error::new("unclosed comment: it needs --}}"), start));
    }
    let weight = text.len() * COST_PER_BYTE;
    budget::reserve(weight).map_err(|error| origin.locate(error, 0))?;
    let mut template = Template::compile(text).map_err(|error| {
        let message = match error.reason() {
            TemplateErrorReason::MismatchingClosedHelper(name, _)
            | TemplateErrorReason::MismatchingClosedDecorator(name, _) => {
                format!("this doesn't close the open block{}", origin.mention(name.as_bytes()))
            }
            _ => "invalid Handlebars syntax".into(),
        };
        locate(origin, Error::new(message), error.pos().unwrap_or((1, 1)))
    })?;
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    Rewriter { origin, id, place: (1, 1) }.body(&mut template, Entry::Partial, 0)?;
    Ok(Unit { template, id, weight })
}

/// Adds a place that the crate gave as a line and a column in characters.
pub fn locate(origin: Origin, error: Error, (line, column): (usize, usize)) -> Error {
    let lines = origin.text.split_inclusive(|&byte| byte == b'\n');
    let start: usize = lines.take(line.saturating_sub(1)).map(<[u8]>::len).sum();
    let before = unicode::pieces(&origin.text[start..]).take(column.saturating_sub(1));
    origin.locate(error, start + before.map(|(_, piece)| piece.len()).sum::<usize>())
}

/// How a body is reached.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    /// From the block around it.
    Block,
    /// From anywhere, even itself.
    Partial,
}

struct Rewriter<'a> {
    origin: Origin<'a>,
    id: u64,
    place: (usize, usize),
}

impl Rewriter<'_> {
    fn body(&mut self, template: &mut Template, entry: Entry, depth: usize) -> Result<()> {
        for (index, element) in template.elements.iter_mut().enumerate() {
            if let Some(&TemplateMapping { 0: line, 1: column, .. }) = template.mapping.get(index) {
                self.place = (line, column);
            }
            self.element(element, depth)?;
        }
        let spec = ExpressionSpecBuilder::default()
            .name(Parameter::Name(BODY.into()))
            .params((entry == Entry::Partial).then(|| Parameter::Literal(self.id.into())).into_iter().collect())
            .hash(Default::default())
            .omit_pre_ws(false)
            .omit_pro_ws(false)
            .build();
        let mut wrapper = HelperTemplate::new(spec.expect("every field is given"), true, false);
        wrapper.template = Some(std::mem::take(template));
        template.elements.push(TemplateElement::HelperBlock(Box::new(wrapper)));
        Ok(())
    }

    fn element(&mut self, element: &mut TemplateElement, depth: usize) -> Result<()> {
        use TemplateElement::*;
        if depth > MAX_NESTING {
            let error = Error::limit(format!("blocks and parentheses nest deeper than the limit of {MAX_NESTING}"));
            return Err(locate(self.origin, error, self.place));
        }
        let (name, params, hash, bodies, entry) = match element {
            Expression(call) | HtmlExpression(call) | HelperBlock(call) => {
                let name = call.name.as_name().filter(|_| call.block || !call.params.is_empty());
                if let Some(name) = name.filter(|name| !is_helper(name)) {
                    let error = Error::new(format!("undefined function{}", self.origin.mention(name.as_bytes())));
                    return Err(locate(self.origin, error, self.place));
                }
                let bodies = [call.template.as_mut(), call.inverse.as_mut()];
                (&mut call.name, &mut call.params, &mut call.hash, bodies, Entry::Block)
            }
            DecoratorExpression(call) | DecoratorBlock(call) | PartialExpression(call) | PartialBlock(call) => {
                (&mut call.name, &mut call.params, &mut call.hash, [call.template.as_mut(), None], Entry::Partial)
            }
            _ => return Ok(()),
        };
        for parameter in [name].into_iter().chain(params).chain(hash.values_mut()) {
            if let Parameter::Subexpression(inner) = parameter {
                self.element(&mut inner.element, depth + 1)?;
            }
        }
        bodies.into_iter().flatten().try_for_each(|body| self.body(body, entry, depth + 1))
    }
}
