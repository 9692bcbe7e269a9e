//! What can be wrong with YAML. No message quotes the text, which may be a secret.

use std::fmt;

use super::limits::{MAX_ANNOTATION_BYTES, MAX_BYTES, MAX_DEPTH, MAX_OUTPUT};
use crate::memory;

/// A place in a text, counted from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Mark {
    pub line: usize,
    pub column: usize,
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    /// The text cannot be cut into tokens.
    #[error("{0}")]
    Token(String),
    /// The tokens are in an order that YAML doesn't allow.
    #[error("{0}")]
    Grammar(String),
    /// Well-formed YAML that stands for no JSON value.
    #[error("{0}")]
    Meaning(&'static str),
    #[error("expected a mapping of keys to values, found {0}")]
    NotAMapping(&'static str),
    #[error("the text is not UTF-8: save it in that encoding")]
    Encoding,
    #[error("larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("longer than the limit of {} KiB", MAX_ANNOTATION_BYTES >> 10)]
    AnnotationTooLong,
    #[error("aliases expand past the limit of {} MiB", MAX_BYTES >> 20)]
    AliasesTooLarge,
    #[error("so many values that they pass the limit of {} MiB of memory", .0 >> 20)]
    TooManyValues(usize),
    #[error(transparent)]
    Budget(#[from] memory::Error),
    #[error("nested deeper than the limit of {} levels", MAX_DEPTH)]
    TooDeep,
    #[error("the YAML would be longer than the limit of {} MiB", MAX_OUTPUT >> 20)]
    OutputTooLarge,
}

impl Problem {
    pub fn at(self, mark: Mark) -> Error {
        Error { problem: self, mark: Some(mark), hint: None }
    }
}

/// YAML that cannot be read, or a value that cannot be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(super) problem: Problem,
    pub(super) mark: Option<Mark>,
    hint: Option<&'static str>,
}

impl Error {
    /// Adds the likely cause of a syntax error in `text`, where that is something hard to see in an editor.
    pub(super) fn explained(mut self, text: &str) -> Self {
        let (Problem::Token(_) | Problem::Grammar(_), Some(mark)) = (&self.problem, self.mark) else { return self };
        let Some((before, after)) = text.split_at_checked(mark.offset) else { return self };
        let this_line_and_the_last = || before.rsplit('\n').filter(|line| !line.trim().is_empty()).take(2);
        self.hint = if after.starts_with('\t') {
            Some("YAML is indented with spaces, not tabs")
        } else if after.starts_with("```") {
            Some("a Markdown code fence is no part of YAML")
        } else if after.starts_with('\u{A0}') || this_line_and_the_last().any(|line| line.contains('\u{A0}')) {
            Some("there is a no-break space, U+00A0, on this line or just above")
        } else {
            None
        };
        self
    }

    /// Whether the input is past one of the limits, rather than malformed.
    pub fn is_limit(&self) -> bool {
        use Problem::{AliasesTooLarge, AnnotationTooLong, Budget, OutputTooLarge, TooDeep, TooLarge, TooManyValues};
        matches!(
            self.problem,
            TooLarge | AnnotationTooLong | AliasesTooLarge | TooManyValues(_) | Budget(_) | TooDeep | OutputTooLarge
        )
    }

    /// The same error for a text that had `lines` more lines before it.
    pub fn after_lines(mut self, lines: usize) -> Self {
        if let Some(mark) = &mut self.mark {
            mark.line += lines;
        }
        self
    }

    /// The text that Helm's `fromYaml` hands to a template. For syntax errors it is Helm's own, whose line numbers
    /// count from one or from zero by the stage that failed.
    pub fn as_helm_words_it(&self) -> String {
        let line = match (&self.problem, self.mark) {
            (Problem::Token(_), Some(mark)) if mark.line > 0 => format!("line {}: ", mark.line + 1),
            (Problem::Grammar(_), Some(mark)) if mark.line > 0 => format!("line {}: ", mark.line),
            _ => String::new(),
        };
        format!("error converting YAML to JSON: yaml: {line}{}", self.problem)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Error { problem, mark: None, hint: None }
    }
}

impl From<memory::Error> for Error {
    fn from(error: memory::Error) -> Self {
        Problem::Budget(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(mark) = self.mark {
            write!(f, "line {}, column {}: ", mark.line + 1, mark.column + 1)?;
        }
        self.problem.fmt(f)?;
        self.hint.map_or(Ok(()), |hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Error {}
