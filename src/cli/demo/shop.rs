//! A few releases for the page to show, once the demo keeps running.

use serde_json::{Value, json};

use super::stage::{Stage, say};
use crate::cli::output::Failure;
use crate::sandbox::Program;

const NAMESPACE: &str = "shop";
const ACCOUNT: &str = "demo-releases";
const VERSIONS: [&str; 2] = ["1.4.2", "1.5.0"];

pub(super) async fn set_up(stage: &Stage) -> Result<(), Failure> {
    say(format!("\n8. A few more releases go into the namespace {NAMESPACE}, for the page"))?;
    for version in VERSIONS {
        let metadata = format!("apiVersion: v2\nname: service\nversion: {version}\n");
        stage.write_chart_file(&format!("service-{version}/templates/all.yaml"), include_str!("service.yaml"))?;
        stage.write_chart_file(&format!("service-{version}/Chart.yaml"), &metadata)?;
    }
    let [old, new] = VERSIONS;
    let checkout = |version, values: Value| {
        let upgrades = json!({"approval": "Manual", "after": [{"name": "checkout-canary"}]});
        release(
            "checkout",
            version,
            json!({"values": values, "upgrades": upgrades, "dependsOn": [{"name": "database"}]}),
        )
    };
    let all = [
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}).to_string(),
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": ACCOUNT, "namespace": NAMESPACE}}).to_string(),
        json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": ACCOUNT, "namespace": NAMESPACE},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": NAMESPACE}],
        })
        .to_string(),
        checkout(old, json!({"cache": true})),
        release("checkout-canary", new, json!({})),
        release("database", new, json!({})),
        release("catalogue", new, json!({"dependsOn": [{"name": "database"}]})),
        release("mailer", old, json!({})),
        release("search", new, json!({})),
    ];
    stage.apply(&all.join("\n")).await?;
    wait(stage, "condition=Ready", "--all").await?;
    let broken = release("search", new, json!({"values": {"outcome": "fail", "tag": "nightly"}, "timeout": "1s"}));
    stage.apply(&[checkout(new, json!({"replicas": 3})), broken].join("\n")).await?;
    wait(stage, "jsonpath={.status.plan.waitsFor}=Approval", "checkout").await?;
    wait(stage, r#"jsonpath={.status.conditions[?(@.type=="Ready")].reason}=Timeout"#, "search").await
}

fn release(name: &str, version: &str, mut spec: Value) -> String {
    spec["chart"] = json!({"name": "service", "version": version});
    spec["serviceAccountName"] = ACCOUNT.into();
    let metadata = json!({"name": name, "namespace": NAMESPACE});
    json!({"apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "metadata": metadata, "spec": spec})
        .to_string()
}

async fn wait(stage: &Stage, state: &str, name: &str) -> Result<(), Failure> {
    let arguments = ["wait", "chartreleases", name, "-n", NAMESPACE, "--for", state, "--timeout=100s"];
    stage.run(Program::Kubectl, &arguments).await.map(drop)
}
