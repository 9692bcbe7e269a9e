//! Taking releases over from helm-controller, and never writing beside it.

use std::io::Read;
use std::path::Path;

use super::helm_release::*;
use super::*;

const LEASE: &str = "helm-controller-leader-election";

fn hold_lease(t: &Scenario, name: &str) -> Object {
    let spec = json!({"holderIdentity": "helm-controller", "leaseDurationSeconds": 3600});
    t.apply(
        &json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": name}, "spec": spec})
            .to_string(),
    )
}

#[test]
fn helm_releases_are_served_only_under_helm_controllers_lease() {
    let t = scenario();
    let lease = hold_lease(&t, LEASE);
    t.chart("app", "1.0.0", &APP[..1]);
    let flux = Flux::on(t.clone(), |launch| launch.flag("--kinds", "chartrelease,helmrelease"));
    let web = flux.release("web", json!({}));
    t.release("ours", json!({"chart": {"name": "app"}})).wait_revision(1);
    flux.operator.assert_still(|| web.poke());
    assert!(t.revisions("web").is_empty());

    lease.patch(json!({"spec": {"holderIdentity": ""}}));
    wait_released(&web, 1);
    assert!(flux.operator.terminate().success());
    assert_eq!(lease.field("/spec/holderIdentity"), "");
}

#[test]
fn a_shard_has_its_own_lease_and_stops_when_that_is_taken() {
    let selector = "sharding.fluxcd.io/key=one";
    let flux =
        Flux::on(scenario(), |launch| launch.flag("--watch-label-selector", selector).flag("--lease-duration", "8s"));
    let (inside, outside) = (flux.release("inside", json!({})), flux.release("outside", json!({})));
    inside.patch(json!({"metadata": {"labels": {"sharding.fluxcd.io/key": "one"}}}));
    wait_released(&inside, 1);
    assert_eq!(outside.field("/status/observedGeneration"), -1);

    let name = format!("{LEASE}-{}", &hex::encode(Sha256::digest(selector))[..8]);
    assert!(flux.t.object("Lease", &name).exists());
    hold_lease(&flux.t, &name);
    eventually("the Lease to be lost", || flux.operator.log().matches("waiting for the Lease").count() >= 2);
    flux.operator.assert_still(|| inside.patch(json!({"spec": {"values": {"colour": "red"}}})));
}

#[test]
fn a_record_that_status_does_not_vouch_for_is_replaced_and_a_pending_one_is_failed_at_once() {
    let mut flux = Flux::start();
    let (t, web) = (flux.t.clone(), flux.release("web", json!({})));
    wait_released(&web, 1);
    t.helm4(&format!("upgrade web {} --force-conflicts --set colour=red", t.chart("app", "1.0.0", &APP))).success();
    web.wait_until("an upgrade", |resource| resource["status"]["history"][0]["version"] == 3);
    wait_released(&web, 3);
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "blue");

    // Without its pin, the operator knows no more than helm-controller would on getting the release back.
    flux.operator.kill();
    t.kubectl("delete secrets --field-selector type=evenkeel.dev/pin").success();
    let status = web.field("/status");
    flux.operator.restart();
    eventually("an adoption", || event_reasons(&web).contains(&"Adopted".into()));
    flux.operator.settle();
    assert_eq!((t.revisions("web").len(), web.field("/status")), (3, status));
}

/// Creates what the real helm-controller left behind, with its managed fields and its status.
fn plant(t: &Scenario, objects: &[Value]) {
    for object in objects {
        let (mut object, file) = (object.clone(), t.scratch().join("object.json"));
        let metadata = object["metadata"].as_object_mut().unwrap();
        metadata.retain(|field, _| !["uid", "resourceVersion", "creationTimestamp"].contains(&field.as_str()));
        if object["kind"] == "Service" {
            object["spec"].as_object_mut().unwrap().retain(|field, _| !field.starts_with("clusterIP"));
        }
        std::fs::write(&file, object.to_string()).unwrap();
        let [kind, name] = [&object["kind"], &object["metadata"]["name"]].map(|text| text.as_str().unwrap());
        let there = t.in_namespace(object["metadata"]["namespace"].as_str().unwrap_or("default"));
        there.kubectl(&format!("create -f {}", file.display())).success();
        let created = there.object(kind, name);
        if kind == "HelmRelease" {
            // A generation can't be set, so the spec is changed until it is reached.
            for _ in 1..object["metadata"]["generation"].as_u64().unwrap() {
                created.patch(json!({"spec": {"interval": "11m"}}));
            }
        }
        if object["apiVersion"].as_str().unwrap().contains("fluxcd") {
            created.patch_subresource("status", json!({"status": object["status"]}));
        }
    }
}

#[test]
#[ignore = "needs the corpus of public charts in EVENKEEL_CORPUS, and what helm-controller left behind beside it"]
fn what_helm_controller_left_of_the_corpus_is_taken_over_untouched_then_upgraded_and_then_rests() {
    let corpus = std::env::var_os("EVENKEEL_CORPUS").expect("EVENKEEL_CORPUS names the folder of public charts");
    let read = |path: &str| std::fs::read(Path::new(&corpus).join(path)).unwrap();
    let mut text = String::new();
    flate2::read::GzDecoder::new(&read("../flux/left-behind.json.gz")[..]).read_to_string(&mut text).unwrap();
    let left: Value = serde_json::from_str(&text).unwrap();
    let objects = left.get("items").unwrap_or(&left).as_array().unwrap();

    let (t, sources) = (Scenario::private(), Sources::start());
    let mut crds = tar::Archive::new(flate2::read::GzDecoder::new(std::io::Cursor::new(read("../flux/flux-crds.tgz"))));
    for file in crds.entries().unwrap().map(Result::unwrap).filter(|file| file.size() > 0) {
        t.apply(&std::io::read_to_string(file).unwrap()).wait_condition("Established", "True");
    }
    plant(&t, objects);
    let charts = [("/podinfo.tgz", "podinfo/chart.tgz"), ("/vault-1.0.0.tgz", "../flux/vault-1.0.0.tgz")];
    sources.files.lock().extend(charts.map(|(name, path)| (name.to_owned(), read(path))));
    let launch = launch(&t).flag("--trusted-namespaces", "*");
    let operator = launch.env("SOURCE_CONTROLLER_LOCALHOST", sources.server.url.trim_start_matches("http://")).start();

    let originals = Vec::from_iter(objects.iter().filter(|object| object["kind"] == "HelmRelease"));
    let live = |original: &Value| {
        let [namespace, name] = ["namespace", "name"].map(|field| original["metadata"][field].as_str().unwrap());
        t.in_namespace(namespace).object("HelmRelease", name)
    };
    for original in &originals {
        eventually("an adoption", || event_reasons(&live(original)).contains(&"Adopted".into()));
    }
    operator.settle();
    // Every digest in status has been worked out anew, so an unchanged status shows that ours are helm-controller's.
    originals.iter().for_each(|original| assert_eq!(live(original).field("/status"), original["status"]));
    let writes = operator.writes_since(Mark::default());
    let is_ours = |name: &str| name.starts_with("evenkeel.pin.") || name.starts_with("sh.helm.release.");
    assert!(writes.iter().all(|write| write.resource == "events" || is_ours(&write.name)), "{writes:#?}");
    assert_eq!(t.in_namespace("shop").revisions("plain"), ["1 superseded", "2 deployed"]);

    for original in &originals {
        live(original).patch(json!({"spec": {"values": {"logLevel": "warn"}}}));
        wait_released(&live(original), original["status"]["history"][0]["version"].as_u64().unwrap() + 1);
    }
    let patched =
        t.in_namespace("shop").object("Deployment", "patched-podinfo").field("/spec/template/spec/containers/0");
    assert_eq!([&patched["image"], &patched["env"][0]["name"]], ["registry.example.com/podinfo:6.0.0", "EXTRA"]);
    assert_contains(&patched["command"].to_string(), "--level=warn");
    operator.assert_still(|| originals.iter().for_each(|original| live(original).poke()));
}

/// Changes the cluster while no operator runs, and makes the next one know only what helm-controller would have left.
pub fn as_if_from_helm_controller(flux: &mut Flux, meanwhile: impl FnOnce(&Scenario)) {
    flux.operator.kill();
    flux.t.kubectl("delete secrets --field-selector type=evenkeel.dev/pin").success();
    meanwhile(&flux.t);
    flux.operator.restart();
}

#[test]
fn an_upgrade_that_comes_with_the_switch_is_rolled_back_and_its_stall_outlasts_a_sources_silence() {
    let mut flux = Flux::start();
    let (t, web) = (flux.t.clone(), flux.release("web", json!({})));
    wait_released(&web, 1);
    let failing = json!({"colour": "red", "hooks": {"post-upgrade": "fail"}});
    let remedied = json!({"remediation": {"remediateLastFailure": true}});
    as_if_from_helm_controller(&mut flux, |_| web.patch(json!({"spec": {"values": failing, "upgrade": remedied}})));
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 failed", "3 deployed"]);

    let silence = json!({"status": {"artifact": null}});
    as_if_from_helm_controller(&mut flux, |t| t.object("HelmChart", "app").patch_subresource("status", silence));
    wait_for(&web, "Ready", "SourceNotReady");
    flux.publish("1.0.0", &APP);
    web.wait_until("the source to be back", |resource| condition(resource, "Ready")["reason"] != "SourceNotReady");
    flux.operator.settle();
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert_eq!(t.revisions("web").len(), 3);
}

#[test]
fn only_the_resources_own_lasting_wish_for_another_chart_uninstalls() {
    let flux = Flux::start();
    let (t, web) = (&flux.t, flux.release("web", json!({"values": {"hooks": {"pre-delete": "fail"}}})));
    wait_released(&web, 1);
    let uid = t.object("ConfigMap", "web").uid();
    t.helm4(&format!("upgrade web {} --force-conflicts --set colour=red", t.chart("hotfix", "1.0.0", &APP))).success();
    web.wait_until("an upgrade", |resource| resource["status"]["history"][0]["version"] == 3);
    wait_released(&web, 3);

    publish(t, &flux.sources, "mistake", "1.0.0", &APP);
    t.object("Pod", "web-pre-delete").wait_field("/status/phase", "Failed");
    web.wait_until("a failure", |resource| condition(resource, "Ready")["status"] == "False");
    flux.publish("1.0.0", &APP);
    wait_released(&web, 3);
    assert_eq!(t.object("ConfigMap", "web").uid(), uid);
}

#[test]
fn a_release_that_was_never_installed_in_its_cluster_does_not_hold_up_the_deletion() {
    let flux = Flux::start();
    store_kubeconfig(&flux.t, &flux.t, |config| config["users"][0]["user"] = json!({"exec": {"command": "true"}}));
    let chart = json!({"spec": {"chart": "app", "sourceRef": {"kind": "HelmRepository", "name": "any"}}});
    let web = flux.release("web", json!({"chart": chart, "kubeConfig": {"secretRef": {"name": "remote"}}}));
    wait_for(&web, "Ready", "RESTClientError");
    web.delete();
    web.wait_gone();
}
