//! Picks the few vertices of a spring group that the search tests, in place of all.
//!
//! The method is farthest-point sampling (Gonzalez 1985, "Clustering to minimize the maximum
//! intercluster distance") in the rest pose. It favours tips and edges, which clip first. Each probe
//! weighs as much as the vertices of its Voronoi cell, so sums over probes estimate sums over vertices.

use forge_sim::pose::Rig;
use forge_sim::skin::{Influence, Skinned, Vertex};

// The three counts trade the number of set-ups that can be tried against how well each is measured.
// They are by judgement.
const PROBES_PER_JOINT: usize = 8;
/// The groups of an avatar share at least this many, where it has the vertices.
const LEAST_PROBES: usize = 300;
/// For one group.
const MOST_PROBES: usize = 128;
/// A vertex belongs to each group that has this much of its weight. By judgement; under a third, a
/// vertex that three groups share evenly is not left out.
const OWNING_WEIGHT: f32 = 0.3;

/// A vertex that stands for its neighbours.
pub struct Probe {
    /// The influences that the group moves. Each `node` is an index into the group's nodes.
    pub own: Vec<Influence>,
    pub other: Vec<Influence>,
    /// The joint of the group that mostly moves it.
    pub joint: usize,
    /// The number of vertices that it stands for.
    pub weight: f32,
}

/// `joints` holds the node of each joint of the group, and `nodes` all that those move.
pub fn choose(rig: &Rig, skinned: &Skinned, joints: &[usize], nodes: &[usize]) -> Vec<Probe> {
    let joint_above = |node: usize| {
        rig.lineage(node).find_map(|above| joints.iter().position(|&joint| joint == above))
    };
    let joint_of: Vec<Option<usize>> = (0..rig.bones.len()).map(joint_above).collect();
    let is_own = |influence: &&Influence| joint_of[influence.node].is_some();
    let own_weight = |vertex: &Vertex| -> f32 {
        vertex.influences.iter().filter(is_own).map(|influence| influence.weight).sum()
    };
    let driven = skinned.driven.iter().map(|driven| &skinned.vertices[driven.vertex]);
    let owned: Vec<&Vertex> = driven.filter(|vertex| own_weight(vertex) >= OWNING_WEIGHT).collect();

    let by_joints = PROBES_PER_JOINT * joints.len();
    let by_vertices = owned.len() * LEAST_PROBES / skinned.driven.len();
    let count = by_joints.max(by_vertices).min(MOST_PROBES).min(owned.len());
    let probe = |(vertex, weight): (&Vertex, f32)| {
        let (mut own, other): (Vec<Influence>, _) = vertex.influences.iter().partition(is_own);
        let joint = joint_of[own[0].node].unwrap_or(0);
        own.iter_mut()
            .for_each(|it| it.node = nodes.iter().position(|&node| node == it.node).unwrap_or(0));
        Probe { joint, own, other, weight }
    };
    farthest_point_sample(&owned, count).into_iter().map(probe).collect()
}

/// `count` vertices, each with the number of all that are nearest to it.
fn farthest_point_sample<'a>(vertices: &[&'a Vertex], count: usize) -> Vec<(&'a Vertex, f32)> {
    let mut samples = Vec::new();
    let mut squared_gaps = vec![f32::INFINITY; vertices.len()];
    let mut nearest_samples = vec![0; vertices.len()];
    for sample in 0..count {
        let by_gap = |&a: &usize, &b: &usize| squared_gaps[a].total_cmp(&squared_gaps[b]);
        let chosen = vertices[(0..vertices.len()).max_by(by_gap).unwrap_or(0)];
        for (index, vertex) in vertices.iter().enumerate() {
            let squared_gap = vertex.rest.distance_squared(chosen.rest);
            if squared_gap < squared_gaps[index] {
                squared_gaps[index] = squared_gap;
                nearest_samples[index] = sample;
            }
        }
        samples.push((chosen, 0.0));
    }
    for sample in nearest_samples {
        samples[sample].1 += 1.0;
    }
    samples
}
