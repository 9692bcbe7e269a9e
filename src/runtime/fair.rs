//! A semaphore that shares its permits fairly among namespaces.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

/// A free permit goes to the waiting namespace that holds the fewest, and within a namespace to whoever asked first.
pub struct FairSemaphore(Arc<Mutex<State>>);

struct State {
    free: usize,
    most_per_namespace: usize,
    held: HashMap<Arc<str>, usize>,
    /// The namespaces that wait. The one that was served longest ago comes first.
    waiting: VecDeque<(Arc<str>, VecDeque<oneshot::Sender<Permit>>)>,
}

pub struct Permit {
    state: Arc<Mutex<State>>,
    namespace: Arc<str>,
}

impl FairSemaphore {
    pub fn new(permits: usize, most_per_namespace: usize) -> Self {
        let state = State { free: permits, most_per_namespace, held: HashMap::new(), waiting: VecDeque::new() };
        Self(Arc::new(Mutex::new(state)))
    }

    /// A wait that is given up loses no permit. The result is None only if the semaphore has been dropped.
    pub async fn acquire(&self, namespace: &str) -> Option<Permit> {
        let (sender, receiver) = oneshot::channel();
        {
            let waiting = &mut self.0.lock().waiting;
            match waiting.iter_mut().find(|(own, _)| **own == *namespace) {
                Some((_, waiters)) => waiters.push_back(sender),
                None => waiting.push_back((namespace.into(), [sender].into())),
            }
        }
        hand_out(&self.0);
        receiver.await.ok()
    }
}

impl State {
    fn next_waiter(&mut self) -> Option<(Arc<str>, oneshot::Sender<Permit>)> {
        while self.free > 0 {
            let held = self.waiting.iter().map(|(namespace, _)| self.held.get(namespace).copied().unwrap_or(0));
            let (index, _) =
                held.enumerate().filter(|(_, held)| *held < self.most_per_namespace).min_by_key(|(_, held)| *held)?;
            let (namespace, mut waiters) = self.waiting.remove(index)?;
            let waiter = waiters.pop_front().filter(|waiter| !waiter.is_closed());
            if !waiters.is_empty() {
                self.waiting.push_back((namespace.clone(), waiters));
            }
            if let Some(waiter) = waiter {
                self.free -= 1;
                *self.held.entry(namespace.clone()).or_default() += 1;
                return Some((namespace, waiter));
            }
        }
        None
    }
}

fn hand_out(state: &Arc<Mutex<State>>) {
    // The lock is not held while a permit is sent, because one that nobody receives is dropped there.
    let next = || state.lock().next_waiter();
    while let Some((namespace, waiter)) = next() {
        drop(waiter.send(Permit { state: state.clone(), namespace }));
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.free += 1;
        if let Some(held) = state.held.remove(&self.namespace).filter(|held| *held > 1) {
            state.held.insert(self.namespace.clone(), held - 1);
        }
        // A namespace that has just had its turn goes behind those that have been waiting meanwhile.
        if let Some(index) = state.waiting.iter().position(|(namespace, _)| *namespace == self.namespace) {
            state.waiting.make_contiguous()[index..].rotate_left(1);
        }
        drop(state);
        hand_out(&self.state);
    }
}
