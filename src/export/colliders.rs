//! Writes colliders as `KHR_physics_rigid_bodies` and `OMI_physics_body`, both on the same nodes.

use std::sync::Arc;

use glam::DQuat;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Output, Target, list_in, marked, member, place};
use crate::document::MARK;
use crate::geometry::{Mesh, Primitive};
use crate::physics::Body;
use crate::{Asset, Provenance, Shape, Transform};

const OMI_SHAPES: [&str; 3] = ["extensions", "OMI_physics_shape", "shapes"];
const KHR_SHAPES: [&str; 3] = ["extensions", "KHR_implicit_shapes", "shapes"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// The visible node that becomes its body.
    Node(usize),
    /// It is a root of this scene.
    Scene(usize),
}

impl Holder {
    /// What the names of its colliders start from.
    pub(super) fn stem(self, asset: &Asset) -> String {
        match self {
            Self::Node(node) => asset.label(node),
            Self::Scene(_) => "merged".into(),
        }
    }
}

#[derive(Clone)]
pub struct NewCollider {
    pub holder: Holder,
    pub placement: Transform,
    /// Vertices must be exact in f32. Colliders that share an allocation share one glTF mesh.
    pub shape: Shape,
    pub provenance: Provenance,
}

impl Output {
    pub fn add_colliders(
        &mut self,
        asset: &Asset,
        colliders: &[NewCollider],
        bodies: &[Body],
        target: Target,
    ) {
        if matches!(target, Target::Godot | Target::Unreal) {
            if !bodies.is_empty() {
                let engine = target.name();
                self.warnings.push(format!(
                    "names cannot say that a body is dynamic; make it so in {engine}"
                ));
            }
            return self.add_named_colliders(asset, colliders, target);
        }
        bodies.iter().for_each(|body| self.add_dynamic_body(body));
        let mut written: FxHashMap<*const Mesh, Value> = FxHashMap::default();
        for collider in colliders {
            let mut meshed = |mesh: &Arc<Mesh>, is_hull: bool| {
                written
                    .entry(Arc::as_ptr(mesh))
                    .or_insert_with(|| self.mesh_collider(mesh, is_hull))
                    .clone()
            };
            let extensions = match &collider.shape {
                Shape::Mesh(mesh) => meshed(mesh, false),
                Shape::Hull(hull) => meshed(&hull.written, true),
                Shape::Primitive(primitive) => self.primitive_collider(primitive),
                Shape::Plane { .. } => continue,
            };
            let stem = collider.holder.stem(asset);
            let mut node = json!({"name": format!("{stem}_collider")});
            place(&mut node, &collider.placement);
            node["extensions"] = extensions;
            node["extras"] = json!({MARK: collider.provenance});
            self.attach(node, collider.holder);
            if let Holder::Node(parent) = collider.holder {
                self.make_body(asset, parent);
            }
        }
    }

    pub(super) fn attach(&mut self, node: Value, holder: Holder) {
        let index = self.push(&["nodes"], node);
        let (pointer, list) = match holder {
            Holder::Node(parent) => (format!("/nodes/{parent}"), "children"),
            Holder::Scene(scene) => (format!("/scenes/{scene}"), "nodes"),
        };
        // A file without scenes shows every root as it is.
        if let Some(holder) = self.json.pointer_mut(&pointer) {
            list_in(holder, &[list]).push(index.into());
        }
    }

    fn add_dynamic_body(&mut self, body: &Body) {
        let mut motion = json!({});
        if let (Some(mass), Some(centre), Some(inertia)) =
            (body.mass, body.centre_of_mass, body.inertia)
        {
            motion = json!({
                "mass": mass,
                "centerOfMass": centre.to_array(),
                "inertiaDiagonal": inertia.moments.to_array(),
                "inertiaOrientation": DQuat::from_mat3(&inertia.axes).normalize().to_array(),
            });
        }
        let node = &mut self.json["nodes"][body.node];
        *member(node, &["extensions", "KHR_physics_rigid_bodies"]) =
            marked(json!({"motion": motion}));
        motion["type"] = "dynamic".into();
        *member(node, &["extensions", "OMI_physics_body"]) = marked(json!({"motion": motion}));
    }

    /// A node that is already part of someone's body stays so.
    fn make_body(&mut self, asset: &Asset, node: usize) {
        let is_body = |node: usize| {
            let extensions = &self.json["nodes"][node]["extensions"];
            let moves = |body: &Value| {
                body["motion"].is_object()
                    && (body["extras"][MARK].is_null() || body["motion"]["type"] == "dynamic")
            };
            moves(&extensions["OMI_physics_body"]) || moves(&extensions["KHR_physics_rigid_bodies"])
        };
        if !asset.lineage(node).any(is_body) {
            let body = member(&mut self.json["nodes"][node], &["extensions", "OMI_physics_body"]);
            if body.is_null() {
                *body = marked(json!({"motion": {"type": "static"}}));
            }
        }
    }

    fn mesh_collider(&mut self, mesh: &Mesh, is_hull: bool) -> Value {
        let mesh = self.add_mesh(mesh);
        let kind = if is_hull { "convex" } else { "trimesh" };
        self.collider(
            json!({"type": kind, kind: {"mesh": mesh}}),
            json!({"mesh": mesh, "convexHull": is_hull}),
        )
    }

    fn primitive_collider(&mut self, primitive: &Primitive) -> Value {
        let dimensions = match *primitive {
            Primitive::Box { size } => json!({"size": size.to_array()}),
            Primitive::Sphere { radius } => json!({"radius": radius}),
            Primitive::Capsule { height, radius_bottom, radius_top }
            | Primitive::Cylinder { height, radius_bottom, radius_top } => {
                json!({"height": height, "radiusBottom": radius_bottom, "radiusTop": radius_top})
            }
        };
        let shape = json!({"type": primitive.name(), primitive.name(): dimensions});
        let index = self.push(&KHR_SHAPES, marked(shape.clone()));
        self.declare("KHR_implicit_shapes");
        self.collider(shape, json!({"shape": index}))
    }

    /// A collider node's extensions.
    fn collider(&mut self, omi_shape: Value, khr_geometry: Value) -> Value {
        let shape = self.push(&OMI_SHAPES, marked(omi_shape));
        for extension in ["KHR_physics_rigid_bodies", "OMI_physics_body", "OMI_physics_shape"] {
            self.declare(extension);
        }
        json!({
            "OMI_physics_body": {"collider": {"shape": shape}},
            "KHR_physics_rigid_bodies": {"collider": {"geometry": khr_geometry}},
        })
    }

    pub(super) fn add_mesh(&mut self, mesh: &Mesh) -> usize {
        const VERTEX_DATA: u32 = 34962;
        const INDEX_DATA: u32 = 34963;
        let bounds = crate::geometry::Aabb::around(mesh.vertices.iter().copied());
        let floats = mesh.vertices.iter().flat_map(|vertex| vertex.as_vec3().to_array());
        let bytes: Vec<u8> = floats.flat_map(f32::to_le_bytes).collect();
        let accessor = json!({
            "componentType": 5126, "count": mesh.vertices.len(), "type": "VEC3",
            "min": bounds.min.to_array(), "max": bounds.max.to_array(),
        });
        let positions = self.add_accessor(accessor, &bytes, VERTEX_DATA);
        let corners = mesh.faces.as_flattened();
        let (component, bytes): (u32, Vec<u8>) = if mesh.vertices.len() < usize::from(u16::MAX) {
            (5123, corners.iter().flat_map(|&corner| (corner as u16).to_le_bytes()).collect())
        } else {
            (5125, corners.iter().flat_map(|corner| corner.to_le_bytes()).collect())
        };
        let accessor =
            json!({"componentType": component, "count": corners.len(), "type": "SCALAR"});
        let indices = self.add_accessor(accessor, &bytes, INDEX_DATA);
        let primitive = json!({"attributes": {"POSITION": positions}, "indices": indices});
        self.push(&["meshes"], marked(json!({"primitives": [primitive]})))
    }

    fn add_accessor(&mut self, mut accessor: Value, bytes: &[u8], target: u32) -> usize {
        let mut view = self.store(bytes);
        view["target"] = target.into();
        accessor["bufferView"] = self.push(&["bufferViews"], marked(view)).into();
        self.push(&["accessors"], marked(accessor))
    }
}
