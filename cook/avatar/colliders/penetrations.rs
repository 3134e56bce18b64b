//! Finds where a rigging sinks, and puts colliders there.
//!
//! A collider that lies inside another has no gradient, so the descent cannot find these places by itself. Each new
//! sphere goes where the penetrations are densest, just high enough to lift their joints' tails out by their depth.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::avatar::{ColliderForm, SpringCollider};
use glam::Vec3A;
use rayon::prelude::*;

use crate::avatar::objective::Player;
use crate::avatar::objective::Probe;
use crate::avatar::objective::{BATCHES, Objective};
use crate::avatar::rigging::Rigging;
use crate::avatar::still::Stillness;
use crate::avatar::subject::Subject;
use crate::error::Result;

/// Finding the densest takes the square of their number.
const MOST_PENETRATIONS: usize = 1500;
/// In metres on an adult: the most that a new sphere lifts a tail.
const MOST_LIFT: f32 = 0.03;
/// Likewise: one sphere serves the penetrations within this of the densest. By judgement, as are the next three.
const CLUSTER: f32 = 0.04;
/// A cluster with less than this share of the cost gets no sphere.
const LEAST_COST: f32 = 0.01;
/// In metres: another spring shares a sphere that would have to give way to it by less than this.
const MOST_OVERLAP: f32 = 0.005;
/// The cosine of the angle within which the ways out of two penetrations are alike.
const ALIKE: f32 = 0.6;

/// A probe that is in the body. Places and directions are as its bone has them at rest.
pub struct Penetration {
    /// The nearest bone that has flesh.
    pub bone: usize,
    /// What it adds to the cost.
    pub cost: f32,
    /// The entry of the spring of the joint that moves it most, if any does.
    entry: Option<usize>,
    /// Where a collider's surface would have to be to lift that joint's tail.
    surface: Vec3A,
    outward: Vec3A,
}

pub fn penetrations(objective: &Objective, rigging: &Rigging) -> Result<Vec<Penetration>> {
    let rig = &rigging.rig;
    let player = Player::new(objective.recorder, rigging);
    let joints = BTreeMap::from_iter(
        rigging
            .chains()
            .iter()
            .flat_map(|chain| chain.joints.iter().map(|it| (it.node, (chain.entry, it)))),
    );
    let main_joint = |probe: &Probe| {
        let weights =
            probe.sample.face.iter().zip(probe.sample.shares).flat_map(|(vertex, share)| {
                rigging.weights[vertex].iter().map(move |&(node, weight)| (node, share * weight))
            });
        let on_joints = weights.filter_map(|(node, weight)| {
            Some((rig.lineage(node).find_map(|it| joints.get(&it))?, weight))
        });
        on_joints.max_by(|a, b| a.1.total_cmp(&b.1)).map(|heaviest| *heaviest.0)
    };
    let flesh = Vec::from_iter(&objective.subject.flesh);
    let of_trial = |index: usize| {
        let trial = &objective.trials[index];
        let mut found = Vec::new();
        let probes = Vec::from_iter(
            objective
                .batch(index % BATCHES)
                .into_iter()
                .map(|(_, it)| (it, it.skinned(&player, rigging))),
        );
        for (palette, body) in
            player.play_alone(trial.recording)?.palettes.iter().zip(&trial.recording.bodies)
        {
            let to_rest = Vec::from_iter(
                flesh.iter().map(|&(&bone, _)| palette.mean[player.slot(bone)].inverse()),
            );
            for (probe, skinned) in &probes {
                let [point, _] = skinned.posed_alone(palette);
                let Some((depth, outward)) = body.depth(point).filter(|it| it.0 > probe.free_depth)
                else {
                    continue;
                };
                let (sunk, _) = probe.penalty(depth, objective.stature);
                let gap = |at: &usize| flesh[*at].1.gap(to_rest[*at].transform_point3a(point));
                let Some(nearest) = (0..flesh.len()).min_by(|a, b| gap(a).total_cmp(&gap(b)))
                else {
                    continue;
                };
                let joint = main_joint(probe);
                let surface = joint.map_or(point, |(_, joint)| {
                    let at_rest =
                        rig.bones[joint.node].world.transform_point3a(joint.tail.as_vec3a());
                    let lift = depth.min(MOST_LIFT * objective.stature) - joint.hit_radius as f32;
                    palette.mean[player.slot(joint.node)].transform_point3a(at_rest)
                        + outward * lift
                });
                found.push(Penetration {
                    bone: *flesh[nearest].0,
                    cost: sunk * probe.area * trial.scales.sunk,
                    entry: joint.map(|(entry, _)| entry),
                    surface: to_rest[nearest].transform_point3a(surface),
                    outward: to_rest[nearest].transform_vector3a(outward),
                });
            }
        }
        Ok(found)
    };
    let found: Vec<_> =
        (0..objective.trials.len()).into_par_iter().map(of_trial).collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// Adds at most `count` spheres, each linked to the springs that it is for and that it can keep clear of at rest.
pub fn add_against(
    subject: &Subject,
    rigging: &mut Rigging,
    penetrations: &[Penetration],
    still: &Stillness,
    count: usize,
) {
    let stride = penetrations.len().div_ceil(MOST_PENETRATIONS).max(1);
    let mut left =
        Vec::from_iter(penetrations.iter().step_by(stride).filter(|it| it.entry.is_some()));
    let least_cost = LEAST_COST * left.iter().map(|it| it.cost).sum::<f32>();
    let reach = CLUSTER * rigging.rig.stature();
    let is_near = |a: &Penetration, b: &Penetration| {
        a.bone == b.bone
            && a.surface.distance_squared(b.surface) < reach * reach
            && a.outward.dot(b.outward) > ALIKE
    };
    let density = |it: &Penetration, among: &[&Penetration]| -> f32 {
        among.iter().filter(|other| is_near(it, other)).map(|other| other.cost).sum()
    };
    let mut densities = Vec::from_iter(left.iter().map(|it| density(it, &left)));
    for _ in 0..count {
        let densest = (0..left.len()).max_by(|&a, &b| densities[a].total_cmp(&densities[b]));
        let Some(densest) = densest.filter(|&at| densities[at] > least_cost).map(|at| left[at])
        else {
            return;
        };
        let cluster = Vec::from_iter(left.iter().copied().filter(|it| is_near(densest, it)));
        let mean = |of: fn(&Penetration) -> Vec3A| {
            cluster.iter().map(|it| of(it) * it.cost).sum::<Vec3A>() / density(densest, &cluster)
        };
        let radius = subject.largest_radius(densest.bone);
        let outward = mean(|it| it.outward).normalize_or_zero();
        let to_bone = rigging.rig.bones[densest.bone].world.inverse();
        let sphere = |centre: Vec3A| {
            let offset = to_bone.transform_point3a(centre).as_dvec3();
            SpringCollider {
                node: densest.bone,
                form: ColliderForm::Sphere,
                offset,
                tail: offset,
                radius,
                authored_entry: None,
            }
        };
        let overlap = |sphere: &SpringCollider, entry: Option<usize>| {
            let joints = rigging
                .chains()
                .iter()
                .filter(|it| Some(it.entry) == entry)
                .flat_map(|it| &it.joints);
            joints
                .map(|joint| joint.hit_radius as f32 - still.gap(sphere, joint))
                .fold(0.0, f32::max)
        };
        let wanted = mean(|it| it.surface) - outward * radius as f32;
        let sphere = sphere(wanted - outward * overlap(&sphere(wanted), densest.entry));
        let is_served = |entry: &Option<usize>| {
            *entry == densest.entry || overlap(&sphere, *entry) < MOST_OVERLAP
        };
        let entries = BTreeSet::from_iter(
            BTreeSet::from_iter(cluster.iter().map(|it| it.entry)).into_iter().filter(is_served),
        );
        rigging.add_collider(sphere, |entry| entries.contains(&Some(entry)));

        let served = Vec::from_iter(cluster.into_iter().filter(|it| entries.contains(&it.entry)));
        let is_left = |it: &Penetration| !is_near(densest, it) || !entries.contains(&it.entry);
        let kept = left.iter().zip(&densities).filter(|(it, _)| is_left(it));
        (left, densities) = kept.map(|(&it, before)| (it, before - density(it, &served))).unzip();
    }
}
