//! What to do about a garment that sinks.

use forge_asset::avatar::Chain;
use forge_sim::skin::{Clipping, Take};

use super::{SpringError, Springs};
use crate::advice::Step;
use crate::finding::Moment;

// In metres, by judgement.
/// A collider whose surface is within this of the body's is meant for that place.
const NEARBY: f64 = 0.03;
/// A collider that the chain is linked to is blamed first, unless another is this much nearer.
const LINKED_LEAD: f64 = 0.01;

impl Springs<'_> {
    /// An avatar that is not fitted gets the cause, from the collider that is nearest to the worst point.
    pub(super) fn fix(
        &self,
        chains: &[&Chain],
        take: &Take,
        moment: Moment,
        worst: &Clipping,
    ) -> Result<(String, Option<Step>), SpringError> {
        if self.rig.avatar.is_fitted {
            let is_clip = self.brief.clips.iter().any(|clip| clip.name == take.motion.name);
            return Ok((
                String::new(),
                Some(Step::RefitAvatar { bone: self.asset.label(worst.bone), is_clip }),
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
        Ok((cause, Some(Step::FitAvatar)))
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
