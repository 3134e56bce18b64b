//! Simplifies a welded mesh and proves the result, within a tolerance or an allowance of triangles.

use forge_geometry::solid::Face;
use forge_geometry::{Art, Mesh, Surface};
use glam::DVec3;

use super::allowance;
use super::certify::{Certifier, Extent};
use super::constraints::Constraints;
use super::defects::Defects;
use super::limits::Limits;
use super::progressive::ProgressiveMesh;
use super::refinement::Refinement;
use super::simplify::Simplifier;
use crate::plan::Space;

/// What counts as rounding is at most this share of the tolerance, for meshes far from their origin.
/// Chosen by judgement: small enough that a border which moves by it has not visibly moved.
const MOST_ROUNDING_SHARE: f64 = 0.01;

/// A mesh that is ready to be simplified.
pub struct Sided {
    pub mesh: Mesh,
    /// For each face, whether it needs both windings.
    pub is_two_sided: Vec<bool>,
}

pub struct Decimated {
    pub mesh: Mesh,
    /// What it is proven to hold: that of the limits, unless they have an allowance.
    pub tolerance: f64,
}

/// With `ups`, the verticals of the mesh's instances, the result is also fit to stand on: it keeps its
/// [`Constraints`] and has no new [`Defects`]. `None` if it cannot keep to its allowance.
pub fn decimate(
    Sided { mesh, is_two_sided }: Sided,
    drawn: &Art,
    space: Space,
    limits: Limits,
    ups: Option<&[DVec3]>,
) -> Option<Decimated> {
    let changed = (!is_as_drawn(&mesh, drawn))
        .then(|| Surface::new(mesh.faces.iter().map(|&face| mesh.triangle(face))));
    let art = changed.as_ref().unwrap_or(&drawn.surface);
    let mesh = in_slot_order(mesh, art);
    let is_two_sided = |face: &u32| is_two_sided[art.source_index(*face as usize)];

    let rounding = rounding(art).min(MOST_ROUNDING_SHARE * limits.tolerance);
    let (constraints, (defects, progressive)) = rayon::join(
        || Constraints::new(&mesh, ups, limits.map, rounding),
        || (ups.map(|_| Defects::new(&mesh, art, rounding)), ProgressiveMesh::new(mesh.clone())),
    );
    drop(mesh);
    let mut refinement = Refinement {
        simplifier: Simplifier::new(progressive, art, space, limits, constraints),
        certifier: Certifier::new(art, defects.as_ref()),
        defects: defects.as_ref(),
    };

    if let Some(allowance) = limits.allowance {
        let triangles = |refinement: &Refinement| {
            let mesh = &refinement.simplifier.mesh;
            mesh.live_count() + mesh.live_faces().filter(is_two_sided).count()
        };
        allowance::reduce_to(&mut refinement, allowance, &triangles).then_some(())?;
    } else {
        refinement.simplifier.reduce(0);
        if refinement.end_first_try() {
            refinement.simplifier.reduce(0);
        }
        refinement.prove(Extent::Whole);
    }

    let tolerance = refinement.tolerance();
    let simplified = refinement.simplifier.mesh;
    let needs_back = Vec::from_iter(simplified.live_faces().map(|face| is_two_sided(&face)));
    Some(Decimated { mesh: with_back_faces(simplified.into_mesh(), &needs_back), tolerance })
}

/// Whether welding and the choice of sides have left every face as it was, so that the art's own index serves.
fn is_as_drawn(mesh: &Mesh, drawn: &Art) -> bool {
    let is_same = |(&[a, b, c], face): (&[u32; 3], Face)| {
        [[a, b, c], [b, c, a], [c, a, b]]
            .iter()
            .any(|&corners| mesh.triangle(corners) == face.triangle)
    };
    mesh.faces.len() == drawn.faces().len() && mesh.faces.iter().zip(drawn.faces()).all(is_same)
}

fn with_back_faces(mut mesh: Mesh, needs_back: &[bool]) -> Mesh {
    let doubled = mesh.faces.iter().zip(needs_back).filter(|(_, needs_back)| **needs_back);
    let backs: Vec<[u32; 3]> = doubled.map(|(&[a, b, c], _)| [a, c, b]).collect();
    mesh.faces.extend(backs);
    mesh
}

/// Makes face `i` the triangle in slot `i` of `surface`, so that one number names both, and neighbours in
/// space are neighbours in memory.
fn in_slot_order(mut mesh: Mesh, surface: &Surface) -> Mesh {
    mesh.faces = (0..mesh.faces.len()).map(|slot| mesh.faces[surface.source_index(slot)]).collect();
    mesh.compacted()
}

/// How far rounding to f32 can put a point from the line through two others: each is off by up to half
/// an epsilon of its distance from the origin. Twice that allows for art that was rounded twice.
fn rounding(surface: &Surface) -> f64 {
    let bounds = surface.bounds();
    let farthest_from_origin = bounds.min.abs().max(bounds.max.abs()).length();
    2.0 * f64::from(f32::EPSILON) * farthest_from_origin
}
