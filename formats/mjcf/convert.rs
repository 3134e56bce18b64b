//! Writes a robot from another format as MJCF.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::additions::MassProperties;
use forge_asset::{Result, limits};
use forge_geometry::principal_axes;
use glam::DQuat;

use crate::robot::bundle::Bundle;
use crate::robot::draft::{Draft, DraftLink};
use crate::robot::part::{Paint, Part, PartShape};
use crate::robot::{Joint, JointKind, Written};
use crate::xml::{Attributes, Tree, numbers_text, quaternion_text, vector_text};

/// In kg, and in kg m², where a link that moves has none. MuJoCo would refuse the model.
const LEAST_MASS: &str = "1e-9";

/// In radians or metres. MuJoCo takes a range without width for none, and would free a locked joint.
const LOCKED_RANGE: f64 = 1e-9;

/// New meshes: their paths, by their names.
pub type NewMeshes = BTreeMap<String, String>;

pub fn convert(draft: &Draft, mut bundle: Bundle) -> Result<Written> {
    let mut tree = Tree::new("mujoco", [("model", draft.name.clone())].into());
    let mut compiler =
        Attributes::from([("angle", "radian".into()), ("balanceinertia", "true".into())]);
    let is_light = |mass: MassProperties| mass.mass <= 0.0 || mass.inertia.determinant() <= 0.0;
    if draft.links.iter().any(|link| !link.joints.is_empty() && link.mass.is_none_or(is_light)) {
        compiler = compiler.with("boundmass", LEAST_MASS).with("boundinertia", LEAST_MASS);
    }
    tree.add(Tree::ROOT, "compiler", compiler);
    let assets = tree.add(Tree::ROOT, "asset", []);
    let world = tree.add(Tree::ROOT, "worldbody", []);
    let mut writer =
        MjcfWriter { tree, bundle: &mut bundle, meshes: NewMeshes::new(), names: BTreeSet::new() };
    // Each with its depth.
    let mut bodies = vec![(world, 0)];
    writer.add_shapes(world, &draft.links[0]);
    for link in &draft.links[1..] {
        let (parent, depth) = bodies[link.parent];
        limits::XML_DEPTH.check(depth)?;
        bodies.push((writer.add_body(parent, link), depth + 1));
    }
    let MjcfWriter { mut tree, meshes, .. } = writer;
    for (name, file) in meshes {
        // As a shell, a mesh needs no volume.
        tree.add(assets, "mesh", [("name", name), ("file", file), ("inertia", "shell".into())]);
    }
    add_mimics(&mut tree, draft);
    let names = |pair: &[usize; 2]| pair.map(|link| draft.links[link].name.clone());
    add_exclusions(&mut tree, draft.excluded.iter().map(names));
    Ok(bundle.finish(tree.to_bytes()))
}

/// Of pairs of bodies, by their names.
pub fn add_exclusions(tree: &mut Tree, pairs: impl Iterator<Item = [String; 2]>) {
    let mut section = tree.tagged(Tree::ROOT, "contact").next();
    for [first, second] in pairs {
        let section = *section.get_or_insert_with(|| tree.add(Tree::ROOT, "contact", []));
        tree.add(section, "exclude", [("body1", first), ("body2", second)]);
    }
}

/// The type, size and place of a geom that weighs nothing.
pub fn geom_attributes(part: &Part, bundle: &mut Bundle, meshes: &mut NewMeshes) -> Attributes {
    let (attributes, rotation) = match &part.shape {
        PartShape::Mesh(mesh) => {
            let [name, path] = bundle.add_mesh(mesh);
            meshes.insert(name.clone(), path);
            (Attributes::from([("type", "mesh".into()), ("mesh", name)]), DQuat::IDENTITY)
        }
        PartShape::Primitive { kind, size, rotation } => {
            ([("type", kind.to_string()), ("size", numbers_text(size))].into(), *rotation)
        }
    };
    attributes
        .with("pos", vector_text(part.position))
        .with("quat", quaternion_text(rotation))
        .with("mass", "0")
}

struct MjcfWriter<'a> {
    tree: Tree,
    bundle: &'a mut Bundle,
    meshes: NewMeshes,
    /// Of geoms. In URDF they need not differ.
    names: BTreeSet<String>,
}

impl MjcfWriter<'_> {
    fn add_body(&mut self, parent: usize, link: &DraftLink) -> usize {
        let attributes = [
            ("name", link.name.clone()),
            ("pos", vector_text(link.local.translation)),
            ("quat", quaternion_text(DQuat::from_mat3(&link.local.matrix3))),
        ];
        let body = self.tree.add(parent, "body", attributes);
        if let Some(MassProperties { mass, centre, inertia }) = link.mass {
            let (moments, axes) = principal_axes(inertia);
            let attributes = [
                ("pos", vector_text(centre)),
                ("quat", quaternion_text(DQuat::from_mat3(&axes))),
                ("mass", numbers_text(&[mass])),
                ("diaginertia", vector_text(moments.abs())),
            ];
            self.tree.add(body, "inertial", attributes);
        }
        for joint in &link.joints {
            self.tree.add(body, "joint", joint_attributes(joint));
        }
        self.add_shapes(body, link);
        body
    }

    fn add_shapes(&mut self, body: usize, link: &DraftLink) {
        for (part, Paint { colour, .. }) in &link.visuals {
            let geom = geom_attributes(part, self.bundle, &mut self.meshes);
            let mut geom = geom.with("contype", "0").with("conaffinity", "0").with("group", "2");
            colour.iter().for_each(|colour| geom.set("rgba", numbers_text(colour)));
            self.tree.add(body, "geom", geom);
        }
        for (part, name) in &link.collisions {
            let mut geom = geom_attributes(part, self.bundle, &mut self.meshes).with("group", "3");
            link.friction
                .iter()
                .for_each(|&friction| geom.set("friction", numbers_text(&[friction])));
            if !name.is_empty() && self.names.insert(name.clone()) {
                geom.set("name", name);
            }
            self.tree.add(body, "geom", geom);
        }
        link.provenance.iter().for_each(|provenance| self.tree.set_provenance(body, provenance));
    }
}

fn joint_attributes(joint: &Joint) -> Attributes {
    let kind = match joint.kind {
        JointKind::Hinge => "hinge",
        JointKind::Slide => "slide",
        JointKind::Ball => "ball",
        JointKind::Free => "free",
    };
    let numbers = [
        ("axis", Some(joint.axis.to_array().to_vec())),
        ("range", joint.range.map(|[low, high]| vec![low, high.max(low + LOCKED_RANGE)])),
        ("damping", (joint.damping > 0.0).then(|| vec![joint.damping])),
        ("frictionloss", (joint.friction > 0.0).then(|| vec![joint.friction])),
        ("actuatorfrcrange", joint.effort.map(|most| vec![-most, most])),
    ];
    let numbers =
        numbers.into_iter().filter_map(|(name, values)| Some((name, numbers_text(&values?))));
    [("name", joint.name.clone()), ("type", kind.into())].into_iter().chain(numbers).collect()
}

fn add_mimics(tree: &mut Tree, draft: &Draft) {
    let joints = || draft.links.iter().flat_map(|link| &link.joints);
    let names = BTreeSet::from_iter(joints().map(|joint| &joint.name));
    let mut section = None;
    for joint in joints() {
        let Some(mimic) = joint.mimic.as_ref().filter(|it| names.contains(&it.leader)) else {
            continue;
        };
        let section = *section.get_or_insert_with(|| tree.add(Tree::ROOT, "equality", []));
        let polynomial = numbers_text(&[mimic.offset, mimic.multiplier, 0.0, 0.0, 0.0]);
        let attributes = [
            ("joint1", joint.name.clone()),
            ("joint2", mimic.leader.clone()),
            ("polycoef", polynomial),
        ];
        tree.add(section, "joint", attributes);
    }
}
