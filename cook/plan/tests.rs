//! The plan of scenes whose answer is known.

use forge_asset::additions::Motion;
use forge_asset::physics::{BodyKind, Substance};
use forge_asset::{Asset, Target};
use forge_fixtures::{Scene, props};
use forge_formats::{Imported, NoFiles};
use serde_json::json;

use super::*;
use crate::goal::{Asked, Brief, Rules};

impl Rules for Asked {
    fn asked(&self, _: &forge_asset::NodeName, _: Option<&str>) -> Option<Asked> {
        Some(*self)
    }

    fn substance(&self, _: &forge_asset::NodeName, _: Option<&str>) -> Substance {
        Substance::default()
    }
}

/// A cube, a copy of it with each of these scales, and all of them far apart.
fn cubes(scales: &[f64]) -> Imported {
    let mut scene = Scene::of("Cube", &props::cube());
    for (index, &scale) in scales.iter().enumerate() {
        let translation = [100.0 * (1 + index) as f64, 0.0, 0.0];
        scene.root(json!({"mesh": 0, "translation": translation, "scale": [scale, scale, scale]}));
    }
    Imported::from_gltf(&scene.glb(), &NoFiles).unwrap()
}

fn planned(asset: &Asset, asked: Asked) -> Plan<'_> {
    plan(asset, &Brief { rules: &asked, clips: &[], target: Target::Gltf, progress: &|_| () })
        .unwrap()
}

#[test]
fn copies_that_stand_apart_are_a_body_each() {
    let asset = cubes(&[1.0]);
    let plan = planned(&asset, Asked { body: BodyKind::Dynamic, ..Asked::default() });
    let parts = |node: usize| match &plan.motions[&node] {
        Motion::Dynamic(parts, _) => parts.clone(),
        _ => Vec::new(),
    };
    assert_eq!([parts(0), parts(1)], [[0], [1]]);
}

#[test]
fn only_static_art_is_merged() {
    let asset = cubes(&[1.0]);
    let merged = Asked { merge: true, ..Asked::default() };
    let sizes = |plan: Plan| (plan.alone.len(), Vec::from_iter(plan.levels.iter().map(Vec::len)));
    assert_eq!(sizes(planned(&asset, merged)), (0, vec![2]));
    assert_eq!(sizes(planned(&asset, Asked { body: BodyKind::Dynamic, ..merged })), (2, vec![]));
}

#[test]
fn copies_share_a_search_unless_one_needs_a_far_finer_collider() {
    let asset = cubes(&[2.0, 20.0]);
    let tolerance = forge_asset::Tolerance(Some(forge_asset::Length::Metres(0.01)));
    let plan = planned(&asset, Asked { tolerance, ..Asked::default() });
    let batches = batches(&asset, &plan.alone, &PassageMap::of(&asset, &plan));
    assert_eq!(Vec::from_iter(batches.iter().map(|it| it.pieces.len())), [2, 1]);
    assert!((batches[0].tolerance - 0.005).abs() < 1e-9, "the larger copy decides");
}
