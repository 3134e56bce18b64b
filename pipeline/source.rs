//! A model on disk, and the files that it is allowed to refer to.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::Mutex;

use forge_formats::robot::Robot;
use forge_formats::{Assumptions, Files, Imported, description};

use crate::config::Project;
use crate::error::{Cause, Result};
use crate::files::{self, Hashes, hash};
use crate::inputs::Input;
use crate::paths::{folder_of, resolved};
use crate::wording::plausibility;

/// Every reader gets its buffers, materials and textures through this, whatever the format. So the rule on
/// paths, the cache and the depfile cover them all.
pub struct Source<'a> {
    input: &'a Input,
    project: &'a Project,
    asked_for: Mutex<Hashes>,
}

impl<'a> Source<'a> {
    pub fn new(input: &'a Input, project: &'a Project) -> Self {
        Self { input, project, asked_for: Mutex::default() }
    }

    pub fn import(&self, assumptions: &Assumptions) -> Result<Imported> {
        self.import_from(&self.bytes()?, assumptions)
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(files::read(&self.input.path()).map_err(Cause::Import)?)
    }

    pub fn import_from(&self, bytes: &[u8], assumptions: &Assumptions) -> Result<Imported> {
        let mut imported =
            guarded(|| forge_formats::read(&self.input.name, bytes, self, assumptions))?;
        let unlikely_size = plausibility::of_import(&imported);
        imported.asset.warnings.extend(unlikely_size);
        Ok(imported)
    }

    /// Of a robot.
    pub fn describe(&self, bytes: &[u8]) -> Result<Arc<Robot>> {
        guarded(|| description::describe(bytes, self))
    }

    /// The files that the model has referred to so far, found or not.
    pub fn references(&self) -> Hashes {
        self.asked_for.lock().expect("no reader panics").clone()
    }

    /// `path` is resolved.
    pub fn may_refer_to(&self, path: &Path) -> bool {
        let mut allowed = self.project.readable_folders.iter().chain([&self.input.root.resolved]);
        allowed.any(|folder| path.starts_with(folder))
    }

    fn read_within_project(&self, reference: &str) -> io::Result<Vec<u8>> {
        let path = resolved(&folder_of(&self.input.absolute()).join(reference));
        if !self.may_refer_to(&path) {
            let text = format!(
                "it is outside the project; if it belongs to the model, pass --allow-path {}",
                folder_of(&path).display()
            );
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, text));
        }
        files::read(&path).map_err(|error| match error.cause {
            forge_asset::Cause::Unreadable(error) => error,
            cause => io::Error::other(cause),
        })
    }
}

/// A stray file that upsets a parser must count as unreadable, like any other.
fn guarded<T>(read: impl FnOnce() -> forge_asset::Result<T>) -> Result<T> {
    let panicked = |_| Err(forge_asset::Error::unsupported(Cause::Panic));
    Ok(catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(panicked).map_err(Cause::Import)?)
}

impl Files for Source<'_> {
    fn read(&self, reference: &str) -> io::Result<Vec<u8>> {
        let bytes = self.read_within_project(reference);
        let hash = bytes.as_ref().ok().map(|bytes| hash(bytes));
        self.asked_for.lock().expect("no reader panics").insert(reference.into(), hash);
        bytes
    }
}
