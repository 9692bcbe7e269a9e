//! A downloaded chart, checked and unpacked.

use std::sync::Arc;

use super::blocking::blocking;
use super::cache::Weighed;
use crate::chart::Chart;
use crate::source::Error;
use crate::source::wanted::digest_of;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub struct Archive {
    pub chart: Arc<Chart>,
    pub digest: String,
}

impl Weighed for Archive {
    fn weight(&self) -> usize {
        self.chart.weight()
    }
}

impl Archive {
    /// Nothing is unpacked before it has the `expected` digest.
    pub async fn unpack(bytes: Vec<u8>, place: String, expected: Option<String>) -> Result<Arc<Self>, Error> {
        blocking(move || {
            let digest = digest_of(&bytes);
            if !bytes.starts_with(&GZIP_MAGIC) && expected.as_ref() != Some(&digest) {
                let what = if bytes.trim_ascii_start().starts_with(b"<") { "a web page" } else { "something else" };
                return Err(Error::Unavailable(format!("{place} gives {what} in place of a chart's archive")));
            }
            verify(&place, &digest, expected.as_deref())?;
            let chart = Chart::from_archive(&bytes).map_err(|error| Error::in_chart(&place, &error))?;
            Ok(Arc::new(Self { chart: Arc::new(chart), digest }))
        })
        .await
    }
}

pub fn verify(place: &str, found: &str, expected: Option<&str>) -> Result<(), Error> {
    match expected.filter(|&expected| expected != found) {
        Some(expected) => Err(Error::DigestMismatch(format!("{place} has the digest {found}, and not {expected}"))),
        None => Ok(()),
    }
}
