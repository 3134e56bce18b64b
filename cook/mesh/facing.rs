//! Keeps faces from tipping over. A limit on the turn of one collapse does not: turns add up, and a
//! face of a terrain comes to point down.
//!
//! Two things are kept. Where the art has no overhang, no face comes to point down. And along any axis from
//! which the whole mesh is a height field, it stays one. The axes that are tried are the mesh's own, the
//! verticals, and its mean normal.

use forge_geometry::Mesh;
use glam::DVec3;

/// A face within 0.06° of edge-on faces neither way. That is room for the rounding of its corners.
const EDGE_ON_COSINE: f64 = 1e-3;
/// A face that looks in a direction stays 3° short of edge-on, unless it was steeper to begin with.
/// Chosen by judgement: a margin, so that no ground ends as a wall that rounding could tip.
const STEEPEST_COSINE: f64 = 0.05;

/// Whether a unit normal points away from `axis`.
pub fn is_against(normal: DVec3, axis: DVec3) -> bool {
    normal.dot(axis) < -EDGE_ON_COSINE
}

#[derive(Clone)]
pub struct Facing {
    /// The directions along which the whole mesh is a height field.
    height_axes: Vec<DVec3>,
    up: DVec3,
    /// For each vertex, whether any of the art that it stands for points down.
    has_overhang: Vec<bool>,
}

impl Facing {
    /// `ups` are the verticals of the mesh's instances, of which there is at least one.
    pub fn of(mesh: &Mesh, ups: &[DVec3]) -> Self {
        let normals: Vec<DVec3> =
            mesh.faces.iter().map(|&face| mesh.triangle(face).normal()).collect();
        let net: DVec3 = mesh.triangles().map(|triangle| triangle.scaled_normal()).sum();
        let axes = DVec3::AXES.iter().chain(ups).flat_map(|&axis| [axis, -axis]);
        let height_axes = axes
            .chain(net.try_normalize())
            .filter(|&axis| !normals.iter().any(|normal| is_against(*normal, axis)))
            .collect();
        let mut has_overhang = vec![false; mesh.vertices.len()];
        for (face, &normal) in mesh.faces.iter().zip(&normals) {
            if is_against(normal, ups[0]) {
                face.iter().for_each(|&corner| has_overhang[corner as usize] = true);
            }
        }
        Self { height_axes, up: ups[0], has_overhang }
    }

    /// Whether collapsing the edge may turn a face's normal from `before` to `after`.
    #[inline]
    pub fn allows(&self, ends: [u32; 2], before: DVec3, after: DVec3) -> bool {
        let keeps_facing = |axis: &DVec3| {
            let (length_before, length_after) = (before.length(), after.length());
            let cosine = before.dot(*axis) / length_before;
            let was_against = cosine < -EDGE_ON_COSINE;
            let was_toward = cosine > EDGE_ON_COSINE;
            let least = if was_toward { cosine.min(STEEPEST_COSINE) } else { -EDGE_ON_COSINE };
            was_against || after.dot(*axis) >= (least - f64::from(f32::EPSILON)) * length_after
        };
        let has_overhang = ends.iter().any(|&end| self.has_overhang[end as usize]);
        (has_overhang || keeps_facing(&self.up)) && self.height_axes.iter().all(keeps_facing)
    }

    pub fn merge(&mut self, kept: u32, removed: u32) {
        self.has_overhang[kept as usize] |= self.has_overhang[removed as usize];
    }
}
