//! Finding a secret in a text, in the forms that charts and servers give it.

use std::collections::HashSet;
use std::ops::Range;

use base64::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

/// Hiding shorter text would garble every message and protect nothing.
pub const SHORTEST: usize = 4;
/// So many bytes in a row of a token are recognised without the rest, because charts and servers cut text short.
const PIECE: usize = 12;
const LONGEST_TOKEN: usize = 1024;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Default)]
pub struct Patterns {
    forms: HashSet<String>,
    pieces: HashSet<[u8; PIECE]>,
}

impl Patterns {
    pub fn of<'a>(secrets: impl IntoIterator<Item = &'a String>) -> Self {
        let mut patterns = Self::default();
        for secret in secrets {
            patterns.forms.extend(forms(secret).map(|form| unfolded(&form).0).filter(|form| form.len() >= SHORTEST));
            patterns.pieces.extend(pieces(secret).filter_map(|piece| <[u8; PIECE]>::try_from(piece).ok()));
        }
        patterns
    }

    /// The places of the secrets in `message`. They may overlap.
    pub fn find(&self, message: &str) -> Vec<Range<usize>> {
        let (flat, origins) = unfolded(message);
        let found = self.forms.iter().flat_map(|form| flat.match_indices(form));
        let whole = found.map(|(start, form)| origins[start]..origins[start + form.len() - 1] + 1);
        let partial = message.as_bytes().windows(PIECE).enumerate().filter(|(_, window)| self.pieces.contains(*window));
        whole.chain(partial.map(|(start, _)| start..start + PIECE)).collect()
    }
}

/// Whether a text looks like a token, and not like a word that a person would put into a name.
pub fn looks_generated(text: &[u8]) -> bool {
    text.windows(PIECE).any(|piece| {
        piece.iter().any(u8::is_ascii_digit)
            && (piece.iter().any(u8::is_ascii_uppercase) || piece.iter().all(u8::is_ascii_alphanumeric))
    })
}

/// The text with each run of white space as one space, which undoes YAML's folding, and where each byte came from.
fn unfolded(text: &str) -> (String, Vec<usize>) {
    let (mut flat, mut origins) = (String::new(), Vec::new());
    for (index, character) in text.char_indices() {
        let character = if character.is_whitespace() { ' ' } else { character };
        if character != ' ' || !flat.ends_with(' ') {
            flat.push(character);
            origins.extend(index..index + character.len_utf8());
        }
    }
    (flat, origins)
}

/// The ways in which a message may show a secret: line by line, in base64, quoted, in a URL, in another case.
fn forms(secret: &str) -> impl Iterator<Item = String> {
    let lines = secret.lines().map(|line| line.trim().to_owned());
    let encoded = [BASE64_STANDARD.encode(secret), BASE64_STANDARD.encode(secret.trim())];
    // Inside longer text, base64's groups of three bytes may begin anywhere in the secret.
    let rests = (0..3).filter_map(|start| secret.as_bytes().get(start..));
    let embedded = rests.map(|rest| BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3]));
    let quoted = Value::from(secret).to_string();
    let in_url = utf8_percent_encode(secret, ESCAPED_IN_URLS).to_string().replace("%20", "+");
    let quoted = quoted[1..quoted.len() - 1].to_owned();
    let by_go = quoted.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    let rewritten = [quoted, by_go, secret.replace('\'', "''"), in_url, secret.to_uppercase(), secret.to_lowercase()];
    lines.chain(encoded).chain(embedded).chain(rewritten)
}

/// The pieces of a token, but for those that look like a word or a name: a secret URL holds the names of Services.
fn pieces(secret: &str) -> impl Iterator<Item = &[u8]> {
    let token =
        Some(secret.trim()).filter(|token| token.len() <= LONGEST_TOKEN && !token.contains(char::is_whitespace));
    token.unwrap_or_default().as_bytes().windows(PIECE).filter(|piece| {
        piece.iter().any(u8::is_ascii_uppercase)
            || piece.iter().any(u8::is_ascii_digit) && piece.iter().all(u8::is_ascii_alphanumeric)
    })
}
