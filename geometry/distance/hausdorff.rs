//! The directed Hausdorff distance between surfaces, h(A, B) = max over a in A of min over b in B of |a − b|.
//!
//! In: the triangles of A, less what an `Exposure` hides, and the surface B. Out: either an upper bound on h
//! that is near the truth (`directed_hausdorff`), or the places where h exceeds a limit (`escape`,
//! `first_escape`). Both are goals for the branch and bound in `bound`, which has the proof. Deciding a limit
//! is the cheaper, since every cell that is within the limit is dropped at once.

use std::ops::ControlFlow;

use glam::DVec3;

use super::bound::{Goal, Search, Target};
use super::exposure::Exposure;
use super::patches::Patches;
use crate::{Surface, Triangle};

/// A point this near its limit counts as beyond it, since a proof there could go on without end. It
/// costs a collider 0.3% of its tolerance.
const DECIDABLE_SHARE: f64 = 0.997;
/// [`first_escape`] gives up on a triangle that has been cut this often, which takes some milliseconds.
/// Its callers then try another shape.
const MOST_CUTS: u64 = 20_000;
/// The corners of about this many triangles are measured before the search. It bears on speed alone.
const FIRST_SAMPLES: usize = 2048;

/// How near the truth a bound must come.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// In metres. The bound is within a hundredth of this or 2% of the truth, and is refined until
    /// it is on the same side of the budget as the truth, or within a ten-thousandth of the budget.
    pub budget: f64,
    /// What the caller will add to the bound, in metres.
    pub slack: f64,
}

impl Precision {
    /// The highest bound that is near enough to `reached`, a distance that some point has.
    fn acceptable(&self, reached: f64) -> f64 {
        // A little under the 2% and the hundredth that are promised.
        let room = (0.019 * reached).max(0.009 * self.budget - 2.0 * self.slack);
        let finest = 1e-4 * self.budget;
        let near_enough = reached + room.max(finest);
        let passing = self.budget - self.slack;
        if reached <= passing {
            near_enough.min(passing.max(reached + finest))
        } else {
            near_enough
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Farthest {
    /// No exposed point is farther than this.
    pub bound: f64,
    /// The distance of `point`, the worst that was found.
    pub reached: f64,
    pub point: DVec3,
    /// The number of patches that were bounded.
    pub patches: u64,
}

/// Seeks the greatest distance. A cell is cut until its bound is near the farthest point found so far.
pub(super) struct Maximum {
    pub precision: Precision,
    pub found: Farthest,
}

impl Goal for Maximum {
    fn acceptable(&self) -> f64 {
        self.precision.acceptable(self.found.reached).max(self.found.bound)
    }

    fn notable(&self) -> f64 {
        self.found.reached
    }

    fn accept(&mut self, bound: f64) {
        self.found.bound = self.found.bound.max(bound);
    }

    fn witness(&mut self, point: DVec3, distance: f64) -> ControlFlow<DVec3> {
        self.found = Farthest { reached: distance, point, ..self.found };
        self.accept(distance);
        ControlFlow::Continue(())
    }

    fn give_up(&mut self, _: DVec3, bound: f64) -> ControlFlow<DVec3> {
        self.accept(bound);
        ControlFlow::Continue(())
    }

    fn most_cuts(&self) -> u64 {
        u64::MAX
    }
}

/// Decides whether a limit holds, and ends at the first point where that cannot be proven.
struct Within {
    limit: f64,
    most_cuts: u64,
}

impl Goal for Within {
    fn acceptable(&self) -> f64 {
        self.limit
    }

    fn notable(&self) -> f64 {
        DECIDABLE_SHARE * self.limit
    }

    fn accept(&mut self, _: f64) {}

    fn witness(&mut self, point: DVec3, _: f64) -> ControlFlow<DVec3> {
        ControlFlow::Break(point)
    }

    fn give_up(&mut self, centre: DVec3, _: f64) -> ControlFlow<DVec3> {
        ControlFlow::Break(centre)
    }

    fn most_cuts(&self) -> u64 {
        self.most_cuts
    }
}

/// Bounds the distance from the exposed part of `from` to `to`, which must not be empty.
pub fn directed_hausdorff(
    from: &[Triangle],
    to: &Surface,
    exposure: &Exposure,
    precision: Precision,
) -> Farthest {
    let mut goal = Maximum { precision, found: farthest_corner(from, to, exposure) };
    let mut patches = Patches::new(to);
    for &triangle in from {
        let _ = patches.run(&triangle, &exposure.facing(triangle.normal()), &mut goal);
    }
    Farthest { patches: patches.count(), ..goal.found }
}

/// A good lower bound from the start lets most patches pass at once.
fn farthest_corner(from: &[Triangle], to: &Surface, exposure: &Exposure) -> Farthest {
    let point = from.first().map_or(DVec3::ZERO, Triangle::centre);
    let mut found = Farthest { bound: 0.0, reached: 0.0, point, patches: 0 };
    let mut hint = 0;
    for triangle in from.iter().step_by(from.len() / FIRST_SAMPLES + 1) {
        for corner in triangle.0 {
            let point = corner.move_towards(triangle.centre(), exposure.inset());
            let nearest = to.nearest(point, hint);
            hint = nearest.slot;
            if nearest.distance > found.reached && !exposure.hides(point, triangle.normal()) {
                found = Farthest {
                    bound: nearest.distance,
                    reached: nearest.distance,
                    point,
                    patches: 0,
                };
            }
        }
    }
    found
}

/// For each triangle that cannot be proven to lie within its limit of `to`: its position in `from`,
/// and a point of it that is beyond the limit, or nearly so.
pub fn escape(
    from: impl IntoIterator<Item = Triangle>,
    to: &Surface,
    limit_for: impl Fn(&Triangle) -> f64,
) -> Vec<(usize, DVec3)> {
    let mut patches = Patches::new(to);
    let all = Exposure::ALL;
    let escape_of = |(index, triangle): (usize, Triangle)| {
        let mut goal = Within { limit: limit_for(&triangle), most_cuts: u64::MAX };
        Some((index, patches.run(&triangle, &all.facing(DVec3::ZERO), &mut goal).break_value()?))
    };
    from.into_iter().enumerate().filter_map(escape_of).collect()
}

/// An exposed point of `from` that cannot be proven to lie within `limit` of `to`.
pub fn first_escape(
    from: impl IntoIterator<Item = Triangle>,
    to: &Surface,
    exposure: &Exposure,
    limit: f64,
) -> Option<DVec3> {
    let mut patches = Patches::new(to);
    let mut goal = Within { limit, most_cuts: MOST_CUTS };
    from.into_iter().find_map(|triangle| {
        patches.run(&triangle, &exposure.facing(triangle.normal()), &mut goal).break_value()
    })
}

/// Whether the triangle can be proven to lie within `limit` of `to`, with no more cuts than [`first_escape`] makes.
pub fn is_within(from: Triangle, to: &impl Target, hint: usize, limit: f64) -> bool {
    let mut search = Search::new(to);
    search.hint = hint;
    let mut goal = Within { limit, most_cuts: MOST_CUTS };
    search.run(from.into(), &Exposure::ALL.facing(DVec3::ZERO), &mut goal).is_continue()
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, dvec3};

    use super::*;
    use crate::Primitive;

    fn cube(size: f64, at: DVec3) -> Vec<Triangle> {
        let mesh = Primitive::Box { size: DVec3::splat(size) }.tessellate(1.0).0;
        mesh.placed(DAffine3::from_translation(at)).collect()
    }

    const PRECISION: Precision = Precision { budget: 1e-3, slack: 0.0 };

    #[test]
    fn a_maximum_inside_a_face_is_found() {
        let lid = [Triangle([dvec3(-0.5, 0.1, -0.5), dvec3(0.5, 0.1, -0.5), dvec3(0.0, 0.1, 0.5)])];
        let found = directed_hausdorff(
            &lid,
            &Surface::new(cube(1.0, DVec3::ZERO)),
            &Exposure::ALL,
            PRECISION,
        );
        assert!((0.4 - 1e-12..0.408).contains(&found.bound), "{found:?}");
    }

    #[test]
    fn equal_surfaces_with_other_triangles_are_proven_equal_in_few_patches() {
        let turn = DAffine3::from_rotation_y(std::f64::consts::FRAC_PI_2);
        let turned = Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0.transformed(turn);
        let other = Surface::new(turned.triangles());
        let found = directed_hausdorff(&cube(1.0, DVec3::ZERO), &other, &Exposure::ALL, PRECISION);
        assert!(found.bound < 1e-5 && found.patches < 200, "{found:?}");
    }

    #[test]
    fn faces_buried_between_flush_boxes_do_not_count() {
        let art = Surface::new([cube(1.0, DVec3::X / 2.0), cube(1.0, DVec3::X / -2.0)].concat());
        let shell = Primitive::Box { size: dvec3(2.0, 1.0, 1.0) }.tessellate(1.0).0;
        let shell = Surface::new(shell.triangles());
        let all = directed_hausdorff(art.triangles(), &shell, &Exposure::ALL, PRECISION);
        let exposure = Exposure::new(1e-5).without_buried(&art);
        let exposed = directed_hausdorff(art.triangles(), &shell, &exposure, PRECISION);
        assert!(all.bound >= 0.5 && exposed.bound < 1e-4, "{all:?} {exposed:?}");
    }

    /// Rolling ground of 2 × 24 × 24 faces, with one vertex sunk by `depth`.
    fn ground(depth: f64) -> Vec<Triangle> {
        let at = |x: u32, z: u32| {
            let rise = if (x, z) == (7, 13) { -depth } else { 0.0 };
            dvec3(x.into(), 0.05 * libm::sin(f64::from(x + 2 * z)) + rise, z.into())
        };
        let cells = (0..24).flat_map(|x| (0..24).map(move |z| (x, z)));
        let halves = |(x, z)| {
            [[at(x, z), at(x, z + 1), at(x + 1, z)], [at(x + 1, z), at(x, z + 1), at(x + 1, z + 1)]]
        };
        cells.flat_map(halves).map(Triangle).collect()
    }

    /// Each is measured against a dense sampling, which a bound may not be under.
    #[test]
    fn an_overlay_misses_no_pit_hole_or_border() {
        let lid = |reach: f64| {
            Triangle([dvec3(1.0, 0.0, 1.0), dvec3(2.0, 0.0, reach), dvec3(21.0, 0.0, 9.0)])
        };
        let mut holed = ground(0.0);
        holed.remove(2 * (7 * 24 + 12));
        let cases = [(ground(0.0), 22.0), (ground(0.6), 22.0), (holed, 22.0), (ground(0.0), 24.4)];
        for (index, (faces, reach)) in cases.into_iter().enumerate() {
            let (surface, lid) = (Surface::new(faces), lid(reach));
            let shares = (0..=300)
                .flat_map(|u| (0..=300 - u).map(move |v| glam::dvec2(u.into(), v.into()) / 300.0));
            let sampled =
                shares.map(|at| surface.nearest(lid.point_at(at), 0).distance).fold(0.0, f64::max);
            assert_eq!(sampled > 0.2, index > 0);

            let found = directed_hausdorff(&[lid], &surface, &Exposure::ALL, PRECISION);
            assert!(
                (sampled..1.2 * sampled).contains(&found.bound),
                "{index}: {found:?} for {sampled}"
            );
            assert_eq!(escape([lid], &surface, |_| 0.1).len(), usize::from(index > 0));
        }
    }

    #[test]
    fn an_escape_is_reported_only_past_the_limit() {
        let (inner, outer) = (Surface::new(cube(1.0, DVec3::ZERO)), cube(1.2, DVec3::ZERO));
        assert_eq!(escape(outer.clone(), &inner, |_| 0.17).len(), 12);
        assert!(escape(outer, &inner, |_| 0.18).is_empty());
    }
}
