//! The programs that the sandbox runs, at pinned versions, fetched once into the user's cache.

mod makers;
mod program;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::process::{Folder, Process, tail};
use super::{Context, Error};
use makers::Makers;
pub use program::Program;

/// The variable that names a folder of programs to use before any that are fetched.
pub const PROGRAMS_VARIABLE: &str = "EVENKEEL_PROGRAMS";

impl Program {
    /// Where the program is, by [`Programs::new`] and the folder in `EVENKEEL_PROGRAMS`. Blocks while it is fetched.
    pub fn path(self) -> Result<PathBuf, Error> {
        Programs::from_env()?.get(self)
    }
}

/// The places that programs come from, in order: the user's folder, the cache, conda-forge, the makers' releases.
pub struct Programs {
    folder: Option<PathBuf>,
    cache: PathBuf,
    conda_clients: Vec<PathBuf>,
    makers: Makers,
}

impl Programs {
    /// Programs are taken from `folder` if it has them. The cache is `evenkeel/programs` in the user's cache folder.
    pub fn new(folder: Option<&Path>) -> Result<Self, Error> {
        let folder = folder.map(|folder| {
            fs::read_dir(folder)
                .and_then(|_| folder.canonicalize())
                .context(format!("cannot read the folder of programs {}", folder.display()))
        });
        let cache = crate::disk_cache::default_folder()
            .ok_or_else(|| Error::new("there is no cache folder for programs: set HOME or XDG_CACHE_HOME"))?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = |name| std::env::split_paths(&path).map(|bin| bin.join(name)).find(|file| file.is_file());
        Ok(Self {
            folder: folder.transpose()?,
            cache: cache.join("programs").join(std::env::consts::ARCH),
            conda_clients: ["micromamba", "mamba", "conda"].into_iter().filter_map(on_path).collect(),
            makers: Makers::default(),
        })
    }

    /// As [`Programs::new`], with the folder that `EVENKEEL_PROGRAMS` names.
    pub fn from_env() -> Result<Self, Error> {
        Self::new(std::env::var_os(PROGRAMS_VARIABLE).filter(|name| !name.is_empty()).as_deref().map(Path::new))
    }

    /// Where `program` is. Blocks while this or another process fetches it, and says so on standard error.
    pub fn get(&self, program: Program) -> Result<PathBuf, Error> {
        if let Some(path) = self.folder.as_deref().and_then(|folder| program.find_in(folder)) {
            return Ok(path);
        }
        let cached = self.cache.join(format!("{}-{}", program.file_name(), program.version()));
        if cached.is_file() {
            return Ok(cached);
        }
        let writing = format!("cannot write to the cache {}", self.cache.display());
        let _lock = self.lock().context(&writing)?;
        if !cached.is_file() {
            // Only a whole program ever has the cached name, so an interrupted fetch leaves nothing to trip over.
            let staging = Folder::new_in(&self.cache).context(&writing)?;
            let fetched = self.fetch(program, staging.path())?;
            File::open(&fetched).and_then(|file| file.sync_all()).context(&writing)?;
            fs::rename(&fetched, &cached).context(&writing)?;
        }
        Ok(cached)
    }

    fn lock(&self) -> std::io::Result<File> {
        fs::create_dir_all(&self.cache)?;
        let lock = File::create(self.cache.join("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// Tries each source in turn, and returns the program's path under `staging`.
    fn fetch(&self, program: Program, staging: &Path) -> Result<PathBuf, Error> {
        let mut failures = String::new();
        for (index, client) in self.conda_clients.iter().enumerate() {
            eprintln!("Fetching {program} from conda-forge into {}", self.cache.display());
            match from_conda_forge(client, program, &staging.join(index.to_string())) {
                Ok(path) => return Ok(path),
                Err(error) => failures += &format!("\n{error}"),
            }
        }
        eprintln!("Fetching {program} from its makers into {}", self.cache.display());
        self.makers.fetch(program, staging).map_err(|error| {
            Error::new(format!(
                "cannot get {program}. Put it in a folder and name that in {PROGRAMS_VARIABLE}.{failures}\n{error}"
            ))
        })
    }
}

/// These packages hold static executables, so one file is all that is kept of the environment.
fn from_conda_forge(client: &Path, program: Program, prefix: &Path) -> Result<PathBuf, Error> {
    let log = prefix.with_extension("log");
    let mut command = Command::new(client);
    command.args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    command.arg(prefix).arg(format!("{}=={}", program.conda_package(), program.version()));
    let status = Process::spawn(&mut command, &log)
        .and_then(|mut process| process.wait())
        .context(format!("cannot run {}", client.display()))?;
    if !status.success() {
        return Err(Error::new(format!("{} failed ({status}):\n{}", client.display(), tail(&log))));
    }
    // The environment may only hold a link into the client's own cache.
    let copy = prefix.with_extension("program");
    fs::copy(prefix.join("bin").join(program.file_name()), &copy).context(format!(
        "{} installed no {}",
        client.display(),
        program.file_name()
    ))?;
    Ok(copy)
}
