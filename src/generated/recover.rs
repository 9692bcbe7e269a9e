//! The search for what a chart's calls must return, so that its Secrets keep their generated values.
//!
//! It goes from what is certain to what is not:
//!
//! 1. A result that can be seen in a Secret gets the text that the deployed Secret has in its place.
//! 2. A call that reaches a Secret otherwise gets its result in the pinned render, if that gives what is deployed.
//! 3. Or it gets the deployed text itself, which works where the chart only lowers or trims it, or has renamed the key.
//! 4. Where none of this brings the deployed text back, that text is put into the rendered Secret.

use std::collections::{BTreeMap, BTreeSet};

use super::align::{self, Found};
use super::calls;
use super::counterparts::{self, NewKey};
use super::kept::{Kept, Substitute};
use super::places::{self, Place, SHORTEST_DISTINCT};
use super::reach::{self, Places, Reaching};
use super::sample::{Render, Results, Sample, Sampler};
use super::secrets::{SecretKey, Secrets};
use crate::template::{Call, Chance, MOST_CALLS};

/// The bytes in the new and the deployed Secrets together.
const MOST_BYTES: usize = 8 << 20;
/// The search looks for each call's result in all those bytes.
const MOST_CALLS_TIMES_BYTES: usize = 1 << 28;
/// It compares each new key with each key that is gone, unless that makes more pairs than this.
const MOST_PAIRS: usize = 1 << 20;

/// What is known of the revisions before the one that is rendered.
pub struct Earlier {
    pub deployed: Secrets,
    /// See [`Kept::retired`].
    pub retired: Secrets,
    pub pinned: Option<Pinned>,
}

pub struct Pinned {
    pub chance: Chance,
    pub kept: Kept,
    /// Whether the pinned render is what is deployed, and is of the same chart.
    pub is_deployed: bool,
}

impl Earlier {
    pub fn is_empty(&self) -> bool {
        self.deployed.is_empty() && self.retired.is_empty() && self.pinned.is_none()
    }

    fn value(&self, key: &SecretKey) -> Option<&[u8]> {
        self.deployed.get(key).or_else(|| self.retired.get(key))
    }

    /// The keys that a render lacks. Retired ones count only for an install, which has no others.
    fn gone_from(&self, sample: &Sample) -> Secrets {
        let mut gone = if self.deployed.is_empty() { self.retired.clone() } else { self.deployed.clone() };
        gone.0.retain(|key, content| sample.secrets.get(key).is_none() && !content.is_renamed);
        gone
    }
}

/// Whether [`recover`] can do its work in a few seconds.
pub fn is_within_limits(first: &Sample, earlier: &Earlier) -> bool {
    let size = first.secrets.size() + earlier.deployed.size();
    first.calls.len() <= MOST_CALLS && size <= MOST_BYTES && first.calls.len() * size <= MOST_CALLS_TIMES_BYTES
}

/// What a render with `chance` has to keep. `first` is a render with that chance and nothing kept.
pub fn recover<E>(first: Sample, chance: &Chance, earlier: &Earlier, render: Render<'_, E>) -> Result<Kept, E> {
    let sampler = Sampler { chance, render };
    let mut search = Search { sampler, earlier, base: first, kept: Kept::default(), pinned: None, renamed: Vec::new() };
    search.adopt(visible_results(&search.base, earlier))?;

    let suspects = search.base.calls.iter().filter(|call| !search.has(call) && !calls::is_salted(call));
    let suspects = Vec::from_iter(suspects.filter(|call| !call.result.is_empty()));
    let open = reach::find(&mut search.sampler, &search.kept.results, &search.base, suspects)?;
    if !open.is_empty() {
        search.settle(open)?;
    }
    search.keep_echoes()?;
    search.kept.retired = earlier.deployed.clone().or(earlier.retired.clone());
    for (key, content) in &mut search.kept.retired.0 {
        content.is_renamed |= search.renamed.contains(key);
    }
    search.kept.retire(Secrets::default(), &search.base.secrets);
    Ok(search.kept)
}

/// The first step. A value that is nothing but the result is the surest source, so the shortest value counts.
fn visible_results(sample: &Sample, earlier: &Earlier) -> Results {
    let mut values = Vec::from_iter(sample.secrets.iter());
    values.sort_by_key(|(_, value)| value.len());
    let mut results = Results::new();
    for (key, value) in values {
        let Some(deployed) = earlier.value(key) else { continue };
        let mut keep = |call: &Call, text: &[u8]| {
            if let Some(result) = calls::as_result(call, text) {
                results.entry(call.name.clone()).or_insert(result);
            }
        };
        let seen = Vec::from_iter(sample.calls.iter().map(|call| (call, places::showing(call, value))));
        let places = places::merged(seen.iter().flat_map(|(_, own)| own).map(|(place, _)| place.clone()));
        let found = align::align(value, &places, deployed);
        for (call, own) in &seen {
            for (place, spelling) in own {
                let index = places.iter().position(|merged| merged.range == place.range);
                if let Some(Found::Text(text)) = index.map(|index| &found[index]) {
                    keep(call, &spelling.read(text).unwrap_or_default());
                }
            }
        }
        let (new_keys, old_keys) = (calls::private_keys(value), calls::private_keys(deployed));
        for (new, old) in new_keys.iter().zip(&old_keys).filter(|_| new_keys.len() == old_keys.len()) {
            sample.calls.iter().filter(|call| call.result == *new).for_each(|call| keep(call, old.as_bytes()));
        }
    }
    results
}

/// The deployed value that each key of the new render is compared with.
type Counterparts = BTreeMap<SecretKey, Vec<u8>>;

struct Search<'a, 'r, E> {
    sampler: Sampler<'r, E>,
    earlier: &'a Earlier,
    /// The render with the results in `kept`.
    base: Sample,
    kept: Kept,
    /// The results of the pinned chance, once they have been needed.
    pinned: Option<Results>,
    /// The earlier keys whose values have gone on under other names.
    renamed: Vec<SecretKey>,
}

impl<E> Search<'_, '_, E> {
    fn has(&self, call: &Call) -> bool {
        self.kept.results.contains_key(&call.name)
    }

    /// Keeps these results too, unless the chart fails with them.
    fn adopt(&mut self, results: Results) -> Result<(), E> {
        if !results.is_empty()
            && let Some(sample) = self.sampler.with(&self.kept.results, results.clone())?
        {
            self.kept.results.extend(results);
            self.base = sample;
        }
        Ok(())
    }

    /// What the pinned chance gives for some calls of the present chart.
    fn pinned_results<'c>(&mut self, calls: impl Iterator<Item = &'c Call>) -> Result<Results, E> {
        if let (None, Some(pinned)) = (&self.pinned, &self.earlier.pinned) {
            let calls = (self.sampler.render)(&pinned.chance)?.map(|sample| sample.calls).unwrap_or_default();
            self.pinned = Some(calls.into_iter().map(|call| (call.name, call.result)).collect());
        }
        let result = |call: &Call| Some((call.name.clone(), self.pinned.as_ref()?.get(&call.name)?.clone()));
        Ok(calls.filter_map(result).collect())
    }

    /// Steps 2 to 4.
    fn settle(&mut self, mut open: Vec<Reaching>) -> Result<(), E> {
        let mut counterparts = Counterparts::new();
        for key in open.iter().flat_map(|open| open.places.keys()) {
            counterparts.extend(self.earlier.value(key).map(|value| (key.clone(), value.to_vec())));
        }
        let mut gone = self.earlier.gone_from(&self.base);
        let places = all_places(&open);
        let mut results = Results::new();

        let mut pinned = self.pinned_results(open.iter().map(|open| &open.call))?;
        if let Some(trial) = self.trial(pinned.clone())? {
            let found = self.aligned(&places, &counterparts);
            let before = gone.clone();
            open.retain(|open| {
                if self.takes_anothers_value(open, &trial) {
                    pinned.remove(&open.call.name);
                }
                let Some(result) = pinned.get(&open.call.name) else { return true };
                let values = Vec::from_iter(open.places.keys().filter_map(|key| trial.secrets.get(key)));
                let was_renamed = before.iter().any(|(_, old)| values.contains(&old));
                let is_settled = self.is_as_pinned(open) || is_shown(open, &found, &trial).unwrap_or(was_renamed);
                if is_settled {
                    results.insert(open.call.name.clone(), result.clone());
                    gone.0.retain(|_, old| !values.contains(&&*old.bytes));
                }
                !is_settled
            });
            self.renamed.extend(before.0.into_keys().filter(|key| gone.get(key).is_none()));
        }

        let mut new_keys = Vec::from_iter(all_places(&open).into_keys());
        new_keys.retain(|key| !counterparts.contains_key(key));
        if new_keys.len().saturating_mul(gone.0.len()) <= MOST_PAIRS {
            let new_keys = new_keys.iter().map(|key| NewKey { key, random_length: self.random_length(key, &places) });
            for (key, old) in counterparts::renamed(new_keys.collect(), &gone) {
                counterparts.extend(gone.get(&old).map(|value| (key.clone(), value.to_vec())));
                self.renamed.push(old);
            }
        }
        let found = self.aligned(&places, &counterparts);
        let guesses =
            Results::from_iter(open.iter().filter_map(|open| Some((open.call.name.clone(), guess(open, &found)?))));
        if let Some(trial) = self.trial(guesses.clone())? {
            open.retain(|open| {
                let confirmed = guesses.get(&open.call.name).filter(|_| is_shown(open, &found, &trial) == Some(true));
                results.extend(confirmed.map(|result| (open.call.name.clone(), result.clone())));
                confirmed.is_none()
            });
        }

        for Reaching { call, .. } in &open {
            let earlier = pinned.get(&call.name).filter(|result| self.is_own(call, result, &results));
            results.insert(call.name.clone(), earlier.unwrap_or(&call.result).clone());
        }
        let names = BTreeSet::from_iter(results.keys().cloned());
        self.adopt(results)?;
        // If the chart has failed with those results, none of these calls is settled.
        let is_open = |call: &&Call| {
            open.iter().any(|open| open.call.name == call.name) || names.contains(&call.name) && !self.has(call)
        };
        let unsettled = Vec::from_iter(self.base.calls.iter().filter(is_open).cloned());
        self.substitute(&unsettled, &counterparts)
    }

    fn trial(&mut self, results: Results) -> Result<Option<Sample>, E> {
        if results.is_empty() { Ok(None) } else { self.sampler.with(&self.kept.results, results) }
    }

    fn aligned(&self, places: &Places, counterparts: &Counterparts) -> Aligned {
        let align = |(key, places): (&SecretKey, &Vec<Place>)| {
            let found = align::align(self.base.secrets.get(key)?, places, counterparts.get(key)?);
            Some((key.clone(), places.iter().cloned().zip(found).collect()))
        };
        places.iter().filter_map(align).collect()
    }

    /// See [`NewKey::random_length`]. The length of a number or of a private key varies by itself.
    fn random_length(&self, key: &SecretKey, places: &Places) -> Option<usize> {
        let value = self.base.secrets.get(key)?;
        let is_whole = matches!(&places.get(key)?[..], [only] if only.range.len() == value.len());
        let varies = value.iter().all(u8::is_ascii_digit) || value.starts_with(b"-----BEGIN");
        (is_whole && !varies).then_some(value.len())
    }

    /// Whether the chart makes the calls that it made in the pinned render. A pin that doesn't list them is trusted for as
    /// long as the chart is the same.
    fn has_pinned_calls(&self) -> bool {
        let Some(pinned) = &self.earlier.pinned else { return false };
        pinned.kept.calls.as_ref().map_or(pinned.is_deployed, |calls| *calls == Kept::digest_of(&self.base.calls))
    }

    /// Whether a call's pinned result would give a key the value of another one that stays. That happens where a chart
    /// ranges over a list that has changed.
    fn takes_anothers_value(&self, open: &Reaching, trial: &Sample) -> bool {
        let deployed = &self.earlier.deployed;
        open.places.keys().any(|key| {
            let Some(value) = trial.secrets.get(key).filter(|value| deployed.get(key) != Some(*value)) else {
                return false;
            };
            let was_renamed = |other: &SecretKey| deployed.get(key).is_none() && trial.secrets.get(other).is_none();
            deployed.iter().any(|(other, old)| old == value && !was_renamed(other))
        })
    }

    /// Whether a call's pinned result is known to be the deployed one. A value that differs all the same has another
    /// ingredient that has changed, and is meant to change.
    fn is_as_pinned(&self, open: &Reaching) -> bool {
        let Some(pinned) = self.earlier.pinned.as_ref().filter(|pinned| pinned.is_deployed) else { return false };
        self.has_pinned_calls() && open.places.keys().all(|key| !pinned.kept.substitutes.contains_key(key))
    }

    /// Whether a pinned result was this call's, and not that of another which had its name before calls were added.
    fn is_own(&self, call: &Call, result: &str, settled: &Results) -> bool {
        let is_alone = self.base.calls.iter().filter(|other| other.site() == call.site()).count() == 1;
        let is_taken = self.kept.results.values().chain(settled.values()).any(|other| other == result);
        (is_alone || self.has_pinned_calls()) && (!is_taken || result.len() < SHORTEST_DISTINCT)
    }

    /// Step 4.
    fn substitute(&mut self, unsettled: &[Call], counterparts: &Counterparts) -> Result<(), E> {
        if unsettled.is_empty() || counterparts.is_empty() {
            return Ok(());
        }
        let places = reach::varying(&mut self.sampler, &self.kept.results, &self.base, &Vec::from_iter(unsettled))?;
        for (key, found) in self.aligned(&places.unwrap_or_default(), counterparts) {
            let (Some(rendered), Some(deployed)) = (self.base.secrets.get(&key), counterparts.get(&key)) else {
                continue;
            };
            let mut value = rendered.to_vec();
            for (place, found) in found.iter().rev() {
                if let Found::Text(text) = found {
                    value.splice(place.range.clone(), text.iter().copied());
                }
            }
            if found.iter().any(|(_, found)| *found == Found::Unclear) {
                value.clone_from(deployed);
            }
            if value != rendered {
                self.kept.substitutes.insert(key, Substitute::new(rendered, value));
            }
        }
        Ok(())
    }

    /// A chart that takes the checksum of its Secret's template renders that again, and so makes each of its calls again.
    /// Those calls keep their results too, or the checksum would restart the Pods at each upgrade.
    fn keep_echoes(&mut self) -> Result<(), E> {
        let sites = BTreeSet::from_iter(self.base.calls.iter().filter(|call| self.has(call)).map(Call::site));
        let is_echo = |call: &&Call| !self.has(call) && call.origin != call.site() && sites.contains(&*call.origin);
        let echoes = Vec::from_iter(self.base.calls.iter().filter(is_echo).cloned());
        if echoes.is_empty() {
            return Ok(());
        }
        let mut results = Results::from_iter(echoes.iter().map(|call| (call.name.clone(), call.result.clone())));
        results.extend(self.pinned_results(echoes.iter())?);
        self.kept.results.extend(results);
        Ok(())
    }
}

/// The random places of each key, with what its counterpart has there.
type Aligned = BTreeMap<SecretKey, Vec<(Place, Found)>>;

fn all_places(open: &[Reaching]) -> Places {
    let mut all = Places::new();
    for (key, places) in open.iter().flat_map(|open| &open.places) {
        all.entry(key.clone()).or_default().extend(places.iter().cloned());
    }
    all.into_iter().map(|(key, places)| (key, places::merged(places))).collect()
}

/// The deployed texts in the places that a call reaches.
fn deployed_texts<'a>(open: &'a Reaching, aligned: &'a Aligned) -> Vec<(&'a SecretKey, &'a [u8])> {
    let mut all = Vec::new();
    for (key, own) in &open.places {
        for (place, found) in aligned.get(key).into_iter().flatten() {
            if let Found::Text(text) = found
                && own.iter().any(|own| place.range.contains(&own.range.start))
            {
                all.push((key, &**text));
            }
        }
    }
    all
}

/// Whether a render has the deployed texts wherever a call reaches. None if nothing is deployed there.
fn is_shown(open: &Reaching, aligned: &Aligned, trial: &Sample) -> Option<bool> {
    let texts = deployed_texts(open, aligned);
    let shows =
        |(key, text): &(&SecretKey, &[u8])| trial.secrets.get(key).is_some_and(|value| align::shows(value, text));
    (!texts.is_empty()).then(|| texts.iter().all(shows))
}

/// The deployed text that is most like a call's result. The others may be digests of it.
fn guess(open: &Reaching, aligned: &Aligned) -> Option<String> {
    let mut texts = deployed_texts(open, aligned);
    texts.sort_by_key(|(_, text)| text.len().abs_diff(open.call.result.len()));
    texts.into_iter().find_map(|(_, text)| calls::as_result(&open.call, text))
}
