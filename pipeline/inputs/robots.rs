//! Finds which XML files of a folder are robots, and which mesh files belong to those.
//!
//! This only scans, so it also takes the files that forge's readers decline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use forge_formats::urdf;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::files;
use crate::paths::{folder_of, resolved};

/// The paths that one file names, as it writes them.
#[derive(Default)]
struct Paths {
    includes: Vec<String>,
    meshes: Vec<String>,
    mesh_folder: Option<String>,
    strips_folders: bool,
    /// It is no mere part of another file, such as its materials or one of its limbs.
    is_whole: bool,
    has_bodies: bool,
    has_shapes: bool,
}

pub struct Survey {
    pub robots: BTreeSet<PathBuf>,
    /// Resolved.
    pub meshes: BTreeSet<PathBuf>,
}

/// Only these files are opened.
pub fn survey(xml_files: &[PathBuf]) -> Survey {
    let scanned: BTreeMap<PathBuf, Paths> =
        xml_files.iter().filter_map(|file| Some((resolved(file), scan(file)?))).collect();
    let mut robots = BTreeSet::new();
    let mut meshes = BTreeSet::new();
    for file in xml_files {
        let main = &resolved(file);
        let parts = with_includes(main, &scanned);
        let has = |what: fn(&&Paths) -> bool| parts.iter().any(what);
        if parts.first().is_some_and(|it| it.is_whole)
            && has(|it| it.has_bodies)
            && has(|it| it.has_shapes)
        {
            robots.insert(file.clone());
        }
        // One file may set the folder for the meshes of another, from the folder of the main file.
        let mesh_folder = parts.iter().find_map(|part| part.mesh_folder.as_deref());
        let folder = folder_of(main).join(mesh_folder.unwrap_or_default());
        let strips_folders = parts.iter().any(|part| part.strips_folders);
        for written in parts.iter().flat_map(|part| &part.meshes) {
            let bare = written.rsplit('/').next().filter(|_| strips_folders);
            meshes.insert(resolved(&folder.join(bare.unwrap_or(written))));
        }
    }
    Survey { robots, meshes }
}

/// `main`, then all that it includes, each once.
fn with_includes<'a>(main: &Path, scanned: &'a BTreeMap<PathBuf, Paths>) -> Vec<&'a Paths> {
    let mut parts = Vec::new();
    let mut seen = BTreeSet::new();
    let mut waiting = vec![main.to_path_buf()];
    while let Some(file) = waiting.pop() {
        let Some(part) = scanned.get(&file).filter(|_| seen.insert(file.clone())) else { continue };
        parts.push(part);
        for include in &part.includes {
            let folders = [folder_of(main), folder_of(&file)];
            waiting.extend(folders.map(|folder| resolved(&folder.join(include))));
        }
    }
    parts
}

/// `None` for a file that is neither MJCF nor URDF. A damaged one counts as far as it can be read.
fn scan(file: &Path) -> Option<Paths> {
    let text = files::read_text(file).ok()?;
    let mut reader = Reader::from_str(&text);
    let mut elements = std::iter::from_fn(|| next_element(&mut reader));
    let is_whole = match elements.next()?.name().as_ref() {
        "mujoco" | "robot" => true,
        "mujocoinclude" => false,
        _ => return None,
    };
    let mut paths = Paths { is_whole, ..Paths::default() };
    for element in elements {
        let attribute = |name: &str| {
            let attribute = element.try_get_attribute(name).ok()??;
            Some(attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.replace('\\', "/"))
        };
        match element.name().as_ref() {
            "include" => paths.includes.extend(attribute("file")),
            "mesh" | "flexcomp" => {
                paths.meshes.extend(attribute("file"));
                paths
                    .meshes
                    .extend(attribute("filename").iter().flat_map(|it| urdf::candidates(it)));
            }
            "worldbody" | "link" => paths.has_bodies = true,
            "geom" | "geometry" => paths.has_shapes = true,
            "compiler" => {
                let folder = attribute("meshdir").or_else(|| attribute("assetdir"));
                paths.mesh_folder = folder.or(paths.mesh_folder);
                paths.strips_folders |= attribute("strippath").as_deref() == Some("true");
            }
            _ => {}
        }
    }
    Some(paths)
}

fn next_element<'a>(reader: &mut Reader<&'a [u8]>) -> Option<BytesStart<'a>> {
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) => return Some(element),
            Event::Eof => return None,
            _ => {}
        }
    }
}
