//! Lists that stay short however many items there are.

pub const MOST_NAMED: usize = 5;

/// Names the first few items, and counts the rest.
pub fn some_of(all: impl IntoIterator<Item = String>, separator: &str) -> String {
    let mut all = all.into_iter();
    let named = all.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(separator);
    match all.count() {
        0 => named,
        more => format!("{named}{separator}and {more} more"),
    }
}
