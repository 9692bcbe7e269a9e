//! Why a repository can't be read. Nothing is retried.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A program can't be run, so the whole command fails.
    #[error("{0}")]
    Program(String),
    /// Some files are at fault, and the others can still be read.
    #[error("{0}")]
    Files(String),
}

impl Error {
    pub fn in_file(path: &str, problem: impl std::fmt::Display) -> Self {
        Self::Files(format!("{}: {problem}", super::path::shown(path)))
    }
}
