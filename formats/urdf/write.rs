//! Writes a robot from another format, or a plain model, as URDF.

use std::collections::BTreeSet;

use forge_asset::Result;
use forge_asset::additions::MassProperties;
use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

use crate::robot::bundle::Bundle;
use crate::robot::draft::{Draft, DraftLink};
use crate::robot::part::{Paint, Part, PartShape};
use crate::robot::{Joint, JointKind, Written};
use crate::xml::{Attributes, Tree, numbers_text, vector_text};

/// Of a link that only stands between two joints, in kg and kg m². Simulators refuse one that weighs nothing.
const TOKEN_MASS: f64 = 1e-9;
/// URDF must give limits where MJCF need not: in metres, newtons or radians a second, past any robot's.
const UNLIMITED: f64 = 1e6;

struct UrdfWriter<'a> {
    tree: Tree,
    bundle: &'a mut Bundle,
    /// Of links, and of joints.
    names: [BTreeSet<String>; 2],
}

pub fn write(draft: &Draft, mut bundle: Bundle) -> Result<Written> {
    let name = if draft.name.is_empty() { &bundle.stem } else { &draft.name };
    let tree = Tree::new("robot", [("name", name.clone())].into());
    let root = root_of(draft);
    let links = draft.links[root..].iter().map(|link| link.name.clone()).collect();
    let mut writer = UrdfWriter { tree, bundle: &mut bundle, names: [links, BTreeSet::new()] };
    for (index, link) in draft.links.iter().enumerate().skip(root) {
        writer.add_link(link);
        if index > root {
            writer.join(&draft.links[link.parent].name, link)?;
        }
    }
    let mut tree = writer.tree;
    keep_paths_in_mujoco(&mut tree);
    Ok(bundle.finish(tree.to_bytes()))
}

/// An empty world is left out, where its one child needs no joint to it. The simulator then decides whether that is
/// free or fixed.
fn root_of(Draft { links, .. }: &Draft) -> usize {
    let is_empty = links[0].visuals.is_empty() && links[0].collisions.is_empty();
    let is_loose = |link: &DraftLink| match &link.joints[..] {
        [] => link.local == DAffine3::IDENTITY,
        joints => joints[0].kind == JointKind::Free,
    };
    let tops = Vec::from_iter(links[1..].iter().filter(|link| link.parent == 0));
    usize::from(is_empty && matches!(tops[..], [only] if is_loose(only)))
}

/// MuJoCo may seek a URDF's meshes by their bare names, or in a folder that the file gives.
pub fn keep_paths_in_mujoco(tree: &mut Tree) {
    let mut child = |parent: usize, tag: &str| {
        let found = tree.tagged(parent, tag).next();
        found.unwrap_or_else(|| tree.add(parent, tag, []))
    };
    let section = child(Tree::ROOT, "mujoco");
    let compiler = child(section, "compiler");
    let attributes = &mut tree[compiler].attributes;
    ["meshdir", "assetdir"].into_iter().for_each(|name| attributes.remove(name));
    attributes.set("strippath", "false");
}

/// A `<visual>` or a `<collision>`, with its origin and geometry.
pub fn add_shape(
    tree: &mut Tree,
    link: usize,
    tag: &str,
    part: &Part,
    paint: &Paint,
    bundle: &mut Bundle,
) -> usize {
    let mut texture = None;
    let (kind, attributes, rotation): (_, Attributes, _) = match &part.shape {
        PartShape::Mesh(mesh) if paint.png.is_some() => {
            let [path, texture_path] = bundle.add_painted(mesh, &part.uvs, paint);
            texture = Some(texture_path);
            ("mesh", [("filename", path)].into(), DQuat::IDENTITY)
        }
        PartShape::Mesh(mesh) => {
            let [_, path] = bundle.add_mesh(mesh);
            ("mesh", [("filename", path)].into(), DQuat::IDENTITY)
        }
        PartShape::Primitive { kind, size, rotation } => {
            let attributes = match size[..] {
                [radius] => [("radius", numbers_text(&[radius]))].into(),
                [radius, half] => {
                    [("radius", numbers_text(&[radius])), ("length", numbers_text(&[2.0 * half]))]
                        .into()
                }
                _ => [("size", vector_text(2.0 * DVec3::from_slice(size)))].into(),
            };
            (*kind, attributes, *rotation)
        }
    };
    let shape = tree.add(link, tag, []);
    add_origin(tree, shape, DAffine3::from_rotation_translation(rotation, part.position));
    let geometry = tree.add(shape, "geometry", []);
    tree.add(geometry, kind, attributes);
    if part.is_concave {
        tree[shape].attributes.set("concave", "yes");
    }
    if let Some(colour) = paint.colour.map(|colour| numbers_text(&colour)) {
        let name = format!("rgba {colour} {}", texture.as_deref().unwrap_or_default());
        let material = tree.add(shape, "material", [("name", name.trim_end().into())]);
        tree.add(material, "color", [("rgba", colour)]);
        texture.into_iter().for_each(|it| _ = tree.add(material, "texture", [("filename", it)]));
    }
    shape
}

pub fn add_inertial(
    tree: &mut Tree,
    link: usize,
    MassProperties { mass, centre, inertia }: MassProperties,
) {
    let inertial = tree.add(link, "inertial", []);
    add_origin(tree, inertial, DAffine3::from_translation(centre));
    tree.add(inertial, "mass", [("value", numbers_text(&[mass]))]);
    let entries = [("ixx", 0), ("ixy", 1), ("ixz", 2), ("iyy", 4), ("iyz", 5), ("izz", 8)];
    tree.add(
        inertial,
        "inertia",
        entries.map(|(name, at)| (name, numbers_text(&[inertia.to_cols_array()[at]]))),
    );
}

fn add_origin(tree: &mut Tree, holder: usize, place: DAffine3) {
    // Yaw and pitch come from where X points. Roll is what is left, so it takes up their error near a right angle.
    let x = place.matrix3.x_axis;
    let yaw = libm::atan2(x.y, x.x);
    let pitch = libm::atan2(-x.z, libm::hypot(x.x, x.y));
    let rest = DMat3::from_euler(EulerRot::ZYX, yaw, pitch, 0.0).transpose() * place.matrix3;
    let roll = libm::atan2(rest.y_axis.z, rest.y_axis.y);
    tree.add(
        holder,
        "origin",
        [("xyz", vector_text(place.translation)), ("rpy", numbers_text(&[roll, pitch, yaw]))],
    );
}

impl UrdfWriter<'_> {
    fn add_link(&mut self, link: &DraftLink) {
        let Self { tree, bundle, .. } = self;
        let element = tree.add(Tree::ROOT, "link", [("name", link.name.clone())]);
        link.mass.into_iter().for_each(|mass| add_inertial(tree, element, mass));
        if let Some(friction) = link.friction {
            // As PyBullet has it. URDF itself has no friction.
            let contact = tree.add(element, "contact", []);
            tree.add(contact, "lateral_friction", [("value", numbers_text(&[friction]))]);
        }
        for (part, paint) in &link.visuals {
            add_shape(tree, element, "visual", part, paint, bundle);
        }
        for (part, name) in &link.collisions {
            let collision = add_shape(tree, element, "collision", part, &Paint::default(), bundle);
            if !name.is_empty() {
                tree[collision].attributes.set("name", name);
            }
        }
        link.provenance.iter().for_each(|provenance| tree.set_provenance(element, provenance));
    }

    /// A joint of URDF has one axis, through the origin of its child. So others need links between them.
    fn join(&mut self, parent: &str, link: &DraftLink) -> Result<()> {
        let mut parent = parent.to_owned();
        // Of the link, in `parent`.
        let mut place = link.local;
        for (number, joint) in link.joints.iter().enumerate() {
            let anchor = if joint.kind == JointKind::Hinge { joint.position } else { DVec3::ZERO };
            let origin = place * DAffine3::from_translation(anchor);
            if number + 1 == link.joints.len() && anchor == DVec3::ZERO {
                return self.add_joint(Some(joint), [&parent, &link.name], origin);
            }
            let between = self.unused(0, &format!("{}_axis{number}", link.name));
            let mass = MassProperties {
                mass: TOKEN_MASS,
                centre: DVec3::ZERO,
                inertia: DMat3::IDENTITY * TOKEN_MASS,
            };
            self.add_link(&DraftLink {
                name: between.clone(),
                mass: Some(mass),
                ..DraftLink::default()
            });
            self.add_joint(Some(joint), [&parent, &between], origin)?;
            parent = between;
            place = DAffine3::from_translation(-anchor);
        }
        self.add_joint(None, [&parent, &link.name], place)
    }

    fn unused(&mut self, kind: usize, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.names[kind].insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// Without a `joint`, it is fixed.
    fn add_joint(
        &mut self,
        joint: Option<&Joint>,
        [parent, child]: [&str; 2],
        origin: DAffine3,
    ) -> Result<()> {
        let kind = match joint.map(|joint| (joint.kind, joint.range)) {
            None => "fixed",
            Some((JointKind::Hinge, Some(_))) => "revolute",
            Some((JointKind::Hinge, None)) => "continuous",
            Some((JointKind::Slide, _)) => "prismatic",
            Some((JointKind::Free, _)) => "floating",
            Some((JointKind::Ball, _)) => {
                return Err(forge_asset::Cause::BallJointInUrdf { link: child.to_string() }.into());
            }
        };
        let own_name = joint.map(|joint| joint.name.clone()).filter(|name| !name.is_empty());
        let name = self.unused(1, &own_name.unwrap_or_else(|| format!("{child}_joint")));
        let tree = &mut self.tree;
        let element = tree.add(Tree::ROOT, "joint", [("name", name), ("type", kind.into())]);
        add_origin(tree, element, origin);
        tree.add(element, "parent", [("link", parent.into())]);
        tree.add(element, "child", [("link", child.into())]);
        let Some(joint) = joint.filter(|joint| joint.kind != JointKind::Free) else {
            return Ok(());
        };
        let text = |(name, value): (&'static str, f64)| (name, numbers_text(&[value]));
        tree.add(element, "axis", [("xyz", vector_text(joint.axis))]);
        tree.add(
            element,
            "dynamics",
            [("damping", joint.damping), ("friction", joint.friction)].map(text),
        );
        let [lower, upper] = joint.range.unwrap_or([-UNLIMITED, UNLIMITED]);
        let range =
            [("lower", lower), ("upper", upper)].into_iter().filter(|_| kind != "continuous");
        let limits =
            range.chain([("effort", joint.effort.unwrap_or(UNLIMITED)), ("velocity", UNLIMITED)]);
        tree.add(element, "limit", Attributes::from_iter(limits.map(text)));
        Ok(())
    }
}
