//! The budget, and the requests that wait for room in it.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;

use super::error::Error;
use super::holdings::{Holder, Holdings};

/// The memory that all work together may hold. Clones share it.
#[derive(Clone)]
pub struct Budget(Arc<Mutex<State>>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The bytes that all accounts hold.
    pub held: usize,
    /// How many requests wait for room.
    pub waiting: usize,
}

struct State {
    holdings: Holdings,
    next_id: u64,
    /// By their tickets, so the oldest is woken first.
    waiting: BTreeMap<u64, Request>,
}

struct Request {
    holder: Holder,
    bytes: usize,
    waker: Waker,
}

/// A future's place among the requests, which it gives up when it ends or is dropped.
struct Ticket<'a> {
    budget: &'a Budget,
    id: u64,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.0.lock();
        let request = state.waiting.remove(&self.id);
        // Dropping a waker can drop its task, and with it a reservation, which takes this lock.
        drop(state);
        drop(request);
    }
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Budget(Arc::new(Mutex::new(State { holdings: Holdings::new(bytes), next_id: 0, waiting: BTreeMap::new() })))
    }

    /// The most that one account may hold.
    pub fn limit(&self) -> usize {
        self.0.lock().holdings.limit()
    }

    pub fn unlimited() -> Self {
        Budget::new(usize::MAX)
    }

    pub fn usage(&self) -> Usage {
        let state = self.0.lock();
        Usage { held: state.holdings.total(), waiting: state.waiting.len() }
    }

    pub(super) fn next_id(&self) -> u64 {
        let mut state = self.0.lock();
        state.next_id += 1;
        state.next_id
    }

    /// Takes the bytes in the same poll that returns, so a future that is dropped has taken nothing.
    pub(super) async fn take(&self, holder: &Holder, bytes: usize) -> Result<(), Error> {
        let ticket = Ticket { budget: self, id: self.next_id() };
        poll_fn(|context| {
            let mut state = self.0.lock();
            if state.holdings.has_room(holder, bytes)? {
                state.holdings.take(holder, bytes);
                // Another request of the same account may now be one of the largest account's.
                let woken = state.answerable(|request| request.holder.id == holder.id);
                drop(state);
                woken.into_iter().for_each(Waker::wake);
                return Poll::Ready(Ok(()));
            }
            let request = Request { holder: holder.clone(), bytes, waker: context.waker().clone() };
            state.waiting.insert(ticket.id, request);

            Poll::Pending
        })
        .await
    }

    pub(super) fn give_back(&self, holder: &Holder, bytes: usize) {
        if bytes == 0 {
            return;
        }
        let mut state = self.0.lock();
        state.holdings.give_back(holder, bytes);
        let woken = state.answerable(|_| true);
        drop(state);
        woken.into_iter().for_each(Waker::wake);
    }
}

impl State {
    /// The wakers of the chosen requests that would now be granted or refused.
    fn answerable(&self, is_chosen: impl Fn(&Request) -> bool) -> Vec<Waker> {
        let requests = self.waiting.values().filter(|request| is_chosen(request));
        let answerable = requests.filter(|request| self.holdings.has_room(&request.holder, request.bytes) != Ok(false));
        answerable.map(|request| request.waker.clone()).collect()
    }
}
