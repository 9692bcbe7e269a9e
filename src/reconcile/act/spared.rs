//! Saying which objects a step has left in place, although the release no longer has them.

use crate::cluster::events::Severity;
use crate::manifest::ObjectKey;
use crate::message::{ValueFree, value_free};
use crate::objects::Object;
use crate::plan::changeset::Spared;
use crate::reconcile::Release;

/// Records one Event for all of these objects, or none if there are none.
pub(super) async fn announce(release: &Release<'_>, objects: Vec<(ObjectKey, Spared)>) {
    let message = ValueFree::some_of(objects.iter().map(|(key, why)| why.notice(key)), "; ");
    if !message.as_str().is_empty() {
        release.emit(Severity::Warning, "NotPruned", message).await;
    }
}

/// As [`announce`], for objects that stay for their data.
pub(super) async fn announce_data(release: &Release<'_>, objects: Vec<ObjectKey>) {
    announce(release, objects.into_iter().map(|key| (key, Spared::Data)).collect()).await;
}

/// What a revision does to the `old` objects. `changes` puts that into words, and isn't given the spared ones, which it
/// would call removed.
pub(super) fn describe(
    old: &[Object],
    is_spared: impl Fn(&ObjectKey) -> bool,
    changes: impl Fn(&[Object]) -> Option<ValueFree>,
) -> Option<ValueFree> {
    if !old.iter().any(|object| is_spared(&object.key)) {
        return changes(old);
    }
    let (spared, others): (Vec<Object>, Vec<Object>) = old.iter().cloned().partition(|object| is_spared(&object.key));
    let left = ValueFree::some_of(spared.iter().map(|object| value_free!("{} left in place", object.key)), ", ");
    Some(match changes(&others) {
        Some(changes) => value_free!("{}; {}", changes, left),
        None => left,
    })
}
