//! Rapier, through the module for three.js, and PhysX, which Unity uses. Both run under Node.

use forge_fixtures::{Scene, characters, props};
use forge_geometry::Primitive;
use serde_json::Value;

use crate::run;
use crate::support::{Sandbox, assert_near};

/// What the script in `integrations/tests` makes of the cooked scene.
fn played(script: &str, scene: &Scene, flags: &str) -> Value {
    let sandbox = Sandbox::with(scene);
    sandbox.forge(&format!("cook model.glb -o out {flags}")).exits(0);
    let script = format!("{}/integrations/tests/{script}", env!("CARGO_MANIFEST_DIR"));
    let printed = run(sandbox.command("node").args([&script, "out/model.glb"])).stdout;
    serde_json::from_str(printed.lines().last().unwrap()).unwrap()
}

fn number(outcome: &Value, key: &str) -> f64 {
    outcome[key].as_f64().unwrap()
}

#[test]
fn props_fall_and_rest_on_their_art_in_rapier_and_scenery_stays() {
    for art in [props::mug(), props::chair(), props::cube()] {
        let outcome = played("rapier.mjs", &Scene::of("Prop", &art), "--body dynamic --mass 3");
        assert_near(number(&outcome, "lowest"), 0.0, 0.005);
        assert_near(number(&outcome, "mass"), 3.0, 1e-4);
    }
    let outcome = played("rapier.mjs", &Scene::of("Wall", &props::wall()), "--shape mesh");
    assert_near(number(&outcome, "lowest"), 1.0, 1e-6);
    assert_near(number(&outcome, "hit_in_middle"), number(&outcome, "highest"), 1e-3);
}

#[test]
fn a_ragdoll_falls_in_one_piece_in_rapier_and_takes_its_skin_along() {
    let outcome = played("rapier.mjs", &characters::walker(), "--shape bones --body dynamic");
    assert_eq!(number(&outcome, "joints") + 1.0, number(&outcome, "bodies"));
    assert!(number(&outcome, "bodies") > 10.0 && number(&outcome, "widest_joint") < 0.005);
    assert!(number(&outcome, "highest") < 0.6, "{outcome}");
}

#[test]
fn physx_cooks_every_hull_and_the_props_rest_on_their_art() {
    let round = |primitive: Primitive| primitive.tessellate(2e-4).0;
    let capsule = Primitive::Capsule { height: 1.0, radius_bottom: 0.2, radius_top: 0.2 };
    for (art, prefix) in [
        (props::mug(), "UCX"),
        (props::plate(), "UBX"),
        (props::scan(3000), "UCX"),
        (props::cube(), "UBX"),
        (round(Primitive::Sphere { radius: 0.3 }), "USP"),
        (round(capsule), "UCP"),
    ] {
        let flags = "--target unity --body dynamic --mass 3";
        let outcome = played("physx.mjs", &Scene::of("Prop", &art), flags);
        assert!(outcome["prefixes"].as_array().unwrap().contains(&prefix.into()), "{outcome}");
        assert_near(number(&outcome, "lowest"), 0.0, 0.02 * art.bounds().diagonal());
        assert_near(number(&outcome, "mass"), 3.0, 1e-4);
    }
}
