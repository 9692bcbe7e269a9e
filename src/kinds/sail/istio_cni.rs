//! `IstioCNI`, as the Sail operator's users know it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::release::{self, Component, IstioChart};
use super::settings::Settings;
use super::spec::{self, IstioCniSpec, IstioCniStatus};
use super::values::{self, openshift};
use super::{conditions, descriptor, lease, mesh, version};
use crate::api::status::{READY, RECONCILED};
use crate::chart::values::merge;
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::kinds::kind::spec_of;
use crate::kinds::{Descriptor, DesiredState, ResourceKind, Surroundings};
use crate::manifest::digest;
use crate::reconcile::Spec;
use crate::status_format::{NewStatus, StatusFormat, StatusInput};

pub struct IstioCniKind {
    descriptor: Descriptor,
    settings: Arc<Settings>,
}

impl IstioCniKind {
    pub fn new(settings: Arc<Settings>) -> Self {
        let descriptor =
            Descriptor { can_do_without_watched: true, ..descriptor::of(mesh::CNI, spec::crd, IstioCniFormat) };
        Self { descriptor, settings }
    }
}

impl ResourceKind for IstioCniKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn watches(&self, resource: &Value) -> Vec<Selection> {
        lease::watches(resource)
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        // The namespace is read by itself, because Sail's own CRD admits specs that ours doesn't.
        let namespace = resource["spec"]["namespace"].as_str().map_or_else(spec::default_namespace, str::to_owned);
        let spec = spec_of(resource).map(|spec| self.to_render(resource, spec));
        let release = release::desired(resource, &namespace, "istio-cni", spec);
        Ok(DesiredState { other_operator: lease::running_sail(resource, surroundings), ..release.into() })
    }
}

struct IstioCniFormat;

impl StatusFormat for IstioCniFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let StatusInput { summary, .. } = *input;
        let mut summary = summary.clone();
        conditions::reword(&mut summary, conditions::RECONCILE_ERROR, "DaemonSetNotReady");
        json!(IstioCniStatus { state: conditions::state(&summary, &[RECONCILED, READY]), release: summary }).into()
    }
}

impl IstioCniKind {
    fn to_render(&self, resource: &Value, mut spec: IstioCniSpec) -> Spec {
        values::drop_unset(&mut spec.values);
        let mut merged = values::of_profile(spec.profile);
        merge(&mut merged, spec.values.clone());
        let digest = digest(&(&spec.version, spec.profile, &spec.values));
        let chart = IstioChart::new(Component::Cni, &self.settings, resource, &spec.version);
        let spec = chart.with_images(&spec.values, spec.values.clone()).into_spec(merged, digest);
        Spec {
            stays_on_version: version::is_left_out(resource),
            fit_to_cluster: Some(openshift::detect_platform),
            ..spec
        }
    }
}
