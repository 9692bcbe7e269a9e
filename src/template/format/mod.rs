//! Go's `fmt`: how values print.

mod float;
mod print;
mod printer;
mod printf;
mod quote;

pub use float::{Digits, shortest};
pub use print::{as_action, display, print, to_string, write};
pub use printf::printf;
pub use quote::quote;
