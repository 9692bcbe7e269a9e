//! Random strings and numbers. How each one spends its draw is a stored format, as are the purposes' names: a pin
//! must give the same password in every later version.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::library::Library;
use crate::template::budget;
use crate::template::call::Int;
use crate::template::context::Context;
use crate::template::error::{Error, Result};

pub(super) fn register(library: &mut Library) {
    type Belongs = fn(&u8) -> bool;
    let alphabets: [(&'static str, Belongs); 4] = [
        ("randAlpha", u8::is_ascii_alphabetic),
        ("randAlphaNum", u8::is_ascii_alphanumeric),
        ("randNumeric", u8::is_ascii_digit),
        ("randAscii", |_| true),
    ];
    for (name, belongs) in alphabets {
        let alphabet: Vec<u8> = (b' '..=b'~').filter(belongs).collect();
        library.add(name, move |context: &mut Context, length: Int| text(context, name, &alphabet, length));
    }
    library.add("randBytes", bytes);
    library.add("randInt", integer);
    library.add("shuffle", shuffle);
    library.add("uuidv4", uuid);
}

fn text(context: &mut Context, function: &'static str, alphabet: &[u8], length: Int) -> Result<String> {
    let length = usize::try_from(length.0).unwrap_or(0);
    budget::reserve(length)?;
    context.kept_or(function, |draw| {
        let mut next = || char::from(alphabet[draw.below(alphabet.len() as u64) as usize]);
        (0..length).map(|_| budget::check().map(|()| next())).collect()
    })
}

fn bytes(context: &mut Context, length: Int) -> Result<String> {
    let length = usize::try_from(length.0).map_err(|_| Error::new("the length is negative"))?;
    budget::reserve(length.saturating_mul(2))?;
    context.kept_or("randBytes", |draw| {
        let mut bytes = vec![0; length];
        bytes.chunks_mut(4096).try_for_each(|chunk| budget::check().map(|()| draw.fill(chunk)))?;
        Ok(BASE64_STANDARD.encode(bytes))
    })
}

fn integer(context: &mut Context, least: Int, bound: Int) -> Result<Int> {
    let width = bound.0.checked_sub(least.0).filter(|&width| width > 0);
    let width = width.ok_or_else(|| Error::new("the upper bound must be above the lower one"))?;
    let digits = context
        .kept_or("randInt", |draw| Ok((least.0 + draw.below(width.unsigned_abs()).cast_signed()).to_string()))?;
    digits.parse().map(Int).map_err(|_| Error::new("the value that is kept for this call is no number"))
}

fn shuffle(context: &mut Context, text: String) -> Result<String> {
    budget::reserve(text.len() * size_of::<char>())?;
    context.kept_or("shuffle", |draw| {
        let mut chars = Vec::from_iter(text.chars());
        for last in (1..chars.len()).rev() {
            budget::check()?;
            chars.swap(last, draw.below(last as u64 + 1) as usize);
        }
        Ok(chars.into_iter().collect())
    })
}

fn uuid(context: &mut Context) -> Result<String> {
    context.kept_or("uuidv4", |draw| {
        let mut id: [u8; 16] = draw.bytes();
        id[6] = id[6] & 0x0f | 0x40;
        id[8] = id[8] & 0x3f | 0x80;
        Ok([&id[..4], &id[4..6], &id[6..8], &id[8..10], &id[10..]].map(hex::encode).join("-"))
    })
}
