//! Where cloth should be when a leg has gone through it.
//!
//! Cloth that a thigh has passed right through is outside the body again, so its depth says nothing. It belongs where it
//! would be if it lay on that leg.

use std::collections::BTreeMap;

use forge_sim::pose::Rig;
use forge_sim::skin::{Flesh, Garment};
use glam::{Affine3A, Vec3A};

/// In metres on an adult: cloth that hangs farther than this from a leg does not cover it.
const FARTHEST: f32 = 0.2;
/// Points along the way from where cloth belongs to where it is. No leg is thinner than a step of so many.
const STEPS: usize = 8;

pub struct Legs {
    legs: Vec<Leg>,
    farthest: f32,
}

/// A thigh or a shin.
pub struct Leg {
    pub bone: usize,
    flesh: Flesh,
}

impl Legs {
    pub fn of(rig: &Rig, flesh: &BTreeMap<usize, Flesh>, garment: &Garment) -> Self {
        let names = ["leftUpperLeg", "rightUpperLeg", "leftLowerLeg", "rightLowerLeg"];
        let bones =
            names.into_iter().filter_map(|name| rig.avatar.bone(name)).filter(|_| !garment.is_hair);
        let legs = bones.filter_map(|bone| Some(Leg { bone, flesh: *flesh.get(&bone)? }));
        Self { legs: legs.collect(), farthest: FARTHEST * rig.stature() }
    }

    /// The one that a point covers at rest.
    pub fn under(&self, point: Vec3A) -> Option<&Leg> {
        let nearest =
            self.legs.iter().min_by(|a, b| a.flesh.gap(point).total_cmp(&b.flesh.gap(point)));
        nearest.filter(|leg| (0.0..self.farthest).contains(&leg.flesh.gap(point)))
    }
}

impl Leg {
    /// Where the point that rests `at_rest` belongs, if this leg is between there and where it is `now`.
    pub fn uncovered(&self, skinning: &Affine3A, at_rest: Vec3A, now: Vec3A) -> Option<Vec3A> {
        let seen_from_leg = skinning.inverse().transform_point3a(now);
        let mut way =
            (1..=STEPS).map(|step| at_rest.lerp(seen_from_leg, step as f32 / STEPS as f32));
        way.any(|point| self.flesh.gap(point) < 0.0).then(|| skinning.transform_point3a(at_rest))
    }
}
