//! `Stack`, a kind for the tests. Its spec lists releases of one chart, and ConfigMaps that are its children. All of them
//! take their colour from a watched ConfigMap, or from a `Paint` once the cluster has that kind.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::cluster::{Kind, Selection};
use crate::failure::Failure;
use crate::kinds::{Child, Descriptor, DesiredState, ResourceKind, Surroundings};
use crate::manifest::{digest, items, text};
use crate::plan::status::Report;
use crate::reconcile::{ChartSource, Desired, Spec};
use crate::source::Wanted;
use crate::status_format::{NewStatus, StatusFormat, StatusInput};

pub const STACK: &str = "/apis/example.com/v1/namespaces/default/stacks/shop";
pub const PALETTE_LABEL: &str = "example.com/palette";

pub const CHART_YAML: &str = "{apiVersion: v2, name: part, version: 1.0.0}";
pub const TEMPLATE: &str = r#"
{{- if .Values.broken }}{{ fail "it is broken" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {colour: {{ .Values.colour }} }
{{- if .Values.pendingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }}, annotations: {sandbox.evenkeel.dev/outcome: hold} }
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi} } }
{{- end }}
{{- if .Values.slowExit }}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }}-exit, annotations: {helm.sh/hook: pre-delete, sandbox.evenkeel.dev/outcome: hold} }
spec: {restartPolicy: Never, containers: [{name: main, image: example.com/main}] }
{{- end }}
"#;

pub struct StackKind {
    descriptor: Descriptor,
}

impl StackKind {
    pub fn new() -> Self {
        let descriptor = Descriptor {
            crd: Some(|| Ok(crd("Stack"))),
            status_format: Arc::new(StackFormat),
            ..Descriptor::new("example.com/v1", "Stack")
        };
        Self { descriptor }
    }
}

impl ResourceKind for StackKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn watches(&self, resource: &Value) -> Vec<Selection> {
        let palettes = Selection::new(Kind::config_map(), text(&resource["metadata"]["namespace"]));
        let paints = Kind::new("example.com/v1", "Paint", "paints", true);
        vec![palettes.labelled(PALETTE_LABEL), Selection::new(paints, "")]
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        assert!(resource["spec"]["panic"].is_null(), "a defect that quotes {}", resource["spec"]["panic"]);
        let colour = surroundings.watched.last().map_or("blue", |palette| text(&palette["data"]["colour"]));
        let release = |entry: &Value| {
            let mut values = entry["values"].as_object().cloned().unwrap_or_default();
            values.entry("colour").or_insert(colour.into());
            let chart = ChartSource::Local(Wanted { name: "part".into(), version: None, digest: None });
            let spec = Spec::new(chart, values, digest(&entry["values"]));
            Desired::new(resource, text(&resource["metadata"]["namespace"]), text(&entry["name"]), Ok(spec))
        };
        let child = |metadata| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"colour": colour}});
        Ok(DesiredState {
            releases: items(&resource["spec"]["releases"]).iter().map(release).collect(),
            children: items(&resource["spec"]["children"]).iter().map(child).map(Child::new).collect(),
            ..DesiredState::default()
        })
    }
}

struct StackFormat;

impl StatusFormat for StackFormat {
    fn write(&self, input: &StatusInput) -> NewStatus {
        let StatusInput { summary, releases, children, .. } = *input;
        let variant = |report: &Report| format!("{:?}", report.outcome).split('(').next().map(str::to_owned);
        let mut status = json!(summary);
        status["releases"] = releases.iter().map(variant).collect();
        status["children"] = children.iter().map(|child| child["metadata"]["name"].clone()).collect();
        status.into()
    }
}

/// A CRD that takes any content.
pub fn crd(kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}}, "schema": schema}],
        },
    })
}
