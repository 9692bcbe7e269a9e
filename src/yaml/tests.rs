//! What a comparison with Helm cannot show: limits, determinism and the readers that only the operator uses.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::*;
use crate::memory;

#[track_caller]
fn assert_limit(outcome: Result<Value, Error>, name: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.is_limit() && error.to_string().contains(name), "{error}");
}

fn nested(levels: usize, inner: &str) -> String {
    format!("{}{inner}{}", "[".repeat(levels), "]".repeat(levels))
}

#[test]
fn objects_keep_their_integers_and_values_do_not() {
    let text = "[1, 2.0, 1e3, 0.5, 9007199254740993]";
    assert_eq!(read_object(text).unwrap(), json!([1, 2, 1000, 0.5, 9_007_199_254_740_993_i64]));
    assert_eq!(read(text).unwrap(), json!([1.0, 2.0, 1000.0, 0.5, 9_007_199_254_740_992.0]));
}

#[test]
fn a_stream_of_objects_leaves_out_empty_documents() {
    let objects = read_objects("---\n# Source: a\na: 1\n---\n# Source: b\n\n---\n---\nb: |\n  x").unwrap();
    assert_eq!(objects, [json!({"a": 1}), json!({"b": "x\n"})]);
}

#[test]
fn nesting_stops_at_the_limit_with_or_without_aliases() {
    let deepest = read(&nested(MAX_DEPTH, "1")).unwrap();
    assert_eq!(write(&deepest).unwrap(), format!("{}1", "- ".repeat(MAX_DEPTH)));
    assert!(write(&json!([deepest])).unwrap_err().is_limit());
    assert_limit(read(&nested(MAX_DEPTH + 1, "1")), "500 levels");
    assert_limit(read(&"[".repeat(1_000_000)), "500 levels");
    assert_limit(read(&format!("a: &a {}\nb: {}", nested(300, "1"), nested(300, "*a"))), "500 levels");
}

#[test]
fn aliases_may_not_swell_by_count_or_by_bytes() {
    let levels = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    assert_limit(read(&format!("a0: &a0 []\n{}", levels.collect::<String>())), "64 MiB");

    let copies = |count| format!("---\na: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a, ".repeat(count));
    assert!(read(&copies(40)).is_ok());
    assert_limit(read(&copies(64)), "64 MiB");
    assert_limit(read_values(copies(40).repeat(2).as_bytes()).map(Value::from), "64 MiB");
}

#[test]
fn text_past_the_limit_is_not_parsed() {
    assert_limit(read(&" ".repeat(MAX_BYTES + 1)), "64 MiB");
}

#[test]
fn indentation_may_not_swell_the_output() {
    let deep = (0..400).fold(json!("x\n".repeat(1 << 20)), |inner, _| Value::Array(vec![inner]));
    assert_limit(write(&deep).map(Value::from), "128 MiB");
}

#[test]
fn keys_that_helm_cannot_order_come_out_in_one_order() {
    assert_eq!(write(&json!({"a2": 0, "a1a": 0, "a10": 0})).unwrap(), "a10: 0\na1a: 0\na2: 0");
}

#[test]
fn what_is_written_reads_back_the_same() {
    let text = "[a0-9 :#'\"\\\\\n\t\r,.&*!|>?%é😀\u{2028}-]{0,8}|([a-z]{1,9} {1,2}){9,30}";
    let leaf = prop_oneof![text.prop_map(Value::from), prop::num::f64::NORMAL.prop_map(Value::from), Just(Value::Null)];
    let value = leaf.prop_recursive(4, 60, 30, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((prop_oneof![text, "[a012]{1,4}"], inner), 0..30).prop_map(Value::from_iter),
        ]
    });
    let outcome = TestRunner::deterministic().run(&value, |value| {
        prop_assert_eq!(read(&(write(&value)? + "\n"))?, value);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn forms_that_need_respelling_may_be_many_but_not_endless() {
    let quotes = format!("\"{}\"", r"\'".repeat(100_000));
    assert_eq!(read(&quotes).unwrap(), "'".repeat(100_000));
    let costly = format!("a: &a {}\nb: [{}{}]", "x".repeat(1 << 16), "*a, ".repeat(900), "c:, ".repeat(100_000));
    assert!(read(&costly).unwrap_err().to_string().contains("unexpected ':'"));
}

#[test]
fn texts_that_are_read_together_share_the_whole_of_the_limit_on_aliases() {
    let fill = "x".repeat(1 << 20);
    let copying = |mebibytes: usize| format!("a: &a {fill}\nb: [{}]", "*a,".repeat(mebibytes));
    let together = |sizes: [usize; 2]| {
        let mut reader = Reader::default();
        sizes.map(|size| reader.object(&copying(size)).map(drop).map_err(|error| error.is_limit()))
    };
    assert_eq!(together([40, 1]), [Ok(()), Ok(())]);
    assert_eq!(together([35, 35]), [Ok(()), Err(true)]);
}

#[test]
fn values_files_may_not_swell_into_many_tiny_mappings() {
    let tiny = |count| format!("a: [{}]", "{k},".repeat(count));
    assert_limit(read_values(tiny(240_000).as_bytes()).map(Value::from), "limit of 64 MiB of memory");
    assert!(read_values(tiny(90_000).as_bytes()).is_ok() && read_object(&tiny(100_000)).is_ok());
}

#[test]
fn a_tree_stays_charged_with_its_weight_and_a_failure_with_nothing() {
    let account = memory::Account::open(&memory::Budget::new(10 << 20), "");
    let (tree, kept) = account.enter(|| read("a: [{k: 1}, text]\nb: {c: [x]}").unwrap());
    assert_eq!(kept.bytes(), memory::weigh(&tree) + "1".len());
    let (outcome, kept) = account.enter(|| read(&format!("[{}]", "{k},".repeat(20_000))));
    assert_limit(outcome, "memory budget of 10 MiB");
    assert_eq!(kept.bytes(), 0);
}
