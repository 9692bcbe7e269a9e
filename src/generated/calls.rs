//! What the results of each generating function look like.

use std::sync::LazyLock;

use base64::prelude::*;
use regex::bytes::Regex;

use crate::template::Call;

/// The bytes that a random text is made of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alphabet {
    /// Letters, digits and these signs.
    Alphanumeric(&'static str),
    Printable,
}

impl Alphabet {
    pub fn of(call: &Call) -> Self {
        match call.function {
            "randAscii" | "shuffle" => Self::Printable,
            "randBytes" | "encryptAES" => Self::BASE64,
            "uuidv4" => Self::Alphanumeric("-"),
            "bcrypt" => Self::Alphanumeric("$./"),
            _ => Self::Alphanumeric(""),
        }
    }

    pub const BASE64: Self = Self::Alphanumeric("+/=");

    /// The narrowest alphabet that a text is likely to be from.
    pub fn of_text(text: &[u8]) -> Self {
        let known = [Self::Alphanumeric(""), Self::Alphanumeric("-"), Self::BASE64];
        known.into_iter().find(|alphabet| alphabet.spells(text)).unwrap_or(Self::Printable)
    }

    pub fn has(self, byte: u8) -> bool {
        match self {
            Self::Alphanumeric(signs) => byte.is_ascii_alphanumeric() || signs.as_bytes().contains(&byte),
            Self::Printable => (b' '..=b'~').contains(&byte),
        }
    }

    pub fn spells(self, text: &[u8]) -> bool {
        text.iter().all(|byte| self.has(*byte))
    }
}

pub(super) fn is_private_key(call: &Call) -> bool {
    call.function == "genPrivateKey"
}

/// A hash or a ciphertext is kept only for as long as it fits its input, so it may rightly differ from the deployed one.
pub(super) fn is_salted(call: &Call) -> bool {
    matches!(call.function, "bcrypt" | "encryptAES")
}

/// A deployed text as the result of `call`, if it is safe as that.
///
/// Whoever can edit a Helm record chooses the text, and the chart may put it into YAML unquoted. So it may have no sign that
/// the chart isn't prepared for.
pub(super) fn as_result(call: &Call, deployed: &[u8]) -> Option<String> {
    if is_private_key(call) {
        return private_keys(deployed).into_iter().next();
    }
    let text = str::from_utf8(deployed).ok().filter(|text| !text.is_empty())?;
    let is_safe = match call.function {
        "randInt" => text.parse::<i64>().is_ok(),
        "randAscii" | "bcrypt" => Alphabet::of(call).spells(deployed),
        _ => Alphabet::Alphanumeric("+/=-_.@").spells(deployed),
    };
    is_safe.then(|| text.to_owned())
}

/// The private keys in a text, as `genPrivateKey` writes them. They may be indented, or within a JSON string.
pub(super) fn private_keys(text: &[u8]) -> Vec<String> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)-----BEGIN ([A-Z ]*PRIVATE KEY)-----([^-]+)-----END").expect("the pattern is valid")
    });
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    let rewritten = |block: regex::bytes::Captures| {
        let mut body = String::from_utf8_lossy(&block[2]).replace("\\n", "");
        body.retain(|character| !character.is_whitespace());
        let key = pem::Pem::new(String::from_utf8_lossy(&block[1]), BASE64_STANDARD.decode(body).ok()?);
        Some(pem::encode_config(&key, config))
    };
    BLOCK.captures_iter(text).filter_map(rewritten).collect()
}

/// A result of the same form that differs in every place.
pub(super) fn altered(call: &Call) -> String {
    let alters_signs = Alphabet::of(call) == Alphabet::Printable;
    let next = |character: char| match character {
        'z' => 'a',
        'Z' => 'A',
        '9' => '1',
        _ if character.is_ascii_alphanumeric() => char::from(character as u8 + 1),
        _ if alters_signs => 'x',
        _ => character,
    };
    let line = |line: &str| if line.starts_with("-----") { line.to_owned() } else { line.chars().map(next).collect() };
    call.result.split_inclusive('\n').map(line).collect()
}
