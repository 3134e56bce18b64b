//! A [`Scene`] to an asset, by way of a GLB, with a word on what was lost.

use forge_asset::{Result, limits};
use glam::DMat3;
use rustc_hash::FxHashMap;

use super::mesh::Mesh;
use super::normalise::normalise;
use super::scene::{Scene, Z_UP};
use super::write::glb;
use crate::NoFiles;
use crate::assumptions::{Assumptions, UpAxis};
use crate::gltf::Imported;

/// How a model was brought into glTF, for a writer that goes the other way.
#[derive(Clone)]
pub struct Conversion {
    /// In metres.
    pub unit: f64,
    /// From the file's to glTF's.
    pub axes: DMat3,
    /// By node: what its file knows it by.
    pub node_ids: FxHashMap<usize, u32>,
}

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
    let (bytes, indices) = glb(&scene)?;
    let mut imported = Imported::from_gltf(&bytes, &NoFiles)?;
    let node_ids = indices.into_iter().map(|(id, index)| (index, id)).collect();
    imported.conversion = Some(Conversion { unit, axes, node_ids });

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
