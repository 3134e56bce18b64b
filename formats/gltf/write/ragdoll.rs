//! Writes a ragdoll as the bodies and joints of `KHR_physics_rigid_bodies`.
//!
//! The extension's reference loader, in Babylon.js, takes a body under another for a part of that one. So the
//! bodies are siblings, and each takes its bone out of the skeleton, for the skin to follow it. Every animation
//! gets channels that carry each body as the bone's old parent went, and so still plays as it did.
//!
//! VRM prescribes a humanoid's hierarchy. There the bodies stand beside the skeleton, and name their bones.

use forge_asset::additions::{Limb, LimbJoint};
use forge_asset::animation::Animation;
use forge_asset::{Result, limits};
use forge_geometry::Transform;
use glam::{DAffine3, DVec3};
use serde_json::{Value, json};

use super::Output;
use super::hierarchy::{Hierarchy, Mount};
use super::json::{list_in, marked, place};
use super::output::Holder;
use super::shapes::{Scaling, ShapeWriter};
use super::substances::SubstanceWriter;
use crate::Imported;
use crate::gltf::document::{MARK, entries};
use crate::gltf::write::bodies::stamped;

const KHR: &str = "KHR_physics_rigid_bodies";
/// Keys a second in the added channels. Between two, a limb may part from its joint by the sag of a chord.
const KEY_RATE: f64 = 60.0;

impl Output {
    /// `asset` must be what this output was made of.
    pub fn add_ragdolls(&mut self, asset: &Imported, ragdolls: &[Vec<Limb>]) -> Result<()> {
        let takes_bones = asset.avatar.is_none();
        let animations = if takes_bones { asset.own_animations()? } else { Vec::new() };
        let mut writer = RagdollWriter {
            asset,
            shapes: ShapeWriter::new(self),
            substances: SubstanceWriter::default(),
            hierarchy: Hierarchy::new(asset),
            output: self,
        };
        for limbs in ragdolls {
            let group = writer.add_group(limbs[0].bone);
            let bodies = Vec::from_iter(limbs.iter().map(|limb| writer.add_body(group, limb)));
            for (limb, &body) in limbs.iter().zip(&bodies) {
                if let Some(joint) = &limb.joint {
                    writer.add_joint(limb, joint, [bodies[joint.parent], body]);
                }
            }
            if takes_bones {
                writer.take_bones(group, limbs, &bodies);
            }
            for (index, animation) in animations.iter().enumerate() {
                writer.animate((index, animation), limbs, group, &bodies)?;
            }
        }
        writer.hierarchy.finish(writer.output);
        Ok(())
    }
}

struct RagdollWriter<'a> {
    output: &'a mut Output,
    asset: &'a Imported,
    shapes: ShapeWriter,
    substances: SubstanceWriter,
    hierarchy: Hierarchy<'a>,
}

fn node_of(mount: Mount) -> usize {
    match mount.holder {
        Holder::Node(node) => node,
        Holder::Scene(_) => unreachable!("the mounts here are added nodes"),
    }
}

impl RagdollWriter<'_> {
    fn named(&self, bone: usize, ending: &str) -> Value {
        marked(json!({"name": format!("{}_{ending}", self.asset.label(bone))}))
    }

    fn add_group(&mut self, root: usize) -> Mount {
        let bone = &self.asset.nodes[root];
        let parent = bone.parent.filter(|_| self.asset.avatar.is_none());
        let node = self.named(root, "ragdoll");
        self.hierarchy
            .mount_at(parent, bone.scene.unwrap_or_default())
            .add_unscaled(self.output, node)
    }

    /// Engines derive the inertia from the shape. Babylon.js would take a written one to be for each kilogram.
    fn add_body(&mut self, group: Mount, limb: &Limb) -> Mount {
        let mut node = self.named(limb.bone, "body");
        node["extensions"] = json!({KHR: {"motion": {"mass": limb.mass}}});
        node["extras"][MARK]["owner"] = limb.bone.into();
        let origin = self.asset.nodes[limb.bone].world.translation;
        let translation = group.world.inverse().transform_point3(origin);
        let body = group.add(self.output, node, Transform { translation, ..Transform::IDENTITY });

        let (mut extensions, local) =
            self.shapes.declare(self.output, &limb.collider, body.world, Scaling::Baked);
        self.substances.apply(self.output, &mut extensions, &limb.collider.substance);
        let mut node = self.named(limb.bone, "collider");
        place(&mut node, &local);
        // Godot reads OMI's bodies and no joints, so it would drop each limb on its own.
        node["extensions"] = json!({KHR: extensions[KHR].take()});
        node["extras"] = json!({MARK: stamped(&limb.collider)});
        self.output.attach(node, body.holder);
        body
    }

    fn add_joint(&mut self, limb: &Limb, joint: &LimbJoint, bodies: [Mount; 2]) {
        let origin = self.asset.nodes[limb.bone].world.translation;
        let [socket, pivot] = [(0, "socket"), (1, "pivot")].map(|(side, ending)| {
            let frame = DAffine3::from_rotation_translation(joint.frames[side], origin);
            let local = Transform::nearest(bodies[side].world.inverse() * frame);
            let node = self.named(limb.bone, ending);
            node_of(bodies[side].add(self.output, node, Transform { scale: DVec3::ONE, ..local }))
        });
        let settings = self.output.push(&["extensions", KHR, "physicsJoints"], settings(joint));
        self.output.json["nodes"][socket]["extensions"] =
            json!({KHR: {"joint": {"connectedNode": pivot, "joint": settings}}});
    }

    fn take_bones(&mut self, group: Mount, limbs: &[Limb], bodies: &[Mount]) {
        for (limb, &body) in limbs.iter().zip(bodies) {
            let origin = self.hierarchy.origin_of(limb.bone);
            self.output.json["nodes"][node_of(body)]["extras"][MARK]["moved"] = json!([origin]);
            let spacer = self.named(limb.bone, "mount");
            self.hierarchy.adopt(self.output, limb.bone, body, &spacer);
        }
        // A skin's `skeleton` must be above all of its joints.
        for (index, skin) in entries(&self.asset.document.json["skins"]).iter().enumerate() {
            let root = skin["skeleton"].as_u64().map(|node| node as usize);
            let root = root.filter(|&node| node < self.asset.nodes.len());
            let is_moved = |node: usize| limbs.iter().any(|limb| limb.bone == node);
            if root.is_some_and(|root| self.asset.lineage(root).any(is_moved)) {
                self.output.json["skins"][index]["skeleton"] = node_of(group).into();
                let record = &mut self.output.json["nodes"][node_of(group)]["extras"][MARK];
                list_in(record, &["skins"]).push(json!({"skin": index, "skeleton": root}));
            }
        }
    }

    fn animate(
        &mut self,
        (index, animation): (usize, &Animation),
        limbs: &[Limb],
        group: Mount,
        bodies: &[Mount],
    ) -> Result<()> {
        let asset = self.asset;
        let is_moved = |limb: &Limb| {
            asset.lineage(limb.bone).skip(1).any(|above| animation.nodes.contains_key(&above))
        };
        if !limbs[1..].iter().any(is_moved) {
            return Ok(());
        }
        let [start, end] = animation.span;
        limits::CLIP_SECONDS.check((end - start).ceil() as u64)?;
        let steps = ((end - start) * KEY_RATE).round() as u32;
        let time = |key: u32| start + (end - start) * f64::from(key) / f64::from(steps.max(1));
        let times = Vec::from_iter((0..=steps).map(|key| time(key) as f32));

        let mut tracks = vec![[Vec::new(), Vec::new()]; limbs.len()];
        for &time in &times {
            let worlds = animation.worlds(asset, time.into());
            let carried_by = |bone: usize| match asset.nodes[bone].parent {
                Some(parent) => worlds[parent] * asset.nodes[parent].world.inverse(),
                None => DAffine3::IDENTITY,
            };
            let to_group = (carried_by(limbs[0].bone) * group.world).inverse();
            for ((limb, body), [translations, rotations]) in
                limbs.iter().zip(bodies).zip(&mut tracks)
            {
                let local = to_group * carried_by(limb.bone) * body.world;
                // A bone that is scaled to nothing has no place.
                let local =
                    if local.is_finite() { local } else { group.world.inverse() * body.world };
                let local = Transform::nearest(local);
                translations.extend(local.translation.as_vec3().to_array());
                rotations.extend(local.rotation.as_quat().to_array());
            }
        }

        let input = self.add_keys(&times, "SCALAR", times.len());
        self.output.json["accessors"][input]["min"] = json!([times.first()]);
        self.output.json["accessors"][input]["max"] = json!([times.last()]);
        for (&body, [translations, rotations]) in bodies.iter().zip(&tracks).skip(1) {
            for (path, kind, values) in
                [("translation", "VEC3", translations), ("rotation", "VEC4", rotations)]
            {
                let output = self.add_keys(values, kind, times.len());
                let written = &mut self.output.json["animations"][index];
                let samplers = list_in(written, &["samplers"]);
                samplers.push(marked(json!({"input": input, "output": output})));
                let target = json!({"node": node_of(body), "path": path});
                let channel = json!({"sampler": samplers.len() - 1, "target": target});
                list_in(written, &["channels"]).push(marked(channel));
            }
        }
        Ok(())
    }

    /// Marked, so that a later cook takes them out.
    fn add_keys(&mut self, values: &[f32], kind: &str, count: usize) -> usize {
        let accessor = self.output.add_floats(values, kind, count);
        for list in ["accessors", "bufferViews"] {
            self.output.list(&[list]).last_mut().into_iter().for_each(|it| *it = marked(it.take()));
        }
        accessor
    }
}

/// Each axis has a limit of its own, and each is symmetric, since a left-handed engine may mirror it.
fn settings(&LimbJoint { reach, damping, .. }: &LimbJoint) -> Value {
    let held = (0..3).map(|axis| json!({"linearAxes": [axis], "min": 0, "max": 0}));
    let limited = (0..3)
        .map(|axis| json!({"angularAxes": [axis], "min": 0.0 - reach[axis], "max": reach[axis]}));
    let friction = (0..3).filter(|&axis| reach[axis] > 0.0).map(|axis| {
        json!({"type": "angular", "mode": "acceleration", "axis": axis, "velocityTarget": 0, "damping": damping})
    });
    marked(
        json!({"limits": Vec::from_iter(held.chain(limited)), "drives": Vec::from_iter(friction)}),
    )
}
