//! Keeps the [annotation](plan_annotation) with the pending plan, on a resource whose status can't hold that plan.
//!
//! The annotation is written before the status that announces the plan, and removed after the status that no longer
//! does. So whoever reads the announcement finds the plan beside it.

use serde_json::Value;
use tokio::time::Instant;

use super::resource::ServedResource;
use crate::api::plan_annotation::{self, PLAN};
use crate::api::status::{Plan, UPGRADE_PENDING};
use crate::failure::{Failure, Reason, Retry};
use crate::fields::hash_of;
use crate::plan::backoff::Backoff;

#[derive(Default)]
pub struct PlanWriter {
    last: Option<Attempt>,
    /// The gap before the next try, while the server can't be reached or refuses a removal.
    retry: Option<Backoff>,
    /// A hash of the text that was last removed. If it comes back, then a GitOps tool has a copy of it, and it is left.
    removed: Option<u64>,
    due: Option<Instant>,
}

/// The last write of a plan. A further write of the same plan follows a refusal, or an undoing by someone else.
struct Attempt {
    /// A hash of the plan.
    plan: u64,
    /// The gap before that further write. The first needs none.
    backoff: Option<Backoff>,
}

/// Whether the status that announces a plan may be written.
#[derive(PartialEq)]
pub enum Announcement {
    GoesAhead,
    Waits,
}

impl PlanWriter {
    /// When a write that had to be put off is due. It is given once.
    pub fn take_due(&mut self) -> Option<Instant> {
        self.due.take()
    }

    /// Whether a resource has this plan already, in its status or in the annotation.
    pub fn is_published(resource: &Value, plan: &Plan) -> bool {
        let is_this = |present: &str| plan_annotation::texts(plan).iter().any(|text| text == present);
        plan_annotation::is_in_status(&resource["status"]) || plan_annotation::text_in(resource).is_some_and(is_this)
    }

    /// Writes the annotation. Status waits for it through an outage, but not through a refusal, which may last.
    pub async fn publish(&mut self, resource: &ServedResource<'_>, plan: &Plan) -> Announcement {
        let texts = plan_annotation::texts(plan);
        let hash = hash_of(&texts);
        let earlier = self.last.as_ref().filter(|last| last.plan == hash);
        if let Some(backoff) = earlier.and_then(|earlier| earlier.backoff)
            && backoff.due > Instant::now()
        {
            self.due = Some(backoff.due);
            return Announcement::GoesAhead;
        }
        let written = write_first_that_fits(resource, &texts).await;
        if let Err(failure) = &written {
            tracing::warn!("{}", failure.value_free());
            if failure.is_outage() {
                self.retry_after(failure);
                return Announcement::Waits;
            }
        }
        let mut backoff = None;
        if earlier.is_some() || written.is_err() {
            backoff = Backoff::after(earlier.and_then(|earlier| earlier.backoff), Retry::Rarely, Instant::now());
        }
        let due = backoff.filter(|_| written.is_err()).map(|backoff| backoff.due);
        *self = Self { last: Some(Attempt { plan: hash, backoff }), due, ..Self::default() };
        Announcement::GoesAhead
    }

    /// Removes the annotation if the stored status has the plan itself, or if no plan is pending.
    pub async fn remove_if_outdated(&mut self, resource: &ServedResource<'_>, is_pending: bool) {
        if plan_annotation::text_in(&resource.object).is_none() {
            return;
        }
        let latest = resource.queue.resource();
        let Some(hash) = plan_annotation::text_in(&latest).map(hash_of) else { return };
        let is_in_use = is_pending || resource.kind.descriptor().status_format.read(&latest).is_true(UPGRADE_PENDING);
        if is_in_use && !plan_annotation::is_in_status(&latest["status"]) || self.removed == Some(hash) {
            return;
        }
        match resource.annotate(PLAN, None).await {
            Ok(()) => *self = Self { removed: Some(hash), ..Self::default() },
            Err(failure) => {
                tracing::warn!("{}", failure.value_free());
                self.retry_after(&failure);
            }
        }
    }

    fn retry_after(&mut self, failure: &Failure) {
        self.retry = Backoff::after_unwatched(self.retry, failure, Instant::now());
        self.due = self.retry.map(|backoff| backoff.due);
    }
}

async fn write_first_that_fits(resource: &ServedResource<'_>, texts: &[String]) -> Result<(), Failure> {
    let mut outcome = Ok(());
    for text in texts {
        outcome = resource.annotate(PLAN, Some(text)).await;
        // The server finds a resource invalid if its annotations are too long together.
        if !outcome.as_ref().is_err_and(|failure| failure.reason == Reason::ObjectInvalid) {
            break;
        }
    }
    outcome
}
