//! A remote control plane, for which a web server stands in, and OpenShift, for which two CRDs do.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use base64::prelude::*;
use rustls::pki_types::PrivateKeyDer;

use super::*;
use crate::support::server::{Pki, Server, provider, reply};

/// A server that answers with `code`, and its certificate.
fn remote_istiod(code: Arc<AtomicU16>) -> (Server, String) {
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap().self_signed(&key).unwrap();
    let builder =
        rustls::ServerConfig::builder_with_provider(provider().into()).with_safe_default_protocol_versions().unwrap();
    let config = builder
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    (
        Server::with_tls(Some(config.unwrap().into()), move |_| reply(code.load(Ordering::SeqCst), &[], "")),
        certificate.pem(),
    )
}

#[test]
fn a_remote_revision_is_ready_while_the_server_behind_its_webhook_is() {
    let (t, system) = cluster(&["1.1.0"]);
    let code = Arc::new(AtomicU16::new(200));
    let (server, certificate) = remote_istiod(code.clone());
    let mut operator = launch(&t).start();
    let values = json!({"istiodRemote": {"injectionURL": format!("{}/inject/cluster/one", server.url)}});
    let istio = apply(&t, "Istio", "far", json!({"profile": "remote", "values": values}));
    let says = |part: &str| istio.wait_until(part, |live| live["status"]["conditions"].to_string().contains(part));
    assert_eq!(says("has not yet given the webhook its caBundle")["status"]["state"], "RemoteIstiodNotReady");
    assert!(!system.object("Deployment", "istiod-far").exists());

    let webhook = t.object("MutatingWebhookConfiguration", "istio-sidecar-injector-far");
    let trust = |pem: &str| {
        webhook.edit(|live| live["webhooks"][0]["clientConfig"]["caBundle"] = BASE64_STANDARD.encode(pem).into())
    };
    webhook.patch(json!({"metadata": {"annotations": {"sailoperator.io/readinessProbe.periodSeconds": "1"}}}));
    trust(&Pki::generate().authority);
    says("invalid peer certificate");
    trust(&certificate);
    wait_state(&istio, "Healthy");
    let verdict = "/metadata/annotations/sailoperator.io~1readinessProbe.status";
    webhook.wait_field(verdict, "true");
    assert_eq!(server.answered()[0], "/ready 200");
    webhook.patch(json!({"metadata": {"annotations": {"sailoperator.io/readinessProbe.periodSeconds": null}}}));
    assert_rests_through_a_restart(&mut operator);

    code.store(503, Ordering::SeqCst);
    assert_eq!(says("it answers with status 503")["status"]["state"], "RemoteIstiodNotReady");
    webhook.wait_field(verdict, "false");
    let tag = apply(&t, "IstioRevisionTag", "stable", target("Istio", "far"));
    assert_contains(&tag.wait_reason("Reconciled", "ReconcileError"), "a remote revision can't have a tag");
}

fn serve_kind(t: &Scenario, group: &str, kind: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    t.apply(&crd.to_string()).wait_condition("Established", "True");
}

#[test]
fn openshifts_platform_and_tls_profile_reach_the_revision() {
    let (t, _) = cluster(&["1.30.0"]);
    let _operator = launch(&t).start();
    let (istio, revision) = (apply(&t, "Istio", "default", json!({})), t.object("IstioRevision", "default"));
    wait_state(&istio, "Healthy");
    serve_kind(&t, "operator.openshift.io", "OpenShiftAPIServer");
    revision.wait_field("/spec/values/global/platform", "openshift");
    wait_state(&istio, "IstioCNINotFound");

    serve_kind(&t, "config.openshift.io", "APIServer");
    let server = t.apply("{apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {tlsAdherence: StrictAllComponents}}");
    revision.wait_field("/spec/values/meshConfig/tlsDefaults/minProtocolVersion", "TLSV1_2");
    server.patch(json!({"spec": {"tlsSecurityProfile": {"type": "Modern"}}}));
    revision.wait_field("/spec/values/meshConfig/meshMTLS", json!({"minProtocolVersion": "TLSV1_3"}));
    server.patch(json!({"spec": {"tlsAdherence": "LegacyAdheringComponentsOnly"}}));
    revision.wait_field("/spec/values/pilot", Value::Null);
}
