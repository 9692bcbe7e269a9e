//! A release is known by its cluster, and not by the name of the Secret that leads there.

use super::effects::{Done, Shown, done_since, has_warning, names};
use super::plans::{closed_windows, command_on, require_approval, wait_plan};
use super::remote::{Kubeconfig, pins, second_cluster, through};
use crate::flux::helm_release::{Flux, wait_released};
use crate::lifecycle::{any_chart, claim, deploy, settings, start, values_flag, with};
use crate::support::*;
use crate::upgrades::{approve, manual};

/// Moves the kubeconfig from the Secret `edge-1` to `edge-2`, as a secretGenerator and pruning do.
fn rename_secret(t: &Scenario, kubeconfig: &Kubeconfig, resource: &Object) {
    kubeconfig.store(t, "edge-2");
    resource.patch(json!({"spec": through("edge-2")}));
    t.object("Secret", "edge-1").delete();
}

/// Rolls back revision 2, renames the Secret, and asserts that the same release is still held and can be resumed.
#[track_caller]
fn assert_hold_outlasts_a_rename(t: &Scenario, operator: &mut Operator, kubeconfig: &Kubeconfig, web: &Object) {
    command_on(t, web, "rollback --reason=ugly").success();
    operator.settle();
    let mark = kubeconfig.mark();
    rename_secret(t, kubeconfig, web);
    web.wait_field("/status/observedGeneration", web.field("/metadata/generation"));
    operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.settle();
    assert_eq!(kubeconfig.writes_since(mark), []);
    assert_eq!(web.condition("Held")["status"], "True");
    assert_eq!(pins(t).len(), 1);

    command_on(t, web, "resume").success();
    assert_eq!(kubeconfig.cluster.revisions("web").last().unwrap(), "4 deployed");
}

#[test]
fn a_helm_release_stays_held_when_its_kubeconfigs_secret_is_renamed() {
    let mut flux = Flux::start();
    let kubeconfig = Kubeconfig::to(&second_cluster(&flux.t));
    kubeconfig.store(&flux.t, "edge-1");
    let web = flux.release("web", through("edge-1"));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"colour": "mud"}}}));
    wait_released(&web, 2);
    assert_hold_outlasts_a_rename(&flux.t, &mut flux.operator, &kubeconfig, &web);
}

#[test]
fn a_chart_release_stays_held_when_its_kubeconfigs_secret_is_renamed() {
    let (t, mut operator) = start();
    let kubeconfig = Kubeconfig::to(&second_cluster(&t));
    kubeconfig.store(&t, "edge-1");
    let web = deploy(&t, &[settings("blue")], through("edge-1"));
    web.wait_revision(1);
    deploy(&t, &[settings("mud")], through("edge-1")).wait_revision(2);
    assert_hold_outlasts_a_rename(&t, &mut operator, &kubeconfig, &web);
}

#[test]
fn an_approval_outlasts_a_rename_of_the_kubeconfigs_secret_while_no_operator_runs() {
    let (t, mut operator) = start();
    let kubeconfig = Kubeconfig::to(&second_cluster(&t));
    kubeconfig.store(&t, "edge-1");
    let spec = with(through("edge-1"), json!({"upgrades": {"approval": "Manual", "windows": closed_windows()}}));
    let web = deploy(&t, &[settings("blue")], spec.clone());
    web.wait_revision(1);
    let plan = wait_plan(&t, &deploy(&t, &[settings("red")], spec), "Approval");
    approve(&web, &plan);
    wait_plan(&t, &web, "Window");

    operator.kill();
    let mark = kubeconfig.mark();
    rename_secret(&t, &kubeconfig, &web);
    operator.restart();
    assert_eq!(wait_plan(&t, &web, "Window")["id"], plan["id"]);
    assert_eq!(kubeconfig.writes_since(mark), []);
    web.patch(json!({"spec": {"upgrades": {"windows": null}}}));
    web.wait_revision(2);
    Done::of(&kubeconfig.writes_since(mark)).assert_is(&Shown::of(&plan));
    assert_eq!(pins(&t).len(), 1);
}

#[track_caller]
fn assert_is_an_install_in_another_cluster(plan: &Value) {
    assert_eq!(plan["reason"], "Installed", "{plan:#}");
    assert!(has_warning(plan, "another cluster"), "{plan:#}");
    let shown = Shown::of(plan);
    assert_eq!([shown.uninstalls, shown.removed], [names([]), names([])], "{plan:#}");
}

#[test]
fn a_helm_release_that_loses_its_kubeconfig_waits_as_a_plan_and_leaves_the_old_release_running() {
    let flux = Flux::start();
    let t = &flux.t;
    let kubeconfig = Kubeconfig::to(&second_cluster(t));
    kubeconfig.store(t, "edge");
    let web = flux.release("web", through("edge"));
    wait_released(&web, 1);
    require_approval(&web);
    let (mark, remote_mark) = (flux.operator.settle(), kubeconfig.mark());

    web.patch(json!({"spec": {"kubeConfig": null}}));
    eventually("a plan or a copy", || web.condition("UpgradePending").is_object() || !t.revisions("web").is_empty());
    let done = done_since(&flux.operator, mark);
    assert!(done.is_nothing(), "{done:#?}");
    let plan = wait_plan(t, &web, "Approval");
    assert_is_an_install_in_another_cluster(&plan);

    approve(&web, &plan);
    eventually("the install", || t.revisions("web") == ["1 deployed"]);
    wait_released(&web, 1);
    done_since(&flux.operator, mark).assert_is(&Shown::of(&plan));
    assert_eq!(kubeconfig.writes_since(remote_mark), []);
}

/// Under approvals, installs `web` through the Secret `edge`, which leads to the operator's own cluster.
fn install_through_a_secret(t: &Scenario) -> (Object, Kubeconfig) {
    let kubeconfig = Kubeconfig::to(t);
    kubeconfig.store(t, "edge");
    let web = deploy(t, &[settings("blue")], with(through("edge"), manual()));
    web.wait_revision(1);
    (web, kubeconfig)
}

#[test]
fn a_secret_that_comes_to_name_an_empty_cluster_gives_a_plan_and_no_write_there() {
    let (t, operator) = start();
    let (web, old) = install_through_a_secret(&t);
    let new = Kubeconfig::to(&second_cluster(&t));
    operator.settle();
    let (old_mark, new_mark) = (old.mark(), new.mark());

    new.store(&t, "edge");
    eventually("a plan or a write", || {
        web.condition("UpgradePending").is_object() || !new.writes_since(new_mark).is_empty()
    });
    operator.settle();
    assert_eq!(new.writes_since(new_mark), []);
    let plan = wait_plan(&t, &web, "Approval");
    assert_is_an_install_in_another_cluster(&plan);

    approve(&web, &plan);
    eventually("the install", || new.cluster.revisions("web") == ["1 deployed"]);
    operator.settle();
    Done::of(&new.writes_since(new_mark)).assert_is(&Shown::of(&plan));
    assert_eq!(old.writes_since(old_mark), []);
}

#[test]
fn a_secret_that_comes_to_name_a_cluster_with_someone_elses_release_of_that_name_is_a_conflict() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let operator = t.start_operator();
    let (web, old) = install_through_a_secret(&t);
    let new = Kubeconfig::to(&second_cluster(&t));
    let values = values_flag(&t, &[settings("theirs"), claim("data")]);
    new.cluster.helm4(&format!("install web {chart} {values}")).success();
    operator.settle();
    let (old_mark, new_mark) = (old.mark(), new.mark());

    new.store(&t, "edge");
    eventually("a stall or a write", || web.condition("Stalled").is_object() || !new.writes_since(new_mark).is_empty());
    operator.settle();
    assert_eq!(new.writes_since(new_mark), []);
    web.wait_reason("Stalled", "Conflict");

    // The release is still ours once the Secret leads back to it.
    old.store(&t, "edge");
    web.wait_revision(1);
    operator.settle();
    assert_eq!([old.writes_since(old_mark), new.writes_since(new_mark)], [[], []]);
}
