//! One piece of work's share of the budget.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use super::budget::Budget;
use super::error::Error;
use super::holdings::Holder;

/// One piece of work, such as a pass over a release. It holds what its live [`Reservation`]s hold. Clones are the same
/// account.
///
/// Use one account for all that a piece of work holds at once. With two, it could wait for itself.
#[derive(Clone)]
pub struct Account {
    budget: Budget,
    holder: Holder,
}

impl Account {
    /// The accounts of one `tenant` together always leave room for the small work of others.
    pub fn open(budget: &Budget, tenant: &str) -> Self {
        Account { budget: budget.clone(), holder: Holder { id: budget.next_id(), tenant: tenant.into() } }
    }

    /// Waits for room. Dropping the future gives up the request.
    pub async fn reserve(&self, bytes: usize) -> Result<Reservation, Error> {
        let mut reservation = self.empty_reservation();
        reservation.grow(bytes).await.map(|()| reservation)
    }

    pub fn empty_reservation(&self) -> Reservation {
        Reservation { account: self.clone(), bytes: 0 }
    }
}

/// Memory that an account holds until this is dropped.
#[must_use = "the memory is given back when the reservation is dropped"]
pub struct Reservation {
    account: Account,
    bytes: usize,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Waits for room for `bytes` more.
    pub async fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        self.account.budget.take(&self.account.holder, bytes).await?;
        self.bytes += bytes;
        Ok(())
    }

    /// Takes over what another reservation of the same account holds.
    pub(super) fn absorb(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }

    /// Gives back all that it holds beyond `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) {
        let surplus = self.bytes.saturating_sub(bytes);
        self.bytes -= surplus;
        self.account.budget.give_back(&self.account.holder, surplus);
    }

    /// Blocks the thread until there is room for `bytes` more.
    pub(super) fn grow_blocking(&mut self, bytes: usize) -> Result<(), Error> {
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        let mut growing = pin!(self.grow(bytes));
        loop {
            match growing.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => thread::park(),
            }
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
