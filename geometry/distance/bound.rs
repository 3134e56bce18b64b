//! The one branch and bound behind every proven distance (Tang, Lee and Kim 2009; Sacht and Jacobson 2024).
//!
//! In: a convex cell, which is a flat patch or a solid; a target surface; and a mask, which hides the points
//! that do not count. Out: an upper bound on `d(x) = min over triangles T of d(x, T)` for the points `x` of
//! the cell that count, and the farthest such point that was met.
//!
//! The argument:
//!
//! 1. `d(x) ≤ d(x, T)` for any one triangle `T` of the target.
//! 2. `d(·, T)` is convex, since `T` is. Over a convex cell it is therefore greatest at a corner. So the
//!    greatest `d(corner, T)` bounds `d` on the whole cell, whichever `T` is taken.
//! 3. A plane cuts a convex cell into two convex cells that cover it. So a cell whose bound is too high may
//!    be replaced by its halves, whichever plane is taken.
//! 4. A cell is dropped only when the mask hides all of it: its centre, with no border within it.
//!    That is decided to the mask's resolution: a cell with a hidden centre is also dropped once it
//!    is no wider than `Art::nudge` or, out of a ball's reach, than `Reach::spacing`.
//! 5. Deep cells are bisected, so they shrink, and their bound falls to `d` of their centre.
//!
//! Steps 1 to 4 make the result a bound, and step 5 makes the search end. The choice of triangle and of
//! plane bears on speed alone: cutting where the nearest triangle changes keeps the proof short, also where
//! the two surfaces coincide, which plain subdivision would refine without end.

use std::ops::ControlFlow;

use glam::DVec3;

use crate::{Nearest, Plane, Polygon, Polytope, Surface, Triangle};

/// From this depth every third cut is a bisection, so that cells shrink whatever the other cuts do. Any
/// depth gives a true bound; this one is past that of most proofs, and was chosen by judgement.
const GUIDED_DEPTH: u32 = 18;
/// From this depth a cell is not cut across a width that is far less than its bound must fall by. Such
/// cuts would double a strip's slivers at each step. Before it, there are too few of them to matter.
const SLIVER_DEPTH: u32 = 6;
/// A cell this deep is cut no further, and keeps the bound that it has. Unless the mask chose its
/// cuts, it has been bisected over 70 times.
const MOST_DEPTH: u32 = 240;
/// A triangle within this share of the limit of a cell's centre serves as well as the nearest, and is found
/// sooner. Like the next share, it bears on speed alone, and was chosen by judgement.
const NEAR_ENOUGH_SHARE: f64 = 0.8;
/// A hidden corner is cut off only if that takes this share of the cell's depth. Else a box round a sphere
/// would be whittled into all the sphere's faces before it is ever divided.
const TRIMMED_SHARE: f64 = 0.1;

pub trait Cell: Sized {
    const HAS_VOLUME: bool;
    fn corners(&self) -> &[DVec3];
    /// Below and above the plane, where there is anything.
    fn halves(&self, plane: &Plane) -> [Option<Self>; 2];
}

impl Cell for Polygon {
    const HAS_VOLUME: bool = false;

    fn corners(&self) -> &[DVec3] {
        &self.corners
    }

    fn halves(&self, plane: &Plane) -> [Option<Self>; 2] {
        self.split(plane).map(|half| Some(half).filter(|half| half.corners.len() >= 3))
    }
}

impl Cell for Polytope {
    const HAS_VOLUME: bool = true;

    fn corners(&self) -> &[DVec3] {
        self.corners()
    }

    fn halves(&self, plane: &Plane) -> [Option<Self>; 2] {
        self.split(plane).map(|half| Some(half).filter(|half| half.corners().len() >= 4))
    }
}

/// Hides the points that do not count.
pub trait Mask<C> {
    fn hides(&self, point: DVec3) -> bool;
    /// For a cell whose centre is hidden.
    fn cover(&self, cell: &C, centre: DVec3) -> Cover;
    /// For a cell whose centre may be hidden: a bound on the distance of those of its points that count.
    fn bound_from_within(&self, _cell: &C, _centre: DVec3) -> Option<f64> {
        None
    }

    /// A plane with the point above it, and above which nothing counts.
    fn excludes(&self, _point: DVec3) -> Option<Plane> {
        None
    }
    /// How far a corner is moved into its cell, off the faces that meet there, before it is asked about.
    fn inset(&self) -> f64;
}

/// How far the hidden region round a cell's centre reaches.
pub enum Cover {
    Whole,
    EndsAt(Plane),
}

/// What the search is for: the greatest distance, or whether a limit holds.
pub trait Goal {
    /// A cell whose bound is within this needs no cut.
    fn acceptable(&self) -> f64;
    /// A point farther than this is worth reporting.
    fn notable(&self) -> f64;
    fn accept(&mut self, bound: f64);
    /// Hears of a point that counts. `Break` ends the search.
    fn witness(&mut self, point: DVec3, distance: f64) -> ControlFlow<DVec3>;
    /// Hears of a cell that will not be cut further, although its bound is too high.
    fn give_up(&mut self, centre: DVec3, bound: f64) -> ControlFlow<DVec3>;
    /// How many cells of one root may be cut.
    fn most_cuts(&self) -> u64;
}

/// The triangles that distances are measured to. A hint is a slot that it has returned before.
pub trait Target {
    fn triangle(&self, slot: usize) -> Triangle;
    fn nearest(&self, point: DVec3, hint: usize) -> Nearest;
    /// Any triangle within `radius` that is about squarely under the point.
    fn beneath(&self, point: DVec3, hint: usize, radius: f64) -> Option<Nearest>;
}

impl Target for Surface {
    #[inline]
    fn triangle(&self, slot: usize) -> Triangle {
        self.triangles()[slot]
    }

    #[inline]
    fn nearest(&self, point: DVec3, hint: usize) -> Nearest {
        self.nearest(point, hint)
    }

    #[inline]
    fn beneath(&self, point: DVec3, hint: usize, radius: f64) -> Option<Nearest> {
        self.beneath(point, hint, radius)
    }
}

pub struct Search<'a, C, T = Surface> {
    /// Must not be empty.
    target: &'a T,
    /// Each with the number of cuts that made it.
    pending: Vec<(C, u32)>,
    /// The target triangle that served last.
    pub hint: usize,
    /// The number of cells that were bounded.
    pub cells: u64,
}

/// What is known of a cell whose bound is too high.
struct Probe {
    bound: f64,
    centre: DVec3,
    corner: DVec3,
    /// True distances, or zero where they were not worth a search.
    centre_distance: f64,
    corner_distance: f64,
    cut: Plane,
}

impl<'a, C: Cell, T: Target> Search<'a, C, T> {
    pub fn new(target: &'a T) -> Self {
        Self { target, pending: Vec::new(), hint: 0, cells: 0 }
    }

    pub fn run(
        &mut self,
        root: C,
        mask: &impl Mask<C>,
        goal: &mut impl Goal,
    ) -> ControlFlow<DVec3> {
        self.pending.clear();
        self.pending.push((root, 0));
        let mut cuts = 0;
        while let Some((cell, depth)) = self.pending.pop() {
            self.cells += 1;
            let probe = match self.probe(&cell, depth, goal.acceptable()) {
                Ok(bound) => {
                    goal.accept(bound);
                    continue;
                }
                Err(probe) => probe,
            };
            if let Some(border) = trimming_plane(&cell, depth, probe.corner, mask) {
                let [below, _] = cell.halves(&border);
                self.pending.extend(below.map(|half| (half, depth + 1)));
                continue;
            }
            let from_within = mask.bound_from_within(&cell, probe.centre);
            if let Some(bound) = from_within.filter(|&bound| bound <= goal.acceptable()) {
                goal.accept(bound);
                continue;
            }

            // The mask is dear, so it is asked only about a cell that has a point worth reporting.
            let is_notable = probe.centre_distance.max(probe.corner_distance) > goal.notable();
            let cut = if from_within.is_some() || (is_notable && mask.hides(probe.centre)) {
                match mask.cover(&cell, probe.centre) {
                    Cover::Whole => continue,
                    Cover::EndsAt(border) => border,
                }
            } else {
                self.report_witnesses(&probe, mask, goal)?;
                probe.cut
            };
            cuts += 1;
            if probe.bound <= goal.acceptable() {
                goal.accept(probe.bound);
            } else if depth >= MOST_DEPTH || cuts > goal.most_cuts() {
                goal.give_up(probe.centre, probe.bound)?;
            } else {
                self.pending
                    .extend(cell.halves(&cut).into_iter().flatten().map(|half| (half, depth + 1)));
            }
        }
        ControlFlow::Continue(())
    }

    /// For a cell whose centre counts.
    fn report_witnesses(
        &self,
        probe: &Probe,
        mask: &impl Mask<C>,
        goal: &mut impl Goal,
    ) -> ControlFlow<DVec3> {
        if probe.centre_distance > goal.notable() {
            goal.witness(probe.centre, probe.centre_distance)?;
        }
        if probe.corner_distance > goal.notable() {
            let point = probe.corner.move_towards(probe.centre, mask.inset());
            let distance = self.target.nearest(point, self.hint).distance;
            if distance > goal.notable() && !mask.hides(point) {
                goal.witness(point, distance)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// The cell's bound, if that is within `limit`; else `Err`, with the plane to cut it by. It
    /// tries the triangle that served last, then one near the centre. The one nearest the worst
    /// corner is tried only if the centre's has no edge to cut past, or from [`GUIDED_DEPTH`] on.
    fn probe(&mut self, cell: &C, depth: u32, limit: f64) -> Result<f64, Probe> {
        let corners = cell.corners();
        if let Some(bound) = self.bound_within(corners, self.hint, limit) {
            return Ok(bound);
        }
        let centre = corners.iter().sum::<DVec3>() * (1.0 / corners.len() as f64);
        let near_enough = self.target.beneath(centre, self.hint, NEAR_ENOUGH_SHARE * limit);
        let at_centre = near_enough.unwrap_or_else(|| self.target.nearest(centre, self.hint));
        self.hint = at_centre.slot;
        let triangle = &self.target.triangle(at_centre.slot);
        let (bound, corner) = farthest_corner(corners, triangle);
        if bound <= limit {
            return Ok(bound);
        }

        // The best cut is where the nearest triangle changes: past an edge of the centre's, or else midway to
        // the corner's. A solid cell reaches farther from the triangle's plane than its centre does.
        let (low, high) = if C::HAS_VOLUME { triangle.plane().span(corners) } else { (0.0, 0.0) };
        let height = at_centre.distance.max(high).max(-low);
        let least_width = if depth < SLIVER_DEPTH { 0.0 } else { (bound - limit) / 4.0 };
        let is_useful = |plane: &Plane| divides(plane, corners, least_width);
        let mut cut = beyond_edge(triangle, corner, height, limit).filter(is_useful);
        let mut corner_distance = 0.0;
        if cut.is_none() || depth >= GUIDED_DEPTH {
            let at_corner = self.target.nearest(corner, at_centre.slot);
            if let Some(bound) = self.bound_within(corners, at_corner.slot, limit) {
                return Ok(bound);
            }
            corner_distance = at_corner.distance;
            let of_centre = self.linear_distance(centre, &at_centre, corner);
            let of_corner = self.linear_distance(corner, &at_corner, centre);
            cut = cut.or_else(|| Some(equidistant(of_centre, of_corner)).filter(is_useful));
        }
        let must_shrink = depth >= GUIDED_DEPTH && depth.is_multiple_of(3);
        let cut = cut.filter(|_| !must_shrink).unwrap_or_else(|| Plane::bisecting(corners));
        let centre_distance = if near_enough.is_some() { 0.0 } else { at_centre.distance };
        Err(Probe { bound, centre, centre_distance, corner, corner_distance, cut })
    }

    /// The plane whose height is the distance to the target, to first order about `point`. A solid cell
    /// often has a corner on the target, where that is the triangle's own plane, facing `other`.
    fn linear_distance(&self, point: DVec3, nearest: &Nearest, other: DVec3) -> Plane {
        if C::HAS_VOLUME && nearest.distance < 1e-6 * point.distance(other) {
            let plane = self.target.triangle(nearest.slot).plane();
            return if plane.height(other) < 0.0 { plane.reversed() } else { plane };
        }
        Plane::through(nearest.point, (point - nearest.point).normalize_or_zero())
    }

    /// The greatest distance from a corner to the triangle in `slot`, if that is within `limit`.
    pub fn bound_within(&self, corners: &[DVec3], slot: usize, limit: f64) -> Option<f64> {
        let triangle = self.target.triangle(slot);
        let worst = corners.iter().try_fold(0.0_f64, |worst, &corner| {
            let gap = triangle.distance_squared(corner);
            (gap <= limit * limit).then_some(worst.max(gap))
        });
        worst.map(f64::sqrt)
    }
}

/// A plane that cuts a hidden corner off the cell, with enough of the cell to be worth it.
fn trimming_plane<C: Cell>(
    cell: &C,
    depth: u32,
    corner: DVec3,
    mask: &impl Mask<C>,
) -> Option<Plane> {
    let border = mask.excludes(corner)?;
    let (low, high) = border.span(cell.corners());
    (depth < MOST_DEPTH && high > TRIMMED_SHARE * (high - low)).then_some(border)
}

/// The greatest distance from a corner to the triangle, and that corner.
fn farthest_corner(corners: &[DVec3], triangle: &Triangle) -> (f64, DVec3) {
    let by_distance = corners.iter().map(|&corner| (triangle.distance_squared(corner), corner));
    let (squared, corner) =
        by_distance.fold((0.0, corners[0]), |a, b| if b.0 > a.0 { b } else { a });
    (squared.sqrt(), corner)
}

/// The wall on the edge of `triangle` that `corner` is farthest beyond, moved out by part of the
/// room that `limit` leaves at `height`, since the triangle also serves points a little past its edge.
/// Any part is sound. A half leaves room for rounding.
fn beyond_edge(triangle: &Triangle, corner: DVec3, height: f64, limit: f64) -> Option<Plane> {
    let normal = triangle.scaled_normal();
    let room = 0.5 * (limit * limit - height * height).max(0.0).sqrt();
    let mut farthest = None;
    let mut excess = 0.0;
    for [from, to] in triangle.edges() {
        let outward = (to - from).cross(normal);
        if outward.dot(corner - from) > 0.0 {
            let outward = outward.normalize_or_zero();
            let wall = Plane::through(from + outward * room, outward);
            if wall.height(corner) > excess {
                farthest = Some(wall);
                excess = wall.height(corner);
            }
        }
    }
    farthest
}

/// Where the heights over two planes are equal.
fn equidistant(a: Plane, b: Plane) -> Plane {
    Plane { normal: a.normal - b.normal, offset: a.offset - b.offset }
}

/// Whether each side has more than a sliver of the cell. The share only guards against cuts that gain
/// nothing. The cell must also be `least_width` across the plane.
fn divides(plane: &Plane, corners: &[DVec3], least_width: f64) -> bool {
    let (low, high) = plane.span(corners);
    (-low).min(high) > 1e-3 * (high - low) && high - low >= least_width * plane.normal.length()
}
