//! Regular expressions that a resource brings, in Go's syntax. What one costs is known before it is compiled.

use regex::{Regex, RegexBuilder};

use crate::template::{compiling_weight, translate_pattern};

pub const LONGEST_PATTERN: usize = 4096;
/// The most items that a pattern may have once its counted repetitions are written out.
const MOST_ITEMS: usize = 4096;
/// The memory that a program may take besides its items.
const SMALLEST_PROGRAM: usize = 16 << 10;
/// The memory for one item, such as `.` or `[^/]`, if it names no character beyond ASCII.
const ITEM_WEIGHT: usize = 1 << 10;
const LARGEST_PROGRAM: usize = SMALLEST_PROGRAM + MOST_ITEMS * ITEM_WEIGHT;
/// The work of finding the other case of each character in a class that spans Unicode.
const FOLDING_WORK: usize = 2 << 20;

/// What is wrong with a pattern. No message quotes it, because an expression may have made it from a secret.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum PatternError {
    #[error("a regular expression is invalid: {0}")]
    Invalid(&'static str),
    #[error("a regular expression is longer than the limit of {LONGEST_PATTERN} bytes")]
    TooLong,
    #[error("a regular expression passes the limit of {MOST_ITEMS} items, or of {} MiB once compiled", LARGEST_PROGRAM >> 20)]
    TooLarge,
}

impl PatternError {
    pub fn is_limit(self) -> bool {
        !matches!(self, Self::Invalid(_))
    }
}

/// A pattern that has been read, which takes little time. The caller pays [`Self::work`] before it compiles it.
pub struct Uncompiled {
    translated: String,
    items: usize,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    regex: Regex,
    items: usize,
}

impl Uncompiled {
    /// A pattern that may match anywhere in a text.
    pub fn anywhere(source: &str) -> Result<Self, PatternError> {
        Self::between("", source, "")
    }

    /// A pattern that must match the whole text.
    pub fn whole(source: &str) -> Result<Self, PatternError> {
        Self::between("^(?:", source, ")$")
    }

    fn between(start: &str, source: &str, end: &str) -> Result<Self, PatternError> {
        if source.len() > LONGEST_PATTERN {
            return Err(PatternError::TooLong);
        }
        let translation = translate_pattern(&format!("{start}{source}{end}")).map_err(PatternError::Invalid)?;
        if translation.size > MOST_ITEMS {
            return Err(PatternError::TooLarge);
        }
        // A search takes memory for each capturing group in each state, and no caller asks what a group has matched.
        let translated = translation.pattern.replace('(', "(?:").replace("(?:?", "(?");
        Ok(Self { translated, items: translation.size })
    }

    /// The most memory that the program takes. Its searches may take as much again.
    pub fn weight(&self) -> usize {
        if self.items_beyond_ascii() > 0 { LARGEST_PROGRAM } else { SMALLEST_PROGRAM + self.items * ITEM_WEIGHT }
    }

    /// The work of compiling it, as a number of bytes that take about as long to build.
    pub fn work(&self) -> usize {
        let negations = self.translated.matches("[^").count() + self.translated.matches("[:^").count();
        let folded = if self.translated.contains("(?i") { negations + self.items_beyond_ascii() } else { 0 };
        self.weight() + compiling_weight(&self.translated) + folded * FOLDING_WORK
    }

    /// Counts the Unicode classes, and the characters from U+0100 on, which the translation spells as `\x{100}`.
    fn items_beyond_ascii(&self) -> usize {
        let is_wide = |escape: &&str| match escape.strip_prefix("x{") {
            Some(digits) => digits.find('}').is_some_and(|length| length > 2),
            None => escape.starts_with(['p', 'P']),
        };
        self.translated.split('\\').skip(1).filter(is_wide).count()
    }

    pub fn compile(self) -> Result<Compiled, PatternError> {
        let limit = self.weight();
        match RegexBuilder::new(&self.translated).size_limit(limit).dfa_size_limit(limit).build() {
            Ok(regex) => Ok(Compiled { regex, items: self.items }),
            Err(regex::Error::CompiledTooBig(_)) => Err(PatternError::TooLarge),
            Err(_) => Err(PatternError::Invalid("it is malformed, or nested too deeply")),
        }
    }
}

impl Compiled {
    /// The most steps that a search of `text` takes. The caller pays them first, as a search can't be interrupted.
    pub fn steps(&self, text: &str) -> usize {
        self.items.saturating_mul(text.len())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_patterns_fit_the_memory_that_is_allowed_for_them() {
        let names = Vec::from_iter((0..100).map(|index| format!("some-deployment-{index}"))).join("|");
        for (source, text) in [
            (r"(web|db)-\d+", "db-12"),
            (r"(?i)[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", "Web-1"),
            (r".{1,253}", "née"),
            (r"(?i)[^/]{1,253}/\W\S", "a/-b"),
            (r"\pL{1,20}\(", "née("),
            (&names, "some-deployment-99"),
        ] {
            let pattern = Uncompiled::whole(source).and_then(Uncompiled::compile).expect(source);
            assert!(pattern.is_match(text) && !pattern.is_match(""), "{source}");
        }
    }

    #[test]
    fn a_costly_pattern_is_known_before_it_is_compiled() {
        assert_eq!(Uncompiled::whole(&r"\W".repeat(450_000)).err(), Some(PatternError::TooLong));
        assert_eq!(Uncompiled::whole("((a{999}){999}){999}").err(), Some(PatternError::TooLarge));
        for class in [r"[\W]", r"\PL", r"[\x{0}-\x{10ffff}]"] {
            assert!(Uncompiled::whole(&format!("(?i){}", class.repeat(200))).unwrap().work() > 256 << 20, "{class}");
        }
    }
}
