//! What to do about a garment that sinks.

use forge_asset::avatar::Chain;
use forge_sim::skin::{Clipping, Take};

use super::{SpringError, Springs};
use crate::finding::Moment;

// In metres, by judgement.
/// A collider whose surface is within this of the body's is meant for that place.
const NEARBY: f64 = 0.03;
/// A collider that the chain is linked to is blamed first, unless another is this much nearer.
const LINKED_LEAD: f64 = 0.01;

const FIX_MORE_LEVERS: &str =
    "cook it with --vary weights,joints,center,stiffness,drag, if it was not";

impl Springs<'_> {
    /// An avatar that is not fitted gets the cause, from the collider that is nearest to the worst point.
    pub(super) fn fix(
        &self,
        chains: &[&Chain],
        take: &Take,
        moment: Moment,
        worst: &Clipping,
    ) -> Result<String, SpringError> {
        if self.rig.avatar.is_fitted {
            let is_clip = self.brief.clips.iter().any(|clip| clip.name == take.motion.name);
            let next =
                if is_clip { "cook it with this --clip, if it was not" } else { FIX_MORE_LEVERS };
            let bone = self.asset.label(worst.bone);
            return Ok(format!(
                "{next}; else give it more room from {bone} in the art, or waive it in forge.toml"
            ));
        }
        let gaps = self.gaps(take, moment, worst)?;
        let is_linked = |index: usize| chains.iter().any(|chain| chain.colliders.contains(&index));
        let rank =
            |&(index, gap): &(usize, f64)| gap + if is_linked(index) { 0.0 } else { LINKED_LEAD };
        let nearby = gaps.iter().copied().filter(|&(_, gap)| gap < NEARBY);
        let nearest = nearby.min_by(|a, b| rank(a).total_cmp(&rank(b)));
        let bone = |index: usize| self.asset.label(self.rig.avatar.colliders[index].node);
        let cause = match nearest {
            None => format!("there is no collider on {} here", self.asset.label(worst.bone)),
            Some((index, _)) if is_linked(index) => {
                format!(
                    "the collider on {} is too small, or passes between its joints",
                    bone(index)
                )
            }
            Some((index, _)) => {
                format!("the collider group on {} is not linked to it", bone(index))
            }
        };
        Ok(format!("{cause}: `forge cook` fits its colliders, weights and joints"))
    }

    /// Each solid collider's index, and its signed distance from the worst point in that frame.
    fn gaps(
        &self,
        take: &Take,
        moment: Moment,
        worst: &Clipping,
    ) -> Result<Vec<(usize, f64)>, SpringError> {
        let mut gaps = Vec::new();
        take.play(&self.rig.played_in(moment.runtime), self.brief.segments, |frame, pose| {
            for (index, collider) in self.rig.avatar.colliders.iter().enumerate() {
                if frame == worst.frame && collider.is_solid() {
                    let world = pose.world(collider.node).as_daffine3();
                    let gap = collider.distance_to_axis(world, worst.point) - collider.radius;
                    gaps.push((index, gap));
                }
            }
        })?;
        Ok(gaps)
    }
}
