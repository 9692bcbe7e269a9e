//! Other values in the place of secrets. Whatever a chart then renders differently, it has computed from a secret.
//!
//! A disguised secret keeps its form, so that the chart and its schema still take it.

use base64::prelude::*;
use serde_json::Value;

use crate::chart::Chart;

/// The start of a key or a certificate, plain and in base64. A chart that parses one would fail on its disguise.
const PEM: [&str; 2] = ["-----BEGIN", "LS0tLS1CRUdJT"];
/// A longer word is not searched for in the chart.
const LONGEST_KEYWORD: usize = 32;
/// A character is replaced by the next of its class, so that hex stays hex and no number gets a leading zero.
const CLASSES: [(char, char); 5] = [('1', '9'), ('a', 'f'), ('g', 'z'), ('A', 'F'), ('G', 'Z')];

/// Disguises each text in `values` for which `is_secret` holds, and adds the disguises to `made`.
pub fn values(values: &mut Value, chart: &Chart, is_secret: &impl Fn(&str) -> bool, made: &mut Vec<Value>) {
    match values {
        Value::Object(map) => map.values_mut().for_each(|inner| self::values(inner, chart, is_secret, made)),
        Value::Array(list) => list.iter_mut().for_each(|inner| self::values(inner, chart, is_secret, made)),
        Value::String(secret) if is_secret(secret) => {
            *secret = text(secret, |word| chart.mentions(word));
            made.push(secret.clone().into());
        }
        _ => {}
    }
}

/// A live Secret with each text in its data disguised.
pub fn secret(live: &Value, chart: &Chart) -> Value {
    let mut disguised = live.clone();
    let data = disguised.get_mut("data").and_then(Value::as_object_mut);
    for encoded in data.into_iter().flat_map(|data| data.values_mut()) {
        let decoded = BASE64_STANDARD.decode(encoded.as_str().unwrap_or_default()).unwrap_or_default();
        if let Ok(plain) = str::from_utf8(&decoded) {
            *encoded = BASE64_STANDARD.encode(text(plain, |word| chart.mentions(word))).into();
        }
    }
    disguised
}

/// A word that the chart has stays, because it may be a keyword, such as a URL's scheme or a choice in the schema.
fn text(secret: &str, is_in_chart: impl Fn(&str) -> bool) -> String {
    if PEM.iter().any(|start| secret.trim_start().starts_with(start)) {
        return secret.into();
    }
    let is_separator = |character: char| !character.is_ascii_alphanumeric();
    let mut disguised = String::new();
    for piece in secret.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if word.len() <= LONGEST_KEYWORD && is_in_chart(word) {
            disguised.push_str(piece);
        } else {
            disguised.extend(piece.chars().map(next_of_class));
        }
    }
    disguised
}

fn next_of_class(character: char) -> char {
    match CLASSES.into_iter().find(|(first, last)| (*first..=*last).contains(&character)) {
        Some((first, last)) => (character..=last).nth(1).unwrap_or(first),
        None => character,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disguise_keeps_the_form_of_a_secret_and_the_words_of_the_chart() {
        for (secret, expected) in [
            ("https://app:hunter2@db", "https://bqq:ivoufs3@ec"),
            ("09af-FZé", "01ba-AGé"),
            ("-----BEGIN KEY", "-----BEGIN KEY"),
        ] {
            assert_eq!(text(secret, |word| word == "https"), expected);
        }
    }
}
