//! A pending plan, as `why` and `approve` print it.

use crate::api::status::{Plan, UPGRADE_PENDING};
use crate::api::upgrades::Effects;
use crate::plan::gate::words;
use crate::review::Summary;

/// A line for each part of the plan. If the plan itself can't be read, the condition's message has the gist.
pub fn lines(summary: &Summary) -> Vec<String> {
    let Some(plan) = &summary.plan else {
        return Vec::from_iter(summary.message_of(UPGRADE_PENDING).map(str::to_owned));
    };
    let Effects { uninstalls, changes, recreates, leaves, restarts, regenerates, hooks, warnings } = &plan.effects;
    // Where status has no plan, the condition's message is what kubectl shows of it, so it is repeated in full.
    let shown = if summary.status.plan.is_some() { Effects::default() } else { plan.effects.clone() };
    let mut lines = vec![words::message(&Plan { effects: shown, ..plan.clone() })];
    for change in changes {
        lines.push(change.to_string());
        lines.extend(change.paths.iter().map(|path| format!("  {path}")));
    }
    for (title, list) in [
        ("Uninstalls", uninstalls),
        ("Recreates", recreates),
        ("Leaves", leaves),
        ("Restarts", restarts),
        ("Regenerates", regenerates),
        ("Hooks", hooks),
    ] {
        if !list.is_empty() {
            lines.push(format!("{title}: {}", list.join(", ")));
        }
    }
    lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
    lines
}
