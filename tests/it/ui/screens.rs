//! Each screen and each action, in a real browser.

use super::browser::Browser;
use super::*;
use crate::lifecycle::{plant_record, set_outcome};

const NAMES: &str = ".releases tbody th a";
const HOSTILE: &str = "<img src=x onerror=alert(1)><b id=injected>";

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_list_puts_trouble_first_keeps_its_filter_in_the_address_and_follows_changes() {
    let (t, _operator) = start();
    let (ui, browser) = (Ui::of(&t, None, ""), Browser::start());
    browser.open(&ui.address.url("/"));
    browser.wait_text("#empty", "There are no releases yet");
    browser.assert_is_usable("empty");
    let [_, shop, _] = ["api", "shop", "web"].map(|name| install(&t, name, json!({})));
    browser.wait_texts(NAMES, &["api", "shop", "web"]);
    plan(&shop, json!({"colour": "red"}));
    set_outcome(&t, "app=web", Some("fail"));
    browser.wait_texts(NAMES, &["web", "shop", "api"]);
    browser.wait_texts(".states", &["✕ Unhealthy", "◆ Needs approval", "✓ Ready"]);
    browser.assert_is_usable("list");

    browser.type_into("#q", "we");
    browser.wait_texts(NAMES, &["web"]);
    browser.run("document.body.style.minHeight = '3000px'; scrollTo(0, 120)", "");
    set_outcome(&t, "app=web", Some("succeed"));
    browser.wait_texts(".states", &["✓ Ready"]);
    assert_eq!(browser.run("return [document.activeElement.id, q.value, scrollY]", ""), json!(["q", "we", 120]));
    browser.click("#state option[value=pending]");
    browser.wait_text("#empty", "No release matches");
    let address = browser.run("return location.href", "");
    assert_contains(address.as_str().unwrap(), "/?q=we&state=pending&token=");
    browser.open(&address.as_str().unwrap().replace("q=we", "q=sh"));
    browser.wait_texts(NAMES, &["shop"]);

    drop(ui);
    browser.wait_text("#offline", "has lost its server");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn plans_are_read_and_approved_and_one_that_has_changed_is_refused() {
    let t = Scenario::new();
    let extra = "{{ if not .Values.lean }}{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}-extra}}{{ end }}";
    t.chart("app", "1.0.0", &[APP[0], APP[1], APP[2], ("templates/extra.yaml", extra)]);
    let _operator = t.start_operator();
    let [first, second, third] = ["first", "second", "third"].map(|name| install(&t, name, json!({})));
    let (ui, browser) = (Ui::of(&t, None, ""), Browser::start());
    browser.open(&ui.address.url("/plans"));
    browser.wait_text("#empty", "No plan waits");
    let old =
        plan(&first, json!({"colour": HOSTILE, "lean": true, "outcome": "pass", "hooks": {"pre-upgrade": "succeed"}}));
    browser.wait_text(".diff ins", HOSTILE);
    browser.wait_text(".dangers", "Deletes: ConfigMap/first-extra");
    browser.wait_text(".facts", "Deployment/first");
    browser.wait_text(".facts", "first-pre-upgrade");
    assert!(!browser.texts(".plan").concat().contains("couldn't be matched") && browser.texts("#injected").is_empty());
    browser.assert_is_usable("plans");

    let new = plan(&first, json!({"colour": "green", "outcome": null}));
    browser.wait_text(".stale", "This plan has changed");
    browser.wait_texts("button[name=only]", &[&format!("Approve {old}")]);
    browser.click("button[name=only]");
    browser.wait_text("#notice", &format!("has changed since you saw {old}"));
    browser.wait_text(".diff ins", "green");
    assert_eq!(first.field("/metadata/annotations/evenkeel.dev~1approve"), Value::Null);

    let ids = [&second, &third].map(|resource| plan(resource, json!({"colour": "red"})));
    browser.click(&format!("input[value$='{new}']"));
    browser.click(&format!("input[value$='{}']", ids[1]));
    browser.click("#approve-chosen");
    first.wait_revision(2);
    third.wait_revision(2);
    browser.wait_texts(".plan .id", &[&ids[0]]);
    // The Enter key presses the button.
    browser.type_into("button[name=only]", "\u{e007}");
    second.wait_revision(2);
    assert!(second.field("/status/history/0/approvedBy").is_string());
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_release_tells_its_story_and_is_rolled_back_suspended_and_resumed() {
    let (t, _operator) = start();
    install(&t, "db", json!({}));
    let web = install(&t, "web", json!({"values": {"colour": "blue"}, "dependsOn": [{"name": "db"}]}));
    install(&t, "later", json!({"upgrades": {"after": [{"name": "web", "soak": "1h"}]}}));
    t.evenkeel(&format!("approve web --plan {}", plan(&web, json!({"colour": "green"})))).success();
    web.patch(json!({"spec": {"upgrades": null, "values": {"colour": "red"}}}));
    web.wait_revision(3);
    t.object("ConfigMap", "web").patch(json!({"data": {"colour": "grey"}}));
    set_outcome(&t, "app=web", Some("fail"));
    let (ui, browser) = (Ui::of(&t, None, ""), Browser::start());
    browser.open(&ui.address.url("/?q=web&state=unhealthy"));
    browser.click(NAMES);
    browser.wait_text("#revision-2", "(unverified)");
    browser.wait_text("#objects li:first-child", "Deployment/web has");
    browser.wait_text("#drift", "/data/colour");
    browser.wait_texts(".node a", &["db", "later"]);
    browser.click("#against-1");
    browser.click("#compare");
    browser.wait_text("#comparison .fields", "/data/colour: \"blue\" -> \"red\"");
    browser.run("scrollTo(0, 0)", "");
    browser.assert_is_usable("release");
    set_outcome(&t, "app=web", Some("succeed"));

    browser.click("#rollback");
    browser.wait_text("#preview", "From revision 3 to revision 2");
    browser.assert_is_usable("rollback");
    browser.type_into("#reason", HOSTILE);
    browser.click("#confirm");
    browser.wait_text("#why", &format!("holds the manifest of revision 2: {HOSTILE}"));
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "green");

    browser.type_into("#reason", "for the weekend");
    web.patch(json!({"spec": {"historyLimit": 9}}));
    web.wait_field("/status/observedGeneration", web.field("/metadata/generation"));
    browser.click("#suspend");
    browser.wait_text("h1", "Suspended");
    assert_eq!(web.field("/metadata/annotations/evenkeel.dev~1suspend-reason"), "for the weekend");
    browser.click("#resume");
    browser.wait_texts("#resume", &["End the hold"]);
    browser.click("#resume");
    web.wait_revision(5);
    assert!(browser.texts("#injected").is_empty());
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn someone_who_may_only_read_is_told_why_each_action_is_disabled() {
    let (t, _operator) = start();
    plan(&install(&t, "web", json!({})), json!({"colour": "red"}));
    t.kubectl("create role reader --verb get,list,watch --resource chartreleases").success();
    t.kubectl("create rolebinding reader --role reader --user reader").success();
    // The page finds out by itself that this user is confined to the kubeconfig's namespace.
    let reader = Ui::start(&t, &t.kubeconfig_of(&[("home", &t)], Some("reader")), "");
    let browser = Browser::start();
    for (ui, why) in
        [(reader, "You lack the right to patch this ChartRelease"), (Ui::of(&t, None, "--read-only"), "--read-only")]
    {
        browser.open(&ui.address.url(&format!("/release?{}", target(&t, "web"))));
        browser.wait_text("#refusal", why);
        browser.wait_text(".plan .refusal", why);
        assert_eq!(browser.texts("button:enabled"), ["Compare"]);
        browser.wait_text(".plan", "colour");
        assert_eq!(browser.texts("#banners").concat().contains("istiocnis"), why != "--read-only");
        browser.open("about:blank");
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_cluster_that_goes_down_is_shown_as_down_until_it_returns_and_hostile_text_stays_text() {
    let (t, _operator) = start();
    let other = Scenario::private().in_namespace(&t.namespace);
    other.create_namespace();
    other.chart("app", "2.0.0", &APP);
    let _other_operator = other.start_operator();
    let web = install(&t, "web", json!({}));
    install(&other, "web", json!({"chart": {"version": "2.0.0"}}));
    let name = "<b>far&away\"";
    let ui = Ui::start(
        &t,
        &t.kubeconfig_of(&[("home", &t), (name, &other)], None),
        &format!("--contexts home,<* -n {}", t.namespace),
    );
    let browser = Browser::start();
    browser.open(&ui.address.url("/"));
    browser.click(".switch a:last-child");
    browser.wait_texts(".grid td", &["1.0.0\n✓ Ready", "2.0.0\n✓ Ready"]);
    browser.assert_is_usable("grid");

    other.control_plane().stop_api_server();
    browser.wait_text("#banners", &format!("The cluster {name} is down"));
    browser.wait_texts(".grid td", &["1.0.0\n✓ Ready", "2.0.0\n? Unknown"]);
    browser.assert_is_usable("down");
    browser.click(".grid td:last-child a");
    browser.wait_text("#problem", "its cluster is down");
    block_on(other.control_plane().start_api_server()).unwrap();
    browser.wait_text("#timeline", "2.0.0");
    browser.wait_texts("#banners p", &[]);
    browser.wait_text("#scope", &t.namespace);

    // No kubelet keeps a log here, so the hook's last words are put into Helm's record, as the operator would.
    web.patch(json!({"spec": {"retries": 0, "values": {"hooks": {"pre-upgrade": "fail"}}}}));
    web.wait_condition("Stalled", "True");
    let mut record = t.records("web").pop().unwrap();
    let output = json!({"hook": "Pod/web-pre-upgrade", "lines": ["starting", format!("</pre>{HOSTILE}")]});
    record["hooks"][0]["last_run"]["evenkeel_output"] = output;
    plant_record(&t, "web", 2, record);
    browser.open(&ui.address.url(&format!("/release?{}", target(&t, "web"))));
    browser.wait_text("#log pre", &format!("starting\n</pre>{HOSTILE}"));
    assert!(browser.texts("#injected").is_empty());
    browser.assert_is_usable("hook");
}
