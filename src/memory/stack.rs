//! Running deeply recursive work on a stack of its own.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub enum StackError {
    /// The system refused the stack, so the work never began. The text says so to a user.
    Unavailable(String),
    /// The work unwound with this payload.
    Unwound(Box<dyn Any + Send>),
}

/// Runs `work` on this thread with a new stack of `bytes`. Only the pages that it touches take memory.
pub fn with_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> Result<T, StackError> {
    let mut has_begun = false;
    let begin = || {
        has_begun = true;
        work()
    };
    catch_unwind(AssertUnwindSafe(|| stacker::grow(bytes, begin))).map_err(|payload| match has_begun {
        true => StackError::Unwound(payload),
        false => StackError::Unavailable(format!(
            "the system refused {} MiB of address space for a stack: raise the process's limit on virtual memory",
            bytes >> 20
        )),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_stack_is_told_from_a_failure_of_the_work() {
        assert!(matches!(with_stack(1 << 20, || 7), Ok(7)));
        assert!(
            matches!(with_stack(1 << 60, || ()), Err(StackError::Unavailable(why)) if why.contains("address space"))
        );
        let unwound = with_stack(1 << 20, || std::panic::resume_unwind(Box::new(7)));
        assert!(matches!(unwound, Err(StackError::Unwound(payload)) if payload.is::<i32>()));
    }
}
