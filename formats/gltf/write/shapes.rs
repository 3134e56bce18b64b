//! Writes collider shapes, each in a form that engines build faithfully at its place in the world.

use std::sync::Arc;

use forge_asset::Shape;
use forge_asset::additions::NewCollider;
use forge_asset::naming::COMPLEX_COLLISION;
use forge_geometry::{Mesh, Primitive, Transform, axis_lengths, is_rotation};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::json::marked;
use super::{Output, prefixed};
use crate::gltf::document::entries;

const OMI_SHAPES: [&str; 3] = ["extensions", "OMI_physics_shape", "shapes"];
const KHR_SHAPES: [&str; 3] = ["extensions", "KHR_implicit_shapes", "shapes"];
/// The targets of buffer views.
pub(super) const VERTEX_DATA: u32 = 34962;
const INDEX_DATA: u32 = 34963;
/// Jolt builds a hull to a thousandth of its own unit, and drops triangles under a millionth of a square
/// one. Up to these scales, that stays a millimetre, and a sliver of 4 mm.
const MOST_HULL_SCALE: f64 = 1.0;
const MOST_MESH_SCALE: f64 = 4.0;
/// A shape that is all but flattened is baked, since Jolt takes a scale near zero for an error.
const MOST_STRETCH: f64 = 1000.0;

/// How much of a shape's scale goes into its vertices. A mirror and a shear always do: Godot Physics
/// turns a mirrored mesh inside out, and Jolt has no shear.
#[derive(Clone, Copy, PartialEq)]
pub enum Scaling {
    /// All of it.
    Baked,
    /// A power of two, which is exact in f32 and lets instances of like size share a mesh.
    Shared,
}

/// Writes each distinct mesh once.
pub struct ShapeWriter {
    /// By a mesh's allocation and the bits of what is baked into it.
    meshes: FxHashMap<(*const Mesh, [u32; 9]), usize>,
    /// Likewise, with the bits of its place.
    prefixed: FxHashMap<(*const Mesh, [u32; 12]), usize>,
    /// A collider node's extensions, by its mesh and whether that is a hull.
    declared: FxHashMap<(usize, bool), Value>,
}

impl ShapeWriter {
    /// Godot looks an `OMI_collider`'s index up among the `OMI_physics_shape`s once there are any, so
    /// that list starts with copies of them.
    pub fn new(output: &mut Output) -> Self {
        let extensions = &output.json["extensions"];
        if extensions["OMI_physics_shape"].is_null() {
            let old = entries(&extensions["OMI_collider"]["colliders"]).to_vec();
            for shape in old.into_iter().filter(Value::is_object) {
                output.push(&OMI_SHAPES, marked(shape));
                output.declare("OMI_physics_shape");
            }
        }
        let (meshes, prefixed, declared) = Default::default();
        Self { meshes, prefixed, declared }
    }

    /// The extensions and the transform of a collider's node, under a parent that is at `parent`.
    pub fn declare(
        &mut self,
        output: &mut Output,
        collider: &NewCollider,
        parent: DAffine3,
        scaling: Scaling,
    ) -> (Value, Transform) {
        if let Shape::Primitive(primitive) = &collider.shape
            && let Some((primitive, local)) = placed_primitive(primitive, collider.world, parent)
        {
            return (output.primitive_collider(&primitive), local);
        }
        let is_hull = !matches!(collider.shape, Shape::Mesh(_));
        let (mesh, local) = self.mesh(output, collider, parent, scaling);
        let declared = self.declared.entry((mesh, is_hull));
        (declared.or_insert_with(|| output.mesh_collider(mesh, is_hull)).clone(), local)
    }

    /// The index of a mesh that holds the collider's shape at `place` in a node that is at `frame`, and the name for that node. The mesh
    /// has that name too, or that of the first copy.
    pub fn prefixed(
        &mut self,
        output: &mut Output,
        collider: &NewCollider,
        place: DAffine3,
        frame: DAffine3,
        numbered: &str,
    ) -> (usize, String) {
        let name = |prefix: &str| match collider.shape {
            Shape::Mesh(_) => format!("{numbered}{COMPLEX_COLLISION}"),
            _ => format!("{prefix}_{numbered}"),
        };
        let allocation = match &collider.shape {
            Shape::Mesh(mesh) => Some(Arc::as_ptr(mesh)),
            Shape::Hull(hull) => Some(Arc::as_ptr(&hull.written)),
            Shape::Primitive(_) | Shape::Plane { .. } => None,
        };
        let key =
            allocation.map(|it| (it, place.to_cols_array().map(|at| (at as f32 + 0.0).to_bits())));
        if let Some(&known) = key.and_then(|key| self.prefixed.get(&key)) {
            return (known, name("UCX"));
        }
        let (mut prefix, mesh) = prefixed::mesh_of(&collider.shape, place);
        // A stretched node would leave the engine's round shape round.
        let lengths = axis_lengths(frame.matrix3);
        if prefix != "UBX" && lengths.max_element() > (1.0 + 1e-6) * lengths.min_element() {
            prefix = "UCX";
        }
        let index = output.add_mesh(&with_baked(&mesh, DMat3::IDENTITY));
        output.json["meshes"][index]["name"] = name(prefix).into();
        self.prefixed.extend(key.map(|key| (key, index)));
        (index, name(prefix))
    }

    /// The index of a mesh that holds the collider's shape, and the transform of its node.
    pub fn mesh(
        &mut self,
        output: &mut Output,
        collider: &NewCollider,
        parent: DAffine3,
        scaling: Scaling,
    ) -> (usize, Transform) {
        let (mesh, most_scale) = match &collider.shape {
            Shape::Mesh(mesh) => (mesh, MOST_MESH_SCALE),
            Shape::Hull(hull) => (&hull.written, MOST_HULL_SCALE),
            other => {
                let (baked, local) = split_placement(collider.world, parent, Scaling::Baked, 1.0);
                return (output.add_mesh(&with_baked(&tessellated(other), baked)), local);
            }
        };
        let (baked, local) = split_placement(collider.world, parent, scaling, most_scale);
        let key =
            (Arc::as_ptr(mesh), baked.to_cols_array().map(|entry| (entry as f32 + 0.0).to_bits()));
        let index =
            self.meshes.entry(key).or_insert_with(|| output.add_mesh(&with_baked(mesh, baked)));
        (*index, local)
    }
}

/// In metres where the parent allows. `None` if it is sheared.
fn placed_primitive(
    primitive: &Primitive,
    world: DAffine3,
    parent: DAffine3,
) -> Option<(Primitive, Transform)> {
    let in_metres = primitive.placed(world.matrix3).and_then(|(scaled, rotation)| {
        let rigid = DAffine3::from_rotation_translation(rotation, world.translation);
        Some((scaled, relative_to(parent, rigid)?))
    });
    in_metres.or_else(|| Some((*primitive, relative_to(parent, world)?)))
}

fn tessellated(shape: &Shape) -> Mesh {
    match shape {
        // Only boxes come here from a cook; a hundredth is for round shapes from elsewhere.
        Shape::Primitive(primitive) => {
            primitive.tessellate(0.01 * primitive.half_extents().length()).0
        }
        other => Mesh::rectangle(other.bounds().size().x, other.bounds().size().z),
    }
}

/// Divides a shape's placement between its vertices and its node.
fn split_placement(
    world: DAffine3,
    parent: DAffine3,
    scaling: Scaling,
    most_scale: f64,
) -> (DMat3, Transform) {
    let with = |baked: DMat3| {
        Some((baked, relative_to(parent, world * DAffine3::from_mat3(baked.inverse()))?))
    };
    let preferred = match (scaling, Transform::of(world)) {
        (Scaling::Shared, Some(Transform { scale, .. }))
            if scale.abs().max_element() < MOST_STRETCH * scale.abs().min_element() =>
        {
            let excess = scale.abs().max_element() / most_scale;
            let doublings = (libm::log2(excess) - 1e-6).ceil().max(0.0);
            DMat3::from_diagonal(scale.signum() * libm::exp2(doublings))
        }
        (_, Some(Transform { scale, .. })) => DMat3::from_diagonal(scale),
        (_, None) => DMat3::from_quat(Transform::nearest(world).rotation.inverse()) * world.matrix3,
    };
    with(preferred).or_else(|| with(DMat3::IDENTITY)).unwrap_or_else(|| {
        let local = parent.inverse() * world;
        (local.matrix3, Transform { translation: local.translation, ..Transform::IDENTITY })
    })
}

/// `None` if that would shear.
fn relative_to(parent: DAffine3, world: DAffine3) -> Option<Transform> {
    let local = parent.inverse() * world;
    let transform = Transform::of(local)?;
    Some(if is_rotation(local.matrix3) {
        Transform { scale: DVec3::ONE, ..transform }
    } else {
        transform
    })
}

fn with_baked(mesh: &Mesh, baked: DMat3) -> Mesh {
    let mut mesh = mesh.clone().transformed(DAffine3::from_mat3(baked));
    mesh.vertices.iter_mut().for_each(|vertex| *vertex = vertex.as_vec3().as_dvec3());
    mesh
}

impl Output {
    fn mesh_collider(&mut self, mesh: usize, is_hull: bool) -> Value {
        let kind = if is_hull { "convex" } else { "trimesh" };
        self.collider(
            json!({"type": kind, kind: {"mesh": mesh}}),
            json!({"mesh": mesh, "convexHull": is_hull}),
        )
    }

    /// Godot reads only OMI's older `radius`, with a capsule's `height` from tip to tip. A cylinder can
    /// be written for both editions at once. A capsule cannot, and is written for Godot.
    fn primitive_collider(&mut self, primitive: &Primitive) -> Value {
        let khr = match *primitive {
            Primitive::Box { size } => json!({"size": size.to_array()}),
            Primitive::Sphere { radius } => json!({"radius": radius}),
            Primitive::Capsule { height, radius_bottom, radius_top }
            | Primitive::Cylinder { height, radius_bottom, radius_top } => {
                json!({"height": height, "radiusBottom": radius_bottom, "radiusTop": radius_top})
            }
        };
        let mut omi = khr.clone();
        let half = primitive.half_extents();
        match primitive {
            Primitive::Capsule { .. } => omi = json!({"height": 2.0 * half.y, "radius": half.x}),
            Primitive::Cylinder { .. } => omi["radius"] = half.x.into(),
            Primitive::Box { .. } | Primitive::Sphere { .. } => {}
        }
        let shape =
            |dimensions: Value| json!({"type": primitive.name(), primitive.name(): dimensions});
        let index = self.push_sealed(&KHR_SHAPES, &marked(shape(khr)));
        self.declare("KHR_implicit_shapes");
        self.collider(shape(omi), json!({"shape": index}))
    }

    /// A collider node's extensions.
    fn collider(&mut self, omi_shape: Value, khr_geometry: Value) -> Value {
        let shape = self.push_sealed(&OMI_SHAPES, &marked(omi_shape));
        for extension in ["KHR_physics_rigid_bodies", "OMI_physics_body", "OMI_physics_shape"] {
            self.declare(extension);
        }
        json!({
            "OMI_physics_body": {"collider": {"shape": shape}},
            "KHR_physics_rigid_bodies": {"collider": {"geometry": khr_geometry}},
        })
    }

    pub(super) fn add_mesh(&mut self, mesh: &Mesh) -> usize {
        let bounds = forge_geometry::Aabb::around(mesh.vertices.iter().copied());
        let floats = mesh.vertices.iter().flat_map(|vertex| vertex.as_vec3().to_array());
        let bytes: Vec<u8> = floats.flat_map(f32::to_le_bytes).collect();
        let accessor = json!({
            "componentType": 5126, "count": mesh.vertices.len(), "type": "VEC3",
            "min": bounds.min.to_array(), "max": bounds.max.to_array(),
        });
        let positions = self.add_accessor(accessor, &bytes, Some(VERTEX_DATA));
        let corners = mesh.faces.as_flattened();
        let (component, bytes): (u32, Vec<u8>) = if mesh.vertices.len() < usize::from(u16::MAX) {
            (5123, corners.iter().flat_map(|&corner| (corner as u16).to_le_bytes()).collect())
        } else {
            (5125, corners.iter().flat_map(|corner| corner.to_le_bytes()).collect())
        };
        let accessor =
            json!({"componentType": component, "count": corners.len(), "type": "SCALAR"});
        let indices = self.add_accessor(accessor, &bytes, Some(INDEX_DATA));
        let primitive = json!({"attributes": {"POSITION": positions}, "indices": indices});
        self.push(&["meshes"], marked(json!({"primitives": [primitive]})))
    }

    pub(super) fn add_accessor(
        &mut self,
        mut accessor: Value,
        bytes: &[u8],
        target: Option<u32>,
    ) -> usize {
        let mut view = self.store(bytes);
        target.into_iter().for_each(|target| view["target"] = target.into());
        accessor["bufferView"] = self.push(&["bufferViews"], marked(view)).into();
        self.push(&["accessors"], marked(accessor))
    }
}
