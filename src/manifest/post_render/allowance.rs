//! The limits of one post-render. Work is counted and not timed, so that its outcome doesn't depend on the machine.

use super::error::Error;
use crate::memory::Charge;
use crate::yaml;

/// The bytes of objects and patches that all patches together may go through.
const MOST_WORK: usize = 2 << 30;
/// The memory that patches may add to a manifest, with its text.
const MOST_GROWTH: usize = 256 << 20;
/// The work of compiling all patterns together. An ordinary one takes about 50 KiB.
const MOST_COMPILING: usize = 32 << 20;

#[derive(Default)]
pub struct Allowance {
    work: usize,
    growth: Charge,
    compiling: usize,
    /// All patches share the limits on aliases, which many small ones could otherwise get round.
    pub reader: yaml::Reader,
}

impl Allowance {
    pub fn work(&mut self, bytes: usize) -> Result<(), Error> {
        self.work = self.work.saturating_add(bytes);
        if self.work > MOST_WORK {
            return Err(Error::limit(format!("the patches go through more than {} GiB of objects", MOST_WORK >> 30)));
        }
        Ok(())
    }

    /// Call it before the allocation.
    pub fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        if self.growth.bytes().saturating_add(bytes) > MOST_GROWTH {
            return Err(Error::limit(format!("the patches add more than the limit of {} MiB", MOST_GROWTH >> 20)));
        }
        self.work(bytes)?;
        Ok(self.growth.add(bytes)?)
    }

    /// Call it before a pattern is compiled.
    pub fn compile(&mut self, work: usize) -> Result<(), Error> {
        self.compiling = self.compiling.saturating_add(work);
        if self.compiling > MOST_COMPILING {
            let limit = MOST_COMPILING >> 20;
            return Err(Error::limit(format!("the regular expressions together pass the limit of {limit} MiB")));
        }
        Ok(())
    }

    /// Leaves the growth charged to the thread's account.
    pub fn keep(self) {
        self.growth.keep();
    }
}
