//! `HelmRelease` as a kind that the operator serves.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::flags::FluxFlags;
use super::{describe, digests, events, release, status};
use crate::api::status::Status;
use crate::cluster::events::Event;
use crate::failure::Failure;
use crate::kinds::pass_metrics::PassMetrics;
use crate::kinds::{Descriptor, DesiredState, PolicySource, ResourceKind, Surroundings};
use crate::manifest::text;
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
            // The finalizer is helm-controller's, so that handing a release back needs no edit.
            finalizer: "finalizers.fluxcd.io",
            lease: Some(flags.lease()),
            metrics: Some(PassMetrics::new("helmrelease", "gotk_reconcile_duration_seconds")),
            status_format: Arc::new(HelmReleaseFormat { receiver: flags.events_addr.clone() }),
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
}

impl StatusFormat for HelmReleaseFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let details = input.releases.first().and_then(|release| release.details.as_deref());
        let status = status::status(input.resource, input.report, details, input.surroundings.now);
        let events = events::of_change(input.resource, &status, self.receiver.as_ref());
        NewStatus { status, events }
    }

    fn read(&self, resource: &Value) -> Status {
        status::in_our_terms(resource)
    }

    fn describe(&self, release: &ReleaseView) -> Value {
        describe::describe(release)
    }

    /// These are helm-controller's own tests for a release that needs no upgrade, apart from the chart and the values.
    fn vouches_for(&self, resource: &Value, record: &Record) -> bool {
        let (status, newest) = (&resource["status"], &resource["status"]["history"][0]);
        let has_same_patches = status["observedGeneration"] == resource["metadata"]["generation"]
            || digests::of_spec(&resource["spec"]).iter().all(|(field, digest)| status[field] == *digest);
        // A snapshot from before Helm 4 has a digest of another form.
        let is_intact =
            newest["apiVersion"] != "v2" || newest["digest"] == digests::of_record(record, text(&newest["ociDigest"]));
        describe::recorded(resource, record) == Some(newest) && has_same_patches && is_intact
    }

    fn reword(&self, resource: &Value, event: Event) -> Option<Event> {
        events::of_pass(resource, event, self.receiver.as_ref())
    }
}
