//! The "natural" order in which Helm writes keys: `a2` before `a10`, and letters after everything else.

use std::cmp::Ordering;

use serde_json::Value;

use super::style::Style;
use super::value::Map;

type Entry<'a> = (&'a String, &'a Value);

pub(super) fn sorted(map: &Map, style: Style) -> Vec<Entry<'_>> {
    let mut entries: Vec<_> = map.iter().collect();
    merge_sort(&mut entries, style);
    entries
}

/// Helm's order has cycles (`a2`, `a10`, `a1a`), on which the standard library's sorts may panic. This one ends on
/// any comparison, and since a `Map` iterates in byte order, the same keys always come out the same way.
fn merge_sort(entries: &mut [Entry<'_>], style: Style) {
    let before = |a: &Entry<'_>, b: &Entry<'_>| compare(a.0, b.0, style).is_lt();
    if entries.is_sorted_by(before) {
        return;
    }
    let (left, right) = entries.split_at_mut(entries.len() / 2);
    merge_sort(left, style);
    merge_sort(right, style);
    let (left, right) = (left.to_vec(), right.to_vec());
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    for slot in entries {
        let from_right = right.next_if(|candidate| left.peek().is_none_or(|other| before(candidate, other)));
        *slot = from_right.or_else(|| left.next()).unwrap_or(*slot);
    }
}

fn compare(a: &str, b: &str, style: Style) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    let shared_digits = || a[..at].bytes().rev().take_while(u8::is_ascii_digit);
    match (x.is_alphabetic(), y.is_alphabetic()) {
        (true, true) => x.cmp(&y),
        (false, false) => {
            // Zeros count in the middle of a number, and not at its start.
            let inside_number = (x == '0' || y == '0') && shared_digits().any(|digit| digit != b'0');
            let rank = |rest: &str, first: char| {
                let digits = || rest.bytes().take_while(u8::is_ascii_digit).map(|digit| i64::from(digit - b'0'));
                let value =
                    digits().fold(i64::from(inside_number), |sum, digit| sum.wrapping_mul(10).wrapping_add(digit));
                (value, digits().count(), first)
            };
            rank(&a[at..], x).cmp(&rank(&b[at..], y))
        }
        (x_is_letter, y_is_letter) if style == Style::Pretty && shared_digits().next().is_some() => {
            y_is_letter.cmp(&x_is_letter)
        }
        (x_is_letter, y_is_letter) => x_is_letter.cmp(&y_is_letter),
    }
}
