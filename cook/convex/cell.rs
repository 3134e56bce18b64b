//! What lies of the art in one convex region: a leaf of a binary space partition.

use forge_geometry::{Aabb, Mesh, Plane, Polygon, Polytope, reduced_hull};
use glam::DVec3;

use super::problem::Problem;

/// A face of the skin, or the piece of one that is in a cell.
#[derive(Clone)]
pub struct Facet {
    pub polygon: Polygon,
    pub normal: DVec3,
    pub area: f64,
    pub is_floor: bool,
}

impl Facet {
    fn piece(&self, polygon: Polygon) -> Self {
        Self { area: polygon.scaled_normal().length() / 2.0, polygon, ..*self }
    }

    pub fn plane(&self) -> Plane {
        Plane::through(self.polygon.corners[0], self.normal)
    }

    /// 0 below and 1 above, or `None` if the plane cuts it. A face in the plane goes with what is behind it.
    #[inline]
    pub fn side_of(&self, plane: &Plane, gap: f64) -> Option<usize> {
        match self.polygon.heights(plane) {
            (low, high) if low >= -gap && high <= gap => {
                Some(usize::from(self.normal.dot(plane.normal) < 0.0))
            }
            (_, high) if high <= gap => Some(0),
            (low, _) if low >= -gap => Some(1),
            _ => None,
        }
    }
}

pub struct Cell {
    pub facets: Vec<Facet>,
    pub region: Polytope,
    /// Their hull holds the facets, and all of the region that is solid.
    pub points: Vec<DVec3>,
    /// Those, and every other corner of a facet, once each.
    corners: Vec<DVec3>,
    /// The number of cuts that made it.
    pub depth: u32,
    /// Its group of the skin.
    group: usize,
    pub is_sheet: bool,
}

impl Cell {
    /// A whole group of the skin, in a box round it.
    pub fn of_group(problem: &Problem, group: usize) -> Option<Self> {
        let mesh = &problem.skin.mesh;
        let facet = |face: usize| {
            let triangle = mesh.triangle(mesh.faces[face]);
            Facet {
                polygon: triangle.into(),
                normal: triangle.normal(),
                area: triangle.area(),
                is_floor: problem.is_floor[face],
            }
        };
        let facets: Vec<Facet> = problem.skin.groups[group].faces.clone().map(facet).collect();
        let bounds = facets.iter().map(|it| it.polygon.bounds()).fold(Aabb::EMPTY, Aabb::union);
        let region = bounds.grown(0.01 * bounds.diagonal()).into();
        Self::new(problem, facets, region, group, 0)
    }

    /// `None` if the region holds neither art nor solid.
    fn new(
        problem: &Problem,
        facets: Vec<Facet>,
        region: Polytope,
        group: usize,
        depth: u32,
    ) -> Option<Self> {
        let inside = &problem.skin.groups[group].inside;
        let corners = region.corners();
        // A corner may lie on a face of the art, so it is tried from inside the region.
        let centre = corners.iter().sum::<DVec3>() / corners.len() as f64;
        let is_solid = |corner: &&DVec3| {
            let step = (20.0 * problem.negligible).max(1e-3 * corner.distance(centre));
            inside.encloses(corner.move_towards(centre, step))
        };
        let of_art = facets.iter().flat_map(|facet| &facet.polygon.corners);
        let all = corners.iter().filter(is_solid).chain(of_art);
        let mut points: Vec<DVec3> = all.map(|&point| problem.terms.space.snap(point)).collect();
        points.sort_unstable_by_key(|point| point.to_array().map(f64::to_bits));
        points.dedup();
        if points.is_empty() {
            return None;
        }
        let corners = points.clone();
        let points = extreme_points(points, problem.negligible);
        Some(Self { facets, region, points, corners, depth, group, is_sheet: inside.is_empty() })
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.points.iter().copied())
    }

    /// 0 if it is wholly below the plane, and 1 if above. One that lies in the plane is on neither side.
    pub fn side_of(&self, plane: &Plane, gap: f64) -> Option<usize> {
        let (low, high) = plane.span(&self.points);
        match (low < -gap, high > gap) {
            (true, false) => Some(0),
            (false, true) => Some(1),
            _ => None,
        }
    }

    /// Below and above the plane.
    pub fn split(&self, problem: &Problem, plane: &Plane) -> [Option<Self>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for facet in &self.facets {
            match facet.side_of(plane, problem.negligible) {
                Some(side) => sides[side].push(facet.clone()),
                None => {
                    for (side, polygon) in sides.iter_mut().zip(facet.polygon.split(plane)) {
                        side.push(facet.piece(polygon));
                    }
                }
            }
        }
        let [below, above] = sides;
        let [lower, upper] = self.region.split(plane);
        [(below, lower), (above, upper)]
            .map(|(facets, region)| Self::new(problem, facets, region, self.group, self.depth + 1))
    }

    /// Adds the points that each half would have, bar new corners inside the solid, without making the halves.
    pub fn sort_points(&self, plane: &Plane, gap: f64, sides: &mut [Vec<DVec3>; 2]) {
        if let Some(side) = self.side_of(plane, gap) {
            return sides[side].extend(&self.points);
        }
        for &corner in &self.corners {
            let height = plane.height(corner);
            if height.abs() > gap {
                sides[usize::from(height > 0.0)].push(corner);
            }
        }
        for facet in &self.facets {
            let (low, high) = facet.polygon.heights(plane);
            if low > gap || high < -gap {
                continue;
            }
            let side = facet.side_of(plane, gap);
            for [from, to] in facet.polygon.edges() {
                let [start, end] = [from, to].map(|corner| plane.height(corner));
                let is_crossed = start.min(end) < -gap && start.max(end) > gap;
                let point = match () {
                    () if start.abs() <= gap => from,
                    () if is_crossed => from.lerp(to, start / (start - end)),
                    () => continue,
                };
                match side {
                    Some(side) => sides[side].push(point),
                    None => sides.iter_mut().for_each(|points| points.push(point)),
                }
            }
        }
    }
}

/// The vertices of the points' hull, or all of them if they are flat or nearly so.
pub fn extreme_points(points: Vec<DVec3>, negligible: f64) -> Vec<DVec3> {
    match reduced_hull(&points, usize::MAX, negligible) {
        Some((hull, _)) if has_depth(&hull, negligible) => hull.vertices,
        _ => points,
    }
}

/// A hull that is about as thin as what it ignores may have lost corners of its outline.
pub fn has_depth(hull: &Mesh, ignored: f64) -> bool {
    let area: f64 = hull.triangles().map(|triangle| triangle.area()).sum();
    hull.volume() > 2.0 * ignored * area
}
