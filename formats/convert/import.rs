//! A [`Scene`] to an asset, by way of a GLB, with a word on what was lost.

use forge_asset::{Result, limits};
use glam::DMat3;

use super::mesh::Mesh;
use super::normalise::normalise;
use super::scene::{Scene, Z_UP};
use super::write::glb;
use crate::NoFiles;
use crate::assumptions::{Assumptions, UpAxis};
use crate::gltf::Imported;

pub fn import(mut scene: Scene, assumptions: &Assumptions) -> Result<Imported> {
    scene.require_faces()?;
    limits::NODES.check(scene.nodes.len() as u64)?;
    let unit = scene.unit.or(assumptions.unit).unwrap_or(1.0);
    let axes = scene.axes.unwrap_or(match assumptions.up {
        UpAxis::Y => DMat3::IDENTITY,
        UpAxis::Z => Z_UP,
    });
    scene.meshes.iter_mut().for_each(Mesh::drop_repeated_triangles);
    normalise(&mut scene, unit, axes);
    let mut imported = Imported::from_gltf(&glb(&scene)?, &NoFiles)?;

    imported.asset.states_unit = scene.unit.is_some();
    imported.asset.converted_unit = Some(unit);
    imported.asset.states_up = scene.axes.is_some();
    let mut warnings = scene.warnings;
    if !scene.omissions.is_empty() {
        let words: Vec<&str> = scene.omissions.iter().map(|omission| omission.words()).collect();
        warnings.push(format!("not carried over: {}", words.join("; ")));
    }

    imported.asset.warnings.extend(warnings);
    Ok(imported)
}
