//! The sandbox's certificate, keys and users.

use std::ffi::OsStr;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;

use super::{Context, Error};

pub(super) const ADMIN: &str = "admin";

/// The address of the Service `kubernetes`, by which Pods know the API server.
const SERVICE_ADDRESS: &str = "10.96.0.1";

/// The API server reads its tokens once, so all users are made in advance.
const USERS: usize = 10_000;

/// The only variables that a sandboxed program inherits: none can lead it to another cluster, a proxy or a plugin.
const INHERITED: [&str; 4] = ["PATH", "TMPDIR", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"];

pub(super) struct Credentials {
    folder: PathBuf,
    address: SocketAddr,
    certificate: String,
    secret: String,
    users_taken: AtomicUsize,
}

impl Credentials {
    /// Writes the files that an API server at `address` needs into `folder`.
    pub(super) fn create(folder: &Path, address: SocketAddr) -> Result<Self, Error> {
        let hosts = [address.ip().to_string(), SERVICE_ADDRESS.to_owned()];
        let server = rcgen::generate_simple_self_signed(hosts).context("cannot make a certificate")?;
        let accounts = rcgen::KeyPair::generate().context("cannot make a key")?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| Error::new(format!("cannot make a token: {error}")))?;
        let this = Self {
            folder: folder.to_owned(),
            address,
            certificate: server.cert.pem(),
            secret: hex::encode(secret),
            users_taken: AtomicUsize::new(0),
        };
        let names = (0..USERS).map(user_name).chain([ADMIN.to_owned()]);
        let tokens = names.map(|name| format!("{},{name},{name},system:masters\n", this.token(&name))).collect();
        for (file, content) in [
            ("server.crt", this.certificate.clone()),
            ("server.key", server.signing_key.serialize_pem()),
            ("accounts.pub", accounts.public_key_pem()),
            ("accounts.key", accounts.serialize_pem()),
            ("tokens.csv", tokens),
        ] {
            fs::write(folder.join(file), content).context(format!("cannot write {file}"))?;
        }
        Ok(this)
    }

    fn token(&self, user: &str) -> String {
        format!("{user}.{}", self.secret)
    }

    pub(super) fn next_user(&self) -> Result<User, Error> {
        match self.users_taken.fetch_add(1, Ordering::Relaxed) {
            number @ ..USERS => self.user(&user_name(number)),
            _ => Err(Error::new(format!("all {USERS} users of the sandbox are taken"))),
        }
    }

    pub(super) fn user(&self, name: &str) -> Result<User, Error> {
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": {
                "server": format!("https://{}", self.address),
                "certificate-authority-data": BASE64_STANDARD.encode(&self.certificate),
            }}],
            "users": [{"name": name, "user": {"token": self.token(name)}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": name}}],
            "current-context": "sandbox",
        });
        let path = self.folder.join(format!("{name}.kubeconfig"));
        fs::write(&path, kubeconfig.to_string()).context("cannot write a kubeconfig")?;
        Ok(User { name: name.to_owned(), kubeconfig: path, home: self.folder.join("home") })
    }
}

fn user_name(number: usize) -> String {
    format!("user-{number}")
}

/// Someone that the sandbox's API server knows.
#[derive(Clone, Debug)]
pub struct User {
    name: String,
    kubeconfig: PathBuf,
    home: PathBuf,
}

impl User {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// A command that acts as this user, and keeps its caches in the sandbox.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("HOME", &self.home).env("KUBECONFIG", &self.kubeconfig);
        command
    }

    /// Settings for a client that makes each request exactly once, straight to the API server.
    pub async fn config(&self) -> Result<kube::Config, Error> {
        crate::source::install_tls_provider();
        let file = Kubeconfig::read_from(&self.kubeconfig).context("cannot read the kubeconfig")?;
        let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
        let mut config = config.context("cannot use the kubeconfig")?;
        config.proxy_url = None;
        config.default_retry = false;
        Ok(config)
    }

    pub async fn client(&self) -> Result<kube::Client, Error> {
        self.config().await?.try_into().context("cannot make a client")
    }
}
