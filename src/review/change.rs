//! How one object changes, with no secret in it.

use serde::Serialize;
use serde_json::Value;

use crate::manifest::{ObjectKey, text};
use crate::reconcile::explain;
use crate::yaml;

const HIDDEN: &str = "(hidden)";
/// The fields of a Secret that may be shown.
const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "immutable", "kind", "metadata", "type"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// `added`, `changed` or `removed`.
    pub change: &'static str,
    /// Whether a removed object stays in the cluster, because nothing prunes it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stays: bool,
    pub images: Vec<Transition>,
    /// A unified diff of the object's YAML.
    pub diff: String,
    /// The diff without what only follows the chart's version. None if that is the whole diff.
    #[serde(skip)]
    pub folded: Option<String>,
}

/// An image or a version that takes the place of another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Transition {
    pub from: String,
    pub to: String,
}

/// Which lines of a diff show nothing but their mark.
#[derive(Clone, Copy, PartialEq)]
pub enum Hidden {
    Nothing,
    RemovedLines,
    AllLines,
}

/// Makes changes that may be shown.
pub struct Redactor<'a> {
    pub scrub: &'a dyn Fn(&str) -> String,
    pub hidden: Hidden,
}

impl Redactor<'_> {
    pub fn change(&self, key: &ObjectKey, old: Option<&Value>, new: Option<&Value>) -> Change {
        let scrub = self.scrub;
        let images = old.zip(new).filter(|_| self.hidden != Hidden::AllLines && !key.is_secret());
        let shown = |(from, to): (&str, &str)| Transition {
            from: if self.hidden == Hidden::Nothing { scrub(from) } else { HIDDEN.into() },
            to: scrub(to),
        };
        Change {
            api_version: scrub(new.or(old).map_or("", |body| text(&body["apiVersion"]))),
            kind: scrub(&key.kind),
            namespace: scrub(&key.namespace),
            name: scrub(&key.name),
            change: explain::verb(old, new),
            stays: false,
            images: images.into_iter().flat_map(|(old, new)| replaced_images(old, new)).map(shown).collect(),
            diff: self.diff(key, old, new),
            folded: None,
        }
    }

    pub fn diff(&self, key: &ObjectKey, old: Option<&Value>, new: Option<&Value>) -> String {
        // This writer folds no line, so each can be scrubbed by itself.
        let yaml = |body: Option<&Value>, other, side| match body {
            Some(body) if key.is_secret() => yaml::write_pretty(&masked(body, other, side)).unwrap_or_default(),
            Some(body) => yaml::write_pretty(body).unwrap_or_default(),
            None => String::new(),
        };
        let [before, after] = [yaml(old, new, "before"), yaml(new, old, "after")]
            .map(|text| text.lines().map(|line| format!("{line}\n")).collect::<String>());
        let diff = similar::TextDiff::from_lines(&before, &after).unified_diff().to_string();
        let is_hidden = |mark| match self.hidden {
            Hidden::Nothing => false,
            Hidden::RemovedLines => mark == "-",
            Hidden::AllLines => ["-", "+", " "].contains(&mark),
        };
        let show = |line| match str::split_at_checked(line, 1) {
            Some((mark, _)) if is_hidden(mark) => format!("{mark}{HIDDEN}\n"),
            Some((mark, rest)) => format!("{mark}{}\n", (self.scrub)(rest)),
            None => "\n".into(),
        };
        diff.lines().map(show).collect()
    }
}

impl Change {
    /// Whether the object only follows the chart's version.
    pub fn is_folded_away(&self) -> bool {
        self.folded.as_ref().is_some_and(String::is_empty)
    }

    /// The diff that a person is shown.
    pub fn short_diff(&self) -> &str {
        self.folded.as_deref().unwrap_or(&self.diff)
    }

    pub fn is_removal(&self) -> bool {
        self.change == "removed"
    }

    pub fn title(&self) -> String {
        ObjectKey::new("", &self.kind, &self.namespace, &self.name).title()
    }
}

/// A Secret that shows only which of its keys differ from `other`'s.
fn masked(secret: &Value, other: Option<&Value>, side: &str) -> Value {
    let mut masked = secret.clone();
    // A file may have a Secret's data under a misspelt field.
    let fields = masked.as_object_mut().into_iter().flatten();
    for (field, content) in fields.filter(|(field, _)| !PUBLIC_FIELDS.contains(&field.as_str())) {
        match content {
            Value::Object(data) => data.iter_mut().for_each(|(key, value)| {
                let differs = other.is_some_and(|other| other[field][key] != *value);
                *value = if differs { format!("(hidden, {side})") } else { HIDDEN.into() }.into();
            }),
            _ => *content = HIDDEN.into(),
        }
    }
    masked
}

/// Each `image` that differs at the same place of two objects. The items of lists are matched by their names.
fn replaced_images<'a>(old: &'a Value, new: &'a Value) -> Vec<(&'a str, &'a str)> {
    let (mut found, mut open) = (Vec::new(), vec![(old, new)]);
    while let Some((old, new)) = open.pop() {
        match (old, new) {
            _ if old == new => {}
            (Value::Object(_), Value::Object(fields)) => {
                found.extend(old["image"].as_str().zip(new["image"].as_str()).filter(|(old, new)| old != new));
                open.extend(fields.iter().map(|(name, value)| (&old[name], value)));
            }
            (Value::Array(old), Value::Array(new)) => {
                let with_image = new.iter().filter(|item| item["image"].is_string());
                open.extend(
                    with_image.filter_map(|item| Some((old.iter().find(|it| it["name"] == item["name"])?, item))),
                );
            }
            _ => {}
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}
