//! A kubeconfig that a tenant has written. It may hold credentials, and nothing that runs a program or names a file.

use kube::config::{KubeConfigOptions, Kubeconfig};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::manifest::items;
use crate::yaml;

const LONGEST: usize = 256 << 10;
const CLUSTER_FIELDS: [&str; 4] = ["server", "certificate-authority-data", "tls-server-name", "proxy-url"];
const USER_FIELDS: [&str; 5] = ["token", "client-certificate-data", "client-key-data", "username", "password"];
/// These fields change nothing that matters. Any other that isn't listed above is refused.
const IGNORED_FIELDS: [&str; 2] = ["extensions", "disable-compression"];

/// The settings of the current context. An error names fields, and quotes no value.
pub async fn read_kubeconfig(bytes: &[u8]) -> Result<kube::Config, String> {
    if bytes.len() > LONGEST {
        return Err(format!("it is larger than the limit of {} KiB", LONGEST >> 10));
    }
    let file: Value = yaml::read_values(bytes).map_err(|_| "it is not a YAML mapping")?.into();
    let context = named(&file, "context", &file["current-context"]).ok_or("its current-context names no context")?;
    let cluster = named(&file, "cluster", &context["cluster"]).ok_or("its context names no cluster")?;
    let user = named(&file, "user", &context["user"]).unwrap_or(&Value::Null);
    let rebuilt = json!({
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": allowed(cluster, &CLUSTER_FIELDS)?}],
        "users": [{"name": "only", "user": allowed(user, &USER_FIELDS)?}],
    });
    let rebuilt = Kubeconfig::deserialize(rebuilt).map_err(|_| "one of its fields has the wrong type")?;
    let config = kube::Config::from_custom_kubeconfig(rebuilt, &KubeConfigOptions::default()).await;
    config.map_err(|_| "its server's address or its certificates can't be read".into())
}

fn named<'a>(file: &'a Value, what: &str, name: &Value) -> Option<&'a Value> {
    items(&file[format!("{what}s")]).iter().find(|entry| entry["name"] == *name)?.get(what)
}

fn allowed(given: &Value, fields: &[&str]) -> Result<Map<String, Value>, String> {
    let is_set = |value: &Value| !value.is_null() && *value != false && *value != "" && *value != json!({});
    let given = given.as_object().into_iter().flatten();
    let given = given.filter(|(name, value)| is_set(value) && !IGNORED_FIELDS.contains(&name.as_str()));
    given
        .map(|(name, value)| match fields.contains(&name.as_str()) {
            true => Ok((name.clone(), value.clone())),
            false => Err(format!(
                "it sets {name:.40}, and only inline credentials are allowed, with no TLS check turned off"
            )),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn programs_files_and_unverified_tls_are_refused() {
        let read = async |cluster: &str, user: &str| {
            let text = format!(
                "current-context: a\ncontexts: [{{name: a, context: {{cluster: b, user: c}}}}]\n\
                 clusters: [{{name: b, cluster: {{server: 'https://127.0.0.1:1', {cluster}}}}}]\n\
                 users: [{{name: unused, user: {{exec: {{command: x}}}}}}, {{name: c, user: {{{user}}}}}]\n"
            );
            read_kubeconfig(text.as_bytes()).await.map(drop)
        };
        assert_eq!(read("insecure-skip-tls-verify: false", "token: abc").await, Ok(()));
        for user in ["exec: {command: x}", "auth-provider: {name: x}", "tokenFile: x", "client-key: x"] {
            assert!(read("", user).await.unwrap_err().contains(user.split(':').next().unwrap()));
        }
        for cluster in ["certificate-authority: x", "insecure-skip-tls-verify: true"] {
            assert!(read(cluster, "").await.unwrap_err().contains(cluster.split(':').next().unwrap()));
        }
    }
}
