//! Finds a file by the path that it had on the artist's machine.

use forge_asset::{Error, Result};
use percent_encoding::percent_decode_str;

use crate::files::{Files, refuse_lfs_pointer};

/// Returns the path that led to the file, and its bytes. `folder` is that of the file which names it,
/// from the model's: empty, or ending in `/`. An error is that of the likeliest path.
pub fn find_file(written: &str, folder: &str, files: &dyn Files) -> Result<(String, Vec<u8>)> {
    let mut first_error = None;
    for path in candidates(written, folder) {
        match files.read(&path) {
            Ok(bytes) => return refuse_lfs_pointer(&bytes).map(|()| (path, bytes)),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.map_or_else(|| Error::invalid("it names no file"), Error::from))
}

/// The path as it is written, then its last folder and its name, then its name alone, then its name in
/// `textures/`. Another machine's drives and shares, and the network, are never asked for.
fn candidates(written: &str, folder: &str) -> Vec<String> {
    let path = written.trim().trim_matches('"').replace('\\', "/");
    let path = path.strip_prefix("file://").or(path.strip_prefix("file:")).unwrap_or(&path);
    let decoded = percent_decode_str(path).decode_utf8_lossy().replace('\\', "/");
    let mut candidates = Vec::new();
    // Some exporters write a name that holds `%` without escaping it.
    for path in [decoded.as_str(), path] {
        let mut parts = path.rsplit('/');
        let Some(name) = parts.next().filter(|name| !name.is_empty() && !name.contains(':')) else {
            continue;
        };
        let is_foreign = path.starts_with("//") || path.contains(':');
        if !is_foreign {
            let base = if path.starts_with('/') { "" } else { folder };
            candidates.push(format!("{base}{}", path.trim_start_matches("./")));
        }
        let is_named = |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(':');
        if let Some(last_folder) = parts.next().filter(is_named) {
            candidates.push(format!("{folder}{last_folder}/{name}"));
        }
        candidates.extend([format!("{folder}{name}"), format!("{folder}textures/{name}")]);
    }
    let mut seen = std::collections::BTreeSet::new();
    candidates.retain(|path| seen.insert(path.clone()));
    candidates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_from_other_machines_are_sought_near_the_model() {
        let near = ["maps/oak bark.png", "oak bark.png", "textures/oak bark.png"];
        assert_eq!(candidates(r"C:\Art\maps\oak bark.png", ""), near);
        assert_eq!(candidates(r"\\server\maps\oak bark.png", ""), near);
        assert_eq!(candidates("file:///C:/Art/maps/oak%20bark.png", "")[..3], near);
        assert_eq!(candidates(r"..\oak.png", "lib/")[..2], ["lib/../oak.png", "lib/oak.png"]);
    }
}
