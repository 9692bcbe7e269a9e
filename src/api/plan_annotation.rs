//! The pending plan of a resource whose status has no place for it. The operator writes it, and the commands read it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::status::{Plan, Status, UPGRADE_PENDING};
use super::upgrades::Effects;

/// It holds the JSON that `status.plan` would.
pub const PLAN: &str = "evenkeel.dev/plan";

/// This is half of what the server allows for all of an object's annotations.
const LONGEST: usize = 128 << 10;

pub fn text_in(resource: &Value) -> Option<&str> {
    resource["metadata"]["annotations"][PLAN].as_str()
}

/// Whether a stored status has a plan. A CRD may prune it, or all that is in it.
pub fn is_in_status(status: &Value) -> bool {
    Plan::deserialize(&status["plan"]).is_ok()
}

/// A resource's pending plan, wherever that is kept. `status` is the resource's, in our terms.
///
/// A copy of the annotation may come from Git or from a backup. So it counts only while status says that a plan is
/// pending, or if the CRD keeps no conditions that could say so.
pub fn pending_plan(resource: &Value, status: &Status) -> Option<Plan> {
    if status.plan.is_some() {
        return status.plan.clone();
    }
    let is_announced = status.is_true(UPGRADE_PENDING) || status.conditions.is_empty();
    serde_json::from_str(text_in(resource).filter(|_| is_announced)?).ok()
}

/// The texts that may stand for a plan, the fullest first. The shorter ones are for a resource whose other annotations
/// leave too little room, and each says what it leaves out.
pub fn texts(plan: &Plan) -> Vec<String> {
    let warning = |what: &str| format!("{what} are left out for lack of room; `evenkeel diff` shows them");
    let mut without_paths = plan.clone();
    without_paths.effects.changes.iter_mut().for_each(|change| change.paths.clear());
    without_paths.effects.warnings.push(warning("the changed fields"));
    let warnings = vec![warning("the plan's changes and warnings")];
    let bare = Plan { effects: Effects { warnings, ..Effects::default() }, ..plan.clone() };
    let all = [plan, &without_paths, &bare].map(|plan| json!(plan).to_string());
    all.into_iter().filter(|text| text.len() <= LONGEST).collect()
}
