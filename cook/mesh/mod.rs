//! Triangle-mesh colliders: welded, then simplified within a proven bound.
//!
//! Edges are collapsed on cheap evidence, then the result is put to the proof. Collapses that the
//! proof rejects are undone until it holds, which at the worst is at the art itself.

mod certify;
mod editable;
mod orient;
mod quadric;
mod simplify;
mod weld;
mod witness;

use anyhow::{Result, ensure};
use forge_asset::geometry::{Mesh, Surface};
use forge_asset::readable;

use crate::batch::Space;
use certify::certify;
use editable::Editable;
use simplify::simplify;
use weld::weld;

/// The share of the tolerance that is used. The rest lets an audit finish its own proof.
const USABLE_SHARE: f64 = 0.999;

/// A mesh within `tolerance` of `art`, both ways, as measured in `space`.
pub fn cook(art: &Mesh, space: Space, tolerance: f64) -> Result<Mesh> {
    let welded = weld(space.enter(art), space, tolerance);
    let limit = USABLE_SHARE * tolerance - welded.moved;
    ensure!(
        limit > 0.0 && !welded.mesh.faces.is_empty(),
        "f32 vertices alone are {} off; raise the tolerance, or move the mesh nearer its origin",
        readable(welded.moved)
    );
    let mut mesh = welded.mesh;
    let surface = Surface::new(mesh.faces.iter().map(|&face| mesh.triangle(face)));
    // In the surface's order, neighbours in space are neighbours in memory.
    mesh.faces = (0..mesh.faces.len()).map(|slot| mesh.faces[surface.source_index(slot)]).collect();
    let mut mesh = Editable::new(mesh.compacted());
    simplify(&mut mesh, &surface, space, limit);
    certify(&mut mesh, &surface, limit);
    Ok(space.leave(mesh.into_mesh()))
}
