//! Checking an object against one version of a CRD, for a command that can't ask an API server.

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

use crate::manifest::items;
use crate::repository::placeholder;

pub struct Schema {
    tree: Value,
    validator: Validator,
}

impl Schema {
    pub fn new(tree: Value) -> Result<Self, String> {
        let validator =
            jsonschema::draft4::new(&tree).map_err(|error| format!("its CRD's schema is invalid: {error}"))?;
        Ok(Self { tree, validator })
    }

    pub fn in_crd(crd: &Value, version: &str) -> Result<Self, String> {
        let is_it = |served: &&Value| served["name"] == version && served["served"] != false;
        let served = items(&crd["spec"]["versions"]).iter().find(is_it);
        Self::new(served.ok_or_else(|| format!("apiVersion: the kind has no version {version}"))?["schema"]["openAPIV3Schema"].clone())
    }

    /// Drops the fields of the spec that are left empty, as the API server does.
    pub fn drop_nulls(&self, object: &mut Value) {
        if let Some(spec) = object.get_mut("spec") {
            // An unknown field is for `check` to name.
            let _ = walk(spec, &self.tree["properties"]["spec"], "spec", false);
        }
    }

    /// What the API server would refuse, beginning with the field. The CRD's rules in CEL are not evaluated.
    pub fn check(&self, object: &Value) -> Result<(), String> {
        let mut object = object.clone();
        if let Some(fields) = object.as_object_mut() {
            fields.retain(|name, _| !["apiVersion", "kind", "metadata", "status"].contains(&&**name));
        }
        walk(&mut object, &self.tree, "", true)?;
        let mut errors = self.validator.iter_errors(&object);
        let Some(error) = errors.find(|error| !error.instance().as_str().is_some_and(placeholder::is_in)) else {
            return Ok(());
        };
        let place = dotted(error.instance_path().as_str());
        Err(match error.kind() {
            ValidationErrorKind::Required { property } => {
                format!("{} is required", field_in(&place, property.as_str().unwrap_or_default()))
            }
            // The message leaves the value out, which may be a secret.
            _ => format!("{place}: {}", error.masked_with("the value")),
        })
    }
}

fn field_in(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

/// A JSON pointer as the API server spells a field.
fn dotted(pointer: &str) -> String {
    pointer.split('/').skip(1).fold(String::new(), |path, step| match step.parse::<usize>() {
        Ok(index) => format!("{path}[{index}]"),
        Err(_) => field_in(&path, &step.replace("~1", "/").replace("~0", "~")),
    })
}

/// Drops nulls, fails for an unknown field, and may add the defaults of required fields.
fn walk(value: &mut Value, schema: &Value, path: &str, adds_defaults: bool) -> Result<(), String> {
    let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true;
    match value {
        _ if is_open && schema["properties"].is_null() => Ok(()),
        Value::Array(list) => list
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, item)| walk(item, &schema["items"], &format!("{path}[{index}]"), adds_defaults)),
        Value::Object(fields) if schema["type"] == "object" => {
            fields.retain(|_, inner| !inner.is_null());
            for name in items(&schema["required"]).iter().filter_map(Value::as_str).filter(|_| adds_defaults) {
                if let Some(default) = schema["properties"][name].get("default") {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
            }
            fields.iter_mut().try_for_each(|(name, inner)| {
                let path = field_in(path, name);
                match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                    Some(schema) => walk(inner, schema, &path, adds_defaults),
                    None if is_open => Ok(()),
                    None => Err(format!("unknown field {path:?}")),
                }
            })
        }
        _ => Ok(()),
    }
}
