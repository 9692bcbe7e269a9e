//! Suspending a resource of any kind.

use serde_json::{Value, json};

use super::{PolicySource, ResourceKind, policy_annotation};
use crate::api::requests::POLICY;
use crate::yaml;

/// The merge patch that suspends a resource or ends its suspension. `kind` is None for a kind from a watches file.
pub fn suspension_patch(kind: Option<&dyn ResourceKind>, resource: &Value, suspend: bool) -> Result<Value, String> {
    let mut patch = json!({"metadata": {}});
    let source = kind.map_or(PolicySource::Annotation, |kind| kind.descriptor().policy_source);
    let is_in_spec = source != PolicySource::Annotation;
    if is_in_spec && (resource["spec"]["suspend"] == true) != suspend {
        patch["spec"] = json!({"suspend": suspend});
    }
    if source == PolicySource::Spec {
        return Ok(patch);
    }
    let mut fields =
        policy_annotation::read(resource).map_err(|problem| format!("the annotation {POLICY}: {problem}"))?;
    let is_wanted = suspend && !is_in_spec;
    if (fields.remove("suspend") == Some(true.into())) != is_wanted {
        fields.extend(is_wanted.then(|| ("suspend".into(), true.into())));
        if let Some(text) = with_first_field(resource, is_wanted)
            .filter(|text| yaml::read_annotation(text).is_ok_and(|read| read == [Value::from(fields.clone())]))
        {
            patch["metadata"]["annotations"][POLICY] = text.into();
            return Ok(patch);
        }
        let written = Some(fields).filter(|fields| !fields.is_empty()).map(|fields| yaml::write(&fields.into()));
        patch["metadata"]["annotations"][POLICY] = written.transpose().map_err(|error| error.to_string())?.into();
    }
    Ok(patch)
}

/// The annotation with the suspension put in front, or taken from there. The rest keeps its text and its comments, and so the
/// admission policy for approvals can tell that nothing else has changed.
fn with_first_field(resource: &Value, is_suspended: bool) -> Option<String> {
    let text = resource["metadata"]["annotations"][POLICY].as_str()?;
    match (text.strip_prefix('{'), is_suspended) {
        (Some(rest), true) => Some(format!("{{suspend: true, {rest}")),
        (Some(rest), false) => Some(format!("{{{}", rest.strip_prefix("suspend: true, ")?)),
        (None, true) => Some(format!("suspend: true\n{text}")),
        (None, false) => text.strip_prefix("suspend: true\n").map(String::from),
    }
}
