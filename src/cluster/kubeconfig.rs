//! A kubeconfig that a tenant has written. It may hold credentials, and nothing that runs a program or names a file.

use http::Uri;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::manifest::items;
use crate::yaml;

const LONGEST: usize = 256 << 10;
/// The memory that the file may take as a tree, with its aliases expanded.
const HEAVIEST: usize = 8 << 20;
const LONGEST_URL: usize = 2048;

const CLUSTER_FIELDS: [&str; 4] = ["server", "certificate-authority-data", "tls-server-name", "proxy-url"];
const USER_FIELDS: [&str; 5] = ["token", "client-certificate-data", "client-key-data", "username", "password"];
/// These fields change nothing that matters.
const IGNORED_FIELDS: [&str; 2] = ["extensions", "disable-compression"];
/// A message names only these fields. Any other key may be a credential that a slip of the pen has made into a key.
const REFUSED_FIELDS: [&str; 11] = [
    "exec",
    "auth-provider",
    "tokenFile",
    "client-certificate",
    "client-key",
    "certificate-authority",
    "insecure-skip-tls-verify",
    "as",
    "as-uid",
    "as-groups",
    "as-user-extra",
];

/// The settings of a kubeconfig's current context.
pub struct Kubeconfig {
    pub config: kube::Config,
    /// Whether the proxy in `config` is the file's own. Any other is from the operator's environment.
    pub names_proxy: bool,
}

/// Blocks, and does no I/O. An error gives a field's name or a line's number, and quotes nothing from the file.
pub fn read_kubeconfig(bytes: &[u8]) -> Result<Kubeconfig, String> {
    if bytes.len() > LONGEST {
        return Err(format!("it is larger than the limit of {} KiB", LONGEST >> 10));
    }
    let unreadable = |error: yaml::Error| format!("it can't be read: {error}");
    let text = yaml::decode(bytes).map_err(unreadable)?;
    let file: Value = yaml::Reader::within(HEAVIEST).values(bytes).map_err(unreadable)?.into();
    let context = named(&file, "context", &file["current-context"]).ok_or("its current-context names no context")?;
    let cluster = named(&file, "cluster", &context["cluster"]).ok_or("its context names no cluster")?;
    let user = named(&file, "user", &context["user"]).unwrap_or(&Value::Null);
    let mut cluster = allowed(cluster, &CLUSTER_FIELDS, text)?;
    let user = allowed(user, &USER_FIELDS, text)?;

    url_in(&cluster, "server", &["https", "http"])?.ok_or("its cluster has no server")?;
    let proxy = url_in(&cluster, "proxy-url", &["https", "http", "socks5", "socks5h"])?;
    cluster.remove("proxy-url");
    check_token(user.get("token").and_then(Value::as_str).unwrap_or_default())?;

    let rebuilt = json!({
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    });
    let rebuilt = kube::config::Kubeconfig::deserialize(rebuilt).map_err(|_| "one of its fields has the wrong type")?;
    let mut config = kube::Config::try_from(rebuilt).map_err(|_| "its certificates can't be read")?;
    let names_proxy = proxy.is_some();
    config.proxy_url = proxy.or(config.proxy_url);
    Ok(Kubeconfig { config, names_proxy })
}

fn named<'a>(file: &'a Value, what: &str, name: &Value) -> Option<&'a Value> {
    items(&file[format!("{what}s")]).iter().find(|entry| entry["name"] == *name)?.get(what)
}

/// The fields of a cluster or a user that are set, all of which must be among `fields`. `text` is the whole file.
fn allowed(given: &Value, fields: &[&str], text: &str) -> Result<Map<String, Value>, String> {
    let given = match given {
        Value::Object(given) => given,
        Value::Null => return Ok(Map::new()),
        Value::String(stray) => return Err(unknown_field(stray, text)),
        _ => return Err("its cluster or its user is no mapping".into()),
    };
    let mut kept = Map::new();
    for (name, value) in given {
        let is_set = !value.is_null() && *value != false && *value != "" && *value != json!({});
        // YAML reads `{token:abc}` as a key without a value.
        let has_swallowed_its_value = name.contains(':');
        if IGNORED_FIELDS.contains(&name.as_str()) || !is_set && !has_swallowed_its_value {
            continue;
        }
        if REFUSED_FIELDS.contains(&name.as_str()) {
            return Err(format!(
                "it sets {name}, and only inline credentials are allowed, with no TLS check turned off"
            ));
        }
        if !fields.contains(&name.as_str()) {
            return Err(unknown_field(name, text));
        }
        let value = value.as_str().ok_or_else(|| format!("its {name} is no text, and may need quotes"))?;
        // As in kubectl, base64 may be wrapped over lines.
        let value = if name.ends_with("-data") { value.replace(['\r', '\n'], "") } else { value.into() };
        kept.insert(name.clone(), value.into());
    }
    Ok(kept)
}

fn unknown_field(key: &str, text: &str) -> String {
    let first_word = key.split_whitespace().next().unwrap_or_default();
    let position = text.find(&format!("{key}:")).or_else(|| text.find(first_word));
    let line = position.map(|position| text[..position].matches('\n').count() + 1);
    let place = line.map_or("it".into(), |line| format!("line {line}"));
    let hint = if key.contains(':') { ", perhaps because no space follows a colon" } else { "" };
    format!("{place} has a field that no kubeconfig has{hint}")
}

fn url_in(cluster: &Map<String, Value>, field: &str, schemes: &[&str]) -> Result<Option<Uri>, String> {
    let Some(text) = cluster.get(field).and_then(Value::as_str) else { return Ok(None) };
    if text.len() > LONGEST_URL {
        return Err(format!("its {field} is longer than the limit of {LONGEST_URL} characters"));
    }
    let url: Uri = text.parse().map_err(|_| format!("its {field} is no URL"))?;
    if !url.scheme_str().is_some_and(|scheme| schemes.contains(&scheme)) {
        return Err(format!("its {field} must have one of the schemes {}", schemes.join(", ")));
    }
    Ok(Some(url))
}

/// The token goes into a header as it is. kubectl too refuses one that no header can hold.
fn check_token(token: &str) -> Result<(), &'static str> {
    if token.ends_with(['\r', '\n']) {
        return Err("its token ends in a line break, which `token: |` leaves there and `token: |-` doesn't");
    }
    if !token.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()) {
        return Err("its token has a line break, or another character that is not printable ASCII");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVER: &str = "server: 'https://127.0.0.1:1'";

    /// The cluster is on line 3, and the user on line 7.
    fn read(cluster: &str, user: &str) -> Result<Kubeconfig, String> {
        let text = format!(
            "current-context: a\ncontexts: [{{name: a, context: {{cluster: b, user: c}}}}]\n\
             clusters: [{{name: b, cluster: {{{cluster}}}}}]\n\
             users:\n- {{name: unused, user: {{exec: {{command: x}}}}}}\n- name: c\n  user: {user}\n"
        );
        read_kubeconfig(text.as_bytes())
    }

    #[track_caller]
    fn assert_refused(cluster: &str, user: &str, words: &str) {
        let Err(refusal) = read(cluster, user) else { panic!("{cluster} {user} is accepted") };
        assert!(refusal.contains(words) && !refusal.contains("canary"), "{refusal}");
    }

    #[test]
    fn programs_files_and_unverified_tls_are_refused() {
        assert!(read(&format!("{SERVER}, insecure-skip-tls-verify: false"), "{token: abc}").is_ok());
        for user in ["exec: {command: x}", "auth-provider: {name: x}", "tokenFile: x", "client-key: x"] {
            assert_refused(SERVER, &format!("{{{user}}}"), user.split(':').next().unwrap());
        }
        for cluster in ["certificate-authority: x", "insecure-skip-tls-verify: true"] {
            assert_refused(&format!("{SERVER}, {cluster}"), "{}", cluster.split(':').next().unwrap());
        }
    }

    #[test]
    fn a_slip_is_named_by_its_line_or_its_cause_and_never_quoted() {
        for (user, words) in [
            ("{token:canary}", "line 7"),
            ("token:canary", "line 7"),
            ("{canary: x}", "line 7"),
            ("{token: *canary}", "line 7"),
            ("{token: canary]", "line 7"),
            ("\n    token: |\n      canary", "ends in a line break"),
            (r#"{token: "canary\ncanary"}"#, "has a line break"),
            (r#"{token: "canary\0"}"#, "not printable"),
            ("{token: [canary]}", "token is no text"),
        ] {
            assert_refused(SERVER, user, words);
        }
        assert_refused("server: 'canary:6443'", "{}", "server must have one of the schemes");
        assert_refused(&format!("server: 'https://a/{}'", "canary".repeat(400)), "{}", "longer than the limit");
        assert_refused(&format!("{SERVER}, proxy-url: 'ftp://me:canary@a'"), "{}", "proxy-url must have");
    }

    #[test]
    fn size_and_aliases_are_bounded() {
        assert_refused(SERVER, &format!("{{token: {}}}", "a".repeat(LONGEST)), "limit of 256 KiB");
        let doubling: String = (1..30).map(|n| format!(", &a{n} [*a{0}, *a{0}]", n - 1)).collect();
        assert_refused(SERVER, &format!("{{extensions: [&a0 x{doubling}]}}"), "limit of 8 MiB");
        assert!(read(SERVER, "{username: &me me, password: *me}").is_ok());
    }
}
