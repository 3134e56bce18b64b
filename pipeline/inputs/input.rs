//! One file that is taken for a model.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forge_formats::{Format, Standing};

use crate::error::{Cause, Error};
use crate::paths::{folder_of, resolved};

#[derive(Clone)]
pub struct Input {
    pub root: Arc<Root>,
    /// The path under the root.
    pub name: PathBuf,
    /// It is in no [`Standing::Preferred`] format and was only found by searching a folder, so it may be a
    /// by-product of a model, or no model at all.
    pub is_optional: bool,
    /// It has a record or a cooked copy, so it is a model even if it cannot be read any more.
    pub is_known: bool,
    /// For a cooked copy that takes the place of a project's input: that input.
    pub source: Option<Box<Self>>,
}

/// Stands before the extension of a file that holds a model's colliders and no art.
const COLLIDERS_ALONE: &str = "collider";

/// The folder that was named, or that of a file that was.
pub struct Root {
    pub given: PathBuf,
    pub resolved: PathBuf,
}

impl Root {
    pub fn new(folder: &Path) -> Arc<Self> {
        let named = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        Arc::new(Self { given: folder.into(), resolved: resolved(named) })
    }
}

impl Input {
    pub fn new(root: Arc<Root>, name: PathBuf) -> Self {
        Self { root, name, is_optional: false, is_known: false, source: None }
    }

    pub fn of_file(path: &Path) -> Self {
        let root = Root::new(path.parent().unwrap_or(folder_of(path)));
        Self::new(root, path.file_name().unwrap_or_default().into())
    }

    /// `--clip` is for a file that is named beside it, but only for those in a folder that can play it.
    pub fn refuse_idle_clips(
        &self,
        named: &[PathBuf],
        clips: &[PathBuf],
        plays_clips: bool,
    ) -> crate::Result<()> {
        let is_idle = !clips.is_empty() && !plays_clips && named.contains(&self.path());
        if is_idle { Err(crate::Cause::PlaysNoClips.into()) } else { Ok(()) }
    }

    /// As the user would write it.
    pub fn path(&self) -> PathBuf {
        self.root.given.join(&self.name)
    }

    pub fn absolute(&self) -> PathBuf {
        self.root.resolved.join(&self.name)
    }

    /// In bytes, with the buffer that exporters put beside a `.gltf` under its name.
    pub fn size(&self) -> u64 {
        let path = self.path();
        let is_gltf = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gltf"));
        let files = is_gltf.then(|| path.with_extension("bin")).into_iter().chain([path]);
        files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum()
    }

    /// A file whose extension no format claims is read as glTF, and stands as that does.
    pub fn standing(&self) -> Standing {
        Format::of(&self.name).map_or(Standing::Preferred, |format| format.standing)
    }

    /// The path of its cooked copy under an output folder, unless that is a robot.
    pub fn cooked_name(&self) -> PathBuf {
        let is_vrm =
            self.name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vrm"));
        self.name.with_extension(if is_vrm { "vrm" } else { "glb" })
    }

    /// The path of its colliders alone, in the format with this extension.
    pub fn collider_name(&self, extension: &str) -> PathBuf {
        self.name.with_extension(format!("{COLLIDERS_ALONE}.{extension}"))
    }

    /// Whether its name says that it holds another model's colliders.
    pub fn holds_colliders_alone(&self) -> bool {
        self.name.with_extension("").extension().is_some_and(|it| it == COLLIDERS_ALONE)
    }

    /// Whether `error` only shows that this file is no model.
    pub fn is_excused_from(&self, error: &Error) -> bool {
        self.is_optional && !self.is_known && matches!(error.cause, Cause::Import(_))
    }

    /// The warning for an optional file that cannot be read.
    pub fn passed_over(&self, reason: impl Display) -> String {
        format!("{}: passed over, as it cannot be read: {reason}", self.path().display())
    }
}
