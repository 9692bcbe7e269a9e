//! Nulls in custom resources.
//!
//! A key that a template leaves empty is a null. Where the schema allows a null, it is data and must be sent. Elsewhere
//! the server drops it from what Helm 3 sends, but refuses it in an apply.

use std::borrow::Cow;

use serde_json::Value;

use super::{Object, Scope};
use crate::cluster::ApiError;
use crate::failure::Failure;

/// The object's body, without the nulls that its schema refuses. Only a body that has a null costs a dry run.
pub async fn accepted_body<'a>(scope: &Scope, object: &'a Object) -> Result<Cow<'a, Value>, Failure> {
    let mut body = Cow::Borrowed(&object.body);
    if !object.key.is_crd()
        && has_null(&body)
        && let Some(kind) = object.kind(&*scope.catalog().await?)
        && let Err(refusal) = scope.api.dry_run().apply(&kind.path_of(&object.key), &body).await
    {
        drop_refused(body.to_mut(), "", &refusal);
    }
    Ok(body)
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.values().any(|field| field.is_null() || has_null(field)),
        Value::Array(list) => list.iter().any(has_null),
        _ => false,
    }
}

/// `path` is spelt as the server spells it: `spec.ports[0].name`.
fn drop_refused(value: &mut Value, path: &str, refusal: &ApiError) {
    match value {
        Value::Object(map) => map.retain(|name, field| {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            drop_refused(field, &path, refusal);
            !(field.is_null() && refusal.says(422, &[&format!("{path}: Invalid value: ")]))
        }),
        Value::Array(list) => {
            for (index, item) in list.iter_mut().enumerate() {
                drop_refused(item, &format!("{path}[{index}]"), refusal);
            }
        }
        _ => {}
    }
}
