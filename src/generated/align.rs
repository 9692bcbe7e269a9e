//! What a deployed value has in the random places of a new one. The text around them may have changed.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;

use super::places::{self, Place, SHORTEST_DISTINCT};

/// This many bytes on either side of a place are compared, to choose among texts of its form.
const CONTEXT: usize = 64;
/// A value with more texts of a place's form than this doesn't say which is meant.
const MOST_CANDIDATES: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Found {
    Text(Vec<u8>),
    /// The deployed value has nothing that was generated for this place.
    Nothing,
    /// The deployed value has several texts that may have been.
    Unclear,
}

/// One answer for each of `places`, which are [merged](places::merged).
pub(super) fn align(value: &[u8], places: &[Place], deployed: &[u8]) -> Vec<Found> {
    let mut found = vec![None; places.len()];
    match places {
        [whole] if whole.range.len() == value.len() => found[0] = Some(deployed),
        _ => by_lines(value, places, deployed, &mut found),
    }
    let mut taken: HashSet<_> = found.iter().flatten().map(|text| text.to_vec()).collect();
    let answer = |(place, found): (&Place, Option<&[u8]>)| match found {
        Some(text) if may_be_generated(text, &value[place.range.clone()]) => Found::Text(text.to_vec()),
        Some(_) => Found::Nothing,
        None => {
            let found = by_form(value, place, deployed, &taken);
            if let Found::Text(text) = &found {
                taken.insert(text.clone());
            }
            found
        }
    };
    places.iter().zip(found).map(answer).collect()
}

/// A longer text is taken for a password, whatever its letters.
const LONGEST_STAND_IN: usize = "placeholder".len();

/// A chart that begins to generate a password must not keep a stand-in such as `""`, `none` or `changeme` for it.
fn may_be_generated(deployed: &[u8], new: &[u8]) -> bool {
    let is_number = |text: &[u8]| !text.is_empty() && text.iter().all(u8::is_ascii_digit);
    deployed.len() == new.len()
        || deployed.len() > LONGEST_STAND_IN
        || is_number(deployed) && is_number(new)
        || deployed.len() >= SHORTEST_DISTINCT && (!is_plain_word(deployed) || is_plain_word(new))
}

fn is_plain_word(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_lowercase)
}

/// A line with random places, as the fixed texts around them.
struct Line<'a> {
    number: usize,
    /// There is one more of these than there are places.
    fixed: Vec<&'a [u8]>,
    /// Indexes of places.
    places: Range<usize>,
}

/// Finds the deployed line that has the same fixed texts. Lines that look alike are paired in order if there are as many on
/// both sides, and otherwise by the line above them.
fn by_lines<'a>(value: &[u8], places: &[Place], deployed: &'a [u8], found: &mut [Option<&'a [u8]>]) {
    let own = places::lines(value);
    let old = Vec::from_iter(places::lines(deployed).into_iter().map(|line| &deployed[line]));
    let mut alike: BTreeMap<Vec<&[u8]>, Vec<Line>> = BTreeMap::new();
    for line in with_places(value, &own, places) {
        alike.entry(line.fixed.clone()).or_default().push(line);
    }
    let own_texts: HashSet<_> = own.iter().map(|line| &value[line.clone()]).collect();
    let is_only_line = value.trim_ascii().find_byte(b'\n').is_none();
    for (fixed, lines) in alike {
        let lengths = Vec::from_iter(places[lines[0].places.clone()].iter().map(|place| place.range.len()));
        let is_bare = fixed.iter().all(|text| text.trim_ascii().is_empty());
        let read = |(number, line): (usize, &&'a [u8])| Some((number, read(line, &fixed, &lengths)?));
        let mut matches = Vec::from_iter(old.iter().enumerate().filter_map(read));
        // A line that the new value has too is fixed text, and a bare place would match any line.
        matches.retain(|(number, texts)| {
            let has_length = texts.iter().map(|text| text.len()).eq(lengths.iter().copied());
            (has_length || !is_bare || is_only_line) && !own_texts.contains(old[*number])
        });
        for (index, line) in lines.iter().enumerate() {
            let above = line.number.checked_sub(1).map(|number| &value[own[number].clone()]);
            let mut below_same = matches.iter().filter(|(number, _)| number.checked_sub(1).map(|it| old[it]) == above);
            let chosen = match (below_same.next(), below_same.next()) {
                (Some(only), None) => Some(only),
                _ if matches.len() == lines.len() => Some(&matches[index]),
                _ => None,
            };
            for (place, text) in line.places.clone().zip(chosen.into_iter().flat_map(|(_, texts)| texts)) {
                found[place] = Some(*text);
            }
        }
    }
}

fn with_places<'a>(value: &'a [u8], lines: &[Range<usize>], places: &[Place]) -> Vec<Line<'a>> {
    let mut all = Vec::new();
    let mut next = 0;
    for (number, line) in lines.iter().enumerate() {
        let first = next;
        let mut fixed = Vec::new();
        let mut start = line.start;
        while let Some(place) =
            places.get(next).filter(|place| start <= place.range.start && place.range.end <= line.end)
        {
            fixed.push(&value[start..place.range.start]);
            start = place.range.end;
            next += 1;
        }
        if next > first {
            fixed.push(&value[start..line.end]);
            all.push(Line { number, fixed, places: first..next });
        }
    }
    all
}

/// The texts that a line has between the fixed ones. A text of another length than expected must be a single word.
fn read<'a>(line: &'a [u8], fixed: &[&[u8]], lengths: &[usize]) -> Option<Vec<&'a [u8]>> {
    let mut rest = line.strip_prefix(fixed[0])?;
    let mut texts = Vec::new();
    for (index, (after, length)) in fixed[1..].iter().zip(lengths).enumerate() {
        let is_last = index + 1 == lengths.len();
        let has_length =
            rest.get(*length..).is_some_and(|tail| if is_last { tail == *after } else { tail.starts_with(after) });
        let end = match has_length {
            true => *length,
            false => rest.iter().position(|byte| Some(byte) == after.first() || *byte == b' ').unwrap_or(rest.len()),
        };
        texts.push(&rest[..end]);
        rest = rest[end..].strip_prefix(*after)?;
    }
    rest.is_empty().then_some(texts)
}

/// Looks anywhere for a text of the place's length and alphabet that the new value would lose.
fn by_form(value: &[u8], place: &Place, deployed: &[u8], taken: &HashSet<Vec<u8>>) -> Found {
    let Range { start, end } = place.range;
    let new = &value[start..end];
    if new.len() < SHORTEST_DISTINCT {
        return Found::Nothing;
    }
    if deployed.contains_str(new) {
        return Found::Text(new.to_vec());
    }
    let all = Vec::from_iter(stretches(deployed, place).take(MOST_CANDIDATES + 1));
    if all.len() > MOST_CANDIDATES {
        return Found::Unclear;
    }
    let staying: HashSet<_> = stretches(value, place).take(MOST_CANDIDATES).map(|range| &value[range]).collect();
    let mut candidates = Vec::new();
    for range in all {
        let text = &deployed[range.clone()];
        if staying.contains(text) || taken.contains(text) || is_plain_word(text) && !is_plain_word(new) {
            continue;
        }
        let before = value[..start].iter().rev().zip(deployed[..range.start].iter().rev());
        let after = value[end..].iter().zip(&deployed[range.end..]);
        let is_same = |(a, b): &(&u8, &u8)| a == b;
        let context =
            before.take(CONTEXT).take_while(is_same).count() + after.take(CONTEXT).take_while(is_same).count();
        candidates.push((context, text));
    }
    candidates.sort();
    let Some((best, text)) = candidates.pop() else { return Found::Nothing };
    match candidates.iter().any(|(context, other)| *context == best && *other != text) {
        true => Found::Unclear,
        false => Found::Text(text.to_vec()),
    }
}

/// The stretches of a place's length and alphabet that neither begin nor end within a word.
fn stretches(deployed: &[u8], place: &Place) -> impl Iterator<Item = Range<usize>> {
    let length = place.range.len();
    let is_word =
        |index: Option<usize>| index.and_then(|index| deployed.get(index)).is_some_and(u8::is_ascii_alphanumeric);
    let mut run = 0;
    deployed.iter().enumerate().filter_map(move |(last, byte)| {
        run = if place.alphabet.has(*byte) { run + 1 } else { 0 };
        let start = (last + 1).checked_sub(length).filter(|_| run >= length)?;
        (!is_word(start.checked_sub(1)) && !is_word(Some(last + 1))).then_some(start..last + 1)
    })
}

/// Whether a value has `text`, and not as a part of a longer word.
pub(super) fn shows(value: &[u8], text: &[u8]) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    value.find_iter(text).any(|start| !is_word(value[..start].last()) && !is_word(value.get(start + text.len())))
}
