//! Runs other decompositions, and measures anyone's convex parts in one way.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use forge_asset::measure::{ArtView, Collision, Scope, mean_error};
use forge_asset::{Asset, Hull, Piece, Shape, Tolerance};
use forge_formats::Imported;
use forge_geometry::{Art, Mesh};
use glam::{DAffine3, DVec3};
use serde::Deserialize;
use serde_json::json;

use crate::harness::{forge, import, welded};

/// What a peer or forge made of a model.
pub struct Parts {
    pub count: usize,
    pub cpu_seconds: f64,
    /// The greater of `phantom` and `missing`, in metres.
    pub error: f64,
    /// Where things touch them.
    pub mean: f64,
}

#[derive(Deserialize)]
pub struct Printed {
    cpu_seconds: f64,
    /// The points of each, in the world.
    pub hulls: Vec<Vec<[f64; 3]>>,
}

/// `peer` is the arguments of decompose.py. `PEER_PYTHON` names a Python that has its requirements.
pub fn decompose(model: &Path, peer: &[&str]) -> Result<(Parts, Printed)> {
    let asset = import(&std::fs::read(model)?)?;
    let art = art_of(&asset);
    let mesh = welded(&Mesh::of(art.triangles()));
    let vertices: Vec<[f64; 3]> = mesh.vertices.iter().map(DVec3::to_array).collect();
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("mesh.json");
    std::fs::write(&file, json!({"vertices": vertices, "faces": mesh.faces}).to_string())?;

    let python = std::env::var_os("PEER_PYTHON").context("PEER_PYTHON is not set")?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/decompose.py");
    let output = Command::new(python).arg(script).arg(file).args(peer).output()?;
    ensure!(output.status.success(), "{} failed on {}", peer[0], model.display());
    let printed: Printed = serde_json::from_slice(&output.stdout)?;

    let hull = |points: &Vec<[f64; 3]>| {
        let vertices = points.iter().copied().map(DVec3::from).collect();
        Shape::Hull(Arc::new(Hull::of(Arc::new(Mesh { vertices, faces: Vec::new() }))))
    };
    let hulls: Vec<Shape> = printed.hulls.iter().map(hull).collect();
    let (error, mean) = errors(&art, hulls.iter().map(|hull| (hull, DAffine3::IDENTITY)))?;
    Ok((Parts { count: hulls.len(), cpu_seconds: printed.cpu_seconds, error, mean }, printed))
}

/// Cooks the model into `folder`, on one thread.
pub fn cook(model: &Path, folder: &Path, flags: [&str; 2]) -> Result<(Parts, Imported)> {
    let usage = forge(&[&"cook", &model, &"-o", &folder, &"--jobs=1", &flags[0], &flags[1]])?;
    let cooked = import(&std::fs::read(folder.join(model.file_name().unwrap_or_default()))?)?;
    let shapes = cooked.colliders.iter().map(|collider| (&collider.shape, collider.world));
    let (error, mean) = errors(&art_of(&cooked), shapes)?;
    Ok((
        Parts { count: cooked.colliders.len(), cpu_seconds: usage.cpu_seconds, error, mean },
        cooked,
    ))
}

pub fn art_of(asset: &Asset) -> Art {
    let pieces: Vec<&Piece> = asset.pieces.iter().collect();
    ArtView { is_moving: Some(true), ..ArtView::new(asset, &pieces) }.in_world()
}

/// The worst and the mean.
fn errors<'a>(
    art: &Art,
    shapes: impl Iterator<Item = (&'a Shape, DAffine3)>,
) -> Result<(f64, f64)> {
    let scope = Scope::everywhere(Tolerance(None).metres(art.surface.bounds().diagonal()));
    let collision = Collision::of(shapes, scope.budget);
    let phantom = collision.phantom(art, scope).context("no shapes")?;
    let missing = collision.missing(art, art, scope).context("no shapes")?;
    let mean = mean_error(&art.surface, collision.surface()).context("no ray meets the shapes")?;
    Ok((phantom.bound.max(missing.bound), mean))
}
