//! One writer at a time, whatever happens to the leader. `running` has the plain cases.

use std::time::{Duration, Instant};

use super::{paint, web};
use crate::support::*;

const DEPOSED: &str = "another replica took the Lease";

const HELD_HOOK: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-install, sandbox.evenkeel.dev/outcome: hold}
spec: {restartPolicy: Never, containers: [{name: main, image: task}]}
";

fn start_successor(t: &Scenario) -> Operator {
    let successor = t.start_operator();
    successor.wait_log("leading");
    successor
}

/// Another replica's Lease, as it is after a renewal at `time` by that replica's clock.
fn renew_as_another(t: &Scenario, time: jiff::Timestamp, seconds: u32) -> Object {
    let time = time.strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
    let spec = json!({"holderIdentity": "another", "leaseDurationSeconds": seconds, "renewTime": time});
    let metadata = json!({"name": "evenkeel"});
    t.apply(
        &json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec})
            .to_string(),
    )
}

#[test]
fn a_leader_frozen_with_a_write_in_hand_writes_nothing_after_the_thaw_and_stands_by() {
    let t = Scenario::new();
    let web = web(&t);
    let frozen = t.operator().proxied().flag("--lease-duration", "3s").start();
    web.wait_revision(1);
    // It will send a throttled write again as soon as it runs.
    let (throttled, was_throttled) = std::sync::mpsc::channel();
    frozen.proxy().intercept(move |call| {
        let is_the_write = call.is_write() && call.uri.contains("/configmaps/");
        if is_the_write && throttled.send(()).is_ok() { Verdict::Refuse(429) } else { Verdict::Pass }
    });
    paint(&web, "red");
    was_throttled.recv_timeout(DEADLINE).unwrap();
    frozen.signal(Signal::STOP);

    let successor = start_successor(&t);
    web.wait_revision(2);
    paint(&web, "green");
    web.wait_revision(3);
    drop(was_throttled);
    let mark = frozen.mark();
    frozen.signal(Signal::CONT);
    frozen.wait_log(DEPOSED);
    frozen.assert_no_writes_since(mark);
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "green");

    successor.terminate();
    paint(&web, "black");
    web.wait_revision(4);
}

#[test]
fn a_leader_whose_renewals_hang_has_stopped_writing_by_the_time_its_lease_is_taken() {
    let t = Scenario::new();
    let web = web(&t);
    let cut_off = t.operator().proxied().flag("--lease-duration", "3s").start();
    web.wait_revision(1);
    cut_off.proxy().intercept(|call| if call.uri.contains("/leases") { Verdict::Hang } else { Verdict::Pass });
    let successor = start_successor(&t);

    // With the successor frozen, the old leader is the only one who hears of the change.
    let mark = cut_off.mark();
    successor.signal(Signal::STOP);
    paint(&web, "red");
    cut_off.wait_log("this replica doesn't hold the Lease");
    successor.signal(Signal::CONT);
    web.wait_revision(2);
    cut_off.proxy().intercept(|_| Verdict::Pass);
    cut_off.wait_log(DEPOSED);
    cut_off.assert_no_writes_since(mark);
}

#[test]
fn sigterm_hands_over_in_the_middle_of_a_hook_which_is_not_run_again() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/hook.yaml", HELD_HOOK)]);
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    let leader = start_successor(&t);
    let standby = t.start_operator();
    let hook = t.object("Pod", "migrate");
    let uid = hook.wait_exists()["metadata"]["uid"].clone();

    assert_eq!(leader.terminate().code(), Some(0));
    standby.wait_log("leading");
    hook.patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: null}}}));
    web.wait_revision(1);
    assert_eq!(hook.uid(), uid);
}

#[test]
fn a_lease_counts_by_whether_it_is_renewed_and_not_by_the_times_in_it() {
    const SECONDS: u32 = 6;
    repeat_if_too_slow(|| {
        let t = Scenario::new();
        let web = web(&t);
        let mut slow_clock: jiff::Timestamp = "2001-01-01T00:00:00Z".parse().unwrap();
        let lease = renew_as_another(&t, slow_clock, 600);
        let operator = t.start_operator();
        let began = Instant::now();
        let (mut renewed, mut is_over) = (began, false);
        while !is_over {
            std::thread::sleep(Duration::from_millis(100));
            let (holder, previous) = (lease.field("/spec/holderIdentity"), renewed);
            (slow_clock, renewed) = (slow_clock + Duration::from_millis(100), Instant::now());
            is_over = began.elapsed() > Duration::from_secs(8);
            renew_as_another(&t, slow_clock, if is_over { 600 } else { SECONDS });
            // A holder that is this late has rightly lost the Lease.
            if previous.elapsed().as_secs() >= SECONDS.into() {
                return Err(TooSlow);
            }
            assert_eq!(holder, "another", "a holder whose clock is years behind keeps the Lease");
        }
        assert_eq!(operator.writes_since(Mark::default()), []);

        renew_as_another(&t, "2101-01-01T00:00:00Z".parse().unwrap(), 1);
        web.wait_revision(1);
        Ok(())
    });
}

#[test]
fn a_throttled_write_is_sent_again_after_growing_pauses() {
    let t = Scenario::new();
    let operator = t.operator().proxied().start();
    let (throttled, times) = std::sync::mpsc::sync_channel(3);
    operator.proxy().intercept(move |call| {
        let is_the_write = call.is_write() && call.uri.contains("/configmaps/");
        if is_the_write && throttled.try_send(Instant::now()).is_ok() { Verdict::Refuse(429) } else { Verdict::Pass }
    });
    web(&t).wait_revision(1);

    let times: Vec<Instant> = times.try_iter().collect();
    assert!(times[1] - times[0] >= Duration::from_secs(1) && times[2] - times[1] >= Duration::from_secs(2));
}

#[test]
fn a_request_that_hangs_is_given_up_and_holds_no_other_release_back() {
    let t = Scenario::new();
    let operator = t.operator().proxied().start();
    let (hanging, hangs) = std::sync::mpsc::channel();
    operator.proxy().intercept(move |call| {
        let is_the_write = call.is_write() && call.uri.contains("/configmaps/web");
        if is_the_write && hanging.send(()).is_ok() { Verdict::Hang } else { Verdict::Pass }
    });
    let web = web(&t);
    hangs.recv_timeout(DEADLINE).unwrap();
    t.release("other", json!({"chart": {"name": "web"}})).wait_revision(1);
    assert_eq!(t.revisions("web"), ["1 pending-install"]);

    drop(hangs);
    web.wait_revision(1);
}
