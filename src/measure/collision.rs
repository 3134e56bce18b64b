//! How well colliders fit art: the three distances that the audit reports.
//!
//! With h the directed Hausdorff distance, each is an upper bound on:
//!
//! - `phantom`: h(the colliders' surface, the art), less faces that are in the art's solid or in each other;
//! - `missing`: h(the art, the colliders' surface), less art that is buried or in a convex shape;
//! - `filled`: h(the air inside convex shapes, the art).

use forge_geometry::distance::{
    Air, Exposure, Farthest, Precision, Reach, RoundShape, directed_hausdorff,
};
use forge_geometry::{Aabb, Art, Bvh, Mesh, Surface, Triangle, greatest_stretch};
use glam::{DAffine3, DVec3};

use super::track::Zone;
use crate::Shape;
use crate::collider::ENDLESS;

/// Within its budget, `filled` of round shapes is refined only to this many times `phantom`. The skin of air
/// between such a shape and its art takes over ten times as long to bound to 2%.
const FILLED_LATITUDE: f64 = 1.25;
/// Of the budget, for round shapes. Twice this sag is under the hundredth to which a bound is promised.
const SAG_SHARE: f64 = 0.004;
/// A collider within 45° of a face's normal is in front of it. This only picks a colour in the report.
const IN_FRONT_COSINE: f64 = 0.7;

/// What a distance will be judged against, and the only place in which it is measured.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub budget: f64,
    pub zone: Option<&'a Zone>,
    /// Convex shapes may fill what a ball of this radius cannot reach.
    pub ball: Option<f64>,
    /// Nothing counts inside these watertight solids, where a ramp stands for stairs.
    pub excused: Option<&'a Surface>,
}

impl Scope<'_> {
    pub fn everywhere(budget: f64) -> Self {
        Self { budget, zone: None, ball: None, excused: None }
    }

    fn reach<'a>(&self, art: &'a Art) -> Option<Reach<'a>> {
        self.ball.map(|ball| Reach::new(art, ball, self.budget))
    }
}

/// Colliders in world space.
pub struct Collision {
    /// Triangle meshes, which have no inside.
    sheets: Surface,
    /// The boundaries of convex shapes.
    solids: Surface,
    /// The faces of each of those shapes.
    each_solid: Vec<Vec<Triangle>>,
    /// For each of those shapes, if it is round.
    each_round: Vec<Option<RoundShape>>,
    /// Both, where there are both.
    mixed: Option<Surface>,
    /// The farthest that these triangles stray from the round shapes that they stand for.
    slack: f64,
}

impl Collision {
    /// Fine enough to be judged against `budget`.
    pub fn of<'a>(shapes: impl IntoIterator<Item = (&'a Shape, DAffine3)>, budget: f64) -> Self {
        let mut sheets = Vec::<Triangle>::new();
        let mut each_solid = Vec::<Vec<Triangle>>::new();
        let mut each_round = Vec::new();
        let mut slack = 0.0_f64;
        for (shape, world) in shapes {
            match shape {
                Shape::Mesh(mesh) => sheets.extend(mesh.placed(world)),
                Shape::Hull(hull) if hull.is_flat => sheets.extend(hull.boundary.placed(world)),
                Shape::Hull(hull) => {
                    each_solid.push(hull.boundary.placed(world).collect());
                    each_round.push(None);
                }
                Shape::Primitive(primitive) => {
                    let stretch = greatest_stretch(world.matrix3);
                    let (mesh, sag) = primitive.tessellate(SAG_SHARE * budget / stretch);
                    each_solid.push(mesh.placed(world).collect());
                    each_round.push(RoundShape::of(primitive, world));
                    slack = slack.max(sag * stretch);
                }
                Shape::Plane { .. } => {
                    sheets.extend(Mesh::rectangle(ENDLESS, ENDLESS).placed(world))
                }
            }
        }
        let solids = each_solid.concat();
        let has_both = !sheets.is_empty() && !solids.is_empty();
        let mixed = has_both.then(|| Surface::new(sheets.iter().chain(&solids).copied()));
        Self {
            sheets: Surface::new(sheets),
            solids: Surface::new(solids),
            each_solid,
            each_round,
            mixed,
            slack,
        }
    }

    pub fn surface(&self) -> &Surface {
        let only = if self.sheets.is_empty() { &self.solids } else { &self.sheets };
        self.mixed.as_ref().unwrap_or(only)
    }

    /// Whether the point is inside a convex shape.
    pub fn holds(&self, point: DVec3) -> bool {
        self.solids.encloses(point)
    }

    /// The faces of the convex shapes.
    pub fn solids(&self) -> &Surface {
        &self.solids
    }

    /// The farthest that the colliders reach from the art. Faces of convex shapes do not count inside
    /// the art or inside each other. `None` if either has no surface.
    pub fn phantom(&self, art: &Art, scope: Scope) -> Option<Farthest> {
        self.phantom_among(self, art, scope)
    }

    /// As [`Collision::phantom`], for some of the colliders of `all`.
    pub fn phantom_among(&self, all: &Self, art: &Art, scope: Scope) -> Option<Farthest> {
        if art.surface.is_empty() {
            return None;
        }
        let all_over =
            scope.excused.map_or(Exposure::ALL, |_| Exposure::new(art.nudge(scope.budget)));
        let of_sheets = || self.bound(&self.sheets, &art.surface, &all_over, scope);
        let of_solids = || {
            let outer = all.outer_faces(art, scope.budget).without_unreachable(scope.reach(art));
            self.bound(&self.solids, art.outline(), &outer, scope)
        };
        let found =
            [(!self.sheets.is_empty()).then(of_sheets), (!self.solids.is_empty()).then(of_solids)];
        found.into_iter().flatten().max_by(|a, b| a.bound.total_cmp(&b.bound))
    }

    fn outer_faces<'a>(&'a self, art: &'a Art, budget: f64) -> Exposure<'a> {
        Exposure::new(art.nudge(budget))
            .without_covered(&self.solids)
            .without_inside(art.solid().fillable())
    }

    /// The farthest that air inside a convex shape lies from the art. `None` if there is no such shape, or
    /// no art. `phantom`, if it is known for the same scope, spares the search the shapes' own faces.
    pub fn filled(&self, art: &Art, scope: Scope, phantom: Option<Farthest>) -> Option<Farthest> {
        if self.solids.is_empty() || art.surface.is_empty() {
            return None;
        }
        let fillable = art.solid().fillable();
        let with_excused = scope.excused.map(|excused| {
            Surface::new(fillable.triangles().iter().chain(excused.triangles()).copied())
        });
        let air = Air {
            target: art.outline(),
            solid: with_excused.as_ref().unwrap_or(fillable),
            is_in_target: &|region| scope.excused.is_none() && art.solid().is_drawn_in(region),
            reach: scope.reach(art),
            nudge: art.nudge(scope.budget),
        };
        let nothing =
            Farthest { bound: 0.0, reached: 0.0, point: self.solids.bounds().centre(), patches: 0 };
        let on_faces = phantom.filter(|_| self.sheets.is_empty());
        let known = on_faces.map_or(nothing, |found| {
            let latitude = if self.slack > 0.0 { FILLED_LATITUDE } else { 1.0 };
            let near_enough = (latitude * found.bound).min(0.9999 * scope.budget);
            Farthest { bound: found.bound.max(near_enough) - self.slack, ..found }
        });
        let precision = Precision { budget: scope.budget, slack: self.slack };
        let is_settled =
            |round: &RoundShape| round.has_no_air_past(air.solid, known.bound + self.slack);
        let shapes = self.each_solid.iter().zip(&self.each_round);
        let unsettled = shapes.filter(|(_, round)| !round.as_ref().is_some_and(is_settled));
        let found = air.farthest_in(unsettled.map(|(faces, _)| faces.as_slice()), known, precision);
        Some(Farthest { bound: found.bound + self.slack, ..found })
    }

    /// The farthest that `art` lies from the colliders, leaving out what is buried in `whole`.
    pub fn missing(&self, art: &Art, whole: &Art, scope: Scope) -> Option<Farthest> {
        self.missing_among(&art.surface, art, whole, scope)
    }

    /// As [`Collision::missing`], for some `faces` of the art.
    pub fn missing_among(
        &self,
        faces: &Surface,
        art: &Art,
        whole: &Art,
        scope: Scope,
    ) -> Option<Farthest> {
        if faces.is_empty() || self.surface().is_empty() {
            return None;
        }
        let exposure = Exposure::new(art.nudge(scope.budget)).without_inside(&self.solids);
        let exposure = exposure.without_buried(whole.solid().boundary());
        let outside = self.outside_round_shapes(faces);
        Some(self.bound(outside.as_ref().unwrap_or(faces), self.surface(), &exposure, scope))
    }

    /// The art, less the triangles that one round shape holds to within the slack, which every bound allows for. Those weave in and
    /// out of its tessellation, and would be cut along each crossing. `None` if there is no such shape.
    fn outside_round_shapes(&self, art: &Surface) -> Option<Surface> {
        let round =
            Some(Vec::from_iter(self.each_round.iter().flatten())).filter(|it| !it.is_empty())?;
        let tree = Bvh::new(round.len(), |index| round[index].bounds().grown(self.slack));
        let is_held = |face: &Triangle| {
            tree.items_in(Aabb::around([face.0[0]]))
                .any(|index| round[index].holds(face, self.slack))
        };
        // The first stays, so that the result has a place on the art.
        let (first, others) = art.triangles().split_first()?;
        Some(Surface::new(
            [first].into_iter().chain(others.iter().filter(|face| !is_held(face))).copied(),
        ))
    }

    /// The farthest that some of the art's triangles lie from the colliders' surface, inside them too, where
    /// the scope's ball can touch them.
    pub fn departure(&self, triangles: &Surface, art: &Art, scope: Scope) -> Option<Farthest> {
        let exposure =
            art.unburied(scope.budget).without_unreachable(scope.reach(art).map(Reach::by_touch));
        let is_measurable = !triangles.is_empty() && !self.surface().is_empty();
        is_measurable.then(|| self.bound(triangles, self.surface(), &exposure, scope))
    }

    /// The worst of the three distances. `filled` is left out once `phantom` is over the budget, so
    /// a result over the budget may be under the worst.
    pub fn error(&self, art: &Art, scope: Scope) -> Option<Farthest> {
        let too_large = || {
            let phantom = self.phantom(art, scope)?;
            let filled =
                (phantom.bound <= scope.budget).then(|| self.filled(art, scope, Some(phantom)));
            Some(filled.flatten().filter(|filled| filled.bound > phantom.bound).unwrap_or(phantom))
        };
        let (too_large, too_small) = rayon::join(too_large, || self.missing(art, art, scope));
        Some(std::cmp::max_by(too_large?, too_small?, |a, b| a.bound.total_cmp(&b.bound)))
    }

    /// At a point of the colliders: its distance from the art, negative inside that, and zero where it does
    /// not count.
    pub fn excess_at(&self, art: &Art, point: DVec3, normal: DVec3, budget: f64) -> f64 {
        let outer = self.outer_faces(art, budget);
        let distance = art.outline().nearest(point, 0).distance;
        let is_solid =
            !self.solids.is_empty() && self.solids.beneath(point, 0, 1e-3 * budget).is_some();
        match () {
            () if is_solid && outer.hides(point, normal) => 0.0,
            () if art.solid().contains(point) => -distance,
            () => distance,
        }
    }

    /// At a point of the art: how far in front of it the colliders are, and zero where it is buried or held.
    pub fn excess_over(&self, art: &Art, point: DVec3, normal: DVec3, budget: f64) -> f64 {
        let nearest = self.surface().nearest(point, 0);
        match () {
            () if self.holds(point) || art.unburied(budget).hides(point, normal) => 0.0,
            () if (nearest.point - point).dot(normal) > IN_FRONT_COSINE * nearest.distance => {
                nearest.distance
            }
            () => -nearest.distance,
        }
    }

    fn bound(&self, from: &Surface, to: &Surface, exposure: &Exposure, scope: Scope) -> Farthest {
        let precision = Precision { budget: scope.budget, slack: self.slack };
        let exposure =
            &scope.excused.iter().fold(exposure.clone(), |all, it| all.without_inside(it));
        let measure =
            |triangles: &[Triangle]| directed_hausdorff(triangles, to, exposure, precision);
        let found = scope.zone.map_or_else(
            || measure(from.triangles()),
            |zone| {
                let near = from.slots_in(zone.bounds()).map(|slot| from.triangles()[slot]);
                let touched: Vec<Triangle> =
                    near.filter(|triangle| zone.touches(triangle, 0.0)).collect();
                // Cutting is slow, and can only lower the bound.
                let whole = measure(&touched);
                if whole.bound + self.slack <= scope.budget {
                    whole
                } else {
                    measure(&zone.clip(touched))
                }
            },
        );
        Farthest { bound: found.bound + self.slack, ..found }
    }
}
