//! Istio's versions as a spec writes them: exactly, as `v1.30-latest`, or as `latest`.

use crate::failure::Failure;
use crate::kinds::kind::invalid;
use crate::template::version::Version;

pub fn parse(version: &str) -> Option<Version> {
    Version::parse(version).ok()
}

pub fn is_exact(written: &str) -> bool {
    let numbers = written.split(['-', '+']).next().unwrap_or_default();
    numbers.matches('.').count() == 2 && !written.ends_with("-latest") && parse(written).is_some()
}

/// The major and the minor number of an alias such as `v1.30-latest`.
fn minor_of_alias(written: &str) -> Option<(u64, u64)> {
    let (major, minor) = written.strip_suffix("-latest")?.trim_start_matches('v').split_once('.')?;
    major.parse().ok().zip(minor.parse().ok())
}

pub fn check(written: &str) -> Result<(), Failure> {
    match is_exact(written) || minor_of_alias(written).is_some() || written == "latest" {
        true => Ok(()),
        false => Err(invalid(format!("the version {written:?} is none of the forms v1.30.3, v1.30-latest and latest"))),
    }
}

/// The version or range to ask a source for. None stands for the newest stable chart.
pub fn range(written: &str) -> Option<String> {
    match written.strip_suffix("-latest") {
        Some(minor) => Some(format!("{minor}.x")),
        None => Some(written.to_owned()).filter(|version| !["latest", ""].contains(&version.as_str())),
    }
}

/// Whether `written` may stand for this exact version.
pub fn admits(written: &str, version: &str) -> bool {
    let Some(version) = parse(version) else { return false };
    match minor_of_alias(written) {
        Some(numbers) => numbers == (version.major, version.minor),
        None => ["latest", ""].contains(&written) || parse(written) == Some(version),
    }
}

/// A chart's version as a spec writes it.
pub fn with_v(version: &str) -> String {
    format!("v{}", version.trim_start_matches('v'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_exact_or_an_alias_and_never_a_range() {
        for (written, is_valid, exact, admitted) in [
            ("v1.30.3", true, true, true),
            ("1.30.3", true, true, true),
            ("v1.31.0-beta.1", true, true, false),
            ("v1.30-latest", true, false, true),
            ("v1.3-latest", true, false, false),
            ("latest", true, false, true),
            ("v1.30", false, false, false),
            ("v1.30.3-latest", false, false, false),
            ("master", false, false, false),
        ] {
            let found = (check(written).is_ok(), is_exact(written), admits(written, "1.30.3"));
            assert_eq!(found, (is_valid, exact, admitted), "{written}");
        }
    }
}
