//! Removes T-junctions, so that triangles that meet share their edges.

use forge_asset::geometry::{Aabb, Bvh, Triangle, nearest_on_segment};
use glam::DVec3;

/// Splits each triangle at the `joints` that lie within `gap` of the inside of an edge.
pub fn split_at(mut pending: Vec<Triangle>, joints: &[DVec3], gap: f64) -> Vec<Triangle> {
    let bvh = Bvh::new(joints.len(), |index| Aabb::around([joints[index]]));
    let joint_on = |Triangle([from, to, across]): Triangle| {
        let region = Aabb::around([from, to]).grown(gap);
        let near = bvh.slots_where(|bounds| bounds.overlaps(&region));
        let on_edge = |joint: &DVec3| nearest_on_segment(from, to, *joint).distance(*joint) <= gap;
        let is_new =
            |joint: &DVec3| [from, to, across].iter().all(|end| end.distance(*joint) > 2.0 * gap);
        // A sliver's far corner is itself on the edge, and splitting it would never end.
        let mut found = near.map(|slot| joints[bvh.items()[slot] as usize]);
        found.find(|joint| on_edge(joint) && is_new(joint)).filter(|_| !on_edge(&across))
    };
    let mut finished = Vec::new();
    while let Some(triangle) = pending.pop() {
        let [a, b, c] = triangle.0;
        let turns = [[a, b, c], [b, c, a], [c, a, b]];
        match turns.into_iter().find_map(|turn| Some((turn, joint_on(Triangle(turn))?))) {
            Some(([from, to, across], joint)) => {
                pending.extend([[from, joint, across], [joint, to, across]].map(Triangle));
            }
            None => finished.push(triangle),
        }
    }
    finished
}
