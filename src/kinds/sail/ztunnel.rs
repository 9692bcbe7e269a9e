//! `ZTunnel`: the node proxy of ambient mode.

use std::sync::Arc;

use serde_json::{Value, json};

use super::release::{self, Component, IstioChart};
use super::settings::Settings;
use super::spec::Profile;
use super::types::{self, ZTUNNEL_NAMESPACE, ZTunnelSpec, ZTunnelStatus};
use super::values::{self, Values, openshift};
use super::{conditions, descriptor, lease, mesh, version};
use crate::api::Owner;
use crate::api::status::{HELD, READY, RECONCILED, UPGRADE_PENDING};
use crate::chart::values::merge;
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::kinds::kind::spec_of;
use crate::kinds::{Descriptor, DesiredState, Needs, ResourceKind, Surroundings};
use crate::manifest::digest;
use crate::reconcile::Spec;
use crate::status_format::{NewStatus, StatusFormat, StatusInput};

const RELEASE: &str = "ztunnel";

pub struct ZTunnelKind {
    descriptor: Descriptor,
    settings: Arc<Settings>,
}

impl ZTunnelKind {
    pub fn new(settings: Arc<Settings>) -> Self {
        let descriptor =
            Descriptor { can_move: true, ..descriptor::of(mesh::ZTUNNEL, types::ztunnel_crd, ZTunnelFormat) };
        Self { descriptor, settings }
    }
}

impl ResourceKind for ZTunnelKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn watches(&self, resource: &Value) -> Vec<Selection> {
        [lease::watches(resource), mesh::watches_for_target(resource)].concat()
    }

    fn needs(&self, _: &Value) -> Option<Needs> {
        Some(Needs { pins: vec![RELEASE.into()], ..Needs::default() })
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        let namespace = resource["spec"]["namespace"].as_str().unwrap_or(ZTUNNEL_NAMESPACE);
        let release = release::desired(resource, namespace, RELEASE, self.to_render(resource, surroundings));
        Ok(DesiredState {
            other_operator: lease::running_sail(resource, surroundings),
            ..release::replacing_others(release, resource, surroundings).into()
        })
    }
}

struct ZTunnelFormat;

impl StatusFormat for ZTunnelFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let StatusInput { resource, summary, surroundings: around, .. } = *input;
        let mut release = summary.clone();
        conditions::reword(&mut release, conditions::error_or_wait(summary), "DaemonSetNotReady");
        let is_held_back = summary.is_true(UPGRADE_PENDING) || summary.is_true(HELD);
        let revision = match summary.is_true(RECONCILED) && !is_held_back {
            true => mesh::target(resource, around.watched).ok().map(mesh::name),
            false => resource["status"]["istioRevision"].as_str().filter(|_| !resource["spec"]["targetRef"].is_null()),
        };
        let state = conditions::state(&release, &[RECONCILED, READY]);
        json!(ZTunnelStatus { release, state, istio_revision: revision.map(String::from) }).into()
    }
}

impl ZTunnelKind {
    fn to_render(&self, resource: &Value, surroundings: &Surroundings) -> Result<Spec, Failure> {
        let mut spec: ZTunnelSpec = spec_of(resource)?;
        version::check(&spec.version)?;
        values::check_keys(&spec.values, &values::ZTUNNEL_KEYS)?;
        values::as_sail_passes_them(&mut spec.values);
        let mut users = Values::new();
        // The webhook has no watched objects, and judges the resource's own values.
        if spec.target_ref.is_some() && surroundings.gathered.is_complete() {
            let of_target = &mesh::installed_target(resource, surroundings.watched)?["spec"]["values"];
            users.extend(["global", "meshConfig", "revision"].map(|key| (key.into(), of_target[key].clone())));
            values::drop_unset(&mut users);
        }
        merge(&mut users, spec.values.clone());
        let mut merged = values::of_profile(Some(Profile::Ambient));
        merge(&mut merged, users.clone());
        let digest = digest(&(&spec.version, &spec.target_ref, &spec.values));
        let chart = IstioChart::new(Component::ZTunnel, &self.settings, resource, &spec.version)
            .with_images(&spec.values, users);
        let mut to_render =
            Spec { fit_to_cluster: Some(openshift::detect_platform), ..chart.into_spec(merged, digest) };
        if version::is_left_out(resource) {
            to_render.stays_on_version = true;
            // In another namespace the release is installed anew, and takes the version of the one that it replaces.
            if let Some(running) = release::running_version(&Owner::of(resource), RELEASE, surroundings) {
                to_render.chart = self.settings.source(RELEASE, running);
            }
        }
        Ok(to_render)
    }
}
