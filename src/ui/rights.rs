//! Which actions are offered for a resource.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::time::Instant;

use super::address::Target;
use crate::review::fleet::Row;
use crate::review::{Error, approvals_enforced_since};
use crate::session::Session;

/// A live screen is rendered often, so the server's answer is kept for this long.
const KEPT_FOR: Duration = Duration::from_secs(15);
pub const READ_ONLY: &str = "This page was started with --read-only.";

pub struct Rights {
    pub is_read_only: bool,
    known: Mutex<HashMap<Target, (Instant, Refusals)>>,
}

/// Why an action is disabled. None allows it.
#[derive(Clone, Default, Serialize)]
pub struct Refusals {
    /// For a rollback, a suspension and its end.
    pub change: Option<String>,
    pub approve: Option<String>,
}

impl Rights {
    pub fn new(is_read_only: bool) -> Self {
        Self { is_read_only, known: Mutex::default() }
    }

    pub async fn refusals(&self, session: &Session, row: &Row) -> Refusals {
        if self.is_read_only {
            return Refusals::of_all(READ_ONLY.into());
        }
        let target = Target::of(&row.summary);
        let known = self.known.lock().get(&target).filter(|(at, _)| at.elapsed() < KEPT_FOR).cloned();
        if let Some((_, known)) = known {
            return known;
        }
        match Refusals::ask(session, row).await {
            Ok(refusals) => {
                let mut known = self.known.lock();
                known.retain(|_, (at, _)| at.elapsed() < KEPT_FOR);
                known.insert(target, (Instant::now(), refusals.clone()));
                refusals
            }
            Err(error) => Refusals::of_all(format!("The cluster doesn't say what you may do: {error}")),
        }
    }
}

impl Refusals {
    fn of_all(why: String) -> Self {
        Self { change: Some(why.clone()), approve: Some(why) }
    }

    async fn ask(session: &Session, row: &Row) -> Result<Self, Error> {
        let (kind, namespace, name) = (&*row.kind, &row.summary.namespace, &row.summary.name);
        let lacks = |verb| format!("You lack the right to {verb} this {}.", kind.name);
        if !session.may("patch", kind, namespace, name).await? {
            return Ok(Self::of_all(lacks("patch")));
        }
        let is_reserved = approvals_enforced_since(&session.api).await.is_some()
            && !session.may("approve", kind, namespace, name).await?;
        Ok(Self { change: None, approve: is_reserved.then(|| lacks("approve")) })
    }
}
