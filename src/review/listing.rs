//! What `diff` reports of one release, with no secret in it.

use serde::Serialize;
use serde_json::Value;

use crate::api::status::Cause;
use crate::api::upgrades::{Effects, WaitsFor};
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::plan::effects::Comparison;
use crate::reconcile::{Desired, Release, explain};
use crate::yaml;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub resource: String,
    pub release: String,
    /// Whether anything would be applied or deleted.
    pub differs: bool,
    /// The revision that would be made or retried, and why. Without a cluster its number isn't known.
    pub revision: Option<u32>,
    pub reason: Option<Cause>,
    pub suspended: bool,
    /// What the upgrade would wait for.
    pub waits_for: Option<WaitsFor>,
    /// Whether the resource is gone from the files, so that its release is uninstalled or orphaned.
    pub deleted: bool,
    /// Whether the revision draws random values or times again. They are not among the changes.
    pub regenerates: bool,
    /// The objects that get such values.
    pub regenerated: Vec<String>,
    /// The releases that are uninstalled.
    pub uninstalls: Vec<String>,
    /// The objects that are deleted and created again.
    pub recreates: Vec<String>,
    /// The objects that the release no longer has, and that stay in the cluster.
    pub leaves: Vec<String>,
    pub restarts: Vec<String>,
    pub hooks: Vec<String>,
    pub warnings: Vec<String>,
    /// What the API server, the webhook or the operator would refuse.
    pub errors: Vec<String>,
    pub changes: Vec<Change>,
    /// Whether any value may have been computed from a secret, so that the diffs show none.
    #[serde(skip)]
    pub hides_all: bool,
}

#[derive(Serialize)]
pub struct Change {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// `added`, `changed` or `removed`.
    pub change: &'static str,
    /// A unified diff of the object's YAML.
    pub diff: String,
}

impl Preview {
    pub fn of(desired: &Desired) -> Self {
        let (resource, release) = (desired.owner.to_string(), desired.id.to_string());
        Self { resource, release, suspended: desired.policy.suspend, ..Self::default() }
    }

    /// Nothing is refused while a valid resource is suspended, so its failure is only a warning.
    pub(super) fn fail(&mut self, release: &Release<'_>, failure: &Failure) {
        let message = release.scrub(&failure.message);
        if self.suspended && release.desired.spec.is_ok() {
            self.warnings.push(format!("once it is resumed: {message}"));
        } else {
            self.errors.push(message);
        }
    }

    /// `effects` must be scrubbed already. `hides_old` says that any old value may have come from a Secret.
    pub(super) fn show(
        &mut self,
        release: &Release<'_>,
        comparisons: &[Comparison],
        effects: Effects,
        hides_old: bool,
    ) {
        let hidden: &[&str] = if self.hides_all {
            &["-", "+", " "]
        } else if hides_old {
            // What a lookup once copied from a Secret can't be recognised any more.
            &["-"]
        } else {
            &[]
        };
        let differing = comparisons.iter().flat_map(Comparison::differing);
        self.changes = differing.map(|(key, old, new)| change(release, key, old, new, hidden)).collect();
        self.differs |= !self.changes.is_empty();
        self.regenerates = comparisons.iter().any(Comparison::regenerates);
        self.regenerated = effects.regenerates;
        self.uninstalls = effects.uninstalls;
        self.recreates = effects.recreates;
        self.leaves = effects.leaves;
        self.restarts = effects.restarts;
        self.hooks = effects.hooks;
        self.warnings.extend(effects.warnings);
    }
}

/// The lines of the diff that begin with a mark in `hidden` show nothing else.
fn change(release: &Release<'_>, key: &ObjectKey, old: Option<&Value>, new: Option<&Value>, hidden: &[&str]) -> Change {
    // This writer folds no line, so each can be scrubbed by itself.
    let yaml = |body: Option<&Value>, other, side| match body {
        Some(body) if key.is_secret() => yaml::write_pretty(&masked(body, other, side)).unwrap_or_default(),
        Some(body) => yaml::write_pretty(body).unwrap_or_default(),
        None => String::new(),
    };
    let [before, after] = [yaml(old, new, "before"), yaml(new, old, "after")]
        .map(|text| text.lines().map(|line| format!("{line}\n")).collect::<String>());
    let diff = similar::TextDiff::from_lines(&before, &after).unified_diff().to_string();
    let show = |line: &str| match line.split_at_checked(1) {
        Some((mark, _)) if hidden.contains(&mark) => format!("{mark}(hidden)\n"),
        Some((mark, rest)) => format!("{mark}{}\n", release.scrub(rest)),
        None => "\n".into(),
    };
    let (kind, namespace, name) = (release.scrub(&key.kind), release.scrub(&key.namespace), release.scrub(&key.name));
    Change { kind, namespace, name, change: explain::verb(old, new), diff: diff.lines().map(show).collect() }
}

/// A Secret that shows only which of its keys differ from `other`'s.
fn masked(secret: &Value, other: Option<&Value>, side: &str) -> Value {
    let mut masked = secret.clone();
    for field in ["data", "stringData"] {
        match masked.get_mut(field) {
            Some(Value::Object(data)) => data.iter_mut().for_each(|(key, value)| {
                let differs = other.is_some_and(|other| other[field][key] != *value);
                *value = if differs { format!("(hidden, {side})") } else { "(hidden)".into() }.into();
            }),
            Some(other) => *other = "(hidden)".into(),
            None => {}
        }
    }
    masked
}
