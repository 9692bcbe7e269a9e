//! What a repository's Secret holds.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderValue;
use rustls::pki_types::CertificateDer;
use rustls::sign::CertifiedKey;
use serde::Deserialize;
use url::Url;

use super::{address, tls};
use crate::source::Error;

const DOCKER_CONFIG: &str = ".dockerconfigjson";
const DOCKER_HUB: [&str; 3] = ["docker.io", "index.docker.io", "registry-1.docker.io"];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credentials {
    /// `user:password`
    login: Option<Vec<u8>>,
    /// A Docker config's `identitytoken`, which a registry's token service exchanges for a token.
    refresh_token: Option<String>,
    /// A Docker config's `registrytoken`, which the registry itself takes.
    access_token: Option<String>,
    authorities: Option<Vec<u8>>,
    /// A client's certificate and key, in PEM.
    identity: Option<Vec<u8>>,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

fn invalid(why: impl fmt::Display) -> Error {
    Error::InvalidSource(format!("the repository's Secret {why}"))
}

impl Credentials {
    /// Reads `username` and `password` or `.dockerconfigjson`, `ca.crt`, and `tls.crt` with `tls.key`.
    pub fn from_secret(data: &BTreeMap<String, Vec<u8>>, url: &str) -> Result<Self, Error> {
        let get = |key: &str| data.get(key).map(Vec::as_slice).filter(|value| !value.trim_ascii().is_empty());
        let pair = |first: &str, between: &[u8], second: &str| match (get(first), get(second)) {
            (Some(first), Some(second)) => Ok(Some([without_line_end(first), without_line_end(second)].join(between))),
            (None, None) => Ok(None),
            _ => Err(invalid(format!("needs both {first} and {second}"))),
        };
        let login = match (pair("username", b":", "password")?, get(DOCKER_CONFIG)) {
            (None, Some(config)) => docker_login(config, &address::parse(url)?)?,
            (login, _) => Self { login, ..Self::default() },
        };
        let credentials =
            Self { authorities: get("ca.crt").map(Vec::from), identity: pair("tls.crt", b"\n", "tls.key")?, ..login };
        if credentials == Self::default() {
            return Err(invalid(format!("has none of the keys username, {DOCKER_CONFIG}, ca.crt and tls.crt")));
        }
        credentials.authorities().and(credentials.identity()).map(|_| credentials)
    }

    pub(super) fn basic(&self) -> Option<HeaderValue> {
        authorization("Basic", &BASE64_STANDARD.encode(self.login.as_ref()?))
    }

    pub(super) fn refresh_token(&self) -> Option<&str> {
        self.refresh_token.as_deref()
    }

    pub(super) fn bearer(&self) -> Option<HeaderValue> {
        authorization("Bearer", self.access_token.as_ref()?)
    }

    /// Its bytes in memory.
    pub(super) fn weight(&self) -> usize {
        let tokens = [&self.refresh_token, &self.access_token].into_iter().flatten().map(String::len);
        [&self.login, &self.authorities, &self.identity].into_iter().flatten().map(Vec::len).chain(tokens).sum()
    }

    pub(super) fn mentions_tls(&self) -> bool {
        self.authorities.is_some() || self.identity.is_some()
    }

    pub(super) fn authorities(&self) -> Result<Vec<CertificateDer<'static>>, Error> {
        let Some(pem) = &self.authorities else { return Ok(Vec::new()) };
        tls::certificates(pem).ok_or_else(|| invalid("holds no PEM certificate in ca.crt"))
    }

    pub(super) fn identity(&self) -> Result<Option<CertifiedKey>, Error> {
        self.identity.as_deref().map(tls::identity).transpose().map_err(invalid)
    }
}

pub(super) fn authorization(scheme: &str, secret: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("{scheme} {secret}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// A value that came from a file, or through `echo`, ends in a line break that is no part of it.
fn without_line_end(value: &[u8]) -> &[u8] {
    value.strip_suffix(b"\r\n").or_else(|| value.strip_suffix(b"\n")).unwrap_or(value)
}

#[derive(Deserialize)]
struct DockerConfig {
    auths: BTreeMap<String, DockerLogin>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct DockerLogin {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
    registrytoken: String,
}

impl DockerLogin {
    fn credentials(&self) -> Credentials {
        let login = match self.auth.as_str() {
            "" => (!self.username.is_empty()).then(|| format!("{}:{}", self.username, self.password).into()),
            encoded => BASE64_STANDARD.decode(encoded.trim()).ok().map(|login| without_line_end(&login).to_vec()),
        };
        let [refresh_token, access_token] =
            [&self.identitytoken, &self.registrytoken].map(|token| (!token.is_empty()).then(|| token.clone()));
        Credentials { login, refresh_token, access_token, ..Credentials::default() }
    }
}

/// The login for the repository's host. As in a Pod's pull secret, an entry may name a path, and the longest wins.
fn docker_login(config: &[u8], url: &Url) -> Result<Credentials, Error> {
    let config: DockerConfig = serde_json::from_slice(config.strip_prefix("\u{feff}".as_bytes()).unwrap_or(config))
        .map_err(|_| invalid(format!("has no JSON with \"auths\" in {DOCKER_CONFIG}")))?;
    let host = address::host_and_port(url);
    let fit = |entry: &str| {
        let entry = entry.split_once("://").map_or(entry, |(_, rest)| rest).trim_end_matches('/').to_lowercase();
        let (server, path) = entry.split_once('/').unwrap_or((&entry, ""));
        let same_host = server == host || (DOCKER_HUB.contains(&server) && DOCKER_HUB.contains(&host.as_str()));
        let depth = match path {
            "" | "v1" | "v2" => Some(0),
            _ => url.path().starts_with(&format!("/{path}/")).then_some(path.len()),
        };
        depth.filter(|_| same_host)
    };
    let fitting = config.auths.iter().filter_map(|(entry, login)| Some((fit(entry)?, login)));
    let login = fitting.max_by_key(|(depth, _)| *depth).map(|(_, login)| login.credentials());
    let login = login.filter(|login| *login != Credentials::default());
    login.ok_or_else(|| invalid(format!("has no login for {host} in {DOCKER_CONFIG}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::samples::secret;

    #[test]
    fn a_docker_config_gives_the_login_that_fits_best() {
        let config = r#"{"auths": {
            "https://index.docker.io/v1/": {"auth": "aHViOnB3"},
            "registry.example.com": {"username": "all", "password": "pw"},
            "registry.example.com/team": {"username": "team", "password": "pw"}}}"#;
        let login =
            |url| Credentials::from_secret(&secret(&[(DOCKER_CONFIG, config)]), url).map(|it| it.login.unwrap());
        assert_eq!(login("oci://registry-1.docker.io/library").unwrap(), b"hub:pw");
        assert_eq!(login("oci://registry.example.com/team/charts").unwrap(), b"team:pw");
        assert_eq!(login("oci://registry.example.com/team-b").unwrap(), b"all:pw");
        assert!(login("oci://registry.example.com:5000/team").is_err());
    }

    #[test]
    fn a_faulty_secret_is_explained_without_its_content() {
        for (keys, explanation) in [
            (&[("password", "canary")][..], "needs both username and password"),
            (&[("token", "canary")], "has none of the keys"),
            (&[("ca.crt", "canary")], "no PEM certificate in ca.crt"),
            (&[("tls.crt", "canary"), ("tls.key", "canary")], "tls.crt and tls.key"),
            (&[(DOCKER_CONFIG, r#"{"auths": "canary"}"#)], "has no JSON"),
        ] {
            let message =
                Credentials::from_secret(&secret(keys), "oci://registry.example.com").unwrap_err().to_string();
            assert!(message.contains(explanation) && !message.contains("canary"), "{message}");
        }
    }

    #[test]
    fn a_client_certificate_must_belong_to_its_key() {
        let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed([]).unwrap());
        let read = |key: &rcgen::KeyPair| {
            let data = secret(&[("tls.crt", &own.cert.pem()), ("tls.key", &key.serialize_pem())]);
            Credentials::from_secret(&data, "https://charts.example.com")
        };
        assert!(read(&own.signing_key).is_ok());
        assert!(read(&other.signing_key).unwrap_err().to_string().contains("does not belong"));
    }

    #[test]
    fn a_final_line_break_is_no_part_of_a_password() {
        let data = secret(&[("username", "me\r\n"), ("password", " pw \n")]);
        let credentials = Credentials::from_secret(&data, "https://charts.example.com").unwrap();
        assert_eq!(format!("{credentials:?}"), "Credentials { .. }");
        assert_eq!(credentials.login.unwrap(), b"me: pw ");
    }
}
