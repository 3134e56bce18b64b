//! Finds the files that a URDF names, without ROS.

use forge_asset::Result;

use crate::Files;
use crate::paths::{first_found, spellings};

/// How far above the model a package may lie. ROS has it at `package/urdf/`, or a level or two deeper.
const MOST_LEVELS_UP: usize = 4;
const PACKAGE_SCHEMES: [&str; 2] = ["package://", "model://"];

/// The paths that a name may stand for, from the model's folder, the likeliest first.
///
/// `package://arm/meshes/base.stl` is sought as `arm/meshes/base.stl` in each folder above the model, and then as
/// `meshes/base.stl`, since a package's folder need not have its name.
pub fn candidates(written: &str) -> Vec<String> {
    spellings(written).into_iter().flat_map(places_of).collect()
}

fn places_of(path: String) -> Vec<String> {
    let Some(in_workspace) = PACKAGE_SCHEMES.iter().find_map(|scheme| path.strip_prefix(scheme))
    else {
        if path.starts_with('/') || path.contains(':') {
            return [vec![path.clone()], in_own_package(&path)].concat();
        }
        // PyBullet's models name their meshes from the folder above.
        let above = format!("../{path}");
        return vec![path, above];
    };
    let in_package = in_workspace.split_once('/').map(|(_, rest)| rest);
    let above =
        |rest| (0..=MOST_LEVELS_UP).map(move |levels| format!("{}{rest}", "../".repeat(levels)));
    [in_workspace].into_iter().chain(in_package).flat_map(above).collect()
}

/// xacro writes out the paths of the machine that it ran on. Their ends still lead from the package's folder.
fn in_own_package(absolute: &str) -> Vec<String> {
    let ends = absolute.rmatch_indices('/').map(|(at, _)| &absolute[at + 1..]);
    let ends = Vec::from_iter(ends.take(MOST_LEVELS_UP));
    let above = |end| (0..=2).map(move |levels| format!("{}{end}", "../".repeat(levels)));
    ends.into_iter().rev().flat_map(above).collect()
}

/// The path that led to the file, and its bytes.
pub fn find(written: &str, files: &dyn Files) -> Result<(String, Vec<u8>)> {
    match first_found(&candidates(written), files) {
        Err(forge_asset::Error { cause: forge_asset::Cause::Unreadable(_), .. })
            if PACKAGE_SCHEMES.iter().any(|scheme| written.trim().starts_with(scheme)) =>
        {
            Err(forge_asset::Cause::PackageNotFound.into())
        }
        found => found,
    }
}
