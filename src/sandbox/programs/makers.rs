//! Programs from their makers' own releases, checked against the checksums that the makers publish.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::Program;
use crate::sandbox::{Context, Error};

/// Where each maker publishes, and the processor to fetch for.
pub(super) struct Makers {
    pub kubernetes: String,
    pub etcd: String,
    pub helm: String,
    pub arch: &'static str,
}

impl Default for Makers {
    fn default() -> Self {
        Self {
            kubernetes: "https://dl.k8s.io/release".into(),
            etcd: "https://github.com/etcd-io/etcd/releases/download".into(),
            helm: "https://get.helm.sh".into(),
            arch: std::env::consts::ARCH,
        }
    }
}

/// One published file. Its checksum file lies beside it.
struct Download {
    folder: String,
    file: String,
    checksums: String,
    /// The program's path inside `file`, where that is a `.tar.gz`.
    member: Option<String>,
}

impl Makers {
    fn download(&self, program: Program) -> Result<Download, Error> {
        let arch = match (std::env::consts::OS, self.arch) {
            ("linux", "x86_64") => "amd64",
            ("linux", "aarch64") => "arm64",
            (os, arch) => {
                return Err(Error::new(format!(
                    "releases are known for Linux on x86_64 and aarch64, not {os} on {arch}"
                )));
            }
        };
        let (name, version) = (program.file_name(), program.version());
        let stem = format!("{name}-v{version}-linux-{arch}");
        Ok(match program {
            Program::Etcd => Download {
                folder: format!("{}/v{version}", self.etcd),
                file: format!("{stem}.tar.gz"),
                checksums: "SHA256SUMS".into(),
                member: Some(format!("{stem}/etcd")),
            },
            Program::Helm4 | Program::Helm3 => Download {
                folder: self.helm.clone(),
                file: format!("{stem}.tar.gz"),
                checksums: format!("{stem}.tar.gz.sha256sum"),
                member: Some(format!("linux-{arch}/helm")),
            },
            Program::ApiServer
            | Program::ControllerManager
            | Program::Scheduler
            | Program::Kubelet
            | Program::KubeProxy
            | Program::Kubectl => Download {
                folder: format!("{}/v{version}/bin/linux/{arch}", self.kubernetes),
                file: name.into(),
                checksums: format!("{name}.sha256"),
                member: None,
            },
            Program::Kustomize | Program::Flux => return Err(Error::new("only conda-forge is asked for it")),
        })
    }

    /// Writes `program` into the folder `staging`, and returns its path.
    pub(super) fn fetch(&self, program: Program, staging: &Path) -> Result<PathBuf, Error> {
        let Download { folder, file, checksums, member } = self.download(program)?;
        let published = get(&format!("{folder}/{checksums}"))?;
        let published = String::from_utf8_lossy(&published);
        let expected = checksum_of(&file, &published)
            .ok_or_else(|| Error::new(format!("{folder}/{checksums} has no checksum for {file}")))?;
        let content = get(&format!("{folder}/{file}"))?;
        let actual = hex::encode(Sha256::digest(&content));
        if !actual.eq_ignore_ascii_case(expected) {
            return Err(Error::new(format!("{folder}/{file} has the checksum {actual}, not the published {expected}")));
        }
        let path = staging.join(program.file_name());
        match member {
            Some(member) => extract(&content, &member, &path),
            None => fs::write(&path, &content),
        }
        .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(0o755)))
        .context(format!("cannot unpack {file}"))?;
        Ok(path)
    }
}

/// Reads `sha256sum`'s output, or the bare digest that Kubernetes publishes.
fn checksum_of<'a>(file: &str, published: &'a str) -> Option<&'a str> {
    published.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let digest = words.next()?;
        words.next().is_none_or(|name| name.trim_start_matches('*') == file).then_some(digest)
    })
}

fn extract(archive: &[u8], member: &str, to: &Path) -> io::Result<()> {
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
        let mut entry = entry?;
        if entry.path()?.ends_with(member) {
            return io::copy(&mut entry, &mut File::create(to)?).map(drop);
        }
    }
    Err(io::Error::other(format!("it holds no {member}")))
}

/// Blocks on a thread of its own, so that the caller may be inside a runtime.
fn get(url: &str) -> Result<Bytes, Error> {
    crate::source::install_tls_provider();
    let download = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot download")?;
        let body = runtime.block_on(async {
            let patience = Duration::from_secs(30);
            let client = reqwest::Client::builder().connect_timeout(patience).read_timeout(patience).build()?;
            client.get(url).send().await?.error_for_status()?.bytes().await
        });
        body.map_err(reqwest::Error::without_url).context(format!("cannot download {url}"))
    };
    std::thread::scope(|scope| scope.spawn(download).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
