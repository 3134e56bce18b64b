//! Keeps a cook from replacing a file that forge did not write.

use std::path::{Path, PathBuf};

use forge_formats::{Format, Standing, gltf};

use super::cache::{Cache, Receipt};
use crate::error::{Cause, Result};
use crate::files::{self, hash};
use crate::ownership::FileKind;
use crate::paths::slashed;

/// `outputs` are those of one model, by their paths under the output folder. `earlier` is the receipt of its last cook.
pub fn refuse(
    cache: &Cache,
    outputs: &[(PathBuf, Vec<u8>)],
    earlier: Option<&Receipt>,
) -> Result<()> {
    // Meshes and textures hold no mark. They are forge's if the description that names them is.
    let is_cooked_robot = |(name, _): &(PathBuf, _)| {
        kind_of(name) == Some(FileKind::Robot) && FileKind::Robot.is_at(&cache.path_of(name))
    };
    let has_own_meshes = outputs.iter().any(is_cooked_robot);
    for (name, new) in outputs {
        let path = cache.path_of(name);
        let Ok(old) = files::read(&path) else { continue };
        let noted = earlier.and_then(|receipt| receipt.outputs.get(&slashed(name)));
        let is_own = noted.is_some_and(|noted| *noted == Some(hash(&old)))
            || kind_of(name).map_or(has_own_meshes, |kind| kind.is_at(&path));
        let is_wreck =
            noted.is_some() && kind_of(name) == Some(FileKind::Model) && !gltf::is_whole(&old);
        let holds_nothing_more = || new.starts_with(&old) || gltf::differ_by_stamp_alone(&old, new);
        if !(is_own || is_wreck || holds_nothing_more()) {
            return Err(Cause::Foreign(cache.as_named(name)).into());
        }
    }
    Ok(())
}

/// `None` for a mesh or a texture.
fn kind_of(name: &Path) -> Option<FileKind> {
    let format = Format::of(name)?;
    match format.standing {
        _ if format.name == "FBX" => Some(FileKind::Fbx),
        Standing::Preferred => Some(FileKind::Model),
        Standing::Robot => Some(FileKind::Robot),
        Standing::Fallback => None,
    }
}
