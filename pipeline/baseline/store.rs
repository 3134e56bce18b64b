//! The folder of records.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use forge_audit::baseline::Record;
use walkdir::WalkDir;

use crate::error::{Cause, InFile, Result};
use crate::files;
use crate::inputs::places::{RECORD_EXTENSION, record_path};
use crate::inputs::{Input, Inputs};
use crate::ownership::FileKind;
use crate::paths::{relative, resolved};
use crate::sink::Sink;

pub struct Store {
    /// Resolved.
    pub dir: PathBuf,
    pub update: bool,
    pub may_overwrite: bool,
    pub envelope: Option<f64>,
}

/// The model of each record, by the record's path.
pub type Claims<'a> = BTreeMap<PathBuf, &'a Input>;

impl Store {
    pub fn source_of(&self, model: &Input) -> String {
        relative(&model.absolute(), &self.dir)
    }

    pub fn label(&self, record: &Path) -> String {
        relative(record, &self.dir)
    }

    pub fn path_of(&self, model: &Input) -> PathBuf {
        record_path(&self.dir, model)
    }

    pub fn is_of_this_release(&self, model: &Input) -> bool {
        let stored = files::read_text(&self.path_of(model))
            .ok()
            .and_then(|text| text.parse::<Record>().ok());
        stored.is_some_and(|record| record.release == env!("CARGO_PKG_VERSION"))
    }

    /// Fails if two models would share a record.
    pub fn claim<'a>(&self, inputs: &'a Inputs) -> Result<Claims<'a>> {
        let mut claims = Claims::new();
        for model in &inputs.models {
            if let Some(other) = claims.insert(self.path_of(model), model) {
                return Err(
                    Cause::SharedRecord { first: other.path(), second: model.path() }.into()
                );
            }
        }
        Ok(claims)
    }

    /// Compares with the stored record, and updates it if asked. Returns what differs.
    pub fn compare(&self, model: &Input, record: &Record) -> Result<Option<String>> {
        let path = self.path_of(model);
        let change = if path.exists() {
            let text = files::read_text(&path).in_file(&path)?;
            match text.parse::<Record>() {
                Ok(stored) => self.change(&stored, record),
                Err(_)
                    if self.update
                        && !self.may_overwrite
                        && !FileKind::Record.may_replace(&path) =>
                {
                    return Err(Cause::Foreign(path).into());
                }
                Err(_) if self.update && !Record::is_newer(&text) => {
                    Some("its record was damaged".into())
                }
                Err(error) => return Err(Cause::Record(error)).in_file(&path),
            }
        } else {
            Some(if self.update { "new record" } else { "its record is missing" }.into())
        };
        if self.update && change.is_some() {
            Sink::create(&path)?.finish_with(record.to_string().as_bytes())?;
        }
        Ok(change)
    }

    /// Rows that the stored record's release lacked fail nothing, but an update adds them.
    fn change(&self, stored: &Record, record: &Record) -> Option<String> {
        if let Some(difference) = stored.difference(record, self.envelope) {
            return Some(difference.to_string());
        }
        let added = stored.rows_added_in(record);
        (self.update && !added.is_empty()).then(|| {
            format!("added the rows that forge {} lacked: {}", stored.release, added.join(", "))
        })
    }

    /// Records of models that were under one of the named folders, and are there no longer.
    pub fn orphans(&self, inputs: &Inputs, claims: &Claims) -> Vec<PathBuf> {
        let is_orphan = |path: &Path| {
            let Some(record) =
                files::read_text(path).ok().and_then(|text| text.parse::<Record>().ok())
            else {
                return false;
            };
            let source = resolved(&self.dir.join(record.source));
            !source.exists() && inputs.folders.iter().any(|folder| source.starts_with(folder))
        };
        let found = WalkDir::new(&self.dir).sort_by_file_name().into_iter().flatten();
        let records = found
            .map(|entry| entry.into_path())
            .filter(|path| path.extension().is_some_and(|e| e == RECORD_EXTENSION));
        records.filter(|path| !claims.contains_key(path) && is_orphan(path)).collect()
    }
}
