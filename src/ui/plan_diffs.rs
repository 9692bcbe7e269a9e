//! The diffs of the plans that wait. Each takes a render and dry runs, so it is made once, and apart from any request.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;

use super::address::Target;
use super::side_by_side;
use crate::cluster::Kind;
use crate::review::{Error, Found, Preview};
use crate::session::Session;

const AT_ONCE: usize = 2;
const LONGEST_TIME: Duration = Duration::from_secs(120);
/// A diff that could not be made is tried again after this long.
const RETRY: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct PlanDiffs {
    /// Only the newest plan of each resource is kept.
    known: Arc<Mutex<HashMap<Target, Entry>>>,
    turns: Arc<Semaphore>,
    changes: watch::Sender<()>,
}

struct Entry {
    plan_id: String,
    /// None while it is being made.
    diff: Option<Arc<Value>>,
    failed_at: Option<Instant>,
}

impl Default for PlanDiffs {
    fn default() -> Self {
        Self { known: Arc::default(), turns: Arc::new(Semaphore::new(AT_ONCE)), changes: watch::Sender::new(()) }
    }
}

impl PlanDiffs {
    /// It is told whenever a diff has been made.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// None until the diff has been made. The first call starts that.
    pub fn get(&self, session: &Session, kind: &Kind, target: &Target, plan_id: &str) -> Option<Arc<Value>> {
        let mut known = self.known.lock();
        let entry = known.get(target).filter(|entry| entry.plan_id == plan_id);
        let diff = entry.and_then(|entry| entry.diff.clone());
        if entry.is_none_or(|entry| entry.failed_at.is_some_and(|at| at.elapsed() > RETRY)) {
            known.insert(target.clone(), Entry { plan_id: plan_id.into(), diff: diff.clone(), failed_at: None });
            tokio::spawn(self.clone().make(session.fork(), kind.clone(), target.clone(), plan_id.into()));
        }
        diff
    }

    async fn make(self, session: Result<Session, Error>, kind: Kind, target: Target, plan_id: String) {
        let _turn = self.turns.acquire().await;
        let previewed = tokio::time::timeout(LONGEST_TIME, Box::pin(preview(session, kind, &target, &plan_id))).await;
        let previewed = previewed.unwrap_or_else(|_| Err("the cluster or the chart's source doesn't answer".into()));
        if let Some(entry) = self.known.lock().get_mut(&target).filter(|entry| entry.plan_id == plan_id) {
            entry.failed_at = previewed.is_err().then(Instant::now);
            entry.diff = Some(Arc::new(
                previewed.map_or_else(|problem| json!({"problem": problem.to_string()}), |it| shown(&it, &plan_id)),
            ));
        }
        self.changes.send_replace(());
    }
}

async fn preview(
    session: Result<Session, Error>,
    kind: Kind,
    target: &Target,
    plan_id: &str,
) -> Result<Preview, Error> {
    let mut session = session?;
    let resource = session.api.get(&kind.path(&target.namespace, &target.name)).await?.ok_or("the resource is gone")?;
    let preview = session.preview_plan(&Found { kind, resource }).await?;
    match preview.errors.first() {
        Some(error) if preview.changes.is_empty() => Err(error.as_str().into()),
        _ if preview.plan_id.as_deref().is_some_and(|own| own != plan_id) => {
            Err("what your machine renders isn't this plan, perhaps because it has other charts than the operator"
                .into())
        }
        _ => Ok(preview),
    }
}

fn shown(preview: &Preview, plan_id: &str) -> Value {
    let changes = preview.changes.iter().filter(|change| !change.is_folded_away()).map(|change| {
        json!({"title": format!("{}/{}", change.kind, change.name), "change": change.change, "rows": side_by_side::of(change.short_diff())})
    });
    json!({
        "changes": Vec::from_iter(changes), "folded": preview.changes.iter().filter(|change| change.folded.is_some()).count(),
        "errors": preview.errors, "isOfPlan": preview.plan_id.as_deref() == Some(plan_id),
    })
}
