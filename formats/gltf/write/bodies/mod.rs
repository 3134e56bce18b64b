//! Writes bodies as `KHR_physics_rigid_bodies` and `OMI_physics_body`, both on the same nodes.
//!
//! The layout is what Godot 4 needs, and what every other reader accepts:
//!
//! - A body is a new node without a mesh, since Godot makes a node either a body or a mesh.
//! - Its shapes are its direct children, since Godot attaches a shape to its parent only.
//! - It has no scale or mirror in the world, since Godot drops those when a body first moves.

mod by_name;

use forge_asset::additions::{MassProperties, Motion, NewBody, NewCollider};
use forge_asset::{Animated, Provenance, Target};
use forge_geometry::{Transform, principal_axes};
use glam::{DMat3, DQuat, DVec3};
use serde_json::{Value, json};

use super::hierarchy::{Hierarchy, Mount};
use super::json::{list_in, marked, member, objects_at, place};
use super::output::Holder;
use super::shapes::{Scaling, ShapeWriter};
use super::substances::{self, SubstanceWriter};
use super::{Output, named, rename, retire};
use crate::Imported;
use crate::gltf::document::{MARK, entries};
use crate::gltf::read::animated;

const KHR: &str = "KHR_physics_rigid_bodies";
const OMI: &str = "OMI_physics_body";
/// A product of inertia under this share of its two moments is dropped, so that a body that is all but
/// symmetric has its art's axes for its principal ones. It turns the response to a torque by under 0.06°.
const NEGLIGIBLE_PRODUCT: f64 = 1e-3;

impl Output {
    /// `asset` must be what this output was made of, and hold no cooked colliders.
    pub fn add_bodies(&mut self, asset: &Imported, bodies: &[NewBody], target: Target) {
        let renamed = rename::for_engines(self, asset, bodies, target);
        let mut writer = BodyWriter::new(self, asset);
        for body in bodies {
            // A name cannot say what a collider is made of.
            let is_plain = body.colliders.iter().all(|it| it.substance.keys().next().is_none());
            match (target, &body.motion) {
                (Target::Unreal | Target::Unity, _) if body.is_trigger() => {}
                (Target::Unreal, _) => writer.add_for_unreal(body),
                (Target::Unity, _) => writer.add_for_unity(body),
                (Target::Godot, Motion::Static(anchor)) if is_plain => {
                    writer.add_for_godot(body, *anchor)
                }
                _ => writer.add_declared(body),
            }
        }
        writer.hierarchy.finish(writer.output);
        rename::record(self, asset, renamed);
        retire::colliders(
            self,
            asset,
            bodies.iter().flat_map(|body| body.replaces.iter().copied()),
        );

        self.warnings.extend(substances::loss(bodies, target));
        let moves = |body: &NewBody| !matches!(body.motion, Motion::Static(_));
        if target == Target::Unreal && bodies.iter().any(moves) {
            self.warnings
                .push("names cannot say that a body moves; make it movable in Unreal".into());
        }
    }

    /// Bodies that follow bones. `asset` must be what this output was made of.
    pub fn add_hitboxes(&mut self, asset: &Imported, bodies: &[NewBody]) {
        let mut writer = BodyWriter::new(self, asset);
        bodies.iter().for_each(|body| writer.add_declared(body));
    }
}

struct BodyWriter<'a> {
    output: &'a mut Output,
    asset: &'a Imported,
    shapes: ShapeWriter,
    substances: SubstanceWriter,
    hierarchy: Hierarchy<'a>,
    names: named::ColliderNames,
}

impl<'a> BodyWriter<'a> {
    fn new(output: &'a mut Output, asset: &'a Imported) -> Self {
        Self {
            asset,
            shapes: ShapeWriter::new(output),
            substances: SubstanceWriter::default(),
            hierarchy: Hierarchy::new(asset),
            names: named::ColliderNames::new(output, asset),
            output,
        }
    }

    fn add_declared(&mut self, body: &NewBody) {
        let (mount, scaling) = match &body.motion {
            Motion::Static(anchor) => (self.add_static(body, *anchor), Scaling::Shared),
            Motion::Authored(node) => (self.join_authored(body, *node), Scaling::Baked),
            Motion::Animated(node) => (self.add_animated(body, *node), Scaling::Shared),
            Motion::Kinematic(parts) => (self.add_kinematic(body, parts), Scaling::Baked),
            Motion::Dynamic(parts, mass) => (self.add_dynamic(body, parts, *mass), Scaling::Baked),
        };
        let body_node = self.output.count_nodes() - 1;
        let mut shape_nodes = Vec::new();
        for collider in &body.colliders {
            let (mut extensions, local) =
                self.shapes.declare(self.output, collider, mount.world, scaling);
            self.substances.apply(self.output, &mut extensions, &collider.substance);
            if body.is_hitbox && !body.is_trigger() {
                extensions[OMI] = json!({"trigger": extensions[OMI]["collider"].take()});
            }
            let mut node = json!({"name": format!("{}_collider", self.stem(body, collider))});
            place(&mut node, &local);
            node["extensions"] = extensions;
            shape_nodes.push(self.add_shape(node, collider, mount.holder));
        }
        if body.is_trigger() {
            let compound = json!({"trigger": {"nodes": shape_nodes}});
            self.output.json["nodes"][body_node]["extensions"] =
                json!({KHR: compound, OMI: compound});
        } else if body.is_hitbox {
            // In Godot a solid body under a bone would collide with the character that carries it, and throw that away.
            self.output.json["nodes"][body_node]["extensions"][OMI] =
                json!({"trigger": {"nodes": shape_nodes}});
        }
    }

    /// Returns its index.
    fn add_shape(&mut self, mut node: Value, collider: &NewCollider, holder: Holder) -> usize {
        node["extras"] = json!({MARK: stamped(collider)});
        // The first new node is yet to get the records of renamed ones.
        match self.output.count_nodes() == self.asset.nodes.len() {
            true => self.output.attach(node, holder),
            false => self.output.attach_sealed(&node, holder),
        }
    }

    /// What the names of a collider's nodes start with: its art's, and for a part of that its material's.
    fn stem(&self, body: &NewBody, collider: &NewCollider) -> String {
        let is_of_body = collider.provenance.shared || collider.provenance.hitbox;
        let namesake = collider.art.or(is_of_body.then(|| body.art[0]));
        let art = namesake.map_or("merged".into(), |art| self.asset.label(art));
        match collider.provenance.materials.last().filter(|label| !label.is_empty()) {
            // After a dollar sign, Godot would take part of it for a hint.
            Some(material) => format!("{art}_{}", material.replace('$', "_")),
            None => art,
        }
    }

    fn add_static(&mut self, body: &NewBody, anchor: Option<usize>) -> Mount {
        let stem = self.stem(body, &body.colliders[0]);
        let kind = if body.is_trigger() { "trigger" } else { "body" };
        let mut node = marked(json!({"name": format!("{stem}_{kind}")}));
        node["extensions"] = json!({OMI: {"motion": {"type": "static"}}});
        let under = self.hierarchy.mount_at(anchor, body.scene);
        under.add_unscaled(self.output, node)
    }

    /// Godot does not read KHR's motion, so a body that can take OMI's is given it too.
    fn join_authored(&mut self, body: &NewBody, node: usize) -> Mount {
        let written = &mut self.output.json["nodes"][node];
        let mut motion = written["extensions"][KHR]["motion"].clone();
        let is_empty = ["mesh", "camera"].iter().all(|key| written.get(key).is_none());
        if is_empty && motion.is_object() && written["extensions"].get(OMI).is_none() {
            let is_kinematic =
                motion.as_object_mut().and_then(|keys| keys.shift_remove("isKinematic"));
            motion["type"] =
                if is_kinematic == Some(true.into()) { "kinematic" } else { "dynamic" }.into();
            *member(written, &["extensions", OMI]) = marked(json!({"motion": motion}));
        }
        self.hierarchy.mount_at(Some(node), body.scene)
    }

    /// Godot's `AnimatableBody3D` tells the physics only of changes to its own transform, and of two in
    /// one frame only the last. So it stands beside the animated node, with that node's one channel.
    /// Any other motion takes a `CharacterBody3D` under the node: kinematic too, and it follows its parent.
    fn add_animated(&mut self, body: &NewBody, animated: usize) -> Mount {
        let beside = self.hierarchy.mount_at(self.asset.nodes[animated].parent, body.scene);
        let Some((property, local)) = self.single_channel(animated, beside) else {
            let node = self.kinematic_node(animated, Some(animated), "character");
            return self
                .hierarchy
                .mount_at(Some(animated), body.scene)
                .add_unscaled(self.output, node);
        };
        let node = self.kinematic_node(animated, Some(animated), "kinematic");
        let mount = beside.add(self.output, node, local);
        let twin = self.output.count_nodes() - 1;
        for animation in objects_at(&mut self.output.json, "/animations") {
            let is_wanted = |channel: &&Value| {
                animated::target(&channel["target"]) == Some((animated, property))
            };
            let copy = |channel: &Value| {
                marked(
                    json!({"sampler": channel["sampler"], "target": {"node": twin, "path": property}}),
                )
            };
            let copies: Vec<Value> =
                entries(&animation["channels"]).iter().filter(is_wanted).map(copy).collect();
            list_in(animation, &["channels"]).extend(copies);
        }
        mount
    }

    /// The one property by which the node is moved, and the transform of a twin without scale.
    fn single_channel(&self, index: usize, parent: Mount) -> Option<(&'static str, Transform)> {
        let node = &self.asset.nodes[index];
        let property = match node.animated {
            Animated { translation: true, rotation: false, scale: false } => "translation",
            Animated { translation: false, rotation: true, scale: false } => "rotation",
            _ => return None,
        };
        let is_carried =
            node.parent.is_some_and(|above| self.asset.animated_above(above).is_some());
        let is_in_skeleton =
            self.asset.lineage(index).any(|above| self.asset.nodes[above].is_joint);
        // Only an even scale can be undone whichever way the twin turns. A mirror is one of −1.
        let above = Transform::of(parent.world)?.scale;
        let is_even = above.abs().max_element() < (1.0 + 1e-6) * above.abs().min_element();
        let scale = DVec3::splat(above.element_product().signum() / above.x.abs());
        (is_even && !is_carried && !is_in_skeleton)
            .then_some((property, Transform { scale, ..node.local }))
    }

    fn add_kinematic(&mut self, body: &NewBody, parts: &[usize]) -> Mount {
        let node = self.kinematic_node(parts[0], only(parts), "kinematic");
        self.hierarchy.wrap(self.output, parts, node, self.frame_of(parts), body.scene)
    }

    /// Scripts push a body along its own axes, so those are the art's. Godot has no `inertiaOrientation`, and so gets the
    /// diagonal of the tensor in them. KHR's readers get the whole of it.
    fn add_dynamic(
        &mut self,
        body: &NewBody,
        parts: &[usize],
        mass: Option<MassProperties>,
    ) -> Mount {
        let frame = self.frame_of(parts);
        let motions = mass.map_or([json!({}), json!({})], |MassProperties { mass, centre, inertia }| {
            let axes = DMat3::from_quat(frame.rotation);
            let inertia = axes.transpose() * inertia * axes;
            let motion = |(moments, orientation): (DVec3, DQuat)| {
                json!({
                    "mass": mass,
                    "centerOfMass": (frame.rotation.inverse() * (centre - frame.translation)).to_array(),
                    "inertiaDiagonal": moments.to_array(),
                    "inertiaOrientation": orientation.to_array(),
                })
            };
            [principal_frame(inertia), (inertia.diagonal(), DQuat::IDENTITY)].map(motion)
        });
        let [khr, omi] = motions;
        let node = self.moving_node(parts[0], only(parts), khr, omi, "dynamic");
        self.hierarchy.wrap(self.output, parts, node, frame, body.scene)
    }

    /// At the first part. Parts that are turned against each other have no axes in common but those of what holds them.
    fn frame_of(&self, parts: &[usize]) -> Transform {
        let unscaled = |node: usize| Transform {
            scale: DVec3::ONE,
            ..Transform::nearest(self.asset.nodes[node].world)
        };
        let first = unscaled(parts[0]);
        let agree =
            parts.iter().all(|&part| unscaled(part).rotation.angle_between(first.rotation) < 1e-3);
        let of_holder = || {
            self.hierarchy.common_parent(parts).map_or(DQuat::IDENTITY, |it| unscaled(it).rotation)
        };
        if agree { first } else { Transform { rotation: of_holder(), ..first } }
    }

    fn kinematic_node(&self, namesake: usize, subject: Option<usize>, omi_type: &str) -> Value {
        self.moving_node(namesake, subject, json!({"isKinematic": true}), json!({}), omi_type)
    }

    fn moving_node(
        &self,
        namesake: usize,
        subject: Option<usize>,
        khr: Value,
        mut omi: Value,
        omi_type: &str,
    ) -> Value {
        omi["type"] = omi_type.into();
        json!({
            "name": format!("{}_body", self.asset.label(namesake)),
            "extensions": {KHR: {"motion": khr}, OMI: {"motion": omi}},
            "extras": {MARK: subject.map_or(json!({}), |owner| json!({"owner": owner}))},
        })
    }
}

/// Its provenance, with what it stands for and this release.
pub(super) fn stamped(collider: &NewCollider) -> Provenance {
    let release = Some(env!("CARGO_PKG_VERSION").into());
    let terms = Provenance::clone(&collider.provenance);
    Provenance { owner: collider.art, instance: collider.instance, release, ..terms }
}

fn only(parts: &[usize]) -> Option<usize> {
    (parts.len() == 1).then(|| parts[0])
}

/// The principal moments, and their axes as the least turn away from the tensor's own.
fn principal_frame(mut local: DMat3) -> (DVec3, DQuat) {
    let diagonal = local.diagonal();
    for (row, column) in [(0, 1), (1, 2), (2, 0)] {
        if local.col(column)[row].abs() < NEGLIGIBLE_PRODUCT * diagonal[row].min(diagonal[column]) {
            local.col_mut(column)[row] = 0.0;
            local.col_mut(row)[column] = 0.0;
        }
    }
    let (moments, turn) = principal_axes(local);
    (moments, DQuat::from_mat3(&turn).normalize())
}
