//! From the art's triangles to a finished mesh: weld, choose sides, simplify, add back faces.

use forge_geometry::{Art, Mesh, Passages};
use glam::DVec3;

use super::buried::without_buried;
use super::decimate::{Decimated, Sided, decimate};
use super::limits::{Limits, Uniform};
use super::sides;
use super::weld::{Welded, weld};
use crate::error::{Error, Result};
use crate::goal::PROVEN_SHARE;
use crate::plan::Space;

/// A collider within `limits` of `mesh`, both ways, with a front for each side that `art` shows. Both
/// are in `space`, and the result is in the mesh's own units. `ups` holds the world's vertical in `space`
/// for each instance, of which there is at least one. `None` if it cannot keep to the allowance of `limits`.
pub fn cook(
    mesh: Mesh,
    art: &Art,
    space: Space,
    ups: &[DVec3],
    limits: Limits,
) -> Result<Option<Decimated>> {
    let welding_tolerance = limits.tolerance.min(limits.passages.least_room());
    let Welded { mut mesh, moved } = weld(mesh, space, welding_tolerance);
    // By the triangle inequality, the distances of the weld and of the simplification add up.
    let tolerance = PROVEN_SHARE * limits.tolerance - moved;
    let has_room = tolerance > 0.0;
    if !has_room || mesh.faces.is_empty() {
        return Err(Error::ToleranceBelowRounding { moved });
    }
    let is_two_sided = sides::choose(&mut mesh, art);
    let decimated = decimate(
        Sided { mesh, is_two_sided },
        art,
        space,
        Limits { tolerance, ..limits },
        Some(ups),
    );
    Ok(decimated.map(|Decimated { mesh, tolerance }| {
        // A lane may run through a closed duct, which counts as solid.
        let mesh = if limits.map.has_lanes() {
            mesh
        } else {
            without_buried(mesh, art, tolerance + moved)
        };
        Decimated { mesh: space.leave(mesh), tolerance: (tolerance + moved) / PROVEN_SHARE }
    }))
}

/// A collider that keeps to none of the rules of [`cook`] but the sides that `art` shows. Islands that
/// are smaller than `tolerance` go, but for the largest, and the rest is simplified to that.
pub fn cook_roughly(art: &Art, space: Space, tolerance: f64) -> Mesh {
    let soup = Mesh::of(art.triangles());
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
    let limits =
        Limits { tolerance, map: &Uniform, passages: &Passages::default(), allowance: None };
    let decimated = decimate(Sided { mesh, is_two_sided }, art, space, limits, None);
    decimated.map(|it| space.leave(it.mesh)).unwrap_or_default()
}
