//! Istio's versions as a spec writes them: exactly, as `v1.30-latest`, as `latest`, or not at all.

use serde_json::Value;

use crate::failure::Failure;
use crate::fields;
use crate::kinds::kind::invalid;
use crate::manifest::text;
use crate::template::version::Version;

pub fn parse(version: &str) -> Option<Version> {
    Version::parse(version).ok()
}

/// Whether nobody has written a version into the resource, which then stays on the one that it was installed with.
///
/// A CRD with a default stores `latest` in such a resource. That is recognised where the field has no manager, as after a
/// server-side apply, or where kubectl's note of a client-side apply lacks it.
pub fn is_left_out(resource: &Value) -> bool {
    match text(&resource["spec"]["version"]) {
        "" => return true,
        "latest" => {}
        _ => return false,
    }
    let note = text(&resource["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"]);
    let applied = serde_json::from_str::<Value>(note).ok();
    if applied.as_ref().is_some_and(|applied| applied["spec"]["version"] == "latest") {
        return false;
    }
    let writers = fields::spec_writers(resource);
    let may_be_default = |manager: &str| manager == "kubectl-client-side-apply" && applied.is_some();
    let mut of_version = writers.iter().filter(|writer| writer.fields.contains(&"version"));
    !fields::entries(resource).is_empty() && of_version.all(|writer| may_be_default(writer.manager))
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
        None if ["latest", ""].contains(&written) => true,
        None => parse(written)
            .is_some_and(|asked| asked == version && (asked.metadata.is_empty() || asked.metadata == version.metadata)),
    }
}

/// A chart's version as a spec writes it.
pub fn with_v(version: &str) -> String {
    format!("v{}", version.trim_start_matches('v'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_latest_that_only_the_crd_has_filled_in_counts_as_no_version() {
        let by = |manager: &str, field: &str| json!({"manager": manager, "fieldsV1": {"f:spec": {format!("f:{field}"): {}}}});
        let kubectl = by("kubectl-client-side-apply", "version");
        for (version, writers, applied, expected) in [
            (json!(null), json!([]), json!(null), true),
            (json!("v1.30.3"), json!([by("flux", "namespace")]), json!(null), false),
            (json!("latest"), json!([by("flux", "namespace")]), json!(null), true),
            (json!("latest"), json!([{"manager": "evenkeel", "fieldsV1": {"f:status": {}}}]), json!(null), true),
            (json!("latest"), json!([by("flux", "version")]), json!(null), false),
            (json!("latest"), json!([]), json!(null), false),
            (json!("latest"), json!([kubectl]), json!({"spec": {}}), true),
            (json!("latest"), json!([kubectl]), json!({"spec": {"version": "latest"}}), false),
            (json!("latest"), json!([by("kubectl-patch", "version")]), json!({"spec": {}}), false),
        ] {
            let note = Some(applied.to_string()).filter(|_| !applied.is_null());
            let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": note});
            let metadata = json!({"managedFields": writers, "annotations": annotations});
            let mut resource = json!({"metadata": metadata, "spec": {"version": version}});
            assert_eq!(is_left_out(&resource), expected, "{resource}");
            fields::keep_only_spec_writers(&mut resource);
            assert_eq!(is_left_out(&resource), expected, "{resource}");
        }
    }

    #[test]
    fn a_version_is_exact_or_an_alias_and_never_a_range() {
        for (written, is_valid, exact, admitted) in [
            ("v1.30.3", true, true, true),
            ("1.30.3", true, true, true),
            ("v1.31.0-beta.1", true, true, false),
            ("v1.30.3+fips", true, true, false),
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
