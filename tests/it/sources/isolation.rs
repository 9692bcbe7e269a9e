//! A source's trouble is not its releases', nor anyone else's. At rest a source costs one request for each interval.

use std::time::Duration;

use parking_lot::Mutex;

use super::*;
use crate::support::server::Response;

type Fault = fn() -> Option<Response>;

fn trickle() -> Option<Response> {
    reply(200, &[("trickle", "yes"), ("content-length", "99999999")], "")
}

/// A second server for the repository's files, which gives the answer of a fault while one is set.
fn faulty(repository: &Repository) -> (Server, Arc<Mutex<Option<Fault>>>) {
    let (root, fault) = (repository.folder.clone(), Arc::<Mutex<Option<Fault>>>::default());
    let set = fault.clone();
    (Server::start(None, move |request| set.lock().map_or_else(|| file(&root, request), |fault| fault())), fault)
}

fn spec(server: &Server) -> Value {
    json!({"chart": {"name": "web", "repository": {"url": server.url, "interval": "1s"}}})
}

#[test]
fn a_repository_that_trickles_holds_up_neither_other_releases_nor_the_repair_of_its_own() {
    let t = Scenario::new();
    let (server, fault) = faulty(&Repository::serving(&t, "1.0.0", None));
    t.chart("local", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let mut operator = t.operator().flag("--concurrency", "1").start();
    let own = t.release("own", spec(&server));
    own.wait_revision(1);

    *fault.lock() = Some(trickle);
    server.answered();
    operator.restart();
    let waiting: Vec<_> = (0..20).map(|index| t.release(&format!("waiting{index}"), spec(&server))).collect();
    t.release("local", json!({"chart": {"name": "local"}})).wait_revision(1);
    let settings = t.object("ConfigMap", "own");
    settings.delete();
    settings.wait_exists();
    assert_contains(&waiting[19].wait_reason("Reconciling", "Progressing"), "waiting for the repository");
    waiting[19].delete();
    waiting[19].wait_gone();
    assert_eq!(own.condition("Ready")["status"], "True");
    assert_eq!(server.answered(), ["/index.yaml 200"]);
}

#[test]
fn an_index_that_is_missing_or_a_web_page_is_an_outage() {
    let t = Scenario::new();
    let (server, fault) = faulty(&Repository::serving(&t, "1.0.0", None));
    let mut operator = t.start_operator();
    let web = t.release("web", spec(&server));
    web.wait_revision(1);
    let faults: [Fault; 2] = [|| reply(404, &[], ""), || reply(200, &[], "<html>Sign in</html>")];
    for answer in faults {
        operator.assert_still(|| {
            *fault.lock() = Some(answer);
            server.answered();
            eventually("a poll", || !server.answered().is_empty());
        });
        operator.restart();
        web.wait_reason("Reconciling", "SourceUnavailable");
        assert_eq!(web.condition("Ready")["status"], "True");
        *fault.lock() = None;
        eventually("the source to be heard again", || web.condition("Reconciling").is_null());
    }
}

#[test]
fn tenants_releases_of_one_chart_rest_with_one_conditional_request_for_each_interval() {
    let t = Scenario::new();
    let repository = Repository::serving(&t, "1.0.0", None);
    let tenants = ["one", "two"].map(|name| t.another_namespace(name));
    tenants
        .iter()
        .for_each(|tenant| drop(tenant.apply(&include_str!("../../../examples/tenant.yaml").replace("shop", "$NS"))));
    let mut spec = repository.spec("2s");
    spec["serviceAccountName"] = "deployer".into();
    let releases: Vec<_> =
        (0..10).map(|index| tenants[index % 2].release(&format!("web{index}"), spec.clone())).collect();
    let operator = t.operator().flag("--allowed-repositories", &repository.server.url).start();
    releases.iter().for_each(|release| drop(release.wait_revision(1)));

    let (mark, renders, start) = (operator.settle(), operator.renders(), std::time::Instant::now());
    repository.server.answered();
    let mut answered = Vec::new();
    eventually("three polls", || {
        answered.extend(repository.server.answered());
        answered.len() >= 3
    });
    assert!(answered.iter().all(|answer| answer == "/index.yaml 304"), "{answered:?}");
    assert!(start.elapsed() >= Duration::from_secs(2) * (answered.len() as u32 - 1), "{answered:?}");
    assert_eq!(operator.renders(), renders);
    // Other tests define kinds meanwhile, which the operator follows by discovery.
    let is_for_a_release = |request: &Request| request.verb != "watch" && !["", "leases"].contains(&&*request.resource);
    assert_eq!(Vec::from_iter(operator.requests_since(mark).into_iter().filter(is_for_a_release)), []);

    repository.publish("1.1.0");
    releases.iter().for_each(|release| drop(release.wait_revision(2)));
}

#[test]
fn the_same_archive_from_another_address_makes_no_revision() {
    let t = Scenario::new();
    let repository = Repository::serving(&t, "1.0.0", None);
    let (mirror, _) = faulty(&repository);
    let mut operator = t.start_operator();
    let web = t.release("web", repository.spec("1h"));
    web.wait_revision(1);
    web.patch(json!({"spec": {"chart": {"repository": {"url": mirror.url}}}}));
    web.wait_revision(1);
    assert_eq!(mirror.answered(), ["/index.yaml 200", "/web-1.0.0.tgz 200"]);

    let mark = operator.settle();
    operator.restart();
    eventually("the mirror to be asked", || !mirror.answered().is_empty());
    operator.assert_no_writes_since(mark);
    web.patch(json!({"spec": {"values": {"unused": true}}}));
    web.wait_revision(2);
}
