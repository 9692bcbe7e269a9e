//! How one text is written: bare, quoted or as a block, and where its lines are folded.

use std::fmt::Write;

use super::scalar;
use super::style::Style;

/// `toYaml` folds at the first space past this column.
const WIDTH: usize = 80;

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// Before a colon, and so on one line.
    Key,
    Value {
        indent: usize,
    },
}

enum Form {
    Bare,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

pub(super) fn write(out: &mut String, text: &str, place: Place, style: Style) {
    let (indent, folds) = match place {
        Place::Key => (0, false),
        Place::Value { indent } => (indent, style == Style::Compact && text.contains(' ')),
    };
    match form(text, style) {
        Form::Bare if !folds => out.push_str(text),
        Form::Bare => Line::new(out, indent, folds).unescaped(text, ""),
        Form::SingleQuoted => Line::new(out, indent, folds).unescaped(text, "'"),
        Form::DoubleQuoted => Line::new(out, indent, folds).escaped(text),
        Form::Block => block(out, text, indent),
    }
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

/// Helm escapes all the rest, emoji included.
fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}') && c != '\u{FEFF}'
}

fn form(text: &str, style: Style) -> Form {
    let (mut unprintable, mut tab, mut breaks) = (false, false, false);
    let (mut space_ends_line, mut space_starts_line, mut syntax_inside) = (false, false, false);
    let mut previous = '\0';
    for c in text.chars() {
        match c {
            ' ' => {
                space_starts_line |= is_break(previous);
                syntax_inside |= previous == ':';
            }
            '#' => syntax_inside |= previous == ' ',
            '!'..='~' => {}
            '\t' => tab = true,
            _ => {
                unprintable |= !is_printable(c);
                breaks |= is_break(c);
                space_ends_line |= is_break(c) && previous == ' ';
            }
        }
        previous = c;
    }
    let needs_escapes = unprintable || space_ends_line;
    if breaks && text.contains('\n') {
        let fits_block = !(needs_escapes || text.ends_with(' ') || tab && style == Style::Compact);
        if fits_block { Form::Block } else { Form::DoubleQuoted }
    } else if needs_escapes || tab || space_starts_line || scalar::is_ambiguous(text) {
        Form::DoubleQuoted
    } else if breaks || syntax_inside || text.ends_with([' ', ':']) || starts_like_syntax(text) {
        Form::SingleQuoted
    } else {
        Form::Bare
    }
}

fn starts_like_syntax(text: &str) -> bool {
    match text.as_bytes() {
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    }
}

fn block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.starts_with(|c| c == ' ' || is_break(c)) {
        out.push('2');
    }
    match text.strip_suffix(is_break) {
        None => out.push('-'),
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => out.push('+'),
        Some(_) => {}
    }
    out.push('\n');
    for line in text.split_inclusive(is_break) {
        if !line.starts_with(is_break) {
            pad(out, indent);
        }
        out.push_str(line);
    }
}

/// The line being written, for forms that may be folded.
struct Line<'a> {
    out: &'a mut String,
    column: usize,
    indent: usize,
    folds: bool,
}

impl<'a> Line<'a> {
    fn new(out: &'a mut String, indent: usize, folds: bool) -> Self {
        let column = if folds { out.chars().rev().take_while(|&c| !is_break(c)).count() } else { 0 };
        Line { out, column, indent, folds }
    }

    fn push(&mut self, c: char) {
        self.out.push(c);
        self.column += 1;
    }

    /// Whether the character at `at` is a space that ends a full line. It must be the first of its run, and not at
    /// either end of the text.
    fn is_full_at(&self, text: &str, at: usize) -> bool {
        self.folds
            && self.column > WIDTH
            && matches!(text.as_bytes().get(at.wrapping_sub(1)..at + 2), Some([before, b' ', _]) if *before != b' ')
    }

    fn start_next(&mut self) {
        pad(self.out, self.indent);
        self.column = self.indent;
    }

    fn unescaped(mut self, text: &str, quote: &str) {
        self.out.push_str(quote);
        self.column += quote.len();
        let mut after_break = false;
        for (at, c) in text.char_indices() {
            if after_break && !is_break(c) {
                self.start_next();
            }
            after_break = is_break(c);
            if c == ' ' && self.is_full_at(text, at) && !text[at + 1..].starts_with(' ') {
                self.out.push('\n');
                self.start_next();
                continue;
            }
            if c == '\'' && !quote.is_empty() {
                self.push(c);
            }
            self.push(c);
        }
        self.out.push_str(quote);
    }

    fn escaped(mut self, text: &str) {
        // Helm's test for a byte order mark looks at the start of the text, whichever character is in turn.
        let escape_all = text.starts_with('\u{FEFF}');
        self.push('"');
        for (at, c) in text.char_indices() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                self.escape(c);
            } else if c == ' ' && self.is_full_at(text, at) {
                self.out.push('\n');
                self.start_next();
                if text[at + 1..].starts_with(' ') {
                    self.push('\\');
                }
            } else {
                self.push(c);
            }
        }
        self.push('"');
    }

    fn escape(&mut self, c: char) {
        const NAMED: &str = "\0\x07\x08\t\n\x0B\x0C\r\x1B\"\\\u{85}\u{A0}\u{2028}\u{2029}";
        const NAMES: &str = "0abtnvfre\"\\N_LP";
        let start = self.out.len();
        // Writing to a `String` cannot fail.
        let _ = match (NAMED.chars().zip(NAMES.chars()).find(|&(named, _)| named == c), u32::from(c)) {
            (Some((_, name)), _) => write!(self.out, "\\{name}"),
            (None, code @ ..=0xFF) => write!(self.out, "\\x{code:02X}"),
            (None, code @ ..=0xFFFF) => write!(self.out, "\\u{code:04X}"),
            (None, code) => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - start;
    }
}
