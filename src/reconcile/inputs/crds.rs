//! What a release installs from `crds/`. It holds nothing else of the chart, so a rollout can go on without that.

use serde_json::Value;

use super::crd_files::{self, CrdFiles, Survey};
use crate::api::policy::CrdPolicy;
use crate::blocking::off_thread;
use crate::chart::File;
use crate::failure::Failure;
use crate::manifest::digest;
use crate::memory::{self, Charge};

pub struct Crds {
    /// The outlines of the objects under the chart's own `crds/`. [`Self::whole`] gives those objects in full.
    pub outlines: Vec<Value>,
    /// Empty if there is nothing to install.
    pub digest: String,
    files: CrdFiles,
    borrowed: Option<BorrowedFile>,
}

/// The file of the borrowed CRDs. It is large, and is parsed only to be installed.
#[derive(Clone)]
pub(super) struct BorrowedFile {
    pub file: File,
    /// The names to leave out.
    pub except: Vec<String>,
    pub digest: String,
}

impl Crds {
    /// This blocks. The outlines stay charged.
    pub(super) fn read(files: CrdFiles, borrowed: Option<BorrowedFile>, policy: CrdPolicy) -> Result<Self, Failure> {
        let (outlines, digest) = memory::scope(|| {
            let Survey { outlines, texts } = files.survey()?;
            let digest = match &borrowed {
                Some(borrowed) => digest(&(&texts, policy, &borrowed.digest)),
                None if outlines.is_empty() => String::new(),
                None => digest(&(&texts, policy)),
            };
            Ok::<_, Failure>((outlines, digest))
        })?;
        Charge::of(outlines.iter().map(memory::weigh).sum())?.keep();
        Ok(Self { outlines, digest, files, borrowed })
    }

    /// The release's own CRDs.
    pub async fn whole(&self) -> Result<Vec<Value>, Failure> {
        let files = self.files.clone();
        off_thread(move || files.read()).await?
    }

    /// The release's own CRDs, and the borrowed ones.
    pub async fn to_install(&self) -> Result<Vec<Value>, Failure> {
        let mut all = self.whole().await?;
        if let Some(BorrowedFile { file, except, .. }) = self.borrowed.clone() {
            let is_wanted = |crd: &Value| !except.iter().any(|name| crd["metadata"]["name"] == **name);
            all.extend(off_thread(move || crd_files::read_file(&file)).await??.into_iter().filter(is_wanted));
        }
        Ok(all)
    }
}
