//! `values.schema.json`.

use super::*;

fn with_schema(schema: &Value) -> Bench {
    let bench = Bench::new();
    bench.file("web/values.schema.json", schema.to_string());
    bench
}

#[test]
fn a_violation_names_the_path_and_the_rule_but_not_the_value() {
    let rules = json!({
        "a": {"type": "integer"}, "b": {"enum": ["x", "z"]}, "c": {"pattern": "^x"}, "d": {"maxLength": 2}, "e": {"const": 1},
        "f": {"anyOf": [{"type": "null"}, {"maxLength": 1}]}, "g": {"not": {"type": "string"}}, "h": false,
        "i": {"items": {"$ref": "#/properties/a"}, "uniqueItems": true}, "j": {"required": ["name"], "properties": {}, "additionalProperties": false},
    });
    let bench = with_schema(&json!({"properties": rules}));
    let set = "a=hunter2,b=hunter2,c=hunter2,d=hunter2,e=hunter2,f=hunter2,g=hunter2,h=hunter2,i={hunter2,hunter2},j.typo=hunter2";
    let message = bench.refused(&["--set", set], "- web: at '/a': the value is not of type \"integer\" (type)");
    for part in ["'/b'", "'/c'", "'/d'", "'/e'", "'/f'", "'/g'", "'/h'", "'/i/1'", "(uniqueItems)", "\"name\"", "typo"]
    {
        assert!(message.contains(part), "{part} in {message}");
    }
    assert!(!message.contains("hunter2"), "{message}");
}

#[test]
fn each_enabled_chart_checks_its_coalesced_values() {
    let bench = with_schema(&json!({"required": ["name"]}));
    bench
        .chart("web", "dependencies: [{name: db, version: 1.x, alias: store, condition: store.on}]", "name: web")
        .chart("web/charts/db", "", "size: 1")
        .file(
            "web/charts/db/values.schema.json",
            r#"{"required": ["size", "global"], "properties": {"size": {"minimum": 1}}}"#,
        );
    bench.same(&[]);
    bench.same(&["--set", "store.size=0,store.on=false"]);
    bench.refused(&["--set", "store.size=0"], "- store: at '/size'");
    bench.refused(&["--set", "name=null"], "\"name\" is a required property");
}

#[test]
fn every_draft_is_known_however_it_is_spelt() {
    for (draft, asserts_formats) in [
        ("http://json-schema.org/draft-04/schema#", true),
        ("http://json-schema.org/draft-06/schema", true),
        ("https://json-schema.org/draft-07/schema#", true),
        ("http://json-schema.org/draft/2019-09/schema#", false),
        ("https://json-schema.org/draft/2020-12/schema", false),
        ("http://json-schema.org/schema#", false),
    ] {
        let bench = with_schema(
            &json!({"$schema": draft, "properties": {"count": {"type": "integer"}, "ip": {"format": "ipv4"}}}),
        );
        bench.chart("web", "", "{count: 3, ip: none}");
        if asserts_formats {
            assert!(!bench.refused(&[], "(format)").contains("count"));
        } else {
            bench.same(&[]);
        }
    }
}

#[test]
fn a_malformed_schema_is_refused() {
    with_schema(&json!({"properties": {"a": {"type": "text"}}}))
        .refused(&[], "values.schema.json of web: at '/properties/a/type'");
    with_schema(&json!({"$ref": "#/$defs/absent"})).refused(&[], "absent");
    Bench::new().file("web/values.schema.json", "{,").refused(&[], "not JSON");
}

#[test]
fn a_reference_outside_the_schema_is_never_followed() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let bench = Bench::new();
    bench.file("other.json", "true");
    for target in [
        format!("http://{}/a.json#/definitions/a", listener.local_addr().unwrap()),
        format!("file://{}", bench.path("other.json").display()),
    ] {
        bench
            .file("web/values.schema.json", json!({"$ref": target}).to_string())
            .we_refuse(&["rel", "web"], "never fetched");
    }
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    with_schema(&json!({"$ref": "urn:example:anything"})).same(&[]);
}

#[test]
fn patterns_formats_and_addresses_are_as_lenient_as_in_helm() {
    let patterns = [r"^[\w-.]+$", "(?i)^ABC$", "^[[:alpha:]]+$", r"\Aabc\z", "^abc|{{.*}}$", r"^\pL+$"];
    let bench = with_schema(&json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$id": "https://example.invalid/my values.json",
        "properties": {
            "word": {"allOf": patterns.map(|pattern| json!({"pattern": pattern})), "contentEncoding": "base64"},
            "uri": {"$ref": "#/definitions/map[a]<b> c"},
            "host": {"format": "hostname", "allOf": [{"format": "idn-email"}]},
            "labels": {"patternProperties": {r"^[\w-.]+$": {"$ref": "#/properties/word"}}, "additionalProperties": false},
        },
        "definitions": {"map[a]<b> c": {"format": "uri"}, "unused": {"$ref": "elsewhere.json"}},
    }));
    bench.chart("web", "", "{word: abc, uri: 'oci://a/{b}', host: a.b., labels: {a.b: abc}}").same(&[]);
    bench.refused(&["--set", "word=é"], r"the value does not match ^[\w-.]+$");
    bench.refused(&["--set", "labels.é=abc"], "at '/labels'");
    bench.refused(&["--set", "uri=a/b"], "at '/uri'");
    bench.refused(&["--set", "host=a..b"], "at '/host'");
    with_schema(&json!({"pattern": "(?!a)"})).refused(&[], "the pattern (?!a)");
}

#[test]
fn references_may_not_multiply_or_chain_without_end() {
    let chain = |length: usize, link: fn(Value) -> Value| {
        let to = |number: usize| json!({"$ref": format!("#/$defs/{number}")});
        let links = (0..length).map(|number| (number.to_string(), link(to(number + 1))));
        with_schema(
            &json!({"allOf": [to(0)], "$defs": Value::from_iter(links.chain([(length.to_string(), json!(false))]))}),
        )
    };
    chain(60, |next| json!({"anyOf": [next, next]})).we_refuse(&["rel", "web"], "limit of 100000 steps");
    chain(6000, |next| next).we_refuse(&["rel", "web"], "limit of 5000 subschemas");
    let deep = format!("{}1{}", "{a: ".repeat(400), "}".repeat(400));
    chain(1000, |next| next)
        .chart("web", "", &deep)
        .we_refuse(&["rel", "web"], "the values may nest only to the limit");
}

#[test]
fn references_escape_no_limit_by_standing_outside_the_subschemas() {
    for (document, place) in [("", "const"), ("values.schema.json", "%63onst"), ("", "properties"), ("", "$defs")] {
        let to = |number: usize| format!("{document}#/x/{number}/{place}");
        let key = place.replace("%63", "c");
        let links = (0..12).map(|number| json!({&key: {"$ref": to(number + 1), "$dynamicRef": to(number + 1)}}));
        let links = Value::from_iter(links.chain([json!({&key: {}})]));
        with_schema(&json!({"$ref": to(0), "x": links})).we_refuse(&["rel", "web"], "something that is no subschema");
    }
    // Such a place is harmless while no reference stands in one.
    with_schema(&json!({"properties": {"a": {"$ref": "#/$defs"}}, "$defs": {}})).chart("web", "", "{a: 1}").same(&[]);
}

#[test]
fn data_in_a_schema_is_never_taken_for_a_schema() {
    let rules = json!({
        "a": {"const": {"$ref": "#/a b"}}, "b": {"enum": [{"$schema": "u", "k": 1}]},
        "const": {"$ref": "#/$defs/enum"},
    });
    let schema = json!({"properties": rules, "additionalProperties": false, "$defs": {"enum": {"type": "integer"}}});
    let bench = with_schema(&schema);
    bench.chart("web", "", "{a: {$ref: '#/a b'}, b: {$schema: u, k: 1}, const: 1}");
    bench.same(&[]);
    bench.refused(&["--set", "const=text"], "'/const'");
    bench.refused(&["--set", "x-evenkeel-step=1"], "x-evenkeel-step");
}
