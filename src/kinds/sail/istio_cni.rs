//! `IstioCNI`, as the Sail operator's users know it.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::lease;
use super::spec::{self, IstioCniSpec, IstioCniStatus, Profile};
use crate::api::policy::{AdoptionPolicy, Policy};
use crate::api::status::{READY, RECONCILED, Status, Truth};
use crate::chart::values;
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::kinds::kind::spec_of;
use crate::kinds::{DesiredState, ResourceKind, Surroundings};
use crate::manifest::digest;
use crate::plan::status::Report;
use crate::reconcile::{ChartSource, Desired, Spec};
use crate::source::Wanted;

pub struct IstioCniKind;

impl ResourceKind for IstioCniKind {
    fn api_version(&self) -> &str {
        "sailoperator.io/v1"
    }

    fn name(&self) -> &str {
        "IstioCNI"
    }

    fn crd(&self) -> Option<fn() -> serde_json::Result<Value>> {
        Some(spec::crd)
    }

    fn is_namespaced(&self) -> bool {
        false
    }

    fn previous_finalizers(&self) -> &'static [&'static str] {
        &[lease::FINALIZER]
    }

    fn watches(&self, resource: &Value) -> Vec<Selection> {
        lease::watches(resource)
    }

    fn can_do_without_watched(&self) -> bool {
        true
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        // The namespace is read by itself, because Sail's own CRD admits specs that ours doesn't.
        let namespace = resource["spec"]["namespace"].as_str().map_or_else(spec::default_namespace, str::to_owned);
        let policy = Arc::new(Policy {
            adoption: AdoptionPolicy::Release,
            ignore_annotation: Some("sailoperator.io/ignore"),
            requires_pods: true,
            ..Policy::default()
        });
        let release =
            Desired { policy, ..Desired::new(resource, &namespace, "istio-cni", spec_of(resource).map(to_render)) };
        Ok(DesiredState { other_operator: lease::running_sail(resource, surroundings), ..release.into() })
    }

    fn status(&self, summary: Status, _: &[Report], _: &[Value]) -> Value {
        json!(in_sails_words(summary))
    }
}

fn to_render(mut spec: IstioCniSpec) -> Spec {
    drop_unset(&mut spec.values);
    let mut merged = Map::new();
    let always = json!({
        "defaultRevision": "",
        "global": {"istioNamespace": "istio-system", "configValidation": true},
        "ztunnel": {"resourceName": "ztunnel"},
    });
    for layer in [always, profile_values(spec.profile), spec.values.clone().into()] {
        if let Value::Object(layer) = layer {
            values::merge(&mut merged, layer);
        }
    }
    let wanted = Wanted { name: "cni".into(), version: chart_version(&spec.version), digest: None };
    let digest = digest(&(&spec.version, spec.profile, &spec.values));
    Spec { fit_to_cluster: Some(detect_platform), ..Spec::new(ChartSource::Local(wanted), merged, digest) }
}

fn chart_version(version: &str) -> Option<String> {
    match version.strip_suffix("-latest") {
        Some(minor) => Some(format!("{minor}.x")),
        None => Some(version.to_owned()).filter(|version| !["latest", ""].contains(&version.as_str())),
    }
}

fn profile_values(profile: Option<Profile>) -> Value {
    match profile {
        None | Some(Profile::Default | Profile::Empty) => json!({}),
        Some(Profile::Openshift) => json!({"global": {"platform": "openshift"}}),
        Some(Profile::OpenshiftAmbient) => json!({"global": {"platform": "openshift"}, "profile": "ambient"}),
        Some(named) => json!({"profile": named}),
    }
}

/// Drops the keys that are left empty. To Sail's users they mean "not set", but to Helm "delete the default".
fn drop_unset(values: &mut Map<String, Value>) {
    values.retain(|_, value| match value {
        Value::Object(inner) => {
            drop_unset(inner);
            true
        }
        other => !other.is_null(),
    });
}

fn detect_platform(values: &mut Map<String, Value>, serves: &dyn Fn(&str) -> bool) {
    if serves("operator.openshift.io/v1/OpenShiftAPIServer")
        && let Some(Value::Object(global)) = values.get_mut("global")
        && global.get("platform").is_none_or(|platform| platform == "")
    {
        global.insert("platform".into(), "openshift".into());
    }
}

fn in_sails_words(mut status: Status) -> IstioCniStatus {
    for condition in status.conditions.iter_mut().filter(|condition| condition.status != Truth::True) {
        match (condition.kind.as_str(), condition.status) {
            (RECONCILED, _) => condition.reason = "ReconcileError".into(),
            (READY, Truth::Unknown) => condition.reason = "ReadinessCheckFailed".into(),
            (READY, _) => condition.reason = "DaemonSetNotReady".into(),
            _ => {}
        }
    }
    let mut summed_up = [RECONCILED, READY].into_iter().filter_map(|kind| status.condition(kind));
    let state =
        summed_up.find(|condition| condition.status != Truth::True).map_or("Healthy", |condition| &condition.reason);
    IstioCniStatus { state: Some(state.into()), release: status }
}
