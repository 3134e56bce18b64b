//! Clips as people have them: in any format, skeleton, rest pose and unit.

use forge_fixtures::avatar::{Figure, NAMINGS, Naming, Performer, clip};
use forge_fixtures::formats::damaged;
use glam::{DVec3, dvec3};

use crate::support::{Run, Sandbox};

fn stage(name: &str, bytes: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", Figure::bare().vrm1().glb());
    sandbox.write(name, bytes);
    sandbox
}

fn play(sandbox: &Sandbox, name: &str) -> Run {
    sandbox.forge(&format!("sim a.vrm --clip {name} --frames 999 --hz 1000 --csv -"))
}

#[track_caller]
fn assert_gesture(sandbox: &Sandbox, name: &str) {
    let rows = play(sandbox, name).exits(0).rows_where("frame", "999");
    let at = |bone: &str| rows.iter().find(|row| row.text("name") == bone).unwrap().point();
    let figure = Figure::bare();
    let hips = figure.bones[figure.bone("hips")].position;
    let spans = [
        (at("hips") - hips, DVec3::Z * 0.1 * hips.y),
        (at("leftHand") - at("leftUpperArm"), DVec3::Y * 0.49),
        (at("leftFoot") - at("leftUpperLeg"), DVec3::Z * 0.78),
        (at("rightFoot") - at("rightUpperLeg"), DVec3::Y * -0.78),
    ];
    assert!(
        spans.iter().all(|(found, expected)| found.abs_diff_eq(*expected, 0.003)),
        "{name}: {spans:?}"
    );
}

#[test]
fn the_usual_skeletons_play_alike_in_every_format_pose_and_unit() {
    for (naming, (arm_drop, unit)) in
        NAMINGS.into_iter().zip([(0.0, 100.0), (45.0, 1.0), (30.0, 0.01), (0.0, 39.4)])
    {
        let performer = Performer::new(naming, arm_drop, unit);
        let files = [
            ("m.bvh", performer.bvh().into_bytes()),
            ("m.FBX", performer.fbx().binary()),
            ("m.glb", performer.gltf().glb()),
        ];
        files.into_iter().for_each(|(name, bytes)| assert_gesture(&stage(name, bytes), name));
    }
}

#[test]
fn a_skeleton_that_is_turned_to_z_up_plays_alike() {
    let mut scene = Performer::new(NAMINGS[1], 45.0, 1.0).gltf();
    scene.json["scenes"][0]["nodes"] = serde_json::json!([]);
    scene.root(
        serde_json::json!({"rotation": [0.5, 0.5, 0.5, 0.5], "scale": [3, 3, 3], "children": [0]}),
    );
    assert_gesture(&stage("m.glb", scene.glb()), "m.glb");
}

#[test]
fn bvh_is_read_as_exporters_write_it() {
    let text = Performer::new(NAMINGS[0], 0.0, 10.0).bvh();
    let forms = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace("\n{", " {").replace(' ', "\t"),
        text.replace("Frames: 3", "Frames:4").replace("End Site", "End site"),
        text.replace('.', ","),
    ];
    forms.into_iter().for_each(|form| assert_gesture(&stage("m.bvh", form), "m.bvh"));
    play(&stage("m.bvh", &text[..text.len() - 9]), "m.bvh").exits(2).says("last frame lacks");
    play(&stage("m.bvh", text.replacen("OFFSET 0", "OFFSET x", 1)), "m.bvh")
        .exits(2)
        .says("line 4: `x`");
}

#[test]
fn an_unknown_skeleton_lists_what_it_lacks_and_can_be_mapped() {
    let Naming(mut names, sides) = NAMINGS[1];
    (names[0], names[7]) = ("Becken", "Wade_?");
    let sandbox = stage("m.bvh", Performer::new(Naming(names, sides), 0.0, 1.0).bvh());
    play(&sandbox, "m.bvh")
        .exits(2)
        .says("lacks hips, leftLowerLeg, rightLowerLeg;")
        .says("[bones]");
    sandbox.write(
        "forge.toml",
        "[bones]\nhips = 'Becken'\nleftLowerLeg = 'Wade_l'\nrightLowerLeg = 'Wade_r'",
    );
    assert_gesture(&sandbox, "m.bvh");
    sandbox.write("forge.toml", "[bones]\nleftLowerleg = 'Wade_l'");
    play(&sandbox, "m.bvh").exits(2).says("forge.toml:2").says("leftLowerLeg");
}

#[test]
fn a_long_clip_counts_to_its_end() {
    let mut nod = clip(&Figure::bare(), |time| {
        (DVec3::ZERO, vec![("head", DVec3::X * if time > 0.95 { 40.0 } else { 0.0 })])
    });
    let times = nod.floats(&Vec::from_iter((0..=30).map(|key| 5.0 * key as f32)), "SCALAR");
    nod.json["animations"][0]["samplers"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|it| it["input"] = times.into());
    let sandbox = stage("nod.vrma", nod.glb());
    let mut figure = Figure::bare();
    figure.add_hair(
        "Lock",
        &[0, 1, 2, 3].map(|row| dvec3(0.0, 1.52 - 0.11 * f64::from(row), 0.15)),
        &[],
    );
    sandbox.write("a.vrm", figure.vrm1().glb());
    let row =
        sandbox.forge("audit a.vrm --clip nod.vrma --csv -").exits(1).row("check", "clipping");
    let frame: u32 = row.text("context").split([' ', ',']).nth(2).unwrap().parse().unwrap();
    assert!(frame > 140 * 60, "{row:?}");
}

#[test]
fn damaged_clips_are_refused_or_finite() {
    let performer = Performer::new(NAMINGS[0], 30.0, 1.0);
    for (name, seed) in
        [("m.bvh", performer.bvh().into_bytes()), ("m.fbx", performer.fbx().text().into_bytes())]
    {
        let mut accepted = 0;
        for case in 0..300 {
            let mut choices = [0; 3];
            fastrand::Rng::with_seed(case).fill(&mut choices);
            let bytes = damaged(&seed, &choices);
            let read = forge_formats::read_clips(
                name.as_ref(),
                &bytes,
                &forge_formats::NoFiles,
                &Default::default(),
            );
            for clip in read.into_iter().flatten() {
                assert!(
                    clip.rotations
                        .iter()
                        .flat_map(|(_, track)| &track.values)
                        .all(|turn| turn.is_finite())
                );
                accepted += 1;
            }
        }
        assert!((1..300).contains(&accepted), "{name}: {accepted}");
    }
}
