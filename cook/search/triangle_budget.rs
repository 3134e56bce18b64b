//! A mesh collider for a job, within its tolerance or its budget of triangles.
//!
//! A simplified mesh keeps its topology and its borders, so there is a count that it cannot get under. Below
//! or near that, the collider is the better of a mesh that gives those up and the faces of a few convex parts.
//! What that rough mesh drops depends on its tolerance, so that is searched for: by regula falsi on log count against log
//! tolerance, which is nearly a line of slope −1 on a smooth surface.

use std::sync::Arc;

use forge_asset::Shape;
use forge_asset::measure::{Collision, Scope};
use forge_geometry::{Mesh, Transform};
use glam::DAffine3;
use rayon::prelude::*;

use super::convex_parts;
use crate::convex::{self, Solidity, Terms};
use crate::error::{Error, Result};
use crate::goal::{LEAST_ERROR_SHARE, Reproof, least_budget, rounded_up};
use crate::mesh::{self, Allowance, Decimated};
use crate::plan::{Job, Shapes};
use crate::remark::{Miss, Note, Shortfall};

/// The search ends when the tolerance is known to this ratio. The count is noisier than that.
const PRECISION: f64 = 1.02;
/// Bisection alone would by then have reached that precision from any bracket.
const MOST_TRIES: usize = 14;
// The rest are by judgement.
/// Topology is given up for under this share of the error, unless that is within this share of the diagonal.
const WORTH_GIVING_UP: f64 = 0.5;
const FAITHFUL_ENOUGH: f64 = 0.005;
/// Of the diagonal: the error of a rough mesh past which a few hulls may do better.
const COARSE: f64 = 0.02;
/// The vertices of those hulls, and their number. One alone has no faces inside the art, which count here.
const HULL_CHOICES: [(usize, usize); 4] = [(4, 8), (8, 8), (8, 1), (32, 1)];

/// A guess that is this many times too wide is made again, since a merge welds and presses by it.
const WIDE_GUESS: f64 = 4.0;

/// Makes a collider in the mesh's own units: within a tolerance or, with an allowance, from that guess at one.
pub type Simplify<'a> = &'a (dyn Fn(f64, Option<Allowance>) -> Result<Option<Decimated>> + Sync);

/// With `is_uniform`, the tolerance holds all over, so the error may be measured afresh.
pub fn cook(job: &Job, simplify: Simplify, is_uniform: bool) -> Result<Shapes> {
    let within_tolerance =
        || simplify(job.tolerance, None).map(|found| found.map(|it| it.mesh).unwrap_or_default());
    let Some(most) = job.recipe.goal.triangles() else {
        return Ok(shapes(within_tolerance()?));
    };
    if !job.recipe.goal.seeks_least_error() {
        let cheapest = within_tolerance()?;
        if cheapest.faces.len() <= most {
            return Ok(shapes(cheapest));
        }
    }

    let measured = |(mesh, tolerance): (Mesh, f64)| {
        let error = is_uniform.then(|| error_of(job, &mesh, tolerance)).flatten();
        (mesh, error.unwrap_or(f64::MAX).min(tolerance))
    };
    let faithful = finest_within(job, most, simplify, is_uniform).map(measured);
    let to_beat = faithful.as_ref().map(|(_, error)| WORTH_GIVING_UP * error);
    let rough = without_topology(job, most, to_beat);
    let notes =
        Vec::from_iter(rough.is_some().then_some(Note::GivesUpTopology { triangles: most }));
    let (mesh, error) = rough.or(faithful).ok_or(Error::TooSmallForVolume)?;
    if job.recipe.goal.seeks_least_error() {
        return Ok(Shapes { error: Some(error), notes, ..shapes(mesh) });
    }
    let shortfall = Miss::of(error, job.tolerance)
        .map(|miss| Shortfall::Triangles { count: mesh.faces.len(), miss });
    Ok(Shapes { notes, shortfall, ..shapes(mesh) })
}

fn shapes(mesh: Mesh) -> Shapes {
    Shapes { placed: vec![(Shape::Mesh(Arc::new(mesh)), Transform::IDENTITY)], ..Shapes::default() }
}

/// The mesh with at most `most` triangles that keeps its topology, and the tolerance that it holds.
fn finest_within(
    job: &Job,
    most: usize,
    simplify: Simplify,
    is_uniform: bool,
) -> Option<(Mesh, f64)> {
    let diagonal = job.art.surface.bounds().diagonal();
    let from = |guess: f64| {
        let [tightest, coarse, loosest] =
            [LEAST_ERROR_SHARE, COARSE, 1.0].map(|share| share * diagonal / guess);
        let found = simplify(guess, Some(Allowance { triangles: most, tightest, coarse, loosest }))
            .ok()??;
        (!found.mesh.faces.is_empty()).then(|| (found.mesh, rounded_up(found.tolerance)))
    };
    let guess = first_guess(job, most);
    let (mesh, tolerance) = from(guess)?;
    let is_too_wide = !is_uniform && guess > WIDE_GUESS * tolerance;
    is_too_wide.then(|| from(tolerance)).flatten().or(Some((mesh, tolerance)))
}

/// A sphere of N triangles is off by about its diagonal over N, and few things are simpler.
fn first_guess(job: &Job, most: usize) -> f64 {
    let share = if job.art.faces().len() <= most { 0.0 } else { 4.0 / most as f64 };
    share.clamp(LEAST_ERROR_SHARE, 1.0) * job.art.surface.bounds().diagonal()
}

/// A tolerance that was tried, and the triangles that it gave.
#[derive(Clone, Copy)]
struct Try {
    tolerance: f64,
    count: usize,
}

/// The least tolerance at which a rough mesh has at most `most` triangles, with that mesh.
fn finest_rough_within(job: &Job, most: usize) -> Option<(Mesh, f64)> {
    let diagonal = job.art.surface.bounds().diagonal();
    let least = LEAST_ERROR_SHARE * diagonal;
    let mut too_fine: Option<Try> = None;
    let mut coarse_enough: Option<(Try, Mesh)> = None;
    let mut tolerance = first_guess(job, most);
    for _ in 0..MOST_TRIES {
        tolerance = rounded_up(tolerance.clamp(least, diagonal));
        let mesh = Some(mesh::cook_roughly(&job.art, job.space, tolerance))
            .filter(|mesh| !mesh.faces.is_empty());
        let tried = Try { tolerance, count: mesh.as_ref().map_or(4 * most, |it| it.faces.len()) };
        if coarse_enough.is_none()
            && too_fine.is_some_and(|earlier| has_stalled(earlier, tried, most, diagonal))
        {
            break;
        }
        match mesh.filter(|_| tried.count <= most) {
            Some(mesh) => coarse_enough = Some((tried, mesh)),
            None => too_fine = Some(tried),
        }
        let excess = tried.count as f64 / most as f64;
        tolerance = match (too_fine, coarse_enough.as_ref().map(|(tried, _)| *tried)) {
            (Some(fine), Some(coarse)) if coarse.tolerance <= PRECISION * fine.tolerance => break,
            (Some(fine), Some(coarse)) => between(fine, coarse, most),
            (Some(_), None) if tolerance < diagonal => tolerance * (1.1 * excess).max(2.0),
            (None, _) if tolerance > PRECISION * least => tolerance * (0.9 * excess).min(0.5),
            _ => break,
        };
    }
    coarse_enough.map(|(tried, mesh)| (mesh, tried.tolerance))
}

/// Whether the count has neared its floor, well over the budget. Wide tolerances are the dearest to try.
fn has_stalled(earlier: Try, later: Try, most: usize, diagonal: f64) -> bool {
    let saved = earlier.count.saturating_sub(later.count);
    later.tolerance > COARSE * diagonal && later.count > most + 3 * saved
}

/// Where the line between two tries meets the budget. It is kept from the ends, so the bracket must shrink.
fn between(fine: Try, coarse: Try, most: usize) -> f64 {
    let over = |count: f64| libm::log(fine.count as f64 / count);
    let share = over(most as f64 + 0.5) / over(coarse.count as f64);
    fine.tolerance * libm::pow(coarse.tolerance / fine.tolerance, share.clamp(0.25, 0.75))
}

/// The better of a rough mesh and the faces of convex parts, with its error, if that is under `to_beat`.
fn without_topology(job: &Job, most: usize, to_beat: Option<f64>) -> Option<(Mesh, f64)> {
    let roughly = |tolerance: f64| mesh::cook_roughly(&job.art, job.space, tolerance);
    let diagonal = job.art.surface.bounds().diagonal();
    if to_beat.is_some_and(|error| {
        error < FAITHFUL_ENOUGH * diagonal || roughly(error).faces.len() > most
    }) {
        return None;
    }
    let of_hulls = |&(most_vertices, most_hulls): &(usize, usize)| {
        // By Euler's formula, a hull of V vertices has 2V − 4 triangles.
        let count = (most / (2 * most_vertices - 4)).min(most_hulls);
        let hulls = Solidity::Hulls;
        let terms = Terms {
            tolerance: None,
            most_vertices,
            solidity: hulls,
            preferred: hulls,
            ..convex_parts::terms(job)
        };
        let found = (count > 0).then(|| convex::within_budget(&job.art, terms, count))??;
        let mut faces = Mesh::default();
        found.forms.iter().for_each(|form| faces.append(&form.tessellated(f64::MAX).0));
        Some((job.space.leave(faces), found.error))
    };
    let simplified = finest_rough_within(job, most);
    let is_coarse = simplified.as_ref().is_none_or(|(_, tolerance)| *tolerance > COARSE * diagonal);
    let choices = if is_coarse { &HULL_CHOICES[..] } else { &[] };
    let mut candidates: Vec<(Mesh, f64)> = choices.par_iter().filter_map(of_hulls).collect();
    candidates.extend(simplified);
    let measured =
        |(mesh, guess): (Mesh, f64)| error_of(job, &mesh, guess).map(|error| (mesh, error));
    let better = candidates
        .into_iter()
        .filter_map(measured)
        .filter(|(_, error)| to_beat.is_none_or(|it| *error < it));
    better.min_by(|a, b| a.1.total_cmp(&b.1))
}

fn error_of(job: &Job, mesh: &Mesh, guess: f64) -> Option<f64> {
    let shape = Shape::Mesh(Arc::new(mesh.clone()));
    let collision = Collision::of([(&shape, DAffine3::from_scale(job.space.scale))], guess);
    let bound = |budget: f64| Some(collision.error(&job.art, Scope::everywhere(budget))?.bound);
    least_budget(
        &bound,
        guess,
        LEAST_ERROR_SHARE * job.art.surface.bounds().diagonal(),
        Reproof::Needless,
    )
}
