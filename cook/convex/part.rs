//! What lies of the art in one convex cell.

use forge_asset::geometry::{Aabb, Plane, Polygon, Primitive, Surface};
use glam::DVec3;

use super::solid::Solid;

pub struct Facet {
    pub polygon: Polygon,
    pub is_floor: bool,
}

pub struct Part {
    pub facets: Vec<Facet>,
    cell: Vec<Polygon>,
    /// The cuts that made it.
    pub depth: u32,
}

impl Part {
    /// The given faces of the skin, in a box round them.
    pub fn of(solid: &Solid, faces: &[usize]) -> Self {
        let facet = |&face: &usize| Facet {
            polygon: solid.skin.triangle(solid.skin.faces[face]).into(),
            is_floor: solid.is_floor[face],
        };
        let facets: Vec<Facet> = faces.iter().map(facet).collect();
        let bounds =
            facets.iter().map(|facet| facet.polygon.bounds()).fold(Aabb::EMPTY, Aabb::union);
        let bounds = bounds.grown(0.01 * bounds.diagonal());
        let cuboid = Primitive::Box { size: bounds.size() }.tessellate(1.0).0;
        let side = |pair: &[[u32; 3]]| {
            let corners = pair[0].iter().chain(&pair[1][2..]);
            Polygon {
                corners: corners.map(|&c| cuboid.vertices[c as usize] + bounds.centre()).collect(),
            }
        };
        Self { facets, cell: cuboid.faces.chunks(2).map(side).collect(), depth: 0 }
    }

    /// The points whose hull holds the part: those of the art, and the cell's corners that are in `body`.
    pub fn points(&self, solid: &Solid, body: &Surface) -> Vec<DVec3> {
        let distinct = |mut points: Vec<DVec3>| {
            points.iter_mut().for_each(|point| *point = solid.terms.space.snap(*point));
            points.sort_unstable_by_key(|point| point.to_array().map(f64::to_bits));
            points.dedup();
            points
        };
        let mut points =
            distinct(self.cell.iter().flat_map(|side| side.corners.iter().copied()).collect());
        // A corner may lie on a face of the art, so it is tried from inside the cell.
        let centre = points.iter().sum::<DVec3>() / points.len() as f64;
        let step = 20.0 * solid.negligible();
        points.retain(|corner| {
            let within = corner.move_towards(centre, step.max(1e-3 * corner.distance(centre)));
            body.bounds().distance_squared(within) == 0.0
                && body.winding_number(within).abs() > solid.inside.filled
        });
        points.extend(self.facets.iter().flat_map(|facet| &facet.polygon.corners));
        distinct(points)
    }

    pub fn front(&self) -> DVec3 {
        self.facets.iter().map(|facet| facet.polygon.scaled_normal()).sum()
    }

    /// Whether it faces more ways than a few boxes do.
    pub fn is_curved(&self) -> bool {
        let mut ways: Vec<DVec3> = Vec::new();
        self.facets.iter().map(|facet| facet.polygon.scaled_normal().normalize_or_zero()).any(
            |normal| {
                if ways.iter().all(|way| way.dot(normal).abs() < 0.999) {
                    ways.push(normal);
                }
                ways.len() > 8
            },
        )
    }

    /// Whether every face stands about square to the plane, or lies about level with it and elsewhere.
    pub fn is_prism_at(&self, plane: &Plane, gap: f64) -> bool {
        self.facets.iter().all(|Facet { polygon, .. }| {
            let cosine = polygon.scaled_normal().normalize_or_zero().dot(plane.normal).abs();
            cosine < 0.25 || (cosine > 0.96 && plane.height(polygon.corners[0]).abs() > gap)
        })
    }

    /// A point of each floor that is larger than `width` squared.
    pub fn floors(&self, width: f64) -> Vec<DVec3> {
        let floors = self.facets.iter().filter(|facet| facet.is_floor).map(|facet| &facet.polygon);
        floors
            .filter(|floor| floor.scaled_normal().y > 2.0 * width * width)
            .map(Polygon::centre)
            .collect()
    }

    /// Below and above the plane. What is within `gap` of it is not cut.
    pub fn split(self, plane: &Plane, gap: f64) -> [Self; 2] {
        let mut halves =
            [(); 2].map(|()| Self { facets: Vec::new(), cell: Vec::new(), depth: self.depth + 1 });
        for facet in self.facets {
            match side_of(&facet.polygon, plane, gap) {
                Some(side) => halves[side].facets.push(facet),
                None => {
                    for (half, polygon) in halves.iter_mut().zip(facet.polygon.split(plane)) {
                        half.facets.push(Facet { polygon, is_floor: facet.is_floor });
                    }
                }
            }
        }
        let mut cap: Vec<DVec3> = Vec::new();
        // A side that lies in the plane gives way to the cap.
        let is_apart = |side: &&Polygon| {
            side.corners.iter().any(|&corner| plane.height(corner).abs() > 1e-3 * gap)
        };
        for [below, above] in self.cell.iter().filter(is_apart).map(|side| side.split(plane)) {
            for &corner in
                below.corners.iter().filter(|&&corner| plane.height(corner).abs() <= 1e-3 * gap)
            {
                if cap.iter().all(|known| known.distance(corner) > 1e-3 * gap) {
                    cap.push(corner);
                }
            }
            for (half, side) in halves.iter_mut().zip([below, above]) {
                half.cell.extend(Some(side).filter(|side| side.corners.len() >= 3));
            }
        }
        if cap.len() >= 3 {
            let (centre, (u, v)) =
                (cap.iter().sum::<DVec3>() / cap.len() as f64, plane.normal.any_orthonormal_pair());
            let angle =
                |corner: &DVec3| libm::atan2((*corner - centre).dot(v), (*corner - centre).dot(u));
            cap.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
            halves
                .iter_mut()
                .for_each(|half| half.cell.push(Polygon { corners: cap.as_slice().into() }));
        }
        halves
    }
}

/// 0 below and 1 above, or `None` if the plane cuts it. A face in the plane goes with what is behind it.
#[inline]
pub fn side_of(polygon: &Polygon, plane: &Plane, gap: f64) -> Option<usize> {
    match polygon.heights(plane) {
        (low, high) if low >= -gap && high <= gap => {
            Some(usize::from(polygon.scaled_normal().dot(plane.normal) < 0.0))
        }
        (_, high) if high <= gap => Some(0),
        (low, _) if low >= -gap => Some(1),
        _ => None,
    }
}
