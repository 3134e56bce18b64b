//! No command replaces a file that forge did not write.

use std::fs;

use forge_fixtures::formats::obj;
use forge_fixtures::{Scene, props, robots};

use crate::support::Sandbox;

fn artists_model() -> Vec<u8> {
    Scene::of("Mug", &props::mug()).glb()
}

#[test]
fn an_artists_model_is_neither_replaced_nor_pruned() {
    let sandbox = Sandbox::holding(vec![
        ("s/mug.obj", obj("Mug", &props::cube()).into()),
        ("s/mug.glb", artists_model()),
    ]);
    sandbox
        .forge("cook s/mug.obj -o s")
        .exits(2)
        .says("s/mug.glb is there already")
        .says("--overwrite");
    fs::rename(sandbox.path("s/mug.obj"), sandbox.path("s/cube.obj")).unwrap();
    sandbox.forge("cook s/cube.obj -o s --prune").exits(0);
    assert_eq!(sandbox.read("s/mug.glb"), artists_model());

    // A receipt does not make an artist's file forge's.
    sandbox.write("s/cube.glb", artists_model());
    sandbox.forge("cook s/cube.obj -o s").exits(2);
    sandbox.forge("cook s/cube.obj -o s --overwrite").exits(0);
    sandbox.write("s/cube.glb", artists_model());
    sandbox.write("forge.toml", "[defaults]\noverwrite = true");
    sandbox.forge("cook s/cube.obj -o s").exits(0);
    sandbox.forge("cook s/mug.glb -o s --overwrite").exits(2).says("is an input");
}

#[test]
fn a_checkout_without_receipts_still_cooks() {
    let mut authored = Scene::default();
    authored.authored("Crate", &props::cube(), &props::cube());
    for target in ["", " --target godot", " --target unreal", " --target mujoco", " --target urdf"]
    {
        let sandbox = Sandbox::holding(robots::arm());
        let write_models = |size: f64| {
            sandbox.write(
                "arm/crate.glb",
                Scene::of("Crate", &props::cuboid(glam::DVec3::splat(size), glam::DVec3::ZERO))
                    .glb(),
            );
            sandbox.write(
                "arm/wall.glb",
                Scene::of(
                    "Wall",
                    &props::wall()
                        .transformed(glam::DAffine3::from_scale(glam::DVec3::splat(size))),
                )
                .glb(),
            );
            let mut authored = authored.clone();
            authored.json["nodes"][0]["extras"] = serde_json::json!({"size": size});
            sandbox.write("arm/authored.glb", authored.glb());
        };
        write_models(1.0);
        sandbox.forge(&format!("cook arm -o out{target}")).exits(0);
        fs::remove_dir_all(sandbox.path("out/.forge")).unwrap();
        write_models(2.0);
        sandbox
            .forge(&format!("cook arm -o out{target} --tolerance 2mm"))
            .exits(0)
            .says(" 0 up to date");
    }
}

#[test]
fn a_hand_written_description_beside_a_cooked_model_stays() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    sandbox.forge("cook model.glb -o out").exits(0);
    sandbox.write("out/model.xml", "<mujoco/>");
    sandbox.forge("cook model.glb -o out --target mujoco").exits(2).says("out/model.xml");
    assert_eq!(sandbox.text("out/model.xml"), "<mujoco/>");
}

#[test]
fn a_report_replaces_only_a_report_of_its_kind() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    let commands = [
        "cook model.glb -o out --body dynamic --depfile",
        "cook model.glb -o out --body dynamic --html",
        "audit out --csv",
        "audit out --html",
        "audit out --junit",
        "measure model.glb --csv",
        "baseline out --update --junit",
        "sim out/model.glb --frames 2 --csv",
        "sim out/model.glb --frames 2 --glb",
    ];
    for command in commands {
        sandbox.write("report", "");
        sandbox.forge(&format!("{command} report")).exits(0);
        sandbox.forge(&format!("{command} report")).exits(0);
        for foreign in [b"all:\n\tforge cook\n".to_vec(), artists_model()] {
            sandbox.write("report", &foreign);
            sandbox.forge(&format!("{command} report")).exits(2).says("--overwrite");
            assert_eq!(sandbox.read("report"), foreign, "{command}");
        }
        sandbox.forge(&format!("{command} report --overwrite")).exits(0);
    }
    sandbox
        .forge("audit --html out/model.glb model.glb")
        .exits(2)
        .says("out/model.glb is there already");
    sandbox.forge("audit out --csv both --junit both").exits(2).says("two reports");
    sandbox
        .forge("audit model.glb --collider out/model.glb --csv out/model.glb --overwrite")
        .exits(2)
        .says("is an input");
}

#[test]
fn a_file_in_a_records_place_stays() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    sandbox.write("baselines/model.glb.baseline", "my notes");
    sandbox.forge("baseline model.glb --update").exits(2).says("--overwrite");
    sandbox.write("baselines/model.glb.baseline", "forge-baseline 1\n<<<<<<< HEAD");
    sandbox.forge("baseline model.glb --update").exits(0).says("damaged");
}

#[test]
fn a_usage_error_writes_nothing() {
    let sandbox = Sandbox::with(&Scene::of("Crate", &props::cube()));
    for (flags, text) in [
        ("--tolerance 5 mm", "as in 5mm"),
        ("--tolerance 0.5 %", "as in 5%"),
        ("--vary center drag", "repeat the flag"),
        ("--shape track", "needs the radius"),
        ("--shape mesh --hulls 2", "both asked for"),
    ] {
        sandbox
            .forge(&format!("cook model.glb -o out --depfile out.d {flags}"))
            .exits(2)
            .says(text);
        assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1, "{flags}");
    }
}
