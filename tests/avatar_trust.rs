//! What a fit promises: a budget, no harm in any motion or runtime, and a true account.

use std::collections::BTreeSet;

use forge_asset::avatar::Avatar;
use forge_fixtures::Scene;
use forge_fixtures::avatar::{Capsule, Figure, Hem, clip};
use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::Sandbox;

fn stage(scene: &Scene) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", scene.glb());
    sandbox
}

fn cooked(sandbox: &Sandbox) -> Avatar {
    sandbox.asset("out/a.vrm").asset.avatar.unwrap()
}

/// Each collider that a spring links, with the number of those that do.
fn users(avatar: &Avatar) -> Vec<usize> {
    let count =
        |index| avatar.chains.iter().filter(|chain| chain.colliders.contains(&index)).count();
    (0..avatar.colliders.len()).map(count).filter(|&users| users > 0).collect()
}

fn with_locks(xs: &[f64]) -> Figure {
    let mut figure = Figure::bare();
    for &x in xs {
        figure.add_hair(
            "Hair",
            &[0, 1, 2, 3].map(|row| dvec3(x, 1.52 - 0.11 * f64::from(row), 0.15)),
            &[],
        );
    }
    figure
}

#[test]
fn a_fit_shares_its_budget_says_little_and_survives_univrm() {
    let sandbox = stage(&Figure::default().vrm0());
    let authored = users(&sandbox.asset("a.vrm").asset.avatar.unwrap()).len();
    let run = sandbox
        .forge(&format!("cook a.vrm -o out --colliders {} --html fit.html", authored + 8))
        .exits(0);
    let run = run.says("in unseen motions; sway").says("colliders added: ");
    assert!(run.stderr.lines().count() <= 10, "{}", run.stderr);

    let users = users(&cooked(&sandbox));
    assert!(
        users.len() <= authored + 8
            && users[authored.min(users.len() - 1)..].iter().any(|&count| count > 1),
        "{users:?}"
    );
    // UniVRM exports the first collider group of each node, and no other.
    let json = Scene::from_glb(&sandbox.read("out/a.vrm")).json;
    let groups =
        json["extensions"]["VRM"]["secondaryAnimation"]["colliderGroups"].as_array().unwrap();
    assert_eq!(
        BTreeSet::from_iter(groups.iter().map(|group| group["node"].as_u64())).len(),
        groups.len()
    );

    let page = sandbox.text("fit.html");
    let parts =
        ["<h1>The fit leaves", "<th>Garment", "alt=\"Before\"", "alt=\"After\"", "<td>kicking"];
    assert!(parts.map(|part| page.find(part).expect(part)).is_sorted());
}

#[test]
fn a_budget_under_the_authored_count_is_kept_too() {
    let mut figure = with_locks(&[0.0]);
    figure.colliders = ["chest", "head", "leftFoot", "rightFoot", "leftLowerLeg"]
        .map(|bone| figure.flesh_on(bone))
        .into();
    figure.springs[0].colliders = (0..5).collect();
    let sandbox = stage(&figure.vrm1());
    sandbox.forge("cook a.vrm -o out --colliders 4").exits(0);
    assert!(users(&cooked(&sandbox)).len() <= 4);
    sandbox
        .forge("cook a.vrm -o out --colliders 0")
        .exits(1)
        .says("clips more than its source")
        .says("raise --colliders");
}

#[test]
fn levers_move_and_a_second_cook_without_them_puts_them_back() {
    let hem = Hem { height: 0.72, flare: 0.22, chains_per_side: 5, ..Hem::SKIRT };
    let mut figure = Figure::slender().wearing(hem);
    // Without a center, travel swings it into the legs.
    figure.springs.iter_mut().for_each(|it| (it.stiffness, it.center) = (1.5, None));
    let sandbox = stage(&figure.vrm1());
    let dynamics = |avatar: Avatar| {
        (
            avatar.chains[0].center,
            avatar.chains[0].joints[0].stiffness,
            avatar.chains[0].joints[0].drag,
        )
    };
    let authored = dynamics(sandbox.asset("a.vrm").asset.avatar.unwrap());
    sandbox
        .forge("cook a.vrm -o out --vary center,stiffness,drag")
        .exits(0)
        .says("in unseen motions");
    assert_ne!(dynamics(cooked(&sandbox)), authored);
    sandbox.forge("cook out -o again --vary none").exits(0);
    assert_eq!(dynamics(sandbox.asset("again/a.vrm").asset.avatar.unwrap()), authored);
}

#[test]
fn a_capsule_that_holds_in_three_vrm_alone_is_found_in_univrm() {
    // UniVRM takes the capsule for its one sphere that is level with the lock's head, far over the tail.
    let mut figure = Figure::bare();
    figure.colliders = vec![Capsule {
        radius: 0.125,
        ends: [DVec3::Y * 0.9, DVec3::Y * 1.5],
        ..figure.flesh_on("chest")
    }];
    figure.add_hair("Lock", &[dvec3(0.0, 1.52, 0.15), dvec3(0.0, 1.15, 0.15)], &[0]);
    let row = stage(&figure.vrm1())
        .forge("audit a.vrm --pose look-down --csv -")
        .row("check", "clipping");
    assert!(row.text("verdict") == "fail" && row.text("context").contains("in UniVRM"), "{row:?}");
}

#[test]
fn an_arm_through_a_skirt_is_arm_clipping_under_the_terms_of_clipping() {
    let sandbox = stage(&Figure::default().vrm1());
    let arm_down = vec![("leftUpperArm", DVec3::Z * -88.0)];
    sandbox.write("arm.vrma", clip(&Figure::bare(), |_| (DVec3::ZERO, arm_down.clone())).glb());
    let failures = || {
        let failed =
            sandbox.forge("audit a.vrm --clip arm.vrma --csv -").rows_where("verdict", "fail");
        BTreeSet::from_iter(failed.iter().map(|row| row.text("check").to_owned()))
    };
    let strict = "[defaults]\nbudgets = { clipping = '1cm' }\n";
    sandbox.write("forge.toml", strict);
    assert_eq!(failures(), ["arm_clipping".to_owned()].into());
    for terms in [
        "[defaults]\nbudgets = { clipping = '8cm' }",
        &format!(
            "{strict}[[waiver]]\nfile = 'a.vrm'\ncheck = 'clipping'\nceiling = '8cm'\nreason = 'hands'"
        ),
    ] {
        sandbox.write("forge.toml", terms);
        assert_eq!(failures(), [].into(), "{terms}");
    }
}

#[test]
fn springs_of_one_name_get_distinct_subjects_and_keep_their_waiver() {
    let sandbox = stage(&with_locks(&[-0.02, 0.02]).vrm1());
    let rows = sandbox
        .forge("audit a.vrm --pose look-down --csv -")
        .exits(1)
        .rows_where("check", "clipping");
    assert!(rows.len() == 2 && rows[0].text("subject") != rows[1].text("subject"), "{rows:?}");
    sandbox.write("forge.toml", "[[waiver]]\nfile = 'a.vrm'\nsubject = 'Hair'\ncheck = 'clipping'\nceiling = '1m'\nreason = 'later'");
    let run = sandbox.forge("audit a.vrm --pose look-down --csv -");
    let verdicts = run.rows_where("check", "clipping");
    assert!(
        verdicts.len() == 2 && verdicts.iter().all(|row| row.text("verdict") == "waived"),
        "{verdicts:?}"
    );
}

#[test]
fn a_chain_without_colliders_is_sent_to_the_cook_which_helps() {
    // One bone, whose middle passes the chest.
    let mut figure = Figure::bare();
    figure.add_hair("Lock", &[dvec3(0.0, 1.6, 0.13), dvec3(0.0, 0.6, 0.15)], &[]);
    let sandbox = stage(&figure.vrm1());
    let audit = |file: &str| sandbox.forge(&format!("audit {file} --pose look-down --csv -"));
    let row = audit("a.vrm").exits(1).row("check", "clipping");
    assert!(
        row.text("fix").contains("no collider") && row.text("fix").contains("forge cook"),
        "{row:?}"
    );
    sandbox.forge("cook a.vrm -o out").exits(0);
    assert!(audit("out").row("check", "clipping").number("value") < 0.5 * row.number("value"));
}

#[test]
fn a_chain_that_moves_no_vertex_has_no_drift_and_limits_are_said_to_be_ignored() {
    let mut scene = with_locks(&[0.0]).vrm1();
    let bare = scene.child(Figure::bare().bone("head"), json!({"name": "Bare"}));
    let tail = scene.child(bare, json!({"translation": [0, 0.1, 0]}));
    let limit = json!({"VRMC_springBone_limit": {"limit": {"cone": {"angle": 0.5}}}});
    let spring =
        json!({"name": "Unseen", "joints": [{"node": bare, "extensions": limit}, {"node": tail}]});
    forge_fixtures::append(&mut scene.json["extensions"]["VRMC_springBone"]["springs"], spring);
    let run = stage(&scene)
        .forge("audit a.vrm --pose rest --csv -")
        .says("VRMC_springBone_limit is ignored");
    assert_eq!(run.row("check", "rest_drift").text("subject"), "Hair");
}
