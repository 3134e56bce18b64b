//! Writes the garments' riggings into the avatar's file.

use std::collections::BTreeMap;

use forge_asset::additions::VertexWeights;
use forge_formats::gltf::Output;
use forge_formats::{Files, Imported};
use forge_sim::pose::Rig;

use super::rigging::Rigging;
use super::subject::Subject;
use crate::error::Result;

impl Subject<'_> {
    /// The twins are written first, so that they can be fitted and weighted like the author's own chains.
    pub fn export(&self, files: &dyn Files, riggings: &[&Rigging]) -> Result<Vec<u8>> {
        let mut output = Output::of(self.asset, files)?;
        // For each rigging: the file's node for each of its twins' nodes.
        let mut written_nodes = Vec::new();
        for rigging in riggings {
            let mut nodes = BTreeMap::new();
            for twin in &rigging.twins {
                let written = output
                    .add_twin_chain(self.asset, &self.rig.avatar, twin.of)
                    .unwrap_or_default();
                nodes.extend(
                    twin.copies
                        .iter()
                        .filter_map(|(node, &copy)| Some((copy, *written.get(node)?))),
                );
            }
            written_nodes.push(nodes);
        }
        let twinned = Imported::from_gltf(&output.finish()?, files)?;
        let avatar = Rig::new(&twinned)?.avatar;

        let mut springs = Vec::new();
        let mut weights = BTreeMap::new();
        for (rigging, nodes) in riggings.iter().zip(&written_nodes) {
            let in_file = |node: usize| *nodes.get(&node).unwrap_or(&node);
            for chains in rigging.springs() {
                let root = in_file(chains[0].joints[0].node);
                let written = avatar.chains.iter().find(|chain| chain.joints[0].node == root);
                springs.extend(
                    written.and_then(|it| rigging.spring_fit(chains, it, &avatar.colliders)),
                );
            }
            for (vertex, own) in rigging.new_weights(&self.skinned) {
                weights.insert(
                    vertex,
                    Vec::from_iter(own.iter().map(|&(node, it)| (in_file(node), it))),
                );
            }
        }
        let mut changes = Vec::new();
        for (piece, welded) in self.skinned.welded.iter().enumerate() {
            for (vertex, welded) in welded.iter().enumerate() {
                let own = welded.and_then(|it| weights.get(&it));
                changes.extend(own.map(|own| VertexWeights {
                    piece,
                    vertex,
                    weights: own.clone(),
                }));
            }
        }
        let mut output = Output::of(&twinned, files)?;
        output.add_spring_fits(avatar.version, &springs);
        output.set_skin_weights(&twinned, &changes);
        Ok(output.finish()?)
    }
}
