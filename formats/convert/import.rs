//! A [`Scene`] to an asset, by way of a GLB, with a word on what was lost.

use forge_asset::{Asset, Result, limits, readable};
use glam::DMat3;

use super::mesh::Mesh;
use super::normalise::normalise;
use super::scene::{Scene, Z_UP};
use super::write::glb;
use crate::NoFiles;
use crate::assumptions::{Assumptions, UpAxis};
use crate::gltf::Imported;

/// In metres. A model whose longest side is outside this range probably has the wrong unit.
const LIKELY_SIZES: std::ops::RangeInclusive<f64> = 1e-3..=1e3;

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
    imported.asset.states_up = scene.axes.is_some();
    let mut warnings = scene.warnings;
    if !scene.omissions.is_empty() {
        let words: Vec<&str> = scene.omissions.iter().map(|omission| omission.words()).collect();
        warnings.push(format!("not carried over: {}", words.join("; ")));
    }
    warnings.extend(unit_hint(&imported, scene.unit));
    imported.asset.warnings.extend(warnings);
    Ok(imported)
}

fn unit_hint(asset: &Asset, stated_unit: Option<f64>) -> Option<String> {
    let size = asset.bounds().size().max_element();
    if LIKELY_SIZES.contains(&size) || size <= 0.0 {
        return None;
    }
    let advice = match stated_unit {
        None => "say how long one unit of the file is, as in `--unit 1mm` or `--unit 1m`".into(),
        Some(unit) => format!(
            "export it with another unit: the file gives its own, {}, which `--unit` does not override",
            readable(unit)
        ),
    };
    Some(format!("the model measures {}; if that is wrong, {advice}", readable(size)))
}
