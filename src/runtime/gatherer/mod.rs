//! Finds out what a kind [needs](Needs) besides its watched objects, and keeps that current.

mod census;
pub mod once;
mod probe;
mod reading;

use std::sync::Arc;

use serde_json::Value;

pub use self::census::Census;
use self::census::{Subscription, Wake};
use self::probe::Prober;
use self::reading::read_into;
use super::queue::{Priority, Queue, Work};
use crate::cluster::Catalog;
use crate::failure::Failure;
use crate::fields::hash_of;
use crate::kinds::{DesiredState, Gathered, Needs, Tallied};
use crate::reconcile::{Context, RemoteChart, Trigger};

/// Gathers what one resource needs.
pub struct Gatherer {
    pub found: Gathered,
    /// Queues a repair, which brings status up to date with no request, and calls for a pass if [`Self::is_news`].
    wake: Wake,
    subscriptions: Vec<Subscription>,
    chart: RemoteChart,
    prober: Option<Prober>,
    /// A hash of what the last pass was asked to do besides its releases.
    followed: u64,
}

impl Gatherer {
    pub fn new(queue: Arc<Queue>) -> Self {
        let for_chart = queue.clone();
        Self {
            found: Gathered::default(),
            wake: Arc::new(move || queue.add(Work::Repair, Priority::Urgent, "a tally or a probe changed")),
            subscriptions: Vec::new(),
            chart: RemoteChart::new(Arc::new(move || {
                for_chart.trigger(Trigger::ChartChanged, "the source has a new answer")
            })),
            prober: None,
            followed: 0,
        }
    }

    pub async fn read(&mut self, context: &Context, census: &Census, needs: Needs) -> Result<(), Failure> {
        // The old subscriptions end after the new ones have begun, so that a watch which serves both goes on.
        self.subscriptions = needs.tallies.iter().map(|tally| census.subscribe(tally, self.wake.clone())).collect();
        read_into(&mut self.found, context, Some(&self.chart), &needs).await?;
        self.chart.drop_unrenewed();
        self.refresh();
        Ok(())
    }

    /// Takes in the latest tallies and the probe's latest answer.
    pub fn refresh(&mut self) {
        self.found.tallied = census::together(&self.subscriptions);
        self.found.probed = self.prober.as_ref().and_then(Prober::answer);
    }

    /// Takes in what the cluster serves now, which a release's CRDs may have added to.
    pub fn refresh_catalog(&mut self, catalog: Arc<Catalog>) {
        if let Some(known) = &mut self.found.catalog {
            *known = catalog;
        }
    }

    /// Takes the tallies from new lists, until the next [`Self::refresh`].
    pub async fn recount(&mut self, context: &Context) -> Result<(), Failure> {
        let tallies = Vec::from_iter(self.subscriptions.iter().map(Subscription::tally));
        self.found.tallied = Tallied::Known(census::count_now(&context.cluster.api, &tallies).await?);
        Ok(())
    }

    /// Notes what a pass is about to do, and starts or stops the probe.
    pub fn follow(&mut self, desired: &DesiredState) {
        self.followed = stamp(desired);
        if self.prober.as_ref().map(Prober::probe) != desired.probe.as_ref() {
            self.prober = desired.probe.clone().map(|probe| Prober::start(probe, self.wake.clone()));
        }
    }

    /// Whether a pass would now do something else than the last one did.
    pub fn is_news(&self, desired: &DesiredState) -> bool {
        stamp(desired) != self.followed
    }

    pub fn note_children(&mut self, live: &[Value]) {
        if !live.is_empty() && !live.contains(&Value::Null) {
            self.found.children = live.to_vec();
        }
    }
}

fn stamp(desired: &DesiredState) -> u64 {
    let DesiredState { children, unwanted, annotations, probe, changes_at, .. } = desired;
    hash_of((children, unwanted, annotations, probe, changes_at))
}
