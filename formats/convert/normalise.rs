//! Brings a scene into metres with Y up, and leaves no node whose only job is that conversion.
//!
//! With `C` the map from the file's space to glTF's, each vertex `v` becomes `C v` and each local
//! transform `L` becomes `C L C⁻¹`. The inner factors cancel along a chain of nodes, so a point in the
//! world, `W v`, becomes `C W v`.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use rustc_hash::FxHashSet;

use super::scene::{Keys, Scene};

/// A mesh this many diagonals from its origin is moved there. f32 has 24 bits, so it would otherwise be
/// rounded by about 2⁻¹⁴ of its size, or more. Chosen by judgement: nearer meshes keep their pivots.
const FAR_DIAGONALS: f64 = 1024.0;

pub fn normalise(scene: &mut Scene, unit: f64, axes: DMat3) {
    let root_scale = exporters_scale(scene, unit);
    for node in &mut scene.nodes {
        node.local.matrix3 = axes * node.local.matrix3 * axes.transpose();
        node.local.translation = axes * node.local.translation * unit;
        // A uniform scale commutes with every linear map, so it can move from the roots to the vertices.
        match node.parent {
            None => node.local.matrix3 /= root_scale,
            Some(_) => node.local.translation *= root_scale,
        }
    }
    let to_gltf = DAffine3::from_mat3(axes * (unit * root_scale));
    for mesh in &mut scene.meshes {
        mesh.transform(to_gltf);
        mesh.joints.iter_mut().for_each(|joint| joint.mesh_to_bone = to_gltf * joint.mesh_to_bone);
    }
    normalise_keys(scene, unit, axes, root_scale);
    // A node that a key or a skin places cannot be moved.
    if scene.animations.is_empty() && scene.meshes.iter().all(|mesh| mesh.joints.is_empty()) {
        centre_far_meshes(scene);
    }
}

/// Each key changes as its node's own transform does.
fn normalise_keys(scene: &mut Scene, unit: f64, axes: DMat3, root_scale: f64) {
    let roots = scene.nodes.iter().filter(|node| node.parent.is_none());
    let roots = FxHashSet::from_iter(roots.filter_map(|node| node.id));
    for channel in scene.animations.iter_mut().flat_map(|it| &mut it.channels) {
        let is_root = roots.contains(&channel.node_id);
        let [of_lengths, of_scales] =
            if is_root { [unit, root_scale.recip()] } else { [unit * root_scale, 1.0] };
        match &mut channel.keys {
            Keys::Translation(keys) => keys.iter_mut().for_each(|it| *it = axes * *it * of_lengths),
            Keys::Scale(keys) => keys.iter_mut().for_each(|it| *it = axes.abs() * *it * of_scales),
            Keys::Rotation(keys) => keys.iter_mut().for_each(|it| {
                // An axis of rotation is reversed by a mirror.
                let axis = axes * it.xyz() * axes.determinant();
                *it = DQuat::from_vec4(axis.extend(it.w));
            }),
        }
    }
}

/// The scale that an exporter has put on the roots to change units: Blender writes metres under a scale
/// of 100 into a file of centimetres. It is the usual factor that is nearest to the roots' median scale.
fn exporters_scale(scene: &Scene, unit: f64) -> f64 {
    let roots = scene.nodes.iter().filter(|node| node.parent.is_none());
    let volumes = roots.map(|root| root.local.matrix3.determinant().abs());
    let mut scales: Vec<f64> = volumes.filter(|it| it.is_normal()).map(libm::cbrt).collect();
    scales.sort_by(f64::total_cmp);
    let Some(&median) = scales.get(scales.len() / 2) else { return 1.0 };
    let ratio = |factor: &f64| (factor / median).max(median / factor);
    let factors = [1.0, 100.0, 0.01, unit.recip()].into_iter();
    factors.min_by(|a, b| ratio(a).total_cmp(&ratio(b))).unwrap_or(1.0)
}

/// glTF's vertices are f32, so the node holds the distance of a surveyed model from the origin.
fn centre_far_meshes(scene: &mut Scene) {
    let mut centres = vec![DVec3::ZERO; scene.meshes.len()];
    for (mesh, centre) in scene.meshes.iter_mut().zip(&mut centres) {
        let bounds = mesh.bounds();
        if bounds.centre().length() > FAR_DIAGONALS * bounds.diagonal() {
            *centre = bounds.centre();
            mesh.transform(DAffine3::from_translation(-*centre));
        }
    }
    let shift = |mesh: Option<usize>| mesh.map_or(DVec3::ZERO, |mesh| centres[mesh]);
    for index in 0..scene.nodes.len() {
        let parents_mesh = scene.nodes[index].parent.and_then(|parent| scene.nodes[parent].mesh);
        let node = &mut scene.nodes[index];
        node.local.translation += node.local.matrix3 * shift(node.mesh) - shift(parents_mesh);
    }
}
