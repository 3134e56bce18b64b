//! `forge sim` on avatars.

use forge_fixtures::Scene;
use forge_fixtures::avatar::{Capsule, Figure, clip, walk};
use glam::{DQuat, DVec3, dvec3};
use serde_json::json;

use crate::support::{FORGE, Row, Run, Sandbox, assert_near};

fn stage(avatar: &Scene) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", avatar.glb());
    sandbox.write("walk.vrma", walk(&Figure::bare()).glb());
    sandbox
}

fn play(avatar: &Scene, flags: &str) -> Run {
    stage(avatar).forge(&format!("sim a.vrm --csv - {flags}")).exits(0)
}

fn last(run: &Run, name: &str) -> Row {
    run.rows_where("name", name).pop().unwrap()
}

/// The farthest apart that two traces put a node that both have, the second mirrored by `facing`.
fn gap(first: &Run, second: &Run, facing: f64) -> f64 {
    let key = |row: &Row| (row.text("frame").to_owned(), row.text("name").to_owned());
    let points: std::collections::BTreeMap<_, _> =
        second.rows().iter().map(|row| (key(row), row.point())).collect();
    let gaps = first.rows().into_iter().filter_map(|row| {
        Some(row.point().distance(points.get(&key(&row))? * dvec3(facing, 1.0, facing)))
    });
    gaps.reduce(f64::max).unwrap()
}

#[test]
fn both_versions_and_any_rest_rotations_play_alike() {
    let mut figure = Figure::default();
    let off_centre = dvec3(0.05, 1.22, 0.07);
    figure.colliders =
        vec![Capsule { bone: figure.bone("chest"), ends: [off_centre; 2], radius: 0.09 }];
    figure.springs.iter_mut().for_each(|spring| spring.colliders = vec![0]);
    let turned = Figure { has_turned_bones: true, ..figure.clone() };
    for motion in ["--clip walk.vrma --frames 40", "--pose arms-crossed --frames 40"] {
        let plain = play(&figure.vrm1(), motion);
        assert!(gap(&plain, &play(&figure.vrm0(), motion), -1.0) < 1e-4);
        assert!(gap(&plain, &play(&turned.vrm1(), motion), 1.0) < 1e-4);
        assert!(last(&plain, "HairFrontL_3").point().distance(off_centre) < 0.15);
    }
    let rest = play(&figure.vrm0(), "--frames 30");
    assert!(
        last(&rest, "HairFrontL_3").point().z < -0.14,
        "the collider must push the hair forward"
    );
}

#[test]
fn a_clip_is_retargeted_from_any_skeleton() {
    let mut small = Figure { has_turned_bones: true, ..Figure::bare() };
    small.bones.iter_mut().for_each(|bone| bone.position *= 0.5);
    let lift = clip(&small, |time| {
        (DVec3::Z * 0.1 * time, vec![("leftUpperArm", DVec3::Z * 180.0 * time)])
    });
    let sandbox = stage(&Figure::bare().vrm1());
    sandbox.write("lift.vrma", lift.glb());
    let run = sandbox.forge("sim a.vrm --clip lift.vrma --frames 45 --hz 30 --csv -").exits(0);
    assert!(last(&run, "leftHand").point().abs_diff_eq(dvec3(0.15, 1.8, 0.1), 1e-5));
}

#[test]
fn a_named_pose_is_reached_evenly_in_half_a_second() {
    let run = play(&Figure::bare().vrm0(), "--pose seated --frames 40");
    let knees = run.rows_where("name", "leftLowerLeg");
    for (frame, degrees) in [(0, 0.0_f64), (10, 30.0), (30, 90.0), (40, 90.0)] {
        assert_near(knees[frame].number("z"), -0.39 * degrees.to_radians().sin(), 1e-5);
    }
}

#[test]
fn one_step_follows_the_specification() {
    let mut figure = Figure::bare();
    let spring = figure.add_hair("Rod", &[dvec3(0.0, 2.0, 0.0), dvec3(0.1, 2.0, 0.0)], &[]);
    (spring.stiffness, spring.gravity) = (3.0, 1.2);
    let tips = play(&figure.vrm1(), "--frames 2").rows_where("name", "Rod_1");
    let (rest, pull) = (DVec3::X * 0.1, dvec3(3.0, -1.2, 0.0) / 60.0);
    let first = (rest + pull).normalize() * 0.1;
    let second = (first + (first - rest) * 0.6 + pull).normalize() * 0.1;
    assert!(tips[2].point().abs_diff_eq(second + DVec3::Y * 2.0, 1e-6));
}

#[test]
fn constraints_resolve_on_this_frames_pose() {
    let run = play(
        &Figure { has_turned_bones: true, ..Figure::bare() }.vrm1(),
        "--clip walk.vrma --frames 14 --hz 56",
    );
    let turn = |name: &str| {
        let rows = run.rows_where("name", name);
        let rotation = |row: &Row| {
            DQuat::from_array(["qx", "qy", "qz", "qw"].map(|column| row.number(column)))
        };
        rotation(&rows[14]) * rotation(&rows[0]).inverse()
    };
    assert_near(turn("Twist_left").angle_between(turn("leftLowerArm")).to_degrees(), 40.0, 0.3);
    assert_near(turn("Elbow_left").angle_between(turn("leftUpperArm")).to_degrees(), 20.0, 0.1);
    let arm = last(&run, "leftLowerArm").point() - last(&run, "Sleeve_left").point();
    assert!((turn("Sleeve_left") * DVec3::X).abs_diff_eq(arm.normalize(), 1e-4));
}

#[test]
fn extended_colliders_replace_their_decoys() {
    let tip = |shape| {
        let mut figure = Figure::bare();
        figure.colliders = vec![Capsule { bone: 0, ends: [DVec3::ZERO; 2], radius: 0.0 }];
        figure.add_hair("Rod", &[dvec3(0.0, 2.0, 0.0), dvec3(0.3, 2.0, 0.0)], &[0]).gravity = 3.0;
        let mut scene = figure.vrm1();
        scene.json["extensions"]["VRMC_springBone"]["colliders"][0]["extensions"] =
            json!({"VRMC_springBone_extended_collider": {"specVersion": "1.0", "shape": shape}});
        last(&play(&scene, "--frames 90"), "Rod_1").point()
    };
    assert_near(
        tip(json!({"plane": {"offset": [0, 1.95, 0], "normal": [0, 1, 0]}})).y,
        1.954,
        0.002,
    );
    let held = tip(json!({"sphere": {"offset": [0.3, 2, 0], "radius": 0.05, "inside": true}}));
    assert_near(held.distance(dvec3(0.3, 2.0, 0.0)), 0.046, 0.002);
}

#[test]
fn segments_catch_a_collider_between_two_joints() {
    let mut figure = Figure::bare();
    figure.colliders = vec![Capsule {
        bone: 0,
        ends: [dvec3(0.15, 1.9, -1.0), dvec3(0.15, 1.9, 1.0)],
        radius: 0.03,
    }];
    let rod = figure.add_hair("Rod", &[dvec3(0.0, 2.0, 0.0), dvec3(0.3, 2.0, 0.0)], &[0]);
    (rod.gravity, rod.stiffness) = (0.4, 0.0);
    assert!(last(&play(&figure.vrm1(), "--frames 90"), "Rod_1").number("y") < 1.75);
    assert!(last(&play(&figure.vrm1(), "--frames 90 --segments"), "Rod_1").number("y") > 1.8);
}

#[test]
fn every_branch_of_a_0x_chain_sways() {
    let mut figure = Figure::default();
    let fork = figure.add_bone("Fork", Some(figure.bone("HairBack_0")), dvec3(0.1, 1.5, -0.15));
    figure.add_bone("ForkTip", Some(fork), dvec3(0.2, 1.5, -0.15));
    figure.springs[2].gravity = 1.0;
    let run = play(&figure.vrm0(), "--frames 60");
    assert!(last(&run, "ForkTip").number("y") < last(&run, "Fork").number("y") - 0.05);
}

#[test]
fn a_chain_with_a_center_far_from_the_origin_starts_still() {
    let mut figure = Figure::default();
    figure.springs.iter_mut().for_each(|spring| spring.center = Some(0));
    let mut scene = figure.vrm1();
    scene.json["nodes"][0]["translation"] = json!([100, 0, 0]);
    let tips = play(&scene, "--frames 1").rows_where("name", "HairBack_3");
    assert!(tips[0].number("x") > 99.0 && tips[0].point().distance(tips[1].point()) < 1e-4);
}

#[test]
fn bad_entries_are_skipped_with_their_pointers() {
    let mut scene = Figure::default().vrm1();
    let springs = &mut scene.json["extensions"]["VRMC_springBone"];
    springs["colliders"][0]["node"] = json!(-1);
    springs["springs"][1]["joints"] = json!([]);
    springs["springs"][2] = springs["springs"][0].clone();
    let [left, right] = ["Elbow_left", "Elbow_right"].map(|name| Figure::bare().bone(name));
    for (node, source) in [(left, right), (right, left)] {
        scene.json["nodes"][node]["extensions"]["VRMC_node_constraint"]["constraint"]["rotation"]
            ["source"] = json!(source);
    }
    let run =
        play(&scene, "--frames 2").says("/extensions/VRMC_springBone/colliders/0/node is skipped");
    run.says("springs/1 is skipped")
        .says("springs/2/joints/0 is skipped")
        .says("cycle")
        .says("Elbow_right");
}

#[test]
fn too_few_inverse_bind_matrices_are_named() {
    let mut scene = Figure::default().vrm1();
    scene.json["accessors"][0]["count"] = json!(3);
    stage(&scene).forge("sim a.vrm").exits(2).says("only 3 inverse bind matrices");
}

#[test]
fn a_clip_whose_hips_rest_at_the_origin_plays_with_a_warning() {
    let mut sunken = Figure::bare();
    sunken.bones.iter_mut().for_each(|bone| bone.position.y -= 0.9);
    sunken.bones[0].position = DVec3::ZERO;
    let sandbox = stage(&Figure::bare().vrm1());
    sandbox.write("walk.vrma", walk(&sunken).glb());
    let run = sandbox
        .forge("sim a.vrm --clip walk.vrma --frames 15 --csv -")
        .exits(0)
        .says("hips rest at the origin");
    assert_near(last(&run, "hips").number("y"), 0.84, 0.002);
}

#[test]
fn the_baked_file_repeats_the_trace() {
    let figure = Figure { has_turned_bones: true, ..Figure::default() };
    let sandbox = stage(&figure.vrm1());
    let run =
        sandbox.forge("sim a.vrm --clip walk.vrma --frames 20 --csv - --glb baked.glb").exits(0);
    let mut baked = Scene::from_glb(&sandbox.read("baked.glb"));
    let animation = baked.json["animations"][0].clone();
    for (channel, sampler) in animation["channels"]
        .as_array()
        .unwrap()
        .iter()
        .zip(animation["samplers"].as_array().unwrap())
    {
        let (node, path) = (
            channel["target"]["node"].as_u64().unwrap(),
            channel["target"]["path"].as_str().unwrap(),
        );
        let values = baked.read_floats(sampler["output"].as_u64().unwrap() as usize);
        baked.json["nodes"][node as usize][path] = json!(values[values.len() / 21 * 20..]);
    }
    let posed = Sandbox::with(&baked).asset("model.glb");
    for row in run.rows_where("frame", "20") {
        assert!(
            posed.nodes[row.number("node") as usize].world.translation.distance(row.point()) < 1e-5
        );
    }
}

#[test]
fn the_gpu_back_end_names_its_device_or_its_absence() {
    let sandbox = stage(&Figure::default().vrm1());
    let without_device = |backend| {
        let mut command = sandbox.command(FORGE);
        Run::from(
            command
                .env("WGPU_BACKEND", "noop")
                .args(["sim", "a.vrm", "--backend", backend])
                .output()
                .unwrap(),
        )
    };
    without_device("gpu").exits(2).says("no GPU device");
    without_device("cpu").exits(0).says("300 frames");
    if forge_fixtures::gpu_tests_are_wanted() {
        let gpu = sandbox
            .forge("sim a.vrm --clip walk.vrma --frames 60 --csv - --backend gpu")
            .exits(0)
            .says("springs run on");
        assert!(
            gap(&gpu, &sandbox.forge("sim a.vrm --clip walk.vrma --frames 60 --csv -"), 1.0) < 1e-3
        );
    }
}

#[test]
fn a_baseline_dates_a_change_in_the_springs() {
    let (mut figure, sandbox) = (Figure::default(), Sandbox::new());
    figure.springs.truncate(1);
    sandbox.write("forge.toml", "[[rule]]\nnodes = 'Hair*'\ncollider = false");
    sandbox.write("a.vrm", figure.vrm1().glb());
    sandbox.forge("baseline a.vrm --update").exits(0);
    assert!(sandbox.text("baselines/a.vrm.baseline").contains("\"480 Hz segments\"\tframe 90"));
    figure.springs[0].stiffness = 0.81;
    sandbox.write("a.vrm", figure.vrm1().glb());
    sandbox.forge("baseline a.vrm").exits(1).says("more");
    sandbox.forge("baseline a.vrm --update").exits(0);
    sandbox.write(
        "baselines/a.vrm.baseline",
        sandbox.text("baselines/a.vrm.baseline").replace("frame 7\tm\t", "frame 7\tm\t1 "),
    );
    sandbox.forge("baseline a.vrm").exits(1).says("trace 30 Hz: frame 7 was");
}
