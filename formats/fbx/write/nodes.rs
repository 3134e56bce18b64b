//! The nodes that a cook added to a glTF, as FBX models.

use std::collections::BTreeSet;

use fbxcel::low::v7400::AttributeValue as Value;
use forge_asset::naming::UNITY_BODY;
use forge_asset::{Collider, Convention, Provenance, Result, Shape, decline};
use forge_geometry::{Mesh, Transform};
use glam::{DAffine3, DVec3, EulerRot};

use super::record::{Edit, Record, text};
use crate::Imported;
use crate::gltf::document::{MARK, is_marked};
use crate::gltf::read::meshes::Meshes;

/// A collider, or the node that says how a body moves in Unity.
pub struct Added {
    pub name: String,
    /// In the glTF: the art that it stands for, or else its parent.
    pub holder: Option<usize>,
    pub world: DAffine3,
    pub mesh: Option<Mesh>,
    /// It marks the node as forge's.
    pub record: String,
}

/// A node of the FBX to hang things under, or its root.
#[derive(Clone, Copy)]
pub struct Parent {
    pub id: i64,
    /// Its place in the FBX's world, and that of its twin in the glTF's.
    pub world: DAffine3,
    pub world_in_gltf: DAffine3,
}

impl Parent {
    pub const ROOT: Self =
        Self { id: 0, world: DAffine3::IDENTITY, world_in_gltf: DAffine3::IDENTITY };
}

/// With `has_authored`, an artist's colliders come too.
pub fn added(cooked: &Imported, has_authored: bool) -> Result<Vec<Added>> {
    let mut meshes = Meshes::new(&cooked.document);
    let mut added = Vec::new();
    let is_wanted = |it: &&Collider| {
        it.provenance.is_some() || (has_authored && it.convention == Convention::Named)
    };
    let mut nodes = BTreeSet::new();
    for collider in cooked.colliders.iter().filter(is_wanted).filter(|it| nodes.insert(it.node)) {
        let mesh = cooked.document.json["nodes"][collider.node]["mesh"].as_u64();
        let Some(mesh) = mesh.filter(|_| collider.convention == Convention::Named) else {
            let what = if matches!(collider.shape, Shape::Primitive(_)) {
                "a primitive"
            } else {
                "a body"
            };
            decline!(
                "{} is {what} that no name can stand for in FBX; cook it for Unity or Unreal, or as GLB",
                collider.label
            );
        };
        let record = collider.provenance.clone().map(|it| Provenance { owner: None, ..it });
        let is_rigid = |&art: &usize| cooked.piece_at(art).is_some_and(|it| it.skin.is_none());
        added.push(Added {
            name: collider.label.clone(),
            holder: collider.owner.filter(is_rigid).or(cooked.nodes[collider.node].parent),
            world: cooked.nodes[collider.node].world,
            mesh: Some(Mesh::clone(&*meshes.mesh(mesh as usize)?)),
            record: record.map_or(String::new(), |it| serde_json::json!(it).to_string()),
        });
    }
    for (index, node) in cooked.nodes.iter().enumerate() {
        if node.name.starts_with(UNITY_BODY) && is_marked(&cooked.document.json["nodes"][index]) {
            let (name, holder, world) = (node.name.clone(), node.parent, node.world);
            added.push(Added { name, holder, world, mesh: None, record: "{}".into() });
        }
    }
    Ok(added)
}

impl Added {
    /// `to_gltf` takes the FBX's world to the glTF's. It takes the two ids from `id` on.
    pub fn add_to(self, edit: &mut Edit, id: i64, parent: Parent, to_gltf: DAffine3) {
        // What the import did to the axes and the lengths within the parent is undone within this node too.
        let within = (parent.world_in_gltf.inverse() * to_gltf * parent.world).matrix3;
        let within = DAffine3::from_mat3(within);
        let whole = parent.world.inverse() * to_gltf.inverse() * self.world;
        let local = Transform::of(whole * within).filter(|_| (whole * within).is_finite());
        let to_vertices = local.map_or(whole, |_| within.inverse());
        let Transform { translation, rotation, scale } = local.unwrap_or(Transform::IDENTITY);
        let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
        let record = Record::property([MARK, "KString", "", "U"], [text(&self.record)]);
        let properties = [
            // Its parent's scale applies to it whole, as in glTF.
            Record::property(["InheritType", "enum", "", ""], [Value::I32(1)]),
            Record::property(["DefaultAttributeIndex", "int", "Integer", ""], [Value::I32(0)]),
            Record::vector("Lcl Translation", translation),
            Record::vector("Lcl Rotation", DVec3::new(x, y, z).map(f64::to_degrees)),
            Record::vector("Lcl Scaling", scale),
        ];
        let properties = properties.into_iter().chain((!self.record.is_empty()).then_some(record));
        let kind = if self.mesh.is_some() { "Mesh" } else { "Null" };
        let model = Record::object("Model", id, &self.name, kind);
        edit.objects.push(
            model.with([
                Record::number("Version", 232),
                Record::holding("Properties70", properties),
            ]),
        );
        edit.connections.push(Record::connection(id, parent.id));
        if let Some(mesh) = self.mesh {
            edit.objects.push(geometry(id + 1, &self.name, &mesh.transformed(to_vertices)));
            edit.connections.push(Record::connection(id + 1, id));
        }
    }
}

fn geometry(id: i64, name: &str, mesh: &Mesh) -> Record {
    let coordinates = mesh.vertices.iter().flat_map(|vertex| vertex.to_array());
    // A polygon's last corner has its bits flipped.
    let corners = mesh.faces.iter().flat_map(|&[a, b, c]| [a as i32, b as i32, !(c as i32)]);
    let normals = mesh.triangles().flat_map(|face| [face.normal().to_array(); 3]).flatten();
    let word = |name: &'static str, word: &str| Record::new(name, [text(word)]);
    let normals = Record::number("LayerElementNormal", 0).with([
        Record::number("Version", 101),
        word("Name", ""),
        word("MappingInformationType", "ByPolygonVertex"),
        word("ReferenceInformationType", "Direct"),
        Record::new("Normals", [Value::ArrF64(normals.collect())]),
    ]);
    let element = [word("Type", "LayerElementNormal"), Record::number("TypedIndex", 0)];
    let layer = [Record::number("Version", 100), Record::holding("LayerElement", element)];
    Record::object("Geometry", id, name, "Mesh").with([
        Record::new("Vertices", [Value::ArrF64(coordinates.collect())]),
        Record::new("PolygonVertexIndex", [Value::ArrI32(corners.collect())]),
        Record::number("GeometryVersion", 124),
        normals,
        Record::number("Layer", 0).with(layer),
    ])
}
