//! Decides which pieces need a collider, and which of them can share one.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use forge_asset::geometry::{Mesh, Primitive, greatest_stretch};
use forge_asset::measure::{Art, Collision, Scope};
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Coverage, Piece};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;

use crate::{BodyChoice, Recipe, ShapeChoice};

/// Instances share a collider while none needs one this many times finer than the first does.
const SHARING_RANGE: f64 = 4.0;

/// Instances of one mesh that get the same collider.
pub struct Batch<'a> {
    pub pieces: Vec<&'a Piece>,
    pub recipe: Recipe,
    pub space: Space,
    /// A distance in `space` that is within the tolerance of every instance in the world.
    pub tolerance: f64,
    first_tolerance: f64,
}

/// A mesh's own axes at its world scale, where lengths are metres and cooking happens.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub scale: DVec3,
}

impl Space {
    fn of(piece: &Piece) -> Self {
        let scale = DVec3::from([0, 1, 2].map(|axis| piece.world.matrix3.col(axis).length()));
        // A mesh that is flattened by a zero scale still needs a way back.
        Self { scale: scale.max(DVec3::splat(1e-6 * scale.max_element())) }
    }

    pub fn to_world(self, piece: &Piece) -> DAffine3 {
        piece.world * DAffine3::from_scale(self.scale.recip())
    }

    pub fn enter(&self, mesh: &Mesh) -> Mesh {
        let vertices = mesh.vertices.iter().map(|&vertex| vertex * self.scale).collect();
        Mesh { vertices, faces: mesh.faces.clone() }
    }

    /// Back to the mesh's own units, in f32 as a file holds them.
    pub fn leave(&self, mut mesh: Mesh) -> Mesh {
        mesh.vertices.iter_mut().for_each(|vertex| *vertex = self.stored(*vertex));
        mesh
    }

    /// The nearest point that [`Space::leave`] keeps exactly.
    pub fn snap(&self, point: DVec3) -> DVec3 {
        self.stored(point) * self.scale
    }

    fn stored(&self, point: DVec3) -> DVec3 {
        (point / self.scale).as_vec3().as_dvec3()
    }

    /// Whether a sphere here is one in the world, for `piece`.
    pub fn keeps_shapes(self, piece: &Piece) -> bool {
        Primitive::Sphere { radius: 1.0 }.placed(self.to_world(piece).matrix3).is_some()
    }

    /// The distance here that cannot grow past `tolerance` in the world, for `piece`.
    fn tolerance(&self, piece: &Piece, tolerance: f64) -> f64 {
        tolerance / greatest_stretch(self.to_world(piece).matrix3)
    }
}

#[derive(Default)]
pub struct Plan<'a> {
    pub batches: Vec<Batch<'a>>,
    /// The pieces to merge, by scene.
    pub levels: BTreeMap<usize, Vec<(&'a Piece, Recipe)>>,
    pub notes: Vec<String>,
}

pub fn plan<'a>(
    asset: &'a Asset,
    recipe_for: &dyn Fn(usize) -> Option<Recipe>,
) -> Result<Plan<'a>> {
    let authored = Coverage::new(asset, asset.colliders.iter().filter(|c| c.provenance.is_none()));
    let Plan { mut batches, mut levels, mut notes } = Plan::default();
    let mut batches_of_mesh: FxHashMap<*const Mesh, Vec<usize>> = FxHashMap::default();
    for piece in &asset.pieces {
        let Some(mut recipe) = recipe_for(piece.node) else { continue };
        if asset
            .body_of(piece.node)
            .is_some_and(|body| body.kind == BodyKind::Dynamic && !body.is_cooked)
        {
            recipe.body = BodyChoice::Dynamic;
        }
        recipe.check()?;
        let tolerance = recipe.metres(piece.diagonal);
        let mut note = |text: &str| notes.push(format!("{} {text}", asset.label(piece.node)));
        if !piece.has_surface() {
            note("has no triangle with area, so it gets no collider");
            continue;
        }
        if is_held(piece, &authored, tolerance) {
            note("keeps its authored collider");
            continue;
        }
        if piece.skin.is_some() || piece.is_morphed {
            note("is skinned or morphed, and is cooked at rest");
        }
        if recipe.merge
            && recipe.body == BodyChoice::Static
            && asset
                .body_of(piece.node)
                .is_none_or(|body| body.kind == BodyKind::Static || body.is_cooked)
        {
            levels.entry(asset.scene_of(piece)).or_default().push((piece, recipe));
            continue;
        }
        let candidates = batches_of_mesh.entry(Arc::as_ptr(&piece.mesh)).or_default();
        let space = Space::of(piece);
        let suits = |batch: &Batch| {
            let finer = (space.scale / tolerance) / (batch.space.scale / batch.first_tolerance);
            let is_alike = match (recipe.ball, recipe.shape) {
                (Some(_), _) => lies_alike(piece, batch.pieces[0]),
                (_, ShapeChoice::Primitive) => batch.space.keeps_shapes(piece),
                _ => true,
            };
            batch.recipe == recipe
                && is_alike
                && finer.max(finer.recip()).max_element() <= SHARING_RANGE
        };
        let index = candidates.iter().copied().find(|&i| suits(&batches[i])).unwrap_or_else(|| {
            candidates.push(batches.len());
            batches.push(Batch {
                pieces: vec![],
                recipe,
                space,
                tolerance,
                first_tolerance: tolerance,
            });
            batches.len() - 1
        });
        let batch = &mut batches[index];
        batch.tolerance = batch.tolerance.min(batch.space.tolerance(piece, tolerance));
        batch.pieces.push(piece);
    }
    notes.dedup();
    Ok(Plan { batches, levels, notes })
}

/// Whether a ball runs alike on two instances: they differ by a turn about the vertical, or a mirror.
fn lies_alike(a: &Piece, b: &Piece) -> bool {
    let between = a.world.matrix3 * b.world.matrix3.inverse();
    (between.transpose() * between).abs_diff_eq(DMat3::IDENTITY, 1e-5)
        && between.y_axis.abs_diff_eq(DVec3::Y, 1e-5)
}

/// Whether an artist has given the piece a collider: its own, or a shared one that fits it.
fn is_held(piece: &Piece, authored: &Coverage, tolerance: f64) -> bool {
    if !authored.own(piece).is_empty() || authored.is_in_compound_body(piece) {
        return true;
    }
    let shared = authored.shared(piece);
    !shared.is_empty() && {
        let art = Art::of([piece]);
        let collision = Collision::of(shared.iter().map(|c| (&c.shape, c.world)), tolerance);
        collision
            .missing(&art, &art, Scope::everywhere(tolerance))
            .is_some_and(|found| found.bound <= tolerance)
    }
}
