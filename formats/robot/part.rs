//! Shapes as a robot's files have them. MuJoCo holds vertices in f32 and places in f64, so each mesh is centred on
//! its own origin, and its geom says where that is.

use std::sync::Arc;

use forge_asset::Shape;
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DQuat, DVec2, DVec3};
use rustc_hash::FxHashMap;

use super::model::{Dialect, Y_TO_Z};
use super::volume::solid_hull;

/// In m². MuJoCo refuses a mesh of less than `mjMINVAL`, 1e-15, and counts no face that is smaller,
/// so this leaves room for a thousand faces.
const LEAST_ART_AREA: f64 = 1e-12;
/// How far the hull of a stretched or tapered primitive may stray from it, as a share of its half
/// diagonal. That is the default tolerance, 0.25% of the whole one.
const TESSELLATION_ERROR: f64 = 0.005;

/// MuJoCo wants as many, even of one triangle.
const LEAST_VERTICES: usize = 4;

pub struct Part {
    /// From its body's origin.
    pub position: DVec3,
    pub shape: PartShape,
    /// Its mesh is to collide as it is drawn.
    pub is_concave: bool,
    /// For each corner of each face of textured art, from the image's lower left.
    pub uvs: Vec<[DVec2; 3]>,
}

/// How a part of the art looks.
#[derive(Clone, Default)]
pub struct Paint {
    pub colour: Option<[f64; 4]>,
    /// MuJoCo reads no other kind of image.
    pub png: Option<Arc<[u8]>>,
}

pub enum PartShape {
    Mesh(Mesh),
    /// With half sizes, as in MJCF. Round ones lie along Z.
    Primitive {
        kind: &'static str,
        size: Vec<f64>,
        rotation: DQuat,
    },
}

impl Part {
    fn new(position: DVec3, shape: PartShape) -> Self {
        Self { position, shape, is_concave: false, uvs: Vec::new() }
    }

    /// `None` if there is nothing to see. `uvs` are for each face, or none.
    pub fn of_art(mut art: Mesh, mut uvs: Vec<[DVec2; 3]>) -> Option<Self> {
        let mut has_area = art.triangles().map(|face| face.has_area());
        uvs.retain(|_| has_area.next() == Some(true));
        drop(has_area);
        let mut faces = std::mem::take(&mut art.faces);
        faces.retain(|&face| art.triangle(face).has_area());
        let (mesh, position) = Mesh { faces, ..art }.compacted().centred();
        let area: f64 = mesh.triangles().map(|triangle| triangle.area()).sum();
        (area >= LEAST_ART_AREA)
            .then_some(Self { uvs, ..Self::new(position, PartShape::Mesh(mesh)) })
    }

    /// `None`, with a warning, if the format has no such shape.
    pub fn of_shape(
        label: &str,
        (shape, placement): (&Shape, DAffine3),
        dialect: Dialect,
        warnings: &mut Vec<String>,
    ) -> Option<Self> {
        let format = dialect.name();
        let outline = match shape {
            Shape::Hull(hull) => hull.boundary.clone(),
            Shape::Primitive(primitive) => {
                let is_known = dialect == Dialect::Mjcf || primitive.name() != "capsule";
                if let Some(shape) =
                    primitive.placed(placement.matrix3).and_then(native).filter(|_| is_known)
                {
                    return Some(Self::new(placement.translation, shape));
                }
                primitive.tessellate(TESSELLATION_ERROR * primitive.half_extents().length()).0
            }
            Shape::Mesh(mesh) if dialect == Dialect::Urdf => {
                let part = Self::of_art(Mesh::clone(mesh).transformed(placement), Vec::new())?;
                return Some(Self { is_concave: true, ..part });
            }
            Shape::Mesh(_) | Shape::Plane { .. } => {
                let kind = shape.name();
                warnings.push(format!(
                    "{label} is left out of the {format}, which has no such {kind}; delete it and cook again"
                ));
                return None;
            }
        };
        let (outline, position) = outline.transformed(placement).centred();
        let Some(solid) = solid_hull(&outline.vertices) else {
            warnings
                .push(format!("{label} is left out of the {format}, as f32 cannot hold its hull"));
            return None;
        };
        if solid.is_enlarged {
            warnings
                .push(format!("{label} is too small for MuJoCo, and is enlarged in the {format}"));
        }
        Some(Self::new(position, PartShape::Mesh(solid.mesh)))
    }
}

/// `None` for a shape that is tapered, or has a size of zero.
fn native((primitive, rotation): (Primitive, DQuat)) -> Option<PartShape> {
    // MuJoCo's round shapes lie along Z.
    let along_z = rotation * DQuat::from_mat3(&Y_TO_Z).inverse();
    let (size, rotation) = match primitive {
        Primitive::Box { size } => ((size / 2.0).to_array().to_vec(), rotation),
        Primitive::Sphere { radius } => (vec![radius], rotation),
        Primitive::Capsule { height, radius_bottom, radius_top }
        | Primitive::Cylinder { height, radius_bottom, radius_top } => {
            (radius_bottom == radius_top).then(|| (vec![radius_top, height / 2.0], along_z))?
        }
    };
    let has_volume = size.iter().all(|&length| length > 0.0);
    has_volume.then_some(PartShape::Primitive { kind: primitive.name(), size, rotation })
}

/// The text of an OBJ file. `uvs` are for each face, or none.
pub fn obj(mesh: &Mesh, uvs: &[[DVec2; 3]]) -> Vec<u8> {
    let vertices = mesh.vertices.iter().cycle().take(mesh.vertices.len().max(LEAST_VERTICES));
    let mut text: String =
        vertices.map(|vertex| format!("v {} {} {}\n", vertex.x, vertex.y, vertex.z)).collect();
    let mut numbers = FxHashMap::default();
    let mut faces = String::new();
    for (index, face) in mesh.faces.iter().enumerate() {
        faces.push('f');
        for (corner, vertex) in face.iter().enumerate() {
            faces += &format!(" {}", vertex + 1);
            let Some(uv) = uvs.get(index).map(|uvs| uvs[corner].as_vec2()) else { continue };
            let next = numbers.len() + 1;
            let number = *numbers.entry(uv.to_array().map(f32::to_bits)).or_insert(next);
            if number == next {
                text += &format!("vt {} {}\n", uv.x, uv.y);
            }
            faces += &format!("/{number}");
        }
        faces.push('\n');
    }
    (text + &faces).into_bytes()
}
