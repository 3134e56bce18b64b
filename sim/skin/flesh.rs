//! The body round each humanoid bone, as a capsule.

use std::collections::BTreeMap;

use forge_asset::geometry::Aabb;
use forge_asset::measure::percentile;
use glam::DVec3;

use super::Skinned;
use crate::pose::Rig;

const FEWEST_VERTICES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct Flesh {
    /// In world space, at rest.
    pub ends: [DVec3; 2],
    pub radius: f64,
}

impl Skinned {
    /// By node. A bone with too little of the body on it has no entry.
    pub fn flesh(&self, rig: &Rig) -> BTreeMap<usize, Flesh> {
        let mut corners: Vec<u32> = self.body.as_flattened().to_vec();
        corners.sort_unstable();
        corners.dedup();
        let mut points = BTreeMap::<usize, Vec<DVec3>>::new();
        for vertex in corners.iter().map(|&corner| &self.vertices[corner as usize]) {
            if let Some(bone) = rig.humanoid_above(vertex.influences[0].node) {
                points.entry(bone).or_default().push(vertex.rest.as_dvec3());
            }
        }
        points
            .into_iter()
            .filter_map(|(bone, points)| Some((bone, fit(rig, bone, points)?)))
            .collect()
    }
}

fn fit(rig: &Rig, bone: usize, mut points: Vec<DVec3>) -> Option<Flesh> {
    let at = |node: usize| rig.bones[node].world.translation.as_dvec3();
    let is_next = |node: &usize| {
        rig.bones[*node].parent.and_then(|parent| rig.humanoid_above(parent)) == Some(bone)
    };
    let next: Vec<usize> = rig.avatar.humanoid.values().copied().filter(is_next).collect();
    // Of several next bones, the one on the body's midline carries this one on.
    let sideways = |node: &usize| (at(*node).x - at(bone).x).abs();
    let next = next.into_iter().min_by(|a, b| sideways(a).total_cmp(&sideways(b)));
    let span = next
        .filter(|_| Some(bone) != rig.avatar.bone("head"))
        .map_or(DVec3::ZERO, |next| at(next) - at(bone));
    if span.x.abs() > span.y.abs() {
        // A shoulder that is fitted to what lies inboard of its socket creeps inward, and leaves a
        // funnel into the chest.
        points.retain(|point| (point - at(bone)).dot(span) >= 0.0);
    }
    if points.len() < FEWEST_VERTICES {
        return None;
    }
    let off_bone = (Aabb::around(points.iter().copied()).centre() - at(bone))
        .reject_from_normalized(span.normalize_or_zero());
    let ends = [at(bone) + off_bone, at(bone) + off_bone + span];
    let from_axis =
        |point: &DVec3| (point - ends[0]).reject_from_normalized(span.normalize_or_zero()).length();
    Some(Flesh { ends, radius: percentile(&mut Vec::from_iter(points.iter().map(from_axis)), 0.8) })
}
