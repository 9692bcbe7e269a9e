//! `healthCheckExprs`: the user's own rules for when an object of some kind is ready.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::expression::{self, Error, Expression};
use crate::manifest::{ObjectKey, digest, split_api_version};

const MOST_CHECKS: usize = 32;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HealthCheck {
    /// The objects' API version. Only its group counts.
    pub api_version: String,
    /// The objects' kind. Default: every kind of the group that has no entry of its own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// A CEL expression over the object's top-level fields that is true once it is ready.
    pub current: String,
    /// An expression that is true while it is not ready yet. It is asked first.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub in_progress: String,
    /// An expression that is true once it has failed. It is asked second.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub failed: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    InProgress,
    Failed,
    Current,
    /// An expression could not be evaluated, as when it reads a status that isn't there yet.
    Unknown,
    /// An expression has passed a limit on its time or memory.
    PastLimit,
}

/// Whose rules say when an object without a check of its own is ready.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rules {
    #[default]
    Own,
    Kstatus,
    Helm3,
}

/// The checks of one release, ready for use.
#[derive(Debug, Default)]
pub struct HealthChecks {
    pub rules: Rules,
    /// The expressions in the order in which they are asked, by group and kind.
    by_kind: BTreeMap<(String, String), Vec<(Expression, Verdict)>>,
    /// It is empty if there are no checks.
    pub digest: String,
}

impl PartialEq for HealthChecks {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.rules == other.rules
    }
}

impl HealthChecks {
    pub fn new(checks: &[HealthCheck]) -> Result<Self, Error> {
        if checks.len() > MOST_CHECKS {
            return Err(Error::limit(format!("healthCheckExprs has more than the limit of {MOST_CHECKS} entries")));
        }
        let texts = checks.iter().flat_map(|check| [&check.current, &check.in_progress, &check.failed]);
        expression::check_length_of_all(texts).map_err(|error| error.about("healthCheckExprs"))?;
        let mut by_kind = BTreeMap::new();
        for (index, HealthCheck { api_version, kind, current, in_progress, failed }) in checks.iter().enumerate() {
            let all = [
                ("inProgress", in_progress, Verdict::InProgress),
                ("failed", failed, Verdict::Failed),
                ("current", current, Verdict::Current),
            ];
            let given = all.into_iter().filter(|(_, text, verdict)| !text.is_empty() || *verdict == Verdict::Current);
            let parsed = given.map(|(field, text, verdict)| match Expression::parse(text) {
                Ok(expression) => Ok((expression, verdict)),
                Err(error) => Err(error.about(format_args!("healthCheckExprs[{index}].{field}"))),
            });
            let key = (split_api_version(api_version).0.to_owned(), kind.clone());
            if by_kind.insert(key, parsed.collect::<Result<_, _>>()?).is_some() {
                return Err(Error::new(format!("healthCheckExprs[{index}] is for the same kind as an earlier entry")));
            }
        }
        Ok(Self { rules: Rules::Own, by_kind, digest: if checks.is_empty() { String::new() } else { digest(&checks) } })
    }

    pub fn by_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Whether there is a check for the object's kind.
    pub fn cover(&self, key: &ObjectKey) -> bool {
        self.expressions_for(key).is_some()
    }

    /// None for an object of a kind that has no check. Blocks for as long as the limits of the expressions allow.
    pub fn verdict(&self, key: &ObjectKey, live: &Value) -> Option<Verdict> {
        for (expression, verdict) in self.expressions_for(key)? {
            match expression.evaluate(|name| live.get(name)) {
                Ok(true) => return Some(*verdict),
                Ok(false) => {}
                Err(error) if error.is_limit() => return Some(Verdict::PastLimit),
                Err(_) => return Some(Verdict::Unknown),
            }
        }
        Some(Verdict::InProgress)
    }

    fn expressions_for(&self, key: &ObjectKey) -> Option<&Vec<(Expression, Verdict)>> {
        if self.by_kind.is_empty() {
            return None;
        }
        let of_kind = |kind: &str| self.by_kind.get(&(key.group.clone(), kind.to_owned()));
        of_kind(&key.kind).or_else(|| of_kind(""))
    }
}
