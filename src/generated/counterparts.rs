//! Which deployed key a key of the new render stands for.

use std::collections::BTreeMap;

use super::secrets::{SecretKey, Secrets};

/// Two names of keys that have fewer bytes in common than this are unrelated.
const LEAST_SHARED: usize = 3;
/// A pair that is found may settle others, which were a tie. This many rounds look for such pairs.
const MOST_ROUNDS: usize = 4;

/// A key that the deployed Secrets lack.
pub(super) struct NewKey<'a> {
    pub key: &'a SecretKey,
    /// The length of its value, if all of that is random. A value of another length is then something else, such as a
    /// password that the user gave for another service.
    pub random_length: Option<usize>,
}

/// Pairs each of the `new` keys with the one of `gone` that it was renamed from, where that is clear from both sides.
/// Either the Secret's name or the key's may differ, and not both.
pub(super) fn renamed<'a>(mut new: Vec<NewKey<'a>>, gone: &Secrets) -> BTreeMap<&'a SecretKey, SecretKey> {
    let mut old = Vec::from_iter(gone.iter());
    let mut pairs = BTreeMap::new();
    for _ in 0..MOST_ROUNDS {
        let mut found = BTreeMap::new();
        for key in &new {
            let Some(closest) = best(old.iter().filter_map(|old| Some((likeness(key, old)?, old)))) else { continue };
            let rival = best(new.iter().filter_map(|other| Some((likeness(other, closest)?, other.key))));
            if rival == Some(key.key) {
                found.insert(key.key, closest.0.clone());
            }
        }
        if found.is_empty() {
            break;
        }
        new.retain(|new| !found.contains_key(new.key));
        old.retain(|(old, _)| !found.values().any(|paired| paired == *old));
        pairs.extend(found);
    }
    pairs
}

/// The item with the highest rank, unless another has that too.
fn best<T>(ranked: impl Iterator<Item = (usize, T)>) -> Option<T> {
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_by_key(|(rank, _)| *rank);
    let (best, item) = ranked.pop()?;
    ranked.last().is_none_or(|(second, _)| *second < best).then_some(item)
}

/// How many bytes two keys have in common at the ends of their names. None if one can't stand for the other.
fn likeness(new: &NewKey, (old, value): &(&SecretKey, &[u8])) -> Option<usize> {
    let shared = |a: &str, b: &str| {
        let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
        let head = a.bytes().zip(b.bytes()).take_while(is_same).count();
        let tail = a.bytes().rev().zip(b.bytes().rev()).take_while(is_same).count();
        head + tail
    };
    if new.random_length.is_some_and(|length| length != value.len()) {
        return None;
    }
    let in_keys = shared(&new.key.key, &old.key);
    let is_related = new.key.key == old.key || new.key.secret == old.secret && in_keys >= LEAST_SHARED;
    is_related.then(|| shared(&new.key.secret, &old.secret) + in_keys)
}
