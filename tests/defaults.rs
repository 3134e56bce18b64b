//! What a team gets that passes no special flag.

use forge_asset::physics::BodyKind;
use forge_fixtures::avatar::Figure;
use forge_fixtures::formats::fbx::Fbx;
use forge_fixtures::formats::{binary_stl, obj};
use forge_fixtures::{Scene, characters, levels, props, solids};
use glam::{DAffine3, DVec3, dvec3};
use serde_json::json;

use crate::support::{Sandbox, assert_near, collider_surface};

const IN_ROOM: DVec3 = dvec3(1.0, 1.5, 0.0);

fn fills_room(sandbox: &Sandbox, flags: &str) -> bool {
    let cooked = sandbox.cook(flags);
    let shapes = cooked.colliders.iter().map(|it| (&it.shape, it.world));
    forge_asset::measure::Collision::of(shapes, 0.01).holds(IN_ROOM)
}

#[test]
fn a_furnished_house_is_hollow_however_it_faces() {
    for mut house in solids::furnished_houses() {
        let sandbox = Sandbox::with(&house);
        assert!(!fills_room(&sandbox, "") && !fills_room(&sandbox, "--shape convex"));
        // Godot stops things at a triangle's front alone.
        let walls = collider_surface(&sandbox.cook(""));
        let faces_room =
            |face: &forge_geometry::Triangle| face.centre().x > 2.9 && face.normal().x < 0.0;
        assert!(walls.triangles().iter().any(faces_room));

        house.art("UBX_House_00", &solids::block(dvec3(-3.0, 0.0, -2.0), dvec3(3.0, 3.0, 2.0)));
        let verdict =
            Sandbox::with(&house).forge("audit model.glb --csv -").exits(1).row("check", "filled");
        assert_eq!(verdict.text("verdict"), "fail");
    }
}

#[test]
fn a_rule_says_what_a_shell_holds() {
    let [_, furnished, _] = solids::furnished_houses();
    let empty = Scene::of("House", &solids::block(dvec3(-3.0, 0.0, -2.0), dvec3(3.0, 3.0, 2.0)));
    for (scene, inside, is_solid) in [(&furnished, "solid", true), (&empty, "air", false)] {
        let sandbox = Sandbox::with(scene);
        assert_eq!(fills_room(&sandbox, ""), !is_solid);
        sandbox.write("forge.toml", format!("[[rule]]\nnodes = 'House'\ninside = '{inside}'"));
        assert_eq!(fills_room(&sandbox, ""), is_solid);
        sandbox.remove("forge.toml");
        sandbox.forge("audit out").exits(0);
        sandbox.forge("audit out --tolerance 1cm").exits(i32::from(is_solid));
    }
}

#[test]
fn a_covered_door_fails_with_no_ground_outside_and_a_fence_at_an_open_edge_does_not() {
    let walk = |art, collider| {
        let mut scene = Scene::default();
        scene.authored("House", &art, &collider);
        let rows = Sandbox::with(&scene)
            .forge("audit model.glb --walker 0.3x1.7 --csv -")
            .rows_where("check", "walk");
        rows[0].text("verdict").to_owned()
    };
    let cover = solids::block(dvec3(0.9, 0.0, 0.0), dvec3(2.1, 2.5, 0.2));
    assert_eq!(walk(solids::cottage(), props::joined([solids::cottage(), cover])), "fail");
    assert_eq!(walk(solids::cottage(), solids::cottage()), "pass");
    let deck = || levels::slab([-3.0, 3.0], 0.0);
    assert_eq!(
        walk(
            deck(),
            props::joined([deck(), solids::block(dvec3(2.9, 0.0, -2.0), dvec3(3.0, 2.0, 2.0))])
        ),
        "pass"
    );
}

#[test]
fn a_files_own_terms_excuse_no_closed_door_and_a_waiver_does() {
    for (art, flags) in [
        (props::wall(), "--hulls 1"),
        (props::wall(), "--tolerance 5m"),
        (solids::cottage(), "--hulls 1"),
    ] {
        let sandbox = Sandbox::with(&Scene::of("Wall", &art));
        sandbox.forge(&format!("cook model.glb -o out {flags}")).exits(0);
        sandbox.forge("audit out").exits(1).says("opening").says("it is closed");
        let waiver = "[[waiver]]\nfile = 'out/model.glb'\ncheck = 'opening'\nceiling = '1m'\nreason = 'It is far away'";
        sandbox.write("forge.toml", waiver);
        sandbox.forge("audit out").exits(0);
    }
    Sandbox::with(&Scene::of("Wall", &props::wall())).cook("--hulls 1 --body dynamic");
}

#[test]
fn a_bare_tolerance_beyond_the_model_is_an_error() {
    let sandbox = Sandbox::with(&Scene::of("Wall", &props::wall()));
    sandbox.forge("cook model.glb -o out --tolerance 5").exits(2).says("as in 5mm");
    sandbox.cook("--tolerance 0.005");
    sandbox.forge("audit out --tolerance 5").exits(2).says("as in 5mm");
    sandbox.write("forge.toml", "[defaults]\ntolerance = 5");
    sandbox.forge("cook model.glb -o out").exits(2).says("as in 5mm");
}

#[test]
fn open_art_has_one_mass_at_any_budget_and_any_way_up() {
    for is_double_sided in [false, true] {
        let mass = |turn: f64, flags: &str| {
            let mut scene =
                Scene::of("Bucket", &solids::bucket().transformed(DAffine3::from_rotation_x(turn)));
            scene.paint(0, json!({"doubleSided": is_double_sided}));
            Sandbox::with(&scene).cook(&format!("--body dynamic {flags}")).bodies[0].mass.unwrap()
        };
        let upright = mass(0.0, "--hulls 8");
        for (turn, flags) in
            [(0.0, "--hulls 1"), (std::f64::consts::PI, "--hulls 4"), (1.0, "--hulls 2")]
        {
            assert_near(mass(turn, flags), upright, 1e-4 * upright);
        }
    }
}

#[test]
fn a_mass_is_printed_measured_and_set() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    for (flags, mass, text) in [
        ("", 1000.0, "1000 kg"),
        (" --mass 2.5", 2.5, "2.50 kg"),
        (" --density 600", 600.0, "600 kg"),
    ] {
        sandbox
            .forge(&format!("cook model.glb -o out --body dynamic{flags}"))
            .exits(0)
            .says(&format!("Crate weighs {text}"));
        for command in ["measure out".into(), format!("measure model.glb --body dynamic{flags}")] {
            assert_near(
                sandbox
                    .forge(&format!("{command} --csv -"))
                    .row("quantity", "mass")
                    .number("value"),
                mass,
                1e-6,
            );
        }
    }
}

#[test]
fn an_unlikely_unit_or_axis_and_an_idle_flag_are_said() {
    let part = props::cuboid(DVec3::splat(60.0), DVec3::ZERO);
    let sandbox = Sandbox::holding(vec![
        ("part.stl", binary_stl("", &part)),
        ("block.obj", obj("Block", &part).into()),
        ("hall.obj", obj("Hall", &props::cuboid(DVec3::splat(600.0), DVec3::ZERO)).into()),
        ("table.obj", obj("Table", &props::cuboid(DVec3::ONE, DVec3::Z / 2.0)).into()),
        ("crate.glb", Scene::of("Crate", &props::cube()).glb()),
    ]);
    for (flags, text) in [
        ("table.obj", "stands on the plane z = 0, but was read with Y up; pass `--up z`"),
        (
            "part.stl",
            "large for an STL file; if that is wrong, say how long one unit of the file is, as in `--unit 1mm`",
        ),
        ("block.obj --body dynamic", "large for a dynamic body"),
        ("hall.obj", "large for a file that states no unit"),
        ("crate.glb --unit 1mm", "--unit has no effect"),
        ("crate.glb --mass 2", "--mass has no effect"),
        ("crate.glb --max-slope 30", "--max-slope has no effect"),
        ("crate.glb --vary drag", "--vary has no effect"),
    ] {
        // The second is up to date.
        for _ in 0..2 {
            sandbox.forge(&format!("cook {flags} -o out")).exits(0).says(text);
        }
    }
    for flags in [
        "part.stl --unit 1mm --body dynamic --mass 2",
        "block.obj",
        "table.obj --up z",
        "table.obj --up y",
    ] {
        assert!(
            !sandbox.forge(&format!("cook {flags} -o out")).exits(0).stderr.contains("warning")
        );
    }
    sandbox.forge("audit out/crate.glb --speed 2").exits(0).says("--speed has no effect");
    sandbox
        .forge("cook crate.glb -o out --walker 0.3x1.7 --stairs ramp")
        .exits(0)
        .says("no flight of stairs");

    sandbox.write("forge.toml", "[defaults]\nunit = \"cm\"\n");
    let size = sandbox.forge("measure hall.obj --csv -").exits(0).rows_where("quantity", "max_x");
    assert_eq!(size[0].number("value"), 3.0);
}

#[test]
fn authored_hulls_go_into_a_dynamic_body_and_come_out_again() {
    let halves = [-0.25, 0.25].map(|x| props::cuboid(dvec3(0.5, 1.0, 1.0), DVec3::X * x));
    for names in [["UCX_Crate_00", "UCX_Crate_01"], ["Crate-convcolonly", "Crate-colonly.001"]] {
        let mut scene = Scene::of("Crate", &props::cube());
        names.iter().zip(&halves).for_each(|(name, half)| _ = scene.art(name, half));
        let sandbox = Sandbox::with(&scene);
        let cooked = sandbox.cook("--body dynamic");
        assert_eq!((cooked.colliders.len(), cooked.pieces.len()), (2, 1));
        assert!(
            cooked
                .colliders
                .iter()
                .all(|it| cooked.body_of(it.node).unwrap().kind == BodyKind::Dynamic)
        );
        assert_near(cooked.bodies[0].mass.unwrap(), 1000.0, 1e-6);
        sandbox.forge("audit out --target godot").exits(0);

        sandbox.forge("cook out/model.glb -o again").exits(0);
        assert_eq!(
            Scene::from_glb(&sandbox.read("again/model.glb")).json["nodes"],
            scene.json["nodes"]
        );
    }
}

#[test]
fn a_concave_authored_mesh_gives_way_to_convex_parts() {
    let mut scene = Scene::default();
    scene.authored("Chair", &props::chair(), &props::wall());
    let cooked = Sandbox::with(&scene).cook("--body dynamic");
    assert!(cooked.colliders.iter().all(|it| !it.is_authored() && it.shape.name() != "mesh"));
}

#[test]
fn the_advice_on_a_rigid_prop_with_a_hull_under_it_works() {
    let mut scene = Scene::of("Barrel-rigid", &props::cube());
    let hull = scene.mesh(&props::cube());
    scene.child(0, json!({"name": "Hull-convcolonly", "mesh": hull}));
    let sandbox = Sandbox::with(&scene);
    let failures = sandbox
        .forge("audit model.glb --target godot --csv -")
        .exits(1)
        .rows_where("verdict", "fail");
    assert!(
        failures.iter().all(|row| row.text("fix").starts_with("run `forge cook`")),
        "{failures:?}"
    );
    sandbox.cook("");
    sandbox.forge("audit out --target godot").exits(0);
}

#[test]
fn rigid_meshes_under_bones_are_the_character_and_scenery_is_none() {
    let sandbox = Sandbox::with(&characters::clockwork_beast());
    assert_eq!(sandbox.cook("--shape bones").colliders.len(), 12);
    sandbox.forge("audit out --tolerance 8cm --target godot").exits(0);
    sandbox.write("crate.glb", Scene::of("Crate", &props::cube()).glb());
    sandbox.forge("cook crate.glb -o out --shape bones").exits(2).says("no skeleton");
}

#[test]
fn a_hidden_fbx_node_stays_hidden() {
    let mut fbx = Fbx::new(&[("UnitScaleFactor", &[100.0])]);
    let cube = fbx.geometry(&props::cube());
    fbx.node("Shown", Fbx::ROOT, &[cube], &[]);
    let hidden = fbx.node("Hidden", Fbx::ROOT, &[cube], &[("Visibility", &[0.0])]);
    fbx.node("Child", hidden, &[cube], &[]);
    let sandbox = Sandbox::holding(vec![("model.fbx", fbx.binary())]);
    sandbox.forge("cook model.fbx -o out").exits(0);
    let cooked = sandbox.asset("out/model.glb");
    assert_eq!((cooked.pieces.len(), cooked.colliders.len()), (1, 1));
    let nodes = &Scene::from_glb(&sandbox.read("out/model.glb")).json["nodes"];
    assert_eq!(nodes[1]["extensions"]["KHR_node_visibility"]["visible"], false);
}

#[test]
fn what_needs_gltf_2_1_is_refused_by_name_and_an_empty_scene_is_said() {
    let with = |pointer: &str, key: &str, value| {
        let mut scene = Scene::of("Floor", &props::cube());
        scene.json.pointer_mut(pointer).unwrap()[key] = value;
        Sandbox::with(&scene).forge("cook model.glb -o out")
    };
    with("/asset", "minVersion", json!("2.1")).exits(2).says("glTF 2.1");
    with("/nodes/0", "externalAsset", json!(0)).exits(2).says("externalAsset");
    with("/asset", "version", json!("2.1")).exits(0);
    with("/scenes/0", "nodes", json!([])).exits(0).says("it gets no collider");
}

#[test]
fn convex_objects_of_an_obj_are_hulls() {
    let parts = [-0.2, 0.2].map(|x| props::cuboid(dvec3(0.6, 1.0, 1.0), DVec3::X * x));
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    let text = obj("parts", &props::joined(parts));
    sandbox.write("parts.obj", text);
    assert_eq!(
        sandbox
            .forge("audit model.glb --collider parts.obj --csv -")
            .exits(0)
            .row("check", "hull_size")
            .number("value"),
        8.0
    );
}

#[test]
fn a_licence_against_changes_gets_one_warning() {
    let hub = "https://example.invalid/terms?modification=disallow";
    for (mut scene, pointer, key, value, warnings) in [
        (Figure::bare().vrm1(), "/extensions/VRMC_vrm/meta", "modification", "prohibited", 1),
        (
            Figure::bare().vrm1(),
            "/extensions/VRMC_vrm/meta",
            "modification",
            "allowModification",
            0,
        ),
        (Figure::bare().vrm0(), "/extensions/VRM/meta", "licenseName", "CC_BY_ND", 1),
        (Figure::bare().vrm0(), "/extensions/VRM/meta", "otherPermissionUrl", hub, 1),
    ] {
        scene.json.pointer_mut(pointer).unwrap()[key] = value.into();
        let run = Sandbox::with(&scene).forge("cook model.glb -o out").exits(0);
        assert_eq!(
            run.stderr.matches(&format!("`meta.{key}`")).count(),
            warnings,
            "{}",
            run.stderr
        );
    }
}
