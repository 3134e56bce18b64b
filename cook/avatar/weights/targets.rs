//! Which bones a garment's weights may move toward, and how freely at each vertex.

use std::collections::BTreeMap;

use forge_asset::additions::TwinChain;
use smallvec::smallvec;

use super::blend::{Blend, Choices};
use crate::avatar::colliders::Penetration;
use crate::avatar::objective::Objective;
use crate::avatar::rigging::{Rigging, Weights};
use crate::avatar::still::Stillness;
use crate::avatar::subject::Subject;

/// A bone is a target if it has this share of the garment's sinking. By judgement, as are the next three.
const LEAST_BLAME: f32 = 0.03;
const MOST_BONES: usize = 6;
/// In metres on an adult: a vertex is free within the first gap from a bone's flesh, and not at all beyond the second.
const REACH: [f32; 2] = [0.15, 0.35];
/// Likewise: a chain lies on the nearest bone, and on any that is no more than this farther off.
const AS_NEAR: f32 = 0.03;
/// Likewise: the spacing of the lattice. Tuned: a finer one learns the probes by heart, and a coarser one cannot part the legs.
const LATTICE: f32 = 0.06;
/// The blend may use this share of the drift that is allowed. The rest is for bringing it down to four weights.
const DRIFT_SHARE: f32 = 0.8;
/// The share of the nearest bone that cloth starts with. A limb that has passed right through cloth pulls it neither way, so
/// the descent must start from the other side. Tuned.
const FIRST_SHARE: f32 = 0.5;

/// The worst first. Hair is not put on the arms.
pub fn bones_sunk_into(rigging: &Rigging, penetrations: &[Penetration]) -> Vec<usize> {
    let rig = &rigging.rig;
    let mut costs = BTreeMap::<usize, f32>::new();
    penetrations.iter().for_each(|it| *costs.entry(it.bone).or_default() += it.cost);
    let least = LEAST_BLAME * costs.values().sum::<f32>();
    let arms = ["leftUpperArm", "rightUpperArm"].map(|name| rig.avatar.bone(name));
    let hangs_from = |bone: usize| {
        rigging.chains().iter().any(|it| rig.humanoid_above(it.joints[0].node) == Some(bone))
    };
    costs.retain(|&bone, cost| *cost > least && (!arms.contains(&Some(bone)) || hangs_from(bone)));
    let mut bones = Vec::from_iter(costs.keys().copied());
    bones.sort_by(|a, b| costs[b].total_cmp(&costs[a]));
    bones.truncate(MOST_BONES);
    bones
}

/// Gives each chain a twin on those of `bones` that it lies on, which no limb can pass since it moves with that. A chain that
/// hangs from a thigh is thrown into the belly with it, and so gets one on the bone above too.
pub fn with_twins(objective: &Objective, mut rigging: Rigging, bones: &[usize]) -> Rigging {
    let Objective { subject, garment, stature, .. } = *objective;
    let Subject { rig, skinned, flesh, .. } = subject;
    for (own, &chain) in garment.chains.iter().enumerate() {
        let samples = garment.samples.iter().filter(|sample| sample.chain == chain);
        let points = Vec::from_iter(
            samples.map(|it| it.among(it.face.map(|it| skinned.vertices[it as usize].rest))),
        );
        if points.is_empty() || rigging.frozen.contains(&rig.avatar.chains[chain].entry) {
            continue;
        }
        let gap = |bone: &usize| {
            points.iter().map(|&it| flesh[bone].gap(it)).sum::<f32>() / points.len() as f32
        };
        let nearest = bones.iter().map(gap).fold(REACH[0] * stature, f32::min);
        let parent = rig.humanoid_above(rig.avatar.chains[chain].joints[0].node);
        let above = parent.and_then(|it| rig.humanoid_above(rig.bones[it].parent?));
        for &bone in bones
            .iter()
            .filter(|&bone| gap(bone) < nearest + AS_NEAR * stature || Some(*bone) == above)
        {
            let twin = TwinChain { chain, bone };
            if Some(bone) != parent && subject.may_add(twin) {
                rigging.add_twin(own, twin);
            }
        }
    }
    rigging
}

/// From the rigging's weights, toward each of `bones` and toward its twins.
pub fn blend_toward(
    objective: &Objective,
    rigging: &Rigging,
    still: &Stillness,
    bones: &[usize],
) -> Blend {
    let Objective { subject, garment, stature, .. } = *objective;
    // By bone: the twin on it of each node.
    let mut families = BTreeMap::<usize, BTreeMap<usize, usize>>::new();
    rigging
        .twins
        .iter()
        .for_each(|twin| families.entry(twin.of.bone).or_default().extend(&twin.copies));
    let still_skinning = still.skinning(&rigging.rig);
    let frozen =
        Vec::from_iter(rigging.springs().map(|chains| rigging.frozen.contains(&chains[0].entry)));
    let spring_of = rigging.spring_of_nodes();

    let choices = |(&vertex, authored): (&u32, &Weights)| {
        let rest = subject.skinned.vertices[vertex as usize].rest;
        let is_frozen =
            authored.iter().any(|&(node, _)| spring_of[node].is_some_and(|it| frozen[it]));
        let with_freedom = |bone: usize, target: Weights| {
            let nearness =
                (REACH[1] - subject.flesh[&bone].gap(rest) / stature) / (REACH[1] - REACH[0]);
            let allowed = DRIFT_SHARE * Stillness::MOST_DRIFT
                / still.drift(&still_skinning, rest, authored, &target);
            let is_free =
                subject.is_reweightable[vertex as usize] && !is_frozen && target != *authored;
            (target, if is_free { nearness.min(allowed).clamp(0.0, 1.0) } else { 0.0 })
        };
        let rigid = bones.iter().map(|&bone| with_freedom(bone, smallvec![(bone, 1.0)]));
        let twinned = families.iter().map(|(&bone, copies)| {
            with_freedom(
                bone,
                authored
                    .iter()
                    .map(|&(node, it)| (*copies.get(&node).unwrap_or(&node), it))
                    .collect(),
            )
        });
        (
            vertex,
            Choices { rest, authored: authored.clone(), targets: rigid.chain(twinned).collect() },
        )
    };
    let mut blend = Blend::new(rigging.weights.iter().map(choices).collect(), LATTICE * stature);

    if !garment.is_hair {
        let targets = Vec::from_iter(bones.iter().chain(families.keys()).enumerate());
        let first_choices = &targets[if families.is_empty() { 0 } else { bones.len() }..];
        blend.start_with(FIRST_SHARE, |knot| {
            let gap = |bone: &usize| subject.flesh[bone].gap(knot);
            first_choices
                .iter()
                .min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)))
                .map(|nearest| nearest.0)
        });
    }
    blend
}
