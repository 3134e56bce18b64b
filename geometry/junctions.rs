//! Removes T-junctions, so that faces that meet share their edges.

use glam::DVec3;

use crate::{Aabb, Bvh, Mesh, nearest_on_segment};

/// The vertices of a mesh that may lie inside its edges.
pub struct Junctions {
    vertices: Vec<usize>,
    tree: Bvh,
}

impl Junctions {
    pub fn among(mesh: &Mesh, vertices: Vec<usize>) -> Self {
        let tree = Bvh::new(vertices.len(), |index| Aabb::around([mesh.vertices[vertices[index]]]));
        Self { vertices, tree }
    }

    /// Replaces a face by a fan about its centre, if any of the vertices lies inside its edges. The new faces go last. `gap` says
    /// of an edge and its length how near a vertex must be, and is `None` for one that stays whole.
    pub fn split(&self, mesh: &mut Mesh, face: usize, gap: impl Fn([u32; 2], f64) -> Option<f64>) {
        let triangle = mesh.triangle(mesh.faces[face]);
        let mut outline = Vec::new();
        for (edge, ends) in Mesh::edges_of(mesh.faces[face]).into_iter().zip(triangle.edges()) {
            outline.push(edge[0]);
            let inside =
                gap(edge, ends[0].distance(ends[1])).map(|gap| self.inside(mesh, ends, gap));
            let is_new = |&vertex: &usize| !triangle.0.contains(&mesh.vertices[vertex]);
            outline.extend(inside.into_iter().flatten().filter(is_new).map(|vertex| vertex as u32));
        }
        if outline.len() > 3 {
            let centre = mesh.vertices.len() as u32;
            mesh.vertices.push(triangle.centre());
            mesh.faces[face] = [outline[outline.len() - 1], outline[0], centre];
            mesh.faces.extend(outline.windows(2).map(|edge| [edge[0], edge[1], centre]));
        }
    }

    /// Those within `gap` of the inside of an edge, in order along it.
    fn inside(&self, mesh: &Mesh, [from, to]: [DVec3; 2], gap: f64) -> Vec<usize> {
        let is_inside = |vertex: &usize| {
            let point = mesh.vertices[*vertex];
            nearest_on_segment(from, to, point).distance(point) <= gap
                && point.distance(from).min(point.distance(to)) > gap
        };
        let near = self.tree.items_in(Aabb::around([from, to]).grown(gap));
        let mut found = Vec::from_iter(near.map(|index| self.vertices[index]).filter(is_inside));
        let along = |vertex: usize| mesh.vertices[vertex].distance(from);
        found.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
        found
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;

    #[test]
    fn a_face_gains_the_vertex_on_its_edge_and_keeps_its_area() {
        let vertices =
            vec![DVec3::ZERO, DVec3::X, DVec3::Y, dvec3(0.25, 0.0, 0.0), dvec3(0.5, -0.1, 0.0)];
        let mut mesh = Mesh { vertices, faces: vec![[0, 1, 2]] };
        Junctions::among(&mesh, (0..5).collect()).split(&mut mesh, 0, |_, _| Some(1e-6));
        assert_eq!(mesh.faces, [[2, 0, 5], [0, 3, 5], [3, 1, 5], [1, 2, 5]]);
        assert!((mesh.triangles().map(|it| it.area()).sum::<f64>() - 0.5).abs() < 1e-12);
    }
}
