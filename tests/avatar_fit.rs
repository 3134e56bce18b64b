//! Auditing avatars in motion, and fitting their colliders.

use forge_fixtures::Scene;
use forge_fixtures::avatar::{Capsule, Figure, HAIR_HALF_WIDTH, NECK_RADIUS, Panel, clip};
use glam::{DVec3, dvec3};

use crate::support::{Row, Run, Sandbox, assert_near};

fn stage(scene: &Scene) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", scene.glb());
    sandbox
}

fn worst(run: &Run, check: &str) -> Row {
    run.rows_where("check", check)
        .into_iter()
        .max_by(|a, b| a.number("value").total_cmp(&b.number("value")))
        .unwrap()
}

/// One lock of hair in front of the chest, which `look-down` swings into it.
fn with_lock(colliders: &[Capsule], linked: bool) -> Figure {
    let mut figure = Figure { colliders: colliders.into(), ..Figure::bare() };
    let links = Vec::from_iter((0..colliders.len()).filter(|_| linked));
    figure.add_hair(
        "Lock",
        &[0, 1, 2, 3].map(|row| dvec3(0.0, 1.52 - 0.11 * f64::from(row), 0.15)),
        &links,
    );
    figure
}

/// Sway is held for the avatar as a whole, so a lock that is all its hair could not be lifted off the chest.
fn among_other_hair(mut figure: Figure) -> Figure {
    figure.springs[0].center = Some(figure.bone("hips"));
    for x in [-0.3, 0.3] {
        let points = [0, 1, 2, 3].map(|row| dvec3(x * (1.0 + 0.3 * f64::from(row)), 1.75, 0.0));
        figure.add_hair(if x < 0.0 { "RightFeeler" } else { "LeftFeeler" }, &points, &[]);
    }
    figure
}

fn looking_down(figure: &Figure) -> Row {
    worst(&stage(&figure.vrm1()).forge("audit a.vrm --pose look-down --csv -"), "clipping")
}

#[test]
fn joint_radii_come_from_the_mesh() {
    let run = stage(&Figure::default().vrm0()).forge("measure a.vrm --csv -").exits(0);
    let values = |joint| {
        Vec::from_iter(run.rows_where("subject", joint).iter().map(|row| row.number("value")))
    };
    assert_near(values("HairBack_1")[0], HAIR_HALF_WIDTH, 1e-6);
    assert_eq!(values("HairBack_1")[1], 0.004);
    assert_near(values("HairBack_3")[0], HAIR_HALF_WIDTH, 1e-6);
}

#[test]
fn clipping_names_its_moment_and_its_cause() {
    let chest = Figure::bare().flesh_on("chest");
    let bare = looking_down(&with_lock(&[], true));
    assert_eq!(
        (bare.text("subject"), bare.text("verdict"), bare.number("budget")),
        ("Lock", "fail", 0.01)
    );
    assert!(
        bare.text("context").starts_with("look-down frame")
            && bare.text("context").contains("95th percentile")
    );
    let from_axis = forge_geometry::nearest_on_segment(chest.ends[0], chest.ends[1], bare.point())
        .distance(bare.point());
    // The buried end of the neck or of the hips may be nearer than the skin.
    let share = bare.number("value") / (chest.radius - from_axis);
    assert!((0.75..1.01).contains(&share), "{share} {bare:?}");
    assert!(bare.text("fix").contains("there is no collider on"));
    assert!(
        looking_down(&with_lock(&[chest], false))
            .text("fix")
            .contains("group on chest is not linked")
    );
    assert!(
        looking_down(&with_lock(&[Capsule { radius: 0.08, ..chest }], true))
            .text("fix")
            .contains("too small")
    );
    assert_eq!(
        looking_down(&with_lock(&[Capsule { radius: 0.125, ..chest }], true)).text("verdict"),
        "pass"
    );
}

#[test]
fn a_raised_knee_is_found_in_the_skirt_although_no_joint_is_inside() {
    let mut figure = Figure::default();
    figure.colliders[2] = figure.flesh_on("leftUpperLeg");
    let sandbox = stage(&figure.vrm1());
    sandbox.write(
        "knee.vrma",
        clip(&Figure::bare(), |_| (DVec3::ZERO, vec![("leftUpperLeg", DVec3::X * -65.0)])).glb(),
    );
    let row = worst(&sandbox.forge("audit a.vrm --clip knee.vrma --csv -").exits(1), "clipping");
    assert!(row.text("subject").starts_with("Skirt") && row.number("value") > 0.02);
    let hip = dvec3(0.08, 0.86, 0.0);
    let knee = hip + glam::DQuat::from_rotation_x(-65_f64.to_radians()) * DVec3::NEG_Y * 0.39;
    let trace = sandbox.forge("sim a.vrm --clip knee.vrma --frames 120 --csv -");
    for joint in
        trace.rows_where("frame", "120").iter().filter(|row| row.text("name").starts_with("Skirt"))
    {
        assert!(
            forge_geometry::nearest_on_segment(hip, knee, joint.point()).distance(joint.point())
                > 0.07
        );
    }
}

#[test]
fn measured_radii_and_segments_cure_together_what_neither_does_alone() {
    // A card falls edge first onto a ball of flesh, which lies between its two joints.
    let card = |hit_radius: f64| {
        let mut figure = Figure::bare();
        let ball =
            Capsule { bone: figure.bone("chest"), ends: [dvec3(0.14, 1.46, 0.3); 2], radius: 0.06 };
        figure.flesh.push(ball);
        figure.colliders = vec![ball];
        let card =
            figure.add_hair("Card", &[dvec3(0.17, 1.62, 0.3), dvec3(0.33, 1.343, 0.3)], &[0]);
        (card.hit_radius, card.gravity, card.stiffness, card.panel) =
            (hit_radius, 0.1, 0.0, Panel::Card(0.035));
        stage(&figure.vrm1())
    };
    let measured =
        card(0.004).forge("measure a.vrm --csv -").row("quantity", "joint_radius").number("value");
    let depth = |hit_radius: f64, flags: &str| {
        worst(
            &card(hit_radius).forge(&format!("audit a.vrm --pose rest --csv -{flags}")),
            "clipping",
        )
        .number("value")
    };
    let depths = [depth(0.004, ""), depth(measured, ""), depth(0.004, " --segments")];
    assert!(depths.iter().all(|&depth| depth > 0.01), "{depths:?}");
    assert!(depth(measured, " --segments") < 0.01);
}

#[test]
fn the_balloon_is_caught_can_be_waived_and_is_never_made() {
    let neck = Capsule { radius: 0.108, ..Figure::bare().flesh_on("neck") };
    let sandbox = stage(&with_lock(&[neck], true).vrm1());
    let row =
        sandbox.forge("audit a.vrm --pose rest --csv -").exits(1).row("check", "collider_size");
    assert_eq!(
        (row.text("subject"), row.text("verdict"), row.number("value")),
        ("neck", "fail", 0.108)
    );
    assert_near(row.number("budget"), 2.0 * NECK_RADIUS, 0.008);
    sandbox.write("w.toml", "[[waiver]]\nfile = 'a.vrm'\ncheck = 'collider_size'\nceiling = '11cm'\nreason = 'a collar'");
    sandbox.forge("audit a.vrm --pose rest --config w.toml").exits(0);

    let sandbox = stage(&with_lock(&[], true).vrm1());
    sandbox.forge("cook a.vrm -o out").exits(0);
    let (figure, cooked) = (Figure::bare(), sandbox.asset("out/a.vrm").asset.avatar.unwrap());
    assert!(!cooked.colliders.is_empty());
    for collider in cooked.colliders {
        assert!(
            collider.radius <= 1.05 * figure.flesh_on(&figure.bones[collider.node].name).radius
        );
    }
}

#[test]
fn the_funnel_is_caught_and_the_fit_closes_it() {
    let chest = Figure::bare().bone("chest");
    let shoulders = [-0.085, 0.085].map(|x| Capsule {
        bone: chest,
        ends: [dvec3(x, 1.22, 0.06); 2],
        radius: 0.05,
    });
    let sandbox = stage(&among_other_hair(with_lock(&shoulders, true)).vrm0());
    assert!(
        worst(&sandbox.forge("audit a.vrm --pose look-down --csv -").exits(1), "clipping")
            .number("value")
            > 0.02
    );
    sandbox.forge("cook a.vrm -o out").exits(0).says("in unseen motions");
    sandbox.forge("audit out --pose look-down").exits(0);
}

#[test]
fn a_fringe_that_overlaps_the_head_collider_is_reported_and_the_fit_adds_no_drift() {
    let mut figure = Figure::bare();
    figure.colliders = vec![Capsule { radius: 0.12, ..figure.flesh_on("head") }];
    figure
        .add_hair("Fringe", &[dvec3(0.0, 1.61, 0.09), dvec3(0.0, 1.53, 0.115)], &[0])
        .hit_radius = 0.02;
    let sandbox = stage(&figure.vrm1());
    sandbox.write("forge.toml", "[defaults]\nbudgets = { rest_drift = '2mm' }");
    let row = sandbox.forge("audit a.vrm --pose rest --csv -").exits(1).row("check", "rest_drift");
    assert!(row.text("verdict") == "fail" && row.number("value") > 0.02);
    sandbox.forge("cook a.vrm -o out").exits(0);
    let fitted = sandbox.forge("audit out --pose rest --csv -").row("check", "rest_drift");
    assert!(fitted.point().distance(row.point()) < 0.002);
}

#[test]
fn vary_none_changes_colliders_alone_and_repeats_to_the_byte() {
    let thin = Capsule { radius: 0.07, ..Figure::bare().flesh_on("chest") };
    let figure = among_other_hair(with_lock(&[thin], true));
    for (source, extension) in [(figure.vrm1(), "VRMC_springBone"), (figure.vrm0(), "VRM")] {
        let sandbox = stage(&source);
        sandbox.forge("cook a.vrm -o out --vary none --jobs 1").exits(0);
        sandbox.forge("cook out -o again --vary none --jobs 3").exits(0);
        assert!(sandbox.read("out/a.vrm") == sandbox.read("again/a.vrm"));
        let depth = |file| {
            worst(&sandbox.forge(&format!("audit {file} --csv -")), "clipping").number("value")
        };
        assert!(depth("out") < 0.75 * depth("a.vrm"), "{} from {}", depth("out"), depth("a.vrm"));

        let mut cooked = Scene::from_glb(&sandbox.read("out/a.vrm"));
        cooked.json["extensions"][extension] = source.json["extensions"][extension].clone();
        // In 0.x, new nodes hold the new colliders.
        let count = source.json["nodes"].as_array().unwrap().len();
        let nodes = cooked.json["nodes"].as_array_mut().unwrap();
        nodes.truncate(count);
        for children in nodes.iter_mut().filter_map(|node| node.get_mut("children")?.as_array_mut())
        {
            children.retain(|child| child.as_u64() < Some(count as u64));
        }
        assert!(cooked.json == source.json && cooked.binary == source.binary);
        let settings = |file| {
            Vec::from_iter(
                sandbox
                    .asset(file)
                    .asset
                    .avatar
                    .unwrap()
                    .joints()
                    .map(|j| (j.stiffness, j.drag, j.authored_radius)),
            )
        };
        assert_eq!(settings("out/a.vrm"), settings("a.vrm"));
    }
}

#[test]
fn an_avatar_without_springs_has_nothing_to_test() {
    let sandbox = stage(&Figure::bare().vrm1());
    sandbox.forge("cook a.vrm -o out").exits(0).says("nothing to fit");
    assert!(sandbox.forge("audit out --csv -").exits(0).says("nothing to test").rows().is_empty());
}
