//! The motions that avatars are played in.

use std::path::{Path, PathBuf};

use forge_asset::clip::Clip;
use forge_formats::read_clips;

use crate::config::Project;
use crate::error::{Cause, InFile, Result};
use crate::inputs::Input;
use crate::progress::{Progress, warn_about};
use crate::source::Source;

pub struct Clips {
    pub paths: Vec<PathBuf>,
    pub clips: Vec<Clip>,
}

impl Clips {
    /// Those that were named, or else the project's.
    pub fn load(named: &[PathBuf], project: &Project, progress: &dyn Progress) -> Result<Self> {
        let paths = if named.is_empty() { &project.clips } else { named }.to_vec();
        let mut clips = Vec::new();
        for path in &paths {
            clips.extend(load_clips(path, project, progress)?);
        }
        Ok(Self { paths, clips })
    }
}

/// The first in the file.
pub fn load_clip(path: &Path, project: &Project, progress: &dyn Progress) -> Result<Clip> {
    let mut clips = load_clips(path, project, progress)?;
    if clips.len() > 1 {
        let warning = format!("of its {} animations, {} is played", clips.len(), clips[0].name);
        warn_about(path.display(), &[warning], progress);
    }
    Ok(clips.swap_remove(0))
}

fn load_clips(path: &Path, project: &Project, progress: &dyn Progress) -> Result<Vec<Clip>> {
    let input = Input::of_file(path);
    let source = Source::new(&input, project);
    let bytes = source.bytes().in_file(path)?;
    let clips =
        read_clips(path, &bytes, &source, &project.bones).map_err(Cause::Import).in_file(path)?;
    clips.iter().for_each(|clip| warn_about(path.display(), &clip.warnings, progress));
    Ok(clips)
}
