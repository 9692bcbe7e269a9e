//! `ChartRelease`: any chart as one release, with every policy spelt out.

mod spec;

use std::sync::Arc;

use kube::CustomResourceExt;
use serde_json::Value;

use self::spec::{ChartRef, ChartRelease, ChartReleaseSpec};
use super::kind::{invalid, spec_of};
use super::{Descriptor, DesiredState, PolicySource, ResourceKind, Surroundings};
use crate::api::actions::Actions;
use crate::api::duration::parse_duration;
use crate::api::health::HealthChecks;
use crate::api::policy::Policy;
use crate::api::{Owner, ReleaseId};
use crate::failure::{Failure, Reason};
use crate::manifest::digest;
use crate::manifest::post_render::PostRender;
use crate::reconcile::{ChartSource, Desired, Spec};
use crate::source::Wanted;

pub struct ChartReleaseKind {
    descriptor: Descriptor,
}

impl ChartReleaseKind {
    pub fn new() -> Self {
        let descriptor = Descriptor {
            crd: Some(|| serde_json::to_value(ChartRelease::crd())),
            policy_source: PolicySource::Spec,
            has_dependencies: true,
            ..Descriptor::new("evenkeel.dev/v1alpha1", "ChartRelease")
        };
        Self { descriptor }
    }
}

impl ResourceKind for ChartReleaseKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn desired(&self, resource: &Value, _: &Surroundings) -> Result<DesiredState, Failure> {
        let (mut spec, owner) = (spec_of::<ChartReleaseSpec>(resource)?, Owner::of(resource));
        let upgrades = spec.upgrades.take().unwrap_or_default();
        let timeout = parse_duration(&spec.timeout).map_err(invalid);
        let (tests, checks) = (spec.test.take().unwrap_or_default(), HealthChecks::new(&spec.health_check_exprs));
        let checks =
            checks.map(Arc::new).map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidExpression, error));
        let test_timeout = tests.timeout.as_deref().map(parse_duration).transpose().map_err(invalid);
        let is_valid =
            timeout.clone().and(checks.clone()).and(test_timeout.clone()).and(upgrades.check().map_err(invalid));
        let to_render = is_valid.and_then(|_| to_render(&mut spec, &owner.namespace));
        let mut actions = if spec.wait || tests.enable { Actions::waiting() } else { Actions::default() };
        actions.test.timeout = test_timeout.unwrap_or_default();
        let target = spec.target_namespace.as_ref().unwrap_or(&owner.namespace);
        let name = spec.release_name.as_ref().unwrap_or(&owner.name);
        let depends_on = spec.depends_on.into_iter().map(|dependency| Owner {
            namespace: dependency.namespace.unwrap_or_else(|| owner.namespace.clone()),
            name: dependency.name,
            ..owner.clone()
        });
        let default = Policy::default();
        let policy = Policy {
            create_namespace: spec.create_namespace,
            suspend: spec.suspend,
            adoption: spec.adoption_policy,
            history_limit: spec.history_limit,
            timeout: timeout.unwrap_or(default.timeout),
            on_failure: spec.on_failure,
            on_immutable: spec.on_immutable,
            volume_claims: spec.volume_claims.unwrap_or_default(),
            crds: spec.crds,
            deletion: spec.deletion_policy,
            drift: spec.drift,
            actions,
            tests,
            health_checks: checks.unwrap_or_default(),
            upgrades,
            generated_values: spec.generated_values.unwrap_or_default(),
            retries: spec.retries,
            ..default
        };
        Ok(DesiredState::from(
            Desired {
                id: ReleaseId::local(spec.storage_namespace.as_ref().unwrap_or(target), name),
                account: spec.service_account_name,
                policy: Arc::new(policy),
                depends_on: depends_on.collect(),
                ..Desired::new(resource, target, name, to_render)
            }
            .in_cluster(spec.kube_config.map(|config| config.secret_ref)),
        ))
    }
}

/// Takes the chart and the values out of `spec`.
fn to_render(spec: &mut ChartReleaseSpec, namespace: &str) -> Result<Spec, Failure> {
    // The digest is stored, so it is taken from plain data that no later field can alter. A repository's credentials
    // and interval are left out, as they only say how the operator behaves.
    let references: Vec<_> =
        spec.values_from.iter().map(|r| (r.kind, &r.name, &r.key, &r.target_path, r.optional)).collect();
    let (source, digest) = match (&spec.chart, &spec.chart_ref) {
        (Some(chart), None) => {
            let url = chart.repository.as_ref().map(|repository| &repository.url);
            (source_of(chart)?, digest(&(&chart.name, &chart.version, &chart.digest, url, &spec.values, references)))
        }
        (None, Some(source)) => {
            let key = source.key(namespace);
            (ChartSource::Artifact(key.clone()), digest(&(key, &spec.values, references)))
        }
        _ => return Err(invalid("give either chart or chartRef")),
    };
    Ok(Spec {
        values_from: std::mem::take(&mut spec.values_from),
        redeploy: std::mem::take(&mut spec.redeploy),
        ..Spec::new(source, std::mem::take(&mut spec.values), digest)
    }
    .with_post_render(PostRender::new(std::mem::take(&mut spec.post_renderers), spec.common_metadata.take())))
}

fn source_of(chart: &ChartRef) -> Result<ChartSource, Failure> {
    let version = chart.version.clone().filter(|version| !version.is_empty());
    let wanted = Wanted { name: chart.name.clone(), version, digest: chart.digest.clone() };
    Ok(match &chart.repository {
        None => ChartSource::Local(wanted),
        Some(repository) => ChartSource::Remote {
            wanted,
            interval: parse_duration(&repository.interval).map_err(invalid)?,
            url: repository.url.clone(),
            secret: repository.secret_ref.as_ref().map(|secret| secret.name.clone()),
        },
    })
}
