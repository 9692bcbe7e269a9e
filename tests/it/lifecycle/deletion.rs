//! Deleting the resource: what goes, in which order, and that it always comes to an end.

use super::*;

/// The message of the Event that ends a release.
#[track_caller]
fn farewell(t: &Scenario) -> String {
    let last = t.list("Event", "").into_iter().find(|event| event["reason"] == "Uninstalled");
    last.unwrap()["message"].as_str().unwrap().to_owned()
}

#[test]
fn objects_go_in_helms_order_without_the_chart_and_what_stays_is_named() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let operator = t.start_operator();
    let service = with(plain("v1", "Service", "door"), json!({"spec": {"ports": [{"port": 80}]}}));
    let objects = [
        plain("v1", "ServiceAccount", "account"),
        settings("red"),
        kept(plain("v1", "Secret", "precious")),
        service,
        workload("Deployment", "app", "one"),
        instance(&t, "Widget", json!({})),
    ];
    let widgets = t.apply(&crd(&t, "Widget", &[]).to_string());
    let web = deploy(&t, &objects, json!({}));
    web.wait_revision(1);
    // An unmet spec keeps the operator from acting on the loss of the kind and of the chart.
    web.patch(json!({"spec": {"valuesFrom": [{"kind": "ConfigMap", "name": "absent"}]}}));
    web.wait_reason("Stalled", "ReferenceNotFound");
    remove(&widgets);
    std::fs::remove_dir_all(&chart.path).unwrap();

    let mark = operator.mark();
    remove(&web);
    assert_eq!(changes(&operator.writes_since(mark)), ["-door", "-app", "-settings", "-account"]);
    assert_eq!(t.list("Secret", "").iter().map(name_of).collect::<Vec<_>>(), ["precious"]);
    assert_contains(&farewell(&t), "Secret/precious");
}

#[test]
fn an_orphaned_release_is_plain_helm_again_and_can_be_adopted() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let _operator = t.start_operator();
    let objects = [settings("red"), hook("pre-delete", config_map("farewell", json!({})))];
    let web = deploy(&t, &objects, json!({"deletionPolicy": "Orphan"}));
    web.wait_revision(1);
    remove(&web);
    assert!(live(&t, &objects[0]).exists() && !live(&t, &objects[1]).exists());

    t.helm4(&format!("upgrade web {chart} {}", values_flag(&t, &[settings("green")]))).success();
    deploy(&t, &[settings("green")], json!({})).wait_reason("Stalled", "Conflict");
    deploy(&t, &[settings("green")], json!({"adoptionPolicy": "Release"})).wait_revision(2);
}

#[test]
fn a_failing_hook_holds_the_uninstall_back_only_before_the_objects_are_gone() {
    let (t, _operator) = start();
    let before = hook("pre-delete", whose_pods("hold", job("before", "one")));
    let after = hook("post-delete", whose_pods("fail", job("after", "one")));
    let web = deploy(&t, &[settings("red"), before, after], json!({}));
    web.wait_revision(1);
    web.delete();
    set_outcome(&t, "job-name=before", Some("fail"));
    assert_contains(&web.wait_reason("Reconciled", "HookFailed"), "Job/before");
    assert!(t.object("ConfigMap", "settings").exists());

    eventually("a retry to succeed", || {
        set_outcome(&t, "job-name=before", None);
        !web.exists()
    });
    assert!(!t.object("ConfigMap", "settings").exists());
    assert_eq!(t.revisions("web"), [""; 0]);
    assert_contains(&farewell(&t), "Job/after has failed");
}

#[test]
fn a_release_whose_account_is_gone_is_let_go_and_the_operators_rights_are_not_used() {
    let (t, operator) = start();
    let account = t.apply(&plain("v1", "ServiceAccount", "deployer").to_string());
    let binding = t.apply(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
          subjects: [{kind: ServiceAccount, name: deployer, namespace: $NS}]}",
    );
    let objects = [settings("red"), hook("pre-delete", job("farewell", "one"))];
    let web = deploy(&t, &objects, json!({"serviceAccountName": "deployer"}));
    web.wait_revision(1);

    let mark = operator.settle();
    remove(&binding);
    remove(&account);
    eventually("the rights to be gone", || {
        web.poke();
        operator.requests_since(mark).iter().any(|request| request.code == 403)
    });
    t.object("Secret", "sh.helm.release.v1.web.v1").delete();
    remove(&web);
    assert_eq!(changes(&operator.writes_since(mark)), [""; 0]);
    assert_contains(&farewell(&t), "ConfigMap/settings");
}

#[test]
fn a_namespace_finishes_deleting_with_a_release_in_it_and_one_that_targets_it() {
    let t = Scenario::new();
    let doomed = t.another_namespace("doomed");
    any_chart(&t, &[]);
    let _operator = t.operator().flag("--trusted-namespaces", "*").start();
    let role = plain("rbac.authorization.k8s.io/v1", "ClusterRole", &t.namespace);
    let inside = deploy(&doomed, &[role.clone(), hook("pre-delete", job("farewell", "one"))], json!({}));
    let outside = deploy(&t, &[settings("red")], json!({"targetNamespace": doomed.namespace, "releaseName": "far"}));
    inside.wait_revision(1);
    outside.wait_revision(1);

    remove(&t.object("Namespace", &doomed.namespace));
    assert!(!live(&t, &role).exists());
    remove(&outside);
    assert_eq!(t.list("Secret", ""), [Value::Null; 0]);
}

#[test]
fn an_unfinished_install_is_unlocked_by_suspending_and_its_delete_hooks_may_fail() {
    let (t, _operator) = start();
    let stuck = hook("pre-install", whose_pods("hold", job("prepare", "one")));
    let web = deploy(&t, &[stuck, hook("pre-delete", whose_pods("fail", job("farewell", "one")))], json!({}));
    web.wait_reason("Reconciling", "Progressing");
    web.patch(json!({"spec": {"suspend": true}}));
    web.wait_reason("Reconciled", "Suspended");
    assert_eq!(t.revisions("web"), ["1 failed"]);
    web.patch(json!({"spec": {"suspend": false, "valuesFrom": [{"kind": "ConfigMap", "name": "absent"}]}}));
    remove(&web);
    assert_contains(&farewell(&t), "Job/farewell has failed");
}
