//! The digests in a HelmRelease's status. helm-controller compares them with its own when it takes a release back, so
//! they are taken of the very bytes that Go's JSON encoder writes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::manifest::post_render::{CommonMetadata, PostRenderer};
use crate::manifest::{items, text};
use crate::storage::Record;

/// The fields of each of Helm's structures in Go's order. One with a star is written even if it is empty.
const INFO: &str = "first_deployed last_deployed deleted description status notes";
const METADATA: &str = "name home sources version description keywords maintainers icon apiVersion condition tags \
                        appVersion deprecated annotations kubeVersion dependencies type";
const MAINTAINER: &str = "name email url";
const DEPENDENCY: &str = "*name version *repository condition tags enabled import-values alias";
const HOOK: &str = "name kind path manifest events *last_run weight delete_policies output_log_policies";
const RUN: &str = "started_at completed_at *phase";
const TIMES: [&str; 5] = ["first_deployed", "last_deployed", "deleted", "started_at", "completed_at"];

fn digest(json: &str) -> String {
    let (mut hash, mut hashed) = (Sha256::new(), 0);
    for (at, escaped) in
        json.char_indices().filter(|(_, char)| matches!(char, '<' | '>' | '&' | '\u{2028}' | '\u{2029}'))
    {
        hash.update(&json[hashed..at]);
        hash.update(format!("\\u{:04x}", u32::from(escaped)));
        hashed = at + escaped.len_utf8();
    }
    format!("sha256:{}", hex::encode(hash.chain_update(&json[hashed..]).chain_update("\n").finalize()))
}

fn digest_of(data: &impl Serialize) -> String {
    digest(&serde_json::to_string(data).unwrap_or_default())
}

/// The digests of a spec's `postRenderers` and `commonMetadata`. Each is None if the spec lacks that field.
#[derive(Deserialize, Serialize)]
pub struct SpecDigests {
    pub post_renderers: Option<String>,
    pub common_metadata: Option<String>,
}

pub fn of_spec(spec: &Value) -> SpecDigests {
    let renderers = Vec::<PostRenderer>::deserialize(&spec["postRenderers"]).ok();
    let metadata = CommonMetadata::deserialize(&spec["commonMetadata"]).ok();
    SpecDigests { post_renderers: renderers.as_ref().map(digest_of), common_metadata: metadata.as_ref().map(digest_of) }
}

/// The digest of a snapshot. `oci_digest` is the snapshot's own, and may be empty.
pub fn of_record(record: &Record, oci_digest: &str) -> String {
    let hooks = record.hooks.iter().filter(|hook| !hook.runs_on("test")).map(|hook| structure(&json!(hook), HOOK));
    let hooks = Vec::from_iter(hooks);
    let config = record.config.clone().filter(|config| !config.is_empty());
    let mut fields = vec![
        ("name", plain(&json!(record.name))),
        ("version", record.version.to_string()),
        ("info", structure(&json!(record.info), INFO)),
        ("chartMetadata", structure(&record.chart_metadata(), METADATA)),
        ("config", plain(&config.map_or(Value::Null, Value::Object))),
        ("manifest", serde_json::to_string(&record.manifest).unwrap_or_default()),
        ("hooks", if hooks.is_empty() { "null".into() } else { format!("[{}]", hooks.join(",")) }),
        ("namespace", plain(&json!(record.namespace))),
    ];
    fields.extend((!oci_digest.is_empty()).then(|| ("ociDigest", plain(&json!(oci_digest)))));
    digest(&object(fields.into_iter()))
}

fn object<'a>(fields: impl Iterator<Item = (&'a str, String)>) -> String {
    format!("{{{}}}", Vec::from_iter(fields.map(|(name, value)| format!("{}:{value}", json!(name)))).join(","))
}

fn list(values: &Value, write: impl Fn(&Value) -> String) -> String {
    format!("[{}]", Vec::from_iter(items(values).iter().map(write)).join(","))
}

fn structure(value: &Value, fields: &str) -> String {
    object(fields.split_whitespace().filter_map(|field| {
        let name = field.trim_start_matches('*');
        let own = if TIMES.contains(&name) { &json!(go_time(text(&value[name]))) } else { &value[name] };
        let is_empty = [json!(null), json!(""), json!(false), json!(0), json!([]), json!({})].contains(own);
        let written = match name {
            _ if is_empty && name == field => return None,
            "last_run" => structure(own, RUN),
            "maintainers" => list(own, |one| structure(one, MAINTAINER)),
            "dependencies" => list(own, |one| structure(one, DEPENDENCY)),
            _ if is_empty => "\"\"".into(),
            _ => plain(own),
        };
        Some((name, written))
    }))
}

/// A time without trailing zeros in its fraction. None for no time, and for Go's zero time.
fn go_time(time: &str) -> Option<String> {
    let (seconds, rest) = time.split_at_checked(19).filter(|_| !time.starts_with("0001-01-01T00:00:00"))?;
    let (fraction, offset) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let offset = if offset == "+00:00" { "Z" } else { offset };
    Some(format!("{seconds}{}{offset}", fraction.trim_end_matches('0').trim_end_matches('.')))
}

/// Data as Go writes it after reading it, which makes every number a float.
fn plain(value: &Value) -> String {
    match value {
        Value::Array(_) => list(value, plain),
        Value::Object(map) => object(map.iter().map(|(name, value)| (name.as_str(), plain(value)))),
        Value::Number(number) => match number.as_f64().unwrap_or_default() {
            float if float.abs() >= 1e21 => format!("{float:e}").replace('e', "e+"),
            float if float != 0.0 && float.abs() < 1e-6 => format!("{float:e}"),
            float => float.to_string(),
        },
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_times_are_spelt_as_in_go() {
        assert_eq!(plain(&json!([1e6, 0.5, 3, 1e21, 1.5e-7, -2.0])), "[1000000,0.5,3,1e+21,1.5e-7,-2]");
        let times = ["2030-01-01T10:00:00.120Z", "2030-01-01T10:00:00.000+02:00", "", "0001-01-01T00:00:00Z"];
        let expected = [Some("2030-01-01T10:00:00.12Z".into()), Some("2030-01-01T10:00:00+02:00".into()), None, None];
        assert_eq!(times.map(go_time), expected);
    }
}
