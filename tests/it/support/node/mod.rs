//! A cluster with one real node, on which Pods run.
//!
//! `.ci/node` makes the namespaces that hold it, with a bridge, a registry and containerd, and runs the tests of
//! `real_pods` in there. The first of them starts the control plane, the scheduler, kube-proxy and the kubelet. A test
//! that would disturb the others has a name that begins with `alone_`, and gets a node to itself.
//!
//! The cluster has no DNS and no storage driver. Pods reach a test's own servers at [`ADDRESS`].

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use evenkeel::sandbox::{ControlPlane, Process, Program, Programs};
use parking_lot::Mutex;
use rustix::process::Signal;

use super::cluster::{Cluster, JSON, items};
use super::{Object, block_on, retry};

/// Busybox, with a default command that sleeps.
pub const IMAGE: &str = "localhost:5000/busybox:1";
/// An image that the registry doesn't have.
pub const MISSING_IMAGE: &str = "localhost:5000/missing:1";
/// The registry that the node pulls from. It takes pushes over plain HTTP.
pub const REGISTRY: &str = "localhost:5000";
/// The name of the Node.
pub const NAME: &str = "node";
/// The node's address on the bridge that its Pods are on.
pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 200, 0, 1);

/// The folder for the servers' logs. It exists only in the namespaces of `.ci/node`, which prints them after a failure.
const LOGS: &str = "/run/evenkeel-node/logs";

pub struct Node {
    pub(super) cluster: Arc<Cluster>,
    kubelet: Mutex<Process>,
    _scheduler: Process,
    _proxy: Process,
}

impl Node {
    pub(super) fn shared() -> &'static Self {
        static SHARED: LazyLock<Node> = LazyLock::new(Node::start);
        &SHARED
    }

    fn start() -> Self {
        // Outside those namespaces, the kubelet and kube-proxy would change the machine's settings and its firewall.
        assert!(Path::new(LOGS).is_dir(), "a test on the real node must be run by .ci/node");
        let plane = block_on(ControlPlane::start_for_kubelet(&Programs::from_env().unwrap(), ADDRESS)).unwrap();
        let spawn = |program: Program, arguments: &[&str]| {
            let mut command = plane.admin().command(program.path().unwrap());
            command.arg("--kubeconfig").arg(plane.admin().kubeconfig()).args(arguments);
            Process::spawn(&mut command, &Path::new(LOGS).join(program.file_name())).unwrap()
        };
        let name = format!("--hostname-override={NAME}");
        let config = concat!("--config=", env!("CARGO_MANIFEST_DIR"), "/tests/it/support/node/kubelet.yaml");
        let proxy_flags = [
            &name,
            "--proxy-mode=nftables",
            // Without this, a reply from one Pod to another would cross the bridge with no Service's address put back.
            "--masquerade-all",
            // The size of that table is a setting of the whole machine.
            "--conntrack-max-per-core=0",
            "--oom-score-adj=0",
        ];
        let this = Self {
            kubelet: spawn(Program::Kubelet, &[&name, config, &format!("--node-ip={ADDRESS}")]).into(),
            _scheduler: spawn(Program::Scheduler, &["--secure-port=0", "--leader-elect=false"]),
            _proxy: spawn(Program::KubeProxy, &proxy_flags),
            cluster: Cluster::new(plane),
        };
        this.wait_schedulable();
        this
    }

    /// The Node in the API.
    pub fn object(&self) -> Object {
        Object::new(&self.cluster, "Node", "", NAME)
    }

    /// Waits until the Node is ready and has no taint.
    #[track_caller]
    pub fn wait_schedulable(&self) {
        retry("the Node to take Pods", || {
            let has_ended = self.kubelet.lock().exit_status().unwrap().is_some();
            assert!(!has_ended, "{}", fs::read_to_string(Path::new(LOGS).join("kubelet")).unwrap());
            let node = self.object().find().ok_or("there is no Node")?;
            let conditions = items(&node["status"]["conditions"]);
            let is_ready = conditions.iter().any(|found| found["type"] == "Ready" && found["status"] == "True");
            if is_ready && items(&node["spec"]["taints"]).is_empty() { Ok(()) } else { Err(format!("{node:#}")) }
        });
    }

    /// Stops the kubelet until the guard is dropped. Its containers run on, and the Node is unreachable after 50 s.
    #[must_use = "the kubelet goes on when the guard is dropped"]
    pub fn freeze(&self) -> Frozen<'_> {
        self.kubelet.lock().signal(Signal::STOP).unwrap();
        Frozen { node: self }
    }
}

pub struct Frozen<'a> {
    node: &'a Node,
}

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        self.node.kubelet.lock().signal(Signal::CONT).unwrap();
    }
}

/// Deletes a scenario's namespaces when it is dropped, so that their Pods leave the node to the tests that follow.
pub(super) struct Sweeper {
    pub cluster: Arc<Cluster>,
    pub namespaces: Arc<Mutex<Vec<String>>>,
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        for namespace in self.namespaces.lock().iter() {
            if std::thread::panicking() {
                let mut kubectl = self.cluster.plane.admin().command(Program::Kubectl.path().unwrap());
                let listing = super::run(kubectl.args(["get", "pods,events", "--namespace", namespace]));
                eprintln!("--- the Pods and Events in {namespace}:\n{}", listing.stdout);
            }
            // The test may have deleted the namespace itself.
            let _ = self.cluster.request("DELETE", &format!("/api/v1/namespaces/{namespace}"), JSON, None);
        }
    }
}
