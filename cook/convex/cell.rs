//! What lies of the art in one convex region: a leaf of a binary space partition.

use forge_geometry::{Aabb, Plane, Polygon, Polytope, Triangle, position_key};
use glam::DVec3;
use rustc_hash::FxHashSet;

use super::problem::Problem;
use super::skin::Group;
use super::supports::extremes;

/// A face of the skin, or the piece of one that is in a cell.
#[derive(Clone)]
pub struct Facet {
    pub polygon: Polygon,
    pub normal: DVec3,
    pub area: f64,
    /// Of its box's diagonal.
    pub length: f64,
    pub is_floor: bool,
}

impl Facet {
    fn new(polygon: Polygon, normal: DVec3, is_floor: bool) -> Self {
        let (area, length) = (polygon.scaled_normal().length() / 2.0, polygon.bounds().diagonal());
        Self { polygon, normal, area, length, is_floor }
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

    /// Adds its points in the plane to each side that has some of it.
    pub fn push_section(&self, plane: &Plane, gap: f64, sides: &mut [Vec<DVec3>; 2]) {
        let (low, high) = self.polygon.heights(plane);
        if low > gap || high < -gap {
            return;
        }
        let side = self.side_of(plane, gap);
        for [from, to] in self.polygon.edges() {
            let [start, end] = [from, to].map(|corner| plane.height(corner));
            let point = match () {
                () if start.abs() <= gap => from,
                // From the end that is below, so that both faces at an edge find the same point.
                () if start < -gap && end > gap => from.lerp(to, start / (start - end)),
                () if end < -gap && start > gap => to.lerp(from, end / (end - start)),
                () => continue,
            };
            match side {
                Some(side) => sides[side].push(point),
                None => sides.iter_mut().for_each(|points| points.push(point)),
            }
        }
    }
}

/// Adds each point that is clear of the plane to its side.
pub fn push_beside(points: &[DVec3], plane: &Plane, gap: f64, sides: &mut [Vec<DVec3>; 2]) {
    for &point in points {
        let height = plane.height(point);
        if height.abs() > gap {
            sides[usize::from(height > 0.0)].push(point);
        }
    }
}

pub struct Cell<'a> {
    pub facets: Vec<Facet>,
    pub region: Polytope,
    /// Their hull holds the facets, and all of the region that is solid.
    pub corners: Vec<DVec3>,
    /// A few of those, which stand for them.
    pub points: Vec<DVec3>,
    /// The sum of the facets' normals, by area.
    pub front: DVec3,
    /// A point of each facet that is a floor.
    pub floors: Vec<DVec3>,
    /// The number of cuts that made it.
    pub depth: u32,
    pub group: &'a Group<'a>,
}

impl<'a> Cell<'a> {
    /// A whole group of the skin, in a box round it.
    pub fn of_group(problem: &Problem, group: &'a Group<'a>) -> Self {
        let facet =
            |&(face, is_floor): &(Triangle, bool)| Facet::new(face.into(), face.normal(), is_floor);
        let corners = distinct(group.faces.iter().flat_map(|(face, _)| face.0));
        let bounds = Aabb::around(corners.iter().copied());
        let region = bounds.grown(0.01 * bounds.diagonal()).into();
        Self::new(problem, group.faces.iter().map(facet).collect(), corners, region, group, 0)
    }

    fn new(
        problem: &Problem,
        facets: Vec<Facet>,
        corners: Vec<DVec3>,
        region: Polytope,
        group: &'a Group<'a>,
        depth: u32,
    ) -> Self {
        // A sliver's middle may lie under whatever stands beside it.
        let least_area = problem.terms.tolerance.map_or(0.0, |it| it * it);
        let floors = facets.iter().filter(|facet| facet.is_floor && facet.area > least_area);
        Self {
            points: extremes(corners.clone(), &problem.kept, problem.negligible),
            front: facets.iter().map(|facet| facet.normal * facet.area).sum(),
            floors: floors.map(|facet| facet.polygon.centre()).collect(),
            facets,
            region,
            corners,
            depth,
            group,
        }
    }

    /// 0 if it is wholly below the plane, and 1 if above. One that lies in the plane is on neither side.
    pub fn side_of(&self, plane: &Plane, gap: f64) -> Option<usize> {
        let (low, high) = plane.span(&self.corners);
        match (low < -gap, high > gap) {
            (true, false) => Some(0),
            (false, true) => Some(1),
            _ => None,
        }
    }

    /// Below and above the plane. A half that holds neither art nor solid is `None`.
    pub fn split(&self, problem: &Problem, plane: &Plane) -> [Option<Self>; 2] {
        let gap = problem.negligible;
        let mut facets = [Vec::new(), Vec::new()];
        let mut sections = [Vec::new(), Vec::new()];
        for facet in &self.facets {
            facet.push_section(plane, gap, &mut sections);
            match facet.side_of(plane, gap) {
                Some(side) => facets[side].push(facet.clone()),
                None => {
                    for (side, polygon) in facets.iter_mut().zip(facet.polygon.split(plane)) {
                        side.push(Facet::new(polygon, facet.normal, facet.is_floor));
                    }
                }
            }
        }
        let mut corners = [Vec::new(), Vec::new()];
        push_beside(&self.corners, plane, gap, &mut corners);

        let mut halves =
            self.region.split(plane).into_iter().zip(facets).zip(corners).zip(sections);
        [(); 2].map(|()| {
            let (((region, facets), mut corners), section) = halves.next()?;
            let new_corners =
                region.corners().iter().copied().filter(|&it| plane.height(it).abs() <= gap);
            let in_solid = new_corners.filter(|&corner| self.is_solid_at(problem, &region, corner));
            corners.extend(distinct(section.into_iter().chain(in_solid)));
            (!corners.is_empty())
                .then(|| Self::new(problem, facets, corners, region, self.group, self.depth + 1))
        })
    }

    /// A corner may lie on a face of the art, so it is tried from inside its region.
    fn is_solid_at(&self, problem: &Problem, region: &Polytope, corner: DVec3) -> bool {
        let centre = region.corners().iter().sum::<DVec3>() / region.corners().len() as f64;
        let step = (20.0 * problem.negligible).max(1e-3 * corner.distance(centre));
        self.group.inside().encloses(corner.move_towards(centre, step))
    }
}

fn distinct(points: impl Iterator<Item = DVec3>) -> Vec<DVec3> {
    let mut seen = FxHashSet::default();
    points.filter(|&point| seen.insert(position_key(point))).collect()
}
