//! The one job of static pieces that are merged.

use forge_asset::measure::ArtView;
use forge_asset::{Asset, Piece};
use forge_geometry::{Aabb, Leg, Passages, position_key};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashSet;

use super::job::Job;
use super::passages::PassageMap;
use super::space::Space;
use crate::goal::{Budget, Goal, Recipe};

/// In diagonals: a level that is this far from the origin loses about four of f32's 24 bits to it.
const FAR_FROM_ORIGIN: f64 = 8.0;

/// All the pieces as one, under the first one's recipe and the least of their tolerances.
pub fn level_job(asset: &Asset, pieces: &[(&Piece, Recipe)], passages: &PassageMap) -> Job {
    let all: Vec<&Piece> = pieces.iter().map(|(piece, _)| *piece).collect();
    let to_world = DAffine3::from_translation(origin_for(&all));
    let tolerances = pieces.iter().map(|(piece, recipe)| recipe.metres(piece.diagonal));
    let triangles = pieces.iter().filter_map(|(_, recipe)| recipe.goal.triangles()).min();
    Job {
        art: ArtView::new(asset, &all).in_frame(to_world.inverse()),
        recipe: Recipe {
            goal: Goal { budget: triangles.map(Budget::Triangles), ..pieces[0].1.goal },
            ..pieces[0].1
        },
        space: Space::METRES,
        to_world,
        tolerance: tolerances.fold(f64::MAX, f64::min),
        keeps_shapes: true,
        ups: vec![DVec3::Y],
        reach: None,
        passages: distinct(all.iter().flat_map(|it| passages.legs_near(it, to_world.inverse()))),
        pinches: distinct(all.iter().flat_map(|it| passages.pinches_near(it, to_world.inverse()))),
    }
}

/// A leg is near many pieces.
fn distinct(legs: impl Iterator<Item = Leg>) -> Passages {
    let mut seen = FxHashSet::default();
    legs.filter(|leg| seen.insert((leg.ends().map(position_key), leg.kept_radius().to_bits())))
        .collect()
}

/// Moving the origin rounds every vertex anew, so it is done only where f32 needs it.
fn origin_for(pieces: &[&Piece]) -> DVec3 {
    let bounds = pieces.iter().map(|piece| piece.bounds).fold(Aabb::EMPTY, Aabb::union);
    let is_far = bounds.centre().length() > FAR_FROM_ORIGIN * bounds.diagonal();
    if is_far { bounds.centre().as_vec3().as_dvec3() } else { DVec3::ZERO }
}
