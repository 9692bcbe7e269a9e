//! The budget of the evaluation that this thread is running. The interpreter's functions can't be given any state.

use std::cell::RefCell;
use std::panic::resume_unwind;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::error::Error;
use crate::memory::Charge;

/// The bytes that one evaluation may make, copy and compare.
const MOST_WORK: usize = 32 << 20;
/// Work is counted, so that an outcome doesn't depend on the machine. This limit on processor time is far above what
/// [`MOST_WORK`] takes, and only catches work that the interpreter does out of our sight.
const MOST_TIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 20 } else { 2 });
/// Reading the processor time takes a system call.
const PAYMENTS_BETWEEN_CLOCKS: usize = 32;
/// The interpreter holds a value and its copy at once.
const MEMORY_PER_WORK: usize = 2;

struct Meter {
    work: usize,
    payments: usize,
    deadline: Duration,
    memory: Charge,
    /// The limit that has ended the evaluation.
    passed: Option<Error>,
}

thread_local! {
    static METER: RefCell<Option<Meter>> = const { RefCell::new(None) };
}

/// Runs `evaluation` with a new budget. It must catch the unwinding by which [`stop`] ends it.
pub fn within_budget<T>(evaluation: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let deadline = processor_time() + MOST_TIME;
    METER.set(Some(Meter { work: 0, payments: 0, deadline, memory: Charge::default(), passed: None }));
    let outcome = evaluation();
    METER.take().and_then(|meter| meter.passed).map_or(outcome, Err)
}

/// Pays for work, before it is done if it may be large. Ends the evaluation if that passes a limit.
pub fn pay(work: usize) {
    if let Some(limit) = METER.with_borrow_mut(|meter| meter.as_mut()?.add(work).err()) {
        stop(limit);
    }
}

/// Ends the evaluation by unwinding. An error wouldn't, because `||`, `all` and `exists` go on after one.
pub fn stop(limit: Error) -> ! {
    METER.with_borrow_mut(|meter| {
        if let Some(meter) = meter {
            meter.passed = Some(limit);
        }
    });
    resume_unwind(Box::new(()))
}

impl Meter {
    fn add(&mut self, work: usize) -> Result<(), Error> {
        self.work = self.work.saturating_add(work);
        self.payments += 1;
        if self.work > MOST_WORK {
            return Err(Error::limit(format!(
                "the expression works on more than the limit of {} MiB",
                MOST_WORK >> 20
            )));
        }
        if self.payments.is_multiple_of(PAYMENTS_BETWEEN_CLOCKS) && processor_time() > self.deadline {
            return Err(Error::limit(format!("the expression runs for longer than the limit of {MOST_TIME:?}")));
        }
        self.memory.raise_to(MEMORY_PER_WORK * self.work).map_err(Error::limit)
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
