//! The crowd's last committed frame: all that a member can know of its partners.
//!
//! A snapshot has no method that changes it, and a member is handed nothing else of the others, so
//! neither their order nor the number of threads can matter.

use forge_geometry::{Aabb, Bvh, nearest_on_segment};
use glam::{Affine3A, DVec3, Vec3};
use smallvec::SmallVec;

/// Springs collide with the trunks and heads of this many of the nearest partners. By judgement: on
/// a ring that is both neighbours and one more, and each costs every joint two tests.
pub const NEAREST_PARTNERS: usize = 3;
/// In trunk radii: a partner that is farther than this touches neither trunk nor hair. By judgement.
const NEIGHBOURHOOD: f32 = 5.0;
/// In metres under the ground: where a collider that no partner takes is out of every spring's way.
const PARKING_DEPTH: f32 = 1e4;
/// Rounds of alternating projection from each start. By judgement: they converge slowly only between axes
/// that are nearly parallel, where the distance hardly changes along them.
const PROJECTION_ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub ends: [Vec3; 2],
    pub radius: f32,
}

/// The shapes that stand for a member.
#[derive(Clone, Copy)]
pub struct BodyProxy {
    pub trunk: Capsule,
    pub head: Capsule,
}

pub struct Snapshot {
    proxies: Vec<BodyProxy>,
    bvh: Bvh,
}

/// One member's neighbours, the nearest first.
#[derive(Default)]
pub struct Partners(SmallVec<[BodyProxy; 6]>);

#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// Level: the sum of the moves that would clear each partner.
    pub away: Vec3,
    pub deepest: f32,
}

impl Snapshot {
    pub fn of(proxies: Vec<BodyProxy>) -> Self {
        Self { bvh: Bvh::new(proxies.len(), |member| proxies[member].trunk.bounds()), proxies }
    }

    pub fn partners_of(&self, member: usize) -> Partners {
        let own = self.proxies[member].trunk;
        let region = own.bounds().grown((NEIGHBOURHOOD * own.radius).into());
        let is_partner = |&other: &usize| {
            other != member && self.proxies[other].trunk.bounds().overlaps(&region)
        };
        let partners = self.bvh.items_in(region).filter(is_partner);
        let mut near: SmallVec<[BodyProxy; 6]> =
            partners.map(|other| self.proxies[other]).collect();
        // By place and not by number, so that sums do not depend on the members' order.
        near.sort_unstable_by_key(|proxy| {
            let hips = proxy.trunk.ends[0];
            (hips.distance_squared(own.ends[0]).to_bits(), hips.to_array().map(f32::to_bits))
        });
        Partners(near)
    }

    pub fn deepest_overlap(&self, member: usize) -> f32 {
        self.partners_of(member).overlap(self.proxies[member].trunk).deepest
    }
}

impl Partners {
    pub fn overlap(&self, own: Capsule) -> Overlap {
        self.0.iter().fold(Overlap::default(), |sum, BodyProxy { trunk, .. }| {
            let depth = (own.radius + trunk.radius - own.axis_distance(trunk)).max(0.0);
            // The hips say which side is whose, even where two trunks lean across each other.
            let away = (own.ends[0] - trunk.ends[0]).with_y(0.0).normalize_or_zero();
            Overlap { away: sum.away + away * depth, deepest: sum.deepest.max(depth) }
        })
    }

    /// For springs: each trunk and then its head, with the unit Y along it.
    pub fn anchors(&self) -> [Affine3A; 2 * NEAREST_PARTNERS] {
        std::array::from_fn(|index| match self.0.get(index / 2) {
            None => Affine3A::from_translation(Vec3::NEG_Y * PARKING_DEPTH),
            Some(proxy) => {
                let [from, to] = [proxy.trunk, proxy.head][index % 2].ends;
                Affine3A::from_cols(Vec3::X.into(), (to - from).into(), Vec3::Z.into(), from.into())
            }
        })
    }
}

impl Capsule {
    pub fn moved(self, by: Vec3) -> Self {
        Self { ends: self.ends.map(|end| end + by), ..self }
    }

    fn bounds(&self) -> Aabb {
        Aabb::around(self.ends.map(|end| end.as_dvec3())).grown(self.radius.into())
    }

    fn nearest_on_axis(&self, point: DVec3) -> DVec3 {
        nearest_on_segment(self.ends[0].as_dvec3(), self.ends[1].as_dvec3(), point)
    }

    /// By alternating projection, from both ends and the middle.
    fn axis_distance(&self, other: &Self) -> f32 {
        let from = |start: Vec3| {
            let mut own = start.as_dvec3();
            for _ in 0..PROJECTION_ROUNDS {
                own = self.nearest_on_axis(other.nearest_on_axis(own));
            }
            own.distance(other.nearest_on_axis(own)) as f32
        };
        let [low, high] = self.ends;
        from(low).min(from(high)).min(from(low.midpoint(high)))
    }
}
