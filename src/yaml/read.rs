//! The ways in which Helm and Kubernetes read a text. What they return stays charged to the thread's memory account.

use std::borrow::Cow;

use serde_json::Value;

use super::build::{Builder, FILLER, Numbers, Used};
use super::error::{Error, Mark, Problem};
use super::limits::{MAX_ANNOTATION_BYTES, MAX_ANNOTATION_MEMORY, MAX_BYTES};
use super::value::{Map, merge, type_name};
use crate::handoff;

/// How much work may be thrown away by reading texts again after `respell`, in bytes read and built.
const MAX_WASTED: usize = 4 * MAX_BYTES;
/// A text of this length is read in about a millisecond, unless it has aliases.
const SHORT: usize = 16 << 10;

/// Reads the first document as `fromYaml` does: every number is a float.
pub fn read(text: &str) -> Result<Value, Error> {
    let mut reader = Reader::default();
    reader.admit(text.len())?;
    reader.document(text, Numbers::Floats)
}

/// [`Reader::objects`], for a text on its own.
pub fn read_objects(text: &str) -> Result<Vec<Value>, Error> {
    Reader::default().objects(text)
}

/// [`Reader::objects_with_text_words`], for a text on its own.
pub fn read_objects_with_text_words(text: &str) -> Result<Vec<Value>, Error> {
    Reader::default().objects_with_text_words(text)
}

/// As [`read_objects`], within the smaller limits of an annotation. A mapping that has a key twice is an error, also if a
/// merge key brings one of them in.
pub fn read_annotation(text: &str) -> Result<Vec<Value>, Error> {
    if text.len() > MAX_ANNOTATION_BYTES {
        return Err(Problem::AnnotationTooLong.into());
    }
    let mut reader = Reader::within(MAX_ANNOTATION_MEMORY);
    reader.used.are_keys_unique = true;
    reader.objects(text)
}

/// [`Reader::object`], for a text on its own.
#[cfg(test)]
pub fn read_object(text: &str) -> Result<Value, Error> {
    Reader::default().object(text)
}

/// [`Reader::values`], for a file on its own.
pub fn read_values(bytes: &[u8]) -> Result<Map, Error> {
    Reader::default().values(bytes)
}

/// A file's bytes as text.
pub fn decode(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|error| Problem::Encoding.at(mark_at(bytes, error.valid_up_to())))
}

/// Reads texts that belong together, such as the files of a chart. They share the limits on aliases and memory, which
/// many small texts could otherwise get round.
#[derive(Default)]
pub struct Reader {
    used: Used,
    wasted: usize,
}

impl Reader {
    /// A reader for small files. It builds no more than `bytes`, aliases included, and throws no more work away.
    pub fn within(bytes: usize) -> Self {
        let mut reader = Self { wasted: MAX_WASTED.saturating_sub(bytes), ..Self::default() };
        reader.used.most_memory = Some(bytes);
        reader
    }

    /// Reads the first document as Kubernetes does: whole numbers are integers.
    pub fn object(&mut self, text: &str) -> Result<Value, Error> {
        self.admit(text.len())?;
        self.document(text, Numbers::IntegersKept)
    }

    /// Reads every document as Kubernetes does, leaving out the empty ones.
    pub fn objects(&mut self, text: &str) -> Result<Vec<Value>, Error> {
        let mut objects = Vec::new();
        self.each_document(text, Numbers::IntegersKept, |object| {
            objects.push(object);
            Ok(())
        })?;
        Ok(objects)
    }

    /// As [`Self::objects`], but only `true` and `false` are booleans, as in YAML 1.2 and kustomize.
    pub fn objects_with_text_words(&mut self, text: &str) -> Result<Vec<Value>, Error> {
        self.used.words_are_text = true;
        let objects = self.objects(text);
        self.used.words_are_text = false;
        objects
    }

    /// Reads a values file: its documents are merged in order, and every number is a float.
    pub fn values(&mut self, bytes: &[u8]) -> Result<Map, Error> {
        let mut values = Map::new();
        self.used.is_values = true;
        let outcome = self.each_document(decode(bytes)?, Numbers::Floats, |document| match document {
            Value::Object(over) => {
                merge(&mut values, over);
                Ok(())
            }
            other => Err(Problem::NotAMapping(type_name(&other))),
        });
        self.used.is_values = false;
        outcome.map(|()| values)
    }

    /// The memory that all its results take.
    pub fn weight(&self) -> usize {
        self.used.memory
    }

    fn admit(&mut self, length: usize) -> Result<(), Problem> {
        self.used.length = length;
        if length > MAX_BYTES { Err(Problem::TooLarge) } else { Ok(()) }
    }

    /// Cuts a stream at lines that start with `---`, as Kubernetes does before any YAML is parsed, and hands over each
    /// document that is not empty.
    fn each_document(
        &mut self,
        text: &str,
        numbers: Numbers,
        take: impl FnMut(Value) -> Result<(), Problem>,
    ) -> Result<(), Error> {
        let text = without_bom(text);
        self.admit(text.len())?;
        let may_have_aliases = text.contains('&') && text.contains('*');
        handoff::run_if(text.len() > SHORT || may_have_aliases, || self.cut_and_read(text, numbers, take))
    }

    fn cut_and_read(
        &mut self,
        text: &str,
        numbers: Numbers,
        mut take: impl FnMut(Value) -> Result<(), Problem>,
    ) -> Result<(), Error> {
        let mut start = 0;
        while let Some(rest) = text.get(start..).filter(|rest| !rest.is_empty()) {
            let here = || mark_at(text.as_bytes(), start);
            if let Some(after) = rest.strip_prefix("---") {
                let remark = after.split_inclusive('\n').next().unwrap_or_default();
                if !remark.trim().is_empty() && !remark.trim().starts_with('#') {
                    return Err(Problem::Meaning("only a comment may follow the document separator `---`").at(here()));
                }
                start += "---".len() + remark.len();
                continue;
            }
            let piece = rest.find("\n---").map_or(rest, |at| &rest[..=at]);
            // A block scalar on the last line gets its line end whether or not the file has one.
            let ended = if piece.ends_with('\n') { Cow::from(piece) } else { format!("{piece}\n").into() };
            match self.document(&ended, numbers).map_err(|error| error.after_lines(here().line))? {
                Value::Null => {}
                value => take(value).map_err(|problem| problem.at(here()))?,
            }
            start += piece.len();
        }
        Ok(())
    }

    fn document(&mut self, text: &str, numbers: Numbers) -> Result<Value, Error> {
        let original = without_bom(text);
        let mut text = Cow::from(original);
        let mut has_filler = false;
        let before = self.used;
        loop {
            let mut error = match Builder::new(numbers, has_filler, &mut self.used).first_document(&text) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            self.wasted += text.len() + self.used.memory - before.memory;
            self.used = before;
            let Some(respelt) =
                respell(&text, &error).filter(|_| self.wasted <= MAX_WASTED && !original.contains(FILLER))
            else {
                if let Some(mark) = error.mark.as_mut().filter(|mark| (mark.line, mark.column) == (0, 0)) {
                    *mark = mark_at(text.as_bytes(), mark.offset);
                }
                return Err(error.explained(&text));
            };
            has_filler = respelt.contains(FILLER);
            text = respelt.into();
        }
    }
}

/// Helm accepts two forms that libyaml refuses: `\'` between double quotes, and a word that ends in a colon inside
/// brackets, as in `[fd00::, b]`. If `error` is about one of them, this spells it so that libyaml reads what Helm does.
fn respell(text: &str, error: &Error) -> Option<String> {
    let Problem::Token(words) = &error.problem else { return None };
    let (before, after) = text.split_at_checked(error.mark?.offset)?;
    match words.as_str() {
        "found unknown escape character" if after.starts_with("\\'") => {
            let (mut respelt, mut rest) = (before.to_owned(), after.chars());
            while let Some(c) = rest.next() {
                match c {
                    '"' => return Some(format!("{respelt}\"{}", rest.as_str())),
                    '\\' if rest.as_str().starts_with('\'') => {}
                    '\\' => respelt.extend([c, rest.next()?]),
                    c => respelt.push(c),
                }
            }
            None
        }
        "found unexpected ':'" => {
            let rest = after.strip_prefix(':').filter(|rest| rest.starts_with([',', ']', '}']))?;
            Some(format!("{before}:{FILLER}{rest}"))
        }
        _ => None,
    }
}

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{FEFF}').unwrap_or(text)
}

fn mark_at(text: &[u8], offset: usize) -> Mark {
    let before = text.get(..offset).unwrap_or(text);
    let line = before.iter().filter(|&&byte| byte == b'\n').count();
    Mark { line, column: before.iter().rev().take_while(|&&byte| byte != b'\n').count(), offset }
}
