//! `.helmignore`, and the shell patterns that it is made of.

use super::Error;

/// Editors leave hidden files beside templates.
const ALWAYS: &str = "templates/.?*";

pub struct Rules(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    /// Matched against the path from the chart's root, rather than the last name in it.
    whole_path: bool,
    folders_only: bool,
    /// Unlike git's `!`, Helm's brings nothing back: it ignores everything that does not match.
    negated: bool,
}

impl Rules {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let lines = text.trim_start_matches('\u{FEFF}').lines().chain([ALWAYS]).map(str::trim).zip(1..);
        lines
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
            .map(|(line, number)| {
                Rule::parse(line).map_err(|why| Error::Invalid(format!(".helmignore: line {number}: {why}")))
            })
            .collect::<Result<_, _>>()
            .map(Rules)
    }

    pub fn ignore(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.0.iter().any(|rule| {
            let matches =
                (is_folder || !rule.folders_only) && rule.pattern.matches(if rule.whole_path { path } else { name });
            matches != rule.negated
        })
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Self, &'static str> {
        if line.contains("**") {
            return Err("Helm does not support `**`");
        }
        let positive = line.strip_prefix('!').unwrap_or(line);
        let path = positive.strip_suffix('/').unwrap_or(positive);
        Ok(Rule {
            pattern: Pattern::parse(path.strip_prefix('/').unwrap_or(path)).ok_or("the pattern is malformed")?,
            whole_path: path.contains('/'),
            folders_only: positive.ends_with('/'),
            negated: line.starts_with('!'),
        })
    }
}

/// A shell pattern in Go's dialect: `*` and `?` stop at a slash, only `^` negates a class, and braces are ordinary.
pub struct Pattern(Vec<Piece>);

enum Piece {
    Star,
    Any,
    Class { negated: bool, ranges: Vec<(char, char)> },
    Exactly(char),
}

impl Pattern {
    pub fn parse(pattern: &str) -> Option<Self> {
        let mut chars = pattern.chars().peekable();
        let mut pieces = Vec::new();
        while let Some(c) = chars.next() {
            pieces.push(match c {
                '*' => Piece::Star,
                '?' => Piece::Any,
                '\\' => Piece::Exactly(chars.next()?),
                '[' => {
                    let negated = chars.next_if_eq(&'^').is_some();
                    let mut ranges = Vec::new();
                    while ranges.is_empty() || chars.next_if_eq(&']').is_none() {
                        let low = class_member(&mut chars)?;
                        ranges.push((
                            low,
                            if chars.next_if_eq(&'-').is_some() { class_member(&mut chars)? } else { low },
                        ));
                    }
                    Piece::Class { negated, ranges }
                }
                c => Piece::Exactly(c),
            });
        }
        Some(Pattern(pieces))
    }

    pub fn matches(&self, path: &str) -> bool {
        let (mut pieces, mut rest) = (self.0.as_slice(), path.chars());
        // Where to go on from if the latest star has to take one more character.
        let mut retry = None;
        loop {
            match pieces.split_first() {
                Some((Piece::Star, after)) => {
                    pieces = after;
                    retry = Some((after, rest.clone()));
                }
                Some((piece, after)) if rest.next().is_some_and(|c| piece.takes(c)) => pieces = after,
                None if rest.as_str().is_empty() => return true,
                _ => {
                    let Some((after, from)) = &mut retry else { return false };
                    if from.next().is_none_or(|c| c == '/') {
                        return false;
                    }
                    (pieces, rest) = (after, from.clone());
                }
            }
        }
    }
}

impl Piece {
    fn takes(&self, c: char) -> bool {
        match self {
            Piece::Star | Piece::Any => c != '/',
            Piece::Class { negated, ranges } => ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != *negated,
            Piece::Exactly(expected) => c == *expected,
        }
    }
}

fn class_member(chars: &mut impl Iterator<Item = char>) -> Option<char> {
    match chars.next()? {
        '-' | ']' => None,
        '\\' => chars.next(),
        c => Some(c),
    }
}
