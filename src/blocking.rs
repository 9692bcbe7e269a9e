//! Keeps renders, parsing and compression off the async threads, and slow work from holding up quick work.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::sleep;

use crate::failure::Failure;
use crate::memory::Arena;
use crate::template;

/// Blocking work that takes longer than this no longer holds up the next piece.
const BRIEF: Duration = Duration::from_millis(50);

/// Work on a thread of its own is given these nice values, each after it has run for this much longer.
const NICENESS: [(Duration, i32); 2] = [(Duration::from_millis(250), 5), (Duration::from_secs(3), NICEST)];
const NICEST: i32 = 10;
/// Manifests and values are walked recursively, to the depth that the limits allow.
pub const STACK: usize = 16 << 20;

static CORES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores()));

/// How many cores the process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` on a thread for blocking work, in the current arena.
///
/// Only as many brief pieces run at once as there are cores. More threads would finish them no sooner, and each thread
/// keeps over a megabyte of heap.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    let turn = CORES.acquire().await;
    let arena = Arena::current();
    let working = tokio::task::spawn_blocking(move || arena.enter(work));
    give_way_after(sleep(BRIEF), turn, async {}, working).await.map_err(|_| defect())
}

/// As [`off_thread`], for a render, which a chart can make run for a long time.
///
/// The longer it runs, the less of a busy core it gets. It needs a new thread for that, because a priority that has been
/// lowered can't be raised again. Dropping the future stops the render.
pub async fn render_off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    let (arena, runtime, interest) = (Arena::current(), Handle::current(), Arc::new(()));
    let ((tell_id, id), (tell_result, result)) = (oneshot::channel(), oneshot::channel());
    let is_wanted = Arc::downgrade(&interest);
    let render = move || {
        let _for_lookups = runtime.enter();
        let _ = tell_id.send(thread_id());
        let _ = tell_result.send(template::while_wanted(is_wanted, || arena.enter(work)));
    };
    let turn = CORES.acquire().await;
    std::thread::Builder::new().name("render".into()).stack_size(STACK).spawn(render).map_err(Failure::internal)?;
    let lower_priority = async {
        let id = id.await.ok().flatten();
        for (span, nice) in NICENESS {
            sleep(span).await;
            id.inspect(|id| _ = rustix::process::setpriority_process(Some(*id), nice));
        }
        std::future::pending().await
    };
    let rendering = async {
        tokio::select! { biased; done = result => done, never = lower_priority => never }
    };
    give_way_after(sleep(BRIEF), turn, async {}, rendering).await.map_err(|_| defect())
}

/// As [`off_thread`], for a piece of work that is brief, unless a tenant repeats it for each of many objects.
///
/// It has a low priority from the start, and takes no place in the queue for the cores, where others would wait behind it.
pub async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    let arena = Arena::current();
    let (tell_result, result) = oneshot::channel();
    let run = move || {
        thread_id().inspect(|id| _ = rustix::process::setpriority_process(Some(*id), NICEST));
        let _ = tell_result.send(arena.enter(work));
    };
    std::thread::Builder::new().name("background".into()).stack_size(STACK).spawn(run).map_err(Failure::internal)?;
    result.await.map_err(|_| defect())
}

/// The failure for work that has panicked. It leaves out the panic's message, which may quote a value.
pub fn defect() -> Failure {
    Failure::internal("the work failed by a defect of Evenkeel, and is tried again; the operator's log says where")
}

/// None where a thread has no priority of its own.
fn thread_id() -> Option<rustix::process::Pid> {
    #[cfg(target_os = "linux")]
    return Some(rustix::thread::gettid());
    #[cfg(not(target_os = "linux"))]
    None
}

/// Awaits `work` while holding `turn`. Once `limit` is over, the turn is exchanged for whatever `slow_turn`
/// gives, which is then held to the end.
pub async fn give_way_after<T>(
    limit: impl Future,
    turn: impl Sized,
    slow_turn: impl Future,
    work: impl Future<Output = T>,
) -> T {
    let exchange = async {
        limit.await;
        let _held = slow_turn.await;
        drop(turn);
        std::future::pending().await
    };
    tokio::select! { done = work => done, never = exchange => never }
}
