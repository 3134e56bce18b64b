//! A polygon in space, perhaps concave and with holes, to triangles that face the way it does.
//!
//! The polygon is projected along the largest component of its area vector. A strictly convex one
//! becomes a fan from its first corner. Any other goes to the `earcut` crate, for ear clipping.

use glam::{DVec2, DVec3};

/// `points` holds the outline and then the holes, each of which begins at one of `hole_starts`.
/// Returns indices into `points`.
pub fn triangulate(points: &[DVec3], hole_starts: &[usize]) -> Vec<[usize; 3]> {
    let outline = &points[..hole_starts.first().copied().unwrap_or(points.len())];
    if outline.len() < 3 {
        return Vec::new();
    }
    if points.len() == 3 {
        return vec![[0, 1, 2]];
    }
    let flat = projected(points, area_vector(outline));
    if hole_starts.is_empty() && is_strictly_convex(&flat) {
        return (2..points.len()).map(|last| [0, last - 1, last]).collect();
    }

    let mut indices: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(flat.iter().map(DVec2::to_array), hole_starts, &mut indices);
    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    let signed_area = |&[a, b, c]: &[usize; 3]| (flat[b] - flat[a]).perp_dot(flat[c] - flat[a]);
    if triangles.iter().map(signed_area).sum::<f64>() < 0.0 {
        triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    triangles
}

/// Twice the polygon's area, along its normal.
fn area_vector(outline: &[DVec3]) -> DVec3 {
    let origin = outline[0];
    outline.windows(2).map(|edge| (edge[0] - origin).cross(edge[1] - origin)).sum()
}

/// Drops one coordinate, so that the outline runs anticlockwise.
fn projected(points: &[DVec3], normal: DVec3) -> Vec<DVec2> {
    let dropped = normal.abs().max_position();
    let mut kept = [(dropped + 1) % 3, (dropped + 2) % 3];
    if normal[dropped] < 0.0 {
        kept.reverse();
    }
    points.iter().map(|point| DVec2::new(point[kept[0]], point[kept[1]])).collect()
}

fn is_strictly_convex(outline: &[DVec2]) -> bool {
    let corner = |index: usize| outline[index % outline.len()];
    let edge = |index: usize| corner(index + 1) - corner(index);
    (0..outline.len()).all(|index| edge(index).perp_dot(edge(index + 1)) > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area_vectors(points: &[DVec3], hole_starts: &[usize]) -> Vec<DVec3> {
        let triangles = triangulate(points, hole_starts).into_iter();
        triangles.map(|corners| area_vector(&corners.map(|index| points[index])) / 2.0).collect()
    }

    #[test]
    fn a_concave_polygon_keeps_its_area_and_facing_from_any_first_corner() {
        let ell = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]];
        let mut points = ell.map(|[y, z]| DVec3::new(5.0, y.into(), z.into()));
        for facing in [1.0, -1.0] {
            for _ in 0..points.len() {
                points.rotate_left(1);
                let areas = area_vectors(&points, &[]);
                assert!(areas.iter().all(|area| area.x * facing >= 0.0));
                assert_eq!(areas.iter().sum::<DVec3>(), DVec3::X * 3.0 * facing);
            }
            points.reverse();
        }
    }

    #[test]
    fn a_hole_stays_open() {
        let frame = [[0, 0], [3, 0], [3, 3], [0, 3], [1, 1], [1, 2], [2, 2], [2, 1]];
        let points = frame.map(|[x, y]| DVec3::new(x.into(), y.into(), 0.0));
        assert_eq!(area_vectors(&points, &[4]).iter().map(|area| area.z.abs()).sum::<f64>(), 8.0);
    }
}
