//! The `regex*` functions.

mod syntax;
mod weight;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use regex::{Captures, Regex, RegexBuilder};

pub use self::syntax::translate as translate_pattern;
pub use self::weight::{compiling_weight, searching_weight};
use crate::memory::Charge;
use crate::template::budget::{self, Held};
use crate::template::call::Int;
use crate::template::error::{Error, ErrorKind, Result};
use crate::template::functions::library::Library;
use crate::template::value::{List, ListType, Str, Value};

/// Patterns may come from values, so what is kept of them between renders is bounded in number and size.
const MOST_KEPT: usize = 256;
const MOST_KEPT_FOR_SEARCHES: usize = 16 << 20;
const LARGEST_KEPT: usize = 128 << 10;
const LARGEST_PROGRAM: usize = 32 << 20;
const LONGEST_PATTERN: usize = 1 << 20;
const MOST_STEPS: usize = 1 << 31;

pub(super) fn register(library: &mut Library) {
    let is_match = |pattern: &Pattern, text: &Str| pattern.regex.is_match(&searchable(text));
    library.add("regexMatch", move |pattern: String, text: Str| match Pattern::for_searching(&pattern, &text) {
        Err(error) if error.kind() == ErrorKind::Limit => Err(error),
        pattern => Ok(pattern.is_ok_and(|pattern| is_match(&pattern, &text))),
    });
    library.add("mustRegexMatch", move |pattern: String, text: Str| {
        Pattern::for_searching(&pattern, &text).map(|it| is_match(&it, &text))
    });
    library.add("regexQuoteMeta", quote);
    // The plain forms fail on a bad pattern just as their twins do.
    for [find_name, find_all_name, replace_name, literal_name, split_name] in [
        ["regexFind", "regexFindAll", "regexReplaceAll", "regexReplaceAllLiteral", "regexSplit"],
        ["mustRegexFind", "mustRegexFindAll", "mustRegexReplaceAll", "mustRegexReplaceAllLiteral", "mustRegexSplit"],
    ] {
        library.add(find_name, find);
        library.add(find_all_name, find_all);
        library.add(replace_name, replace_expanded);
        library.add(literal_name, replace_literally);
        library.add(split_name, split);
    }
}

struct Pattern {
    regex: Regex,
    names: Vec<(String, usize)>,
    size: usize,
    /// The memory that a search takes, and that the pattern keeps for the next one.
    search_weight: usize,
}

impl Pattern {
    /// A search can't be interrupted, so one that could outlast the render is not begun.
    fn for_searching(source: &str, text: &[u8]) -> Result<Arc<Self>> {
        budget::check()?;
        let pattern = Self::of(source)?;
        if pattern.size.saturating_mul(text.len()) > MOST_STEPS {
            return Err(Error::limit("the regular expression's size times the text's length passes the limit of 2^31"));
        }
        budget::reserve(pattern.search_weight / 2)?;
        Ok(pattern)
    }

    fn of(source: &str) -> Result<Arc<Self>> {
        static KEPT: LazyLock<Mutex<HashMap<String, Arc<Pattern>>>> = LazyLock::new(Mutex::default);
        if let Some(pattern) = KEPT.lock().get(source) {
            return Ok(Arc::clone(pattern));
        }
        if source.len() <= LARGEST_KEPT
            && let Ok(pattern) = Self::compile(source, LARGEST_KEPT)
        {
            let mut kept = KEPT.lock();
            if pattern.search_weight <= MOST_KEPT_FOR_SEARCHES {
                let for_searches: usize = kept.values().chain([&pattern]).map(|pattern| pattern.search_weight).sum();
                if kept.len() >= MOST_KEPT || for_searches > MOST_KEPT_FOR_SEARCHES {
                    kept.clear();
                }
                kept.insert(source.into(), Arc::clone(&pattern));
            }
            return Ok(pattern);
        }
        budget::anticipate(2 * LARGEST_PROGRAM)?;
        Self::compile(source, LARGEST_PROGRAM)
    }

    fn compile(source: &str, size_limit: usize) -> Result<Arc<Self>> {
        let too_large = || Error::limit("a regular expression passes the limit of 1 MiB, or 32 MiB once compiled");
        if source.len() > LONGEST_PATTERN {
            return Err(too_large());
        }
        let invalid = |fault: &str| Error::new(format!("error parsing regexp: {fault}"));
        let syntax::Translation { pattern, names, size } = translate_pattern(source).map_err(invalid)?;
        let _compiling = Charge::of(compiling_weight(&pattern))?;
        match RegexBuilder::new(&pattern).size_limit(size_limit).dfa_size_limit(size_limit).build() {
            Ok(regex) => {
                let search_weight = searching_weight(&regex, size, size_limit);
                Ok(Arc::new(Self { regex, names, size, search_weight }))
            }
            Err(regex::Error::CompiledTooBig(_)) => Err(too_large()),
            // The crate's message quotes the pattern, and ends with a line that says what is wrong.
            Err(error) => Err(invalid(error.to_string().rsplit("error: ").next().unwrap_or_default())),
        }
    }
}

/// The text with one stand-in byte for each byte that isn't UTF-8, so that positions in it hold for the original.
fn searchable(text: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(text).map(Cow::Borrowed).unwrap_or_else(|_| {
        text.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\x1a".repeat(chunk.invalid().len())).collect()
    })
}

fn find(pattern: String, text: Str) -> Result<Str> {
    let found = Pattern::for_searching(&pattern, &text)?.regex.find(&searchable(&text)).map(|found| found.range());
    Ok(text[found.unwrap_or_default()].into())
}

/// A negative count means no limit.
fn at_most(count: Int) -> usize {
    usize::try_from(count.0).unwrap_or(usize::MAX)
}

/// Go returns a nil slice where it has no parts, which serialises as null.
fn parts<'a>(parts: impl Iterator<Item = &'a [u8]>) -> Result<List> {
    let mut held = Held::default();
    let items = parts.map(|part| held.add(size_of::<Value>()).map(|()| part.into())).collect::<Result<Vec<Value>>>()?;
    Ok(if items.is_empty() { List::nil(ListType::Strings) } else { List::new(ListType::Strings, items) })
}

fn find_all(pattern: String, text: Str, count: Int) -> Result<List> {
    let (pattern, haystack) = (Pattern::for_searching(&pattern, &text)?, searchable(&text));
    parts(pattern.regex.find_iter(&haystack).take(at_most(count)).map(|found| &text[found.range()]))
}

fn split(pattern: String, text: Str, count: Int) -> Result<List> {
    if pattern.is_empty() && text.is_empty() && count.0 != 0 {
        return Ok(List::new(ListType::Strings, Vec::new()));
    }
    let (pattern, haystack) = (Pattern::for_searching(&pattern, &text)?, searchable(&text));
    // An empty match at either end of the text separates nothing.
    let mut separators =
        pattern.regex.find_iter(&haystack).filter(|found| found.end() != 0 && found.start() != text.len());
    let mut start = Some(0);
    parts((0..at_most(count)).rev().map_while(|left| {
        let separator = if left == 0 { None } else { separators.next() };
        let part = start?..separator.map_or(text.len(), |found| found.start());
        start = separator.map(|found| found.end());
        text.get(part)
    }))
}

fn append(out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    budget::reserve(out.len() + bytes.len()).map(|()| out.extend_from_slice(bytes))
}

fn replace_literally(pattern: String, text: Str, replacement: Str) -> Result<Vec<u8>> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for found in Pattern::for_searching(&pattern, &text)?.regex.find_iter(&searchable(&text)) {
        append(&mut out, &text[copied..found.start()])?;
        append(&mut out, &replacement)?;
        copied = found.end();
    }
    append(&mut out, &text[copied..]).map(|()| out)
}

fn replace_expanded(pattern: String, text: Str, replacement: Str) -> Result<Vec<u8>> {
    if !replacement.contains(&b'$') {
        return replace_literally(pattern, text, replacement);
    }
    let (pattern, template) = (Pattern::for_searching(&pattern, &text)?, searchable(&replacement));
    let (mut out, mut copied) = (Vec::new(), 0);
    for captures in pattern.regex.captures_iter(&searchable(&text)) {
        append(&mut out, &text[copied..captures.get_match().start()])?;
        let mut rest = template.as_ref();
        while let Some((before, after)) = rest.split_once('$') {
            append(&mut out, &replacement[template.len() - rest.len()..][..before.len()])?;
            let (inserted, tail) = match reference(after) {
                Some((name, tail)) => (&text[group(&pattern, &captures, name).unwrap_or_default()], tail),
                None => (b"$".as_slice(), after.strip_prefix('$').unwrap_or(after)),
            };
            append(&mut out, inserted)?;
            rest = tail;
        }
        append(&mut out, &replacement[template.len() - rest.len()..])?;
        copied = captures.get_match().end();
    }
    append(&mut out, &text[copied..]).map(|()| out)
}

/// The `name` or `{name}` after a `$`, and what follows it. A name is as long as it can be: `$1x` names `1x`.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{').unwrap_or(text);
    let (name, tail) = inner.split_at(inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len()));
    let tail = if text.starts_with('{') { tail.strip_prefix('}')? } else { tail };
    (!name.is_empty()).then_some((name, tail))
}

fn group(pattern: &Pattern, captures: &Captures, name: &str) -> Option<std::ops::Range<usize>> {
    let found = match name.parse() {
        Ok(number) if name == "0" || !name.starts_with('0') => captures.get(number),
        _ => pattern.names.iter().filter(|(known, _)| known == name).find_map(|(_, number)| captures.get(*number)),
    };
    found.map(|found| found.range())
}

fn quote(text: Str) -> Result<Vec<u8>> {
    budget::reserve(text.len() * 2)?;
    let escaped = |&byte: &u8| br"\.+*?()|[]{}^$".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    Ok(text.iter().flat_map(escaped).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_whose_groups_would_fill_the_memory_is_refused() {
        assert!(Pattern::for_searching(&"(a?)".repeat(100), b"a").is_ok());
        let error = Pattern::for_searching(&"(a?)".repeat(3000), b"a").err().unwrap();
        assert!(error.to_string().contains("limit of 512 MiB"), "{error}");
    }

    #[test]
    fn a_search_that_could_outlast_the_render_is_refused() {
        let text = vec![b'a'; 2 << 20];
        assert!(Pattern::for_searching("^[a-z]{1,253}$", &text).is_ok());
        for pattern in ["(a|b)*a(a|b){999}c", "(?:(ab){30}c){30}", "((a{1000}){1000}){1000}"] {
            assert_eq!(Pattern::for_searching(pattern, &text).err().map(|error| error.kind()), Some(ErrorKind::Limit));
        }
    }
}
