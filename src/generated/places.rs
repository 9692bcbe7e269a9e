//! The places in a Secret's value that are random.

use std::ops::Range;

use base64::prelude::*;
use bstr::ByteSlice;

use super::calls::{self, Alphabet};
use crate::template::Call;

/// A shorter result may occur in a value by chance.
pub(super) const SHORTEST_DISTINCT: usize = 6;

/// A result is looked for this often in one value.
const MOST_OCCURRENCES: usize = 8;
/// A value that differs in more places than this is random as a whole.
const MOST_PLACES: usize = 256;

/// A random stretch of a value. It lies within one line, or is the whole value.
#[derive(Clone)]
pub(super) struct Place {
    pub range: Range<usize>,
    pub alphabet: Alphabet,
}

/// How a call's result stands in a value.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Plain,
    Base64,
    /// The chart has used the result as the base64 of the whole value.
    Decoded,
}

impl Spelling {
    /// The result that would be spelt as `text`.
    pub fn read(self, text: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Plain => Some(text.to_vec()),
            Self::Base64 => BASE64_STANDARD.decode(text).ok(),
            Self::Decoded => Some(BASE64_STANDARD.encode(text).into_bytes()),
        }
    }
}

/// Where a call's result can be seen in a value.
pub(super) fn showing(call: &Call, value: &[u8]) -> Vec<(Place, Spelling)> {
    let result = &call.result;
    // No spelling is as short as half of the result.
    if result.len() < SHORTEST_DISTINCT || result.len() > 2 * value.len() {
        return Vec::new();
    }
    if BASE64_STANDARD.decode(result).is_ok_and(|decoded| decoded == value) {
        return vec![(Place { range: 0..value.len(), alphabet: Alphabet::Printable }, Spelling::Decoded)];
    }
    let occurrences = |text: &str, alphabet, spelling| {
        let place = |start| (Place { range: start..start + text.len(), alphabet }, spelling);
        Vec::from_iter(value.find_iter(text).take(MOST_OCCURRENCES).map(place))
    };
    let mut all = occurrences(&BASE64_STANDARD.encode(result), Alphabet::BASE64, Spelling::Base64);
    if !calls::is_private_key(call) {
        all.extend(occurrences(result, Alphabet::of(call), Spelling::Plain));
    }
    all
}

/// Where a value differs from that of a render in which some calls returned something else.
pub(super) fn differing(value: &[u8], other: &[u8]) -> Vec<Place> {
    let place = |range: Range<usize>| Place { alphabet: Alphabet::of_text(&value[range.clone()]), range };
    if value == other {
        return Vec::new();
    }
    let (lines, other_lines) = (lines(value), lines(other));
    if !is_text(value) || !is_text(other) || lines.len() != other_lines.len() {
        return vec![place(0..value.len())];
    }
    let mut all = Vec::new();
    for (line, other_line) in lines.into_iter().zip(other_lines) {
        let start = line.start;
        let stretches = differing_in_line(&value[line], &other[other_line]);
        all.extend(stretches.into_iter().map(|within| place(start + within.start..start + within.end)));
    }
    if all.len() > MOST_PLACES { vec![place(0..value.len())] } else { all }
}

/// The words that differ. If the two lines aren't made alike, it is one stretch from the first such word to the last.
fn differing_in_line(line: &[u8], other: &[u8]) -> Vec<Range<usize>> {
    if line == other {
        return Vec::new();
    }
    let whole = 0..line.len();
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let words = |line: &'_ [u8]| {
        let mut end = 0;
        let range = |word: &[u8]| {
            end += word.len();
            end - word.len()..end
        };
        Vec::from_iter(line.chunk_by(|a, b| is_word(a) && is_word(b)).map(range))
    };
    let (own, others) = (words(line), words(other));
    let is_same = |(a, b): &(&Range<usize>, &Range<usize>)| line[(*a).clone()] == other[(*b).clone()];
    let head = own.iter().zip(&others).take_while(is_same).count();
    let tail = own[head..].iter().rev().zip(others[head..].iter().rev()).take_while(is_same).count();
    let middle = &own[head..own.len() - tail];
    let (Some(first), Some(last)) = (middle.first(), middle.last()) else { return vec![whole] };

    // Signs alone may be the same by chance, so only a word that is the same shows fixed text.
    let has_word = |range: Range<usize>| line[range].iter().any(u8::is_ascii_alphanumeric);
    let mut stretches: Vec<Range<usize>> = Vec::new();
    if own.len() != others.len() {
        stretches.push(first.start..last.end);
    } else {
        for (word, _) in own.iter().zip(&others).filter(|pair| !is_same(pair)) {
            match stretches.last_mut() {
                Some(last) if !has_word(last.end..word.start) => last.end = word.end,
                _ => stretches.push(word.clone()),
            }
        }
    }
    if !has_word(0..first.start) && !has_word(last.end..line.len()) && stretches.len() == 1 {
        return vec![whole];
    }
    stretches
}

fn is_text(value: &[u8]) -> bool {
    str::from_utf8(value).is_ok_and(|text| text.chars().all(|own| !own.is_control() || own.is_ascii_whitespace()))
}

/// The lines of a value, without their ends.
pub(super) fn lines(value: &[u8]) -> Vec<Range<usize>> {
    let mut start = 0;
    let range = |line: &[u8]| {
        start += line.len() + 1;
        start - line.len() - 1..start - 1
    };
    value.split(|byte| *byte == b'\n').map(range).collect()
}

/// The places in order, with those that overlap made one.
pub(super) fn merged(places: impl IntoIterator<Item = Place>) -> Vec<Place> {
    let mut sorted = Vec::from_iter(places);
    sorted.sort_by_key(|place| place.range.start);
    let mut all: Vec<Place> = Vec::new();
    for place in sorted {
        match all.last_mut() {
            Some(last) if place.range.start < last.range.end => last.range.end = last.range.end.max(place.range.end),
            _ => all.push(place),
        }
    }
    all
}
