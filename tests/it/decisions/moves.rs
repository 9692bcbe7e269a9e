//! A release that gets another name or namespace is uninstalled only as planned, and only for a successor that will work.

use super::effects::{Shown, done_since, has_warning, names};
use super::plans::{require_approval, wait_no_plan, wait_plan};
use crate::flux::helm_release::{Flux, condition, wait_released};
use crate::flux::{APP, scenario};
use crate::istio;
use crate::lifecycle::IMAGE;
use crate::support::*;
use crate::upgrades::approve;

/// A change of spec that moves a release, under approvals.
struct Move<'a> {
    t: &'a Scenario,
    operator: &'a Operator,
    resource: &'a Object,
    /// The patches of the spec that ask for the move, and that take it back.
    forth: Value,
    back: Value,
    /// The old release, as `namespace/name`.
    release: String,
    /// A workload of the old release.
    workload: Object,
}

impl Move<'_> {
    /// Waits for the move's plan, and fails at once if the move is refused.
    #[track_caller]
    fn ask(&self) -> Value {
        self.resource.patch(json!({"spec": self.forth}));
        let answered = self.resource.wait_until("a plan or a refusal", |live| {
            condition(live, "UpgradePending").is_object() || condition(live, "Stalled").is_object()
        });
        assert_eq!(*condition(&answered, "Stalled"), Value::Null);
        wait_plan(self.t, self.resource, "Approval")
    }

    /// Asserts that the move waits as a plan while the old release is still repaired, that a revert withdraws the plan,
    /// and that an approval does what the plan says. Returns that plan.
    #[track_caller]
    fn assert_waits_and_is_done_as_planned(&self) -> Value {
        let mark = self.operator.settle();
        let withdrawn = self.ask();
        assert_eq!(withdrawn["reason"], "Installed", "{withdrawn:#}");
        assert_eq!(withdrawn["uninstalls"], json!([self.release]), "{withdrawn:#}");
        assert!(has_warning(&withdrawn, &format!("the release {} is uninstalled", self.release)), "{withdrawn:#}");
        assert!(done_since(self.operator, mark).is_nothing());

        let image = self.workload.field(IMAGE);
        self.workload.edit(|live| *live.pointer_mut(IMAGE).unwrap() = "drifted".into());
        self.workload.wait_field(IMAGE, image);
        let mark = self.operator.settle();
        assert_eq!(wait_plan(self.t, self.resource, "Approval")["id"], withdrawn["id"]);

        self.resource.patch(json!({"spec": self.back}));
        wait_no_plan(self.resource);
        self.resource.wait_ready();
        approve(self.resource, &withdrawn);
        let plan = self.ask();
        assert_ne!(plan["id"], withdrawn["id"]);
        assert!(done_since(self.operator, mark).is_nothing());

        approve(self.resource, &plan);
        self.workload.wait_gone();
        wait_no_plan(self.resource);
        self.resource.wait_ready();
        let done = done_since(self.operator, mark);
        done.assert_is(&Shown::of(&plan));
        assert_eq!(done.revisions, [1]);
        plan
    }
}

/// Installs a HelmRelease that repairs drift and needs approvals, and moves it by setting `field`.
#[track_caller]
fn move_helm_release(flux: &Flux, field: &str, value: &str) -> Value {
    let t = &flux.t;
    let web = flux.release("web", json!({"driftDetection": {"mode": "enabled"}}));
    wait_released(&web, 1);
    require_approval(&web);
    let change = Move {
        t,
        operator: &flux.operator,
        resource: &web,
        forth: json!({field: value}),
        back: json!({field: null}),
        release: format!("{}/web", t.namespace),
        workload: t.object("Deployment", "web"),
    };
    let plan = change.assert_waits_and_is_done_as_planned();
    assert_eq!(Shown::of(&plan).removed, names(["ConfigMap/web", "Deployment/web"]));
    plan
}

#[test]
fn a_new_release_name_waits_as_a_plan_that_names_the_uninstall() {
    let flux = Flux::start();
    let plan = move_helm_release(&flux, "releaseName", "shop");
    assert_eq!(Shown::of(&plan).added, names(["ConfigMap/shop", "Deployment/shop"]));
    assert_eq!(flux.t.revisions("shop"), ["1 deployed"]);
}

#[test]
fn a_new_target_namespace_waits_as_a_plan_that_names_the_uninstall() {
    let t = scenario();
    let target = t.another_namespace("target");
    let flux = Flux::on(t.clone(), |launch| launch);
    let plan = move_helm_release(&flux, "targetNamespace", &target.namespace);
    assert!(target.object("Deployment", &format!("{}-web", target.namespace)).exists());
    // A plan leaves out only the namespace that the successor goes to.
    for change in plan["changes"].as_array().unwrap().iter().filter(|change| change["change"] == "Removed") {
        assert_eq!(change["namespace"], t.namespace, "{plan:#}");
    }
}

#[test]
fn a_ztunnels_new_namespace_waits_as_a_plan_that_names_the_uninstall() {
    let (t, system) = istio::cluster(&["1.1.0"]);
    let operator = istio::launch(&t).start();
    let ztunnel = istio::apply(&t, "ZTunnel", "default", json!({"version": "v1.1.0", "namespace": system.namespace}));
    ztunnel.wait_revision(1);
    require_approval(&ztunnel);
    let change = Move {
        t: &t,
        operator: &operator,
        resource: &ztunnel,
        forth: json!({"namespace": t.namespace}),
        back: json!({"namespace": system.namespace}),
        release: "istio-system/ztunnel".into(),
        workload: system.object("DaemonSet", "ztunnel"),
    };
    let shown = Shown::of(&change.assert_waits_and_is_done_as_planned());
    assert_eq!([shown.removed, shown.added], [names(["DaemonSet/ztunnel"]), names(["DaemonSet/ztunnel"])]);
    assert_eq!(t.revisions("ztunnel"), ["1 deployed"]);
}

#[test]
fn a_name_that_one_of_the_successors_objects_cannot_have_is_refused_before_the_uninstall() {
    let flux = Flux::start();
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: {{ .Release.Name }} }, spec: {ports: [{port: 80}]}}";
    flux.publish("1.1.0", &[APP[0], ("templates/service.yaml", service)]);
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);
    let mark = flux.operator.settle();

    web.patch(json!({"spec": {"releaseName": "app.v2"}}));
    web.wait_until("a refusal of the Service", |live| {
        let ready = condition(live, "Ready");
        ready["status"] == "False" && ready["message"].to_string().contains("Service/app.v2")
    });
    let done = done_since(&flux.operator, mark);
    assert!(done.is_nothing(), "{done:#?}");

    web.patch(json!({"spec": {"releaseName": null}}));
    wait_released(&web, 1);
    assert!(done_since(&flux.operator, mark).is_nothing());
}

#[test]
fn an_approved_rename_does_not_cover_another_that_comes_while_its_delete_hook_runs() {
    let flux = Flux::start();
    let t = &flux.t;
    let web = flux.release("web", json!({"values": {"hooks": {"pre-delete": "hold"}}}));
    wait_released(&web, 1);
    require_approval(&web);
    web.patch(json!({"spec": {"releaseName": "shop"}}));
    let approved = wait_plan(t, &web, "Approval");
    approve(&web, &approved);
    let hook = t.object("Pod", "web-pre-delete");
    hook.wait_exists();

    web.patch(json!({"spec": {"releaseName": "bank"}}));
    assert_ne!(wait_plan(t, &web, "Approval")["id"], approved["id"]);
    hook.patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: "succeed"}}}));
    flux.operator.settle();
    assert_eq!([t.revisions("web").len(), t.revisions("bank").len()], [1, 0]);
}

#[test]
fn a_hold_that_begins_while_a_rename_waits_outlasts_the_return_of_the_old_name() {
    let flux = Flux::start();
    let t = &flux.t;
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    wait_released(&web, 2);
    require_approval(&web);
    web.patch(json!({"spec": {"releaseName": "shop"}}));
    wait_plan(t, &web, "Approval");
    t.evenkeel("rollback web --reason=slow --timeout 0s").success();
    t.object("ConfigMap", "web").wait_field("/data/colour", "blue");

    web.patch(json!({"spec": {"releaseName": null}}));
    wait_released(&web, 3);
    flux.operator.settle();
    assert_eq!(web.condition("Held")["status"], "True");
}
