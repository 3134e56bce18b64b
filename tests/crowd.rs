//! `forge sim --crowd`.

use forge_fixtures::avatar::{Figure, walk};
use glam::{DVec3, dvec3};

use crate::support::{Run, Sandbox};

fn stage(figure: &Figure) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", figure.vrm1().glb());
    sandbox.write("walk.vrma", walk(&Figure::bare()).glb());
    sandbox
}

fn last_of(run: &Run, name: &str) -> Vec<DVec3> {
    let rows = run.rows_where("name", name);
    let last = rows[rows.len() - 1].text("frame");
    rows.iter().filter(|row| row.text("frame") == last).map(|row| row.point()).collect()
}

#[test]
fn a_crowd_of_one_is_a_plain_run_and_threads_change_no_bit() {
    let sandbox = stage(&Figure::default());
    let trace = |flags: &str| {
        sandbox.forge(&format!("sim a.vrm --clip walk.vrma --csv - {flags}")).exits(0).stdout
    };
    assert!(trace("--frames 150") == trace("--frames 150 --crowd 1"));
    assert!(trace("--frames 140 --crowd 19 --jobs 1") == trace("--frames 140 --crowd 19 --jobs 3"));
}

#[test]
fn stagger_is_reported_and_can_be_tuned_or_switched_off() {
    let sandbox = stage(&Figure::default());
    let apart = |flags: &str, says: &str| {
        let run = sandbox
            .forge(&format!("sim a.vrm --crowd 2 --pose relaxed --csv - {flags}"))
            .exits(0)
            .says(says);
        last_of(&run, "hips")[0].distance(last_of(&run, "hips")[1])
    };
    let (shoved, pressed) =
        (apart("-j1", "foot slide 0.0"), apart("--no-stagger", " 0 steps taken"));
    assert!(shoved > pressed + 0.05);
    sandbox.write("forge.toml", "[crowd]\nstagger = false");
    assert_eq!(apart("-j1", " 0 steps taken"), pressed);
    sandbox.write("forge.toml", "[crowd]\nshove = 1\nstep_lift = \"3cm\"");
    assert!((pressed..shoved).contains(&apart("-j1", "deepest overlap")));
    sandbox.write("forge.toml", "[crowd]\nshove = -1");
    sandbox.forge("sim a.vrm").exits(2).says("forge.toml:2");
}

#[test]
fn hair_gives_way_to_a_partner() {
    let mut figure = Figure::bare();
    figure.add_hair("Lock", &[dvec3(0.01, 1.4, 0.14), dvec3(0.01, 1.15, 0.15)], &[]);
    let sandbox = stage(&figure);
    sandbox.write("forge.toml", "[crowd]\nstagger = false\nmost_lean = 0");
    for backend in ["cpu", "gpu"]
        .into_iter()
        .filter(|&name| name == "cpu" || forge_fixtures::gpu_tests_are_wanted())
    {
        let run =
            sandbox.forge(&format!("sim a.vrm --crowd 2 --csv - --backend {backend}")).exits(0);
        let from_partner =
            (last_of(&run, "Lock_1")[0] - last_of(&run, "hips")[1]).with_y(0.0).length();
        assert!(from_partner > 0.08, "{from_partner} m on the {backend}");
    }
}

#[test]
fn a_large_crowd_starts_apart_and_is_baked_as_copies() {
    let sandbox = stage(&Figure::default());
    let hips = last_of(&sandbox.forge("sim a.vrm --crowd 43 --frames 0 --csv -").exits(0), "hips");
    assert!((0..43).all(|a| (0..a).all(|b| hips[a].distance(hips[b]) > 0.9)));
    sandbox.forge("sim a.vrm --crowd 3 --frames 10 --glb crowd.glb").exits(0);
    let (one, three) = (sandbox.asset("a.vrm"), sandbox.asset("crowd.glb"));
    assert_eq!(three.pieces.len(), 3 * one.pieces.len());
    let joint = |asset: &forge_asset::Asset| {
        asset.pieces.last().unwrap().skin.as_ref().unwrap().joints[0].0
    };
    assert_eq!(joint(&three), joint(&one) + 2 * one.nodes.len());
    sandbox.forge("sim a.vrm --crowd 99999999").exits(2).says("avatars in a crowd");
}

#[test]
fn crowd_baselines_hold_a_step_after_contact() {
    let mut figure = Figure::default();
    figure.springs.truncate(1);
    let sandbox = stage(&figure);
    sandbox.write("forge.toml", "[defaults]\ncollider = false\n[baseline]\ncrowd = true");
    sandbox.forge("baseline a.vrm --update").exits(0);
    let record = sandbox.text("baselines/a.vrm.baseline");
    let steps = record.lines().filter(|line| line.contains("\tsteps\t"));
    let stepped: Vec<(bool, bool)> = steps
        .map(|line| {
            (
                line.contains("crowd, after contact"),
                !line.ends_with("\t0") && !line.ends_with("\t0.0"),
            )
        })
        .collect();
    assert!(
        stepped.len() == 6 && stepped.iter().all(|(is_after, has_stepped)| is_after == has_stepped),
        "{stepped:?}"
    );
}
