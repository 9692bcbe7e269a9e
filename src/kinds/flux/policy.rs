//! A HelmRelease's options, requests and status as a [`Policy`].

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::flags::FluxFlags;
use super::gates::Gates;
use super::helm_chart::FIELD_MANAGER;
use super::spec::{Action, DriftDetection, HelmReleaseSpec};
use super::status::HelmReleaseStatus;
use crate::api::actions::{ActionPolicy, Actions, ApplyMethod};
use crate::api::conventions::{
    Conventions, EchoedRequests, Inherited, InputRule, Remediation, Remedy, Retrying, Stall,
};
use crate::api::duration::go_duration;
use crate::api::expression;
use crate::api::health::{HealthChecks, Rules};
use crate::api::policy::{AdoptionPolicy, CrdPolicy, DriftMode, DriftPolicy, FieldRule, Policy};
use crate::api::status::{Condition, STALLED, Truth};
use crate::failure::{Failure, Reason};
use crate::kinds::kind::invalid;
use crate::manifest::post_render::{Matcher, Target};

const DEFAULT_HISTORY: i64 = 5;
const DEFAULT_RETRY_INTERVAL: Duration = Duration::from_mins(5);
const DRIFT_MARK: (&str, &str) = ("helm.toolkit.fluxcd.io/driftDetection", "disabled");
const MOST_IGNORE_RULES: usize = 100;

/// The policy, and what is wrong with the spec if anything is. A faulty option has its default, so that the release can
/// still be uninstalled.
pub fn of(
    resource: &Value,
    spec: &HelmReleaseSpec,
    status: &HelmReleaseStatus,
    flags: &FluxFlags,
) -> (Policy, Option<Failure>) {
    let gates = flags.gates();
    let mut reader = Reader { fault: None, gates: &gates };
    let checks = match spec.wait_strategy.name.as_str() {
        "legacy" => Ok(HealthChecks::default().by_rules(Rules::Helm3)),
        "" if gates.has_helm3_defaults() => Ok(HealthChecks::default().by_rules(Rules::Helm3)),
        _ => HealthChecks::new(&spec.health_check_exprs).map(|checks| checks.by_rules(Rules::Kstatus)),
    };
    let of_install = if gates.has_helm3_defaults() { ApplyMethod::ClientSide } else { ApplyMethod::ServerSide };
    let detects_drift = matches!(spec.drift_detection.mode.as_str(), "enabled" | "warn");
    let requests = requests(resource);
    let rule = InputRule {
        install: reader.remediation(spec, &spec.install, true),
        upgrade: reader.remediation(spec, &spec.upgrade, false),
        reinstalls_other_chart: spec.upgrade.chart_name_change_strategy != "InPlaceUpdate",
        reuses_values: spec.upgrade.preserve_values,
        force: pending(status, &requests, &requests.force, &status.last_handled_force_at),
        reset: pending(status, &requests, &requests.reset, &status.last_handled_reset_at),
        inherited: inherited(resource, status, &requests),
    };
    let policy = Policy {
        create_namespace: spec.install.create_namespace && !spec.target_namespace.is_empty(),
        suspend: spec.suspend,
        adoption: AdoptionPolicy::Release,
        history_limit: spec.max_history.unwrap_or(DEFAULT_HISTORY).clamp(0, 100_000) as u32,
        timeout: reader.duration(&spec.timeout).unwrap_or(Policy::default().timeout),
        drift: reader.take(drift(&spec.drift_detection)).unwrap_or(no_drift()),
        actions: Actions {
            install: reader.action(&spec.install, of_install),
            upgrade: reader.action(&spec.upgrade, ApplyMethod::AsBefore),
            rollback: reader.action(&spec.rollback, ApplyMethod::AsBefore),
            uninstall: reader.action(&spec.uninstall, ApplyMethod::AsBefore),
            test: ActionPolicy { timeout: reader.duration(&spec.test.timeout), ..ActionPolicy::default() },
        },
        tests: spec.test.clone(),
        health_checks: Arc::new(reader.take(checks.map_err(invalid_expression)).unwrap_or_default()),
        conventions: Conventions {
            reads_as_operator: true,
            ignores_only_in_repairs: true,
            takes_only_crds: true,
            exempt_mark: Some(DRIFT_MARK),
            origin_label: Some("helm.toolkit.fluxcd.io/name"),
            field_manager: Some(FIELD_MANAGER),
            overridden_managers: if detects_drift { flags.override_manager.clone() } else { Vec::new() },
            is_sharded: flags.watch_label_selector.is_some(),
            keeps_chart_version: gates.keeps_chart_version(),
            adds_ready_expressions: gates.adds_ready_expressions(),
            needs_account_to_uninstall: true,
            input_rule: Some(rule),
            requests,
        },
        ..Policy::default()
    };
    (policy, reader.fault)
}

pub fn invalid_expression(error: expression::Error) -> Failure {
    Failure::of_input(error.is_limit(), Reason::InvalidExpression, error)
}

struct Reader<'a> {
    fault: Option<Failure>,
    gates: &'a Gates,
}

impl Reader<'_> {
    fn take<T>(&mut self, read: Result<T, Failure>) -> Option<T> {
        read.map_err(|fault| _ = self.fault.get_or_insert(fault)).ok()
    }

    fn duration(&mut self, text: &Option<String>) -> Option<Duration> {
        self.take(go_duration(text.as_ref()?).map_err(invalid))
    }

    fn action(&mut self, action: &Action, default_method: ApplyMethod) -> ActionPolicy {
        ActionPolicy {
            waits: !action.disable_wait,
            skips_jobs: action.disable_wait_for_jobs,
            skips_hooks: action.disable_hooks,
            timeout: self.duration(&action.timeout),
            crds: Some(match action.crds.as_str() {
                "Skip" => CrdPolicy::Skip,
                "CreateReplace" => CrdPolicy::Update,
                _ => CrdPolicy::Create,
            }),
            takes_objects: !action.disable_take_ownership,
            skips_schema: action.disable_schema_validation,
            cleans_up: action.cleanup_on_fail,
            keeps_history: action.keep_history,
            propagation: match action.deletion_propagation.as_str() {
                "foreground" => Some("Foreground"),
                "orphan" => Some("Orphan"),
                _ => None,
            },
            apply_method: match &action.server_side_apply {
                asked if asked == true || asked == "enabled" => ApplyMethod::ServerSide,
                asked if asked == false || asked == "disabled" => ApplyMethod::ClientSide,
                _ => default_method,
            },
        }
    }

    fn remediation(&mut self, spec: &HelmReleaseSpec, action: &Action, is_install: bool) -> Remediation {
        let asked = &action.remediation;
        let ignores_tests = asked.ignore_test_failures.unwrap_or(spec.test.ignore_failures);
        let strategy = &action.strategy.name;
        if strategy == "RetryOnFailure" || strategy.is_empty() && self.gates.retries_by_default() {
            let interval = self.duration(&action.strategy.retry_interval).unwrap_or(DEFAULT_RETRY_INTERVAL);
            return Remediation {
                interval: Some(interval.max(Duration::from_secs(1))),
                ignores_tests,
                ..Remediation::default()
            };
        }
        let remedy = if is_install || asked.strategy == "uninstall" { Remedy::Uninstall } else { Remedy::Rollback };
        let remedies_last = asked.remediate_last_failure.unwrap_or(!is_install && asked.retries > 0);
        Remediation {
            retrying: Retrying::Scheduled,
            retries: (asked.retries >= 0).then(|| asked.retries.try_into().unwrap_or(u32::MAX)),
            between_tries: Some(remedy),
            after_last_try: remedies_last.then_some(remedy),
            interval: None,
            ignores_tests,
        }
    }
}

fn no_drift() -> DriftPolicy {
    DriftPolicy { mode: DriftMode::Disabled, ..DriftPolicy::default() }
}

fn drift(asked: &DriftDetection) -> Result<DriftPolicy, Failure> {
    let mode = match asked.mode.as_str() {
        "enabled" => DriftMode::Repair,
        "warn" => DriftMode::Report,
        _ => return Ok(no_drift()),
    };
    if asked.ignore.len() > MOST_IGNORE_RULES {
        let message = format!("driftDetection.ignore has more than the limit of {MOST_IGNORE_RULES} entries");
        return Err(Failure::new(Reason::LimitExceeded, message));
    }
    let mark = format!("{}={}", DRIFT_MARK.0, DRIFT_MARK.1);
    let marked = [
        Target { label_selector: mark.clone(), ..Target::default() },
        Target { annotation_selector: mark, ..Target::default() },
    ];
    let given =
        asked.ignore.iter().filter(|rule| !rule.paths.is_empty()).map(|rule| (&rule.target, rule.paths.clone()));
    let (targets, paths): (Vec<_>, Vec<_>) = given.chain(marked.iter().map(|target| (target, Vec::new()))).unzip();
    let matchers = Matcher::of_each(&targets).map_err(|error| {
        Failure::of_input(error.is_limit(), Reason::InvalidSpec, error).about("driftDetection.ignore")
    })?;
    let rule = |(matcher, paths)| FieldRule { kind: None, name: None, paths, target: Some(Arc::new(matcher)) };
    Ok(DriftPolicy { mode, ignore: matchers.into_iter().zip(paths).map(rule).collect(), ..DriftPolicy::default() })
}

fn requests(resource: &Value) -> EchoedRequests {
    let annotation = |name: &str| resource["metadata"]["annotations"][format!("reconcile.fluxcd.io/{name}")].as_str();
    let [pass, force, reset] = ["requestedAt", "forceAt", "resetAt"].map(|name| annotation(name).map(str::to_owned));
    EchoedRequests { pass, force, reset }
}

/// A request counts only along with one for a pass, and only until either has been echoed.
fn pending(
    status: &HelmReleaseStatus,
    all: &EchoedRequests,
    request: &Option<String>,
    echo: &Option<String>,
) -> Option<String> {
    let is_echoed = *request == status.last_handled_reconcile_at || request == echo;
    request.clone().filter(|_| *request == all.pass && !is_echoed)
}

fn inherited(resource: &Value, status: &HelmReleaseStatus, requests: &EchoedRequests) -> Inherited {
    let is_exhausted = |condition: &&Condition| {
        condition.kind == STALLED && condition.status == Truth::True && condition.reason == "RetriesExceeded"
    };
    let is_current = status.has_observed(resource)
        && pending(status, requests, &requests.reset, &status.last_handled_reset_at).is_none();
    let stall = status.conditions().iter().find(is_exhausted).filter(|_| is_current).map(|stalled| Stall {
        chart_version: status.last_attempted_revision.clone().unwrap_or_default(),
        values: status.last_attempted_config_digest.clone().unwrap_or_default(),
        message: stalled.message.clone(),
    });
    let newest = status.newest();
    Inherited {
        chart: newest.map(|newest| newest.chart_name.clone()),
        tested: newest.filter(|newest| newest.test_hooks.is_some()).map(|newest| newest.version),
        stall,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn policy_of(spec: Value) -> Policy {
        let (policy, fault) = of(
            &Value::Null,
            &serde_json::from_value(spec).unwrap(),
            &HelmReleaseStatus::default(),
            &FluxFlags::default(),
        );
        assert_eq!(fault, None);
        policy
    }

    #[test]
    fn each_action_has_its_own_options_and_the_specs_timeout_by_default() {
        let plain = policy_of(json!({"timeout": "7m"}));
        let (crds, apply_method) = (Some(CrdPolicy::Create), ApplyMethod::AsBefore);
        let default = ActionPolicy { waits: true, takes_objects: true, crds, apply_method, ..ActionPolicy::default() };
        let of_install = ActionPolicy { apply_method: ApplyMethod::ServerSide, ..default };
        assert_eq!((plain.timeout, plain.actions.install), (Duration::from_mins(7), of_install));
        let asked = json!({
            "timeout": "9s", "disableWait": true, "disableWaitForJobs": true, "disableHooks": true, "cleanupOnFail": true,
            "disableTakeOwnership": true, "disableSchemaValidation": true, "crds": "Skip", "keepHistory": true,
            "deletionPropagation": "foreground", "serverSideApply": "disabled",
        });
        let timeout = Some(Duration::from_secs(9));
        let changed = ActionPolicy {
            waits: false,
            skips_jobs: true,
            skips_hooks: true,
            timeout,
            crds: Some(CrdPolicy::Skip),
            takes_objects: false,
            skips_schema: true,
            cleans_up: true,
            keeps_history: true,
            propagation: Some("Foreground"),
            apply_method: ApplyMethod::ClientSide,
        };
        let names = ["install", "upgrade", "rollback", "uninstall"];
        for name in names {
            let Actions { install, upgrade, rollback, uninstall, .. } = policy_of(json!({name: asked})).actions;
            assert_eq!(
                [install, upgrade, rollback, uninstall],
                names.map(|own| match own {
                    _ if own == name => changed,
                    "install" => of_install,
                    _ => default,
                })
            );
        }
        assert_eq!(policy_of(json!({"test": {"timeout": "9s"}})).actions.test.timeout, timeout);
    }

    #[test]
    fn an_upgrades_remediation_has_fluxs_defaults() {
        let of = |upgrade: Value| policy_of(json!({"upgrade": upgrade})).conventions.input_rule.unwrap().upgrade;
        let plain = Remediation { retries: Some(0), between_tries: Some(Remedy::Rollback), ..Remediation::default() };
        assert_eq!(of(json!({})), plain);
        let endless = of(json!({"remediation": {"retries": -1, "ignoreTestFailures": true}}));
        assert_eq!(endless, Remediation { retries: None, ignores_tests: true, ..plain });
        let retrying = of(json!({"strategy": {"name": "RetryOnFailure"}}));
        assert_eq!(retrying, Remediation { interval: Some(Duration::from_mins(5)), ..Remediation::default() });
    }

    #[test]
    fn durations_are_read_as_go_reads_them() {
        for (text, millis) in [("1m30s", 90_000), ("1.5h", 5_400_000), ("30s1m", 90_000), ("0.5m250ms", 30_250)] {
            assert_eq!(go_duration(text), Ok(Duration::from_millis(millis)));
        }
    }
}
