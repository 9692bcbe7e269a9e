//! A restore in the middle of a canary upgrade, which gives new uids and keeps the old ones in owner references.

use super::*;

const OLD: &str = "mesh-v1-1-0";
const NEW: &str = "mesh-v1-2-0";

/// A mesh whose old revision still serves a Pod, and whose resources are in a backup and gone from the cluster.
struct LostMesh {
    t: Scenario,
    system: Scenario,
    /// It isn't running.
    operator: Operator,
    pod: Object,
    istio_backup: Value,
    revision_backups: [Value; 2],
    /// What [`istiods`] gave before.
    istiods: Vec<Value>,
}

/// Each istiod's uid and Helm revisions, and the uids of the pins.
fn istiods(t: &Scenario, system: &Scenario) -> Vec<Value> {
    let describe = |name| {
        json!([
            system.object("Deployment", &format!("istiod-{name}")).uid(),
            system.revisions(&format!("{name}-istiod"))
        ])
    };
    let pins = t.list("Secret", "").into_iter().filter(|secret| secret["type"] == "evenkeel.dev/pin");
    let all =
        Vec::from_iter([OLD, NEW].map(describe).into_iter().chain(pins.map(|pin| pin["metadata"]["uid"].clone())));
    assert_eq!(all.len(), 4, "two istiods and two pins");
    all
}

fn back_up_and_remove(resource: &Object) -> Value {
    let mut backup = resource.get();
    backup.as_object_mut().unwrap().remove("status");
    let is_backed_up =
        |field: &str| ["name", "labels", "annotations", "finalizers", "ownerReferences"].contains(&field);
    backup["metadata"].as_object_mut().unwrap().retain(|field, _| is_backed_up(field));
    resource.patch(json!({"metadata": {"finalizers": null}}));
    resource.delete();
    resource.wait_gone();
    backup
}

impl LostMesh {
    fn new() -> Self {
        let (t, system) = cluster(&["1.1.0", "1.2.0"]);
        let operator = launch(&t).start();
        let strategy = json!({"type": "RevisionBased", "inactiveRevisionDeletionGracePeriodSeconds": 0});
        let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.1.0", "updateStrategy": strategy}));
        let pod = injected_pod(&t, "web", OLD);
        t.object("IstioRevision", OLD).wait_condition("InUse", "True");
        istio.patch(json!({"spec": {"version": "v1.2.0"}}));
        istio.wait_field("/status/revisions", json!({"total": 2, "ready": 2, "inUse": 1}));
        operator.settle();
        operator.terminate();
        let istiods = istiods(&t, &system);
        let revision_backups = [OLD, NEW].map(|name| back_up_and_remove(&t.object("IstioRevision", name)));
        let istio_backup = back_up_and_remove(&istio);
        Self { t, system, operator, pod, istio_backup, revision_backups, istiods }
    }

    fn restore_istio(&self) {
        self.t.object("Istio", "mesh").create(&self.istio_backup);
    }

    /// Returns once the garbage collector has deleted both revisions.
    fn restore_revisions(&self) {
        for (name, backup) in [OLD, NEW].iter().zip(&self.revision_backups) {
            self.t.object("IstioRevision", name).create(backup);
        }
        for name in [OLD, NEW] {
            let is_deleted = |live: &Value| live["metadata"]["deletionTimestamp"].is_string();
            self.t.object("IstioRevision", name).wait_until("the garbage collector", is_deleted);
        }
    }

    fn assert_whole_until_the_old_revision_is_unused(mut self) {
        let istio = self.t.object("Istio", "mesh");
        istio.wait_field("/status/revisions", json!({"total": 2, "ready": 2, "inUse": 1}));
        assert_rests_through_a_restart(&mut self.operator);
        assert_eq!(istiods(&self.t, &self.system), self.istiods);
        assert_eq!(istio.field("/metadata/annotations"), self.istio_backup["metadata"]["annotations"]);

        self.pod.delete();
        self.t.object("IstioRevision", OLD).wait_gone();
        self.system.object("Deployment", &format!("istiod-{OLD}")).wait_gone();
        assert_eq!(self.system.revisions(&format!("{OLD}-istiod")), NOTHING);

        // A deletion that is meant still uninstalls.
        istio.delete();
        self.system.object("Deployment", &format!("istiod-{NEW}")).wait_gone();
    }
}

#[test]
fn both_istiods_stay_when_the_garbage_collector_deletes_their_revisions() {
    let mut mesh = LostMesh::new();
    mesh.restore_istio();
    mesh.restore_revisions();
    mesh.operator.restart();
    mesh.assert_whole_until_the_old_revision_is_unused();
}

#[test]
fn revisions_that_are_restored_before_their_istio_wait_for_it() {
    let mut mesh = LostMesh::new();
    mesh.restore_revisions();
    mesh.operator.restart();
    let waits = |live: &Value| live["status"].to_string().contains("waiting for an Istio mesh");
    for name in [OLD, NEW] {
        mesh.t.object("IstioRevision", name).wait_until("to wait for its Istio", waits);
    }
    assert_rests_through_a_restart(&mut mesh.operator);
    assert_eq!(istiods(&mesh.t, &mesh.system), mesh.istiods);
    mesh.restore_istio();
    mesh.assert_whole_until_the_old_revision_is_unused();
}
