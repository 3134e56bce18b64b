//! Hitboxes and ragdolls.

use std::collections::BTreeSet;

use forge_asset::Asset;
use forge_fixtures::Scene;
use forge_fixtures::avatar::{Figure, walk};
use forge_fixtures::characters::{TAIL_SWING, beast, walker};
use forge_formats::Imported;
use glam::DVec3;
use serde_json::json;

use crate::support::{Sandbox, assert_near};

const RAGDOLL: &str = "--shape bones --body dynamic";

fn bones_with_shapes(asset: &Asset) -> BTreeSet<usize> {
    asset.colliders.iter().map(|it| asset.body_of(it.node).unwrap().subject).collect()
}

/// About each axis, of the joint that holds a bone.
fn reach(asset: &Imported, bone: usize) -> Vec<f64> {
    let holds =
        |it: &&forge_asset::joint::Joint| asset.body_of(it.nodes[1]).unwrap().subject == bone;
    let limits = &asset.joints.iter().find(holds).unwrap().settings.limits;
    limits.iter().filter(|it| !it.angular_axes.is_empty()).map(|it| it.max.unwrap()).collect()
}

#[test]
fn each_bone_with_flesh_gets_a_shape_under_it_and_hair_gets_none() {
    let sandbox = Sandbox::with(&walker());
    let asset = sandbox.cook("--shape bones");
    let figure = Figure::default();
    assert_eq!(bones_with_shapes(&asset), figure.flesh.iter().map(|it| it.bone).collect());
    for collider in &asset.colliders {
        let bone = asset.body_of(collider.node).unwrap().subject;
        assert!(
            collider.shape.name() == "capsule" && asset.lineage(collider.node).any(|it| it == bone)
        );
    }
    assert!(sandbox.forge("audit out --csv -").row("check", "missing").number("value") < 0.005);
    assert_eq!(sandbox.cook("--shape bones --hulls 7").colliders.len(), 7);
    sandbox
        .forge("cook model.glb -o out --shape bones --hulls 2 --tolerance 1cm")
        .exits(1)
        .says("--hulls");
}

#[test]
fn an_authored_hitbox_on_the_wrong_bone_fails_in_its_worst_frame() {
    let figure = Figure::default();
    let with_shin_on = |holder: &str| {
        let mut scene = walker();
        for flesh in &figure.flesh {
            let bone = if flesh.bone == figure.bone("leftLowerLeg") {
                figure.bone(holder)
            } else {
                flesh.bone
            };
            let [from, to] = flesh.ends;
            let size = json!({"height": from.distance(to).max(1e-3), "radiusTop": flesh.radius, "radiusBottom": flesh.radius});
            let extensions = scene.implicit_collider(json!({"type": "capsule", "capsule": size}));
            let turn = glam::DQuat::from_rotation_arc(DVec3::Y, (to - from).normalize_or(DVec3::Y));
            let at = from.midpoint(to) - figure.bones[bone].position;
            scene.child(bone, json!({"translation": at.to_array(), "rotation": turn.to_array(), "extensions": extensions}));
        }
        Sandbox::with(&scene).forge("audit model.glb --csv -")
    };
    with_shin_on("leftLowerLeg").exits(0);
    let row = with_shin_on("leftUpperLeg").exits(1).row("check", "phantom");
    assert!(row.text("context").contains("in animation move, frame 60"), "{row:?}");
    assert!(row.number("value") > 0.2);
}

#[test]
fn an_avatar_keeps_its_springs_and_is_audited_in_a_clip() {
    let figure = Figure::default();
    let sandbox = Sandbox::new();
    sandbox.write("model.vrm", figure.vrm1().glb());
    sandbox.write("walk.vrma", walk(&figure).glb());
    for flags in ["--shape bones", RAGDOLL] {
        sandbox.forge(&format!("cook model.vrm -o out {flags}")).exits(0);
        let [source, cooked] =
            ["model.vrm", "out/model.vrm"].map(|it| Scene::from_glb(&sandbox.read(it)).json);
        assert_eq!(
            source["extensions"]["VRMC_springBone"],
            cooked["extensions"]["VRMC_springBone"]
        );
        let [source, cooked] = ["model.vrm", "out/model.vrm"].map(|it| sandbox.asset(it));
        assert!(source.nodes.iter().zip(&cooked.nodes).all(|(a, b)| a.parent == b.parent));
        let row = sandbox.forge("audit out --clip walk.vrma --csv -").row("check", "missing");
        assert!(row.text("verdict") == "pass" && row.number("samples") > 30.0, "{row:?}");
    }
    sandbox.forge("sim out/model.vrm --frames 2").exits(0).says("dynamic bodies");
}

#[test]
fn a_ragdoll_falls_in_one_piece_and_sleeps() {
    for scene in [walker(), beast()] {
        let sandbox = Sandbox::with(&scene);
        let asset = sandbox.cook(RAGDOLL);
        let count = asset.bodies.len();
        assert_eq!(asset.joints.len(), count - 1);
        let run = sandbox
            .forge("sim out/model.glb --frames 900 --csv -")
            .exits(0)
            .says(&format!("{count} sleep"));
        let end = run.rows_where("frame", "900");
        let at =
            |bone: usize| end.iter().find(|it| it.number("node") == bone as f64).unwrap().point();
        for joint in &asset.joints {
            let [a, b] = joint.nodes.map(|node| asset.body_of(node).unwrap().subject);
            let rest = asset.nodes[a].world.translation.distance(asset.nodes[b].world.translation);
            assert_near(at(a).distance(at(b)), rest, 1e-3);
        }
        assert!(end.iter().all(|row| (-0.05..0.6).contains(&row.number("y"))), "{end:?}");
        // Limbs that overlapped would be pushed apart at once, and joints would carry that on.
        let second = run.rows_where("frame", "1");
        let moved = run
            .rows_where("frame", "0")
            .into_iter()
            .zip(second)
            .map(|(a, b)| a.point().distance(b.point()));
        assert!(moved.fold(0.0, f64::max) < 0.004);
    }
}

#[test]
fn a_knee_is_a_hinge_and_a_tail_swings_as_it_is_animated() {
    let human = Sandbox::with(&walker()).cook(RAGDOLL);
    let knee = reach(&human, Figure::default().bone("rightLowerLeg"));
    assert_near(knee[0].to_degrees(), 70.0, 0.1);
    assert_eq!(knee[1..], [0.0, 0.0]);
    let mass: f64 = human.bodies.iter().map(|body| body.mass.unwrap()).sum();
    assert!((40.0..60.0).contains(&mass), "{mass}");
    let tail = reach(&Sandbox::with(&beast()).cook(RAGDOLL), 1);
    assert_near(tail[1], (TAIL_SWING + 10_f64.to_radians()) / 2.0, 0.02);
}

#[test]
fn a_ragdoll_has_no_body_under_another_and_plays_its_animation_as_before() {
    let sandbox = Sandbox::with(&walker());
    let cooked = sandbox.cook(RAGDOLL);
    let mut above = cooked.bodies.iter().filter_map(|body| cooked.nodes[body.node].parent);
    assert!(above.all(|parent| cooked.body_of(parent).is_none()));
    let source = sandbox.asset("model.glb");
    let [before, after] =
        [&source, &cooked].map(|it| it.own_animations().unwrap()[0].worlds(it, 0.71));
    assert!(before.iter().zip(after).all(|(a, b)| a.abs_diff_eq(b, 1e-4)));

    sandbox.write("walk.vrma", walk(&Figure::default()).glb());
    let row = sandbox.forge("audit out --clip walk.vrma --csv -").row("check", "phantom");
    assert!(!row.text("context").contains("no humanoid"), "{row:?}");

    sandbox.forge("cook out/model.glb -o again --shape bones").exits(0);
    let again = sandbox.asset("again/model.glb");
    assert!(source.nodes.iter().zip(&again.nodes).all(|(a, b)| a.parent == b.parent));
    let [source, again] =
        ["model.glb", "again/model.glb"].map(|it| Scene::from_glb(&sandbox.read(it)).json);
    assert!(["animations", "skins"].iter().all(|key| source[key] == again[key]));
}
