//! An avatar's mesh at rest with its skin weights, so that the page can show it in many frames.

use std::collections::BTreeMap;

use forge_sim::pose::{FinalPose, Rig};
use forge_sim::skin::Skinned;
use glam::Affine3A;
use serde::Serialize;

use super::focus::{Point, rounded};

#[derive(Serialize)]
pub struct Figure {
    vertices: Vec<Point>,
    /// For each vertex: indices into a stage's pose, with their weights.
    influences: Vec<Vec<(usize, f32)>>,
    /// For each vertex: the chain that swings it.
    chains: Vec<Option<usize>>,
    faces: Vec<[u32; 3]>,
    /// For each bone: its node, and the inverse of that node's matrix at rest.
    #[serde(skip)]
    bones: Vec<(usize, Affine3A)>,
}

impl Figure {
    pub fn new(rig: &Rig, skinned: &Skinned) -> Self {
        let rest = FinalPose::rest(rig);
        let mut bones = Vec::new();
        let mut bone_of_node = BTreeMap::new();
        let mut bone = |node: usize| {
            *bone_of_node.entry(node).or_insert_with(|| {
                bones.push((node, rest.world(node).inverse()));
                bones.len() - 1
            })
        };
        let mut vertices = Vec::new();
        let mut influences = Vec::new();
        for vertex in &skinned.vertices {
            vertices.push(vertex.rest.as_dvec3().to_array().map(rounded));
            let own = vertex.influences.iter().map(|it| (bone(it.node), rounded(it.weight.into())));
            influences.push(own.collect());
        }
        let mut chains = vec![None; vertices.len()];
        let mut faces = [skinned.body.as_slice(), &skinned.arms, &skinned.headwear].concat();
        for garment in &skinned.garments {
            faces.extend(&garment.faces);
            garment
                .faces
                .iter()
                .flatten()
                .for_each(|&it| chains[it as usize] = skinned.swung_by[it as usize]);
        }
        Self { vertices, influences, chains, faces, bones }
    }

    pub fn pose(&self, pose: &FinalPose) -> Vec<[f32; 12]> {
        let moved = |&(node, from_rest): &(usize, Affine3A)| {
            // A bone that is scaled to nothing has no inverse.
            let matrix = Some(pose.world(node) * from_rest).filter(Affine3A::is_finite);
            matrix.unwrap_or_default().to_cols_array().map(|entry| rounded(entry.into()))
        };
        self.bones.iter().map(moved).collect()
    }
}
