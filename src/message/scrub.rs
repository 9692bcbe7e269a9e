//! Hides what came from a Secret in text that may quote values: status, a diff, and the output of `why`.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use base64::prelude::*;
use serde_json::{Map, Value};

use super::patterns::{self, Patterns, SHORTEST};
use crate::chart::Chart;
use crate::manifest::text;

const LONGEST_MESSAGE: usize = 4096;
/// The rest of a longer text is dropped unseen. It could only be shown if nearly all before it were one secret.
const LONGEST_SEARCHED: usize = 16 * LONGEST_MESSAGE;
/// A longer secret is learnt line by line, and in parts of this length.
const LONGEST_SECRET: usize = 16 << 10;
/// The patterns of this many bytes of secrets exist at a time. They take up to fifty times as much memory.
const BATCH: usize = 128 << 10;
const HIDDEN: &str = "***";

/// Learns secrets and names as a pass comes across them, and then hides the secrets in any text.
#[derive(Default)]
pub struct Scrubber {
    secrets: HashSet<String>,
    /// The keys among values from a Secret. Such a key is a secret too, unless the chart has it.
    keys: HashSet<String>,
    chart: KnownChart,
    /// The names of objects and fields, which stay readable although a secret value may be a word in them.
    names: HashSet<String>,
    /// They are made for the first message, since most passes have none, and only if the secrets fit one batch.
    patterns: OnceCell<Option<Patterns>>,
}

#[derive(Default)]
enum KnownChart {
    #[default]
    NotYet,
    Kept(Arc<Chart>),
    Dropped,
}

impl Scrubber {
    /// Learns each text and number in values from a Secret, and those of their keys that `public` lacks.
    pub fn learn_values(&mut self, values: &Value, public: &Map<String, Value>) {
        self.learn_leaves(values);
        self.learn_keys(values, public);
    }

    /// As [`Self::learn_values`] for values of mixed origin, of which those that `public` has too are no secrets.
    pub fn learn_recorded_values(&mut self, values: &Value, public: &Map<String, Value>) {
        let mut known = HashSet::new();
        public.values().for_each(|value| leaves(value, &mut |leaf| known.extend([leaf])));
        leaves(values, &mut |leaf| {
            if !known.contains(&leaf) {
                self.learn(&leaf);
            }
        });
        self.learn_keys(values, public);
    }

    fn learn_leaves(&mut self, values: &Value) {
        leaves(values, &mut |leaf| self.learn(&leaf));
    }

    fn learn_keys(&mut self, values: &Value, public: &Map<String, Value>) {
        let none = Map::new();
        match values {
            Value::Object(map) => map.iter().for_each(|(key, inner)| {
                if !public.contains_key(key) && key.len() >= SHORTEST {
                    self.keys.insert(key.clone());
                }
                self.learn_keys(inner, public.get(key).and_then(Value::as_object).unwrap_or(&none));
            }),
            Value::Array(list) => list.iter().for_each(|inner| self.learn_keys(inner, &none)),
            _ => {}
        }
    }

    pub fn learn_chart(&mut self, chart: &Arc<Chart>) {
        self.learn_name(format!("{}/templates/", chart.metadata.name));
        self.learn_name(format!("{}/charts/", chart.metadata.name));
        self.chart = KnownChart::Kept(chart.clone());
    }

    /// Lets go of the chart, unless there is a key to look up in it. Every key that is learnt after that is taken for a secret.
    pub fn drop_unneeded_chart(&mut self) {
        if self.keys.is_empty() && matches!(self.chart, KnownChart::Kept(_)) {
            self.chart = KnownChart::Dropped;
        }
    }

    pub fn learn_name(&mut self, name: String) {
        self.names.insert(name);
    }

    /// Learns an object's name, and its content if it is a Secret.
    pub fn learn_object(&mut self, object: &Value) {
        let name = text(&object["metadata"]["name"]);
        self.names.extend([format!("{}/{name}", text(&object["kind"])), name.into()]);
        if object["kind"] == "Secret" {
            self.learn_leaves(&object["stringData"]);
            leaves(&object["data"], &mut |encoded| {
                self.learn(&String::from_utf8_lossy(&BASE64_STANDARD.decode(&encoded).unwrap_or_default()));
                self.learn(&encoded);
            });
        }
    }

    pub fn learn(&mut self, secret: &str) {
        if secret.len() > LONGEST_SECRET {
            for mut line in secret.lines() {
                while !line.is_empty() {
                    let (part, rest) = line.split_at(line.floor_char_boundary(LONGEST_SECRET));
                    self.learn(part);
                    line = rest;
                }
            }
        } else if secret.trim().len() >= SHORTEST && self.secrets.insert(secret.into()) {
            self.patterns.take();
        }
    }

    /// Whether the whole of `text` has been learnt as a secret.
    pub fn is_secret(&self, text: &str) -> bool {
        self.secrets.contains(text)
    }

    pub fn finds_secret_in(&self, text: &str) -> bool {
        !self.find_values(&text[..text.floor_char_boundary(LONGEST_SEARCHED)]).is_empty()
    }

    /// One printable line of limited length, with `***` for each secret.
    pub fn scrub(&self, message: &str) -> String {
        let message = &message[..message.floor_char_boundary(LONGEST_SEARCHED)];
        let hidden = self.hidden_bytes(message);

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
    fn hidden_bytes(&self, message: &str) -> Vec<bool> {
        let mut found = self.find_values(message);
        found.extend(self.find_keys(message));
        let mut hidden = vec![false; message.len()];
        if found.is_empty() {
            return hidden;
        }
        let names = self.names.iter().flat_map(|name| message.match_indices(name.as_str()));
        let names: Vec<_> = names.map(|(start, name)| start..start + name.len()).collect();
        for secret in found {
            let is_in = |name: &Range<usize>| name.start <= secret.start && secret.end <= name.end && *name != secret;
            if !names.iter().any(is_in) || patterns::looks_generated(&message.as_bytes()[secret.clone()]) {
                hidden[secret].fill(true);
            }
        }
        hidden
    }

    fn find_values(&self, message: &str) -> Vec<Range<usize>> {
        let is_one_batch = || self.secrets.iter().map(String::len).sum::<usize>() <= BATCH;
        if let Some(patterns) = self.patterns.get_or_init(|| is_one_batch().then(|| Patterns::of(&self.secrets))) {
            return patterns.find(message);
        }
        let (mut secrets, mut found) = (self.secrets.iter().peekable(), HashSet::new());
        while secrets.peek().is_some() {
            let mut length = 0;
            let batch = std::iter::from_fn(|| secrets.next_if(|_| length < BATCH).inspect(|next| length += next.len()));
            found.extend(Patterns::of(batch).find(message));
        }
        Vec::from_iter(found)
    }

    /// A key counts only as a whole word. Until the chart is known, only one that looks generated is taken for a secret.
    fn find_keys(&self, message: &str) -> Vec<Range<usize>> {
        let is_secret = |key: &String| match &self.chart {
            KnownChart::NotYet => patterns::looks_generated(key.as_bytes()),
            KnownChart::Kept(chart) => !chart.mentions(key),
            KnownChart::Dropped => true,
        };
        let is_whole = |Range { start, end }: &Range<usize>| {
            !message[..*start].ends_with(char::is_alphanumeric) && !message[*end..].starts_with(char::is_alphanumeric)
        };
        let mut found = Vec::new();
        for key in &self.keys {
            // A JSON pointer spells two characters in its own way.
            let forms = HashSet::from([key.clone(), key.replace('~', "~0").replace('/', "~1")]);
            let places = forms.iter().flat_map(|form| message.match_indices(form.as_str()));
            let places: Vec<_> = places.map(|(start, form)| start..start + form.len()).filter(is_whole).collect();
            if !places.is_empty() && is_secret(key) {
                found.extend(places);
            }
        }
        found
    }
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
        scrubber.learn_values(&json!(["p&ss<word", "it's mine", "user=app password=é"]), &Map::new());
        let message = "p\\u0026ss\\u003cword 'it''s mine' dsn: user=app\n    password=é.";
        assert_eq!(scrubber.scrub(message), "*** '***' dsn: ***.");
    }

    #[test]
    fn a_secret_is_hidden_in_every_form() {
        let mut scrubber = Scrubber::default();
        scrubber.learn_values(
            &json!({"a": ["hun\"ter2"], "pin": 12345678, "pem": "first line\nsecond line", "on": "y"}),
            &Map::new(),
        );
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
    fn a_name_stays_readable_unless_it_holds_a_token() {
        let mut scrubber = Scrubber::default();
        scrubber.learn_values(&json!(["nginx", "3f9c07be41d2a865"]), &Map::new());
        for name in ["nginx", "ingress-nginx-controller", "job-3f9c07be41d2a865"] {
            scrubber.learn_object(&json!({"kind": "Job", "metadata": {"name": name}}));
        }
        assert_eq!(
            scrubber.scrub(r#"Job/nginx "ingress-nginx-controller" Job/job-3f9c07be41d2a865 user: "nginx""#),
            r#"Job/nginx "ingress-nginx-controller" Job/job-*** user: "***""#
        );
    }

    #[test]
    fn more_secrets_than_fit_one_batch_are_all_hidden() {
        let mut scrubber = Scrubber::default();
        scrubber.learn(&String::from_iter((0..2000).map(|line| format!("secret {line:0100}.\n"))));
        assert_eq!(scrubber.scrub(&format!("a secret {:0100}. b secret {:0100}. c", 0, 1999)), "a *** b *** c");
    }

    #[test]
    fn terminal_escapes_stay_text() {
        assert_eq!(Scrubber::default().scrub("a\u{1b}[2Jb\r\nc"), r"a\u{1b}[2Jb\r c");
    }

    #[test]
    fn dropping_the_chart_frees_it_and_shows_no_key() {
        let values = serde_json::json!({"customer": 1});
        for (knows_key_first, holders) in [(false, 1), (true, 2)] {
            let (mut scrubber, chart) = (Scrubber::default(), Arc::new(Chart::default()));
            scrubber.learn_chart(&chart);
            if knows_key_first {
                scrubber.learn_values(&values, &Map::new());
            }
            scrubber.drop_unneeded_chart();
            assert_eq!(Arc::strong_count(&chart), holders);
            scrubber.learn_values(&values, &Map::new());
            assert_eq!(scrubber.scrub("no field customer"), "no field ***");
        }
    }
}
