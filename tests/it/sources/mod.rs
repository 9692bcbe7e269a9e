//! The operator with charts from a Helm repository or a registry.

mod driver;
mod index;
mod isolation;
mod registry;
mod tls;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::server::{Pki, Server, file, header, reply};
use crate::support::*;

/// A repository of the chart `web`, whose ConfigMap shows its version.
pub struct Repository {
    scenario: Scenario,
    folder: PathBuf,
    pub server: Server,
    is_down: Arc<AtomicBool>,
}

impl Repository {
    /// With `pki`, it also wants the login `me:canary`.
    pub fn serving(t: &Scenario, version: &str, pki: Option<&Pki>) -> Self {
        let (folder, is_down) = (t.scratch().join(format!("repository-{version}")), Arc::<AtomicBool>::default());
        let (root, down, wants_login) = (folder.clone(), Arc::clone(&is_down), pki.is_some());
        let server = Server::start(pki, move |request| match header(request, "authorization") {
            _ if down.load(Ordering::SeqCst) => None,
            login if wants_login && login != "Basic bWU6Y2FuYXJ5" => reply(401, &[], ""),
            _ => file(&root, request),
        });
        let repository = Self { scenario: t.clone(), folder, server, is_down };
        repository.publish(version);
        repository
    }

    pub fn publish(&self, version: &str) {
        let settings = format!("{SETTINGS}  version: {{{{ .Chart.Version }}}}\n");
        let chart = self.scenario.chart("web", version, &[("templates/settings.yaml", &settings)]);
        self.scenario.helm4(&format!("package {chart} --destination {}", self.folder.display())).success();
        fs::remove_dir_all(chart.path).unwrap();
        self.scenario.helm4(&format!("repo index {}", self.folder.display())).success();
    }

    pub fn spec(&self, interval: &str) -> Value {
        json!({"chart": {"name": "web", "repository": {"url": self.server.url, "interval": interval}}})
    }
}

#[test]
fn moving_to_another_repository_makes_exactly_one_upgrade() {
    let t = Scenario::new();
    let (old, new) = (Repository::serving(&t, "0.3.0", None), Repository::serving(&t, "0.4.0", None));
    let operator = t.start_operator();
    let web = t.release("web", old.spec("1h"));
    web.wait_revision(1);
    assert_eq!(web.field("/status/chartVersion"), "0.3.0");

    web.patch(json!({"spec": new.spec("1h")}));
    web.wait_revision(2);
    operator.assert_still(|| web.poke());
    assert_eq!(web.field("/status/chartVersion"), "0.4.0");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
    assert_eq!(new.server.answered(), ["/index.yaml 200", "/web-0.4.0.tgz 200"]);
}

#[test]
fn a_range_follows_a_new_version_after_the_interval() {
    let t = Scenario::new();
    let repository = Repository::serving(&t, "1.0.0", None);
    let operator = t.start_operator();
    let mut spec = repository.spec("1s");
    spec["chart"]["version"] = json!("1.x");
    let web = t.release("web", spec);
    web.wait_revision(1);

    repository.publish("2.0.0");
    repository.publish("1.1.0");
    web.wait_revision(2);
    assert_eq!(t.object("ConfigMap", "web").field("/data/version"), "1.1.0");
    assert_eq!(web.field("/status/history/0/reason"), "ChartChanged");

    web.patch(json!({"spec": {"chart": {"repository": {"interval": "1h"}}}}));
    web.wait_field("/status/observedGeneration", 2);
    operator.assert_still(|| web.poke());
}

#[test]
fn a_source_that_is_down_leaves_the_release_running_and_repaired() {
    let t = Scenario::new();
    let repository = Repository::serving(&t, "1.0.0", None);
    let mut operator = t.start_operator();
    let web = t.release("web", repository.spec("1s"));
    web.wait_revision(1);
    let settings = t.object("ConfigMap", "web");
    let uid = settings.uid();
    let tamper = || {
        settings.patch(json!({"data": {"colour": "tampered"}}));
        settings.wait_field("/data/colour", "blue");
    };

    repository.is_down.store(true, Ordering::SeqCst);
    operator.wait_log("its last answer stands");
    tamper();
    assert_eq!(web.condition("Ready")["status"], "True");

    operator.restart();
    web.wait_reason("Reconciling", "SourceUnavailable");
    tamper();

    repository.is_down.store(false, Ordering::SeqCst);
    eventually("the source is heard again", || web.condition("Reconciling").is_null());
    assert_eq!((settings.uid(), t.revisions("web")), (uid, vec!["1 deployed".to_owned()]));
}

#[test]
fn a_repository_s_secret_may_come_late_and_never_shows() {
    let t = Scenario::new();
    let pki = Pki::generate();
    let repository = Repository::serving(&t, "1.0.0", Some(&pki));
    let operator = t.operator().env("RUST_LOG", "trace").start();
    let mut spec = repository.spec("1h");
    spec["chart"]["repository"]["secretRef"] = json!({"name": "login"});
    let web = t.release("web", spec);
    web.wait_condition("Reconciled", "False");

    let keys = json!({"username": "me", "password": "wrong-canary", "ca.crt": pki.authority, "tls.crt": pki.certificate, "tls.key": pki.key});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": keys});
    let secret = t.apply(&secret.to_string());
    let refusal = web.wait_reason("Reconciled", "SourceUnauthorized");
    secret.patch(json!({"stringData": {"password": "canary"}}));
    web.wait_revision(1);

    let shown = format!("{refusal} {} {:?} {}", web.get(), web.events(), operator.log());
    assert!(["canary", "bWU6Y2FuYXJ5", "Y2FuYXJ5"].iter().all(|secret| !shown.contains(secret)));
}

#[test]
fn requests_go_through_the_proxy_and_only_to_allowed_repositories() {
    let t = Scenario::new();
    let proxy = Repository::serving(&t, "1.0.0", None);
    // Loopback is never proxied. This other name for the same server keeps even a failing test on this machine.
    let origin = proxy.server.url.replace("127.0.0.1", "0.0.0.0");
    let launch = t.operator().env("HTTP_PROXY", &proxy.server.url).env("NO_PROXY", "");
    let _operator = launch.flag("--allowed-repositories", &origin).start();
    let web = t.release("web", proxy.spec("1h"));
    web.wait_reason("Reconciled", "RepositoryNotAllowed");

    web.patch(json!({"spec": {"chart": {"repository": {"url": origin}}}}));
    web.wait_revision(1);
    assert_eq!(proxy.server.answered(), [format!("{origin}/index.yaml 200"), format!("{origin}/web-1.0.0.tgz 200")]);
}
