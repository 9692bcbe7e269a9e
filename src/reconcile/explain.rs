//! Putting changes into words: by objects and paths for Events, and with values for `why`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Release;
use crate::fields::Path;
use crate::fields::drift::{self, Difference};
use crate::manifest::ObjectKey;
use crate::message::{MOST_NAMED, ValueFree, value_free};
use crate::objects::Object;
use crate::storage::Secrecy;

const LONGEST_VALUE: usize = 80;
/// This many bytes are shown of what two long values have in common.
const LEAD_IN: usize = 20;

/// Each object with its old and its new body, where they differ.
fn changed<'a>(old: &'a [Object], new: &'a [Object]) -> Vec<(&'a ObjectKey, Option<&'a Value>, Option<&'a Value>)> {
    let mut old: BTreeMap<_, _> = old.iter().map(|object| (&object.key, &object.body)).collect();
    let mut pairs: Vec<_> =
        new.iter().map(|object| (&object.key, old.remove(&object.key), Some(&object.body))).collect();
    pairs.extend(old.into_iter().map(|(key, body)| (key, Some(body), None)));
    pairs.retain(|(_, old, new)| old != new);
    pairs
}

pub fn verb(old: Option<&Value>, new: Option<&Value>) -> &'static str {
    match (old, new) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    }
}

/// The objects that a revision adds, changes and removes.
pub fn summary(old: &[Object], new: &[Object]) -> Option<ValueFree> {
    let words = changed(old, new).into_iter().map(|(key, old, new)| value_free!("{} {}", key, verb(old, new)));
    Some(ValueFree::some_of(words, ", ")).filter(|summary| !summary.as_str().is_empty())
}

/// As [`summary`], with the paths of the fields that change.
pub fn details(release: &Release<'_>, old: &[Object], new: &[Object]) -> Option<ValueFree> {
    let words = changed(old, new).into_iter().enumerate().map(|(index, (key, old, new))| match old.zip(new) {
        _ if index >= MOST_NAMED => ValueFree::default(),
        Some((old, new)) => value_free!("{} {}", key, paths(release, &drift::changes(old, new))),
        None => value_free!("{} {}", key, verb(old, new)),
    });
    Some(ValueFree::some_of(words, "; ")).filter(|details| !details.as_str().is_empty())
}

/// The first few paths. They stay readable although a secret may be a word in them.
pub fn paths(release: &Release<'_>, differences: &[Difference]) -> ValueFree {
    for difference in differences.iter().take(MOST_NAMED) {
        release.scrubber.lock().learn_name(difference.path.to_string());
    }
    ValueFree::some_of(differences.iter().map(|difference| &difference.path), ", ")
}

/// One path, scrubbed. It stays readable unless one of its keys is a token from a Secret.
pub fn path(release: &Release<'_>, path: &Path) -> String {
    let text = path.to_string();
    release.scrubber.lock().learn_name(text.clone());
    release.scrub(&text)
}

/// A field as `path: old -> new`, for a caller who has read both values. What came from a Secret is hidden.
pub fn field(release: &Release<'_>, key: &ObjectKey, difference: &Difference, secrecy: Secrecy) -> String {
    let Difference { path, old, new } = difference;
    let is_hidden = key.is_secret() || secrecy == Secrecy::Anything;
    let mut scrubber = release.scrubber.lock();
    scrubber.learn_name(path.to_string());
    let texts = [old, new].map(|value| value.as_ref().map(Value::to_string));
    let has_secret = texts.each_ref().map(|text| text.as_ref().is_some_and(|text| scrubber.finds_secret_in(text)));
    let [old, new] = [0, 1].map(|side| match &texts[side] {
        None => "(unset)".to_owned(),
        // What takes the place of a secret is most likely another, such as one that has been rotated since.
        Some(_) if is_hidden || has_secret[1 - side] && !has_secret[side] => "(hidden)".to_owned(),
        // The value is scrubbed before it is cut, because half a secret would go unrecognised.
        Some(text) => scrubber.scrub(text),
    });
    format!("{path}: {}", contrast(&old, &new))
}

/// `old -> new`, with long texts cut down to where they begin to differ.
fn contrast(old: &str, new: &str) -> String {
    let common = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
    let skipped = if old.len().max(new.len()) > LONGEST_VALUE { common.saturating_sub(LEAD_IN) } else { 0 };
    let cut = |text: &str| {
        let (start, end) = (text.floor_char_boundary(skipped), text.floor_char_boundary(skipped + LONGEST_VALUE));
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{}{}", dots(start > 0), &text[start..end], dots(end < text.len()))
    };
    format!("{} -> {}", cut(old), cut(new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_where_they_differ() {
        assert_eq!(contrast("web:1", "web:2"), "web:1 -> web:2");
        let (long, lead_in) = ("é".repeat(200), "é".repeat(LEAD_IN / 2));
        assert_eq!(contrast(&format!("{long}a"), &format!("{long}b")), format!("…{lead_in}a -> …{lead_in}b"));
        assert_eq!(contrast(&long, "a"), format!("{}… -> a", "é".repeat(LONGEST_VALUE / 2)));
    }
}
