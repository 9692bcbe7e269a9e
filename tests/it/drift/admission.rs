//! What admission makes of our objects is no drift, and what it refuses is one condition.

use std::sync::Arc;

use base64::prelude::*;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use tokio::task::JoinSet;

use super::*;

/// The server's side of TLS, and its certificate as PEM.
#[expect(deprecated, reason = "ring is the provider that the binary is built with")]
fn tls_for_loopback() -> (tokio_rustls::TlsAcceptor, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    let tls =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key);
    (Arc::new(tls.unwrap()).into(), identity.cert.pem())
}

/// Serves a mutating webhook on loopback for the scenario's Deployments, until the result is dropped.
/// `mutate` gives the JSON patch for an object.
fn serve_webhook(t: &Scenario, operations: &str, mutate: fn(&Value) -> Vec<Value>) -> JoinSet<()> {
    let (acceptor, certificate) = tls_for_loopback();
    let review = move |request: http::Request<hyper::body::Incoming>| async move {
        let mut review: Value = serde_json::from_slice(&request.into_body().collect().await?.to_bytes()).unwrap();
        let patch = BASE64_STANDARD.encode(json!(mutate(&review["request"]["object"])).to_string());
        review["response"] =
            json!({"uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
        let response = http::Response::builder().header("content-type", "application/json");
        Ok::<_, hyper::Error>(response.body(Full::<Bytes>::from(review.to_string())).unwrap())
    };
    let mut server = JoinSet::new();
    let address = block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        server.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let Ok(stream) = acceptor.accept(stream).await else { continue };
                let (stream, service) = (hyper_util::rt::TokioIo::new(stream), hyper::service::service_fn(review));
                tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(stream, service));
            }
        });
        address
    });
    register_webhook(t, operations, address, &BASE64_STANDARD.encode(certificate));
    server
}

/// Returns once the API server calls it.
fn register_webhook(t: &Scenario, operations: &str, address: std::net::SocketAddr, bundle: &str) {
    t.apply(&format!(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: $NS}}
webhooks:
- name: mutate.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {{url: 'https://{address}', caBundle: {bundle}}}
  namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
  rules: [{{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [{operations}]}}]"
    ));
    let probe = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "probe"}, "spec": {
        "selector": {"matchLabels": {"a": "b"}},
        "template": {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}},
    }});
    eventually("the webhook to take effect", || {
        let (object, media_type) = (t.object("Deployment", "probe"), "application/apply-patch+yaml");
        let admitted = object.send("PATCH", "?dryRun=All&fieldManager=test", media_type, Some(&probe)).unwrap();
        admitted.pointer(IMAGE).unwrap() == "mirror/a"
    });
}

fn mirror_and_sidecar(object: &Value) -> Vec<Value> {
    let image = object.pointer(IMAGE).unwrap().as_str().unwrap().trim_start_matches("mirror/");
    let mut patch = vec![json!({"op": "replace", "path": IMAGE, "value": format!("mirror/{image}")})];
    if object.pointer("/spec/template/spec/containers/1").is_none() {
        let sidecar = json!({"name": "sidecar", "image": "sidecar"});
        patch.push(json!({"op": "add", "path": "/spec/template/spec/containers/-", "value": sidecar}));
    }
    patch
}

/// Stamps a field that the chart sets, and one that it doesn't.
fn also_stamp(object: &Value) -> Vec<Value> {
    let now = jiff::Timestamp::now().to_string();
    let stamp = |name: &str| json!({"op": "add", "path": format!("/metadata/annotations/{name}"), "value": now});
    let stamps = object["metadata"]["annotations"].is_object().then(|| [stamp("admitted"), stamp("built")]);
    mirror_and_sidecar(object).into_iter().chain(stamps.into_iter().flatten()).collect()
}

fn assert_mutations_are_no_drift(operations: &str, mutate: fn(&Value) -> Vec<Value>) {
    let t = Scenario::new();
    let _webhook = serve_webhook(&t, operations, mutate);
    let (mut operator, web) =
        install(&t, &[&WORKLOAD.replace("annotations: {}", "annotations: {built: ours}")], json!({}));
    let workload = t.object("Deployment", "web");
    operator.assert_still(|| (0..10).for_each(|_| workload.poke()));
    restart_quietly(&mut operator);
    assert_eq!(workload.field(IMAGE), "mirror/web:1");

    let value = format!("{CONTAINER}/env/0/value");
    set(&workload, &value, json!("tampered"));
    workload.wait_field(&value, "a");
    web.wait_revision(1);
    operator.settle();
    assert_eq!(told(&web, "DriftRepaired"), [format!("Deployment/web {value} (changed by test)")]);
    assert_eq!(workload.field("/spec/template/spec/containers/1/name"), "sidecar");
}

#[test]
fn a_webhook_that_rewrites_the_image_and_adds_a_sidecar_causes_no_drift() {
    assert_mutations_are_no_drift("CREATE, UPDATE", mirror_and_sidecar);
}

#[test]
fn a_webhook_that_stamps_the_time_on_each_write_causes_no_drift() {
    assert_mutations_are_no_drift("CREATE, UPDATE", also_stamp);
}

#[test]
fn a_webhook_that_only_sees_creations_causes_no_drift() {
    assert_mutations_are_no_drift("CREATE", mirror_and_sidecar);
}

/// Refuses an update of a ConfigMap to the colour `blue`.
const NO_BLUE: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}]
  validations: [{expression: "object.data.colour != 'blue'", message: no blue}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}
"#;

#[test]
fn a_refused_repair_is_one_stable_condition_and_is_made_once_it_is_allowed() {
    let t = Scenario::new();
    let (operator, web) = install(&t, &[SETTINGS], json!({}));
    let (settings, binding) = (t.object("ConfigMap", "web"), t.apply(NO_BLUE));
    eventually("the policy to take effect", || settings.try_patch(json!({})).is_err());

    settings.patch(json!({"data": {"colour": "red"}}));
    assert_contains(&web.wait_reason("Drifted", "DriftDetected"), "no blue");
    let (mark, status) = (operator.mark(), web.field("/status"));
    let tries = || {
        operator
            .requests_since(mark)
            .iter()
            .filter(|request| request.resource == "configmaps" && request.is_read())
            .count()
    };
    eventually("more tries", || tries() >= 3);
    assert_eq!(web.field("/status"), status);
    assert_eq!(told(&web, "DriftDetected").len(), 1);

    binding.delete();
    settings.wait_field("/data/colour", "blue");
    wait_cleared(&web, "Drifted");
    web.wait_revision(1);
}
