//! Upgrades that can be seen first, approved and undone, and the commands for that.

mod causes;
mod commands;
mod diff;
mod holds;
mod plans;
mod policies;

use crate::lifecycle::*;
use crate::support::*;

pub fn manual() -> Value {
    json!({"upgrades": {"approval": "Manual"}})
}

/// Waits for a plan of the present generation that waits for `what`, and that is not `other`.
#[track_caller]
fn wait_plan_other_than(resource: &Object, what: &str, other: &Value) -> Value {
    let has_plan = |resource: &Value| {
        let status = &resource["status"];
        status["observedGeneration"] == resource["metadata"]["generation"]
            && status["plan"]["waitsFor"] == what
            && status["plan"]["id"] != other["id"]
    };
    resource.wait_until(&format!("a plan that waits for {what}"), has_plan)["status"]["plan"].clone()
}

#[track_caller]
fn wait_plan(resource: &Object, what: &str) -> Value {
    wait_plan_other_than(resource, what, &Value::Null)
}

pub fn approve(resource: &Object, plan: &Value) {
    resource.patch(json!({"metadata": {"annotations": {"evenkeel.dev/approve": plan["id"]}}}));
}

fn colour(t: &Scenario) -> Value {
    t.object("ConfigMap", "settings").field("/data/colour")
}

/// Has the ConfigMap `settings` drift, and waits until it has this colour again.
#[track_caller]
fn assert_repaired_to(t: &Scenario, colour: &str) {
    let settings = t.object("ConfigMap", "settings");
    settings.patch(json!({"data": {"colour": "mud"}}));
    settings.wait_field("/data/colour", colour);
}

/// A kubeconfig that has only the rights of the account `deployer`, which is an administrator of the namespace.
fn tenants_kubeconfig(t: &Scenario) -> String {
    t.apply(&include_str!("../../../examples/tenant.yaml").replace("shop", "$NS"));
    t.apply(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: releases},
          rules: [{apiGroups: [evenkeel.dev], resources: [chartreleases], verbs: ['*']}]}",
    );
    t.kubectl(&format!("create rolebinding releases --role=releases --serviceaccount={}:deployer", t.namespace))
        .success();
    let account = format!("system:serviceaccount:{}:deployer", t.namespace);
    for right in ["patch chartreleases", "list secrets"] {
        eventually("the tenant's rights", || t.kubectl(&format!("auth can-i {right} --as={account}")).code == Some(0));
    }
    let mut config =
        read_documents(&std::fs::read_to_string(t.control_plane().admin().kubeconfig()).unwrap()).remove(0);
    config["users"][0]["user"]["as"] = account.into();
    config["contexts"][0]["name"] = "tenant".into();
    config["contexts"][0]["context"]["namespace"] = t.namespace.as_str().into();
    config["current-context"] = "another".into();
    let file = t.scratch().join("tenant.kubeconfig");
    std::fs::write(&file, config.to_string()).unwrap();
    format!("--kubeconfig {} --context tenant", file.display())
}
