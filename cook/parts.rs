//! Convex parts for a job: which search its recipe asks for, and what there is to say of the result.

use forge_asset::measure::Scope;
use forge_asset::physics::BodyKind;
use forge_asset::readable;

use crate::convex::{self, Form, Proven, Solidity, Terms};
use crate::error::{Error, Result};
use crate::floors::Floors;
use crate::job::{Job, Shapes};
use crate::recipe::ShapeChoice;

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
    while error > floors.tolerance && tolerance > floors.tolerance && job.recipe.hulls.is_none() {
        tolerance = (tolerance.min(error) / TIGHTENING).max(floors.tolerance);
        let tighter = decompose_within(job, tolerance)?;
        if tighter.shortfall.is_some() || tighter.placed.len() > most_parts {
            break;
        }
        error = floors.error_of(job, &tighter);
        best = tighter;
    }
    if error > floors.tolerance {
        best.notes.push(format!("has floors that its convex parts miss by {}", readable(error)));
    }
    Ok(best)
}

pub fn decompose(job: &Job) -> Result<Shapes> {
    decompose_within(job, job.tolerance)
}

fn decompose_within(job: &Job, tolerance: f64) -> Result<Shapes> {
    let Job { art, recipe, .. } = job;
    let terms = Terms { tolerance, ..terms(job) };
    let cap = recipe.max_hulls.map(usize::from);
    let budget = recipe.hulls.map(|hulls| hulls.get().min(cap.unwrap_or(usize::MAX)));
    let found = match budget {
        None => convex::within_tolerance(art, terms, cap),
        Some(most) if recipe.seeks_least_error() => convex::within_budget(art, terms, most),
        Some(most) => convex::within_both(art, terms, most),
    };
    let Proven { forms, error } = found.ok_or(Error::TooSmallForVolume)?;
    let mut shapes = shapes(job, &forms);
    if let Some(visitor) = recipe.visitor()
        && recipe.encloses
        && leaves_art_out(job, &forms, error)
    {
        shapes
            .notes
            .push(format!("sticks out of its parts where they were cut back for {visitor}"));
    }
    if recipe.seeks_least_error() {
        return Ok(Shapes { error: Some(error), ..shapes });
    }
    let shortfall = (error > tolerance).then(|| {
        let advice = match (recipe.hulls, cap) {
            (Some(hulls), _) if budget == Some(hulls.get()) => "raise --hulls or the tolerance",
            (_, Some(_)) => "raise --max-hulls or the tolerance",
            (_, None) => "to hold that would take thousands, so raise the tolerance or use --hulls",
        };
        let [error, tolerance] = [error, tolerance].map(readable);
        let count = forms.len();
        let with_ball = recipe.visitor().map(|it| format!(" keep out of {it}'s way and"));
        let with_ball = with_ball.unwrap_or_default();
        format!(
            "{count} convex parts{with_ball} reach an error of {error}, not {tolerance}; {advice}"
        )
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
        most_vertices: recipe.hull_vertices.unwrap_or(DEFAULT_HULL_VERTICES),
        encloses: recipe.encloses,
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
    let notes = [
        is_thickened.then_some("has flat parts, which are thickened behind their faces"),
        has_cavity.then_some("has a sealed cavity, which its shapes may fill; it weighs nothing"),
    ];
    Shapes {
        placed: forms.iter().map(|form| form.leave(job.space)).collect(),
        notes: notes.into_iter().flatten().map(String::from).collect(),
        ..Shapes::default()
    }
}
