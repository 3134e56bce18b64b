//! Chooses the kind of collider for one mesh, or for the pieces of a level.

use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Piece};

use super::{convex_parts, scenery, triangle_budget};
use crate::error::Result;
use crate::goal::ShapeChoice;
use crate::mesh::{Floors, Limits, ToleranceMap, Uniform, cook_keeping};
use crate::plan::{Job, Members, Shapes};
use crate::remark::Note;
use crate::soup::{self, Testbed};
use crate::track::{Layout, merge};

/// `piece` is the first instance.
pub fn shapes(job: &Job, piece: &Piece) -> Result<Shapes> {
    let Job { recipe, space, .. } = *job;
    let is_simplified = recipe.may_be_mesh() && !recipe.shape.is_convex() && !recipe.is_new_surface;
    rayon::join(|| job.art.solid(), || is_simplified.then(|| job.art.surface.prepare()));
    let floors = Floors::of(job);
    let floors = floors.as_ref();
    let simplified = |map: &dyn ToleranceMap, note: Option<Note>| {
        let simplify = |tolerance: f64, allowance| {
            let limits = Limits { tolerance, map, passages: &job.passages, allowance };
            cook_keeping(job, floors, space.enter(&piece.mesh), limits)
        };
        let mut shapes = triangle_budget::cook(job, &simplify, map.is_uniform())?;
        shapes.notes.extend(note);
        Ok(shapes)
    };
    if let ball @ Some(_) = recipe.track_ball() {
        if recipe.body != BodyKind::Static {
            return simplified(&Uniform, Some(Note::LanesMayTurnOver));
        }
        let layout = Layout::of(&[(piece, ball)], job.to_world);
        return simplified(&layout, layout.note());
    }
    // A mesh has no inside, and would not sense what is wholly in it.
    let needs_volume = || recipe.is_trigger && !job.art.solid().lumps().is_empty();
    match recipe.shape {
        _ if let Some(simple) = convex_parts::near_enough_primitives(job) => Ok(simple),
        ShapeChoice::Convex | ShapeChoice::Primitive => {
            convex_parts::decompose_keeping(job, floors)
        }
        ShapeChoice::Auto if recipe.goal.seeks_least_error() || recipe.goal.takes_spheres() => {
            convex_parts::decompose_keeping(job, floors)
        }
        ShapeChoice::Auto if let Some(single) = single_keeping(job, floors) => Ok(single),
        ShapeChoice::Auto if recipe.is_convex_scenery() => {
            Ok(scenery::solid_parts(job, floors)?.unwrap_or_else(|| scenery::slabs(job, floors)))
        }
        ShapeChoice::Auto if !recipe.may_be_mesh() || needs_volume() => {
            convex_parts::decompose_keeping(job, floors)
        }
        _ if recipe.is_new_surface => soup::cook(job, &soup::of_open_sides(job, floors), None),
        ShapeChoice::Auto | ShapeChoice::Mesh | ShapeChoice::Track => simplified(&Uniform, None),
        ShapeChoice::Bones => unreachable!("a brief gives no rigid piece this shape"),
    }
}

/// The one collider of pieces that are merged. `surroundings` are the other static pieces of their scene.
pub fn level(
    job: &Job,
    asset: &Asset,
    pieces: &Members,
    surroundings: Vec<&Piece>,
) -> Result<Shapes> {
    let recipe = job.recipe;
    let has_ball = pieces.iter().any(|(_, recipe)| recipe.clearance.ball.is_some());
    let is_lone = pieces.len() == 1
        && surroundings.is_empty()
        && !recipe.merge
        && recipe.goal.budget.is_none();
    match recipe.clearance.walker.filter(|_| recipe.is_new_surface) {
        _ if is_lone && let Some(single) = single_keeping(job, Floors::of(job).as_ref()) => {
            Ok(single)
        }
        Some(walker) => {
            let own = Vec::from_iter(pieces.iter().map(|(piece, _)| *piece));
            let (demands, testbed) = rayon::join(
                || soup::of_level(job, walker),
                || Testbed::new(walker, asset, [own, surroundings]),
            );
            soup::cook(job, &demands, Some(&testbed))
        }
        None if !has_ball && recipe.goal.seeks_least_error() => {
            soup::cook(job, &soup::of_open_sides(job, None), None)
        }
        None => {
            let floors = Floors::of(job);
            let merged = |tolerance: f64, allowance| {
                merge::cook(job, floors.as_ref(), pieces, tolerance, allowance)
            };
            triangle_budget::cook(job, &merged, false)
        }
    }
}

/// One primitive or hull, if that holds both the tolerance and the floors.
pub fn single_keeping(job: &Job, floors: Option<&Floors>) -> Option<Shapes> {
    let keeps_floors =
        |it: &Shapes| floors.is_none_or(|all| all.error_of(job, it) <= all.tolerance);
    convex_parts::single(job).filter(keeps_floors)
}
