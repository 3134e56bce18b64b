//! From the art's triangles to a finished mesh: weld, choose sides, simplify, add back faces.

use forge_geometry::{Art, Mesh, Passages};
use glam::DVec3;

use super::decimate::{Decimated, decimate};
use super::limits::{Limits, Uniform};
use super::sides;
use super::weld::{Welded, weld};
use crate::error::{Error, Result};
use crate::goal::PROVEN_SHARE;
use crate::plan::Space;

/// A collider within `limits` of `mesh`, both ways, with a front for each side that `art` shows. Both
/// are in `space`, and the result is in the mesh's own units. `ups` holds the world's vertical in `space`
/// for each instance, of which there is at least one.
pub fn cook(mesh: Mesh, art: &Art, space: Space, ups: &[DVec3], limits: Limits) -> Result<Mesh> {
    let welding_tolerance = limits.tolerance.min(limits.passages.least_room());
    let Welded { mut mesh, moved } = weld(mesh, space, welding_tolerance);
    // By the triangle inequality, the distances of the weld and of the simplification add up.
    let tolerance = PROVEN_SHARE * limits.tolerance - moved;
    let has_room = tolerance > 0.0;
    if !has_room || mesh.faces.is_empty() {
        return Err(Error::ToleranceBelowRounding { moved });
    }
    let is_two_sided = sides::choose(&mut mesh, art);
    let decimated = decimate(mesh, space, Limits { tolerance, ..limits }, Some(ups));
    Ok(space.leave(with_back_faces(decimated, &is_two_sided)))
}

/// A collider that keeps to none of the rules of [`cook`] but the sides that `art` shows. Islands that
/// are smaller than `tolerance` go, but for the largest, and the rest is simplified to that.
pub fn cook_roughly(art: &Art, space: Space, tolerance: f64) -> Mesh {
    let soup = Mesh::of(art.faces().iter().map(|face| face.triangle));
    let mut islands = weld(soup, space, tolerance).mesh.islands();
    islands.sort_by(|a, b| b.bounds().diagonal().total_cmp(&a.bounds().diagonal()));
    let mut mesh = Mesh::default();
    for island in &islands {
        if mesh.faces.is_empty() || island.bounds().diagonal() > tolerance {
            mesh.append(island);
        }
    }
    if mesh.faces.is_empty() {
        return mesh;
    }
    let is_two_sided = sides::choose(&mut mesh, art);
    let limits = Limits { tolerance, map: &Uniform, passages: &Passages::default() };
    space.leave(with_back_faces(decimate(mesh, space, limits, None), &is_two_sided))
}

/// Adds a reversed copy of each face that began as a two-sided one.
fn with_back_faces(decimated: Decimated, is_two_sided: &[bool]) -> Mesh {
    let Decimated { mut mesh, sources } = decimated;
    let doubled = mesh.faces.iter().zip(sources).filter(|(_, source)| is_two_sided[*source]);
    let backs: Vec<[u32; 3]> = doubled.map(|(&[a, b, c], _)| [a, c, b]).collect();
    mesh.faces.extend(backs);
    mesh
}
