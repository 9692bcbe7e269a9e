//! The names and versions of the programs.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Etcd,
    ApiServer,
    ControllerManager,
    Scheduler,
    Kubelet,
    KubeProxy,
    Kubectl,
    Helm4,
    Helm3,
    Kustomize,
    Flux,
}

impl Program {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Scheduler => "kube-scheduler",
            Self::Kubelet => "kubelet",
            Self::KubeProxy => "kube-proxy",
            Self::Kubectl => "kubectl",
            Self::Helm4 | Self::Helm3 => "helm",
            Self::Kustomize => "kustomize",
            Self::Flux => "flux",
        }
    }

    pub fn version(self) -> &'static str {
        match self {
            Self::Etcd => "3.4.16",
            Self::ApiServer
            | Self::ControllerManager
            | Self::Scheduler
            | Self::Kubelet
            | Self::KubeProxy
            | Self::Kubectl => "1.34.3",
            Self::Helm4 => "4.2.0",
            Self::Helm3 => "3.19.0",
            Self::Kustomize => "5.8.1",
            Self::Flux => "2.8.8",
        }
    }

    pub(super) fn conda_package(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ApiServer | Self::ControllerManager | Self::Scheduler | Self::Kubelet | Self::KubeProxy => {
                "kubernetes-server"
            }
            Self::Kubectl => "kubernetes-client",
            Self::Helm4 | Self::Helm3 => "kubernetes-helm",
            Self::Kustomize | Self::Flux => self.file_name(),
        }
    }

    /// Looks in a user's folder, where the Helms are `helm3` and `helm4`, or `helm` for whichever that one is.
    pub(super) fn find_in(self, folder: &Path) -> Option<PathBuf> {
        let file = |name: &str| Some(folder.join(name)).filter(|path| path.is_file());
        let major = match self {
            Self::Helm4 => 4,
            Self::Helm3 => 3,
            _ => return file(self.file_name()),
        };
        let has_that_major = |helm: &PathBuf| {
            let version = Command::new(helm).args(["version", "--short"]).output();
            version.is_ok_and(|output| output.stdout.starts_with(format!("v{major}.").as_bytes()))
        };
        file(&format!("helm{major}")).or_else(|| file("helm").filter(has_that_major))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.file_name(), self.version())
    }
}
