//! An immutable field is recognised in every kind that has one, whatever the server's words for it.

use super::*;

/// Objects with `$X` for the value of an immutable field, each after the two values that it takes.
const REPLACEABLE: &str = "
- [a, b, {apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: $X}}]
- [a, b, {apiVersion: v1, kind: Secret, type: example.com/$X}]
- [a, b, {apiVersion: v1, kind: Service, spec: {type: LoadBalancer, loadBalancerClass: $X, ports: [{port: 80}]}}]
- ['\"\"', None, {apiVersion: v1, kind: Service, metadata: {name: to-headless}, spec: {clusterIP: $X, ports: [{port: 80}]}}]
- [a, b, {apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a, args: [$X]}]}}]
- [BestEffort, Terminating, {apiVersion: v1, kind: ResourceQuota, spec: {scopes: [$X]}}]
- [10.1.0.0/24, 10.2.0.0/24, {apiVersion: v1, kind: Node, spec: {podCIDR: $X, taints: [{key: a, effect: NoSchedule}]}}]
- [a, b, {apiVersion: apps/v1, kind: Deployment, spec: $WORKLOAD}]
- [a, b, {apiVersion: apps/v1, kind: DaemonSet, spec: $WORKLOAD}]
- [a, b, {apiVersion: apps/v1, kind: ReplicaSet, spec: $WORKLOAD}]
- [a, b, {apiVersion: apps/v1, kind: StatefulSet, spec: $WORKLOAD}]
- [a, b, {apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {a: $X}}]
- [a, b, {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: $X}]}}}}]
- [a, b, {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: $X}}]
- [a, b, {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: $X}}]
- ['1', '2', {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: $X}]
- [a, b, {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: $X}]
- [a, b, {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/$X}}]
- [a, b, {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.1}, spec: {parentRef: {resource: things, group: example.com, name: $X}}}]
- [IPv4, IPv6, {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: $X}]
- [a, b, {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/$X}]
- ['true', 'false', {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {attachRequired: $X}}]
- [a, b, {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: a, nodeID: $X}]}}]
- [a, b, {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: $X}]
- [a, b, {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {attacher: a, nodeName: $X, source: {persistentVolumeName: a}}}]
- [a, b, {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a, parameters: {a: $X}}]
- [a, b, {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: $DEVICES}]
- [a, b, {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: $DEVICES}}]
- [a, b, {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, spec: {driver: $X, allNodes: true, pool: {name: a, generation: 1, resourceSliceCount: 1}}}]
- [a, b, {apiVersion: $NS.example.com/v1, kind: Widget, spec: {fixed: $X}}]
";

const NEVER_REPLACED: &str = "
- [a, b, {apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: $X, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}]
- [a, b, {apiVersion: v1, kind: PersistentVolume, spec: {hostPath: {path: /$X}, accessModes: [ReadWriteOnce], capacity: {storage: 1}}}]
- [Namespaced, Cluster, {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.$NS.example.com}, spec: {group: $NS.example.com, scope: $X, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}]
";

/// The kinds that the oldest Kubernetes which we support lacks, each after the minor version that first serves it.
const NEWER: [(u32, &str); 5] = [
    (33, "IPAddress"),
    (34, "VolumeAttributesClass"),
    (34, "ResourceClaim"),
    (34, "ResourceClaimTemplate"),
    (34, "ResourceSlice"),
];

fn is_served(t: &Scenario, kind: &str) -> bool {
    let minor = || block_on(t.control_plane().client().apiserver_version()).unwrap().minor.parse::<u32>().unwrap();
    NEWER.iter().all(|(since, newer)| *newer != kind || minor() >= *since)
}

/// Each object of a table, before and after its change.
fn pairs(t: &Scenario, table: &str) -> Vec<[Value; 2]> {
    let pod = "{nodeSelector: {a: none}, containers: [{name: a, image: a}]}";
    let workload =
        format!("{{selector: {{matchLabels: {{a: $X}}}}, template: {{metadata: {{labels: {{a: $X}}}}, spec: {pod}}}}}");
    let table = table.replace("$WORKLOAD", &workload).replace("$NS", &t.namespace);
    let table = table.replace("$DEVICES", "{devices: {requests: [{name: a, exactly: {deviceClassName: $X}}]}}");
    let pair = |row: &Value| {
        let object = with(json!({"metadata": {"name": t.namespace}}), row[2].clone());
        let text = serde_yaml::to_string(&object).unwrap();
        [0, 1].map(|side| read_documents(&text.replace("$X", row[side].as_str().unwrap())).remove(0))
    };
    read_documents(&table)[0]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| is_served(t, row[2]["kind"].as_str().unwrap()))
        .map(pair)
        .collect()
}

#[test]
fn each_kind_with_an_immutable_field_is_replaced_on_request_unless_it_holds_data() {
    // A Node would change what other tests' DaemonSets do.
    let t = Scenario::private();
    any_chart(&t, &[]);
    let _operator = t.start_operator();
    let mut definition = crd(&t, "Widget", &["fixed"]);
    let fixed = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/fixed";
    definition.pointer_mut(fixed).unwrap()["x-kubernetes-validations"] =
        json!([{"rule": "self == oldSelf", "message": "is for good"}]);
    t.apply(&definition.to_string()).wait_condition("Established", "True");

    let (replaceable, never) = (pairs(&t, REPLACEABLE), pairs(&t, NEVER_REPLACED));
    let all = [&replaceable[..], &never].concat();
    let release_all = |side: usize, policy: &str| {
        let spec = |pair: &[Value; 2]| json!({"chart": {"name": "any"}, "values": {"objects": [pair[side]]}, "onImmutable": policy});
        Vec::from_iter(all.iter().enumerate().map(|(index, pair)| t.release(&format!("r{index}"), spec(pair))))
    };
    let uids = || Vec::from_iter(all.iter().map(|pair| live(&t, &pair[0]).uid()));
    release_all(0, "Fail").iter().for_each(|release| drop(release.wait_condition("Reconciled", "True")));
    let before = uids();
    for (release, [object, _]) in release_all(1, "Fail").iter().zip(&all) {
        assert_contains(&release.wait_reason("Stalled", "ImmutableField"), &live(&t, object).to_string());
    }
    assert_eq!(uids(), before);

    // The sandbox doesn't run the controller that would remove this finalizer.
    if is_served(&t, "VolumeAttributesClass") {
        t.object("VolumeAttributesClass", &t.namespace).patch(json!({"metadata": {"finalizers": null}}));
    }
    let releases = release_all(1, "Recreate");
    releases[..replaceable.len()].iter().for_each(|release| drop(release.wait_condition("Reconciled", "True")));
    releases[replaceable.len()..].iter().for_each(|release| drop(release.wait_reason("Stalled", "ImmutableField")));
    for (index, (now, before)) in uids().iter().zip(before).enumerate() {
        assert_eq!(*now != before, index < replaceable.len(), "{}", all[index][0]);
    }
}

#[test]
fn an_invalid_value_is_not_taken_for_an_immutable_field_by_its_words() {
    let (t, _operator) = start();
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(1);
    deploy(&t, &[with(settings("red"), json!({"metadata": {"labels": {"a": "is immutable"}}}))], json!({}));
    assert_contains(&web.wait_reason("Stalled", "Rejected"), "metadata.labels");
}
