//! The table that each family of functions adds itself to.

use foldhash::HashMap;

use crate::template::call::{Callable, Function};
use crate::template::error::{ErrorKind, Result};

#[derive(Default)]
pub struct Library(HashMap<&'static str, Function>);

impl Library {
    pub fn get(&self, name: &str) -> Option<&Function> {
        self.0.get(name)
    }

    pub fn add<Shape>(&mut self, name: &'static str, function: impl Callable<Shape> + Send + Sync) {
        let replaced = self.0.insert(name, Function::new(name, function));
        debug_assert!(replaced.is_none(), "{name} is defined twice");
    }

    /// For a pair that differs in Sprig only by how it fails. A template can't tell a panic from an error.
    pub fn add_with_must<Shape>(
        &mut self,
        name: &'static str,
        must: &'static str,
        function: impl Callable<Shape> + Send + Sync + Copy,
    ) {
        self.add(name, function);
        self.add(must, function);
    }
}

/// The functions without `must` hide a failure, but not one of the render's limits.
pub fn or_blank<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.kind() == ErrorKind::Limit { Err(error) } else { Ok(T::default()) })
}
