//! Text as Go source.

use crate::template::error::Result;
use crate::template::literal::ESCAPES;
use crate::template::{budget, unicode};

/// Appends `text` as `%q` prints it.
pub fn quote(out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
    quote_with(out, text, b'"', unicode::is_printable)
}

/// Appends `text` between `mark`s. Outside ASCII, only what `is_kept` accepts goes unescaped.
pub fn quote_with(out: &mut Vec<u8>, text: &[u8], mark: u8, is_kept: fn(char) -> bool) -> Result<()> {
    let is_plain = |&byte: &u8| (b' '..=b'~').contains(&byte) && byte != mark && byte != b'\\';
    let (plain, rest) = text.split_at(text.iter().take_while(|byte| is_plain(byte)).count());
    budget::reserve(out.len() + text.len())?;
    out.reserve(text.len() + 2);
    out.push(mark);
    out.extend_from_slice(plain);
    for (c, piece) in unicode::pieces(rest) {
        match *piece {
            [byte] if is_plain(&byte) => out.push(byte),
            [byte] if byte == mark => out.extend([b'\\', mark]),
            [_, _, ..] if is_kept(c) => out.extend_from_slice(piece),
            _ => {
                budget::reserve(out.len())?;
                escape(out, c, piece);
            }
        }
    }
    out.push(mark);
    Ok(())
}

fn escape(out: &mut Vec<u8>, c: char, piece: &[u8]) {
    match (piece, u32::from(c)) {
        ([byte], _) => match ESCAPES.iter().find(|(escaped, _)| escaped == byte) {
            Some((_, name)) => out.extend([b'\\', *name]),
            None => out.extend(format!("\\x{byte:02x}").bytes()),
        },
        (_, code @ ..=0xFFFF) => out.extend(format!("\\u{code:04x}").bytes()),
        (_, code) => out.extend(format!("\\U{code:08x}").bytes()),
    }
}

/// Whether it can stand between backquotes, on one line.
pub fn fits_backquotes(text: &[u8]) -> bool {
    unicode::pieces(text).all(|(c, piece)| {
        !unicode::is_broken(piece) && c != '`' && c != '\u{FEFF}' && (c == '\t' || !c.is_ascii_control())
    })
}
