//! The limits of one render.
//!
//! A render stays on one thread, so its accounts are that thread's: values report their size here as they
//! are made and dropped, and anything that loops or recurses on a chart's behalf asks whether it may go on.
//! The process's memory budget is charged with the most that the render has needed so far.

use std::cell::{Cell, RefCell};
use std::sync::Weak;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::error::{Error, Result};
use crate::memory::{self, Charge, StackError};

const MIB: usize = 1 << 20;
pub const MAX_OUTPUT: usize = 128 * MIB;
pub const MAX_MEMORY: usize = 512 * MIB;
pub const MAX_INCLUDES: usize = 1000;
/// Processor time of the render's own thread. Waiting for a core or for a lookup doesn't count.
pub const MAX_TIME: Duration = Duration::from_secs(30);
/// A render looks this often whether it is still wanted.
const CHECK_GAP: Duration = Duration::from_millis(100);
/// How deep a value may be where it is printed, copied, compared or serialised: twice what values may bring in.
pub const MAX_VALUE_DEPTH: usize = 1000;

/// Only the pages that a render touches are ever backed by memory.
const STACK: usize = 96 * MIB;
/// Kept free for code that recurses over a value of bounded depth without asking.
const STACK_MARGIN: usize = 24 * MIB;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static STACK_BASE: Cell<Option<usize>> = const { Cell::new(None) };
    static DEADLINE: Cell<Deadline> = const { Cell::new(Deadline { processor: Duration::MAX, wall: Duration::MAX }) };
    /// The most that values, output and stack have each needed, in the order of [`Use`].
    static PEAKS: [Cell<usize>; 3] = const { [const { Cell::new(usize::MAX) }; 3] };
    /// The sum of `PEAKS`.
    static CHARGE: RefCell<Charge> = RefCell::default();
    /// See [`while_wanted`].
    static INTEREST: RefCell<Option<Weak<()>>> = const { RefCell::new(None) };
}

/// Runs `work`, whose renders fail soon after the last strong reference behind `interest` is dropped.
pub fn while_wanted<T>(interest: Weak<()>, work: impl FnOnce() -> T) -> T {
    let outer = INTEREST.replace(Some(interest));
    let result = work();
    INTEREST.set(outer);
    result
}

#[derive(Clone, Copy)]
enum Use {
    Values,
    Output,
    Stack,
}

/// Waits until the process's budget has room for `bytes` of this use. Outside of a render it does nothing.
fn cover(purpose: Use, bytes: usize) -> Result<()> {
    const GRANULE: usize = 16 << 10;
    PEAKS.with(|peaks| {
        let peak = &peaks[purpose as usize];
        if bytes > peak.get() {
            CHARGE.with_borrow_mut(|charge| charge.add(bytes + GRANULE - peak.get()))?;
            peak.set(bytes + GRANULE);
        }
        Ok(())
    })
}

fn reset_peaks(bytes: usize) {
    PEAKS.with(|peaks| peaks.iter().for_each(|peak| peak.set(bytes)));
    CHARGE.take();
}

/// When a render's time is up. Reading a thread's processor time takes a system call, but that time can't pass faster
/// than the wall clock's, so it is read only once the wall clock says that it might be up.
#[derive(Clone, Copy)]
struct Deadline {
    processor: Duration,
    /// The moment of the next check, before which the thread's processor time can't reach `processor`.
    wall: Duration,
}

/// Runs `render` within the limits, on a stack of its own. `time` is processor time.
pub fn confine<T>(time: Duration, render: impl FnOnce() -> Result<T>) -> Result<T> {
    let deadline = Deadline { processor: processor_time() + time, wall: wall_time() + time.min(CHECK_GAP) };
    let (held, deadline) = (HELD.replace(0), DEADLINE.replace(deadline));
    reset_peaks(0);
    let outcome = memory::with_stack(STACK, || {
        STACK_BASE.set(Some(stack_position()));
        render()
    });
    STACK_BASE.set(None);
    reset_peaks(usize::MAX);
    HELD.set(held);
    DEADLINE.set(deadline);
    outcome.unwrap_or_else(|error| match error {
        StackError::Unavailable(why) => Err(Error::limit(why)),
        StackError::Unwound(_) => Err(Error::new("the template engine failed; this is a bug in Evenkeel")),
    })
}

/// Right to a few milliseconds, and several times cheaper than an `Instant`.
fn wall_time() -> Duration {
    #[cfg(target_os = "linux")]
    let clock = ClockId::MonotonicCoarse;
    #[cfg(not(target_os = "linux"))]
    let clock = ClockId::Monotonic;
    clock_gettime(clock).try_into().unwrap_or_default()
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

fn is_out_of_time() -> bool {
    let (deadline, now) = (DEADLINE.get(), wall_time());
    if now <= deadline.wall {
        return false;
    }
    let Some(left) = deadline.processor.checked_sub(processor_time()) else { return true };
    if INTEREST.with_borrow(|interest| interest.as_ref().is_some_and(|interest| interest.strong_count() == 0)) {
        return true;
    }
    DEADLINE.set(Deadline { wall: now + left.min(CHECK_GAP), ..deadline });
    false
}

pub(super) fn charge(bytes: usize) {
    HELD.set(HELD.get().wrapping_add_unsigned(bytes));
}

pub(super) fn refund(bytes: usize) {
    HELD.set(HELD.get().wrapping_sub_unsigned(bytes));
}

/// The bytes that this thread's values hold.
pub(super) fn held() -> usize {
    usize::try_from(HELD.get()).unwrap_or(0)
}

/// Fails once the render is out of time or memory. Cheap enough for every turn of a loop.
pub fn check() -> Result<()> {
    reserve(0)
}

/// Fails unless there is time left, and room to build something of this size. Call it before an allocation whose size
/// a chart chooses.
pub fn reserve(bytes: usize) -> Result<()> {
    // A buffer and the value made from it exist side by side for a moment.
    let needed = held().saturating_add(bytes.saturating_mul(2));
    if needed > MAX_MEMORY {
        return Err(Error::limit(format!(
            "the render needs more than its limit of {} MiB of memory",
            MAX_MEMORY / MIB
        )));
    }
    if is_out_of_time() {
        return Err(Error::limit(format!(
            "the render takes longer than its limit of {} s of processor time",
            MAX_TIME.as_secs()
        )));
    }
    cover(Use::Values, needed)
}

/// Like [`reserve`] for something that may turn out smaller, and so only waits for room in the process's budget.
pub(super) fn anticipate(bytes: usize) -> Result<()> {
    cover(Use::Values, held().saturating_add(bytes.saturating_mul(2)).min(MAX_MEMORY))
}

/// Appends to a buffer whose length a chart chooses. What counts is the room that the buffer takes as it doubles.
pub(super) fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    if buffer.capacity() - buffer.len() < bytes.len() {
        reserve((buffer.len() + bytes.len()).max(2 * buffer.capacity()))?;
    }
    buffer.extend_from_slice(bytes);
    Ok(())
}

pub(super) fn check_output(bytes: usize) -> Result<()> {
    if bytes > MAX_OUTPUT {
        return Err(Error::limit(format!("the render's output passes its limit of {} MiB", MAX_OUTPUT / MIB)));
    }
    // A file's text is copied as it grows.
    cover(Use::Output, 2 * bytes)
}

/// Fails when the stack is nearly used up.
pub(super) fn check_stack() -> Result<()> {
    let used = STACK_BASE.get().map_or(0, |base| base.abs_diff(stack_position()));
    if used > STACK - STACK_MARGIN {
        return Err(Error::limit("the templates nest too deeply for the render's stack limit"));
    }
    cover(Use::Stack, used)
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// How far a walk over a value has descended.
#[derive(Clone, Copy, Default)]
pub struct Depth(usize);

impl Depth {
    /// One level further down. This is what stops a walk over a map that contains itself, or over a small value that
    /// unfolds into a huge one.
    pub fn descend(self) -> Result<Depth> {
        if self.0 >= MAX_VALUE_DEPTH {
            return Err(Error::limit(format!(
                "a value contains itself, or passes the limit of {MAX_VALUE_DEPTH} levels of nesting"
            )));
        }
        check().map(|()| Depth(self.0 + 1))
    }

    pub fn levels(self) -> usize {
        self.0
    }
}

/// Memory outside of values that counts against the render for as long as this lives.
#[derive(Default)]
pub struct Held(usize);

impl Held {
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        reserve(bytes).map(|()| self.note(bytes))
    }

    /// For a small amount, which the next check may find too much.
    pub fn note(&mut self, bytes: usize) {
        charge(bytes);
        self.0 += bytes;
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        refund(self.0);
    }
}
