//! `HelmRelease` as a kind that the operator serves.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::core::Selector;
use serde_json::Value;
use url::Url;

use super::flags::FluxFlags;
use super::metrics::Metrics;
use super::{describe, digests, events, release, status};
use crate::api::Owner;
use crate::api::status::Status;
use crate::cluster::events::Event;
use crate::failure::Failure;
use crate::kinds::{DesiredState, ForeignLease, ForeignStatus, ResourceKind, Surroundings};
use crate::manifest::text;
use crate::plan::status::Report;
use crate::reconcile::{Observation, Reporter};
use crate::storage::Record;

pub struct HelmReleaseKind {
    flags: FluxFlags,
    reporter: Arc<dyn Reporter>,
    metrics: Metrics,
}

impl HelmReleaseKind {
    pub fn new(flags: FluxFlags) -> Self {
        Self { reporter: Arc::new(FluxReporter(flags.events_addr.clone())), flags, metrics: Metrics::new() }
    }
}

impl ResourceKind for HelmReleaseKind {
    fn api_version(&self) -> &str {
        "helm.toolkit.fluxcd.io/v2"
    }

    fn name(&self) -> &str {
        "HelmRelease"
    }

    fn desired(&self, resource: &Value, _: &Surroundings) -> Result<DesiredState, Failure> {
        release::desired(resource, &self.flags, &self.reporter)
    }

    fn has_suspend_in_spec(&self) -> bool {
        true
    }

    fn can_move(&self) -> bool {
        true
    }

    fn selector(&self) -> Option<&Selector> {
        self.flags.watch_label_selector.as_ref().map(|shard| &shard.selector).filter(|all| !all.selects_all())
    }

    /// It is helm-controller's, so that handing a release back needs no edit.
    fn finalizer(&self) -> &'static str {
        "finalizers.fluxcd.io"
    }

    fn lease(&self) -> Option<ForeignLease> {
        Some(self.flags.lease())
    }

    /// One refusal would fail the whole Kustomization that the resource comes with.
    fn is_reviewed(&self) -> bool {
        false
    }

    fn foreign_status(&self) -> Option<&dyn ForeignStatus> {
        Some(self)
    }

    fn read_status(&self, resource: &Value) -> Status {
        status::in_our_terms(resource)
    }

    fn note_pass(&self, owner: &Owner, took: Duration, has_failed: bool) {
        self.metrics.note_pass(owner, took, has_failed);
    }

    fn note_gone(&self, owner: &Owner) {
        self.metrics.forget(owner);
    }

    fn metrics(&self) -> String {
        self.metrics.text()
    }
}

impl ForeignStatus for HelmReleaseKind {
    fn of(&self, resource: &Value, summary: &Report, releases: &[Report]) -> (Value, Vec<Event>) {
        let details = releases.first().and_then(|release| release.details.as_deref());
        let status = status::status(resource, summary, details, Timestamp::now());
        let events = events::of_change(resource, &status, self.flags.events_addr.as_ref());
        (status, events)
    }
}

/// It has the address of notification-controller.
struct FluxReporter(Option<Url>);

impl Reporter for FluxReporter {
    fn describe(&self, release: &Observation) -> Value {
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

    fn event(&self, resource: &Value, event: Event) -> Option<Event> {
        events::of_pass(resource, event, self.0.as_ref())
    }
}
