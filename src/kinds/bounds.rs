//! The limits on the lists and texts of a release, whichever kind or annotation they come from.

use std::sync::Arc;

use crate::api::policy::{DriftMode, DriftPolicy};
use crate::api::upgrades::Window;
use crate::failure::{Failure, Reason};
use crate::reconcile::{ChartSource, Desired, Spec};
use crate::template::version::LONGEST_CONSTRAINT;

pub(super) const MOST_DEPENDENCIES: usize = 128;
/// No object has a longer name.
pub(super) const LONGEST_NAME: usize = 253;
const MOST_REFERENCES: usize = 256;
const MOST_WINDOWS: usize = 64;
const MOST_DAYS: usize = 64;
const MOST_DRIFT_RULES: usize = 256;
const MOST_DRIFT_PATHS: usize = 1024;
const LONGEST_DRIFT_PATH: usize = 1024;

/// Stops the revisions of a release that is past a limit, and drops what is too large, so that nothing works on it.
pub fn apply(release: &mut Desired) {
    let dependencies = at_most(MOST_DEPENDENCIES, release.depends_on.len(), "entries in dependsOn");
    release.depends_on.truncate(MOST_DEPENDENCIES);
    let windows = check_windows(&release.policy.upgrades.windows);
    if windows.is_err() {
        // Without any window, an upgrade would be free to begin.
        let kept = &mut Arc::make_mut(&mut release.policy).upgrades.windows;
        kept.truncate(MOST_WINDOWS);
        kept.iter_mut().for_each(|window| window.days.truncate(MOST_DAYS));
    }
    let drift = check_drift(&release.policy.drift);
    if drift.is_err() {
        // A repair without the rules would overwrite the fields that they leave to others.
        Arc::make_mut(&mut release.policy).drift = DriftPolicy { mode: DriftMode::Disabled, ..DriftPolicy::default() };
    }
    let spec = release.spec.as_ref().map_or(Ok(()), check_spec);
    if let Err(failure) = dependencies.and(windows).and(drift).and(spec) {
        release.spec = Err(failure);
    }
}

fn check_windows(windows: &[Window]) -> Result<(), Failure> {
    at_most(MOST_WINDOWS, windows.len(), "entries in upgrades.windows")?;
    windows.iter().try_for_each(|window| at_most(MOST_DAYS, window.days.len(), "days in a window"))
}

fn check_drift(drift: &DriftPolicy) -> Result<(), Failure> {
    let rules = || drift.ignore.iter().chain(&drift.shared);
    let paths = || rules().flat_map(|rule| &rule.paths);
    at_most(MOST_DRIFT_RULES, rules().count(), "rules about drift")?;
    at_most(MOST_DRIFT_PATHS, paths().count(), "paths in the rules about drift")?;
    paths().try_for_each(|path| at_most(LONGEST_DRIFT_PATH, path.len(), "bytes in a path of a rule about drift"))
}

fn check_spec(spec: &Spec) -> Result<(), Failure> {
    at_most(MOST_REFERENCES, spec.values_from.len(), "entries in valuesFrom")?;
    if let ChartSource::Local(wanted)
    | ChartSource::Remote { wanted, .. }
    | ChartSource::LocalThenRemote { wanted, .. } = &spec.chart
    {
        at_most(LONGEST_CONSTRAINT, wanted.version.as_ref().map_or(0, String::len), "bytes in the chart's version")?;
    }
    spec.post_render.check_size().map_err(|error| Failure::new(Reason::LimitExceeded, error))
}

fn at_most(limit: usize, count: usize, things: &str) -> Result<(), Failure> {
    if count > limit {
        return Err(Failure::new(
            Reason::LimitExceeded,
            format!("{count} {things} are more than the limit of {limit}"),
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::api::requests::POLICY;
    use crate::failure::Reason;
    use crate::kinds::Kinds;

    fn reason(resource: &Value) -> Option<Reason> {
        let releases = Kinds::all_built_in().releases_of(resource, "evenkeel").expect("the release can be told");
        releases[0].spec.as_ref().err().map(|failure| failure.reason)
    }

    fn resource(api_version: &str, kind: &str, mut spec: Value, more: Value) -> Value {
        crate::yaml::merge(spec.as_object_mut().unwrap(), more.as_object().unwrap().clone());
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web", "namespace": "shop"}, "spec": spec})
    }

    fn chart_release(more: Value) -> Value {
        resource("evenkeel.dev/v1alpha1", "ChartRelease", json!({"chart": {"name": "web"}}), more)
    }

    fn helm_release(more: Value) -> Value {
        let spec = json!({"chartRef": {"kind": "HelmChart", "name": "web"}, "interval": "1m"});
        resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec, more)
    }

    fn annotated(policy: impl ToString) -> Value {
        let mut resource = helm_release(json!({}));
        resource["metadata"]["annotations"] = json!({POLICY: policy.to_string()});
        resource
    }

    fn patched(target: Value) -> Value {
        json!({"postRenderers": [{"kustomize": {"patches": [{"patch": "[]", "target": target}]}}]})
    }

    fn ignoring(count: usize, name: &str) -> Value {
        let rules = vec![json!({"paths": ["/data"], "target": {"name": name}}); count];
        helm_release(json!({"driftDetection": {"mode": "enabled", "ignore": rules}}))
    }

    #[test]
    fn what_is_past_a_limit_stops_the_revisions_of_any_kind() {
        let (pattern, window) = (r"\W".repeat(450_000), json!({"start": "22:00", "end": "02:00"}));
        let check = |index| json!({"apiVersion": "v1", "kind": format!("K{index}"), "current": " ".repeat(4000)});
        let aliases = (1..7).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(7)));
        let cases = [
            chart_release(patched(json!({"name": pattern}))),
            chart_release(patched(json!({"labelSelector": "a,".repeat(5000)}))),
            chart_release(json!({"postRenderers": [{"kustomize": {"images": [{"name": pattern}]}}]})),
            chart_release(json!({"postRenderers": vec![json!({}); 2000]})),
            chart_release(json!({"chart": {"version": "1.x ".repeat(200)}})),
            chart_release(json!({"dependsOn": vec![json!({"name": "db"}); 200]})),
            chart_release(json!({"valuesFrom": vec![json!({"kind": "Secret", "name": "a"}); 300]})),
            chart_release(json!({"drift": {"ignore": [{"paths": ["/a".repeat(600)]}]}})),
            chart_release(json!({"drift": {"shared": [{"paths": vec!["/a"; 2000]}]}})),
            chart_release(json!({"healthCheckExprs": Value::from_iter((0..9).map(check))})),
            helm_release(json!({"healthCheckExprs": Value::from_iter((0..9).map(check))})),
            helm_release(json!({"dependsOn": [{"name": "db", "readyExpr": " ".repeat(5000)}]})),
            helm_release(patched(json!({"kind": pattern}))),
            ignoring(1, &pattern),
            ignoring(101, "web"),
            ignoring(100, "(.{999}){4}"),
            annotated(patched(json!({"name": r"\W".repeat(5000)}))),
            annotated(json!({"upgrades": {"windows": vec![&window; 65]}})),
            annotated(format!("a0: &a0 [x]\n{}", String::from_iter(aliases))),
            annotated(format!("#{}", " ".repeat(300_000))),
        ];
        for (index, resource) in cases.iter().enumerate() {
            assert_eq!(reason(resource), Some(Reason::LimitExceeded), "case {index}");
        }
        assert_eq!(reason(&ignoring(100, r"(web|db)-\d+")), None);
        assert_eq!(reason(&annotated(json!({"upgrades": {"windows": vec![&window; 64]}}))), None);
        assert_eq!(reason(&ignoring(1, "(")), Some(Reason::InvalidSpec));
    }

    #[test]
    fn few_dependencies_are_remembered_and_only_those_that_can_exist() {
        let long = "a".repeat(254);
        let mut entries = vec![json!({"name": long}), json!({"name": "db", "namespace": long})];
        entries.extend(vec![json!({"name": "db"}); 1000]);
        let (kinds, resource) = (Kinds::all_built_in(), chart_release(json!({"dependsOn": entries})));
        assert_eq!(kinds.of(&resource).unwrap().dependencies_of(&resource).len(), super::MOST_DEPENDENCIES - 2);
    }
}
