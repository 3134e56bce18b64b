//! Where a dropped ball comes to lie, on every level of a grid of columns: the "drop cutter" of
//! milling machines.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles, dvec3};
use smallvec::SmallVec;

use crate::geometry::{Surface, Triangle};

/// The cosine of 64°. Chutes are floors up to that, and steeper faces are walls.
pub const STEEPEST_FLOOR: f64 = 0.438;
/// The cosine of 20°. A ball that leans farther over the edge of a floor is leaving it.
const STEEPEST_BRINK: f64 = 0.94;

/// A stretch of one column in which the ball's centre cannot be. The ball rests on its top.
#[derive(Clone, Copy)]
pub struct Rest {
    pub centre: DVec3,
    /// From the contact to the centre.
    pub normal: DVec3,
    pub slot: usize,
    /// False on an edge or a corner.
    pub is_on_face: bool,
    /// Whether the ball could roll on from here.
    pub is_floor: bool,
    /// The height of the centre when the ball touches the same obstacle from below.
    pub underside: f64,
}

/// From the bottom up.
pub type Column = SmallVec<[Rest; 1]>;

pub struct Grid<'a> {
    pub art: &'a Surface,
    pub ball: f64,
    pub origin: DVec2,
    pub pitch: f64,
}

impl Grid<'_> {
    /// The columns from `low` to `high` in which the ball meets any of `slots`.
    pub fn visit(
        &self,
        [low, high]: [IVec2; 2],
        slots: &[usize],
        found: &mut impl FnMut(IVec2, Column),
    ) {
        let (from, to) = (self.position(low) - self.ball, self.position(high) + self.ball);
        let is_near = |slot: &usize| {
            let bounds = self.art.triangles()[*slot].bounds();
            bounds.min.xz().cmple(to).all() && bounds.max.xz().cmpge(from).all()
        };
        let near: Vec<usize> = slots.iter().copied().filter(is_near).collect();
        if near.is_empty() {
            return;
        }
        if low == high {
            return found(low, self.column(self.position(low), &near));
        }
        let axis = (high - low).max_position();
        let (mut first_high, mut second_low) = (high, low);
        first_high[axis] = low[axis] + (high[axis] - low[axis]) / 2;
        second_low[axis] = first_high[axis] + 1;
        self.visit([low, first_high], &near, found);
        self.visit([second_low, high], &near, found);
    }

    fn position(&self, column: IVec2) -> DVec2 {
        self.origin + column.as_dvec2() * self.pitch
    }

    fn column(&self, at: DVec2, slots: &[usize]) -> Column {
        let rest_on = |&slot: &usize| rest_on(&self.art.triangles()[slot], slot, at, self.ball);
        let mut rests: Vec<Rest> = slots.iter().filter_map(rest_on).collect();
        rests.sort_by(|a, b| a.underside.total_cmp(&b.underside));
        let mut column = Column::new();
        for rest in rests {
            let Some(below) = column.last_mut().filter(|below| below.centre.y >= rest.underside)
            else {
                column.push(rest);
                continue;
            };
            // Triangles that share an edge tie on it.
            let merit = |rest: &Rest| f64::from(rest.is_on_face) + f64::from(rest.is_floor);
            let lead = 1e-9 * self.ball * (merit(&rest) - merit(below));
            if rest.centre.y + lead > below.centre.y {
                *below = Rest { underside: below.underside, ..rest };
            }
        }
        column
    }
}

fn rest_on(triangle: &Triangle, slot: usize, at: DVec2, ball: f64) -> Option<Rest> {
    let seen = |sign: f64| Triangle(triangle.0.map(|p| dvec3(p.x - at.x, p.y * sign, p.z - at.y)));
    let (height, is_on_face) = drop_on(&seen(1.0), ball)?;
    let underside = -drop_on(&seen(-1.0), ball)?.0;
    let centre = dvec3(at.x, height, at.y);
    let normal = (centre - triangle.nearest(centre)).normalize_or(DVec3::Y);
    let face = triangle.normal() * triangle.scaled_normal().y.signum();
    let is_floor = face.y.min(normal.y) >= STEEPEST_FLOOR && face.dot(normal) >= STEEPEST_BRINK;
    Some(Rest { centre, normal, slot, is_on_face, is_floor, underside })
}

/// The height at which a ball on the Y axis lands, and whether it lands on the face.
fn drop_on(triangle: &Triangle, ball: f64) -> Option<(f64, bool)> {
    let normal = triangle.normal() * triangle.scaled_normal().y.signum();
    let contact = -normal.xz() * ball;
    let sides = triangle.edges().map(|[from, to]| (to - from).xz().perp_dot(contact - from.xz()));
    if normal.y > 1e-6 && (sides.iter().all(|&s| s >= 0.0) || sides.iter().all(|&s| s <= 0.0)) {
        return Some(((normal.dot(triangle.0[0]) + ball) / normal.y, true));
    }
    let on_corner = |corner: DVec3| corner.y + (ball * ball - corner.xz().length_squared()).sqrt();
    let on_edge = |[from, to]: [DVec3; 2]| {
        let (heading, run) = (to - from).xz().normalize_and_length();
        // The edge's upright plane cuts a disc from the ball.
        let disc = (ball * ball - heading.perp_dot(from.xz()).powi(2)).sqrt();
        let (slope, under) = ((to.y - from.y) / run, -heading.dot(from.xz()));
        let secant = (1.0 + slope * slope).sqrt();
        let is_between_ends = (0.0..run).contains(&(under + disc * slope / secant));
        if is_between_ends { from.y + slope * under + disc * secant } else { f64::NAN }
    };
    // What the ball misses is NaN, which `max` passes over.
    let heights = triangle.0.map(on_corner).into_iter().chain(triangle.edges().map(on_edge));
    Some((heights.fold(f64::NAN, f64::max), false)).filter(|(height, _)| !height.is_nan())
}
