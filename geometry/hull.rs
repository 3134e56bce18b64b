//! Quickhull (Barber, Dobkin and Huhdanpaa 1996) on exact orientation tests, so that no point is
//! ever lost and thin slabs keep their volume. The farthest point goes in first, so a hull that is
//! stopped early is a good one.

use std::collections::BinaryHeap;

use glam::DVec3;
use robust::{Coord3D, orient3d};

use crate::{Mesh, Plane, Triangle};

const NONE: u32 = u32::MAX;
/// A facet whose corner has a squared sine over this has a normal that is good to 10⁻¹¹.
const WELL_SHAPED: f64 = 1e-8;
/// Of the farthest point from the origin: ten times what a height over such a facet can be off by.
const ROUNDING_SHARE: f64 = 2e-10;

struct Facet {
    corners: [u32; 3],
    /// The facet across the edge that starts at each corner.
    neighbours: [usize; 3],
    plane: Plane,
    /// A greater height over the plane has the right sign, and needs no exact test.
    doubt: f64,
    /// The first of the points in front of it.
    outside: u32,
    /// The farthest of them, and its height.
    apex: (u32, f64),
    removed: bool,
}

impl Facet {
    /// Whether a point, whose rounded height is given, is in front. The answer is exact.
    #[inline]
    fn faces(&self, points: &[DVec3], point: u32, height: f64) -> bool {
        let is_sure = height.abs() > self.doubt;
        if is_sure { height > 0.0 } else { height_sign(points, self.corners, point) > 0.0 }
    }
}

struct Quickhull<'a> {
    points: &'a [DVec3],
    negligible: f64,
    rounding: f64,
    facets: Vec<Facet>,
    /// For each point, the next that is in front of the same facet.
    next: Vec<u32>,
    /// Facets by the bits of their apex's height.
    pending: BinaryHeap<(u64, usize)>,
    live_facets: usize,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// Each edge round the removed facets, with the facet beyond it.
    horizon: Vec<(u32, u32, usize)>,
    orphans: Vec<u32>,
    visible: Vec<usize>,
    facet_starting_at: Vec<usize>,
}

/// A closed mesh that faces outward, or `None` where the points are exactly coplanar.
pub fn convex_hull(points: &[DVec3]) -> Option<Mesh> {
    Some(reduced_hull(points, usize::MAX, 0.0)?.0)
}

/// The hull of at most `most_vertices` of the points, and the points that are left outside it. Those
/// within `negligible` of a face count as inside.
pub fn reduced_hull(
    points: &[DVec3],
    most_vertices: usize,
    negligible: f64,
) -> Option<(Mesh, Vec<DVec3>)> {
    let [a, b, c, d] = first_tetrahedron(points)?;
    let scratch = Scratch { facet_starting_at: vec![0; points.len()], ..Scratch::default() };
    let mut hull = Quickhull {
        points,
        negligible,
        rounding: ROUNDING_SHARE
            * points.iter().map(|it| it.length_squared()).fold(0.0, f64::max).sqrt(),
        facets: Vec::with_capacity(128),
        next: vec![NONE; points.len()],
        pending: BinaryHeap::new(),
        live_facets: 0,
        scratch,
    };
    hull.add_facet([a, b, c], [1, 2, 3]);
    hull.add_facet([b, a, d], [0, 3, 2]);
    hull.add_facet([c, b, d], [0, 1, 3]);
    hull.add_facet([a, c, d], [0, 2, 1]);
    hull.distribute(0..points.len() as u32, 0);
    // By Euler's formula, a closed mesh of F triangles has F / 2 + 2 vertices.
    while hull.live_facets / 2 + 2 < most_vertices
        && let Some((_, facet)) = hull.pending.pop()
    {
        if !hull.facets[facet].removed {
            hull.add_apex_of(facet)?;
        }
    }
    let live = || hull.facets.iter().filter(|facet| !facet.removed);
    let left = live().flat_map(|facet| hull.outside(facet)).map(|point| points[point as usize]);
    let mesh =
        Mesh { vertices: points.to_vec(), faces: live().map(|facet| facet.corners).collect() };
    Some((mesh.compacted(), left.collect()))
}

impl Quickhull<'_> {
    fn add_facet(&mut self, corners: [u32; 3], neighbours: [usize; 3]) {
        let [a, b, c] = corners_of(self.points, corners).0;
        let normal = (b - a).cross(c - a);
        let sides = a.distance_squared(b) * a.distance_squared(c);
        let is_well_shaped = normal.length_squared() > WELL_SHAPED * sides;
        self.facets.push(Facet {
            corners,
            neighbours,
            plane: Plane::through(a, normal.normalize_or_zero()),
            doubt: if is_well_shaped { self.rounding } else { f64::INFINITY },
            outside: NONE,
            apex: (NONE, f64::MIN),
            removed: false,
        });
        self.live_facets += 1;
    }

    fn outside(&self, facet: &Facet) -> impl Iterator<Item = u32> {
        let known = |point: u32| (point != NONE).then_some(point);
        std::iter::successors(known(facet.outside), move |&point| known(self.next[point as usize]))
    }

    /// Replaces the facets that the apex can see with a cone from their horizon to it.
    fn add_apex_of(&mut self, start: usize) -> Option<()> {
        let (apex, _) = self.facets[start].apex;
        let mut scratch = std::mem::take(&mut self.scratch);
        self.remove_visible(start, apex, &mut scratch);
        let first_new = self.facets.len();
        for (from, to, beyond) in scratch.horizon.drain(..) {
            scratch.facet_starting_at[from as usize] = self.facets.len();
            let shared = self.facets[beyond].corners.iter().position(|&corner| corner == to)?;
            self.facets[beyond].neighbours[shared] = self.facets.len();
            self.add_facet([from, to, apex], [beyond, 0, 0]);
        }
        for new in first_new..self.facets.len() {
            let next = scratch.facet_starting_at[self.facets[new].corners[1] as usize];
            self.facets[new].neighbours[1] = next;
            self.facets[next].neighbours[2] = new;
        }
        self.distribute(scratch.orphans.drain(..).filter(|&point| point != apex), first_new);
        self.scratch = scratch;
        Some(())
    }

    fn remove_visible(&mut self, start: usize, apex: u32, scratch: &mut Scratch) {
        self.facets[start].removed = true;
        scratch.visible.push(start);
        while let Some(visible) = scratch.visible.pop() {
            self.live_facets -= 1;
            scratch.orphans.extend(self.outside(&self.facets[visible]));
            let Facet { corners, neighbours, .. } = self.facets[visible];
            for (edge, neighbour) in neighbours.into_iter().enumerate() {
                if self.facets[neighbour].removed {
                    continue;
                }
                let height = self.facets[neighbour].plane.height(self.points[apex as usize]);
                if self.facets[neighbour].faces(self.points, apex, height) {
                    self.facets[neighbour].removed = true;
                    scratch.visible.push(neighbour);
                } else {
                    scratch.horizon.push((corners[edge], corners[(edge + 1) % 3], neighbour));
                }
            }
        }
    }

    /// Gives each point to the first facet, from `first` on, that it is in front of.
    fn distribute(&mut self, loose: impl Iterator<Item = u32>, first: usize) {
        for point in loose {
            for facet in &mut self.facets[first..] {
                let height = facet.plane.height(self.points[point as usize]);
                let may_count = self.negligible == 0.0 || height > self.negligible;
                if may_count && facet.faces(self.points, point, height) {
                    self.next[point as usize] = std::mem::replace(&mut facet.outside, point);
                    if height > facet.apex.1 {
                        facet.apex = (point, height);
                    }
                    break;
                }
            }
        }
        let faced =
            self.facets.iter().enumerate().skip(first).filter(|(_, facet)| facet.outside != NONE);
        self.pending.extend(faced.map(|(index, facet)| (facet.apex.1.abs().to_bits(), index)));
    }
}

/// Four well-spread points, the last behind the triangle of the others.
fn first_tetrahedron(points: &[DVec3]) -> Option<[u32; 4]> {
    let at = |point: u32| points[point as usize];
    let a = best(points, |p| at(p).distance_squared(at(0)))?;
    let b = best(points, |p| at(p).distance_squared(at(a)))?;
    let c = best(points, |p| corners_of(points, [a, b, p]).scaled_normal().length_squared())?;
    let normal = corners_of(points, [a, b, c]).scaled_normal();
    let highest = best(points, |p| normal.dot(at(p) - at(a)).abs());
    // Exact heights are dear, and are needed only where the points are flat to rounding.
    let is_clear = |&p: &u32| {
        normal.dot(at(p) - at(a)).abs()
            > 1e-9 * at(a).distance_squared(at(b)) * at(a).distance(at(p))
    };
    let exactly = || best(points, |p| height_sign(points, [a, b, c], p).abs());
    let d = highest.filter(is_clear).or_else(exactly)?;
    Some(if height_sign(points, [a, b, c], d) < 0.0 { [a, b, c, d] } else { [a, c, b, d] })
}

/// The last of the points with the highest score, if that is over zero.
fn best(points: &[DVec3], score: impl Fn(u32) -> f64) -> Option<u32> {
    let scored = (0..points.len() as u32).map(|point| (score(point), point));
    let (top, point) =
        scored.fold((0.0, NONE), |best, next| if next.0 >= best.0 { next } else { best });
    (top > 0.0).then_some(point)
}

fn corners_of(points: &[DVec3], corners: [u32; 3]) -> Triangle {
    Triangle(corners.map(|corner| points[corner as usize]))
}

/// Positive in front of the triangle. The sign is exact.
fn height_sign(points: &[DVec3], [a, b, c]: [u32; 3], point: u32) -> f64 {
    if point == a || point == b || point == c {
        return 0.0;
    }
    let [a, b, c, point] = [a, b, c, point].map(|index| {
        let DVec3 { x, y, z } = points[index as usize];
        Coord3D { x, y, z }
    });
    -orient3d(a, b, c, point)
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, dvec3};

    use super::*;

    fn lattice(size: DVec3) -> Vec<DVec3> {
        (0..125)
            .map(|i| dvec3((i % 5).into(), (i / 5 % 5).into(), (i / 25).into()) / 4.0 * size)
            .collect()
    }

    #[test]
    fn a_thin_turned_slab_keeps_its_volume() {
        for step in 0..50 {
            let turn = DQuat::from_scaled_axis(dvec3(0.3, 0.5, 0.7) * f64::from(step));
            let points: Vec<_> =
                lattice(dvec3(2.0, 0.002, 2.0)).iter().map(|&p| turn * p).collect();
            assert!((convex_hull(&points).unwrap().volume() - 0.008).abs() < 1e-12);
        }
    }

    #[test]
    fn flat_and_collinear_points_have_no_hull() {
        assert!(convex_hull(&lattice(dvec3(1.0, 0.0, 1.0))).is_none());
        assert!(convex_hull(&[DVec3::ZERO, DVec3::ONE]).is_none());
        assert!(convex_hull(&[]).is_none());
    }
}
