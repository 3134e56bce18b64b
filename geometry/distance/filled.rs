//! How far the air inside convex shapes lies from the art.
//!
//! Surfaces alone miss a hull that fills a room, since all its faces lie on the walls. So the branch and
//! bound runs over each shape's volume, under a mask that hides what is solid in the art.

use glam::DVec3;

use super::bound::{Cover, Mask, Search};
use super::hausdorff::{Farthest, Maximum, Precision};
use super::reach::Reach;
use crate::{Aabb, Plane, Polytope, Surface, Triangle};

/// A shape with up to this many faces is cut out of its box at once. A round one has thousands, and is cut
/// out only where the search comes to it.
const FEW_FACES: usize = 128;
/// A cell that more faces cross is bisected, since cutting along each would give it as many sides.
const FEW_CROSSINGS: usize = 6;
/// The depth of a point in the solid is found to within this share, and no more of it is relied on.
const DEPTH_SHARE: f64 = 0.9;

pub struct Air<'a> {
    /// What distances are measured to. It must not be empty.
    pub target: &'a Surface,
    /// The watertight boundary of what a shape may fill.
    pub solid: &'a Surface,
    /// Whether all of that boundary that lies in a region is part of the target.
    pub is_in_target: &'a dyn Fn(Aabb) -> bool,
    pub reach: Option<Reach<'a>>,
    /// Narrower gaps are closed.
    pub nudge: f64,
}

impl Air<'_> {
    /// Each shape is the outward faces of a convex solid. `known` is a result that this cannot be under.
    pub fn farthest_in<'b>(
        &self,
        shapes: impl Iterator<Item = &'b [Triangle]>,
        known: Farthest,
        precision: Precision,
    ) -> Farthest {
        let mut goal = Maximum { precision, found: known };
        let mut search = Search::new(self.target);
        for faces in shapes {
            let bounds = faces.iter().map(Triangle::bounds).fold(Aabb::EMPTY, Aabb::union);
            let mut root = Polytope::from(bounds);
            let mut round = None;
            if faces.len() <= FEW_FACES {
                // The plane of a sliver is not to be trusted, and leaving one out only makes the cell larger.
                let is_sound =
                    |face: &&Triangle| face.area() > 1e-9 * face.bounds().diagonal().powi(2);
                for face in faces.iter().filter(is_sound) {
                    [root, _] = root.split(&face.plane());
                }
            } else {
                round = Some(Surface::new(faces.iter().copied()));
            }
            if root.corners().len() >= 4 {
                let _ = search.run(root, &AirInShape { air: self, round }, &mut goal);
            }
        }
        Farthest { patches: search.cells, ..goal.found }
    }

    /// The planes of the solid's faces that pass through the cell, each with the area that is within it.
    fn crossings(&self, cell: &Polytope) -> impl Iterator<Item = (f64, Plane)> {
        let margin = self.nudge / 8.0;
        let bounds = Aabb::around(cell.corners().iter().copied());
        self.solid.slots_behind(cell.planes(), bounds).filter_map(move |slot| {
            let face = self.solid.triangles()[slot];
            let (low, high) = face.plane().span(cell.corners());
            let within = (low < -margin && high > margin)
                .then(|| cell.clip(face.into(), 0.01 * margin))??;
            Some((within.scaled_normal().length(), face.plane()))
        })
    }
}

struct AirInShape<'a> {
    air: &'a Air<'a>,
    /// The faces of a shape that the cells still reach out of.
    round: Option<Surface>,
}

impl AirInShape<'_> {
    /// A face of the shape that has the point in front of it.
    fn face_before(&self, point: DVec3) -> Option<Plane> {
        let round = self.round.as_ref()?;
        let (direction, distance) = (point - round.bounds().centre()).normalize_and_length();
        let exit = round.cast(round.bounds().centre(), direction, distance)?;
        Some(round.triangles()[exit.slot].plane())
            .filter(|plane| plane.height(point) > 1e-3 * self.air.nudge)
    }
}

impl Mask<Polytope> for AirInShape<'_> {
    fn hides(&self, point: DVec3) -> bool {
        self.air.solid.encloses(point)
            || self.face_before(point).is_some()
            || self.air.reach.is_some_and(|reach| !reach.covers(point, DVec3::ZERO))
    }

    fn cover(&self, cell: &Polytope, centre: DVec3) -> Cover {
        let size = Aabb::around(cell.corners().iter().copied()).diagonal();
        let bisected = || Cover::EndsAt(Plane::bisecting(cell.corners()));
        if size <= self.air.nudge {
            return Cover::Whole;
        }
        if let Some(face) = self.face_before(centre) {
            let (low, _) = face.span(cell.corners());
            return if low > -1e-3 * self.air.nudge { Cover::Whole } else { Cover::EndsAt(face) };
        }
        if let Some(reach) = self.air.reach.filter(|_| !self.air.solid.encloses(centre)) {
            return if size <= reach.spacing() { Cover::Whole } else { bisected() };
        }
        let crossings: Vec<(f64, Plane)> =
            self.air.crossings(cell).take(FEW_CROSSINGS + 1).collect();
        match crossings.iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
            None => Cover::Whole,
            Some(_) if crossings.len() > FEW_CROSSINGS => bisected(),
            Some(&(_, plane)) => Cover::EndsAt(plane),
        }
    }

    /// The way from any air in the cell to its solid centre crosses the target, and does so outside the centre's empty ball.
    fn bound_from_within(&self, cell: &Polytope, centre: DVec3) -> Option<f64> {
        let bounds = Aabb::around(cell.corners().iter().copied());
        ((self.air.is_in_target)(bounds) && self.air.solid.encloses(centre)).then(|| {
            let radius =
                cell.corners().iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max);
            radius - DEPTH_SHARE * self.air.solid.about_nearest(centre, 0, DEPTH_SHARE).distance
        })
    }

    fn excludes(&self, point: DVec3) -> Option<Plane> {
        self.face_before(point)
    }

    fn inset(&self) -> f64 {
        self.air.nudge / 16.0
    }
}
