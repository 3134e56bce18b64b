//! Searches one folder for models.

use std::path::{Path, PathBuf};

use forge_formats::{FORMATS, Format, Standing};
use walkdir::{DirEntry, WalkDir};

use super::input::{Input, Root};
use super::places::Places;
use super::robots;
use crate::error::{Cause, Error};
use crate::paths::resolved;

/// The models in and under `folder`, by name. Hidden files, cooked copies and the meshes of robots are left out.
pub fn search(folder: &Path, places: Places, problems: &mut Vec<Error>) -> Vec<Input> {
    let root = Root::new(folder);
    let output = places.output.map(resolved);
    let output = output.as_deref();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_output = || entry.file_type().is_dir() && output == Some(&resolved(entry.path()));
        entry.depth() == 0 || !(is_hidden || is_output())
    };
    let input = |path: &Path, is_optional: bool| Input {
        is_optional,
        ..Input::new(root.clone(), path.strip_prefix(folder).unwrap_or(path).into())
    };
    let mut models = Vec::new();
    let mut xml_files: Vec<PathBuf> = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(error) => match error.path().filter(|path| is_harmless_link(path)) {
                Some(link) => link.into(),
                None => {
                    let place = error.path().unwrap_or(folder).display().to_string();
                    problems.push(Error::from(Cause::Search(error)).at(place));
                    continue;
                }
            },
        };
        match standing(&path) {
            Some(Standing::Robot) if is_macro(&path) => {}
            Some(Standing::Robot) => xml_files.push(path),
            Some(standing) => models.push(input(&path, standing == Standing::Fallback)),
            None => {}
        }
    }
    models.retain(|model| !model.holds_colliders_alone());
    let survey = robots::survey(&xml_files);
    if !survey.meshes.is_empty() {
        models.retain(|model| {
            !(model.is_optional && survey.meshes.contains(&resolved(&model.path())))
        });
    }
    // A cook for MuJoCo or URDF writes one of each.
    let has_twin = |robot: &PathBuf| robot.with_extension("glb").is_file();
    for file in xml_files.iter().filter(|file| !has_twin(file)) {
        let model = input(file, true);
        if survey.robots.contains(file) || places.know(&model) {
            models.push(model);
        }
    }
    for model in models.iter_mut().filter(|model| model.is_optional) {
        model.is_known = places.know(model);
    }
    if models.is_empty() {
        let cause = Cause::NoModelInFolder { extensions: searched_extensions() };
        problems.push(Error::from(cause).at(folder.display()));
    }
    models.sort_by(|a, b| a.name.cmp(&b.name));
    models
}

fn standing(path: &Path) -> Option<Standing> {
    Format::of(path).map(|format| format.standing)
}

/// Most xacro files are parts of others, and all must be expanded first.
fn is_macro(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xacro"))
}

/// A link that loops or dangles fails the search only if it is named as a preferred model. Otherwise it is
/// like any file that cannot be read.
fn is_harmless_link(path: &Path) -> bool {
    path.is_symlink() && standing(path) != Some(Standing::Preferred)
}

/// Such as ".glb, .gltf or .vrm".
fn searched_extensions() -> String {
    let extensions =
        FORMATS.iter().flat_map(|format| format.extensions).filter(|it| **it != "xacro");
    let mut names: Vec<String> = extensions.map(|extension| format!(".{extension}")).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}
