//! Reading files with a limit on their size, and hashing their content.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use forge_asset::{Result, limits};
use forge_formats::Files;

/// For each path: the [`hash`] of its content, or `None` if it could not be read.
pub type Hashes = BTreeMap<String, Option<String>>;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let text = "it is a folder, a device or a pipe, not a regular file";
        return Err(io::Error::other(text).into());
    }
    limits::FILE_BYTES.check(metadata.len())?;
    Ok(fs::read(path)?)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(forge_formats::text::decode(&read(path)?).into_owned())
}

/// The paths whose content is not what it was.
pub fn changed<'a>(known: &'a Hashes, files: &dyn Files) -> impl Iterator<Item = &'a String> {
    let now = |path: &str| files.read(path).ok().map(|bytes| hash(&bytes));
    known.iter().filter(move |(path, known)| now(path) != **known).map(|(path, _)| path)
}

/// 128 bits of BLAKE3, in hexadecimal.
pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].into()
}
