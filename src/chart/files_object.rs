//! `.Files`: the files of a chart that are neither templates nor its own metadata.

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::ByteSlice;
use data_encoding::BASE64;
use regex::Regex;

use super::File;
use crate::template::{self, Error, Held, List, Map, MapType, Method, Object, Str, Value};

/// A pattern may come from values, and compiling it takes hundreds of times its length.
const LONGEST_GLOB: usize = 4096;

pub(super) fn to_object(files: Vec<File>) -> Result<Value, Error> {
    let mut held = Held::default();
    held.add(files.iter().map(|file| size_of::<File>() + file.name.len()).sum())?;
    Ok(Value::object(Files { files, _held: held, as_map: OnceCell::new() }))
}

struct Files {
    files: Vec<File>,
    _held: Held,
    /// A copy, made only for a template that ranges over it or looks at it as a map in another way.
    as_map: OnceCell<Map>,
}

impl Files {
    fn get(&self, name: &[u8]) -> Option<&[u8]> {
        self.files.iter().rev().find(|file| file.name.as_bytes() == name).map(|file| &*file.data)
    }

    fn content(&self, name: &[u8]) -> Result<Str, Error> {
        let data = self.get(name).unwrap_or_default();
        template::reserve(data.len()).map(|()| data.into())
    }

    fn lines(&self, name: &[u8]) -> Result<List, Error> {
        let data = self.get(name).unwrap_or_default();
        template::reserve(data.len() + data.lines().count() * size_of::<Value>())?;
        Ok(List::of_strings(data.lines_with_terminator().map(|line| line.strip_suffix(b"\n").unwrap_or(line))))
    }

    /// As in Helm, a pattern that is malformed matches every file.
    fn glob(&self, pattern: &str) -> Result<Value, Error> {
        if pattern.len() > LONGEST_GLOB {
            return Err(Error::limit(format!(
                "a pattern of .Files.Glob is longer than the limit of {LONGEST_GLOB} bytes"
            )));
        }
        let pattern = glob_to_regex(pattern).and_then(|regex| Regex::new(&regex).ok());
        let matches = |file: &&File| pattern.as_ref().is_none_or(|pattern| pattern.is_match(&file.name));
        to_object(self.files.iter().filter(matches).cloned().collect())
    }

    /// The `data` of a ConfigMap or a Secret: each file under its base name.
    fn as_yaml(&self, encode: fn(&[u8]) -> Value) -> Result<String, Error> {
        template::reserve(self.files.iter().map(|file| file.data.len()).sum())?;
        let entries =
            self.files.iter().map(|file| (file.name.rsplit('/').next().unwrap_or_default(), encode(&file.data)));
        template::to_yaml(Map::from_iter(entries).into())
    }
}

impl Object for Files {
    fn type_name(&self) -> &'static str {
        "engine.files"
    }

    fn underlying(&self) -> Option<Value> {
        let entries = self.files.iter().map(|file| (file.name.as_str(), Value::Bytes(file.data.as_ref().into())));
        Some(self.as_map.get_or_init(|| Map::from_iter(entries).with_type(MapType::Bytes)).clone().into())
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        Some(match name {
            "Get" => Method::new(move |name: Str| self.content(&name)),
            "GetBytes" => Method::new(move |name: Str| self.content(&name).map(Value::Bytes)),
            "Lines" => Method::new(move |name: Str| self.lines(&name)),
            "Glob" => Method::new(move |pattern: String| self.glob(&pattern)),
            "AsConfig" => Method::new(move || self.as_yaml(|data| data.into())),
            "AsSecrets" => Method::new(move || self.as_yaml(|data| BASE64.encode(data).into())),
            _ => return None,
        })
    }
}

/// Helm's globs: `*` and `?` stay inside a folder, `**` crosses folders wherever it stands, and there are `{a,b}`,
/// `[abc]`, `[a-z]` and `[!a]`.
fn glob_to_regex(pattern: &str) -> Option<String> {
    let mut regex = String::from("(?s)^");
    let (mut rest, mut open_braces) = (pattern.chars(), 0_usize);
    while let Some(c) = rest.next() {
        match c {
            '*' if rest.as_str().starts_with('*') => {
                rest.next();
                regex += ".*";
            }
            '*' => regex += "[^/]*",
            '?' => regex += "[^/]",
            '[' => regex += &class(&mut rest)?,
            '{' => (regex, open_braces) = (regex + "(?:", open_braces + 1),
            '}' if open_braces > 0 => (regex, open_braces) = (regex + ")", open_braces - 1),
            ',' if open_braces > 0 => regex += "|",
            '\\' => regex.extend(rest.next().map(exactly)),
            _ => regex += &exactly(c),
        }
    }
    Some(regex + &")".repeat(open_braces) + "$")
}

/// Reads what follows a `[`: one range, or a list of characters.
fn class(rest: &mut std::str::Chars) -> Option<String> {
    let (negation, inside) = rest.as_str().strip_prefix('!').map_or(("", rest.as_str()), |inside| ("^", inside));
    *rest = inside.chars();
    let mut members = String::new();
    if inside.chars().nth(1) == Some('-') {
        members = format!("{}-{}", exactly(rest.next()?), exactly(rest.nth(1)?));
        return (rest.next()? == ']').then(|| format!("[{negation}{members}]"));
    }
    loop {
        match rest.next()? {
            ']' => return (!members.is_empty()).then(|| format!("[{negation}{members}]")),
            '\\' => members += &exactly(rest.next()?),
            c => members += &exactly(c),
        }
    }
}

fn exactly(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}
