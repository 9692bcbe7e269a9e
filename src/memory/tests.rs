//! The budget's promises. Futures are polled by hand, so no outcome depends on timing.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::json;

use super::account::Reservation;
use super::budget::Usage;
use super::*;

const MIB: usize = 1 << 20;
/// The default for a container of 2 GiB.
const BUDGET: usize = 1365 * MIB;
const LIMIT: usize = 819 * MIB;

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// A future that, as under an executor, makes progress only after it was woken.
struct Task<T> {
    future: Pin<Box<dyn Future<Output = T>>>,
    woken: Arc<Woken>,
}

impl<T> Task<T> {
    fn new(future: impl Future<Output = T> + 'static) -> Self {
        Task { future: Box::pin(future), woken: Arc::new(Woken(true.into())) }
    }

    fn is_woken(&self) -> bool {
        self.woken.0.load(Ordering::SeqCst)
    }

    fn poll(&mut self) -> Option<T> {
        self.woken.0.swap(false, Ordering::SeqCst).then_some(())?;
        match self.future.as_mut().poll(&mut Context::from_waker(&Waker::from(self.woken.clone()))) {
            Poll::Ready(output) => Some(output),
            Poll::Pending => None,
        }
    }
}

fn request(account: &Account, bytes: usize) -> Task<Result<Reservation, Error>> {
    let account = account.clone();
    Task::new(async move { account.reserve(bytes).await })
}

/// What a new account gets without waiting.
fn at_once(budget: &Budget, tenant: &str, bytes: usize) -> Option<Reservation> {
    request(&Account::open(budget, tenant), bytes).poll().map(Result::unwrap)
}

/// Work that grows a MiB at a time, towards 450, until it would have to wait.
fn greedy(budget: &Budget, tenant: &str) -> Vec<Reservation> {
    let account = Account::open(budget, tenant);
    (0..450).map_while(|_| request(&account, MIB).poll()).map(Result::unwrap).collect()
}

#[test]
fn work_waits_until_room_is_given_back() {
    let budget = Budget::new(BUDGET);
    let mut first = at_once(&budget, "a", 450 * MIB).unwrap();
    let account = Account::open(&budget, "b");

    let mut second = request(&account, 450 * MIB);
    assert!(second.poll().is_none());
    assert_eq!(budget.usage(), Usage { held: 450 * MIB, waiting: 1 });

    first.shrink_to(100 * MIB);
    let second = second.poll().unwrap().unwrap();
    assert_eq!(budget.usage(), Usage { held: 550 * MIB, waiting: 0 });
    drop((first, second));
    assert_eq!(budget.usage(), Usage::default());
}

#[test]
fn a_cancelled_request_holds_nothing_even_after_it_was_woken() {
    let budget = Budget::new(BUDGET);
    let first = at_once(&budget, "a", LIMIT).unwrap();
    let [mut early, mut late, mut last] = ["b", "c", "d"].map(|tenant| request(&Account::open(&budget, tenant), LIMIT));
    assert!(early.poll().is_none() && late.poll().is_none() && last.poll().is_none());
    drop(early);
    assert_eq!(budget.usage().waiting, 2);
    drop(first);
    drop(late);
    assert_eq!(budget.usage(), Usage { held: 0, waiting: 1 });
    assert!(last.poll().is_some());
}

#[test]
fn work_that_alone_needs_too_much_fails_without_waiting() {
    let budget = Budget::new(BUDGET);
    let (_other, account) = (at_once(&budget, "a", LIMIT), Account::open(&budget, "b"));
    let _held = request(&account, MIB).poll().unwrap().unwrap();
    for bytes in [LIMIT, usize::MAX] {
        let message = request(&account, bytes).poll().unwrap().err().unwrap().to_string();
        assert!(message.contains("limit of 819 MiB") && message.contains("budget of 1365 MiB"), "{message}");
    }
    assert!(at_once(&Budget::unlimited(), "a", usize::MAX / 2).is_some());
}

#[test]
fn small_work_goes_ahead_of_large_work_that_waits() {
    let budget = Budget::new(BUDGET);
    let large: Vec<_> = (0..8).map(|_| greedy(&budget, "a")).collect();
    assert!(large[0].len() == 450 && large[1..].iter().all(|held| held.len() < 450));
    assert!(at_once(&budget, "a", 12 * MIB).is_some());
}

#[test]
fn no_number_of_one_tenants_accounts_keeps_out_anothers_small_work() {
    let budget = Budget::new(BUDGET);
    let _flood: Vec<_> = (0..1000).map(|_| greedy(&budget, "a")).collect();
    assert!(at_once(&budget, "a", MIB).is_none());
    assert!(at_once(&budget, "b", 8 * MIB).is_some());
}

/// Each piece of work holds what it has while it asks for more, as a pass holds its values while it renders.
#[test]
fn a_seeded_mix_of_growing_work_all_ends_within_the_budget() {
    async fn work(account: Account, sizes: Vec<usize>) {
        let mut held = Vec::new();
        for bytes in sizes {
            held.push(account.reserve(bytes).await.unwrap());
            if bytes % 3 == 0 {
                drop(held.swap_remove(0));
            }
            let mut has_yielded = false;
            std::future::poll_fn(|context| {
                context.waker().wake_by_ref();
                if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
    }
    for seed in 0..50 {
        let (budget, mut rng) = (Budget::new(BUDGET), ChaCha20Rng::seed_from_u64(seed));
        let mut below = |bound: usize| rng.next_u64() as usize % bound;
        let mut tasks = Vec::new();
        for _ in 0..60 {
            let (account, most) = (Account::open(&budget, ["a", "b", "c"][below(3)]), (LIMIT / 6) >> below(8));
            tasks.push(Task::new(work(account, (0..6).map(|_| below(most)).collect())));
        }
        let mut most_waiting = 0;
        while !tasks.is_empty() {
            assert!(tasks.iter().any(Task::is_woken), "seed {seed}: all work waits");
            let chosen = below(tasks.len());
            let is_cancelled = below(1000) == 0;
            if is_cancelled || tasks[chosen].poll().is_some() {
                tasks.swap_remove(chosen);
            }
            assert!(budget.usage().held <= BUDGET, "seed {seed}");
            most_waiting = most_waiting.max(budget.usage().waiting);
        }
        assert!(most_waiting > 0 && budget.usage() == Usage::default(), "seed {seed}");
    }
}

#[test]
fn a_thread_blocks_until_there_is_room() {
    let budget = Budget::new(BUDGET);
    let (first, account) = (at_once(&budget, "a", LIMIT), Account::open(&budget, "b"));
    let thread = std::thread::spawn(move || account.enter(|| Charge::of(500 * MIB).unwrap().keep()).1);
    while budget.usage().waiting == 0 && !thread.is_finished() {
        std::thread::yield_now();
    }
    assert_eq!(budget.usage(), Usage { held: LIMIT, waiting: 1 });
    drop(first);
    assert_eq!(thread.join().unwrap().bytes(), 500 * MIB);
}

#[test]
fn only_results_stay_charged_after_blocking_work() {
    let budget = Budget::new(BUDGET);
    let account = Account::open(&budget, "a");
    let ((), reservation) = account.enter(|| {
        Charge::of(MIB).unwrap().keep();
        let passing = Charge::of(100 * MIB).unwrap();
        scope(|| Charge::of(200 * MIB).unwrap().keep());
        assert_eq!(budget.usage().held / MIB, 101);
        drop(passing);
        assert_eq!(budget.usage().held / MIB, 1);
    });
    assert_eq!((reservation.bytes(), budget.usage().held), (MIB, MIB));
    drop(reservation);

    let unwinding = || {
        Charge::of(MIB).unwrap().keep();
        std::panic::resume_unwind(Box::new(()))
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| account.enter::<()>(unwinding))).is_err());
    Charge::of(2 * BUDGET).unwrap().keep();
    assert_eq!(budget.usage(), Usage::default());
}

#[test]
fn json_is_measured_as_its_tree_weighs() {
    for (value, depth) in [
        (json!(null), 0),
        (json!({"a": [{"k": null}, {"k": [1, 2.5, [], {}]}], "b": true}), 5),
        (json!(["[{,:", "\"]", "\\", {"\"": "}"}]), 2),
    ] {
        let text = value.to_string();
        let size = measure_json(text.as_bytes());
        assert_eq!(size.depth, depth, "{text}");
        assert!((weigh(&value)..weigh(&value) + text.len()).contains(&size.bytes), "{text}");
    }
    assert_eq!(measure_json(&vec![b'['; 1_000_000]).depth, 1_000_000);
}
