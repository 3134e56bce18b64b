//! A hull with few vertices that holds all the points of a larger one.
//!
//! It starts from the hull of some of the points, and pushes each face that leaves a point outside out to
//! that point, over and over. The little that is then left outside is taken in by scaling. That is looser than
//! a progressive hull (Sander et al. 2000), but needs no linear programme, and keeps a prop on the ground.

use forge_geometry::convex_hull;
use glam::DVec3;

use super::hull::ConvexMesh;
use super::problem::Problem;

/// By judgement. What these rounds leave outside is taken in by scaling.
const ROUNDS: usize = 24;
/// Each round goes this share of the way, since a vertex is pushed by several faces.
const RELAXATION: f64 = 0.5;

/// `start` with its vertices moved, so that it holds the points.
pub fn enclosing(problem: &Problem, start: ConvexMesh, points: &[DVec3]) -> ConvexMesh {
    let shortfalls =
        |hull: &ConvexMesh| Vec::from_iter(hull.planes.iter().map(|plane| plane.span(points).1));

    let mut hull = start;
    for _ in 0..ROUNDS {
        let needed = shortfalls(&hull);
        if needed.iter().all(|&push| push <= problem.negligible) {
            return hull;
        }
        let Some(pushed) = convex_hull(&pushed_vertices(problem, &hull, &needed)) else { break };
        hull = ConvexMesh::new(pushed);
    }

    // Scaling about a point of the base keeps that on the ground, but cannot move a face through the point.
    let needed = shortfalls(&hull);
    let mean = |points: Vec<DVec3>| points.iter().sum::<DVec3>() / points.len() as f64;
    let factor_about = |centre: DVec3| {
        let faces = hull.planes.iter().zip(&needed).filter(|(_, push)| **push > problem.negligible);
        faces.map(|(plane, push)| 1.0 + push / plane.height(centre).abs()).fold(1.0, f64::max)
    };
    let centroid = mean(hull.mesh.vertices.clone());
    let bases = problem.grounds.iter().map(|ground| ground.feet_among(&hull.mesh.vertices));
    let is_cheap = |&base: &DVec3| factor_about(base) - 1.0 <= 4.0 * (factor_about(centroid) - 1.0);
    let centre = bases.filter(|feet| !feet.is_empty()).map(mean).find(is_cheap).unwrap_or(centroid);
    let factor = factor_about(centre);
    let scaled = |&vertex: &DVec3| problem.terms.space.snap(centre + (vertex - centre) * factor);
    convex_hull(&Vec::from_iter(hull.mesh.vertices.iter().map(scaled)))
        .map_or(hull, ConvexMesh::new)
}

fn pushed_vertices(problem: &Problem, hull: &ConvexMesh, needed: &[f64]) -> Vec<DVec3> {
    let mut moves = vec![DVec3::ZERO; hull.mesh.vertices.len()];
    for ((face, plane), push) in hull.mesh.faces.iter().zip(&hull.planes).zip(needed) {
        for &corner in face {
            let lacking = RELAXATION * push - moves[corner as usize].dot(plane.normal);
            moves[corner as usize] += plane.normal * lacking.max(0.0) * f64::from(*push > 0.0);
        }
    }
    let moved = |(&vertex, &by): (&DVec3, &DVec3)| {
        let mut point = vertex + by;
        for ground in &problem.grounds {
            point = ground.settle(point, if ground.touches(vertex) { f64::MAX } else { 0.0 });
        }
        problem.terms.space.snap(point)
    };
    hull.mesh.vertices.iter().zip(&moves).map(moved).collect()
}
