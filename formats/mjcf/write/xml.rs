//! The text of an MJCF model and of its OBJ files.
//!
//! `<include>` puts all names in one space, and MuJoCo may take two meshes at the same relative path
//! for one file. So each mesh's name and file name carries a fingerprint of the model's content, and
//! nothing sets `meshdir`, which would hold for the whole scene. Scripts look bodies up by name, so those
//! carry the model's name alone, which stays the same from cook to cook.

use std::sync::Arc;

use forge_asset::physics::BodyKind;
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
pub fn files(bodies: &[MjcfBody], path: &str) -> Vec<(String, Vec<u8>)> {
    let mut hasher = blake3::Hasher::new();
    for (_, bytes) in Model::new(path, "").finish(bodies) {
        hasher.update(&bytes);
    }
    Model::new(path, &hasher.finalize().to_hex()[..FINGERPRINT_DIGITS]).finish(bodies)
}

struct Model<'a> {
    /// Every other name starts with it.
    namespace: &'a str,
    /// Of its files.
    stem: &'a str,
    /// The names of its textures, by their images.
    textures: Vec<(Arc<[u8]>, String)>,
    fingerprint: &'a str,
    tree: Tree,
    assets: usize,
    world: usize,
    custom: usize,
    files: Vec<(String, Vec<u8>)>,
}

impl<'a> Model<'a> {
    fn new(namespace: &'a str, fingerprint: &'a str) -> Self {
        let stem = namespace.rsplit('/').next().unwrap_or(namespace);
        let mut tree = Tree::new("mujoco", Attributes::default().with("model", namespace));
        let [assets, world, custom] =
            ["asset", "worldbody", "custom"].map(|tag| tree.add(Tree::ROOT, tag, []));
        let (textures, files) = Default::default();
        Self { namespace, stem, textures, fingerprint, tree, assets, world, custom, files }
    }

    fn finish(mut self, bodies: &[MjcfBody]) -> Vec<(String, Vec<u8>)> {
        bodies.iter().for_each(|body| self.add_body(body));
        self.files.push((format!("{}.xml", self.stem), self.tree.to_bytes()));
        self.files
    }

    fn add_body(&mut self, body: &MjcfBody) {
        let name = match body.name.eq_ignore_ascii_case(self.namespace) && body.name != "world" {
            true => body.name.clone(),
            false => format!("{}{NAMESPACE_END}{}", self.namespace, body.name),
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
        for (art, paint) in &body.art {
            // As a shell, a mesh needs no volume.
            let mut geom = self.geom(art, Some("shell"));
            match (&paint.png, paint.colour) {
                (Some(png), colour) => geom.set("material", self.add_material(png, colour)),
                (None, Some(colour)) => geom.set("rgba", numbers(&colour)),
                (None, None) => {}
            }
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
                ("mesh", self.add_mesh(obj(mesh, &part.uvs), mesh_inertia)),
            ]),
            PartShape::Primitive { kind, size, rotation } => Attributes::from([
                ("type", kind.to_string()),
                ("size", numbers(size)),
                ("quat", quaternion(*rotation)),
            ]),
        };
        shape.with("pos", vector(part.position))
    }

    /// A name for the next asset, and a path for its file.
    fn next_asset(&self, kind: &str, extension: &str) -> [String; 2] {
        let own = format!("{kind}{}-{}", self.files.len(), self.fingerprint);
        let path = format!("{}_meshes/{own}.{extension}", self.stem);
        [format!("{}{NAMESPACE_END}{own}", self.namespace), path]
    }

    /// Returns its name.
    fn add_mesh(&mut self, obj: Vec<u8>, inertia: Option<&str>) -> String {
        let [name, path] = self.next_asset("mesh", "obj");
        let element =
            self.tree.add(self.assets, "mesh", [("name", name.clone()), ("file", path.clone())]);
        if let Some(inertia) = inertia {
            self.tree[element].attributes.set("inertia", inertia);
        }
        self.files.push((path, obj));
        name
    }

    /// Returns its name.
    fn add_material(&mut self, png: &Arc<[u8]>, colour: Option<[f64; 4]>) -> String {
        let known = self.textures.iter().find(|(known, _)| Arc::ptr_eq(known, png));
        let texture = known.map(|(_, name)| name.clone()).unwrap_or_else(|| {
            let [name, path] = self.next_asset("texture", "png");
            let attributes =
                [("name", name.clone()), ("type", "2d".into()), ("file", path.clone())];
            self.tree.add(self.assets, "texture", attributes);
            self.files.push((path, png.to_vec()));
            self.textures.push((png.clone(), name.clone()));
            name
        });
        let [name, _] = self.next_asset("material", "");
        let colour = numbers(&colour.unwrap_or([1.0; 4]));
        let attributes = [("name", name.clone()), ("texture", texture), ("rgba", colour)];
        self.tree.add(self.assets, "material", attributes);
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
