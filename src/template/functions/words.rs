//! Case, abbreviation and line wrapping.

use bstr::ByteSlice;

use super::library::Library;
use crate::template::budget;
use crate::template::call::Int;
use crate::template::error::Result;
use crate::template::unicode::{self, is_lower, is_title, is_upper, to_lower, to_title, to_upper};
use crate::template::value::Str;

const ELLIPSIS: &[u8] = b"...";

pub(super) fn register(library: &mut Library) {
    library.add("upper", |text: Str| recase(&text, |_, c| to_upper(c)));
    library.add("lower", |text: Str| recase(&text, |_, c| to_lower(c)));
    library.add("title", |text: Str| recase(&text, |before, c| if separates(before) { to_title(c) } else { c }));
    library.add("untitle", |text: Str| recase(&text, |before, c| if before.is_whitespace() { to_lower(c) } else { c }));
    library.add("swapcase", |text: Str| recase(&text, swap_case));
    library.add("camelcase", camel_case);
    library.add("snakecase", |text: Str| lower_case_words(&text, '_'));
    library.add("kebabcase", |text: Str| lower_case_words(&text, '-'));
    library.add("nospace", without_spaces);
    library.add("initials", initials);
    library.add("abbrev", |Int(width), text: Str| abbreviate(0, width, text));
    library.add("abbrevboth", |Int(from), Int(width), text: Str| abbreviate(from, width, text));
    library.add("wrap", |Int(width), text: Str| wrap(&text, width, b"\n", LongWords::Keep));
    library.add("wrapWith", |Int(width), newline: Str, text: Str| {
        wrap(&text, width, if newline.is_empty() { b"\n" } else { &newline }, LongWords::Cut)
    });
}

/// Maps each character, given the one before it. The text counts as following a space.
fn recase(text: &[u8], change: impl Fn(char, char) -> char) -> Result<String> {
    budget::reserve(text.len())?;
    let mut before = ' ';
    Ok(unicode::chars(text).map(|c| change(std::mem::replace(&mut before, c), c)).collect())
}

fn separates(c: char) -> bool {
    if c.is_ascii() { !unicode::is_word(c) } else { c.is_whitespace() }
}

fn swap_case(before: char, c: char) -> char {
    match c {
        _ if is_upper(c) || is_title(c) => to_lower(c),
        _ if is_lower(c) && before.is_whitespace() => to_title(c),
        _ if is_lower(c) => to_upper(c),
        _ => c,
    }
}

/// Sprig reads each byte as a Latin-1 character here and in `initials`, which garbles other text.
fn without_spaces(text: Str) -> Str {
    let chars = || text.iter().copied().map(char::from);
    if chars().any(char::is_whitespace) {
        chars().filter(|c| !c.is_whitespace()).collect::<String>().into()
    } else {
        text
    }
}

fn initials(text: Str) -> String {
    text.split(|&byte| char::from(byte).is_whitespace())
        .filter_map(|word| word.first().copied().map(char::from))
        .collect()
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// Drops the connector before each word but the first, and capitalises. Capitals that open a word count as one.
fn camel_case(text: Str) -> Result<String> {
    budget::reserve(text.len())?;
    let mut out = String::new();
    let (mut has_word, mut starts_word, mut in_capitals) = (false, true, false);
    for c in unicode::chars(&text) {
        if is_connector(c) {
            starts_word = true;
            out.push(c);
        } else if starts_word {
            if has_word {
                out.pop();
            }
            (has_word, starts_word, in_capitals) = (true, false, is_upper(c));
            out.push(to_upper(c));
        } else {
            in_capitals &= is_upper(c);
            out.push(if in_capitals { to_lower(c) } else { c });
        }
    }
    // Sprig repeats the last character of a text that has only connectors.
    out.extend(out.chars().next_back().filter(|_| !has_word));
    Ok(out)
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connectors,
    Punctuation,
    Capitalised,
    Small,
    Number,
    Other,
}

/// The kind of word that starts with this character.
fn word_kind(c: char) -> Word {
    let is_ideograph = matches!(c, '\u{4E00}'..='\u{9FCC}' | '\u{3400}'..='\u{4D85}' | '\u{20000}'..='\u{2B81D}');
    match c {
        _ if is_connector(c) => Word::Connectors,
        _ if unicode::is_punctuation(c) => Word::Punctuation,
        _ if is_upper(c) => Word::Capitalised,
        _ if unicode::is_letter(c) && !is_ideograph => Word::Small,
        _ if unicode::is_number(c) => Word::Number,
        _ => Word::Other,
    }
}

/// The first word: `HTTP` of `HTTPServer`, `Server` of `Server2`.
fn first_word(text: &str) -> Option<(Word, &str)> {
    let kind = word_kind(text.chars().next()?);
    let run = |text: &str, kind: Word| {
        let belongs = |c| word_kind(c) == kind || (kind == Word::Punctuation && unicode::is_punctuation(c));
        text.len() - text.trim_start_matches(belongs).len()
    };
    let mut length = run(text, kind);
    let small = if kind == Word::Capitalised { run(&text[length..], Word::Small) } else { 0 };
    if small > 0 {
        let last_capital = text[..length].char_indices().next_back().map_or(0, |(at, _)| at);
        length = if last_capital == 0 { length + small } else { last_capital };
    }
    Some((kind, &text[..length]))
}

/// A number joins the small letters after it (`bld4floor` is `bld_4floor`), or else the word before it (`http2`).
fn lower_case_words(text: &Str, connector: char) -> Result<String> {
    budget::reserve(2 * text.len())?;
    let text = text.text();
    let (mut rest, mut out) = (&*text, String::new());
    let (mut before, mut after_number) = (Word::Connectors, false);
    while let Some((kind, word)) = first_word(rest) {
        rest = &rest[word.len()..];
        let is_apart = match (before, kind) {
            (Word::Connectors | Word::Punctuation, _) | (_, Word::Connectors | Word::Punctuation) => false,
            (_, Word::Small | Word::Number) if after_number => false,
            (_, Word::Number) => rest.chars().next().map(word_kind) == Some(Word::Small),
            _ => true,
        };
        out.extend(is_apart.then_some(connector));
        out.extend(word.chars().map(|c| match kind {
            Word::Connectors => connector,
            Word::Capitalised => to_lower(c),
            _ => c,
        }));
        (before, after_number) = (kind, kind == Word::Number || (after_number && kind == Word::Small));
    }
    Ok(out)
}

/// At most `width` bytes that show position `from`, with an ellipsis at each end that was cut.
fn abbreviate(from: i64, width: i64, text: Str) -> Str {
    let narrowest = if from > 0 { 7 } else { 4 };
    let Some(width) = usize::try_from(width).ok().filter(|width| (narrowest..text.len()).contains(width)) else {
        return text;
    };
    let shown = width - ELLIPSIS.len();
    let parts = match usize::try_from(from).unwrap_or(0).min(text.len() - shown) {
        ..=4 => [b"", &text[..shown], ELLIPSIS],
        from if from + shown < text.len() => [ELLIPSIS, &text[from..from + shown - ELLIPSIS.len()], ELLIPSIS],
        from => [ELLIPSIS, &text[from..], b""],
    };
    parts.concat().into()
}

enum LongWords {
    Keep,
    Cut,
}

fn wrap(mut text: &[u8], width: i64, newline: &[u8], long_words: LongWords) -> Result<Vec<u8>> {
    let width = usize::try_from(width).unwrap_or(0).max(1);
    let mut out = Vec::new();
    while let Some(window) = text.get(..=width) {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let at_space = |at| (&text[..at], &text[at + 1..]);
        let cut = window.rfind_byte(b' ').map(at_space).or_else(|| match long_words {
            LongWords::Keep => text.find_byte(b' ').map(at_space),
            LongWords::Cut => text.split_at_checked(width),
        });
        let Some((line, rest)) = cut else { break };
        budget::append(&mut out, line)?;
        budget::append(&mut out, newline)?;
        text = rest;
    }
    out.extend_from_slice(text);
    Ok(out)
}
