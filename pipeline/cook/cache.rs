//! What forge wrote into an output folder, and from what.
//!
//! Each output has a receipt in a hidden folder. A receipt holds the hash of its output, so whatever
//! order two cooks or a kill leave the files in, a receipt that does not belong is not believed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use forge_formats::Files;
use serde::{Deserialize, Serialize};

use crate::config::ModelNames;
use crate::error::{Cause, Result};
use crate::files::{self, Hashes, hash};
use crate::inputs::places::{CACHE_FOLDER, receipt_path};
use crate::paths::{name_key, relative, resolved};
use crate::sink::Sink;

/// An unfinished file this old has no cook behind it.
const ABANDONED: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// From the output folder.
    pub source: String,
    /// The cache key: a hash of forge's build, the model and its settings.
    pub recipe: String,
    /// By their paths from the model's folder. One that is missing counts too, since it may appear.
    pub references: Hashes,
    /// By their paths under the output folder.
    pub outputs: Hashes,
    pub report: Report,
    /// Receipts of other builds may lack it.
    #[serde(default)]
    pub origin: Option<Origin>,
}

/// By this an audit can tell that an output is stale. Unlike the cache key, its hashes leave out forge's
/// build and the flags of the cook, which the audit does not know.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub content: String,
    pub settings: String,
    /// Their names alone.
    pub flags: Vec<String>,
}

/// What a cook has to say, kept so that a second cook can say it too.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// Receipts of other builds may lack these, and are still read for their outputs.
    #[serde(default)]
    pub names: ModelNames,
    /// The blended and masked materials that were made solid.
    #[serde(default)]
    pub see_through: BTreeSet<String>,
    pub is_avatar: bool,
    #[serde(default)]
    pub is_robot: bool,
    /// The keys of the settings that had no bearing on the model, each with the reason.
    #[serde(default)]
    pub idle_keys: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    pub shortfalls: Vec<String>,
}

pub struct Cache {
    /// The output folder as the user wrote it, and resolved.
    named: PathBuf,
    output: PathBuf,
    folder: PathBuf,
}

impl Cache {
    pub fn new(output: &Path) -> Self {
        let (named, output) = (output.into(), resolved(output));
        Self { named, folder: output.join(CACHE_FOLDER), output }
    }

    pub fn source_key(&self, source: &Path) -> String {
        relative(source, &self.output)
    }

    pub fn receipt(&self, name: &str) -> Option<Receipt> {
        read_receipt(&self.receipt_path(name))
    }

    /// Whether the outputs, and the files that the model refers to, are as the receipt has them.
    pub fn is_intact(&self, receipt: &Receipt, source: &dyn Files) -> bool {
        self.holds_outputs_of(receipt)
            && files::changed(&receipt.references, source).next().is_none()
    }

    pub fn holds_outputs_of(&self, receipt: &Receipt) -> bool {
        receipt.outputs.iter().all(|(name, known)| self.hash_of(name) == *known)
    }

    pub fn write_output(&self, name: &Path, bytes: &[u8]) -> Result<()> {
        Sink::create_in(&self.folder, &self.output.join(name))?.finish_with(bytes)
    }

    pub fn write_receipt(&self, name: &str, receipt: &Receipt) -> Result<()> {
        let json = serde_json::to_vec(receipt).map_err(io::Error::from)?;
        Sink::create(&self.receipt_path(name))?.finish_with(&json)
    }

    /// The receipts whose source is gone, apart from those of the outputs `current`. On the way, it
    /// clears away what killed cooks left.
    pub fn orphans(&self, current: impl Iterator<Item = String>) -> Vec<(PathBuf, Receipt)> {
        let mut known: Vec<u64> = current.map(|name| name_key(&name)).collect();
        known.sort_unstable();
        let mut orphans = Vec::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let Ok(key) = u64::from_str_radix(&entry.file_name().to_string_lossy(), 16) else {
                let age =
                    entry.metadata().and_then(|m| m.modified()).ok().and_then(|t| t.elapsed().ok());
                if path.extension().is_some_and(|e| e == "tmp")
                    && age.is_some_and(|age| age > ABANDONED)
                {
                    let _ = fs::remove_file(&path);
                }
                continue;
            };
            if known.binary_search(&key).is_err()
                && let Some(receipt) = read_receipt(&path)
                && !self.output.join(&receipt.source).exists()
            {
                orphans.push((path, receipt));
            }
        }
        orphans.sort_by(|a, b| a.1.source.cmp(&b.1.source));
        orphans
    }

    pub fn path_of(&self, name: &Path) -> PathBuf {
        self.output.join(name)
    }

    pub fn as_named(&self, name: &Path) -> PathBuf {
        self.named.join(name)
    }

    pub fn has_output(&self, name: &str) -> bool {
        self.output.join(name).exists()
    }

    /// Removes an output if it is still what forge wrote, and says whether it did.
    pub fn remove_output(&self, name: &str, known: &Option<String>) -> Result<bool> {
        let is_inside =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !is_inside || known.is_none() || self.hash_of(name) != *known {
            return Ok(false);
        }
        let path = self.output.join(name);
        fs::remove_file(&path).map_err(|error| Cause::Remove { path, error })?;
        let mut folders = Path::new(name).ancestors().skip(1).filter(|f| !f.as_os_str().is_empty());
        // Stops at the first folder that still holds something.
        let _ = folders.try_for_each(|folder| fs::remove_dir(self.output.join(folder)));
        Ok(true)
    }

    fn hash_of(&self, name: &str) -> Option<String> {
        files::read(&self.output.join(name)).ok().map(|bytes| hash(&bytes))
    }

    fn receipt_path(&self, name: &str) -> PathBuf {
        receipt_path(&self.output, name)
    }
}

fn read_receipt(path: &Path) -> Option<Receipt> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
