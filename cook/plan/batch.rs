//! Gathers the instances of a mesh that can share one collider.

use std::sync::Arc;

use forge_asset::measure::ArtView;
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Piece};
use forge_geometry::solid::{Circumstances, Shells};
use forge_geometry::{Mesh, greatest_stretch};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::job::{Job, MOST_UPS};
use super::passages::PassageMap;
use super::space::Space;
use crate::goal::{Recipe, ShapeChoice};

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
    /// Its pieces stand beside a narrow way of the walker, which must keep its size in `space`.
    is_at_passage: bool,
    circumstances: Option<Circumstances>,
}

impl Batch<'_> {
    pub fn job(&self, asset: &Asset, passages: &PassageMap) -> Job {
        let Self { recipe, space, tolerance, .. } = *self;
        let to_world = space.to_world(self.pieces[0]);
        let legs_of = |piece: &&Piece| passages.legs_near(piece, space.to_world(piece).inverse());
        let pinches_of =
            |piece: &&Piece| passages.pinches_near(piece, space.to_world(piece).inverse());
        Job {
            art: view(asset, &self.pieces[..1], &recipe).in_own_axes(space.scale, to_world),
            recipe,
            space,
            to_world,
            tolerance,
            keeps_shapes: self.pieces.iter().all(|piece| space.keeps_shapes(piece)),
            ups: self.ups(),
            reach: recipe
                .clearance
                .reach(recipe.clearance.walker.map_or(1.0, |_| self.least_shrink())),
            passages: self.pieces.iter().flat_map(legs_of).collect(),
            pinches: self.pieces.iter().flat_map(pinches_of).collect(),
        }
    }

    /// In radii of a ball in the world: a ball in the batch's space that gets wherever that does, in every
    /// instance. An ellipsoid with the semi-axes a ≥ c rolls freely in a ball of radius a² / c.
    fn least_shrink(&self) -> f64 {
        let shrink = |piece: &&Piece| {
            let linear = self.space.to_world(piece).matrix3;
            (greatest_stretch(linear).powi(2) * greatest_stretch(linear.inverse())).recip()
        };
        self.pieces.iter().map(shrink).fold(f64::MAX, f64::min)
    }

    /// The world's vertical in the batch's space, once for each way in which an instance is tilted.
    fn ups(&self) -> Vec<DVec3> {
        let up = |piece: &&Piece| self.space.to_world(piece).matrix3.inverse().y_axis;
        let mut ups: Vec<DVec3> = Vec::new();
        for up in self.pieces.iter().map(up).map(|up| up.normalize_or(DVec3::Y)) {
            if ups.len() < MOST_UPS && !ups.iter().any(|known| known.abs_diff_eq(up, 1e-6)) {
                ups.push(up);
            }
        }
        ups
    }

    fn suits(&self, piece: &Piece, recipe: &Recipe) -> bool {
        let fineness = Space::of(piece).scale / recipe.metres(piece.diagonal);
        let finer = fineness / (self.space.scale / self.first_tolerance);
        let is_alike = match (recipe.clearance.ball, recipe.shape) {
            (Some(_), _) => lies_alike(piece, self.pieces[0]),
            _ if self.is_at_passage => lies_alike(piece, self.pieces[0]),
            (_, shape) if shape == ShapeChoice::Primitive || recipe.goal.takes_spheres() => {
                self.space.keeps_shapes(piece)
            }
            // The least error in one instance's proportions is not the least in another's.
            _ if recipe.goal.seeks_least_error() => self.space.keeps_shapes(piece),
            _ => true,
        };
        let is_as_fine =
            recipe.is_scale_free() || finer.max(finer.recip()).max_element() <= SHARING_RANGE;
        self.recipe == *recipe && is_alike && is_as_fine
    }
}

fn view<'a>(asset: &'a Asset, pieces: &'a [&'a Piece], recipe: &Recipe) -> ArtView<'a> {
    ArtView {
        asset,
        pieces,
        is_moving: Some(recipe.body != BodyKind::Static),
        ball: recipe.clearance.ball,
    }
}

/// In the order of their first pieces.
pub fn batches<'a>(
    asset: &'a Asset,
    pieces: &[(&'a Piece, Recipe)],
    passages: &PassageMap,
) -> Vec<Batch<'a>> {
    let mut by_mesh = FxHashMap::<usize, Vec<&(&Piece, Recipe)>>::default();
    for member in pieces {
        by_mesh.entry(Arc::<Mesh>::as_ptr(&member.0.mesh).addr()).or_default().push(member);
    }
    let of_each =
        by_mesh.into_par_iter().flat_map_iter(|(_, copies)| of_mesh(asset, &copies, passages));
    let mut batches: Vec<Batch> = of_each.collect();
    batches.sort_by_key(|batch| batch.pieces[0].id());
    batches
}

/// One copy of a mesh may be a rock and another, upside down, a bucket. Those cannot share.
fn of_mesh<'a>(
    asset: &'a Asset,
    instances: &[&(&'a Piece, Recipe)],
    passages: &PassageMap,
) -> Vec<Batch<'a>> {
    let (first, first_recipe) = *instances[0];
    let first_space = Space::of(first);
    let shells: Option<Shells> = (instances.len() > 1).then(|| {
        view(asset, &[first], &first_recipe)
            .in_own_axes(first_space.scale, first_space.to_world(first))
            .shells()
    });
    let mut batches: Vec<Batch> = Vec::new();
    for &&(piece, recipe) in instances {
        let circumstances = shells.as_ref().map(|shells| {
            view(asset, &[piece], &recipe).circumstances(shells, first_space.to_world(piece))
        });
        let tolerance = recipe.metres(piece.diagonal);
        let is_at_passage = recipe.clearance.walker.is_some() && passages.passes_by(piece);
        let suits = |batch: &Batch| {
            batch.circumstances == circumstances
                && batch.is_at_passage == is_at_passage
                && batch.suits(piece, &recipe)
        };
        let index = batches.iter().position(suits).unwrap_or(batches.len());
        if index == batches.len() {
            let space = if recipe.is_scale_free() {
                Space::of(piece).without_size()
            } else {
                Space::of(piece)
            };
            batches.push(Batch {
                pieces: vec![],
                recipe,
                space,
                tolerance: if recipe.is_scale_free() { f64::MAX } else { tolerance },
                first_tolerance: tolerance,
                is_at_passage,
                circumstances,
            });
        }
        let batch = &mut batches[index];
        batch.tolerance = batch.tolerance.min(batch.space.tolerance(piece, tolerance));
        batch.pieces.push(piece);
    }
    batches
}

/// Whether a ball runs alike on two instances: they differ by a turn about the vertical, or a mirror.
fn lies_alike(a: &Piece, b: &Piece) -> bool {
    let between = a.world.matrix3 * b.world.matrix3.inverse();
    (between.transpose() * between).abs_diff_eq(DMat3::IDENTITY, 1e-5)
        && between.y_axis.abs_diff_eq(DVec3::Y, 1e-5)
}
