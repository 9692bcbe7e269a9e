//! Charts that would take the process down if nothing stopped them. Each runs with its address space capped.

use std::process::Command;

use super::Chart;
use crate::support::{Output, run};

/// The render's 512 MiB and its output, with room for the allocator, which reserves a GiB at a time.
const CAP_IN_KIB: usize = 2 << 20;

fn render(name: &str, source: &str) -> Output {
    let chart = Chart::new(&[(name, source), ("templates/_self.hbs", "{{> self}}")]);
    let capped = format!("ulimit -v {CAP_IN_KIB} && exec \"$0\" \"$@\"");
    run(Command::new("sh").args(["-c", &capped, env!("CARGO_BIN_EXE_evenkeel")]).args(chart.arguments()))
}

#[track_caller]
fn assert_refused(name: &str, limit: &str, sources: &[&str]) {
    for source in sources {
        let output = render(name, source);
        let shown: String = source.chars().take(200).collect();
        assert!(
            output.code == Some(1) && output.stderr.contains(limit),
            "{shown}: {:?} {}",
            output.code,
            output.stderr
        );
        assert!(output.stderr.len() < 2000, "{shown}: the error has {} bytes", output.stderr.len());
    }
}

const GO: &str = "templates/t.yaml";
const HANDLEBARS: &str = "templates/t.yaml.hbs";

#[test]
fn endless_recursion_is_refused() {
    let limit = "includes nest deeper than the limit of 1000";
    assert_refused(
        GO,
        limit,
        &[
            r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
            r#"{{ define "a" }}{{ template "a" . }}{{ end }}{{ template "a" . }}"#,
            r#"{{ tpl "{{ tpl . . }}" "{{ tpl . . }}" }}"#,
            "{{ include .Template.Name . }}",
        ],
    );
    assert_refused(
        HANDLEBARS,
        limit,
        &[
            "{{> self 1}}",
            r#"{{#*inline "a"}}{{> a}}{{/inline}}{{> a 1}}"#,
            r#"{{tpl "{{tpl this this}}" "{{tpl this this}}"}}"#,
        ],
    );
}

#[test]
fn deeply_nested_source_is_refused() {
    let nested = |open: &str, inner: &str, close: &str, depth| open.repeat(depth) + inner + &close.repeat(depth);
    assert_refused(
        GO,
        "nest deeper than the limit",
        &[&nested("{{ if 1 }}", "", "{{ end }}", 100_000), &format!("{{{{ {} }}}}", nested("(", "1", ")", 100_000))],
    );
    let recursive = nested("{{ if 1 }}", "{{ include .Template.Name . }}", "{{ end }}", 999);
    assert_refused(GO, "stack limit", &[&recursive]);
    assert_refused(
        HANDLEBARS,
        "nest deeper than the limit",
        &[&nested("{{#if 1}}", "", "{{/if}}", 300), &format!("{{{{not {}}}}}", nested("(not ", "1", ")", 300))],
    );
    assert_refused(HANDLEBARS, "t.yaml.hbs:1:", &[&format!("{{{{not {}}}}}", nested("(not ", "1", ")", 100_000))]);
}

#[test]
fn whatever_needs_too_much_memory_is_refused() {
    let limit = "limit of 512 MiB of memory";
    assert_refused(
        GO,
        limit,
        &[
            "{{ until 1000000000 }}",
            "{{ untilStep -9223372036854775808 9223372036854775807 1 }}",
            "{{ seq 1000000000 }}",
            r#"{{ repeat 9223372036854775807 "ab" }}"#,
            r#"{{ indent 1000000000 "a" }}"#,
            r#"{{ $s := repeat 100000 "a" }}{{ replace "a" $s $s }}"#,
            r#"{{ $s := repeat 100000 "a" }}{{ wrapWith 1 $s $s }}"#,
            r#"{{ join (repeat 1000000 "a") (until 1000) }}"#,
            r#"{{ printf "%9999999v" (until 1000) }}"#,
            r#"{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}"#,
            "{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}",
            r#"{{ $m := dict }}{{ range 999 }}{{ $_ := set $m (print .) (repeat 9000000 "a") }}{{ end }}"#,
        ],
    );
    assert_refused(
        HANDLEBARS,
        limit,
        &[
            "{{until 1000000000}}",
            &format!(r#"{{{{#with (repeat 9000000 "a")}}}}{{{{list {}}}}}{{{{/with}}}}"#, "this ".repeat(999)),
            r#"{{#*inline "a"}}{{> a x=this y=this}}{{/inline}}{{> a (dict "s" (repeat 1000000 "a"))}}"#,
        ],
    );
}

#[test]
fn a_small_value_that_unfolds_into_a_huge_one_is_refused() {
    let bomb = |leaf: &str, using: &str| {
        format!("{{{{ $l := {leaf} }}}}{{{{ range 60 }}}}{{{{ $l = dict 1 $l 2 $l }}}}{{{{ end }}}}{{{{ {using} }}}}")
    };
    let long = "repeat 1000000 \"a\"";
    assert_refused(
        GO,
        "limit of 512 MiB of memory",
        &[&bomb(long, "$l"), &bomb(long, "toYaml $l"), &bomb("1", "toYaml $l"), &bomb("1", "deepCopy $l")],
    );
}

#[test]
fn a_huge_handlebars_file_is_refused() {
    assert_refused(HANDLEBARS, "limit of 1 MiB", &[&"{{a}}".repeat(300_000)]);
}

#[test]
fn too_much_output_is_refused() {
    let limit = "limit of 128 MiB";
    assert_refused(GO, limit, &[r#"{{ $s := repeat 1000000 "a" }}{{ range 999 }}{{ $s }}{{ end }}"#]);
    assert_refused(
        HANDLEBARS,
        limit,
        &[r#"{{#with (repeat 1000000 "a") as |s|}}{{#each (until 999)}}{{s}}{{/each}}{{/with}}"#],
    );
}

#[test]
fn a_map_that_contains_itself_works_until_it_is_walked() {
    let cycles = r#"{{ $a := dict }}{{ $_ := set $a "k" $a }}{{ $b := dict }}{{ $_ := set $b "k" $b }}"#;
    assert!(render(GO, &format!("{cycles}# {{{{ len $a.k.k.k }}}}")).success().contains("# 1"));
    for action in
        ["$a", "quote $a", "toYaml $a", "toJson $a", "toToml $a", "deepCopy $a", "deepEqual $a $b", "merge $a $b"]
    {
        assert_refused(GO, "a value contains itself", &[&format!("{cycles}{{{{ {action} }}}}")]);
    }
}
