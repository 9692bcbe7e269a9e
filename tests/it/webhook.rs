//! The admission webhook, called by the real API server.

use base64::prelude::*;

use crate::support::*;

const SCHEMA: &str = r#"{"properties": {"colour": {"type": "string"}}}"#;
const GUARD: &str = r#"{{ if .Values.explode }}{{ fail "it exploded" }}{{ end }}
{{ with .Values.echo }}{{ fail . }}{{ end }}
{{ if .Values.wait }}{{ $_ := required "no token yet" (lookup "v1" "Secret" .Release.Namespace "token").data }}{{ end }}"#;

/// A port that only a server which asks for it by number can get. A socket that never listens holds it until the tests end.
pub fn reserve_port() -> u16 {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    Box::leak(Box::new(socket)).local_addr().unwrap().port()
}

pub fn replica(t: &Scenario, port: u16) -> Launch {
    let address = format!("127.0.0.1:{port}");
    t.operator().flag("--webhook-addr", &address).flag("--webhook-url", &format!("https://{address}/validate"))
}

fn configuration(t: &Scenario) -> Object {
    t.object("ValidatingWebhookConfiguration", &format!("evenkeel-{}", t.namespace))
}

fn release(name: &str, spec: &str) -> String {
    format!("{{apiVersion: evenkeel.dev/v1alpha1, kind: ChartRelease, metadata: {{name: {name}}}, spec: {spec}}}")
}

/// `kubectl apply --dry-run=server`.
fn dry_run(t: &Scenario, yaml: &str, flags: &str) -> Output {
    let file = t.scratch().join("release.yaml");
    std::fs::write(&file, yaml).unwrap();
    t.kubectl(&format!("apply --dry-run=server --validate=false -f {} {flags}", file.display()))
}

fn started() -> (Scenario, Operator) {
    let t = Scenario::new();
    let files =
        [("templates/settings.yaml", SETTINGS), ("templates/guard.yaml", GUARD), ("values.schema.json", SCHEMA)];
    t.chart("web", "1.0.0", &files);
    let operator = replica(&t, reserve_port()).start();
    configuration(&t).wait_exists();
    let broken = release("probe", "{chart: {name: web}, values: {colour: 1}}");
    eventually("the API server to call the webhook", || dry_run(&t, &broken, "").code != Some(0));
    (t, operator)
}

#[test]
fn the_probes_and_the_webhook_work_over_ipv6() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("values.schema.json", SCHEMA)]);
    let address = format!("[::1]:{}", reserve_port());
    let launch = t.operator().flag("--http-addr", "[::1]:0").flag("--webhook-addr", &address);
    let operator = launch.flag("--webhook-url", &format!("https://{address}/validate")).start();
    assert_contains(&operator.log(), "[::1]:");
    let broken = release("probe", "{chart: {name: web}, values: {colour: 1}}");
    eventually("the API server to call the webhook", || dry_run(&t, &broken, "").stderr.contains("/colour"));
}

#[test]
fn bad_values_are_refused_in_the_words_of_status_and_the_webhook_fails_open() {
    let (t, mut operator) = started();
    let broken = ["{colour: 1}", "{explode: true}"].map(|values| format!("{{chart: {{name: web}}, values: {values}}}"));
    let refusals = broken.each_ref().map(|spec| dry_run(&t, &release("web", spec), "").failure());
    assert_contains(&refusals[1], "it exploded");
    let beside_a_reference = "{chart: {name: web}, valuesFrom: [{kind: Secret, name: later}], values: {colour: 1}}";
    assert_contains(&dry_run(&t, &release("web", beside_a_reference), "").failure(), "/colour");

    operator.kill();
    let stored = [0, 1].map(|index| t.apply(&release(&format!("web{index}"), &broken[index])));
    operator.restart();
    for (resource, refusal) in stored.iter().zip(&refusals) {
        assert_contains(refusal, resource.wait_condition("Stalled", "True")["message"].as_str().unwrap());
    }
    stored[0].patch(json!({"spec": {"suspend": true}}));
    stored[0].delete();
    stored[0].wait_gone();
}

#[test]
fn what_may_arrive_later_is_only_a_warning() {
    let (t, _operator) = started();
    // The scenario's namespace is trusted, but a review can't know that the resource is really in it.
    let on_loopback = format!("{{chart: {{name: web, repository: {{url: 'https://127.0.0.1:{}'}}}}}}", reserve_port());
    for (spec, warning) in [
        (
            "{chart: {name: web}, valuesFrom: [{kind: Secret, name: later}], values: {explode: true}}",
            "without valuesFrom",
        ),
        ("{chart: {name: web}, values: {wait: true}}", "no token yet"),
        (on_loopback.as_str(), "couldn't be fetched (RepositoryNotAllowed)"),
    ] {
        let output = dry_run(&t, &release("web", spec), "");
        assert_contains(&output.stderr, warning);
        output.success();
    }
    assert_eq!(dry_run(&t, &release("web", "{chart: {name: web}}"), "").stderr, "");
}

#[test]
fn a_second_owner_is_refused_and_an_answer_tells_nothing_of_other_objects() {
    let (t, _operator) = started();
    t.apply("{apiVersion: v1, kind: Secret, metadata: {name: private}, stringData: {values.yaml: 'token: Canary0123456789'}}");
    let first = |values: &str| {
        let spec = "chart: {name: web}, releaseName: web, valuesFrom: [{kind: Secret, name: private}]";
        release("first", &format!("{{{spec}, values: {values}}}"))
    };
    t.apply(&first("{}")).wait_revision(1);
    let refusal = dry_run(&t, &release("second", "{chart: {name: web}, releaseName: web}"), "").failure();
    assert!(refusal.contains("belongs to another resource") && !refusal.contains("first"), "{refusal}");

    // A right guess comes back like any other text.
    assert_contains(&dry_run(&t, &first("{echo: Canary0123456789}"), "").stderr, "Canary0123456789");
    let absent = "{chart: {name: web}, targetNamespace: nowhere, valuesFrom: [{kind: Secret, name: absent}]}";
    let output = dry_run(&t, &release("second", absent), "");
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
}

/// Whether the replica on `port` answers a review, to a client that trusts only `bundle`.
fn serves(port: u16, bundle: &Value) -> bool {
    let roots =
        reqwest::Certificate::from_pem_bundle(&BASE64_STANDARD.decode(bundle.as_str().unwrap()).unwrap()).unwrap();
    block_on(async {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only(roots).timeout(DEADLINE).build().unwrap();
        let request = client.post(format!("https://127.0.0.1:{port}/validate")).body(r#"{"request": {"uid": "1"}}"#);
        match request.send().await {
            Ok(response) => response.text().await.unwrap().contains(r#""allowed":true"#),
            Err(_) => false,
        }
    })
}

/// Its certificate bootstrapper and its webhook held different locks on different pods, and two replicas deadlocked.
#[test]
fn dynatrace_operator_three_replicas_started_at_once_all_serve_with_one_ca() {
    let t = Scenario::new();
    let secret = t.object("Secret", "evenkeel-webhook");
    for round in 0..20 {
        let ports = [(); 3].map(|()| reserve_port());
        let replicas = ports.map(|port| replica(&t, port).spawn());
        replicas.iter().for_each(Operator::wait_ready);
        let bundle = secret.field("/data/ca.crt");
        configuration(&t).wait_field("/webhooks/0/clientConfig/caBundle", bundle.clone());
        let certificates = String::from_utf8(BASE64_STANDARD.decode(bundle.as_str().unwrap()).unwrap()).unwrap();
        assert_eq!(certificates.matches("BEGIN CERTIFICATE").count(), 1);
        assert!(ports.iter().all(|port| serves(*port, &bundle)), "in round {round}");
        drop(replicas);
        secret.delete();
        configuration(&t).delete();
    }
}

#[test]
fn an_authority_near_its_end_gets_a_successor_and_no_call_is_refused() {
    let t = Scenario::new();
    let (key, mut parameters) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
    parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    parameters.not_after = (std::time::SystemTime::now() + std::time::Duration::from_hours(48)).into();
    let old = parameters.self_signed(&key).unwrap().pem();
    let data = json!({"ca.crt": old, "ca.key": key.serialize_pem()});
    let secret = t.apply(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "evenkeel-webhook"}, "stringData": data})
            .to_string(),
    );
    let (port, old_bundle) = (reserve_port(), secret.field("/data/ca.crt"));
    let operator = replica(&t, port).start();

    let bundle = secret.field("/data/ca.crt");
    let certificates = String::from_utf8(BASE64_STANDARD.decode(bundle.as_str().unwrap()).unwrap()).unwrap();
    assert!(certificates.starts_with(&old) && certificates.matches("BEGIN CERTIFICATE").count() == 2);
    configuration(&t).wait_field("/webhooks/0/clientConfig/caBundle", bundle.clone());
    assert!(serves(port, &old_bundle) && serves(port, &bundle));
    operator.wait_leading();
    operator.assert_still(|| secret.poke());
}

#[test]
fn an_entry_that_a_controller_adds_to_the_webhooks_selector_stays() {
    let (t, operator) = started();
    let pointer = "/webhooks/0/namespaceSelector/matchExpressions";
    let exemption = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let (mark, added) = (operator.settle(), exemption.clone());
    let _controller = configuration(&t).rival("admissions-enforcer", move |live| {
        let entries = live.pointer_mut(pointer).unwrap().as_array_mut().unwrap();
        if !entries.contains(&added) {
            entries.push(added.clone());
        }
    });
    configuration(&t).wait_field(&format!("{pointer}/1"), exemption.clone());
    operator.assert_no_writes_since(mark);

    configuration(&t).edit(|live| live["webhooks"][0]["timeoutSeconds"] = 1.into());
    let mended =
        configuration(&t).wait_until("its time-out to be put back", |live| live["webhooks"][0]["timeoutSeconds"] == 10);
    assert_eq!(mended.pointer(pointer).unwrap()[1], exemption);
}

#[test]
fn deep_values_are_reviewed_and_those_past_the_limit_are_refused() {
    let (t, _operator) = started();
    let web = t.apply(&release("web", "{chart: {name: web}}"));
    let nested = |levels| (0..levels).fold(json!(1), |inner, _| Value::from_iter([("a", inner)]));
    let refusal = web.try_patch(json!({"spec": {"values": {"colour": 1, "a": nested(400)}}})).unwrap_err();
    assert_contains(&refusal.message, "/colour");
    assert_contains(&web.try_patch(json!({"spec": {"values": nested(700)}})).unwrap_err().message, "500 levels");
}
