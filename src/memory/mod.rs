//! The memory that work on outside input may take.

mod stack;

pub use stack::{StackError, with_stack};
