//! Writes a cooked asset as MJCF and OBJ files for MuJoCo, whose Z is up.
//!
//! Each visible node is a body at the origin, with its art as a geom that does not collide.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::Result;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use quick_xml::escape::escape;

use crate::geometry::{Mesh, Primitive};
use crate::import::mjcf::{PROVENANCE_PREFIX, Y_TO_Z};
use crate::physics::{Body, BodyKind};
use crate::{Asset, Collider, Shape};

#[derive(Default)]
pub struct Mjcf {
    /// By their paths from the model's folder. The model comes last, after all that it names.
    pub files: Vec<(String, Vec<u8>)>,
    pub warnings: Vec<String>,
}

#[derive(Default)]
struct Draft {
    folder: String,
    assets: String,
    bodies: String,
    custom: String,
    written: Mjcf,
}

/// `stem` is the model's file name without its extension.
pub fn mjcf(asset: &Asset, stem: &str) -> Result<Mjcf> {
    let moving = |node: usize| asset.body_of(node).filter(|body| body.kind == BodyKind::Dynamic);
    let mut groups = BTreeMap::<Option<usize>, (Mesh, Vec<&Collider>)>::new();
    let body_for = |node: usize| moving(node).map_or(node, |body| body.node);
    for piece in asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)) {
        let placed =
            Mesh::clone(&piece.mesh).transformed(DAffine3::from_mat3(Y_TO_Z) * piece.world);
        groups.entry(Some(body_for(piece.node))).or_default().0.append(&placed);
    }
    for collider in asset.colliders.iter().filter(|collider| asset.is_shown(collider.node)) {
        let body = moving(collider.node).map(|body| body.node).or(collider.owner.map(body_for));
        groups.entry(body).or_default().1.push(collider);
    }

    let mut draft = Draft { folder: format!("{stem}_meshes"), ..Draft::default() };
    let mut names = BTreeSet::from(["world".to_owned()]);
    for (node, (art, colliders)) in groups {
        let mut name =
            node.map_or("scene".into(), |node| asset.label(node).replace(char::is_control, " "));
        while !names.insert(name.clone()) {
            name += &format!("_{}", node.unwrap_or_default());
        }
        draft.body(asset, &escape(name), node.and_then(moving), &art, &colliders)?;
    }
    let Draft { folder, assets, bodies, custom, mut written } = draft;
    let (model, folder) = (escape(stem), escape(folder));
    let text = format!(
        "<mujoco model=\"{model}\">\n  <compiler meshdir=\"{folder}\"/>\n  <asset>\n{assets}  </asset>\n  \
         <worldbody>\n{bodies}  </worldbody>\n  <custom>\n{custom}  </custom>\n</mujoco>\n"
    );
    written.files.push((format!("{stem}.xml"), text.into_bytes()));
    Ok(written)
}

impl Draft {
    fn body(
        &mut self,
        asset: &Asset,
        name: &str,
        motion: Option<&Body>,
        art: &Mesh,
        colliders: &[&Collider],
    ) -> Result<()> {
        writeln!(self.bodies, "    <body name=\"{name}\">")?;
        if let Some(body) = motion {
            writeln!(
                self.bodies,
                "      <freejoint/>{}",
                inertial(asset, body).unwrap_or_default()
            )?;
        }
        if art.triangles().next().is_some() {
            let mesh = self.mesh(art, " inertia=\"shell\"")?;
            let look = "contype=\"0\" conaffinity=\"0\" group=\"2\" density=\"0\"";
            writeln!(self.bodies, "      <geom type=\"mesh\" mesh=\"{mesh}\" {look}/>")?;
        }
        for collider in colliders {
            match self.geom(collider)? {
                Some(geom) => writeln!(self.bodies, "      <geom {geom} group=\"3\"/>")?,
                None => self.written.warnings.push(format!(
                    "{} is left out of the MJCF, as MuJoCo has no such {}; delete it and cook again",
                    collider.label,
                    collider.shape.name()
                )),
            }
        }
        if let Some(cooked) = colliders.iter().find_map(|collider| collider.provenance.clone()) {
            let data = serde_json::to_string(&crate::Provenance { instance: None, ..cooked })?;
            writeln!(
                self.custom,
                "    <text name=\"{PROVENANCE_PREFIX}{name}\" data=\"{}\"/>",
                escape(data)
            )?;
        }
        Ok(writeln!(self.bodies, "    </body>")?)
    }

    fn geom(&mut self, collider: &Collider) -> Result<Option<String>> {
        let world = DAffine3::from_mat3(Y_TO_Z) * collider.world;
        let hull = match &collider.shape {
            Shape::Mesh(_) | Shape::Plane { .. } => return Ok(None),
            Shape::Hull(hull) => hull.boundary.clone(),
            Shape::Primitive(primitive) => match primitive.placed(world.matrix3).and_then(sized) {
                Some(geom) => {
                    return Ok(Some(format!(
                        "{geom} pos=\"{}\"",
                        numbers(&world.translation.to_array())
                    )));
                }
                None => primitive.tessellate(0.005 * primitive.half_extents().length()).0,
            },
        };
        Ok(Some(format!("type=\"mesh\" mesh=\"{}\"", self.mesh(&hull.transformed(world), "")?)))
    }

    /// Returns its name.
    fn mesh(&mut self, mesh: &Mesh, attributes: &str) -> Result<String> {
        let name = format!("mesh{}", self.written.files.len());
        let mut text = String::new();
        // MuJoCo wants four vertices, even of one triangle.
        for vertex in mesh.vertices.iter().cycle().take(mesh.vertices.len().max(4)) {
            writeln!(text, "v {} {} {}", vertex.x, vertex.y, vertex.z)?;
        }
        for [a, b, c] in mesh.faces.iter().filter(|&&face| mesh.triangle(face).has_area()) {
            writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1)?;
        }
        self.written.files.push((format!("{}/{name}.obj", self.folder), text.into_bytes()));
        writeln!(self.assets, "    <mesh name=\"{name}\" file=\"{name}.obj\"{attributes}/>")?;
        Ok(name)
    }
}

/// `None` for a tapered shape.
fn sized((primitive, rotation): (Primitive, DQuat)) -> Option<String> {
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
    Some(format!(
        "type=\"{}\" size=\"{}\" quat=\"{}\"",
        primitive.name(),
        numbers(&size),
        quaternion(rotation)
    ))
}

fn inertial(asset: &Asset, body: &Body) -> Option<String> {
    let (node, inertia) = (&asset.nodes[body.node], body.inertia?);
    let centre: DVec3 = Y_TO_Z * node.world.transform_point3(body.centre_of_mass?);
    let axes = DQuat::from_mat3(&(Y_TO_Z * DMat3::from_quat(node.orientation) * inertia.axes));
    Some(format!(
        "\n      <inertial pos=\"{}\" quat=\"{}\" mass=\"{}\" diaginertia=\"{}\"/>",
        numbers(&centre.to_array()),
        quaternion(axes),
        body.mass?,
        numbers(&inertia.moments.to_array())
    ))
}

fn quaternion(rotation: DQuat) -> String {
    numbers(&[rotation.w, rotation.x, rotation.y, rotation.z])
}

fn numbers(values: &[f64]) -> String {
    values.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
}
