//! Who has approved, and `deploy/approvals`.

use std::process::Command;

use crate::flux::APP;
use crate::flux::helm_release::{helm_release, publish, wait_for, wait_released};
use crate::support::*;

/// Runs kubectl or Evenkeel as a user.
fn as_user(t: &Scenario, user: &str, program: &str, arguments: &[&str]) -> Output {
    let program =
        if program == "kubectl" { Program::Kubectl.path().unwrap() } else { env!("CARGO_BIN_EXE_evenkeel").into() };
    run(Command::new(program)
        .args(arguments)
        .env("KUBECONFIG", t.kubeconfig_of(&[("own", t)], Some(user)))
        .env("HOME", t.scratch()))
}

fn patch(t: &Scenario, user: &str, resource: &str, patch: Value) -> Output {
    as_user(t, user, "kubectl", &["patch", resource, "--type=merge", "-p", &patch.to_string()])
}

fn annotations(all: Value) -> Value {
    json!({"metadata": {"annotations": all}})
}

#[test]
fn the_approver_is_recorded_everywhere_and_is_unverified_without_the_policy() {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP);
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "app"}, "upgrades": {"approval": "Manual"}}));
    web.wait_revision(1);
    t.kubectl("create rolebinding jo --clusterrole cluster-admin --user jo@example.com").success();
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_field("/status/plan/waitsFor", "Approval");
    as_user(&t, "jo@example.com", "evenkeel", &["approve", "web", "--yes"]).success();
    assert_eq!(web.field("/status/history/0/approvedBy"), "jo@example.com");
    assert_contains(&t.helm3("history web").success(), "Upgrade complete: SpecChanged, approved by jo@example.com");
    eventually("the Event", || {
        web.events().iter().any(|event| event["message"].as_str().unwrap().contains("approved by jo@example.com"))
    });
    assert_contains(&t.evenkeel("why web").success(), "approved by jo@example.com (unverified");

    // The annotation stays, and a revision that took no approval doesn't get its name.
    web.patch(json!({"spec": {"upgrades": null, "values": {"colour": "green"}}}));
    web.wait_revision(3);
    assert_eq!(web.field("/status/history/0/approvedBy"), Value::Null);
}

#[test]
fn only_those_with_the_verb_get_past_an_approval_and_nobody_forges_a_name() {
    let t = Scenario::private();
    t.install_flux_crds();
    t.chart("app", "1.0.0", &APP);
    let sources = crate::flux::Sources::start();
    publish(&t, &sources, "app", "1.0.0", &APP);
    t.kubectl(concat!("apply -k ", env!("CARGO_MANIFEST_DIR"), "/deploy/approvals")).success();
    t.kubectl("create role editor --verb get,list,watch,create,update,patch,delete,deletecollection --resource chartreleases,helmreleases").success();
    t.kubectl("create rolebinding editor --role editor --user sam --user gitops --user jo").success();
    t.kubectl("create rolebinding approver --clusterrole evenkeel-approver --user jo").success();
    let _operator =
        t.operator().flag("--kinds", "chartrelease,helmrelease").flag("--flux-namespace", &t.namespace).start();

    let window = json!({"start": "00:00", "end": "24:00"});
    let stage = json!({"name": "other", "namespace": "first", "soak": "1h", "values": ["/a"]});
    let upgrades = json!({"approval": "Manual", "windows": [window], "after": [stage]});
    let apply = |colour: &str| {
        let spec = json!({"chart": {"name": "app"}, "values": {"colour": colour}, "upgrades": upgrades});
        let file = t.scratch().join("web.json");
        let resource = json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "metadata": {"name": "web"}, "spec": spec});
        std::fs::write(&file, resource.to_string()).unwrap();
        as_user(&t, "gitops", "kubectl", &["apply", "--server-side", "-f", file.to_str().unwrap()]).success();
    };
    apply("blue");
    let (web, flux) = (t.object("ChartRelease", "web"), helm_release(&t, "flux", json!({})));
    web.wait_revision(1);
    wait_released(&flux, 1);
    let policy = "# Ask first.\nupgrades: {approval: Manual}\n";
    patch(&t, "gitops", "hr/flux", annotations(json!({"evenkeel.dev/policy": policy}))).success();
    eventually("the policy", || {
        as_user(&t, "sam", "kubectl", &["delete", "hr/flux", "--dry-run=server"]).code != Some(0)
    });
    apply("red");
    patch(&t, "sam", "hr/flux", json!({"spec": {"values": {"colour": "red"}}})).success();
    web.wait_field("/status/plan/waitsFor", "Approval");
    wait_for(&flux, "UpgradePending", "Approval");

    let id = web.field("/status/plan/id");
    let approval = |name: Value| annotations(json!({"evenkeel.dev/approve": id, "evenkeel.dev/approved-by": name}));
    let loosened = |upgrades: Value| json!({"spec": {"upgrades": upgrades}});
    let with_stage = |more: Value| loosened(json!({"after": [crate::lifecycle::with(stage.clone(), more)]}));
    let owner = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "1"}]);
    let (own, other) = ("chartrelease/web", "hr/flux");
    for (user, resource, change, refusal) in [
        ("sam", own, approval("sam".into()), "approving takes the verb"),
        ("sam", own, approval("jo".into()), "approving takes the verb"),
        ("jo", own, approval("sam".into()), "must be your own name, jo"),
        ("jo", own, approval(Value::Null), "must be your own name"),
        ("sam", own, loosened(Value::Null), "loosening"),
        ("sam", own, loosened(json!({"approval": "Automatic"})), "loosening"),
        ("sam", own, loosened(json!({"windows": null})), "loosening"),
        ("sam", own, loosened(json!({"windows": [window, {"start": "01:00", "end": "02:00"}]})), "loosening"),
        ("sam", own, loosened(json!({"after": []})), "loosening"),
        ("sam", own, with_stage(json!({"soak": "59m"})), "loosening"),
        ("sam", own, with_stage(json!({"namespace": "mine"})), "loosening"),
        ("sam", own, with_stage(json!({"values": ["/b"]})), "loosening"),
        ("sam", own, json!({"metadata": {"ownerReferences": owner}}), "giving an owner"),
        ("sam", other, annotations(json!({"evenkeel.dev/policy": null})), "loosening"),
        ("sam", other, annotations(json!({"evenkeel.dev/policy": "upgrades: {} # approval: Manual"})), "loosening"),
    ] {
        assert_contains(&patch(&t, user, resource, change).failure(), refusal);
    }
    for deletion in [
        &["delete", own][..],
        &["delete", other],
        &["delete", "--raw", &format!("/apis/evenkeel.dev/v1alpha1/namespaces/{}/chartreleases", t.namespace)],
    ] {
        assert_contains(&as_user(&t, "sam", "kubectl", deletion).failure(), "deleting a resource that needs approvals");
    }
    assert_contains(
        &as_user(&t, "sam", "evenkeel", &["approve", "web", "--yes"]).failure(),
        "approving takes the verb",
    );
    assert_eq!([t.records("web").len(), t.records("flux").len()], [1, 1]);

    as_user(&t, "jo", "evenkeel", &["approve", "-l", "!none", "--yes"]).success();
    assert_contains(&as_user(&t, "sam", "evenkeel", &["why", "web"]).success(), "approved by jo\n");
    assert_contains(&t.evenkeel("why hr/flux").success(), "approved by jo\n");
    assert_contains(
        &patch(&t, "sam", own, annotations(json!({"evenkeel.dev/approved-by": null}))).failure(),
        "approving",
    );

    t.kubectl("create clusterrole istios --verb get,patch --resource istios").success();
    t.kubectl("create clusterrolebinding istios --clusterrole istios --user sam").success();
    crate::istio::apply(&t, "Istio", "mesh", json!({"version": "v1.0.0"}))
        .patch(annotations(json!({"evenkeel.dev/policy": policy})));
    let canary = json!({"spec": {"updateStrategy": {"type": "RevisionBased"}}});
    assert_contains(&patch(&t, "sam", "istio/mesh", canary).failure(), "changing the update strategy");

    // What loosens nothing needs no verb.
    apply("green");
    patch(&t, "sam", own, with_stage(json!({"soak": "2h", "values": ["/a", "/b"]}))).success();
    for command in ["suspend", "resume"] {
        as_user(&t, "sam", "evenkeel", &[command, other, "--timeout", "0s"]).success();
    }
    assert_eq!(flux.field("/metadata/annotations/evenkeel.dev~1policy"), policy);
    patch(&t, "jo", own, loosened(json!({"windows": null}))).success();
    as_user(&t, "jo", "kubectl", &["delete", own]).success();
}
