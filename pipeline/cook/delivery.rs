//! Turns a cooked GLB into the file that was asked for: itself, an FBX, or the colliders alone.

use std::path::{Component, Path, PathBuf};

use forge_formats::{Files, Format, Imported, fbx};

use crate::config::{ModelSettings, OutputFormat};
use crate::error::{Cause, Result};
use crate::inputs::Input;
use crate::source::Source;

pub fn is_fbx(model: &Input) -> bool {
    Format::of(&model.name).is_some_and(|format| format.name == "FBX")
}

/// What was read of a model.
pub struct Original<'a> {
    pub model: &'a Input,
    pub source: &'a Source<'a>,
    /// Only an FBX that is to be written again keeps them.
    pub bytes: Vec<u8>,
    pub asset: Imported,
}

/// Before any work is done.
pub fn refuse_impossible(original: &Original, settings: &ModelSettings) -> Result<()> {
    if original.asset.avatar.is_some() && !settings.is_plain_copy() {
        return Err(Cause::AvatarStaysWhole.into());
    }
    let needs_fbx = settings.format() == OutputFormat::Fbx && !settings.is_colliders_only();
    if needs_fbx && !is_fbx(original.model) { Err(Cause::FbxNeedsFbx.into()) } else { Ok(()) }
}

/// By their paths under the output folder, with the model last.
pub fn files(
    original: &Original,
    glb: Vec<u8>,
    settings: &ModelSettings,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let Original { model, source, bytes, asset } = original;
    if settings.is_plain_copy() {
        return Ok(vec![(model.cooked_name(), glb)]);
    }
    let cooked = Imported::from_gltf(&glb, *source)?;
    let (mut files, bytes) = match (settings.format(), settings.is_colliders_only()) {
        (OutputFormat::Glb, _) => (Vec::new(), cooked.colliders_alone()?),
        (OutputFormat::Fbx, true) => (Vec::new(), fbx::colliders_alone(asset, &cooked)?),
        (OutputFormat::Fbx, false) => {
            (textures(original), fbx::with_colliders(bytes, asset, &cooked)?)
        }
    };
    files.push((settings.output_name(model), bytes));
    Ok(files)
}

/// An FBX names its textures from its own folder, so those that lie in or under that go with it.
fn textures(Original { model, source, .. }: &Original) -> Vec<(PathBuf, Vec<u8>)> {
    let is_below =
        |path: &String| Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
    let paths = source.references().into_keys().filter(is_below);
    paths
        .filter_map(|path| Some((model.name.with_file_name(&path), source.read(&path).ok()?)))
        .collect()
}
