//! Which workers go ahead when more have work than `--concurrency` allows.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::time::sleep;

use super::fair::{FairSemaphore, Permit};
use super::queue::Queue;
use crate::blocking::give_way_after;

/// Work that takes longer gives up its turn and goes on beside the others, unless it [keeps pace](Throughput::until_behind).
const LONGEST_TURN: Duration = Duration::from_millis(750);
/// A lane in which no work has ended for this long is blocked.
const LONGEST_STANDSTILL: Duration = Duration::from_millis(250);
/// Work has fallen behind once this many times as much has ended in its lane as can be, or is, under way there.
const ROUNDS_BEHIND: usize = 3;
/// For each turn, this many pieces of slow work may go on.
const SLOW_PER_TURN: usize = 16;
/// For each turn, one namespace may have this many passes under way, and as many repairs. Even both together are fewer
/// than may be slow, so that no namespace can keep the others from a turn.
const NAMESPACE_PER_TURN: usize = 2;

pub struct Turns {
    passes: Lane,
    /// A verification takes one of these before it queues for a pass, so that a person's change never queues behind the
    /// verification of all releases.
    verifications: Lane,
    /// A repair takes one of these and no other, so that it doesn't queue behind a thousand installs.
    repairs: Lane,
    slow: FairSemaphore,
}

/// Whose share of the turns some work uses.
///
/// A namespace's work in remote clusters has a share of its own, so that a cluster which stands still holds up nothing
/// in the operator's own. One cluster gets half of that share at most, which leaves room for the namespace's others.
struct Claimant {
    share: String,
    remote_cluster: Option<String>,
}

impl Claimant {
    fn of(namespace: &str, queue: &Queue) -> Self {
        // No namespace has a slash in its name.
        let remote_cluster = queue.remote_cluster().map(|cluster| format!("{namespace}/{cluster:x}"));
        let share = if remote_cluster.is_some() { format!("{namespace}/remote") } else { namespace.into() };
        Self { share, remote_cluster }
    }
}

struct Lane {
    /// Bounds the work in one remote cluster, slow work included.
    in_remote_cluster: FairSemaphore,
    /// Bounds one namespace's work, slow work included.
    under_way: FairSemaphore,
    turns: FairSemaphore,
    throughput: Arc<Throughput>,
}

/// How fast a lane's work ends.
#[derive(Default)]
struct Throughput {
    turns: usize,
    under_way: AtomicUsize,
    ended: AtomicUsize,
}

impl Throughput {
    fn begin(&self) -> UnderWay<'_> {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        UnderWay(self)
    }

    /// Returns once work that begins now is slow and in the way. A busy API server makes all work slow alike, and more work
    /// at once would then only take more memory, and make each piece slower still.
    async fn until_behind(&self) {
        let ended = || self.ended.load(Ordering::Relaxed);
        let at_start = ended();
        sleep(LONGEST_TURN - LONGEST_STANDSTILL).await;
        loop {
            let before = ended();
            sleep(LONGEST_STANDSTILL).await;
            let round = self.turns.max(self.under_way.load(Ordering::Relaxed));
            if ended() == before || ended().wrapping_sub(at_start) >= round * ROUNDS_BEHIND {
                return;
            }
        }
    }
}

/// Counts a piece of work as ended when it is dropped, so that work which is cancelled counts too.
struct UnderWay<'a>(&'a Throughput);

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.under_way.fetch_sub(1, Ordering::Relaxed);
        self.0.ended.fetch_add(1, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct Turn {
    under_way: Vec<Permit>,
    turns: Vec<Permit>,
    /// That of the lane which was entered last.
    throughput: Arc<Throughput>,
    is_remote: bool,
}

impl Lane {
    fn new(turns: usize) -> Self {
        let under_way = FairSemaphore::new(usize::MAX, turns * NAMESPACE_PER_TURN);
        Self {
            in_remote_cluster: FairSemaphore::new(usize::MAX, turns),
            under_way,
            turns: FairSemaphore::new(turns, turns),
            throughput: Arc::new(Throughput { turns, ..Throughput::default() }),
        }
    }

    async fn enter(&self, claimant: &Claimant, mut turn: Turn) -> Turn {
        if let Some(cluster) = &claimant.remote_cluster {
            turn.under_way.extend(self.in_remote_cluster.acquire(cluster).await);
        }
        turn.under_way.extend(self.under_way.acquire(&claimant.share).await);
        turn.turns.extend(self.turns.acquire(&claimant.share).await);
        Turn { throughput: self.throughput.clone(), is_remote: claimant.remote_cluster.is_some(), ..turn }
    }
}

impl Turns {
    pub fn new(concurrency: usize) -> Self {
        Self {
            passes: Lane::new(concurrency),
            verifications: Lane::new(concurrency.div_ceil(2)),
            repairs: Lane::new(concurrency),
            slow: FairSemaphore::new(concurrency * SLOW_PER_TURN, usize::MAX),
        }
    }

    /// Waits for a turn for the work in `queue`. `namespace` is the resource's.
    pub async fn take(&self, namespace: &str, queue: &Queue) -> Turn {
        let claimant = Claimant::of(namespace, queue);
        if queue.needs_only_repair() {
            let turn = self.repairs.enter(&claimant, Turn::default()).await;
            // A pass may have been queued during the wait.
            if queue.needs_only_repair() {
                return turn;
            }
        }
        let turn = tokio::select! {
            biased;
            () = queue.urgent() => Turn::default(),
            turn = self.verifications.enter(&claimant, Turn::default()) => turn,
        };
        self.passes.enter(&claimant, turn).await
    }

    pub async fn run<T>(&self, namespace: &str, turn: Turn, work: impl Future<Output = T>) -> T {
        let Turn { under_way: _held_to_the_end, turns, throughput, is_remote } = turn;
        let _under_way = throughput.begin();
        // Work that waits for a remote cluster is no load on this one, so it can always give up its turn.
        let slow_turn = async { if is_remote { None } else { self.slow.acquire(namespace).await } };
        give_way_after(throughput.until_behind(), turns, slow_turn, work).await
    }
}

#[cfg(test)]
mod tests {
    use tokio::task::JoinHandle;
    use tokio::time::Instant;

    use super::*;
    use crate::runtime::queue::{Priority, Work};

    const QUICK: Duration = Duration::from_millis(100);
    const ENDLESS: Duration = Duration::from_hours(1000);
    const CHANGE: (Work, Priority) = (Work::Pass, Priority::Urgent);
    const VERIFICATION: (Work, Priority) = (Work::Pass, Priority::Background);
    const REPAIR: (Work, Priority) = (Work::Repair, Priority::Urgent);

    /// Queues work that takes `span`. The task gives how long it waited for its turn.
    fn start(
        turns: &Arc<Turns>,
        namespace: &'static str,
        (work, priority): (Work, Priority),
        span: Duration,
    ) -> JoinHandle<Duration> {
        let (turns, queued) = (turns.clone(), Instant::now());
        tokio::spawn(async move {
            let queue = Queue::default();
            queue.add(work, priority, "");
            let turn = turns.take(namespace, &queue).await;
            let waited = queued.elapsed();
            turns.run(namespace, turn, sleep(span)).await;
            waited
        })
    }

    /// Turns for two at once, some time after the namespace `busy` has queued a thousand pieces of work.
    async fn flooded(work: (Work, Priority), span: Duration, after: Duration) -> Arc<Turns> {
        let turns = Arc::new(Turns::new(2));
        (0..1000).for_each(|_| drop(start(&turns, "busy", work, span)));
        sleep(after).await;
        turns
    }

    #[tokio::test(start_paused = true)]
    async fn within_a_namespace_work_is_done_in_order_and_as_much_at_once_as_allowed() {
        let turns = Arc::new(Turns::new(2));
        let all = futures::future::try_join_all((0..5).map(|_| start(&turns, "shop", CHANGE, QUICK))).await.unwrap();
        assert_eq!(all, [0, 0, 1, 1, 2].map(|rounds| QUICK * rounds));
    }

    #[tokio::test(start_paused = true)]
    async fn a_flood_delays_another_namespace_by_one_round_at_most() {
        for work in [CHANGE, VERIFICATION, REPAIR] {
            for (span, after) in [(QUICK, QUICK / 2), (ENDLESS, QUICK), (ENDLESS, LONGEST_TURN * 40)] {
                let turns = flooded(work, span, after).await;
                let waited = start(&turns, "calm", work, QUICK).await.unwrap();
                // With a single turn, as verifications have here, the two namespaces alternate, and the flood asked first.
                let rounds = if work == VERIFICATION { 2 } else { 1 };
                assert!(
                    waited <= span.min(LONGEST_TURN) * rounds,
                    "{:?} waited {waited:?} behind work of {span:?}",
                    work.0
                );
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_frozen_cluster_delays_the_rest_of_its_namespace_by_one_turn_at_most() {
        let change = |turns: &Arc<Turns>, secret: Option<&str>, span| {
            let (turns, queue, queued) = (turns.clone(), Queue::default(), Instant::now());
            let kube_config = secret.map(|name| serde_json::json!({"secretRef": {"name": name}}));
            queue.offer(serde_json::json!({"spec": {"kubeConfig": kube_config}}), false);
            tokio::spawn(async move {
                let turn = turns.take("shop", &queue).await;
                let waited = queued.elapsed();
                turns.run("shop", turn, sleep(span)).await;
                waited
            })
        };
        for other in [None, Some("healthy")] {
            for after in [QUICK, LONGEST_TURN * 10] {
                let turns = Arc::new(Turns::new(8));
                (0..40).for_each(|_| drop(change(&turns, Some("frozen"), ENDLESS)));
                sleep(after).await;
                let waited = change(&turns, other, QUICK).await.unwrap();
                assert!(waited <= LONGEST_TURN, "{other:?} waited {waited:?}");
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_repair_waits_for_no_pass_and_a_change_for_no_verification() {
        for (flood, work) in [(CHANGE, REPAIR), (VERIFICATION, CHANGE)] {
            let turns = flooded(flood, ENDLESS, LONGEST_TURN * 40).await;
            assert_eq!(start(&turns, "busy", work, QUICK).await.unwrap(), Duration::ZERO);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_worker_that_ends_while_it_waits_or_works_loses_no_turn() {
        let turns = Arc::new(Turns::new(1));
        let workers: Vec<_> = (0..5).map(|_| start(&turns, "shop", CHANGE, ENDLESS)).collect();
        sleep(QUICK).await;
        workers.iter().for_each(JoinHandle::abort);
        assert_eq!(start(&turns, "shop", CHANGE, QUICK).await.unwrap(), Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn verifications_leave_half_of_the_turns_free() {
        let turns = flooded(VERIFICATION, QUICK, QUICK / 2).await;
        assert_eq!(start(&turns, "busy", CHANGE, QUICK).await.unwrap(), Duration::ZERO);
    }

    #[tokio::test(start_paused = true)]
    async fn a_free_turn_goes_to_the_namespace_that_holds_the_fewest() {
        let turns = Arc::new(Turns::new(2));
        for span in [QUICK * 5, QUICK, QUICK] {
            start(&turns, "busy", CHANGE, span);
        }
        assert_eq!(start(&turns, "calm", CHANGE, QUICK).await.unwrap(), QUICK);
    }

    #[tokio::test(start_paused = true)]
    async fn work_that_is_all_slow_alike_keeps_its_turns_and_work_that_falls_behind_does_not() {
        for first_span in [QUICK * 10, ENDLESS] {
            let (turns, mut last) = (Arc::new(Turns::new(8)), None);
            // The first eight end one after another, and so do all that follow.
            let first = [first_span].into_iter().chain((1..8).map(|index| QUICK * 10 * index / 8));
            for (index, span) in first.chain([QUICK * 10; 80]).enumerate() {
                last = Some(start(&turns, index.to_string().leak(), CHANGE, span));
            }
            let waited = last.unwrap().await.unwrap();
            assert!((QUICK * 99..QUICK * 107).contains(&waited), "{waited:?}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn work_is_behind_after_three_rounds_of_the_turns_or_of_the_work_under_way_if_that_is_more() {
        for (under_way, ended, is_behind) in [(1, 5, false), (1, 6, true), (4, 11, false), (4, 12, true)] {
            let throughput = Throughput { turns: 2, ..Throughput::default() };
            let _going_on = Vec::from_iter((0..under_way).map(|_| throughput.begin()));
            // The other work ends shortly before the first look, so the lane is in no standstill.
            let other_work = async {
                sleep(LONGEST_TURN - QUICK).await;
                (0..ended).for_each(|_| drop(throughput.begin()));
            };
            let first_look = tokio::time::timeout(LONGEST_TURN + QUICK, throughput.until_behind());
            let (verdict, ()) = tokio::join!(first_look, other_work);
            assert_eq!(verdict.is_ok(), is_behind, "{ended} have ended beside {under_way}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn work_that_piled_up_in_a_standstill_drains_again() {
        // The server does one piece in 100 ms, after standing still for five seconds.
        let (turns, server) = (Arc::new(Turns::new(8)), Arc::new(tokio::sync::Mutex::new(())));
        let standstill = server.lock().await;
        for index in 0..1000 {
            let (turns, server, namespace) = (turns.clone(), server.clone(), index.to_string());
            tokio::spawn(async move {
                let queue = Queue::default();
                queue.add(Work::Pass, Priority::Urgent, "");
                let work = async {
                    let _busy = server.lock().await;
                    sleep(QUICK).await;
                };
                turns.run(&namespace, turns.take(&namespace, &queue).await, work).await;
            });
        }
        let under_way = || turns.passes.throughput.under_way.load(Ordering::Relaxed);
        sleep(QUICK * 50).await;
        assert!(under_way() > 40);
        drop(standstill);
        sleep(QUICK * 300).await;
        assert_eq!(under_way(), 8);
    }

    #[tokio::test(start_paused = true)]
    async fn slow_work_keeps_its_turn_once_too_much_of_it_is_under_way() {
        for (slow, gets_a_turn) in [(SLOW_PER_TURN, true), (SLOW_PER_TURN + 1, false)] {
            let turns = Arc::new(Turns::new(1));
            (0..slow).for_each(|index| drop(start(&turns, index.to_string().leak(), CHANGE, ENDLESS)));
            let waiting = tokio::time::timeout(ENDLESS / 2, start(&turns, "calm", CHANGE, QUICK));
            assert_eq!(waiting.await.is_ok(), gets_a_turn, "behind {slow}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_repair_that_becomes_a_pass_while_it_waits_needs_the_turn_of_a_pass() {
        let (turns, queue, queued) = (Arc::new(Turns::new(1)), Queue::default(), Instant::now());
        start(&turns, "shop", REPAIR, QUICK);
        start(&turns, "shop", CHANGE, QUICK * 3);
        sleep(QUICK / 4).await;
        queue.add(Work::Repair, Priority::Urgent, "");
        tokio::join!(turns.take("shop", &queue), async {
            sleep(QUICK / 4).await;
            queue.add(Work::Pass, Priority::Urgent, "");
        });
        assert_eq!(queued.elapsed(), QUICK * 3);
    }
}
