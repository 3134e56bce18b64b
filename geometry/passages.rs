//! The ways by which a ball gets through art, where they are so narrow that a tolerance could close them.
//!
//! In: art, the ball's radius `r`, and the greatest error `t` of a collider. Out: line segments along which
//! the ball's centre can travel. A collider that stays `r` away from them lets the ball pass as the art does.
//!
//! The *clearance* of a point is its distance from the art. Where it exceeds `r + t`, no collider within
//! its tolerance can stop the ball. What is left are the stretches of the medial axis with a clearance
//! between `r` and `r + t`, and of those only the ones that lead somewhere:
//!
//! 1. Points of the medial axis are sampled by the shrinking-ball method (Ma, Bae and Choi 2012).
//! 2. Each climbs to the greatest clearance of a cross-section, by Wolfe's conjugate subgradients (1975).
//!    In a crease or an open trough it climbs out into the open, and is dropped.
//! 3. From the others a centre line is traced both ways, section by section, until it reaches the open.
//!
//! The samples decide which lines are found. That a found line is clear is exact.

use glam::{DAffine3, DVec3, I64Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Aabb, Art, Bvh, Mesh, Triangle, nearest_on_segment};

/// A passage with less than this share of the radius to spare counts as closed. It is a hundred times
/// the rounding of f32 in a model of a hundred radii.
const LEAST_SPARE_SHARE: f64 = 1e-3;
/// Colliders leave the ball this share of the room that the art does, so that rounding cannot wedge it.
const KEPT_SPARE_SHARE: f64 = 0.1;
/// The search stops here, after a few seconds. A maze of a hundred rooms has a tenth as many.
pub const MOST_LEGS: usize = 50_000;
/// Long edges are sampled about this many times in all, but no closer than half a radius.
const EDGE_SAMPLES: f64 = 50_000.0;
/// Two contacts this nearly opposite (120° apart) pinch the ball, whatever is beside them.
const PINCH_COSINE: f64 = -0.5;
/// Ascents and shrinking balls settle in a few dozen steps. This only ends those that crawl.
const MOST_STEPS: usize = 200;

/// A straight stretch of a centre line.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    ends: [DVec3; 2],
    ball: f64,
    spare: f64,
}

impl Leg {
    /// `clearance` is its distance from the art.
    pub fn new(ends: [DVec3; 2], ball: f64, clearance: f64) -> Self {
        Self { ends, ball, spare: clearance - ball }
    }

    pub fn ends(&self) -> [DVec3; 2] {
        self.ends
    }

    /// Its least distance from the art.
    pub fn clearance(&self) -> f64 {
        self.ball + self.spare
    }

    /// Its least clearance, less the ball's radius.
    pub fn spare(&self) -> f64 {
        self.spare
    }

    /// How far colliders must stay from it.
    pub fn kept_radius(&self) -> f64 {
        self.ball + KEPT_SPARE_SHARE * self.spare
    }

    fn bounds(&self) -> Aabb {
        Aabb::around(self.ends).grown(self.kept_radius())
    }
}

pub struct Passages {
    legs: Vec<Leg>,
    tree: Bvh,
}

impl Default for Passages {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl FromIterator<Leg> for Passages {
    fn from_iter<I: IntoIterator<Item = Leg>>(legs: I) -> Self {
        let legs: Vec<Leg> = legs.into_iter().collect();
        Self { tree: Bvh::new(legs.len(), |index| legs[index].bounds()), legs }
    }
}

impl Passages {
    pub fn of(art: &Art, ball: f64, greatest_error: f64) -> Self {
        if art.surface.is_empty() {
            return Self::default();
        }
        let field = Clearance { art, ball, open: ball + greatest_error };
        let mut tracer = Tracer { field, legs: Vec::new(), visited: FxHashMap::default() };
        for (centre, axis) in field.narrow_sections() {
            if tracer.legs.len() < MOST_LEGS {
                tracer.trace_through(centre, axis);
            }
        }
        Self::from_iter(tracer.legs)
    }

    pub fn legs(&self) -> &[Leg] {
        &self.legs
    }

    /// Whether the search stopped at [`MOST_LEGS`].
    pub fn is_partial(&self) -> bool {
        self.legs.len() >= MOST_LEGS
    }

    /// The legs that touch `region`, moved by a rigid transform.
    pub fn legs_in(&self, region: Aabb, moved_by: DAffine3) -> impl Iterator<Item = Leg> {
        self.near(region).map(move |leg| Leg {
            ends: leg.ends.map(|end| moved_by.transform_point3(end)),
            ..*leg
        })
    }

    /// How far a collider may reach out of the art in the tightest passage. Infinite if there is none.
    pub fn least_room(&self) -> f64 {
        let room = |leg: &Leg| (1.0 - KEPT_SPARE_SHARE) * leg.spare;
        self.legs.iter().map(room).fold(f64::INFINITY, f64::min)
    }

    /// A point of the triangle that is in the ball's way, or within `margin` of that.
    pub fn obstruction(&self, triangle: &Triangle, margin: f64) -> Option<DVec3> {
        self.near(triangle.bounds().grown(margin)).find_map(|leg| {
            let (point, distance) = triangle.nearest_to_segment(leg.ends);
            (distance < leg.kept_radius() + margin).then_some(point)
        })
    }

    /// The same for a convex solid, which may also swallow a leg whole.
    pub fn obstruction_by_solid(&self, convex: &Mesh, margin: f64) -> Option<DVec3> {
        let mut centres =
            self.near(convex.bounds().grown(margin)).map(|leg| leg.ends[0]).peekable();
        centres.peek()?;
        let is_inside =
            |point: &DVec3| convex.triangles().all(|face| face.plane().height(*point) <= 0.0);
        let on_face = convex.triangles().find_map(|face| self.obstruction(&face, margin));
        on_face.or_else(|| centres.find(is_inside))
    }

    pub fn near(&self, region: Aabb) -> impl Iterator<Item = &Leg> {
        let legs = self.tree.items_in(region).map(|index| &self.legs[index]);
        legs.filter(move |leg| leg.bounds().overlaps(&region))
    }
}

/// A point of the air, with the nearest point of the art.
#[derive(Clone, Copy)]
struct Station {
    point: DVec3,
    contact: DVec3,
    clearance: f64,
    /// The contact's triangle, from which the next query starts.
    slot: usize,
}

impl Station {
    /// The gradient of the clearance.
    fn uphill(&self) -> DVec3 {
        (self.point - self.contact).normalize_or_zero()
    }

    /// Its cell in a grid about half as fine as its clearance, and the way that `axis` runs there.
    fn cell(&self, axis: DVec3) -> GridCell {
        let (_, exponent) = libm::frexp(self.clearance);
        let size = libm::ldexp(1.0, exponent - 2);
        ((self.point / size).floor().as_i64vec3(), exponent, axis.abs().max_position())
    }
}

type GridCell = (I64Vec3, i32, usize);

/// The distance field of the art.
#[derive(Clone, Copy)]
struct Clearance<'a> {
    art: &'a Art,
    ball: f64,
    /// A point with more clearance than this is in the open.
    open: f64,
}

impl Clearance<'_> {
    fn at(&self, point: DVec3, hint: usize) -> Station {
        let nearest = self.art.surface.nearest(point, hint);
        Station { point, contact: nearest.point, clearance: nearest.distance, slot: nearest.slot }
    }

    fn admits_ball(&self, clearance: f64) -> bool {
        clearance >= (1.0 + LEAST_SPARE_SHARE) * self.ball
    }

    /// The centres of cross-sections that the ball fits and that a collider could close, with their normals.
    fn narrow_sections(&self) -> Vec<(Station, DVec3)> {
        let triangles = self.art.surface.triangles();
        let edges = triangles.iter().flat_map(Triangle::edges);
        let length: f64 = edges.map(|[from, to]| from.distance(to)).sum();
        let spacing = (length / EDGE_SAMPLES).max(self.ball / 2.0);
        let balls_on = |(slot, triangle): (usize, &Triangle)| {
            let samples = rays_from(*triangle, spacing);
            samples.filter_map(move |(foot, direction)| self.medial_ball(foot, direction, slot))
        };
        let mut starts: Vec<(Station, DVec3)> = triangles
            .par_iter()
            .enumerate()
            .flat_map_iter(balls_on)
            .flat_map_iter(|(centre, other)| {
                section_axes(centre, other).map(move |it| (centre, it))
            })
            .collect();
        let mut taken = FxHashSet::default();
        starts.retain(|(centre, axis)| taken.insert(centre.cell(*axis)));
        let narrow_centre = |&(start, axis): &(Station, DVec3)| {
            let centre = self.climb(start, axis);
            let is_narrow = self.admits_ball(centre.clearance) && centre.clearance <= self.open;
            (is_narrow && !self.art.solid().fillable().encloses(centre.point))
                .then_some((centre, axis))
        };
        starts.par_iter().filter_map(narrow_centre).collect()
    }

    /// The largest empty ball that touches the art at `foot` and lies toward `direction`, with the unit vector
    /// from `foot` to its centre. `None` unless it is about as large as a narrow passage.
    fn medial_ball(&self, foot: DVec3, direction: DVec3, slot: usize) -> Option<(Station, DVec3)> {
        // A ball off the centre line is smaller or larger than the one on it.
        let (least, most) = (0.5 * self.ball, 1.5 * self.open);
        let mut radius = most;
        for _ in 0..MOST_STEPS {
            let centre = self.at(foot + direction * radius, slot);
            if centre.clearance > 0.999 * radius {
                return None;
            }
            // The ball that is tangent at the foot and passes through the contact.
            let chord = centre.contact - foot;
            let smaller = chord.length_squared() / (2.0 * chord.dot(direction));
            if smaller.is_nan() || smaller < least {
                return None;
            }
            let next = self.at(foot + direction * smaller, centre.slot);
            if next.clearance > 0.999 * smaller {
                return Some((Station { contact: centre.contact, ..next }, direction));
            }
            radius = smaller;
        }
        None
    }

    /// Ascends to the greatest clearance in the plane normal to `axis`, or in space if that is zero. It
    /// stops early in the open.
    fn climb(&self, start: Station, axis: DVec3) -> Station {
        let slope = |station: &Station| station.uphill() - axis * axis.dot(station.uphill());
        let mut best = start;
        let mut direction = slope(&best);
        let mut step = best.clearance.max(self.ball) / 4.0;
        let mut failures = 0;
        for _ in 0..MOST_STEPS {
            let precision = 0.02 * (best.clearance - self.ball).abs().max(0.005 * self.ball);
            if best.clearance > self.open || step < precision {
                break;
            }
            let trial = self.at(best.point + direction.normalize_or_zero() * step, best.slot);
            if trial.clearance > best.clearance + 0.01 * step {
                best = trial;
                failures = 0;
                // A longer step could leap through the art.
                step = (1.5 * step).min(best.clearance / 2.0);
            } else if failures < 2 {
                // Along a ridge, the way up is the shortest mean of the slopes on its two sides.
                direction = nearest_on_segment(direction, slope(&trial), DVec3::ZERO);
                failures += 1;
            } else {
                direction = slope(&best);
                failures = 0;
                step /= 2.0;
            }
        }
        best
    }

    /// `None` if the ball cannot go straight from one to the other.
    fn leg(&self, from: &Station, to: &Station) -> Option<Leg> {
        let ends = [from.point, to.point];
        let at_ends = from.clearance.min(to.clearance);
        let surface = &self.art.surface;
        let near = surface.slots_in(Aabb::around(ends).grown(at_ends));
        let distances = near.map(|slot| surface.triangles()[slot].nearest_to_segment(ends).1);
        let clearance = distances.fold(at_ends, f64::min);
        self.admits_ball(clearance).then(|| Leg::new(ends, self.ball, clearance))
    }
}

/// Points of a triangle, each with a direction in which a ball may touch it there.
fn rays_from(triangle: Triangle, spacing: f64) -> impl Iterator<Item = (DVec3, DVec3)> {
    let normal = triangle.normal();
    let from_edge = move |[from, to]: [DVec3; 2]| {
        let outward = (to - from).cross(normal).normalize_or_zero();
        let directions = [normal, normal + outward, outward, outward - normal, -normal];
        let count = (from.distance(to) / spacing).ceil().max(1.0) as u32;
        let feet =
            (0..count).map(move |at| from.lerp(to, (f64::from(at) + 0.5) / f64::from(count)));
        feet.flat_map(move |foot| directions.map(|it| (foot, it.normalize_or_zero())))
    };
    let from_face = [normal, -normal].map(|direction| (triangle.centre(), direction));
    from_face.into_iter().chain(triangle.edges().into_iter().flat_map(from_edge))
}

/// The ways in which a passage may run through a ball with two contacts: its own, and one that pushes it
/// toward `other`. That is along both surfaces, and for a pinched ball also across them.
fn section_axes(centre: Station, other: DVec3) -> impl Iterator<Item = DVec3> {
    let own = centre.uphill();
    let between = (own - other).normalize_or(own);
    let normal = own.cross(other);
    let along =
        if normal.length() > 0.02 { normal.normalize() } else { between.any_orthonormal_vector() };
    let across = (own.dot(other) < PINCH_COSINE).then(|| along.cross(between));
    [along].into_iter().chain(across)
}

/// How one half of a centre line ends.
#[derive(PartialEq)]
enum End {
    Open,
    /// On a line that was traced before.
    Joined,
    Blocked,
}

struct Tracer<'a> {
    field: Clearance<'a>,
    legs: Vec<Leg>,
    visited: FxHashMap<GridCell, Station>,
}

impl Tracer<'_> {
    fn trace_through(&mut self, centre: Station, axis: DVec3) {
        if self.visited.contains_key(&centre.cell(axis)) {
            return;
        }
        let (mut line, first_end) = self.trace(centre, -axis);
        let (onward, last_end) = self.trace(centre, axis);
        line.reverse();
        line.extend(&onward[1..]);
        for end in [last_end, first_end] {
            if end == End::Blocked {
                self.back_out_of_dead_end(&mut line);
            }
            line.reverse();
        }
        for pair in line.windows(2) {
            let axis = pair[1].point - pair[0].point;
            self.visited.entry(pair[0].cell(axis)).or_insert(pair[0]);
            let leg = self.field.leg(&pair[0], &pair[1]);
            self.legs.extend(leg.filter(|leg| leg.ball + leg.spare <= self.field.open));
        }
        if line.len() > 1 {
            self.visited.entry(centre.cell(axis)).or_insert(centre);
        }
    }

    /// The stations from `start` onward.
    fn trace(&self, start: Station, mut heading: DVec3) -> (Vec<Station>, End) {
        let mut line = vec![start];
        let mut own_cells = FxHashSet::default();
        while line.len() < MOST_LEGS {
            let last = line[line.len() - 1];
            let Some(next) = self.advance(&last, heading) else { return (line, End::Blocked) };
            heading = (next.point - last.point).normalize_or(heading);
            line.push(next);
            if next.clearance > self.field.open {
                return (line, End::Open);
            }
            let cell = next.cell(heading);
            let known = self.visited.get(&cell).filter(|it| self.field.leg(&next, it).is_some());
            if let Some(known) = known {
                line.push(*known);
                break;
            }
            // A ring comes back to a cell that it has left.
            if cell != last.cell(heading) && !own_cells.insert(cell) {
                break;
            }
        }
        (line, End::Joined)
    }

    /// The centre of the next cross-section. Round a tight bend, only a short step is clear.
    fn advance(&self, from: &Station, heading: DVec3) -> Option<Station> {
        [2.0, 6.0, 18.0].into_iter().find_map(|divisor| {
            let ahead = self.field.at(from.point + heading * (from.clearance / divisor), from.slot);
            let centre = self.field.climb(ahead, heading);
            self.field.leg(from, &centre).map(|_| centre)
        })
    }

    /// Drops the end of a line for as long as it only narrows, as a funnel or a corner does, since no ball
    /// passes there. Then leads it to the nearest peak of clearance, where the lines round a corner meet.
    fn back_out_of_dead_end(&self, line: &mut Vec<Station>) {
        while let [.., before, last] = line[..]
            && last.clearance < before.clearance - 0.02 * before.point.distance(last.point)
        {
            line.pop();
        }
        if let [_, .., last] = line[..] {
            line.push(self.field.climb(last, DVec3::ZERO));
        }
    }
}
