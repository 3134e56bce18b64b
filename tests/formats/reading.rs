//! Reads a file in memory, and asks what became of it.

use std::io::ErrorKind;
use std::path::Path;

use forge_asset::{Piece, Result};
use forge_formats::gltf::Output;
use forge_formats::{Assumptions, Imported, NoFiles};
use forge_geometry::{Aabb, Mesh};
use glam::DVec3;
use serde_json::Value;

/// `beside` holds the files that it can refer to.
pub fn try_read(
    name: &str,
    bytes: impl AsRef<[u8]>,
    beside: &[(&str, &[u8])],
    assumptions: Assumptions,
) -> Result<Imported> {
    let files = |path: &str| {
        let found = beside.iter().find(|(name, _)| *name == path);
        found.map(|(_, bytes)| bytes.to_vec()).ok_or(ErrorKind::NotFound.into())
    };
    forge_formats::read(Path::new(name), bytes.as_ref(), &files, &assumptions)
}

#[track_caller]
pub fn read_with(name: &str, bytes: impl AsRef<[u8]>, beside: &[(&str, &[u8])]) -> Imported {
    try_read(name, bytes, beside, Assumptions::default()).unwrap()
}

#[track_caller]
pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> Imported {
    read_with(name, bytes, &[])
}

#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let error = try_read(name, bytes, &[], Assumptions::default()).err().expect("it is refused");
    assert!(error.to_string().contains(cause), "no `{cause}` in: {error}");
}

pub fn glb(asset: &Imported) -> Vec<u8> {
    Output::of(asset, &NoFiles).and_then(Output::finish).unwrap()
}

/// The JSON chunk of the GLB.
pub fn json(asset: &Imported) -> Value {
    let bytes = glb(asset);
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&bytes[20..20 + length]).unwrap()
}

/// Whether the GLB has these bytes in it.
pub fn holds(asset: &Imported, bytes: &[u8]) -> bool {
    glb(asset).windows(bytes.len()).any(|window| window == bytes)
}

pub fn names(asset: &Imported) -> Vec<&str> {
    asset.nodes.iter().map(|node| node.name.as_str()).collect()
}

#[track_caller]
pub fn piece<'a>(asset: &'a Imported, name: &str) -> &'a Piece {
    asset.pieces.iter().find(|piece| asset.nodes[piece.node].name == name).expect("it is art")
}

/// In world space.
pub fn placed(piece: &Piece) -> Mesh {
    Mesh::of(piece.mesh.placed(piece.world))
}

/// The sum of the triangles' areas along their normals, and the sum of their areas.
pub fn areas(piece: &Piece) -> (DVec3, f64) {
    let triangles = piece.mesh.placed(piece.world).map(|triangle| triangle.0);
    let vectors: Vec<DVec3> = triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0).collect();
    (vectors.iter().sum(), vectors.iter().map(|vector| vector.length()).sum())
}

#[track_caller]
pub fn assert_spans(piece: &Piece, least: [f64; 3], most: [f64; 3]) {
    let Aabb { min, max } = placed(piece).bounds();
    let is_near = min.abs_diff_eq(least.into(), 1e-5) && max.abs_diff_eq(most.into(), 1e-5);
    assert!(is_near, "it spans {min} to {max}, not {least:?} to {most:?}");
}

/// From the origin to (1, 2, 3).
pub fn brick() -> Mesh {
    forge_fixtures::solids::block(DVec3::ZERO, DVec3::new(1.0, 2.0, 3.0))
}
