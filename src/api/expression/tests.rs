//! What users write works, and nothing else takes more than its limit.

use serde_json::json;

use super::*;

fn evaluate(text: &str) -> Result<bool, Error> {
    let conditions = json!([{"type": "Synced", "status": "False"}, {"type": "Ready", "status": "True"}]);
    let names = Vec::from_iter((0..500).map(|index| format!("pod-{index}")));
    let data = Value::from_iter(names.iter().map(|name| (name, "x".repeat(1000))));
    let object = json!({
        "metadata": {"generation": 3},
        "status": {"replicas": 2, "conditions": conditions, "many": vec![0; 1000], "names": names},
        "spec": {"text": "a b ".repeat(1250)},
        "data": data,
    });
    Expression::parse(text)?.evaluate(|name| object.get(name))
}

#[test]
fn the_usual_health_checks_work() {
    for text in [
        "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')",
        "status.conditions.exists(e, e.type.lowerAscii().matches('^sy') && e.status != 'True')",
        "status.conditions.exists_one(e, e.status == 'True') && status.many.map(n, n > 0, n) == []",
        "has(status.replicas) && !has(status.phase) && status.replicas - 1 == 1 && status.replicas > 1.5",
        "status.?phase.orValue('none') == 'none' && status.conditions[0].type.replace('S', 's') == 'synced'",
        "status.?replicas.optMap(n, n + 1) == optional.of(metadata.generation) && {?'a': status.?phase} == {}",
        "sets.contains(status.conditions.map(e, e.type), ['Ready']) && !sets.intersects([1], [2])",
        "sets.equivalent(status.names, status.names) && !sets.equivalent([1], [1, 2]) && !sets.contains([1], [1, 2])",
        "base64.encode(b'a') == 'YQ==' && (status.missing || true) && status.many.all(n, n == 0)",
        "status.many.exists(n, n.missing || true) && ('a'.matches('(') || true) && type(status.replicas) == int",
        r"status.names.all(name, name.matches(r'^pod-\d{1,5}$') && matches(name, 'pod') && !name.matches(r'\w{200}'))",
        "spec.text.replace(' ', '--').size() == 7500 && spec.text.split(' ').join('').indexOf('ba') == 1",
        "'%s of %d'.format(['one', 2]) == 'one of 2' && duration('90s') > duration('1m')",
        "data.all(key, data[key] != '' && size(data) == 500)",
        "status.conditions.first().value().type == 'Synced' && status.conditions.last().value().type == 'Ready'",
        "![].first().hasValue() && [].last().orValue(1) == 1",
        "optional.unwrap([status.?phase, status.?replicas]) == [2] && [optional.none()].unwrapOpt() == []",
    ] {
        assert_eq!(evaluate(text), Ok(true), "{text}");
    }
}

#[test]
fn expressions_in_the_style_of_fluxs_manual_work() {
    let conditions = json!([{"type": "Ready", "status": "True", "observedGeneration": 2}]);
    let item = |index| json!({"name": format!("node-{index}"), "conditions": conditions});
    let labelled = json!({"metadata": {"labels": {"app/version": "1.2"}, "generation": 2}});
    let object = json!({
        "metadata": {"generation": 2}, "self": labelled, "dep": labelled,
        "status": {"observedGeneration": 2, "conditions": conditions, "items": Value::from_iter((0..100).map(item))},
    });
    for text in [
        "status.conditions.filter(e, e.type == 'Issuing').all(e, e.observedGeneration == metadata.generation)",
        "status.conditions.exists(e, e.type == 'Ready' && e.observedGeneration == metadata.generation)",
        "!has(status.observedGeneration) || status.observedGeneration == metadata.generation",
        "dep.metadata.labels['app/version'] == self.metadata.labels['app/version']",
        "status.items.all(i, i.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$'))",
        "status.items.all(i, status.items.exists_one(other, other.name == i.name))",
    ] {
        let outcome = Expression::parse(text).and_then(|expression| expression.evaluate(|name| object.get(name)));
        assert_eq!(outcome, Ok(true), "{text}");
    }
}

#[test]
fn no_operator_or_macro_goes_on_once_a_limit_is_passed() {
    let has_gone_on = std::cell::Cell::new(false);
    let outcome = meter::within_budget(|| {
        confined(|_| {
            meter::pay(usize::MAX);
            has_gone_on.set(true);
            Ok(())
        })
    });
    assert!(outcome.is_err_and(|error| error.is_limit()) && !has_gone_on.get());
    assert!(
        evaluate("status.many.exists(n, n == 1 || status.many.all(m, data != {})) || true").unwrap_err().is_limit()
    );
    assert_eq!(evaluate("'a'.matches('a')"), Ok(true));
}

#[test]
fn a_mistake_is_named_and_is_no_limit() {
    for (text, message) in [
        ("status.(", "invalid CEL"),
        ("status.phase == 1", "isn't there"),
        ("1", "no boolean"),
        ("optional.unwrap([1]) == []", "can't be evaluated"),
    ] {
        let error = evaluate(text).unwrap_err();
        assert!(error.to_string().contains(message) && !error.is_limit(), "{text}: {error}");
    }
}

#[test]
fn every_way_to_multiply_work_meets_a_limit() {
    let doubled = |start: &str, step: &str, times| format!("[{start}]{}", format!(".map(x, {step})").repeat(times));
    let with_megabyte = |test: &str| format!("{}.all(x, {test})", doubled("'a'", "x + x", 20));
    let bomb = doubled("'a'", "x + x", 40);
    for text in [
        "status.many.all(a, status.many.all(b, status.many.all(c, true)))".to_owned(),
        format!("status.many.map(a, status.many.map(b, [{}])) == []", "[],".repeat(1000)),
        format!("{bomb} == [] || true"),
        format!("{} == []", doubled("1", "[x, x]", 40)),
        format!("{} == []", doubled("'aa'", "x.replace('', x)", 40)),
        format!("optional.of(1).optMap(o, {bomb}).hasValue()"),
        format!("optional.of(1).optFlatMap(o, optional.of({bomb})).hasValue()"),
        format!("optional.of({bomb}).optMap(o, 1).hasValue()"),
        format!("optional.of('a'){}.hasValue()", ".optMap(x, x + x)".repeat(40)),
        format!("{{'a': {bomb}}}.a == []"),
        with_megabyte("x.replace('a', x) == ''"),
        with_megabyte("[x].all(sets, sets.replace('a', sets) == '')"),
        with_megabyte("x.split('') == []"),
        with_megabyte("status.names.join(x) == ''"),
        with_megabyte("x.indexOf(x.substring(500000) + 'b') == 0"),
        with_megabyte("x.lastIndexOf(x.substring(500000) + 'b') == 0"),
        with_megabyte("x.matches('a{999}b')"),
        with_megabyte("'a'.matches(x) || true"),
        with_megabyte(".matches('a', x)"),
        "status.names.all(name, !name.matches(name + '.{999}'))".to_owned(),
        format!("sets.intersects({0}, {0})", format_args!("{}[0]", doubled("status.many", "x + x", 4))),
        format!("{}true", " ".repeat(5000)),
    ] {
        let outcome = evaluate(&text);
        assert!(outcome.as_ref().is_err_and(Error::is_limit), "{text}: {outcome:?}");
    }
}

#[test]
fn a_text_of_any_shape_is_parsed_or_refused() {
    for piece in ["1+", "(", "[", "{1:", "-", "!", "a.", "a?", "a?a:", "a(", "a[", "a{a:", "a||", "[a.a],", "-!"] {
        for count in [30, 4000 / piece.len()] {
            let outcome = evaluate(&format!("{}1 == 'text'.missing", piece.repeat(count)));
            assert!(outcome.is_err_and(|error| !error.to_string().contains("interpreter failed")), "{piece}");
        }
    }
}
