//! Tells one build of forge from every other, whatever their version numbers.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// A hash of the binary that holds forge's code. So it covers the sources, their dependencies and the
/// compiler, and is the same for a copy. Where the binary cannot be read, it matches that of no other run.
#[derive(Clone)]
pub struct BuildId(String);

impl BuildId {
    /// For a program that links forge in.
    pub fn of_executable() -> Self {
        std::env::current_exe().map_or_else(|_| Self::unique(), |path| Self::of_binary(&path))
    }

    /// For a shared library, whose host's executable says nothing of it.
    pub fn of_binary(path: &Path) -> Self {
        hash_of(path).map_or_else(|_| Self::unique(), Self)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    fn unique() -> Self {
        Self(format!("{} {:?}", std::process::id(), SystemTime::now()))
    }
}

fn hash_of(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().to_string())
}
