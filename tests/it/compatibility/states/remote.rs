//! A release in another cluster. Its resource and its pin are in one file, and its records and objects in another.

use evenkeel::sandbox::User;

use super::*;

const STATE: &str = "remote";
/// The release's namespace in the other cluster.
const TARGET: &str = "remote-target";

/// Makes a user of the other cluster, and gives the operator that user's kubeconfig.
fn connect(t: &Scenario, remote: &Scenario) -> User {
    let user = remote.control_plane().new_user().unwrap();
    let mut kubectl = user.command(Program::Kubectl.path().unwrap());
    let kubeconfig = run(kubectl.args(["config", "view", "--flatten"])).success();
    let metadata = json!({"name": KUBECONFIG_SECRET});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"value": kubeconfig}});
    t.apply(&secret.to_string());
    user
}

#[test]
#[ignore = "rewrites a fixture, with the released binary that EVENKEEL_RELEASED names"]
fn record() {
    let recording = Recording::start(STATE);
    let remote = home(&Scenario::without_crds(), TARGET);
    connect(&recording.t, &remote);
    let operator = recording.operator().start();
    let kube_config = json!({"secretRef": {"name": KUBECONFIG_SECRET}});
    let spec = json!({"chart": {"name": "app"}, "targetNamespace": TARGET, "kubeConfig": kube_config});
    let web = recording.t.release("web", spec);
    web.wait_revision(1);
    recording.finish(&operator, &[web]);
    recording::save(TARGET, &recording::contents(&remote));
}

#[test]
fn a_remote_release_is_taken_up_without_a_write_to_either_cluster_and_then_upgraded() {
    let t = plant(&Scenario::new(), STATE);
    let remote = plant(&Scenario::without_crds(), TARGET);
    let user = connect(&t, &remote);
    let asked_there = || block_on(remote.control_plane().audit().requests_since(Mark::default(), user.name())).unwrap();

    let operator = launch(&t).start();
    eventually("the chart to be verified", || operator.renders() > 0.0);
    wait_taken_up(&operator, 1);
    assert_has_written_nothing(&operator);
    let mut requests = asked_there();
    assert!(requests.iter().any(|request| request.resource == "deployments"), "the release was not looked at");
    requests.retain(Request::is_write);
    assert_eq!(described(&requests), NOTHING);

    assert_password_is_put_back(&remote);
    assert_eq!(remote.revisions("web"), ["1 deployed"]);
    let web = t.object("ChartRelease", "web");
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    assert_eq!(web.wait_revision(2)["history"][0]["reason"], "SpecChanged");
    assert_eq!(remote.revisions("web"), ["1 superseded", "2 deployed"]);
    assert_eq!(colour(&remote), "red");
}
