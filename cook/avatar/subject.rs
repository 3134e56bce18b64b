//! The avatar as its author made it, and what may be done to it.

use std::collections::BTreeMap;

use forge_asset::Piece;
use forge_asset::additions::TwinChain;
use forge_formats::Imported;
use forge_geometry::Transform;
use forge_sim::pose::Rig;
use forge_sim::skin::{Flesh, Skinned};
use glam::DAffine3;

use crate::error::Result;

/// In metres: joints that put a vertex this near to one place at rest agree on it.
const SAME_PLACE: f64 = 2e-5;

pub struct Subject<'a> {
    pub asset: &'a Imported,
    pub rig: Rig,
    pub skinned: Skinned,
    /// By humanoid bone, for those that may carry a collider or a garment. A forearm may not, as it would steer a skirt into
    /// the legs. Nor may a bone that sways: in VRM 0.x a node that is added to it would sway too.
    pub flesh: BTreeMap<usize, Flesh>,
    /// For each vertex: whether its weights may change. Those that a garment shares with the rest of the mesh may not.
    pub is_reweightable: Vec<bool>,
}

impl<'a> Subject<'a> {
    pub fn new(asset: &'a Imported) -> Result<Self> {
        let rig = Rig::new(asset)?;
        let skinned = Skinned::new(asset, &rig);
        let mut flesh = skinned.flesh(&rig);
        flesh.retain(|bone, _| !rig.is_on_forearm(*bone) && !rig.swaying.contains(bone));

        let pieces = asset.pieces.iter().zip(&skinned.welded);
        let fixed = pieces
            .filter(|(piece, _)| !takes_any_weights(asset, piece))
            .flat_map(|it| it.1.iter().flatten());
        let stiff =
            [&skinned.body, &skinned.arms, &skinned.headwear].into_iter().flatten().flatten();
        let mut is_reweightable = vec![true; skinned.vertices.len()];
        fixed.chain(stiff).for_each(|&vertex| is_reweightable[vertex as usize] = false);
        Ok(Self { asset, rig, skinned, flesh, is_reweightable })
    }

    /// The thickest that a made collider on `bone` may be.
    pub fn largest_radius(&self, bone: usize) -> f64 {
        self.flesh
            .get(&bone)
            .map_or(0.0, |flesh| self.rig.avatar.largest_made_radius(bone, flesh.radius))
    }

    /// Whether a copy of the chain's nodes under the bone would be a whole spring, and nothing more.
    pub fn may_add(&self, twin: TwinChain) -> bool {
        let Self { asset, rig, .. } = self;
        let chain = &rig.avatar.chains[twin.chain];
        let root = chain.joints[0].node;
        let is_under = |node: usize| rig.lineage(node).any(|above| above == root);
        let other_roots =
            rig.avatar.chains.iter().map(|it| it.joints[0].node).filter(|&it| it != root);
        let mut special = other_roots.chain(rig.avatar.constraints.iter().map(|it| it.node));
        // VRM asks that a center be above its chain.
        let keeps_center =
            chain.center.is_none_or(|center| rig.lineage(twin.bone).any(|it| it == center));
        let under_bone = asset.nodes[twin.bone].world.inverse() * asset.nodes[root].world;
        keeps_center && !special.any(is_under) && Transform::of(under_bone).is_some()
    }
}

/// Whether new weights can be written for it, and would leave it as it is at rest. They would not if it was bound in another
/// pose than it rests in.
fn takes_any_weights(asset: &Imported, piece: &Piece) -> bool {
    /// Two affine maps that agree on so many scattered vertices agree on all.
    const TESTED_VERTICES: usize = 16;
    let Some(skin) = piece.skin.as_ref().filter(|it| !it.primitive_vertices.is_empty()) else {
        return false;
    };
    let stride = skin.bind_positions.len().div_ceil(TESTED_VERTICES).max(1);
    let agrees = |&(node, inverse_bind): &(usize, DAffine3)| {
        let skinning = asset.nodes[node].world * inverse_bind;
        let mut tested = skin.bind_positions.iter().zip(&piece.mesh.vertices).step_by(stride);
        tested.all(|(bound, rest)| skinning.transform_point3(*bound).distance(*rest) < SAME_PLACE)
    };
    asset.uses_its_mesh_alone(piece.node) && skin.joints[..skin.joints.len() - 1].iter().all(agrees)
}
