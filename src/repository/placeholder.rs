//! Stands in for a text that the files don't tell. It is the same in every run, and is valid in most names.

use crate::manifest::digest;

const PREFIX: &str = "placeholder-";
const LONGEST_NAME: usize = 32;

/// The placeholder for the variable or the key with this name.
pub fn named(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain = Vec::from_iter(words).join("-").to_ascii_lowercase();
    let short = plain[..plain.len().min(LONGEST_NAME)].trim_end_matches('-');
    // No two names may have one placeholder.
    if short.replace('-', "_").to_ascii_uppercase() == name {
        format!("{PREFIX}{short}")
    } else {
        format!("{PREFIX}{short}-{}", &digest(&name)[..6])
    }
}

/// The placeholder for an encrypted text. It changes whenever the ciphertext does.
pub fn of_ciphertext(ciphertext: &str) -> String {
    format!("{PREFIX}{}", &digest(&ciphertext)[..12])
}

pub fn is_in(text: &str) -> bool {
    text.contains(PREFIX)
}

/// Whether a whole file is one placeholder.
pub fn is_whole(content: &[u8]) -> bool {
    content.starts_with(PREFIX.as_bytes()) && !content.contains(&b':')
}
