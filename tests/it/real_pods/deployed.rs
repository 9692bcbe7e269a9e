//! The operator in Pods of its own: the image that `deploy/image/build` makes, installed in both of the shipped ways.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const OWN_PODS: &str = "app.kubernetes.io/name=evenkeel";

fn repository() -> String {
    format!("{}/evenkeel", node::REGISTRY)
}

fn in_source(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Builds the image around the program under test, or the one in `EVENKEEL_BINARY`, and pushes it.
fn push_image(t: &Scenario) {
    let archive = t.scratch().join("image.tar");
    let program = std::env::var_os("EVENKEEL_BINARY").unwrap_or(env!("CARGO_BIN_EXE_evenkeel").into());
    run(Command::new(in_source("deploy/image/build")).arg(&archive).env("EVENKEEL_BINARY", program)).success();
    let source = format!("oci-archive:{}", archive.display());
    let target = format!("docker://{}:{VERSION}", repository());
    run(Command::new("skopeo").args(["copy", "--dest-tls-verify=false", &source, &target])).success();
}

/// Pushes a stand-in for Istio's node agent, which only passes its readiness probe, and returns the image's name.
fn push_agent(t: &Scenario) -> String {
    let image = format!("{}/install-cni:1", node::REGISTRY);
    let script = format!(
        r#"skopeo copy --src-tls-verify=false docker://{busybox} oci:agent:1
        printf '#!/bin/sh\ntouch /tmp/readyz\nexec httpd -f -p 8000 -h /tmp\n' >install-cni
        chmod 755 install-cni
        umoci insert --image agent:1 install-cni /bin/install-cni
        skopeo copy --dest-tls-verify=false oci:agent:1 docker://{image}"#,
        busybox = node::IMAGE
    );
    run(Command::new("sh").args(["-ec", &script]).current_dir(t.scratch())).success();
    image
}

/// Whether two Pods of the Deployment's present template are ready, and all others have ended.
fn has_rolled_out(t: &Scenario) -> bool {
    let deployment = t.object("Deployment", "evenkeel").get();
    let status = &deployment["status"];
    status["observedGeneration"] == deployment["metadata"]["generation"]
        && ["replicas", "updatedReplicas", "readyReplicas"].iter().all(|count| status[count] == 2)
        && t.list("Pod", OWN_PODS).len() == 2
}

/// Sends a resource that the CRD's schema allows and the webhook doesn't. The error is the answer, if it is another.
fn send_invalid_resource(t: &Scenario) -> Result<(), String> {
    let invalid = json!({
        "apiVersion": "sailoperator.io/v1",
        "kind": "IstioCNI",
        "metadata": {"name": "default", "annotations": {"evenkeel.dev/policy": "no such policy"}},
        "spec": {"namespace": "kube-system"},
    });
    match t.object("IstioCNI", "default").try_create(&invalid) {
        Err(refusal) if refusal.message.contains("denied the request") => Ok(()),
        Err(refusal) => Err(refusal.message),
        Ok(_) => Err("it was admitted".into()),
    }
}

/// Replaces the operator's Pods while invalid resources are sent, two at a time. The webhook must refuse every one.
fn roll_under_requests(t: &Scenario) {
    retry("the API server to call the webhook", || send_invalid_resource(t));
    t.kubectl("rollout restart deployment/evenkeel").success();
    let answers: Vec<_> = std::thread::scope(|scope| {
        let rollout = scope.spawn(|| eventually("the rolling update to end", || has_rolled_out(t)));
        let mut answers = Vec::new();
        while !rollout.is_finished() {
            let second = scope.spawn(|| send_invalid_resource(t));
            answers.extend([send_invalid_resource(t), second.join().unwrap()]);
            std::thread::sleep(Duration::from_millis(10));
        }
        answers
    });
    let others: Vec<_> = answers.iter().filter_map(|answer| answer.as_ref().err()).collect();
    println!(
        "The webhook refused {} of {} resources in a rolling update.",
        answers.len() - others.len(),
        answers.len()
    );
    assert!(others.is_empty(), "{others:?}");
}

/// Installs the bundled chart with a Pod that runs, and changes it once the leader's Pod has been deleted.
fn release_across_a_failover(t: &Scenario) {
    // The machine's own folders are read-only on the node.
    let values = json!({"cni": {"image": push_agent(t), "cniBinDir": "/run/cni/bin", "cniConfDir": "/run/cni/conf"}});
    let mut example = read_documents(include_str!("../../../examples/istio-cni.yaml")).remove(0);
    example["spec"]["values"] = values;
    let cni = t.apply(&example.to_string());
    cni.wait_revision(1);
    assert_eq!(t.in_namespace("kube-system").object("DaemonSet", "istio-cni-node").field("/status/numberReady"), 1);

    let holder = t.object("Lease", "evenkeel").field("/spec/holderIdentity");
    let (leader, _) = holder.as_str().unwrap().split_once('_').unwrap();
    let leader = t.object("Pod", leader);
    // The finalizer keeps the Pod, so that its exit code can be read.
    leader.patch(json!({"metadata": {"finalizers": ["example.com/keep"]}}));
    leader.delete();
    cni.patch(json!({"spec": {"values": {"cni": {"podLabels": {"colour": "red"}}}}}));
    cni.wait_revision(2);
    leader.wait_field("/status/containerStatuses/0/state/terminated/exitCode", 0);
}

/// Checks the container of one replica from outside, since the image has no shell.
fn assert_minimal_and_confined() {
    let mut processes = fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let is_replica = |process: &Path| {
        fs::read(process.join("cmdline")).is_ok_and(|line| line.starts_with(b"/usr/local/bin/evenkeel\0run\0"))
    };
    let process = processes.find(|process| is_replica(process)).unwrap();
    let status = fs::read_to_string(process.join("status")).unwrap();
    assert_contains(&status, "Uid:\t65532\t65532");
    assert_contains(&status, "CapEff:\t0000000000000000");

    let root = process.join("root");
    assert_eq!(fs::write(root.join("tmp/file"), "").unwrap_err().kind(), std::io::ErrorKind::ReadOnlyFilesystem);
    let programs = run(Command::new("find").current_dir(&root).args([".", "-xdev", "-type", "f", "-path", "*bin/*"]));
    assert_eq!(programs.success(), "./usr/local/bin/evenkeel\n");
    assert!(root.join("usr/share/zoneinfo/Europe/Berlin").is_file());
    assert_contains(&fs::read_to_string(root.join("etc/ssl/certs/ca-certificates.crt")).unwrap(), "BEGIN CERTIFICATE");

    // The probes and the Service show that both ports take IPv4. These lines are sockets that listen on all of IPv6.
    let sockets = fs::read_to_string(process.join("net/tcp6")).unwrap();
    for port in [8080, 9443] {
        assert_contains(&sockets, &format!("{:032}:{port:04X} {:032}:0000 0A", 0, 0));
    }
}

#[test]
#[ignore = "needs root, for a real node"]
fn alone_the_operator_runs_from_the_manifests_and_its_webhook_misses_nothing_in_rolling_updates() {
    let t = Scenario::on_node_without_crds().in_namespace("evenkeel");
    push_image(&t);
    std::os::unix::fs::symlink(in_source("deploy"), t.scratch().join("deploy")).unwrap();
    let overlay = json!({"resources": ["deploy"], "images": [{"name": "evenkeel", "newName": repository()}]});
    fs::write(t.scratch().join("kustomization.yaml"), overlay.to_string()).unwrap();
    t.kubectl(&format!("apply -k {}", t.scratch().display())).success();
    eventually("two replicas to be ready", || has_rolled_out(&t));

    assert_minimal_and_confined();
    for _ in 0..3 {
        roll_under_requests(&t);
    }
    release_across_a_failover(&t);
}

#[test]
#[ignore = "needs root, for a real node"]
fn alone_the_operator_runs_from_its_chart() {
    let t = Scenario::on_node_without_crds().in_namespace("evenkeel");
    push_image(&t);
    t.helm4(&format!("install evenkeel deploy/chart --create-namespace --set image.repository={}", repository()))
        .success();
    eventually("two replicas to be ready", || has_rolled_out(&t));

    assert_minimal_and_confined();
    roll_under_requests(&t);
    release_across_a_failover(&t);
}
