//! Chooses the kind of collider for one mesh.

use forge_asset::Piece;
use forge_asset::physics::BodyKind;

use super::{convex_parts, triangle_budget};
use crate::error::Result;
use crate::goal::ShapeChoice;
use crate::mesh::{Floors, Limits, ToleranceMap, Uniform, cook_keeping};
use crate::plan::{Job, Shapes};
use crate::remark::Note;
use crate::track::Layout;

/// `piece` is the first instance.
pub fn shapes(job: &Job, piece: &Piece) -> Result<Shapes> {
    let Job { recipe, space, .. } = *job;
    rayon::join(|| job.art.solid(), || job.art.surface.prepare());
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
    let keeps_floors =
        |it: &Shapes| floors.is_none_or(|all| all.error_of(job, it) <= all.tolerance);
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
        ShapeChoice::Auto if let Some(single) = convex_parts::single(job).filter(keeps_floors) => {
            Ok(single)
        }
        ShapeChoice::Auto if !recipe.may_be_mesh() || needs_volume() => {
            convex_parts::decompose_keeping(job, floors)
        }
        ShapeChoice::Auto | ShapeChoice::Mesh | ShapeChoice::Track => simplified(&Uniform, None),
        ShapeChoice::Bones => unreachable!("a brief gives no rigid piece this shape"),
    }
}
