//! The parts of a chart that the operator uses and `evenkeel template` doesn't print.

use bytes::Bytes;
use serde_json::{Value, json};

use super::*;
use crate::memory::{Account, Budget};
use crate::template::{Chance, NoCluster};
use crate::yaml::{MAX_DEPTH, Map};

const ABOUT: (&str, &str) = ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
const SUBCHART: (&str, &str) = ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");

fn chart(files: &[(&str, &str)]) -> Chart {
    Chart::from_files(
        files.iter().map(|&(name, text)| File { name: name.into(), data: text.to_owned().into() }).collect(),
    )
    .unwrap()
}

fn map(value: Value) -> Map {
    let Value::Object(entries) = value else { panic!("{value} is no mapping") };
    entries
}

fn render(chart: &Chart, values: Value) -> Result<Rendered, Error> {
    chart.render(&Request {
        defaults: None,
        asked: &Default::default(),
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
    assert_eq!(chart.crds(&Map::new(), None).unwrap(), with.crds);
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

fn deep(levels: usize) -> Value {
    (0..levels).fold(json!(1), |inner, _| json!({"a": inner}))
}

/// Runs `work` in an account that may hold `mebibytes`, and returns how many bytes stay charged for its result.
fn within<T>(mebibytes: usize, work: impl FnOnce() -> T) -> (T, usize) {
    let budget = Budget::new((mebibytes << 20) / 3 * 5 + 5);
    let (result, reservation) = Account::open(&budget, "").enter(work);
    assert_eq!(budget.usage().held, reservation.bytes());
    (result, reservation.bytes())
}

#[track_caller]
fn assert_over_budget<T>(outcome: Result<T, Error>, case: &str) {
    let error = outcome.err().unwrap_or_else(|| panic!("{case} fits"));
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("memory budget"), "{case}: {error}");
}

#[test]
fn loading_a_chart_is_charged_for_its_files_and_values() {
    let (large, swelling) = ("x".repeat(5 << 20), format!("a: [{}]", "{k},".repeat(8000)));
    for (name, text) in [("large", &large), ("values.yaml", &swelling)] {
        let files =
            || [ABOUT, (name, text)].map(|(name, text)| File { name: name.into(), data: text.to_owned().into() });
        assert_over_budget(within(4, || Chart::from_files(files().into())).0, name);
        let (chart, kept) = within(8, || Chart::from_files(files().into()).unwrap());
        assert!(kept >= 5 << 20 && chart.weight() >= kept, "{name}: {kept}");
    }
}

#[test]
fn every_part_of_a_render_is_charged() {
    let items = |count| json!({"a": vec![json!({"k": "x"}); count]});
    let rules = |rule: Value| json!({"properties": {"a": {"items": rule}}}).to_string();
    let schema = |text: String| ("values.schema.json", text);
    let template = |text: &str| ("templates/a", text.to_owned());
    for (case, (name, text), values) in [
        ("copied values", template(""), items(8000)),
        ("a text", template(r#"{{ $_ := repeat 5000000 "a" }}"#), json!({})),
        ("output", template(r#"{{ $s := repeat 50000 "a" }}{{ range 100 }}{{ $s }}{{ end }}"#), json!({})),
        ("a parsed template", template(&"{{ 1 }}".repeat(50_000)), json!({})),
        ("a schema", schema(rules(json!({"allOf": vec![json!({"minimum": 1}); 3000]}))), json!({})),
        ("a pattern", schema(rules(json!({"pattern": r"\pL{20}"}))), json!({"a": ["x"]})),
        (
            "a schema's faults",
            schema(rules(json!({"required": Vec::from_iter((0..200).map(|n| n.to_string()))}))),
            items(200),
        ),
    ] {
        let chart = chart(&[ABOUT, (name, &text)]);
        assert_over_budget(within(4, || render(&chart, values.clone())).0, case);
        let (outcome, kept) = within(64, || render(&chart, values));
        assert!(outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Values), "{case}: {outcome:?}");
        assert_eq!(kept / 1_000_000, if case == "output" { 5 } else { 0 }, "{case}");
    }
}

#[test]
fn yaml_that_a_template_has_read_and_dropped_is_given_back() {
    let template =
        r#"{{ $text := print "a: [" (repeat 500 "{k},") "]" }}{{ range 50 }}{{ $_ := fromYaml $text }}{{ end }}"#;
    let chart = chart(&[ABOUT, ("templates/a", template)]);
    within(4, || render(&chart, json!({}))).0.unwrap();
}

#[test]
fn faults_that_would_fill_the_memory_are_not_listed() {
    let schema =
        json!({"additionalProperties": {"items": {"required": Vec::from_iter((0..1000).map(|n| n.to_string()))}}});
    let chart = chart(&[ABOUT, ("values.schema.json", &schema.to_string())]);
    let error = within(64, || render(&chart, json!({"a": vec![json!({}); 1000]}))).0.unwrap_err();
    assert!(error.kind() == ErrorKind::Values && error.to_string().contains("too large to list"), "{error}");
}

#[test]
fn values_and_schemas_may_nest_to_the_documented_depth() {
    let schema = json!({"additionalProperties": {"$ref": "#"}, "default": deep(MAX_DEPTH - 1)}).to_string();
    let chart = chart(&[ABOUT, ("values.schema.json", &schema), ("templates/a", "{{ toJson .Values }}")]);
    let (text, mut values) = (deep(MAX_DEPTH).to_string(), Map::new());
    values::set(&mut values, &text, values::Assignment::Json).unwrap();
    assert_eq!(within(64, || render(&chart, values.into())).0.unwrap().files[0].1, text);
    let too_deep = values::set(&mut Map::new(), &format!("a={}", deep(MAX_DEPTH + 1)), values::Assignment::Json);
    assert!(too_deep.unwrap_err().to_string().contains("limit of 500 levels"));
}
