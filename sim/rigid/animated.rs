//! Kinematic bodies that follow an animation.
//!
//! An animation that ends as it began is looped. Any other is played once, since the jump back would strike
//! whatever is in the way.

use forge_asset::Asset;
use forge_asset::animation::NodeAnimation;
use forge_geometry::Transform;
use glam::{DAffine3, DQuat, DVec3};

use super::world::State;

/// Ends of an animation whose matrices differ by less are the same. By judgement: a millimetre.
const CLOSED: f64 = 1e-3;

#[derive(Clone)]
pub struct AnimatedBody {
    pub body: usize,
    /// From the root down to the body's node.
    lineage: Vec<(Transform, Option<NodeAnimation>)>,
}

impl AnimatedBody {
    /// `None` if no animation moves the node.
    pub fn new(asset: &Asset, body: usize, node: usize) -> Option<Self> {
        let link = |node: usize| (asset.nodes[node].local, asset.animations.get(&node).cloned());
        let mut lineage = Vec::from_iter(asset.lineage(node).map(link));
        lineage.reverse();
        lineage.iter().any(|(_, animation)| animation.is_some()).then_some(Self { body, lineage })
    }

    /// Its pose at `time`, with the velocities that take it to its pose `dt` later.
    pub fn state(&self, time: f64, dt: f64) -> State {
        let (position, rotation) = self.pose(time);
        let (next_position, next_rotation) = self.pose(time + dt);
        let turn = next_rotation * rotation.inverse();
        let short_way = if turn.w < 0.0 { -turn } else { turn };
        let angular = short_way.to_scaled_axis() / dt;
        State { position, rotation, linear: (next_position - position) / dt, angular }
    }

    fn pose(&self, time: f64) -> (DVec3, DQuat) {
        let (mut world, mut orientation) = (DAffine3::IDENTITY, DQuat::IDENTITY);
        for (rest, animation) in &self.lineage {
            let local = animation.as_ref().map_or(*rest, |it| played(it, *rest, time));
            world *= local.affine();
            orientation *= local.rotation;
        }
        (world.translation, orientation.normalize())
    }
}

fn played(animation: &NodeAnimation, rest: Transform, time: f64) -> Transform {
    let [first, last] = [0.0, animation.end].map(|end| animation.sample(rest, end).affine());
    let loops = animation.end > 0.0 && first.abs_diff_eq(last, CLOSED);
    animation.sample(rest, if loops { time % animation.end } else { time })
}
