//! Reads an index, which is YAML or JSON. Public ones reach tens of megabytes, so no tree of it is built, and only each
//! version's address and digest are kept.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::memory::Charge;
use crate::source::Error;
use crate::source::wanted::read_digest;
use crate::yaml::{self, Segment};

const MOST_VERSIONS: usize = 300_000;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Offer {
    pub version: String,
    pub url: String,
    pub digest: Option<String>,
}

pub type Charts = BTreeMap<String, Vec<Offer>>;

#[derive(Default)]
struct Found {
    charts: Charts,
    count: usize,
}

impl Found {
    fn add(&mut self, name: &str, offer: Offer) {
        if !offer.version.is_empty() && !offer.url.is_empty() {
            self.count += 1;
            if self.count <= MOST_VERSIONS {
                self.charts.entry(name.into()).or_default().push(offer);
            }
        }
    }
}

/// As in Helm, a document that is valid JSON is read as JSON, whose escapes and characters are not all valid YAML.
pub fn read(bytes: &[u8], place: &str) -> Result<Charts, Error> {
    // A chart's name and its offers take about as much as the text, unless that consists of tiny entries. The text is
    // copied, at up to three times its length, if some characters in it have to be replaced.
    let for_offers = (8 * bytes.len()).min(bytes.len() + MOST_VERSIONS * 5 * size_of::<Offer>());
    let _charge = Charge::of(for_offers + if str::from_utf8(bytes).is_ok() { bytes.len() } else { 3 * bytes.len() })?;
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let found = match serde_json::from_slice(&yaml::skippable_json(text.as_bytes())) {
        Ok(document) => read_json(document),
        Err(_) if text.trim_start().starts_with('<') => Err("it is a web page".into()),
        Err(_) => read_yaml(text),
    };
    let found = found.map_err(|why| Error::Unavailable(format!("{place} is no Helm repository's index: {why}")))?;
    if found.count > MOST_VERSIONS {
        return Err(Error::Limit(format!("{place} lists more than the limit of {MOST_VERSIONS} versions")));
    }
    Ok(found.charts)
}

fn complete(found: Found, has_api_version: bool, has_entries: bool) -> Result<Found, String> {
    match (has_api_version, has_entries) {
        (true, true) => Ok(found),
        (true, false) => Err("it has no entries".into()),
        (false, _) => Err("it has no apiVersion".into()),
    }
}

fn read_yaml(text: &str) -> Result<Found, String> {
    // YAML forbids these characters, but one in some chart's description is no reason to lose the whole repository.
    let is_forbidden = |c| matches!(c, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    let text = if text.contains(is_forbidden) { Cow::Owned(text.replace(is_forbidden, "_")) } else { text.into() };
    let (mut found, mut has_api_version) = (Found::default(), false);
    let (mut name, mut position, mut offer) = (String::new(), 0, Offer::default());
    let scanned = yaml::scan(&text, |path, text| match path {
        [Segment::Key(key)] => has_api_version |= key == "apiVersion",
        [Segment::Key(top), Segment::Key(chart), Segment::Item(item), Segment::Key(field), rest @ ..]
            if top == "entries" =>
        {
            if *chart != name || *item != position {
                found.add(&name, std::mem::take(&mut offer));
                name.clone_from(chart);
                position = *item;
            }
            match (field.as_str(), rest) {
                ("version", []) => offer.version = text.into(),
                ("digest", []) => offer.digest = read_digest(text),
                ("urls", [Segment::Item(0)]) => offer.url = text.into(),
                _ => {}
            }
        }
        _ => {}
    });
    scanned.map_err(|error| error.to_string())?;
    found.add(&name, offer);
    // The scan passes over an empty mapping, so only the text tells an empty index from another kind of document.
    complete(found, has_api_version, text.contains("entries"))
}

/// Whatever has an unexpected type is passed over, so one faulty entry costs that entry alone.
fn read_json(document: &RawValue) -> Result<Found, String> {
    let (mut found, mut has_api_version, mut has_entries) = (Found::default(), false, false);
    members(document, |key, value| {
        has_api_version |= key == "apiVersion";
        if key == "entries" {
            has_entries = true;
            members(value, |name, offers| members(offers, |_, entry| found.add(name, json_offer(entry))));
        }
    });
    complete(found, has_api_version, has_entries)
}

fn json_offer(entry: &RawValue) -> Offer {
    let text = |value: &RawValue| String::deserialize(value).unwrap_or_default();
    let (mut offer, mut url) = (Offer::default(), None);
    members(entry, |field, value| match field {
        "version" => offer.version = text(value),
        "digest" => offer.digest = read_digest(&text(value)),
        "urls" => members(value, |_, item| _ = url.get_or_insert_with(|| text(item))),
        _ => {}
    });
    Offer { url: url.unwrap_or_default(), ..offer }
}

/// Calls `visit` with each key and value of an object, or with an empty key and each item of an array.
fn members<'a>(value: &'a RawValue, visit: impl FnMut(&str, &'a RawValue)) {
    struct Members<F>(F);

    impl<'a, F: FnMut(&str, &'a RawValue)> Visitor<'a> for Members<F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object or an array")
        }

        fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
            while let Some((key, value)) = map.next_entry::<String, _>()? {
                self.0(&key, value);
            }
            Ok(())
        }

        fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
            while let Some(item) = items.next_element()? {
                self.0("", item);
            }
            Ok(())
        }
    }

    if value.get().starts_with(['{', '[']) {
        let _ = value.deserialize_any(Members(visit));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offers(text: &str) -> Vec<String> {
        let charts = read(text.as_bytes(), "here").unwrap();
        charts
            .iter()
            .flat_map(|(name, offers)| offers.iter().map(move |it| format!("{name} {} {}", it.version, it.url)))
            .collect()
    }

    #[test]
    fn only_a_version_s_own_fields_count() {
        let text = "\u{feff}apiVersion: v1\r\nentries:\r\n  web:\r\n  - dependencies: [{name: db, version: 9.0.0}]\r\n    \
            urls: [a.tgz, b.tgz]\r\n    version: 1.10\r\n    annotations: {version: &x 8}\r\n  - {version: 2.0.0}\r\n  - null\r\n  \
            - {icon: *x, version: 3.0.0, urls: [c.tgz]}\r\n  db:\r\n  - {version: 1.0.0, urls: [d.tgz]}\r\n  none: []\r\n";
        assert_eq!(offers(text), ["db 1.0.0 d.tgz", "web 1.10 a.tgz", "web 3.0.0 c.tgz"]);
        assert_eq!(
            offers(r#"{"apiVersion":"v1","entries":{"web":[{"version":"1.0.0","urls":["a"]}]}}"#),
            ["web 1.0.0 a"]
        );
    }

    #[test]
    fn a_faulty_entry_or_character_costs_no_other_entry() {
        let json = r#"{"apiVersion":"v1","entries":{"db":7,"web":[[],{"version":1,"urls":["x"]},{"version":"2.0.0","urls":{}},
            {"dependencies":[{"version":"9.0.0"}],"version":"1.0.0","urls":["a\/\ud83d\ude80","b"],"digest":null}]}}"#;
        assert_eq!(offers(json), ["web 1.0.0 a/\u{1f680}"]);
        let yaml = "apiVersion: v1\nentries: {web: [{description: \u{9c}, version: 1.0.0, urls: [a]}]}";
        assert_eq!(offers(yaml), ["web 1.0.0 a"]);
        assert!(offers("apiVersion: v1\nentries: {}").is_empty());
    }

    #[test]
    fn another_page_is_no_empty_index_and_is_not_quoted() {
        for page in ["", "<html>canary</html>", "{canary: [", "{apiVersion: v1, kind: Status}", &"[".repeat(1000)] {
            let error = read(page.as_bytes(), "here").err().unwrap();
            assert!(error.reason().name() == "SourceUnavailable" && !error.to_string().contains("canary"), "{error}");
        }
    }
}
