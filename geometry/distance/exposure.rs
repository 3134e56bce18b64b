//! Which points of a surface count in a comparison: those that no solid hides.

use glam::DVec3;

use super::bound::{Cell, Cover, Mask};
use super::reach::Reach;
use crate::{Art, Plane, Polygon, Surface, Triangle};

/// A patch that takes more parts than this to be proven hidden is taken to show. It bears on speed alone.
const MOST_PARTS: usize = 256;

#[derive(Clone)]
pub struct Exposure<'a> {
    /// The step that tells the two sides of a surface apart, in metres. Narrower gaps are closed.
    nudge: f64,
    screens: Vec<Screen<'a>>,
    reach: Option<Reach<'a>>,
}

/// Hides a point if the watertight `solid` holds it at each of `heights`, in nudges along the normal.
#[derive(Clone)]
struct Screen<'a> {
    solid: &'a Surface,
    heights: &'static [f64],
}

impl<'a> Exposure<'a> {
    pub const ALL: Self = Self::new(0.0);

    pub const fn new(nudge: f64) -> Self {
        Self { nudge, screens: Vec::new(), reach: None }
    }

    /// Hides what a ball cannot reach. That is sampled.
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

    /// Whether no point of the patch counts. The patch is cut wherever what hides it may end.
    pub fn hides_all(&self, patch: Polygon, normal: DVec3) -> bool {
        let mask = self.facing(normal);
        let mut pending = vec![patch];
        for _ in 0..MOST_PARTS {
            let Some(part) = pending.pop() else { return true };
            let centre = part.centre();
            if !mask.hides(centre) {
                return false;
            }
            if let Cover::EndsAt(border) = mask.cover(&part, centre) {
                pending.extend(part.halves(&border).into_iter().flatten());
            }
        }
        false
    }

    fn is_screened(&self, point: DVec3, normal: DVec3) -> bool {
        self.screens.iter().any(|screen| self.is_behind(screen, point, normal))
    }

    fn is_behind(&self, screen: &Screen, point: DVec3, normal: DVec3) -> bool {
        screen
            .heights
            .iter()
            .all(|height| screen.solid.encloses(point + normal * (height * self.nudge)))
    }

    /// How far a corner is moved into its face, off the faces that meet there and make inside ambiguous.
    pub(super) fn inset(&self) -> f64 {
        self.nudge / 16.0
    }

    /// The mask for the patches of one face.
    pub(super) fn facing(&self, normal: DVec3) -> impl Mask<Polygon> {
        Facing { exposure: self, normal }
    }

    /// The wall nearest the patch's centre at which a screen may begin or end. A watertight solid can
    /// do so only at a face of its own. Where one screen hides the centre, the others do not matter.
    pub(super) fn border_in(&self, patch: &Polygon, normal: DVec3) -> Option<Plane> {
        let region = patch.bounds().grown(2.0 * self.nudge);
        let centre = patch.centre();
        let off_centre = |plane: &Plane| plane.height(centre).abs();
        let mut nearest: Option<Plane> = None;
        let hiding = self.screens.iter().find(|screen| self.is_behind(screen, centre, normal));
        for Screen { solid, heights } in hiding.map_or(&self.screens[..], std::slice::from_ref) {
            for height in *heights {
                let lifted = centre + normal * (height * self.nudge);
                let layer = Plane::through(lifted, normal);
                let may_end = solid.borders_round(lifted);
                let slots = solid.slots_across(layer, region).filter(|&slot| may_end(slot));
                let faces = slots.map(|slot| &solid.triangles()[slot]);
                let borders = faces.filter_map(|face| self.crossing(face, &layer, patch));
                nearest = nearest
                    .into_iter()
                    .chain(borders)
                    .min_by(|a, b| off_centre(a).total_cmp(&off_centre(b)));
            }
        }
        nearest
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

impl Art {
    /// Leaves out what has solid on both sides.
    pub fn unburied(&self, budget: f64) -> Exposure<'_> {
        Exposure::new(self.nudge(budget)).without_buried(self.solid().boundary())
    }
}

struct Facing<'a> {
    exposure: &'a Exposure<'a>,
    normal: DVec3,
}

impl Mask<Polygon> for Facing<'_> {
    fn hides(&self, point: DVec3) -> bool {
        self.exposure.hides(point, self.normal)
    }

    fn cover(&self, patch: &Polygon, centre: DVec3) -> Cover {
        let Self { exposure, normal } = *self;
        let size = patch.bounds().diagonal();
        if size <= exposure.nudge {
            return Cover::Whole;
        }
        match exposure.reach.filter(|_| !exposure.is_screened(centre, normal)) {
            Some(reach) if size <= reach.spacing() => Cover::Whole,
            Some(_) => Cover::EndsAt(Plane::bisecting(&patch.corners)),
            None => exposure.border_in(patch, normal).map_or(Cover::Whole, Cover::EndsAt),
        }
    }

    fn inset(&self) -> f64 {
        self.exposure.inset()
    }
}
