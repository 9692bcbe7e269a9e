//! Reading a repository of files for `render` and `diff`.
//!
//! A [`Checkout`] says where one state of the files is. The [`Reader`] builds and follows it, and gives its [`Files`].

mod args;
mod checkout;
mod place;
mod reader;
mod sorted;

pub use args::{CacheArgs, FileArgs};
pub use checkout::Checkout;
pub use reader::Reader;
pub use sorted::Files;
