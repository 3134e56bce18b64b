//! The art as a decomposition sees it: its skin, its solid, the ground under it, its mirror, and what is small beside it.

use forge_geometry::distance::Reach;
use forge_geometry::{Art, Directions, Triangle, reduced_hull, spread_of};
use glam::DVec3;

use super::form::Outline;
use super::ground::Ground;
use super::mirror::Mirror;
use super::parameters::TUNED;
use super::spokes::Spoke;
use super::terms::Terms;

/// Points within this share of a flat part's depth of a plane are flat.
const FLATNESS: f64 = 0.05;
/// Instances may be tilted in any number of ways. The first few, as many as a box has sides, get a ground.
const MOST_GROUNDS: usize = 6;

pub struct Problem<'a> {
    pub terms: Terms<'a>,
    pub art: &'a Art,
    pub diagonal: f64,
    /// What small lengths are shares of.
    pub fineness: f64,
    /// Points this near a face are on it. It is never under the rounding of f32.
    pub negligible: f64,
    pub up: DVec3,
    pub grounds: Vec<Ground>,
    /// Where there is one, only the art in front of it is searched.
    pub mirror: Option<Mirror>,
    pub spokes: Vec<Spoke>,
    /// Of the art.
    pub area: f64,
    /// What an error over level art counts for, beside the same error anywhere.
    pub level_weight: f64,
    /// The support points along these stand for a part.
    pub kept: Directions,
    pub thorough: Effort,
    pub rough: Effort,
}

/// How finely a hull is gauged.
pub struct Effort {
    /// The support points along these make the hull.
    pub corners: Directions,
    /// It is sampled along these.
    pub soundings: Directions,
    pub climbs: bool,
}

impl<'a> Problem<'a> {
    pub fn new(art: &'a Art, terms: Terms<'a>) -> Self {
        let diagonal = art.surface.bounds().diagonal();
        let asked = terms.tolerance.unwrap_or(f64::MAX).min(terms.passages.least_room());
        let fineness = asked.min(TUNED.fineness_share * diagonal);
        let ground = |&up: &DVec3| Ground::under(&art.surface, up);
        let up = terms.ups.first().copied().unwrap_or(DVec3::Y);

        let faces = art.surface.triangles();
        let area: f64 = faces.iter().map(Triangle::area).sum();
        let level = faces.iter().filter(|face| face.normal().dot(up) > TUNED.level_cosine);
        let level_share = level.map(Triangle::area).sum::<f64>() / area;

        // Some directions share a support point, so there are more of them than a hull has vertices.
        let corners = 3 * terms.most_vertices / 2;
        let effort = |corners: usize, soundings: usize, climbs: bool| Effort {
            corners: Directions::spread(corners),
            soundings: Directions::spread(soundings),
            climbs,
        };
        Self {
            terms,
            art,
            diagonal,
            fineness,
            negligible: (1e-3 * fineness).max(1e-7 * diagonal),
            up,
            grounds: terms.ups.iter().take(MOST_GROUNDS).map(ground).collect(),
            mirror: None,
            spokes: Vec::new(),
            area,
            level_weight: TUNED.top_weight / level_share.max(TUNED.least_level_share),
            kept: Directions::spread(TUNED.kept_points.max(2 * corners)),
            thorough: effort(corners.max(TUNED.rough_points), TUNED.soundings, true),
            rough: effort(TUNED.rough_points, TUNED.rough_soundings, false),
        }
    }

    /// An error under this is as good as none.
    pub fn exact(&self) -> f64 {
        10.0 * self.negligible
    }

    pub fn thickness(&self) -> f64 {
        TUNED.thickness * self.fineness
    }

    /// The ridge that a floor may have. `None` where floors are not kept.
    pub fn ridge(&self) -> Option<f64> {
        Some(TUNED.ridge * self.terms.tolerance.filter(|_| self.terms.has_floors)?)
    }

    pub fn reach(&self, error: f64) -> Option<Reach<'a>> {
        self.terms.ball.map(|ball| Reach::new(self.art, ball, error))
    }

    /// The points, with their images if they are to span the mirror.
    pub fn completed(&self, mut points: Vec<DVec3>, spans: bool) -> Vec<DVec3> {
        if let Some(mirror) = self.mirror.as_ref().filter(|_| spans) {
            let off_mirror =
                points.iter().filter(|&&point| mirror.plane.height(point).abs() > self.exact());
            points.extend(Vec::from_iter(off_mirror.map(|&point| mirror.image(point))));
        }
        points
    }

    /// The hull of the points, with at most so many of them. Flat ones are given a depth, away from `front`.
    pub fn outline(&self, points: &[DVec3], front: DVec3, most_vertices: usize) -> Option<Outline> {
        let hull = |points: &[DVec3]| Some(reduced_hull(points, most_vertices, self.negligible)?.0);
        let depth = self.thickness();
        let (mean, axes) = spread_of(points);
        let is_thin =
            |axis: DVec3| points.iter().all(|p| (*p - mean).dot(axis).abs() < FLATNESS * depth);
        if !is_thin(axes.z_axis) {
            return Some(Outline { mesh: hull(points)?, is_thickened: false });
        }

        let mut thick = points.to_vec();
        for axis in [axes.z_axis, axes.y_axis, axes.x_axis].into_iter().filter(|&it| is_thin(it)) {
            let behind = axis * -axis.dot(front).signum() * depth;
            thick.extend(thick.clone().iter().map(|&point| point + behind));
        }
        Some(Outline { mesh: hull(&thick)?, is_thickened: true })
    }
}
