//! The faces that a walker can stand on, which its colliders keep exact.
//!
//! A floor is a connected patch of faces that are gentle enough to climb, and large enough for a foot. Whether
//! the walker can get there is not asked: games have lifts, ladders and jumps.

use forge_asset::Walker;
use forge_asset::measure::{Collision, Scope};
use forge_geometry::{Mesh, Surface, Triangle, touching_patches};
use glam::{DAffine3, DVec3};

use super::collider;
use super::decimate::Decimated;
use super::limits::{Limits, ToleranceMap};
use crate::error::Result;
use crate::plan::{Job, MOST_UPS, Shapes};

/// The cosine of 78°. Instances that are stretched unevenly may make a floor of a face that is this steep.
const STRETCHED_COSINE: f64 = 0.2;

/// In a job's space.
pub struct Floors {
    surface: Surface,
    pub tolerance: f64,
    /// The job's tolerance, in that of the floors.
    pub slack: f64,
    /// Of the walker.
    radius: f64,
    gentleness: Gentleness,
}

struct Gentleness {
    /// Empty if the instances lie every way.
    ups: Vec<DVec3>,
    least_cosine: f64,
}

impl Gentleness {
    /// Either way round, since a face may be drawn from behind.
    fn allows(&self, face: &Triangle) -> bool {
        let normal = face.normal();
        self.ups.is_empty() || self.ups.iter().any(|up| up.dot(normal).abs() >= self.least_cosine)
    }
}

impl Floors {
    /// `None` without a walker, or without a floor.
    pub fn of(job: &Job) -> Option<Self> {
        let walker = job.recipe.clearance.walker?;
        let gentleness = Gentleness {
            ups: if job.ups.len() < MOST_UPS { job.ups.clone() } else { Vec::new() },
            least_cosine: if job.keeps_shapes { walker.floor_cosine() } else { STRETCHED_COSINE },
        };
        let is_underside = |face: &Triangle| {
            let is_over = |up: &DVec3| up.dot(face.normal()) > 0.0;
            !gentleness.ups.is_empty() && !gentleness.ups.iter().any(is_over)
        };
        let solid = job.art.solid();
        let nudge = job.art.nudge(job.tolerance);
        let is_top = |face: &forge_geometry::solid::Face| {
            let behind = face.triangle.centre() - face.triangle.normal() * nudge;
            let shows_back = || face.is_double_sided && !solid.contains(behind);
            gentleness.allows(&face.triangle) && (!is_underside(&face.triangle) || shows_back())
        };
        let tops = job.art.faces().filter(is_top).map(|face| face.triangle).collect();
        let radius = job.reach.unwrap_or(walker.radius);
        let walker = Walker { radius, ..walker };
        let surface = Surface::new(in_large_patches(tops, walker.footprint()));
        let tolerance = job.tolerance.min(walker.floor_tolerance());
        let slack = job.tolerance / tolerance;
        (!surface.is_empty()).then_some(Self { surface, tolerance, slack, radius, gentleness })
    }

    /// Whether a face of the art, turned to the air, is the top of one of them.
    pub fn include(&self, side: &Triangle) -> bool {
        let is_it =
            |slot: usize| [*side, side.reversed()].contains(&self.surface.triangles()[slot]);
        let ups = &self.gentleness.ups;
        (ups.is_empty() || ups.iter().any(|up| up.dot(side.normal()) > 0.0))
            && self.surface.any_near(side.centre(), self.tolerance, is_it)
    }

    /// How far from the floors the shapes are, where the walker can touch those.
    pub fn error_of(&self, job: &Job, shapes: &Shapes) -> f64 {
        let in_space = DAffine3::from_scale(job.space.scale);
        let placed = shapes.placed.iter().map(|(shape, at)| (shape, in_space * at.affine()));
        // Round shapes are cut to 0.4% of this, which is a fifth of the floors' tolerance.
        let collision = Collision::of(placed, 50.0 * self.tolerance);
        let scope = Scope { ball: Some(self.radius), ..Scope::everywhere(self.tolerance) };
        collision.departure(&self.surface, &job.art, scope).map_or(0.0, |found| found.bound)
    }
}

fn in_large_patches(faces: Vec<Triangle>, least_area: f64) -> Vec<Triangle> {
    let area = |patch: &Vec<usize>| patch.iter().map(|&face| faces[face].area()).sum::<f64>();
    let large = touching_patches(&faces).into_iter().filter(|patch| area(patch) >= least_area);
    large.flatten().map(|face| faces[face]).collect()
}

/// A mesh collider for the job, within `limits` and tighter on the floors.
pub fn cook_keeping(
    job: &Job,
    floors: Option<&Floors>,
    art: Mesh,
    limits: Limits,
) -> Result<Option<Decimated>> {
    let cook = |limits: Limits| collider::cook(art, &job.art, job.space, &job.ups, limits);
    let Some(floors) = floors else { return cook(limits) };
    let map = TightOnFloors { floors, elsewhere: limits.map };
    let decimated =
        cook(Limits { tolerance: limits.tolerance / floors.slack, map: &map, ..limits })?;
    Ok(decimated.map(|it| Decimated { tolerance: it.tolerance * floors.slack, ..it }))
}

struct TightOnFloors<'a> {
    floors: &'a Floors,
    elsewhere: &'a dyn ToleranceMap,
}

impl ToleranceMap for TightOnFloors<'_> {
    fn most_tolerances(&self) -> f64 {
        self.floors.slack * self.elsewhere.most_tolerances()
    }

    fn tolerances(&self, triangle: &Triangle) -> f64 {
        let Floors { surface, tolerance, slack, gentleness, .. } = self.floors;
        let faces_alike =
            |slot: usize| surface.triangles()[slot].normal().dot(triangle.normal()) > 0.0;
        let is_floor = gentleness.allows(triangle)
            && surface.slots_in(triangle.bounds().grown(slack * tolerance)).any(faces_alike);
        if is_floor { 1.0 } else { slack * self.elsewhere.tolerances(triangle) }
    }

    fn is_fixed(&self, vertex: DVec3) -> bool {
        self.elsewhere.is_fixed(vertex)
    }

    fn has_lanes(&self) -> bool {
        self.elsewhere.has_lanes()
    }

    fn knows_ports(&self) -> bool {
        self.elsewhere.knows_ports()
    }
}
