//! `onImmutable: Recreate` deletes only what can come back.

use super::*;

fn tiered(kind: &str, tier: &str) -> Value {
    let labels = json!({"tier": tier});
    with(
        workload(kind, "app", "one"),
        json!({"spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}}),
    )
}

fn recreate(t: &Scenario, object: Value) -> Object {
    deploy(t, &[object], json!({"onImmutable": "Recreate"}))
}

/// Sets a quota with its status, as no controller keeps that here.
fn set_quota(t: &Scenario, name: &str, resource: &str, used: u32, limit: u32) -> Object {
    let [used, hard] = [used, limit].map(|count| json!({resource: count.to_string()}));
    let quota = t.apply(&with(plain("v1", "ResourceQuota", name), json!({"spec": {"hard": hard}})).to_string());
    quota.patch_subresource("status", json!({"status": {"hard": hard, "used": used}}));
    quota
}

#[test]
fn an_object_is_deleted_only_if_the_quotas_will_admit_its_successor() {
    const COUNT: &str = "count/deployments.apps";
    let (t, _operator) = start();
    let web = recreate(&t, tiered("Deployment", "a"));
    web.wait_revision(1);
    let (app, uid) = (t.object("Deployment", "app"), t.object("Deployment", "app").uid());

    set_quota(&t, "full", COUNT, 1, 1);
    for (resource, tier) in [(COUNT, "b"), ("pods", "c")] {
        let over = set_quota(&t, &format!("over-{tier}"), resource, 3, 2);
        recreate(&t, tiered("Deployment", tier));
        assert_contains(&web.wait_reason("Reconciled", "Rejected"), "is not replaced");
        assert_eq!(app.uid(), uid);
        recreate(&t, tiered("Deployment", "a")).wait_ready();
        remove(&over);
    }

    // A quota that the old object fills has room once its controller has seen the deletion.
    recreate(&t, tiered("Deployment", "d"));
    app.wait_gone();
    set_quota(&t, "full", COUNT, 0, 1);
    web.wait_ready();
    assert_eq!(app.field("/spec/selector/matchLabels/tier"), "d");
}

#[test]
fn a_service_keeps_its_own_port_and_is_not_deleted_for_anothers() {
    let (t, _operator) = start();
    let service = |name, spec| {
        with(
            with(plain("v1", "Service", name), json!({"spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}})),
            json!({"spec": spec}),
        )
    };
    let port_of = |service: &Object| service.field("/spec/ports/0/nodePort");
    let taken = port_of(&t.apply(&service("other", json!({})).to_string()));
    let web = recreate(&t, service("door", json!({"loadBalancerClass": "a"})));
    web.wait_condition("Reconciled", "True");
    let door = t.object("Service", "door");
    let (uid, own, address) = (door.uid(), port_of(&door), door.field("/spec/clusterIP"));

    let ports = json!([{"name": "a", "port": 80, "nodePort": own}, {"name": "b", "port": 81, "nodePort": taken}]);
    recreate(&t, service("door", json!({"loadBalancerClass": "b", "ports": ports})));
    assert_contains(&web.wait_reason("Reconciled", "Rejected"), "already allocated");
    assert_eq!(door.uid(), uid);

    recreate(&t, service("door", json!({"loadBalancerClass": "b", "clusterIP": address, "ports": [ports[0]]})));
    web.wait_condition("Reconciled", "True");
    assert_eq!([port_of(&door), door.field("/spec/loadBalancerClass")], [own, "b".into()]);
}

#[test]
fn an_object_whose_successor_is_refused_after_all_comes_back_and_stays() {
    let (t, mut operator) = start();
    // This policy lets a dry run pass.
    t.apply(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments, statefulsets]}]
  validations: [{expression: 'request.dryRun && object.metadata.name == \"app\" || object.spec.selector.matchLabels.tier == \"a\"', message: not today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}
",
    );
    let probe = with(tiered("Deployment", "b"), json!({"metadata": {"name": "probe"}}));
    eventually("the policy to take effect", || live(&t, &probe).try_create(&probe).is_err());

    // A finalizer makes the deletion outlast the pass that began it.
    for (kind, finalizers) in [("Deployment", json!([])), ("StatefulSet", json!(["example.com/slow"]))] {
        recreate(&t, tiered(kind, "a")).wait_ready();
        let app = t.object(kind, "app");
        app.patch(json!({"metadata": {"finalizers": finalizers}}));
        let (mark, uid, web) = (operator.mark(), app.uid(), recreate(&t, tiered(kind, "b")));
        if kind == "StatefulSet" {
            app.wait_until("to be deleted", |live| !live["metadata"]["deletionTimestamp"].is_null());
            app.patch(json!({"metadata": {"finalizers": null}}));
        }
        assert_contains(&web.wait_reason("Stalled", "ImmutableField"), "put back");
        let back = app.uid();
        assert!(back != uid && app.field("/spec/selector/matchLabels/tier") == "a");

        operator.restart();
        operator.wait_leading();
        operator.settle();
        assert_eq!(app.uid(), back);
        assert_eq!(changes(&operator.writes_since(mark)).iter().filter(|change| *change == "-app").count(), 1);
    }
}
