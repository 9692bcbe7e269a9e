//! Keeps secrets and terminal escapes out of whatever is logged or written to status.

use std::cell::OnceCell;
use std::collections::HashSet;

use base64::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use crate::manifest::text;

/// Hiding shorter text would garble every message and protect nothing.
const SHORTEST: usize = 4;
const LONGEST_MESSAGE: usize = 4096;
const HIDDEN: &str = "***";
/// So many bytes in a row of a token are recognised without the rest: charts and servers cut text short.
const PIECE: usize = 12;
const LONGEST_TOKEN: usize = 1024;
/// How the keys of credentials end, in lower case and without separators.
const CREDENTIAL_KEYS: [&str; 9] =
    ["password", "passphrase", "token", "apikey", "appkey", "accesskey", "secretkey", "privatekey", "clientsecret"];
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Default)]
pub struct Scrubber {
    secrets: HashSet<String>,
    /// Made for the first message, since most passes have none.
    patterns: OnceCell<Patterns>,
}

struct Patterns {
    forms: HashSet<String>,
    pieces: HashSet<Box<[u8]>>,
}

impl Scrubber {
    /// Learns each text and number in some values.
    pub fn learn_values(&mut self, values: &Value) {
        leaves(values, &mut |leaf| self.learn(&leaf));
    }

    /// Learns those of `values` that aren't also among `public`.
    pub fn learn_values_except(&mut self, values: &Value, public: &Value) {
        let mut known = HashSet::new();
        leaves(public, &mut |leaf| known.extend([leaf]));
        leaves(values, &mut |leaf| {
            if !known.contains(&leaf) {
                self.learn(&leaf);
            }
        });
    }

    /// Learns the text under keys that name a credential. A spec is no secret, but logs have more readers.
    pub fn learn_credentials(&mut self, values: &Map<String, Value>) {
        values.iter().for_each(|(key, value)| self.learn_if_credential(key, value));
    }

    fn learn_if_credential(&mut self, key: &str, value: &Value) {
        match value {
            Value::Object(inner) => self.learn_credentials(inner),
            Value::Array(list) => list.iter().for_each(|entry| self.learn_if_credential(key, entry)),
            Value::String(text) => {
                let key = key.to_ascii_lowercase().replace(['-', '_'], "");
                if CREDENTIAL_KEYS.iter().any(|ending| key.ends_with(ending)) {
                    self.learn(text);
                }
            }
            _ => {}
        }
    }

    /// Learns an object's content, if it is a Secret.
    pub fn learn_object(&mut self, object: &Value) {
        if object["kind"] == "Secret" {
            self.learn_values(&object["stringData"]);
            leaves(&object["data"], &mut |encoded| {
                self.learn(&String::from_utf8_lossy(&BASE64_STANDARD.decode(&encoded).unwrap_or_default()));
                self.learn(&encoded);
            });
        }
    }

    pub fn learn(&mut self, secret: &str) {
        if secret.trim().len() >= SHORTEST && self.secrets.insert(secret.into()) {
            self.patterns.take();
        }
    }

    pub fn scrub(&self, message: &str) -> String {
        let hidden = self.find(message);
        let mut clean = String::new();
        for (index, character) in message.char_indices() {
            match character {
                _ if clean.len() >= LONGEST_MESSAGE => return clean + "…",
                _ if hidden[index] && index > 0 && hidden[index - 1] => {}
                _ if hidden[index] => clean.push_str(HIDDEN),
                _ => push_printable(&mut clean, character),
            }
        }
        clean
    }

    /// Whether each byte belongs to a secret. Marking before replacing lets secrets overlap.
    fn find(&self, message: &str) -> Vec<bool> {
        let Patterns { forms, pieces } = self.patterns.get_or_init(|| Patterns {
            forms: self
                .secrets
                .iter()
                .flat_map(|secret| forms(secret))
                .map(|form| unfolded(&form).0)
                .filter(|form| form.len() >= SHORTEST)
                .collect(),
            pieces: self.secrets.iter().flat_map(|secret| pieces(secret)).map(Box::from).collect(),
        });
        let (flat, origins) = unfolded(message);
        let found = forms.iter().flat_map(|form| flat.match_indices(form));
        let whole = found.map(|(start, form)| (origins[start], origins[start + form.len() - 1] + 1 - origins[start]));
        let partial = message.as_bytes().windows(PIECE).enumerate().filter(|(_, window)| pieces.contains(*window));
        let mut hidden = vec![false; message.len()];
        for (start, length) in whole.chain(partial.map(|(start, _)| (start, PIECE))) {
            hidden[start..start + length].fill(true);
        }
        hidden
    }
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

/// One line that a terminal shows as it is.
pub fn printable(message: &str) -> String {
    let mut line = String::new();
    message.chars().for_each(|character| push_printable(&mut line, character));
    line
}

fn push_printable(line: &mut String, character: char) {
    let rearranges_text = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    match character {
        '\n' => line.push(' '),
        _ if character.is_control() || rearranges_text => line.extend(character.escape_default()),
        _ => line.push(character),
    }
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

fn leaves(value: &Value, each: &mut impl FnMut(String)) {
    match value {
        Value::Object(map) => map.values().for_each(|inner| leaves(inner, each)),
        Value::Array(list) => list.iter().for_each(|inner| leaves(inner, each)),
        Value::String(_) => each(text(value).into()),
        Value::Number(number) => number.as_f64().into_iter().for_each(|number| {
            each(number.to_string());
            // Templates print a large number as Go does, with its digits after a point.
            each(format!("{number:e}").split('e').next().unwrap_or_default().into());
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_hidden_after_to_json_and_to_yaml() {
        let mut scrubber = Scrubber::default();
        scrubber.learn_values(&json!(["p&ss<word", "it's mine", "user=app password=é"]));
        let message = "p\\u0026ss\\u003cword 'it''s mine' dsn: user=app\n    password=é.";
        assert_eq!(scrubber.scrub(message), "*** '***' dsn: ***.");
    }

    #[test]
    fn a_secret_is_hidden_in_every_form() {
        let mut scrubber = Scrubber::default();
        scrubber
            .learn_values(&json!({"a": ["hun\"ter2"], "pin": 12345678, "pem": "first line\nsecond line", "on": "y"}));
        scrubber.learn_object(&json!({"kind": "Secret", "data": {"k": "c3dvcmRmaXNo"}}));
        let message =
            r#"hun"ter2 "hun\"ter2" aHVuInRlcjI= 12345678 1.2345678e+07 second line SWORDFISH c3dvcmRmaXNo y"#;
        assert_eq!(scrubber.scrub(message), r#"*** "***" *** *** ***e+07 *** *** *** y"#);
    }

    #[test]
    fn a_token_that_is_cut_short_is_hidden_and_the_names_beside_it_are_not() {
        let mut scrubber = Scrubber::default();
        scrubber.learn("amqp://app:3f9c07be41d2a865@shop-rabbitmq-headless:5672");
        assert_eq!(
            scrubber.scrub("Service/shop-rabbitmq-headless: 3f9c07be41d2a"),
            "Service/shop-rabbitmq-headless: ***"
        );
    }

    #[test]
    fn a_specs_credentials_are_hidden_and_its_other_values_are_not() {
        let values = json!({"users": [{"API_KEY": "first"}], "db": {"rootPassword": "second", "passwordKey": "third"}});
        let mut scrubber = Scrubber::default();
        assert_eq!(scrubber.scrub("first"), "first");
        scrubber.learn_credentials(values.as_object().unwrap());
        assert_eq!(scrubber.scrub("first second third"), "*** *** third");
    }

    #[test]
    fn terminal_escapes_stay_text() {
        assert_eq!(Scrubber::default().scrub("a\u{1b}[2Jb\r\nc"), r"a\u{1b}[2Jb\r c");
    }
}
