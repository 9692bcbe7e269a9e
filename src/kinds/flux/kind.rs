//! `HelmRelease` as a kind that the operator serves.

use crate::api::running::Running;
use crate::kinds::descriptor::Controller;
use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

use super::flags::FluxFlags;
use super::status::HelmReleaseStatus;
use super::{conditions, describe, differences, digests, events, next_status, release};
use crate::api::status::Status;
use crate::cluster::events::Event;
use crate::failure::Failure;
use crate::kinds::pass_metrics::PassMetrics;
use crate::kinds::{Descriptor, DesiredState, PolicySource, ResourceKind, Surroundings};
use crate::manifest::{ObjectKey, items, text};
use crate::plan::Vouched;
use crate::status_format::{NewStatus, ReleaseView, StatusFormat, StatusInput};
use crate::storage::Record;

pub struct HelmReleaseKind {
    descriptor: Descriptor,
    flags: FluxFlags,
}

impl HelmReleaseKind {
    pub fn new(flags: FluxFlags) -> Self {
        let selector = flags.watch_label_selector.as_ref().map(|shard| shard.selector.clone());
        let descriptor = Descriptor {
            selector: selector.filter(|selector| !selector.selects_all()),
            policy_source: PolicySource::AnnotationAndSuspendField,
            // One refusal would fail the whole Kustomization that the resource comes with.
            is_reviewed: false,
            can_move: true,
            has_dependencies: true,
            // The finalizer is helm-controller's, so that handing a release back needs no edit.
            finalizer: "finalizers.fluxcd.io",
            controller: Some(Controller { name: "helm-controller", differences: differences::of }),
            lease: Some(flags.lease()),
            metrics: Some(PassMetrics::new("helmrelease", "gotk_reconcile_duration_seconds")),
            status_format: Arc::new(HelmReleaseFormat {
                receiver: flags.receiver(),
                retries_by_default: flags.gates().retries_by_default(),
            }),
            has_foreign_conditions: true,
            ..Descriptor::new("helm.toolkit.fluxcd.io/v2", "HelmRelease")
        };
        Self { descriptor, flags }
    }
}

impl ResourceKind for HelmReleaseKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn desired(&self, resource: &Value, _: &Surroundings) -> Result<DesiredState, Failure> {
        release::desired(resource, &self.flags, &self.descriptor.status_format)
    }
}

struct HelmReleaseFormat {
    /// The address of notification-controller.
    receiver: Option<Url>,
    retries_by_default: bool,
}

impl StatusFormat for HelmReleaseFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let details = input.releases.first().and_then(|release| release.details.as_deref());
        let old = HelmReleaseStatus::of(input.resource);
        let new = next_status::of(input, &old, details, self.retries_by_default);
        let events = events::of_change(input.resource, &old, &new, input.report, self.receiver.as_ref());
        NewStatus { status: json!(new), events }
    }

    fn read(&self, resource: &Value) -> Status {
        next_status::in_shared_terms(resource)
    }

    fn is_rolled_back(&self, resource: &Value) -> bool {
        let status = HelmReleaseStatus::of(resource);
        status.conditions().iter().any(|it| it.kind == conditions::REMEDIATED && it.reason == "RollbackSucceeded")
    }

    fn running(&self, resource: &Value) -> Option<Running> {
        let status = HelmReleaseStatus::of(resource);
        let deployed = status.history().iter().find(|snapshot| snapshot.status == "deployed")?.clone();
        Some(Running {
            revision: deployed.version,
            chart_name: Some(deployed.chart_name),
            chart_version: deployed.chart_version,
            deployed_at: deployed.last_deployed,
            config_digest: Some(deployed.config_digest),
            ..Running::default()
        })
    }

    fn held_objects(&self, resource: &Value) -> Vec<ObjectKey> {
        let entries = items(&resource["status"]["inventory"]["entries"]);
        entries.iter().filter_map(|entry| describe::inventory_key(text(&entry["id"]))).collect()
    }

    fn describe(&self, release: &ReleaseView) -> Value {
        json!(describe::describe(release))
    }

    fn remembers(&self, resource: &Value, record: &Record) -> bool {
        HelmReleaseStatus::of(resource).snapshot_of(record).is_some_and(|snapshot| {
            snapshot.digest == digests::of_record(record, snapshot.oci_digest.as_deref().unwrap_or_default())
        })
    }

    /// These are helm-controller's own tests for a release that needs no upgrade, apart from the chart and the values.
    fn vouches_for(&self, resource: &Value, record: &Record) -> Vouched {
        let status = HelmReleaseStatus::of(resource);
        let Some(newest) = status.newest() else { return Vouched::No };
        let spec = digests::of_spec(&resource["spec"]);
        let has_same_patches = status.has_observed(resource)
            || status.observed_post_renderers_digest == spec.post_renderers
                && status.observed_common_metadata_digest == spec.common_metadata;
        // A snapshot from before Helm 4 has a digest of another form.
        let is_intact = newest.api_version.as_deref() != Some("v2") || self.remembers(resource, record);
        if status.snapshot_of(record) != Some(newest) || !is_intact {
            Vouched::No
        } else if has_same_patches {
            Vouched::RecordAndPatches
        } else {
            Vouched::Record
        }
    }

    fn reword(&self, resource: &Value, event: Event) -> Vec<Event> {
        events::of_pass(resource, event, self.receiver.as_ref())
    }
}
