//! The parts of a chart that the operator uses and `evenkeel template` doesn't print.

use bytes::Bytes;
use serde_json::{Value, json};

use super::*;
use crate::template::{Chance, NoCluster};
use crate::yaml::Map;

const ABOUT: (&str, &str) = ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
const SUBCHART: (&str, &str) = ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");

fn chart(files: &[(&str, &str)]) -> Chart {
    Chart::from_files(
        files.iter().map(|&(name, text)| File { name: name.into(), data: text.to_owned().into() }).collect(),
    )
    .unwrap()
}

fn map(value: Value) -> Map {
    serde_json::from_value(value).unwrap()
}

fn render(chart: &Chart, values: Value) -> Result<Rendered, Error> {
    chart.render(&Request {
        release: &Release { name: "web".into(), namespace: "shop".into(), revision: 1, is_upgrade: false },
        values: &map(values),
        capabilities: &Capabilities::default(),
        chance: &Chance::fresh(),
        lookup: &NoCluster,
    })
}

#[test]
fn the_digest_follows_names_and_contents_but_not_order() {
    let digest = |files: &[(&str, &str)]| chart(files).digest().to_owned();
    let first = digest(&[ABOUT, SUBCHART, ("charts/db/a", "bc")]);
    assert_eq!(first, digest(&[("charts/db/a", "bc"), SUBCHART, ABOUT]));
    assert_ne!(first, digest(&[ABOUT, SUBCHART, ("charts/db/a", "bd")]));
    assert_ne!(first, digest(&[ABOUT, SUBCHART, ("charts/db/ab", "c")]));
}

#[test]
fn one_chart_serves_renders_that_enable_different_subcharts() {
    let about =
        ("Chart.yaml", "{name: web, version: 1.0.0, dependencies: [{name: db, version: 1.x, condition: db.wanted}]}");
    let chart = chart(&[about, SUBCHART, ("charts/db/values.yaml", "size: small"), ("charts/db/crds/a.yaml", "")]);
    let without = render(&chart, json!({"db": {"wanted": false}})).unwrap();
    assert_eq!((without.crds, without.defaults), (Vec::new(), Map::new()));

    let with = render(&chart, json!({})).unwrap();
    assert_eq!(with.defaults, map(json!({"db": {"global": {}, "size": "small"}})));
    assert_eq!(with.crds, [File { name: "web/charts/db/crds/a.yaml".into(), data: Bytes::new() }]);
    assert_eq!(chart.crds(&Map::new()).unwrap(), with.crds);
}

#[test]
fn a_record_holds_the_root_charts_files_unless_they_are_left_out() {
    let lock = ("Chart.lock", "generated: 2024-01-02T03:04:05+01:00");
    let chart = chart(&[ABOUT, SUBCHART, lock, ("templates/a", "a"), ("crds/b", "b"), ("values.schema.json", "{}")]);
    let mut expected = json!({
        "metadata": {"apiVersion": "v2", "name": "web", "version": "1.0.0"},
        "lock": {"generated": "2024-01-02T02:04:05Z", "digest": "", "dependencies": []},
        "templates": [{"name": "templates/a", "data": "YQ=="}],
        "files": [{"name": "crds/b", "data": "Yg=="}],
        "schema": "e30=",
        "values": {"a": 1},
    });
    assert_eq!(chart.to_record(&map(json!({"a": 1})), Contents::Whole), expected);
    (expected["templates"], expected["files"], expected["schema"]) = (json!([]), json!([]), Value::Null);
    assert_eq!(chart.to_record(&map(json!({"a": 1})), Contents::WithoutFiles), expected);
}

#[test]
fn an_error_says_whose_fault_it_is() {
    let kind = |file, values| render(&chart(&[ABOUT, file]), values).unwrap_err().kind();
    assert_eq!(kind(("values.schema.json", "["), json!({})), ErrorKind::Invalid);
    assert_eq!(kind(("values.schema.json", "false"), json!({})), ErrorKind::Values);
    assert_eq!(kind(SUBCHART, json!({"db": 1})), ErrorKind::Values);
    assert_eq!(kind(("Chart.yaml", "{name: a, version: 1, kubeVersion: <1}"), json!({})), ErrorKind::KubeVersion);
    assert_eq!(kind(("templates/a", "{{ fail `no` }}"), json!({})), ErrorKind::Template);
}

#[test]
fn a_path_takes_any_value_and_leaves_its_neighbours() {
    let mut all = map(json!({"a": {"b": 1}}));
    values::set_path(&mut all, r"a.c\.d[1].e", json!("x,y={z}")).unwrap();
    assert_eq!(all, map(json!({"a": {"b": 1, "c.d": [null, {"e": "x,y={z}"}]}})));
    assert_eq!(values::set_path(&mut all, "a=b", json!(1)), Err(set::Error::Unescaped('=')));
    assert_eq!(values::set_path(&mut all, "a..b", json!(1)), Err(set::Error::EmptyKey));
}

#[test]
fn inline_values_get_the_floats_of_a_file() {
    assert_eq!(values::as_read_from_file(map(json!({"a": [1, {"b": 2}]}))), map(json!({"a": [1.0, {"b": 2.0}]})));
}
