//! Versions and version ranges as Helm reads them, which is more loosely than SemVer 2.0 asks: `v1.30` is a version,
//! and `>=1.21-0` admits `v1.30.2-gke.100`.

use std::cmp::Ordering;
use std::fmt;

const LONGEST_VERSION: usize = 256;
pub const LONGEST_CONSTRAINT: usize = 512;
const MOST_ALTERNATIVES: usize = 32;

/// Why a text is no version or range. It never quotes the text, which may come from a Secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("invalid semantic version")]
    Version,
    #[error("improper constraint")]
    Constraint,
}

/// A version. Equality and order ignore the build metadata and the spelling.
#[derive(Debug, Clone)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: String,
    pub metadata: String,
}

impl Version {
    /// Reads `1.2.3-rc.1+build`. A leading `v` is dropped, and a missing minor or patch number is 0.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (version, given) = Self::parse_partial(text, |_| false).ok_or(Error::Version)?;
        if given == 0 || text.len() > LONGEST_VERSION { Err(Error::Version) } else { Ok(version) }
    }

    /// Also says how many numbers came before the first wildcard or the end.
    fn parse_partial(text: &str, is_wildcard: fn(&str) -> bool) -> Option<(Self, usize)> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, metadata) = split_label(text, '+', is_metadata)?;
        let (text, prerelease) = split_label(text, '-', is_prerelease)?;
        let mut numbers = [0; 3];
        let mut given = 0;
        for (position, part) in text.split('.').enumerate() {
            let slot = numbers.get_mut(position)?;
            if is_wildcard(part) {
                continue;
            }
            let number = part.parse().ok()?;
            if given == position {
                *slot = number;
                given += 1;
            }
        }
        let [major, minor, patch] = numbers;
        Some((Self { major, minor, patch, prerelease: prerelease.into(), metadata: metadata.into() }, given))
    }

    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    fn numbers(&self) -> [u64; 3] {
        [self.major, self.minor, self.patch]
    }

    /// Compares only the first `count` numbers.
    fn cmp_leading(&self, other: &Self, count: usize) -> Ordering {
        self.numbers().iter().take(count).cmp(other.numbers().iter().take(count))
    }
}

fn split_label(text: &str, mark: char, is_valid: fn(&str) -> bool) -> Option<(&str, &str)> {
    match text.split_once(mark) {
        Some((head, label)) => is_valid(label).then_some((head, label)),
        None => Some((text, "")),
    }
}

/// Whether `label` may follow a version's `+`.
pub fn is_metadata(label: &str) -> bool {
    label.split('.').all(|part| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-'))
}

/// Whether `label` may follow a version's `-`.
pub fn is_prerelease(label: &str) -> bool {
    let padded = |part: &str| part.len() > 1 && part.starts_with('0') && part.bytes().all(|b| b.is_ascii_digit());
    is_metadata(label) && !label.split('.').any(padded)
}

/// One dot-separated part of a prerelease label. The derived order puts numbers before words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    Number(u64),
    Word(&'a str),
}

fn identifiers(label: &str) -> impl Iterator<Item = Identifier<'_>> {
    label.split('.').map(|part| part.parse().map_or(Identifier::Word(part), Identifier::Number))
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.numbers()
            .cmp(&other.numbers())
            .then_with(|| other.is_prerelease().cmp(&self.is_prerelease()))
            .then_with(|| identifiers(&self.prerelease).cmp(identifiers(&other.prerelease)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        for (mark, label) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !label.is_empty() {
                write!(f, "{mark}{label}")?;
            }
        }
        Ok(())
    }
}

/// A range of versions: `>=1.2, <2 || 3.x`, `~1.4`, `^0.3`, `1.2 - 1.5`.
#[derive(Debug, Clone)]
pub struct Constraint {
    /// A version must meet every term of one of these.
    alternatives: Vec<Vec<Term>>,
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > LONGEST_CONSTRAINT || text.split("||").count() > MOST_ALTERNATIVES {
            return Err(Error::Constraint);
        }
        let alternatives = text.split("||").map(parse_terms).collect::<Option<_>>().ok_or(Error::Constraint)?;
        Ok(Self { alternatives })
    }

    /// A prerelease matches only an alternative that itself mentions one.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|terms| {
            (!version.is_prerelease() || terms.iter().any(|term| term.bound.is_prerelease()))
                && terms.iter().all(|term| term.admits(version))
        })
    }
}

#[derive(Debug, Clone, Copy)]
enum Operator {
    Is,
    Not,
    Above,
    AtLeast,
    Below,
    AtMost,
    Tilde,
    Caret,
}

/// Longer spellings come first, so that the first one that fits is right.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::Not),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Is),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

#[derive(Debug, Clone)]
struct Term {
    operator: Operator,
    /// With 0 for each number that was left open.
    bound: Version,
    /// How many numbers were written: 2 for `1.4` and `1.4.x`, 0 for `*`.
    given: usize,
}

impl Term {
    /// Takes one version off the front of `rest`.
    fn take(operator: Operator, rest: &mut &str) -> Option<Self> {
        let text = rest.trim_ascii_start();
        let (word, tail) =
            text.split_at(text.find(|c: char| c == ',' || c.is_ascii_whitespace()).unwrap_or(text.len()));
        let (bound, given) = Version::parse_partial(word, |part| matches!(part, "x" | "X" | "*"))?;
        *rest = tail.trim_ascii_start();
        Some(Self { operator, bound, given })
    }

    fn admits(&self, version: &Version) -> bool {
        let Self { operator, bound, given } = self;
        let whole = version.cmp(bound);
        let leading = |count| version.cmp_leading(bound, count);
        let first_nonzero = bound.numbers().iter().position(|&number| number != 0);
        match (operator, *given) {
            (Operator::Is, 3) => whole.is_eq(),
            (Operator::Tilde, 3) if first_nonzero.is_none() => whole.is_ge(),
            (Operator::Is | Operator::Tilde, given) => whole.is_ge() && leading(given.min(2)).is_eq(),
            (Operator::Not, 1) => leading(1).is_ne(),
            (Operator::Not, 2) => leading(2).is_ne() || version.prerelease != bound.prerelease,
            (Operator::Not, _) => whole.is_ne(),
            (Operator::Above, given @ (1 | 2)) => leading(given).is_gt(),
            (Operator::Above, _) => whole.is_gt(),
            (Operator::AtLeast, _) => whole.is_ge(),
            (Operator::Below, _) => whole.is_lt(),
            (Operator::AtMost, 3) => whole.is_le(),
            (Operator::AtMost, 1) => leading(1).is_le(),
            (Operator::AtMost, _) => leading(2).is_le(),
            (Operator::Caret, given) => {
                let fixed = first_nonzero.map_or(if given == 0 { 3 } else { given }, |position| position + 1);
                whole.is_ge() && leading(fixed).is_eq()
            }
        }
    }
}

fn parse_terms(text: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    let mut rest = text.trim_ascii_start();
    loop {
        let written = OPERATORS.iter().find_map(|(sign, operator)| Some((*operator, rest.strip_prefix(sign)?)));
        rest = written.map_or(rest, |(_, tail)| tail);
        let term = Term::take(written.map_or(Operator::Is, |(operator, _)| operator), &mut rest)?;
        match rest.strip_prefix('-') {
            Some(upper) if written.is_none() && upper.starts_with(|c: char| c.is_ascii_whitespace()) => {
                rest = upper;
                terms.push(Term { operator: Operator::AtLeast, ..term });
                terms.push(Term::take(Operator::AtMost, &mut rest)?);
            }
            _ => terms.push(term),
        }
        if rest.is_empty() {
            return Some(terms);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_sort_as_semver_says() {
        let rising = ["0.9", "1.0.0-1", "1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1", "1.0.0-a.b", "v1", "1.0.1+x"];
        let versions: Vec<_> = rising.iter().map(|text| Version::parse(text).expect(text)).collect();
        assert!(versions.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_prerelease_matches_only_a_range_that_names_one() {
        let version = Version::parse("v1.30.2-gke.100").expect("a version");
        let matches = |range| Constraint::parse(range).expect(range).matches(&version);
        assert!(matches(">=1.21-0") && matches("<1 || >=1.21-0, <2"));
        assert!(!matches(">=1.21") && !matches("*") && !matches("<1-0 || >=1.21"));
    }
}
