//! Why a Pod isn't ready, or isn't made, in words that stay the same for as long as the cause does.
//!
//! The words have no Pod's name, no count and no time, and they are the same in each phase of a back-off. Status would
//! otherwise be written again and again.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::message::{ValueFree, printable};

const LONGEST: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// The operator's own words, with nothing but names, Kubernetes' reasons and exit codes in them.
    summary: String,
    /// What a kubelet, a runtime or a controller has said. It may quote values, and it may be empty.
    detail: String,
}

impl Problem {
    pub(super) fn new(summary: impl AsRef<str>) -> Self {
        Self { summary: shortened(&printable(summary.as_ref())), detail: String::new() }
    }

    pub(super) fn quoting(self, message: &str) -> Self {
        Self { detail: shortened(&steady(message)), ..self }
    }

    /// What Events and the log say of it.
    pub fn value_free(&self) -> ValueFree {
        ValueFree::vouched(&self.summary)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.detail.is_empty() { "" } else { ": " };
        write!(f, "{}{separator}{}", self.summary, self.detail)
    }
}

/// A message without the parts that change from one try, or one Pod, to the next, and without the runtime's wrapping.
fn steady(message: &str) -> String {
    static CHANGING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let parts = [
            r"^\(combined from similar events\): ",
            r"Error creating: ",
            r"[Cc]reate Pod \S+ in StatefulSet \S+ failed error: ",
            r#"[Pp]ods? "[^"]*" is (forbidden|invalid): "#,
            r",? used: \S*[^,\s]",
            r"\d+/\d+ nodes are available: (\d+ )?",
            r"\b\d+ node\(s\) ",
            r"\.? (no new claims to deallocate, )?preemption: .*",
            r" Threshold quantity: .*| Container \S+ was using .*",
            r#" \(pod: "[^"]*", container: [^)]*\)"#,
            r#" "?[0-9a-f]{64}"?|[0-9a-f]{64}"#,
            r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
            r"rpc error: code = \w+ desc = ",
            r"failed to create (containerd|shim) task: |OCI runtime create failed: |runc create failed: ",
            r"unable to start container process: |error during container init: |: unknown$",
        ];
        Regex::new(&parts.join("|")).ok()
    });
    static COUNTS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r", \d+ ").ok());
    let without = CHANGING.as_ref().map_or(message.into(), |changing| changing.replace_all(message, ""));
    let without = COUNTS.as_ref().map_or(without.clone(), |counts| counts.replace_all(&without, ", "));
    without.trim_end_matches(['.', ' ', '\n']).into()
}

/// A long text is cut at a space, because half a secret would go unrecognised.
fn shortened(text: &str) -> String {
    let fits = text.get(..text.floor_char_boundary(LONGEST)).unwrap_or_default();
    if fits.len() < text.len() { fits.rsplit_once(' ').map_or("", |(words, _)| words) } else { fits }.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_counts_are_left_out() {
        for (message, expected) in [
            (
                "0/7 nodes are available: 3 Insufficient cpu, 4 node(s) had untolerated taint {a: b}. preemption: 0/7 nodes are available: 7 No preemption victims found for incoming pod.",
                "Insufficient cpu, had untolerated taint {a: b}",
            ),
            (
                r#"(combined from similar events): Error creating: pods "web-5d4-x7k2p" is forbidden: exceeded quota: small, requested: pods=1, used: pods=2, limited: pods=2"#,
                "exceeded quota: small, requested: pods=1, limited: pods=2",
            ),
            (
                "The node was low on resource: memory. Threshold quantity: 100Mi, available: 91Mi. Container app was using 2Gi, request is 0.",
                "The node was low on resource: memory",
            ),
            (
                r#"container has runAsNonRoot and image will run as root (pod: "web-5d4-x7k2p_shop(0c1d2e3f-1111-2222-3333-0123456789ab)", container: app)"#,
                "container has runAsNonRoot and image will run as root",
            ),
        ] {
            assert_eq!(steady(message), expected);
        }
    }
}
