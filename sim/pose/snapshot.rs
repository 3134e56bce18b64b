//! The crowd's last committed frame: all that a member can know of its partners.
//!
//! A snapshot has no method that changes it, and a member is handed nothing else of the others, so
//! neither their order nor the number of threads can matter.

use forge_asset::geometry::{Aabb, Bvh, nearest_on_segment};
use glam::{Affine3A, DVec3, Vec3};
use smallvec::SmallVec;

/// Springs collide with the trunks and heads of this many of the nearest partners.
pub const NEAREST_PARTNERS: usize = 3;
/// In trunk radii: a partner that is farther than this touches neither trunk nor hair.
const NEIGHBOURHOOD: f32 = 5.0;

#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub ends: [Vec3; 2],
    pub radius: f32,
}

#[derive(Clone, Copy)]
pub struct Figure {
    pub trunk: Capsule,
    pub head: Capsule,
}

pub struct Snapshot {
    figures: Vec<Figure>,
    bvh: Bvh,
}

/// One member's neighbours, the nearest first.
#[derive(Default)]
pub struct Partners(SmallVec<[Figure; 6]>);

#[derive(Clone, Copy, Default)]
pub struct Overlap {
    /// Level: the sum of the moves that would clear each partner.
    pub away: Vec3,
    pub deepest: f32,
}

impl Snapshot {
    pub fn of(figures: Vec<Figure>) -> Self {
        Self { bvh: Bvh::new(figures.len(), |member| figures[member].trunk.bounds()), figures }
    }

    pub fn partners_of(&self, member: usize) -> Partners {
        let own = self.figures[member].trunk;
        let region = own.bounds().grown((NEIGHBOURHOOD * own.radius).into());
        let near = self
            .bvh
            .slots_where(|bounds| bounds.overlaps(&region))
            .map(|slot| self.bvh.items()[slot] as usize);
        let is_partner = |other: &usize| {
            *other != member && self.figures[*other].trunk.bounds().overlaps(&region)
        };
        let mut near: SmallVec<[Figure; 6]> =
            near.filter(is_partner).map(|other| self.figures[other]).collect();
        // By place and not by number, so that sums do not depend on the members' order.
        let key = |figure: &Figure| {
            (
                figure.trunk.ends[0].distance_squared(own.ends[0]).to_bits(),
                figure.trunk.ends[0].to_array().map(f32::to_bits),
            )
        };
        near.sort_unstable_by_key(key);
        Partners(near)
    }

    pub fn deepest_overlap(&self, member: usize) -> f32 {
        self.partners_of(member).overlap(self.figures[member].trunk).deepest
    }
}

impl Partners {
    pub fn overlap(&self, own: Capsule) -> Overlap {
        self.0.iter().fold(Overlap::default(), |sum, Figure { trunk, .. }| {
            let depth = (own.radius + trunk.radius - own.axis_distance(trunk)).max(0.0);
            // The hips say which side is whose, even where two trunks lean across each other.
            let away = (own.ends[0] - trunk.ends[0]).with_y(0.0).normalize_or_zero();
            Overlap { away: sum.away + away * depth, deepest: sum.deepest.max(depth) }
        })
    }

    /// For springs: each trunk and then its head, with the unit Y along it. A place that no partner takes
    /// is far under the ground.
    pub fn anchors(&self) -> [Affine3A; 2 * NEAREST_PARTNERS] {
        std::array::from_fn(|index| match self.0.get(index / 2) {
            None => Affine3A::from_translation(Vec3::NEG_Y * 1e4),
            Some(figure) => {
                let [from, to] = [figure.trunk, figure.head][index % 2].ends;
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

    fn axis_distance(&self, other: &Self) -> f32 {
        let nearest = |Self { ends: [from, to], .. }: &Self, point: DVec3| {
            nearest_on_segment(from.as_dvec3(), to.as_dvec3(), point)
        };
        // Between two convex sets, going to the nearest point by turns comes to the nearest pair.
        let from = |end: Vec3| {
            let own = (0..4).fold(end.as_dvec3(), |point, _| nearest(self, nearest(other, point)));
            own.distance(nearest(other, own)) as f32
        };
        let [low, high] = self.ends;
        from(low).min(from(high)).min(from(low.midpoint(high)))
    }
}
