//! Remembers that a model matched its record, so that neither is worked out again while nothing changes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{self, Hashes, hash};
use crate::inputs::places::CACHE_FOLDER;
use crate::paths::{name_key, slashed};
use crate::sink::Sink;
use crate::source::Source;

#[derive(Serialize, Deserialize)]
struct Match {
    /// A hash of the run's terms, the model and the record.
    key: String,
    references: Hashes,
}

pub struct Memo {
    folder: PathBuf,
    /// All that decides a record, but for the model and the files that it refers to.
    terms: String,
}

impl Memo {
    /// In the cache under `folder`.
    pub fn new(folder: &Path, terms: String) -> Self {
        Self { folder: folder.join(CACHE_FOLDER).join("matches"), terms }
    }

    /// `content` is the hash of the model's file.
    pub fn knows(&self, record: &Path, content: &str, source: &Source) -> bool {
        let known = fs::read(self.path_of(record))
            .ok()
            .and_then(|it| serde_json::from_slice::<Match>(&it).ok());
        known.is_some_and(|known| {
            Some(known.key) == self.key(record, content)
                && files::changed(&known.references, source).next().is_none()
        })
    }

    /// A folder that cannot be written costs time and no more, so that is no error.
    pub fn keep(&self, record: &Path, content: &str, references: Hashes) {
        let Some(key) = self.key(record, content) else { return };
        let write = |path: &Path, bytes: &[u8]| {
            _ = Sink::create(path).and_then(|sink| sink.finish_with(bytes))
        };
        write(
            &self.path_of(record),
            &serde_json::to_vec(&Match { key, references }).unwrap_or_default(),
        );
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            write(&ignore, b"*\n");
        }
    }

    fn key(&self, record: &Path, content: &str) -> Option<String> {
        let record = hash(&fs::read(record).ok()?);
        Some(hash(format!("{} {content} {record}", self.terms).as_bytes()))
    }

    fn path_of(&self, record: &Path) -> PathBuf {
        self.folder.join(format!("{:016x}", name_key(&slashed(record))))
    }
}
