//! Digests, passwords, encryption, keys and certificates.

mod certificate;
mod cipher;
mod key;
mod password;
#[cfg(test)]
mod tests;
mod x509;

use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use crate::template::functions::library::Library;
use crate::template::value::Str;

pub(super) fn register(library: &mut Library) {
    library.add("sha1sum", |text: Str| hex::encode(Sha1::digest(text)));
    library.add("sha256sum", |text: Str| hex::encode(Sha256::digest(text)));
    library.add("sha512sum", |text: Str| hex::encode(Sha512::digest(text)));
    library.add("adler32sum", |text: Str| adler2::adler32_slice(&text).to_string());
    cipher::register(library);
    password::register(library);
    certificate::register(library);
}
