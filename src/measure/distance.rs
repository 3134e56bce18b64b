//! Proven bounds on how far one surface strays from another, by branch and bound (Tang, Lee and Kim
//! 2009; Sacht and Jacobson 2024).
//!
//! The distance to one triangle is a convex function, so over a convex patch it is greatest at a
//! corner. That bounds the patch's distance to the whole surface. A patch whose bound is too high is
//! cut in two. Any cut keeps the proof; cutting where the nearest triangle changes keeps it short,
//! also when the two surfaces coincide.

use glam::DVec3;

use super::exposure::{Cover, Exposure};
use crate::geometry::{Nearest, Plane, Polygon, Surface, Triangle};

/// From this depth every third cut is a bisection, so that patches shrink whatever the other cuts do.
const GUIDED_DEPTH: u32 = 18;
/// A patch this deep is as small as f64 can make it, and keeps the bound that it has.
const MOST_DEPTH: u32 = 240;
/// [`escape`] gives up on a point this near its limit, where a proof could go on without end.
const DECIDABLE_SHARE: f64 = 0.997;

/// [`first_escape`] gives up on a triangle that has been cut this often.
const MOST_CUTS: u32 = 20_000;
/// A triangle this near a patch's centre serves as well as the nearest, and is found sooner.
const NEAR_ENOUGH_SHARE: f64 = 0.8;

/// How near the truth a bound must come.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// In metres. The bound is within a hundredth of this or 2% of the truth, and is refined until
    /// it is on the same side of the budget as the truth.
    pub budget: f64,
    /// What the caller will add to the bound, in metres.
    pub slack: f64,
}

impl Precision {
    fn acceptable(&self, reached: f64) -> f64 {
        let room = (0.019 * reached).max(0.009 * self.budget - 2.0 * self.slack);
        let finest = 1e-4 * self.budget;
        let (near_enough, passing) = (reached + room.max(finest), self.budget - self.slack);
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

/// Bounds the distance from the exposed part of `from` to `to`, which must not be empty.
pub fn farthest(
    from: &[Triangle],
    to: &Surface,
    exposure: &Exposure,
    precision: Precision,
) -> Farthest {
    let point = from.first().map_or(DVec3::ZERO, Triangle::centre);
    let mut found = Farthest { bound: 0.0, reached: 0.0, point, patches: 0 };
    let mut hint = 0;
    // A good lower bound from the start lets most patches pass at once.
    for triangle in from.iter().step_by(from.len() / 2048 + 1) {
        for corner in triangle.0 {
            let point = exposure.inset(corner, triangle.centre());
            let nearest = to.nearest(point, hint);
            hint = nearest.slot;
            if nearest.distance > found.reached && !exposure.hides(point, triangle.normal()) {
                (found.reached, found.point) = (nearest.distance, point);
            }
        }
    }
    let mut patches = Patches::new(to, hint);
    for triangle in from {
        let normal = triangle.normal();
        patches.start(*triangle);
        while let Some(patch) = patches.pending.pop() {
            found.patches += 1;
            let probe = match patches.probe(&patch, precision.acceptable(found.reached)) {
                Ok(bound) => {
                    found.bound = found.bound.max(bound);
                    continue;
                }
                Err(probe) => probe,
            };
            let suspect = probe.centre_distance.max(probe.corner_distance) > found.reached;
            if suspect && exposure.hides(probe.centre, normal) {
                match exposure.cover(&patch.polygon, normal) {
                    Cover::Whole => {}
                    Cover::EndsAt(plane) => patches.cut(&patch, &plane),
                }
                continue;
            }
            if probe.centre_distance > found.reached {
                (found.reached, found.point) = (probe.centre_distance, probe.centre);
            }
            if probe.corner_distance > found.reached {
                let point = exposure.inset(probe.corner, probe.centre);
                let distance = to.nearest(point, patches.hint).distance;
                if distance > found.reached && !exposure.hides(point, normal) {
                    (found.reached, found.point) = (distance, point);
                }
            }
            if probe.bound <= precision.acceptable(found.reached) || patch.depth >= MOST_DEPTH {
                found.bound = found.bound.max(probe.bound);
            } else {
                patches.cut(&patch, &probe.cut);
            }
        }
    }
    found.bound = found.bound.max(found.reached);
    found
}

/// For each triangle that cannot be proven to lie within its limit of `to`: its position in `from`,
/// and a point of it that is beyond the limit, or nearly so.
pub fn escape(
    from: impl IntoIterator<Item = Triangle>,
    to: &Surface,
    limit_for: impl Fn(&Triangle) -> f64,
) -> Vec<(usize, DVec3)> {
    let mut patches = Patches::new(to, 0);
    let mut escapes = Vec::new();
    for (index, triangle) in from.into_iter().enumerate() {
        let limit = limit_for(&triangle);
        patches.start(triangle);
        while let Some(patch) = patches.pending.pop() {
            let Err(probe) = patches.probe(&patch, limit) else { continue };
            if probe.corner_distance > DECIDABLE_SHARE * limit {
                escapes.push((index, probe.corner));
                break;
            }
            if probe.centre_distance > DECIDABLE_SHARE * limit || patch.depth >= MOST_DEPTH {
                escapes.push((index, probe.centre));
                break;
            }
            patches.cut(&patch, &probe.cut);
        }
    }
    escapes
}

/// An exposed point of `from` that cannot be proven to lie within `limit` of `to`.
pub fn first_escape(
    from: impl IntoIterator<Item = Triangle>,
    to: &Surface,
    exposure: &Exposure,
    limit: f64,
) -> Option<DVec3> {
    let mut patches = Patches::new(to, 0);
    for triangle in from {
        let (normal, mut cuts) = (triangle.normal(), 0..MOST_CUTS);
        patches.start(triangle);
        while let Some(patch) = patches.pending.pop() {
            let Err(probe) = patches.probe(&patch, limit) else { continue };
            if cuts.next().is_none() {
                return Some(probe.centre);
            }
            let is_far = |distance: f64| distance > DECIDABLE_SHARE * limit;
            let is_suspect = is_far(probe.centre_distance.max(probe.corner_distance));
            if is_suspect && exposure.hides(probe.centre, normal) {
                if let Cover::EndsAt(plane) = exposure.cover(&patch.polygon, normal) {
                    patches.cut(&patch, &plane);
                }
            } else if is_far(probe.centre_distance) || patch.depth >= MOST_DEPTH {
                return Some(probe.centre);
            } else if is_far(probe.corner_distance)
                && !exposure.hides(exposure.inset(probe.corner, probe.centre), normal)
            {
                return Some(probe.corner);
            } else {
                patches.cut(&patch, &probe.cut);
            }
        }
    }
    None
}

struct Patch {
    polygon: Polygon,
    depth: u32,
}

/// What is known of a patch whose bound is too high.
struct Probe {
    bound: f64,
    centre: DVec3,
    corner: DVec3,
    /// True distances, or zero where they were not worth a search.
    centre_distance: f64,
    corner_distance: f64,
    cut: Plane,
}

struct Patches<'a> {
    target: &'a Surface,
    pending: Vec<Patch>,
    /// The target triangle that served last.
    hint: usize,
}

impl<'a> Patches<'a> {
    fn new(target: &'a Surface, hint: usize) -> Self {
        Self { target, pending: Vec::new(), hint }
    }

    fn start(&mut self, triangle: Triangle) {
        self.pending.clear();
        self.pending.push(Patch { polygon: triangle.into(), depth: 0 });
    }

    fn cut(&mut self, patch: &Patch, plane: &Plane) {
        for polygon in patch.polygon.split(plane) {
            if polygon.corners.len() >= 3 {
                self.pending.push(Patch { polygon, depth: patch.depth + 1 });
            }
        }
    }

    /// The patch's bound, if that is within `limit`.
    fn probe(&mut self, patch: &Patch, limit: f64) -> Result<f64, Probe> {
        let polygon = &patch.polygon;
        if let Some(bound) = self.bound_within(polygon, self.hint, limit) {
            return Ok(bound);
        }
        let centre = polygon.centre();
        let near_enough = self.target.beneath(centre, self.hint, NEAR_ENOUGH_SHARE * limit);
        let at_centre = near_enough.unwrap_or_else(|| self.target.nearest(centre, self.hint));
        self.hint = at_centre.slot;
        let triangle = &self.target.triangles()[at_centre.slot];
        let by_distance = polygon.corners.iter().map(|&c| (triangle.distance_squared(c), c));
        let (worst, corner) = by_distance.fold((0.0, centre), |a, b| if b.0 > a.0 { b } else { a });
        let bound = worst.sqrt();
        if bound <= limit {
            return Ok(bound);
        }
        let mut cut =
            beyond_edge(triangle, corner, &at_centre, limit).filter(|p| divides(p, polygon));
        let mut corner_distance = 0.0;
        if cut.is_none() || patch.depth >= GUIDED_DEPTH {
            let at_corner = self.target.nearest(corner, at_centre.slot);
            if let Some(bound) = self.bound_within(polygon, at_corner.slot, limit) {
                return Ok(bound);
            }
            corner_distance = at_corner.distance;
            let between = || equidistant((centre, &at_centre), (corner, &at_corner));
            cut = cut.or_else(|| Some(between()).filter(|plane| divides(plane, polygon)));
        }
        let must_shrink = patch.depth >= GUIDED_DEPTH && patch.depth.is_multiple_of(3);
        let cut = cut.filter(|_| !must_shrink).unwrap_or_else(|| polygon.bisector());
        let centre_distance = if near_enough.is_some() { 0.0 } else { at_centre.distance };
        Err(Probe { bound, centre, centre_distance, corner, corner_distance, cut })
    }

    fn bound_within(&self, polygon: &Polygon, slot: usize, limit: f64) -> Option<f64> {
        let triangle = &self.target.triangles()[slot];
        let worst = polygon.corners.iter().try_fold(0.0_f64, |worst, &corner| {
            let gap = triangle.distance_squared(corner);
            (gap <= limit * limit).then_some(worst.max(gap))
        });
        worst.map(f64::sqrt)
    }
}

/// The wall on the edge of `triangle` that `corner` is farthest beyond, moved out by part of the
/// room that `limit` leaves, since the triangle also serves points a little past its edge.
fn beyond_edge(triangle: &Triangle, corner: DVec3, near: &Nearest, limit: f64) -> Option<Plane> {
    let normal = triangle.scaled_normal();
    let room = 0.5 * (limit * limit - near.distance * near.distance).max(0.0).sqrt();
    let (mut farthest, mut excess) = (None, 0.0);
    for [from, to] in triangle.edges() {
        let outward = (to - from).cross(normal);
        if outward.dot(corner - from) > 0.0 {
            let outward = outward.normalize_or_zero();
            let wall = Plane::through(from + outward * room, outward);
            if wall.height(corner) > excess {
                (farthest, excess) = (Some(wall), wall.height(corner));
            }
        }
    }
    farthest
}

/// Where two distances are equal, each taken as linear about its own point.
fn equidistant(first: (DVec3, &Nearest), second: (DVec3, &Nearest)) -> Plane {
    let [a, b] = [first, second].map(|(point, nearest)| {
        Plane::through(nearest.point, (point - nearest.point).normalize_or_zero())
    });
    Plane { normal: a.normal - b.normal, offset: a.offset - b.offset }
}

fn divides(plane: &Plane, polygon: &Polygon) -> bool {
    let (low, high) = polygon.heights(plane);
    (-low).min(high) > 1e-3 * (high - low)
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, dvec3};

    use super::*;
    use crate::geometry::Primitive;

    fn cube(size: f64, at: DVec3) -> Vec<Triangle> {
        let mesh = Primitive::Box { size: DVec3::splat(size) }.tessellate(1.0).0;
        mesh.placed(DAffine3::from_translation(at)).collect()
    }

    const PRECISION: Precision = Precision { budget: 1e-3, slack: 0.0 };

    #[test]
    fn a_maximum_inside_a_face_is_found() {
        let lid = [Triangle([dvec3(-0.5, 0.1, -0.5), dvec3(0.5, 0.1, -0.5), dvec3(0.0, 0.1, 0.5)])];
        let found =
            farthest(&lid, &Surface::new(cube(1.0, DVec3::ZERO)), &Exposure::ALL, PRECISION);
        assert!((0.4 - 1e-12..0.408).contains(&found.bound), "{found:?}");
    }

    #[test]
    fn equal_surfaces_with_other_triangles_are_proven_equal_in_few_patches() {
        let turn = DAffine3::from_rotation_y(std::f64::consts::FRAC_PI_2);
        let turned = Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0.transformed(turn);
        let other = Surface::new(turned.triangles());
        let found = farthest(&cube(1.0, DVec3::ZERO), &other, &Exposure::ALL, PRECISION);
        assert!(found.bound < 1e-5 && found.patches < 200, "{found:?}");
    }

    #[test]
    fn faces_buried_between_flush_boxes_do_not_count() {
        let art = Surface::new([cube(1.0, DVec3::X / 2.0), cube(1.0, DVec3::X / -2.0)].concat());
        let shell = Primitive::Box { size: dvec3(2.0, 1.0, 1.0) }.tessellate(1.0).0;
        let shell = Surface::new(shell.triangles());
        let all = farthest(art.triangles(), &shell, &Exposure::ALL, PRECISION);
        let exposure = Exposure::new(1e-5).without_buried(&art);
        let exposed = farthest(art.triangles(), &shell, &exposure, PRECISION);
        assert!(all.bound >= 0.5 && exposed.bound < 1e-4, "{all:?} {exposed:?}");
    }

    #[test]
    fn an_escape_is_reported_only_past_the_limit() {
        let (inner, outer) = (Surface::new(cube(1.0, DVec3::ZERO)), cube(1.2, DVec3::ZERO));
        assert_eq!(escape(outer.clone(), &inner, |_| 0.17).len(), 12);
        assert!(escape(outer, &inner, |_| 0.18).is_empty());
    }
}
