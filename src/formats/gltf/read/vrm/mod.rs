//! The VRM extensions. An entry that runtimes would pass over is skipped, with its JSON pointer.

mod constraints;
pub mod humanoid;
mod licence;
mod reader;
mod springs_v0;
mod springs_v1;

use std::collections::BTreeMap;

pub use reader::Reader;

use crate::Node;
use crate::avatar::{Avatar, Chain, VrmVersion};
use crate::error::{Result, require};
use crate::formats::gltf::document::{Document, entries, is_marked};

/// In bytes. A joint with a longer name, such as one with a hash in it, goes by its index in a subject.
const LONGEST_NAME: usize = 32;

pub fn read(
    document: &Document,
    nodes: &[Node],
    warnings: &mut Vec<String>,
) -> Result<Option<Avatar>> {
    let reader = &mut Reader { document, nodes, warnings };
    let extensions = &document.json["extensions"];
    let (version, humanoid, (mut chains, colliders)) = if extensions["VRMC_vrm"].is_object() {
        let bones = humanoid::by_name(reader, "/extensions/VRMC_vrm/humanoid/humanBones");
        (VrmVersion::One, bones, springs_v1::read(reader))
    } else if extensions["VRM"].is_object() {
        (VrmVersion::Zero, humanoid::listed(reader), springs_v0::read(reader))
    } else {
        return Ok(None);
    };
    require!(
        humanoid.contains_key("hips"),
        "its VRM humanoid has no hips; map the bones and export again"
    );
    let springs = [
        &extensions["VRMC_springBone"]["springs"],
        &extensions["VRM"]["secondaryAnimation"]["boneGroups"],
    ];
    give_subjects(&mut chains, nodes);
    let joints = entries(springs[0]).iter().flat_map(|spring| entries(&spring["joints"]));
    let limited =
        joints.filter(|joint| joint["extensions"]["VRMC_springBone_limit"].is_object()).count();
    if limited > 0 {
        reader.warnings.push(format!(
            "VRMC_springBone_limit is ignored, as in three-vrm; UniVRM holds {limited} of its joints to those angles, so it may clip otherwise there"
        ));
    }
    let is_fitted = springs.into_iter().flat_map(entries).any(is_marked);
    Ok(Some(Avatar {
        version,
        humanoid,
        chains,
        colliders,
        is_fitted,
        constraints: constraints::read(reader),
    }))
}

/// VRoid calls every lock `Hair`, and all the chains of a 0.x bone group have one name.
fn give_subjects(chains: &mut [Chain], nodes: &[Node]) {
    let tell_apart = |chains: &mut [Chain], by: &dyn Fn(usize) -> String| {
        let mut counts = BTreeMap::<String, usize>::new();
        chains.iter().for_each(|chain| *counts.entry(chain.subject.clone()).or_default() += 1);
        for chain in chains.iter_mut().filter(|chain| counts[&chain.subject] > 1) {
            chain.subject = format!("{} ({})", chain.name, by(chain.joints[0].node));
        }
    };
    chains.iter_mut().for_each(|chain| chain.subject.clone_from(&chain.name));
    let short_name = |root: usize| {
        Some(&nodes[root].name).filter(|name| (1..=LONGEST_NAME).contains(&name.len()))
    };
    tell_apart(chains, &|root| short_name(root).cloned().unwrap_or(root.to_string()));
    tell_apart(chains, &|root| root.to_string());
}
