//! What can't be seen from outside the process: the pin's randomness, the accounts and the clock. The comparisons
//! with Helm are integration tests.

use std::rc::Rc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::context::Context;
use super::error::Result;
use super::*;

fn chance(seed: u8) -> Chance {
    Chance::new([seed; 32], jiff::Timestamp::UNIX_EPOCH)
}

/// Renders the files in order on the calling thread, and returns the last one's output.
fn render_here(files: &[(&str, &str)], dot: &Map, chance: &Chance, cluster: &dyn Lookup) -> Result<String> {
    let caches: Vec<_> = files.iter().map(|_| Cache::default()).collect();
    let sources =
        files.iter().zip(&caches).map(|((name, text), cache)| Source::new((*name).into(), text.as_bytes(), cache));
    let sources: Vec<_> = sources.collect();
    let mut engine = Engine::new(sources.iter(), chance, cluster)?;
    let last = files.iter().try_fold(Vec::new(), |_, (name, _)| engine.render(name, dot.clone()))?;
    Ok(String::from_utf8_lossy(&last).into_owned())
}

fn render(files: &[(&str, &str)], seed: u8) -> Result<String> {
    confine(|| render_here(files, &Map::new(), &chance(seed), &NoCluster))
}

/// The expected bytes follow from the description in `chance`, with any HMAC. If this fails, stored pins would turn
/// into other passwords: change the code back.
#[test]
fn draws_keep_their_stored_derivation() {
    let chance = chance(7);
    let mut context = Context::new(&chance, &NoCluster);
    context.enter("c/templates/secret.yaml".into()).unwrap();
    context.enter("c.password".into()).unwrap();
    assert_eq!(
        hex::encode(context.draw("purpose").bytes::<40>()),
        "7052c4cbb0772695b164fc9630921dae1c84b312112bbd63594a56b8e3308e29a582bc4571793080"
    );
    assert_eq!(context.draw("purpose").below(1_000_000), 132_032);
    context.remember("purpose", &[b"input"], |_| Ok("made".into())).unwrap();
    assert_eq!(context.into_generated().memo, [("54dfdca9c15d8b95219928cc21c42e0e".into(), "made".into())].into());
}

#[test]
fn each_way_into_a_template_keeps_its_stored_name_on_the_stack() {
    let expected = |stack: &[&str]| {
        let chance = chance(1);
        let mut context = Context::new(&chance, &NoCluster);
        stack.iter().for_each(|&name| context.enter(name.into()).unwrap());
        let uuid = (functions::find("uuidv4").unwrap().body)(&mut context, &mut Vec::new().drain(..)).unwrap();
        uuid.as_str().unwrap().text().into_owned()
    };
    let go = r#"{{ define "a" }}{{ template "b" }}{{ end }}{{ define "b" }}{{ tpl "{{ uuidv4 }}" . }}{{ end }}{{ include "a" . }}"#;
    assert_eq!(render(&[("t", go)], 1).unwrap(), expected(&["t", "a", "b", "tpl"]));
    let handlebars = [("_a.hbs", r#"{{tpl "{{uuidv4}}" 1}}"#), ("t.hbs", "{{> a}}")];
    assert_eq!(render(&handlebars, 1).unwrap(), expected(&["t.hbs", "_a.hbs", "tpl"]));
}

const HELPERS: (&str, &str) =
    ("h", r#"{{ define "a" }}{{ randAlphaNum 20 }}{{ end }}{{ define "b" }}{{ randAlphaNum 20 }}{{ end }}"#);
const TWO_PASSWORDS: &str = r#"{{ include "a" . }} {{ include "a" . }}"#;

#[test]
fn passwords_repeat_with_the_seed_and_differ_from_each_other() {
    let passwords = |name, seed| render(&[HELPERS, (name, TWO_PASSWORDS)], seed).unwrap();
    assert_eq!(passwords("t", 1), passwords("t", 1));
    let all = [passwords("t", 1), passwords("t", 2), passwords("u", 1)].join(" ");
    assert_eq!(all.split(' ').collect::<std::collections::BTreeSet<_>>().len(), 6);
}

#[test]
fn a_draw_elsewhere_shifts_no_other() {
    let more = format!(r#"{{{{ $_ := list (include "b" .) (randAlphaNum 20) uuidv4 }}}}{TWO_PASSWORDS}"#);
    let with_more = render(&[HELPERS, ("earlier", TWO_PASSWORDS), ("t", &more)], 1);
    assert_eq!(with_more.unwrap(), render(&[HELPERS, ("t", TWO_PASSWORDS)], 1).unwrap());
}

#[test]
fn lookup_gives_objects_with_integers_and_never_takes_a_failure_for_absence() {
    struct Cluster;
    impl Lookup for Cluster {
        fn lookup(&self, _: &str, _: &str, _: &str, name: &str) -> Result<Option<serde_json::Value>, String> {
            if name == "slow" {
                Err("timed out".into())
            } else {
                Ok((name == "web").then(|| json!({"port": 1_000_000})))
            }
        }
    }
    let lookup = |name: &str| {
        let source = format!(r#"{{{{ lookup "v1" "Service" "ns" "{name}" }}}}"#);
        confine(|| render_here(&[("t", &source)], &Map::new(), &chance(0), &Cluster)).map_err(|error| error.kind())
    };
    assert_eq!(lookup("web"), Ok("map[port:1000000]".into()));
    assert_eq!(lookup("other"), Ok("map[]".into()));
    assert_eq!(lookup("slow"), Err(ErrorKind::Lookup));
}

#[test]
fn endless_work_stops_at_the_deadline() {
    let twins = "{{ $a := 1 }}{{ $b := 1 }}{{ range 99 }}{{ $a = list $a $a }}{{ $b = list $b $b }}{{ end }}";
    for file in [
        ("t", "{{ range 9223372036854775807 }}{{ end }}"),
        (
            "t",
            r#"{{ define "a" }}{{ if . }}{{ template "a" sub . 1 }}{{ template "a" sub . 1 }}{{ end }}{{ end }}{{ template "a" 99 }}"#,
        ),
        ("t", &format!("{twins}{{{{ deepEqual $a $b }}}}")),
        ("t", "{{ uniq (until 1000000) }}"),
        ("t.hbs", "{{#with (until 9999) as |l|}}{{#each l}}{{#each l}}{{#each l}}{{/each}}{{/each}}{{/each}}{{/with}}"),
    ] {
        let endless = || render_here(&[file], &Map::new(), &chance(0), &NoCluster);
        let error = budget::confine(Duration::from_millis(100), endless).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("takes longer"), "{error}");
    }
}

#[test]
fn waiting_for_a_lookup_does_not_count_against_the_deadline() {
    const LIMIT: Duration = Duration::from_secs(1);
    struct Slow;
    impl Lookup for Slow {
        fn lookup(&self, _: &str, _: &str, _: &str, _: &str) -> Result<Option<serde_json::Value>, String> {
            std::thread::sleep(LIMIT + LIMIT / 10);
            Ok(None)
        }
    }
    let source = r#"{{ lookup "v1" "Service" "ns" "web" }}{{ range 3 }}{{ . }}{{ end }}"#;
    let output = budget::confine(LIMIT, || render_here(&[("t", source)], &Map::new(), &chance(0), &Slow));
    assert_eq!(output.unwrap(), "map[]012");
}

/// Helm reads its clock anew at each call, so it prints this only while nothing delays it.
#[test]
fn times_are_measured_from_the_renders_clock() {
    let source = r#"{{ ago now }} {{ ago "x" }} {{ now | dateModify "-2h" | ago }} {{ eq (date "2006" 1.5) (date "2006" now) }}"#;
    assert_eq!(render(&[("t", source)], 0).unwrap(), "0s 0s 2h0m0s true");
}

#[test]
fn ten_thousand_renders_that_build_cycles_leak_nothing() {
    /// Lives as long as anything that the cycles hold.
    struct Witness(#[expect(dead_code, reason = "only its count is read")] std::sync::Arc<()>);
    impl Object for Witness {
        fn type_name(&self) -> &'static str {
            "witness"
        }
    }
    let cycles = r#"{{ $_ := set . "self" . }}{{ $a := dict "w" .w }}{{ $_ := merge $a (dict "k" (list $a)) }}"#;
    let failing = format!("{cycles}{{{{ fail \"late\" }}}}");
    let alive = std::sync::Arc::new(());
    for round in 0..10_000 {
        let source = if round % 2 == 0 { cycles } else { &failing };
        let result = confine(|| {
            let dot = Map::from_iter([("w", Value::Object(Rc::new(Witness(alive.clone()))))]);
            render_here(&[("t", source)], &dot, &chance(0), &NoCluster)
        });
        assert_eq!(result.is_ok(), round % 2 == 0);
    }
    assert_eq!(std::sync::Arc::strong_count(&alive), 1);
}

#[test]
fn a_cache_keeps_only_what_it_has_room_for() {
    let (text, caches) = ("{{ 1 }}".repeat(100), Cache::sharing(2, 25_000));
    let render = |texts: [&str; 2]| {
        confine(|| {
            let sources = [0, 1].map(|n| Source::new(n.to_string(), texts[n].as_bytes(), &caches[n]));
            let chance = chance(0);
            let mut engine = Engine::new(sources.iter(), &chance, &NoCluster)?;
            Ok([engine.render("0", Map::new())?[0], engine.render("1", Map::new())?[0]])
        })
    };
    assert_eq!(render([&text; 2]).unwrap(), *b"11");
    // Only a file that is parsed again shows a changed text.
    assert_eq!(render([&text.replace('1', "2"); 2]).unwrap(), *b"12");
}

#[test]
fn a_very_deep_value_is_dropped_on_a_small_stack() {
    let deep = (0..50_000).fold(Value::Nil, |inner, _| vec![Value::Map(Map::from_iter([("k", inner)]))].into());
    assert!(budget::held() > 0);
    drop(deep);
    assert_eq!(budget::held(), 0);
}

#[test]
fn memory_that_is_freed_no_longer_counts() {
    let source = r#"{{ range 50 }}{{ $m := dict "s" (repeat 999 "a") "l" (sortAlpha (splitList "" "ba")) }}
        {{ $_ := set $m "t" (tpl "{{ toYaml . }}" (deepCopy $m)) }}{{ range unset $m "l" }}{{ end }}{{ end }}"#;
    let held = confine(|| {
        render_here(&[("t", source)], &Map::new(), &chance(0), &NoCluster)?;
        Ok(budget::held())
    });
    assert_eq!(held.unwrap(), 0);
}

/// Pieces of both languages, so that a random sequence gets well into the parsers.
const PIECES: &[&str] = &[
    "{{",
    "{{",
    "}}",
    "}}",
    "{{- ",
    " -}}",
    " ",
    " ",
    "\n",
    "if ",
    "else",
    "end",
    "range ",
    "with ",
    "define ",
    "block ",
    "template ",
    "break",
    "\"a\"",
    "\"",
    "`",
    "'",
    "\\",
    "/*",
    "*/",
    "(",
    ")",
    "|",
    ",",
    ":=",
    "=",
    "$",
    "$x",
    ".",
    ".a",
    "1",
    "0x",
    "-",
    "e",
    "_",
    "é",
    "nil",
    "print ",
    "list ",
    "{{end}}",
    "{{if 1}}",
    "#if ",
    "/if",
    "> ",
    "~",
];

/// A well-formed template, and what it prints.
fn template() -> impl Strategy<Value = (String, String)> {
    let leaf = prop_oneof![
        "[a-z}é]{1,4}".prop_map(|text| (text.clone(), text)),
        any::<String>().prop_map(|text| {
            let escaped: String = text.chars().map(|c| format!("\\U{:08x}", u32::from(c))).collect();
            (format!("{{{{ \"{escaped}\" }}}}"), text)
        }),
        any::<i64>().prop_map(|number| (format!(" \n{{{{- ({number}) | print -}}}}\t"), number.to_string())),
        Just(("{{/* {{ end }} */}}".to_owned(), String::new())),
    ];
    leaf.prop_recursive(5, 40, 2, |inner| {
        (0..4, inner.clone(), inner).prop_map(|(form, (a, a_out), (b, b_out))| match form {
            0 => (format!("{a}{b}"), a_out + &b_out),
            1 => (format!("{{{{if 0}}}}{a}{{{{else if 1}}}}{b}{{{{end}}}}"), b_out),
            2 => (format!("{{{{with $v := 7}}}}{a}{{{{$v}}}}{{{{else}}}}{b}{{{{end}}}}"), a_out + "7"),
            _ => (format!("{{{{range 2}}}}{a}{{{{continue}}}}{b}{{{{end}}}}"), a_out.repeat(2)),
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_renders_or_fails_at_a_place(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12),
        name in prop::sample::select(&["t", "t.hbs"][..]),
    ) {
        if let Err(error) = render(&[(name, &format!("{{{{{}}}}}", pieces.concat()))], 0) {
            prop_assert!(error.to_string().starts_with(&format!("{name}:")), "{error}");
        }
    }

    #[test]
    fn a_well_formed_template_prints_what_it_was_built_to((source, expected) in template()) {
        prop_assert_eq!(render(&[("t", &source)], 0).unwrap(), expected);
    }
}
