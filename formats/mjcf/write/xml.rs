//! The text of an MJCF model and of its OBJ files.
//!
//! `<include>` puts all names in one space, and MuJoCo may take two meshes at the same relative path
//! for one file. So each mesh's name and file name carries a fingerprint of the model's content, and
//! nothing sets `meshdir`, which would hold for the whole scene. Scripts look bodies up by name, so those
//! carry the model's name alone, which stays the same from cook to cook.

use forge_asset::physics::BodyKind;
use forge_geometry::Mesh;
use glam::{DQuat, DVec3};

use super::body::{Inertial, MjcfBody};
use crate::robot::part::{Part, PartShape, obj};
use crate::xml::{Attributes, Tree};

/// In hexadecimal. Two models of one stem share a fingerprint once in four billion times.
const FINGERPRINT_DIGITS: usize = 8;
/// Before a body's name, in the name of the custom text that says what it was cooked for.
pub const PROVENANCE_PREFIX: &str = "forge:";
/// Between the model's name and a body's own.
pub const NAMESPACE_END: char = '/';

/// The OBJ files and then the model, by their paths from the model's folder.
pub fn files(bodies: &[MjcfBody], stem: &str) -> Vec<(String, Vec<u8>)> {
    let mut hasher = blake3::Hasher::new();
    for (_, bytes) in Model::new(stem, "").finish(bodies) {
        hasher.update(&bytes);
    }
    Model::new(stem, &hasher.finalize().to_hex()[..FINGERPRINT_DIGITS]).finish(bodies)
}

struct Model<'a> {
    /// Every other name starts with it.
    stem: &'a str,
    fingerprint: &'a str,
    tree: Tree,
    assets: usize,
    world: usize,
    custom: usize,
    files: Vec<(String, Vec<u8>)>,
}

impl<'a> Model<'a> {
    fn new(stem: &'a str, fingerprint: &'a str) -> Self {
        let mut tree = Tree::new("mujoco", Attributes::default().with("model", stem));
        let [assets, world, custom] =
            ["asset", "worldbody", "custom"].map(|tag| tree.add(Tree::ROOT, tag, []));
        Self { stem, fingerprint, tree, assets, world, custom, files: Vec::new() }
    }

    fn finish(mut self, bodies: &[MjcfBody]) -> Vec<(String, Vec<u8>)> {
        bodies.iter().for_each(|body| self.add_body(body));
        self.files.push((format!("{}.xml", self.stem), self.tree.to_bytes()));
        self.files
    }

    fn add_body(&mut self, body: &MjcfBody) {
        let name = match body.name.eq_ignore_ascii_case(self.stem) && body.name != "world" {
            true => body.name.clone(),
            false => format!("{}{NAMESPACE_END}{}", self.stem, body.name),
        };
        let element = self.tree.add(
            self.world,
            "body",
            [("name", name.clone()), ("pos", vector(body.origin))],
        );
        if body.kind == BodyKind::Kinematic {
            self.tree[element].attributes.set("mocap", "true");
        }
        if body.kind == BodyKind::Dynamic {
            self.tree.add(element, "freejoint", []);
            if let Some(Inertial { mass, centre, axes, moments }) = body.inertial {
                let inertial = [
                    ("pos", vector(centre)),
                    ("quat", quaternion(axes)),
                    ("mass", mass.to_string()),
                    ("diaginertia", vector(moments)),
                ];
                self.tree.add(element, "inertial", inertial);
            }
        }
        if let Some(art) = &body.art {
            // As a shell, a mesh needs no volume.
            let geom = self.geom(art, Some("shell"));
            let only_drawn = geom
                .with("contype", "0")
                .with("conaffinity", "0")
                .with("group", "2")
                .with("density", "0");
            self.tree.add(element, "geom", only_drawn);
        }
        for (collider, contact) in &body.colliders {
            let mut geom = self.geom(collider, None).with("group", "3");
            contact.attributes().for_each(|(name, value)| geom.set(name, value));
            self.tree.add(element, "geom", geom);
        }
        if let Some(provenance) = &body.provenance {
            let data = serde_json::json!(provenance).to_string();
            self.tree.add(
                self.custom,
                "text",
                [("name", format!("{PROVENANCE_PREFIX}{name}")), ("data", data)],
            );
        }
    }

    fn geom(&mut self, part: &Part, mesh_inertia: Option<&str>) -> Attributes {
        let shape = match &part.shape {
            PartShape::Mesh(mesh) => Attributes::from([
                ("type", "mesh".into()),
                ("mesh", self.add_mesh(mesh, mesh_inertia)),
            ]),
            PartShape::Primitive { kind, size, rotation } => Attributes::from([
                ("type", kind.to_string()),
                ("size", numbers(size)),
                ("quat", quaternion(*rotation)),
            ]),
        };
        shape.with("pos", vector(part.position))
    }

    /// Returns its name.
    fn add_mesh(&mut self, mesh: &Mesh, inertia: Option<&str>) -> String {
        let number = self.files.len();
        let name = format!("{}{NAMESPACE_END}mesh{number}-{}", self.stem, self.fingerprint);
        let path = format!("{}_meshes/mesh{number}-{}.obj", self.stem, self.fingerprint);
        let element =
            self.tree.add(self.assets, "mesh", [("name", name.clone()), ("file", path.clone())]);
        if let Some(inertia) = inertia {
            self.tree[element].attributes.set("inertia", inertia);
        }
        self.files.push((path, obj(mesh)));
        name
    }
}

fn quaternion(rotation: DQuat) -> String {
    numbers(&[rotation.w, rotation.x, rotation.y, rotation.z])
}

fn vector(vector: DVec3) -> String {
    numbers(&vector.to_array())
}

fn numbers(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
}
