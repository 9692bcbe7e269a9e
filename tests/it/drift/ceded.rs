//! Fields that are others' to set, and lists that others add to, at rest and in upgrades.

use super::*;

/// The webhooks have no rules, so the server never calls them.
const WEBHOOKS: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS, labels: {tier: ours}}
webhooks:
{{- range $name, $bundle := dict "absent.example.com" "" "empty.example.com" ", caBundle: ''" "rev.validation.istio.io" "" }}
- name: {{ $name }}
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: {{ $.Values.timeout | default 5 }}
  clientConfig: {service: {name: none, namespace: $NS} {{ $bundle }} }
  namespaceSelector:
    matchExpressions: [{key: {{ $.Values.key | default "ours" }}, operator: Exists}]
  {{- if not $.Release.IsUpgrade }}
  failurePolicy: Ignore
  {{- end }}
{{- end }}
"#;

fn install_webhooks(t: &Scenario) -> (Operator, Object, Object) {
    let (operator, web) = install(t, &[WEBHOOKS], json!({}));
    (operator, web, t.object("ValidatingWebhookConfiguration", &t.namespace))
}

#[test]
fn expressions_that_an_enforcer_adds_to_a_webhook_selector_stay_and_are_named() {
    let t = Scenario::new();
    let (operator, web, hooks) = install_webhooks(&t);
    let expression = |key: &str| json!({"key": key, "operator": "Exists"});
    let selector = "/webhooks/0/namespaceSelector/matchExpressions";
    let enforcer = hooks.rival("admissionsenforcer", move |live| {
        let present = live.pointer_mut(selector).unwrap().as_array_mut().unwrap();
        let missing = ["control-plane", "managedby"].map(expression).into_iter().filter(|one| !present.contains(one));
        present.extend(Vec::from_iter(missing));
    });

    let message = web.wait_reason("Shared", "EntriesAdded");
    assert_contains(&message, &format!("{selector} has entries from admissionsenforcer"));
    operator.assert_still(|| web.poke());

    upgrade(&web, json!({"timeout": 7}), 2);
    assert_eq!(hooks.field("/webhooks/0/timeoutSeconds"), 7);
    assert_eq!(web.wait_reason("Shared", "EntriesAdded"), message);
    upgrade(&web, json!({"key": "newer"}), 3);
    assert_eq!(hooks.field(selector), json!(["control-plane", "managedby", "newer"].map(expression)));

    operator.assert_still(|| web.poke());
    assert_eq!(enforcer.writes(), 1);
    assert_contains(&web.wait_reason("Shared", "EntriesAdded"), selector);
    assert_eq!(web.condition("Contested"), Value::Null);
}

#[test]
fn an_injected_ca_is_never_blanked_and_istios_webhook_never_fails_open_again() {
    let t = Scenario::new();
    let (mut operator, web, hooks) = install_webhooks(&t);
    let bundles = ["/webhooks/0/clientConfig/caBundle", "/webhooks/1/clientConfig/caBundle"];
    let inject = |bundle: &str| bundles.iter().for_each(|pointer| set(&hooks, pointer, json!(bundle)));
    operator.assert_still(|| {
        inject("b2xk");
        set(&hooks, "/webhooks/2/failurePolicy", json!("Fail"));
    });
    let (seen_bundles, seen_policies) =
        (bundles.map(|at| record(&hooks, at)), record(&hooks, "/webhooks/2/failurePolicy"));

    set(&hooks, "/webhooks/0/failurePolicy", json!("Fail"));
    hooks.wait_field("/webhooks/0/failurePolicy", "Ignore");
    upgrade(&web, json!({"timeout": 7}), 2);
    operator.assert_still(|| inject("bmV3"));
    upgrade(&web, json!({"timeout": 8}), 3);
    assert_eq!(restart_quietly(&mut operator), [""; 0]);

    assert_eq!(seen_policies(), ["Fail"]);
    for seen in seen_bundles {
        assert_eq!(seen(), ["b2xk", "bmV3"]);
    }
}

const ROLES: &str = r#"
{{- range $name, $rules := dict "empty" "rules: []" "omitted" "" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $NS-{{ $name }}, labels: {tier: {{ $.Values.tier | default "first" }} }}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: $NS}}]}
{{ $rules }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $NS-part, labels: {part-of: $NS}}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS-part}
subjects: [{kind: Group, name: ours}]
"#;

#[test]
fn aggregated_rules_are_never_emptied_and_labels_are_still_repaired() {
    let t = Scenario::new();
    let (operator, web) = install(&t, &[ROLES], json!({}));
    let roles = ["empty", "omitted"].map(|name| t.object("ClusterRole", &format!("{}-{name}", t.namespace)));
    roles.iter().for_each(|role| role.wait_field("/rules/0/verbs/0", "get"));
    let seen = roles.each_ref().map(|role| record(role, "/rules/0/verbs/0"));
    operator.assert_still(|| web.poke());

    upgrade(&web, json!({"tier": "second"}), 2);
    assert_eq!((told(&web, "DriftRepaired"), web.condition("Drifted")), (vec![], Value::Null));
    for (role, seen) in roles.iter().zip(seen) {
        set(role, "/metadata/labels/tier", json!("tampered"));
        role.wait_field("/metadata/labels/tier", "second");
        assert_eq!(seen(), ["get"]);
    }
}

#[test]
fn a_rule_added_to_a_cluster_role_is_removed_and_so_is_a_subject_even_if_called_shared() {
    let t = Scenario::new();
    let (_operator, web) = install(&t, &[ROLES], json!({"drift": {"shared": [{"paths": ["/rules", "/subjects"]}]}}));
    let (role, binding) = (t.object("ClusterRole", &format!("{}-part", t.namespace)), t.object("RoleBinding", "web"));
    let (rules, subjects) = (role.field("/rules"), binding.field("/subjects"));

    set(&role, "/rules/-", json!({"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}));
    set(&binding, "/subjects/-", json!({"kind": "Group", "name": "theirs"}));

    role.wait_field("/rules", rules);
    binding.wait_field("/subjects", subjects);
    wait_told(&web, "DriftRepaired", "-part /rules");
    web.wait_revision(1);
}

const AUTOSCALER: &str = "
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 30, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
";

#[test]
fn replicas_are_drift_without_an_autoscaler_and_its_to_set_with_one() {
    let t = Scenario::new();
    let (operator, web) = install(&t, &[WORKLOAD], json!({}));
    let workload = t.object("Deployment", "web");
    let scale = || workload.patch_subresource("scale", json!({"spec": {"replicas": 5}}));

    scale();
    workload.wait_field("/spec/replicas", 1);
    upgrade(&web, json!({"image": "web:2"}), 2);

    let autoscaler = t.apply(AUTOSCALER);
    scale();
    let seen = record(&workload, "/spec/replicas");
    upgrade(&web, json!({"image": "web:3"}), 3);
    assert_eq!((seen(), workload.field(IMAGE)), (vec![json!(5)], json!("web:3")));

    // Field managers' times are in whole seconds, and this wait lets one pass.
    operator.settle();
    let woken = wakes(&operator, &autoscaler);
    autoscaler.patch_subresource("status", json!({"status": {"currentReplicas": 5, "desiredReplicas": 5}}));
    operator.settle();
    assert_eq!(wakes(&operator, &autoscaler), woken, "an autoscaler's status is no news");

    autoscaler.delete();
    workload.wait_field("/spec/replicas", 1);
    web.wait_revision(3);
}

#[test]
fn handing_replicas_over_to_an_autoscaler_never_drops_them() {
    let t = Scenario::new();
    let autoscaler = format!("{{{{ if .Values.autoscaled }}}}{AUTOSCALER}{{{{ end }}}}");
    // Paused from the start, it runs no Pods: twenty would only cost time.
    let workload = WORKLOAD.replace("\nspec:", "\nspec:\n  paused: true");
    let web = declare(&t, &[&workload, &autoscaler], json!({"values": {"replicas": 20}}));
    let _operator = t.start_operator();
    web.wait_field("/status/revision", 1);
    let seen = record(&t.object("Deployment", "web"), "/spec/replicas");

    for (revision, values) in [(2, json!({"autoscaled": true})), (3, json!({"image": "web:2"}))] {
        web.patch(json!({"spec": {"values": values}}));
        web.wait_field("/status/revision", revision);
    }
    assert_eq!(seen(), [20]);
}
