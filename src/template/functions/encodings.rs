//! Base64 and base32. As in Sprig, text that can't be decoded gives a message in place of the result.

use std::sync::LazyLock;

use data_encoding::{BASE32, BASE64, Encoding};

use super::library::Library;
use crate::template::budget;
use crate::template::error::Result;
use crate::template::value::Str;

static LENIENT_BASE64: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64));
static LENIENT_BASE32: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE32));

pub(super) fn register(library: &mut Library) {
    library.add("b64enc", |bytes: Str| encode(&BASE64, &bytes));
    library.add("b32enc", |bytes: Str| encode(&BASE32, &bytes));
    library.add("b64dec", |text: Str| decode(&LENIENT_BASE64, "base64", &text, base64_fault(&text)));
    library.add("b32dec", |text: Str| decode(&LENIENT_BASE32, "base32", &text, base32_fault(&text)));
}

/// Go skips line breaks, and doesn't mind unused bits.
fn lenient(encoding: &Encoding) -> Encoding {
    let mut specification = encoding.specification();
    specification.ignore.push_str("\r\n");
    specification.check_trailing_bits = false;
    specification.encoding().expect("line breaks are not among the symbols")
}

fn encode(encoding: &Encoding, bytes: &[u8]) -> Result<String> {
    budget::reserve(encoding.encode_len(bytes.len()))?;
    Ok(encoding.encode(bytes))
}

fn decode(encoding: &Encoding, name: &str, text: &[u8], fault: Option<usize>) -> Vec<u8> {
    let decoded = fault.map_or_else(|| encoding.decode(text).map_err(|error| error.position), Err);
    decoded.unwrap_or_else(|position| format!("illegal {name} data at input byte {position}").into())
}

fn is_significant(byte: u8) -> bool {
    byte != b'\r' && byte != b'\n'
}

/// The position that Go blames. The message can end up in a manifest, so it has to be the same.
fn base64_fault(text: &[u8]) -> Option<usize> {
    let mut marks = text.iter().copied().enumerate().filter(|(_, byte)| is_significant(*byte)).peekable();
    let symbols =
        std::iter::from_fn(|| marks.next_if(|(_, byte)| byte.is_ascii_alphanumeric() || b"+/".contains(byte)));
    match (symbols.count() % 4, marks.next(), marks.next(), marks.next()) {
        (0, None, ..) => None,
        (unfinished, None, ..) => Some(text.len() - unfinished),
        (3, Some((_, b'=')), more, _) | (2, Some((_, b'=')), Some((_, b'=')), more) => more.map(|(at, _)| at),
        (2, Some((_, b'=')), other, _) => Some(other.map_or(text.len(), |(at, _)| at - 1)),
        (_, Some((at, _)), ..) => Some(at),
    }
}

/// Here Go's positions don't count line breaks.
fn base32_fault(text: &[u8]) -> Option<usize> {
    let text: Vec<_> = text.iter().copied().filter(|&byte| is_significant(byte)).collect();
    let symbols = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let (unfinished, rest) = (symbols % 8, &text[symbols..]);
    match rest {
        [] => (unfinished > 0).then_some(symbols - unfinished),
        [b'=', ..] if unfinished >= 2 && rest.len() < 8 - unfinished => Some(text.len()),
        [b'=', ..] if unfinished >= 2 && rest.len() == 8 - unfinished => {
            match rest.iter().position(|&byte| byte != b'=') {
                Some(wrong) => Some(symbols + wrong - 1),
                None => matches!(unfinished, 3 | 6).then_some(symbols),
            }
        }
        _ => Some(symbols),
    }
}
