//! The operator as a process: its endpoints, its log, its end, and its replicas.

use std::io::{Read, Write};
use std::time::Duration;

use crate::support::*;

fn install(t: &Scenario) -> Object {
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t.release("web", json!({"chart": {"name": "web"}}))
}

#[test]
fn it_is_alive_from_the_start_and_ready_once_it_can_read_its_resources() {
    let t = Scenario::without_crds();
    let operator = t.operator().spawn();
    assert_eq!(operator.http_get("/healthz").0, 200);
    assert_eq!(operator.http_get("/readyz").0, 503);
    assert_eq!(operator.http_get("/elsewhere").0, 404);

    t.apply(&evenkeel(["crds"]).success());
    operator.wait_ready();
    install(&t).wait_revision(1);
}

#[test]
fn the_json_log_is_one_object_to_a_line_and_says_why_a_revision_was_made() {
    let t = Scenario::new();
    let web = install(&t);
    let operator = t.operator().env("EVENKEEL_LOG_FORMAT", "json").start();
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    operator.terminate();

    let lines: Vec<Value> = operator.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["level"].is_string() && line["timestamp"].is_string()));
    let upgrade = lines.iter().map(Value::to_string).find(|line| line.contains("SpecChanged")).unwrap();
    assert_contains(&upgrade, "ConfigMap/web");
}

#[test]
fn the_log_is_silent_at_rest() {
    let t = Scenario::new();
    let web = install(&t);
    let operator = t.operator().env("RUST_LOG", "info").start();
    web.wait_revision(1);
    operator.settle();
    let before = operator.log();
    operator.assert_still(|| (0..10).for_each(|_| web.poke()));
    assert_eq!(operator.log(), before);
    assert!(!before.contains('\x1b'), "colour codes in a file");
}

#[test]
fn sigterm_stops_it_cleanly_and_the_standby_need_not_wait_for_the_lease_to_lapse() {
    let t = Scenario::new();
    let web = install(&t);
    let leader = t.start_operator();
    web.wait_revision(1);
    let standby = t.start_operator();

    assert_eq!(leader.terminate().code(), Some(0));
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    assert_eq!(standby.terminate().code(), Some(0));
}

#[test]
fn of_two_replicas_only_one_writes_until_it_is_killed() {
    let t = Scenario::new();
    let web = install(&t);
    let mut replicas = [(); 2].map(|()| t.operator().spawn());
    replicas.iter().for_each(Operator::wait_ready);
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);

    replicas.sort_by_key(|replica| replica.writes_since(Mark::default()).len());
    let [standby, leader] = replicas;
    assert_eq!(standby.writes_since(Mark::default()), []);

    leader.settle();
    leader.kill();
    // The Lease is short only from here on, so that a busy machine couldn't cost the living leader its place.
    t.object("Lease", "evenkeel").patch(json!({"spec": {"leaseDurationSeconds": 2}}));
    standby.wait_leading();
    standby.assert_no_writes_since(Mark::default());
    web.patch(json!({"spec": {"values": {"colour": "green"}}}));
    web.wait_revision(3);
}

#[test]
fn with_no_cluster_to_talk_to_it_says_so_and_fails() {
    let message = evenkeel(["run", "--http-addr", "127.0.0.1:0"]).failure();
    assert_contains(&message.to_lowercase(), "kubeconfig");
}

#[test]
fn releases_whose_source_hangs_hold_up_no_other() {
    let t = Scenario::new();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let _operator = t.operator().flag("--concurrency", "1").start();
    let url = format!("http://{}", server.local_addr().unwrap());
    let slow = t.release("slow", json!({"chart": {"name": "web", "repository": {"url": url}}}));
    let (mut connection, _) = server.accept().unwrap();
    // The answer never ends. Silence would run into the operator's time limit if the other install were slow.
    std::thread::spawn(move || -> std::io::Result<()> {
        connection.read_exact(&mut [0; 4])?;
        connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n")?;
        loop {
            connection.write_all(b"#")?;
            std::thread::sleep(Duration::from_secs(1));
        }
    });

    t.release("web", json!({"chart": {"name": "web"}})).wait_revision(1);
    assert_eq!(slow.field("/status/observedGeneration"), -1, "the slow release's pass had already ended");
}
