//! What each account holds, and the rule that says whether it may take more now. Nothing here waits.
//!
//! Three fifths of the budget are set aside for whichever account holds the most, and no account may hold more than
//! that. So the largest can always finish, and then the next. All the others share the rest, and the more one of them
//! holds, the more it has to leave free for smaller work.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::error::Error;

/// An account leaves this many times its own size free, up to three fifths of what is shared.
const HEADROOM_FOR_SMALLER: usize = 16;
/// A tenant's accounts leave this many times their sum free, up to a quarter of what is shared.
const HEADROOM_FOR_OTHER_TENANTS: usize = 2;

/// Names an account.
#[derive(Clone)]
pub(super) struct Holder {
    pub id: u64,
    pub tenant: Arc<str>,
}

pub(super) struct Holdings {
    budget: usize,
    total: usize,
    by_account: HashMap<u64, usize>,
    by_tenant: HashMap<Arc<str>, usize>,
    /// Each account's bytes and id.
    by_size: BTreeSet<(usize, u64)>,
}

impl Holdings {
    pub fn new(budget: usize) -> Self {
        Self { budget, total: 0, by_account: HashMap::new(), by_tenant: HashMap::new(), by_size: BTreeSet::new() }
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// The most that one account may hold.
    pub fn limit(&self) -> usize {
        self.budget / 5 * 3
    }

    pub fn of(&self, holder: &Holder) -> usize {
        self.by_account.get(&holder.id).copied().unwrap_or(0)
    }

    /// Whether the account may take `bytes` more now. Fails if it never may.
    pub fn has_room(&self, holder: &Holder, bytes: usize) -> Result<bool, Error> {
        let (held, limit) = (self.of(holder), self.limit());
        let wanted = held.saturating_add(bytes);
        if wanted > limit {
            return Err(Error { limit, budget: self.budget });
        }
        let largest = self.by_size.last().map_or(0, |&(bytes, _)| bytes);
        if held == largest || bytes == 0 {
            return Ok(true);
        }
        // An account that overtakes the largest changes places with it.
        let sharing = wanted.min(largest);
        let (shared, used) = (self.budget - limit, self.total - largest - held + sharing);
        let tenant = self.by_tenant.get(&holder.tenant).map_or(bytes, |held| held.saturating_add(bytes));
        let for_smaller = sharing.saturating_mul(HEADROOM_FOR_SMALLER).min(shared / 5 * 3);
        let for_other_tenants = tenant.saturating_mul(HEADROOM_FOR_OTHER_TENANTS).min(shared / 4);
        Ok(used.saturating_add(for_smaller.max(for_other_tenants)) <= shared)
    }

    pub fn take(&mut self, holder: &Holder, bytes: usize) {
        self.set(holder, self.of(holder) + bytes);
    }

    pub fn give_back(&mut self, holder: &Holder, bytes: usize) {
        self.set(holder, self.of(holder) - bytes);
    }

    fn set(&mut self, holder: &Holder, bytes: usize) {
        let before = self.by_account.remove(&holder.id).unwrap_or(0);
        self.by_size.remove(&(before, holder.id));
        if bytes > 0 {
            self.by_account.insert(holder.id, bytes);
            self.by_size.insert((bytes, holder.id));
        }
        let tenant = self.by_tenant.remove(&holder.tenant).unwrap_or(0) - before + bytes;
        if tenant > 0 {
            self.by_tenant.insert(holder.tenant.clone(), tenant);
        }
        self.total = self.total - before + bytes;
    }
}
