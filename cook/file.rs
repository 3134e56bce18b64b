//! The cook of one file, from its plan to its bytes.

use forge_asset::{Asset, Piece, Target, limits};
use forge_formats::{Files, Imported};

use crate::error::Result;
use crate::goal::{Asked, Brief};
use crate::output::{self, Cooked, Fitted};
use crate::plan::{PassageMap, kind_of, plan, with_ramps};
use crate::remark::{Note, Remark, Warning};
use crate::{avatar, bones, search};

/// An avatar has its spring colliders fitted, unless a shape is asked for. What the target cannot read is
/// rewritten. In the default output, what Godot cannot read gets a warning.
pub fn cook(asset: &Imported, files: &dyn Files, brief: &Brief) -> Result<Cooked> {
    let asks_for_shape =
        |piece: &Piece| brief.asked(asset, piece).is_some_and(Asked::names_a_shape);
    let fits_springs = asset.avatar.is_some() && !asset.pieces.iter().any(asks_for_shape);
    let licence = asset.licence_against_changes();
    let uncooked = if fits_springs { None } else { asset.without_cooked_colliders(files)? };
    let asset = uncooked.as_ref().unwrap_or(asset);
    let needs_plain = matches!(brief.target, Target::Godot | Target::Unreal | Target::Unity);
    let plain = if needs_plain { asset.made_plain(files, brief.target)? } else { None };
    let extensions = asset.unreadable_in(brief.target);
    let asset = plain.as_ref().unwrap_or(asset);

    let mut cooked = match fits_springs {
        true => avatar::cook(asset, files, brief)?,
        false => bones::add(cook_colliders(asset, files, brief)?, asset, files, brief)?,
    };
    cooked.has_fitted_springs = fits_springs;
    cooked.warnings.extend(licence.map(|field| Warning::LicenceForbidsChanges { field }));
    if !fits_springs {
        explain_lack_of_colliders(asset, brief, &mut cooked);
    }
    if let Some(plain) = plain {
        cooked.warnings.extend(plain.asset.warnings.into_iter().map(Warning::OfFormat));
        cooked.notes.push(Remark::on_file(Note::Rewritten { target: brief.target, extensions }));
    } else if brief.target == Target::Gltf && !extensions.is_empty() {
        cooked.warnings.push(Warning::UnreadableInGodot { extensions });
    }
    Ok(cooked)
}

fn explain_lack_of_colliders(asset: &Asset, brief: &Brief, cooked: &mut Cooked) {
    if !cooked.bodies.is_empty() || !cooked.shortfalls.is_empty() || !asset.colliders.is_empty() {
        return;
    }
    if !asset.pieces.iter().any(Piece::has_surface) {
        cooked.warnings.push(Warning::NoVisibleMesh);
    } else if asset.pieces.iter().all(|piece| brief.asked(asset, piece).is_none()) {
        cooked.notes.push(Remark::on_file(Note::NoColliderByRules));
    }
}

fn cook_colliders(source: &Imported, files: &dyn Files, brief: &Brief) -> Result<Cooked> {
    let mut cooked = Cooked::default();
    let divided = brief.divide(source);
    let asset: &Asset = divided.as_ref().unwrap_or(source);
    let ramped = with_ramps(asset, brief, &mut cooked.notes);
    let asset = ramped.as_ref().unwrap_or(asset);

    let mut plan = plan(asset, brief)?;
    cooked.notes.append(&mut plan.notes);
    cooked.see_through = plan.see_through(asset);
    let joined =
        plan.members().filter(|(_, recipe)| recipe.merge || recipe.clearance.ball.is_some());
    limits::JOINED_TRIANGLES.check(joined.map(|(piece, _)| piece.mesh.faces.len() as u64).sum())?;
    let passages = PassageMap::of(asset, &plan);
    let mut fitted = search::run(asset, &mut plan, &passages, brief, &mut cooked);
    fitted
        .extend(plan.rehoused.iter().map(|it| Fitted::rehoused(it, plan.substances.of(it.piece))));
    let gathered = output::gather(asset, &plan, fitted, &mut cooked.notes);
    cooked.bodies = gathered.bodies.iter().map(|body| kind_of(asset, &body.motion)).collect();
    cooked.largest_dynamic_body = gathered.largest_dynamic_body(asset);
    let is_budgeted =
        |piece: &Piece| brief.recipe(asset, piece).is_some_and(|it| it.goal.parts().is_some());
    cooked.notes.extend(output::cost_of_parts(asset, &gathered, &is_budgeted));

    cooked.notes.extend(cooked.excess_of_triangles());
    output::write(source, asset, files, gathered, brief.target, &mut cooked)?;
    cooked.warnings.extend(passages.warning());
    Ok(cooked)
}
