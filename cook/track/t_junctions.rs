//! Removes T-junctions, so that triangles that meet share their edges and welding can join them.

use forge_geometry::{Aabb, Bvh, Triangle, nearest_on_segment};
use glam::DVec3;

/// Splits each triangle at the corners of others that lie within `gap` of the inside of an edge.
pub fn remove_t_junctions(triangles: Vec<Triangle>, gap: f64) -> Vec<Triangle> {
    let points: Vec<DVec3> = triangles.iter().flat_map(|triangle| triangle.0).collect();
    let bvh = Bvh::new(points.len(), |index| Aabb::around([points[index]]));
    let corners = Corners { points, bvh, gap };
    let mut pending = triangles;
    let mut finished = Vec::new();
    while let Some(triangle) = pending.pop() {
        let [a, b, c] = triangle.0;
        match [[a, b, c], [b, c, a], [c, a, b]].into_iter().find_map(|turn| corners.split(turn)) {
            Some(halves) => pending.extend(halves),
            None => finished.push(triangle),
        }
    }
    finished
}

struct Corners {
    points: Vec<DVec3>,
    bvh: Bvh,
    gap: f64,
}

impl Corners {
    /// The halves of a triangle, if a corner lies inside its first edge.
    fn split(&self, [from, to, apex]: [DVec3; 3]) -> Option<[Triangle; 2]> {
        let gap = self.gap;
        let is_on_edge = |point: DVec3| nearest_on_segment(from, to, point).distance(point) <= gap;
        // A sliver's apex is itself on the edge, and splitting it would never end.
        if is_on_edge(apex) {
            return None;
        }
        let is_new =
            |point: DVec3| [from, to, apex].iter().all(|own| own.distance(point) > 2.0 * gap);
        let region = Aabb::around([from, to]).grown(gap);
        let mut near = self.bvh.items_in(region).map(|index| self.points[index]);
        let junction = near.find(|&point| is_on_edge(point) && is_new(point))?;
        Some([Triangle([from, junction, apex]), Triangle([junction, to, apex])])
    }
}
