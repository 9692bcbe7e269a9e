//! Tests whose Pods really run. `.ci/node` runs them, and `support::node` describes their cluster.

mod causes;
mod deployed;
mod hooks;
mod restart;
mod soak;
mod upgrades;

use crate::support::*;

/// `.ci/node` runs this test before it cuts the network off.
#[test]
#[ignore = "fetches the programs of a real node"]
fn the_programs_are_in_the_cache() {
    let node = [Program::Scheduler, Program::Kubelet, Program::KubeProxy];
    let clients = [Program::Kubectl, Program::Helm4, Program::Helm3, Program::Flux];
    for program in evenkeel::sandbox::ControlPlane::PROGRAMS.into_iter().chain(node).chain(clients) {
        assert!(program.path().unwrap().is_file());
    }
}

const SERVER_AND_HOOK: &str = r#"
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: web
        image: {{ .Values.image }}
        command: [sh, -c, "echo hello > /tmp/index.html; httpd -f -h /tmp"]
        readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: greet, annotations: {helm.sh/hook: post-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: greet
        image: {{ .Values.image }}
        command: [sh, -c, "until timeout 3 wget -q -O - $WEB_SERVICE_HOST 2>/dev/null; do sleep 1; done"]
"#;

#[test]
#[ignore = "needs root, for a real node"]
fn a_hook_reaches_the_pods_of_its_release_through_their_service() {
    let t = Scenario::on_node();
    t.chart("web", "1.0.0", &[("templates/all.yaml", SERVER_AND_HOOK)]);
    let operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}, "values": {"image": node::IMAGE}}));
    web.wait_revision(1);
    assert_eq!(t.kubectl("logs job/greet").success(), "hello\n");
    operator.assert_still(|| web.poke());
}
