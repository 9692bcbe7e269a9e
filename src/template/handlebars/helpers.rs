//! The helpers that Evenkeel gives the crate.

use handlebars::{Context as Data, Handlebars, Helper, HelperDef, RenderContext, RenderError, ScopedJson};
use serde_json::Value as Json;

use super::body::Body;
use super::names::BODY;
use super::run::Run;
use super::{data, unit};
use crate::memory::weigh;
use crate::template::call::{self, Method, Signature};
use crate::template::error::{Error, Origin, Result};
use crate::template::value::Value;
use crate::template::{budget, functions, go};

/// Functions are reached only when nothing else has their name, so that `{{title}}` still finds a field.
pub fn registry<'r>(run: &'r Run) -> Handlebars<'r> {
    let mut registry = Handlebars::new();
    registry.register_escape_fn(handlebars::no_escape);
    ["and", "or", "len", "lookup", "log"].into_iter().for_each(|name| registry.unregister_helper(name));
    registry.register_helper("helperMissing", Box::new(Functions(run)));
    registry.register_helper(BODY, Box::new(Body(run)));
    registry
}

struct Functions<'h, 'r, 'a>(&'h Run<'r, 'a>);

impl HelperDef for Functions<'_, '_, '_> {
    fn call_inner<'reg: 'rc, 'rc>(
        &self,
        helper: &Helper<'rc>,
        registry: &'reg Handlebars<'reg>,
        root: &'rc Data,
        _: &mut RenderContext<'reg, 'rc>,
    ) -> Result<ScopedJson<'rc>, RenderError> {
        let arguments: Vec<_> = helper.params().iter().map(|param| param.value()).collect();
        let result = self.dispatch(registry, root, helper.name(), &arguments)?;
        self.0.hold(weigh(&result))?;
        Ok(ScopedJson::Derived(result))
    }
}

impl Functions<'_, '_, '_> {
    fn dispatch(&self, registry: &Handlebars, root: &Data, name: &str, arguments: &[&Json]) -> Result<Json> {
        let Functions(run) = self;
        match (name, arguments) {
            ("and" | "or", [.., last]) => {
                let decisive = arguments.iter().find(|value| is_true(value) == (name == "or"));
                Ok((*decisive.unwrap_or(last)).clone())
            }
            ("include", [Json::String(name), data]) => {
                run.render(registry, run.templates.find(name)?, root, Some(data)).map(Json::from)
            }
            ("tpl", [Json::String(text), data]) => {
                let unit = unit::parse(Origin::value(text.as_bytes()))?;
                run.hold(unit.weight)?;
                run.render(registry, &unit, root, Some(data)).map(Json::from)
            }
            ("include" | "tpl", [_, ..]) => Err(Error::new("takes a string and a value").in_function(name)),
            // Handlebars' own `lookup`. With four arguments it is Helm's.
            ("lookup", [from, key]) => {
                let item = || from.get(usize::try_from(key.as_u64()?).ok()?);
                Ok(key.as_str().map_or_else(item, |key| from.get(key)).cloned().unwrap_or_default())
            }
            ("call", [Json::String(path), arguments @ ..]) => {
                let method = built_in_method(path).ok_or_else(|| Error::new("no such method").in_function(name))?;
                self.apply(name, method.signature, &method.body, arguments)
            }
            _ => match functions::find(name) {
                Some(function) if !arguments.is_empty() || function.signature.check_count(0).is_ok() => {
                    self.apply(name, function.signature, &function.body, arguments)
                }
                // `{{title}}` or `{{nope}}` where there is no such field.
                _ if arguments.is_empty() => Ok(Json::Null),
                _ => Err(Error::new("no such function")),
            },
        }
    }

    fn apply(&self, name: &str, signature: Signature, body: &call::Body, arguments: &[&Json]) -> Result<Json> {
        signature.check_count(arguments.len()).map_err(|error| error.in_function(name))?;
        let params = (0..).map(|index| signature.param(index));
        let values = arguments.iter().zip(params).map(|(json, param)| data::argument(json, param));
        budget::anticipate(arguments.iter().map(|json| 2 * weigh(json)).sum())?;
        let result = body(&mut self.0.context.lock(), &mut values.collect::<Result<Vec<_>>>()?.drain(..));
        result.and_then(data::result).map_err(|error| error.in_function(name))
    }
}

fn is_true(json: &Json) -> bool {
    handlebars::JsonTruthy::is_truthy(json, false)
}

/// The method at a path such as `Files.Get` or `Capabilities.APIVersions.Has`.
fn built_in_method(path: &str) -> Option<Method> {
    let (fields, name) = path.rsplit_once('.')?;
    let field = |value: Value, name: &str| go::field(&value, name.as_bytes(), &Origin::value(b"")).ok();
    go::method(&fields.split('.').try_fold(data::root(), field)?, name.as_bytes())
}
