//! An Istio's suspension also holds for its inactive revisions.
//!
//! An Istio has no finalizer, so it is gone by the time that the garbage collector deletes its revisions. Each of them must
//! know by itself that its releases are to stay.

use serde_json::{Value, json};

use super::active::ANNOTATION;
use crate::api::requests::POLICY;
use crate::kinds::kind::is_suspended_by_annotation;
use crate::kinds::{Annotations, policy_annotation};
use crate::manifest::{items, text};

const SUSPEND: &str = "suspend";

/// The annotations that make `revision` follow the Istio's suspension. None if it does, or has a suspension of its own.
pub fn follow_suspension(istio: &Value, revision: &Value) -> Option<Annotations> {
    let mut policy = policy_annotation::read(revision).ok()?;
    let note: Option<Value> = serde_json::from_str(text(&revision["metadata"]["annotations"][ANNOTATION])).ok();
    let mut note = note.filter(Value::is_object).unwrap_or_else(|| json!({}));
    let mut from_istio = items(&note["policy"]).to_vec();
    let is_from_istio = from_istio.contains(&SUSPEND.into());
    from_istio.retain(|field| field != SUSPEND);
    match (is_suspended_by_annotation(istio), is_suspended_by_annotation(revision)) {
        (true, false) => {
            policy.insert(SUSPEND.into(), true.into());
            from_istio.push(SUSPEND.into());
        }
        (false, true) if is_from_istio => drop(policy.remove(SUSPEND)),
        _ => return None,
    }
    note["policy"] = from_istio.into();
    let policy = (!policy.is_empty()).then(|| Value::from(policy).to_string());
    Some(Annotations { object: revision.clone(), wanted: json!({POLICY: policy, ANNOTATION: note.to_string()}) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_follows_its_istios_suspension_and_keeps_its_own() {
        let with = |policy: &str| json!({"metadata": {"annotations": {POLICY: policy}}});
        let (suspended, running) = (with("suspend: true"), json!({}));
        let mut revision = with("retries: 1");
        let mut follow = |istio: &Value| {
            let wanted = follow_suspension(istio, &revision).unwrap().wanted;
            json_patch::merge(&mut revision["metadata"]["annotations"], &wanted);
            assert!(follow_suspension(istio, &revision).is_none());
            Value::from(policy_annotation::read(&revision).unwrap())
        };
        assert_eq!(follow(&suspended), json!({"retries": 1, "suspend": true}));
        assert_eq!(follow(&running), json!({"retries": 1}));
        assert!(follow_suspension(&running, &with("suspend: true")).is_none());
    }
}
