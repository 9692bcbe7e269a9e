//! Checking a resource against its CRD's schema, for a command that can't ask an API server.

use serde_json::Value;

use crate::manifest::{items, split_api_version, text};

fn schema_for<'a>(crd: &'a Value, resource: &Value) -> Result<&'a Value, String> {
    let version = split_api_version(text(&resource["apiVersion"])).1;
    let served = items(&crd["spec"]["versions"]).iter().find(|served| served["name"] == version);
    Ok(&served.ok_or_else(|| format!("the kind has no version {version}"))?["schema"]["openAPIV3Schema"])
}

/// Drops the fields of the spec that are left empty, as the API server does.
pub fn drop_nulls(crd: &Value, resource: &mut Value) {
    if let (Ok(schema), Some(spec)) = (schema_for(crd, resource), resource.get_mut("spec")) {
        // An unknown field is for `check` to name.
        let _ = drop_nulls_and_check_names(spec, &schema["properties"]["spec"], "spec");
    }
}

/// What the API server would refuse. The CRD's rules in CEL are not evaluated.
pub fn check(crd: &Value, resource: &Value) -> Result<(), String> {
    let schema = schema_for(crd, resource)?;
    let mut resource = resource.clone();
    if let Some(fields) = resource.as_object_mut() {
        fields.retain(|name, _| !["apiVersion", "kind", "metadata", "status"].contains(&&**name));
    }
    drop_nulls_and_check_names(&mut resource, schema, "")?;
    let validator = jsonschema::draft4::new(schema).map_err(|error| error.to_string())?;
    // The message leaves the value out, which may be a secret.
    validator.validate(&resource).map_err(|error| format!("{}: {}", error.instance_path(), error.masked()))
}

fn drop_nulls_and_check_names(value: &mut Value, schema: &Value, path: &str) -> Result<(), String> {
    match value {
        _ if schema["x-kubernetes-preserve-unknown-fields"] == true && schema["properties"].is_null() => Ok(()),
        Value::Array(list) => list
            .iter_mut()
            .try_for_each(|item| drop_nulls_and_check_names(item, &schema["items"], &format!("{path}[]"))),
        Value::Object(fields) if schema["type"] == "object" => {
            fields.retain(|_, inner| !inner.is_null());
            let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true;
            fields.iter_mut().try_for_each(|(name, inner)| {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                    Some(schema) => drop_nulls_and_check_names(inner, schema, &path),
                    None if is_open => Ok(()),
                    None => Err(format!("unknown field {path:?}")),
                }
            })
        }
        _ => Ok(()),
    }
}
