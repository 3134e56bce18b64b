//! A [`Scene`] that is in metres with Y up, as a GLB.

use forge_asset::{Result, limits, require};
use forge_geometry::Transform;
use glam::{DVec3, DVec4, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::buffer::Buffer;
use super::mesh::{More, Primitive, Vertex};
use super::motion::{self, NodeIndices};
use super::scene::{Material, Node, Scene};
use crate::gltf::document::{MARK, write_glb};

const VISIBILITY: &str = "KHR_node_visibility";

/// Exporters compute in f32, and leave a few of its steps (1.2e-7) on a scale of 1 or a rotation of 0.
const EXPORT_NOISE: f64 = 5e-7;
/// Translations are rounded to nanometres.
const STEPS_PER_METRE: f64 = 1e9;

pub fn glb(scene: &Scene) -> Result<(Vec<u8>, NodeIndices)> {
    let mut buffer = Buffer::default();
    let mut meshes = Vec::new();
    for mesh in &scene.meshes {
        let primitives = mesh.primitives.iter().map(|it| primitive(it, scene, &mut buffer));
        meshes.push(json!({"name": mesh.name, "primitives": primitives.collect::<Vec<_>>()}));
    }
    let mut images = Vec::new();
    for image in &scene.images {
        let view = buffer.add_view(image.bytes.iter().copied());
        images.push(json!({"name": image.name, "mimeType": image.media_type, "bufferView": view}));
    }
    let textures = (0..images.len()).map(|image| json!({"source": image})).collect();
    let (mut nodes, roots, indices) = hierarchy(&scene.nodes)?;
    let skins = motion::skins(scene, &indices, &mut nodes, &mut buffer);
    let animations = motion::animations(scene, &indices, &mut buffer);

    let mut json = json!({
        "asset": {"version": "2.0", "generator": "forge"},
        "scene": 0,
        "scenes": [{"nodes": roots}],
        "buffers": [{"byteLength": buffer.bytes.len()}],
    });
    let lists = [
        ("nodes", nodes),
        ("meshes", meshes),
        ("skins", skins),
        ("animations", animations),
        ("materials", scene.materials.iter().map(material).collect()),
        ("textures", textures),
        ("images", images),
        ("accessors", buffer.accessors),
        ("bufferViews", buffer.views),
        (
            "extensionsUsed",
            Vec::from_iter(scene.nodes.iter().any(|it| it.is_hidden).then(|| VISIBILITY.into())),
        ),
    ];
    for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        json[key] = list.into();
    }
    Ok((write_glb(json.to_string().into_bytes(), &buffer.bytes)?, indices))
}

/// The nodes and the roots. glTF allows no shear on a node, so a sheared one gets a nameless parent.
fn hierarchy(nodes: &[Node]) -> Result<(Vec<Value>, Vec<usize>, NodeIndices)> {
    let mut written: Vec<Value> = Vec::with_capacity(nodes.len());
    let mut roots = Vec::new();
    let mut written_index: Vec<usize> = Vec::with_capacity(nodes.len());
    for node in nodes {
        require!(
            node.local.to_cols_array().iter().all(|value| value.abs() <= limits::COORDINATE),
            "the transform of `{}` is not a finite number within the limit of {:e}",
            node.name,
            limits::COORDINATE
        );
        let mut parent = node.parent.map(|parent| written_index[parent]);
        for link in Transform::chain(node.local) {
            let index = written.len();
            written.push(placed(link));
            match parent.map(|parent| &mut written[parent]["children"]) {
                None => roots.push(index),
                Some(Value::Array(children)) => children.push(index.into()),
                Some(absent) => *absent = json!([index]),
            }
            parent = Some(index);
        }
        let innermost = written.len() - 1;
        written_index.push(innermost);
        if !node.name.is_empty() {
            written[innermost]["name"] = node.name.as_str().into();
        }
        if let Some(mesh) = node.mesh {
            written[innermost]["mesh"] = mesh.into();
        }
        for (key, value) in &node.properties {
            // A cook's record stands in a text.
            let record = || serde_json::from_str(value.as_str()?).ok().filter(Value::is_object);
            let value = if key == MARK { record() } else { Some(value.clone()) };
            value.into_iter().for_each(|value| written[innermost]["extras"][key] = value);
        }
        if node.is_hidden {
            written[innermost]["extensions"] = json!({VISIBILITY: {"visible": false}});
        }
    }
    let indices = nodes.iter().zip(written_index).filter_map(|(node, at)| Some((node.id?, at)));
    Ok((written, roots, indices.collect()))
}

/// A node with this transform. The rounding also hides the last bits of the C library's sines and
/// cosines, with which ufbx turns angles into rotations, and which differ between platforms.
fn placed(Transform { translation, rotation, scale }: Transform) -> Value {
    let rounded = |value: f64, usual: f64| match (value - usual).abs() < EXPORT_NOISE {
        true => usual,
        false => f64::from(value as f32),
    };
    // Adding zero turns −0 into 0.
    let translation = (translation * STEPS_PER_METRE).round() / STEPS_PER_METRE + 0.0;
    let rotation = rotation.to_array().map(|part| rounded(part, 0.0));
    let scale = scale.to_array().map(|factor| rounded(factor, 1.0));
    let mut node = json!({});
    if translation != DVec3::ZERO {
        node["translation"] = json!(translation.to_array());
    }
    if rotation[..3] != [0.0; 3] {
        node["rotation"] = json!(rotation);
    }
    if scale != [1.0; 3] {
        node["scale"] = json!(scale);
    }
    node
}

fn material(material: &Material) -> Value {
    let in_range = |value: f64| if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
    let mut base_colour = material.base_colour.map(in_range);
    let mut emission = material.emission.map(in_range);
    let mut json = json!({"name": material.name, "pbrMetallicRoughness": {"metallicFactor": 0}});
    if let Some(texture) = material.base_texture {
        json["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": texture});
        base_colour = DVec4::ONE.with_w(base_colour.w);
    }
    json["pbrMetallicRoughness"]["baseColorFactor"] = json!(base_colour.to_array());
    if let Some(texture) = material.emission_texture {
        json["emissiveTexture"] = json!({"index": texture});
        emission = DVec3::ONE;
    }
    if emission != DVec3::ZERO {
        json["emissiveFactor"] = json!(emission.to_array());
    }
    if let Some(texture) = material.normal_texture {
        json["normalTexture"] = json!({"index": texture});
    }
    if base_colour.w < 1.0 || material.has_texture_alpha {
        json["alphaMode"] = "BLEND".into();
    }
    if material.is_double_sided {
        json["doubleSided"] = true.into();
    }
    json
}

/// An attribute that only some vertices have gets a neutral value at the others.
fn primitive(primitive: &Primitive, scene: &Scene, buffer: &mut Buffer) -> Value {
    let vertices = &primitive.vertices;
    let positions: Vec<Vec3> = vertices.iter().map(|vertex| vertex.position.as_vec3()).collect();
    let accessor = buffer.add_floats(positions.iter().map(Vec3::to_array));
    let least = positions.iter().copied().fold(Vec3::INFINITY, Vec3::min);
    let most = positions.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max);
    buffer.accessors[accessor]["min"] = json!(least.as_dvec3().to_array());
    buffer.accessors[accessor]["max"] = json!(most.as_dvec3().to_array());
    let mut attributes = json!({"POSITION": accessor});

    if vertices.iter().any(|vertex| vertex.normal.is_some()) {
        let normals = unit_normals(primitive);
        attributes["NORMAL"] = buffer.add_floats(normals.iter().map(Vec3::to_array)).into();
    }
    let is_textured = primitive.material.is_some_and(|it| scene.materials[it].has_textures());
    let most_of = |count: fn(&More) -> usize| {
        vertices.iter().filter_map(|it| it.more.as_deref()).map(count).max().unwrap_or(0)
    };
    let has_uvs = is_textured || vertices.iter().any(|vertex| vertex.uv.is_some());
    for set in (0..=most_of(|more| more.uvs.len())).filter(|_| has_uvs) {
        let from_top_left = |vertex: &Vertex| {
            let other = |at: usize| vertex.more.as_ref()?.uvs.get(at).copied();
            let uv = set.checked_sub(1).map_or(vertex.uv, other);
            let uv = uv.filter(|uv| uv.is_finite()).unwrap_or(Vec2::ZERO);
            [uv.x, 1.0 - uv.y]
        };
        attributes[format!("TEXCOORD_{set}")] =
            buffer.add_floats(vertices.iter().map(from_top_left)).into();
    }
    for set in 0..most_of(|more| more.influences.len()).div_ceil(4) {
        let four = |vertex: &Vertex| {
            let influence = |at: usize| vertex.more.as_ref()?.influences.get(4 * set + at).copied();
            [0, 1, 2, 3].map(|at| influence(at).unwrap_or_default())
        };
        let joints = vertices.iter().map(|it| four(it).map(|(joint, _)| joint));
        let weights = vertices.iter().map(|it| four(it).map(|(_, weight)| weight));
        attributes[format!("JOINTS_{set}")] = buffer.add_joints(joints).into();
        attributes[format!("WEIGHTS_{set}")] = buffer.add_floats(weights).into();
    }
    if vertices.iter().any(|vertex| vertex.colour.is_some()) {
        let in_range = |vertex: &Vertex| {
            let colour = vertex.colour.filter(|colour| colour.is_finite()).unwrap_or(Vec4::ONE);
            colour.clamp(Vec4::ZERO, Vec4::ONE).to_array()
        };
        attributes["COLOR_0"] = buffer.add_floats(vertices.iter().map(in_range)).into();
    }

    let indices = buffer.add_indices(primitive.triangles.as_flattened());
    let mut json = json!({"attributes": attributes, "indices": indices});
    if let Some(material) = primitive.material {
        json["material"] = material.into();
    }
    json
}

/// A vertex whose normal is missing or zero takes the area-weighted mean of its triangles'.
fn unit_normals(Primitive { vertices, triangles, .. }: &Primitive) -> Vec<Vec3> {
    let mut area_vectors = vec![DVec3::ZERO; vertices.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| vertices[corner as usize].position);
        let area_vector = (b - a).cross(c - a);
        triangle.iter().for_each(|&corner| area_vectors[corner as usize] += area_vector);
    }
    let unit_normal = |(vertex, area_vector): (&Vertex, DVec3)| {
        let written = vertex.normal.and_then(|normal| normal.as_dvec3().try_normalize());
        written.unwrap_or_else(|| area_vector.normalize_or(DVec3::Y)).as_vec3()
    };
    vertices.iter().zip(area_vectors).map(unit_normal).collect()
}
