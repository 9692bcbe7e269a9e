//! `evenkeel helm-controller`: its flags, feature gates and metrics, and the recipes that put it into Flux's Deployment.

use std::process::Command;

use super::helm_release::*;
use super::*;

fn start(arguments: &[&str]) -> Flux {
    let (t, sources) = (scenario(), Sources::start());
    publish(&t, &sources, "app", "1.0.0", &APP);
    Flux { operator: t.operator().as_helm_controller(arguments).start(), t, sources }
}

#[test]
fn the_flags_of_fluxs_guides_are_taken_and_those_without_effect_say_so_once() {
    let flux = start(&[
        "--concurrent=2",
        "--concurrent",
        "8",
        "--requeue-dependency=5s",
        "--kube-api-qps",
        "500",
        "--enable-leader-election",
        "--watch-all-namespaces",
        "--log-level=info",
        "--log-encoding=json",
        "--feature-gates=OOMWatch=true,CacheSecretsAndConfigMaps=false",
        "--feature-gates=AllowDNSLookups=false",
    ]);
    wait_released(&flux.release("web", json!({})), 1);
    let log = flux.operator.log();
    for note in ["--requeue-dependency", "--kube-api-qps", "--enable-leader-election", "gate OOMWatch"] {
        assert_eq!(log.matches(&format!("{note} has no effect")).count(), 1, "{note} in {log}");
    }
    // `flux logs` reads these fields.
    let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let line = lines.rfind(|line| line["name"] == "web").unwrap();
    assert_eq!([&line["controllerKind"], &line["namespace"]], ["HelmRelease", &flux.t.namespace]);
    assert!(["level", "ts", "msg"].iter().all(|field| line[field].is_string()), "{line}");

    assert!(flux.operator.metric("process_resident_memory_bytes") > 1e6);
    assert!(flux.operator.metric("process_cpu_seconds_total") > 0.0);
    let (_, metrics) = flux.operator.http_get("/metrics");
    for name in ["workqueue_depth", "workqueue_adds_total", "workqueue_longest_running_processor_seconds"] {
        assert!(
            metrics.lines().any(|line| line.starts_with(name) && line.contains("name=\"helmrelease\"")),
            "{metrics}"
        );
    }
}

#[test]
fn a_flag_that_cannot_be_honoured_ends_the_process_with_its_name() {
    for (flag, name) in [
        ("--insecure-kubeconfig-exec", "--insecure-kubeconfig-exec"),
        ("--insecure-kubeconfig-tls=true", "--insecure-kubeconfig-tls"),
        ("--snapshot-digest-algo=sha512", "--snapshot-digest-algo"),
        ("--feature-gates=AllowDNSLookups=true", "AllowDNSLookups"),
        ("--feature-gates=Unheard=true", "Unheard"),
        ("--unheard-of", "--unheard-of"),
        ("--watch-all-namespaces=false", "RUNTIME_NAMESPACE"),
        ("--kinds=helmrelease,chartrelease", "--trusted-namespaces"),
    ] {
        assert_contains(&evenkeel(["helm-controller", "--http-addr=127.0.0.1:0", flag]).failure(), name);
    }
}

#[test]
fn the_gates_that_change_releases_are_honoured() {
    let version_from_registry = |flux: &Flux| {
        let revision = format!("1.0.0@sha256:{}", "ab".repeat(32));
        flux.sources.publish(&oci_repository(&flux.t, "app"), &revision, archive("app", "1.0.0", &APP));
        let web = flux.release("web", json!({"chartRef": {"kind": "OCIRepository", "name": "app"}}));
        let version = wait_released(&web, 1)["history"][0]["chartVersion"].clone();
        [version, flux.t.records("web")[0]["apply_method"].clone()]
    };
    let plain = start(&[]);
    assert_eq!(version_from_registry(&plain), ["1.0.0+abababababab", "ssa"]);
    let external = plain.release("external", json!({"chartRef": {"kind": "ExternalArtifact", "name": "app"}}));
    assert_contains(&wait_for(&external, "Ready", "AccessDenied"), "ExternalArtifact");

    let gated =
        start(&["--feature-gates=DisableChartDigestTracking=true,UseHelm3Defaults=true,DefaultToRetryOnFailure=true"]);
    assert_eq!(version_from_registry(&gated), ["1.0.0", "csa"]);
    let failing = gated.release("failing", json!({"values": {"hooks": {"pre-install": "fail"}}}));
    wait_for(&failing, "Ready", "InstallFailed");
    gated.operator.settle();
    assert!(failing.condition("Stalled").is_null());
}

const SELECTOR: &str = "--watch-label-selector=sharding.fluxcd.io/key=one";
const LOCKDOWN: [&str; 2] = ["--no-cross-namespace-refs=true", "--default-service-account=default"];

/// Flux's components with the lockdown in helm-controller's own arguments, and with a shard of that Deployment.
fn locked_down_components() -> Vec<Value> {
    let export = run(Command::new(Program::Flux.path().unwrap()).args(["install", "--export"])).success();
    let mut all = read_documents(&export);
    let append = |deployment: &mut Value, flag: &str| {
        deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array_mut().unwrap().push(flag.into());
    };
    let is_main =
        |object: &&mut Value| object["kind"] == "Deployment" && object["metadata"]["name"] == "helm-controller";
    let main = all.iter_mut().find(is_main).unwrap();
    LOCKDOWN.iter().for_each(|flag| append(main, flag));
    let mut shard = main.clone();
    append(main, "--watch-label-selector=!sharding.fluxcd.io/key");
    append(&mut shard, SELECTOR);
    shard["metadata"]["name"] = "helm-controller-one".into();
    all.push(shard);
    all
}

/// What kustomize makes of `objects` with these further fields in its kustomization.
fn build(t: &Scenario, objects: &[Value], mut kustomization: Value) -> Vec<Value> {
    let folder = t.scratch().join("flux-system");
    std::fs::create_dir_all(folder.join("evenkeel")).unwrap();
    std::fs::copy("deploy/flux/kustomization.yaml", folder.join("evenkeel/kustomization.yaml")).unwrap();
    let text = Vec::from_iter(objects.iter().map(|object| serde_yaml::to_string(object).unwrap())).join("---\n");
    std::fs::write(folder.join("gotk-components.yaml"), text).unwrap();
    kustomization["resources"] = json!(["gotk-components.yaml"]);
    std::fs::write(folder.join("kustomization.yaml"), kustomization.to_string()).unwrap();
    read_documents(&t.kubectl(&format!("kustomize {}", folder.display())).success())
}

#[test]
fn each_recipe_changes_only_the_program_and_so_keeps_the_lockdown() {
    let (t, components) = (scenario(), locked_down_components());
    let mut expected = build(&t, &components, json!({}));
    let is_patched = |object: &&mut Value| {
        object["kind"] == "Deployment" && object["metadata"]["name"].as_str().unwrap().starts_with("helm-controller")
    };
    let mut arguments = Vec::new();
    for deployment in expected.iter_mut().filter(is_patched) {
        let container = &mut deployment["spec"]["template"]["spec"]["containers"][0];
        container["image"] = format!("registry.example.com/evenkeel:{}", env!("CARGO_PKG_VERSION")).into();
        container["command"] = json!(["/usr/local/bin/evenkeel", "helm-controller"]);
        container["resources"]["limits"]["memory"] = "2Gi".into();
        arguments.push(container["args"].clone());
    }
    assert_eq!(build(&t, &components, json!({"components": ["evenkeel"]})), expected);
    // The Flux Operator hands a FluxInstance's patches to kustomize as they are.
    let instance = &read_documents(include_str!("../../../examples/flux-instance.yaml"))[0];
    assert_eq!(build(&t, &components, json!({"patches": instance["spec"]["kustomize"]["patches"]})), expected);

    let (tenant, sources, receiver) = (t.another_namespace("tenant"), Sources::start(), Receiver::start());
    [&t, &tenant].iter().for_each(|there| publish(there, &sources, "app", "1.0.0", &APP));
    assert_eq!(arguments.len(), 2);
    for (index, arguments) in arguments.iter().enumerate() {
        let arguments = Vec::from_iter(arguments.as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()));
        // The last flag counts, so nothing goes to the address in a cluster.
        let _operator = t.operator().as_helm_controller(&arguments).flag("--events-addr", &receiver.server.url).start();
        let release = |name: &str, spec| {
            let release = helm_release(&tenant, &format!("{name}-{index}"), spec);
            if arguments.contains(&SELECTOR) {
                release.patch(json!({"metadata": {"labels": {"sharding.fluxcd.io/key": "one"}}}));
            }
            release
        };
        let across =
            release("across", json!({"chartRef": {"kind": "HelmChart", "name": "app", "namespace": t.namespace}}));
        wait_for(&across, "Stalled", "AccessDenied");
        let account = format!("system:serviceaccount:{}:default", tenant.namespace);
        release("plain", json!({})).wait_until("a refusal of the default account", |resource| {
            condition(resource, "Ready")["message"].as_str().is_some_and(|message| message.contains(&account))
        });
    }
    assert_eq!(tenant.list("Secret", "owner=helm"), [Value::Null; 0]);
}

#[test]
fn a_request_is_answered_at_once_although_the_chart_comes_slowly_and_does_not_render() {
    let (t, files) = (scenario(), Arc::<Mutex<HashMap<String, Vec<u8>>>>::default());
    let served = files.clone();
    let server = Server::start(None, move |request| {
        std::thread::sleep(std::time::Duration::from_millis(1500));
        reply(200, &[], served.lock()[request.uri().path()].clone())
    });
    let sources = Sources { server, files };
    publish(&t, &sources, "app", "1.0.0", &[("templates/a.yaml", "{{ fail \"no\" }}")]);
    let web = helm_release(&t, "web", json!({}));
    web.patch(json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "first"}}}));
    let _operator = launch(&t).start();
    // The answer comes with the failure, and doesn't wait for the retry.
    let failed = web.wait_until("the failure", |resource| condition(resource, "Ready")["reason"] == "InstallFailed");
    assert_eq!(failed["status"]["lastHandledReconcileAt"], "first");
}
