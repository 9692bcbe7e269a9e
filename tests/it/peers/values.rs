//! `valuesFrom`, with helm-controller as the oracle.

use super::lane::{self, Cluster, Controller};
use super::*;

/// A value's type shows in its JSON, and how a template prints it shows whether it is an integer.
const TEMPLATE: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {json: {{ toJson .Values | quote }}, printed: {{ printf \"%v\" .Values | quote }}}
";

const TEXTS: [&str; 18] = [
    "123456789012",
    "-7",
    "0",
    "007",
    "1.50",
    "1e3",
    "99999999999999999999",
    "true",
    "null",
    "",
    "'12'",
    "\"a,b\"",
    "a,b=c",
    "{a,2}",
    "a\\,b",
    "a=b",
    "two\nlines\n",
    "ü ✓",
];
const PATHS: [&str; 4] = ["a.b", "list[1].name", "dotted\\.key", "given"];
const FILES: [&str; 8] = [
    "big: 123456789012\nhuge: 99999999999999999999\nid: 12345678901234567890\nreal: 1.0",
    "given: {inner: 1}",
    "given: null",
    "\u{feff}# note\r\na: yes\r\nb: 0x1f\r\nc: 2026-01-02\r\n",
    "base: &base {a: 1}\nmerged: {<<: *base, b: 2}",
    "---\na: 1\n---\n",
    "- a list",
    "",
];

/// Each case is a ConfigMap's text, and the further fields of the reference to it.
fn cases() -> Vec<(&'static str, Value)> {
    let at_one_path = TEXTS.map(|text| (text, json!({"targetPath": "a"})));
    let literal = ["007", "a,b=c", "'12'"].map(|text| (text, json!({"targetPath": "a", "literal": true})));
    let at_paths = PATHS.map(|path| ("7", json!({"targetPath": path})));
    let missing = [
        json!({"name": "none"}),
        json!({"name": "none", "optional": true}),
        json!({"valuesKey": "none", "optional": true}),
    ];
    let others = FILES.map(|text| (text, json!({}))).into_iter().chain(missing.map(|fields| ("a: 1", fields)));
    at_one_path.into_iter().chain(literal).chain(at_paths).chain(others).collect()
}

#[test]
#[ignore = "needs helm-controller and source-controller in EVENKEEL_PROGRAMS"]
fn referenced_values_reach_the_chart_as_under_helm_controller() {
    let cluster = Cluster::start(&["1.0.0"], &[("templates/a.yaml", TEMPLATE)]);
    let lanes = [cluster.lane('a', Controller::Flux), cluster.lane('b', Controller::Evenkeel)];
    for (index, (text, fields)) in cases().into_iter().enumerate() {
        let name = format!("input-{index}");
        let reference = crate::lifecycle::with(json!({"kind": "ConfigMap", "name": name}), fields);
        for lane in &lanes {
            lane.t.apply(&crate::lifecycle::config_map(&name, json!({"values.yaml": text})).to_string());
            let spec = json!({"valuesFrom": [reference], "values": {"given": {"own": 2}}});
            lane::release(&lane.t, &format!("case-{index}"), &spec);
        }
    }
    lane::settle(&lanes);
    let mut found = Vec::new();
    for (index, case) in cases().iter().enumerate() {
        let name = format!("case-{index}");
        let [theirs, ours] = lanes.each_ref().map(|lane| {
            let resource = lane.t.object("HelmRelease", &name).get();
            json!({
                "ready": lane::reasons(&resource)["Ready"], "digest": resource["status"]["history"][0]["configDigest"],
                "data": lane.t.object("ConfigMap", &name).find().map(|object| object["data"].clone()),
            })
        });
        assert!(index > 0 || theirs["ready"] == "True InstallSucceeded", "{theirs}");
        found.extend(differences(&format!("{case:?} "), &theirs, &ours));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}
