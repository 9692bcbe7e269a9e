//! Evenkeel beside the real helm-controller, source-controller and Sail, which are the oracles here.
//!
//! Nobody publishes these programs outside their images, so the tests are ignored by default. They take them from the folder in
//! `EVENKEEL_PROGRAMS`. `EVENKEEL_SEEDS`, such as `0..4`, chooses the seeds of a longer run.

mod chains;
mod lane;
mod readiness;
mod sail;
mod values;

use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use evenkeel::sandbox::{PROGRAMS_VARIABLE, Process};

use crate::support::*;

fn program(name: &str) -> PathBuf {
    let folder = std::env::var_os(PROGRAMS_VARIABLE).unwrap_or_else(|| panic!("{PROGRAMS_VARIABLE} is not set"));
    let path = PathBuf::from(folder).join(name);
    assert!(path.is_file(), "{} is missing", path.display());
    path
}

pub fn seeds() -> Range<u64> {
    let given = std::env::var("EVENKEEL_SEEDS").unwrap_or("0..1".into());
    let (first, end) = given.split_once("..").expect("EVENKEEL_SEEDS has the form 0..4");
    first.parse().unwrap()..end.parse().unwrap()
}

/// A running peer. Dropping it kills it, and prints the end of its log if the test is failing.
struct Peer {
    process: Process,
    log: PathBuf,
}

impl Peer {
    fn spawn(t: &Scenario, name: &str, command: &mut Command) -> Self {
        let log = t.scratch().join(format!("{name}-{}.log", t.namespace));
        Self { process: Process::spawn(command, &log).unwrap(), log }
    }

    fn source_controller(t: &Scenario) -> Self {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let storage = t.scratch().join("artifacts");
        std::fs::create_dir(&storage).unwrap();
        let mut command = t.command(program("source-controller"));
        command.args(["--metrics-addr=0", "--health-addr=0", "--concurrent=8", "--storage-path"]).arg(storage);
        command.args([format!("--storage-addr={address}"), format!("--storage-adv-addr={address}")]);
        Self::spawn(t, "source-controller", &mut command)
    }

    /// helm-controller reads the namespace of its Lease from a Pod's file, so it gets a mount namespace that has the file.
    fn helm_controller(t: &Scenario, arguments: &[&str]) -> Self {
        let script = r#"folder=/var/run/secrets/kubernetes.io/serviceaccount
            mount -t tmpfs tmpfs /var/run && mkdir -p $folder && printf %s "$RUNTIME_NAMESPACE" >$folder/namespace && exec "$@""#;
        let mut command = t.command("unshare");
        command
            .args(["--user", "--map-root-user", "--mount", "sh", "-c", script, "sh"])
            .arg(program("helm-controller"));
        command.args(["--metrics-addr=0", "--health-addr=0"]).args(arguments).env("RUNTIME_NAMESPACE", &t.namespace);
        Self::spawn(t, "helm-controller", &mut command)
    }

    fn sail(t: &Scenario) -> Self {
        let config = t.scratch().join("sail.properties");
        std::fs::write(&config, "").unwrap();
        let mut command = t.command(program("sail-operator"));
        command.args(["--metrics-bind-address=0", "--health-probe-bind-address=0", "--config-file"]).arg(config);
        Self::spawn(t, "sail", command.env("POD_NAMESPACE", &t.namespace))
    }

    /// Ends it as a rollout would.
    fn terminate(mut self) {
        self.process.signal(Signal::TERM).unwrap();
        eventually("the peer to end", || self.process.exit_status().unwrap().is_some());
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = std::fs::read_to_string(&self.log).unwrap_or_default();
            let lines = Vec::from_iter(log.lines());
            eprintln!("--- {} ends with:\n{}", self.log.display(), lines[lines.len().saturating_sub(10)..].join("\n"));
        }
    }
}

/// One line for each place where Evenkeel's value isn't the peer's.
fn differences(path: &str, theirs: &Value, ours: &Value) -> Vec<String> {
    match (theirs, ours) {
        _ if theirs == ours => Vec::new(),
        (Value::Object(left), Value::Object(right)) => {
            let names = std::collections::BTreeSet::from_iter(left.keys().chain(right.keys()));
            names
                .into_iter()
                .flat_map(|name| differences(&format!("{path}/{name}"), &theirs[name], &ours[name]))
                .collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() && left[0].is_object() => (0..left
            .len())
            .flat_map(|index| differences(&format!("{path}/{index}"), &left[index], &right[index]))
            .collect(),
        _ => vec![format!("{path}: the peer has {:.600}, and Evenkeel {:.600}", theirs.to_string(), ours.to_string())],
    }
}

/// An object without its status, and without the metadata that the server or either controller keeps for itself.
fn content(object: &Value) -> Value {
    let mut content = object.clone();
    let fields = content.as_object_mut().unwrap();
    fields.retain(|name, _| !["apiVersion", "kind", "metadata", "status"].contains(&name.as_str()));
    for part in ["labels", "annotations"] {
        let mut marks = object["metadata"][part].as_object().cloned().unwrap_or_default();
        marks.retain(|name, _| !name.starts_with("evenkeel.dev/") && name != "deployment.kubernetes.io/revision");
        fields.insert(part.into(), marks.into());
    }
    content
}
