//! The template engine, seen through `evenkeel template`.
//!
//! Each line of a file in `cases/` is a template that Evenkeel and Helm both render inside `chart/`, and they must
//! agree. A line that starts with `! ` must fail in both. `⏎` stands for a line break, and `#` starts a comment.

mod certificates;
mod errors;
mod handlebars;
mod limits;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::{BString, ByteSlice};
use evenkeel::sandbox::Program;
use tempfile::TempDir;

use crate::support::{Output, evenkeel, run};

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/templates").join(path)
}

/// A chart in a temporary folder.
struct Chart(TempDir);

impl Chart {
    /// The chart `c`, with these files.
    fn new(files: &[(&str, &str)]) -> Self {
        let chart = Chart(TempDir::new().unwrap());
        chart.write("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
        files.iter().for_each(|(name, text)| chart.write(name, text));
        chart
    }

    /// `chart/`, with a template that prints each case's line number and output.
    fn of_cases(cases: &[(usize, String)]) -> Self {
        let chart = Chart(TempDir::new().unwrap());
        run(Command::new("cp").arg("-R").arg(here("chart/.")).arg(chart.0.path())).success();
        let mut all = String::new();
        for (line, text) in cases {
            chart.write(&format!("templates/_line{line}.tpl"), text);
            all += &format!("#case {line}={{{{ include \"c/templates/_line{line}.tpl\" . | b64enc }}}}\n");
        }
        chart.write("templates/cases.yaml", &all);
        chart
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn arguments(&self) -> [&str; 7] {
        ["template", "rel", self.0.path().to_str().unwrap(), "-n", "ns", "--kube-version", "1.31.2-gke.7"]
    }

    fn render(&self) -> Output {
        evenkeel(self.arguments())
    }

    fn render_with_helm(&self) -> Output {
        run(Command::new(Program::Helm4.path().unwrap()).args(self.arguments()).env("KUBECONFIG", "/dev/null"))
    }
}

fn outputs(stream: &str) -> BTreeMap<usize, BString> {
    let cases = stream.lines().filter_map(|line| line.strip_prefix("#case ")?.split_once('='));
    cases.map(|(line, output)| (line.parse().unwrap(), BASE64_STANDARD.decode(output).unwrap().into())).collect()
}

fn agrees_with_helm(file: &str) {
    let text = fs::read_to_string(here("cases").join(file)).unwrap();
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (failing, working): (Vec<_>, Vec<_>) =
        lines.map(|(number, line)| (number, line.replace('⏎', "\n"))).partition(|(_, line)| line.starts_with("! "));

    let chart = Chart::of_cases(&working);
    let (theirs, ours) = (outputs(&chart.render_with_helm().success()), outputs(&chart.render().success()));
    let mut faults = Vec::new();
    for (line, text) in working.iter().filter(|(line, _)| theirs[line] != ours[line]) {
        let alike = theirs[line].iter().zip(ours[line].iter()).take_while(|(a, b)| a == b).count();
        let [theirs, ours] = [&theirs[line], &ours[line]]
            .map(|output| output[alike.saturating_sub(60)..output.len().min(alike + 60)].as_bstr());
        faults.push(format!("{file}:{line}: {text}\n  helm: {theirs:?}\n  ours: {ours:?}"));
    }
    for (line, text) in failing {
        let chart = Chart::of_cases(&[(line, text[2..].to_owned())]);
        let (theirs, ours) = (chart.render_with_helm(), chart.render());
        if theirs.code != Some(1) || ours.code != Some(1) || !ours.stderr.contains(&format!("_line{line}.tpl:")) {
            let [theirs, ours] = [theirs, ours].map(|run| format!("{:?} {}", outputs(&run.stdout), run.stderr));
            faults.push(format!("{file}:{line}: {text}\n  helm: {theirs}\n  ours: {ours}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! cases {
    ($($test:ident: $file:literal,)*) => {$(
        #[test]
        fn $test() {
            agrees_with_helm($file);
        }
    )*};
}

cases! {
    syntax_is_read_as_in_helm: "syntax.txt",
    actions_run_as_in_helm: "actions.txt",
    values_print_as_in_helm: "printing.txt",
    text_functions_agree_with_helm: "text.txt",
    list_and_map_functions_agree_with_helm: "collections.txt",
    number_functions_agree_with_helm: "numbers.txt",
    encodings_agree_with_helm: "encodings.txt",
    built_in_objects_agree_with_helm: "objects.txt",
    version_functions_agree_with_helm: "versions.txt",
    regular_expressions_agree_with_helm: "patterns.txt",
    time_functions_agree_with_helm: "times.txt",
    digests_passwords_and_randomness_agree_with_helm: "secrets.txt",
    urls_and_toml_agree_with_helm: "urls_and_toml.txt",
}

/// The Helm of the tests is older than these functions, so each case has beside it what Helm 4.3.2's own code gave.
#[test]
fn duration_functions_give_what_helm_4_3_gives() {
    let text = fs::read_to_string(here("durations.txt")).unwrap();
    let rows = Vec::from_iter((1..).zip(text.lines().map(|line| line.split_once(" => ").unwrap())));
    let (failing, working): (Vec<_>, Vec<_>) = rows.into_iter().partition(|(_, (_, output))| *output == "!");
    let cases = Vec::from_iter(working.iter().map(|(line, (case, _))| (*line, case.to_string())));
    let ours = outputs(&Chart::of_cases(&cases).render().success());
    for (line, (case, expected)) in working {
        assert_eq!(ours[&line], expected, "{case}");
    }
    for (line, (case, _)) in failing {
        assert!(Chart::of_cases(&[(line, case.into())]).render().failure().contains("mustToDuration"), "{case}");
    }
}

#[test]
fn templates_run_and_override_each_other_in_helms_order() {
    let step = r#"# {{ $_ := set .Release "log" (print .Release.log " " .Template.Name) }}{{ .Release.log }}
# {{ include "shared" . }} {{ include "kept" . }} {{ .Values.changed }} {{ .Values.sub }} <no value>
{{- $_ := set .Values "changed" .Chart.Name }}"#;
    let chart = Chart::new(&[
        ("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n"),
        ("charts/sub/templates/_a.tpl", r#"{{ define "shared" }}sub{{ end }}{{ define "kept" }}sub{{ end }}"#),
        ("charts/sub/templates/a.yaml", step),
        ("charts/sub/templates/NOTES.txt", step),
        ("charts/dotted/Chart.yaml", "apiVersion: v2\nname: with.dot\nversion: 1.0.0\n"),
        ("charts/dotted/values.yaml", "changed: never seen"),
        ("charts/dotted/templates/a.yaml", step),
        ("templates/_a.tpl", r#"{{ define "shared" }}a{{ end }}{{ define "kept" }} {{/* blank */}} {{ end }}"#),
        ("templates/_b.tpl", r#"{{ define "shared" }}b{{ end }}{{ fail "partials don't run" }}"#),
        ("templates/a.yaml", step),
        ("templates/b.yaml", step),
        ("templates/NOTES.txt", step),
        ("templates/_folder/c.yaml", step),
        ("templates/replace.yaml", r#"{{ $_ := set $ "Values" (merge (dict "changed" "whole") .Values) }}"#),
    ]);
    let expected = chart.render_with_helm().success();
    assert!(expected.contains("# a sub"), "{expected}");
    assert_eq!(chart.render().success(), expected);
}
