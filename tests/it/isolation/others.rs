//! Someone else's object doesn't steer the operator.

use super::*;

#[test]
fn a_tenants_lease_of_sails_name_holds_nothing_up() {
    let t = Scenario::private();
    let tenant = t.another_namespace("tenant");
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "sail-operator-lock"},
        "spec": {"holderIdentity": "me", "leaseDurationSeconds": 1_000_000, "renewTime": now},
    });
    tenant.apply(&lease.to_string());
    let _operator = t.start_operator();
    let cni =
        t.apply("{apiVersion: sailoperator.io/v1, kind: IstioCNI, metadata: {name: default}, spec: {namespace: $NS}}");
    cni.wait_revision(1);

    cni.patch(json!({"spec": {"values": {"cni": {"logging": {"level": "debug"}}}}}));
    cni.wait_revision(2);
    let agent = t.object("DaemonSet", "istio-cni-node");
    let uid = agent.uid();
    agent.delete();
    agent.wait_until("to be made again", |agent| agent["metadata"]["uid"] != uid);
}
