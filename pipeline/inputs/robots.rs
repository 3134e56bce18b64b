//! Finds which XML files of a folder are robots, and which mesh files belong to those.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use forge_formats::description;

use crate::files;
use crate::paths::{folder_of, resolved};

#[derive(Default)]
pub struct Survey {
    pub robots: BTreeSet<PathBuf>,
    /// Resolved.
    pub meshes: BTreeSet<PathBuf>,
}

/// Only these files are opened.
pub fn survey(xml_files: &[PathBuf]) -> Survey {
    let known = BTreeSet::from_iter(xml_files.iter().map(|file| resolved(file)));
    let mut survey = Survey::default();
    for file in xml_files {
        let main = resolved(file);
        let beside = |path: &str| resolved(&folder_of(&main).join(path));
        let included = |path: &str| {
            let path = known.get(&beside(path)).ok_or(io::ErrorKind::NotFound)?;
            files::read(path).map_err(io::Error::other)
        };
        let outline =
            files::read(file).ok().and_then(|bytes| description::outline(&bytes, &included));
        let Some(outline) = outline else { continue };
        survey.robots.extend(outline.is_robot.then(|| file.clone()));
        survey.meshes.extend(outline.meshes.iter().map(|path| beside(path)));
    }
    survey
}
