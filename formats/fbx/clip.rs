//! The takes of an FBX file, as clips.

use forge_asset::clip::Clip;
use forge_asset::skeleton::{BoneNames, Skeleton, SkeletonAnimation};
use forge_asset::{Result, require};
use glam::DAffine3;
use ufbx::AnimStack;

use super::load::{affine, load_fbx};
use super::read::axes;

/// One for each take that moves something. Mixamo writes an empty one first.
pub fn clips(bytes: &[u8], bones: &BoneNames) -> Result<Vec<Clip>> {
    let options =
        ufbx::LoadOpts { ignore_geometry: true, ignore_embedded: true, ..Default::default() };
    let file = load_fbx(bytes, options)?;
    let to_gltf = DAffine3::from_mat3(axes(&file.settings).unwrap_or_default());
    let skeleton = Skeleton {
        names: file.nodes.iter().map(|node| node.element.name.to_string()).collect(),
        parents: file
            .nodes
            .iter()
            .map(|it| Some(it.parent.as_ref()?.element.typed_id as usize))
            .collect(),
        rest: file.nodes.iter().map(|node| to_gltf * at_rest(node)).collect(),
    };
    let moves = |take: &&AnimStack| take.layers.iter().any(|layer| !layer.anim_props.is_empty());
    let clip = |take: &AnimStack| {
        let [start, end] = span(take);
        let local = &|joint: usize, time: f64| {
            let node = &file.nodes[joint];
            let transform = ufbx::evaluate_transform(&take.anim, node, start + time);
            let local = affine(&ufbx::transform_to_matrix(&transform));
            if node.parent.is_none() { to_gltf * local } else { local }
        };
        let duration = end - start;
        skeleton.clip(
            &SkeletonAnimation { name: take.element.name.to_string(), duration, local },
            bones,
        )
    };
    let clips: Vec<Clip> = file
        .anim_stacks
        .iter()
        .map(|take| &**take)
        .filter(moves)
        .map(clip)
        .collect::<Result<_>>()?;
    require!(!clips.is_empty(), "it holds no animation; export it with one");
    Ok(clips)
}

/// In seconds: what the take states or, if that is nothing, from its first key to its last.
fn span(take: &AnimStack) -> [f64; 2] {
    if take.time_end > take.time_begin {
        return [take.time_begin, take.time_end];
    }
    let values = take.layers.iter().flat_map(|layer| layer.anim_values.iter());
    let curves = values.flat_map(|value| value.curves.iter().flatten());
    let times = curves.flat_map(|curve| curve.keyframes.iter()).map(|key| [key.time; 2]);
    times.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
}

/// Many exporters leave a node's own transform at some frame, and say how it was bound beside that.
fn at_rest(node: &ufbx::Node) -> DAffine3 {
    let bound = node.bind_pose.as_ref().and_then(|pose| ufbx::get_bone_pose(pose, node));
    affine(bound.map_or(&node.node_to_world, |bone| &bone.bone_to_world))
}
