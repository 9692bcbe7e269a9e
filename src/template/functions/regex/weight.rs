//! How much memory the `regex` crate takes, which it doesn't report.

use regex::Regex;

/// The least that one state of a compiled program takes.
const STATE_WEIGHT: usize = 24;
/// Any character, or a negated class, takes about this many states in UTF-8.
const STATES_PER_ITEM: usize = 12;

/// About the most memory that compiling a translated pattern takes before the limit on its program applies.
pub fn compiling_weight(translated: &str) -> usize {
    // A Unicode class unfolds into hundreds of ranges.
    let classes = translated.matches("\\p").count() + translated.matches("\\P").count();
    translated.len() * 200 + classes * (16 << 10)
}

/// About the most memory that a search takes: it may note two positions for each group in each state, twice over.
/// `size` is that of the pattern's translation, and `size_limit` what its program was compiled within.
pub fn searching_weight(regex: &Regex, size: usize, size_limit: usize) -> usize {
    let (pattern, groups, most) = (regex.as_str(), regex.captures_len(), size_limit / STATE_WEIGHT);
    let has_wide_classes = pattern.contains("\\p") || pattern.contains("\\P");
    let by_size = size.saturating_mul(STATES_PER_ITEM).saturating_add(pattern.len());
    let states = if has_wide_classes { most } else { by_size.min(most) };
    states * groups * 4 * size_of::<usize>()
}
