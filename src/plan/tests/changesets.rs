//! Which objects a revision or an uninstall deletes, and which it leaves.

use std::collections::BTreeSet;

use super::fixtures::{deployed, record, upgraded};
use crate::api::ReleaseId;
use crate::api::actions::ActionPolicy;
use crate::api::policy::{Policy, VolumeClaims};
use crate::api::status::Cause;
use crate::manifest::ObjectKey;
use crate::plan::changeset::{Ending, Next, Uninstall};
use crate::plan::{Changes, Stored};
use crate::storage::{Action, Claim, UninstallCause, Uninstalling};

const DATA: &str = "shop volume claim";

/// A release whose objects all have this claim. Each is named after its part in the tests.
fn release(claim: Claim) -> Stored {
    let mut pin = upgraded(true);
    let keys = [
        ObjectKey::new("", "ConfigMap", "shop", "settings"),
        ObjectKey::new("", "Namespace", "", "empty"),
        ObjectKey::new("", "Namespace", "", "shop"),
        ObjectKey::new("", "PersistentVolume", "", "volume"),
        ObjectKey::new("", "PersistentVolumeClaim", "shop", "claim"),
    ];
    pin.inventory = keys.into_iter().map(|key| (key, claim)).collect();
    deployed(&pin)
}

fn names<'a>(keys: impl IntoIterator<Item = &'a ObjectKey>) -> String {
    Vec::from_iter(keys.into_iter().map(|key| key.name.as_str())).join(" ")
}

#[test]
fn a_revision_leaves_data_and_an_edit_of_the_chart_leaves_everything() {
    use Cause::{ChartChanged, Redeployed, RolledBack};
    use VolumeClaims::{Keep, Prune};
    let (others, all) = ("settings empty", "settings empty shop volume claim");
    for (volume_claims, claim, cause, is_edit, [deletes, leaves, spares]) in [
        (Keep, Claim::Held, ChartChanged, false, [others, DATA, DATA]),
        (Keep, Claim::Held, RolledBack, false, [others, DATA, DATA]),
        (Keep, Claim::Spared, Redeployed, false, [others, "", DATA]),
        (Keep, Claim::Alleged, Redeployed, false, [others, DATA, ""]),
        (Prune, Claim::Held, ChartChanged, false, [all, "", ""]),
        (Prune, Claim::Spared, Redeployed, false, [all, "", ""]),
        (Prune, Claim::Held, ChartChanged, true, ["", all, all]),
        (Prune, Claim::Spared, ChartChanged, true, ["", "", all]),
    ] {
        let stored = release(claim);
        let next = Next {
            cause,
            action: Action::Upgrade,
            record: &record(3, "three"),
            manifest_hash: "three",
            objects: &BTreeSet::new(),
            elsewhere: BTreeSet::new(),
            knows_subcharts: true,
            kept: BTreeSet::new(),
            is_edit,
        };
        let policy = Policy { volume_claims, ..Policy::default() };
        let changes = Changes::new(&stored, "", "").with_revision(&stored, &next, ActionPolicy::default(), &policy);
        let found = [names(&changes.deletes), names(&changes.leaves), names(changes.spares.keys())];
        assert_eq!(found, [deletes, leaves, spares], "{volume_claims:?} {claim:?} {cause} {is_edit}");
    }
}

#[test]
fn only_the_deletion_of_the_resource_uninstalls_data_even_in_the_middle_of_a_remedy() {
    let (id, policy) = (ReleaseId::local("shop", "web"), Policy::default());
    let mut stored = release(Claim::Held);
    let remedy = Uninstall::of(&stored, &id, &[], &policy, Ending::ResourceStays);
    assert_eq!(
        [names(remedy.deletes.keys()), names(&remedy.leaves), names(&remedy.spares)],
        ["settings empty", DATA, DATA]
    );

    let deletes = Some(remedy.deletes.into_keys().collect());
    stored.pin.uninstalling = Some(Uninstalling { cause: UninstallCause::Remedy, deletes });
    let last = Uninstall::of(&stored, &id, &[], &policy, Ending::ResourceGoes);
    assert_eq!(last.deletes, stored.pin.inventory);
}
