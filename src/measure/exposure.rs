//! Which points of a surface count in a comparison: those that no solid hides.

use glam::DVec3;

use super::Reach;
use crate::geometry::{Plane, Polygon, Surface, Triangle};

#[derive(Clone)]
pub struct Exposure<'a> {
    /// The step that tells the two sides of a surface apart, in metres. Narrower gaps are closed.
    nudge: f64,
    screens: Vec<Screen<'a>>,
    /// A winding number past this is inside.
    inside: f64,
    reach: Option<Reach<'a>>,
}

/// Hides a point if `solid` holds it at each of `heights`, in nudges along the normal.
#[derive(Clone)]
struct Screen<'a> {
    solid: &'a Surface,
    heights: &'static [f64],
}

/// How far the hidden region round a patch's centre reaches.
pub(super) enum Cover {
    Whole,
    EndsAt(Plane),
}

impl<'a> Exposure<'a> {
    pub const ALL: Self = Self::new(0.0);

    pub const fn new(nudge: f64) -> Self {
        Self { nudge, screens: Vec::new(), inside: 0.5, reach: None }
    }

    /// Takes another winding number than a half as the border of inside.
    pub fn with_inside_past(self, inside: f64) -> Self {
        Self { inside, ..self }
    }

    /// Hides what a ball cannot reach. That is tried at points a quarter of its radius apart.
    pub fn without_unreachable(self, reach: Option<Reach<'a>>) -> Self {
        Self { reach, ..self }
    }

    /// Hides what has the inside of `solid` on both sides.
    pub fn without_buried(self, solid: &'a Surface) -> Self {
        self.with(solid, &[1.0, -1.0])
    }

    /// Hides what has the inside of `solid` in front.
    pub fn without_covered(self, solid: &'a Surface) -> Self {
        self.with(solid, &[1.0])
    }

    pub fn without_inside(self, solid: &'a Surface) -> Self {
        self.with(solid, &[0.0])
    }

    fn with(mut self, solid: &'a Surface, heights: &'static [f64]) -> Self {
        self.screens.extend((!solid.is_empty()).then_some(Screen { solid, heights }));
        self
    }

    pub fn hides(&self, point: DVec3, normal: DVec3) -> bool {
        self.is_screened(point, normal)
            || self.reach.is_some_and(|reach| !reach.covers(point, normal))
    }

    fn is_screened(&self, point: DVec3, normal: DVec3) -> bool {
        self.screens.iter().any(|screen| {
            let mut layers = screen.heights.iter().map(|h| point + normal * (h * self.nudge));
            let mut side = 0.0;
            // An open sheet that is there twice winds to +1 on one side and −1 on the other.
            layers.all(|layer| {
                screen.solid.bounds().distance_squared(layer) == 0.0 && {
                    let winding = screen.solid.winding_number(layer);
                    winding.abs() > self.inside
                        && std::mem::replace(&mut side, winding) * winding >= 0.0
                }
            })
        })
    }

    /// `corner` moved toward `centre`, off the faces that meet there and make inside ambiguous.
    pub(super) fn inset(&self, corner: DVec3, centre: DVec3) -> DVec3 {
        corner.move_towards(centre, self.nudge / 16.0)
    }

    /// For a patch whose centre is hidden. Inside can only end at a face of the solid or, on an open
    /// mesh, gradually; the corners are tried for the latter.
    pub(super) fn cover(&self, patch: &Polygon, normal: DVec3) -> Cover {
        let (bounds, centre) = (patch.bounds(), patch.centre());
        if bounds.diagonal() <= self.nudge {
            return Cover::Whole;
        }
        if let Some(reach) = self.reach.filter(|_| !self.is_screened(centre, normal)) {
            let is_small = bounds.diagonal() <= reach.ball / 4.0;
            return if is_small { Cover::Whole } else { Cover::EndsAt(patch.bisector()) };
        }
        let mut nearest_border: Option<Plane> = None;
        for Screen { solid, heights } in &self.screens {
            for slot in solid.slots_in(bounds.grown(2.0 * self.nudge)) {
                for height in *heights {
                    let layer = Plane::through(centre + normal * (height * self.nudge), normal);
                    let Some(border) = self.crossing(&solid.triangles()[slot], &layer, patch)
                    else {
                        continue;
                    };
                    let off_centre = |plane: Plane| plane.height(centre).abs();
                    if nearest_border.is_none_or(|best| off_centre(border) < off_centre(best)) {
                        nearest_border = Some(border);
                    }
                }
            }
        }
        let corner_is_hidden = |corner: &DVec3| self.hides(corner.lerp(centre, 0.1), normal);
        match nearest_border {
            Some(border) => Cover::EndsAt(border),
            None if patch.corners.iter().all(corner_is_hidden) => Cover::Whole,
            None => Cover::EndsAt(patch.bisector()),
        }
    }

    /// The wall along which `triangle` passes through `layer`, if that divides `patch`.
    fn crossing(&self, triangle: &Triangle, layer: &Plane, patch: &Polygon) -> Option<Plane> {
        let [start, end] = triangle.crossing(layer)?;
        let wall = Plane::through(start, (end - start).cross(layer.normal).try_normalize()?);
        let (low, high) = patch.heights(&wall);
        let margin = self.nudge / 8.0;
        if low > -margin || high < margin {
            return None;
        }
        let along = Plane::through(start, (end - start).normalize());
        let chord = patch.edges().filter_map(|[from, to]| {
            let (a, b) = (wall.height(from), wall.height(to));
            ((a < 0.0) != (b < 0.0)).then(|| along.height(from.lerp(to, a / (a - b))))
        });
        let (first, last) = chord.fold((f64::MAX, f64::MIN), |(l, h), at| (l.min(at), h.max(at)));
        (last > 0.0 && first < along.height(end)).then_some(wall)
    }
}
