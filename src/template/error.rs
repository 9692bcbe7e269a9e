//! What goes wrong in a template, and where.

use std::fmt;

use bstr::ByteSlice;

use crate::memory;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many places of a long include chain are shown from each of its ends.
const SHOWN_AT_EACH_END: usize = 6;
/// How many characters of a long source line are shown on each side of the fault.
const SHOWN_COLUMNS: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The chart is wrong, or it refused its values. The same input fails again.
    Template,
    /// The cluster didn't answer a `lookup`. A retry may succeed.
    Lookup,
    /// The render passed one of its limits.
    Limit,
}

/// A failed parse or render. The message never quotes a value, unless the chart asked for that with `fail` or
/// `required`.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// The fault's own place first, then each include that led to it.
    chain: Vec<Place>,
}

/// A position in a template's source. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Place {
    file: String,
    line: usize,
    column: usize,
    /// The source around the position, and how many of its characters come before it.
    excerpt: Option<(String, usize)>,
}

/// A template's source.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// None for the text given to `tpl`. That is a value and may be secret, so errors quote nothing of it.
    file: Option<&'a str>,
    pub text: &'a [u8],
}

impl<'a> Origin<'a> {
    pub fn file(name: &'a str, text: &'a [u8]) -> Self {
        Origin { file: Some(name), text }
    }

    pub fn value(text: &'a [u8]) -> Self {
        Origin { file: None, text }
    }

    pub fn name(&self) -> Option<&'a str> {
        self.file
    }

    /// A name from this source for a message, with a space in front.
    pub fn mention(&self, name: &[u8]) -> String {
        self.file.map(|_| format!(" {:?}", String::from_utf8_lossy(name))).unwrap_or_default()
    }

    /// Adds the next place outwards to an error: first the fault's own, then that of each include.
    pub fn locate(&self, mut error: Error, offset: usize) -> Error {
        let (before, after) = self.text.split_at(offset.min(self.text.len()));
        let head = before.rsplit_once_str("\n").map_or(before, |(_, head)| head).to_str_lossy();
        let width = head.chars().count();
        let lead = width.min(SHOWN_COLUMNS);
        let tail = after.chars().take_while(|&c| c != '\n' && c != '\r').take(SHOWN_COLUMNS);
        let shown = head.chars().skip(width - lead).chain(tail).map(|c| if c.is_control() { ' ' } else { c });
        error.0.chain.push(Place {
            file: self.file.unwrap_or("<text given to tpl>").to_owned(),
            line: 1 + before.find_iter("\n").count(),
            column: 1 + width,
            excerpt: self.file.map(|_| (shown.collect(), lead)),
        });
        error
    }
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Template, message.into())
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Limit, message.into())
    }

    pub fn lookup(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Lookup, message.into())
    }

    fn of_kind(kind: ErrorKind, message: String) -> Self {
        Error(Box::new(Details { kind, message, chain: Vec::new() }))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Names the function that failed.
    pub(super) fn in_function(mut self, name: &str) -> Self {
        self.0.message = format!("{name}: {}", self.0.message);
        self
    }
}

impl From<memory::Error> for Error {
    fn from(error: memory::Error) -> Self {
        Error::limit(error.to_string())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some((place, callers)) = self.0.chain.split_first() else {
            return f.write_str(&self.0.message);
        };
        write!(f, "{place}: {}", self.0.message)?;
        let mut quoted = false;
        let hidden = SHOWN_AT_EACH_END..callers.len().saturating_sub(SHOWN_AT_EACH_END);
        for (index, place) in self.0.chain.iter().enumerate() {
            match index.checked_sub(1) {
                None => {}
                Some(caller) if !hidden.contains(&caller) => write!(f, "\n  included from {place}")?,
                Some(SHOWN_AT_EACH_END) => write!(f, "\n  ... {} more", hidden.len())?,
                Some(_) => {}
            }
            if let (Some((line, lead)), false) = (&place.excerpt, quoted) {
                write!(f, "\n    {line}\n    {:lead$}^", "")?;
                quoted = true;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
