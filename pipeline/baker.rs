//! Bakes what a simulator shows of each frame into a glTF animation.

use forge_formats::Imported;
use forge_formats::gltf::{BakedNode, Output};
use forge_sim::NodePose;
use glam::{DAffine3, DQuat};

/// Turns world poses into the local tracks of a glTF animation.
pub struct Baker<'a> {
    asset: &'a Imported,
    /// All nodes, parents first.
    order: Vec<usize>,
    /// By instance.
    baked: Vec<Vec<BakedNode>>,
}

impl<'a> Baker<'a> {
    pub fn new(asset: &'a Imported) -> Self {
        Self { asset, order: asset.top_down(), baked: Vec::new() }
    }

    /// One frame.
    pub fn add(&mut self, poses: &[NodePose]) {
        for poses in poses.chunk_by(|a, b| a.instance == b.instance) {
            self.add_instance(poses[0].instance, poses);
        }
    }

    /// Forward kinematics from the top, in which each traced node gets the local transform that puts it where
    /// it was seen. So a parent that is not traced, and stays at rest, is made up for.
    fn add_instance(&mut self, instance: usize, poses: &[NodePose]) {
        if self.baked.len() == instance {
            let empty = |pose: &NodePose| BakedNode {
                node: pose.node,
                translations: vec![],
                rotations: vec![],
            };
            self.baked.push(poses.iter().map(empty).collect());
        }
        let mut place_of = vec![None; self.asset.nodes.len()];
        poses.iter().enumerate().for_each(|(place, pose)| place_of[pose.node] = Some(place));
        let origin = (DAffine3::IDENTITY, DQuat::IDENTITY);
        let mut worlds = vec![origin; self.asset.nodes.len()];
        for &node in &self.order {
            let (parent_world, parent_rotation) =
                self.asset.nodes[node].parent.map_or(origin, |parent| worlds[parent]);
            let mut local = self.asset.nodes[node].local;
            if let Some(place) = place_of[node] {
                let translation = parent_world.inverse().transform_point3(poses[place].position);
                // A parent with a scale of zero has no inverse.
                if translation.is_finite() {
                    local.translation = translation;
                }
                local.rotation = (parent_rotation.inverse() * poses[place].rotation).normalize();
                self.baked[instance][place].translations.push(local.translation.as_vec3());
                self.baked[instance][place].rotations.push(local.rotation.as_quat());
            }
            worlds[node] = (parent_world * local.affine(), parent_rotation * local.rotation);
        }
    }

    /// Each instance after the first gets a copy of the model.
    pub fn finish(mut self, output: &mut Output, hz: f64) {
        for nodes in self.baked.iter_mut().skip(1) {
            let first = output.add_double(self.asset);
            nodes.iter_mut().for_each(|baked| baked.node += first);
        }
        let nodes: Vec<BakedNode> = self.baked.into_iter().flatten().collect();
        output.add_animation(self.asset, "forge", hz, &nodes);
    }
}
