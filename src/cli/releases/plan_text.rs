//! A pending plan and the changes between revisions, as the commands print them.

use crate::api::status::{Plan, UPGRADE_PENDING};
use crate::api::upgrades::Effects;
use crate::plan::gate::words;
use crate::review::{PastChange, Summary};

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

/// Each object that differs between two revisions, with its fields.
pub fn changes(all: &[PastChange]) -> String {
    let mut text = if all.is_empty() { "No object changed.\n".into() } else { String::new() };
    for change in all {
        text += &format!("{} {}\n", change.object, change.change);
        text.extend(change.fields.iter().map(|field| format!("  {field}\n")));
    }
    text
}
