//! How async code charges the process's budget, without an account being passed to each function.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;

use super::account::{Account, Reservation};
use super::budget::Budget;
use super::error::Error;

/// A task has at most eight requests under way, and uses about two answers for each.
const ANSWERS_IN_USE: usize = 16;

static BUDGET: OnceLock<Budget> = OnceLock::new();
static UNLIMITED: LazyLock<Budget> = LazyLock::new(Budget::unlimited);

tokio::task_local! {
    static CURRENT: Arena;
}

/// Sets the process's budget. Only the first call counts. Until then there is no limit.
pub fn set_budget(bytes: usize) {
    BUDGET.get_or_init(|| Budget::new(bytes));
}

pub fn budget() -> &'static Budget {
    BUDGET.get().unwrap_or(&UNLIMITED)
}

/// Memory that some work holds, and that is given back together when the last clone is dropped.
#[derive(Clone)]
pub struct Arena(Arc<Inner>);

struct Inner {
    account: Account,
    kept: Mutex<Reservation>,
    answers: Mutex<VecDeque<Reservation>>,
}

impl Arena {
    /// An arena with a new account on the process's budget.
    pub fn open(tenant: &str) -> Self {
        Self::on(Account::open(budget(), tenant))
    }

    /// An arena that never waits. It is for the operator's own input, and for work that others wait for.
    pub fn unlimited() -> Self {
        Self::on(Account::open(&UNLIMITED, ""))
    }

    /// The arena that the caller runs in. Outside of any, nothing is charged.
    pub fn current() -> Self {
        CURRENT.try_with(Self::clone).unwrap_or_else(|_| Self::unlimited())
    }

    /// An empty arena on the current one's account, for memory that is given back sooner.
    pub fn nested() -> Self {
        Self::on(Self::current().0.account.clone())
    }

    fn on(account: Account) -> Self {
        Self(Arc::new(Inner { kept: Mutex::new(account.empty_reservation()), answers: Mutex::default(), account }))
    }

    /// Runs `work` with this as the current arena.
    pub fn run<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }

    /// As [`Self::run`] for blocking work. The arena takes over what the work's result is charged.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        let (result, reservation) = self.0.account.enter(|| CURRENT.sync_scope(self.clone(), work));
        self.0.kept.lock().absorb(reservation);
        result
    }

    /// Waits for room for something that lives as long as the arena.
    pub async fn hold(&self, bytes: usize) -> Result<(), Error> {
        let reservation = self.0.account.reserve(bytes).await?;
        self.0.kept.lock().absorb(reservation);
        Ok(())
    }

    /// Waits for room for a server's answer, which is taken to be dropped once several later ones have come.
    pub async fn hold_answer(&self, bytes: usize) -> Result<(), Error> {
        self.0.answers.lock().truncate(ANSWERS_IN_USE - 1);
        let reservation = self.0.account.reserve(bytes).await?;
        self.0.answers.lock().push_front(reservation);
        Ok(())
    }

    /// A reservation on the arena's account that the caller grows and drops by itself.
    pub fn reservation(&self) -> Reservation {
        self.0.account.empty_reservation()
    }
}
