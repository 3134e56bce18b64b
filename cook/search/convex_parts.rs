//! Convex parts for a job: which search its recipe asks for, and what there is to say of the result.

use forge_asset::Shape;
use forge_asset::measure::Scope;
use forge_asset::physics::BodyKind;

use crate::convex::{self, Form, Proven, Solidity, Terms};
use crate::error::{Error, Result};
use crate::goal::{Budget, ShapeChoice};
use crate::mesh::Floors;
use crate::plan::{Job, Shapes};
use crate::remark::{Miss, Note, Shortfall};
use crate::{Limit, spheres};

/// By judgement: round enough for a bowl, and half of what PhysX takes on the GPU.
pub const DEFAULT_HULL_VERTICES: usize = 32;

/// For exact floors, each try divides the tolerance by the first, and may take the second times the parts.
/// Both are by judgement.
const TIGHTENING: f64 = 4.0;
const FLOOR_PARTS_RATIO: usize = 4;

/// One primitive or else one hull, if either holds the tolerance.
pub fn single(job: &Job) -> Option<Shapes> {
    let terms = Terms { tolerance: Some(job.tolerance), ..terms(job) };
    Some(shapes(job, &[convex::single(&job.art, terms, primitives(job))?]))
}

/// For a dynamic body of which nothing was asked: the cylinders of a wheel, or one shape that is as near as static art would get.
pub fn near_enough_primitives(job: &Job) -> Option<Shapes> {
    let Job { art, recipe, .. } = job;
    if recipe.goal.budget != Some(Budget::NearEnough) || recipe.shape == ShapeChoice::Convex {
        return None;
    }
    let may_roll = recipe.is_own_body
        && !recipe.convex.encloses
        && primitives(job) == Solidity::Primitives
        && terms(job).may_turn;
    let wheels = || Proven::of(art, convex::wheels(art)?, job.reach, job.tolerance);
    let rolling = may_roll.then(wheels).flatten();
    let rolling =
        rolling.map(|Proven { forms, error }| Shapes { error: Some(error), ..shapes(job, &forms) });
    rolling.or_else(|| {
        single(job).filter(|found| {
            found.placed.iter().all(|(shape, _)| matches!(shape, Shape::Primitive(_)))
        })
    })
}

/// Parts have one tolerance all over, so it is tightened for as long as the floors are off and the parts
/// stay few.
pub fn decompose_keeping(job: &Job, floors: Option<&Floors>) -> Result<Shapes> {
    let first = decompose(job)?;
    let Some(floors) = floors.filter(|_| first.shortfall.is_none()) else { return Ok(first) };
    let most_parts = FLOOR_PARTS_RATIO * first.placed.len();
    let mut error = floors.error_of(job, &first);
    let mut best = first;
    let mut tolerance = job.tolerance;
    while error > floors.tolerance
        && tolerance > floors.tolerance
        && job.recipe.goal.parts().is_none()
    {
        tolerance = (tolerance.min(error) / TIGHTENING).max(floors.tolerance);
        let tighter = decompose_within(job, tolerance)?;
        if tighter.shortfall.is_some() || tighter.placed.len() > most_parts {
            break;
        }
        error = floors.error_of(job, &tighter);
        best = tighter;
    }
    if error > floors.tolerance {
        best.notes.push(Note::FloorsMissed(error));
    }
    Ok(best)
}

pub fn decompose(job: &Job) -> Result<Shapes> {
    decompose_within(job, job.tolerance)
}

fn decompose_within(job: &Job, tolerance: f64) -> Result<Shapes> {
    let Job { art, recipe, .. } = job;
    let terms = terms(job);
    let terms = Terms { tolerance: terms.tolerance.and(Some(tolerance)), ..terms };
    let cap = recipe.convex.most_parts.map(usize::from);
    let most = recipe.goal.parts().map(usize::from).into_iter().chain(cap).min();
    let found = match (recipe.goal.budget, most) {
        (Some(Budget::Spheres(_)), Some(most)) => spheres::enclosing(art, most, terms.tolerance),
        (Some(Budget::NearEnough), Some(most)) => convex::near_enough(art, terms, most),
        (_, Some(most)) if terms.tolerance.is_none() => convex::within_budget(art, terms, most),
        _ => convex::within_tolerance(art, terms, most),
    };
    let Proven { forms, error } = found.ok_or(Error::TooSmallForVolume)?;
    let mut shapes = shapes(job, &forms);
    let clearance = recipe.clearance;
    if !clearance.is_empty() && recipe.convex.encloses && leaves_art_out(job, &forms, error) {
        shapes.notes.push(Note::CutBackFor(clearance));
    }
    if recipe.goal.seeks_least_error() {
        return Ok(Shapes { error: Some(error), ..shapes });
    }
    let limit = if most.is_some() && most == recipe.goal.parts().map(usize::from) {
        recipe.limit()
    } else {
        cap.map(|_| Limit::MaxHulls)
    };
    let shortfall = Miss::of(error, tolerance).map(|miss| Shortfall::Parts {
        count: forms.len(),
        miss,
        clearance,
        limit,
    });
    Ok(Shapes { shortfall, ..shapes })
}

/// By more than the 2% of `error` that a bound may be over the truth.
fn leaves_art_out(job: &Job, forms: &[Form], error: f64) -> bool {
    let collision = convex::collision(forms, error);
    let missing = collision.missing(&job.art, &job.art, Scope::everywhere(error));
    missing.is_some_and(|found| found.bound > 0.02 * error)
}

pub fn terms(job: &Job) -> Terms<'_> {
    let Job { recipe, space, .. } = *job;
    let primitives_if =
        |shape| if recipe.shape == shape { primitives(job) } else { Solidity::Hulls };
    Terms {
        space,
        tolerance: Some(job.tolerance).filter(|_| !recipe.goal.seeks_least_error()),
        solidity: primitives_if(ShapeChoice::Primitive),
        preferred: primitives_if(ShapeChoice::Auto),
        // A turned shape under an uneven scale would need a shear, which glTF does not have.
        may_turn: space.scale.max_element() < (1.0 + 1e-6) * space.scale.min_element(),
        most_vertices: recipe.convex.most_vertices.unwrap_or(DEFAULT_HULL_VERTICES),
        encloses: recipe.convex.encloses,
        ups: &job.ups,
        is_static: recipe.body == BodyKind::Static,
        has_floors: recipe.body != BodyKind::Dynamic,
        ball: job.reach,
        passages: &job.passages,
    }
}

/// The primitives that the target and the instances allow.
fn primitives(job: &Job) -> Solidity {
    match job.keeps_shapes {
        true if job.recipe.target.takes_cylinders() => Solidity::Primitives,
        true if job.recipe.target.takes_round_shapes() => Solidity::NoCylinders,
        true => Solidity::Boxes,
        false => Solidity::AlignedBoxes,
    }
}

fn shapes(job: &Job, forms: &[Form]) -> Shapes {
    let is_thickened = forms.iter().any(|form| form.is_thickened);
    let has_cavity = job.art.solid().has_fillable_cavity();
    let notes = [is_thickened.then_some(Note::Thickened), has_cavity.then_some(Note::SealedCavity)];
    Shapes {
        placed: forms.iter().map(|form| form.leave(job.space)).collect(),
        notes: notes.into_iter().flatten().collect(),
        ..Shapes::default()
    }
}
