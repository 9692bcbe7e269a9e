//! Which of the manual's differences from helm-controller a HelmRelease would meet.

use serde_json::Value;

use super::spec::HelmReleaseSpec;
use crate::kinds::kind::spec_of;
use crate::manifest::ObjectKey;

/// `objects` are those of its release. The differences that hold for every HelmRelease are left out.
pub fn of(resource: &Value, objects: &[Value]) -> Vec<String> {
    let Ok(spec) = spec_of::<HelmReleaseSpec>(resource) else { return Vec::new() };
    let keys = Vec::from_iter(objects.iter().map(ObjectKey::of));
    let has = |group, kind| keys.iter().any(|key| key.is(group, kind));
    let actions = [&spec.install, &spec.upgrade];
    let retries = actions.iter().any(|it| it.remediation.retries != 0 || it.strategy.name == "RetryOnFailure");
    let version = spec.chart.as_ref().map(|chart| chart.spec.get("version").and_then(Value::as_str).unwrap_or("*"));
    let is_of_repository = spec
        .chart
        .as_ref()
        .is_some_and(|chart| chart.spec.get("sourceRef").is_some_and(|it| it["kind"] == "HelmRepository"));
    let has_range =
        is_of_repository && version.is_some_and(|version| version.contains(['*', 'x', 'X', '^', '~', '<', '>']));
    let all = [
        (spec.kube_config.config_map_ref.is_some(), "kubeConfig.configMapRef is not supported, so the release stalls"),
        (spec.kube_config.secret_ref.is_some(), "a kubeconfig may not run a program, or skip TLS checks"),
        (spec.upgrade.preserve_values, "with upgrade.preserveValues the release rests, and a null removes a value"),
        (retries, "a retry reuses its revision"),
        (has_range, "the range of versions never moves back by itself"),
        (!spec.depends_on.is_empty(), "an unready dependency only holds back the next revision"),
        (
            spec.depends_on.iter().any(|on| !on.ready_expr.is_empty()),
            "a readyExpr sees less of a dependency in another namespace",
        ),
        (
            actions.iter().any(|it| it.disable_wait_for_jobs) && has("batch", "Job"),
            "with disableWaitForJobs, no Job is awaited to start",
        ),
        (
            actions.iter().any(|it| it.crds == "CreateReplace"),
            "a CRD keeps the fields that its instances hold, or that others have written",
        ),
        (
            matches!(&*spec.drift_detection.mode, "enabled" | "warn"),
            "drift is seen at once, also after a failed upgrade",
        ),
        (keys.iter().any(ObjectKey::is_volume), "its volume claims stay until the HelmRelease is deleted"),
        (has("apps", "StatefulSet"), "a StatefulSet's unready Pod of a superseded revision is deleted"),
    ];
    let passed_over = spec.passed_over().into_iter().map(|field| format!("{field} has no effect"));
    passed_over.chain(all.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.into())).collect()
}
