//! The VRM extensions. An entry that runtimes would pass over is skipped, with its JSON pointer.

mod constraints;
pub mod humanoid;
mod licence;
mod reader;
mod springs_v0;
mod springs_v1;
mod subjects;

pub use reader::VrmReader;

use forge_asset::avatar::{Avatar, VrmVersion};
use forge_asset::{Node, Result, require};

use crate::gltf::document::{Document, entries, is_marked};

pub fn read(
    document: &Document,
    nodes: &[Node],
    warnings: &mut Vec<String>,
) -> Result<Option<Avatar>> {
    let reader = &mut VrmReader { document, nodes, warnings };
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
    subjects::give(&mut chains, nodes, &humanoid, version);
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
