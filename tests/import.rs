//! glTF as it is really exported.

use base64::Engine;
use forge_fixtures::{Scene, props};
use forge_geometry::Mesh;
use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, collider_surface};

/// Triangles, then the least and greatest corner.
fn measure(sandbox: &Sandbox, name: &str) -> Vec<f64> {
    let run = sandbox.forge(&format!("measure {name} --csv -")).exits(0);
    run.rows().iter().map(|row| row.number("value")).collect()
}

const CUBE: [f64; 7] = [12.0, -0.5, -0.5, -0.5, 0.5, 0.5, 0.5];

/// The scene must give the collider of a plain unit cube.
fn assert_cooks_as_cube(scene: &Scene, within: f64) {
    let surface = collider_surface(&Sandbox::with(scene).cook("--shape mesh"));
    assert_eq!(surface.triangles().len(), 12);
    for corner in surface.triangles().iter().flat_map(|triangle| triangle.0) {
        assert!(corner.abs().abs_diff_eq(DVec3::splat(0.5), within), "{corner}");
    }
}

#[test]
fn untidy_containers_are_read() {
    let mut scene = Scene::of("Cube", &props::cube());
    scene.json["animations"] = json!([]);
    scene.json["nodes"][0]["skin"] = json!(-1);
    scene.json["nodes"][0]["children"] = json!([]);
    scene.json["accessors"][0]["count"] = json!(8.0);
    scene.json["bufferViews"][1]["byteLength"] = json!(9999);
    let mut text = format!("\u{feff}{}", scene.json).into_bytes();
    text.resize(text.len().next_multiple_of(4) + 1, b'\0');
    let sandbox = Sandbox::new();
    sandbox.write("in/A.GLB", [scene.glb_with_text(&text), b"trailing bytes".to_vec()].concat());
    assert_eq!(measure(&sandbox, "in"), CUBE);
    sandbox.forge("cook in -o out").exits(0);
    sandbox.forge("audit out/A.glb").exits(0);
}

#[test]
fn buffers_are_found_however_their_uri_is_written() {
    let (sandbox, scene) = (Sandbox::new(), Scene::of("Cube", &props::cube()));
    sandbox.write("data/my cube.bin", &scene.binary);
    sandbox.write("100%25.bin", &scene.binary);
    let inline = base64::engine::general_purpose::STANDARD.encode(&scene.binary);
    let inline = format!("data:application/octet-stream;base64,{inline}");
    for uri in ["data/my%20cube.bin", "data\\my cube.bin", "100%25.bin", &inline] {
        sandbox.write("model.gltf", scene.gltf(uri));
        sandbox.forge("cook model.gltf -o out").exits(0);
        assert_eq!(sandbox.asset("out/model.glb").pieces[0].mesh.volume(), 1.0, "{uri}");
    }
}

#[test]
fn interleaved_16_bit_positions_give_the_plain_collider() {
    let mut scene = Scene::of("Cube", &props::cube());
    let short = |value: f64| ((value * 65534.0) as i16).to_le_bytes();
    let vertex = |v: &DVec3| [short(v.x), short(v.y), short(v.z), [7; 2], [7; 2], [7; 2]].concat();
    let bytes: Vec<u8> = props::cube().vertices.iter().flat_map(vertex).collect();
    let accessor = scene.accessor(&bytes, 5122, "VEC3", 8);
    scene.json["accessors"][accessor]["normalized"] = json!(true);
    scene.json["bufferViews"][accessor]["byteStride"] = json!(12);
    scene.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = json!(accessor);
    scene.json["nodes"][0]["scale"] = json!([0.5, 0.5, 0.5]);
    scene.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    assert_cooks_as_cube(&scene, 1e-4);
}

#[test]
fn meshopt_gives_the_plain_collider() {
    let (mut scene, cube) = (Scene::of("Cube", &props::cube()), props::cube());
    let positions: Vec<[f32; 3]> = cube.vertices.iter().map(|v| v.as_vec3().to_array()).collect();
    let vertices = meshopt::encode_vertex_buffer(&positions).unwrap();
    let indices = meshopt::encode_index_buffer(cube.faces.as_flattened(), 8).unwrap();
    scene.push(
        "buffers",
        json!({"byteLength": 240, "extensions": {"EXT_meshopt_compression": {"fallback": true}}}),
    );
    for (view, bytes, mode, stride, count) in
        [(0, vertices, "ATTRIBUTES", 12, 8), (1, indices, "TRIANGLES", 4, 36)]
    {
        let stored = scene.view(&bytes);
        let mut compressed = scene.json["bufferViews"][stored].clone();
        (compressed["mode"], compressed["byteStride"], compressed["count"]) =
            (json!(mode), json!(stride), json!(count));
        scene.json["bufferViews"][view]["buffer"] = json!(1);
        scene.json["bufferViews"][view]["extensions"] =
            json!({"EXT_meshopt_compression": compressed});
    }
    assert_cooks_as_cube(&scene, 0.0);
}

#[test]
fn draco_gives_the_plain_collider() {
    use draco_core::{
        DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute,
    };
    let (mut scene, cube) = (Scene::of("Cube", &props::cube()), props::cube());
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 8);
    positions.buffer_mut().write(0, &scene.binary[..96]);
    let mut mesh = draco_core::Mesh::new();
    mesh.set_num_points(8);
    mesh.add_attribute(positions);
    mesh.set_num_faces(12);
    mesh.set_faces_from_flat_indices(cube.faces.as_flattened());
    let (mut encoder, mut encoded) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut encoded).unwrap();
    let extension =
        json!({"bufferView": scene.view(encoded.data()), "attributes": {"POSITION": 0}});
    scene.json["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_draco_mesh_compression": extension});
    for accessor in 0..2 {
        scene.json["accessors"][accessor].as_object_mut().unwrap().remove("bufferView");
    }
    assert_cooks_as_cube(&scene, 1e-3);
}

#[test]
fn an_accessor_without_data_is_zeros_that_sparse_data_replaces() {
    let mut scene = Scene::of("Cube", &props::cube());
    scene.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(measure(&Sandbox::with(&scene), "model.glb"), [12.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let places = scene.view(&[7]);
    scene.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": places, "componentType": 5121}, "values": {"bufferView": 0}});
    assert_eq!(
        measure(&Sandbox::with(&scene), "model.glb"),
        [12.0, -0.5, -0.5, -0.5, 0.0, 0.0, 0.0]
    );
}

#[test]
fn strips_and_fans_face_one_way_and_lines_are_not_art() {
    let square = Mesh::rectangle(1.0, 1.0);
    for (mode, order, triangles) in
        [(5, [0, 1, 3, 2], 2), (6, [0, 1, 2, 3], 2), (1, [0, 1, 2, 3], 0)]
    {
        let mut scene = Scene::of("Square", &square);
        let indices = scene.accessor(&order, 5121, "SCALAR", 4);
        scene.json["meshes"][0]["primitives"][0] =
            json!({"attributes": {"POSITION": 0}, "indices": indices, "mode": mode});
        let mesh = Sandbox::with(&scene).asset("model.glb").pieces[0].mesh.clone();
        assert_eq!(
            mesh.triangles().filter(|triangle| triangle.normal() == DVec3::Y).count(),
            triangles
        );
    }
}

#[test]
fn every_gpu_instance_is_measured_and_gets_a_collider() {
    let mut scene = Scene::of("Cubes", &props::cube());
    let places = scene.floats(&[0.0, 0.0, 0.0, 3.0, 0.0, 0.0], "VEC3");
    let scales = scene.floats(&[1.0, 1.0, 1.0, 2.0, -2.0, 2.0], "VEC3");
    scene.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places, "SCALE": scales}}});
    let sandbox = Sandbox::with(&scene);
    assert_eq!(measure(&sandbox, "model.glb"), [24.0, -0.5, -1.0, -1.0, 4.0, 1.0, 1.0]);
    assert_eq!(collider_surface(&sandbox.cook("")).bounds().max, dvec3(4.0, 1.0, 1.0));
}

#[test]
fn the_default_scene_is_measured_and_all_scenes_are_cooked() {
    let mut scene = Scene::of("Cube", &props::cube());
    let other = scene.push("nodes", json!({"mesh": 0, "translation": [9, 0, 0]}));
    scene.push("scenes", json!({"nodes": [other]}));
    scene.push("scenes", json!({}));
    let sandbox = Sandbox::with(&scene);
    assert_eq!(measure(&sandbox, "model.glb"), CUBE);
    assert_eq!(sandbox.cook("").colliders.len(), 2);
}

#[test]
fn skins_and_morphs_are_cooked_as_they_rest() {
    let mut scene = Scene::of("Cube", &props::cube());
    let joints = scene.accessor(&[0; 32], 5121, "VEC4", 8);
    let weights = scene.floats(&[1.0, 0.0, 0.0, 0.0].repeat(8), "VEC4");
    let primitive = &mut scene.json["meshes"][0]["primitives"][0];
    primitive["attributes"] = json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    primitive["targets"] = json!([{"POSITION": 0}]);
    scene.json["meshes"][0]["weights"] = json!([1]);
    scene.json["nodes"][0]["skin"] = json!(0);
    scene.root(json!({"mesh": 0, "skin": 1}));
    for height in [5, 10] {
        let joint = scene.root(json!({"translation": [0, height, 0]}));
        scene.push("skins", json!({"joints": [joint]}));
    }
    let sandbox = Sandbox::with(&scene);
    sandbox.forge("cook model.glb -o out").exits(0).says("cooked at rest");
    let bounds = collider_surface(&sandbox.asset("out/model.glb")).bounds();
    assert_near(bounds.min.y, 4.0, 1e-6);
    assert_near(bounds.max.y, 11.0, 1e-6);
}

#[test]
fn textures_and_unknown_extensions_survive() {
    let mut scene = Scene::of("Cube", &props::cube());
    scene.json["extensionsRequired"] = json!(["EXT_texture_webp", "KHR_texture_basisu"]);
    scene.json["images"] = json!([{"uri": "../textures/a.webp"}, {"uri": "gone.ktx2"}]);
    scene.json["extensions"] = json!({"ACME_focus": {"node": 0, "weight": 0.1234567890123}});
    let (sandbox, webp) = (Sandbox::new(), b"RIFF\0\0\0\0WEBPdata");
    sandbox.write("models/model.glb", scene.glb());
    sandbox.write("textures/a.webp", webp);
    sandbox.forge("cook models -o out").exits(0).says("gone.ktx2");
    let Scene { json, binary } = Scene::from_glb(&sandbox.read("out/model.glb"));
    assert_eq!(json["extensions"]["ACME_focus"], scene.json["extensions"]["ACME_focus"]);
    assert_eq!(json["extensionsRequired"], scene.json["extensionsRequired"]);
    assert_eq!(
        (&json["nodes"][0]["name"], &json["images"][0]["mimeType"]),
        (&json!("Cube"), &json!("image/webp"))
    );
    let view = &json["bufferViews"][json["images"][0]["bufferView"].as_u64().unwrap() as usize];
    assert!(binary[view["byteOffset"].as_u64().unwrap() as usize..].starts_with(webp));
}
