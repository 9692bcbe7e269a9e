//! The release that a HelmRelease asks for, and the one that it has left behind by changing its name.

use std::sync::Arc;

use serde_json::Value;

use super::flags::FluxFlags;
use super::spec::{HelmReleaseSpec, ValuesFrom};
use super::status::HelmReleaseStatus;
use super::{helm_chart, policy};
use crate::api::conventions::Inherited;
use crate::api::expression::{self, Expression};
use crate::api::values::{PathRule, ValuesRef};
use crate::api::{Owner, ReleaseId, shortened_release_name};
use crate::failure::{Failure, Reason};
use crate::kinds::DesiredState;
use crate::kinds::kind::{invalid, spec_of};
use crate::manifest::post_render::{HookTreatment, PostRender};
use crate::manifest::{ObjectKey, digest};
use crate::reconcile::{ChartSource, Desired, Spec};
use crate::status_format::StatusFormat;

/// A change of one of these fields ends a hold.
const WRITTEN: [&str; 6] = ["chart", "chartRef", "values", "valuesFrom", "postRenderers", "commonMetadata"];
const MOST_READY_EXPRESSIONS: usize = 32;

/// Where a release is, and what it is called.
#[derive(PartialEq)]
struct Place {
    storage: String,
    target: String,
    name: String,
}

pub fn desired(resource: &Value, flags: &FluxFlags, format: &Arc<dyn StatusFormat>) -> Result<DesiredState, Failure> {
    let (mut spec, owner) = (spec_of::<HelmReleaseSpec>(resource)?, Owner::of(resource));
    let status = HelmReleaseStatus::of(resource);
    // Such a release is in a cluster that can't be reached, so it must not be looked for in this one.
    if spec.kube_config.config_map_ref.is_some() {
        return if spec.suspend { Ok(DesiredState::default()) } else { Err(unsupported("kubeConfig.configMapRef")) };
    }
    let source = helm_chart::key(resource).or_else(|| Some(spec.chart_ref.as_ref()?.key(&owner.namespace)));
    let is_allowed = flags.no_cross_namespace_refs != Some(true)
        || source.as_ref().is_none_or(|source| source.namespace == owner.namespace);
    let charts = helm_chart::children(resource, &spec, &status, is_allowed);
    let (policy, fault) = policy::of(resource, &spec, &status, flags);
    let (policy, ready_when) = (Arc::new(policy), ready_expressions(&spec, &owner));
    let fault = spec.unsupported().map(|field| unsupported(&field)).or(fault).or(ready_when.clone().err());
    let to_render = match (source, fault) {
        (_, Some(fault)) => Err(fault),
        (None, _) => Err(invalid("give either chart or chartRef")),
        (Some(ObjectKey { kind, namespace, name, .. }), _)
            if is_allowed && kind == "ExternalArtifact" && !flags.allows_external_artifacts() =>
        {
            let message = format!("can't access '{kind}/{namespace}/{name}', {kind} feature gate is disabled");
            Err(Failure::new(Reason::AccessDenied, message))
        }
        (Some(source), _) if is_allowed => {
            let written = digest(&WRITTEN.map(|field| &resource["spec"][field]));
            Ok(Spec { written: Some(written), ..to_render(&mut spec, source, &owner, flags) })
        }
        (Some(ObjectKey { kind, namespace, name, .. }), _) => {
            let message =
                format!("can't access '{kind}/{namespace}/{name}', cross-namespace references have been blocked");
            Err(Failure::new(Reason::AccessDenied, message))
        }
    };
    let account = Some(&spec.service_account_name).into_iter().chain(&flags.default_service_account);
    let account = account.into_iter().find(|name| !name.is_empty());
    let place = place(&spec, &owner);
    let mut release = Desired {
        id: ReleaseId::local(&place.storage, &place.name),
        account: account.cloned(),
        policy,
        status_format: Some(format.clone()),
        depends_on: spec.depends_on.iter().map(|on| dependency(&on.namespace, &on.name, &owner)).collect(),
        ready_when: ready_when.unwrap_or_default(),
        ..Desired::new(resource, &place.target, &place.name, to_render)
    }
    .in_cluster(spec.kube_config.secret_ref.clone());
    if let Some(old) = recorded_place(&status).filter(|old| *old != place) {
        release.replaces.push(release.predecessor(&old.storage, &old.name, &old.target));
        // Status is about the old release, so it gives no claim to one that has the new name.
        if let Some(rule) = &mut Arc::make_mut(&mut release.policy).conventions.input_rule {
            rule.inherited = Inherited::default();
        }
    }
    Ok(DesiredState { children: Vec::from_iter(charts.wanted), unwanted: charts.unwanted, ..release.into() })
}

fn unsupported(field: &str) -> Failure {
    Failure::new(Reason::UnsupportedField, format!("spec.{field} is not supported by Evenkeel"))
}

fn place(spec: &HelmReleaseSpec, owner: &Owner) -> Place {
    let or_own = |namespace: &String| if namespace.is_empty() { &owner.namespace } else { namespace }.clone();
    let name = match (spec.release_name.as_str(), spec.target_namespace.as_str()) {
        ("", "") => owner.name.clone(),
        ("", target) => format!("{target}-{}", owner.name),
        (name, _) => name.into(),
    };
    Place {
        storage: or_own(&spec.storage_namespace),
        target: or_own(&spec.target_namespace),
        name: shortened_release_name(name),
    }
}

fn recorded_place(status: &HelmReleaseStatus) -> Option<Place> {
    let newest = status.newest()?;
    let storage = status.storage_namespace.clone()?;
    let is_whole = !storage.is_empty() && !newest.namespace.is_empty() && !newest.name.is_empty();
    is_whole.then(|| Place { storage, target: newest.namespace.clone(), name: newest.name.clone() })
}

fn dependency(namespace: &str, name: &str, owner: &Owner) -> Owner {
    let namespace = if namespace.is_empty() { &owner.namespace } else { namespace };
    Owner { namespace: namespace.into(), name: name.into(), ..owner.clone() }
}

fn ready_expressions(spec: &HelmReleaseSpec, owner: &Owner) -> Result<Vec<(Owner, Expression)>, Failure> {
    let given = spec.depends_on.iter().filter(|on| !on.ready_expr.is_empty());
    if given.clone().count() > MOST_READY_EXPRESSIONS {
        let message = format!("dependsOn has more than the limit of {MOST_READY_EXPRESSIONS} expressions");
        return Err(Failure::new(Reason::LimitExceeded, message));
    }
    expression::check_length_of_all(given.clone().map(|on| &on.ready_expr))
        .map_err(|error| policy::invalid_expression(error.about("dependsOn")))?;
    given
        .map(|on| match Expression::parse(&on.ready_expr) {
            Ok(expression) => Ok((dependency(&on.namespace, &on.name, owner), expression)),
            Err(error) => Err(policy::invalid_expression(error.about(format_args!("the readyExpr for {}", on.name)))),
        })
        .collect()
}

/// Takes the values and the patches out of `spec`. Of the spec itself, only the patches make a revision by changing.
fn to_render(spec: &mut HelmReleaseSpec, source: ObjectKey, owner: &Owner, flags: &FluxFlags) -> Spec {
    let reference = |from: ValuesFrom| ValuesRef {
        kind: from.kind,
        name: from.name,
        key: from.values_key.filter(|key| !key.is_empty()).unwrap_or_else(|| "values.yaml".into()),
        target_path: from.target_path.filter(|path| !path.is_empty()),
        optional: from.optional,
        path_rule: if from.literal { PathRule::Literal } else { PathRule::Parsed },
    };
    let post_render = PostRender {
        origin_labels: helm_chart::origin_labels(owner),
        hooks: match spec.post_render_strategy.as_str() {
            "separate" => HookTreatment::Separate,
            "nohooks" => HookTreatment::Untouched,
            "" if flags.gates().has_helm3_defaults() => HookTreatment::Untouched,
            _ => HookTreatment::Combined,
        },
        words_are_text: true,
        ..PostRender::new(std::mem::take(&mut spec.post_renderers), spec.common_metadata.take())
    };
    let plain = Spec::new(ChartSource::Artifact(source), spec.values.take().unwrap_or_default(), String::new());
    Spec { values_from: spec.values_from.drain(..).map(reference).collect(), ..plain }.with_post_render(post_render)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_shortened_as_helm_controller_shortens_it() {
        assert_eq!(shortened_release_name("a".repeat(53)), "a".repeat(53));
        let name = "release-name-with-very-long-name-which-is-longer-than-53-characters";
        assert_eq!(shortened_release_name(name.into()), "release-name-with-very-long-name-which-i-788ca0d0d7b0");
    }
}
