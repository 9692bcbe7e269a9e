//! A canary upgrade with a fault at each of its points.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::*;

const VERSIONS: [&str; 5] = ["1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0"];

fn revision(step: usize) -> String {
    format!("mesh-v{}", VERSIONS[step].replace('.', "-"))
}

/// What tells a request from others, but not from its own repetition.
fn identity(call: &Call) -> (String, String) {
    (call.method.to_string(), call.uri.split('?').next().unwrap().to_owned())
}

/// One process. It may repeat the writes of the one before it, and make one more, apart from Events and status.
#[derive(Default)]
struct Life {
    earlier: Vec<(String, String)>,
    writes: Vec<(String, String)>,
    has_advanced: bool,
    is_cut_off: bool,
}

impl Life {
    fn judge(&mut self, call: &Call) -> Verdict {
        if !call.is_write() || call.uri.contains("/events") || call.uri.contains("/status") {
            return Verdict::Pass;
        }
        if self.has_advanced {
            self.is_cut_off = true;
            return Verdict::Hang;
        }
        let repeated = self.earlier.iter().position(|earlier| *earlier == identity(call));
        self.has_advanced = repeated.map(|index| self.earlier.remove(index)).is_none();
        self.writes.push(identity(call));
        Verdict::Pass
    }
}

struct Canary {
    system: Scenario,
    operator: Operator,
    step: usize,
}

impl Canary {
    fn is_over(&self) -> bool {
        let status = self.system.object("Istio", "mesh").field("/status");
        let is_alone = status["revisions"] == json!({"total": 1, "ready": 1, "inUse": 1});
        is_alone && status["activeRevisionName"] == revision(self.step) && status["state"] == "Healthy"
    }

    /// Upgrades to the next version. `go_on` is called until that is over.
    fn upgrade(&mut self, what: &str, mut go_on: impl FnMut(&mut Operator)) {
        let (mark, system) = (self.operator.mark(), self.system.clone());
        self.step += 1;
        system.object("Istio", "mesh").patch(json!({"spec": {"version": format!("v{}", VERSIONS[self.step])}}));
        for tries in 0.. {
            assert!(tries < 800, "the upgrade with {what} doesn't end");
            if self.is_over() {
                break;
            }
            go_on(&mut self.operator);
        }
        self.operator.proxy().intercept(|_| Verdict::Pass);
        self.operator.restart();
        self.operator.settle();
        assert!(self.is_over(), "{what}");

        // By the audit log, the tag led to an installed istiod at every moment.
        let (old, new) = (revision(self.step - 1), revision(self.step));
        let mut writes = self.operator.writes_since(mark);
        writes.retain(|write| write.code < 300);
        let first = |verb: &str, name: &str, resource: &str| {
            let found =
                writes.iter().position(|write| write.verb == verb && write.name == name && write.resource == resource);
            found.unwrap_or_else(|| panic!("no {verb} of {name} with {what}"))
        };
        let order = [
            first("patch", &format!("istiod-{new}"), "deployments"),
            first("patch", "istio-revision-tag-default", "mutatingwebhookconfigurations"),
            first("delete", &old, "istiorevisions"),
            first("delete", &format!("istiod-{old}"), "deployments"),
        ];
        assert!(order.is_sorted(), "{order:?} with {what}");
        let wrongly_deleted = writes.iter().find(|write| write.verb == "delete" && !write.name.contains(&old));
        assert_eq!(wrongly_deleted, None, "{what}");
        assert_eq!(system.revisions(&format!("{new}-istiod")), ["1 deployed"], "{what}");
        assert_eq!(system.revisions(&format!("{old}-istiod")), NOTHING, "{what}");
        assert_eq!(
            system.revisions("default-revisiontags").pop(),
            Some(format!("{} deployed", self.step + 1)),
            "{what}"
        );
        println!("{what}: {} writes", writes.len());
    }
}

#[test]
fn a_canary_upgrade_with_faults_never_leaves_the_tag_without_its_istiod() {
    let (t, system) = cluster(&VERSIONS);
    let strategy = json!({"type": "RevisionBased", "inactiveRevisionDeletionGracePeriodSeconds": 0});
    apply(&t, "Istio", "mesh", json!({"version": "v1.0.0", "updateStrategy": strategy}));
    apply(&t, "IstioRevisionTag", "default", target("Istio", "mesh"));
    let mut canary = Canary { system, operator: launch(&t).proxied().start(), step: 0 };
    eventually("the first revision", || canary.is_over());
    canary.operator.settle();
    let pause = |_: &mut Operator| std::thread::sleep(std::time::Duration::from_millis(150));

    let life = Arc::new(Mutex::new(Life::default()));
    let judged = life.clone();
    canary.operator.proxy().intercept(move |call| judged.lock().judge(call));
    let mut kills = 0;
    canary.upgrade("a kill after each write", |operator| {
        if !life.lock().is_cut_off {
            return pause(operator);
        }
        operator.kill();
        kills += 1;
        let earlier = std::mem::take(&mut life.lock().writes);
        *life.lock() = Life { earlier, ..Life::default() };
        operator.restart();
    });
    assert!(kills > 20, "only {kills} kills");

    let mut seen = HashSet::new();
    canary.operator.proxy().intercept(move |call| match call.is_write() && seen.insert(identity(call)) {
        true => Verdict::LoseReply,
        false => Verdict::Pass,
    });
    canary.upgrade("a lost reply for each object", pause);

    // About one request in 25 fails. None of the errors says anything about an object. The gaps vary, because with a fixed
    // one, each retry of a pass of that length would fail at the same request.
    let gaps = [23, 7, 17, 61, 13].into_iter().cycle().zip([500, 503, 404, 504, 401, 500, 404].into_iter().cycle());
    let mut codes = gaps.flat_map(|(gap, code)| std::iter::repeat_n(None, gap).chain([Some(code)]));
    canary.operator.proxy().intercept(move |call| match call.uri.contains("/leases") {
        true => Verdict::Pass,
        false => codes.next().flatten().map_or(Verdict::Pass, Verdict::Refuse),
    });
    canary.upgrade("failed requests", pause);

    // Every third list of the mesh's resources shows the time before the upgrade.
    let before = t.object("Namespace", &t.namespace);
    before.poke();
    let (before, mut lists) = (before.field("/metadata/resourceVersion").as_str().unwrap().parse().unwrap(), 0_usize);
    canary.operator.proxy().intercept(move |call| {
        let is_of_mesh = call.is_list() && call.uri.contains("sailoperator.io");
        lists += usize::from(is_of_mesh);
        if is_of_mesh && lists.is_multiple_of(3) && lists < 60 { Verdict::ListAt(before) } else { Verdict::Pass }
    });
    let istio = t.object("Istio", "mesh");
    canary.upgrade("stale lists", |operator| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        istio.poke();
        operator.proxy().expire_watches();
    });
}

#[test]
fn a_tag_never_moves_back_on_the_word_of_a_stale_list() {
    let (t, system) = cluster(&VERSIONS[..2]);
    let strategy = json!({"type": "RevisionBased", "inactiveRevisionDeletionGracePeriodSeconds": 3600});
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.0.0", "updateStrategy": strategy}));
    let tag = apply(&t, "IstioRevisionTag", "default", target("Istio", "mesh"));
    let operator = launch(&t).proxied().start();
    tag.wait_field("/status/istioRevision", revision(0));
    operator.settle();
    istio.poke();
    let before = istio.field("/metadata/resourceVersion").as_str().unwrap().parse().unwrap();
    istio.patch(json!({"spec": {"version": "v1.1.0"}}));
    tag.wait_field("/status/istioRevision", revision(1));
    operator.settle();

    operator.proxy().intercept(move |call| match call.is_list() && call.uri.contains("sailoperator.io") {
        true => Verdict::ListAt(before),
        false => Verdict::Pass,
    });
    tag.poke();
    operator.settle();
    assert_eq!(system.revisions("default-revisiontags"), ["1 superseded", "2 deployed"]);
    assert_eq!(tag.condition("Reconciled")["status"], "True", "the revision that the list lacks is still there");

    // The list goes on showing a revision that has been deleted.
    let old = t.object("IstioRevision", &revision(0));
    old.delete();
    old.wait_gone();
    operator.settle();
    istio.poke();
    operator.settle();
    assert_eq!(istio.field("/status/revisions/total"), 1);
}
