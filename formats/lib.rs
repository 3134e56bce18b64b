//! The file formats: a folder for each, with its reader and its writer, and a line in [`FORMATS`].
//!
//! Every cooked file is a GLB. So a reader of another format writes its model as glTF and imports that:
//! the model is validated in one place, and what is measured is what will be exported.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

mod assumptions;
mod bvh;
pub mod collada;
mod convert;
pub mod description;
pub mod fbx;
mod files;
pub mod gltf;
mod mjcf;
pub mod obj;
mod paths;
pub mod ply;
pub mod robot;
pub mod stl;
pub mod text;
mod urdf;
mod xml;

use std::path::Path;

use forge_asset::clip::Clip;
use forge_asset::skeleton::BoneNames;
use forge_asset::{Result, decline};

pub use self::gltf::Imported;
pub use assumptions::{Assumptions, UpAxis};
pub use files::{Files, NoFiles};

pub struct Format {
    pub name: &'static str,
    /// In lower case.
    pub extensions: &'static [&'static str],
    pub standing: Standing,
    pub read: fn(&[u8], &dyn Files, &Assumptions) -> Result<Imported>,
}

/// What becomes of a file that is found by searching a folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// It is a model, and wins over its namesakes in other formats.
    Preferred,
    /// It is a model if it has no preferred namesake and can be read.
    Fallback,
    /// As a fallback, if it describes a robot: most XML files do not. The meshes that it names are no models.
    Robot,
}

#[rustfmt::skip]
pub const FORMATS: &[Format] = &[
    Format { name: "glTF", extensions: &["glb", "gltf", "vrm"], standing: Standing::Preferred, read: gltf::read },
    Format { name: "FBX", extensions: &["fbx"], standing: Standing::Fallback, read: fbx::read },
    Format { name: "COLLADA", extensions: &["dae"], standing: Standing::Fallback, read: collada::read },
    Format { name: "OBJ", extensions: &["obj"], standing: Standing::Fallback, read: obj::read },
    Format { name: "STL", extensions: &["stl"], standing: Standing::Fallback, read: stl::read },
    Format { name: "PLY", extensions: &["ply"], standing: Standing::Fallback, read: ply::read },
    Format { name: "MJCF", extensions: &["xml"], standing: Standing::Robot, read: description::read },
    Format { name: "URDF", extensions: &["urdf", "xacro"], standing: Standing::Robot, read: description::read },
];

/// Formats that people bring and forge does not read: their extensions, their name, and what to export from them.
const UNREAD: [(&str, &str, &str); 7] = [
    ("usd usda usdc usdz", "USD", "glTF, or URDF for a robot"),
    ("sdf world", "SDFormat", "URDF"),
    ("step stp iges igs", "a CAD format", "glTF or STL"),
    ("blend", "Blender's own format", "glTF"),
    ("max 3ds", "a format of 3ds Max", "FBX"),
    ("ma mb", "Maya's own format", "FBX"),
    ("uasset", "Unreal's own format", "FBX"),
];

fn refuse_unread(extension: &str) -> Result<()> {
    let is_it = |(known, ..): &&(&str, &str, &str)| known.split(' ').any(|it| it == extension);
    if let Some((_, name, instead)) = UNREAD.iter().find(is_it) {
        decline!("it is {name}, which forge does not read; export it as {instead}");
    }
    Ok(())
}

impl Format {
    /// By the extension, in any case.
    pub fn of(path: &Path) -> Option<&'static Self> {
        let found = path.extension()?;
        FORMATS
            .iter()
            .find(|it| it.extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
    }
}

/// A file whose extension no format claims is read as glTF.
pub fn read(
    path: &Path,
    bytes: &[u8],
    files: &dyn Files,
    assumptions: &Assumptions,
) -> Result<Imported> {
    refuse_unread(&path.extension().unwrap_or_default().to_string_lossy().to_lowercase())?;
    let read = Format::of(path).map_or(gltf::read as _, |format| format.read);
    read(bytes, files, assumptions)
}

/// At least one. Each is named after the file and, if there are several, after its animation. A file that is
/// neither FBX nor BVH is read as glTF.
pub fn read_clips(
    path: &Path,
    bytes: &[u8],
    files: &dyn Files,
    bones: &BoneNames,
) -> Result<Vec<Clip>> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut clips = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("fbx") => fbx::clips(bytes, bones)?,
        Some("bvh") => vec![bvh::clip(&stem, bytes, bones)?],
        _ => gltf::clips(bytes, files, bones)?,
    };
    let is_alone = clips.len() == 1;
    for clip in &mut clips {
        clip.name = if is_alone { stem.to_string() } else { format!("{stem}/{}", clip.name) };
    }
    Ok(clips)
}
