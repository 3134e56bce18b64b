//! All that a ball can touch from its lanes: its swept volume, sampled as a union of balls.
//!
//! There is a ball on each cell of the lanes' floors, a ladder of them up each wall, and rings of them
//! down each bore. What lies outside the zone is *trim*.

use forge_geometry::{Aabb, Bvh, Plane, Polygon, Surface, Triangle};
use glam::DVec3;

use super::floor::{Beside, Floor};
use super::holes::Bore;

/// Trim is held to this many tolerances. By judgement: loose enough to simplify, and still the art's shape.
pub const TRIM_TOLERANCES: f64 = 10.0;

/// In radii of the ball. Balls a third of a radius apart on a square grid leave dimples on the floor
/// that √(1 + 1/18) = 1.03 closes; slopes need a little more.
const SWELL: f64 = 1.05;
/// In radii of the ball: how far up a wall it is taken to climb.
const HIGHEST_CLIMB: f64 = 8.0;
/// In radii of the ball: a centre that is this near the art has climbed into a roof.
const LEAST_CLEARANCE: f64 = 0.3;
/// 2π rounded up, so that the balls round a bore are less than a pitch apart.
const SPOKES_PER_RADIUS: f64 = 7.0;

pub struct Zone {
    ball: f64,
    centres: Vec<DVec3>,
    bvh: Bvh,
}

impl Zone {
    /// `cells` are those of the floors that have lanes.
    pub(super) fn of(art: &Surface, floor: &Floor, cells: &[usize], bores: &[Bore]) -> Self {
        let mut sweep = Sweep { art, floor, hint: 0, centres: Vec::new() };
        cells.iter().for_each(|&cell| sweep.add_cell(cell));
        bores.iter().for_each(|bore| sweep.add_bore(bore));
        let centres = sweep.centres;
        let bvh = Bvh::new(centres.len(), |index| Aabb::around([centres[index]]));
        Self { ball: floor.ball, centres, bvh }
    }

    pub fn bounds(&self) -> Aabb {
        self.bvh.bounds().grown(SWELL * self.ball)
    }

    /// Whether the ball comes within `margin` of the triangle.
    pub fn touches(&self, triangle: &Triangle, margin: f64) -> bool {
        let reach = SWELL * self.ball + margin;
        let is_within =
            |point: DVec3, reach: f64| triangle.distance_squared(point) <= reach * reach;
        let is_near = |bounds: &Aabb| is_within(bounds.centre(), reach + bounds.diagonal() / 2.0);
        let centre = |slot: usize| self.centres[self.bvh.items()[slot] as usize];
        self.bvh.slots_where(is_near).any(|slot| is_within(centre(slot), reach))
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.touches(&Triangle([point; 3]), 0.0)
    }

    /// The parts of the triangles that the ball touches, found by bisection to within half its radius.
    pub fn clip(&self, triangles: impl IntoIterator<Item = Triangle>) -> Vec<Triangle> {
        let mut pending: Vec<Polygon> = triangles.into_iter().map(Polygon::from).collect();
        let mut touched = Vec::new();
        while let Some(part) = pending.pop() {
            if !part.triangles().any(|triangle| self.touches(&triangle, 0.0)) {
                continue;
            }
            if part.bounds().diagonal() <= self.ball / 2.0 {
                touched.extend(part.triangles());
            } else {
                pending.extend(part.split(&Plane::bisecting(&part.corners)));
            }
        }
        touched
    }
}

/// Gathers the centres.
struct Sweep<'a> {
    art: &'a Surface,
    floor: &'a Floor,
    /// The slot that was nearest last time.
    hint: usize,
    centres: Vec<DVec3>,
}

impl Sweep<'_> {
    fn add_cell(&mut self, cell: usize) {
        let Floor { ball, pitch, ref cells } = *self.floor;
        let centre = cells[cell].rest.centre;
        self.centres.push(centre);
        for (side, beside) in cells[cell].beside.iter().enumerate() {
            let Beside::Wall(top) = *beside else { continue };
            let climb = (top - centre.y + ball).min(HIGHEST_CLIMB * ball);
            let foot = centre + self.floor.step(side);
            for rise in rungs(climb, pitch) {
                let Some(centre) = self.against_art(foot + DVec3::Y * rise) else { break };
                self.centres.push(centre);
            }
        }
    }

    fn add_bore(&mut self, bore: &Bore) {
        let Floor { ball, pitch, .. } = *self.floor;
        let spokes = SPOKES_PER_RADIUS * bore.radius / pitch;
        let depth = bore.mouth.y + ball - bore.bottom;
        for spoke in 0..spokes as u32 {
            let (sine, cosine) = libm::sincos(std::f64::consts::TAU * f64::from(spoke) / spokes);
            let aside = DVec3::new(sine, 0.0, cosine) * (bore.radius - ball / 2.0);
            for rise in rungs(depth, pitch) {
                let centre = self.against_art((bore.mouth + aside).with_y(bore.bottom + rise));
                self.centres.extend(centre);
            }
        }
    }

    /// The centre of a ball that touches the art where that is nearest to `point`.
    fn against_art(&mut self, point: DVec3) -> Option<DVec3> {
        let ball = self.floor.ball;
        let nearest = self.art.nearest(point, self.hint);
        self.hint = nearest.slot;
        let is_clear = nearest.distance > LEAST_CLEARANCE * ball;
        is_clear.then(|| nearest.point + (point - nearest.point) * (ball / nearest.distance))
    }
}

/// From 0 up to `height`, `pitch` apart.
fn rungs(height: f64, pitch: f64) -> impl Iterator<Item = f64> {
    (0..=(height / pitch) as u32).map(move |rung| f64::from(rung) * pitch)
}
