//! Plans, approvals and windows.

use jiff::{SignedDuration, Timestamp};

use super::*;

fn edition(t: &Scenario, number: u32) -> Vec<Value> {
    let fields: &[&str] = if number == 1 { &["colour", "size"] } else { &["size"] };
    let selector = json!({"tier": format!("t{number}")});
    let agent =
        json!({"spec": {"selector": {"matchLabels": selector}, "template": {"metadata": {"labels": selector}}}});
    let mut objects = vec![
        workload("Deployment", "app", &format!("image-{number}")),
        with(workload("DaemonSet", "agent", "one"), agent),
        crd(t, "Thing", fields),
        hook("pre-upgrade", job("migrate", "one")),
        hook("pre-rollback", job("unrelated", "one")),
    ];
    objects.push(if number == 1 { claim("data") } else { settings("violet") });
    objects
}

#[test]
fn a_plan_says_what_would_happen_rests_through_a_restart_and_is_applied_as_planned() {
    let t = Scenario::new();
    let stamp =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: stamp}, data: {at: '{{ now | date \"15:04:05.000\" }}'}}";
    any_chart(&t, &[("templates/passwords.yaml", PASSWORDS), ("templates/stamp.yaml", stamp)]);
    let mut operator = t.start_operator();
    let spec =
        with(manual(), json!({"onImmutable": "Recreate", "generatedValues": "Regenerate", "volumeClaims": "Prune"}));
    let web = deploy(&t, &edition(&t, 1), spec.clone());
    web.wait_revision(1);

    let mark = operator.mark();
    let plan = wait_plan(&deploy(&t, &edition(&t, 2), spec), "Approval");
    let things = format!("things.{}.example.com", t.namespace);
    let summary =
        |change: &Value| format!("{} {} {}", change["change"], change["name"], change["paths"][0]).replace('"', "");
    assert_eq!(
        Vec::from_iter(plan["changes"].as_array().unwrap().iter().map(summary)),
        [
            "Added settings null".into(),
            format!("Changed {things} /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour"),
            "Changed agent /spec/selector/matchLabels/tier".into(),
            format!("Changed app {IMAGE}"),
            "Removed data null".into(),
        ]
    );
    assert_eq!([&plan["reason"], &plan["chartVersion"]], ["SpecChanged", "1.0.0"]);
    assert_eq!(plan["restarts"], json!(["DaemonSet/agent", "Deployment/app"]));
    assert_eq!(plan["regenerates"], json!(["ConfigMap/stamp", "Secret/passwords"]));
    assert_eq!(plan["hooks"], json!(["Job/migrate"]));
    assert_eq!(
        plan["warnings"],
        json!([
            "DaemonSet/agent changes an immutable field (spec.selector), so it is deleted and created again",
            format!("CustomResourceDefinition/{things} drops spec.colour"),
            "PersistentVolumeClaim/data is deleted, and its data may go with it",
        ])
    );
    let status = web.field("/status").to_string();
    assert!(!status.contains("image-2") && !status.contains("violet"), "{status}");
    assert_contains(web.condition("UpgradePending")["message"].as_str().unwrap(), plan["id"].as_str().unwrap());
    assert_eq!(web.condition("Ready")["reason"], "UpgradePending");
    assert_eq!(changes(&operator.writes_since(mark)), [""; 0]);

    operator.assert_still(|| approve(&web, &json!({"id": "000000000000"})));
    let (mark, planned) = (operator.settle(), Timestamp::now());
    operator.restart();
    operator.wait_leading();
    operator.assert_still(|| web.poke());
    operator.assert_no_writes_since(mark);
    assert_eq!(web.field("/status/plan"), plan);

    approve(&web, &plan);
    let status = web.wait_revision(2);
    assert_eq!([&status["plan"], &web.condition("UpgradePending")], [&Value::Null; 2]);
    let rendered_at = t.object("ConfigMap", "stamp").field("/data/at");
    let age =
        planned.to_zoned(jiff::tz::TimeZone::UTC).time().duration_since(rendered_at.as_str().unwrap().parse().unwrap());
    assert!(age.is_positive() || age < SignedDuration::from_hours(-23), "it was rendered again: {age}");
    operator.assert_still(|| web.poke());
}

#[test]
fn an_approval_fits_only_its_own_plan_and_nothing_but_an_upgrade_waits() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let operator = t.start_operator();
    let refer = |colour: &str| {
        t.apply(
            &config_map("values", json!({"values.yaml": json!({"objects": [settings(colour)]}).to_string()}))
                .to_string(),
        )
    };
    refer("blue");
    let spec = json!({"chart": {"name": "any"}, "valuesFrom": [{"kind": "ConfigMap", "name": "values"}]});
    let web = t.release("web", with(manual(), spec));
    web.wait_revision(1);

    refer("red");
    let red = wait_plan(&web, "Approval");
    assert_eq!([&red["reason"], &web.condition("Ready")["status"]], ["ValuesChanged", "True"]);
    refer("green");
    let green = wait_plan_other_than(&web, "Approval", &red);
    operator.assert_still(|| approve(&web, &red));
    assert_repaired_to(&t, "blue");

    // Someone else's revision is undone at once, with what was deployed and not with what waits.
    t.helm4(&format!(
        "upgrade web {} {}",
        t.charts_dir().join("any-1.0.0").display(),
        values_flag(&t, &[settings("pink")])
    ))
    .success();
    web.wait_revision(3);
    assert_eq!((colour(&t), &reasons(&web)[0]), (json!("blue"), &"Reverted".to_owned()));
    assert_eq!(wait_plan(&web, "Approval")["id"], green["id"]);
    approve(&web, &green);
    web.wait_revision(4);

    // The approval that is still there doesn't fit a later plan for the same manifest.
    refer("blue");
    let blue = wait_plan(&web, "Approval");
    web.patch(json!({"spec": {"upgrades": null}}));
    web.wait_revision(5);
    web.patch(json!({"spec": manual()}));
    web.wait_revision(5);
    refer("green");
    assert_ne!(wait_plan_other_than(&web, "Approval", &blue)["id"], green["id"]);
    refer("blue");
    web.wait_field("/status/plan", Value::Null);
    assert_eq!(web.field("/status/revision"), 5);
}

#[test]
fn an_upgrade_waits_for_its_approval_and_for_its_window() {
    let (t, operator) = start();
    let window = |from: i64, to: i64| {
        let time = |hours| {
            (Timestamp::now() + SignedDuration::from_hours(hours))
                .in_tz("Asia/Kolkata")
                .unwrap()
                .strftime("%H:%M")
                .to_string()
        };
        json!({"upgrades": {"approval": "Manual", "windows": [{"start": time(from), "end": time(to), "timeZone": "Asia/Kolkata"}]}})
    };
    let closed = window(2, 4);
    let web = deploy(&t, &[settings("blue")], closed.clone());
    web.wait_revision(1);
    let plan = wait_plan(&deploy(&t, &[settings("red")], closed), "Approval");
    assert_contains(&t.evenkeel(&format!("approve web --plan {}", plan["id"].as_str().unwrap())).success(), "window");
    let waiting = wait_plan(&web, "Window");
    let opens: Timestamp = waiting["notBefore"].as_str().unwrap().parse().unwrap();
    assert_eq!((&waiting["id"], (opens.duration_since(Timestamp::now()).as_mins() + 30) / 60), (&plan["id"], 2));
    operator.assert_still(|| web.poke());

    deploy(&t, &[settings("red")], window(-1, 1)).wait_revision(2);
    web.patch(
        json!({"spec": {"upgrades": {"windows": [{"start": "01:00", "end": "02:00", "timeZone": "Mars/Olympus"}]}}}),
    );
    assert_contains(&web.wait_reason("Stalled", "InvalidSpec"), "Mars/Olympus");
}

#[test]
fn a_suspension_and_a_dependency_show_the_plan_that_they_hold_back_and_write_only_status() {
    let t = Scenario::new();
    any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
    let operator = t.start_operator();
    let web = deploy(&t, &[settings("blue")], json!({}));
    web.wait_revision(1);
    let mark = operator.settle();
    let suspended = wait_plan(&deploy(&t, &[settings("red")], json!({"suspend": true})), "Suspension");
    assert_eq!(
        suspended["changes"],
        json!([{"kind": "ConfigMap", "name": "settings", "change": "Changed", "paths": ["/data/colour"]}])
    );
    let waiting = wait_plan(&deploy(&t, &[settings("red")], json!({"dependsOn": [{"name": "db"}]})), "Dependency");
    assert_eq!(waiting["id"], suspended["id"]);
    operator.assert_still(|| web.poke());
    assert!(operator.writes_since(mark).iter().all(|write| write.resource == "chartreleases/status"));
}

#[test]
fn a_change_under_crds_alone_waits_for_approval_and_takes_no_revision() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[("crds/thing.yaml", &crd(&t, "Thing", &["colour", "size"]).to_string())]);
    let operator = t.start_operator();
    let web = deploy(&t, &[settings("blue")], manual());
    web.wait_revision(1);
    let things = live(&t, &crd(&t, "Thing", &[]));
    let has_colour = || things.get()["spec"].to_string().contains("colour");

    chart.write("crds/thing.yaml", &crd(&t, "Thing", &["size"]).to_string());
    let plan = wait_plan(&web, "Approval");
    assert_eq!(plan["warnings"], json!([format!("{things} drops spec.colour")]));
    operator.assert_still(|| web.poke());
    assert!(has_colour());
    approve(&web, &plan);
    web.wait_field("/status/plan", Value::Null);
    assert_eq!((has_colour(), t.revisions("web").len()), (false, 1));
}

#[test]
fn a_setting_that_leaves_a_crd_waits_for_approval_too() {
    let t = Scenario::new();
    let things = crd(&t, "Thing", &["size"]);
    let listed = with(things.clone(), json!({"spec": {"names": {"categories": ["toys"]}}}));
    let chart = any_chart(&t, &[("crds/thing.yaml", &listed.to_string())]);
    let _operator = t.start_operator();
    let web = deploy(&t, &[settings("blue")], manual());
    web.wait_revision(1);
    chart.write("crds/thing.yaml", &things.to_string());
    let plan = wait_plan(&web, "Approval");
    assert_eq!(plan["changes"][0]["paths"], json!(["/spec/names/categories"]));
    assert_eq!(live(&t, &things).field("/spec/names/categories"), json!(["toys"]));
    approve(&web, &plan);
    live(&t, &things).wait_field("/spec/names/categories", Value::Null);
}

#[test]
fn the_upgrade_that_adopts_a_release_waits_too_and_deleting_the_resource_meanwhile_leaves_the_release() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
    t.helm3(&format!("install web {chart} {}", values_flag(&t, &[settings("blue")]))).success();
    let mut operator = t.start_operator();
    let spec = with(manual(), json!({"adoptionPolicy": "Release"}));
    let web = deploy(&t, &[settings("red")], spec.clone());
    assert_eq!(wait_plan(&web, "Approval")["reason"], "Adopted");
    remove(&web);
    assert_eq!((t.revisions("web"), colour(&t)), (vec!["1 deployed".to_owned()], json!("blue")));
    assert!(!t.object("Secret", &format!("evenkeel.pin.{}.web", t.namespace)).exists());

    let plan = wait_plan(&deploy(&t, &[settings("red")], spec), "Approval");
    operator.restart();
    approve(&web, &plan);
    web.wait_revision(2);
}

#[test]
fn an_approved_upgrade_is_still_rolled_back_while_the_next_one_waits() {
    let (t, _operator) = start();
    let spec = with(manual(), json!({"onFailure": "Rollback", "timeout": "1h"}));
    let web = deploy(&t, &[settings("blue")], spec.clone());
    web.wait_revision(1);
    let stuck = whose_pods("hold", workload("Deployment", "app", "one"));
    let first = wait_plan(
        &deploy(
            &t,
            &[settings("red"), hook("post-upgrade", whose_pods("hold", job("check", "one"))), stuck],
            spec.clone(),
        ),
        "Approval",
    );
    approve(&web, &first);
    t.object("Job", "check").wait_exists();

    deploy(&t, &[settings("green")], spec);
    set_outcome(&t, "job-name=check", Some("fail"));
    web.wait_field("/status/revision", 3);
    wait_plan_other_than(&web, "Approval", &first);
    assert_eq!(
        (reasons(&web), colour(&t)),
        (["RolledBack", "SpecChanged", "Installed"].map(String::from).into(), json!("blue"))
    );
}
