//! Tells the files that forge wrote from everyone else's, by their content.
//!
//! A file is replaced only by one of its own kind, so that a slip such as `--html *.glb` spares a cooked model too.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use forge_audit::baseline::Record;
use forge_formats::{description, gltf};

use crate::error::{Cause, Result};
use crate::paths::resolved;

/// A report says what it is within this many bytes.
const HEAD_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    /// A GLB or a VRM.
    Model,
    /// MJCF or URDF.
    Fbx,
    Robot,
    Table,
    Page,
    JUnit,
    Depfile,
    Record,
}

/// A file that the caller of a command will write.
#[derive(Clone)]
pub struct ReportFile {
    pub path: PathBuf,
    pub kind: FileKind,
}

impl FileKind {
    /// Whether writing one of this kind at `path` loses nothing that forge did not write.
    pub(crate) fn may_replace(self, path: &Path) -> bool {
        let is_vacant = !fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0);
        // Standard output is appended to, even where it is a file.
        is_vacant || path.starts_with("/dev/stdout") || self.is_at(path)
    }

    /// Whether forge wrote one of this kind at `path`.
    pub(crate) fn is_at(self, path: &Path) -> bool {
        let most = if matches!(self, Self::Model | Self::Robot) { u64::MAX } else { HEAD_BYTES };
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        read.is_ok() && self.describes(&bytes)
    }

    fn describes(self, bytes: &[u8]) -> bool {
        let text = || forge_formats::text::decode(bytes);
        let has_any = |marks: &[&str]| marks.iter().any(|mark| text().contains(mark));
        match self {
            Self::Model => gltf::is_written_by_forge(bytes),
            Self::Fbx => forge_formats::fbx::is_written_by_forge(bytes),
            Self::Robot => description::is_written_by_forge(&text()),
            Self::Table => ["file,subject,check,", "file,subject,station,", "frame,instance,node,"]
                .iter()
                .any(|header| text().starts_with(header)),
            Self::Page => has_any(&["<title>forge audit</title>", "<title>forge cook</title>"]),
            Self::JUnit => has_any(&["<testsuites name=\"forge "]),
            Self::Depfile => is_depfile(&text()),
            Self::Record => Record::is_begun_in(&text()),
        }
    }
}

/// ninja allows no comment in one, so its layout must tell: a line for each target and each prerequisite.
fn is_depfile(text: &str) -> bool {
    let mut is_continued = false;
    text.lines().all(|line| {
        let is_target = line.ends_with(':') || line.ends_with(": \\");
        let fits = if is_continued { line.starts_with("  ") } else { is_target };
        is_continued = line.ends_with(" \\");
        fits
    })
}

/// Refuses reports that would replace one of `inputs`, each other or, without `may_overwrite`, anyone's file.
pub(crate) fn check_reports(
    reports: &[ReportFile],
    inputs: impl Iterator<Item = PathBuf> + Clone,
    may_overwrite: bool,
) -> Result<()> {
    for (index, ReportFile { path, kind }) in reports.iter().enumerate() {
        let target = resolved(path);
        if path.is_file() && inputs.clone().any(|input| resolved(&input) == target) {
            return Err(Cause::ReportIsInput(path.clone()).into());
        }
        let is_stream = path.exists() && !path.is_file();
        if !is_stream && reports[..index].iter().any(|other| resolved(&other.path) == target) {
            return Err(Cause::SharedReport(path.clone()).into());
        }
        if !may_overwrite && !kind.may_replace(path) {
            return Err(Cause::Foreign(path.clone()).into());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_makefile_or_a_compilers_depfile_is_not_taken_for_forges() {
        assert!(is_depfile("out/a.glb: \\\n  in/a.glb \\\n  forge.toml\nin/a.glb:\n"));
        assert!(!is_depfile("all:\n\tforge cook\n"));
        assert!(!is_depfile("a.o: a.c \\\n  a.h\n"));
    }
}
