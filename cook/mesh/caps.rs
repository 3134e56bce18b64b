//! Finds caps: the flat ends of a mesh, against which another tile may sit.
//!
//! In: a welded mesh. Out: the plane and the outline of each cap.
//!
//! A cap is a planar region on a supporting plane of the mesh, with a sharp outline. The last condition
//! tells it from a facet of a curved convex surface, which lies on a supporting plane too.

use forge_geometry::{Aabb, EdgeUse, Mesh, Plane, UnionFind};
use glam::DVec3;

/// Neighbours within 0.8° are in one region. Rounding to f32 turns a face by less, unless it is
/// narrower than a hundred-thousandth of its distance from the origin.
const COPLANAR_COSINE: f64 = 0.9999;
/// An edge that turns by 30° or more is sharp, as where ground of up to 60° meets an upright cap.
const SHARP_COSINE: f64 = 0.866;
/// A region with smooth edges in its outline must span this share of the mesh's diagonal. The facets
/// on the rim of a coin of 12 sides or more span less.
const LEAST_SPAN_SHARE: f64 = 0.2;
/// About this many vertices are tried against a plane before all are, since most planes fail at once.
const PROBES: usize = 64;

pub struct Cap {
    pub plane: Plane,
    pub outline: Vec<[u32; 2]>,
}

/// The lengths of a region's outline, by the kind of edge.
#[derive(Clone, Copy, Default)]
struct Perimeter {
    sharp: f64,
    smooth: f64,
}

/// Coplanar faces that are joined by their edges.
struct Region {
    faces: Vec<[u32; 3]>,
    outline: Vec<[u32; 2]>,
    has_smooth_edge: bool,
}

/// `uses` are the mesh's edge uses. A cap is flat, and supports the mesh, to within `flatness`.
pub fn caps(mesh: &Mesh, uses: &[EdgeUse], flatness: f64) -> Vec<Cap> {
    let least_span = LEAST_SPAN_SHARE * mesh.bounds().diagonal();
    let as_cap = |Region { faces, outline, has_smooth_edge }| {
        let span = Aabb::around(corners(mesh, &faces)).diagonal();
        if has_smooth_edge && span < least_span {
            return None;
        }
        let plane = plane_of(mesh, &faces, flatness)?;
        supports(plane, &mesh.vertices, flatness).then_some(Cap { plane, outline })
    };
    sharp_regions(mesh, uses).into_iter().filter_map(as_cap).collect()
}

/// The regions whose outline is sharp for more than half its length.
fn sharp_regions(mesh: &Mesh, uses: &[EdgeUse]) -> Vec<Region> {
    let normals: Vec<DVec3> = mesh.faces.iter().map(|&face| mesh.triangle(face).normal()).collect();
    let edges = || {
        let by_edge = uses.chunk_by(|a, b| a.ends == b.ends);
        by_edge.map(|edge| (edge, turn_cosine(edge, &normals)))
    };
    let mut regions = UnionFind::new(mesh.faces.len());
    for (edge, _) in edges().filter(|&(_, cosine)| cosine >= COPLANAR_COSINE) {
        regions.join(edge[0].face as usize, edge[1].face as usize);
    }

    // A region goes by the number of its root face.
    let mut perimeters = vec![Perimeter::default(); mesh.faces.len()];
    let mut outline_edges = Vec::new();
    for (edge, cosine) in edges().filter(|&(_, cosine)| cosine < COPLANAR_COSINE) {
        let [from, to] = edge[0].ends.map(|end| mesh.vertices[end as usize]);
        for side in edge {
            let region = regions.root(side.face as usize);
            if cosine <= SHARP_COSINE {
                perimeters[region].sharp += from.distance(to);
            } else {
                perimeters[region].smooth += from.distance(to);
            }
            outline_edges.push((region, side.ends));
        }
    }

    let is_sharp = |region: usize| perimeters[region].sharp > perimeters[region].smooth;
    outline_edges.retain(|&(region, _)| is_sharp(region));
    outline_edges.sort_unstable();
    let faces = (0..mesh.faces.len()).map(|face| (regions.root(face), face));
    let mut members: Vec<(usize, usize)> = faces.filter(|&(region, _)| is_sharp(region)).collect();
    members.sort_unstable();

    let members_by_region = members.chunk_by(|a, b| a.0 == b.0);
    let edges_by_region = outline_edges.chunk_by(|a, b| a.0 == b.0);
    let regions = members_by_region.zip(edges_by_region).map(|(members, edges)| Region {
        faces: members.iter().map(|&(_, face)| mesh.faces[face]).collect(),
        outline: edges.iter().map(|&(_, ends)| ends).collect(),
        has_smooth_edge: perimeters[members[0].0].smooth > 0.0,
    });
    regions.collect()
}

/// Of the angle by which the surface turns at an edge, however its faces are wound. An edge with other than
/// two faces counts as square.
fn turn_cosine(edge: &[EdgeUse], normals: &[DVec3]) -> f64 {
    let [a, b] = edge else { return 0.0 };
    let cosine = normals[a.face as usize].dot(normals[b.face as usize]);
    if a.is_forward == b.is_forward { -cosine } else { cosine }
}

fn corners(mesh: &Mesh, faces: &[[u32; 3]]) -> impl Iterator<Item = DVec3> {
    faces.iter().flatten().map(|&corner| mesh.vertices[corner as usize])
}

/// The plane of the faces, however they are wound, if they have one.
fn plane_of(mesh: &Mesh, faces: &[[u32; 3]], flatness: f64) -> Option<Plane> {
    let normals = faces.iter().map(|&face| mesh.triangle(face).scaled_normal());
    let sum = normals.fold(DVec3::ZERO, |sum, normal| sum + normal * sum.dot(normal).signum());
    let plane = Plane::through(mesh.triangle(faces[0]).centre(), sum.try_normalize()?);
    corners(mesh, faces).all(|corner| plane.height(corner).abs() <= flatness).then_some(plane)
}

/// Whether all the vertices are on one side of the plane, to within `flatness`.
fn supports(plane: Plane, vertices: &[DVec3], flatness: f64) -> bool {
    let probes = vertices.iter().step_by(vertices.len() / PROBES + 1);
    let has_none_on = |side: f64| {
        probes.clone().chain(vertices).all(|&vertex| side * plane.height(vertex) <= flatness)
    };
    has_none_on(1.0) || has_none_on(-1.0)
}

#[cfg(test)]
mod tests {
    use forge_geometry::Primitive;

    use super::*;

    /// Welding leaves such a face where nothing else stands for it.
    #[test]
    fn a_face_without_area_hides_no_cap() {
        let mut mesh = Mesh {
            vertices: vec![DVec3::ZERO, DVec3::X * 0.1, DVec3::X * 0.2],
            faces: vec![[0, 1, 2]],
        };
        mesh.append(&Primitive::Box { size: DVec3::ONE }.tessellate(1.0).0);
        assert_eq!(caps(&mesh, &mesh.edge_uses(), 1e-6).len(), 6);
    }
}
