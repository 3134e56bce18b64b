//! `--shape bones`: one convex shape for each main bone of a skinned character, and a ragdoll of those.
//!
//! `segments.rs` chooses the bones, `shape.rs` fits each one's skin, and `ragdoll.rs` and `range.rs` add masses
//! and joints.

mod ragdoll;
mod range;
mod segments;
mod shape;

use std::sync::Arc;

use forge_asset::additions::{Motion, NewBody, NewCollider};
use forge_asset::animation::Animation;
use forge_asset::physics::BodyKind;
use forge_asset::{Length, Piece, Provenance, Target};
use forge_formats::gltf::Output;
use forge_formats::{Files, Imported};
use forge_geometry::Transform;
use forge_sim::character::{Character, Deviation, Hitbox, Repertoire};

use crate::Limit;
use crate::error::{Error, Result};
use crate::goal::{Brief, LEAST_ERROR_SHARE, Recipe, ShapeChoice, rounded_up};
use crate::output::{Cooked, Product};
use crate::remark::{Miss, Note, Remark, Shortfall, Warning, WorstPlace};
use segments::Segment;

const DEFAULT_SHAPES: usize = 24;
/// Of the character's diagonal: without a tolerance, a capsule or a box may be this far from the hull of its
/// skin. By judgement: 3 cm on a human, at which limbs are capsules.
const PRIMITIVE_SHARE: f64 = 0.014;
/// The recorded error has this much room, since the written shapes are rounded.
const RECORDED_MARGIN: f64 = 1.02;

/// Adds hitboxes or ragdolls to what has been cooked of the rest of `source`.
pub fn add(
    mut cooked: Cooked,
    source: &Imported,
    files: &dyn Files,
    brief: &Brief,
) -> Result<Cooked> {
    let is_asked = |asset: &Imported, piece: &Piece| {
        brief.asked(asset, piece).is_some_and(|recipe| recipe.shape == ShapeChoice::Bones)
    };
    if !source.first_instances().any(|piece| is_asked(source, piece)) {
        return Ok(cooked);
    }
    if !matches!(brief.target, Target::Gltf | Target::Godot) {
        return Err(Error::TargetTakesNoBones(brief.target));
    }
    let asset = &Imported::from_gltf(&cooked.bytes, files)?;
    let divided = brief.divide(asset);
    let art = divided.as_ref().unwrap_or(asset);
    let characters = Character::all(art, art.first_instances().filter(|it| is_asked(asset, it)));
    if characters.is_empty() {
        return Err(Error::NoCharacter);
    }

    let animations = asset.own_animations()?;
    let mut bodies = Vec::new();
    let mut ragdolls = Vec::new();
    for character in &characters {
        if asset.colliders.iter().any(|collider| character.bone_of(collider).is_some()) {
            cooked.notes.push(Remark::on(character.label(), Note::KeepsAuthoredHitboxes));
            continue;
        }
        let Some(asked) = brief.asked(art, &character.pieces[0]) else { continue };
        let recipe = asked.resolve(brief.target)?;
        let fitter = Fitter { character, recipe, brief, animations: &animations };
        let (segments, colliders) = fitter.fit(&mut cooked);
        if colliders.is_empty() {
            cooked.shortfalls.push(Remark::on(character.label(), Shortfall::NoSkin));
        } else if recipe.body == BodyKind::Dynamic && brief.target == Target::Gltf {
            let limbs = ragdoll::limbs(character, &segments, colliders, &animations);
            let kilograms = limbs.iter().map(|limb| limb.mass).sum();
            let note = Note::Ragdoll {
                bodies: limbs.len(),
                kilograms,
                is_humanoid: character.humanoid.is_some(),
            };
            cooked.notes.push(Remark::on(character.label(), note));
            cooked.bodies.insert(BodyKind::Dynamic);
            cooked.largest_dynamic_body =
                cooked.largest_dynamic_body.max(character.bounds().size().max_element());
            ragdolls.push(limbs);
        } else {
            if recipe.body == BodyKind::Dynamic {
                cooked.warnings.push(Warning::NoJointsInGodot);
            }
            cooked.bodies.insert(BodyKind::Kinematic);
            bodies.extend(segments.iter().zip(colliders).map(|(segment, collider)| NewBody {
                motion: Motion::Animated(segment.bone),
                scene: asset.scene_of(&character.pieces[0]),
                art: vec![segment.bone],
                colliders: vec![collider],
                replaces: Vec::new(),
                is_hitbox: true,
            }));
        }
    }
    let mut output = Output::of(asset, files)?;
    output.add_hitboxes(asset, &bodies);
    output.add_ragdolls(asset, &ragdolls)?;
    cooked.bytes = output.finish()?;
    Ok(cooked)
}

struct Fitter<'a> {
    character: &'a Character<'a>,
    recipe: Recipe,
    brief: &'a Brief<'a>,
    animations: &'a [Animation],
}

impl Fitter<'_> {
    /// One collider for each segment. Says in `cooked` what error they reach.
    fn fit(&self, cooked: &mut Cooked) -> (Vec<Segment>, Vec<NewCollider>) {
        let Self { character, recipe, brief, .. } = *self;
        let diagonal = character.diagonal();
        let tolerance = recipe.goal.tolerance.0.map(|length| length.metres(diagonal));
        let terms = shape::HitboxTerms {
            latitude: tolerance.map_or(PRIMITIVE_SHARE * diagonal, |it| it / 2.0),
            hull_vertices: recipe.convex.most_vertices,
            encloses: recipe.convex.encloses,
        };
        let most = recipe.goal.parts().map_or(DEFAULT_SHAPES, usize::from);
        let segments = segments::choose(character, most);
        let limit = (segments.len() >= most).then_some(Limit::Hulls);
        let shapes = Vec::from_iter(
            segments.iter().map(|it| shape::fit(&it.region.points, it.direction, terms)),
        );
        let hitbox = |(segment, (shape, place)): (&Segment, &(_, Transform))| {
            Hitbox::new(character, segment.bone, shape, place.affine())
        };
        let hitboxes = Vec::from_iter(segments.iter().zip(&shapes).map(hitbox));
        let error = self.report_error(&hitboxes, cooked);
        if let Some(miss) = tolerance.and_then(|tolerance| Miss::of(error, tolerance)) {
            cooked
                .shortfalls
                .push(Remark::on(character.label(), Shortfall::Hitboxes { miss, limit }));
        }
        let limit = limit.map(|limit| limit.key().into());

        let reached = rounded_up((RECORDED_MARGIN * error).max(LEAST_ERROR_SHARE * diagonal));
        let tolerance = recipe.goal.tolerance.0.or(Some(Length::Metres(reached)));
        let provenance =
            Arc::new(Provenance { tolerance, hitbox: true, limit, ..Provenance::default() });
        let substance = Arc::new(brief.substance(character.asset, &character.pieces[0]));
        let collider = |(shape, place): &(forge_asset::Shape, Transform)| NewCollider {
            art: None,
            instance: None,
            world: place.affine(),
            shape: shape.clone(),
            provenance: provenance.clone(),
            substance: substance.clone(),
        };
        let colliders = shapes.iter().map(collider).collect();
        let art_triangles = character.pieces.iter().map(|piece| piece.mesh.faces.len()).sum();
        cooked.products.push(Product { art_triangles, shapes });
        (segments, colliders)
    }

    /// At rest, in its own animations and in the clips. Returns the greatest.
    fn report_error(&self, hitboxes: &[Hitbox], cooked: &mut Cooked) -> f64 {
        let character = self.character;
        let animated =
            (!self.animations.is_empty()).then(|| Repertoire::own(character, self.animations));
        let at_rest = Repertoire::own(character, &[]);
        let in_clips = Repertoire::of_clips(character, self.brief.clips);
        let mut greatest = 0.0_f64;
        for repertoire in [Some(at_rest), animated, in_clips].iter().flatten() {
            let Some(error) = character.hitbox_error(hitboxes, repertoire) else { continue };
            let place = |it: Deviation| WorstPlace {
                distance: it.distance,
                bone: character.asset.label(it.bone),
                moment: repertoire.describe(it.frame),
            };
            let note =
                Note::HitboxError { missing: place(error.missing), phantom: place(error.phantom) };
            cooked.notes.push(Remark::on(character.label(), note));
            greatest = greatest.max(error.missing.distance).max(error.phantom.distance);
        }
        cooked.notes.dedup();
        greatest
    }
}
