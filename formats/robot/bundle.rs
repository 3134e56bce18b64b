//! The files that a written robot needs, in one folder beside it.

use std::collections::BTreeMap;

use forge_asset::{Cause, Error, Locate, Result};
use forge_geometry::Mesh;
use glam::DVec2;

use super::part::{Paint, obj};
use crate::paths::normalised;
use crate::xml::{numbers_text, printable};

/// In hexadecimal. Two files share a fingerprint once in four billion times.
const FINGERPRINT_DIGITS: usize = 8;

pub struct Written {
    /// By their paths from the model's folder. The model comes last, after all that it names.
    pub files: Vec<(String, Vec<u8>)>,
    pub warnings: Vec<String>,
}

pub struct Bundle {
    /// The model's file name, and that without its extension.
    name: String,
    pub stem: String,
    files: BTreeMap<String, Vec<u8>>,
    pub warnings: Vec<String>,
}

impl Bundle {
    pub fn new(name: &str) -> Self {
        let stem = printable(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        Self { name: name.into(), stem, files: BTreeMap::new(), warnings: Vec::new() }
    }

    /// Returns its new path. Files keep their folders, so that a mesh still finds its materials and textures.
    pub fn copy(&mut self, path: &str, bytes: Vec<u8>) -> String {
        let folder = format!("{}_meshes", self.stem);
        let path = normalised(&printable(path)).replace(':', "");
        let mut parts =
            Vec::from_iter(path.split('/').skip_while(|part| *part == ".." || *part == folder));
        if path.starts_with('/') {
            // Its last folder and its name say nothing of the machine.
            parts.drain(..parts.len().saturating_sub(2).max(1));
        }
        let mut copy = format!("{folder}/{}", parts.join("/"));
        if self.files.get(&copy).is_some_and(|other| *other != bytes) {
            copy = format!("{folder}/{}/{}", fingerprint(&bytes), parts.join("/"));
        }
        self.files.insert(copy.clone(), bytes);
        copy
    }

    /// `None`, with a warning, for a file that is not there. The source does not load with it either.
    pub fn copy_found(
        &mut self,
        written: &str,
        found: Result<(String, Vec<u8>)>,
    ) -> Result<Option<String>> {
        match found {
            Ok((path, bytes)) => Ok(Some(self.copy(&path, bytes))),
            Err(Error { cause: Cause::Unreadable(error), .. })
                if error.kind() == std::io::ErrorKind::NotFound =>
            {
                self.warnings.push(format!("{written} is missing, and is named as it was"));
                Ok(None)
            }
            Err(error) => Err(error).at(|| written),
        }
    }

    /// Returns a name that no other mesh has, and its path.
    pub fn add_mesh(&mut self, mesh: &Mesh) -> [String; 2] {
        let bytes = obj(mesh, &[]);
        let name = format!("mesh-{}", fingerprint(&bytes));
        let path = self.copy(&format!("{name}.obj"), bytes);
        [format!("{}_{name}", self.stem), path]
    }

    /// At this very path from the model's folder.
    pub fn put(&mut self, path: String, bytes: Vec<u8>) {
        self.files.insert(path, bytes);
    }

    /// An OBJ with its material and its texture. Returns the paths of the mesh and the texture.
    pub fn add_painted(&mut self, mesh: &Mesh, uvs: &[[DVec2; 3]], paint: &Paint) -> [String; 2] {
        let texture = paint.png.as_deref().unwrap_or_default();
        let texture_name = format!("texture-{}.png", fingerprint(texture));
        let colour = numbers_text(&paint.colour.unwrap_or([1.0; 4])[..3]);
        let library = format!("newmtl paint\nKd {colour}\nmap_Kd {texture_name}\n").into_bytes();
        let library_name = format!("paint-{}.mtl", fingerprint(&library));
        let header = format!("mtllib {library_name}\nusemtl paint\n").into_bytes();
        let bytes = [header, obj(mesh, uvs)].concat();
        self.copy(&library_name, library);
        let mesh_name = format!("mesh-{}.obj", fingerprint(&bytes));
        [self.copy(&mesh_name, bytes), self.copy(&texture_name, texture.to_vec())]
    }

    pub fn finish(self, model: Vec<u8>) -> Written {
        let files = self.files.into_iter().chain([(self.name, model)]).collect();
        Written { files, warnings: self.warnings }
    }
}

fn fingerprint(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..FINGERPRINT_DIGITS].into()
}
