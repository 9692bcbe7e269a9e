//! When a revision is made, and above all when it is not.

use crate::support::*;

const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
      - {name: main, image: none, resources: {limits: {cpu: 1000m}}}
";

/// A release `web` of a ConfigMap and a Deployment, at revision 1.
fn install(t: &Scenario) -> (Object, ChartFolder) {
    let chart =
        t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/workload.yaml", WORKLOAD)]);
    (t.release("web", json!({"chart": {"name": "web"}})), chart)
}

fn set_colour(web: &Object, colour: &str) {
    web.patch(json!({"spec": {"values": {"colour": colour}}}));
}

fn reasons(status: &Value) -> Vec<&str> {
    status["history"].as_array().unwrap().iter().map(|entry| entry["reason"].as_str().unwrap()).collect()
}

#[test]
fn a_hundred_pokes_make_no_revision_and_no_write() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let operator = t.start_operator();
    web.wait_revision(1);

    operator.assert_still(|| {
        for _ in 0..100 {
            let passes = operator.metric("evenkeel_reconciles_total");
            web.poke();
            eventually("a pass over the poked resource", || operator.metric("evenkeel_reconciles_total") > passes);
        }
    });
    for helm in [Program::Helm3, Program::Helm4] {
        assert_eq!(t.run(helm, "history web -o json").json().as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_wiped_status_is_rebuilt_and_nothing_else_is_written() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let operator = t.start_operator();
    web.wait_revision(1);
    set_colour(&web, "red");
    let mut before = web.wait_revision(2);
    // Only status knows for how long an earlier revision was ready.
    before["history"][1].as_object_mut().unwrap().remove("ready").unwrap();

    let mark = operator.settle();
    web.patch_subresource("status", json!({"status": null}));
    let after = web.wait_revision(2);
    operator.settle();

    for field in ["manifestHash", "chartVersion", "observedGeneration", "history"] {
        assert_eq!(after[field], before[field], "{field}");
    }
    let written: Vec<_> = operator.writes_since(mark).into_iter().map(|write| write.resource).collect();
    assert_eq!(written, ["chartreleases/status"]);
}

#[test]
fn a_relist_makes_no_write_and_the_next_change_is_still_seen() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let operator = t.operator().proxied().start();
    web.wait_revision(1);

    operator.assert_still(|| {
        let mark = operator.mark();
        operator.proxy().expire_watches();
        eventually("a relist", || {
            operator
                .requests_since(mark)
                .iter()
                .any(|request| request.verb == "list" && request.resource == "chartreleases")
        });
    });
    set_colour(&web, "red");
    web.wait_revision(2);
}

#[test]
fn a_restart_after_kill_9_makes_no_write() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let mut operator = t.start_operator();
    web.wait_revision(1);

    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    web.poke();
    operator.assert_no_writes_since(mark);
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

#[test]
fn a_change_made_while_the_operator_was_down_is_one_revision() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let mut operator = t.start_operator();
    web.wait_revision(1);

    operator.kill();
    set_colour(&web, "red");
    set_colour(&web, "green");
    operator.restart();
    assert_eq!(web.wait_revision(2)["history"][0]["generation"], 3);
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "green");
}

#[test]
fn each_change_of_values_makes_exactly_one_revision_with_its_cause() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let operator = t.start_operator();
    let first = web.wait_revision(1);

    for (revision, colour) in (2..).zip(["red", "green", "blue"]) {
        set_colour(&web, colour);
        let newest = &web.wait_revision(revision)["history"][0];
        assert_eq!(newest["summary"], "ConfigMap/web changed");
        assert_eq!(newest["generation"], revision);
        assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), colour);
    }
    operator.assert_still(|| web.poke());

    let last = web.field("/status");
    assert_eq!(reasons(&last), ["SpecChanged", "SpecChanged", "SpecChanged", "Installed"]);
    assert_eq!(t.revisions("web"), ["1 superseded", "2 superseded", "3 superseded", "4 deployed"]);
    assert_eq!(last["manifestHash"], first["manifestHash"], "blue is the default colour");
    assert_ne!(last["history"][1]["manifestHash"], first["manifestHash"]);
    assert_eq!(t.object("Deployment", "web").field("/metadata/generation"), 1);
    assert_eq!(web.events().len(), 4, "one Event for each revision: {:#?}", web.events());
}

#[test]
fn reapplying_makes_no_revision_but_an_unused_value_makes_one() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let operator = t.start_operator();
    let first = web.wait_revision(1);

    operator.assert_still(|| drop(t.release("web", json!({"chart": {"name": "web"}}))));

    web.patch(json!({"spec": {"values": {"unused": 1}}}));
    assert_eq!(web.wait_revision(2)["manifestHash"], first["manifestHash"]);
    assert_eq!(t.helm4("get values web -o json").json(), json!({"unused": 1}));
}

#[test]
fn a_change_of_history_limit_moves_only_the_observed_generation() {
    let t = Scenario::new();
    let (web, _) = install(&t);
    let operator = t.start_operator();
    web.wait_revision(1);

    let mark = operator.settle();
    web.patch(json!({"spec": {"historyLimit": 5}}));
    assert_eq!(web.wait_revision(1)["observedGeneration"], 2);
    operator.settle();
    let written: Vec<_> = operator.writes_since(mark).into_iter().map(|write| write.resource).collect();
    assert_eq!(written, ["chartreleases/status"]);
}

#[test]
fn the_history_limit_prunes_records_and_status_as_helm_prunes() {
    let t = Scenario::new();
    let chart = t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}, "historyLimit": 2}));
    web.wait_revision(1);
    t.helm4(&format!("install twin {chart}")).success();

    for (revision, colour) in (2..).zip(["red", "green", "grey"]) {
        set_colour(&web, colour);
        t.helm4(&format!("upgrade twin {chart} --history-max 2 --set colour={colour}")).success();
        assert_eq!(web.wait_revision(revision)["history"].as_array().unwrap().len(), 2);
        assert_eq!(t.revisions("web"), t.revisions("twin"));
    }
    assert_eq!(t.revisions("web"), ["3 superseded", "4 deployed"]);
}

#[test]
fn new_output_of_the_chart_makes_one_revision_under_an_unchanged_resource() {
    let t = Scenario::new();
    let (web, chart) = install(&t);
    let operator = t.start_operator();
    web.wait_revision(1);

    chart.write("templates/settings.yaml", &format!("{SETTINGS}  size: large\n"));
    let status = web.wait_revision(2);
    assert_eq!(reasons(&status), ["ChartChanged", "Installed"]);
    assert_eq!(status["observedGeneration"], 1);
    assert_eq!(t.object("ConfigMap", "web").field("/data/size"), "large");
    operator.assert_still(|| web.poke());
}

#[test]
fn comments_layout_and_order_in_the_chart_make_no_revision() {
    let t = Scenario::new();
    let (web, chart) = install(&t);
    let mut operator = t.start_operator();
    web.wait_revision(1);

    let mark = operator.settle();
    operator.kill();
    let reordered = "# Settings\ndata: {colour: blue}\n\nmetadata: {name: 'web'}\nkind: ConfigMap\napiVersion: v1\n";
    chart.write("templates/workload.yaml", &format!("{WORKLOAD}---\n{reordered}"));
    chart.write("templates/settings.yaml", "");
    operator.restart();
    operator.wait_leading();
    operator.settle();

    assert_eq!(t.revisions("web"), ["1 deployed"]);
    let writes = operator.writes_since(mark);
    assert!(
        writes.iter().all(|write| write.resource == "secrets" && !write.name.starts_with("sh.helm")),
        "{writes:#?}"
    );
}

#[test]
fn a_range_follows_the_newest_chart_that_matches_it() {
    let t = Scenario::new();
    let publish =
        |version| t.chart("web", version, &[("templates/settings.yaml", &format!("{SETTINGS}  version: {version}\n"))]);
    publish("1.2.0");
    publish("2.0.0");
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web", "version": "1.x"}}));
    assert_eq!(web.wait_revision(1)["chartVersion"], "1.2.0");

    let archived = t.scratch().join("unpacked");
    std::fs::create_dir_all(archived.join("templates")).unwrap();
    std::fs::write(archived.join("Chart.yaml"), "{apiVersion: v2, name: web, version: 1.10.0}").unwrap();
    std::fs::write(archived.join("templates/settings.yaml"), SETTINGS).unwrap();
    // The archive arrives in one step, so that the operator never reads half of it.
    t.helm4(&format!("package {} --destination {}/deep/down", archived.display(), t.scratch().display())).success();
    std::fs::rename(t.scratch().join("deep"), t.charts_dir().join("deep")).unwrap();
    let status = web.wait_revision(2);
    assert_eq!(status["chartVersion"], "1.10.0");
    assert_eq!(reasons(&status), ["ChartChanged", "Installed"]);
}
