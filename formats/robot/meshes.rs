//! The mesh files of a robot: STL, OBJ, PLY, COLLADA, glTF and MuJoCo's MSH.

use std::sync::{Arc, OnceLock};

use forge_asset::additions::MassProperties;
use forge_asset::{Hull, Locate, OrInvalid, Result, decline, require};
use forge_geometry::{Mesh, convex_hull, reduced_hull};
use glam::Vec3;

use super::inertia::{self, MeshInertia};
use crate::convert::Budget;
use crate::{Files, Imported, collada, obj, ply, stl};

/// A mesh at its scale, which any number of geoms share.
pub struct GeomMesh {
    pub triangles: Arc<Mesh>,
    inertia: MeshInertia,
    /// Of its hull.
    most_vertices: Option<usize>,
    hull: OnceLock<Arc<Hull>>,
}

impl GeomMesh {
    pub(crate) fn new(mesh: Mesh, inertia: MeshInertia, most_vertices: Option<usize>) -> Self {
        Self { triangles: Arc::new(mesh), inertia, most_vertices, hull: OnceLock::new() }
    }

    pub fn hull(&self) -> Arc<Hull> {
        let build = || {
            let reduced =
                |most| Some(Arc::new(reduced_hull(&self.triangles.vertices, most, 0.0)?.0));
            let written = self.most_vertices.and_then(reduced);
            Arc::new(Hull::of(written.unwrap_or_else(|| self.triangles.clone())))
        };
        self.hull.get_or_init(build).clone()
    }

    pub(crate) fn at_unit_density(&self) -> MassProperties {
        match self.inertia {
            MeshInertia::Convex => inertia::of_mesh(&self.hull().boundary, self.inertia),
            _ => inertia::of_mesh(&self.triangles, self.inertia),
        }
    }
}

/// In lower case.
pub fn extension(path: &str) -> String {
    path.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase())
}

/// `files` are those beside it. It stays in its own axes, whichever way its format says is up.
pub fn decode(extension: &str, bytes: &[u8], files: &dyn Files) -> Result<Mesh> {
    match extension {
        "stl" => stl::mesh(bytes),
        "obj" => obj::mesh(bytes),
        "ply" => ply::mesh(bytes),
        "dae" => collada::mesh(bytes),
        "glb" | "gltf" => gltf(bytes, files),
        "msh" => msh(bytes).at(|| "as MuJoCo's MSH"),
        _ => decline!(
            "forge reads a robot's meshes as STL, OBJ, PLY, COLLADA, glTF or MSH; convert it to one"
        ),
    }
}

fn gltf(bytes: &[u8], files: &dyn Files) -> Result<Mesh> {
    let asset = Imported::from_gltf(bytes, files)?.asset;
    let (mut all, mut budget) = (Mesh::default(), Budget::default());
    for piece in asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)) {
        budget.spend(size_of_val(&*piece.mesh.vertices) + size_of_val(&*piece.mesh.faces))?;
        all.append(&Mesh::clone(&piece.mesh).transformed(piece.world));
    }
    require!(!all.faces.is_empty(), "it holds no faces; export the model as a polygon mesh");
    Ok(all)
}

/// Points without faces stand for their hull.
pub fn of_points(coordinates: &[f32], corners: &[u32]) -> Result<Mesh> {
    let points = coordinates.as_chunks::<3>().0.iter();
    let vertices = Vec::from_iter(points.map(|&point| Vec3::from(point).as_dvec3()));
    require!(vertices.iter().all(|vertex| vertex.is_finite()), "a vertex is not finite");
    if corners.is_empty() {
        return convex_hull(&vertices)
            .or_invalid(|| "it has no faces, and its points have no volume");
    }
    let count = vertices.len();
    require!(
        corners.iter().all(|&it| (it as usize) < count),
        "a face names a vertex that it lacks"
    );
    Ok(Mesh { vertices, faces: corners.as_chunks().0.to_vec() })
}

/// Four counts, and then that many positions, normals, texture coordinates and faces, all in words of 32 bits.
fn msh(bytes: &[u8]) -> Result<Mesh> {
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    let (counts, data) = words.split_first_chunk::<4>().or_invalid(|| "it has no header")?;
    let [positions, normals, uvs, faces] = counts.map(|count| count as usize);
    let faces_start = 3 * positions + 3 * normals + 2 * uvs;
    require!(data.len() == faces_start + 3 * faces, "its length is not what its header says");
    let coordinates = Vec::from_iter(data[..3 * positions].iter().map(|&it| f32::from_bits(it)));
    of_points(&coordinates, &data[faces_start..])
}
