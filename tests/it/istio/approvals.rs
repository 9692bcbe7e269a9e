//! Plans and holds, on a kind that leaves its releases to a child, and on a tag.

use super::*;

fn make_manual(resource: &Object) {
    resource.patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": "upgrades: {approval: Manual}"}}}));
}

pub fn plan_id(t: &Scenario, name: &str) -> String {
    let id = || command(t, &format!("why {name} -o json")).json()["planId"].as_str().map(String::from);
    retry("a plan", || id().ok_or_else(String::new))
}

#[test]
fn a_moved_alias_and_a_tags_move_wait_for_approval_and_an_istio_can_be_held() {
    let (t, system) = cluster(&["1.1.0"]);
    let mut operator = launch(&t).start();
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.1-latest"}));
    wait_state(&istio, "Healthy");
    make_manual(&istio);
    operator.settle();
    let istiod = system.object("Deployment", "istiod-mesh");
    let image = istiod.field(IMAGE);

    publish(&t, "1.1.1");
    let id = plan_id(&t, "istio/mesh");
    assert_rests_through_a_restart(&mut operator);
    assert_eq!((istiod.field(IMAGE), plan_id(&t, "istio/mesh")), (image.clone(), id.clone()));
    command(&t, &format!("approve istio/mesh --plan {id}")).success();
    assert_contains(istiod.field(IMAGE).as_str().unwrap(), "1.1.1");

    assert_contains(&command(&t, "rollback istio/mesh --reason slow").success(), "Held");
    assert_rests_through_a_restart(&mut operator);
    assert_eq!((istiod.field(IMAGE), system.revisions("mesh-istiod").len()), (image, 3));
    assert_contains(&command(&t, "get").success(), "slow");
    publish(&t, "1.1.2");
    let revision = t.object("IstioRevision", "mesh");
    revision.wait_field("/spec/version", "v1.1.2");
    operator.settle();
    assert_eq!(revision.condition("Held")["status"], "True");

    let tag = apply(&t, "IstioRevisionTag", "stable", target("Istio", "mesh"));
    tag.wait_revision(1);
    make_manual(&tag);
    revision_by_hand(&t, "next", "istio-system", "v1.1.1").wait_revision(1);
    tag.patch(json!({"spec": target("IstioRevision", "next")}));
    let id = plan_id(&t, "istiorevisiontag/stable");
    let webhook = t.object("MutatingWebhookConfiguration", "istio-revision-tag-stable");
    assert_eq!([webhook.field("/metadata/labels/istio.io~1rev"), tag.field("/status/istioRevision")], ["mesh"; 2]);
    command(&t, &format!("approve istiorevisiontag/stable --plan {id}")).success();
    assert_eq!(webhook.field("/metadata/labels/istio.io~1rev"), "next");
    tag.wait_field("/status/istioRevision", "next");
}

#[test]
fn under_a_crd_with_no_place_for_the_plan_it_is_on_the_revision_and_shown_for_the_istio() {
    const PLAN: &str = "/metadata/annotations/evenkeel.dev~1plan";
    let (t, _) = cluster(&["1.1.0"]);
    t.object("CustomResourceDefinition", "istiorevisions.sailoperator.io").edit(|crd| {
        for version in crd["spec"]["versions"].as_array_mut().unwrap() {
            let fields = &mut version["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"];
            fields.as_object_mut().unwrap().remove("plan").unwrap();
        }
    });
    let mut operator = launch(&t).start();
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.1.0"}));
    wait_state(&istio, "Healthy");
    make_manual(&istio);
    istio.patch(json!({"spec": {"values": {"global": {"hub": "own.example.com"}}}}));
    istio.wait_condition("UpgradePending", "True");
    assert_rests_through_a_restart(&mut operator);

    let revision = t.object("IstioRevision", "mesh");
    let plan: Value = serde_json::from_str(revision.field(PLAN).as_str().unwrap()).unwrap();
    assert_eq!(plan["restarts"], json!(["Deployment/istiod-mesh"]));
    assert_eq!(command(&t, "get istio/mesh -o json").json()["releases"][0]["plan"], plan);
    assert_eq!(command(&t, "why istio/mesh -o json").json()["plan"], plan);
    assert_eq!(istio.field(PLAN), Value::Null);
    command(&t, &format!("approve istio/mesh --plan {}", plan["id"].as_str().unwrap())).success();
    revision.wait_field(PLAN, Value::Null);
}

#[test]
fn what_waits_for_approval_reaches_no_ztunnel_and_keeps_the_revision_that_ztunnel_needs() {
    let (t, system) = cluster(&["1.1.0", "1.2.0"]);
    let operator = launch(&t).start();
    let strategy = json!({"type": "RevisionBased", "inactiveRevisionDeletionGracePeriodSeconds": 0});
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.1.0", "updateStrategy": strategy}));
    let mut spec = target("Istio", "mesh");
    (spec["namespace"], spec["values"]) = ("istio-system".into(), json!({"ztunnel": {"tolerations": []}}));
    let (ztunnel, old) = (apply(&t, "ZTunnel", "default", spec), t.object("IstioRevision", "mesh-v1-1-0"));
    ztunnel.wait_revision(1);
    assert_eq!(system.records("ztunnel")[0]["config"]["tolerations"], Value::Null);

    // The revision's own policy outlasts one that its Istio has had.
    make_manual(&old);
    istio.patch(json!({"spec": {"values": {"global": {"hub": "own.example.com"}}}}));
    let id = plan_id(&t, "istio/mesh");
    command(&t, "suspend istio/mesh").success();
    command(&t, "resume istio/mesh").success();
    operator.settle();
    assert_eq!([system.revisions("ztunnel"), system.revisions("mesh-v1-1-0-istiod")], [["1 deployed"]; 2]);
    command(&t, &format!("approve istio/mesh --plan {id}")).success();
    ztunnel.wait_revision(2);

    make_manual(&ztunnel);
    istio.patch(json!({"spec": {"version": "v1.2.0"}}));
    let id = plan_id(&t, "ztunnel/default");
    operator.settle();
    assert!(old.exists() && ztunnel.field("/status/istioRevision") == old.name);
    command(&t, "suspend istio/mesh").success();
    command(&t, &format!("approve ztunnel/default --plan {id}")).success();
    operator.settle();
    assert!(old.exists());
    command(&t, "resume istio/mesh").success();
    old.wait_gone();

    ztunnel.patch(json!({"spec": {"namespace": t.namespace}}));
    assert_contains(&ztunnel.wait_reason("UpgradePending", "Approval"), "is uninstalled");
    assert!(system.object("DaemonSet", "ztunnel").exists());

    // Deleting a suspended Istio leaves the istiod of each revision, also of the one that only the ZTunnel keeps.
    istio.patch(json!({"spec": {"version": "v1.1.0"}}));
    old.wait_revision(1);
    command(&t, "suspend istio/mesh").success();
    operator.settle();
    istio.delete();
    for name in ["mesh-v1-1-0", "mesh-v1-2-0"] {
        t.object("IstioRevision", name).wait_gone();
        assert_eq!(system.revisions(&format!("{name}-istiod")), ["1 deployed"]);
    }
}

#[test]
fn deleting_the_active_revision_ends_neither_its_hold_nor_its_need_for_approval() {
    let (t, system) = cluster(&["1.1.0", "1.2.0"]);
    let mut operator = launch(&t).start();
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.1.0"}));
    wait_state(&istio, "Healthy");
    let revision = t.object("IstioRevision", "mesh");
    let istiod = system.object("Deployment", "istiod-mesh");
    let good_image = istiod.field(IMAGE);
    istio.patch(json!({"spec": {"version": "v1.2.0"}}));
    revision.wait_revision(2);
    command(&t, "rollback istio/mesh --reason slow").success();
    let delete_and_await_successor = || {
        let uid = revision.uid();
        revision.delete();
        revision.wait_until("to be made again", |live| {
            live["metadata"]["uid"] != uid && live["status"]["observedGeneration"] == live["metadata"]["generation"]
        });
    };

    delete_and_await_successor();
    assert_rests_through_a_restart(&mut operator);
    assert_eq!(istiod.field(IMAGE), good_image);
    assert_eq!(system.revisions("mesh-istiod").len(), 3);
    assert_contains(revision.condition("Held")["message"].as_str().unwrap(), "slow");

    // This policy is the revision's own, so the Istio has it only from the deleted revision.
    make_manual(&revision);
    istio.patch(json!({"spec": {"values": {"global": {"hub": "own.example.com"}}}}));
    plan_id(&t, "istio/mesh");
    delete_and_await_successor();
    operator.settle();
    assert_eq!(istiod.field(IMAGE), good_image);
    command(&t, &format!("approve istio/mesh --plan {}", plan_id(&t, "istio/mesh"))).success();
    assert_eq!(istiod.field(IMAGE), "own.example.com/pilot:1.2.0");
}
