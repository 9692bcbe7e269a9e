//! Charts that work under helm-controller, and give the same objects here.

use super::helm_release::*;
use super::*;
use crate::lifecycle::{
    self, config_map, crd, instance, job, kept, live, remove, settings, whose_pods, with, workload,
};

/// An operator whose chart renders the value `objects`.
fn start() -> Flux {
    let flux = Flux::start();
    flux.publish("2.0.0", &[("templates/objects.yaml", lifecycle::OBJECTS)]);
    flux
}

fn deploy(flux: &Flux, name: &str, objects: &[Value], spec: Value) -> Object {
    flux.release(name, with(json!({"values": {"objects": objects}}), spec))
}

#[test]
fn a_long_number_at_a_target_path_keeps_its_digits() {
    let flux = Flux::start();
    flux.t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: account}, data: {id: '123456789012'}}");
    let reference = json!({"kind": "ConfigMap", "name": "account", "valuesKey": "id", "targetPath": "colour"});
    wait_released(&flux.release("web", json!({"valuesFrom": [reference]})), 1);
    assert_eq!(flux.t.object("ConfigMap", "web").field("/data/colour"), "123456789012");
}

#[test]
fn readiness_is_that_of_kstatus_or_of_helm_3_as_the_wait_strategy_says() {
    let flux = start();
    let t = &flux.t;
    let on_delete = json!({"spec": {"updateStrategy": {"type": "OnDelete"}}});
    let sealed = whose_pods("hold", with(workload("StatefulSet", "vault", "vault"), on_delete));
    wait_released(&deploy(&flux, "vault", &[sealed], json!({})), 1);

    t.apply(&crd(t, "Gadget", &["size"]).to_string()).wait_condition("Established", "True");
    let gadget = |size| instance(t, "Gadget", json!({"size": size}));
    let web = deploy(&flux, "web", &[gadget("1")], json!({}));
    wait_released(&web, 1);
    let conditions = json!([{"type": "Ready", "status": "False"}]);
    live(t, &gadget("1")).patch_subresource("status", json!({"status": {"conditions": conditions}}));
    wait_released(&deploy(&flux, "web", &[gadget("2")], json!({"waitStrategy": {"name": "legacy"}})), 2);
    wait_for(&deploy(&flux, "web", &[gadget("3")], json!({"timeout": "2s"})), "Ready", "UpgradeFailed");
}

#[test]
fn a_field_that_the_crd_lacks_is_dropped_where_helm_would_apply_on_the_client() {
    let flux = start();
    let t = &flux.t;
    t.apply(&crd(t, "Gadget", &["size"]).to_string()).wait_condition("Established", "True");
    let gadget = |size| instance(t, "Gadget", json!({"size": size, "unknown": "x"}));
    let on_client = json!({"install": {"serverSideApply": false}});
    wait_released(&deploy(&flux, "web", &[gadget("1")], on_client.clone()), 1);
    let web = deploy(&flux, "web", &[gadget("2")], on_client);
    wait_released(&web, 2);
    assert_eq!(live(t, &gadget("2")).field("/spec"), json!({"size": "2"}));
    flux.operator.assert_still(|| web.poke());
}

#[test]
fn a_new_chart_may_add_a_field_to_its_crd_and_use_it() {
    let flux = Flux::start();
    let t = &flux.t;
    let publish = |version, field: &str| {
        let gadget = instance(t, "Gadget", json!({field: "x"}));
        let files = [crd(t, "Gadget", &["size", field]).to_string(), gadget.to_string()];
        flux.publish(version, &[("crds/a.yaml", &files[0]), ("templates/a.yaml", &files[1])]);
        gadget
    };
    publish("2.0.0", "size");
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);
    let gadget = publish("3.0.0", "shape");
    wait_released(&web, 2);
    assert_eq!(live(t, &gadget).field("/spec"), json!({"shape": "x"}));
}

#[test]
fn an_install_that_is_tried_for_ever_recovers_once_its_job_is_mended() {
    let flux = start();
    let endless = json!({"install": {"remediation": {"retries": -1}}});
    let web = deploy(&flux, "web", &[whose_pods("fail", job("migrate", "broken"))], endless.clone());
    web.wait_until("a second try", |resource| resource["status"]["installFailures"].as_u64() >= Some(2));
    wait_released(&deploy(&flux, "web", &[job("migrate", "mended")], endless), 1);
    assert_eq!(flux.t.object("Job", "migrate").field("/spec/template/spec/containers/0/image"), "mended");
}

#[test]
fn an_install_that_is_mended_while_it_is_being_uninstalled_recovers() {
    let flux = start();
    let endless = json!({"install": {"remediation": {"retries": -1}}});
    let farewell = lifecycle::hook("pre-delete", whose_pods("hold", job("farewell", "app")));
    deploy(&flux, "web", &[whose_pods("fail", job("migrate", "broken")), farewell.clone()], endless.clone());
    live(&flux.t, &farewell).wait_exists();
    wait_released(&deploy(&flux, "web", &[job("migrate", "mended")], endless), 1);
    assert_eq!(flux.t.object("Job", "migrate").field("/spec/template/spec/containers/0/image"), "mended");
}

#[test]
fn a_failed_install_that_was_left_running_is_not_uninstalled_for_a_later_failure() {
    let flux = Flux::start();
    let spec = |colour, is_remedied| {
        let remediation = json!({"retries": 1, "remediateLastFailure": is_remedied});
        json!({"values": {"colour": colour, "hooks": {"post-install": "fail"}}, "install": {"remediation": remediation}})
    };
    let (web, gone) = (flux.release("web", spec("red", false)), flux.release("gone", spec("red", true)));
    wait_for(&web, "Stalled", "RetriesExceeded");
    let uid = flux.t.object("Deployment", "web").uid();
    wait_for(&flux.release("web", spec("green", false)), "Stalled", "RetriesExceeded");
    assert_eq!(flux.t.object("Deployment", "web").uid(), uid);

    wait_for(&gone, "Stalled", "RetriesExceeded");
    wait_for(&gone, "Remediated", "UninstallSucceeded");
    wait_for(&gone, "Ready", "InstallFailed");
}

#[test]
fn a_slow_rollback_between_two_tries_is_told() {
    let flux = Flux::start();
    let upgrade = json!({"remediation": {"retries": 1, "remediateLastFailure": false}});
    let web = flux.release("web", json!({"upgrade": upgrade, "values": {"hooks": {"post-rollback": "hold"}}}));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"hooks": {"post-upgrade": "fail"}}}}));
    let hook = flux.t.object("Pod", "web-post-rollback");
    hook.wait_exists();
    // The gap before the next try is shorter than this wait.
    flux.operator.settle();
    hook.patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: null}}}));
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert!(event_reasons(&web).contains(&"RollbackSucceeded".into()));
}

#[test]
fn a_revert_after_a_rollback_makes_no_revision() {
    let flux = Flux::start();
    let spec = |values| json!({"values": values, "upgrade": {"remediation": {"remediateLastFailure": true}}});
    let web = flux.release("web", spec(json!({"colour": "red"})));
    wait_released(&web, 1);
    flux.release("web", spec(json!({"hooks": {"post-upgrade": "fail"}})));
    wait_for(&web, "Stalled", "RetriesExceeded");
    wait_released(&flux.release("web", spec(json!({"colour": "red"}))), 3);
    flux.operator.assert_still(|| web.poke());
    assert!(!event_reasons(&web).contains(&"UpgradeSucceeded".into()));

    // The rollback has not restored what other patches ask for.
    flux.release("web", spec(json!({"hooks": {"post-upgrade": "fail"}})));
    wait_for(&web, "Stalled", "RetriesExceeded");
    let labelled = with(spec(json!({"colour": "red"})), json!({"commonMetadata": {"labels": {"team": "a"}}}));
    wait_released(&flux.release("web", labelled), 6);
    assert_eq!(flux.t.object("ConfigMap", "web").field("/metadata/labels/team"), "a");
}

#[test]
fn a_kept_object_moves_to_a_release_that_its_old_one_depends_on() {
    let flux = start();
    let (t, data) = (&flux.t, kept(settings("red")));
    wait_released(&deploy(&flux, "old", std::slice::from_ref(&data), json!({})), 1);
    let uid = live(t, &data).uid();
    let old = deploy(&flux, "old", &[config_map("rest", json!({}))], json!({"dependsOn": [{"name": "new"}]}));
    wait_released(&deploy(&flux, "new", std::slice::from_ref(&data), json!({})), 1);
    wait_released(&old, 2);
    assert_eq!(
        [live(t, &data).uid(), live(t, &data).field("/metadata/annotations/meta.helm.sh~1release-name")],
        [uid, "new".into()]
    );
}

#[test]
fn neither_a_hook_nor_a_shard_takes_the_kept_object_of_another_release() {
    let flux = start();
    let (t, data) = (&flux.t, kept(settings("red")));
    wait_released(&deploy(&flux, "old", std::slice::from_ref(&data), json!({})), 1);
    let before = live(t, &data).get();
    let hooked = deploy(&flux, "hooked", &[lifecycle::hook("pre-install", settings("green"))], json!({}));
    assert_contains(&wait_for(&hooked, "Ready", "InstallFailed"), "belongs to the release");

    assert!(flux.operator.terminate().success());
    let _shard = launch(t).flag("--watch-label-selector", "!sharding.fluxcd.io/key").start();
    let taker = deploy(&flux, "taker", &[settings("green")], json!({}));
    assert_contains(&wait_for(&taker, "Ready", "InstallFailed"), "belongs to the release");
    assert_eq!(live(t, &data).get(), before);
}

#[test]
fn a_claim_in_the_status_of_a_resource_without_rights_neither_keeps_an_object_nor_holds_up_its_deletion() {
    let flux = start();
    let (t, data) = (&flux.t, settings("red"));
    let web = deploy(&flux, "web", std::slice::from_ref(&data), json!({}));
    let inventory = wait_released(&web, 1)["inventory"].clone();
    for (name, account) in [("plain", "nobody"), ("odd", "no\nbody")] {
        let claimant = deploy(&flux, name, &[], json!({"suspend": true, "serviceAccountName": account}));
        claimant.patch_subresource("status", json!({"status": {"inventory": inventory}}));
    }
    flux.operator.settle();
    remove(&web);
    assert!(!live(t, &data).exists());
}

#[test]
fn two_releases_that_share_an_object_both_upgrade_and_the_last_one_deletes_it() {
    let mut flux = start();
    let (t, shared) = (flux.t.clone(), settings("red"));
    let with_own = |flux: &Flux, name: &str, turn: &str| {
        deploy(flux, name, &[shared.clone(), config_map(name, json!({"turn": turn}))], json!({}))
    };
    // helm-controller lets the second release take the object. Here it comes by it while the first is away.
    let first = with_own(&flux, "first", "1");
    wait_released(&first, 1);
    live(&t, &shared).delete();
    let second = with_own(&flux, "second", "1");
    wait_released(&second, 1);
    super::handover::as_if_from_helm_controller(&mut flux, |_| {});

    for name in ["first", "second"] {
        wait_released(&with_own(&flux, name, "2"), 2);
    }
    flux.operator.assert_still(|| first.poke());
    let uid = live(&t, &shared).uid();
    remove(&second);
    assert_eq!((live(&t, &shared).uid(), t.object("ConfigMap", "second").exists()), (uid, false));
    remove(&first);
    assert!(!live(&t, &shared).exists());
}

#[test]
fn a_release_whose_account_is_gone_is_left_running() {
    let flux = Flux::start();
    let t = &flux.t;
    t.kubectl("create serviceaccount deployer").success();
    t.kubectl(&format!(
        "create rolebinding deployer --clusterrole=cluster-admin --serviceaccount={}:deployer",
        t.namespace
    ))
    .success();
    let web = flux.release("web", json!({"serviceAccountName": "deployer"}));
    wait_released(&web, 1);
    t.object("ServiceAccount", "deployer").delete();
    remove(&web);
    assert!(t.object("Deployment", "web").exists());
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

#[test]
fn a_failure_before_the_first_record_sets_released() {
    let flux = Flux::start();
    flux.publish("2.0.0", &[("templates/a.yaml", "{{ fail \"no\" }}")]);
    let web = flux.release("web", json!({}));
    wait_for(&web, "Released", "InstallFailed");
    wait_for(&web, "Reconciling", "Progressing");
    let retried = flux.release("retried", json!({"install": {"strategy": {"name": "RetryOnFailure"}}}));
    wait_for(&retried, "Reconciling", "ProgressingWithRetry");
    retried.wait_field("/status/observedGeneration", 1);
    assert_eq!((web.condition("Released")["status"].clone(), flux.t.revisions("web").len()), ("False".into(), 0));
}

#[test]
fn the_counters_of_an_earlier_spec_go_although_the_new_one_does_not_render() {
    let flux = Flux::start();
    let web =
        flux.release("web", json!({"values": {"hooks": {"post-install": "fail"}}, "driftDetection": {"mode": "warn"}}));
    web.wait_field("/status/installFailures", 1);
    assert!(web.condition("Drifted").is_null());
    wait_for(&flux.release("web", json!({"values": {"hooks": "no map"}})), "Reconciling", "Progressing");
    web.wait_field("/status/installFailures", Value::Null);
}

#[test]
fn corrected_drift_is_posted_as_an_error_and_a_plan_as_information() {
    let receiver = Receiver::start();
    let flux = Flux::on(scenario(), |launch| launch.flag("--events-addr", &receiver.server.url));
    let web = flux.release("web", json!({"driftDetection": {"mode": "enabled"}}));
    wait_released(&web, 1);
    flux.t.object("ConfigMap", "web").patch(json!({"data": {"colour": "red"}}));
    assert_eq!([receiver.wait_severity("DriftDetected"), receiver.wait_severity("DriftCorrected")], ["error", "info"]);

    let policy = json!({"annotations": {"evenkeel.dev/policy": "upgrades: {approval: Manual}"}});
    web.patch(json!({"metadata": policy, "spec": {"values": {"colour": "green"}}}));
    assert_eq!(receiver.wait_severity("UpgradePending"), "info");
}

#[test]
fn an_uninstall_that_leaves_a_kept_object_is_posted_as_information() {
    let receiver = Receiver::start();
    let flux = Flux::on(scenario(), |launch| launch.flag("--events-addr", &receiver.server.url));
    flux.publish("2.0.0", &[("templates/a.yaml", &kept(settings("red")).to_string())]);
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);
    remove(&web);
    assert_eq!(receiver.wait_severity("UninstallSucceeded"), "info");
}

#[test]
fn an_account_may_be_both_a_hook_and_an_object_of_a_post_rendered_chart() {
    let flux = start();
    let account = lifecycle::plain("v1", "ServiceAccount", "runner");
    let renderers = json!([{"kustomize": {"images": [{"name": "app", "newTag": "2"}]}}]);
    let objects = [lifecycle::hook("pre-install", account.clone()), account.clone()];
    wait_released(&deploy(&flux, "web", &objects, json!({"postRenderers": renderers})), 1);
    assert_eq!(live(&flux.t, &account).field("/metadata/annotations/meta.helm.sh~1release-name"), "web");
}

#[test]
fn the_expressions_that_fluxs_users_write_are_evaluated() {
    let flux = start();
    let many = serde_json::Map::from_iter((0..100).map(|index| (format!("key-{index}"), "value".into())));
    let data = with(many.into(), json!({"long": "a".repeat(5000)}));
    let current = "[1, 2].first().value() == 1 && [1, 2].last().value() == 2 \
                   && optional.unwrap([optional.of(1), optional.none()]) == [1] \
                   && data.all(key, key.matches('^[a-z]+(-[0-9]+)?$')) && data.long.replace('a', 'bb').size() == 10000";
    let checks = json!([{"apiVersion": "v1", "kind": "ConfigMap", "current": current}]);
    wait_released(&deploy(&flux, "web", &[config_map("big", data)], json!({"healthCheckExprs": checks})), 1);
}
