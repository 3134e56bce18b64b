//! Dependency files that both GNU make and ninja read.
//!
//! Neither has a way to quote a name. A prerequisite that one of them would misread is named by a symbolic link, which both follow.

use std::collections::BTreeSet;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::paths::slashed;

/// A file that never exists, so that a target which needs it is always built.
const ALWAYS: &str = ".forge-always-cook";
/// Before 1.12, ninja ends a name at any of the first four. make takes a rule for a name with the last for a pattern.
const MISREAD_BY_SOME: [char; 5] = ['\'', '"', '&', '?', '%'];

pub struct Depfile {
    /// The folder for links.
    links: PathBuf,
    rules: String,
    prerequisites: BTreeSet<String>,
    pub warnings: Vec<String>,
}

impl Depfile {
    /// One that is to be written at `path`.
    pub fn new(path: &Path) -> Self {
        Self {
            links: path.with_file_name(".forge-links"),
            rules: String::new(),
            prerequisites: BTreeSet::new(),
            warnings: Vec::new(),
        }
    }

    pub fn add(&mut self, target: &Path, prerequisites: &[PathBuf]) {
        let Some(name) = escaped(target) else {
            return self.warn(target, "it is left out");
        };
        self.rules += &format!("{}:", name.replace('%', "\\%"));
        for path in prerequisites {
            let name = self.spelled(path).unwrap_or_else(|| {
                self.warn(path, "what needs it is always handed to forge");
                ALWAYS.into()
            });
            self.rules += &format!(" \\\n  {name}");
            self.prerequisites.insert(name);
        }
        self.rules.push('\n');
    }

    /// An empty rule for each prerequisite keeps make going when that file is deleted.
    pub fn text(&self) -> String {
        let plain = self.prerequisites.iter().filter(|name| !name.contains('%'));
        plain.fold(self.rules.clone(), |text, name| text + name + ":\n")
    }

    fn spelled(&self, prerequisite: &Path) -> Option<String> {
        let own = escaped(prerequisite);
        if own.as_ref().is_some_and(|name| !name.contains(MISREAD_BY_SOME)) {
            return own;
        }
        self.link_to(prerequisite).ok().and_then(|link| escaped(&link)).or(own)
    }

    /// Its name follows from where it leads, so one that is there already is right.
    fn link_to(&self, path: &Path) -> io::Result<PathBuf> {
        let original = std::path::absolute(path)?;
        let hash = blake3::hash(original.as_os_str().as_encoded_bytes()).to_hex();
        let link = self.links.join(&hash[..32]);
        if !link.is_symlink() {
            fs::create_dir_all(&self.links)?;
            symlink(&original, &link)?;
        }
        Ok(link)
    }

    fn warn(&mut self, path: &Path, consequence: &str) {
        self.warnings
            .push(format!("make and ninja cannot both read the name {path:?}; {consequence}"));
    }
}

/// On Windows a link takes a privilege that few users have.
#[cfg(not(unix))]
fn symlink(_original: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// `None` for a name that one of the two would take for syntax, however it was written.
fn escaped(path: &Path) -> Option<String> {
    let name = slashed(
        path.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(path),
    );
    let is_syntax = |c: char| c.is_control() || "\\;=|*<>^`".contains(c);
    if name.contains(is_syntax)
        || name.ends_with(')')
        || name.starts_with('~')
        || path.to_str().is_none()
    {
        return None;
    }
    Some(name.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}
