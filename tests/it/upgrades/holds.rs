//! A rollback that lasts.

use super::*;

#[test]
fn a_hold_outlasts_gitops_a_restart_and_the_chart_and_ends_with_the_next_change() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
    let mut operator = t.start_operator();
    let app = |image| workload("Deployment", "app", image);
    let web = deploy(&t, &[settings("blue"), app("good")], json!({}));
    web.wait_revision(1);
    let password = t.object("Secret", "passwords").field("/data/drawn");
    deploy(&t, &[settings("green"), whose_pods("hold", app("slow"))], json!({})).wait_reason("Ready", "Progressing");
    let bad = || deploy(&t, &[settings("red"), whose_pods("hold", app("bad"))], json!({}));
    bad().wait_field("/status/revision", 3);
    let away = t.scratch().join("away");
    std::fs::rename(&chart.path, &away).unwrap();
    web.wait_reason("Stalled", "ChartNotFound");

    // Revision 2 has never been ready.
    assert_contains(&t.evenkeel("rollback web --reason=checkout-fails").success(), "revision 4, ready");
    assert_eq!(web.condition("Held")["message"], "revision 4 holds the manifest of revision 1: checkout-fails");
    assert_eq!((colour(&t), t.object("Secret", "passwords").field("/data/drawn")), (json!("blue"), password.clone()));
    std::fs::rename(&away, &chart.path).unwrap();
    assert_eq!(wait_plan(&web, "Hold")["restarts"], json!(["Deployment/app"]));

    operator.assert_still(|| {
        bad();
        web.patch(json!({"metadata": {"annotations": null}}));
    });
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_still(|| web.poke());
    operator.assert_no_writes_since(mark);
    assert_repaired_to(&t, "blue");
    t.chart("empty", "1.0.0", &[]);
    t.release("after", json!({"chart": {"name": "empty"}, "dependsOn": [{"name": "web"}]})).wait_revision(1);
    t.helm4("rollback web 3").success();
    web.wait_revision(6);
    assert_eq!((colour(&t), &web.condition("Held")["status"]), (json!("blue"), &json!("True")));

    // Git goes back to what is held, which changes no output and so draws no password.
    deploy(&t, &[settings("blue"), app("good")], json!({})).wait_revision(7);
    assert_eq!((web.condition("Held"), t.object("Secret", "passwords").field("/data/drawn")), (Value::Null, password));
    operator.assert_still(|| web.poke());
    deploy(&t, &[settings("gold"), app("good")], json!({})).wait_revision(8);
}

#[test]
fn a_hold_goes_where_it_is_told_even_while_suspended_and_resume_ends_it() {
    let (t, operator) = start();
    let web = deploy(&t, &[settings("blue")], json!({}));
    web.wait_revision(1);
    assert_contains(&t.evenkeel("rollback web --reason=early").failure(), "no earlier revision");
    deploy(&t, &[settings("green")], json!({})).wait_revision(2);
    deploy(&t, &[settings("red")], json!({})).wait_revision(3);
    assert_contains(&t.evenkeel("rollback web --to 9 --reason=typo").failure(), "there is no revision 9");
    operator.assert_still(|| web.poke());

    t.evenkeel("suspend web").success();
    let report = t.evenkeel("rollback chartrelease/web --reason=first -o json").json();
    assert_eq!([&report["held"], &report["revision"], &colour(&t)], [&json!(true), &json!(4), &json!("green")]);
    t.evenkeel("rollback web --reason=second").success();
    assert_eq!(colour(&t), "blue");
    t.evenkeel("rollback web --to 2 --reason=third").success();
    assert_eq!(colour(&t), "green");

    assert_contains(&t.evenkeel("resume web").success(), "revision 6, ready; Held");
    assert_contains(&t.evenkeel("resume web").success(), "revision 7, ready");
    assert_eq!(
        (colour(&t), web.condition("Held"), web.field("/spec/suspend")),
        (json!("red"), Value::Null, json!(false))
    );
    operator.assert_still(|| web.poke());
}

#[test]
fn a_hold_stops_an_upgrade_that_hangs_in_a_hook() {
    let (t, _operator) = start();
    let web = deploy(&t, &[settings("blue")], json!({}));
    web.wait_revision(1);
    deploy(&t, &[settings("red"), hook("post-upgrade", whose_pods("hold", job("check", "one")))], json!({}));
    t.object("Job", "check").wait_exists();
    t.evenkeel("rollback web --reason=hangs").success();
    assert_eq!(t.revisions("web"), ["1 superseded", "2 failed", "3 deployed"]);
    assert_eq!(colour(&t), "blue");
}

#[test]
fn the_upgrade_that_a_hold_undid_waits_for_a_person_once_the_pin_is_lost() {
    let (t, mut operator) = start();
    let web = deploy(&t, &[settings("blue")], json!({}));
    web.wait_revision(1);
    deploy(&t, &[settings("red")], json!({})).wait_revision(2);
    t.evenkeel("rollback web --reason=red").success();
    operator.settle();
    t.pin("web").delete();
    operator.restart();
    let plan = wait_plan(&web, "Approval");
    assert_eq!(colour(&t), "blue");
    approve(&web, &plan);
    web.wait_revision(4);
    assert_eq!(colour(&t), "red");
}

#[test]
fn a_rollback_takes_an_object_that_belongs_to_no_release_and_never_another_releases() {
    let (t, _operator) = start();
    let extra = |word: &str| config_map("extra", json!({"word": word}));
    deploy(&t, &[settings("blue"), extra("ours")], json!({})).wait_revision(1);
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(2);

    let other = t.release("other", json!({"chart": {"name": "any"}, "values": {"objects": [extra("theirs")]}}));
    other.wait_revision(1);
    assert_contains(&t.evenkeel("rollback web --reason=red").failure(), "belongs to the release");
    let live = t.object("ConfigMap", "extra");
    assert_eq!([live.field("/data/word"), colour(&t)], ["theirs", "red"]);
    t.evenkeel("resume web").success();
    remove(&other);

    let uid = t.apply(&extra("by hand").to_string()).uid();
    assert_contains(&t.evenkeel("rollback web --reason=red").success(), "revision 3, ready");
    assert_eq!([live.field("/data/word"), colour(&t)], ["ours", "blue"]);
    assert_eq!(live.uid(), uid);
    t.evenkeel("resume web").success();
    live.wait_gone();
}
