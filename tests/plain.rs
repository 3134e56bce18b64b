//! Sources that Godot cannot read, and extensions that a file requires.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute,
};
use forge_asset::Target;
use forge_fixtures::{Scene, props};
use forge_formats::{Imported, NoFiles};
use glam::DVec3;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_near, collider_surface};

const DRACO: &str = "KHR_draco_mesh_compression";
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
const QUANTIZATION: &str = "KHR_mesh_quantization";
const FLOAT: u32 = 5126;

fn require(scene: &mut Scene, extension: &str) {
    scene.declare(extension);
    scene.push("extensionsRequired", extension.into());
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

/// Checks what holds for every source that needs `extension`, and returns its cook for Godot.
fn cook_for_godot(scene: &Scene, extension: &str) -> (Scene, Imported) {
    let sandbox = Sandbox::with(scene);
    let source = sandbox.asset("model.glb");
    assert_eq!(source.unreadable_in(Target::Godot), [extension]);
    let plain = source.made_plain(&NoFiles, Target::Godot).unwrap().unwrap();
    assert!(plain.made_plain(&NoFiles, Target::Godot).unwrap().is_none());
    assert_eq!(plain.pieces.len(), source.pieces.len());
    for (after, before) in plain.pieces.iter().zip(&source.pieces) {
        assert_eq!(after.mesh.vertices, before.mesh.vertices);
        assert_eq!(after.mesh.faces, before.mesh.faces);
        assert!(after.world.abs_diff_eq(before.world, 1e-12));
    }

    let run = sandbox.forge("cook model.glb -o default").exits(0).says(extension);
    assert_eq!(run.stderr.matches("--target godot").count(), 1);
    let asset = sandbox.cook("--target godot");
    assert!(asset.unreadable_in(Target::Godot).is_empty());
    sandbox.forge("cook default -o again --target godot").exits(0);
    assert_eq!(sandbox.asset("again/model.glb").nodes.len(), asset.nodes.len());
    let cooked = Scene::from_glb(&sandbox.read("out/model.glb"));
    assert!(cooked.json["extensionsRequired"].is_null());
    assert_eq!(cooked.json["buffers"].as_array().unwrap().len(), 1);
    (cooked, asset)
}

/// A cube with colours, each its vertex's place in the unit box. The accessors keep their data.
fn draco_cube_with_fallback() -> Scene {
    let cube = props::cube();
    let mut scene = Scene::of("Cube", &cube);
    let colours: Vec<f32> =
        cube.vertices.iter().flat_map(|vertex| (vertex + 0.5).as_vec3().to_array()).collect();
    let colours = scene.floats(&colours, "VEC3");
    let mut mesh = draco_core::Mesh::new();
    mesh.set_num_points(8);
    let kinds = [(GeometryAttributeType::Position, 0), (GeometryAttributeType::Color, colours)];
    for (kind, accessor) in kinds {
        let bytes: Vec<u8> =
            scene.read_floats(accessor).into_iter().flat_map(f32::to_le_bytes).collect();
        let mut attribute = PointAttribute::new();
        attribute.init(kind, 3, DataType::Float32, false, 8);
        attribute.buffer_mut().write(0, &bytes);
        mesh.add_attribute(attribute);
    }
    mesh.set_num_faces(12);
    mesh.set_faces_from_flat_indices(cube.faces.as_flattened());
    let mut encoder = MeshEncoder::new();
    let mut encoded = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut encoded).unwrap();
    let view = scene.view(encoded.data());
    let primitive = &mut scene.json["meshes"][0]["primitives"][0];
    primitive["attributes"]["COLOR_0"] = colours.into();
    primitive["extensions"] = json!({
        DRACO: {"bufferView": view, "attributes": {"POSITION": 0, "COLOR_0": 1}},
        "ACME_note": {"accessor": 2},
    });
    scene
}

fn draco_cube() -> Scene {
    let mut scene = draco_cube_with_fallback();
    for accessor in scene.json["accessors"].as_array_mut().unwrap() {
        accessor.as_object_mut().unwrap().remove("bufferView");
    }
    require(&mut scene, DRACO);
    scene
}

#[test]
fn draco_is_decoded_into_its_own_accessors() {
    let mut scene = draco_cube();
    scene.json["accessors"][2]["extras"] = json!({"layer": "paint"});
    let (cooked, _) = cook_for_godot(&scene, DRACO);
    let expected = json!({
        "attributes": {"POSITION": 0, "COLOR_0": 2},
        "indices": 1,
        "extensions": {"ACME_note": {"accessor": 2}},
    });
    assert_eq!(cooked.json["meshes"][0]["primitives"][0], expected);
    assert_eq!(cooked.json["accessors"][2]["extras"]["layer"], "paint");
    assert_eq!(cooked.read_floats(2).len(), 24);
    for (position, colour) in cooked.read_floats(0).into_iter().zip(cooked.read_floats(2)) {
        assert_near(f64::from(colour), f64::from(position) + 0.5, 1e-2);
    }
}

#[test]
fn two_draco_streams_that_share_accessors_get_their_own() {
    let mut scene = draco_cube();
    let mut twin = scene.json["meshes"][0].clone();
    let view = &mut twin["primitives"][0]["extensions"][DRACO]["bufferView"];
    *view = scene.push("bufferViews", scene.json["bufferViews"][index(view)].clone()).into();
    let mesh = scene.push("meshes", twin);
    scene.root(json!({"name": "Twin", "mesh": mesh, "translation": [3, 0, 0]}));
    let (cooked, _) = cook_for_godot(&scene, DRACO);
    assert_eq!(cooked.json["meshes"][1]["primitives"][0]["attributes"]["POSITION"], 3);
}

#[test]
fn optional_draco_with_a_fallback_needs_nothing() {
    let mut scene = draco_cube_with_fallback();
    scene.declare(DRACO);
    let sandbox = Sandbox::with(&scene);
    assert!(sandbox.asset("model.glb").made_plain(&NoFiles, Target::Godot).unwrap().is_none());
    assert!(!sandbox.forge("cook model.glb -o out").exits(0).stderr.contains("Godot"));
}

#[test]
fn draco_that_lacks_an_attribute_is_an_error() {
    let mut scene = draco_cube();
    scene.json["meshes"][0]["primitives"][0]["extensions"][DRACO]["attributes"]["COLOR_0"] =
        9.into();
    let run = Sandbox::with(&scene).forge("cook model.glb -o out --target godot");
    run.exits(2).says("its Draco data has no COLOR_0");
}

#[test]
fn meshopt_is_decoded_and_its_fallback_buffer_goes() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let cube = props::cube();
        let mut scene = Scene::of("Cube", &cube);
        let positions: Vec<[f32; 3]> =
            cube.vertices.iter().map(|v| v.as_vec3().to_array()).collect();
        let stored = scene.view(&meshopt::encode_vertex_buffer(&positions).unwrap());
        let mut compressed = scene.json["bufferViews"][stored].clone();
        compressed["mode"] = json!("ATTRIBUTES");
        compressed["byteStride"] = json!(12);
        compressed["count"] = json!(8);
        scene.push(
            "buffers",
            json!({"byteLength": 96, "extensions": {extension: {"fallback": true}}}),
        );
        scene.json["bufferViews"][0]["buffer"] = json!(1);
        scene.json["bufferViews"][0]["extensions"] = json!({extension: compressed});
        require(&mut scene, extension);
        let (cooked, _) = cook_for_godot(&scene, extension);
        assert_eq!(cooked.read_floats(0), positions.as_flattened());
        assert!(!cooked.json.to_string().contains("meshopt"));
    }
}

#[test]
fn quantized_attributes_and_morph_targets_become_floats() {
    let cube = props::cube();
    let mut scene = Scene::of("Cube", &cube);
    let mut signed_bytes = |scale: f64, normalized: bool| {
        let vertex = |v: &DVec3| (v * scale).extend(0.0).to_array().map(|x| x as i8 as u8);
        let bytes: Vec<u8> = cube.vertices.iter().flat_map(vertex).collect();
        let accessor = scene.accessor(&bytes, 5120, "VEC3", 8);
        scene.json["accessors"][accessor]["normalized"] = normalized.into();
        scene.json["bufferViews"][accessor]["byteStride"] = json!(4);
        accessor
    };
    let positions = signed_bytes(4.0, false);
    let normals = signed_bytes(146.0, true);
    let offsets = signed_bytes(254.0, true);
    let unit_texels = scene.accessor(&[0; 32], 5123, "VEC2", 8);
    scene.json["accessors"][unit_texels]["normalized"] = json!(true);
    let whole_texels = scene.accessor(&[7, 0].repeat(16), 5123, "VEC2", 8);
    let primitive = &mut scene.json["meshes"][0]["primitives"][0];
    primitive["attributes"] = json!({
        "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": unit_texels, "TEXCOORD_1": whole_texels,
    });
    primitive["targets"] = json!([{"POSITION": offsets}]);
    require(&mut scene, QUANTIZATION);

    let (cooked, _) = cook_for_godot(&scene, QUANTIZATION);
    let accessors = &cooked.json["accessors"];
    for accessor in [positions, normals, offsets, whole_texels] {
        assert_eq!(accessors[accessor]["componentType"], FLOAT);
    }
    assert_eq!(accessors[unit_texels], scene.json["accessors"][unit_texels]);
    assert_eq!(accessors[positions]["max"], json!([2.0, 2.0, 2.0]));
    assert_eq!(accessors[offsets]["min"], json!([-1.0, -1.0, -1.0]));
    assert_eq!(cooked.read_floats(whole_texels), [7.0; 16]);
    assert_near(f64::from(cooked.read_floats(normals)[0].abs()), (1.0_f64 / 3.0).sqrt(), 1e-6);
}

#[test]
fn instances_become_children_that_morph_as_their_node_did() {
    let mut scene = Scene::of("Cubes", &props::cube());
    let places = scene.floats(&[0.0, 0.0, 0.0, 3.0, 0.0, 0.0], "VEC3");
    let scales = scene.floats(&[1.0, 1.0, 1.0, 2.0, -2.0, 2.0], "VEC3");
    let times = scene.floats(&[0.0, 1.0], "SCALAR");
    scene.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    scene.json["nodes"][0]["weights"] = json!([0]);
    scene.json["nodes"][0]["extras"] = json!({"kind": "stack"});
    scene.json["nodes"][0]["extensions"] =
        json!({INSTANCING: {"attributes": {"TRANSLATION": places, "SCALE": scales}}});
    let by_node = |node: usize| json!({"sampler": 0, "target": {"node": node, "path": "weights"}});
    let by_pointer = |node: usize| {
        let pointer =
            json!({"KHR_animation_pointer": {"pointer": format!("/nodes/{node}/weights")}});
        json!({"sampler": 0, "target": {"path": "pointer", "extensions": pointer}})
    };
    for channel in [by_node(0), by_pointer(0)] {
        let samplers = json!([{"input": times, "output": times}]);
        scene.push("animations", json!({"channels": [channel], "samplers": samplers}));
    }
    scene.declare(INSTANCING);

    let (Scene { json, .. }, asset) = cook_for_godot(&scene, INSTANCING);
    assert!(!json.to_string().contains(INSTANCING));
    assert!(json["nodes"][0]["mesh"].is_null() && json["nodes"][0]["weights"].is_null());
    assert_eq!(json["nodes"][0]["extras"]["kind"], "stack");
    for child in [1, 2] {
        assert_eq!(json["nodes"][child]["name"], "Cubes");
        assert_eq!(json["nodes"][child]["weights"], json!([0]));
    }
    assert_eq!(json["animations"][0]["channels"], json!([by_node(1), by_node(2)]));
    assert_eq!(json["animations"][1]["channels"], json!([by_pointer(1), by_pointer(2)]));
    assert_near(collider_surface(&asset).bounds().max.x, 4.0, 1e-3);
}

#[test]
fn a_required_look_becomes_optional_and_its_texture_gets_a_stand_in() {
    let mut scene = Scene::of("Cube", &props::cube());
    scene.json["images"] =
        json!([{"bufferView": scene.view(b"\0\0\0\0ftypavif"), "mimeType": "image/avif"}]);
    scene.json["textures"] = json!([{"extensions": {"EXT_texture_avif": {"source": 0}}}]);
    require(&mut scene, "EXT_texture_avif");
    let (Scene { json, .. }, _) = cook_for_godot(&scene, "EXT_texture_avif");
    assert!(json["extensionsUsed"].as_array().unwrap().contains(&json!("EXT_texture_avif")));
    assert_eq!(json["textures"][0]["extensions"], scene.json["textures"][0]["extensions"]);
    let stand_in = &json["images"][index(&json["textures"][0]["source"])];
    assert!(stand_in["uri"].as_str().unwrap().starts_with("data:image/png"));
    let run = Sandbox::with(&scene).forge("cook model.glb -o out --target godot");
    run.exits(0).says("/textures/0 has no image that Godot reads");
}

#[test]
fn an_unknown_required_extension_is_an_error_unless_it_leaves_geometry_alone() {
    let requiring = |extension| {
        let mut scene = Scene::of("Cube", &props::cube());
        require(&mut scene, extension);
        Sandbox::with(&scene)
    };
    for name in ["ACME_geometry_compression", "ACME_materials_displacement", "KHR_accessor_float64"]
    {
        for command in ["cook model.glb -o out", "audit model.glb", "measure model.glb"] {
            requiring(name).forge(command).exits(2).says(name);
        }
    }
    let harmless = [
        "ACME_materials_velvet",
        "EXT_lights_ies",
        "EXT_texture_avif",
        "KHR_animation_pointer",
        "KHR_audio_emitter",
        "KHR_physics_rigid_bodies",
        "KHR_xmp_json_ld",
        "OMI_collider",
        "VRMC_materials_mtoon",
    ];
    for name in harmless {
        requiring(name).forge("measure model.glb").exits(0);
    }
}
