//! Writes colliders as mesh nodes, for the engines that know them by their names.

use forge_asset::Shape;
use forge_asset::additions::{Motion, NewBody, NewCollider};
use forge_asset::naming::UNITY_BODY;
use forge_asset::physics::BodyKind;
use forge_geometry::Transform;
use glam::{DAffine3, DVec3};
use serde_json::json;

use super::{BodyWriter, only};
use crate::gltf::write::hierarchy::Mount;
use crate::gltf::write::json::{marked, place};
use crate::gltf::write::named;
use crate::gltf::write::shapes::Scaling;

impl BodyWriter<'_> {
    /// Godot's are children of their art, and are known by a suffix.
    pub(super) fn add_for_godot(&mut self, body: &NewBody, anchor: Option<usize>) {
        for collider in &body.colliders {
            let suffix = match collider.shape {
                Shape::Mesh(_) | Shape::Plane { .. } => "colonly",
                Shape::Hull(_) | Shape::Primitive(_) => "convcolonly",
            };
            let stem =
                collider.art.map_or("merged".into(), |it| self.asset.label(it).replace('$', "_"));
            let name = format!("{}-{suffix}", self.names.next(&stem));
            let mount = self.hierarchy.mount_at(anchor, body.scene);
            let (mesh, local) =
                self.shapes.mesh(self.output, collider, mount.world, Scaling::Shared);
            let mut node = json!({"name": name, "mesh": mesh});
            place(&mut node, &local);
            self.add_shape(node, collider, mount.holder);
        }
    }

    /// Unreal's are siblings of their art, with its transform. Their own places are in their vertices, since Interchange drops a
    /// collider's transform unless Bake Meshes is on.
    pub(super) fn add_for_unreal(&mut self, body: &NewBody) {
        for collider in &body.colliders {
            let parent = collider.art.and_then(|art| self.asset.nodes[art].parent);
            let mount = self.hierarchy.mount_at(parent, body.scene);
            let art = collider.art.and_then(|art| self.asset.piece_at(art));
            let frame = art.map_or(collider.world, |piece| piece.world);
            self.add_prefixed(collider, collider.art, mount, frame);
        }
    }

    /// Unity's are under their art, each in its own axes, which its component takes. One more node says how the body moves.
    pub(super) fn add_for_unity(&mut self, body: &NewBody) {
        let holder = match &body.motion {
            Motion::Static(_) => None,
            Motion::Authored(node) | Motion::Animated(node) => Some(*node),
            Motion::Kinematic(parts) | Motion::Dynamic(parts, _) => {
                only(parts).or_else(|| self.hierarchy.common_parent(parts))
            }
        };
        for collider in &body.colliders {
            let parent = collider.art.or(holder);
            let mount = self.hierarchy.mount_at(parent, body.scene);
            let unscaled = Transform { scale: DVec3::ONE, ..Transform::nearest(collider.world) };
            let is_primitive = matches!(collider.shape, Shape::Primitive(_));
            let frame = if is_primitive { unscaled.affine() } else { collider.world };
            self.add_prefixed(collider, parent, mount, frame);
        }
        let (kind, mass, centre) = self.weighed(&body.motion);
        let motion = match (kind, mass) {
            (BodyKind::Static, _) => return,
            (BodyKind::Kinematic, _) => "kinematic".into(),
            (BodyKind::Dynamic, None) => "dynamic".into(),
            // In whole milligrams, since importers change a dot in a name.
            (BodyKind::Dynamic, Some(mass)) => format!("dynamic_{:.0}mg", (1e6 * mass).max(1.0)),
        };
        let mount = self.hierarchy.mount_at(holder, body.scene);
        let mut node = marked(json!({"name": format!("{UNITY_BODY}{motion}")}));
        if let Some(centre) = centre {
            node["translation"] = json!(mount.world.inverse().transform_point3(centre).to_array());
        }
        self.output.attach(node, mount.holder);
    }

    /// How it moves, with its mass and its centre of mass in the world where those are known.
    fn weighed(&self, motion: &Motion) -> (BodyKind, Option<f64>, Option<DVec3>) {
        match motion {
            Motion::Static(_) => (BodyKind::Static, None, None),
            Motion::Animated(_) | Motion::Kinematic(_) => (BodyKind::Kinematic, None, None),
            Motion::Dynamic(_, it) => {
                (BodyKind::Dynamic, it.map(|it| it.mass), it.map(|it| it.centre))
            }
            Motion::Authored(node) => {
                self.asset.body_of(*node).map_or((BodyKind::Static, None, None), |it| {
                    let world = self.asset.nodes[*node].world;
                    (it.kind, it.mass, it.centre_of_mass.map(|at| world.transform_point3(at)))
                })
            }
        }
    }

    /// Its node is at `frame` in the world, where that takes no shear.
    fn add_prefixed(
        &mut self,
        collider: &NewCollider,
        namesake: Option<usize>,
        mount: Mount,
        frame: DAffine3,
    ) {
        let own =
            Transform::of(mount.world.inverse() * frame).filter(|_| frame.inverse().is_finite());
        let local = own.unwrap_or(Transform::IDENTITY);
        let frame = own.map_or(mount.world, |_| frame);
        let in_frame = if frame == collider.world {
            DAffine3::IDENTITY
        } else {
            frame.inverse() * collider.world
        };
        let stem = namesake.map_or("merged", |it| named::unreal_name(&self.output.json, it));
        let numbered = self.names.next(if stem.is_empty() { "Mesh" } else { stem });
        let (mesh, name) = self.shapes.prefixed(self.output, collider, in_frame, frame, &numbered);
        let mut node = json!({"name": name, "mesh": mesh});
        place(&mut node, &local);
        self.add_shape(node, collider, mount.holder);
    }
}
