//! The regular expressions of a schema. A few bytes of one can compile to megabytes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::resume_unwind;

use jsonschema::{Keyword, ValidationError};
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use crate::memory::{self, Charge};
use crate::template::{compiling_weight, searching_weight, translate_pattern};

pub(super) const MAX_PATTERN_BYTES: usize = 2 << 20;
/// How much memory one check keeps in compiled patterns before it starts afresh.
const MOST_KEPT: usize = 32 << 20;
/// A search can't be interrupted, so one that could take more steps than this is not begun.
const MOST_STEPS: usize = 1 << 31;

thread_local! {
    /// Patterns are compiled at their first use, since most are never needed. They last for one check.
    static COMPILED: RefCell<(HashMap<String, Option<Regex>>, Charge)> = RefCell::default();
}

/// Frees the patterns that this thread has compiled.
pub(super) fn forget() {
    COMPILED.take();
}

/// The compiled pattern, unless it is invalid or too large, and the memory that it takes with its search caches.
pub(super) fn compile(translated: &str) -> Result<(Option<Regex>, usize), memory::Error> {
    let _compiling = Charge::of(compiling_weight(translated))?;
    let within = |limit| {
        let regex = RegexBuilder::new(translated).size_limit(limit).dfa_size_limit(limit).build().ok()?;
        let weight = 2 * limit + searching_weight(&regex, usize::MAX, limit) + translated.len();
        Some((Some(regex), weight))
    };
    Ok([16 << 10, 128 << 10, MAX_PATTERN_BYTES].into_iter().find_map(within).unwrap_or((None, translated.len())))
}

/// `pattern` in Go's syntax.
pub(super) struct GoPattern {
    source: String,
    translated: String,
    /// The most steps that a search takes for each byte of text.
    size: usize,
}

impl GoPattern {
    pub fn new(source: &Value) -> Result<Self, ValidationError<'static>> {
        let source = source.as_str().ok_or_else(|| ValidationError::schema("a pattern must be text"))?;
        let translation =
            translate_pattern(source).map_err(|why| ValidationError::schema(format!("the pattern {source}: {why}")))?;
        Ok(GoPattern { source: source.to_owned(), translated: translation.pattern, size: translation.size })
    }

    fn is_too_slow_for(&self, text: &str) -> bool {
        self.size.saturating_mul(text.len()) > MOST_STEPS
    }

    /// None if the pattern can't be compiled, or is too slow for the text. Unwinds with a [`memory::Error`], since the
    /// validator can't be told to stop.
    fn matches(&self, text: &str) -> Option<bool> {
        if self.is_too_slow_for(text) {
            return None;
        }
        let outcome = COMPILED.with_borrow_mut(|(compiled, charge)| {
            if !compiled.contains_key(&self.translated) {
                if charge.bytes() > MOST_KEPT {
                    compiled.clear();
                    charge.lower_to(0);
                }
                let (regex, weight) = compile(&self.translated)?;
                charge.add(weight)?;
                compiled.insert(self.translated.clone(), regex);
            }
            Ok(compiled.get(&self.translated).and_then(Option::as_ref).map(|regex| regex.is_match(text)))
        });
        outcome.unwrap_or_else(|error: memory::Error| resume_unwind(Box::new(error)))
    }
}

impl<'i> Keyword<'i> for GoPattern {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        let fault = match instance.as_str().map_or(Some(true), |text| self.matches(text)) {
            Some(true) => return Ok(()),
            Some(false) => "the value does not match",
            None if instance.as_str().is_some_and(|text| self.is_too_slow_for(text)) => {
                "the value is longer than the limit for searching it with"
            }
            None => "cannot compile the pattern",
        };
        Err(ValidationError::custom(format!("{fault} {}", self.source)))
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        instance.as_str().is_none_or(|text| self.matches(text) == Some(true))
    }
}
