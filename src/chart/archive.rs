//! Reads a packed chart into memory. Nothing is ever written to disk.

use std::io::{self, Read};

use flate2::bufread::MultiGzDecoder;

use super::{Error, File};
use crate::memory::{self, Charge};

/// The largest archive, as it is stored.
pub const MAX_PACKED: usize = 32 << 20;
const MAX_UNPACKED: u64 = 128 << 20;
const MAX_FILES: u64 = 20_000;
/// What tar adds around the files: headers, long names, folders and padding.
const MAX_FRAMING: u64 = MAX_FILES * 2048;

/// What a chart has used of its limits. Archives inside it draw on the same allowance.
#[derive(Default)]
pub(super) struct Allowance {
    files: u64,
    bytes: u64,
    framing: u64,
    /// For the files that were admitted, and their names.
    pub charge: Charge,
}

impl Allowance {
    /// Counts one more file, before it is read.
    pub fn admit(&mut self, name: &str, size: u64) -> Result<(), Error> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);
        if self.files > MAX_FILES {
            return Err(Error::Limit(format!("the chart has more than the limit of {MAX_FILES} files")));
        }
        if self.bytes > MAX_UNPACKED {
            return Err(too_large());
        }
        // A file is listed among all of them, and in its own chart.
        Ok(self.charge.add(size as usize + 2 * (2 * size_of::<File>() + name.len()))?)
    }
}

fn too_large() -> Error {
    Error::Limit(format!("the chart is larger than the limit of {} MiB unpacked", MAX_UNPACKED >> 20))
}

pub(super) fn unpack(packed: &[u8], allowance: &mut Allowance) -> Result<Vec<File>, Error> {
    if packed.len() > MAX_PACKED {
        return Err(Error::Limit(format!("the archive is larger than the limit of {} MiB", MAX_PACKED >> 20)));
    }
    if !packed.starts_with(&[0x1F, 0x8B]) {
        return Err(Error::Invalid("not a chart archive: expected a gzipped tar file".into()));
    }
    // The tar reader takes in long names and skips padding by itself. What it may read apart from the contents of
    // admitted files is counted down here.
    let left = std::cell::Cell::new(MAX_FRAMING.saturating_sub(allowance.framing));
    let stream = io::BufReader::with_capacity(64 << 10, MultiGzDecoder::new(packed));
    let mut archive = tar::Archive::new(Metered { stream, left: &left, charge: Charge::default() });
    let damaged = |error: io::Error| match error.kind() {
        io::ErrorKind::QuotaExceeded => error.downcast::<memory::Error>().map_or_else(|_| too_large(), Error::from),
        // The tar reader's own messages quote whatever bytes stand where a header should be.
        _ => Error::Invalid("the archive is damaged or cut short".into()),
    };
    let mut files = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let (kind, path) = (entry.header().entry_type(), entry.path_bytes());
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with(b"/") {
            continue;
        }
        let name = name_in_chart(&String::from_utf8_lossy(&path))?;
        let size = entry.size();
        allowance.admit(&name, size)?;
        left.set(left.get() + size);
        let mut data = vec![0; usize::try_from(size).map_err(|_| too_large())?];
        entry.read_exact(&mut data).map_err(damaged)?;
        files.push(File { name, data: data.into() });
    }
    allowance.framing = MAX_FRAMING.saturating_sub(left.get());
    Ok(files)
}

/// An entry's path without the folder that the whole chart lies in.
fn name_in_chart(path: &str) -> Result<String, Error> {
    let refuse = |why: &str| {
        let shown: String = path.chars().take(200).collect();
        Error::Invalid(format!("the archive's entry {shown:?} {why}"))
    };
    let outside = || refuse("has a path that leads out of the chart");
    let (folder, rest) = path.split_once(['/', '\\']).ok_or_else(|| refuse("is not inside the chart's folder"))?;
    if matches!(folder, "" | "..") || rest.starts_with(['/', '\\']) {
        return Err(outside());
    }
    let mut parts = Vec::new();
    for part in rest.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop().ok_or_else(outside)?),
            name => parts.push(name),
        }
    }
    match parts.first().map(|first| first.as_bytes()) {
        None | Some([b'a'..=b'z' | b'A'..=b'Z', b':']) => Err(outside()),
        Some(_) => Ok(parts.join("/")),
    }
}

struct Metered<'a, R> {
    stream: R,
    left: &'a std::cell::Cell<u64>,
    /// For a long name, which the tar reader takes in whole.
    charge: Charge,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.left.set(self.left.get().checked_sub(count as u64).ok_or(io::ErrorKind::QuotaExceeded)?);
        let framing = MAX_FRAMING.saturating_sub(self.left.get()) as usize;
        self.charge.raise_to(2 * framing).map_err(|error| io::Error::new(io::ErrorKind::QuotaExceeded, error))?;
        Ok(count)
    }
}
