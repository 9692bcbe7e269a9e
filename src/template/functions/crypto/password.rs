//! `bcrypt`, `htpasswd` and `derivePassword`. Like Sprig's, they return their complaints as their result.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::template::budget;
use crate::template::context::Context;
use crate::template::error::{Error, Result};
use crate::template::functions::library::Library;
use crate::template::value::Str;

const BCRYPT_COST: u32 = 10;
const LONGEST_BCRYPT_PASSWORD: usize = 72;

pub(super) fn register(library: &mut Library) {
    library.add("bcrypt", hash);
    library.add("htpasswd", |context: &mut Context, user: String, password: Str| {
        if user.contains(':') {
            return Ok(format!("invalid username: {user}"));
        }
        hash(context, password).map(|hash| format!("{user}:{hash}"))
    });
    library.add("derivePassword", derive);
}

fn hash(context: &mut Context, password: Str) -> Result<String> {
    if password.len() > LONGEST_BCRYPT_PASSWORD {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into());
    }
    budget::check()?;
    context.call("bcrypt", |context, kept| {
        // A hash of another cost could take hours to check.
        let kept = kept.filter(|kept| kept.starts_with(&format!("$2a${BCRYPT_COST}$")));
        let inputs = Vec::from_iter([&*password].into_iter().chain(kept.map(str::as_bytes)));
        context.remember("bcrypt", &inputs, |draw| {
            if let Some(kept) = kept.filter(|kept| bcrypt::verify(&password, kept).unwrap_or(false)) {
                return Ok(kept.to_owned());
            }
            let parts = bcrypt::hash_with_salt(&password, BCRYPT_COST, draw.bytes());
            Ok(parts.map_err(|_| Error::new("bcrypt refused the password"))?.format_for_version(bcrypt::Version::TwoA))
        })
    })
}

/// The shapes that the Master Password algorithm gives each type of password. [`characters`] explains the letters.
fn shapes(password_type: &str) -> Option<Vec<&'static str>> {
    let shapes = match password_type {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        "long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        "medium" => "CvcnoCvc CvcCvcno",
        "short" => "Cvcn",
        "basic" => "aaanaaan aannaaan aaannaaa",
        "pin" => "nnnn",
        _ => return None,
    };
    Some(shapes.split(' ').collect())
}

fn characters(class: u8) -> &'static [u8] {
    match class {
        b'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
        b'c' => b"bcdfghjklmnpqrstvwxyz",
        b'v' => b"aeiou",
        b'n' => b"0123456789",
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        b'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}

fn derive(counter: i64, password_type: String, password: Str, user: Str, site: Str) -> Result<Vec<u8>> {
    let Some(shapes) = shapes(&password_type) else {
        return Ok(format!("cannot find password template {password_type}").into());
    };
    let counter = u32::try_from(counter).map_err(|_| Error::new("the counter must fit 32 unsigned bits"))?;
    budget::reserve(32 << 20)?;
    let scoped =
        |name: &[u8]| [b"com.lyndir.masterpassword".as_slice(), &(name.len() as u32).to_be_bytes(), name].concat();
    let mut key = [0; 64];
    let costs = scrypt::Params::new(15, 8, 2).expect("these costs are valid");
    scrypt::scrypt(&password, &scoped(&user), &costs, &mut key).expect("64 bytes is a valid length");
    let mac = Hmac::<Sha256>::new(&key.into()).chain_update(scoped(&site)).chain_update(counter.to_be_bytes());
    let [first, rest @ ..]: [u8; 32] = mac.finalize().into_bytes().into();
    let pick = |(class, byte): (u8, u8)| characters(class)[usize::from(byte) % characters(class).len()];
    Ok(shapes[usize::from(first) % shapes.len()].bytes().zip(rest).map(pick).collect())
}
