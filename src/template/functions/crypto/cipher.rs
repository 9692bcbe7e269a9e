//! `encryptAES` and `decryptAES`.

use aes::Aes256;
use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::template::budget;
use crate::template::context::Context;
use crate::template::error::{Error, Result};
use crate::template::functions::library::Library;
use crate::template::value::Str;

const BLOCK: usize = 16;

pub(super) fn register(library: &mut Library) {
    library.add("encryptAES", encrypt);
    library.add("decryptAES", decrypt);
}

/// Sprig derives nothing: the key is the password, cut or filled with zeros.
fn aes_key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|position| password.get(position).copied().unwrap_or(0))
}

fn encrypt(context: &mut Context, password: Str, plain: Str) -> Result<String> {
    if plain.is_empty() {
        return Ok(String::new());
    }
    budget::reserve(plain.len() * 2)?;
    context.call("encryptAES", |context, kept| {
        let mut draw = context.draw("encryptAES");
        // A kept result counts only if it has the same key and text, so that no IV serves two texts.
        if let Some(iv) = kept.and_then(|kept| decode_base64(kept.as_bytes())?.first_chunk().copied()) {
            let again = encrypt_with(iv, &password, &plain)?;
            if kept == Some(&again) {
                return Ok(again);
            }
        }
        encrypt_with(draw.bytes(), &password, &plain)
    })
}

fn encrypt_with(iv: [u8; BLOCK], password: &[u8], plain: &[u8]) -> Result<String> {
    let mut message = [iv.as_slice(), plain].concat();
    message.resize((message.len() + 1).next_multiple_of(BLOCK), 0);
    cbc::Encryptor::<Aes256>::new(&aes_key(password).into(), &iv.into())
        .encrypt_padded::<Pkcs7>(&mut message[BLOCK..], plain.len())
        .map_err(|_| Error::new("the text can't be padded"))?;
    Ok(BASE64_STANDARD.encode(message))
}

/// As in Sprig, only the last byte of the padding is looked at, so a wrong password may give noise and no error.
fn decrypt(password: Str, encoded: Str) -> Result<Vec<u8>> {
    if encoded.is_empty() {
        return Ok(Vec::new());
    }
    let mut message = decode_base64(&encoded).ok_or_else(|| Error::new("the encrypted text isn't base64"))?;
    let plain = message.split_first_chunk_mut::<BLOCK>().and_then(|(iv, body)| {
        let cipher = cbc::Decryptor::<Aes256>::new(&aes_key(&password).into(), &(*iv).into());
        let padded = cipher.decrypt_padded::<NoPadding>(body).ok()?;
        padded.get(..padded.len().checked_sub(usize::from(*padded.last()?))?)
    });
    plain.map(Vec::from).ok_or_else(|| Error::new("the encrypted text is damaged, or the password is wrong"))
}

pub(super) fn decode_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect::<Vec<_>>()).ok()
}
