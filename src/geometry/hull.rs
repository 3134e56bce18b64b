//! Quickhull (Barber, Dobkin and Huhdanpaa 1996) on exact orientation tests, so that no point is
//! ever lost and thin slabs keep their volume.

use glam::DVec3;
use robust::{Coord3D, orient3d};

use super::{Mesh, Triangle};

struct Facet {
    corners: [u32; 3],
    /// The facet across the edge that starts at each corner.
    neighbours: [usize; 3],
    outside: Vec<u32>,
    removed: bool,
}

/// A closed mesh that faces outward, or `None` where the points are exactly coplanar.
pub fn convex_hull(points: &[DVec3]) -> Option<Mesh> {
    let [a, b, c, d] = first_tetrahedron(points)?;
    let facet =
        |corners, neighbours| Facet { corners, neighbours, outside: vec![], removed: false };
    let mut facets = vec![
        facet([a, b, c], [1, 2, 3]),
        facet([b, a, d], [0, 3, 2]),
        facet([c, b, d], [0, 1, 3]),
        facet([a, c, d], [0, 2, 1]),
    ];
    distribute(points, 0..points.len() as u32, &mut facets);
    let mut facet_starting_at = vec![0; points.len()];
    let mut current = 0;
    while current < facets.len() {
        let triangle = corners_of(points, facets[current].corners);
        let normal = triangle.scaled_normal();
        let height = |point: &u32| normal.dot(points[*point as usize] - triangle.0[0]);
        let outside = facets[current].outside.iter().copied();
        if let Some(apex) = outside.max_by(|p, q| height(p).total_cmp(&height(q))) {
            let (horizon, orphans) = remove_visible(points, &mut facets, current, apex);
            let first_new = facets.len();
            for (from, to, beyond) in horizon {
                facet_starting_at[from as usize] = facets.len();
                let shared = facets[beyond].corners.iter().position(|&corner| corner == to)?;
                facets[beyond].neighbours[shared] = facets.len();
                facets.push(facet([from, to, apex], [beyond, 0, 0]));
            }
            for new in first_new..facets.len() {
                let next = facet_starting_at[facets[new].corners[1] as usize];
                (facets[new].neighbours[1], facets[next].neighbours[2]) = (next, new);
            }
            distribute(points, orphans, &mut facets[first_new..]);
        }
        current += 1;
    }
    let faces = facets.iter().filter(|f| !f.removed).map(|f| f.corners).collect();
    Some(Mesh { vertices: points.to_vec(), faces }.compacted())
}

/// Removes the facets that `apex` sees. Returns the edges round them, each with the facet beyond it,
/// and the points that were outside them.
fn remove_visible(
    points: &[DVec3],
    facets: &mut [Facet],
    start: usize,
    apex: u32,
) -> (Vec<(u32, u32, usize)>, Vec<u32>) {
    let (mut horizon, mut orphans, mut pending) = (Vec::new(), Vec::new(), vec![start]);
    facets[start].removed = true;
    while let Some(visible) = pending.pop() {
        orphans.extend(std::mem::take(&mut facets[visible].outside));
        let Facet { corners, neighbours, .. } = facets[visible];
        for (edge, neighbour) in neighbours.into_iter().enumerate() {
            if facets[neighbour].removed {
                continue;
            }
            if height_sign(points, facets[neighbour].corners, apex) > 0.0 {
                facets[neighbour].removed = true;
                pending.push(neighbour);
            } else {
                horizon.push((corners[edge], corners[(edge + 1) % 3], neighbour));
            }
        }
    }
    orphans.retain(|&point| point != apex);
    (horizon, orphans)
}

fn distribute(points: &[DVec3], loose: impl IntoIterator<Item = u32>, facets: &mut [Facet]) {
    for point in loose {
        let sees = |facet: &&mut Facet| height_sign(points, facet.corners, point) > 0.0;
        if let Some(facet) = facets.iter_mut().find(sees) {
            facet.outside.push(point);
        }
    }
}

/// Four well-spread points, the last behind the triangle of the others.
fn first_tetrahedron(points: &[DVec3]) -> Option<[u32; 4]> {
    let best = |score: &dyn Fn(u32) -> f64| {
        let scored = (0..points.len() as u32).map(|point| (score(point), point));
        scored.max_by(|p, q| p.0.total_cmp(&q.0)).filter(|best| best.0 > 0.0).map(|best| best.1)
    };
    let at = |point: u32| points[point as usize];
    let a = best(&|p| at(p).distance_squared(at(0)))?;
    let b = best(&|p| at(p).distance_squared(at(a)))?;
    let c = best(&|p| corners_of(points, [a, b, p]).scaled_normal().length_squared())?;
    let d = best(&|p| height_sign(points, [a, b, c], p).abs())?;
    Some(if height_sign(points, [a, b, c], d) < 0.0 { [a, b, c, d] } else { [a, c, b, d] })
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
