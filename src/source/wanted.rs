//! Which chart is asked for, and which of the versions at hand answers that.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::Error;
use crate::template::version::{Constraint, Version};

/// How many names or versions a message lists.
const MOST_LISTED: usize = 20;
/// A longer version isn't shown in status.
const LONGEST_VERSION: usize = 128;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Wanted {
    pub name: String,
    /// Exact or a range. With none, the newest that is no prerelease.
    pub version: Option<String>,
    /// `sha256:` and the archive's digest.
    pub digest: Option<String>,
}

/// A [`Wanted`] that has been checked.
pub(super) struct Query<'a> {
    pub wanted: &'a Wanted,
    pub name: &'a str,
    written: Option<&'a str>,
    range: Option<Constraint>,
    /// In lower case, with its `sha256:`.
    pub digest: Option<String>,
}

/// How well a version answers a query. The very text that was asked for comes first, since `1.0.0` and
/// `1.0.0+a` don't differ as versions.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_literal: bool,
    version: Version,
}

impl Wanted {
    /// Whether only one version can answer it.
    pub fn is_exact(&self) -> bool {
        self.query().is_ok_and(|query| query.exact().is_some())
    }

    /// Whether this version is one of those that it allows.
    pub fn admits(&self, version: &str) -> bool {
        self.query().is_ok_and(|query| query.rank(version).is_some())
    }

    /// Whether it names one build, as in `1.0.0+fips`, and `version` is not of that build.
    pub fn wants_other_build(&self, version: &str) -> bool {
        self.query().is_ok_and(|query| Version::parse(version).is_ok_and(|version| query.wants_other_build(&version)))
    }

    pub(super) fn query(&self) -> Result<Query<'_>, Error> {
        let written = self.version.as_deref().map(str::trim).filter(|version| !version.is_empty());
        let range = written.map(|text| {
            Constraint::parse(text).map_err(|_| Error::NotFound(format!("{text:?} is no version or range of versions")))
        });
        let digest = self.digest.as_deref().filter(|digest| !digest.is_empty()).map(|digest| {
            read_digest(digest)
                .ok_or_else(|| Error::DigestMismatch("a digest is sha256: and 64 hexadecimal digits".into()))
        });
        Ok(Query { wanted: self, name: &self.name, written, range: range.transpose()?, digest: digest.transpose()? })
    }
}

impl Query<'_> {
    /// The version, if all three of its numbers were given and nothing else.
    pub fn exact(&self) -> Option<&str> {
        self.written.filter(|text| has_three_numbers(text) && Version::parse(text).is_ok())
    }

    /// `None` if the version is no answer at all.
    pub fn rank(&self, text: &str) -> Option<Rank> {
        let version = Version::parse(text).ok()?;
        let admitted = match &self.range {
            Some(range) => range.matches(&version),
            None => !version.is_prerelease() || self.digest.is_some(),
        };
        let is_answer = admitted && !self.wants_other_build(&version);
        is_answer.then_some(Rank { is_literal: self.is_literally(text), version })
    }

    /// Builds are equal as versions, so the range alone would let one stand in for another.
    fn wants_other_build(&self, version: &Version) -> bool {
        let single = self.written.and_then(|text| Version::parse(text.trim_start_matches(['=', ' '])).ok());
        single.is_some_and(|asked| !asked.metadata.is_empty() && asked.metadata != version.metadata)
    }

    /// Whether `text` is the very version that was written, apart from a leading `v`.
    pub fn is_literally(&self, text: &str) -> bool {
        self.written.is_some_and(|it| it.trim_start_matches('v') == text.trim_start_matches('v'))
    }

    /// The best of `offers`, and of equals the first.
    pub fn choose<'o, T>(&self, offers: impl IntoIterator<Item = (&'o str, T)>) -> Option<T> {
        let ranked = offers.into_iter().filter_map(|(version, offer)| Some((self.rank(version)?, offer)));
        ranked.min_by(|(a, _), (b, _)| b.cmp(a)).map(|(_, offer)| offer)
    }

    /// Says what `place` has instead: the chart's other versions or, with none, the other charts.
    pub fn not_found<'o>(
        &self,
        place: &str,
        versions: impl IntoIterator<Item = &'o str>,
        names: impl IntoIterator<Item = &'o str>,
    ) -> String {
        let versions: BTreeSet<_> =
            versions.into_iter().filter_map(|text| Some((Version::parse(text).ok()?, text))).collect();
        let name = self.name;
        if versions.is_empty() {
            let names = list(BTreeSet::from_iter(names).into_iter());
            return format!("no chart {name:?} {place}; charts at hand: {names}");
        }
        let asked = self.written.map_or("that is no prerelease".into(), |text| format!("that matches {text:?}"));
        let versions = list(versions.iter().rev().map(|(_, text)| *text));
        format!("no version of the chart {name:?} {asked} {place}; versions at hand: {versions}")
    }
}

/// The newest of some versions that is no prerelease.
pub fn newest_of<'a>(versions: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let sound = versions.into_iter().filter(|text| has_three_numbers(text) && text.len() <= LONGEST_VERSION);
    Wanted::default().query().ok()?.choose(sound.map(|text| (text, text))).map(String::from)
}

pub(super) fn has_three_numbers(version: &str) -> bool {
    version.split(['-', '+']).next().is_some_and(|numbers| numbers.matches('.').count() == 2)
}

pub(super) fn list<T: AsRef<str>>(items: impl ExactSizeIterator<Item = T>) -> String {
    let hidden = items.len().saturating_sub(MOST_LISTED);
    let shown: Vec<_> = items.take(MOST_LISTED).map(|item| format!("{:.300}", item.as_ref())).collect();
    match hidden {
        _ if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        _ => format!("{} and {hidden} more", shown.join(", ")),
    }
}

/// A SHA-256 digest in its usual spelling. An index leaves the `sha256:` out.
pub(super) fn read_digest(text: &str) -> Option<String> {
    let digits = text.strip_prefix("sha256:").unwrap_or(text);
    (digits.len() == 64 && digits.bytes().all(|b| b.is_ascii_hexdigit()))
        .then(|| format!("sha256:{}", digits.to_lowercase()))
}

pub(super) fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

#[cfg(test)]
mod tests {
    use super::Wanted;

    fn web(version: &str) -> Wanted {
        Wanted { name: "web".into(), version: Some(version.into()), digest: None }
    }

    const AT_HAND: [&str; 8] = ["1.2.0", "v1.10.0", "1.9.0", "2.0.0-rc.1", "0.3.0+a", "0.3.0+b", "latest", "1.2.5"];

    #[test]
    fn the_newest_version_in_the_range_is_chosen() {
        for (asked, chosen) in [
            ("", Some("v1.10.0")),
            ("1.10.0", Some("v1.10.0")),
            ("v1.2.0", Some("1.2.0")),
            ("1.2", Some("1.2.5")),
            ("<1.10", Some("1.9.0")),
            (">=1.0.0-0", Some("2.0.0-rc.1")),
            ("2.0.0-rc.1", Some("2.0.0-rc.1")),
            ("0.3.0+b", Some("0.3.0+b")),
            ("0.3.0", Some("0.3.0+a")),
            ("0.3.0+c", None),
            ("= 0.3.0+c", None),
            ("1.2.0+a", None),
            (">=0.3.0+c <1", Some("0.3.0+a")),
            ("2.x", None),
        ] {
            let wanted = web(asked);
            assert_eq!(wanted.query().unwrap().choose(AT_HAND.map(|it| (it, it))), chosen, "{asked}");
        }
    }

    #[test]
    fn a_miss_lists_the_newest_versions_first() {
        assert_eq!(
            web("3.x").query().unwrap().not_found("here", ["1.9.0", "1.10.0"], ["web"]),
            r#"no version of the chart "web" that matches "3.x" here; versions at hand: 1.10.0, 1.9.0"#
        );
    }
}
