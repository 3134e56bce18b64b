//! The text of an MJCF model and of its OBJ files.
//!
//! `<include>` puts all names in one space, and MuJoCo may take two meshes at the same relative path
//! for one file. So each mesh's name and file name carries a fingerprint of the model's content, and
//! nothing sets `meshdir`, which would hold for the whole scene. Scripts look bodies up by name, so those
//! carry the model's name alone, which stays the same from cook to cook.

use std::fmt::{self, Write};

use forge_asset::physics::BodyKind;
use forge_geometry::Mesh;
use glam::{DQuat, DVec3};
use quick_xml::escape::escape;

use super::body::{Inertial, MjcfBody};
use crate::robot::attributes::printable;
use crate::robot::part::{Part, PartShape, obj};

/// In hexadecimal. Two models of one stem share a fingerprint once in four billion times.
const FINGERPRINT_DIGITS: usize = 8;
/// Before a body's name, in the name of the custom text that says what it was cooked for.
pub const PROVENANCE_PREFIX: &str = "forge:";
/// Between the model's name and a body's own.
pub const NAMESPACE_END: char = '/';

/// The OBJ files and then the model, by their paths from the model's folder.
pub fn files(bodies: &[MjcfBody], stem: &str) -> Result<Vec<(String, Vec<u8>)>, fmt::Error> {
    let mut hasher = blake3::Hasher::new();
    for (_, bytes) in Writer::new(stem, "").finish(bodies)? {
        hasher.update(&bytes);
    }
    Writer::new(stem, &hasher.finalize().to_hex()[..FINGERPRINT_DIGITS]).finish(bodies)
}

#[derive(Default)]
struct Writer<'a> {
    stem: &'a str,
    fingerprint: &'a str,
    /// The model's name, escaped. Every other name starts with it.
    namespace: String,
    assets: String,
    bodies: String,
    custom: String,
    files: Vec<(String, Vec<u8>)>,
}

impl<'a> Writer<'a> {
    fn new(stem: &'a str, fingerprint: &'a str) -> Self {
        let namespace = escape(printable(stem)).into_owned();
        Self { stem, fingerprint, namespace, ..Self::default() }
    }

    fn finish(mut self, bodies: &[MjcfBody]) -> Result<Vec<(String, Vec<u8>)>, fmt::Error> {
        bodies.iter().try_for_each(|body| self.body(body))?;
        let Self { stem, namespace, assets, bodies, custom, mut files, .. } = self;
        let mut text = format!("<mujoco model=\"{namespace}\">\n");
        for (tag, content) in [("asset", assets), ("worldbody", bodies), ("custom", custom)] {
            writeln!(text, "  <{tag}>\n{content}  </{tag}>")?;
        }
        text += "</mujoco>\n";
        files.push((format!("{stem}.xml"), text.into_bytes()));
        Ok(files)
    }

    fn body(&mut self, body: &MjcfBody) -> fmt::Result {
        let name = match body.name.eq_ignore_ascii_case(self.stem) && body.name != "world" {
            true => escape(&body.name).into_owned(),
            false => format!("{}{NAMESPACE_END}{}", self.namespace, escape(&body.name)),
        };
        let mocap = if body.kind == BodyKind::Kinematic { " mocap=\"true\"" } else { "" };
        writeln!(self.bodies, "    <body name=\"{name}\" pos=\"{}\"{mocap}>", vector(body.origin))?;
        if body.kind == BodyKind::Dynamic {
            writeln!(self.bodies, "      <freejoint/>")?;
            if let Some(inertial) = &body.inertial {
                self.inertial(inertial)?;
            }
        }
        if let Some(art) = &body.art {
            let only_drawn = "contype=\"0\" conaffinity=\"0\" group=\"2\" density=\"0\"";
            // As a shell, a mesh needs no volume.
            self.geom(art, only_drawn, " inertia=\"shell\"")?;
        }
        for (collider, contact) in &body.colliders {
            self.geom(collider, &format!("group=\"3\"{}", contact.attributes()), "")?;
        }
        if let Some(provenance) = &body.provenance {
            let data = escape(serde_json::json!(provenance).to_string());
            writeln!(
                self.custom,
                "    <text name=\"{PROVENANCE_PREFIX}{name}\" data=\"{data}\"/>"
            )?;
        }
        writeln!(self.bodies, "    </body>")
    }

    fn inertial(&mut self, inertial: &Inertial) -> fmt::Result {
        writeln!(
            self.bodies,
            "      <inertial pos=\"{}\" quat=\"{}\" mass=\"{}\" diaginertia=\"{}\"/>",
            vector(inertial.centre),
            quaternion(inertial.axes),
            inertial.mass,
            vector(inertial.moments)
        )
    }

    fn geom(&mut self, geom: &Part, attributes: &str, mesh_attributes: &str) -> fmt::Result {
        let shape = match &geom.shape {
            PartShape::Mesh(mesh) => {
                format!("type=\"mesh\" mesh=\"{}\"", self.mesh(mesh, mesh_attributes)?)
            }
            PartShape::Primitive { kind, size, rotation } => {
                let size = numbers(size);
                format!("type=\"{kind}\" size=\"{size}\" quat=\"{}\"", quaternion(*rotation))
            }
        };
        let position = vector(geom.position);
        writeln!(self.bodies, "      <geom {shape} pos=\"{position}\" {attributes}/>")
    }

    /// Returns its name.
    fn mesh(&mut self, mesh: &Mesh, attributes: &str) -> Result<String, fmt::Error> {
        let number = self.files.len();
        let name = format!("{}{NAMESPACE_END}mesh{number}-{}", self.namespace, self.fingerprint);
        let path = format!("{}_meshes/mesh{number}-{}.obj", self.stem, self.fingerprint);
        let file = escape(&path);
        writeln!(self.assets, "    <mesh name=\"{name}\" file=\"{file}\"{attributes}/>")?;
        self.files.push((path, obj(mesh)));
        Ok(name)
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
