//! Reads the bodies and geoms of an MJCF file, by way of glTF. A geom that does not collide is art.

use glam::{DQuat, DVec3};
use roxmltree::Node;

use super::conventions::{NAMESPACE_END, PROVENANCE_PREFIX, Y_TO_Z};
use crate::Target;
use crate::additions::{Motion, NewBody, NewCollider};
use crate::error::{Error, Locate, OrInvalid, Result, decline, require};
use crate::formats::gltf::write::Output;
use crate::formats::{Assumptions, obj, stl};
use crate::geometry::{Mesh, Primitive};
use crate::{Files, Hull, Imported, Provenance, Shape, Transform};

/// What would change a shape or its place, and is not read.
const UNREAD: [&str; 10] = [
    "default",
    "include",
    "frame",
    "euler",
    "axisangle",
    "xyaxes",
    "zaxis",
    "fromto",
    "refpos",
    "refquat",
];

/// MJCF is in metres with Z up, whatever is assumed.
pub fn read(bytes: &[u8], files: &dyn Files, _: &Assumptions) -> Result<Imported> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let document = roxmltree::Document::parse(&text).map_err(Error::invalid)?;
    let root = document.root_element();
    require!(root.has_tag_name("mujoco"), "it is XML, but not MJCF");
    let line = |node: Node| format!("line {}", document.text_pos_at(node.range().start).row);
    for node in root.descendants() {
        if let Some(name) =
            UNREAD.iter().find(|name| node.has_tag_name(**name) || node.has_attribute(**name))
        {
            decline!(
                "{}: forge does not read `{name}`; audit the glTF that this was made from",
                line(node)
            );
        }
    }

    let model = Model { root, files };
    let mut output = Output::empty();
    let mut new_bodies = Vec::new();
    let bodies =
        root.descendants().filter(|node| matches!(node.tag_name().name(), "body" | "worldbody"));
    for (number, body) in bodies.enumerate() {
        let name = body.attribute("name").map_or_else(|| format!("body {number}"), String::from);
        let (mut art, mut shapes) = (Mesh::default(), Vec::new());
        for geom in body.children().filter(|node| node.has_tag_name("geom")) {
            let (shape, placement) = model.geom(geom).at(|| line(geom))?;
            match shape {
                _ if geom.attribute("contype") != Some("0")
                    || geom.attribute("conaffinity") != Some("0") =>
                {
                    shapes.push((shape, placement));
                }
                Shape::Hull(hull) => {
                    art.append(&Mesh::clone(&hull.written).transformed(placement.affine()))
                }
                Shape::Primitive(round) => {
                    let mesh = round.tessellate(1e-4 * round.half_extents().length()).0;
                    art.append(&mesh.transformed(placement.affine()));
                }
                _ => {}
            }
        }
        // glTF's vertices are f32, so the node holds the distance from the origin.
        let (art, centre) = art.centred();
        let art =
            (!art.faces.is_empty()).then(|| output.add_art(model.own_name(&name), art, centre));
        let provenance = model.provenance(&name);
        // A ground plane belongs to the scene, and to no art.
        shapes.retain(|(shape, _)| !matches!(shape, Shape::Plane { .. }));
        let collider = |(shape, placement): (Shape, Transform)| NewCollider {
            art,
            world: placement.affine(),
            shape,
            instance: None,
            provenance: provenance.clone().into(),
            substance: Default::default(),
        };
        if !shapes.is_empty() {
            let colliders = shapes.into_iter().map(collider).collect();
            new_bodies.push(NewBody {
                motion: Motion::Static(art),
                scene: 0,
                art: vec![],
                colliders,
            });
        }
    }
    let art = Imported::from_gltf(&output.finish()?, files)?;
    let mut output = Output::of(&art, files)?;
    output.add_bodies(&art, &new_bodies, Target::Gltf);
    Imported::from_gltf(&output.finish()?, files)
}

struct Model<'a> {
    root: Node<'a, 'a>,
    files: &'a dyn Files,
}

impl Model<'_> {
    fn named(&self, tag: &str, name: &str) -> Option<Node<'_, '_>> {
        let sections = self.root.children().filter(|node| !node.has_tag_name("worldbody"));
        sections
            .flat_map(|section| section.children())
            .find(|node| node.has_tag_name(tag) && node.attribute("name") == Some(name))
    }

    /// Without the model's name in front.
    fn own_name<'n>(&self, body: &'n str) -> &'n str {
        let rest = self.root.attribute("model").and_then(|model| body.strip_prefix(model));
        rest.and_then(|rest| rest.strip_prefix(NAMESPACE_END)).unwrap_or(body)
    }

    fn provenance(&self, body: &str) -> Provenance {
        let text = self
            .named("text", &format!("{PROVENANCE_PREFIX}{body}"))
            .and_then(|text| text.attribute("data"));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    fn geom(&self, geom: Node) -> Result<(Shape, Transform)> {
        let mut placement = Transform::IDENTITY;
        for node in geom.ancestors().filter(Node::is_element) {
            let [w, x, y, z] = numbers(node, "quat", [1.0, 0.0, 0.0, 0.0])?;
            let (translation, rotation) =
                (numbers(node, "pos", [0.0; 3])?.into(), DQuat::from_xyzw(x, y, z, w).normalize());
            placement = Transform { translation, rotation, scale: DVec3::ONE }.holding(&placement);
        }
        let z_to_y = DQuat::from_mat3(&Y_TO_Z).inverse();
        placement = Transform { rotation: z_to_y, ..Transform::IDENTITY }.holding(&placement);
        require!(placement.affine().is_finite(), "a `pos` or a `quat` is not a place");
        let [radius, half, depth] = numbers(geom, "size", [0.0; 3])?;
        let (height, radius_bottom, radius_top) = (2.0 * half, radius, radius);
        let along_y = Transform { rotation: placement.rotation * z_to_y.inverse(), ..placement };
        Ok(match geom.attribute("type").unwrap_or("sphere") {
            "mesh" => (Shape::Hull(Hull::of(self.mesh(geom)?.into()).into()), placement),
            "box" => (
                Shape::Primitive(Primitive::Box { size: DVec3::new(radius, half, depth) * 2.0 }),
                placement,
            ),
            "sphere" => (Shape::Primitive(Primitive::Sphere { radius }), placement),
            "capsule" => (
                Shape::Primitive(Primitive::Capsule { height, radius_bottom, radius_top }),
                along_y,
            ),
            "cylinder" => (
                Shape::Primitive(Primitive::Cylinder { height, radius_bottom, radius_top }),
                along_y,
            ),
            "plane" => (Shape::Plane { double_sided: false }, along_y),
            other => decline!("forge does not read a geom of type `{other}`"),
        })
    }

    fn mesh(&self, geom: Node) -> Result<Mesh> {
        let name = geom.attribute("mesh").unwrap_or_default();
        let entry =
            self.named("mesh", name).or_invalid(|| format!("there is no mesh named `{name}`"))?;
        let file = entry.attribute("file").unwrap_or_default();
        let read = match file.to_lowercase().rsplit('.').next() {
            Some("obj") => obj::mesh,
            Some("stl") => stl::mesh,
            _ => decline!("the mesh `{name}` is not an OBJ or STL file, which alone forge reads"),
        };
        let folder = self.root.children().find_map(|node| node.attribute("meshdir")).unwrap_or(".");
        let bytes = self.files.read(&format!("{folder}/{file}")).at(|| file.to_owned())?;
        let mut mesh = read(&bytes).at(|| file.to_owned())?;
        // MuJoCo holds a mesh's vertices in f32.
        let scale = DVec3::from(numbers(entry, "scale", [1.0; 3])?).as_vec3();
        for vertex in &mut mesh.vertices {
            *vertex = (vertex.as_vec3() * scale).as_dvec3();
        }
        require!(mesh.vertices.iter().all(|v| v.is_finite()), "{file} holds no sound triangles");
        Ok(mesh)
    }
}

/// Those that are left out keep their defaults.
fn numbers<const N: usize>(node: Node, name: &str, mut values: [f64; N]) -> Result<[f64; N]> {
    for (value, text) in
        values.iter_mut().zip(node.attribute(name).unwrap_or_default().split_whitespace())
    {
        *value = text
            .parse()
            .or_invalid(|| format!("`{name}` holds `{text}`, which is not a number"))?;
    }
    Ok(values)
}
