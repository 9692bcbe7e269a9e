//! Which calls reach a Secret, also through functions that leave no trace of their results.

use std::collections::BTreeMap;

use super::calls::{self, Alphabet};
use super::places::{self, Place};
use super::sample::{Results, Sample, Sampler};
use super::secrets::SecretKey;
use crate::template::Call;

/// After this many renders, a group of calls of which any reaches a Secret is taken to do so as a whole.
const MOST_PROBES: usize = 16;

pub(super) type Places = BTreeMap<SecretKey, Vec<Place>>;

/// A call that reaches a Secret.
pub(super) struct Reaching {
    pub call: Call,
    /// It is empty if the chart fails with another result.
    pub places: Places,
}

/// Those of `suspects` that reach a Secret of `base`, which was rendered with `kept`.
pub(super) fn find<E>(
    sampler: &mut Sampler<E>,
    kept: &Results,
    base: &Sample,
    suspects: Vec<&Call>,
) -> Result<Vec<Reaching>, E> {
    let mut reaching = Vec::new();
    let mut unseen = Vec::new();
    for call in suspects {
        let places = visible(call, base);
        if places.is_empty() {
            unseen.push(call);
        } else {
            reaching.push(Reaching { call: call.clone(), places });
        }
    }
    let mut groups = vec![&unseen[..]];
    let mut probes = 0;
    while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
        probes += 1;
        let places = varying(sampler, kept, base, group)?;
        if places.as_ref().is_some_and(Places::is_empty) {
            continue;
        }
        if group.len() > 1 && probes + groups.len() + 2 <= MOST_PROBES {
            let (first, second) = group.split_at(group.len() / 2);
            groups.extend([second, first]);
        } else {
            let places = places.unwrap_or_default();
            reaching.extend(group.iter().map(|call| Reaching { call: (*call).clone(), places: places.clone() }));
        }
    }
    Ok(reaching)
}

fn visible(call: &Call, base: &Sample) -> Places {
    let mut all = Places::new();
    for (key, value) in base.secrets.iter() {
        let mut places = Vec::from_iter(places::showing(call, value).into_iter().map(|(place, _)| place));
        if calls::is_private_key(call) && value.trim_ascii() == call.result.trim_ascii().as_bytes() {
            places.push(Place { range: 0..value.len(), alphabet: Alphabet::Printable });
        }
        if !places.is_empty() {
            all.insert(key.clone(), places);
        }
    }
    all
}

/// The places that change when some calls return something else. None if the chart then fails.
pub(super) fn varying<E>(
    sampler: &mut Sampler<E>,
    kept: &Results,
    base: &Sample,
    calls: &[&Call],
) -> Result<Option<Places>, E> {
    let altered = calls.iter().map(|call| (call.name.clone(), calls::altered(call))).collect();
    let Some(probe) = sampler.with(kept, altered)? else { return Ok(None) };
    let mut all = Places::new();
    for (key, value) in base.secrets.iter() {
        // A certificate is made anew in any case, and the deployed one must not take its place.
        let other = probe.secrets.get(key).filter(|other| *other != value && !value.starts_with(b"-----BEGIN CERT"));
        all.extend(other.map(|other| (key.clone(), with_whole_hashes(places::differing(value, other), value, base))));
    }
    Ok(Some(all))
}

/// Widens each place within a hash or a ciphertext to all of it, because its parts only fit each other.
fn with_whole_hashes(mut all: Vec<Place>, value: &[u8], base: &Sample) -> Vec<Place> {
    let hashes = base.calls.iter().filter(|call| calls::is_salted(call));
    for (hash, _) in hashes.flat_map(|call| places::showing(call, value)) {
        if all.iter().any(|place| place.range.start < hash.range.end && hash.range.start < place.range.end) {
            all.push(hash);
        }
    }
    places::merged(all)
}
