//! Convex parts for a job: which search its recipe asks for, and what there is to say of the result.

use forge_asset::measure::Scope;
use forge_asset::physics::BodyKind;

use crate::Limit;
use crate::convex::{self, Form, Proven, Solidity, Terms};
use crate::error::{Error, Result};
use crate::goal::ShapeChoice;
use crate::mesh::Floors;
use crate::plan::{Job, Shapes};
use crate::remark::{Miss, Note, Shortfall};

/// By judgement: round enough for a bowl, and half of what PhysX takes on the GPU.
pub const DEFAULT_HULL_VERTICES: usize = 32;

/// For exact floors, each try divides the tolerance by the first, and may take the second times the parts.
/// Both are by judgement.
const TIGHTENING: f64 = 4.0;
const FLOOR_PARTS_RATIO: usize = 4;

/// One primitive or else one hull, if either holds the tolerance.
pub fn single(job: &Job) -> Option<Shapes> {
    let form = convex::single(&job.art, terms(job), &[primitives(job), Solidity::Hulls])?;
    Some(shapes(job, &[form]))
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
        && job.recipe.goal.hulls().is_none()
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
    let terms = Terms { tolerance, ..terms(job) };
    let cap = recipe.convex.most_parts.map(usize::from);
    let budget = recipe.goal.hulls().map(|hulls| hulls.get().min(cap.unwrap_or(usize::MAX)));
    let found = match budget {
        None => convex::within_tolerance(art, terms, cap),
        Some(most) if recipe.goal.seeks_least_error() => convex::within_budget(art, terms, most),
        Some(most) => convex::within_both(art, terms, most),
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
    let limit = match recipe.goal.hulls() {
        Some(hulls) if budget == Some(hulls.get()) => Some(Limit::Hulls),
        _ => cap.map(|_| Limit::MaxHulls),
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
        tolerance: job.tolerance,
        solidity: primitives_if(ShapeChoice::Primitive),
        preferred: primitives_if(ShapeChoice::Auto),
        // A turned shape under an uneven scale would need a shear, which glTF does not have.
        may_turn: space.scale.max_element() < (1.0 + 1e-6) * space.scale.min_element(),
        most_vertices: recipe.convex.most_vertices.unwrap_or(DEFAULT_HULL_VERTICES),
        encloses: recipe.convex.encloses,
        ups: &job.ups,
        is_static: recipe.body == BodyKind::Static,
        ball: job.reach,
        passages: &job.passages,
    }
}

/// The primitives that the target and the instances allow.
fn primitives(job: &Job) -> Solidity {
    match job.keeps_shapes {
        true if job.recipe.target.takes_round_shapes() => Solidity::Primitives,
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
