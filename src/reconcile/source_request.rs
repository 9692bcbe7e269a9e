//! A person's request that a release ask its source now.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;

use super::remote_chart::RemoteChart;
use super::{ChartSource, Context, Desired};
use crate::blocking::off_thread;
use crate::cluster::watch::Task;

#[derive(Default)]
pub struct SourceRequest {
    /// The request that was last seen. None before the first pass, which finds every source freshly asked.
    token: Option<String>,
    asking: Option<Asking>,
}

struct Asking {
    _task: Task,
    is_answered: Arc<AtomicBool>,
}

impl SourceRequest {
    /// Call this before a pass. `wake` is called when the source has answered a new request.
    pub fn renew(
        &mut self,
        context: &Context,
        desired: &Desired,
        chart: &RemoteChart,
        wake: impl Fn() + Send + 'static,
    ) {
        self.asking.take_if(|asking| asking.is_answered.load(Ordering::Relaxed));
        let token = &desired.requests.reconcile;
        if self.token.replace(token.clone()).is_none_or(|earlier| earlier == *token) || token.is_empty() {
            return;
        }
        let refresh = |local: &Arc<crate::source::Local>| {
            let local = local.clone();
            async move { drop(off_thread(move || local.refresh()).await) }.boxed()
        };
        let answer = match desired.spec.as_ref().map(|spec| &spec.chart) {
            _ if desired.policy.suspend => None,
            Ok(ChartSource::Local(_)) => Some(refresh(&context.local)),
            Ok(ChartSource::Given(local)) => Some(refresh(local)),
            _ => chart.ask_again().map(FutureExt::boxed),
        };
        self.asking = answer.map(|answer| {
            let is_answered = Arc::new(AtomicBool::new(false));
            let flag = is_answered.clone();
            let task = Task::spawn(async move {
                answer.await;
                flag.store(true, Ordering::Relaxed);
                wake();
            });
            Asking { _task: task, is_answered }
        });
    }

    /// Whether the last pass began before the source had answered.
    pub fn is_open(&self) -> bool {
        self.asking.is_some()
    }

    /// Gives the request up, because the release no longer follows the source that was asked.
    pub fn cancel(&mut self) {
        self.asking = None;
    }
}
