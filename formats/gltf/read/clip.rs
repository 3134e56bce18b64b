//! The clips of a glTF file: a VRM Animation, or else plain animations.

use forge_asset::clip::{Clip, HipsTrack, Track};
use forge_asset::skeleton::BoneNames;
use forge_asset::{Locate, Result, require};
use glam::{DAffine3, DQuat, DVec3, Quat};

use super::sampler::{Sampler, track};
use super::vrm::{VrmReader, humanoid};
use super::{animations, nodes};
use crate::Files;
use crate::gltf::document::{Document, entries};

pub fn clips(bytes: &[u8], files: &dyn Files, bones: &BoneNames) -> Result<Vec<Clip>> {
    let document = Document::read(bytes, files)?;
    require!(document.count("animations") > 0, "it holds no animation; export it with one");
    match document.json["extensions"]["VRMC_vrm_animation"].is_object() {
        true => Ok(vec![from_vrma(document)?]),
        false => animations::clips(&document, bones),
    }
}

/// Its first animation, as the specification says.
fn from_vrma(document: Document) -> Result<Clip> {
    let nodes = nodes::read(&document)?.nodes;
    let mut clip = Clip::default();
    let mut reader = VrmReader { document: &document, nodes: &nodes, warnings: &mut clip.warnings };
    let bones =
        humanoid::by_name(&mut reader, "/extensions/VRMC_vrm_animation/humanoid/humanBones");
    for channel in entries(&document.json["animations"][0]["channels"]) {
        let pointer = format!("/animations/0/samplers/{}", channel["sampler"]);
        let sampler: Sampler = document.parse(&pointer)?;
        let times = document.table(sampler.input, 1)?.values;
        clip.duration = clip.duration.max(times.last().copied().unwrap_or(0.0));
        let target = bones
            .iter()
            .find(|&(_, &node)| channel["target"]["node"].as_f64() == Some(node as f64));
        let Some((bone, &node)) = target.filter(|_| !times.is_empty()) else { continue };
        let parent = nodes[node].parent.map(|parent| &nodes[parent]);
        match channel["target"]["path"].as_str() {
            Some("rotation") => {
                let before = parent.map_or(DQuat::IDENTITY, |parent| parent.orientation);
                let after = nodes[node].orientation.inverse();
                let normalised = |row: &[f64]| (before * DQuat::from_slice(row) * after).as_quat();
                let track: Track<Quat> =
                    track(&document, &sampler, times, 4, normalised).at(|| &pointer)?;
                clip.rotations.push((bone.clone(), track.mapped(|rotation| rotation, None)));
            }
            Some("translation") if bone == "hips" => {
                let above = parent.map_or(DAffine3::IDENTITY, |parent| parent.world);
                let turned =
                    |row: &[f64]| above.transform_vector3(DVec3::from_slice(row)).as_vec3();
                let track = track(&document, &sampler, times, 3, turned).at(|| &pointer)?;
                let positions =
                    track.mapped(|position| position, Some(above.translation.as_vec3()));
                let rest_height =
                    Some(nodes[node].world.translation.y as f32).filter(|&y| y >= 1e-3);
                if rest_height.is_none() {
                    clip.warnings.push(
                        "its hips rest at the origin, so their motion is not scaled to the avatar"
                            .into(),
                    );
                }
                clip.hips = Some(HipsTrack { positions, rest_height });
            }
            _ => {}
        }
    }
    Ok(clip)
}
