//! Changes of the objects outside any release, with no secret in them.

use serde_json::Value;

use super::findings::Findings;
use crate::manifest::ObjectKey;
use crate::message::Scrubber;
use crate::reconcile::Context;
use crate::review::{Change, Hidden, Redactor};

/// It holds the whole of an earlier state, and so a Secret's data too.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// An object before and after. It is None on the side that lacks it.
pub struct Difference {
    pub key: ObjectKey,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// Whether nothing deletes the object, although the files no longer have it.
    pub stays: bool,
}

/// Puts `differences` into `findings`. There, and in all messages, it hides the values that were substituted from Secrets in
/// any of `contexts`, and the earlier values of those Secrets.
pub fn conclude(findings: &mut Findings, differences: Vec<Difference>, contexts: &[&Context]) {
    let mut scrubber = Scrubber::default();
    let substituted = contexts.iter().filter_map(|context| context.given.as_ref()).flat_map(|given| &given.secrets);
    let mut has_secrets = false;
    for secret in substituted {
        has_secrets = true;
        scrubber.learn(secret);
    }
    let changed_secrets = differences.iter().filter(|difference| has_secrets && difference.key.is_secret());
    changed_secrets.filter_map(|secret| secret.old.as_ref()).for_each(|old| scrubber.learn_object(old));
    let redactor = Redactor { scrub: &|text| scrubber.scrub(text), hidden: Hidden::Nothing };
    let change = |Difference { key, mut old, mut new, stays }| {
        for annotations in
            [&mut old, &mut new].into_iter().flatten().filter_map(|it| it.pointer_mut("/metadata/annotations"))
        {
            if let Some(last_applied) = annotations.get_mut(LAST_APPLIED) {
                *last_applied = "(hidden)".into();
            }
        }
        Change { stays, ..redactor.change(&key, old.as_ref(), new.as_ref()) }
    };
    findings.objects = differences.into_iter().map(change).collect();
    if has_secrets {
        findings.messages().for_each(|message| *message = scrubber.scrub(message));
    }
}
