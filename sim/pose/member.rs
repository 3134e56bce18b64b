//! The order of the stages, for one member of a crowd. A single avatar is a crowd of one.

use super::constraints::constrain;
use super::lean::Lean;
use super::limbs::Limbs;
use super::root::{Approach, CLOSING_SECONDS, Shove};
use super::snapshot::{Figure, Partners};
use super::{FinalPose, Manner, Physique, Pose};

/// What the contact stages see of one frame.
pub struct Moment<'a> {
    pub physique: &'a Physique,
    pub manner: &'a Manner,
    pub partners: &'a Partners,
    pub seconds: f64,
    pub dt: f32,
}

/// What a member with partners carries from frame to frame.
#[derive(Clone, Copy)]
pub struct Member {
    pub approach: Approach,
    pub lean: Lean,
    pub shove: Shove,
    pub limbs: Limbs,
    /// As partners will see it in the next frame.
    pub figure: Figure,
}

impl Member {
    pub fn new(approach: Approach, physique: &Physique, mut start: Pose) -> Self {
        approach.place(&mut start, 0.0);
        let (lean, shove, limbs) = Default::default();
        Self { approach, lean, shove, limbs, figure: figure(physique, &start) }
    }
}

/// From S0's `pose`, which starts from rest in every frame so that no offset can build up, to the end of S4.
pub fn finish<'a>(mut pose: Pose<'a>, among: Option<(&mut Member, &Moment)>) -> FinalPose<'a> {
    if let Some((member, moment)) = among {
        member.approach.place(&mut pose, moment.seconds);
        member.lean.compose(&mut pose, moment);
        if moment.manner.stagger {
            let is_touched = moment.partners.overlap(moment.physique.trunk(&pose)).deepest > 0.0;
            member.limbs.advance(moment);
            member.shove.displace(&mut pose, moment, member.limbs.ankles());
            member.limbs.pose(&mut pose, moment, is_touched || moment.seconds >= CLOSING_SECONDS);
        }
        member.figure = figure(moment.physique, &pose);
    }
    constrain(pose)
}

fn figure(physique: &Physique, pose: &Pose) -> Figure {
    Figure { trunk: physique.trunk(pose), head: physique.skull(pose) }
}
