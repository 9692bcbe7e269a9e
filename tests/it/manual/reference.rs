//! The pages that are generated from the CRDs and from the program's help. `EVENKEEL_UPDATE_DOCS=1` writes them.

use std::process::Command;

use super::in_project;
use crate::support::*;

const NOTICE: &str = "<!-- Generated. To write it again, run: EVENKEEL_UPDATE_DOCS=1 cargo test --test it manual:: -->";

fn evenkeel(arguments: &[&str]) -> String {
    run(Command::new(env!("CARGO_BIN_EXE_evenkeel")).args(arguments).env_clear().env("COLUMNS", "120")).success()
}

#[track_caller]
fn assert_is_current(page: &str, text: &str) {
    let (path, wanted) = (in_project(page), format!("{NOTICE}\n\n{text}"));
    if std::env::var_os("EVENKEEL_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &wanted).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == wanted,
        "{page} is stale. Its first line says how to write it again."
    );
}

#[test]
fn the_page_of_flags_is_current() {
    let overview = evenkeel(&["-h"]);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut text =
        "# Flags\n\nThis is each command's help. [Commands](commands.md) says what the commands do.\n".to_owned();
    for name in names.filter(|name| !["", "help"].contains(name)) {
        let help = evenkeel(&[name, "-h"]);
        text +=
            &format!("\n## {name}\n\n```text\n{}\n```\n", Vec::from_iter(help.lines().map(str::trim_end)).join("\n"));
    }
    assert_is_current("docs/reference/flags.md", &text);
}

#[test]
fn the_page_of_fields_is_current() {
    let mut crds = read_documents(&evenkeel(&["crds"]));
    crds.sort_by_key(|crd| crd["spec"]["names"]["kind"].to_string());
    let mut text = "# Fields\n\nThese are the fields of Evenkeel's CRDs. A HelmRelease has Flux's own.\n".to_owned();
    let mut table = Table::default();
    for crd in &crds {
        let (spec, kind) = (&crd["spec"], crd["spec"]["names"]["kind"].as_str().unwrap());
        let version = spec["versions"].as_array().unwrap().iter().find(|version| version["storage"] == true).unwrap();
        let scope = if spec["scope"] == "Cluster" { "It has no namespace" } else { "It is in a namespace" };
        let api_version = format!("{}/{}", spec["group"].as_str().unwrap(), version["name"].as_str().unwrap());
        text += &format!("\n## {kind}\n\nIts `apiVersion` is `{api_version}`. {scope}.\n\n");
        table.add_fields(kind, "", &version["schema"]["openAPIV3Schema"]);
        text +=
            &format!("| Field | Type | Default | Meaning |\n|---|---|---|---|\n{}", std::mem::take(&mut table.rows));
    }
    assert_is_current("docs/reference/fields.md", &text);
}

#[derive(Default)]
struct Table<'a> {
    rows: String,
    /// The schemas whose fields have been listed, each with its kind and its path.
    listed: Vec<(&'a Value, &'a str, String)>,
}

impl<'a> Table<'a> {
    fn add_fields(&mut self, kind: &'a str, above: &str, parent: &'a Value) {
        for (name, schema) in parent["properties"].as_object().into_iter().flatten() {
            let is_list = schema["type"] == "array";
            let (path, inner) = (format!("{above}{name}"), if is_list { &schema["items"] } else { schema });
            let is_required = parent["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let default = match &schema["default"] {
                Value::Null if is_required => "Required".into(),
                Value::Null => String::new(),
                value => code(value),
            };
            let mut meaning =
                schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('<', "&lt;");
            let fields = &inner["properties"];
            let earlier = self.listed.iter().find(|(listed, ..)| *listed == fields);
            meaning.extend(earlier.map(|(_, kind, path)| format!(" Its fields are those of {kind}'s `{path}`.")));
            let type_name = format!("{}{}", if is_list { "list of " } else { "" }, type_of(inner));
            self.rows += &format!("| `{path}` | {type_name} | {default} | {} |\n", meaning.trim().replace('|', "\\|"));
            if earlier.is_none() && fields.is_object() {
                self.listed.push((fields, kind, path.clone()));
                self.add_fields(kind, &format!("{path}{}.", if is_list { "[]" } else { "" }), inner);
            }
        }
    }
}

fn type_of(schema: &Value) -> String {
    match schema["enum"].as_array() {
        Some(words) => Vec::from_iter(words.iter().filter(|word| !word.is_null()).map(code)).join(", "),
        None => schema["type"].as_str().unwrap_or("any").into(),
    }
}

fn code(value: &Value) -> String {
    format!("`{}`", value.as_str().filter(|text| !text.is_empty()).map_or(value.to_string(), String::from))
}
