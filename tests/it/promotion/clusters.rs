//! Promotion from cluster to cluster, each with an operator of its own.

use std::time::Duration;

use super::*;
use crate::istio;

fn stage(name: &str, cluster: &Scenario, soak: &str) -> Value {
    json!([{"name": "web", "namespace": cluster.namespace, "kubeConfig": {"secretRef": {"name": name}}, "soak": soak, "values": ["/outcome"]}])
}

fn start(t: &Scenario) -> Operator {
    t.operator().flag("--kinds", "chartrelease,istiocni,istio").start()
}

#[test]
fn a_good_version_goes_through_three_clusters_and_a_bad_one_stops_at_the_first() {
    let [staging, canary, production] =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(Scenario::private)).map(|it| it.join().unwrap()));
    let all = [&staging, &canary, &production];
    all.iter().for_each(|t| publish(t, &["1.0.0", "2.0.0", "3.0.0"]));
    let mut operators = all.map(start);
    connect(&canary, "staging", &staging);
    connect(&production, "canary", &canary);
    let after = [json!([]), stage("staging", &staging, "3s"), stage("canary", &canary, "2s")];
    let webs = [0, 1, 2].map(|index| release(all[index], "web", after[index].clone()));

    // The version is shipped to the later stages first, and staging is down for a while.
    webs[1..].iter().for_each(|web| ship(web, "2.0.0", json!({})));
    wait_missing(&webs[1], "in the cluster staging runs version 1.0.0");
    staging.control_plane().stop_api_server();
    wait_missing(&webs[1], "can't be read: its cluster is unreachable");
    let listed = evenkeel(
        ["get", "--contexts", "*", "--kubeconfig"].map(Into::into).into_iter().chain([staging
            .kubeconfig_of(&[("staging", &staging), ("canary", &canary), ("production", &production)], None)
            .into_os_string()]),
    );
    assert_eq!(listed.stdout.lines().filter(|line| line.contains("Pending")).count(), 2, "{listed:#?}");
    assert_contains(&listed.failure(), "the context staging: ");
    operators[1].restart();
    block_on(staging.control_plane().start_api_server()).unwrap();
    wait_missing(&webs[1], "runs version 1.0.0");
    assert_eq!([canary.records("web").len(), production.records("web").len()], [1, 1]);
    ship(&webs[0], "2.0.0", json!({}));
    webs[1].wait_revision(2);
    operators[2].restart();
    webs[2].wait_revision(2);
    let made = webs
        .each_ref()
        .map(|web| web.field("/status/history/0/deployedAt").as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert!(
        made[1].duration_since(made[0]).as_secs() >= 3 && made[2].duration_since(made[1]).as_secs() >= 2,
        "{made:?}"
    );

    webs.iter().for_each(|web| ship(web, "3.0.0", json!({"outcome": "fail"})));
    wait_missing(&webs[1], "is not ready");
    wait_missing(&webs[2], "runs version 2.0.0 and not 3.0.0");
    operators.iter_mut().for_each(Operator::restart);
    operators.iter().for_each(Operator::wait_leading);
    consistently("no promotion", Duration::from_secs(5), || canary.records("web").len() == 2);
    staging.evenkeel("rollback web --reason broken").success();
    wait_missing(&webs[1], "runs version 2.0.0 and not 3.0.0, and is held");
    assert_eq!(production.records("web").len(), 2);

    // The same version with other files is another chart, and a cycle through clusters shows in each plan.
    staging.chart("app", "4.0.0", &APP[..1]);
    canary.chart("app", "4.0.0", &APP);
    webs[..2].iter().for_each(|web| ship(web, "4.0.0", json!({"outcome": null})));
    wait_missing(&webs[1], "runs other files as version 4.0.0");
    connect(&staging, "production", &production);
    webs[0].patch(
        json!({"spec": {"chart": {"version": "1.0.0"}, "upgrades": {"after": stage("production", &production, "1h")}}}),
    );
    webs.iter().for_each(|web| drop(wait_missing(web, "has a cycle")));
}

#[test]
fn an_istio_is_promoted_under_crds_that_keep_only_conditions() {
    let clusters = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| istio::cluster(&["1.0.0", "1.1.0"]).0)).map(|it| it.join().unwrap())
    });
    let [staging, production] = &clusters;
    for t in &clusters {
        t.object("CustomResourceDefinition", "istiorevisions.sailoperator.io").edit(|crd| {
            let status =
                &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"];
            status
                .as_object_mut()
                .unwrap()
                .retain(|field, _| ["conditions", "observedGeneration", "state"].contains(&&**field));
        });
    }
    let operators = clusters.each_ref().map(start);
    let meshes = clusters.each_ref().map(|t| istio::apply(t, "Istio", "mesh", json!({"version": "v1.0.0"})));
    meshes.iter().for_each(Object::wait_ready);
    connect(production, "staging", staging);
    let policy = "upgrades: {after: [{name: mesh, kubeConfig: {secretRef: {name: staging}}, soak: 1s}]}";
    meshes[1]
        .patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": policy}}, "spec": {"version": "v1.1.0"}}));
    wait_missing(
        &production.object("IstioRevision", "mesh"),
        "Istio mesh in the cluster staging runs version 1.0.0 and not 1.1.0",
    );
    assert_eq!(meshes[1].wait_reason("Ready", "UpgradePending").matches("waits for promotion").count(), 1);
    operators[0].assert_still(|| meshes[0].poke());
    meshes[0].patch(json!({"spec": {"version": "v1.1.0"}}));
    eventually("the promotion", || production.in_namespace("istio-system").records("mesh-istiod").len() == 2);
}

#[test]
fn a_canary_revision_waits_for_its_stage_and_the_tag_stays_meanwhile() {
    let (t, _) = istio::cluster(&["1.0.0", "1.1.0"]);
    let _operator = start(&t);
    let spec = json!({"version": "v1.0.0", "updateStrategy": {"type": "RevisionBased"}});
    let [staging, production] = ["staging", "mesh"].map(|name| istio::apply(&t, "Istio", name, spec.clone()));
    let tag = istio::apply(&t, "IstioRevisionTag", "stable", json!({"targetRef": {"kind": "Istio", "name": "mesh"}}));
    tag.wait_field("/status/istioRevision", "mesh-v1-0-0");
    let annotations = json!({"evenkeel.dev/policy": "upgrades: {after: [{name: staging}]}"});
    production.patch(json!({"metadata": {"annotations": annotations}, "spec": {"version": "v1.1.0"}}));
    wait_missing(&t.object("IstioRevision", "mesh-v1-1-0"), "runs version 1.0.0 and not 1.1.0");
    assert!(t.in_namespace("istio-system").records("mesh-v1-1-0-istiod").is_empty());
    assert_eq!(tag.field("/status/istioRevision"), "mesh-v1-0-0");
    staging.patch(json!({"spec": {"version": "v1.1.0"}}));
    tag.wait_field("/status/istioRevision", "mesh-v1-1-0");
}
