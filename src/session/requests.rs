//! Asking the operator for something, by a change of the resource. Nothing here waits for what comes of it.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Session;
use crate::api::requests::{
    APPROVE, APPROVED_BY, HOLD, HoldRequest, LONGEST_REASON, RECONCILE, Requests, SUSPEND_REASON, is_ejected,
};
use crate::cluster::events::{self, Severity};
use crate::kinds::suspension_patch;
use crate::message::{ValueFree, printable};
use crate::review::{Error, Found, Summary};

const MOST_TRIES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    Suspend,
    /// It ends a suspension, and a hold only if there is no suspension.
    Resume,
    Reconcile,
}

/// A request that has been made.
pub struct Sent {
    /// The resource whose status or Events answer it.
    pub found: Found,
    pub token: String,
}

/// A reason as it may be stored.
pub fn check_reason(text: &str) -> Result<String, String> {
    let is_sound = (1..=LONGEST_REASON).contains(&text.trim().chars().count());
    if is_sound { Ok(text.trim().into()) } else { Err(format!("give from 1 to {LONGEST_REASON} characters")) }
}

/// A text that no earlier request has had.
fn token() -> String {
    format!("{:.9}", Timestamp::now())
}

impl Session {
    /// Patches the resource as it is now. `make` is asked again whenever someone else has changed the resource in between.
    pub async fn change(&self, found: &mut Found, make: impl Fn(&Value) -> Result<Value, String>) -> Result<(), Error> {
        if is_ejected(&found.resource) {
            return Err("the resource has been ejected, so the operator no longer serves it".into());
        }
        for _ in 0..MOST_TRIES {
            let mut patch = make(&found.resource)?;
            patch["metadata"]["resourceVersion"] = found.resource["metadata"]["resourceVersion"].clone();
            match self.api.merge(&found.path(), &patch).await {
                Err(error) if error.is_conflict() => self.read_again(found).await?,
                patched => return patched.map(|patched| found.resource = patched).map_err(Error::from),
            }
        }
        Err("the resource keeps changing".into())
    }

    pub async fn read_again(&self, found: &mut Found) -> Result<(), Error> {
        found.resource = self.api.get(&found.path()).await?.ok_or("the resource has been deleted")?;
        Ok(())
    }

    /// The caller's name, as the API server knows it.
    pub async fn user_name(&self) -> Result<String, Error> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let answer = self.api.create("/apis/authentication.k8s.io/v1/selfsubjectreviews", &review).await;
        let answer = answer.map_err(|error| format!("the API server doesn't tell your name: {error}"))?;
        Ok(answer["status"]["userInfo"]["username"].as_str().ok_or("the API server doesn't tell your name")?.into())
    }

    /// Approves the plan with this id in the caller's name. Fails if that is no longer the plan that waits.
    pub async fn approve(&self, driver: &mut Found, id: &str) -> Result<(), Error> {
        let name = self.user_name().await?;
        // A resource with several releases shows their plans one after another, and an approved one may still be waiting.
        let others = self.releases_of(&driver.resource).await.len().saturating_sub(1);
        let make = |resource: &Value| {
            let summary = Summary::of(&self.operator.kinds, resource);
            let pending = summary.pending_plan_id()?;
            if pending != id {
                return Err(format!(
                    "the pending plan of {} is {pending}, not {id}; `evenkeel why` shows it",
                    summary.title()
                ));
            }
            let earlier = Requests::of(resource).approved.into_iter().filter(|earlier| earlier != id).take(others);
            let ids = Vec::from_iter([id.to_owned()].into_iter().chain(earlier)).join(",");
            Ok(json!({"metadata": {"annotations": {APPROVE: ids, APPROVED_BY: name}}}))
        };
        self.change(driver, make).await
    }

    /// Asks for a hold at a revision, or at the last one that was ready. Returns the request's id.
    pub async fn roll_back(&self, driver: &mut Found, to: Option<u32>, reason: String) -> Result<String, Error> {
        let request = HoldRequest { id: token(), to, reason, ..HoldRequest::default() };
        let patch = json!({"metadata": {"annotations": {HOLD: json!(request).to_string()}}});
        self.change(driver, |_| Ok(patch.clone())).await.map(|()| request.id)
    }

    /// Sets or lifts the suspension, if that is requested, and asks for a pass.
    pub async fn request(&self, mut found: Found, request: Request, reason: Option<&str>) -> Result<Sent, Error> {
        let token = token();
        let suspension = |resource: &Value| {
            if request == Request::Reconcile {
                return Ok(json!({}));
            }
            let kind = self.operator.kinds.of(resource).map(|kind| &**kind);
            let mut patch = suspension_patch(kind, resource, request == Request::Suspend)?;
            if request == Request::Resume || reason.is_some() || !Summary::of(&self.operator.kinds, resource).suspended
            {
                patch["metadata"]["annotations"][SUSPEND_REASON] =
                    reason.filter(|_| request == Request::Suspend).into();
            }
            Ok(patch)
        };
        let mut was_suspended = self.summary_of(&found).suspended;
        // A parent passes its policy on to its child, which has the hold and makes the pass.
        if let Some(child) = self.resources().delegate_of(&found.resource).await? {
            if request != Request::Reconcile {
                self.change(&mut found, suspension).await?;
            }
            found = child;
        }
        let summary = self.summary_of(&found);
        was_suspended |= summary.suspended;
        if request == Request::Reconcile && summary.suspended {
            return Err(format!("{} is suspended; `evenkeel resume` ends that", summary.title()).into());
        }
        let make = |resource: &Value| {
            let mut patch = suspension(resource)?;
            let annotations = &mut patch["metadata"]["annotations"];
            annotations[RECONCILE] = token.as_str().into();
            let may_be_held = summary.held || !resource["metadata"]["annotations"][HOLD].is_null();
            if request == Request::Resume && may_be_held && !was_suspended {
                let end = HoldRequest {
                    id: token.clone(),
                    resume: true,
                    reason: reason.unwrap_or_default().into(),
                    ..HoldRequest::default()
                };
                annotations[HOLD] = json!(end).to_string().into();
            }
            Ok(patch)
        };
        self.change(&mut found, make).await?;
        if let Some(reason) = reason {
            let verb = if request == Request::Suspend { "Suspended" } else { "Resumed" };
            let by = self.user_name().await.map(|name| format!(" by {name}")).unwrap_or_default();
            events::emit(
                &self.api,
                &found.resource,
                Severity::Normal,
                verb,
                ValueFree::vouched(printable(&format!("{verb}{by}: {reason}"))),
            )
            .await;
        }
        Ok(Sent { found, token })
    }
}
