//! Files that the commands keep between runs, each under the digest of what determines it. The operator keeps none.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// A file that nothing has used for this long is removed.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// The default keeps nothing. So does one whose folder can't be written, because a cache only saves time.
#[derive(Clone, Default)]
pub struct DiskCache(Option<PathBuf>);

/// Evenkeel's folder among the user's caches.
pub fn default_folder() -> Option<PathBuf> {
    let caches = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(caches.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("evenkeel"))
}

impl DiskCache {
    /// Only its owner may read the folder, because a private chart or a repository's Secret may end up in it.
    pub fn open(folder: PathBuf) -> Self {
        let opened = DirBuilder::new().recursive(true).mode(0o700).create(&folder).and_then(|()| sweep(&folder));
        Self(opened.ok().map(|()| folder))
    }

    pub fn keeps_files(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, digest: &str) -> Option<Vec<u8>> {
        let path = self.path(digest)?;
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        fs::read(path).ok()
    }

    /// A reader finds the whole file or none.
    pub fn put(&self, digest: &str, content: &[u8]) {
        let Some((folder, path)) = self.0.as_ref().zip(self.path(digest)) else { return };
        if let Ok(mut file) = tempfile::NamedTempFile::new_in(folder)
            && file.write_all(content).is_ok()
        {
            let _ = file.persist(path);
        }
    }

    fn path(&self, digest: &str) -> Option<PathBuf> {
        let digits = digest.strip_prefix("sha256:").unwrap_or(digest);
        Some(self.0.as_ref().filter(|_| is_digest(digits))?.join(digits))
    }
}

fn is_digest(name: &str) -> bool {
    name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn sweep(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten().filter(|entry| is_digest(&entry.file_name().to_string_lossy())) {
        let age = entry.metadata().and_then(|about| about.modified()).ok().and_then(|used| used.elapsed().ok());
        if age > Some(KEPT_FOR) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
