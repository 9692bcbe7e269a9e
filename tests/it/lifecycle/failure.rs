//! Upgrades that fail: history doesn't grow, nothing is deleted, and recovery needs nobody.

use std::time::Instant;

use super::*;

fn invalid_workload() -> Value {
    let env = json!([{"name": "A", "value": "1", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]);
    let containers = json!([{"name": "main", "image": "one", "env": env}]);
    with(workload("Deployment", "app", "one"), json!({"spec": {"template": {"spec": {"containers": containers}}}}))
}

#[test]
fn an_invalid_upgrade_is_one_failed_revision_and_going_back_removes_what_it_added() {
    let (t, operator) = start();
    let old = [settings("red"), config_map("dropped", json!({})), workload("Deployment", "app", "one")];
    let web = deploy(&t, &old, json!({}));
    web.wait_revision(1);
    let uid = live(&t, &old[1]).uid();

    let half = [config_map("settings", json!({"shade": "dark"})), config_map("added", json!({})), invalid_workload()];
    deploy(&t, &half, json!({}));
    assert_contains(&web.wait_reason("Stalled", "Rejected"), "env[0].valueFrom");
    assert!(live(&t, &half[1]).exists());
    let (status, mark) = (web.field("/status"), operator.mark());
    eventually("a retry", || operator.writes_since(mark).iter().any(|write| write.name == "app"));
    assert_eq!(web.field("/status"), status);
    assert_eq!(t.revisions("web"), ["1 deployed", "2 failed"]);

    deploy(&t, &old, json!({})).wait_revision(3);
    assert!(!live(&t, &half[1]).exists());
    assert_eq!(live(&t, &old[0]).field("/data"), json!({"colour": "red"}));
    assert_eq!(live(&t, &old[1]).uid(), uid);
}

#[test]
fn a_refusal_is_retried_with_growing_gaps_and_no_other_write_until_it_is_lifted() {
    let (t, operator) = start();
    let agent = |image| workload("DaemonSet", "agent", image);
    let web = deploy(&t, &[agent("one")], json!({}));
    web.wait_revision(1);
    let (uid, ban) = (live(&t, &agent("one")).uid(), ban(&t));

    let began = Instant::now();
    deploy(&t, &[banned(agent("two"))], json!({}));
    assert_contains(&web.wait_reason("Reconciling", "Rejected"), "not today");
    eventually("the warning", || web.events().iter().any(|event| event["reason"] == "Rejected"));
    // The server logs a request after its effect can be seen, and the mark has to follow the Event's entry.
    eventually("the warning in the audit log", || {
        let writes = operator.writes_since(Mark::default());
        writes.iter().skip_while(|write| write.code != 422).any(|write| write.resource == "events")
    });
    let mark = operator.mark();
    let tries = || operator.writes_since(Mark::default()).iter().filter(|write| write.code == 422).count();
    eventually("four tries", || {
        web.poke();
        tries() >= 4
    });
    assert!(began.elapsed().as_secs() >= 1 + 2 + 4, "the gaps don't grow");
    let writes = operator.writes_since(mark);
    assert!(writes.iter().all(|write| write.code == 422), "{writes:#?}");

    ban.delete();
    web.wait_revision(2);
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
    assert_eq!(live(&t, &agent("two")).uid(), uid);
}

#[test]
fn nothing_is_uninstalled_to_recover_even_when_no_revision_is_deployed() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let agent = |image| workload("DaemonSet", "agent", image);
    let uid = t.apply(&owned_by(&t, "web", agent("one")).to_string()).uid();
    plant_record(&t, "web", 1, json!({"info": {"status": "failed"}, "manifest": manifest_of(&[agent("one")])}));
    let (ban, operator) = (ban(&t), t.start_operator());

    let web = deploy(&t, &[banned(agent("two"))], json!({"adoptionPolicy": "Release", "onFailure": "Rollback"}));
    web.wait_reason("Reconciled", "Rejected");
    assert_eq!(t.revisions("web"), ["1 failed", "2 failed"]);
    ban.delete();
    web.wait_revision(2);
    assert_eq!(live(&t, &agent("two")).uid(), uid);
    assert!(operator.writes_since(Mark::default()).iter().all(|write| write.verb != "delete"));
}

#[test]
fn a_failed_upgrade_is_rolled_back_with_its_hooks_and_waits_for_a_change() {
    let (t, mut operator) = start();
    let policy = json!({"onFailure": "Rollback"});
    let hooks = [("before", "pre-rollback"), ("after", "post-rollback")];
    let [before, after] = hooks.map(|(name, event)| hook(event, config_map(name, json!({}))));
    let web = deploy(&t, &[settings("red"), before, after], policy.clone());
    web.wait_revision(1);

    let mark = operator.mark();
    deploy(&t, &[settings("green"), plain("v1", "Secret", "added"), invalid_workload()], policy.clone());
    assert_contains(&web.wait_reason("Stalled", "RolledBack"), "env[0].valueFrom");
    assert_eq!(
        changes(&operator.writes_since(mark)),
        ["+added", "+settings", "+before", "+settings", "+after", "-added"]
    );
    assert_eq!(t.object("ConfigMap", "settings").field("/data/colour"), "red");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 failed", "3 deployed"]);
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    deploy(&t, &[settings("green")], policy).wait_revision(4);
    assert_eq!(reasons(&web), ["SpecChanged", "RolledBack", "SpecChanged", "Installed"]);
}

#[test]
fn an_upgrade_that_is_not_ready_in_time_is_rolled_back_and_redeploy_tries_it_again() {
    let (t, _operator) = start();
    let web = deploy(&t, &[workload("Deployment", "app", "one")], json!({}));
    web.wait_revision(1);
    let stuck = whose_pods("hold", workload("Deployment", "app", "two"));
    deploy(&t, &[stuck], json!({"onFailure": "Rollback", "timeout": "2s"}));
    assert_contains(&web.wait_reason("Stalled", "RolledBack"), "Deployment/app");
    assert_eq!(t.object("Deployment", "app").field(IMAGE), "one");

    web.patch(json!({"spec": {"redeploy": "again", "timeout": "5m"}}));
    eventually("the second try to roll out", || {
        set_outcome(&t, "app=app", None);
        web.condition("Ready")["status"] == "True"
    });
    assert_eq!(reasons(&web), ["Redeployed", "RolledBack", "SpecChanged", "Installed"]);
}

#[test]
fn an_upgrade_that_restarts_is_rolled_back_although_it_never_looks_unready() {
    let (t, _operator) = start();
    let web = deploy(&t, &[workload("Deployment", "app", "one")], json!({}));
    web.wait_revision(1);
    deploy(&t, &[workload("Deployment", "app", "two")], json!({"onFailure": "Rollback", "timeout": "2s"}));
    web.wait_field("/status/revision", 2);
    let mut restarts = 0;
    eventually("the rollback", || {
        restarts += 1;
        set_outcome(&t, "app=app", Some(&format!("restart-{restarts}")));
        web.condition("Stalled")["reason"] == "RolledBack"
    });
    assert_eq!(t.object("Deployment", "app").field(IMAGE), "one");
}

#[test]
fn a_stuck_pod_of_a_stateful_set_is_named_until_the_account_may_delete_it() {
    let (t, mut operator) = start();
    let grant = |on_pods: &str| {
        t.apply(&format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: deployer}}, rules: [
              {{apiGroups: ['', apps], resources: [secrets, statefulsets], verbs: ['*']}},
              {{apiGroups: [''], resources: [pods], verbs: [{on_pods}]}}]}}"
        ))
    };
    grant("get");
    t.kubectl("create serviceaccount deployer").success();
    t.kubectl(&format!("create rolebinding deployer --role deployer --serviceaccount {}:deployer", t.namespace))
        .success();
    let set = |image| with(workload("StatefulSet", "db", image), json!({"spec": {"replicas": 2}}));
    let spec = json!({"serviceAccountName": "deployer", "onFailure": "Rollback", "timeout": "3s"});
    let web = deploy(&t, &[set("one")], spec.clone());
    web.wait_revision(1);
    let ready_pod = t.object("Pod", "db-0").uid();

    deploy(&t, &[whose_pods("hold", set("two"))], spec);
    let wait_notice = |words| eventually(words, || web.wait_reason("Ready", "RolledBack").contains(words));
    wait_notice("may not list Pods: check Pod/db-0 to db-1");
    grant("get, list, watch");
    operator.restart();
    wait_notice("Pod/db-1 holds up StatefulSet/db");
    grant("get, list, watch, delete");
    t.object("StatefulSet", "db").wait_field("/status/readyReplicas", 2);
    eventually("the notice to go", || !web.wait_reason("Ready", "RolledBack").contains("Pod/db-1"));
    assert_eq!(t.object("Pod", "db-0").uid(), ready_pod);
}

#[test]
fn an_immutable_field_is_named_and_its_object_is_replaced_only_on_request_and_never_a_claim() {
    let (t, operator) = start();
    let app = |tier: &str| {
        let labels = json!({"tier": tier});
        let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}});
        with(workload("Deployment", "app", "one"), json!({"spec": spec}))
    };
    let db = |size: &str| {
        let template = with(claim("disk"), json!({"spec": {"resources": {"requests": {"storage": size}}}}));
        with(workload("StatefulSet", "db", "one"), json!({"spec": {"volumeClaimTemplates": [template]}}))
    };
    let mut objects = [job("seed", "one"), app("a"), db("1Gi"), claim("data")];
    let web = deploy(&t, &objects, json!({}));
    web.wait_revision(1);
    let disk = t.object("PersistentVolumeClaim", "disk-db-0");
    let disk_uid = disk.uid();

    let changed =
        [(job("seed", "two"), "spec.template"), (app("b"), "spec.selector"), (db("2Gi"), "volumeClaimTemplates")];
    for (index, (object, field)) in changed.into_iter().enumerate() {
        let (handle, uid) = (live(&t, &object), live(&t, &object).uid());
        objects[index] = object;
        deploy(&t, &objects, json!({}));
        let message = web.wait_reason("Stalled", "ImmutableField");
        assert!(message.contains(&handle.to_string()) && message.contains(field), "{message}");
        assert_eq!(handle.uid(), uid);
        deploy(&t, &objects, json!({"onImmutable": "Recreate"})).wait_revision(index as u64 + 2);
        assert_ne!(handle.uid(), uid);
    }
    assert_eq!(disk.uid(), disk_uid);

    let mark = operator.mark();
    objects[3] = with(claim("data"), json!({"spec": {"accessModes": ["ReadWriteMany"]}}));
    deploy(&t, &objects, json!({"onImmutable": "Recreate"}));
    assert_contains(&web.wait_reason("Stalled", "ImmutableField"), "PersistentVolumeClaim/data");
    assert_eq!(changes(&operator.writes_since(mark)), [""; 0]);
}
