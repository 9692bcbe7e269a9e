//! The `${…}` expressions of `postBuild`, which are a part of the shell's.

use globset::GlobBuilder;

use crate::yaml;

const DEEPEST: usize = 32;
/// A pattern is tried on each start or end of a value.
const LONGEST_TRIMMED: usize = 4096;

/// How an expression uses a variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Plain,
    WithDefault,
}

pub type Lookup<'a> = &'a mut dyn FnMut(&str, Usage) -> String;

/// `$$` stands for one `$`, and a `$` that no brace follows stays as it is. No error quotes a value.
pub fn expand(text: &str, lookup: Lookup) -> Result<String, String> {
    Expander { rest: text, lookup, depth: 0, room: yaml::MAX_BYTES }.text(&[], &["$$"])
}

struct Expander<'a, 'l> {
    rest: &'a str,
    lookup: Lookup<'l>,
    depth: usize,
    /// How many bytes all expressions together may still give.
    room: usize,
}

impl<'a> Expander<'a, '_> {
    /// Takes the first of `marks` that the rest begins with.
    fn take(&mut self, marks: &[&'a str]) -> Option<&'a str> {
        let mark = marks.iter().find(|mark| self.rest.starts_with(**mark))?;
        self.rest = &self.rest[mark.len()..];
        Some(mark)
    }

    /// Expands up to one of `ends`. Each of `escapes` stands for its last character.
    fn text(&mut self, ends: &[char], escapes: &[&'a str]) -> Result<String, String> {
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|next| !ends.contains(next)) {
            if self.take(&["${"]).is_some() {
                text += &self.expression()?;
            } else if let Some(escape) = self.take(escapes) {
                text += &escape[1..];
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        Ok(text)
    }

    fn expression(&mut self) -> Result<String, String> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(format!("expressions nest deeper than the limit of {DEEPEST} levels"));
        }
        let is_length = self.take(&["#"]).is_some();
        let end = self.rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(end);
        self.rest = rest;
        if name.is_empty() {
            return Err("an expression lacks its variable's name; write $${ for a plain ${".into());
        }
        let value = if is_length { (self.lookup)(name, Usage::Plain).len().to_string() } else { self.operation(name)? };
        self.take(&["}"]).ok_or_else(|| format!("the expression for the variable {name} lacks its closing brace"))?;
        self.depth -= 1;
        self.spend(value.len()).map(|()| value)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let too_long = || format!("its variables expand past the limit of {} MiB", yaml::MAX_BYTES >> 20);
        self.room = self.room.checked_sub(bytes).ok_or_else(too_long)?;
        Ok(())
    }

    fn operation(&mut self, name: &str) -> Result<String, String> {
        // Unlike a shell, Flux takes all five for a default.
        if self.take(&[":=", ":-", ":?", ":+", "="]).is_some() {
            let (default, value) = (self.text(&['}'], &[])?, (self.lookup)(name, Usage::WithDefault));
            return Ok(if value.is_empty() { default } else { value });
        }
        let value = (self.lookup)(name, Usage::Plain);
        match self.take(&[":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%", "%"]) {
            None => Ok(value),
            Some(":") => self.substring(value),
            Some(",,") => Ok(value.to_lowercase()),
            Some("^^") => Ok(value.to_uppercase()),
            Some(",") => Ok(with_first(&value, str::to_lowercase)),
            Some("^") => Ok(with_first(&value, str::to_uppercase)),
            Some(mark) if mark.starts_with('/') => self.replacement(value, mark),
            Some(mark) => trimmed(value, mark, &self.text(&['}'], &[])?),
        }
    }

    /// Positions count bytes. One that is no number leaves the value whole.
    fn substring(&mut self, value: String) -> Result<String, String> {
        let start = self.text(&[':', '}'], &[])?.parse::<isize>();
        let length = if self.take(&[":"]).is_some() { self.text(&['}'], &[])?.parse() } else { Ok(isize::MAX) };
        let (Ok(start), Ok(length)) = (start, length) else { return Ok(value) };
        let start = usize::try_from(start).unwrap_or(value.len().saturating_add_signed(start));
        let length = usize::try_from(length).map_err(|_| "a substring has a negative length")?;
        Ok(String::from_utf8_lossy(&Vec::from_iter(value.bytes().skip(start).take(length))).into())
    }

    fn replacement(&mut self, value: String, mark: &str) -> Result<String, String> {
        let escapes = ["$$", r"\/", r"\\"];
        let old = self.text(&['/'], &escapes)?;
        self.take(&["/"]).filter(|_| !old.is_empty()).ok_or("a replacement lacks its text, or its second slash")?;
        while self.take(&["/"]).is_some() {}
        let new = self.text(&['}'], &escapes)?;
        self.spend(value.matches(&old).count().saturating_mul(new.len()))?;
        let replaced = match mark {
            "//" => Some(value.replace(&old, &new)),
            "/" => Some(value.replacen(&old, &new, 1)),
            // Flux replaces a start or an end only with some text.
            _ if new.is_empty() => None,
            "/#" => value.strip_prefix(&old).map(|rest| format!("{new}{rest}")),
            _ => value.strip_suffix(&old).map(|rest| format!("{rest}{new}")),
        };
        Ok(replaced.unwrap_or(value))
    }
}

fn with_first(value: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = value.split_at(value.ceil_char_boundary(1));
    change(first) + rest
}

/// `#` removes the shortest start that matches, and `%` the shortest end. A doubled mark removes the longest.
fn trimmed(value: String, mark: &str, pattern: &str) -> Result<String, String> {
    if value.len().max(pattern.len()) > LONGEST_TRIMMED {
        return Err(format!("a trimmed value, or its pattern, is longer than the limit of {LONGEST_TRIMMED} bytes"));
    }
    let Ok(glob) = GlobBuilder::new(pattern).backslash_escape(true).build() else { return Ok(value) };
    let glob = glob.compile_matcher();
    let cut = |length: usize| match mark.starts_with('#') {
        true => value.split_at_checked(length),
        false => value.split_at_checked(value.len() - length).map(|(kept, removed)| (removed, kept)),
    };
    let mut matching = (1..=value.len()).filter_map(cut).filter(|(removed, _)| glob.is_match(removed));
    let chosen = if mark.len() == 1 { matching.next() } else { matching.next_back() };
    Ok(chosen.map_or(&*value, |(_, kept)| kept).into())
}
