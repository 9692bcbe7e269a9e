//! Two operators with different namespaces, and so with different Leases and pins.

use crate::flux;
use crate::flux::helm_release::{Flux, wait_for};
use crate::support::*;

const DRAWN: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }} }, stringData: {a: x{{ randAlphaNum 16 }} }}";
const OPERATOR: &str = "/metadata/annotations/evenkeel.dev~1operator";

#[test]
fn an_operator_on_a_laptop_writes_nothing_until_the_installed_one_has_stopped() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/secret.yaml", DRAWN)]);
    let mut installed = t.start_operator();
    let [web, old] = ["web", "old"].map(|name| t.release(name, json!({"chart": {"name": "web"}})));
    web.wait_revision(1);
    old.wait_revision(1);
    assert_eq!(web.field(OPERATOR), t.namespace);
    // An earlier version wrote neither annotation.
    old.patch(json!({"metadata": {"annotations": null}}));
    t.object("Lease", "evenkeel").patch(json!({"metadata": {"annotations": null}}));

    let home = t.another_namespace("laptop");
    let laptop = home.operator().flag("--trusted-namespaces", "*").start();
    eventually("both to be left alone", || laptop.log().matches("is left to it").count() == 2);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    t.object("ConfigMap", "old").delete();
    t.object("ConfigMap", "old").wait_exists();
    laptop.assert_no_writes_since(Mark::default());
    assert_eq!((t.revisions("web").len(), old.field(OPERATOR)), (2, Value::Null));

    let password = t.object("Secret", "web").field("/data/a");
    installed.terminate();
    for release in [&web, &old] {
        release.wait_field(OPERATOR, home.namespace.as_str());
        release.wait_field("/status/history/0/reason", "Adopted");
    }
    assert_eq!((t.revisions("web").len(), t.object("Secret", "web").field("/data/a")), (2, password));

    let mark = laptop.settle();
    installed.restart();
    eventually("both to be left alone", || installed.log().matches("is left to it").count() == 2);
    web.patch(json!({"spec": {"values": {"colour": "green"}}}));
    web.wait_revision(3);
    old.delete();
    old.wait_gone();
    installed.assert_no_writes_since(mark);
}

#[test]
fn with_the_kinds_split_between_two_operators_neither_takes_the_others_object() {
    let t = flux::scenario();
    let common = SETTINGS.replace("{{ .Release.Name }}", "common");
    t.chart("web", "1.0.0", &[("templates/settings.yaml", &common)]);
    let _for_chart_releases = t.another_namespace("other").operator().flag("--trusted-namespaces", "*").start();
    t.release("ours", json!({"chart": {"name": "web"}})).wait_revision(1);
    let before = t.object("ConfigMap", "common").get();

    let flux = Flux::on(t.clone(), |launch| launch);
    flux.publish("1.0.1", &[("templates/settings.yaml", &common)]);
    let theirs = flux.release("theirs", json!({"values": {"colour": "red"}}));
    assert_contains(&wait_for(&theirs, "Ready", "InstallFailed"), "ConfigMap/common belongs to the release");
    theirs.delete();
    theirs.wait_gone();
    assert_eq!(t.object("ConfigMap", "common").get(), before);
}
