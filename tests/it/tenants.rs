//! A tenant gets no right that it didn't have.

use crate::support::*;

const APPLICATION: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  found: {{ lookup "v1" "Secret" (.Values.from | default .Release.Namespace) "shared" | dig "data" "word" "none" | quote }}
{{- range list "pre-install" "pre-delete" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ . }}
  annotations: {helm.sh/hook: {{ . }}, helm.sh/hook-delete-policy: hook-succeeded}
spec: {restartPolicy: Never, containers: [{name: main, image: hook}]}
{{- end }}
{{- if .Values.escalate }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ .Release.Namespace }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: deployer, namespace: {{ .Release.Namespace }} }]
{{- end }}
"#;

/// An account that may write ConfigMaps, but not read them.
const WRITER: &str = "
{apiVersion: v1, kind: ServiceAccount, metadata: {name: writer}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: writer}
rules:
- {apiGroups: [''], resources: [secrets], verbs: ['*']}
- {apiGroups: [''], resources: [configmaps], verbs: [create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: writer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: writer}
subjects: [{kind: ServiceAccount, name: writer, namespace: $NS}]
";

/// What the operator does in a tenant's namespace under its own name.
fn is_the_operators_own(request: &Request) -> bool {
    let only_hears_of_changes = matches!(&*request.verb, "list" | "watch");
    let checks_the_account = request.verb == "get" && matches!(&*request.resource, "serviceaccounts" | "namespaces");
    only_hears_of_changes
        || checks_the_account
        || matches!(&*request.resource, "chartreleases" | "chartreleases/status" | "events")
}

#[test]
fn references_lookups_hooks_repairs_and_the_uninstall_have_only_the_tenants_rights() {
    let t = Scenario::new();
    let shop = t.another_namespace("shop");
    t.chart("web", "1.0.0", &[("templates/all.yaml", APPLICATION)]);
    shop.apply(&include_str!("../../examples/tenant.yaml").replace("shop", "$NS"));
    t.apply("{apiVersion: v1, kind: Secret, metadata: {name: shared}, data: {word: dGhlaXJz}}");
    shop.apply("{apiVersion: v1, kind: Secret, metadata: {name: shared}, data: {word: b3Vycw==}}");
    let deployer = format!("system:serviceaccount:{}:deployer", shop.namespace);
    let operator = t.start_operator();

    let reference = json!([{"kind": "Secret", "name": "shared", "key": "word", "targetPath": "word"}]);
    let web = shop
        .release("web", json!({"chart": {"name": "web"}, "serviceAccountName": "deployer", "valuesFrom": reference}));
    web.wait_revision(1);
    for (values, right) in
        [(json!({"from": t.namespace}), "secrets"), (json!({"from": null, "escalate": true}), "clusterrolebindings")]
    {
        web.patch(json!({"spec": {"values": values}}));
        let message = web.wait_reason("Reconciled", "Forbidden");
        assert_contains(&message, &deployer);
        assert_contains(&message, right);
    }
    assert!(!t.object("ClusterRoleBinding", &shop.namespace).exists());
    assert_eq!(shop.revisions("web"), ["1 deployed"]);

    let settings = shop.object("ConfigMap", "web");
    settings.patch(json!({"data": {"found": "tampered"}}));
    settings.wait_field("/data/found", "b3Vycw==");
    web.delete();
    web.wait_gone();
    assert!(!settings.exists());

    let mut requests = operator.requests_since(Mark::default());
    requests.retain(|request| request.namespace == shop.namespace || request.name == "shared");
    let (theirs, own): (Vec<_>, Vec<_>) =
        requests.iter().partition(|request| request.impersonated.as_ref() == Some(&deployer));
    assert!(own.iter().all(|request| request.impersonated.is_none() && is_the_operators_own(request)), "{own:#?}");
    for (verb, name) in
        [("get", "shared"), ("patch", "pre-install"), ("patch", "web"), ("patch", "pre-delete"), ("delete", "web")]
    {
        assert!(theirs.iter().any(|request| request.verb == verb && request.name == name), "no {verb} of {name}");
    }
}

#[test]
fn a_new_object_is_checked_by_a_dry_run_alone_only_for_an_account_that_was_seen_to_read_its_kind() {
    let t = Scenario::new();
    let shop = t.another_namespace("shop");
    t.chart(
        "note",
        "1.0.0",
        &[("templates/all.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}")],
    );
    shop.apply(&include_str!("../../examples/tenant.yaml").replace("shop", "$NS"));
    shop.apply(WRITER);
    shop.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}, data: {owner: someone}}");
    let operator = t.start_operator();
    let release = |name: &str, account: &str| {
        shop.release(name, json!({"chart": {"name": "note"}, "serviceAccountName": account}))
    };
    let requests_before_the_write = |name: &str| {
        let mut requests = operator.requests_since(Mark::default());
        requests.retain(|request| request.resource == "configmaps" && request.name == name);
        Vec::from_iter(requests.into_iter().take_while(|request| !request.is_write()).map(|request| request.verb))
    };

    release("first", "deployer").wait_revision(1);
    release("second", "deployer").wait_revision(1);
    assert_eq!(requests_before_the_write("first"), ["get", "patch"]);
    assert_eq!(requests_before_the_write("second"), ["patch"]);

    assert_contains(&release("taken", "deployer").wait_reason("Reconciled", "Conflict"), "belongs to no release");
    assert_contains(
        &release("unread", "writer").wait_reason("Reconciled", "Forbidden"),
        "cannot get resource \"configmaps\"",
    );
    assert!(shop.revisions("taken").is_empty() && shop.revisions("unread").is_empty());
    assert!(!shop.object("ConfigMap", "unread").exists());
}
