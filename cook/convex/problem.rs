//! The art as a decomposition sees it: its skin, its solid, its floors, and the ground under it.

use std::sync::OnceLock;

use forge_geometry::distance::Reach;
use forge_geometry::{Art, Mesh, Surface, reduced_hull, spread_of};
use glam::DVec3;

use super::form::Outline;
use super::ground::Ground;
use super::patches::{COPLANAR_COSINE, Patch, flat_patches};
use super::pockets::Pockets;
use super::skin::Skin;
use super::spokes::{Spoke, spokes};
use super::terms::{Aim, Terms};

/// In tolerances: the depth of a flat part. It leaves most of the tolerance to the part's outline.
const THICKNESS: f64 = 0.3;
/// Points within this share of that depth of a plane are flat.
const FLATNESS: f64 = 0.05;
/// In tolerances: a level face that is wider than this is a floor. Narrower ones are ledges and trim.
const NARROWEST_FLOOR: f64 = 10.0;
/// In tolerances: the ridge that a floor may have. At the default of 1 cm at most, it is under the 1 mm or
/// more that engines let bodies sink.
const RIDGE: f64 = 0.02;
/// Instances may be tilted in any number of ways. The first few, as many as a box has sides, get a ground.
const MOST_GROUNDS: usize = 6;
/// Of the diagonal: the default tolerance, but without its cap.
const BUDGET_SCALE: f64 = 0.0025;

pub struct Problem<'a> {
    pub terms: Terms<'a>,
    pub aim: Aim,
    pub art: &'a Art,
    pub diagonal: f64,
    pub fineness: f64,
    /// Points this near a face are on it.
    pub negligible: f64,
    pub skin: Skin,
    /// For each face of the skin. Under a budget of parts there are no floors.
    pub is_floor: Vec<bool>,
    pub grounds: Vec<Ground>,
    /// Where to look for deep air. Within a tolerance there are none, as the proof of each part finds it.
    pub spokes: Vec<Spoke>,
    /// The skin, where that is a simplified copy and so quicker to ask than the art.
    proxy: Option<Surface>,
    /// Of that copy, the faces that bound a solid.
    solid_proxy: Option<Surface>,
    /// Air that a proof has found filled.
    known_pockets: Vec<DVec3>,
    pockets: OnceLock<Pockets>,
}

impl<'a> Problem<'a> {
    pub fn new(art: &'a Art, terms: Terms<'a>, aim: Aim) -> Self {
        let diagonal = art.surface.bounds().diagonal();
        let fineness = terms.fineness();
        let ground = |&up: &DVec3| Ground::under(&art.surface, up);
        let grounds: Vec<Ground> = terms.ups.iter().take(MOST_GROUNDS).map(ground).collect();
        let skin = Skin::of(art, terms, aim, &grounds);
        let is_floor = match aim {
            Aim::FewestParts => floors(&skin.mesh, terms.tolerance),
            Aim::LeastError => vec![false; skin.mesh.faces.len()],
        };
        Self {
            terms,
            aim,
            art,
            diagonal,
            fineness,
            negligible: (1e-3 * fineness).min(1e-5 * diagonal),
            proxy: skin.is_simplified.then(|| Surface::new(skin.mesh.triangles())),
            solid_proxy: skin.is_simplified.then(|| Surface::new(skin.solid_faces())),
            skin,
            is_floor,
            grounds,
            spokes: Vec::new(),
            known_pockets: Vec::new(),
            pockets: OnceLock::new(),
        }
    }

    /// For a budget of parts, where the tolerance is only a scale and must not depend on what was asked.
    pub fn of_budget(art: &'a Art, terms: Terms<'a>) -> Self {
        let tolerance = BUDGET_SCALE * art.surface.bounds().diagonal();
        let problem = Self::new(art, Terms { tolerance, ..terms }, Aim::LeastError);
        let spokes = spokes(&problem.skin.mesh, problem.rough_surface(), problem.rough_solid());
        Self { spokes, ..problem }
    }

    /// What the search measures distances to.
    pub fn rough_surface(&self) -> &Surface {
        self.proxy.as_ref().filter(|it| !it.is_empty()).unwrap_or_else(|| self.art.outline())
    }

    /// What the search takes to be solid.
    pub fn rough_solid(&self) -> &Surface {
        self.solid_proxy.as_ref().unwrap_or_else(|| self.art.solid().fillable())
    }

    /// An error under this is as good as none: that of a flat part, whose depth is measured as error, is
    /// far over it.
    pub fn exact(&self) -> f64 {
        10.0 * self.negligible
    }

    /// How much farther from a shape the art is taken to be than the skin. Within a tolerance that must be a
    /// bound. Under a budget the proof comes after, and the two errors seldom peak at one place.
    pub fn skin_margin(&self) -> f64 {
        match self.aim {
            Aim::FewestParts => self.skin.error,
            Aim::LeastError => 0.4 * self.skin.error,
        }
    }

    pub fn ridge(&self) -> f64 {
        RIDGE * self.terms.tolerance
    }

    pub fn thickness(&self) -> f64 {
        THICKNESS * self.fineness
    }

    pub fn reach(&self, tolerance: f64) -> Option<Reach<'a>> {
        self.terms.ball.map(|ball| Reach::new(self.art, ball, tolerance))
    }

    /// Whether a vertex must stay where it is for the prop to stand as its art does.
    pub fn is_pinned(&self, point: DVec3) -> bool {
        self.grounds.iter().any(|ground| ground.is_corner(point))
    }

    /// No shape that is fitted from now on holds the point, if it is air and far from the art.
    pub fn keep_free(&mut self, point: DVec3) {
        if !self.art.solid().fillable().encloses(point) {
            self.known_pockets.push(point);
            self.pockets = OnceLock::new();
        }
    }

    pub fn pockets(&self) -> &Pockets {
        let tolerance = self.terms.tolerance;
        self.pockets.get_or_init(|| {
            let reach = self.reach(tolerance);
            Pockets::of(self.art, &self.skin.mesh, reach, tolerance / 2.0, &self.known_pockets)
        })
    }

    /// The hull of the points. Flat ones are given a depth, away from `front`.
    pub fn outline(&self, points: &[DVec3], front: DVec3) -> Option<Outline> {
        let hull = |points: &[DVec3]| Some(reduced_hull(points, usize::MAX, self.negligible)?.0);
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
            thick.extend(thick.clone().iter().map(|&point| self.terms.space.snap(point + behind)));
        }
        Some(Outline { mesh: hull(&thick)?, is_thickened: true })
    }
}

/// For each face, whether it is part of a wide level patch that faces up.
fn floors(mesh: &Mesh, tolerance: f64) -> Vec<bool> {
    let mut is_floor = vec![false; mesh.faces.len()];
    for Patch { faces, width } in flat_patches(mesh) {
        let is_level = mesh.triangle(mesh.faces[faces[0]]).normal().y > COPLANAR_COSINE;
        if is_level && width > NARROWEST_FLOOR * tolerance {
            faces.into_iter().for_each(|face| is_floor[face] = true);
        }
    }
    is_floor
}
