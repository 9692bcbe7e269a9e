//! Many releases under one operator: who goes first, and that the requests which they share or spare hide nothing.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::support::*;

/// More than the turns of an operator with a concurrency of 2, those for slow releases included.
const CROWD: usize = 24;

fn spec() -> Value {
    json!({"chart": {"name": "web"}})
}

fn with_chart() -> (Scenario, ChartFolder) {
    let t = Scenario::new();
    let chart = t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    (t, chart)
}

fn crowd(t: &Scenario) -> Vec<Object> {
    (0..CROWD).map(|index| t.release(&format!("crowd{index}"), spec())).collect()
}

/// Leaves each of the crowd's passes without an answer to its first request. Returns how many have begun.
fn hang_crowd(operator: &Operator) -> impl Fn() -> usize + use<> {
    let begun = Arc::new(Mutex::new(HashSet::new()));
    let noted = begun.clone();
    operator.proxy().intercept(move |call| {
        if !call.uri.contains(".crowd") {
            return Verdict::Pass;
        }
        noted.lock().insert(call.uri.clone());
        Verdict::Hang
    });
    move || begun.lock().len()
}

fn lists_of_records(operator: &Operator, mark: Mark) -> usize {
    operator.requests_since(mark).iter().filter(|request| request.uri.contains("owner%3Dhelm%2Cname")).count()
}

#[test]
fn a_repair_does_not_queue_behind_installs() {
    let (t, _) = with_chart();
    let operator = t.operator().proxied().flag("--concurrency", "2").start();
    t.release("web", spec()).wait_revision(1);
    operator.settle();
    let begun = hang_crowd(&operator);
    crowd(&t);
    eventually("every turn to be taken", || begun() >= 2);

    let settings = t.object("ConfigMap", "web");
    settings.patch(json!({"data": {"colour": "mud"}}));
    settings.wait_field("/data/colour", "blue");
    assert!(begun() < CROWD);
}

#[test]
fn a_persons_change_goes_ahead_of_the_verification_after_a_start() {
    let (t, _) = with_chart();
    let mut operator = t.operator().proxied().flag("--concurrency", "2").start();
    let web = t.release("web", spec());
    crowd(&t).iter().chain([&web]).for_each(|release| drop(release.wait_revision(1)));
    operator.settle();
    let begun = hang_crowd(&operator);
    operator.restart();
    eventually("the verification to begin", || begun() > 0);

    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    assert!(begun() < CROWD);
}

#[test]
fn a_release_at_rest_is_verified_without_a_list_and_a_silent_watch_hides_no_revision() {
    let (t, chart) = with_chart();
    let operator = t.operator().proxied().start();
    let web = t.release("web", spec());
    web.wait_revision(1);
    let mark = operator.settle();
    web.poke();
    eventually("a pass", || operator.requests_since(mark).iter().any(Request::is_read));
    operator.settle();
    assert_eq!(lists_of_records(&operator, mark), 0);

    operator.proxy().drop_events(|event| event.contains("sh.helm.release"));
    t.helm4(&format!("upgrade web {chart} --set colour=red")).success();
    web.poke();
    assert_eq!(web.wait_revision(3)["history"][0]["reason"], "Reverted");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 superseded", "3 deployed"]);
}

#[test]
fn a_silent_watch_hides_no_history_that_has_moved_past_the_last_revision() {
    let (t, chart) = with_chart();
    let operator = t.operator().proxied().start();
    let web = t.release("web", spec());
    web.wait_revision(1);
    operator.settle();
    operator.proxy().drop_events(|event| event.contains("sh.helm.release"));
    // Or the upgrades' changes to the object would wake the operator between them.
    operator.signal(Signal::STOP);
    for _ in 0..3 {
        t.helm4(&format!("upgrade web {chart} --set colour=red --history-max 2")).success();
    }
    assert_eq!(t.revisions("web"), ["3 superseded", "4 deployed"]);
    operator.signal(Signal::CONT);
    web.poke();
    web.wait_revision(5);
}

#[test]
fn an_install_that_loses_the_race_for_the_first_record_takes_nothing_over() {
    let (t, chart) = with_chart();
    let operator = t.operator().proxied().start();
    let (rival, mut install) = (t.clone(), Some(format!("install web {chart} --set colour=red")));
    operator.proxy().intercept(move |call| {
        if let Some(install) = install.take_if(|_| call.is_write() && call.body.contains("helm.sh/release.v1")) {
            rival.helm4(&install).success();
        }
        Verdict::Pass
    });
    t.release("web", spec()).wait_reason("Stalled", "Conflict");
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

#[test]
fn an_install_takes_over_no_later_record_that_has_appeared_after_its_checks() {
    let (t, chart) = with_chart();
    let operator = t.operator().proxied().start();
    let (rival, mut upgrade) = (t.clone(), Some(format!("upgrade --install web {chart}")));
    operator.proxy().intercept(move |call| {
        if let Some(upgrade) = upgrade.take_if(|_| call.is_write() && call.body.contains("evenkeel.dev/pin")) {
            for _ in 0..2 {
                rival.helm4(&upgrade).success();
            }
            rival.object("Secret", "sh.helm.release.v1.web.v1").delete();
        }
        Verdict::Pass
    });
    t.release("web", spec()).wait_reason("Stalled", "Conflict");
    assert_eq!(t.revisions("web"), ["2 deployed"]);
}

#[test]
fn a_silent_watch_never_lets_an_install_go_over_a_release_that_has_lost_its_first_record() {
    let (t, chart) = with_chart();
    let operator = t.operator().proxied().start();
    t.release("first", spec()).wait_revision(1);
    operator.proxy().drop_events(|event| event.contains("sh.helm.release"));
    for _ in 0..2 {
        t.helm4(&format!("upgrade --install web {chart}")).success();
    }
    t.object("Secret", "sh.helm.release.v1.web.v1").delete();

    crowd(&t);
    assert_eq!(t.release("web", spec()).wait_condition("Stalled", "True")["reason"], "Conflict");
    assert_eq!(t.revisions("web"), ["2 deployed"]);
}

#[test]
fn releases_that_are_installed_together_share_no_check_that_one_of_them_would_fail() {
    let t = Scenario::new();
    let template = format!("{SETTINGS}immutable: {{{{ .Values.immutable | default false }}}}\n");
    t.chart("web", "1.0.0", &[("templates/settings.yaml", &template)]);
    t.apply(
        "
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules:
- {apiGroups: [''], resources: [secrets], verbs: ['*']}
- {apiGroups: [''], resources: [configmaps], verbs: [get, create]}
- {apiGroups: [''], resources: [configmaps], verbs: [patch], resourceNames: [entitled]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: $NS}]
",
    );
    let mut others = crowd(&t);
    others.push(t.release("entitled", json!({"chart": {"name": "web"}, "serviceAccountName": "reader"})));
    let mistyped = t.release("mistyped", json!({"chart": {"name": "web"}, "values": {"immutable": "perhaps"}}));
    let unentitled = t.release("unentitled", json!({"chart": {"name": "web"}, "serviceAccountName": "reader"}));
    let _operator = t.operator().flag("--concurrency", "1").start();

    others.iter().for_each(|release| drop(release.wait_revision(1)));
    assert_eq!(mistyped.wait_condition("Reconciled", "False")["reason"], "InvalidManifest");
    assert_eq!(unentitled.wait_condition("Reconciled", "False")["reason"], "Forbidden");
    assert_eq!([t.revisions("mistyped"), t.revisions("unentitled")], [[""; 0]; 2]);
}
