//! Cuts rendered files into documents, sets the hooks apart, and puts both in Helm's order.

use std::fmt;

use serde_json::Value;

use super::object::flatten;
use super::order::install_order;
use crate::memory::{self, Charge};
use crate::yaml;

const EVENTS: [&str; 9] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
    "test",
];

/// One YAML document of a rendered file. It displays as it stands in a manifest, under a line that names its source.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub path: String,
    pub body: String,
    /// Null for a document that holds only comments.
    pub object: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub document: Document,
    pub name: String,
    pub kind: String,
    /// Such as `pre-install` and `test`.
    pub events: Vec<String>,
    pub weight: i64,
    pub delete_policies: Vec<String>,
    pub output_log_policies: Vec<String>,
}

/// A render's documents and hooks, each sorted by kind, then file, then position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    pub documents: Vec<Document>,
    pub hooks: Vec<Hook>,
    /// The places in `postRenderers` of the patches whose targets have matched nothing.
    pub unmatched_patches: Vec<String>,
}

/// Rendered text that is no Kubernetes object. Positions are in the output, not in the template.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} renders invalid YAML: in its output at {cause}")]
    Yaml { path: String, cause: yaml::Error },
    #[error("{path} renders no valid object: in its output from line {line}: {place} is {found}, not {expected}")]
    Shape { path: String, line: usize, place: String, found: &'static str, expected: &'static str },
    #[error(transparent)]
    Memory(#[from] memory::Error),
}

impl Error {
    /// Whether the output is past one of the limits, rather than malformed.
    pub fn is_limit(&self) -> bool {
        match self {
            Error::Yaml { cause, .. } => cause.is_limit(),
            Error::Shape { .. } => false,
            Error::Memory(_) => true,
        }
    }
}

impl Manifest {
    /// Takes each file's path and rendered text. The manifest stays charged to the thread's memory account.
    pub fn from_files(mut files: Vec<(String, String)>) -> Result<Self, Error> {
        files.sort_by(|a, b| a.0.cmp(&b.0));
        let pieces = files.iter().flat_map(|(path, text)| split(text).map(move |piece| (path, text, piece)));
        let (mut reader, mut manifest) = (yaml::Reader::default(), Manifest::default());
        for (path, text, (offset, body)) in pieces {
            let lines_before = || text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            let object = reader
                .object(body)
                .map_err(|error| Error::Yaml { path: path.clone(), cause: error.after_lines(lines_before()) })?;
            check_head(&object).map_err(|Misfit { place, found, expected }| Error::Shape {
                path: path.clone(),
                line: lines_before() + 1,
                place,
                found,
                expected,
            })?;
            // The list of documents doubles as it grows, and sorting it takes a key for each.
            Charge::of(3 * size_of::<Document>() + path.len() + body.len())?.keep();
            manifest.add(Document { path: path.clone(), body: body.to_owned(), object });
        }
        manifest.sort();
        Ok(manifest)
    }

    pub(super) fn sort(&mut self) {
        self.documents.sort_by_cached_key(|document| install_order(&text_at(&document.object, &["kind"])));
        self.hooks.sort_by_cached_key(|hook| install_order(&hook.kind));
    }

    /// Adds a document whose body lacks its last line end. A manifest's text supplies that, but a hook stands alone.
    pub(super) fn add_rewritten(&mut self, document: Document) {
        let hooks = self.hooks.len();
        self.add(document);
        self.hooks[hooks..].iter_mut().for_each(|hook| hook.document.body.push('\n'));
    }

    /// Reads the objects again with the line end that the manifest's text gives each. That is a part of a block of text which
    /// a document ends in.
    pub fn read_as_applied(&mut self) -> Result<(), yaml::Error> {
        let mut reader = yaml::Reader::default();
        for document in self.documents.iter_mut().filter(|document| document.body.contains(['|', '>'])) {
            document.object = reader.object(&format!("{}\n", document.body))?;
        }
        Ok(())
    }

    /// Lets `edit` change each document's object, and writes the document anew if it says that it has.
    pub fn edit(&mut self, mut edit: impl FnMut(&mut Value) -> bool) -> Result<(), yaml::Error> {
        for document in &mut self.documents {
            if edit(&mut document.object) {
                document.body = yaml::write_pretty(&document.object)?;
            }
        }
        for Hook { document, .. } in &mut self.hooks {
            if edit(&mut document.object) {
                document.body = yaml::write_pretty(&document.object)? + "\n";
            }
        }
        Ok(())
    }

    /// Takes the objects out of the documents and then the hooks, which keep only their texts.
    pub fn take_objects(&mut self) -> Vec<Value> {
        let all = self.documents.iter_mut().chain(self.hooks.iter_mut().map(|hook| &mut hook.document));
        flatten(all.map(|document| document.object.take()))
    }

    /// The `manifest` field of a Helm record.
    pub fn text(&self) -> String {
        self.documents.iter().map(Document::to_string).collect()
    }

    fn add(&mut self, document: Document) {
        let annotation = |name| yaml::scalar_text(at(&document.object, &["metadata", "annotations"])?.get(name)?);
        let words = |name| {
            annotation(name).map(|list| list.split(',').map(|word| word.trim().to_lowercase()).collect::<Vec<_>>())
        };
        let Some(events) = words("helm.sh/hook") else { return self.documents.push(document) };
        let events: Vec<_> =
            events.into_iter().map(|event| if event == "test-success" { "test".into() } else { event }).collect();
        // Helm drops a hook with an event that it doesn't know, such as Helm 2's `crd-install`.
        if events.iter().all(|event| EVENTS.contains(&event.as_str())) {
            self.hooks.push(Hook {
                name: text_at(&document.object, &["metadata", "name"]),
                kind: text_at(&document.object, &["kind"]),
                events,
                weight: annotation("helm.sh/hook-weight").and_then(|weight| weight.parse().ok()).unwrap_or(0),
                delete_policies: words("helm.sh/hook-delete-policy").unwrap_or_default(),
                output_log_policies: words("helm.sh/hook-output-log-policy").unwrap_or_default(),
                document,
            });
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "---\n# Source: {}\n{}\n", self.path, self.body)
    }
}

/// The documents of `text` that aren't blank, each with its offset, cut as Helm cuts them.
///
/// Any line that starts with `---` is a separator, whatever follows. It takes the white space on both sides with it,
/// so the last document alone keeps its trailing space, and a second separator straight after the first is not seen.
pub fn split(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let start = text.trim_start();
    let mut remaining = Some(start.strip_prefix("---").map_or(start, str::trim_ascii_start));
    std::iter::from_fn(move || {
        let rest = remaining?;
        let (body, after) = match rest.split_once("\n---") {
            Some((body, after)) => (body.trim_ascii_end(), Some(after.trim_ascii_start())),
            None => (rest, None),
        };
        remaining = after;
        let trimmed = body.trim_start();
        Some((text.len() - rest.len() + body.len() - trimmed.len(), trimmed))
    })
    .filter(|(_, body)| !body.is_empty())
}

struct Misfit {
    place: String,
    found: &'static str,
    expected: &'static str,
}

/// Checks the types of the few fields that Helm reads before it sends an object anywhere.
fn check_head(object: &Value) -> Result<(), Misfit> {
    let misfit = |place: String, value, expected| Err(Misfit { place, found: yaml::type_name(value), expected });
    let is_collection = |value: &&Value| value.is_object() || value.is_array();
    if !object.is_object() && !object.is_null() {
        return misfit("the document".into(), object, "a mapping");
    }
    for path in [&["metadata"][..], &["metadata", "annotations"]] {
        if let Some(value) = at(object, path).filter(|value| !value.is_object()) {
            return misfit(path.join("."), value, "a mapping");
        }
    }
    for path in [&["apiVersion"][..], &["kind"], &["metadata", "name"]] {
        if let Some(value) = at(object, path).filter(is_collection) {
            return misfit(path.join("."), value, "text");
        }
    }
    let annotations = at(object, &["metadata", "annotations"]).and_then(Value::as_object);
    match annotations.into_iter().flatten().find(|(_, value)| is_collection(value)) {
        Some((_, value)) => misfit("an annotation".into(), value, "text"),
        None => Ok(()),
    }
}

fn at<'a>(object: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(object, |value, name| yaml::field(value.as_object()?, name))
}

fn text_at(object: &Value, path: &[&str]) -> String {
    at(object, path).and_then(yaml::scalar_text).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_stays_charged_for_its_trees_and_texts() {
        let account = memory::Account::open(&memory::Budget::new(10 << 20), "");
        let parse = |document: &str, count| {
            account.enter(|| Manifest::from_files(vec![("a.yaml".into(), format!("{document}\n---\n").repeat(count))]))
        };
        let (manifest, kept) = parse("metadata: {name: a}", 2000);
        let trees: usize = manifest.unwrap().documents.iter().map(|document| memory::weigh(&document.object)).sum();
        assert!((trees..2 * trees).contains(&kept.bytes()));
        for document in ["metadata: {name: a}", "# nothing"] {
            assert!(parse(document, 100_000).0.unwrap_err().is_limit(), "{document}");
        }
    }

    #[test]
    fn a_hook_takes_its_settings_from_annotations_and_stays_out_of_the_manifest() {
        let text = "kind: Secret\n---\nkind: Job\nmetadata:\n  name: migrate\n  annotations:
    helm.sh/hook: Pre-Install, test-success
    helm.sh/hook-weight: -5
    helm.sh/hook-delete-policy: hook-succeeded, Hook-Failed
    helm.sh/hook-output-log-policy: hook-failed\n";
        let manifest = Manifest::from_files(vec![("web/templates/a.yaml".into(), text.into())]).unwrap();
        assert_eq!(manifest.text(), "---\n# Source: web/templates/a.yaml\nkind: Secret\n");
        let [hook] = &manifest.hooks[..] else { panic!("{manifest:?}") };
        assert_eq!((hook.kind.as_str(), hook.name.as_str(), hook.weight), ("Job", "migrate", -5));
        assert_eq!(hook.events, ["pre-install", "test"]);
        assert_eq!(hook.delete_policies, ["hook-succeeded", "hook-failed"]);
        assert_eq!(hook.output_log_policies, ["hook-failed"]);
    }
}
