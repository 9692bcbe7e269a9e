//! Which workers go ahead when more are called than `--concurrency` allows.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::inbox::Inbox;

const LONGEST_TURN: Duration = Duration::from_secs(2);
const SLOW_TURNS_PER_TURN: usize = 8;

/// Each kind is given in the order in which it was asked for.
pub struct Turns {
    passes: Semaphore,
    /// Taken before one of those, so that a person's change never queues behind the verification of all releases.
    background: Semaphore,
    /// Taken in place of one, so that repairs and readiness don't queue behind a thousand installs.
    glances: Semaphore,
    /// Work that drags on trades its turn for one of these, so that slow releases hold up no other.
    slow: Semaphore,
}

pub type Turn<'a> = [Option<SemaphorePermit<'a>>; 2];

impl Turns {
    pub fn new(concurrency: usize) -> Self {
        Self {
            passes: Semaphore::new(concurrency),
            background: Semaphore::new(concurrency.div_ceil(2)),
            glances: Semaphore::new(concurrency),
            slow: Semaphore::new(concurrency * SLOW_TURNS_PER_TURN),
        }
    }

    pub async fn take(&self, inbox: &Inbox) -> Turn<'_> {
        if inbox.needs_only_a_glance()
            && let Ok(permit) = self.glances.acquire().await
            // More may have been called for during the wait.
            && inbox.needs_only_a_glance()
        {
            return [None, Some(permit)];
        }
        let background = tokio::select! {
            biased;
            () = inbox.urgent() => None,
            permit = self.background.acquire() => permit.ok(),
        };
        [background, self.passes.acquire().await.ok()]
    }

    pub async fn during<T>(&self, turn: Turn<'_>, work: impl Future<Output = T>) -> T {
        let step_aside = async {
            tokio::time::sleep(LONGEST_TURN).await;
            let _slow = self.slow.acquire().await;
            drop(turn);
            std::future::pending().await
        };
        tokio::select! { done = work => done, never = step_aside => never }
    }
}
