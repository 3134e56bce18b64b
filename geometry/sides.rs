//! The sides of the art's faces that something can meet, and that a mesh collider must therefore have a front for.
//!
//! [`open_sides`] are all that are drawn and have air before them. That is exact. [`touched_sides`] are those that a ball can
//! get at, which is sampled: the ball is put on a point of the face and pushed out of whatever else it overlaps, by alternating
//! projections. The point counts if the ball then comes to rest near it, in air and in sight of it. As in an engine, a face stops
//! the ball only from a side that is drawn.

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::distance::Exposure;
use crate::{Art, Plane, Polygon, Triangle, position_key};

/// In radii: a little over √3, the distance from a ball's centre to the corner of a room that it lies in. So corners count, and a
/// collider has no gaps there.
const REACH: f64 = 1.8;
/// In radii: a ball with this much clearance fits. Under 1, so that a few pushes free it, and so that it errs toward counting a face.
const FIT: f64 = 0.9;
/// Three pushes free a ball from a square corner.
const MOST_PUSHES: usize = 5;
/// In radii: the diagonal of a patch for which its centre stands. A ball that fits anywhere reaches a spot that is wider.
const SPACING: f64 = 2.0;
/// In spacings: a patch that is larger is first tried for being hidden as a whole. It bears on speed alone.
const LARGE_PATCH: f64 = 4.0;
/// A face or an edge that would take more samples than this is taken to count. It is so large that it costs few triangles for its size.
const MOST_SAMPLES: usize = 32;

#[derive(Clone, Copy)]
pub struct Side {
    /// An index into [`Art::faces`].
    pub face: usize,
    /// With its front to the air.
    pub triangle: Triangle,
    /// A unit vector toward where it is met from.
    pub approach: DVec3,
}

/// In the order of the surface's slots. `nudge` is the width of a gap that counts as closed.
pub fn open_sides(art: &Art, nudge: f64) -> Vec<Side> {
    let exposure = Exposure::new(nudge).without_covered(art.solid().boundary());
    let of_slot = |slot: usize| {
        let face = art.surface.source_index(slot);
        let open = |triangle: Triangle| {
            let approach = triangle.normal();
            let is_open = !exposure.hides_all(triangle.into(), approach);
            is_open.then_some(Side { face, triangle, approach })
        };
        let triangle = art.surface.triangles()[slot];
        let front = open(triangle);
        let needs_back = front.is_none() || is_drawn_behind(art, face);
        [front, needs_back.then(|| open(triangle.reversed())).flatten()]
    };
    (0..art.faces().len()).into_par_iter().flat_map_iter(of_slot).flatten_iter().collect()
}

/// In the order of the surface's slots. A pocket is sealed if the ball has less than `headroom` there, both upright and away from
/// the face.
pub fn touched_sides(art: &Art, radius: f64, headroom: f64) -> Vec<Side> {
    let ball = Ball::among(art, radius, headroom);
    let sides = (0..art.faces().len()).flat_map(|slot| {
        let (face, triangle) = (art.surface.source_index(slot), art.surface.triangles()[slot]);
        let back = ball.has_back[slot].then(|| (face, triangle.reversed()));
        std::iter::once((face, triangle)).chain(back)
    });
    let sides = Vec::from_iter(sides);
    let mut approaches: Vec<Option<DVec3>> =
        sides.par_iter().map(|(_, triangle)| ball.approach_to_face(triangle)).collect();

    // The slats of a grille are too close for a ball to get between, and it meets their edges all the same.
    let key = |edge: [DVec3; 2]| {
        let [from, to] = edge.map(position_key);
        [from.min(to), from.max(to)]
    };
    let touched = sides.iter().zip(&approaches).filter(|(_, approach)| approach.is_some());
    let known = FxHashSet::from_iter(touched.flat_map(|((_, it), _)| it.edges().map(key)));
    approaches.par_iter_mut().zip(&sides).for_each(|(approach, (_, triangle))| {
        let mut edges = triangle.edges().into_iter().filter(|&edge| !known.contains(&key(edge)));
        *approach =
            approach.or_else(|| edges.find_map(|it| ball.approach_to_edge(it, triangle.normal())));
    });

    let side = |((face, triangle), approach): ((usize, Triangle), Option<DVec3>)| {
        Some(Side { face, triangle, approach: approach? })
    };
    sides.into_iter().zip(approaches).filter_map(side).collect()
}

fn is_drawn_behind(art: &Art, face: usize) -> bool {
    art.face(face).is_double_sided || art.solid().is_hollow_behind(face)
}

struct Ball<'a> {
    art: &'a Art,
    radius: f64,
    headroom: f64,
    /// Hides what has solid in front.
    exposure: Exposure<'a>,
    nudge: f64,
    /// For each slot, whether it is met from behind too.
    has_back: Vec<bool>,
}

impl<'a> Ball<'a> {
    fn among(art: &'a Art, radius: f64, headroom: f64) -> Self {
        let nudge = art.nudge(radius);
        let exposure = Exposure::new(nudge).without_covered(art.solid().boundary());
        let has_back = |(slot, triangle): (usize, &Triangle)| {
            let is_turned = || exposure.hides(triangle.centre(), triangle.normal());
            is_drawn_behind(art, art.surface.source_index(slot))
                || (art.solid().has_turned_faces() && is_turned())
        };
        let has_back = art.surface.triangles().par_iter().enumerate().map(has_back).collect();
        Self { art, radius, headroom, exposure, nudge, has_back }
    }

    /// Halves the face until some centre is touched, or its patches are small.
    fn approach_to_face(&self, face: &Triangle) -> Option<DVec3> {
        let normal = face.normal();
        let mut pending = smallvec::SmallVec::<[Polygon; 1]>::from_elem((*face).into(), 1);
        for _ in 0..MOST_SAMPLES {
            let patch = pending.pop()?;
            let found = self.approach(patch.centre(), normal).filter(|it| it.dot(normal) > 0.0);
            if found.is_some() {
                return found;
            }
            let size = patch.bounds().diagonal() / (SPACING * self.radius);
            if size > 1.0 && !(size > LARGE_PATCH && self.is_hidden_whole(&patch, normal)) {
                let halves = patch.split(&Plane::bisecting(&patch.corners));
                pending.extend(halves.into_iter().filter(|half| half.corners.len() >= 3));
            }
        }
        Some(normal)
    }

    /// From beside the edge, in the plane of its face. The result leans to the face's front, so that the face itself looks that way.
    fn approach_to_edge(&self, [from, to]: [DVec3; 2], normal: DVec3) -> Option<DVec3> {
        let outward = (to - from).cross(normal).try_normalize()?;
        let count = (from.distance(to) / (SPACING * self.radius)).ceil();
        let mut points = (0..count as u32).map(|it| from.lerp(to, (f64::from(it) + 0.5) / count));
        let is_met =
            count > MOST_SAMPLES as f64 || points.any(|it| self.approach(it, outward).is_some());
        is_met.then(|| outward.midpoint(normal).normalize())
    }

    /// Whether the patch is in a solid, or lies under one face that leaves the ball no room.
    fn is_hidden_whole(&self, patch: &Polygon, normal: DVec3) -> bool {
        let room = 2.0 * FIT * self.radius;
        let lifted = |point: DVec3| point + normal * self.nudge;
        let roofs_all = |slot: usize| {
            let roof = &self.art.surface.triangles()[slot];
            let is_under = |&corner: &DVec3| {
                roof.cast(lifted(corner), normal).is_some_and(|height| height < room)
                    && self.stops(slot, corner + normal * room)
                    && self.stops(slot, corner)
            };
            patch.corners.iter().all(is_under)
        };
        let roof = self.art.surface.cast(lifted(patch.centre()), normal, room);
        roof.is_some_and(|it| roofs_all(it.slot)) || self.exposure.hides_all(patch.clone(), normal)
    }

    /// The direction of the place where a ball rests that is put against the point from `toward`.
    fn approach(&self, point: DVec3, toward: DVec3) -> Option<DVec3> {
        let mut centre = point + toward * self.radius;
        for _ in 0..MOST_PUSHES {
            let stops = |slot: usize| self.stops(slot, centre);
            let Some(contact) = self.art.surface.nearest_where(centre, FIT * self.radius, stops)
            else {
                let away = (centre - point).normalize_or(toward);
                let is_met = self.sees(centre, point)
                    && self.has_room(centre, away)
                    && !self.art.solid().contains(centre);
                return is_met.then_some(away);
            };
            centre = contact.point + (centre - contact.point).normalize_or(toward) * self.radius;
            if centre.distance(point) > REACH * self.radius {
                return None;
            }
        }
        None
    }

    /// Whether the face in `slot` is drawn to one who is at `point`.
    fn stops(&self, slot: usize, point: DVec3) -> bool {
        let face = &self.art.surface.triangles()[slot];
        self.has_back[slot] || face.scaled_normal().dot(point - face.0[0]) >= 0.0
    }

    fn sees(&self, eye: DVec3, point: DVec3) -> bool {
        let (direction, distance) = (point - eye).normalize_and_length();
        let reach = distance - self.nudge;
        self.sight(eye, direction, reach) >= reach
    }

    /// Upright, or else level and away from the face, as under a car.
    fn has_room(&self, centre: DVec3, away: DVec3) -> bool {
        let above = self.sight(centre, DVec3::Y, self.headroom);
        let lacking = self.headroom - above;
        lacking <= 0.0
            || self.sight(centre, DVec3::NEG_Y, lacking) >= lacking
            || self.sight(centre, away.with_y(0.0).normalize_or(away), self.headroom)
                >= self.headroom
    }

    /// How far one sees, up to `reach`.
    fn sight(&self, eye: DVec3, direction: DVec3, mut reach: f64) -> f64 {
        self.art.surface.visit_along(eye, direction, reach, |slot| {
            let hit = self.art.surface.triangles()[slot].cast(eye, direction);
            reach = hit.filter(|&at| at < reach && self.stops(slot, eye)).unwrap_or(reach);
            reach
        });
        reach
    }
}

#[cfg(test)]
mod tests {
    use glam::{DAffine3, dvec3};

    use super::*;
    use crate::Primitive;
    use crate::solid::{Face, Surroundings};

    /// Cubes of 1 m, along X.
    fn cubes(places: &[f64]) -> Art {
        let cube = Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0;
        let placed = |&x: &f64| cube.placed(DAffine3::from_translation(dvec3(x, 0.0, 0.0)));
        let face = |triangle| Face { triangle, is_double_sided: true, piece: 0 };
        let surroundings = Surroundings {
            is_moving: vec![false],
            inside: vec![None],
            to_world: glam::DMat3::IDENTITY,
            lies_any_way: false,
            ball: None,
            neighbours: Vec::new(),
        };
        Art::new(places.iter().flat_map(placed).map(face).collect(), surroundings)
    }

    #[test]
    fn a_slot_is_open_at_any_width_and_touched_where_the_ball_gets_in() {
        let (narrow, wide) = (cubes(&[0.0, 1.02]), cubes(&[0.0, 1.3]));
        assert_eq!(open_sides(&narrow, 1e-5).len(), 24);
        assert_eq!(touched_sides(&narrow, 0.1, 0.5).len(), 20);
        assert_eq!(touched_sides(&wide, 0.1, 0.5).len(), 24);
    }

    #[test]
    fn faces_in_a_solid_have_no_open_side() {
        assert_eq!(open_sides(&cubes(&[0.0, 0.5]), 1e-5).len(), 20);
    }
}
