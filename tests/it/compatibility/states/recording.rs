//! Runs a released program on a cluster of its own, and saves what that program has stored.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::{KUBECONFIG_SECRET, file, fixtures, home, launch};
use crate::support::*;

/// The kinds of the pins, of Helm's records and of the chart `app`'s objects.
const COMMON_KINDS: [&str; 3] = ["v1/Secret", "v1/ConfigMap", "apps/v1/Deployment"];

pub struct Recording {
    /// The state's namespace.
    pub t: Scenario,
    program: PathBuf,
}

impl Recording {
    /// Starts a cluster that has the released program's CRDs, and the namespace of the state `name`.
    pub fn start(name: &str) -> Self {
        let program = PathBuf::from(std::env::var_os("EVENKEEL_RELEASED").expect("EVENKEEL_RELEASED names a binary"));
        let cluster = Scenario::without_crds();
        cluster.apply(&run(Command::new(&program).arg("crds")).success()).wait_condition("Established", "True");
        Self { t: home(&cluster, name), program }
    }

    pub fn operator(&self) -> Launch {
        launch(&self.t).program(&self.program)
    }

    /// Runs one of the released program's commands in the state's namespace.
    pub fn evenkeel(&self, arguments: &str) -> Output {
        run(self.t.command(&self.program).args(arguments.split_whitespace()).args(["-n", &self.t.namespace]))
    }

    /// Stops the operator once it is idle, and saves `first` and then what the state's namespace holds.
    pub fn finish(&self, operator: &Operator, first: &[Object]) {
        operator.settle();
        operator.terminate();
        save(&self.t.namespace, &[first, &contents(&self.t)].concat());
    }
}

/// The pins, records and chart's objects in a namespace, without what the control plane or the test has put there.
pub fn contents(t: &Scenario) -> Vec<Object> {
    let mut objects = Vec::new();
    for kind in COMMON_KINDS {
        for listed in t.list(kind, "") {
            let name = listed["metadata"]["name"].as_str().unwrap();
            if name != "kube-root-ca.crt" && name != KUBECONFIG_SECRET {
                objects.push(t.object(kind, name));
            }
        }
    }
    objects
}

pub fn save(name: &str, objects: &[Object]) {
    let documents = Vec::from_iter(objects.iter().map(|object| fixtures::as_yaml(object.get())));
    fs::write(file(name), documents.join("---\n")).unwrap();
}
