//! How blocking code charges the account that its thread works for.

use std::cell::RefCell;
use std::marker::PhantomData;

use super::account::{Account, Reservation};
use super::error::Error;

/// A thread reserves this much beyond what it is charged, so that most charges take no lock.
const SLACK: usize = 32 << 10;

/// A thread's use of the account that it has entered.
struct Entered {
    reservation: Reservation,
    /// What live charges and kept results come to.
    used: usize,
    /// The part of `used` that stands for results.
    kept: usize,
}

thread_local! {
    static ENTERED: RefCell<Option<Entered>> = const { RefCell::new(None) };
}

impl Entered {
    fn add(&mut self, bytes: usize) -> Result<(), Error> {
        let used = self.used.saturating_add(bytes);
        if used > self.reservation.bytes() {
            self.reservation.grow_blocking((used - self.reservation.bytes()).saturating_add(SLACK))?;
        }
        self.used = used;
        Ok(())
    }

    fn subtract(&mut self, bytes: usize) {
        self.used = self.used.saturating_sub(bytes);
        if self.reservation.bytes() > self.used + 2 * SLACK {
            self.reservation.shrink_to(self.used + SLACK);
        }
    }
}

fn if_entered<T: Default>(change: impl FnOnce(&mut Entered) -> T) -> T {
    ENTERED.with_borrow_mut(|entered| entered.as_mut().map(change).unwrap_or_default())
}

impl Account {
    /// Runs blocking work, which charges this account and may block to wait for room. The reservation stands for what
    /// the work has returned: keep it for as long as that.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> (T, Reservation) {
        /// Puts back the thread's earlier account, also if the work unwinds.
        struct Leave(Option<Entered>);
        impl Drop for Leave {
            fn drop(&mut self) {
                ENTERED.set(self.0.take());
            }
        }
        let _leave = Leave(ENTERED.replace(Some(Entered { reservation: self.empty_reservation(), used: 0, kept: 0 })));
        let result = work();
        let Some(Entered { mut reservation, kept, .. }) = ENTERED.take() else {
            return (result, self.empty_reservation());
        };
        reservation.shrink_to(kept);
        (result, reservation)
    }
}

/// Runs work whose results don't outlive it, and gives back what was kept for them.
pub fn scope<T>(work: impl FnOnce() -> T) -> T {
    let before = if_entered(|entered| entered.kept);
    let result = work();
    if_entered(|entered| {
        let inside = std::mem::replace(&mut entered.kept, before) - before;
        entered.subtract(inside);
    });
    result
}

/// Memory that counts against the thread's account until this is dropped. It must not leave [`Account::enter`].
#[derive(Default)]
pub struct Charge {
    bytes: usize,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Charge {
    pub fn of(bytes: usize) -> Result<Self, Error> {
        let mut charge = Charge::default();
        charge.add(bytes).map(|()| charge)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Blocks until there is room for `bytes` more. Call it before the allocation.
    pub fn add(&mut self, bytes: usize) -> Result<(), Error> {
        if_entered(|entered| entered.add(bytes).err()).map_or(Ok(()), Err)?;
        self.bytes = self.bytes.saturating_add(bytes);
        Ok(())
    }

    /// Grows to `bytes`, unless it is that large already.
    pub fn raise_to(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes { self.add(bytes - self.bytes) } else { Ok(()) }
    }

    /// Gives back all beyond `bytes`.
    pub fn lower_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            if_entered(|entered| entered.subtract(self.bytes - bytes));
            self.bytes = bytes;
        }
    }

    /// Leaves the memory charged, for a result that goes to the caller. The enclosing [`scope`] gives it back, or else
    /// [`Account::enter`] returns it as a reservation.
    pub fn keep(mut self) {
        let bytes = std::mem::take(&mut self.bytes);
        if_entered(|entered| entered.kept += bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.lower_to(0);
    }
}
