//! The files that a model refers to. The caller reads them, and so decides which paths are allowed.

use std::io;

use forge_asset::{Result, require};

use crate::paths::{folder_of, joined};

/// Reads by paths from the model's folder, with `/` in them.
pub trait Files: Sync {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
}

impl<F: Fn(&str) -> io::Result<Vec<u8>> + Sync> Files for F {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// For a model that must be self-contained.
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

pub fn refuse_lfs_pointer(bytes: &[u8]) -> Result<()> {
    let is_pointer = bytes.starts_with(b"version https://git-lfs");
    require!(!is_pointer, "this is a Git LFS pointer, not the file itself; run `git lfs pull`");
    Ok(())
}

/// The files as the one at `path` names them.
pub fn beside<'a>(path: &'a str, files: &'a dyn Files) -> impl Files + 'a {
    move |name: &str| files.read(&joined(folder_of(path), name))
}
