//! The cook of one file, from its plan to its bytes.

use forge_asset::{Asset, Piece, Target, limits};
use forge_formats::{Files, Imported};
use rayon::prelude::*;

use crate::bodies::{self, Fitted};
use crate::cooked::Cooked;
use crate::error::Result;
use crate::make::{Built, Maker};
use crate::order::Order;
use crate::plan::{self, Plan};
use crate::recipe::ShapeChoice;
use crate::ways::Ways;
use crate::{avatar, batch, bones, compound, export, ramps};

/// The share of a cook's progress that the searches stand for. The rest is writing and reading back.
const SEARCH_SHARE: f64 = 0.9;

/// An avatar has its spring colliders fitted, unless a shape is asked for. What Godot cannot read is
/// rewritten if it is the target, and gets a warning in the default output.
pub fn cook(asset: &Imported, files: &dyn Files, order: &Order) -> Result<Cooked> {
    let asks_for_shape = |piece: &Piece| {
        let recipe = order.asked(asset, piece);
        recipe.is_some_and(|recipe| recipe.shape != ShapeChoice::Auto || recipe.implies_convex())
    };
    let fits_springs = asset.avatar.is_some() && !asset.pieces.iter().any(asks_for_shape);
    let unreadable = asset.unreadable_in_godot().join(", ");
    let licence = asset.licence_against_changes();
    let uncooked = if fits_springs { None } else { asset.without_cooked_colliders(files)? };
    let asset = uncooked.as_ref().unwrap_or(asset);
    let plain = if order.target == Target::Godot { asset.made_plain(files)? } else { None };
    let asset = plain.as_ref().unwrap_or(asset);

    let mut cooked = match fits_springs {
        true => avatar::cook(asset, files, order)?,
        false => bones::add(cook_colliders(asset, files, order)?, asset, files, order)?,
    };
    cooked.has_fitted_springs = fits_springs;
    cooked.warnings.extend(licence.map(|field| {
        format!("its licence forbids changes: {field}; get its author's leave before you use the cooked copy")
    }));
    if !fits_springs
        && cooked.bodies.is_empty()
        && cooked.shortfalls.is_empty()
        && asset.colliders.is_empty()
    {
        let is_asked = |piece: &Piece| order.asked(asset, piece).is_some();
        match asset.pieces.iter().any(Piece::has_surface) {
            false => cooked
                .warnings
                .push("it gets no collider, since no scene of it shows a mesh with area".into()),
            true if asset.pieces.iter().any(is_asked) => {}
            true => cooked.notes.push("it gets no collider, as the rules say".into()),
        }
    }
    if let Some(plain) = plain {
        cooked.warnings.extend(plain.asset.warnings);
        cooked.notes.push(format!("rewritten so that Godot does not need {unreadable}"));
    } else if order.target == Target::Gltf && !unreadable.is_empty() {
        cooked
            .warnings
            .push(format!("Godot cannot read {unreadable}; for Godot, cook with --target godot"));
    }
    Ok(cooked)
}

fn cook_colliders(source: &Imported, files: &dyn Files, order: &Order) -> Result<Cooked> {
    let mut cooked = Cooked::default();
    let divided = order.divide(source);
    let asset: &Asset = divided.as_ref().unwrap_or(source);
    let ramped = ramps::add(asset, order, &mut cooked.notes);
    let asset = ramped.as_ref().unwrap_or(asset);

    let mut plan = plan::plan(asset, order, |recipe| recipe)?;
    cooked.notes.append(&mut plan.notes);
    cooked.see_through = plan.see_through(asset);
    let joined = plan.members().filter(|(_, recipe)| recipe.merge || recipe.ball.is_some());
    limits::JOINED_TRIANGLES.check(joined.map(|(piece, _)| piece.mesh.faces.len() as u64).sum())?;
    let ways = Ways::of(asset, &plan);
    let mut fitted = search(asset, &mut plan, &ways, order, &mut cooked);
    fitted.extend(plan.rehoused.iter().map(|it| it.fitted(plan.substances.of(it.piece))));
    let gathered = bodies::gather(asset, &plan, fitted, &mut cooked.notes);
    cooked.bodies = gathered.bodies.iter().map(|body| plan::kind_of(asset, &body.motion)).collect();
    cooked.largest_dynamic_body = gathered.largest_dynamic_body(asset);
    let is_budgeted =
        |piece: &Piece| order.recipe(asset, piece).is_some_and(|it| it.hulls.is_some());
    cooked.notes.extend(bodies::cost_of_parts(asset, &gathered, &is_budgeted));

    export::write(source, asset, files, gathered, order.target, &mut cooked)?;
    cooked.warnings.extend(ways.warning());
    Ok(cooked)
}

/// Takes the pieces out of the plan, and returns their colliders.
fn search<'a>(
    asset: &'a Asset,
    plan: &mut Plan<'a>,
    ways: &Ways,
    order: &Order,
    cooked: &mut Cooked,
) -> Vec<Fitted<'a>> {
    let mut alone = std::mem::take(&mut plan.alone);
    let compounds = compound::take(&mut alone, &plan.motions);
    let batches = batch::batches(asset, &alone, ways);
    drop(alone);

    let maker = Maker { asset, ways, substances: &plan.substances };
    let searches = batches.len() + compounds.len() + plan.levels.len();
    let done = |subject: String, built| {
        (order.progress)(SEARCH_SHARE / searches as f64);
        (subject, built)
    };
    // One search a task, so that no core is left with a run of large meshes.
    let of_batches = batches.par_iter().with_max_len(1);
    let of_batches = of_batches.map(|it| done(asset.label(it.pieces[0].node), maker.batch(it)));
    let of_compounds =
        compounds.par_iter().map(|it| done(asset.label(it.first_node()), maker.compound(it)));
    let of_levels = plan.levels.par_iter().map(|it| done("merged".into(), maker.level(it)));
    let built: Vec<_> = of_batches.chain(of_compounds).chain(of_levels).collect();
    built.into_iter().flat_map(|(subject, built)| take(&subject, built, cooked)).collect()
}

/// Keeps what there is to say of `subject`, and returns its colliders.
fn take<'a>(subject: &str, built: Result<Built<'a>>, cooked: &mut Cooked) -> Vec<Fitted<'a>> {
    let Built { products, mut fitted, notes, shortfall } = match built {
        Ok(built) => built,
        Err(error) => {
            cooked.shortfalls.push(format!("{subject}: {error}"));
            return Vec::new();
        }
    };
    cooked.products.extend(products);
    cooked.notes.extend(notes.iter().map(|note| format!("{subject} {note}")));
    if let Some(shortfall) = shortfall {
        cooked.shortfalls.push(format!("{subject}: {shortfall}"));
        fitted.iter_mut().for_each(|it| it.promise.tolerance = f64::INFINITY);
    }
    fitted
}
