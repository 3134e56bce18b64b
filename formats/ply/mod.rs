//! Stanford's PLY, as text or binary, through the `ply-rs-bw` crate. It is one mesh, with no unit and no up axis.

use forge_asset::{Error, Locate, OrInvalid, Result, require};
use forge_geometry::Mesh;
use glam::{DVec3, Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{ParseError, Parser};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};

use crate::convert::{self, Budget, Material, MeshBuilder, Node, Scene, Textures, Vertex};
use crate::{Assumptions, Files, Imported, NoFiles, text};

/// MeshLab names a scan's texture in a comment that starts so.
const TEXTURE_COMMENT: &str = "TextureFile";

/// A vertex or a face.
#[derive(Default)]
struct Element {
    position: DVec3,
    normal: Option<Vec3>,
    uv: Option<Vec2>,
    colour: Option<Vec4>,
    corners: Vec<u32>,
    /// Two for each corner, where a face has its own.
    uvs: Vec<f32>,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let place = |names: &[&str]| names.iter().position(|known| *known == name);
        let number = match property {
            Property::Double(number) => number,
            _ => property.to_f32_lossy().map_or(f64::NAN, f64::from),
        };
        if let Some(axis) = place(&["x", "y", "z"]) {
            self.position[axis] = number;
        } else if let Some(axis) = place(&["nx", "ny", "nz"]) {
            self.normal.get_or_insert_default()[axis] = number as f32;
        } else if let Some(at) = place(&["s", "t", "u", "v", "texture_u", "texture_v"]) {
            self.uv.get_or_insert_default()[at % 2] = number as f32;
        } else if let Some(channel) = place(&["red", "green", "blue", "alpha"]) {
            let share = f32::from(property.to_u8_color_lossy().unwrap_or(u8::MAX)) / 255.0;
            self.colour.get_or_insert(Vec4::ONE)[channel] = share;
        } else if place(&["vertex_indices", "vertex_index"]).is_some() {
            // What is no list of indices then names no vertex, and is refused as that.
            self.corners = property.to_u32_list().unwrap_or_else(|| vec![u32::MAX]);
        } else if let ("texcoord", Property::ListFloat(uvs)) = (name, property) {
            self.uvs = uvs;
        } else {
            return PropertyAccessResult::Ignored;
        }
        PropertyAccessResult::Set
    }
}

pub fn read(bytes: &[u8], files: &dyn Files, assumptions: &Assumptions) -> Result<Imported> {
    convert::import(scene(bytes, files)?, assumptions)
}

/// The triangles alone, in the file's own units and axes.
pub fn mesh(bytes: &[u8]) -> Result<Mesh> {
    scene(bytes, &NoFiles)?.flattened()
}

fn scene(bytes: &[u8], files: &dyn Files) -> Result<Scene> {
    text::refuse_placeholder(bytes)?;
    let bytes = with_plain_lines(bytes);
    let bytes = bytes.as_slice();
    let damaged = |error: ParseError| {
        let error = error.to_string();
        let cause = error.lines().next().unwrap_or_default();
        Error::invalid(format!(
            "the PLY is damaged or truncated, and must be exported again: {cause}"
        ))
    };
    let parser = Parser::<Element>::new();
    let header = parser.read_ply_header(&mut &*bytes).map_err(damaged)?;
    require!(
        header.elements.values().all(|element| element.count <= bytes.len()),
        "the PLY is truncated: its header counts more than it holds; copy it again"
    );
    let payload = parser.read_ply(&mut &*bytes).map_err(damaged)?.payload;
    let [vertices, faces] =
        ["vertex", "face"].map(|name| payload.get(name).map_or(&[][..], |it| it));
    require!(!faces.is_empty(), "it is a point cloud; make a mesh of it, as MeshLab can");

    let mut scene = Scene::default();
    let texture = header.comments.iter().find_map(|it| it.strip_prefix(TEXTURE_COMMENT));
    let texture = texture.and_then(|it| Textures::new(files, "").load(it.trim(), &[], &mut scene));
    scene.materials.extend(texture.map(Material::of_texture));
    let (mut builder, mut budget) = (MeshBuilder::default(), Budget::default());
    for (number, face) in faces.iter().enumerate() {
        let corner = |(at, &index): (usize, &u32)| {
            let &Element { position, normal, uv, colour, .. } = vertices.get(index as usize)?;
            let uv = face.uvs.get(2 * at..2 * at + 2).map(Vec2::from_slice).or(uv);
            Some(Vertex { position, normal, uv, colour, ..Vertex::default() })
        };
        let corners = face.corners.iter().enumerate().map(corner).collect::<Option<Vec<_>>>();
        corners
            .or_invalid(|| "it names a vertex that the file lacks")
            .and_then(|it| builder.add_polygon(texture.map(|_| 0), &it, &[], &mut budget))
            .at(|| format!("face {number}"))?;
    }
    let mesh = scene.add_mesh(builder.finish(""));
    scene.add_node(Node::in_place("", None, mesh));
    Ok(scene)
}

/// The parser takes only UTF-8, and no blank line. The body of a binary file stays as it is.
fn with_plain_lines(bytes: &[u8]) -> Vec<u8> {
    let find = |word: &[u8], within: &[u8]| within.windows(word.len()).position(|it| it == word);
    let header_end = find(b"end_header", bytes);
    let binary_start = header_end.filter(|&end| find(b"format binary", &bytes[..end]).is_some());
    let (text, rest) = bytes.split_at(binary_start.unwrap_or(bytes.len()));
    let text = text::decode(text);
    let lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    lines.flat_map(|line| [line.as_bytes(), b"\n"]).chain([rest]).collect::<Vec<_>>().concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIANGLE: &str = "ply\nformat ascii 1.0\ncomment made by hand\nelement vertex 3\nproperty float x\nproperty float y\n\
        property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n2 0 0\n0 3 0\n3 0 1 2\n";

    #[test]
    fn blank_lines_other_line_ends_and_a_comment_in_another_encoding_change_nothing() {
        let latin = TRIANGLE.bytes().map(|it| if it == b'h' { 0xfc } else { it });
        let (header, body) = TRIANGLE.split_at(TRIANGLE.find("element").unwrap());
        let spellings = [
            TRIANGLE.replace('\n', "\r").into_bytes(),
            TRIANGLE.replace('\n', "\r\n\r\n").into_bytes(),
            latin.take(header.len()).chain(body.bytes()).collect(),
        ];
        for bytes in spellings {
            assert_eq!(mesh(&bytes).unwrap().bounds().max, DVec3::new(2.0, 3.0, 0.0));
        }
    }
}
