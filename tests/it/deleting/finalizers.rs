//! An object with a finalizer goes before the controller that runs it.

use super::*;

/// A controller with its account and its CRD, and two objects that have its finalizer.
fn controlled(t: &Scenario) -> [Value; 5] {
    let finalized = |object| with(object, json!({"metadata": {"finalizers": ["example.com/clean-up"]}}));
    [
        workload("Deployment", "controller", "one"),
        plain("v1", "ServiceAccount", "controller"),
        crd(t, "Widget", &[]),
        finalized(instance(t, "Widget", json!({}))),
        finalized(settings("red")),
    ]
}

fn finalized_objects_go_first(drop_all: impl Fn(&Scenario, &Object)) -> (Scenario, Operator, Object) {
    let (t, mut operator) = start();
    let web = deploy(&t, &controlled(&t), json!({}));
    web.wait_revision(1);
    let objects = controlled(&t).map(|object| live(&t, &object));
    drop_all(&t, &web);
    for (finalized, name) in [(&objects[4], "ConfigMap/settings"), (&objects[3], "Widget/one")] {
        web.wait_until("to name it", |web| web["status"].to_string().contains(&format!("{name} to be deleted")));
        operator.restart();
        operator.wait_leading();
        operator.settle();
        assert_eq!(objects[..4].iter().map(stays).collect::<Vec<_>>(), [true, true, true, false]);
        finalized.patch(json!({"metadata": {"finalizers": null}}));
    }
    objects[..3].iter().for_each(Object::wait_gone);
    (t, operator, web)
}

#[test]
fn an_uninstall_keeps_the_controller_until_its_finalizers_have_run() {
    let (t, _operator, web) = finalized_objects_go_first(|_, web| web.delete());
    web.wait_gone();
    assert!(!events(&t, "Uninstalled").contains("left behind"));
}

#[test]
fn a_prune_keeps_the_controller_until_its_finalizers_have_run() {
    let (_t, _operator, web) = finalized_objects_go_first(|t, _| drop(deploy(t, &[], json!({}))));
    web.wait_revision(2);
}

#[test]
fn a_finalizer_that_never_runs_holds_the_uninstall_for_the_timeout_and_is_named() {
    let (t, _operator) = start();
    let web = deploy(&t, &controlled(&t), json!({"timeout": "1s"}));
    web.wait_revision(1);
    remove(&web);
    assert!(!t.object("Deployment", "controller").exists());
    assert_contains(&events(&t, "Uninstalled"), "Widget/one (its finalizers have not run in time)");
}
