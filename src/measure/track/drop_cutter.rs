//! Where a dropped ball comes to lie, on every level of a grid of columns.
//!
//! This is the *drop cutter* of three-axis milling, for a ball-nose tool: the ball is lowered along a
//! vertical line onto each triangle's face, edges and corners, and the highest contact holds. With the
//! line as the Y axis and r the radius, the centre's height is:
//!
//! ```text
//! face, of upward normal n, through a:    (n · a + r) / n.y
//! edge, of slope m, at level distance e:  y₀ + √(r² − e²) · √(1 + m²),   y₀ its height nearest the axis
//! corner c:                               c.y + √(r² − c.x² − c.z²)
//! ```
//!
//! A mill wants only the top. Tracks run over one another, so here the ball is also raised against each
//! triangle from below. That gives an interval of heights at which it would cut the triangle. Intervals
//! that overlap are merged, and the top of each that is left is a [`Rest`].

use forge_geometry::{Surface, Triangle};
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles, dvec3};
use smallvec::SmallVec;

/// The cosine of 64°. Chutes are floors up to that, and steeper faces are walls.
pub const STEEPEST_FLOOR: f64 = 0.438;
/// The cosine of 20°. A ball that leans farther over the edge of a floor is leaving it.
const STEEPEST_BRINK: f64 = 0.94;
/// In radii of the ball: heights this near are equal but for rounding.
const TIE: f64 = 1e-9;
/// A face whose normal has less of Y than this is upright, and only its edges can carry the ball.
const UPRIGHT: f64 = 1e-6;

/// An interval of one column in which the ball's centre cannot be. The ball rests on its top.
#[derive(Clone, Copy)]
pub struct Rest {
    pub centre: DVec3,
    /// From the contact to the centre.
    pub normal: DVec3,
    /// Of the triangle that is touched.
    pub slot: usize,
    /// False on an edge or a corner.
    pub is_on_face: bool,
    /// Whether the ball could roll on from here.
    pub is_floor: bool,
    /// The height of the centre when the ball touches the same obstacle from below.
    pub underside: f64,
}

impl Rest {
    pub fn contact(&self, ball: f64) -> DVec3 {
        self.centre - self.normal * ball
    }

    /// Triangles that share an edge tie on it. The one that makes the better floor should win.
    fn tie_break(&self) -> f64 {
        f64::from(self.is_on_face) + f64::from(self.is_floor)
    }
}

/// From the bottom up.
pub type Column = SmallVec<[Rest; 1]>;

pub struct Grid<'a> {
    pub art: &'a Surface,
    pub ball: f64,
    /// The X and Z of column (0, 0).
    pub origin: DVec2,
    pub pitch: f64,
}

impl Grid<'_> {
    /// Reports the columns from `low` to `high` that are near any of the triangles in `slots`. The range
    /// is halved as in a k-d tree, so empty space costs next to nothing.
    pub fn visit(
        &self,
        [low, high]: [IVec2; 2],
        slots: &[usize],
        found: &mut impl FnMut(IVec2, Column),
    ) {
        let from = self.position(low) - self.ball;
        let to = self.position(high) + self.ball;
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
        let mut first_high = high;
        first_high[axis] = low[axis] + (high[axis] - low[axis]) / 2;
        let mut second_low = low;
        second_low[axis] = first_high[axis] + 1;
        self.visit([low, first_high], &near, found);
        self.visit([second_low, high], &near, found);
    }

    fn position(&self, column: IVec2) -> DVec2 {
        self.origin + column.as_dvec2() * self.pitch
    }

    /// The union of the triangles' intervals, by a sweep upward.
    fn column(&self, at: DVec2, slots: &[usize]) -> Column {
        let mut rests: Vec<Rest> = slots.iter().filter_map(|&slot| self.rest(slot, at)).collect();
        rests.sort_by(|a, b| a.underside.total_cmp(&b.underside));
        let mut column = Column::new();
        for rest in rests {
            match column.last_mut() {
                Some(below) if below.centre.y >= rest.underside => {
                    let lead = TIE * self.ball * (rest.tie_break() - below.tie_break());
                    if rest.centre.y + lead > below.centre.y {
                        *below = Rest { underside: below.underside, ..rest };
                    }
                }
                _ => column.push(rest),
            }
        }
        column
    }

    /// On one triangle alone.
    fn rest(&self, slot: usize, at: DVec2) -> Option<Rest> {
        let triangle = &self.art.triangles()[slot];
        let about_axis =
            |up: f64| Triangle(triangle.0.map(|p| dvec3(p.x - at.x, p.y * up, p.z - at.y)));
        let (height, is_on_face) = drop_on_triangle(&about_axis(1.0), self.ball)?;
        let (mirrored_height, _) = drop_on_triangle(&about_axis(-1.0), self.ball)?;

        let centre = dvec3(at.x, height, at.y);
        let normal = (centre - triangle.nearest(centre)).normalize_or(DVec3::Y);
        let face = upward_normal(triangle);
        let is_floor = face.y.min(normal.y) >= STEEPEST_FLOOR && face.dot(normal) >= STEEPEST_BRINK;
        Some(Rest { centre, normal, slot, is_on_face, is_floor, underside: -mirrored_height })
    }
}

fn upward_normal(triangle: &Triangle) -> DVec3 {
    triangle.normal() * triangle.scaled_normal().y.signum()
}

/// The height at which a ball on the Y axis lands, and whether it lands on the face.
fn drop_on_triangle(triangle: &Triangle, ball: f64) -> Option<(f64, bool)> {
    if let Some(height) = drop_on_face(triangle, ball) {
        return Some((height, true));
    }
    let on_corners = triangle.0.map(|corner| drop_on_corner(corner, ball));
    let on_edges = triangle.edges().map(|edge| drop_on_edge(edge, ball));
    // What the ball misses is NaN, which `max` passes over.
    let height = on_corners.into_iter().chain(on_edges).fold(f64::NAN, f64::max);
    (!height.is_nan()).then_some((height, false))
}

fn drop_on_face(triangle: &Triangle, ball: f64) -> Option<f64> {
    let normal = upward_normal(triangle);
    let contact = -normal.xz() * ball;
    let sides = triangle.edges().map(|[from, to]| (to - from).xz().perp_dot(contact - from.xz()));
    let is_within = sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
    (normal.y > UPRIGHT && is_within).then(|| (normal.dot(triangle.0[0]) + ball) / normal.y)
}

/// NaN for a miss.
fn drop_on_edge([from, to]: [DVec3; 2], ball: f64) -> f64 {
    let (heading, run) = (to - from).xz().normalize_and_length();
    // The edge's upright plane cuts a disc of this radius from the ball.
    let disc = (ball * ball - heading.perp_dot(from.xz()).powi(2)).sqrt();
    let slope = (to.y - from.y) / run;
    let secant = (1.0 + slope * slope).sqrt();
    // Level distances along the edge.
    let to_centre = -heading.dot(from.xz());
    let to_contact = to_centre + disc * slope / secant;
    if (0.0..run).contains(&to_contact) {
        from.y + slope * to_centre + disc * secant
    } else {
        f64::NAN
    }
}

/// NaN for a miss.
fn drop_on_corner(corner: DVec3, ball: f64) -> f64 {
    corner.y + (ball * ball - corner.xz().length_squared()).sqrt()
}
