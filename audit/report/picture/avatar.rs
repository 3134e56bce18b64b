//! An avatar in its worst frames and at rest, with its colliders and the vertices that clip.

use forge_asset::avatar::SpringCollider;
use forge_asset::geometry::{Mesh, Primitive, Triangle};
use forge_asset::{Asset, Piece};
use forge_sim::pose::{FinalPose, Rig};
use forge_sim::skin::{CLIPPED, Skinned, way_out};
use glam::{DAffine3, DQuat, DVec3};

use super::soup::Soup;
use super::stage::Stage;
use crate::{Brief, Finding, Moment};

const MOST_FRAMES: usize = 3;

pub fn stages(
    asset: &Asset,
    brief: &Brief,
    findings: &[Finding],
) -> Result<Vec<Stage>, forge_sim::Error> {
    let rig = Rig::new(asset)?;
    let skinned = Skinned::new(asset, &rig);
    let takes = brief.takes(&rig);
    let mut worst: Vec<&Finding> = findings.iter().collect();
    worst.sort_by(|a, b| a.worst_first(b));
    let mut stages: Vec<Stage> = Vec::new();
    for moment @ Moment { take, runtime, frame } in
        worst.iter().filter_map(|finding| finding.moment)
    {
        if stages.len() < MOST_FRAMES && stages.iter().all(|stage| stage.moment != Some(moment)) {
            takes[take].play(&rig.played_in(runtime), brief.segments, |now, pose| {
                if now == frame {
                    let label = format!(
                        "{} frame {frame}, in {}; red dots are inside the body.",
                        takes[take].motion.name,
                        runtime.name()
                    );
                    stages.push(Stage {
                        moment: Some(moment),
                        label,
                        ..posed(asset, &rig, &skinned, pose)
                    });
                }
            })?;
        }
    }
    stages.push(Stage {
        label: "At rest.".into(),
        ..posed(asset, &rig, &skinned, &FinalPose::rest(&rig))
    });
    Ok(stages)
}

fn posed(asset: &Asset, rig: &Rig, skinned: &Skinned, pose: &FinalPose) -> Stage {
    let world = |node: usize| pose.world(node).as_daffine3();
    let of_piece = |piece: &Piece| match &piece.skin {
        Some(skin) => {
            Mesh { vertices: skin.positions(world).collect(), faces: piece.mesh.faces.clone() }
        }
        None => Mesh::clone(&piece.mesh).transformed(world(piece.node)),
    };
    let of_collider = |collider: &SpringCollider| {
        let [from, to] = collider.ends(world(collider.node));
        let capsule = Primitive::Capsule {
            height: from.distance(to),
            radius_bottom: collider.radius,
            radius_top: collider.radius,
        };
        let rotation = DQuat::from_rotation_arc(DVec3::Y, (to - from).normalize_or(DVec3::Y));
        capsule
            .tessellate(collider.radius / 12.0)
            .0
            .transformed(DAffine3::from_rotation_translation(rotation, from.midpoint(to)))
    };
    let triangles =
        |meshes: Vec<Mesh>| -> Vec<Triangle> { meshes.iter().flat_map(Mesh::triangles).collect() };
    let art = triangles(
        asset.pieces.iter().filter(|piece| asset.is_shown(piece.node)).map(of_piece).collect(),
    );
    let is_used =
        |index: usize| rig.avatar.chains.iter().any(|chain| chain.colliders.contains(&index));
    let solids = rig
        .avatar
        .colliders
        .iter()
        .enumerate()
        .filter(|(index, c)| is_used(*index) && c.is_solid() && c.radius > 0.0);
    let colliders = triangles(solids.map(|(_, collider)| of_collider(collider)).collect());

    let body = skinned.surface(&[skinned.body.as_slice(), &skinned.arms].concat(), pose);
    let driven = skinned.driven.iter().map(|driven| skinned.vertices[driven.vertex].position(pose));
    let marks = driven
        .filter(|point| way_out(&body, point.as_dvec3()).is_some_and(|out| out.distance > CLIPPED));
    Stage {
        art: Soup::of(&art, None),
        outline: Soup::of(&colliders, None),
        marks: marks.map(|point| point.to_array()).collect(),
        ..Stage::default()
    }
}
