//! What a studio's own pipeline gets back: FBX, colliders alone, and names for Unreal and Unity.

use forge_asset::Shape;
use forge_fixtures::formats::fbx::Fbx;
use forge_fixtures::formats::images::png;
use forge_fixtures::solids::block;
use forge_fixtures::{Scene, levels, props};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near};

/// A wall on a turned and scaled parent, with a pivot, a geometric transform and a texture.
fn placed_wall(settings: &[(&'static str, &[f64])]) -> Fbx {
    let mut fbx = Fbx::new(settings);
    let group = fbx.node(
        "Group",
        Fbx::ROOT,
        &[],
        &[("Lcl Rotation", &[10.0, 20.0, 30.0]), ("Lcl Scaling", &[100.0; 3])],
    );
    let (geometry, material) = (fbx.geometry(&props::wall()), fbx.material("Brick", &[]));
    fbx.texture(material, "maps/brick.png", &[]);
    let place: &[(&str, &[f64])] = &[
        ("RotationPivot", &[1.0, 0.0, 0.0]),
        ("Lcl Rotation", &[0.0, 40.0, 0.0]),
        ("GeometricTranslation", &[0.0, 0.0, 2.0]),
    ];
    fbx.node("Wall", group, &[geometry, material], place);
    fbx
}

#[test]
fn an_fbx_comes_back_as_it_was_with_colliders_that_a_second_cook_replaces() {
    for settings in [Fbx::CENTIMETRES_Y_UP, Fbx::METRES_Z_UP] {
        let fbx = placed_wall(settings);
        for (source, target) in [(fbx.binary(), "unreal"), (fbx.text().into(), "unity")] {
            let sandbox =
                Sandbox::holding(vec![("in/a.fbx", source), ("in/maps/brick.png", png())]);
            let cook = |from: &str, to: &str, flags: &str| {
                sandbox
                    .forge(&format!("cook {from} -o {to} --format fbx --target {target} {flags}"))
            };
            cook("in", "out", "--hulls 5").exits(0);
            sandbox.forge(&format!("audit out --target {target} --tolerance 0.1%")).exits(0);
            assert!(sandbox.read("out/maps/brick.png") == png());
            cook("in", "one", "--hulls 1").exits(0);
            cook("one", "again", "--hulls 5").exits(0);
            assert!(sandbox.read("again/a.fbx") == sandbox.read("out/a.fbx"));

            for folder in ["in", "out"] {
                sandbox.forge(&format!("cook {folder} -o glb_{folder} --hulls 1")).exits(0);
            }
            assert!(sandbox.read("glb_in/a.glb") == sandbox.read("glb_out/a.glb"));
            std::fs::remove_dir_all(sandbox.path("out/.forge")).unwrap();
            cook("in", "out", "--hulls 2").exits(0);
            sandbox.write("theirs/a.fbx", placed_wall(&[]).binary());
            cook("in", "theirs", "--hulls 2").exits(2).says("--overwrite");
        }
    }
}

#[test]
fn only_an_fbx_comes_back_whole() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    sandbox.forge("cook model.glb -o out --format fbx").exits(2).says("--colliders-only");
}

#[test]
fn colliders_alone_are_audited_beside_their_sources_and_go_stale() {
    for format in ["glb", "fbx"] {
        let sandbox = Sandbox::holding(vec![
            ("in/sub/wall.fbx", placed_wall(Fbx::CENTIMETRES_Y_UP).binary()),
            ("in/scan.glb", Scene::of("Scan", &props::scan(5000)).glb()),
        ]);
        sandbox
            .forge(&format!("cook in -o out --colliders-only --format {format} --tolerance 3%"))
            .exits(0);
        let alone = format!("out/scan.collider.{format}");
        assert!(3 * sandbox.read(&alone).len() < sandbox.read("in/scan.glb").len());
        sandbox.forge("audit in --collider out").exits(0).says("2 of 2 files pass");
        sandbox.forge(&format!("audit in/scan.glb --collider {alone}")).exits(0);
        sandbox.write("forge.toml", format!("inputs = ['in']\noutput = 'out'\n[defaults]\ncolliders_only = true\nformat = '{format}'\ntolerance = '3%'"));
        sandbox.forge("cook").exits(0);
        sandbox.forge("audit").exits(0).says("2 of 2 files pass");

        sandbox.write("in/scan.glb", Scene::of("Scan", &props::scan(4000)).glb());
        let rows =
            sandbox.forge("audit in --collider out --csv -").exits(1).rows_where("check", "stale");
        assert_eq!(Vec::from_iter(rows.iter().map(|it| it.text("verdict"))), ["fail", "pass"]);
        sandbox.remove(&alone);
        sandbox.forge("audit in --collider out").exits(2).says("has no colliders at");
    }
}

#[test]
fn a_skinned_fbx_keeps_its_skin_its_take_and_its_uv_sets() {
    let mut fbx = Fbx::new(Fbx::CENTIMETRES_Y_UP);
    let limb = |from: f64| block(dvec3(-10.0, from, -10.0), dvec3(10.0, from + 50.0, 10.0));
    let geometry = fbx.geometry(&props::joined([limb(0.0), limb(50.0)]));
    fbx.uv_set(0, [0.0, 0.0]);
    fbx.uv_set(1, [0.25, 0.125]);
    fbx.node("Skin", Fbx::ROOT, &[geometry], &[]);
    let lower = fbx.node("Lower", Fbx::ROOT, &[], &[]);
    let upper = fbx.node("Upper", lower, &[], &[("Lcl Translation", &[30.0, 50.0, 0.0])]);
    let vertices = Vec::from_iter(0..16);
    fbx.skin(geometry, &[(lower, &vertices[..8], 0.0), (upper, &vertices[8..], 50.0)]);
    let layer = fbx.take("Reach");
    fbx.animate(layer, upper, "Lcl Translation", [dvec3(30.0, 50.0, 0.0), dvec3(30.0, 80.0, 0.0)]);
    let sandbox = Sandbox::holding(vec![("a.fbx", fbx.binary())]);
    sandbox
        .forge("cook a.fbx -o out --shape bones --body dynamic")
        .exits(0)
        .says("ragdoll of 2 bodies");
    assert_near(sandbox.asset("out/a.glb").bounds().max.x, 0.4, 1e-6);

    let cooked = Scene::from_glb(&sandbox.read("out/a.glb"));
    let floats =
        |accessor: &serde_json::Value| cooked.read_floats(accessor.as_u64().unwrap() as usize);
    assert_eq!(
        floats(&cooked.json["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_1"])[..2],
        [0.25, 0.875]
    );
    let keys = floats(&cooked.json["animations"][0]["samplers"][0]["output"]);
    assert_eq!(keys[keys.len() - 3..], [0.3, 0.8, 0.0]);
}

fn with_collider(art: &Mesh, name: &str, collider: &Mesh) -> Sandbox {
    let mut scene = Scene::of("Art", art);
    scene.art(name, collider);
    Sandbox::with(&scene)
}

#[test]
fn the_engine_check_reads_names_and_shapes_as_unreal_does() {
    let audit = |sandbox: Sandbox| sandbox.forge("audit model.glb --target unreal");
    let posts =
        props::joined([-1.0, 1.0].map(|x| props::cuboid(dvec3(0.2, 2.0, 0.2), DVec3::X * x)));
    audit(with_collider(&posts, "UCX_Art", &posts)).exits(1).says("become one hull");
    audit(with_collider(&props::ramp(), "UBX_Art_00", &props::ramp())).exits(1).says("is no box");
    for name in ["UCX_Art_top", "UCX_Art.001", "UBX_Art"] {
        audit(with_collider(&props::cube(), name, &props::cube())).exits(0);
    }
}

#[test]
fn for_unreal_node_and_mesh_bear_one_name_and_places_are_in_the_vertices() {
    let mut scene = Scene::default();
    let mesh = scene.mesh(&levels::doorway(1.0, 2.0));
    scene.json["meshes"][mesh]["name"] = "Door".into();
    scene.root(json!({"mesh": mesh, "translation": [5, 0, 0]}));
    let sandbox = Sandbox::with(&scene);
    sandbox.cook("--target unreal");
    sandbox.forge("audit out --target unreal").exits(0);
    let cooked = Scene::from_glb(&sandbox.read("out/model.glb")).json;
    assert!(cooked["nodes"][0]["name"] == "Door" && cooked["nodes"].as_array().unwrap().len() > 3);
    for node in cooked["nodes"].as_array().unwrap() {
        assert_eq!(node["translation"][0].as_f64(), Some(5.0));
        assert_eq!(cooked["meshes"][node["mesh"].as_u64().unwrap() as usize]["name"], node["name"]);
    }
}

#[test]
fn spheres_and_capsules_are_named_and_read_back_as_themselves() {
    let capsule = Primitive::Capsule { height: 1.0, radius_bottom: 0.2, radius_top: 0.2 };
    for (primitive, name) in
        [(Primitive::Sphere { radius: 0.3 }, "USP_Art_00"), (capsule, "UCP_Art_00")]
    {
        let art = primitive.tessellate(2e-4).0.transformed(DAffine3::from_rotation_z(0.5));
        for target in ["unreal", "unity"] {
            let sandbox = Sandbox::with(&Scene::of("Art", &art));
            let cooked = sandbox.cook(&format!("--target {target} --body dynamic"));
            let [collider] = &cooked.colliders[..] else { panic!("{}", cooked.colliders.len()) };
            assert!(
                matches!(collider.shape, Shape::Primitive(it) if it.name() == primitive.name())
            );
            assert_eq!(collider.label, name);
            let has_body = cooked.nodes.iter().any(|it| it.name.starts_with("UBODY_dynamic_1"));
            assert_eq!(has_body, target == "unity");
        }
    }
}

#[test]
fn unity_reads_no_collider_that_has_no_name_for_it() {
    let sandbox = Sandbox::with(&Scene::of("Wall", &props::wall()));
    for (target, status) in [("gltf", 1), ("godot", 1), ("unity", 0)] {
        sandbox.cook(&format!("--target {target}"));
        sandbox.forge("audit out --target unity").exits(status);
    }
}
