//! STL, as text or binary, through the `mesh-loader` crate. Each solid is a node.
//!
//! The file has no unit and no up axis. Its normals are often zero or stale, so they are made again from
//! the order of the corners.

use forge_asset::{Locate, OrInvalid, Result, require};
use forge_geometry::Mesh;
use glam::Vec3;

use super::assumptions::Assumptions;
use super::convert::{self, Budget, MeshBuilder, Node, Omission, Scene, Vertex};
use super::gltf::Imported;
use crate::{Files, text};

const COMMENT_BYTES: usize = 80;
/// The comment, and the number of triangles.
const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

pub fn read(bytes: &[u8], _: &dyn Files, assumptions: &Assumptions) -> Result<Imported> {
    convert::import(scene(bytes, true)?, assumptions)
}

/// The triangles alone, in the file's own units and axes.
pub fn mesh(bytes: &[u8]) -> Result<Mesh> {
    scene(bytes, false)?.flattened()
}

fn scene(bytes: &[u8], has_normals: bool) -> Result<Scene> {
    let mut scene = Scene::default();
    let (canonical, names) = if is_text(bytes)? {
        canonical_text(&text::decode(bytes))
    } else {
        let canonical = canonical_binary(bytes)?;
        scene.omissions.extend(has_colours(&canonical).then_some(Omission::FacetColours));
        (canonical, Vec::new())
    };
    let solids = mesh_loader::stl::from_slice(&canonical)
        .or_invalid(|| "the STL is damaged or truncated, and must be exported again")?
        .meshes;

    let mut budget = Budget::default();
    for (number, solid) in solids.iter().enumerate() {
        let mut builder = MeshBuilder::default();
        for (facet, corners) in solid.faces.iter().enumerate() {
            let [a, b, c] = corners.map(|it| Vec3::from(solid.vertices[it as usize]).as_dvec3());
            let normal = has_normals.then(|| (b - a).cross(c - a).normalize_or_zero().as_vec3());
            let corners =
                [a, b, c].map(|position| Vertex { position, normal, ..Vertex::default() });
            builder
                .add_polygon(None, &corners, &[], &mut budget)
                .at(|| format!("facet {facet}"))?;
        }
        let name = names.get(number).map_or("", String::as_str);
        if let Some(mesh) = scene.add_mesh(builder.finish(name)) {
            scene.add_node(Node::in_place(name, None, Some(mesh)));
        }
    }
    Ok(scene)
}

/// The length that a binary file's header implies.
fn binary_length(bytes: &[u8]) -> Option<u64> {
    let count = u32::from_le_bytes(*bytes.get(COMMENT_BYTES..)?.first_chunk()?);
    Some(HEADER_BYTES as u64 + FACET_BYTES as u64 * u64::from(count))
}

/// A binary file's comment may start with `solid` too, so the length decides first. Failing that, the
/// high byte of a binary file's count is zero, which no text holds.
fn is_text(bytes: &[u8]) -> Result<bool> {
    if binary_length(bytes) == Some(bytes.len() as u64) {
        return Ok(false);
    }
    text::refuse_placeholder(bytes)?;
    let start = text::decode(&bytes[..bytes.len().min(HEADER_BYTES)]);
    if start.contains('\0') {
        return Ok(false);
    }
    let is_solid = text::decode(bytes).split_whitespace().next().is_some_and(starts_solid);
    require!(is_solid, "this is not an STL file: it is text that does not start with `solid`");
    Ok(true)
}

fn starts_solid(line: &str) -> bool {
    line.get(.."solid".len()).is_some_and(|word| word.eq_ignore_ascii_case("solid"))
}

/// Without trailing bytes, and with a comment that cannot be taken for text.
fn canonical_binary(bytes: &[u8]) -> Result<Vec<u8>> {
    let needed = binary_length(bytes).unwrap_or(HEADER_BYTES as u64);
    require!(
        needed <= bytes.len() as u64,
        "the file is truncated, or not STL: it has {} of {needed} bytes; copy it again",
        bytes.len()
    );
    // Some writers stream their facets, and never go back to fill in the count.
    let is_uncounted =
        needed == HEADER_BYTES as u64 && (bytes.len() - HEADER_BYTES).is_multiple_of(FACET_BYTES);
    let mut canonical = if is_uncounted { bytes } else { &bytes[..needed as usize] }.to_vec();
    canonical[0] = 0;
    Ok(canonical)
}

/// Two conventions keep a colour in a facet's last two bytes: one says so in the comment, and the other
/// sets the highest bit.
fn has_colours(binary: &[u8]) -> bool {
    let mut facets = binary[HEADER_BYTES..].as_chunks::<FACET_BYTES>().0.iter();
    binary[..COMMENT_BYTES].windows(5).any(|word| word == b"OLOR=")
        || facets.any(|facet| facet[FACET_BYTES - 1] >= 0x80)
}

/// The text as the crate wants it, line for line, and the solids' names. It takes only lower case, ASCII
/// names without spaces, and normals that are numbers.
fn canonical_text(text: &str) -> (Vec<u8>, Vec<String>) {
    let mut canonical = String::with_capacity(text.len());
    let mut names = Vec::new();
    let is_padding = |c: char| c.is_whitespace() || c.is_control();
    for line in text.lines().flat_map(|line| line.split('\r')) {
        let line = line.trim_matches(is_padding);
        let lower = line.to_ascii_lowercase();
        if starts_solid(line) {
            names.push(line["solid".len()..].trim().to_owned());
            canonical += "solid s";
        } else if lower.starts_with("endsolid") || lower.starts_with("end solid") {
            canonical += "endsolid s";
        } else if lower.starts_with("facet") {
            canonical += "facet normal 0 0 0";
        } else {
            canonical += &lower;
        }
        canonical.push('\n');
    }
    (canonical.into_bytes(), names)
}
