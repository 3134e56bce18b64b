//! Resolves the paths that a model names. Each format says where it looks; how a path is spelled and read is the same for all.

use forge_asset::{Error, Result};
use percent_encoding::percent_decode_str;

use crate::files::{Files, refuse_lfs_pointer};

/// What a path or a file URI may mean, with `/` in it: decoded, and then as it is, since some exporters write a name that holds `%`
/// without escaping it.
pub fn spellings(written: &str) -> Vec<String> {
    let path = written.trim().trim_matches('"').replace('\\', "/");
    let path = path.strip_prefix("file://").or(path.strip_prefix("file:")).unwrap_or(&path);
    let decoded = percent_decode_str(path).decode_utf8_lossy().replace('\\', "/");
    let mut spellings = vec![decoded, path.into()];
    spellings.dedup();
    spellings
}

/// Finds a file by the path that it had on the artist's machine. `folder` is that of the file which names it,
/// from the model's: empty, or ending in `/`.
pub fn find_near_model(
    written: &str,
    folder: &str,
    files: &dyn Files,
) -> Result<(String, Vec<u8>)> {
    first_found(&candidates(written, folder), files)
}

/// The first of the paths that can be read, and its bytes. An error is that of the first.
pub fn first_found(paths: &[String], files: &dyn Files) -> Result<(String, Vec<u8>)> {
    let mut first_error = None;
    for path in paths {
        match files.read(path) {
            Ok(bytes) => return refuse_lfs_pointer(&bytes).map(|()| (path.clone(), bytes)),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.map_or_else(|| Error::invalid("it names no file"), Error::from))
}

/// The path as it is written, then its last folder and its name, then its name alone, then its name in
/// `textures/`. Another machine's drives and shares, and the network, are never asked for.
fn candidates(written: &str, folder: &str) -> Vec<String> {
    let mut candidates = Vec::new();
    for path in spellings(written) {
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

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn joined(folder: &str, path: &str) -> String {
    match folder.is_empty() || std::path::Path::new(path).is_absolute() {
        true => path.into(),
        false => format!("{}/{path}", folder.trim_end_matches('/')),
    }
}

/// Without `.`, and with `..` at the start alone.
pub fn normalised(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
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
