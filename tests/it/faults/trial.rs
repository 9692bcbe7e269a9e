//! One release that goes through one operation, with one fault at one point.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// The chart has a kind of this group, which has no namespace, and asks whether the group is served.
pub const FAILING_GROUP: &str = "rbac.authorization.k8s.io";

/// None of them says anything about an object: the 404 names none, as from a proxy or a server that is starting.
const ERRORS: [u16; 5] = [500, 503, 404, 504, 401];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    Install,
    Upgrade,
    UpgradeWithHooks,
    /// An upgrade whose last hook fails, under `onFailure: Rollback`, with a history that is full.
    Rollback,
    Uninstall,
    /// A change under `approval: Manual`, as far as its plan.
    Plan,
    /// The approval of that plan.
    Approval,
    /// A hold on revision 1, after an upgrade.
    Hold,
    /// The end of that hold.
    Resume,
    /// An upgrade that has waited for another release, which now runs the same value.
    Promotion,
}

impl Operation {
    pub const ALL: [Self; 10] = [
        Self::Install,
        Self::Upgrade,
        Self::UpgradeWithHooks,
        Self::Rollback,
        Self::Uninstall,
        Self::Plan,
        Self::Approval,
        Self::Hold,
        Self::Resume,
        Self::Promotion,
    ];

    fn spec(self, edition: u32) -> Value {
        let hooks = match self {
            Self::Install | Self::Upgrade | Self::Plan | Self::Approval | Self::Resume | Self::Promotion => json!({}),
            Self::Hold => json!({"pre-rollback": "succeed"}),
            Self::UpgradeWithHooks => json!({"pre-upgrade": "succeed", "post-upgrade": "succeed"}),
            Self::Rollback => json!({"post-upgrade": "fail"}),
            Self::Uninstall => json!({"pre-delete": "succeed", "post-delete": "succeed"}),
        };
        let on_failure = if self == Self::Rollback { "Rollback" } else { "Retry" };
        let values = json!({"edition": edition, "hooks": hooks});
        let approval = if matches!(self, Self::Plan | Self::Approval) { "Manual" } else { "Automatic" };
        json!({
            "chart": {"name": "app"}, "values": values, "historyLimit": 2, "onFailure": on_failure, "timeout": "30m",
            "upgrades": {"approval": approval}, "generatedValues": "Regenerate",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    None,
    /// The operator is killed after this write.
    Kill,
    /// This request is answered with an error.
    Error,
    /// This write takes effect, and its reply is lost.
    LostReply,
    /// After this write, watch events are dropped and lists show the time before the operation.
    StaleView,
    /// The operator is killed after this write, and its successor starts while discovery of one group fails.
    Discovery,
}

#[derive(Debug)]
pub struct Trial {
    /// Part of the name of all that belongs to the release, which is how the proxy tells whose request it has.
    pub name: String,
    pub operation: Operation,
    /// Counted from 1: in requests for [`Fault::Error`], else in writes.
    pub point: usize,
    pub requests: usize,
    pub writes: usize,
    /// Whether the operation has come as far as the point. The number of requests varies a little between runs.
    pub is_struck: bool,
    /// Whether a request hangs until the operator is killed.
    pub is_cut_off: bool,
    /// Every password that was ever sent for the chart's Secret.
    passwords: BTreeSet<String>,
}

impl Trial {
    pub fn new(number: usize, operation: Operation, point: usize) -> Self {
        let (name, passwords) = (format!("trial{number:03}"), BTreeSet::new());
        Self { name, operation, point, requests: 0, writes: 0, is_struck: false, is_cut_off: false, passwords }
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        text.contains(&self.name)
    }

    pub fn note_passwords(&mut self, call: &Call) {
        if call.is_write() && call.uri.contains("-login") {
            let body: Value = serde_json::from_str(&call.body).unwrap();
            self.passwords.extend(passwords(&body).map(str::to_owned));
        }
    }

    /// What becomes of the release's next request. `before` is the cluster's version before the operation.
    pub fn judge(&mut self, fault: Fault, call: &Call, before: u64) -> Verdict {
        self.requests += 1;
        self.writes += usize::from(call.is_write());
        let position = if fault == Fault::Error { self.requests } else { self.writes };
        let was_struck = std::mem::replace(&mut self.is_struck, position >= self.point);
        let strikes = self.is_struck && !was_struck;
        match fault {
            Fault::Kill | Fault::Discovery if was_struck => {
                self.is_cut_off = true;
                Verdict::Hang
            }
            Fault::Error if strikes => Verdict::Refuse(ERRORS[self.point % ERRORS.len()]),
            Fault::LostReply if strikes => Verdict::LoseReply,
            Fault::StaleView if was_struck && call.is_list() => Verdict::ListAt(before),
            _ => Verdict::Pass,
        }
    }

    /// Whether the resource, null if there is none, is where the operation should leave it.
    pub fn is_over(&self, resource: &Value) -> bool {
        match self.operation {
            Operation::Uninstall => resource.is_null(),
            Operation::Rollback => ready_reason(resource) == Some("RolledBack"),
            Operation::Plan => is_at(resource, 1, "Approval"),
            Operation::Approval | Operation::Promotion => is_at(resource, 2, ""),
            Operation::Hold => is_at(resource, 3, "Hold"),
            Operation::Resume => is_at(resource, 4, ""),
            _ => ready_reason(resource) == Some("Ready"),
        }
    }

    /// `objects` and `requests` are those of all trials, the objects with their kind.
    pub fn outcome(&self, t: &Scenario, objects: &[(&str, Value)], requests: &[Request]) -> Outcome {
        let plain = |text: &str| text.replace(&self.name, "NAME").replace(&t.namespace, "NAMESPACE");
        let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
        let own: Vec<_> = objects.iter().filter(|(_, object)| self.is_named_in(&name(object))).collect();
        let changes = |verbs: &[&str], code: u16| {
            let own = requests.iter().filter(|request| request.resource != "events" && self.is_named_in(&request.name));
            let found = own.filter(|request| verbs.contains(&&*request.verb) && request.code == code);
            let mut names: Vec<_> = found.map(|r| plain(&format!("{}/{}", r.resource, r.name))).collect();
            names.sort();
            names
        };
        let records = t.records(&self.name);
        let manifest = records.last().map_or("", |record| record["manifest"].as_str().unwrap());
        let mut live_passwords = own.iter().flat_map(|(_, object)| passwords(object));
        Outcome {
            passwords_are_as_recorded: live_passwords.all(|password| manifest.contains(password)),
            objects: own
                .iter()
                .map(|(kind, object)| (plain(&format!("{kind}/{}", name(object))), plain(&essence(kind, object))))
                .collect(),
            created: changes(&["create", "patch"], 201),
            deleted: changes(&["delete"], 200),
            passwords_used: self.passwords.len(),
        }
    }
}

/// Whether a resource has come to rest at a revision, with a plan that waits for this, or with none.
fn is_at(resource: &Value, revision: u32, waits_for: &str) -> bool {
    let status = &resource["status"];
    ready_reason(resource)
        == Some(if ["Approval", "Promotion"].contains(&waits_for) { "UpgradePending" } else { "Ready" })
        && status["revision"] == revision
        && status["plan"]["waitsFor"].as_str().unwrap_or_default() == waits_for
}

/// The release that a trial's promotion waits for. Its name hasn't the trial's in it, so no fault strikes its own pass.
fn stage_of(name: &str) -> String {
    name.replace("trial", "stage")
}

pub const PREPARATIONS: usize = 3;

/// Takes one of the steps to what the operation starts from.
pub fn prepare(t: &Scenario, name: &str, operation: Operation, step: usize) {
    match (operation, step) {
        (Operation::Install, _) => {}
        (Operation::Promotion, 1) => {
            let mut spec = operation.spec(2);
            spec["upgrades"]["after"] = json!([{"name": stage_of(name), "values": ["/edition"]}]);
            t.release(name, spec);
        }
        (_, 0) => drop(t.release(name, operation.spec(1))),
        (Operation::Approval | Operation::Hold | Operation::Resume, 1) => drop(t.release(name, operation.spec(2))),
        (Operation::Resume, 2) => begin(t, name, Operation::Hold),
        _ => {}
    }
}

pub fn is_prepared(operation: Operation, step: usize, resource: &Value) -> bool {
    match (operation, step) {
        (Operation::Approval, 1..) => is_at(resource, 1, "Approval"),
        (Operation::Promotion, 1..) => is_at(resource, 1, "Promotion"),
        (Operation::Resume, 2) => is_at(resource, 3, "Hold"),
        _ => resource.is_null() || ready_reason(resource) == Some("Ready"),
    }
}

pub fn begin(t: &Scenario, name: &str, operation: Operation) {
    let resource = t.object("ChartRelease", name);
    let annotate = |key: &str, value: Value| resource.patch(json!({"metadata": {"annotations": {key: value}}}));
    match operation {
        Operation::Uninstall => resource.delete(),
        Operation::Promotion => drop(t.release(&stage_of(name), operation.spec(2))),
        Operation::Approval => annotate("evenkeel.dev/approve", resource.field("/status/plan/id")),
        Operation::Hold => annotate("evenkeel.dev/hold", r#"{"id": "1", "reason": "a trial"}"#.into()),
        Operation::Resume => annotate("evenkeel.dev/hold", r#"{"id": "2", "resume": true}"#.into()),
        _ => drop(t.release(name, operation.spec(2))),
    }
}

/// The reason of the condition `Ready`, if status is about the present generation.
pub fn ready_reason(resource: &Value) -> Option<&str> {
    let status = &resource["status"];
    let ready = status["conditions"].as_array()?.iter().find(|condition| condition["type"] == "Ready")?;
    ready["reason"].as_str().filter(|_| status["observedGeneration"] == resource["metadata"]["generation"])
}

fn passwords(secret: &Value) -> impl Iterator<Item = &str> {
    ["kept", "drawn"].into_iter().filter_map(|key| secret["data"][key].as_str())
}

/// What of an object is the same in every undisturbed run.
fn essence(kind: &str, object: &Value) -> String {
    let revisions = object["status"]["history"].as_array().into_iter().flatten();
    let revisions: Vec<_> = revisions.map(|entry| [&entry["revision"], &entry["status"], &entry["reason"]]).collect();
    match kind {
        "ChartRelease" => json!([object["metadata"]["finalizers"], object["status"]["revision"], revisions]),
        "Secret" => object["metadata"]["labels"]["status"].clone(),
        "Deployment" => {
            json!([object["metadata"]["generation"], object["spec"]["template"]["spec"]["containers"][0]["image"]])
        }
        _ => object["data"].clone(),
    }
    .to_string()
}

/// All that a fault must not change.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    /// The resource, the chart's objects and hooks, Helm's records and the pin.
    pub objects: BTreeMap<String, String>,
    /// By the audit log, so that a new uid, a second run of a hook or one more revision shows.
    pub created: Vec<String>,
    pub deleted: Vec<String>,
    pub passwords_used: usize,
    pub passwords_are_as_recorded: bool,
}
