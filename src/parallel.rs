//! Using a second core for one piece of blocking work.

use std::thread;

/// Enough for YAML or a template of the greatest depth. Only the pages that are touched take memory.
const STACK: usize = 32 << 20;

/// Runs `here` on this thread and `beside` on another, or after it if no thread can be had.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, &beside);
        let first = here();
        let second = match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => beside(),
        };
        (first, second)
    })
}
