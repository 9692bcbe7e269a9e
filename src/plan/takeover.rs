//! Recognising a release that its kind's earlier operator has left. Taking it over replaces no Pod unasked.

use super::{Facts, State};

/// Whether the newest record is the earlier operator's, so that the next revision takes the release over.
///
/// Anyone may write a record that looks like that. Where the release has been ours, the resource must show that the earlier
/// operator has been back, or must have shown it when the plan was made.
pub fn is_due(facts: &Facts) -> bool {
    let stored = facts.stored;
    let is_anothers = match stored.state() {
        State::Unpinned => true,
        State::Foreign => facts.is_inherited || stored.pin.planned.is_some(),
        _ => false,
    };
    let mark = facts.policy.takeover_mark.filter(|_| is_anothers && facts.successor.is_none());
    mark.zip(stored.newest_record()).is_some_and(|(mark, record)| record.manifest.contains(mark))
}
