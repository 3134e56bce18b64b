//! Makes limbs of a character's hitboxes: masses, joints, and filters for the pairs that overlap at rest.

use std::sync::Arc;

use forge_asset::additions::{Limb, NewCollider};
use forge_asset::animation::Animation;
use forge_asset::measure::Collision;
use forge_asset::physics::{DENSITY, Substance};
use forge_geometry::distance::union_moments;
use forge_sim::character::{Character, Hitbox};

use super::range::Ranges;
use super::segments::Segment;

/// Of the character's diagonal: limbs that are nearer at rest count as overlapping. It is 1 cm on a human, which
/// covers the spacing of the probes and an engine's own margin.
const CLEARANCE_SHARE: f64 = 0.005;
/// Between the heaviest limb and the lightest. At 400, Havok tore a joint open by 15 cm; at 40, a mascot with thin
/// arms never stopped twitching.
const MOST_MASS_RATIO: f64 = 20.0;

pub fn limbs(
    character: &Character,
    segments: &[Segment],
    mut colliders: Vec<NewCollider>,
    animations: &[Animation],
) -> Vec<Limb> {
    let masses = masses(character, &colliders);
    exempt_overlaps(character, segments, &mut colliders);
    let ranges = Ranges::new(character, segments, animations);
    let limb = |(index, (collider, mass))| {
        let Segment { bone, .. } = segments[index];
        Limb { bone, mass, collider, joint: ranges.joint(index) }
    };
    colliders.into_iter().zip(masses).enumerate().map(limb).collect()
}

/// The whole weighs what the union of the shapes does, and each has its share by volume.
fn masses(character: &Character, colliders: &[NewCollider]) -> Vec<f64> {
    let mut volumes = Vec::from_iter(colliders.iter().map(|it| it.shape.moments(it.world).volume));
    let least = volumes.iter().copied().fold(0.0, f64::max) / MOST_MASS_RATIO;
    volumes.iter_mut().for_each(|volume| *volume = volume.max(least));
    let Substance { mass, density, .. } = *colliders[0].substance;
    let whole = mass.unwrap_or_else(|| {
        let shapes = Collision::of(
            colliders.iter().map(|it| (&it.shape, it.world)),
            character.diagonal() / 8.0,
        );
        density.unwrap_or(DENSITY) * union_moments(shapes.solids()).volume
    });
    let sum: f64 = volumes.iter().sum();
    volumes.iter().map(|volume| whole * volume / sum).collect()
}

/// A joint already spares its two limbs. Of any other pair, the earlier limb gets a layer of its own, which the
/// later passes through. Under the user's `collides_with`, limbs meet only what that names.
fn exempt_overlaps(character: &Character, segments: &[Segment], colliders: &mut [NewCollider]) {
    let hitbox = |(segment, it): (&Segment, &NewCollider)| {
        Hitbox::new(character, segment.bone, &it.shape, it.world)
    };
    let hitboxes = Vec::from_iter(segments.iter().zip(&*colliders).map(hitbox));
    let clearance = CLEARANCE_SHARE * character.diagonal();
    let layer = |index: usize| format!("limb_{}", segments[index].bone);
    let mut substances = Vec::from_iter(colliders.iter().map(|it| Substance::clone(&it.substance)));
    for later in 0..segments.len() {
        for earlier in (0..later).filter(|&it| segments[later].parent != Some(it)) {
            if hitboxes[earlier].is_near(&hitboxes[later], clearance) {
                substances[later].passes_through.push(layer(earlier));
                for index in [earlier, later] {
                    if !substances[index].layers.contains(&layer(index)) {
                        substances[index].layers.push(layer(index));
                    }
                }
            }
        }
    }
    colliders
        .iter_mut()
        .zip(substances)
        .for_each(|(it, substance)| it.substance = Arc::new(substance));
}
