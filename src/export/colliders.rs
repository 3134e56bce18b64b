//! Writes colliders as `KHR_physics_rigid_bodies` and `OMI_physics_body`, both on the same nodes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Output, list_in, marked, member, place};
use crate::document::MARK;
use crate::geometry::{Mesh, Primitive};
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

#[derive(Clone)]
pub struct NewCollider {
    pub holder: Holder,
    pub placement: Transform,
    /// Vertices must be exact in f32. Colliders that share an allocation share one glTF mesh.
    pub shape: Shape,
    pub provenance: Provenance,
}

impl Output {
    pub fn add_colliders(&mut self, asset: &Asset, colliders: &[NewCollider]) {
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
            let stem = match collider.holder {
                Holder::Node(node) => asset.label(node),
                Holder::Scene(_) => "merged".into(),
            };
            let mut node = json!({"name": format!("{stem}_collider")});
            place(&mut node, &collider.placement);
            node["extensions"] = extensions;
            node["extras"] = json!({MARK: collider.provenance});
            let index = self.push(&["nodes"], node);
            match collider.holder {
                Holder::Node(parent) => {
                    list_in(&mut self.json["nodes"][parent], &["children"]).push(index.into());
                    self.make_body(asset, parent);
                }
                Holder::Scene(scene) => self.add_root(scene, index),
            }
        }
    }

    /// A file without scenes shows every root as it is.
    fn add_root(&mut self, scene: usize, node: usize) {
        if let Some(scene) = self.json.pointer_mut(&format!("/scenes/{scene}")) {
            list_in(scene, &["nodes"]).push(node.into());
        }
    }

    /// A node that is already part of someone's body stays so.
    fn make_body(&mut self, asset: &Asset, node: usize) {
        let is_body = |node: usize| {
            let extensions = &self.json["nodes"][node]["extensions"];
            let authored =
                |body: &Value| body["motion"].is_object() && body["extras"][MARK].is_null();
            authored(&extensions["OMI_physics_body"])
                || authored(&extensions["KHR_physics_rigid_bodies"])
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

    fn add_mesh(&mut self, mesh: &Mesh) -> usize {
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
