//! What it means for two diffs, a plan and the audit log to agree about one change.

use super::world::{Place, Writes};
use crate::decisions::effects::{Done, Names, Shown, has_warning, texts};
use crate::decisions::files::Diff;
use crate::support::*;

/// The places of a release before and after a change. They are equal unless it moves.
pub struct Route<'a> {
    pub from: &'a Place,
    pub to: &'a Place,
}

impl Route<'_> {
    pub fn changes_cluster(&self) -> bool {
        self.from.is_in_second_cluster != self.to.is_in_second_cluster
    }
}

#[track_caller]
pub fn assert_diffs_agree(live: &Diff, offline: &Diff) {
    let both = format!("\nwith the cluster: {:#}\nagainst the old files: {:#}", live.release, offline.release);
    assert_eq!(live.code, offline.code, "the exit codes of the diffs{both}");
    assert_eq!(live.release["reason"], offline.release["reason"], "the reasons in the diffs{both}");
    // Only the API server can tell that a field is immutable.
    let knowable = |diff: &Diff| Shown { recreates: Names::new(), ..Shown::of(&diff.release) };
    assert_eq!(knowable(live), knowable(offline), "the effects in the diffs{both}");
}

#[track_caller]
pub fn assert_plan_agrees(plan: &Value, live: &Diff) {
    let both = format!("\nthe plan: {plan:#}\nthe diff: {:#}", live.release);
    assert_eq!(Shown::of(plan), Shown::of(&live.release), "the effects in the plan and the diff{both}");
    // A change of CRDs alone makes no revision, so a diff gives no reason for it.
    if !live.release["reason"].is_null() {
        assert_eq!(plan["reason"], live.release["reason"], "the reasons in the plan and the diff{both}");
    }
}

/// Asserts that a plan or a diff warns of what becomes of the old release.
#[track_caller]
pub fn assert_tells_of_the_move(shown: &Value, route: &Route) {
    let uninstalls = texts(&shown["uninstalls"]);
    assert_eq!(has_warning(shown, "another cluster"), route.changes_cluster(), "{shown:#}");
    if route.changes_cluster() {
        assert!(uninstalls.is_empty() && shown["reason"] == "Installed", "{shown:#}");
    } else if route.from != route.to || !uninstalls.is_empty() {
        let old = format!("{}/{}", route.from.storage_namespace, route.from.release);
        assert_eq!(Shown::of(shown).uninstalls, Names::from([old.clone()]), "{shown:#}");
        assert_eq!(uninstalls[0].contains(" in the cluster "), route.from.is_remote, "{shown:#}");
        assert!(has_warning(shown, &format!("the release {old}")) && shown["reason"] == "Installed", "{shown:#}");
    }
}

/// What has been done in the cluster of `place`. Nothing may have been done in the other.
#[track_caller]
pub fn done_at<'a>(writes: &'a Writes, place: &Place) -> &'a Done {
    let (here, elsewhere) = match place.is_in_second_cluster {
        true => (&writes.in_second_cluster, &writes.at_home),
        false => (&writes.at_home, &writes.in_second_cluster),
    };
    assert!(elsewhere.is_nothing(), "the wrong cluster was written to: {writes:#?}");
    here
}

/// Asserts that what a plan or a diff has shown was done, in the right cluster and namespaces.
#[track_caller]
pub fn assert_done_as_shown(writes: &Writes, shown: &Value, route: &Route) {
    let done = done_at(writes, route.to);
    done.assert_is(&Shown::of(shown));
    assert!(done.written_in.iter().all(|namespace| *namespace == route.to.target_namespace), "{done:#?}");
    assert!(done.deleted_in.iter().all(|namespace| *namespace == route.from.target_namespace), "{done:#?}");
}
