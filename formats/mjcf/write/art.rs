//! A body's art as one part for each material, since a geom has one colour and one texture.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::Piece;
use forge_geometry::Mesh;
use glam::{DAffine3, DVec2};

use crate::Imported;
use crate::robot::part::{Paint, Part};

/// By material.
pub struct Paints(Vec<Paint>);

impl Paints {
    pub fn of(asset: &Imported, warnings: &mut Vec<String>) -> Self {
        let mut images = BTreeMap::new();
        let paint = |material: usize| {
            let mut load = |image: usize| {
                let left_out = |error: &forge_asset::Error| {
                    let name = &asset.materials[material].label;
                    warnings
                        .push(format!("the texture of the material {name} is left out: {error}"));
                };
                asset.image_as_png(image).inspect_err(left_out).ok().map(Arc::from)
            };
            let image = asset.base_image(material);
            let png = image.and_then(|it| images.entry(it).or_insert_with(|| load(it)).clone());
            Paint { colour: Some(asset.base_colour(material)), png }
        };
        Self((0..asset.materials.len()).map(paint).collect())
    }

    pub fn parts(
        &self,
        asset: &Imported,
        pieces: &[&Piece],
        to_body: DAffine3,
    ) -> Vec<(Part, Paint)> {
        let paint =
            |material: Option<usize>| material.map_or_else(Paint::default, |it| self.0[it].clone());
        let is_textured = |material: Option<usize>| paint(material).png.is_some();
        let mut by_material = BTreeMap::<_, (Mesh, Vec<[DVec2; 3]>)>::new();
        for piece in pieces {
            let place = to_body * piece.world;
            let Mesh { vertices, faces } = Mesh::clone(&piece.mesh).transformed(place);
            let needs_uvs = piece.materials.iter().any(|run| is_textured(run.material));
            let mut uvs = needs_uvs.then(|| asset.base_uvs(piece)).flatten().unwrap_or_default();
            uvs.resize(if needs_uvs { faces.len() } else { 0 }, Default::default());
            if place.matrix3.determinant() < 0.0 {
                uvs.iter_mut().for_each(|corners| corners.swap(1, 2));
            }
            let mut start = 0;
            for run in piece.materials.iter() {
                let range = start..start + run.faces;
                start = range.end;
                let (all, all_uvs) = by_material.entry(run.material).or_default();
                let own = Mesh { vertices: vertices.clone(), faces: faces[range.clone()].to_vec() };
                all.append(&own.compacted());
                if is_textured(run.material) {
                    all_uvs.extend(&uvs[range]);
                }
            }
        }
        let part = |(material, (mesh, uvs))| Some((Part::of_art(mesh, uvs)?, paint(material)));
        by_material.into_iter().filter_map(part).collect()
    }
}
