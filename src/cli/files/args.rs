//! The flags that say which files are meant, and how they are read.

use std::path::PathBuf;

use crate::disk_cache::{self, DiskCache};
use crate::kinds::gitops::SourceName;

#[derive(clap::Args)]
pub struct FileArgs {
    /// A file, a folder, or - for standard input. A kustomization is built, and Flux's Kustomizations are followed
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none [default: the kubeconfig's; with no cluster --namespace, else default]
    #[arg(short = 'n', value_name = "NAME")]
    pub resource_namespace: Option<String>,
    /// Where the paths of Flux's Kustomizations begin. Nothing outside it is read [default: the top of the Git work tree, else the folder given]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The files of another source, such as GitRepository/charts=../charts. It may be repeated
    #[arg(long = "source", value_name = "KIND/NAME=DIR", value_parser = source_dir)]
    pub sources: Vec<(SourceName, PathBuf)>,
    /// The value of a variable that the files don't tell. It may be repeated
    #[arg(long = "substitute", value_name = "NAME=VALUE", value_parser = pair)]
    pub variables: Vec<(String, String)>,
    /// The kustomize program
    #[arg(long, value_name = "PROGRAM", default_value = "kustomize")]
    pub kustomize: PathBuf,
    /// Let kustomize fetch the remote bases that a kustomization names
    #[arg(long)]
    pub remote_bases: bool,
    #[command(flatten)]
    pub cache: CacheArgs,
}

#[derive(clap::Args)]
pub struct CacheArgs {
    /// Where charts and kustomize's output are kept between runs [default: evenkeel in XDG_CACHE_HOME, else in ~/.cache]
    #[arg(long, env = "EVENKEEL_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl CacheArgs {
    /// One part of the cache. A cache that can't be written keeps nothing.
    pub fn open(&self, part: &str) -> DiskCache {
        let folder = self.cache_dir.clone().or_else(disk_cache::default_folder);
        folder.map(|folder| DiskCache::open(folder.join(part))).unwrap_or_default()
    }
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("it needs a name and a =")?;
    Ok((name.into(), value.into()))
}

fn source_dir(text: &str) -> Result<(SourceName, PathBuf), String> {
    let (name, folder) = pair(text)?;
    Ok((name.parse()?, folder.into()))
}
