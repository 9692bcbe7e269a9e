//! The annotations that a kind wants on live objects.

use serde_json::{Value, json};

use crate::failure::Failure;
use crate::kinds::Annotations;
use crate::manifest::ObjectKey;
use crate::reconcile::Context;

/// Gives each object the annotations that it lacks.
pub async fn apply(context: &Context, all: &[Annotations]) -> Result<(), Failure> {
    for Annotations { object, wanted } in all {
        let is_there = |(name, value): (&String, &Value)| object["metadata"]["annotations"][name] == *value;
        if wanted.as_object().into_iter().flatten().all(is_there) {
            continue;
        }
        let key = ObjectKey::of(object);
        let path = context.cluster.catalog().await?.kind_of(&key).map(|kind| kind.path_of(&key));
        let path = path.ok_or_else(|| Failure::transient(format!("discovery doesn't list the kind of {key}")))?;
        match context.cluster.api.tersely().merge(&path, &json!({"metadata": {"annotations": wanted}})).await {
            Err(error) if !error.is_absent() => return Err(Failure::from(error).about(key)),
            _ => {}
        }
    }
    Ok(())
}
