//! Brings a scene into metres with Y up, and leaves no node whose only job is that conversion.
//!
//! With `C` the map from the file's space to glTF's, each vertex `v` becomes `C v` and each local
//! transform `L` becomes `C L C⁻¹`. The inner factors cancel along a chain of nodes, so a point in the
//! world, `W v`, becomes `C W v`.

use glam::{DAffine3, DMat3, DVec3};

use super::scene::Scene;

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
    scene.meshes.iter_mut().for_each(|mesh| mesh.transform(to_gltf));
    centre_far_meshes(scene);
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
