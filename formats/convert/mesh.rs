//! Polygons with attributes at each corner, to indexed triangles grouped by material.

use forge_asset::{Result, limits, require};
use forge_geometry::Aabb;
use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::triangulate::triangulate;

/// What a corner counts against the [`Budget`]: a position, a normal and an index, as glTF stores them.
const CORNER_BYTES: usize = 28;
/// Unreal, Unity and Blender each take eight in all.
pub const MOST_OTHER_UV_SETS: usize = 7;

#[derive(Clone, Default)]
pub struct Vertex {
    pub position: DVec3,
    /// Of any length.
    pub normal: Option<Vec3>,
    /// From the image's lower left corner, as every format but glTF has it.
    pub uv: Option<Vec2>,
    pub colour: Option<Vec4>,
    pub more: Option<Box<More>>,
}

/// What few vertices have, and the others need no room for.
#[derive(Clone, Default)]
pub struct More {
    /// In the sets after the first, such as a lightmap's.
    pub uvs: Vec<Vec2>,
    /// Indices into the mesh's joints, the heaviest first. The weights sum to one.
    pub influences: Vec<(u16, f32)>,
}

impl More {
    pub fn if_any(self) -> Option<Box<Self>> {
        (!self.uvs.is_empty() || !self.influences.is_empty()).then(|| Box::new(self))
    }

    fn bits(&self) -> Box<[u32]> {
        let uvs = self.uvs.iter().flat_map(|uv| uv.to_array().map(f32::to_bits));
        let influences = self.influences.iter().flat_map(|it| [it.0.into(), it.1.to_bits()]);
        uvs.chain(influences).collect()
    }
}

/// A bone of a skinned mesh.
pub struct Joint {
    /// The [`Node::id`](super::Node::id) of the bone.
    pub node_id: u32,
    pub mesh_to_bone: DAffine3,
}

/// The bits of a vertex's position, and of its other attributes.
type VertexKey = ([u64; 3], [u32; 9], Option<Box<[u32]>>);

impl Vertex {
    fn key(&self) -> VertexKey {
        let [x, y, z] = self.normal.unwrap_or(Vec3::NAN).to_array();
        let [u, v] = self.uv.unwrap_or(Vec2::NAN).to_array();
        let [red, green, blue, alpha] = self.colour.unwrap_or(Vec4::NAN).to_array();
        let attributes = [x, y, z, u, v, red, green, blue, alpha];
        let more = self.more.as_deref().map(More::bits);
        (self.position.to_array().map(f64::to_bits), attributes.map(f32::to_bits), more)
    }
}

/// The triangles of one material. There is at least one.
pub struct Primitive {
    pub material: Option<usize>,
    /// In the order of their first use.
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

pub struct Mesh {
    pub name: String,
    pub primitives: Vec<Primitive>,
    /// None, unless it is skinned.
    pub joints: Vec<Joint>,
}

impl Mesh {
    /// Under a mirror, the faces still point outwards.
    pub fn transform(&mut self, map: DAffine3) {
        if map == DAffine3::IDENTITY {
            return;
        }
        self.joints.iter_mut().for_each(|joint| joint.mesh_to_bone *= map.inverse());
        let determinant = map.matrix3.determinant();
        let normal_map = (determinant != 0.0).then(|| map.matrix3.inverse().transpose());
        let turned = |normal: Vec3| Some((normal_map? * normal.as_dvec3()).normalize_or_zero());
        for primitive in &mut self.primitives {
            for vertex in &mut primitive.vertices {
                vertex.position = map.transform_point3(vertex.position);
                vertex.normal = vertex.normal.and_then(turned).map(|normal| normal.as_vec3());
            }
            if determinant < 0.0 {
                primitive.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
        }
    }

    /// Some exporters write a whole group twice.
    pub fn drop_repeated_triangles(&mut self) {
        for primitive in &mut self.primitives {
            let mut seen = FxHashSet::default();
            primitive.triangles.retain(|&triangle| seen.insert(triangle));
        }
    }

    pub fn bounds(&self) -> Aabb {
        let vertices = self.primitives.iter().flat_map(|primitive| &primitive.vertices);
        Aabb::around(vertices.map(|vertex| vertex.position))
    }
}

#[derive(Default)]
pub struct MeshBuilder {
    primitives: Vec<Primitive>,
    primitive_of_material: FxHashMap<Option<usize>, usize>,
    /// For each primitive.
    vertex_indices: Vec<FxHashMap<VertexKey, u32>>,
}

impl MeshBuilder {
    /// `corners` holds the outline and then the holes, each of which begins at one of `hole_starts`.
    pub fn add_polygon(
        &mut self,
        material: Option<usize>,
        corners: &[Vertex],
        hole_starts: &[usize],
        budget: &mut Budget,
    ) -> Result<()> {
        limits::POLYGON_CORNERS.check(corners.len() as u64)?;
        budget.spend(CORNER_BYTES * corners.len())?;
        let points: Vec<DVec3> = corners.iter().map(|corner| corner.position).collect();
        require!(
            points.iter().all(|point| point.abs().cmple(DVec3::splat(limits::COORDINATE)).all()),
            "a vertex is not a finite number within the limit of {:e}; export the model again",
            limits::COORDINATE
        );
        for triangle in triangulate(&points, hole_starts) {
            self.add_triangle(material, triangle.map(|corner| corners[corner].clone()));
        }
        Ok(())
    }

    fn add_triangle(&mut self, material: Option<usize>, corners: [Vertex; 3]) {
        let index = *self.primitive_of_material.entry(material).or_insert_with(|| {
            self.primitives.push(Primitive { material, vertices: vec![], triangles: vec![] });
            self.vertex_indices.push(FxHashMap::default());
            self.primitives.len() - 1
        });
        let Primitive { vertices, triangles, .. } = &mut self.primitives[index];
        triangles.push(corners.map(|corner| {
            *self.vertex_indices[index].entry(corner.key()).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u32 - 1
            })
        }));
    }

    pub fn finish(self, name: &str) -> Mesh {
        Mesh { name: name.into(), primitives: self.primitives, joints: Vec::new() }
    }
}
