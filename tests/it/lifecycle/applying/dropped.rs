//! What the last manifest set and this one doesn't goes, whoever holds it. What is others' to set stays.

use super::*;

fn probed(handler: &str) -> Value {
    with_container(json!({"readinessProbe": {handler: {"port": 80}}}))
}

#[test]
fn a_default_that_followed_from_a_dropped_field_goes_with_it() {
    let (t, operator) = start();
    let policy = |egress: Value| {
        with(
            plain("networking.k8s.io/v1", "NetworkPolicy", "a"),
            json!({"spec": {"podSelector": {}, "egress": egress}}),
        )
    };
    let pod = json!({"serviceAccountName": "own", "volumes": [{"name": "data", "emptyDir": null}]});
    let first = with_pod(workload("Deployment", "app", "app"), pod);
    let web = deploy(&t, &[plain("v1", "ServiceAccount", "own"), first, policy(json!([{}]))], json!({}));
    web.wait_revision(1);

    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let second = with_pod(workload("Deployment", "app", "app:1"), json!({"volumes": volumes}));
    deploy(&t, &[second.clone(), claim("data"), policy(Value::Null)], json!({})).wait_revision(2);
    let fresh = t.object("Deployment", "fresh").try_create(&with(second, json!({"metadata": {"name": "fresh"}})));
    assert_eq!(t.object("Deployment", "app").field("/spec"), fresh.unwrap()["spec"]);
    assert_eq!(t.list("ReplicaSet", "").len(), 2);
    assert_eq!(t.object("NetworkPolicy", "a").field("/spec/policyTypes"), json!(["Ingress"]));
    operator.assert_still(|| web.poke());
}

#[test]
fn an_alternative_gives_way_in_one_step_whoever_holds_it() {
    let (t, operator) = start();
    let budget = |spec| with(plain("policy/v1", "PodDisruptionBudget", "a"), json!({"spec": spec}));
    create_as(&t, "kubectl-create", &budget(json!({"minAvailable": 1})));
    create_as(&t, "kubectl-create", &probed("grpc"));
    let (app, map) = (t.object("Deployment", "app"), t.object("ConfigMap", "settings"));
    let handlers = || {
        let probe = app.field(&format!("{MAIN}/readinessProbe"));
        Vec::from_iter(["grpc", "tcpSocket", "httpGet"].into_iter().filter(|name| !probe[name].is_null()))
    };
    let objects = [
        probed("tcpSocket"),
        budget(json!({"maxUnavailable": 1})),
        config_map("settings", json!({"a": "1", "b": "1"})),
    ];
    let spec = json!({"adoptionPolicy": "Objects", "drift": {"mode": "Disabled"}});
    deploy(&t, &objects, spec.clone()).wait_revision(1);
    assert_eq!(handlers(), ["tcpSocket"]);
    assert_eq!(t.object("PodDisruptionBudget", "a").field("/spec"), json!({"maxUnavailable": 1}));

    t.apply(&probed("tcpSocket").to_string());
    app.edit(|live| live.pointer_mut(MAIN).unwrap()["readinessProbe"]["failureThreshold"] = 9.into());
    map.patch(json!({"data": {"a": "edited", "theirs": "stays"}}));
    let generation = app.field("/metadata/generation").as_u64().unwrap();
    let web = deploy(&t, &[probed("httpGet"), plain("v1", "ConfigMap", "settings")], spec.clone());
    web.wait_revision(2);
    assert_eq!(handlers(), ["httpGet"]);
    assert_eq!(app.field(&format!("{MAIN}/readinessProbe/failureThreshold")), 9);
    assert_eq!(app.field("/metadata/generation"), generation + 1);
    assert_eq!(map.field("/data"), json!({"theirs": "stays"}));

    // What someone has added to a probe can't stay without it.
    deploy(&t, &[with_container(json!({}))], spec).wait_revision(3);
    assert_eq!(app.field(&format!("{MAIN}/readinessProbe")), Value::Null);
    operator.assert_still(|| web.poke());
}

#[test]
fn a_custom_resource_moves_to_a_version_with_other_fields_and_no_conversion() {
    let (t, operator) = start();
    let definition = |storage: &str| {
        let mut definition = crd(&t, "Widget", &[]);
        let versions = [
            ("v1beta1", json!({"properties": {"file": {"type": "string"}, "size": {"type": "string"}}})),
            (
                "v1",
                json!({"required": ["files"], "properties": {"files": {"type": "array", "items": {"type": "string"}}, "size": {"type": "integer"}}}),
            ),
        ];
        let version = |(name, spec): (&str, Value)| {
            let own = json!({"name": name, "storage": name == storage, "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}});
            with(definition["spec"]["versions"][0].clone(), own)
        };
        definition["spec"]["versions"] =
            versions.into_iter().take(if storage == "v1" { 2 } else { 1 }).map(version).collect();
        definition
    };
    let old = |name: &str, spec| {
        let version = format!("{}.example.com/v1beta1", t.namespace);
        with(instance(&t, "Widget", spec), json!({"apiVersion": version, "metadata": {"name": name}}))
    };
    let new = |name: &str, spec| with(instance(&t, "Widget", spec), json!({"metadata": {"name": name}}));
    let first = [definition("v1beta1"), old("a", json!({"file": "a"})), old("b", json!({"file": "a", "size": "big"}))];
    let web = deploy(&t, &first, json!({}));
    web.wait_revision(1);
    live(&t, &first[1]).patch_subresource("status", json!({"status": {"seen": true}}));

    let second = [definition("v1"), new("a", json!({"files": ["a"]})), new("b", json!({"files": ["a"], "size": 2}))];
    deploy(&t, &second, json!({})).wait_revision(2);
    for widget in &second[1..] {
        assert_eq!(live(&t, widget).field("/spec"), widget["spec"]);
    }
    operator.assert_still(|| web.poke());
    provoke_repair(&live(&t, &second[1]));
}

#[test]
fn what_cannot_be_undone_holds_up_no_upgrade_and_is_named() {
    let (t, mut operator) = start();
    let db = |size: &str, image| {
        let template = with(claim("disk"), json!({"spec": {"resources": {"requests": {"storage": size}}}}));
        with(workload("StatefulSet", "db", image), json!({"spec": {"replicas": 0, "volumeClaimTemplates": [template]}}))
    };
    let door = |address: Value| {
        with(plain("v1", "Service", "door"), json!({"spec": {"clusterIP": address, "ports": [{"port": 80}]}}))
    };
    let data = |version: &str| {
        with(
            claim("data"),
            json!({"metadata": {"labels": {"version": version}}, "spec": {"storageClassName": t.namespace}}),
        )
    };
    t.apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: a.b/c, allowVolumeExpansion: true}");
    let web = deploy(&t, &[data("a"), door("None".into()), db("1Gi", "one")], json!({}));
    web.wait_revision(1);
    let (volume, larger) =
        (t.object("PersistentVolumeClaim", "data"), json!({"spec": {"resources": {"requests": {"storage": "2Gi"}}}}));
    eventually("the claim to be enlarged", || volume.try_patch(larger.clone()).is_ok());
    assert_contains(&web.wait_reason("Drifted", "DriftDetected"), "PersistentVolumeClaim/data");
    operator.assert_still(|| web.poke());

    // This is how a StatefulSet's claims are enlarged.
    operator.terminate();
    remove(&t.object("StatefulSet", "db"));
    create_as(&t, "kubectl-create", &owned_by(&t, "web", db("2Gi", "one")));
    operator.restart();
    deploy(&t, &[data("b"), door(Value::Null), db("1Gi", "two")], json!({})).wait_revision(2);
    let named = [
        "PersistentVolumeClaim/data /spec/resources/requests/storage",
        "Service/door /spec/clusterIP",
        "StatefulSet/db",
    ];
    retry("Drifted to name all three", || {
        let message = web.condition("Drifted")["message"].to_string();
        if named.iter().all(|name| message.contains(name)) { Ok(()) } else { Err(message) }
    });
    assert_eq!(
        [volume.field("/spec/resources/requests/storage"), volume.field("/metadata/labels/version")],
        ["2Gi", "b"]
    );
    assert_eq!(t.object("StatefulSet", "db").field(IMAGE), "two");
}

#[test]
fn an_empty_key_of_a_secret_is_others_to_fill() {
    let (t, operator) = start();
    let secret = |data| with(plain("v1", "Secret", "tls"), json!({"stringData": data}));
    let web = deploy(&t, &[secret(json!({"tls.crt": "", "tls.key": null, "own": "a", "spare": ""}))], json!({}));
    web.wait_revision(1);
    let tls = t.object("Secret", "tls");
    operator.assert_still(|| tls.patch(json!({"data": {"tls.crt": "eA==", "tls.key": "eQ=="}})));
    provoke_repair(&tls);

    deploy(&t, &[secret(json!({"tls.crt": "", "own": ""}))], json!({})).wait_revision(2);
    assert_eq!(tls.field("/data"), json!({"tls.crt": "eA==", "tls.key": "eQ==", "own": ""}));
    deploy(&t, &[secret(json!({"tls.crt": "z"}))], json!({})).wait_revision(3);
    assert_eq!(tls.field("/data"), json!({"tls.crt": "eg==", "tls.key": "eQ=="}));
}

#[test]
fn a_ca_bundle_goes_if_the_chart_gave_it_or_an_api_service_can_no_longer_have_one() {
    let t = Scenario::private();
    any_chart(&t, &[]);
    let _operator = t.start_operator();
    let authority = t.kubectl("config view --flatten --output json").json()["clusters"][0]["cluster"].take();
    let bundle = json!({"caBundle": authority["certificate-authority-data"]});
    let service = |group: &str, tls: &Value| {
        let service = json!({"namespace": t.namespace, "name": "absent"});
        let spec = json!({"group": group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": service});
        with(
            plain("apiregistration.k8s.io/v1", "APIService", &format!("v1.{group}")),
            json!({"spec": with(spec, tls.clone())}),
        )
    };
    let (none, insecure) = (json!({}), json!({"insecureSkipTLSVerify": true}));
    let groups = ["given.example.com", "injected.example.com", "kept.example.com"];
    let deploy_with = |tls: [&Value; 3]| {
        let objects = [0, 1, 2].map(|index| service(groups[index], tls[index]));
        deploy(&t, &objects, json!({})).wait_condition("Reconciled", "True");
        objects.map(|object| live(&t, &object))
    };
    let services = deploy_with([&bundle, &none, &none]);
    services[1..].iter().for_each(|service| service.patch(json!({"spec": bundle})));
    deploy_with([&none, &insecure, &json!({"versionPriority": 2})]);
    assert_eq!(services.map(|service| service.field("/spec/caBundle").is_string()), [false, false, true]);
}
